/* Sorting by an integer key in linear time. */
#pragma once

#include "base/arena.h"

typedef struct {
    int64_t key;
    uint32_t id;
} Keyed;

/* Stable, ascending. Input that is in order costs one pass. False if memory runs out. */
bool sort_keyed(Arena *scratch, Keyed *items, size_t count);
