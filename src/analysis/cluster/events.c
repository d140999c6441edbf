#include "analysis/cluster/sharing_state.h"

#include "base/limits.h"

#include <math.h>

/* However much streams take, a batch task gets a little. */
static const double LEAST_LEFT = 0.05;

Resident *touch_resident(Sharing *sharing, uint32_t id) {
    Tenant *tenant = &sharing->tenants[id];
    Resident *resident = tenant->resident;
    if (!tenant->is_touched)
        tenant->is_touched = ARRAY_PUSH(&sharing->arena, sharing->touched, id);
    resident->replay.now_ns = sharing->now_ns - resident->origin_ns;
    executor_pool_advance(&resident->pool, resident->replay.now_ns);
    for (size_t i = 0; i < resident->pool.released.count; i++)
        end_lease(sharing, resident->sites[resident->pool.released.items[i]].lease);
    resident->pool.released.count = 0;
    return resident;
}

/* No more than the cluster could ever hold, which keeps the pool small. */
static uint32_t max_executors(const Sharing *sharing, uint32_t id) {
    double room = sharing->queues[sharing->queue_count - 1].max_slots;
    return (uint32_t)CLAMP(ceil(room / sharing->tenants[id].executor.slots), 1,
                           application_of(sharing, id)->max_executors);
}

void start_resident(Sharing *sharing, uint32_t id) {
    const Application *application = application_of(sharing, id);
    const Run *run = application->run;
    Resident *resident = ARENA_NEW(&sharing->arena, Resident, 1);
    if (!resident)
        return;
    uint32_t max = max_executors(sharing, id), each = (uint32_t)sharing->tenants[id].executor.slots;
    uint32_t slots = CLAMP(each, 1, application->executor_slots);
    ReplayState *replay = &resident->replay;
    ReplayScenario scenario = {.cores =
                                   (uint32_t)MIN(max * application->executor.slots, LIMIT_CORES),
                               .costs = &application->replay.costs,
                               .host = application->replay.host};
    replay_state_start(&application->replay, scenario, replay);
    Arena *arena = &replay->arena;
    executor_pool_start_shared(arena, &application->rules, slots, max, &resident->pool);
    replay->executors = &resident->pool;
    replay->slot_executors = ARENA_NEW(arena, uint32_t, replay->slot_count);
    resident->sites = ARENA_NEW(arena, ExecutorSite, max);
    for (uint32_t i = 0; resident->sites && i < max; i++)
        resident->sites[i].lease = NO_ID;
    resident->output_hosts = ids_new(arena, run->tasks.count);
    resident->inputs = ARENA_NEW(arena, StageInput, run->stages.count);
    resident->origin_ns = later(sharing->now_ns, application->rules.first_job_ns);
    resident->wake_ns = NEVER_NS;
    if (arena->exhausted) {
        sharing->arena.exhausted = true;
        arena_free(arena);
        return;
    }
    sharing->tenants[id].resident = resident;
    touch_resident(sharing, id);
}

void evict_resident(Sharing *sharing, uint32_t id) {
    Tenant *tenant = &sharing->tenants[id];
    Resident *resident = tenant->resident;
    for (uint32_t i = 0; resident && i < resident->pool.manager.max; i++)
        end_lease(sharing, resident->sites[i].lease);
    end_lease(sharing, tenant->driver_lease);
    tenant->has_arrived = false;
    tenant->resident = NULL;
    if (resident) {
        sharing->arena.exhausted |= resident->replay.arena.exhausted;
        arena_free(&resident->replay.arena);
        arena_release(&sharing->arena, resident);
    }
    note_demand(sharing, id);
}

/* What a loss undid comes before anything new. */
static void launch_tasks(Sharing *sharing, uint32_t id, Resident *resident) {
    ReplayState *replay = &resident->replay;
    while (resident->next_redo < resident->redos.count &&
           executor_pool_has_free_slot(&resident->pool) &&
           sharing->now_ns >= resident->paused_until_ns) {
        Redo redo = resident->redos.items[resident->next_redo++];
        uint32_t executor = executor_pool_take_slot(&resident->pool, true);
        resident->open_redos -= redo.slot != NO_ID;
        if (redo.slot != NO_ID)
            replay->slot_executors[redo.slot] = executor;
        start_task(sharing, id, redo, executor);
    }
    uint32_t running = replay->running;
    if (!resident->open_redos)
        scheduler_fill_slots(replay);
    for (; running < replay->running; running++) {
        uint32_t slot = replay->slots[running];
        start_task(sharing, id, (Redo){replay->slot_tasks[slot], slot},
                   replay->slot_executors[slot]);
    }
}

static void leave_if_done(Sharing *sharing, uint32_t id, Resident *resident) {
    const Run *run = application_of(sharing, id)->run;
    while (resident->ended_jobs < run->jobs.count &&
           resident->replay.nodes[resident->ended_jobs].has_ended)
        resident->ended_jobs++;
    if (resident->ended_jobs < run->jobs.count || resident->is_leaving)
        return;
    resident->is_leaving = true;
    int64_t end_ns = later(resident->origin_ns, resident->replay.end_ns);
    sharing->outcome->outcomes[id].response_s =
        seconds_of(end_ns - sharing->tenants[id].arrival_ns - run_startup_ns(run));
    set_timer(sharing, later(end_ns, run_shutdown_ns(run)), TIMER_DEPARTURE, id);
}

static void let_act(Sharing *sharing, uint32_t id, Resident *resident) {
    ReplayState *replay = &resident->replay;
    while (replay->events.count && replay->events.items[0].key <= replay->now_ns)
        scheduler_handle_event(replay, heap_pop(&replay->events).id);
    launch_tasks(sharing, id, resident);
    if (application_of(sharing, id)->is_elastic) {
        uint64_t queued = replay->queued_tasks + resident->open_redos;
        executor_pool_note_tasks(&resident->pool,
                                 MAX(queued, !replay->running && has_waiting_pool(replay)),
                                 replay->running);
    }
    leave_if_done(sharing, id, resident);
    note_demand(sharing, id);
    int64_t next_ns = executor_pool_next_ns(&resident->pool);
    next_ns = replay->events.count ? MIN(next_ns, replay->events.items[0].key) : next_ns;
    next_ns = next_ns == NEVER_NS ? NEVER_NS : later(resident->origin_ns, next_ns);
    if (resident->paused_until_ns > sharing->now_ns)
        next_ns = MIN(next_ns, resident->paused_until_ns);
    resident->wake_ns = resident->wake_ns <= sharing->now_ns ? NEVER_NS : resident->wake_ns;
    if (next_ns < resident->wake_ns)
        set_timer(sharing, resident->wake_ns = next_ns, TIMER_WAKE, id);
    sharing->arena.exhausted |= replay->arena.exhausted;
}

static void settle(Sharing *sharing) {
    do {
        while (sharing->touched.count && !sharing->arena.exhausted) {
            uint32_t id = sharing->touched.items[--sharing->touched.count];
            sharing->tenants[id].is_touched = false;
            if (sharing->tenants[id].resident)
                let_act(sharing, id, sharing->tenants[id].resident);
        }
        grant_requests(sharing);
    } while (sharing->touched.count && !sharing->arena.exhausted);
}

static void handle_timer(Sharing *sharing, uint32_t timer) {
    uint32_t id = timer / TIMER_KINDS;
    switch (timer % TIMER_KINDS) {
    case TIMER_ARRIVAL:
        sharing->tenants[id].has_arrived = true;
        if (application_of(sharing, id)->driver.slots > 0)
            note_demand(sharing, id);
        else
            start_resident(sharing, id);
        break;
    case TIMER_WAKE:
        if (sharing->tenants[id].resident)
            touch_resident(sharing, id);
        break;
    case TIMER_DEPARTURE:
        evict_resident(sharing, id);
        break;
    case TIMER_PIECE:
        end_piece(sharing, id);
        break;
    default:
        lose_hosts(sharing);
    }
}

static int64_t next_event_ns(const Sharing *sharing) {
    int64_t timer_ns = sharing->timers.count ? sharing->timers.items[0].key : NEVER_NS;
    return MIN(timer_ns, tournament_winner(&sharing->resources.next).key);
}

static void run_out(Sharing *sharing) {
    while (!sharing->arena.exhausted && next_event_ns(sharing) < LATEST_NS) {
        sharing->now_ns = next_event_ns(sharing);
        if (tournament_winner(&sharing->resources.next).key == sharing->now_ns)
            end_piece(sharing, resources_end_next(&sharing->resources));
        else
            handle_timer(sharing, heap_pop(&sharing->timers).id);
        if (next_event_ns(sharing) > sharing->now_ns)
            settle(sharing);
    }
}

static double standing_load(const Sharing *sharing, size_t resource) {
    return sharing->scenario.standing.loads[resource];
}

static double whole_width(const HostList *list, size_t resource) {
    return is_cores_resource(list, resource)
               ? list->hosts.items[resource / HOST_RESOURCES].type->cores
               : 1;
}

static void set_up_hosts(Sharing *sharing) {
    const HostList *list = sharing->scenario.list;
    for (size_t i = 0; i < resource_count(list); i++)
        sharing->resources.items[i].width =
            whole_width(list, i) * MAX(1 - standing_load(sharing, i), LEAST_LEFT);
    for (uint32_t host = 0; host < list->hosts.count; host++) {
        int64_t lost_ns = list->hosts.items[host].lost_ns;
        vacancies_change(&sharing->vacancies, host, sharing->scenario.standing.held[host], -1);
        bool is_news = !host || lost_ns != list->hosts.items[host - 1].lost_ns;
        if (lost_ns > 0 && lost_ns != NEVER_NS && is_news && !sharing->scenario.takes_turns)
            set_timer(sharing, lost_ns, TIMER_LOSS, 0);
    }
    lose_hosts(sharing);
}

static void submit_all(Sharing *sharing) {
    const SharedScenario *scenario = &sharing->scenario;
    for (uint32_t id = 0; id < scenario->submissions.count; id++) {
        const Submission *submission = &scenario->submissions.items[id];
        sharing->tenants[id] =
            (Tenant){.executor = executor_request(scenario->list->cluster, submission->application),
                     .arrival_ns = scenario->takes_turns ? sharing->now_ns : submission->arrival_ns,
                     .driver_lease = NO_ID,
                     .queue_key = NEVER_NS};
        sharing->outcome->outcomes[id].response_s = INFINITY;
        if (application_fits(scenario->list->cluster, submission->application))
            set_timer(sharing, sharing->tenants[id].arrival_ns, TIMER_ARRIVAL, id);
        if (!scenario->takes_turns)
            continue;
        run_out(sharing);
        evict_resident(sharing, id);
    }
}

static void sum_up(Sharing *sharing) {
    const HostList *list = sharing->scenario.list;
    SharedOutcome *outcome = sharing->outcome;
    for (size_t i = 0; i < outcome->leases.count; i++)
        outcome->end_ns = MAX(outcome->end_ns, outcome->leases.items[i].end_ns);
    for (size_t i = 0; i < resource_count(list); i++) {
        const Resource *resource = &sharing->resources.items[i];
        double used = resource->used_ns / whole_width(list, i) / (double)MAX(outcome->end_ns, 1);
        outcome->uses[i] =
            (ResourceUse){MIN(used + standing_load(sharing, i), 1), resource->full_ns / 1e9};
    }
}

bool shared_replay(Arena *arena, SharedScenario scenario, SharedOutcome *outcome) {
    const HostList *list = scenario.list;
    size_t count = scenario.submissions.count;
    *outcome = (SharedOutcome){.outcomes = ARENA_NEW(arena, SubmissionOutcome, count),
                               .uses = ARENA_NEW(arena, ResourceUse, resource_count(list))};
    Sharing sharing = {.results = arena, .scenario = scenario, .outcome = outcome};
    sharing.tenants = ARENA_NEW(&sharing.arena, Tenant, count);
    sharing.is_lost = ARENA_NEW(&sharing.arena, bool, list->hosts.count);
    resources_start(&sharing.arena, resource_count(list), &sharing.resources);
    vacancies_start(&sharing.arena, list, &sharing.vacancies);
    sharing.vacancies.prefers_last = scenario.prefers_last;
    queues_start(&sharing);
    if (!sharing.arena.exhausted && !arena->exhausted) {
        set_up_hosts(&sharing);
        submit_all(&sharing);
        run_out(&sharing);
        for (uint32_t id = 0; id < count; id++)
            evict_resident(&sharing, id);
        sum_up(&sharing);
    }
    bool is_replayed = !sharing.arena.exhausted && !arena->exhausted;
    arena_free(&sharing.arena);
    return is_replayed;
}
