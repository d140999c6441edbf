/* Finds what a mistyped word was meant to be. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *typed;
    const char *nearest; /* NULL until a word is near enough */
    size_t distance;
} Spelling;

void spelling_consider(Spelling *spelling, const char *known);
/* `; did you mean "cost"?`, or "". */
const char *spelling_hint(Arena *arena, const Spelling *spelling);
