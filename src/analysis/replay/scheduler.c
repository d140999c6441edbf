/* What happens at one moment of a replay: jobs and stages start and end, and tasks get slots. */
#include "analysis/replay/scheduler.h"

typedef enum {
    NODE_STARTS,
    NODE_ENDS,
    HOLD_ENDS,     /* for a stage */
    REPEAT_IS_DUE, /* for a task */
    EVENT_KINDS
} SchedulerEvent;

enum {
    MAX_PASSED_OVER = 64 /* stages with no room, in the search for one that has some */
};

static int64_t delay(const ReplayState *sim, int64_t ns) {
    return sim->scenario.costs->skips_delays ? 0 : ns;
}

static void schedule(ReplayState *sim, int64_t time_ns, SchedulerEvent kind, uint32_t subject) {
    heap_push(&sim->arena, &sim->events, time_ns, subject * EVENT_KINDS + kind);
}

void scheduler_open_gate(ReplayState *sim, uint32_t node, uint32_t by) {
    sim->nodes[node].opened_by = by;
    if (--sim->nodes[node].awaited)
        return;
    int64_t lead_ns = node < sim->first_stage ? sim->scenario.costs->job_gap_ns[node]
                                              : delay(sim, sim->replay->nodes.items[node].lead_ns);
    const Run *run = sim->replay->run;
    int64_t free_ns = sim->now_ns;
    if (node < sim->first_stage && run->jobs.items[node].awaited_trigger)
        free_ns = MAX(free_ns, run->jobs.items[node].free_ns - run->start_ns);
    schedule(sim, later(free_ns, lead_ns), NODE_STARTS, node);
}

static inline void let_go(ReplayState *sim, uint32_t node, int64_t time_ns) {
    NodeState *state = &sim->nodes[node];
    state->work_done_ns = MAX(state->work_done_ns, time_ns);
    if (!--state->holders)
        schedule(sim,
                 later(state->work_done_ns, delay(sim, sim->replay->nodes.items[node].tail_ns)),
                 NODE_ENDS, node);
}

static void rank_pool(ReplayState *sim, uint32_t id) {
    const Pool *pool = &sim->pools[id];
    tournament_set(&sim->neediest, id,
                   pool->stages.count ? (int64_t)id_pair(pool->running, id) : TOURNAMENT_OUT);
}

static void set_queued_tasks(ReplayState *sim, NodeState *stage, uint32_t count) {
    sim->queued_tasks += count - stage->queued_tasks;
    stage->queued_tasks = count;
}

static void queue_stage(ReplayState *sim, uint32_t node) {
    if (sim->nodes[node].is_queued)
        return;
    const Replay *replay = sim->replay;
    const ReplayNode *stage = &replay->nodes.items[node];
    int64_t rank = stage->rank;
    if (sim->scenario.reverses_stages) {
        Range own =
            replay->nodes.items[replay->run->stages.items[node - sim->first_stage].job].stages;
        rank = 2 * (int64_t)own.first + own.count - 1 - rank;
    }
    sim->nodes[node].is_queued =
        heap_push(&sim->arena, &sim->pools[stage->pool].stages, rank, node);
    rank_pool(sim, stage->pool);
}

static void start_node(ReplayState *sim, uint32_t node) {
    const Replay *replay = sim->replay;
    Range stages = replay->nodes.items[node].stages;
    for (uint32_t i = 0; i < stages.count; i++)
        scheduler_open_gate(sim, sim->first_stage + replay->ranked_stages[stages.first + i], node);
    sim->nodes[node].start_ns = sim->now_ns;
    if (node >= sim->first_stage && node < sim->first_gate) {
        sim->nodes[node].last_launch_ns = sim->now_ns;
        set_queued_tasks(sim, &sim->nodes[node], replay->nodes.items[node].first_attempts);
        queue_stage(sim, node);
    }
    let_go(sim, node, sim->now_ns);
}

static void end_node(ReplayState *sim, uint32_t node) {
    const Replay *replay = sim->replay;
    Range followers = replay->nodes.items[node].followers;
    sim->nodes[node].has_ended = true;
    set_queued_tasks(sim, &sim->nodes[node], 0);
    for (uint32_t i = 0; i < followers.count; i++)
        scheduler_open_gate(sim, replay->followers[followers.first + i], node);
    if (node < sim->first_stage) {
        sim->end_ns = sim->now_ns;
        sim->last_job = node;
    } else if (node < sim->first_gate) {
        const Stage *stage = &replay->run->stages.items[node - sim->first_stage];
        if (stage_holds_job(replay->run, stage)) {
            sim->nodes[stage->job].last_stage = node;
            let_go(sim, stage->job, sim->now_ns);
        }
    }
}

static void make_repeat_due(ReplayState *sim, uint32_t task) {
    uint32_t node = sim->first_stage + sim->replay->tasks[task].stage;
    if (sim->next_due[task])
        return;
    sim->next_due[task] = sim->nodes[node].due_repeats;
    sim->nodes[node].due_repeats = task;
    queue_stage(sim, node);
}

void scheduler_handle_event(ReplayState *sim, uint32_t event) {
    uint32_t subject = event / EVENT_KINDS;
    switch (event % EVENT_KINDS) {
    case NODE_STARTS:
        start_node(sim, subject);
        break;
    case NODE_ENDS:
        end_node(sim, subject);
        break;
    case HOLD_ENDS:
        sim->nodes[subject].is_held = false;
        queue_stage(sim, subject);
        break;
    default:
        make_repeat_due(sim, subject);
    }
}

/* The task that the stage would launch now, or NO_ID. Repeats go first. */
static uint32_t next_task(ReplayState *sim, uint32_t node) {
    NodeState *state = &sim->nodes[node];
    const ReplayTask *tasks = sim->replay->tasks;
    /* An attempt that has ended still owes the work that succeeded in it: its retry leaves that
     * out. */
    if (state->due_repeats != NO_ID && !state->has_ended)
        return state->due_repeats;
    while (state->next_task < state->last_task &&
           (tasks[state->next_task].is_repeat ||
            (state->has_ended && !tasks[state->next_task].has_succeeded)))
        state->next_task++;
    if (state->next_task == state->last_task || state->is_held)
        return NO_ID;
    const ReplayTask *task = &tasks[state->next_task];
    const ReplayCosts *costs = sim->scenario.costs;
    bool skips_hold =
        task->awaited_executor ? costs->has_all_slots || sim->executors : costs->skips_delays;
    int64_t allowed_ns = later(state->last_launch_ns, skips_hold ? 0 : task->hold_ns);
    if (allowed_ns <= sim->now_ns)
        return state->next_task;
    state->is_held = true;
    schedule(sim, allowed_ns, HOLD_ENDS, node);
    return NO_ID;
}

/* Tasks of other profiles may hold the cores of the executors that are there. */
static bool has_cores_for(const ReplayState *sim, const ReplayTask *task, uint32_t id) {
    const ResourceProfile *profile = &sim->replay->run->profiles.items[id];
    const ProfileState *own = &sim->profiles[id], *owner = &sim->profiles[profile->owner];
    if (owner->busy_cores == (uint64_t)own->running * profile->task_cores)
        return true;
    double part =
        sim->scenario.costs->has_all_slots ? 1 : (double)task->supply.present / profile->peak_slots;
    return (double)(owner->busy_cores + profile->task_cores) <=
           MIN(own->room.cores, part * MAX(own->room.cores, profile->peak_cores));
}

/* Where the run had or used only part of its slots, so does the replay. */
static bool has_slot_for(const ReplayState *sim, const ReplayTask *task, uint32_t id) {
    const ReplayCosts *costs = sim->scenario.costs;
    if (sim->executors)
        return (uint64_t)sim->running * task->supply.present <
               executor_pool_slots(sim->executors) * task->supply.usable;
    const Run *run = sim->replay->run;
    const ProfileState *own = &sim->profiles[id];
    if (run->is_mixed && (own->running >= own->room.slots || !has_cores_for(sim, task, id)))
        return false;
    uint64_t peak = run->profiles.items[id].peak_slots, slots = MAX(own->room.slots, peak);
    uint64_t supply = costs->has_all_slots ? peak : task->supply.present;
    if (!costs->skips_delays && task->supply.usable < task->supply.present) {
        supply = task->supply.usable;
        /* If most slots stood idle, more of them would too. */
        slots = 2 * supply < task->supply.present ? peak : slots;
    }
    return own->running * peak < supply * slots;
}

/* `sign` is 1 as one of the stage's tasks starts, and -1 as it ends. */
static inline void count_running(ReplayState *sim, const ReplayNode *stage, int sign) {
    const ResourceProfile *profile = &sim->replay->run->profiles.items[stage->profile];
    Pool *pool = &sim->pools[stage->pool];
    sim->profiles[stage->profile].running += (uint32_t)sign;
    sim->profiles[profile->owner].busy_cores += (uint64_t)sign * profile->task_cores;
    pool->running += (uint32_t)sign;
    if (sim->replay->pool_count > 1 && pool->stages.count)
        rank_pool(sim, stage->pool);
}

static void launch(ReplayState *sim, uint32_t node, uint32_t id) {
    const ReplayNode *plan = &sim->replay->nodes.items[node];
    NodeState *stage = &sim->nodes[node];
    const ReplayTask *tasks = sim->replay->tasks, *task = &tasks[id];
    if (task->is_repeat) {
        stage->due_repeats = sim->next_due[id];
    } else {
        stage->next_task++;
        set_queued_tasks(sim, stage, stage->queued_tasks - (stage->queued_tasks > 0));
        stage->last_launch_ns = sim->now_ns;
    }
    stage->first_launch_ns = stage->has_launched ? stage->first_launch_ns : sim->now_ns;
    stage->has_launched = true;
    int64_t warm_ns = later(later(stage->first_launch_ns, (int64_t)task->loading_ns),
                            delay(sim, (int64_t)task->queueing_ns));
    int64_t begin_ns = later(sim->progress_ns, MAX(warm_ns - sim->now_ns, 0));
    count_running(sim, plan, 1);
    sim->demand += task->demand;
    uint32_t slot = sim->slots[sim->running++];
    sim->slot_tasks[slot] = id;
    if (sim->executors)
        sim->slot_executors[slot] = executor_pool_take_slot(sim->executors, plan->leaves_data);
    tournament_set(&sim->finishes, slot, later(begin_ns, sim->scenario.costs->task_ns[id]));
    if (task->next_attempt != NO_ID && tasks[task->next_attempt].is_copy)
        schedule(sim, later(sim->now_ns, tasks[task->next_attempt].hold_ns), REPEAT_IS_DUE,
                 task->next_attempt);
}

/* A stage that has no room does not hold up one of another profile. */
void scheduler_fill_slots(ReplayState *sim) {
    const Replay *replay = sim->replay;
    uint32_t passed_over[MAX_PASSED_OVER], count = 0;
    while (sim->running < sim->slot_count && has_waiting_pool(sim) && !sim->arena.exhausted) {
        uint32_t neediest = tournament_winner(&sim->neediest).id;
        Pool *pool = &sim->pools[neediest];
        uint32_t node = pool->stages.items[0].id, task = next_task(sim, node);
        if (task != NO_ID) {
            if (has_slot_for(sim, &replay->tasks[task], replay->nodes.items[node].profile)) {
                launch(sim, node, task);
                continue;
            }
            if (!replay->run->is_mixed || count == MAX_PASSED_OVER)
                break;
            passed_over[count++] = node;
        }
        heap_pop(&pool->stages);
        sim->nodes[node].is_queued = false;
        rank_pool(sim, neediest);
    }
    while (count)
        queue_stage(sim, passed_over[--count]);
}

void scheduler_finish_task(ReplayState *sim, uint32_t slot) {
    const ReplayTask *task = &sim->replay->tasks[sim->slot_tasks[slot]];
    sim->slots[--sim->running] = slot;
    tournament_set(&sim->finishes, slot, TOURNAMENT_OUT);
    uint32_t node = sim->first_stage + task->stage;
    count_running(sim, &sim->replay->nodes.items[node], -1);
    if (sim->executors)
        executor_pool_free_slot(sim->executors, sim->slot_executors[slot]);
    sim->demand -= task->demand;
    if (task->next_attempt != NO_ID)
        make_repeat_due(sim, task->next_attempt);
    if (task->holds_stage)
        let_go(sim, node, later(sim->now_ns, delay(sim, task->result_ns)));
}
