/* The executors of a replay under dynamic allocation. Times run from the first job's submission. */
#pragma once

#include "analysis/replay/allocation.h"
#include "base/heap.h"
#include "base/tournament.h"

typedef struct {
    int64_t expires_ns; /* NEVER_NS while it works */
    uint32_t running;
    bool keeps_data;
} PooledExecutor;

typedef struct {
    Arena *arena;
    Manager manager;
    PooledExecutor *executors;
    IdArray absent;
    Heap arrivals, expiries; /* an expiry counts only if its executor still has that time */
    Tournament emptiest;     /* of those with a free slot */
    uint32_t present;
    size_t requests;
    uint64_t draws;
    int64_t now_ns;
    double executor_ns; /* held so far */
    /* On a shared cluster, the caller grants the requests, and takes back what is released. */
    bool is_shared;
    IdArray released;
} ExecutorPool;

/* Leaves it at time 0. If memory runs out, here or below, the arena says so. */
void executor_pool_start(Arena *arena, const Allocation *rules, uint32_t executor_slots,
                         uint32_t max, ExecutorPool *pool);
/* The same for a shared cluster. It is left at the application's start, with no executor. */
void executor_pool_start_shared(Arena *arena, const Allocation *rules, uint32_t executor_slots,
                                uint32_t max, ExecutorPool *pool);
/* When it next changes by itself, or NEVER_NS. */
int64_t executor_pool_next_ns(const ExecutorPool *pool);
void executor_pool_advance(ExecutorPool *pool, int64_t time_ns);
/* The rest happen at the time that it was last advanced to. */
void executor_pool_note_tasks(ExecutorPool *pool, uint64_t queued, uint64_t running);
/* There must be a free slot. Returns its executor. */
uint32_t executor_pool_take_slot(ExecutorPool *pool, bool leaves_data);
void executor_pool_free_slot(ExecutorPool *pool, uint32_t executor);
/* One that the caller took from `absent` is ready for tasks. */
void executor_pool_admit(ExecutorPool *pool, uint32_t executor);
/* One that is present goes, with whatever it runs. */
void executor_pool_remove(ExecutorPool *pool, uint32_t executor);

static inline bool executor_pool_has_free_slot(const ExecutorPool *pool) {
    return tournament_winner(&pool->emptiest).key != TOURNAMENT_OUT;
}

static inline uint64_t executor_pool_slots(const ExecutorPool *pool) {
    return (uint64_t)pool->present * pool->manager.executor_slots;
}
