/* A hash map from 64-bit keys to indexes. A zeroed map is empty. */
#pragma once

#include "base/arena.h"

typedef struct {
    uint64_t key;
    uint32_t id_plus_one; /* 0: the slot is free */
} IdMapSlot;

typedef struct {
    size_t count;
    /* Most keys are small numbers with few gaps. They need no hashing, and stay neighbours. */
    uint32_t *direct; /* by key: its id plus 1, or 0 */
    size_t direct_capacity;
    IdMapSlot *slots; /* for the others */
    size_t hashed, capacity;
} IdMap;

static inline uint64_t id_pair(uint32_t first, uint32_t second) {
    return (uint64_t)first << 32 | second;
}

/* NO_ID if the key is absent. */
uint32_t id_map_get(const IdMap *map, uint64_t key);
/* Adds or replaces. False if memory runs out. */
bool id_map_put(Arena *arena, IdMap *map, uint64_t key, uint32_t id);
/* Returns what the key held, or NO_ID. */
uint32_t id_map_remove(IdMap *map, uint64_t key);
