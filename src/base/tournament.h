/* The least of a fixed number of keys, each of which can change. A change walks a path that is
 * known beforehand, which makes this about twice as quick as a heap. */
#pragma once

#include "base/sort.h"

#define TOURNAMENT_OUT INT64_MAX

typedef struct {
    int64_t *keys; /* node i holds the lesser of nodes 2i and 2i + 1; the players come last */
    uint32_t *ids;
    size_t size;
} Tournament;

/* Every player starts as TOURNAMENT_OUT. False if memory runs out. */
static inline bool tournament_start(Arena *arena, Tournament *tournament, size_t players) {
    size_t size = 1; /* a power of two: with paths of one length, a processor foresees their end */
    while (size < players)
        size *= 2;
    *tournament = (Tournament){ARENA_NEW(arena, int64_t, 2 * size),
                               ARENA_NEW(arena, uint32_t, 2 * size), size};
    for (size_t i = 0; tournament->keys && i < 2 * size; i++)
        tournament->keys[i] = TOURNAMENT_OUT;
    return tournament->keys && tournament->ids;
}

static inline Keyed tournament_winner(const Tournament *tournament) {
    return (Keyed){tournament->keys[1], tournament->ids[1]};
}

static inline void tournament_set(Tournament *tournament, uint32_t player, int64_t key) {
    int64_t *keys = tournament->keys;
    uint32_t *ids = tournament->ids, id = player;
    size_t at = tournament->size + player;
    for (; at > 1; at /= 2) {
        keys[at] = key;
        ids[at] = id;
        /* A mask, because a compiler would make a branch of a choice, and mispredict it. */
        uint32_t loses = 0U - (keys[at ^ 1] < key);
        id ^= (id ^ ids[at ^ 1]) & loses;
        key = MIN(key, keys[at ^ 1]);
    }
    keys[at] = key;
    ids[at] = id;
}
