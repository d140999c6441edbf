/* Why a batch flow is slow. Each finding is a change that was made on paper and simulated. */
#pragma once

#include "analysis/response_time/flow_path.h"
#include "model/vocabulary.h"

/* `vocabulary` is NULL for a flow file. `gc_part` is the part of a measured run that the garbage
 * collector paused, or 0. */
bool flow_find_cures(Arena *arena, const FlowPath *path, const Vocabulary *vocabulary,
                     double gc_part, Findings *findings, Error *error);
