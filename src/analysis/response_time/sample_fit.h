/* Takes alpha from a flow's own measured runs, so that the model gives their times.
 *
 * The steps' costs, under the usual alpha, explain a time S of a run that took T. Of T - S, as much
 * as the JVM's compiler can account for is warm-up, which does not grow with the records. The rest
 * becomes a factor on all costs.
 */
#pragma once

#include "analysis/response_time/plan.h"

/* The flow has its measured costs. `fit->cores` is 0 if no run gives both steps and a time. */
bool sample_fit(Arena *arena, const Flow *flow, const FlowGraph *graph, SampleFit *fit,
                Error *error);
