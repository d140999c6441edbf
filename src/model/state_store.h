/* An operator's keyed state, and the memory of the process that it runs in. A *store* keeps state
 * in files, with a cache in front of them. Whatever is not known is 0. */
#pragma once

#include "base/common.h"

/* At one moment, over all instances. */
typedef struct {
    bool is_in_store;
    double hits, misses;            /* look-ups in the cache so far */
    double cache_bytes, used_bytes; /* of that cache */
    double bytes;                   /* of the state, as files hold it: perhaps compressed */
    double read_s;                  /* the mean time of a read */
} StateCounters;

/* Between two moments. */
typedef struct {
    StateCounters end;
    double hits_per_s, misses_per_s;
    double growth_bytes_per_s;
    bool is_timed;
    double share; /* of the operator's busy time, in the store; a lower bound unless it is timed */
    double least_share; /* if it is timed: what so few samples show beyond chance */
} StateRates;

/* Of one worker, in bytes. The parts add up to the whole process. */
typedef struct {
    double task_heap, engine_heap, task_off_heap, engine_off_heap, network;
    double managed; /* from which its slots' stores take their caches */
    double metaspace, overhead;
    double slots;
} WorkerMemory;

static inline double worker_memory_bytes(const WorkerMemory *memory) {
    return memory->task_heap + memory->engine_heap + memory->task_off_heap +
           memory->engine_off_heap + memory->network + memory->managed + memory->metaspace +
           memory->overhead;
}
