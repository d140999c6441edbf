/* Adapts a model to a cluster from very little: too few runs to train on, or a job's history. The
 * network stays. Only what differs between clusters for all queries alike is changed. */
#pragma once

#include "analysis/learned/examples.h"
#include "analysis/learned/model.h"
#include "model/entry.h"

enum {
    LEAST_QUERIES_TO_TRAIN = 30
};

/* Fits the speed of the engine's own work, and the delays, and leaves each example's estimate and
 * answer at the result. False if memory runs out. */
bool adapt_to_runs(Arena *arena, const Examples *examples, Model *model);

/* An operator is busy with the engine's work and with its own code, so the one that is closest to
 * the model's figure for the engine alone bounds the engine's cost. Fails if none is close. */
bool adapt_to_history(const HistoryPage *history, const Vocabulary *vocabulary, Model *model,
                      Error *error);
