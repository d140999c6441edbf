/* Makes a model of examples.
 *
 * The queries are dealt into one fold for each member. A member learns from the other folds and
 * stops when its own no longer gains; its errors on its own fold then calibrate the ranges.
 */
#pragma once

#include "analysis/learned/examples.h"
#include "analysis/learned/model.h"

typedef struct {
    const Model *start; /* to fine-tune, or with few queries to adapt; or NULL */
    bool is_flat;
    uint32_t seed, most_epochs;
    weir_progress *progress; /* may be NULL */
    void *progress_context;
} TrainingOptions;

typedef struct {
    const char *path;
    size_t runs, queries, held_out_runs;
    uint32_t epochs[MEMBER_COUNT]; /* after which each member was best */
    bool is_adapted;    /* the network is as it was, and the errors are on the runs themselves */
    double work_factor; /* by which the engine's cost of a call has changed */
    ModelFacts facts;
    /* Median q-errors on the folds: of the latency, and of the throughput of overloaded runs. */
    double latency_error, throughput_error, analytic_latency_error, analytic_throughput_error;
} TrainingSummary;

bool train_model(Arena *arena, const Examples *examples, const TrainingOptions *options,
                 Model *model, TrainingSummary *summary, Error *error);
