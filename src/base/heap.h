/* A priority queue: the least key first, and among equal keys the least id. Zeroed, it is empty. */
#pragma once

#include "base/array.h"
#include "base/sort.h"

typedef ARRAY(Keyed) Heap;

static inline bool heap_before(Keyed a, Keyed b) {
    return a.key < b.key || (a.key == b.key && a.id < b.id);
}

/* False if memory runs out. */
static inline bool heap_push(Arena *arena, Heap *heap, int64_t key, uint32_t id) {
    Keyed item = {key, id};
    if (!ARRAY_RESERVE(arena, *heap, heap->count + 1))
        return false;
    size_t at = heap->count++;
    for (; at > 0 && heap_before(item, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
    return true;
}

/* The heap must not be empty. */
static inline Keyed heap_pop(Heap *heap) {
    Keyed *items = heap->items, least = items[0], last = items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && heap_before(items[child + 1], items[child]);
        if (!heap_before(items[child], last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return least;
}
