/* What the user should know about an answer that is given all the same. */
#pragma once

#include "base/array.h"

typedef ARRAY(const char *) Warnings;

/* One sentence, on one line: control characters are spelled out. */
PRINTF_LIKE(3, 4) void warnings_add(Arena *arena, Warnings *warnings, const char *format, ...);

static inline const char *warnings_at(const Warnings *warnings, size_t index) {
    return index < warnings->count ? warnings->items[index] : NULL;
}
