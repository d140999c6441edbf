/* DS2's true rates, from the counters at two moments of one run (Kalavri et al., OSDI 2018). */
#pragma once

#include "model/samples.h"

/* The longest time between two window firings or checkpoints, of those up to `most_s`; or 0. */
double snapshot_period_s(const Snapshot *snapshot, double most_s);

/* The mean age of the instances that tell theirs, or NaN. */
double counters_mean_age_s(const Counters *counters, size_t count);

/* `start` and `start_intakes` are NULL for the run's beginning. False if memory runs out. */
bool rates_between(Arena *arena, const Counters *start, const Intake *start_intakes,
                   const Snapshot *end, Window *window);

/* Adds the signs of trouble to such a window. `start` may be NULL. */
void rates_add_strain(Window *window, const Strain *start, const Checkpoints *start_checkpoints,
                      const Snapshot *end);

/* The mean of windows of one topology. False if memory runs out. */
bool rates_mean(Arena *arena, const Window *windows, size_t count, Window *mean);

/* Whether chance could move the vertex's busy time by a notable part of an instance. */
bool has_few_samples(const Window *window, uint32_t vertex);
