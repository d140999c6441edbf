#include "analysis/response_time/segments.h"

#include "analysis/response_time/formulas.h"
#include "base/sort.h"

/* The computing of several segments. */
typedef struct {
    double first_start_s, cpu_s;
    uint32_t last_added; /* a segment, plus 1 */
} SegmentWork;

/* What a task's senders have told it. */
typedef struct {
    double first_main_s; /* the earliest that any main input can be read */
    double last_main_s;  /* the latest */
    double last_records; /* that come then */
    double main_records;
    double gate_s; /* when all that it must await has ended */
    double inputs_end_s;
    SegmentWork blockers;
    double start_s;
} InputTimes;

typedef struct {
    const Plan *plan;
    Segments *result;
    double cores;
    uint32_t *phase;
    uint32_t *held_by; /* the task that a task's full buffers make it wait for, or itself */
    InputTimes *timings;
    SegmentWork *feeding; /* by segment: itself, and those that send to it */
    SegmentWork all;
    PipelineTotals totals;
} Estimator;

static bool blocks(const PlanTask *sender, const PlanChannel *channel) {
    return sender->blocking || channel->kind != CHANNEL_STREAM;
}

/* A task's phase is the most blocking channels on any path to it. */
static void find_phases(const Plan *plan, uint32_t *phase, uint32_t *held_by) {
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const PlanTask *task = &plan->tasks.items[i];
        for (uint32_t c = task->first_channel; c < task->end_channel; c++) {
            const PlanChannel *channel = &plan->channels.items[c];
            phase[channel->to] = MAX(phase[channel->to], phase[i] + blocks(task, channel));
        }
    }
    /* A full buffer holds a task back until the phase of its only reader. */
    for (uint32_t i = (uint32_t)plan->tasks.count; i-- > 0;) {
        const PlanTask *task = &plan->tasks.items[i];
        held_by[i] = i;
        if (!plan->has_bounded_buffers || task->end_channel - task->first_channel != 1)
            continue;
        const PlanChannel *channel = &plan->channels.items[task->first_channel];
        if (!blocks(task, channel) &&
            channel->records > 2 * plan->tasks.items[channel->to].buffer_records &&
            phase[i] < phase[channel->to]) {
            phase[i] = phase[channel->to];
            held_by[i] = held_by[channel->to];
        }
    }
}

static uint32_t root_of(uint32_t *parent, uint32_t task) {
    while (parent[task] != task)
        task = parent[task] = parent[parent[task]];
    return task;
}

/* Numbers the segments, and lists the tasks segment by segment, each after its inputs. */
static bool group_tasks(Arena *arena, const Estimator *estimator, uint32_t *tasks) {
    const Plan *plan = estimator->plan;
    uint32_t count = (uint32_t)plan->tasks.count, *parent = ARENA_NEW(arena, uint32_t, count);
    Keyed *sorted = ARENA_NEW(arena, Keyed, count);
    if (!parent || !sorted)
        return false;
    for (uint32_t i = 0; i < count; i++)
        parent[i] = i;
    for (uint32_t i = 0; i < count; i++) {
        const PlanTask *task = &plan->tasks.items[i];
        for (uint32_t c = task->first_channel; c < task->end_channel; c++) {
            uint32_t to = plan->channels.items[c].to, root = root_of(parent, i);
            if (estimator->phase[to] == estimator->phase[i])
                parent[root_of(parent, to)] = root;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = (Keyed){(int64_t)estimator->phase[i] * count + root_of(parent, i), i};
    if (!sort_keyed(arena, sorted, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        estimator->result->count += i == 0 || sorted[i].key != sorted[i - 1].key;
        tasks[i] = sorted[i].id;
        estimator->result->of_task[tasks[i]] = estimator->result->count - 1;
    }
    return true;
}

static void work_add(SegmentWork *work, SegmentWork segment) {
    if (work->last_added == segment.last_added)
        return;
    if (work->last_added)
        segment.first_start_s = fmin(work->first_start_s, segment.first_start_s);
    segment.cpu_s += work->cpu_s;
    *work = segment;
}

static double work_end_s(const Estimator *estimator, SegmentWork work) {
    return work.first_start_s + work.cpu_s / estimator->cores;
}

static double gate_s(const Estimator *estimator, uint32_t task) {
    const InputTimes *timing = &estimator->timings[task];
    return fmax(timing->gate_s, work_end_s(estimator, timing->blockers));
}

static void offer_main_input(InputTimes *reader, double from_s, double records) {
    reader->first_main_s = fmin(reader->first_main_s, from_s);
    reader->main_records += records;
    if (from_s > reader->last_main_s)
        reader->last_records = 0;
    if (from_s >= reader->last_main_s) {
        reader->last_main_s = from_s;
        reader->last_records += records;
    }
}

static double start_task(const Estimator *estimator, uint32_t id) {
    const PlanTask *task = &estimator->plan->tasks.items[id];
    InputTimes *timing = &estimator->timings[id];
    if (task->is_source)
        offer_main_input(timing, 0, task->records);
    timing->start_s = fmax(timing->first_main_s,
                           fmax(gate_s(estimator, id), gate_s(estimator, estimator->held_by[id])));
    for (uint32_t c = task->first_channel; c < task->end_channel; c++) {
        const PlanChannel *channel = &estimator->plan->channels.items[c];
        if (!blocks(task, channel))
            offer_main_input(&estimator->timings[channel->to], timing->start_s, channel->records);
    }
    return timing->start_s;
}

static double own_end_s(const Estimator *estimator, uint32_t id) {
    const PlanTask *task = &estimator->plan->tasks.items[id];
    const InputTimes *timing = &estimator->timings[id];
    double time_s = task_time_s(task, pipeline_alpha(estimator->plan, &estimator->totals, task));
    double per_record_s = task->records > 0 ? time_s / task->records : 0;
    double reading_first_s = per_record_s * (task->records - timing->main_records);
    double end_s = fmax(timing->start_s, reading_first_s) + per_record_s * timing->main_records;
    return fmax(fmax(end_s, timing->last_main_s + per_record_s * timing->last_records),
                timing->inputs_end_s);
}

static void end_task(Estimator *estimator, uint32_t id, SegmentWork segment, double shared_end_s) {
    const PlanTask *task = &estimator->plan->tasks.items[id];
    double end_s = fmax(own_end_s(estimator, id), shared_end_s);
    estimator->result->estimate_s = fmax(estimator->result->estimate_s, end_s);
    for (uint32_t c = task->first_channel; c < task->end_channel; c++) {
        const PlanChannel *channel = &estimator->plan->channels.items[c];
        InputTimes *reader = &estimator->timings[channel->to];
        work_add(&estimator->feeding[estimator->result->of_task[channel->to]], segment);
        reader->inputs_end_s = fmax(reader->inputs_end_s, end_s);
        if (blocks(task, channel))
            work_add(&reader->blockers, segment);
        if (channel->kind != CHANNEL_STREAM)
            reader->gate_s = fmax(reader->gate_s, end_s);
        else if (task->blocking)
            offer_main_input(reader, end_s, channel->records);
    }
}

static void time_segment(Estimator *estimator, uint32_t id, const uint32_t *tasks, size_t count) {
    const Plan *plan = estimator->plan;
    double shared_s = pipeline_open(plan, tasks, count, &estimator->totals);
    SegmentWork segment = {.first_start_s = INFINITY, .last_added = id + 1};
    for (size_t i = 0; i < count; i++) {
        const PlanTask *task = &plan->tasks.items[tasks[i]];
        segment.first_start_s = fmin(segment.first_start_s, start_task(estimator, tasks[i]));
        segment.cpu_s += pipeline_alpha(plan, &estimator->totals, task) * task->cpu_s;
    }
    work_add(&estimator->feeding[id], segment);
    work_add(&estimator->all, segment);
    double shared_end_s =
        fmax(segment.first_start_s + shared_s, work_end_s(estimator, estimator->feeding[id]));
    for (size_t i = 0; i < count; i++)
        end_task(estimator, tasks[i], segment, shared_end_s);
    pipeline_close(plan, tasks, count, &estimator->totals);
}

bool segments_find(Arena *arena, const Plan *plan, Segments *segments) {
    size_t count = plan->tasks.count;
    *segments = (Segments){.of_task = ARENA_NEW(arena, uint32_t, count)};
    uint32_t *tasks = ARENA_NEW(arena, uint32_t, count);
    Estimator estimator = {.plan = plan,
                           .result = segments,
                           .phase = ARENA_NEW(arena, uint32_t, count),
                           .held_by = ARENA_NEW(arena, uint32_t, count),
                           .timings = ARENA_NEW(arena, InputTimes, count),
                           .feeding = ARENA_NEW(arena, SegmentWork, count)};
    if (arena->exhausted || !pipeline_totals_new(arena, plan, &estimator.totals))
        return false;
    find_phases(plan, estimator.phase, estimator.held_by);
    if (!group_tasks(arena, &estimator, tasks))
        return false;
    for (size_t i = 0; i < plan->pools.count; i++)
        estimator.cores += plan->pools.items[i].cores;
    for (size_t i = 0; i < count; i++)
        estimator.timings[i].first_main_s = INFINITY;
    size_t first = 0, end = 0;
    for (uint32_t id = 0; id < segments->count; id++, first = end) {
        while (end < count && segments->of_task[tasks[end]] == id)
            end++;
        time_segment(&estimator, id, tasks + first, end - first);
    }
    segments->estimate_s =
        plan->start_s + fmax(segments->estimate_s, work_end_s(&estimator, estimator.all));
    return true;
}
