/* Inside, times run from the application's start, as the manager's do. */
#include "analysis/replay/executor_pool.h"

/* Tasks are dealt out to the executors in a shuffled order, which keeps all of them a little
 * busy. A multiplicative hash stands in for the shuffle. */
static void offer_slots(ExecutorPool *pool, uint32_t id) {
    uint32_t running = pool->executors[id].running;
    uint32_t luck = (uint32_t)((++pool->draws * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
    tournament_set(&pool->emptiest, id,
                   running < pool->manager.executor_slots ? running * (INT64_C(1) << 32) + luck
                                                          : TOURNAMENT_OUT);
}

static void begin_idling(ExecutorPool *pool, uint32_t id) {
    const Allocation *rules = pool->manager.rules;
    PooledExecutor *executor = &pool->executors[id];
    executor->expires_ns =
        later(pool->now_ns, executor->keeps_data ? rules->keeper_idle_ns : rules->idle_ns);
    if (executor->expires_ns < LATEST_NS)
        heap_push(pool->arena, &pool->expiries, executor->expires_ns, id);
}

/* An executor that is starting is not called off. */
static void make_requests(ExecutorPool *pool) {
    const Allocation *rules = pool->manager.rules;
    while (!pool->is_shared && pool->present + pool->arrivals.count < pool->manager.target &&
           !pool->arena->exhausted) {
        size_t request = pool->requests++;
        int64_t start_ns = request < rules->starts_ns.count ? rules->starts_ns.items[request]
                                                            : rules->median_start_ns;
        heap_push(pool->arena, &pool->arrivals, later(pool->now_ns, start_ns),
                  pool->absent.items[--pool->absent.count]);
    }
}

static bool has_expired(ExecutorPool *pool) {
    Heap *expiries = &pool->expiries;
    while (expiries->count &&
           pool->executors[expiries->items[0].id].expires_ns != expiries->items[0].key)
        heap_pop(expiries);
    return expiries->count && expiries->items[0].key <= pool->now_ns;
}

static bool can_release(const ExecutorPool *pool) {
    const Manager *manager = &pool->manager;
    return pool->present > (manager->has_begun ? manager->target : 0);
}

void executor_pool_remove(ExecutorPool *pool, uint32_t executor) {
    pool->executors[executor].expires_ns = NEVER_NS;
    tournament_set(&pool->emptiest, executor, TOURNAMENT_OUT);
    pool->absent.items[pool->absent.count++] = executor;
    pool->present--;
}

static void poll(ExecutorPool *pool) {
    pool->manager.has_begun |= has_expired(pool);
    manager_poll(&pool->manager, pool->now_ns, pool->present);
    while (has_expired(pool) && can_release(pool)) {
        uint32_t id = heap_pop(&pool->expiries).id;
        executor_pool_remove(pool, id);
        if (pool->is_shared)
            ARRAY_PUSH(pool->arena, pool->released, id);
    }
    make_requests(pool);
}

void executor_pool_admit(ExecutorPool *pool, uint32_t executor) {
    pool->executors[executor] = (PooledExecutor){0};
    pool->present++;
    offer_slots(pool, executor);
    begin_idling(pool, executor);
}

static int64_t next_arrival_ns(const ExecutorPool *pool) {
    return pool->arrivals.count ? pool->arrivals.items[0].key : NEVER_NS;
}

static int64_t next_change_ns(const ExecutorPool *pool) {
    int64_t expiry_ns = pool->expiries.count && can_release(pool)
                            ? MAX(pool->expiries.items[0].key, pool->now_ns)
                            : NEVER_NS;
    int64_t poll_ns = manager_next_poll_ns(&pool->manager, expiry_ns);
    return MIN(MAX(poll_ns, pool->now_ns), next_arrival_ns(pool));
}

int64_t executor_pool_next_ns(const ExecutorPool *pool) {
    int64_t next_ns = next_change_ns(pool);
    return next_ns >= LATEST_NS ? NEVER_NS : next_ns - pool->manager.rules->first_job_ns;
}

static void pass_time(ExecutorPool *pool, int64_t time_ns) {
    pool->executor_ns += (double)pool->present * (double)(time_ns - pool->now_ns);
    pool->now_ns = time_ns;
}

void executor_pool_advance(ExecutorPool *pool, int64_t time_ns) {
    time_ns = later(time_ns, pool->manager.rules->first_job_ns);
    for (int64_t next_ns; (next_ns = next_change_ns(pool)) <= time_ns && !pool->arena->exhausted;) {
        pass_time(pool, next_ns);
        if (next_ns == next_arrival_ns(pool))
            executor_pool_admit(pool, heap_pop(&pool->arrivals).id);
        else
            poll(pool);
    }
    pass_time(pool, time_ns);
}

void executor_pool_start_shared(Arena *arena, const Allocation *rules, uint32_t executor_slots,
                                uint32_t max, ExecutorPool *pool) {
    *pool = (ExecutorPool){.arena = arena,
                           .is_shared = true,
                           .manager = manager_start(rules, executor_slots, max),
                           .executors = ARENA_NEW(arena, PooledExecutor, max)};
    for (uint32_t id = max; id-- > 0;)
        ARRAY_PUSH(arena, pool->absent, id);
    tournament_start(arena, &pool->emptiest, max);
}

void executor_pool_start(Arena *arena, const Allocation *rules, uint32_t executor_slots,
                         uint32_t max, ExecutorPool *pool) {
    executor_pool_start_shared(arena, rules, executor_slots, max, pool);
    pool->is_shared = false;
    if (arena->exhausted)
        return;
    make_requests(pool);
    pool->requests = rules->first;
    executor_pool_advance(pool, 0);
}

void executor_pool_note_tasks(ExecutorPool *pool, uint64_t queued, uint64_t running) {
    manager_note_tasks(&pool->manager, pool->now_ns, queued, running);
}

uint32_t executor_pool_take_slot(ExecutorPool *pool, bool leaves_data) {
    uint32_t id = tournament_winner(&pool->emptiest).id;
    PooledExecutor *executor = &pool->executors[id];
    executor->running++;
    executor->keeps_data |= leaves_data;
    executor->expires_ns = NEVER_NS;
    offer_slots(pool, id);
    return id;
}

void executor_pool_free_slot(ExecutorPool *pool, uint32_t executor) {
    if (!--pool->executors[executor].running)
        begin_idling(pool, executor);
    offer_slots(pool, executor);
}
