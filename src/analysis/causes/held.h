/* The cores that an application held, and how it could have given idle ones back. */
#pragma once

#include "analysis/replay/allocation.h"
#include "model/finding.h"

typedef struct {
    double held_s;   /* core time */
    double unused_s; /* of that: before the first job, in pauses, and after the last */
} HeldTime;

HeldTime run_held_time(Arena *scratch, const Run *run);
/* The core time of the tasks that succeeded. */
double run_useful_core_s(const Run *run);

/* Proposes dynamic allocation that keeps no idle executor longer than it must, and gives its rules.
 * `rules` starts as the run's own, or zeroed. False if it cannot be set, or is set so already. */
bool allocation_make_lean(Arena *arena, const Run *run, Allocation *rules, Remedy *remedy);

Finding unused_finding(Arena *arena, const Run *run, HeldTime held);
