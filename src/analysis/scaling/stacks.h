/* What samples of stacks add to counters: which operator of a chain takes the time, how much of it
 * goes to the state's store, and how busy a source is that does not tell. */
#pragma once

#include "model/samples.h"

/* Whether an answer about the vertex would gain from them. A size needs no blame. */
bool stacks_are_wanted(const Window *window, uint32_t vertex, bool for_blame);
/* Whether only stacks could tell how busy it is, and it has too few. */
bool stacks_are_missed(const Window *window, uint32_t vertex);

/* Adds the stacks that were sampled in the window's time, or just after it, to the window and to
 * its rates. */
void stacks_apply(Arena *arena, const Samples *samples, Window *window);
/* Gives a part of a window the costs that stacks have shown for the whole. */
void stacks_apply_to_part(const Window *whole, Window *part);

typedef struct {
    const char *subject;  /* the operator, or else the function; NULL if neither stands out */
    const char *evidence; /* sentences, each after a space; may be empty */
    Doing doing;          /* most of all */
} Blame;

Blame stacks_blame(Arena *arena, const Window *window, uint32_t vertex);

/* The busy samples of a vertex, the most frequent first. */
StackCounts stacks_of_vertex(Arena *arena, const Window *window, uint32_t vertex);
