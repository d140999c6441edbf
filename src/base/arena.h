/* An arena owns allocations and frees them together. A zeroed Arena is ready for use.
 *
 * A failed allocation sets `exhausted`, which stays set, so a run of allocations needs one check.
 */
#pragma once

#include "base/slice.h"

#include <stdarg.h>

typedef struct {
    struct ArenaBlock *blocks;
    char *text_next; /* strings are packed into shared blocks */
    size_t text_left;
    bool exhausted;
} Arena;

/* Zeroed memory, or NULL. A count of 0 is fine. */
void *arena_allocate(Arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))
/* Like realloc, for NULL or what arena_allocate returned. The new part is not zeroed. */
void *arena_resize(Arena *arena, void *memory, size_t count, size_t size);
/* Frees one allocation early. Accepts NULL; not for strings. */
void arena_release(Arena *arena, void *memory);
/* Takes over all that `other` owns, and leaves that ready for use. */
void arena_adopt(Arena *arena, Arena *other);
/* Frees everything and leaves the arena ready for use. */
void arena_free(Arena *arena);

/* These never return NULL: once the arena is exhausted they return "". */
const char *arena_copy(Arena *arena, Slice text);
PRINTF_LIKE(2, 3) const char *arena_printf(Arena *arena, const char *format, ...);
PRINTF_LIKE(2, 0) const char *arena_vprintf(Arena *arena, const char *format, va_list arguments);
