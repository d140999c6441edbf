/* What ails a streaming job beside its speed: restarts, checkpoints that fail, watermarks that
 * stand. */
#pragma once

#include "model/samples.h"

/* As of the window's end. */
void health_findings(Arena *arena, const Window *window, Findings *findings);

/* The same as of the last snapshot. It needs no rates, so it also works while the job is down. */
void health_of_samples(Arena *arena, const Samples *samples, Findings *findings);

/* Adds one if the job has failed lately. */
void restart_finding(Arena *arena, const Snapshot *snapshot, Findings *findings);
/* It has failed for good, or fails so often that waiting will bring no measurement. */
bool job_keeps_failing(const Snapshot *snapshot);
