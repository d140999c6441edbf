/* A size that gives an operator more cache in place of more instances. */
#pragma once

#include "analysis/scaling/sizing.h"

/* Makes a finished sizing anew if an operator that should grow is short of cache, and notes those
 * of which that cannot be told. The caller adds the place to an error. */
bool sizing_prefer_cache(Arena *arena, const Goal *goal, const Curve *curves, Sizing *sizing,
                         Warnings *warnings, Error *error);
