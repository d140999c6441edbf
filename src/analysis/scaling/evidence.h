/* What a window does not show of an operator's capacity, and what earlier windows add.
 * docs/methods/sizing.md gives the rules. */
#pragma once

#include "analysis/scaling/capacity.h"

/* For one instance. No limit that busy time could hide is as low as this. */
#define TRICKLE_PER_S 0.1

/* Nothing shrinks for so long after the job has failed. */
enum {
    FAILURE_MEMORY_S = 600
};

typedef enum {
    GAP_NONE,
    /* Its busy time may be far below what its records take. */
    GAP_ASYNC,
    GAP_MAYBE_ASYNC,
    GAP_WAITS_TWICE,
    /* From here on, it has not done all of its work. */
    GAP_HELD_BACK,
    GAP_FAILURES,
    GAP_SILENT,
    GAP_BETWEEN_FIRINGS,
    GAP_LONE_BURST,
    GAP_WATERMARK
} Gap;

static inline bool gap_hides_work(Gap gap) {
    return gap >= GAP_HELD_BACK;
}

typedef struct {
    Gap gap;
    uint32_t origin;     /* the vertex at which the gap arises: this one, or one upstream */
    double proven_per_s; /* one instance has been seen to take so much; NaN unless counters tell */
} Evidence;

bool may_have_timers(const Topology *topology, const Vertex *vertex);

/* One for each vertex; `curves` may be NULL. NULL if memory runs out. */
Evidence *evidence_of(Arena *arena, const Window *window, const Curve *curves);

/* Limits the capacity to what earlier windows and trials have shown, which may close the gap. */
void evidence_apply(const Window *window, uint32_t vertex, const Curve *curve, double load_per_s,
                    Evidence *evidence, Capacity *capacity);

/* Adds the window to what the curve knows, and drops the trials that it refutes. */
void evidence_remember(const Window *window, uint32_t vertex, Gap gap, Curve *curve);

/* A clause that says why the capacity was not observed. */
const char *evidence_gap_text(Arena *arena, const Window *window, uint32_t vertex,
                              const Evidence *evidence);
