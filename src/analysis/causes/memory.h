/* The memory that executors need, by the peaks in the log. docs/methods/configuration.md has the
 * rules and their reasons. */
#pragma once

#include "model/finding.h"

typedef struct {
    double heap, overhead, off_heap, helpers; /* bytes */
} ExecutorMemory;

typedef struct {
    ExecutorMemory memory;
    /* Each is a clause. */
    const char *heap_reason, *overhead_reason, *off_heap_reason;
    bool lacks_peaks; /* that a setting would record */
} MemoryNeed;

/* Of the driver, where that runs the tasks. */
ExecutorMemory memory_as_run(const Run *run);
/* True if its peaks show that the heap stayed far below its limit. */
bool heap_is_roomy(const Run *run);
/* For so many executors, with so many cores each, and `data_scale` times the data. */
MemoryNeed memory_need(Arena *arena, const Run *run, double executors, uint32_t cores,
                       double data_scale);
/* Lists the parts, and proposes those that differ from the run's. */
void memory_propose(Arena *arena, const Run *run, const MemoryNeed *need, Remedy *remedy);

static inline double memory_bytes(ExecutorMemory memory) {
    return memory.heap + memory.overhead + memory.off_heap + memory.helpers;
}
