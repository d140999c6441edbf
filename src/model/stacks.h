/* What the threads of a running job were found doing, when their stacks were sampled. */
#pragma once

#include "base/array.h"

typedef enum {
    DOING_WORK,
    DOING_STATE, /* inside the store itself */
    DOING_SERIALIZATION,
    DOING_CHECKPOINT,
    /* These are not busy time. */
    DOING_BLOCKED,
    DOING_IDLE,
    DOING_COUNT
} Doing;

extern const char *const doing_names[DOING_COUNT];

typedef struct {
    uint32_t vertex;
    uint32_t op; /* in the vertex's chain; NO_ID if the stack does not tell */
    Doing doing;
    const char *function; /* of the user's, that the operator called; or NULL */
    double count;
} StackCount;

typedef ARRAY(StackCount) StackCounts;

/* Adds to the count of its like, if there is one. Copies the function's name if not. */
void stacks_add(Arena *arena, StackCounts *stacks, StackCount stack);
