/* Cores and links, each shared evenly by the pieces of work that are on it (processor sharing).
 *
 * A resource of width w with n pieces serves each at min(1, w / n). Its own clock runs at that
 * rate, so a piece's end on that clock is known when it comes, whoever joins later. */
#pragma once

#include "base/heap.h"
#include "base/tournament.h"

typedef struct {
    double width;
    Heap pieces;
    double clock_ns;
    int64_t read_ns;         /* when the clock showed that */
    double used_ns, full_ns; /* width times time; and the time with none to spare */
} Resource;

typedef struct {
    Resource *items;
    Tournament next; /* the time at which each ends its next piece */
} Resources;

/* If memory runs out, here or below, the arena says so. */
void resources_start(Arena *arena, size_t count, Resources *resources);
void resource_add(Arena *arena, Resources *resources, uint32_t id, int64_t now_ns, double work_ns,
                  uint32_t piece);
/* Ends the piece that `next` names, and returns it. */
uint32_t resources_end_next(Resources *resources);
