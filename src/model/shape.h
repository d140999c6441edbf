/* The dataflow that a run or a trace shows. Each fills a zeroed flow. */
#pragma once

#include "model/flow.h"
#include "model/run.h"
#include "model/trace.h"

/* An operator is a stage, and its parallelism is its number of tasks. */
bool run_shape(Arena *arena, const Run *run, Flow *flow, Error *error);
/* An edge leads from the operator that last started before a message left, to the one that had or
 * next took the receiving lane. There may be cycles. */
bool trace_shape(Arena *arena, const Trace *trace, Flow *flow, Error *error);
