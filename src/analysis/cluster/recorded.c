#include "analysis/cluster/recorded.h"

#include "base/heap.h"
#include "base/rank.h"

#include <math.h>

/* An executor is logged when it registers, and can take up to this long more to be ready. */
#define LONGEST_SETUP_NS (5 * NS_PER_S)

/* One executor, on its host. */
typedef struct {
    int64_t added_ns, released_ns; /* first, for SORT_INTERVALS */
    int64_t granted_ns, ready_ns;
    Allotment request;
    uint32_t application, executor;
    bool has_queued;
} Stay;

/* The work that a process could get done on a host, from the first change of its crowd to each. */
typedef struct {
    ARRAY(Keyed) changes; /* id: 1 as a process comes, 0 as it goes */
    double *done_ns;
} Progress;

typedef struct {
    ARRAY(Stay) stays;
    Allotment peak;
    const HostType *type;
    Progress progress;
} RecordedHost;

typedef struct {
    Arena scratch;
    Applications applications;
    Names names;
    ARRAY(RecordedHost) hosts;
    uint32_t **host_ids; /* by application and executor */
} Recording;

static void add_stays(Recording *recording, uint32_t id) {
    Arena *scratch = &recording->scratch;
    const Application *application = recording->applications.items[id];
    const Run *run = application->run;
    uint32_t *hosts = recording->host_ids[id] = ARENA_NEW(scratch, uint32_t, run->executors.count);
    const Task **firsts = ARENA_NEW(scratch, const Task *, run->executors.count);
    for (size_t i = run->tasks.count; firsts && i-- > 0;)
        firsts[run->tasks.items[run->launch_order[i]].executor] =
            &run->tasks.items[run->launch_order[i]];
    for (uint32_t i = 0; i < run->executors.count && !scratch->exhausted; i++) {
        const Executor *executor = &run->executors.items[i];
        hosts[i] = names_intern(scratch, &recording->names, run->hosts.texts.items[executor->host]);
        if (hosts[i] == recording->hosts.count)
            ARRAY_PUSH(scratch, recording->hosts, (RecordedHost){0});
        int64_t added_ns = MAX(executor->added_ns, run_arrival_ns(run));
        Stay stay = {
            added_ns,     MIN(executor->removed_ns, run_departure_ns(run)), run_arrival_ns(run),
            added_ns,     {executor->cores, application->executor.bytes},   id,
            .executor = i};
        if (firsts[i] && task_ready_ns(run, firsts[i]) <= added_ns &&
            firsts[i]->launch_ns - added_ns < LONGEST_SETUP_NS)
            stay.ready_ns = firsts[i]->launch_ns;
        if (!scratch->exhausted && executor->cores && stay.released_ns > added_ns)
            ARRAY_PUSH(scratch, recording->hosts.items[hosts[i]].stays, stay);
    }
    arena_release(scratch, firsts);
}

static void hold(Allotment *held, Allotment request, int sign) {
    held->slots += sign * request.slots;
    held->bytes += sign * request.bytes;
}

/* Finds the peak. Where an executor could not have had room in `room` before another left, it was
 * granted then. */
static void sweep_stays(Arena *scratch, RecordedHost *host, Allotment room) {
    Heap present = {0};
    IdArray gone = {0};
    Allotment held = {0};
    for (uint32_t i = 0; i < host->stays.count; i++) {
        Stay *stays = host->stays.items, *stay = &stays[i];
        while (present.count && present.items[0].key <= stay->added_ns &&
               ARRAY_PUSH(scratch, gone, present.items[0].id))
            hold(&held, stays[heap_pop(&present).id].request, -1);
        hold(&held, stay->request, 1);
        heap_push(scratch, &present, stay->released_ns, i);
        host->peak =
            (Allotment){MAX(host->peak.slots, held.slots), MAX(host->peak.bytes, held.bytes)};
        Allotment before = held;
        for (size_t k = gone.count; room.slots > 0 && k-- > 0;) {
            const Stay *other = &stays[gone.items[k]];
            if (other->released_ns <= stay->granted_ns)
                break;
            hold(&before, other->request, 1);
            if ((stay->has_queued = before.slots > room.slots || before.bytes > room.bytes))
                stay->granted_ns = other->released_ns;
        }
    }
    arena_release(scratch, present.items);
    arena_release(scratch, gone.items);
}

static bool gather(Recording *recording) {
    Arena *scratch = &recording->scratch;
    recording->host_ids = ARENA_NEW(scratch, uint32_t *, recording->applications.count);
    for (uint32_t id = 0; id < recording->applications.count && !scratch->exhausted; id++)
        add_stays(recording, id);
    for (size_t i = 0; i < recording->hosts.count && !scratch->exhausted; i++) {
        RecordedHost *host = &recording->hosts.items[i];
        if (host->stays.count && SORT_INTERVALS(scratch, host->stays))
            sweep_stays(scratch, host, (Allotment){0});
    }
    return !scratch->exhausted;
}

bool recorded_cluster(Arena *arena, Applications applications, Cluster *cluster) {
    Recording recording = {.applications = applications};
    Names shapes = {0};
    *cluster = (Cluster){0};
    bool is_gathered = gather(&recording);
    for (uint32_t i = 0; is_gathered && i < recording.hosts.count; i++) {
        Allotment peak = recording.hosts.items[i].peak;
        if (peak.slots == 0)
            continue;
        HostType *type = cluster_add_host(
            arena, cluster, &shapes,
            host_type_new(arena_printf(&recording.scratch, "%g-core", peak.slots), peak.slots),
            names_text(&recording.names, i));
        if (type && peak.bytes >= 0x1p20)
            type->memory_bytes = fmax(type->memory_bytes, ceil(peak.bytes / 0x1p20) * 0x1p20);
    }
    arena_free(&recording.scratch);
    return is_gathered && !arena->exhausted;
}

const HostType *commonest_host_type(const Cluster *cluster) {
    const HostType *commonest = cluster->types.items;
    for (size_t i = 1; i < cluster->types.count; i++)
        if (cluster->types.items[i].count > commonest->count)
            commonest = &cluster->types.items[i];
    return commonest;
}

static void find_types(Recording *recording, const Cluster *cluster) {
    const HostType *commonest = commonest_host_type(cluster);
    for (size_t i = 0; i < recording->hosts.count; i++)
        recording->hosts.items[i].type = commonest;
    for (const HostType *type = cluster->types.items;
         type < cluster->types.items + cluster->types.count; type++) {
        for (uint32_t k = 0; k < type->count; k++) {
            uint32_t id =
                names_find(&recording->names, slice_of(host_name(&recording->scratch, type, k)));
            if (id != NO_ID)
                recording->hosts.items[id].type = type;
        }
    }
}

static bool can_be_crowded(const RecordedHost *host) {
    return host->type->slots > host->type->cores;
}

static void add_process(Arena *scratch, RecordedHost *host, int64_t start_ns, int64_t end_ns) {
    if (!can_be_crowded(host) || end_ns <= start_ns)
        return;
    ARRAY_PUSH(scratch, host->progress.changes, (Keyed){start_ns, 1});
    ARRAY_PUSH(scratch, host->progress.changes, (Keyed){end_ns, 0});
}

static void add_up_progress(Arena *scratch, RecordedHost *host) {
    Progress *progress = &host->progress;
    const Keyed *changes = progress->changes.items;
    progress->done_ns = ARENA_NEW(scratch, double, progress->changes.count);
    if (!progress->done_ns ||
        !sort_keyed(scratch, progress->changes.items, progress->changes.count))
        return;
    double crowd = 0;
    for (size_t i = 1; i < progress->changes.count; i++) {
        crowd += changes[i - 1].id ? 1 : -1;
        progress->done_ns[i] =
            progress->done_ns[i - 1] + (double)(changes[i].key - changes[i - 1].key) *
                                           MIN(host->type->cores / MAX(crowd, 1), 1);
    }
}

/* Of a process that add_process was told of. */
static double pace_between(const RecordedHost *host, int64_t start_ns, int64_t end_ns) {
    const Progress *progress = &host->progress;
    if (!can_be_crowded(host) || end_ns <= start_ns)
        return host->type->speed * MIN(host->type->cores, 1);
    size_t first = keyed_first_from(progress->changes.items, progress->changes.count, start_ns);
    size_t last = keyed_first_from(progress->changes.items, progress->changes.count, end_ns);
    return host->type->speed * (progress->done_ns[last] - progress->done_ns[first]) /
           (double)(end_ns - start_ns);
}

/* Under dynamic allocation no log shows when an executor was asked for. */
static void find_grants(Recording *recording, RecordedHost *host) {
    for (Stay *stay = host->stays.items; stay < host->stays.items + host->stays.count; stay++) {
        const Application *application = recording->applications.items[stay->application];
        if (application->is_elastic)
            stay->granted_ns =
                MAX(stay->granted_ns, stay->ready_ns - application->rules.median_start_ns);
    }
    sweep_stays(&recording->scratch, host, host->peak);
    for (Stay *stay = host->stays.items; stay < host->stays.items + host->stays.count; stay++)
        add_process(&recording->scratch, host, stay->granted_ns, stay->ready_ns);
}

/* With `sets_paces` false it only tells each host of its tasks. */
static void visit_tasks(Recording *recording, bool sets_paces) {
    for (uint32_t id = 0; id < recording->applications.count; id++) {
        Application *application = recording->applications.items[id];
        for (size_t at = 0; at < application->run->tasks.count; at++) {
            const Task *task = replay_task(&application->replay, at);
            RecordedHost *host = &recording->hosts.items[recording->host_ids[id][task->executor]];
            int64_t start_ns = task->launch_ns + task->fetch_wait_ns;
            if (!sets_paces) {
                add_process(&recording->scratch, host, start_ns, task->release_ns);
                continue;
            }
            application->paces[at] = (float)pace_between(host, start_ns, task->release_ns);
            application->recorded_link_bytes_per_s =
                fmin(application->recorded_link_bytes_per_s,
                     host->type->link_bytes_per_s / host->type->slots);
        }
    }
}

typedef struct {
    Numbers prompt_ns, queued_ns; /* starts, on a whole core of speed 1 */
    double pace, speed;           /* sums */
} Starts;

static Starts *list_starts(Recording *recording, Numbers *all_prompt_ns) {
    Arena *scratch = &recording->scratch;
    Starts *starts = ARENA_NEW(scratch, Starts, recording->applications.count);
    for (size_t i = 0; starts && i < recording->hosts.count; i++) {
        const RecordedHost *host = &recording->hosts.items[i];
        for (const Stay *stay = host->stays.items; stay < host->stays.items + host->stays.count;
             stay++) {
            Starts *own = &starts[stay->application];
            double pace = pace_between(host, stay->granted_ns, stay->ready_ns);
            double start_ns = (double)(stay->ready_ns - stay->granted_ns) * pace;
            own->pace += pace;
            own->speed += host->type->speed;
            ARRAY_PUSH(scratch, *(stay->has_queued ? &own->queued_ns : &own->prompt_ns), start_ns);
            if (!stay->has_queued && start_ns > 0)
                ARRAY_PUSH(scratch, *all_prompt_ns, start_ns);
        }
    }
    return starts;
}

/* An executor may have queued for what no log shows, so of several the lower median counts. */
static double lower_median(Numbers *numbers) {
    size_t count = numbers->count;
    return quantile_of(numbers,
                       count > 1 ? floor((double)(count - 1) / 2) / (double)(count - 1) : 0);
}

static bool price_all(Arena *arena, Recording *recording) {
    Numbers all_prompt_ns = {0};
    Starts *starts = list_starts(recording, &all_prompt_ns);
    if (recording->scratch.exhausted)
        return false;
    double usual_ns = lower_median(&all_prompt_ns), ceiling = 0;
    for (size_t id = 0; id < recording->applications.count; id++) {
        Application *application = recording->applications.items[id];
        Starts *own = &starts[id];
        double count = (double)(own->prompt_ns.count + own->queued_ns.count);
        own->speed = count > 0 ? own->speed / count : 1;
        application->start_pace = count > 0 ? own->pace / count : 1;
        /* A host that was never full makes a release look like a grant. */
        double start_ns = own->prompt_ns.count ? lower_median(&own->prompt_ns)
                                               : fmax(lower_median(&own->queued_ns), usual_ns / 2);
        application->start_ns =
            run_executor_cores(application->run) ? fmax(start_ns, 0) / application->start_pace : 0;
        ceiling = MAX(ceiling, application_cpu_ceiling(application, own->speed));
    }
    for (size_t id = 0; id < recording->applications.count; id++)
        if (!application_price(arena, recording->applications.items[id], starts[id].speed, ceiling))
            return false;
    return true;
}

bool recorded_measure(Arena *arena, Applications applications, const Cluster *hosts) {
    Recording recording = {.applications = applications};
    bool is_measured = gather(&recording);
    if (is_measured) {
        find_types(&recording, hosts);
        for (size_t i = 0; i < recording.hosts.count; i++)
            find_grants(&recording, &recording.hosts.items[i]);
        visit_tasks(&recording, false);
        for (size_t i = 0; i < recording.hosts.count; i++)
            add_up_progress(&recording.scratch, &recording.hosts.items[i]);
    }
    if ((is_measured = !recording.scratch.exhausted)) {
        visit_tasks(&recording, true);
        is_measured = price_all(arena, &recording);
    }
    arena_free(&recording.scratch);
    return is_measured;
}
