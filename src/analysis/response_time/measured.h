/* Joins a flow with what was measured in its runs, operator by operator, by name. */
#pragma once

#include "model/calibration.h"
#include "model/flow_graph.h"

/* Appends those runs of a run log or a file of measured runs that are runs of `flow`: the ones with
 * its name, or else, if `by_name_only` is false and all are of one flow, all of them. Returns how
 * many it added. */
size_t measured_select(Arena *arena, const Flow *flow, const Flow *record, bool by_name_only,
                       MeasuredRuns *runs);

/* For each operator its step in the run, or NULL. NULL if memory runs out. */
const MeasuredStep **measured_match(Arena *scratch, const Flow *flow, const MeasuredRun *run);
/* How many of a run's steps are operators of the flow. */
size_t measured_overlap(Arena *scratch, const Flow *flow, const MeasuredRun *run);

/* For each operator, whether the run lacks it although it must have had rows or work. A log may
 * leave out a step that had none. NULL if memory runs out. */
const bool *measured_missing(Arena *scratch, const Flow *flow, const FlowGraph *graph,
                             const MeasuredRun *run);

/* Fills in what the flow does not state: its rows and copies from its fullest run, and its costs
 * per record as the mean over all its runs, less the inflation that `calibration`, which may be
 * NULL, knows for each run's cores. False if memory runs out. */
bool measured_apply(Flow *flow, const FlowGraph *graph, const Calibration *calibration);

bool measured_has_costs(const MeasuredRun *run);
/* The rows that its steps wrote. */
double measured_size(const MeasuredRun *run);
/* The run that counted the most rows, or NULL if none counted any. */
const MeasuredRun *measured_fullest(const MeasuredRuns *runs);

/* `copy` becomes the flow as it was in one run: its rows, its copies and its one machine. */
bool measured_reenact(Arena *arena, const Flow *flow, const FlowGraph *graph,
                      const MeasuredRun *run, Flow *copy, Error *error);
