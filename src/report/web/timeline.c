#include "report/web/timeline.h"

#include "analysis/participation/graph_build.h"
#include "base/sort.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

/* JavaScript's numbers are whole only up to here. */
static const int64_t MAX_TICKS = INT64_C(1) << 53;

typedef struct {
    Arena *arena;
    Timeline *timeline;
    uint32_t *lane_rows;
    uint32_t *last_steps; /* by lane: its latest step, plus 1 */
} TimelineBuilder;

typedef struct {
    const char *worker;
    uint32_t lane;
} NamedLane;

/* By name, with "worker 9" before "worker 10". */
static int compare_lanes(const void *left, const void *right) {
    const NamedLane *one = left, *other = right;
    const char *a = one->worker, *b = other->worker;
    for (; *a && *a == *b; a++)
        b++;
    size_t a_digits = strspn(a, "0123456789"), b_digits = strspn(b, "0123456789");
    bool is_number = (a_digits && b_digits) || (a > one->worker && isdigit((unsigned char)a[-1]));
    if (is_number && a_digits != b_digits)
        return COMPARE(a_digits, b_digits);
    return *a != *b ? COMPARE((unsigned char)*a, (unsigned char)*b)
                    : COMPARE(one->lane, other->lane);
}

/* The lanes that no profiler counts stand for one driver, and share the first row. */
static bool lay_out_rows(TimelineBuilder *builder, Arena *scratch, const Trace *trace) {
    Timeline *timeline = builder->timeline;
    size_t lanes = trace->lane_workers.count;
    NamedLane *order = ARENA_NEW(scratch, NamedLane, lanes);
    builder->lane_rows = ARENA_NEW(builder->arena, uint32_t, lanes);
    builder->last_steps = ARENA_NEW(scratch, uint32_t, lanes);
    if (!order || !builder->lane_rows || !builder->last_steps)
        return false;
    for (uint32_t lane = 0; lane < lanes; lane++)
        order[lane] =
            (NamedLane){names_text(&trace->workers, trace->lane_workers.items[lane]), lane};
    qsort(order + trace->first_profiled_lane, lanes - trace->first_profiled_lane, sizeof *order,
          compare_lanes);
    for (size_t i = 0; i < lanes; i++) {
        uint32_t lane = order[i].lane;
        if ((i == 0 || lane >= trace->first_profiled_lane) &&
            !ARRAY_PUSH(builder->arena, timeline->rows,
                        (TimelineRow){.worker = trace->lane_workers.items[lane]}))
            return false;
        builder->lane_rows[lane] = (uint32_t)timeline->rows.count - 1;
    }
    timeline->slot_rows = builder->lane_rows + trace->first_profiled_lane;
    return true;
}

static uint32_t weight_of(double part) {
    return (uint32_t)lround(MIN(part, 1) * WHOLE_WEIGHT);
}

static void add_step(TimelineBuilder *builder, uint32_t lane, PathStep step) {
    Timeline *timeline = builder->timeline;
    PathStep *last =
        builder->last_steps[lane] ? &timeline->path.items[builder->last_steps[lane] - 1] : NULL;
    if (last && last->end == step.start && last->weight == step.weight)
        last->end = step.end;
    else if (ARRAY_PUSH(builder->arena, timeline->path, step))
        builder->last_steps[lane] = (uint32_t)timeline->path.count;
}

static void add_block(Arena *arena, TimelineBlocks *blocks, TimelineBlock block) {
    TimelineBlock last = blocks->count ? ARRAY_LAST(*blocks) : (TimelineBlock){.end = -1};
    if (last.end == block.start && last.op == block.op && last.type == block.type)
        ARRAY_LAST(*blocks).end = block.end;
    else
        ARRAY_PUSH(arena, *blocks, block);
}

static void add_stretch(void *context, const Stretch *stretch) {
    TimelineBuilder *builder = context;
    int64_t start = timeline_tick(builder->timeline, stretch->start_ns);
    int64_t end = timeline_tick(builder->timeline, stretch->end_ns);
    uint32_t row = builder->lane_rows[stretch->lane], weight = weight_of(stretch->weight);
    if (start == end)
        return;
    if (weight)
        add_step(builder, stretch->lane, (PathStep){start, end, row, row, weight});
    if (!stretch->is_gap)
        add_block(builder->arena, &builder->timeline->rows.items[row].blocks,
                  (TimelineBlock){start, end, stretch->op, (uint8_t)stretch->type, 0});
}

static void add_messages(const TimelineBuilder *builder, const Criticality *criticality) {
    Timeline *timeline = builder->timeline;
    for (size_t i = 0; i < criticality->trace.messages.count; i++) {
        const Message *message = &criticality->trace.messages.items[i];
        PathStep step = {timeline_tick(timeline, message_send_ns(message)),
                         timeline_tick(timeline, message->receive_ns),
                         builder->lane_rows[message->from_lane],
                         builder->lane_rows[message->to_lane],
                         weight_of(criticality_of_message(criticality, i))};
        if (step.weight && (step.from_row != step.to_row || step.start < step.end))
            ARRAY_PUSH(builder->arena, timeline->path, step);
    }
}

static int compare_blocks(const void *left, const void *right) {
    const TimelineBlock *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->op, b->op);
}

/* Where the driver's lanes overlap, the one that started first is shown. */
static void untangle(TimelineBlocks *blocks) {
    if (blocks->count < 2)
        return;
    qsort(blocks->items, blocks->count, sizeof *blocks->items, compare_blocks);
    size_t kept = 1;
    for (size_t i = 1; i < blocks->count; i++) {
        TimelineBlock block = blocks->items[i];
        block.start = MAX(block.start, blocks->items[kept - 1].end);
        if (block.start < block.end)
            blocks->items[kept++] = block;
    }
    blocks->count = kept;
}

static double critical_ticks(const PathStep *step) {
    return (double)(step->end - step->start) * step->weight / WHOLE_WEIGHT;
}

/* Orders the steps by time, without those that add least to the path if there is no room for all.
 */
static bool settle_path(Arena *arena, Arena *scratch, Timeline *timeline, size_t room) {
    size_t count = timeline->path.count, kept = MIN(count, room);
    Keyed *order = ARENA_NEW(scratch, Keyed, count);
    PathStep *steps = ARENA_NEW(arena, PathStep, kept);
    if (!order || !steps)
        return false;
    double all_ticks = 0, kept_ticks = 0;
    for (uint32_t i = 0; i < count; i++) {
        all_ticks += critical_ticks(&timeline->path.items[i]);
        order[i] = (Keyed){-(int64_t)ceil(critical_ticks(&timeline->path.items[i])), i};
    }
    if (kept < count && !sort_keyed(scratch, order, count))
        return false;
    for (size_t i = 0; i < kept; i++)
        order[i].key = timeline->path.items[order[i].id].start;
    if (!sort_keyed(scratch, order, kept))
        return false;
    for (size_t i = 0; i < kept; i++) {
        steps[i] = timeline->path.items[order[i].id];
        kept_ticks += critical_ticks(&steps[i]);
    }
    arena_release(arena, timeline->path.items);
    timeline->path.items = steps;
    timeline->path.count = timeline->path.capacity = kept;
    timeline->path_kept = kept < count && all_ticks > 0 ? kept_ticks / all_ticks : 1;
    return true;
}

/* Merges blocks shorter than `grain` with their like, until they span it. Returns how many are
 * left, and puts them in `out` unless that is NULL. `out` may be the blocks' own items. */
static size_t merge_short(const TimelineBlocks *blocks, int64_t grain, TimelineBlock *out) {
    size_t count = 0;
    for (size_t i = 0; i < blocks->count; count++) {
        TimelineBlock merged = blocks->items[i];
        int64_t longest = merged.end - merged.start, busy = longest;
        for (i++; i < blocks->count && merged.end - merged.start < grain; i++) {
            const TimelineBlock *next = &blocks->items[i];
            int64_t length = next->end - next->start;
            if (length >= grain || next->start - merged.end >= grain)
                break;
            if (length > longest)
                merged = (TimelineBlock){.start = merged.start, .op = next->op, .type = next->type};
            longest = MAX(longest, length);
            busy += length;
            merged.end = next->end;
            merged.fill = (uint8_t)ceil(100 * ((double)busy / (double)(merged.end - merged.start)));
        }
        if (out)
            out[count] = merged;
    }
    return count;
}

static size_t count_blocks(const Timeline *timeline, int64_t grain) {
    size_t count = 0;
    for (size_t i = 0; i < timeline->rows.count; i++)
        count += merge_short(&timeline->rows.items[i].blocks, grain, NULL);
    return count;
}

static void fit_blocks(Timeline *timeline, size_t room) {
    int64_t fits = timeline->end + 1, too_fine = 0;
    if (count_blocks(timeline, 0) <= room)
        return;
    /* Halves the ratio of the two, not their difference: a grain may be of any magnitude. */
    while (fits - too_fine > 1 + too_fine / 4) {
        int64_t grain = MAX((int64_t)sqrt((double)fits * (double)MAX(too_fine, 1)), too_fine + 1);
        *(count_blocks(timeline, grain) <= room ? &fits : &too_fine) = grain;
    }
    timeline->grain = fits;
    for (size_t i = 0; i < timeline->rows.count; i++) {
        TimelineBlocks *blocks = &timeline->rows.items[i].blocks;
        blocks->count = merge_short(blocks, fits, blocks->items);
    }
}

static bool fill(Arena *arena, Arena *scratch, const Criticality *criticality, TimelineRoom room,
                 Timeline *timeline) {
    TimelineBuilder builder = {.arena = arena, .timeline = timeline};
    if (!lay_out_rows(&builder, scratch, &criticality->trace))
        return false;
    criticality_visit(criticality, add_stretch, &builder);
    add_messages(&builder, criticality);
    if (criticality->trace.first_profiled_lane)
        untangle(&timeline->rows.items[0].blocks);
    if (!settle_path(arena, scratch, timeline, room.steps))
        return false;
    fit_blocks(timeline, room.steps_and_blocks - timeline->path.count);
    return !arena->exhausted;
}

static void copy_names(Arena *arena, const Names *from, Names *to) {
    for (size_t i = 0; i < names_count(from); i++)
        names_intern(arena, to, from->texts.items[i]);
}

/* With only its times. */
static Timeline timeline_over(const Job *job, int64_t start_ns, int64_t end_ns) {
    int64_t span_ns = end_ns - start_ns;
    /* A run's log counts in milliseconds. */
    int64_t tick_ns = job->run ? NS_PER_MS : span_ns / MAX_TICKS + 1;
    return (Timeline){
        .start_ns = start_ns, .tick_ns = tick_ns, .end = (span_ns + tick_ns / 2) / tick_ns};
}

double timeline_duration_s(const Job *job) {
    Graph span = {0};
    if (job->run)
        span = (Graph){.start_ns = job->run->start_ns, .end_ns = job->run->end_ns};
    else
        graph_measure_span(job->trace, &span);
    Timeline timeline = timeline_over(job, span.start_ns, span.end_ns);
    return seconds_of(timeline.tick_ns) * (double)timeline.end;
}

bool timeline_make(Arena *arena, const Job *job, TimelineRoom room, Timeline *timeline,
                   Error *error) {
    Arena scratch = {0};
    Criticality criticality;
    bool made = criticality_find(&scratch, job, &criticality, error);
    if (made) {
        *timeline = timeline_over(job, criticality.start_ns, criticality.end_ns);
        timeline->run = job->run && job->run->tasks.count <= room.tasks ? job->run : NULL;
        copy_names(arena, &criticality.trace.workers, &timeline->workers);
        copy_names(arena, &criticality.trace.operators, &timeline->operators);
        made = fill(arena, &scratch, &criticality, room, timeline) || error_no_memory(error);
    }
    arena_free(&scratch);
    return made;
}
