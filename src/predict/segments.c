#include "predict/segments.h"

#include "base/sort.h"
#include "predict/formulas.h"

/* When a group of segments has ended: not before the last, nor before the cores could do all their
 * work. */
typedef struct {
    double last_end_s, first_start_s, cpu_s;
    uint32_t last_added; /* plus 1 */
} Gate;

typedef struct {
    Gate start; /* the segments that block it */
    Gate end;   /* all that feed it, and itself */
} Segment;

static bool blocks(const PlanTask *sender, const PlanChannel *channel) {
    return sender->blocking || channel->kind != CHANNEL_STREAM;
}

/* A task's phase is the most blocking channels on any path to it. */
static void find_phases(const Plan *plan, uint32_t *phase) {
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const PlanTask *task = &plan->tasks.items[i];
        for (uint32_t c = task->first_channel; c < task->end_channel; c++) {
            const PlanChannel *channel = &plan->channels.items[c];
            phase[channel->to] = MAX(phase[channel->to], phase[i] + blocks(task, channel));
        }
    }
    /* A full buffer holds a task back until the phase of its only reader. */
    for (size_t i = plan->tasks.count; plan->buffer_records > 0 && i-- > 0;) {
        const PlanTask *task = &plan->tasks.items[i];
        if (task->end_channel - task->first_channel != 1)
            continue;
        const PlanChannel *channel = &plan->channels.items[task->first_channel];
        if (!blocks(task, channel) && channel->records > 2 * plan->buffer_records)
            phase[i] = phase[channel->to];
    }
}

static uint32_t root_of(uint32_t *parent, uint32_t task) {
    while (parent[task] != task)
        task = parent[task] = parent[parent[task]];
    return task;
}

/* Leaves the tasks in `sorted`, segment by segment. */
static bool group_tasks(Arena *arena, const Plan *plan, Keyed *sorted) {
    uint32_t count = (uint32_t)plan->tasks.count;
    uint32_t *phase = ARENA_NEW(arena, uint32_t, count),
             *parent = ARENA_NEW(arena, uint32_t, count);
    if (!phase || !parent)
        return false;
    find_phases(plan, phase);
    for (uint32_t i = 0; i < count; i++)
        parent[i] = i;
    for (uint32_t i = 0; i < count; i++) {
        const PlanTask *task = &plan->tasks.items[i];
        for (uint32_t c = task->first_channel; c < task->end_channel; c++) {
            uint32_t to = plan->channels.items[c].to, root = root_of(parent, i);
            if (phase[to] == phase[i])
                parent[root_of(parent, to)] = root;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = (Keyed){(int64_t)phase[i] * count + root_of(parent, i), i};
    return sort_keyed(arena, sorted, count);
}

typedef struct {
    uint32_t id;
    double start_s, end_s, cpu_s;
} Timed;

static void gate_add(Gate *gate, Timed segment) {
    if (gate->last_added == segment.id + 1)
        return;
    gate->first_start_s =
        gate->last_added ? fmin(gate->first_start_s, segment.start_s) : segment.start_s;
    gate->last_end_s = fmax(gate->last_end_s, segment.end_s);
    gate->cpu_s += segment.cpu_s;
    gate->last_added = segment.id + 1;
}

static double gate_opens_s(const Gate *gate, double cores) {
    return fmax(gate->last_end_s, gate->first_start_s + gate->cpu_s / cores);
}

static void release_readers(const Plan *plan, const PlanTask *task, Timed timed,
                            const uint32_t *segment_of, Segment *segments) {
    for (uint32_t c = task->first_channel; c < task->end_channel; c++) {
        const PlanChannel *channel = &plan->channels.items[c];
        Segment *reader = &segments[segment_of[channel->to]];
        if (blocks(task, channel))
            gate_add(&reader->start, timed);
        if (segment_of[channel->to] != timed.id)
            gate_add(&reader->end, timed);
    }
}

/* With alpha as it is when the segment has a machine to itself. */
static double segment_cpu_s(const Plan *plan, const uint32_t *tasks, size_t count) {
    double cpu_s = 0, threads = 0;
    for (size_t i = 0; i < count; i++) {
        const PlanTask *task = &plan->tasks.items[tasks[i]];
        cpu_s += task->cpu_s;
        threads += task_contenders(task);
    }
    return cpu_s * (plan->pools.count == 1 ? pool_alpha(plan->pools.items, threads) : 1);
}

static bool estimate(Arena *arena, const Plan *plan, const uint32_t *tasks, Segments *result) {
    Segment *segments = ARENA_NEW(arena, Segment, result->count);
    PipelineTotals totals;
    if (!segments || !pipeline_totals_new(arena, plan, &totals))
        return false;
    double cores = 0;
    for (size_t i = 0; i < plan->pools.count; i++)
        cores += plan->pools.items[i].cores;
    Gate all = {0};
    size_t first = 0, end = 0;
    for (uint32_t id = 0; id < result->count; id++, first = end) {
        while (end < plan->tasks.count && result->of_task[tasks[end]] == id)
            end++;
        Timed timed = {.id = id,
                       .start_s = gate_opens_s(&segments[id].start, cores),
                       .cpu_s = segment_cpu_s(plan, tasks + first, end - first)};
        timed.end_s = timed.start_s + pipeline_time_s(plan, tasks + first, end - first, &totals);
        gate_add(&segments[id].end, timed);
        timed.end_s = gate_opens_s(&segments[id].end, cores);
        for (size_t i = first; i < end; i++)
            release_readers(plan, &plan->tasks.items[tasks[i]], timed, result->of_task, segments);
        gate_add(&all, timed);
    }
    result->estimate_s = plan->start_s + gate_opens_s(&all, cores);
    return true;
}

bool segments_find(Arena *arena, const Plan *plan, Segments *segments) {
    size_t count = plan->tasks.count;
    *segments = (Segments){.of_task = ARENA_NEW(arena, uint32_t, count)};
    Keyed *sorted = ARENA_NEW(arena, Keyed, count);
    uint32_t *tasks = ARENA_NEW(arena, uint32_t, count);
    if (!segments->of_task || !sorted || !tasks || !group_tasks(arena, plan, sorted))
        return false;
    for (size_t i = 0; i < count; i++) {
        segments->count += i == 0 || sorted[i].key != sorted[i - 1].key;
        tasks[i] = sorted[i].id;
        segments->of_task[tasks[i]] = segments->count - 1;
    }
    return estimate(arena, plan, tasks, segments);
}
