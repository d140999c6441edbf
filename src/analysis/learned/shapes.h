/* The shapes of generated queries. Each draws its operators' properties at random. */
#pragma once

#include "base/random.h"
#include "model/flow.h"

enum {
    TRAINING_SHAPES = 3 /* the first ones */
};

/* NULL past the last. */
const char *shape_name(uint32_t shape);

/* Adds the operators, with no costs or parallelism. False if memory runs out. */
bool shape_draw(Arena *arena, uint32_t shape, Random *random, double rate_per_s,
                double longest_window_s, Flow *flow);

/* Even in the logarithm, and rounded to two digits. */
double draw_between(Random *random, double low, double high);
double two_digits(double value);
bool draw_chance(Random *random, double probability);
