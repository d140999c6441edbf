#include "base/array.h"

void *array_grow(Arena *arena, void *items, size_t *capacity, size_t total, size_t size) {
    size_t wanted = MAX(total, *capacity + *capacity / 2 + 8);
    void *grown = arena_resize(arena, items, wanted, size);
    if (!grown)
        return items;
    *capacity = wanted;
    return grown;
}
