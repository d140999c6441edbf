/* The size at which a new job starts, from a prediction for its operators. */
#pragma once

#include "analysis/scaling/goal.h"

/* For each vertex, the most that is predicted for an operator in its name. No vertex shrinks or
 * leaves the goal's bounds, and the ends of a forward edge stay alike. NULL if memory runs out. */
uint32_t *first_size(Arena *arena, const NamedNumbers *predicted, const Goal *goal,
                     const Topology *topology);
