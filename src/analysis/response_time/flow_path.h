/* What a batch flow waits for: the critical path of its simulation, by operator. */
#pragma once

#include "analysis/participation/explanation.h"
#include "analysis/response_time/forecast.h"
#include "analysis/response_time/simulator.h"

typedef struct {
    Scenario scenario;
    Forecast forecast;
    /* By operator: */
    OperatorLoad *loads;
    TaskPath *paths; /* with `lead_s`, they add up to the forecast's time */
    double lead_s;   /* that is no operator's: the JVM's warm-up, or a machine's late start */
} FlowPath;

bool flow_path_find(Arena *arena, const Scenario *scenario, FlowPath *path, Error *error);
/* Fills the operators and the summary of a zeroed explanation. It may exhaust the arena. */
void flow_path_summarise(Arena *arena, const FlowPath *path, Explanation *explanation);
/* Of an action with all that it calls. */
TaskPath flow_path_of_action(const FlowPath *path, const FlowAction *action);

static inline double critical_s(TaskPath path) {
    return path.computing_s + path.waiting_s + path.sending_s;
}
