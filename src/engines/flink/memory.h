/* The memory of a TaskManager: what it has, and what it should have. */
#pragma once

#include "io/json_tree.h"
#include "model/samples.h"

/* From /taskmanagers: that of the one with the least managed memory for a slot. */
WorkerMemory flink_read_memory(const JsonNode *answer);

typedef struct {
    WorkerMemory memory;
    bool changes;
    bool has_whole;    /* an embedded cluster knows only its managed memory */
    const char *conf;  /* lines to paste; NULL if the present memory is not known */
    const char *doubt; /* why the lines may not take effect, or NULL */
} MemoryAdvice;

/* For these numbers of instances; NULL stands for the present ones. `cache_bytes` has what each
 * vertex should have over all its instances, or 0 if it has enough. No part shrinks. */
MemoryAdvice flink_advise_memory(Arena *arena, const Window *window, const uint32_t *parallelism,
                                 const double *cache_bytes, uint32_t worker_slots);
