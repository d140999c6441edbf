/* Runs, made ready to learn from or to score on. */
#pragma once

#include "analysis/learned/loss.h"

typedef struct {
    const QueryRun *run;
    Query query;
    RunOutcome outcome;
    Estimate estimate;          /* has room for its operators; whoever knows the costs fills it */
    float answer[ANSWER_COUNT]; /* a network's, which stands while costs are fitted; or zeros */
} Example;

typedef ARRAY(Example) Examples;

/* Leaves out the runs that failed. */
bool examples_of_runs(Arena *arena, const QueryRuns *runs, const Vocabulary *vocabulary,
                      Examples *examples, Error *error);

/* A bit for each EngineCost. */
typedef uint64_t CostSet;

/* Costs that change by one factor. A factor of e must save `stiffness` of loss. */
typedef struct {
    CostSet costs;
    double stiffness;
} CostMove;

void costs_scale(EngineCosts *costs, CostSet some, double factor);

/* Fits the costs to the examples, staying near `start`, and leaves the examples' estimates at the
 * result. */
void fit_costs(const Examples *examples, const CostMove *moves, int count, double widest_step,
               const EngineCosts *start, EngineCosts *costs);
/* Each cost by itself, from where they are. */
void fit_engine_costs(const Examples *examples, EngineCosts *costs);
