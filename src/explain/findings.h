/* Causes in plain words. Both functions add to an explanation whose summaries are complete. */
#pragma once

#include "explain/explanation.h"

bool find_in_run(Arena *arena, Explanation *explanation, Warnings *warnings, Error *error);
void find_in_trace(Arena *arena, Explanation *explanation);
