/* The critical path by the operators of the queries' plans. */
#pragma once

#include "analysis/participation/explanation.h"

/* Fills explanation->plan_rows. A stage's part goes to the operators that the engine times, and
 * the rest to its other ones together. */
void measure_plan_time(Arena *arena, Explanation *explanation);
