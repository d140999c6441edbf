#include "io/parts.h"

#include <stdlib.h>

bool part_is_clutter(Slice path) {
    if (slice_ends_with(path, ".crc"))
        return true;
    while (path.length) {
        Slice name = slice_take_until(&path, "/");
        bool is_step = slice_is(name, ".") || slice_is(name, "..");
        if ((slice_starts_with(name, ".") && !is_step) || slice_is(name, "__MACOSX"))
            return true;
    }
    return false;
}

static int compare_parts(const void *first, const void *second) {
    const Part *a = first, *b = second;
    int order = strcmp(a->path, b->path);
    return order ? order : COMPARE(a->entry.number, b->entry.number);
}

void parts_sort(Parts *parts) {
    qsort(parts->items, parts->count, sizeof(Part), compare_parts);
    size_t kept = 0;
    for (size_t i = 0; i < parts->count; i++)
        if (i + 1 == parts->count || strcmp(parts->items[i].path, parts->items[i + 1].path) != 0)
            parts->items[kept++] = parts->items[i];
    parts->count = kept;
}

void parts_find(Arena *arena, const Parts *parts, const char *path, IdArray *found) {
    size_t length = strlen(path);
    for (uint32_t i = 0; i < parts->count; i++) {
        const char *other = parts->items[i].path;
        if (strncmp(other, path, length) != 0)
            continue;
        if (!length || !other[length] || other[length] == '/')
            ARRAY_PUSH(arena, *found, i);
        if (!other[length])
            return;
    }
}
