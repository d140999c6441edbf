#define _DEFAULT_SOURCE /* NOLINT: the C library's switch for madvise */
#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    TEXT_BLOCK_BYTES = 16 << 10,
    LARGE_BLOCK_BYTES = 4 << 20
};

typedef struct ArenaBlock {
    alignas(max_align_t) struct ArenaBlock *previous;
    struct ArenaBlock *next;
} ArenaBlock;

static void unlink_block(Arena *arena, const ArenaBlock *block) {
    *(block->previous ? &block->previous->next : &arena->blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
}

static void *link_block(Arena *arena, ArenaBlock *block) {
    if (!block) {
        arena->exhausted = true;
        return NULL;
    }
    *block = (ArenaBlock){.next = arena->blocks};
    if (arena->blocks)
        arena->blocks->previous = block;
    arena->blocks = block;
    return block + 1;
}

/* Faulting a large block in page by page can cost as much as the work that is done on it. */
static ArenaBlock *with_large_pages(ArenaBlock *block, size_t bytes) {
#ifdef MADV_HUGEPAGE
    if (block && bytes >= LARGE_BLOCK_BYTES) {
        size_t offset = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
        madvise((char *)block - offset, offset + bytes, MADV_HUGEPAGE);
    }
#else
    (void)bytes;
#endif
    return block;
}

static bool fits(size_t count, size_t size) {
    return size == 0 || count <= (PTRDIFF_MAX - sizeof(ArenaBlock)) / size;
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
    size_t bytes = sizeof(ArenaBlock) + count * size;
    return link_block(arena, with_large_pages(fits(count, size) ? calloc(1, bytes) : NULL, bytes));
}

void *arena_resize(Arena *arena, void *memory, size_t count, size_t size) {
    ArenaBlock *old = memory ? (ArenaBlock *)memory - 1 : NULL;
    if (old)
        unlink_block(arena, old);
    size_t bytes = sizeof(ArenaBlock) + count * size;
    ArenaBlock *block = fits(count, size) ? realloc(old, bytes) : NULL;
    if (!block && old)
        link_block(arena, old);
    return link_block(arena, with_large_pages(block, bytes));
}

void arena_release(Arena *arena, void *memory) {
    if (!memory)
        return;
    ArenaBlock *block = (ArenaBlock *)memory - 1;
    unlink_block(arena, block);
    free(block);
}

void arena_adopt(Arena *arena, Arena *other) {
    for (ArenaBlock *block = other->blocks, *next; block; block = next) {
        next = block->next;
        link_block(arena, block);
    }
    arena->exhausted |= other->exhausted;
    *other = (Arena){0};
}

void arena_free(Arena *arena) {
    ArenaBlock *block = arena->blocks;
    *arena = (Arena){0};
    while (block) {
        ArenaBlock *next = block->next;
        free(block);
        block = next;
    }
}

static char *allocate_text(Arena *arena, size_t size) {
    if (size > TEXT_BLOCK_BYTES / 4)
        return arena_resize(arena, NULL, size, 1);
    if (size > arena->text_left) {
        char *block = arena_resize(arena, NULL, TEXT_BLOCK_BYTES, 1);
        if (!block)
            return NULL;
        arena->text_next = block;
        arena->text_left = TEXT_BLOCK_BYTES;
    }
    char *text = arena->text_next;
    arena->text_next += size;
    arena->text_left -= size;
    return text;
}

const char *arena_copy(Arena *arena, Slice text) {
    char *copy = text.length ? allocate_text(arena, text.length + 1) : NULL;
    if (!copy)
        return "";
    memcpy(copy, text.bytes, text.length);
    copy[text.length] = '\0';
    return copy;
}

const char *arena_vprintf(Arena *arena, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    char usual[512];
    int length = vsnprintf(usual, sizeof usual, format, again);
    va_end(again);
    if ((size_t)length < sizeof usual)
        return arena_copy(arena, (Slice){usual, (size_t)length});
    char *text = length > 0 ? allocate_text(arena, (size_t)length + 1) : NULL;
    if (!text)
        return "";
    vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

const char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}
