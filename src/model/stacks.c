#include "model/stacks.h"

/* Further functions go unnamed, so that adding stays quick. */
enum {
    MOST_NAMED = 1000
};

const char *const doing_names[DOING_COUNT] = {"work",       "state",   "serialization",
                                              "checkpoint", "blocked", "idle"};

static bool are_alike(const StackCount *a, const StackCount *b) {
    return a->vertex == b->vertex && a->op == b->op && a->doing == b->doing &&
           strcmp(a->function ? a->function : "", b->function ? b->function : "") == 0;
}

void stacks_add(Arena *arena, StackCounts *stacks, StackCount stack) {
    for (size_t i = 0; i < MIN(stacks->count, MOST_NAMED); i++) {
        if (are_alike(&stacks->items[i], &stack)) {
            stacks->items[i].count += stack.count;
            return;
        }
    }
    stack.function = stack.function && stacks->count < MOST_NAMED
                         ? arena_copy(arena, slice_of(stack.function))
                         : NULL;
    ARRAY_PUSH(arena, *stacks, stack);
}
