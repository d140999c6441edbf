#include "analysis/scaling/meter.h"

#include "analysis/scaling/rates.h"

#include <math.h>

/* After so long without a whole answer, the next may hold what was fetched before the gap. */
static const double LONGEST_GAP_S = 30;
/* A monitoring system may scrape only every two minutes. A longer gap would flatten a peak. */
static const double LONGEST_SCRAPE_GAP_S = 150, LONGEST_GAP_STEPS = 2.5;
/* An age is a sum of three counters that are read one after another. */
static const double AGE_JITTER_S = 0.05;
static const double SIZE_WARM_UP_S = 30, SHORTEST_PART_S = 5, MOST_PARTS = 10, LONGEST_BURST_S = 60;

typedef enum {
    CHANGE_NONE, /* for some instance at least */
    CHANGE_ALL_MOVED,
    CHANGE_RESET
} CounterChange;

static CounterChange compare(const CounterReading *before, const Snapshot *now) {
    if (before->counters.count != now->counters.count ||
        before->intakes.count != now->topology.vertices.count)
        return CHANGE_RESET;
    CounterChange change = CHANGE_ALL_MOVED;
    for (size_t i = 0; i < now->counters.count; i++) {
        const Counters *old = &before->counters.items[i], *new = &now->counters.items[i];
        double aged_s = counters_age_s(new) - counters_age_s(old);
        if (new->records_in < old->records_in || new->records_out < old->records_out ||
            aged_s < -AGE_JITTER_S || isnan(new->busy_s) != isnan(old->busy_s))
            return CHANGE_RESET;
        if (aged_s <= AGE_JITTER_S)
            change = CHANGE_NONE;
    }
    for (size_t v = 0; v < before->intakes.count; v++) {
        const Intake *old = &before->intakes.items[v], *new = &now->intakes[v];
        /* A source may tell its backlog only after its first record. */
        if (isnan(new->backlog) != isnan(old->backlog))
            return CHANGE_RESET;
        if (new->age_s - old->age_s <= AGE_JITTER_S)
            change = CHANGE_NONE;
    }
    return change;
}

/* A legacy source tells no age. If its counters stand still, they may have been read a moment
 * before the refresh that the others show. */
static bool may_be_stale(const CounterReading *before, const Snapshot *now) {
    for (size_t i = 0; i < before->counters.count; i++) {
        const Counters *new = &now->counters.items[i];
        if (isnan(new->busy_s) && new->records_out > 0 &&
            new->records_out == before->counters.items[i].records_out)
            return true;
    }
    return false;
}

static void keep(Arena *arena, CounterReading *reading, const Snapshot *snapshot) {
    reading->counters.count = reading->intakes.count = reading->strains.count = 0;
    reading->checkpoints = snapshot->checkpoints;
    reading->cpu_s = snapshot->cluster.cpu_s;
    for (size_t i = 0; i < snapshot->counters.count; i++)
        ARRAY_PUSH(arena, reading->counters, snapshot->counters.items[i]);
    for (size_t v = 0; v < snapshot->topology.vertices.count; v++) {
        ARRAY_PUSH(arena, reading->intakes, snapshot->intakes[v]);
        ARRAY_PUSH(arena, reading->strains, snapshot->strains ? snapshot->strains[v] : (Strain){0});
    }
}

static bool window_since(Arena *arena, const CounterReading *start, const Snapshot *end,
                         Window *window) {
    if (!rates_between(arena, start->counters.items, start->intakes.items, end, window))
        return false;
    rates_add_strain(window, start->strains.items, &start->checkpoints, end);
    window->cpu_load = (end->cluster.cpu_s - start->cpu_s) / window->span_s;
    return true;
}

static bool window_between(Arena *arena, const Snapshot *start, const Snapshot *end,
                           Window *window) {
    Arena scratch = {0};
    CounterReading reading = {0};
    keep(&scratch, &reading, start);
    bool measured = !scratch.exhausted && window_since(arena, &reading, end, window);
    arena_free(&scratch);
    return measured;
}

static double age_of(const Snapshot *snapshot) {
    return counters_mean_age_s(snapshot->counters.items, snapshot->counters.count);
}

static double span_since(const CounterReading *reading, const Snapshot *snapshot) {
    return age_of(snapshot) - counters_mean_age_s(reading->counters.items, reading->counters.count);
}

/* Returns METER_READY if the snapshot is new for every instance. Drops the window's start if the
 * snapshot does not continue from it. `step_s` is then how far the counters moved. */
static MeterState admit(RateMeter *meter, const Snapshot *snapshot, double *step_s) {
    if (snapshot->state != JOB_RUNNING) {
        meter->latest.counters.count = meter->start.counters.count = 0;
        return METER_NOT_RUNNING;
    }
    if (!snapshot->is_whole)
        return METER_PARTIAL;
    if (isnan(age_of(snapshot)))
        return METER_NO_BUSY_TIME;
    double gap_s = meter->step_s > 0 ? MAX(LONGEST_SCRAPE_GAP_S, LONGEST_GAP_STEPS * meter->step_s)
                                     : LONGEST_GAP_S;
    bool continues = snapshot->run == meter->run && fabs(snapshot->time_s - meter->seen_s) <= gap_s;
    CounterChange change = continues ? compare(&meter->latest, snapshot) : CHANGE_RESET;
    /* A monitoring system's runs also change for other reasons. */
    if (snapshot->run != meter->run && meter->step_s == 0 &&
        meter->instances == snapshot->counters.count)
        meter->restarted_s = snapshot->time_s;
    meter->instances = snapshot->counters.count;
    meter->run = snapshot->run;
    meter->seen_s = snapshot->time_s;
    meter->waits_for_next = change == CHANGE_ALL_MOVED && meter->step_s == 0 &&
                            !meter->waits_for_next && may_be_stale(&meter->latest, snapshot);
    if (change == CHANGE_NONE || meter->waits_for_next)
        return snapshot->time_s - meter->moved_s > gap_s + snapshot->refresh_s ? METER_STALE
                                                                               : METER_MEASURING;
    *step_s = span_since(&meter->latest, snapshot);
    meter->moved_s = snapshot->time_s;
    keep(&meter->arena, &meter->latest, snapshot);
    if (change == CHANGE_ALL_MOVED)
        return METER_READY;
    meter->start.counters.count = 0;
    return METER_MEASURING;
}

MeterState meter_add(RateMeter *meter, const Snapshot *snapshot, Arena *arena, Window *window) {
    double step_s = 0;
    MeterState state = admit(meter, snapshot, &step_s);
    arena->exhausted |= meter->arena.exhausted;
    if (state != METER_READY || arena->exhausted)
        return state == METER_READY ? METER_MEASURING : state;
    if (!meter->start.counters.count) {
        if (snapshot_youngest_s(snapshot) < meter->warm_up_s)
            return METER_WARMING_UP;
        keep(&meter->arena, &meter->start, snapshot);
        return METER_MEASURING;
    }
    double wanted_s = meter->interval_s;
    double period_s = snapshot_period_s(snapshot, meter->is_prompt ? wanted_s : LONGEST_PERIOD_S);
    if (period_s > 0)
        wanted_s = ceil(wanted_s / period_s) * period_s;
    /* This snapshot ends the window unless the next would come closer. */
    if (span_since(&meter->start, snapshot) + MIN(step_s, wanted_s / 2) / 2 < wanted_s ||
        !window_since(arena, &meter->start, snapshot, window))
        return METER_MEASURING;
    window->failed_s = fmax(window->failed_s, meter->restarted_s);
    Checkpoints earlier = meter->start.checkpoints;
    keep(&meter->arena, &meter->start, snapshot);
    /* One that expires takes many windows to do so. It counts until another completes. */
    if (window->checkpoints.completed == 0)
        meter->start.checkpoints = earlier;
    return METER_READY;
}

void meter_free(RateMeter *meter) {
    arena_free(&meter->arena);
}

Windows measure_each_window(Arena *arena, const Samples *samples, double interval_s,
                            double warm_up_s) {
    RateMeter meter = {.interval_s = interval_s, .warm_up_s = warm_up_s, .step_s = samples->step_s};
    Windows windows = {0};
    for (size_t i = 0; i < samples->snapshots.count && !arena->exhausted; i++) {
        Window window;
        if (meter_add(&meter, &samples->snapshots.items[i], arena, &window) == METER_READY)
            ARRAY_PUSH(arena, windows, window);
    }
    meter_free(&meter);
    return windows;
}

typedef ARRAY(const Snapshot *) SnapshotSeries;

/* The last two or more snapshots that are new and follow each other without a restart. */
static SnapshotSeries last_stretch(Arena *arena, const Samples *samples, double *restarted_s) {
    SnapshotSeries found = {0}, growing = {0};
    RateMeter meter = {.step_s = samples->step_s};
    for (size_t i = 0; i < samples->snapshots.count; i++) {
        const Snapshot *snapshot = &samples->snapshots.items[i];
        double step_s = 0;
        if (admit(&meter, snapshot, &step_s) != METER_READY)
            continue;
        if (!meter.start.counters.count) {
            keep(&meter.arena, &meter.start, snapshot);
            growing = (SnapshotSeries){0};
        }
        if (ARRAY_PUSH(arena, growing, snapshot) && growing.count > 1)
            found = growing;
    }
    *restarted_s = meter.restarted_s;
    arena->exhausted |= meter.arena.exhausted;
    meter_free(&meter);
    return found;
}

/* The start that gives the most whole periods, once the job is warm. */
static size_t best_start(const SnapshotSeries *stretch, double span_s) {
    const Snapshot *end = ARRAY_LAST(*stretch);
    double end_s = age_of(end), period_s = snapshot_period_s(end, LONGEST_PERIOD_S);
    double warm_s = MAX(age_of(stretch->items[0]), MIN(SIZE_WARM_UP_S, end_s / 3));
    double wanted_s = span_s > 0 ? MIN(span_s, end_s - warm_s) : end_s - warm_s;
    if (period_s > 0 && wanted_s >= period_s)
        wanted_s = floor(wanted_s / period_s) * period_s;
    size_t best = 0;
    while (best + 2 < stretch->count && fabs(end_s - age_of(stretch->items[best + 1]) - wanted_s) <
                                            fabs(end_s - age_of(stretch->items[best]) - wanted_s))
        best++;
    return best;
}

static bool divide(Arena *arena, const SnapshotSeries *stretch, size_t first, const Window *whole,
                   double part_s, Windows *parts) {
    const Snapshot *start = stretch->items[first];
    if (whole->period_s > 0)
        part_s = ceil(part_s / whole->period_s) * whole->period_s;
    for (size_t i = first + 1; i < stretch->count; i++) {
        const Snapshot *next = stretch->items[i];
        Window part;
        if (age_of(next) - age_of(start) < 0.95 * part_s)
            continue;
        if (!window_between(arena, start, next, &part))
            return false;
        part.cpu_load = whole->cpu_load;
        ARRAY_PUSH(arena, *parts, part);
        start = next;
    }
    return !arena->exhausted;
}

static bool measure_stretch(Arena *arena, const SnapshotSeries *stretch, double span_s,
                            Measurement *measurement) {
    size_t first = best_start(stretch, span_s);
    Window *whole = &measurement->whole;
    if (!window_between(arena, stretch->items[first], ARRAY_LAST(*stretch), whole))
        return false;
    double part_s = MAX(SHORTEST_PART_S, whole->span_s / MOST_PARTS);
    return divide(arena, stretch, first, whole, part_s, &measurement->parts) &&
           divide(arena, stretch, first, whole, MIN(part_s, LONGEST_BURST_S), &measurement->bursts);
}

static bool measure_windows(Arena *arena, const Samples *samples, double span_s,
                            Measurement *measurement) {
    const Window *windows = samples->windows.items, *last = &ARRAY_LAST(samples->windows);
    for (size_t i = 0; i < samples->windows.count; i++)
        if (span_s == 0 || !(last->end_s - windows[i].end_s >= span_s - windows[i].span_s / 2) ||
            &windows[i] == last)
            ARRAY_PUSH(arena, measurement->parts, windows[i]);
    return !arena->exhausted && rates_mean(arena, measurement->parts.items,
                                           measurement->parts.count, &measurement->whole);
}

bool measure_samples(Arena *arena, const Samples *samples, double span_s, Measurement *measurement,
                     Error *error) {
    *measurement = (Measurement){0};
    if (samples->windows.count)
        return measure_windows(arena, samples, span_s, measurement) || error_no_memory(error);
    if (!samples->snapshots.count)
        return error_set(error, "holds no rates");
    const Snapshot *last = &ARRAY_LAST(samples->snapshots);
    if (last->is_batch)
        return error_set(error, "is a batch job, and only a streaming job has rates to sustain");
    if (samples->are_totals && !last->is_whole)
        return error_set(error, "lacks the counters of some subtasks");
    const char *needs = last->vocabulary->stream.busy_time_needs;
    if (last->is_whole && !(age_of(last) > 0))
        return error_set(error, "tells no operator's busy time%s%s", needs ? ", which takes " : "",
                         needs ? needs : "");
    if (samples->are_totals)
        return rates_between(arena, NULL, NULL, last, &measurement->whole) ||
               error_no_memory(error);
    double restarted_s;
    SnapshotSeries stretch = last_stretch(arena, samples, &restarted_s);
    if (!stretch.count && !arena->exhausted)
        return error_set(error, "%s",
                         last->state != JOB_RUNNING ? "the job is not running"
                         : !last->is_whole          ? "some subtasks report no metrics"
                                                    : "the metrics were not refreshed often enough "
                                                      "to give a rate; look for longer");
    if (arena->exhausted || !measure_stretch(arena, &stretch, span_s, measurement))
        return error_no_memory(error);
    measurement->whole.failed_s = fmax(last->failed_s, restarted_s);
    return true;
}
