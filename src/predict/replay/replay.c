/* A discrete-event simulation. Running tasks are ordered by a clock of their own, `progress_ns`,
 * which falls behind the real one while hosts are crowded. */
#include "predict/replay/replay.h"

#include "base/heap.h"
#include "base/tournament.h"

#include <math.h>

/* Sums of task times stop here, rather than overflow. */
#define LATEST_NS (INT64_MAX / 2)

typedef enum {
    NODE_STARTS,
    NODE_ENDS,
    HOLD_ENDS,     /* for a stage */
    REPEAT_IS_DUE, /* for a task */
    EVENT_KINDS
} EventKind;

typedef struct {
    uint32_t awaited, holders;
    uint32_t opened_by, last_stage; /* the nodes that it started, and as a job ended, after */
    int64_t start_ns, work_done_ns;
    /* Stages only. */
    uint32_t next_task, last_task, due_repeats;
    int64_t first_launch_ns, last_launch_ns;
    bool has_launched, is_queued, is_held, has_ended;
} NodeState;

typedef struct {
    Heap stages; /* that have a task to launch, by rank */
    uint32_t running;
} Pool;

typedef struct {
    Arena arena;
    const Replay *replay;
    Scenario scenario;
    NodeState *nodes;
    uint32_t first_stage, first_gate, last_job;
    Pool *pools;
    IdArray waiting_pools;
    uint32_t *next_due; /* by task: links a stage's due repeats; 0 until it has been due */
    Heap events;
    Tournament finishes; /* by slot, on the progress clock */
    uint32_t *slot_tasks;
    uint32_t *slots; /* from index `running` on, the free ones */
    uint32_t slot_count, running;
    int64_t now_ns, progress_ns, end_ns;
    double demand, hosts;
} Simulation;

static int64_t later(int64_t time_ns, int64_t more_ns) {
    return MIN(time_ns + MIN(more_ns, LATEST_NS), LATEST_NS);
}

static int64_t delay(const Simulation *sim, int64_t ns) {
    return sim->scenario.costs->skips_delays ? 0 : ns;
}

static void schedule(Simulation *sim, int64_t time_ns, EventKind kind, uint32_t subject) {
    heap_push(&sim->arena, &sim->events, time_ns, subject * EVENT_KINDS + kind);
}

static void open_gate(Simulation *sim, uint32_t node, uint32_t by) {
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

static void let_go(Simulation *sim, uint32_t node, int64_t time_ns) {
    NodeState *state = &sim->nodes[node];
    state->work_done_ns = MAX(state->work_done_ns, time_ns);
    if (!--state->holders)
        schedule(sim,
                 later(state->work_done_ns, delay(sim, sim->replay->nodes.items[node].tail_ns)),
                 NODE_ENDS, node);
}

static void queue_stage(Simulation *sim, uint32_t node) {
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
    Pool *pool = &sim->pools[stage->pool];
    if (!pool->stages.count)
        ARRAY_PUSH(&sim->arena, sim->waiting_pools, stage->pool);
    sim->nodes[node].is_queued = heap_push(&sim->arena, &pool->stages, rank, node);
}

static void start_node(Simulation *sim, uint32_t node) {
    const Replay *replay = sim->replay;
    Range stages = replay->nodes.items[node].stages;
    for (uint32_t i = 0; i < stages.count; i++)
        open_gate(sim, sim->first_stage + replay->ranked_stages[stages.first + i], node);
    sim->nodes[node].start_ns = sim->now_ns;
    if (node >= sim->first_stage && node < sim->first_gate) {
        sim->nodes[node].last_launch_ns = sim->now_ns;
        queue_stage(sim, node);
    }
    let_go(sim, node, sim->now_ns);
}

static void end_node(Simulation *sim, uint32_t node) {
    const Replay *replay = sim->replay;
    Range followers = replay->nodes.items[node].followers;
    sim->nodes[node].has_ended = true;
    for (uint32_t i = 0; i < followers.count; i++)
        open_gate(sim, replay->followers[followers.first + i], node);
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

static void make_repeat_due(Simulation *sim, uint32_t task) {
    uint32_t node = sim->first_stage + sim->replay->tasks[task].stage;
    if (sim->next_due[task])
        return;
    sim->next_due[task] = sim->nodes[node].due_repeats;
    sim->nodes[node].due_repeats = task;
    queue_stage(sim, node);
}

static void handle_event(Simulation *sim, uint32_t event) {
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
static uint32_t next_task(Simulation *sim, uint32_t node) {
    NodeState *state = &sim->nodes[node];
    const ReplayTask *tasks = sim->replay->tasks;
    /* An attempt that has ended still owes the work that succeeded in it: its retry leaves that
     * out. */
    if (state->due_repeats != NO_ID && !state->has_ended)
        return state->due_repeats;
    while (state->next_task < state->last_task &&
           (tasks[state->next_task].is_repeat ||
            (state->has_ended &&
             replay_task(sim->replay, state->next_task)->outcome != TASK_SUCCEEDED)))
        state->next_task++;
    if (state->next_task == state->last_task || state->is_held)
        return NO_ID;
    const ReplayTask *task = &tasks[state->next_task];
    const ReplayCosts *costs = sim->scenario.costs;
    bool skips_hold = task->awaited_executor ? costs->has_all_slots : costs->skips_delays;
    int64_t allowed_ns = later(state->last_launch_ns, skips_hold ? 0 : task->hold_ns);
    if (allowed_ns <= sim->now_ns)
        return state->next_task;
    state->is_held = true;
    schedule(sim, allowed_ns, HOLD_ENDS, node);
    return NO_ID;
}

/* Where the run had or used only part of its slots, so does the replay. */
static bool has_slot_for(const Simulation *sim, const ReplayTask *task) {
    const ReplayCosts *costs = sim->scenario.costs;
    uint64_t peak = sim->replay->run->peak_slots, slots = MAX(sim->scenario.slots, peak);
    uint64_t supply = costs->has_all_slots ? peak : task->supply.present;
    if (!costs->skips_delays && task->supply.usable < task->supply.present) {
        supply = task->supply.usable;
        /* If most slots stood idle, more of them would too. */
        slots = 2 * supply < task->supply.present ? peak : slots;
    }
    return sim->running * peak < supply * slots;
}

static void launch(Simulation *sim, Pool *pool, NodeState *stage, uint32_t id) {
    const ReplayTask *tasks = sim->replay->tasks, *task = &tasks[id];
    if (task->is_repeat) {
        stage->due_repeats = sim->next_due[id];
    } else {
        stage->next_task++;
        stage->last_launch_ns = sim->now_ns;
    }
    stage->first_launch_ns = stage->has_launched ? stage->first_launch_ns : sim->now_ns;
    stage->has_launched = true;
    int64_t warm_ns = later(later(stage->first_launch_ns, (int64_t)task->loading_ns),
                            delay(sim, (int64_t)task->queueing_ns));
    int64_t begin_ns = later(sim->progress_ns, MAX(warm_ns - sim->now_ns, 0));
    pool->running++;
    sim->demand += task->demand;
    uint32_t slot = sim->slots[sim->running++];
    sim->slot_tasks[slot] = id;
    tournament_set(&sim->finishes, slot, later(begin_ns, sim->scenario.costs->task_ns[id]));
    if (task->next_attempt != NO_ID && tasks[task->next_attempt].is_copy)
        schedule(sim, later(sim->now_ns, tasks[task->next_attempt].hold_ns), REPEAT_IS_DUE,
                 task->next_attempt);
}

static void fill_slots(Simulation *sim) {
    uint32_t *waiting = sim->waiting_pools.items;
    while (sim->running < sim->slot_count && sim->waiting_pools.count && !sim->arena.exhausted) {
        size_t neediest = 0;
        for (size_t i = 1; i < sim->waiting_pools.count; i++)
            if (sim->pools[waiting[i]].running < sim->pools[waiting[neediest]].running)
                neediest = i;
        Pool *pool = &sim->pools[waiting[neediest]];
        uint32_t node = pool->stages.items[0].id, task = next_task(sim, node);
        if (task == NO_ID) {
            heap_pop(&pool->stages);
            sim->nodes[node].is_queued = false;
            if (!pool->stages.count)
                waiting[neediest] = waiting[--sim->waiting_pools.count];
        } else if (has_slot_for(sim, &sim->replay->tasks[task])) {
            launch(sim, pool, &sim->nodes[node], task);
        } else {
            return;
        }
    }
}

static void finish_task(Simulation *sim, uint32_t slot) {
    const ReplayTask *task = &sim->replay->tasks[sim->slot_tasks[slot]];
    sim->slots[--sim->running] = slot;
    tournament_set(&sim->finishes, slot, TOURNAMENT_OUT);
    uint32_t node = sim->first_stage + task->stage;
    sim->pools[sim->replay->nodes.items[node].pool].running--;
    sim->demand -= task->demand;
    if (task->next_attempt != NO_ID)
        make_repeat_due(sim, task->next_attempt);
    if (task->holds_stage)
        let_go(sim, node, later(sim->now_ns, delay(sim, task->result_ns)));
}

static int64_t scaled(int64_t ns, double factor) {
    return factor == 1 ? ns : (int64_t)MIN((double)ns * factor, 0x1p61);
}

/* Takes the next task's end or the next event, whichever is first. */
static void step(Simulation *sim) {
    double stretch = contention_stretch(&sim->scenario.host, sim->demand / sim->hosts);
    int64_t event_ns = sim->events.count ? sim->events.items[0].key : INT64_MAX;
    if (sim->running) {
        Keyed first = tournament_winner(&sim->finishes);
        int64_t left_ns = first.key - sim->progress_ns;
        int64_t finish_ns = later(sim->now_ns, scaled(left_ns, stretch));
        if (finish_ns < event_ns) {
            sim->now_ns = finish_ns;
            sim->progress_ns += left_ns;
            finish_task(sim, first.id);
            return;
        }
        sim->progress_ns += MIN(scaled(event_ns - sim->now_ns, 1 / stretch), left_ns);
    }
    sim->now_ns = event_ns;
    while (sim->events.count && sim->events.items[0].key == event_ns)
        handle_event(sim, heap_pop(&sim->events).id);
}

static bool has_more_now(const Simulation *sim) {
    return tournament_winner(&sim->finishes).key == sim->progress_ns ||
           (sim->events.count && sim->events.items[0].key == sim->now_ns);
}

static void set_up_slots(Simulation *sim) {
    sim->slot_count = (uint32_t)MIN(sim->scenario.slots, sim->replay->run->tasks.count);
    sim->slot_tasks = ARENA_NEW(&sim->arena, uint32_t, sim->slot_count);
    sim->slots = ARENA_NEW(&sim->arena, uint32_t, sim->slot_count);
    for (uint32_t slot = 0; sim->slots && slot < sim->slot_count; slot++)
        sim->slots[slot] = slot;
    tournament_start(&sim->arena, &sim->finishes, sim->slot_count);
}

static void set_up_nodes(Simulation *sim) {
    const Replay *replay = sim->replay;
    for (uint32_t i = 0; i < replay->nodes.count; i++) {
        /* One more of each: the replay's start opens every gate once, and a node holds itself
         * until it has started. */
        NodeState *state = &sim->nodes[i];
        *state = (NodeState){.awaited = replay->nodes.items[i].awaited + 1,
                             .holders = replay->nodes.items[i].holders + 1,
                             .last_stage = NO_ID,
                             .due_repeats = NO_ID};
        if (i >= sim->first_stage && i < sim->first_gate) {
            Range tasks = replay->run->stages.items[i - sim->first_stage].tasks;
            state->next_task = tasks.first;
            state->last_task = tasks.first + tasks.count;
        }
        open_gate(sim, i, NO_ID);
    }
}

static ReplayPath trace_back(const Simulation *sim) {
    ReplayPath path = {.longest_stage = NO_ID};
    for (uint32_t job = sim->last_job; job != NO_ID;) {
        uint32_t node = sim->nodes[job].last_stage == NO_ID ? job : sim->nodes[job].last_stage;
        for (; node >= sim->first_stage; node = sim->nodes[node].opened_by) {
            int64_t stage_ns = sim->nodes[node].work_done_ns - sim->nodes[node].start_ns;
            if (stage_ns > path.longest_stage_ns) {
                path.longest_stage = node - sim->first_stage;
                path.longest_stage_ns = stage_ns;
            }
        }
        path.between_jobs_ns = later(path.between_jobs_ns, sim->scenario.costs->job_gap_ns[node]);
        uint32_t gate = sim->nodes[node].opened_by;
        job = gate == NO_ID ? NO_ID : sim->nodes[gate].opened_by;
    }
    return path;
}

double replay_time_s(const Replay *replay, Scenario scenario) {
    const Run *run = replay->run;
    Simulation sim = {.replay = replay,
                      .scenario = scenario,
                      .last_job = NO_ID,
                      .first_stage = (uint32_t)run->jobs.count,
                      .first_gate = (uint32_t)(run->jobs.count + run->stages.count),
                      .hosts = contention_hosts(run, scenario.slots)};
    sim.nodes = ARENA_NEW(&sim.arena, NodeState, replay->nodes.count);
    sim.pools = ARENA_NEW(&sim.arena, Pool, replay->pool_count);
    sim.next_due = ARENA_NEW(&sim.arena, uint32_t, run->tasks.count);
    set_up_slots(&sim);
    if (!sim.arena.exhausted)
        set_up_nodes(&sim);
    while ((sim.events.count || sim.running) && !sim.arena.exhausted) {
        step(&sim);
        if (!has_more_now(&sim))
            fill_slots(&sim);
    }
    if (scenario.path && !sim.arena.exhausted)
        *scenario.path = trace_back(&sim);
    double time_s = sim.arena.exhausted ? NAN : seconds_of(sim.end_ns);
    arena_free(&sim.arena);
    return time_s;
}
