#include "analysis/participation/profile_breakdown.h"

#include "base/id_map.h"
#include "base/sort.h"

#include <stdlib.h>

enum {
    MIN_STRETCH_LAUNCHES = 10,
    MAX_STRETCH_GAP_NS = 1000000,
    MAX_LOOK_BACK = 256, /* launches, for one whose work others have interrupted */
    OPERATOR_BITS = 21
};

#define PART_KEY(id, key, words) key,
#define PART_WORDS(id, key, words) words,

const char *profile_part_key(ProfilePart part) {
    return (const char *const[]){PROFILE_PARTS(PART_KEY)}[part];
}

const char *profile_part_words(ProfilePart part) {
    return (const char *const[]){PROFILE_PARTS(PART_WORDS)}[part];
}

/* From then until the next mark, so many GPUs are idle. */
typedef struct {
    int64_t time_ns;
    double idle_before_ns; /* summed over the GPUs */
} IdleMark;

typedef struct {
    Arena *arena, scratch;
    const Trace *trace;
    const TraceProfile *profile;
    ProfileBreakdown *breakdown;
    ARRAY(IdleMark) idleness;
    IdMap origin_ids;
    /* Stretches that follow each other and are alike are added together. */
    Stretch pending;
    ProfilePart pending_part;
} Breaker;

static ProfilePart part_of_role(Role role) {
    switch (role) {
    case ROLE_LOADER:
        return PART_LOADER;
    case ROLE_HOST_COLLECTIVE:
        return PART_HOST_COMMUNICATION;
    case ROLE_PROFILER:
        return PART_PROFILER;
    case ROLE_UNSEEN:
        return PART_UNSEEN;
    case ROLE_KERNEL:
        return PART_COMPUTE;
    case ROLE_COLLECTIVE:
        return PART_COMMUNICATION;
    default:
        return role_is_copy(role) ? PART_COPY : PART_HOST;
    }
}

static inline ProfilePart part_of(const Breaker *breaker, uint32_t op, ActivityType type,
                                  uint32_t lane) {
    if (op != NO_ID)
        return part_of_role(breaker->profile->roles.items[op]);
    if (type == ACTIVITY_UNKNOWN)
        return PART_UNKNOWN;
    if (is_message_type(type))
        return type == ACTIVITY_DATA ? PART_HOST_COMMUNICATION : PART_DISPATCH;
    return breaker->profile->lane_gpus.items[lane] == NO_ID ? PART_HOST
           : type == ACTIVITY_SCHEDULING                    ? PART_DISPATCH
                                                            : PART_COMPUTE;
}

static const Activity *work_of(const Breaker *breaker, size_t launch) {
    return &breaker->trace->activities.items[breaker->profile->launches.items[launch].work];
}

static uint32_t gpu_of(const Breaker *breaker, const Activity *work) {
    return breaker->profile->lane_gpus.items[work->lane];
}

/* Of structs that begin with a time, in order: how many are at or before `time_ns`. */
static size_t count_until(const void *items, size_t count, size_t size, int64_t time_ns) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (*(const int64_t *)((const char *)items + middle * size) <= time_ns)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The one of such an array's intervals that holds the time, or NULL. Cuts `*end_ns` to where that
 * stops being so. */
static void *interval_at(void *items, size_t count, size_t size, int64_t time_ns, int64_t *end_ns) {
    size_t next = count_until(items, count, size, time_ns);
    int64_t *last = next ? (int64_t *)((char *)items + (next - 1) * size) : NULL;
    if (next < count)
        *end_ns = MIN(*end_ns, *(int64_t *)((char *)items + next * size));
    if (!last || last[1] <= time_ns)
        return NULL;
    *end_ns = MIN(*end_ns, last[1]);
    return last;
}

#define INTERVAL_AT(array, time_ns, end_ns)                                                        \
    interval_at((array).items, (array).count, sizeof *(array).items, time_ns, end_ns)

static void add_busy_time(ProfileBreakdown *breakdown, int64_t from_ns, int64_t to_ns,
                          const uint32_t *gpus_in_part) {
    for (int64_t end_ns = to_ns; from_ns < to_ns; from_ns = end_ns, end_ns = to_ns) {
        ProfilePeriod *step = INTERVAL_AT(breakdown->steps, from_ns, &end_ns);
        for (ProfilePart part = 0; part < BUSY_PARTS; part++) {
            double ns = (double)(end_ns - from_ns) * gpus_in_part[part] / breakdown->gpus;
            breakdown->whole.gpu_ns[part] += ns;
            if (step)
                step->gpu_ns[part] += ns;
        }
    }
}

typedef struct {
    uint32_t running[BUSY_PARTS];
    bool is_counted;
} GpuState;

/* BUSY_PARTS if it is idle. */
static ProfilePart part_of_gpu(const GpuState *gpu) {
    ProfilePart part = 0;
    while (part < BUSY_PARTS && !gpu->running[part])
        part++;
    return part;
}

static void sweep_gpus(Breaker *breaker, GpuState *gpus, const Keyed *ends, size_t count) {
    ProfileBreakdown *breakdown = breaker->breakdown;
    uint32_t gpus_in_part[BUSY_PARTS + 1] = {[BUSY_PARTS] = breakdown->gpus};
    IdleMark mark = {breakdown->whole.start_ns, 0};
    ARRAY_PUSH(&breaker->scratch, breaker->idleness, mark);
    for (size_t next = 0, ended = 0; ended < count;) {
        bool starts = next < breaker->profile->launches.count &&
                      work_of(breaker, next)->start_ns <= ends[ended].key;
        const Activity *work = work_of(breaker, starts ? next++ : ends[ended++].id);
        if (gpu_of(breaker, work) == NO_ID)
            continue;
        int64_t time_ns = MAX(mark.time_ns, starts ? work->start_ns : work->end_ns);
        add_busy_time(breakdown, mark.time_ns, time_ns, gpus_in_part);
        mark = (IdleMark){time_ns, mark.idle_before_ns +
                                       (double)(time_ns - mark.time_ns) * gpus_in_part[BUSY_PARTS]};
        GpuState *gpu = &gpus[gpu_of(breaker, work)];
        ProfilePart part = part_of(breaker, work->op, work->type, work->lane),
                    was = part_of_gpu(gpu);
        gpu->running[part < BUSY_PARTS ? part : PART_COMPUTE] += starts ? 1 : -1;
        gpus_in_part[was]--;
        gpus_in_part[part_of_gpu(gpu)]++;
        if ((was == BUSY_PARTS) != (part_of_gpu(gpu) == BUSY_PARTS))
            ARRAY_PUSH(&breaker->scratch, breaker->idleness, mark);
    }
    mark.idle_before_ns += (double)(breakdown->whole.end_ns + 1 - mark.time_ns) * breakdown->gpus;
    mark.time_ns = breakdown->whole.end_ns + 1;
    ARRAY_PUSH(&breaker->scratch, breaker->idleness, mark);
}

static void measure_gpus(Breaker *breaker) {
    ProfileBreakdown *breakdown = breaker->breakdown;
    const TraceProfile *profile = breaker->profile;
    size_t highest = 0, count = 0;
    for (size_t i = 0; i < profile->lane_gpus.count; i++)
        highest = MAX(highest, profile->lane_gpus.items[i] + 1);
    GpuState *gpus = ARENA_NEW(&breaker->scratch, GpuState, highest);
    Keyed *ends = ARENA_NEW(&breaker->scratch, Keyed, profile->launches.count);
    for (uint32_t i = 0; gpus && ends && i < profile->launches.count; i++) {
        const Activity *work = work_of(breaker, i);
        if (gpu_of(breaker, work) == NO_ID)
            continue;
        breakdown->first_work_ns = count ? breakdown->first_work_ns : work->start_ns;
        breakdown->gpus += !gpus[gpu_of(breaker, work)].is_counted;
        gpus[gpu_of(breaker, work)].is_counted = true;
        ends[count++] = (Keyed){work->end_ns, i};
    }
    if (count && sort_keyed(&breaker->scratch, ends, count)) {
        breakdown->last_work_ns = ends[count - 1].key;
        sweep_gpus(breaker, gpus, ends, count);
    }
    arena_release(&breaker->scratch, ends);
}

/* The mean over the GPUs, since the start. */
static double idle_until_ns(const Breaker *breaker, int64_t time_ns) {
    const IdleMark *marks = breaker->idleness.items;
    size_t next = count_until(marks, breaker->idleness.count, sizeof *marks, time_ns);
    if (!next || next == breaker->idleness.count)
        return 0;
    IdleMark from = marks[next - 1], to = marks[next];
    double part = (double)(time_ns - from.time_ns) / (double)(to.time_ns - from.time_ns);
    return (from.idle_before_ns + part * (to.idle_before_ns - from.idle_before_ns)) /
           breaker->breakdown->gpus;
}

static void find_stretches(Breaker *breaker) {
    const TraceProfile *profile = breaker->profile;
    LaunchBoundStretch open = {0};
    for (size_t i = 0; i <= profile->launches.count; i++) {
        const Activity *work = i < profile->launches.count ? work_of(breaker, i) : NULL;
        if (work && (!profile->launches.items[i].found_idle ||
                     part_of(breaker, work->op, work->type, work->lane) != PART_COMPUTE ||
                     work->end_ns - work->start_ns > MAX_STRETCH_GAP_NS))
            continue;
        if (!work || !open.launches || work->start_ns - open.end_ns > MAX_STRETCH_GAP_NS) {
            if (open.launches >= MIN_STRETCH_LAUNCHES)
                ARRAY_PUSH(breaker->arena, breaker->breakdown->stretches, open);
            if (!work)
                return;
            open = (LaunchBoundStretch){work->start_ns, work->end_ns,
                                        .site = profile->launches.items[i].site};
        }
        open.end_ns = MAX(open.end_ns, work->end_ns);
        open.launches++;
    }
}

static void add_pending(Breaker *breaker) {
    ProfileBreakdown *breakdown = breaker->breakdown;
    int64_t from_ns = breaker->pending.start_ns, to_ns = breaker->pending.end_ns;
    for (int64_t end_ns = to_ns; from_ns < to_ns; from_ns = end_ns, end_ns = to_ns) {
        ProfilePart part = breaker->pending_part;
        ProfilePeriod *periods[] = {&breakdown->whole,
                                    INTERVAL_AT(breakdown->steps, from_ns, &end_ns)};
        LaunchBoundStretch *stretch =
            part == PART_HOST ? INTERVAL_AT(breakdown->stretches, from_ns, &end_ns) : NULL;
        double weight = breaker->pending.weight, ns = weight * (double)(end_ns - from_ns);
        double idle_ns = part < BUSY_PARTS && breakdown->gpus == 1
                             ? 0
                             : idle_until_ns(breaker, end_ns) - idle_until_ns(breaker, from_ns);
        if (stretch) {
            stretch->critical_ns += ns;
            part = PART_LAUNCH_BOUND;
        }
        for (size_t i = 0; i < COUNT_OF(periods) && periods[i]; i++) {
            periods[i]->critical_ns[part] += ns;
            periods[i]->gpu_ns[part < BUSY_PARTS ? PART_OTHER_GPU : part] += weight * idle_ns;
        }
    }
}

/* The launch whose work is running, or NULL. */
static const Launch *launch_of(const Breaker *breaker, const Stretch *stretch) {
    size_t after = 0;
    for (size_t high = breaker->profile->launches.count; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (work_of(breaker, middle)->start_ns <= stretch->start_ns)
            after = middle + 1;
        else
            high = middle;
    }
    for (size_t at = after; at > 0 && after - at < MAX_LOOK_BACK; at--)
        if (work_of(breaker, at - 1)->lane == stretch->lane &&
            work_of(breaker, at - 1)->op == stretch->op)
            return &breaker->profile->launches.items[at - 1];
    return NULL;
}

static void add_origin(Breaker *breaker, const Stretch *stretch) {
    ProfileBreakdown *breakdown = breaker->breakdown;
    const Launch *launch = launch_of(breaker, stretch);
    KernelOrigin origin = {stretch->op, .site = launch ? launch->site : (CallSite){NO_ID, NO_ID}};
    uint64_t key = (uint64_t)origin.op << OPERATOR_BITS | (origin.site.op + 1);
    key = key << OPERATOR_BITS | (origin.site.line + 1);
    uint32_t id = id_map_get(&breaker->origin_ids, key);
    if (id == NO_ID) {
        id = (uint32_t)breakdown->origins.count;
        if (!ARRAY_PUSH(breaker->arena, breakdown->origins, origin) ||
            !id_map_put(&breaker->scratch, &breaker->origin_ids, key, id))
            return;
    }
    breakdown->origins.items[id].critical_ns +=
        stretch->weight * (double)(stretch->end_ns - stretch->start_ns);
    breakdown->origins.items[id].launches +=
        launch && breaker->trace->activities.items[launch->work].start_ns == stretch->start_ns;
}

static void add_stretch(void *context, const Stretch *stretch) {
    Breaker *breaker = context;
    ProfilePart part = part_of(breaker, stretch->op, stretch->type, stretch->lane);
    if (part < BUSY_PARTS && stretch->op != NO_ID)
        add_origin(breaker, stretch);
    if (part == breaker->pending_part && stretch->start_ns == breaker->pending.end_ns &&
        stretch->weight == breaker->pending.weight) {
        breaker->pending.end_ns = stretch->end_ns;
        return;
    }
    add_pending(breaker);
    breaker->pending = *stretch;
    breaker->pending_part = part;
}

/* Time that no path crosses. */
static void add_rest(const ProfilePeriod *period, double *parts_ns) {
    double rest_ns = (double)(period->end_ns - period->start_ns);
    for (ProfilePart part = 0; part < PART_COUNT; part++)
        rest_ns -= parts_ns[part];
    parts_ns[PART_UNKNOWN] += rest_ns >= 1 ? rest_ns : 0;
}

static int compare_stretches(const void *first, const void *second) {
    const LaunchBoundStretch *a = first, *b = second;
    return a->critical_ns != b->critical_ns ? COMPARE(b->critical_ns, a->critical_ns)
                                            : COMPARE(a->start_ns, b->start_ns);
}

static int compare_origins(const void *first, const void *second) {
    const KernelOrigin *a = first, *b = second;
    return a->critical_ns != b->critical_ns ? COMPARE(b->critical_ns, a->critical_ns)
           : a->op != b->op
               ? COMPARE(a->op, b->op)
               : COMPARE(id_pair(a->site.op, a->site.line), id_pair(b->site.op, b->site.line));
}

static void finish(ProfileBreakdown *breakdown) {
    for (size_t i = 0; i <= breakdown->steps.count; i++) {
        ProfilePeriod *period = i ? &breakdown->steps.items[i - 1] : &breakdown->whole;
        add_rest(period, period->critical_ns);
        if (breakdown->gpus)
            add_rest(period, period->gpu_ns);
    }
    if (breakdown->origins.count)
        qsort(breakdown->origins.items, breakdown->origins.count, sizeof(KernelOrigin),
              compare_origins);
    if (breakdown->stretches.count)
        qsort(breakdown->stretches.items, breakdown->stretches.count, sizeof(LaunchBoundStretch),
              compare_stretches);
    while (breakdown->stretches.count && ARRAY_LAST(breakdown->stretches).critical_ns == 0)
        breakdown->stretches.count--;
}

const ProfileBreakdown *profile_break_down(Arena *arena, const Criticality *criticality) {
    const TraceProfile *profile = criticality->trace.profile;
    ProfileBreakdown *breakdown = ARENA_NEW(arena, ProfileBreakdown, 1);
    if (!breakdown)
        return NULL;
    Breaker breaker = {arena, .trace = &criticality->trace, profile, breakdown};
    breakdown->whole = (ProfilePeriod){criticality->start_ns, .end_ns = criticality->end_ns};
    for (size_t i = 0; i < profile->steps.count; i++)
        ARRAY_PUSH(arena, breakdown->steps,
                   (ProfilePeriod){step_turn_ns(profile, i), profile->steps.items[i].done_ns,
                                   .number = profile->steps.items[i].number});
    measure_gpus(&breaker);
    find_stretches(&breaker);
    for (size_t edge = 0; edge < criticality->edges.count; edge++)
        criticality_visit_edge(criticality, edge, add_stretch, &breaker);
    add_pending(&breaker);
    finish(breakdown);
    bool has_memory = !breaker.scratch.exhausted && !arena->exhausted;
    arena_free(&breaker.scratch);
    return has_memory ? breakdown : NULL;
}
