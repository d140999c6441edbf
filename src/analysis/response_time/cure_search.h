/* What the cures of one step and those of the whole flow share. */
#pragma once

#include "analysis/response_time/batch.h"
#include "analysis/response_time/flow_path.h"
#include "model/vocabulary.h"

enum {
    MAX_STEPS_TRIED = 8 /* for each kind of cure */
};

typedef struct {
    Arena scratch, *arena;
    const FlowPath *path;
    const Vocabulary *vocabulary;
    Flow flow;         /* to be changed, and changed back */
    Scenario scenario; /* of that flow */
    BatchMethod method;
    double time_s; /* by that method, with no change */
    Findings *findings;
    Error *error;
    bool has_failed;
} FlowTrials;

/* What the scenario saves, in the forecast's terms. After a failure, 0. */
double trial_gain_s(FlowTrials *trials, const Scenario *scenario);
/* Leaves out one that saves little. */
void trial_report(FlowTrials *trials, Finding finding, double gain_s);
bool trial_is_worth_it(const FlowTrials *trials, double gain_s);
/* The operators with the highest weights above 0, the highest first. */
IdArray trial_candidates(FlowTrials *trials, double (*weight)(const FlowTrials *, uint32_t op));
