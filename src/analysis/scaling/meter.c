#include "analysis/scaling/meter.h"

#include "analysis/scaling/capacity.h"
#include "analysis/scaling/rates.h"
#include "analysis/scaling/stacks.h"

#include <math.h>

/* After so long without a whole answer, the next may hold what was fetched before the gap. */
static const double LONGEST_GAP_S = 30;
/* A monitoring system may scrape only every two minutes. A longer gap would flatten a peak. */
static const double LONGEST_SCRAPE_GAP_S = 150, LONGEST_GAP_STEPS = 2.5;
/* An age is a sum of three counters that are read one after another. */
static const double AGE_JITTER_S = 0.05;
static const double SIZE_WARM_UP_S = 30, SHORTEST_PART_S = 5, MOST_PARTS = 10, LONGEST_BURST_S = 60;
/* Of what arrives, the part that stays behind in a surge. Less may be a consumer's fetching. */
static const double SURGE = 0.1;
/* A short window, in intervals. What stalls the job now and then must be a small part of it. */
static const double SHORT_WINDOW = 1.0 / 3, STALLS_IN_A_WINDOW = 5;
/* An operator that is blocked for more may not end a burst cleanly, which can hide that much of its
 * output. */
static const double OFTEN_BLOCKED = 0.3, MOST_HIDDEN_OUTPUT = 1.35;
/* A longer pause is an outage, or a gap in the samples. */
static const double LONGEST_RESTART_S = 1800;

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

static bool surges(const CounterReading *before, const Snapshot *now) {
    double taken = 0, left = 0;
    for (size_t v = 0; v < before->intakes.count; v++) {
        taken += known_or(now->intakes[v].records - before->intakes.items[v].records, 0);
        left += known_or(now->intakes[v].backlog - before->intakes.items[v].backlog, 0);
    }
    for (size_t i = 0; left > SURGE * (taken + left) && i < now->counters.count; i++) {
        const Counters *old = &before->counters.items[i], *new = &now->counters.items[i];
        if (new->busy_s - old->busy_s >= SATURATED *(counters_age_s(new) - counters_age_s(old)))
            return true;
    }
    return false;
}

/* An answer is older than it seems, so the new run began no later than any of them says. */
static void time_restart(RateMeter *meter, const Snapshot *snapshot) {
    if (meter->instances && meter->instances != snapshot->counters.count &&
        meter->step_s <= LONGEST_GAP_S) {
        meter->stopped_s = MAX(meter->seen_s, meter->running_s);
        meter->restart_s = INFINITY;
    }
    double pause_s = snapshot->time_s - snapshot_youngest_s(snapshot) - meter->stopped_s;
    if (meter->stopped_s > 0 && pause_s > 0)
        meter->restart_s = MIN(meter->restart_s, pause_s);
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
                                     : LONGEST_GAP_S + snapshot->refresh_s;
    bool continues = snapshot->run == meter->run && fabs(snapshot->time_s - meter->seen_s) <= gap_s;
    CounterChange change = continues ? compare(&meter->latest, snapshot) : CHANGE_RESET;
    /* A monitoring system's runs also change for other reasons. */
    if (snapshot->run != meter->run && meter->step_s == 0 &&
        meter->instances == snapshot->counters.count)
        meter->restarted_s = snapshot->time_s;
    time_restart(meter, snapshot);
    meter->instances = snapshot->counters.count;
    meter->run = snapshot->run;
    meter->seen_s = snapshot->time_s;
    meter->waits_for_next = change == CHANGE_ALL_MOVED && meter->step_s == 0 &&
                            !meter->waits_for_next && may_be_stale(&meter->latest, snapshot);
    if (change == CHANGE_NONE || meter->waits_for_next)
        return snapshot->time_s - meter->moved_s > gap_s ? METER_STALE : METER_MEASURING;
    *step_s = span_since(&meter->latest, snapshot);
    meter->moved_s = snapshot->time_s;
    meter->is_surging = change == CHANGE_ALL_MOVED && surges(&meter->latest, snapshot);
    meter->beat = cadence_add(&meter->cadence, &meter->arena, snapshot, change == CHANGE_ALL_MOVED);
    keep(&meter->arena, &meter->latest, snapshot);
    if (change == CHANGE_ALL_MOVED)
        return METER_READY;
    meter->start.counters.count = meter->burst_end.counters.count = meter->short_windows = 0;
    meter->is_calm = false;
    return METER_MEASURING;
}

static void open_window(RateMeter *meter, const Snapshot *snapshot) {
    keep(&meter->arena, &meter->start, snapshot);
    meter->starts_at_burst_end = meter->beat.has_ended;
}

static bool may_hurry(const RateMeter *meter, const Snapshot *snapshot) {
    double short_s = SHORT_WINDOW * meter->interval_s;
    bool may = meter->hurried_windows && meter->is_calm && meter->beat.period_s == 0 &&
               !meter->beat.is_under_way;
    for (size_t v = 0; may && v < snapshot->topology.vertices.count; v++)
        may = snapshot->topology.vertices.items[v].period_s <= short_s / STALLS_IN_A_WINDOW &&
              (!snapshot->strains || snapshot->strains[v].stall_s <= short_s / STALLS_IN_A_WINDOW);
    return may;
}

/* The window goes back to the end of the burst before. If there was none, it holds a burst but not
 * all the records that led to it, so it begins anew. */
static bool ends_with_burst(RateMeter *meter, const Snapshot *snapshot, double wanted_s) {
    CounterReading *last = &meter->burst_end;
    if (!last->counters.count || span_since(last, snapshot) > 2 * LONGEST_PERIOD_S) {
        open_window(meter, snapshot);
        return false;
    }
    double cycle_s = span_since(last, snapshot);
    if (!meter->starts_at_burst_end) {
        CounterReading other = meter->start;
        meter->start = *last;
        *last = other;
        meter->starts_at_burst_end = true;
    }
    return span_since(&meter->start, snapshot) + cycle_s / 2 >= wanted_s;
}

/* It does unless the next would come closer. */
static bool ends_window(RateMeter *meter, const Snapshot *snapshot, double step_s) {
    const Beat *beat = &meter->beat;
    double longest_s = meter->is_prompt ? meter->interval_s : LONGEST_PERIOD_S;
    bool heeds_beat = beat->period_s > 0 ? beat->period_s <= longest_s : !meter->is_prompt;
    double period_s = MAX(snapshot_period_s(snapshot, longest_s), heeds_beat ? beat->period_s : 0);
    double wanted_s = meter->short_windows ? SHORT_WINDOW * meter->interval_s
                      : period_s > 0       ? ceil(meter->interval_s / period_s) * period_s
                                           : meter->interval_s;
    if (heeds_beat && beat->has_ended)
        return ends_with_burst(meter, snapshot, wanted_s);
    double span_s = span_since(&meter->start, snapshot);
    if (heeds_beat && (beat->is_locked ? span_s < wanted_s + beat->period_s
                                       : beat->is_under_way && span_s < longest_s))
        return false;
    return span_s + MIN(step_s, wanted_s / 2) / 2 >= wanted_s;
}

static void add_beat(const Beat *beat, Window *window) {
    if (beat->vertex == NO_ID)
        return;
    Rates *rates = &window->rates[beat->vertex];
    rates->burst_period_s = beat->period_s;
    window->period_s = MAX(window->period_s, beat->period_s);
    if (!(rates->blocked > OFTEN_BLOCKED && beat->least_selectivity > 0))
        return;
    if (beat->is_draining)
        rates->selectivity = beat->least_selectivity;
    else if (beat->least_selectivity > rates->selectivity)
        rates->selectivity = MIN(beat->least_selectivity, MOST_HIDDEN_OUTPUT * rates->selectivity);
}

static MeterState measure(RateMeter *meter, const Snapshot *snapshot, double step_s, Arena *arena,
                          Window *window) {
    if (!meter->start.counters.count) {
        if (snapshot_youngest_s(snapshot) < meter->warm_up_s)
            return METER_WARMING_UP;
        open_window(meter, snapshot);
        return METER_MEASURING;
    }
    /* What came before the surge would only hide how high the load is now. */
    if (meter->is_surging && may_hurry(meter, snapshot)) {
        open_window(meter, snapshot);
        meter->short_windows = meter->hurried_windows;
        meter->is_calm = false;
        return METER_MEASURING;
    }
    if (!ends_window(meter, snapshot, step_s) ||
        !window_since(arena, &meter->start, snapshot, window))
        return METER_MEASURING;
    for (uint32_t v = 0; v < window->topology.vertices.count; v++)
        if (!meter->is_prompt && window->span_s < LONGEST_PERIOD_S && has_few_samples(window, v))
            return METER_MEASURING;
    window->failed_s = fmax(window->failed_s, meter->restarted_s);
    window->restart_s = meter->restart_s <= LONGEST_RESTART_S ? meter->restart_s : 0;
    add_beat(&meter->beat, window);
    meter->is_calm = !meter->is_surging && !meter->short_windows;
    meter->short_windows -= meter->short_windows > 0;
    meter->stopped_s = 0;
    Checkpoints earlier = meter->start.checkpoints;
    open_window(meter, snapshot);
    /* One that expires takes many windows to do so. It counts until another completes. */
    if (window->checkpoints.completed == 0)
        meter->start.checkpoints = earlier;
    return METER_READY;
}

MeterState meter_add(RateMeter *meter, const Snapshot *snapshot, Arena *arena, Window *window) {
    double step_s = 0;
    MeterState state = admit(meter, snapshot, &step_s);
    if (state == METER_READY && !meter->arena.exhausted && !arena->exhausted) {
        state = measure(meter, snapshot, step_s, arena, window);
        if (meter->beat.has_ended)
            keep(&meter->arena, &meter->burst_end, snapshot);
    }
    arena->exhausted |= meter->arena.exhausted;
    return state == METER_READY && arena->exhausted ? METER_MEASURING : state;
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
        stacks_apply_to_part(whole, &part);
        ARRAY_PUSH(arena, *parts, part);
        start = next;
    }
    return !arena->exhausted;
}

/* The snapshots at which the bursts of one vertex ended. `last` is the last beat of any note. */
static SnapshotSeries burst_ends(Arena *arena, const SnapshotSeries *stretch, Beat *last) {
    Arena scratch = {0};
    Cadence cadence = {0};
    SnapshotSeries ends = {0};
    *last = (Beat){.vertex = NO_ID};
    for (size_t i = 0; i < stretch->count; i++) {
        Beat beat = cadence_add(&cadence, &scratch, stretch->items[i], i > 0);
        if (!beat.has_ended && !beat.is_under_way)
            continue;
        ends.count = beat.vertex == last->vertex ? ends.count : 0;
        *last = beat;
        if (beat.has_ended)
            ARRAY_PUSH(arena, ends, stretch->items[i]);
    }
    arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
    return ends;
}

/* They must have gone on to the end, and for much of the time. */
static bool stand_for(const SnapshotSeries *ends, const SnapshotSeries *stretch, double *period_s) {
    if (ends->count < 2)
        return false;
    double span_s = age_of(ARRAY_LAST(*ends)) - age_of(ends->items[0]);
    double end_s = age_of(ARRAY_LAST(*stretch));
    *period_s = span_s / (double)(ends->count - 1);
    return end_s - age_of(ARRAY_LAST(*ends)) < 1.5 * *period_s &&
           3 * span_s > end_s - age_of(stretch->items[0]);
}

static bool measure_stretch(Arena *arena, const Samples *samples, const SnapshotSeries *stretch,
                            double span_s, Measurement *measurement) {
    Beat beat;
    SnapshotSeries ends = burst_ends(arena, stretch, &beat);
    double period_s = 0;
    bool has_cycles = stand_for(&ends, stretch, &period_s);
    stretch = has_cycles ? &ends : stretch;
    size_t first = best_start(stretch, span_s);
    Window *whole = &measurement->whole;
    if (!window_between(arena, stretch->items[first], ARRAY_LAST(*stretch), whole))
        return false;
    if (has_cycles)
        whole->rates[beat.vertex].burst_period_s = beat.period_s > 0 ? beat.period_s : period_s;
    else if (beat.vertex != NO_ID && ends.count < 2 &&
             whole->topology.vertices.items[beat.vertex].period_s == 0)
        whole->rates[beat.vertex].burst_period_s = NAN;
    stacks_apply(arena, samples, whole);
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
    if (arena->exhausted || !measure_stretch(arena, samples, &stretch, span_s, measurement))
        return error_no_memory(error);
    measurement->whole.failed_s = fmax(last->failed_s, restarted_s);
    return true;
}
