#include "base/id_map.h"

#include "base/array.h"
#include "base/random.h"

enum {
    DIRECT_KEYS_EACH = 12 /* that takes no more memory than hashing does */
};

/* Ids mostly come in order, in either half of the key. A few that follow each other stay
 * neighbours, and so share a miss of the cache. */
static size_t home_of(const IdMap *map, uint64_t key) {
    uint64_t step = (uint32_t)key ? key & 3 : key & id_pair(3, 0);
    return (random_mix(key - step) + (step | step >> 32)) & (map->capacity - 1);
}

static IdMapSlot *find_slot(const IdMap *map, uint64_t key) {
    size_t at = home_of(map, key);
    while (map->slots[at].id_plus_one && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static bool is_direct(const IdMap *map, uint64_t key) {
    return key < map->direct_capacity && map->direct[key];
}

uint32_t id_map_get(const IdMap *map, uint64_t key) {
    if (is_direct(map, key))
        return map->direct[key] - 1;
    return map->hashed ? find_slot(map, key)->id_plus_one - 1 : NO_ID;
}

static bool grow(Arena *arena, IdMap *map) {
    IdMap grown = *map;
    grown.capacity = MAX(map->capacity * 2, 16);
    grown.slots = ARENA_NEW(arena, IdMapSlot, grown.capacity);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].id_plus_one)
            *find_slot(&grown, map->slots[i].key) = map->slots[i];
    arena_release(arena, map->slots);
    *map = grown;
    return true;
}

static bool put_direct(Arena *arena, IdMap *map, size_t key, uint32_t id) {
    if (key >= map->direct_capacity) {
        size_t before = map->direct_capacity;
        map->direct =
            array_grow(arena, map->direct, &map->direct_capacity, key + 1, sizeof *map->direct);
        if (key >= map->direct_capacity)
            return false;
        memset(map->direct + before, 0, (map->direct_capacity - before) * sizeof *map->direct);
    }
    map->count += !map->direct[key];
    map->direct[key] = id + 1;
    return true;
}

bool id_map_put(Arena *arena, IdMap *map, uint64_t key, uint32_t id) {
    bool is_small = key < MAX(map->direct_capacity, DIRECT_KEYS_EACH * (map->count + 1));
    if (is_small && !(map->hashed && find_slot(map, key)->id_plus_one))
        return put_direct(arena, map, key, id);
    if (map->hashed * 2 >= map->capacity && !grow(arena, map))
        return false;
    IdMapSlot *slot = find_slot(map, key);
    map->count += !slot->id_plus_one;
    map->hashed += !slot->id_plus_one;
    *slot = (IdMapSlot){key, id + 1};
    return true;
}

uint32_t id_map_remove(IdMap *map, uint64_t key) {
    if (is_direct(map, key)) {
        uint32_t id = map->direct[key] - 1;
        map->direct[key] = 0;
        map->count--;
        return id;
    }
    IdMapSlot *slot = map->hashed ? find_slot(map, key) : NULL;
    if (!slot || !slot->id_plus_one)
        return NO_ID;
    uint32_t id = slot->id_plus_one - 1;
    size_t mask = map->capacity - 1, hole = (size_t)(slot - map->slots);
    /* Close the hole, or a later search would stop at it. */
    for (size_t at = (hole + 1) & mask; map->slots[at].id_plus_one; at = (at + 1) & mask) {
        if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole] = (IdMapSlot){0};
    map->count--;
    map->hashed--;
    return id;
}
