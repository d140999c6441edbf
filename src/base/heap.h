/* A priority queue: the least key first, and among equal keys the least id. Zeroed, it is empty. */
#pragma once

#include "base/array.h"
#include "base/sort.h"

typedef ARRAY(Keyed) Heap;

static inline bool heap_before(Keyed a, Keyed b) {
    /* Without branches, which a processor could not foresee here. */
    return (a.key < b.key) | ((a.key == b.key) & (a.id < b.id));
}

static inline void heap_sift_up(Keyed *items, size_t at, Keyed item) {
    for (; at > 0 && heap_before(item, items[(at - 1) / 2]); at = (at - 1) / 2)
        items[at] = items[(at - 1) / 2];
    items[at] = item;
}

/* False if memory runs out. */
static inline bool heap_push(Arena *arena, Heap *heap, int64_t key, uint32_t id) {
    if (!ARRAY_RESERVE(arena, *heap, heap->count + 1))
        return false;
    heap_sift_up(heap->items, heap->count++, (Keyed){key, id});
    return true;
}

/* The heap must not be empty. The hole sinks to a leaf first: the last item mostly belongs there.
 */
static inline Keyed heap_pop(Heap *heap) {
    size_t at = 0, count = --heap->count;
    Keyed *items = heap->items, least = items[0], last = items[count];
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += heap_before(items[child + 1], items[child]) & (child + 1 < count);
        items[at] = items[child];
    }
    heap_sift_up(items, at, last);
    return least;
}
