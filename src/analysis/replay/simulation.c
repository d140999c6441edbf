/* A discrete-event simulation. Running tasks are ordered by a clock of their own, `progress_ns`,
 * which falls behind the real one while hosts are crowded. */
#include "analysis/replay/scheduler.h"

#include "base/limits.h"

#include <math.h>

static int64_t scaled(int64_t ns, double factor) {
    return factor == 1 ? ns : (int64_t)MIN((double)ns * factor, 0x1p61);
}

static int64_t next_event_ns(const ReplayState *sim) {
    int64_t event_ns = sim->events.count ? sim->events.items[0].key : NEVER_NS;
    if (!sim->executors || !has_waiting_pool(sim))
        return event_ns;
    int64_t change_ns = executor_pool_next_ns(sim->executors);
    return CLAMP(change_ns, sim->now_ns, event_ns);
}

static void pass_time(ReplayState *sim, int64_t time_ns) {
    sim->now_ns = time_ns;
    if (sim->executors)
        executor_pool_advance(sim->executors, time_ns);
}

/* Takes the next task's end or the next event, whichever is first. */
static void step(ReplayState *sim) {
    double stretch = contention_stretch(&sim->scenario.host, sim->demand / sim->hosts);
    int64_t event_ns = next_event_ns(sim);
    if (sim->running) {
        Keyed first = tournament_winner(&sim->finishes);
        int64_t left_ns = first.key - sim->progress_ns;
        int64_t finish_ns = later(sim->now_ns, scaled(left_ns, stretch));
        if (finish_ns < event_ns) {
            pass_time(sim, finish_ns);
            sim->progress_ns += left_ns;
            scheduler_finish_task(sim, first.id);
            return;
        }
        sim->progress_ns += MIN(scaled(event_ns - sim->now_ns, 1 / stretch), left_ns);
    }
    pass_time(sim, event_ns);
    while (sim->events.count && sim->events.items[0].key == event_ns)
        scheduler_handle_event(sim, heap_pop(&sim->events).id);
}

static bool has_more_now(const ReplayState *sim) {
    return tournament_winner(&sim->finishes).key == sim->progress_ns ||
           (sim->events.count && sim->events.items[0].key == sim->now_ns);
}

/* The limit on the number of executors holds for each profile by itself. A profile that had
 * fewer than the main one was held back by something else, and one with no stage stays as it is. */
static Room room_of(const Run *run, ReplayScenario scenario, uint32_t id) {
    const ResourceProfile *profile = &run->profiles.items[id];
    uint32_t own_each = run_executor_cores(run), cores = scenario.cores;
    uint32_t each = scenario.host.executor_cores ? scenario.host.executor_cores : own_each;
    if (profile->owner != run->main_profile) {
        uint64_t executors = (cores + MAX(each, 1) - 1) / MAX(each, 1);
        each = profile->executor_cores;
        cores = (uint32_t)MIN(executors * each, LIMIT_CORES);
        if ((uint64_t)profile->peak_cores * own_each < (uint64_t)run->peak_cores * each)
            cores = MIN(cores, profile->peak_cores);
        cores = profile->is_used ? cores : profile->peak_cores;
    }
    uint32_t slots =
        each ? cores / each * profile_slots(profile, each) + profile_slots(profile, cores % each)
             : profile_slots(profile, cores);
    /* The run's executors may have been of several sizes. */
    if (cores == profile->peak_cores && each == profile->executor_cores)
        slots = profile->peak_slots;
    return (Room){cores, MAX(slots, 1)};
}

static void set_up_slots(ReplayState *sim) {
    const Run *run = sim->replay->run;
    uint64_t slots = 0;
    if (!(sim->profiles = ARENA_NEW(&sim->arena, ProfileState, run->profiles.count)))
        return;
    for (uint32_t i = 0; i < run->profiles.count; i++) {
        sim->profiles[i].room = room_of(run, sim->scenario, i);
        slots += run->profiles.items[i].is_used ? sim->profiles[i].room.slots : 0;
    }
    sim->slot_count = (uint32_t)MIN(slots, sim->replay->task_count);
    sim->slot_tasks = ARENA_NEW(&sim->arena, uint32_t, sim->slot_count);
    sim->slots = ARENA_NEW(&sim->arena, uint32_t, sim->slot_count);
    for (uint32_t slot = 0; sim->slots && slot < sim->slot_count; slot++)
        sim->slots[slot] = slot;
    tournament_start(&sim->arena, &sim->finishes, sim->slot_count);
    if (!sim->scenario.allocation)
        return;
    uint32_t each = sim->scenario.host.executor_cores;
    const ResourceProfile *profile = &run->profiles.items[sim->scenario.allocation->profile];
    sim->slot_executors = ARENA_NEW(&sim->arena, uint32_t, sim->slot_count);
    if ((sim->executors = ARENA_NEW(&sim->arena, ExecutorPool, 1)))
        executor_pool_start(&sim->arena, sim->scenario.allocation,
                            MAX(profile_slots(profile, each), 1),
                            (sim->scenario.cores + each - 1) / each, sim->executors);
}

static void set_up_nodes(ReplayState *sim) {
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
            Range tasks = replay->nodes.items[i].tasks;
            state->next_task = tasks.first;
            state->last_task = tasks.first + tasks.count;
        }
        scheduler_open_gate(sim, i, NO_ID);
    }
}

static ReplayPath trace_back(const ReplayState *sim) {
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

static double held_core_s(const ReplayState *sim) {
    const Run *run = sim->replay->run;
    double cores = 0;
    for (size_t i = 0; i < run->profiles.count; i++)
        if (run->profiles.items[i].owner == i)
            cores += sim->profiles[i].room.cores * sim->replay->presence[i];
    if (!sim->executors)
        return cores *
               (seconds_of(sim->end_ns) + seconds_of(run_startup_ns(run) + run_shutdown_ns(run)));
    executor_pool_note_tasks(sim->executors, 0, 0);
    executor_pool_advance(sim->executors,
                          MAX(later(sim->end_ns, run_shutdown_ns(run)), sim->now_ns));
    return sim->executors->executor_ns / 1e9 * sim->scenario.host.executor_cores;
}

void replay_state_start(const Replay *replay, ReplayScenario scenario, ReplayState *sim) {
    const Run *run = replay->run;
    *sim = (ReplayState){.replay = replay,
                         .scenario = scenario,
                         .last_job = NO_ID,
                         .first_stage = (uint32_t)run->jobs.count,
                         .first_gate = (uint32_t)(run->jobs.count + run->stages.count),
                         .hosts = contention_hosts(run, scenario.cores)};
    sim->nodes = ARENA_NEW(&sim->arena, NodeState, replay->nodes.count);
    sim->pools = ARENA_NEW(&sim->arena, Pool, replay->pool_count);
    sim->next_due = ARENA_NEW(&sim->arena, uint32_t, replay->task_count);
    tournament_start(&sim->arena, &sim->neediest, replay->pool_count);
    set_up_slots(sim);
    if (!sim->arena.exhausted)
        set_up_nodes(sim);
}

ReplayOutcome replay_run(const Replay *replay, ReplayScenario scenario) {
    ReplayState sim;
    replay_state_start(replay, scenario, &sim);
    while (!sim.arena.exhausted && (sim.running || next_event_ns(&sim) != NEVER_NS)) {
        step(&sim);
        if (has_more_now(&sim))
            continue;
        scheduler_fill_slots(&sim);
        /* A retry queues too, though it is not counted. */
        if (sim.executors)
            executor_pool_note_tasks(sim.executors,
                                     MAX(sim.queued_tasks, !sim.running && has_waiting_pool(&sim)),
                                     sim.running);
    }
    if (scenario.path && !sim.arena.exhausted)
        *scenario.path = trace_back(&sim);
    ReplayOutcome outcome = {NAN, NAN};
    if (!sim.arena.exhausted)
        outcome = (ReplayOutcome){seconds_of(sim.end_ns), held_core_s(&sim)};
    arena_free(&sim.arena);
    return outcome;
}
