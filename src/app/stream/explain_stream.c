#include "app/stream/explain_stream.h"

#include "analysis/scaling/health.h"
#include "analysis/scaling/reasons.h"
#include "app/explain.h"
#include "app/methods.h"
#include "app/stream/stream.h"
#include "report/explain/bottleneck.h"
#include "service/watch.h"

#include <math.h>
#include <stdlib.h>

/* A job that keeps failing is told of only so often. */
static const double RETELL_S = 60;

static int by_falling_cp(const void *first, const void *second) {
    const Row *a = first, *b = second;
    return a->cp != b->cp ? COMPARE(b->cp, a->cp) : COMPARE(a->id, b->id);
}

/* Rows refer to vertices and instances by their place, so names that repeat are told apart. */
static void add_name(Arena *arena, Names *names, const char *name) {
    size_t place = names_count(names);
    const char *unique = name;
    for (size_t n = place; names_intern(arena, names, slice_of(unique)) < place; n++)
        unique = arena_printf(arena, "%s #%zu", name, n + 1);
}

static double busy_instances(const Window *window, size_t v) {
    return known_or(window->rates[v].busy, 0) * window->rates[v].active;
}

static void add_rows(Arena *arena, const Diagnosis *diagnosis, Grouping grouping, Rows *rows) {
    const Window *window = diagnosis->plan.window;
    double all_busy = 0, all_cp = 0;
    for (size_t v = 0; v < window->topology.vertices.count; v++) {
        all_busy += busy_instances(window, v);
        all_cp += diagnosis->operators[v].cp;
    }
    double per_busy = all_busy > 0 ? 1 / all_busy : 0;
    if (grouping == BY_ACTIVITY) {
        ARRAY_PUSH(arena, *rows, (Row){.id = ACTIVITY_PROCESSING, .cp = all_cp, .share = 1});
        ARRAY_PUSH(arena, *rows, (Row){.id = ACTIVITY_WAITING, .cp = MAX(1 - all_cp, 0)});
    }
    for (uint32_t v = 0, first = 0; v < window->topology.vertices.count; v++) {
        const OperatorPressure *op = &diagnosis->operators[v];
        const Rates *rates = &window->rates[v];
        uint32_t count = window->topology.vertices.items[v].parallelism;
        if (grouping == BY_OPERATOR)
            ARRAY_PUSH(arena, *rows,
                       (Row){.id = v,
                             .lanes = count,
                             .cp = op->cp,
                             .share = busy_instances(window, v) * per_busy,
                             .cp_per_worker = op->cp / count});
        for (uint32_t i = 0; grouping == BY_WORKER && op->instance_cps && i < count; i++) {
            double busy = isnan(rates->busy) ? 0 : known_or(rates->instances[i].busy, 0);
            ARRAY_PUSH(arena, *rows,
                       (Row){.id = first + i, .cp = op->instance_cps[i], .share = busy * per_busy});
        }
        first += count;
    }
}

static Summary summarize(Arena *arena, const Diagnosis *diagnosis, double start_s, Rows *rows) {
    Summary summary = {.start_ns = llround(start_s * 1e9),
                       .end_ns = llround((start_s + diagnosis->plan.window->span_s) * 1e9),
                       .first_row = {rows->count}};
    for (Grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        size_t first = rows->count;
        add_rows(arena, diagnosis, grouping, rows);
        if (rows->count > first)
            qsort(rows->items + first, rows->count - first, sizeof(Row), by_falling_cp);
        summary.first_row[grouping + 1] = rows->count;
    }
    return summary;
}

/* Fills a zeroed explanation from the diagnoses, which are all of one run. */
static bool translate(Arena *arena, CoarseExplanation *coarse, Explanation *explanation) {
    const Window *whole = coarse->whole.plan.window;
    coarse->explanation = explanation;
    for (size_t v = 0; v < whole->topology.vertices.count; v++) {
        const Vertex *vertex = &whole->topology.vertices.items[v];
        add_name(arena, &explanation->operators, vertex->name);
        for (uint32_t i = 0; i < vertex->parallelism; i++)
            add_name(arena, &explanation->workers, instance_name(arena, vertex, i));
    }
    explanation->whole = summarize(arena, &coarse->whole, 0, &explanation->rows);
    double start_s = 0;
    for (size_t i = 0; i < coarse->windows.count; i++) {
        Summary summary = summarize(arena, &coarse->windows.items[i], start_s, &explanation->rows);
        ARRAY_PUSH(arena, explanation->windows, summary);
        start_s = seconds_of(summary.end_ns);
    }
    explanation->findings = coarse->whole.findings;
    return !arena->exhausted;
}

static bool window_has_shape(const Window *window, const Topology *topology) {
    bool has = window->topology.vertices.count == topology->vertices.count;
    for (size_t v = 0; has && v < topology->vertices.count; v++)
        has = window->topology.vertices.items[v].parallelism ==
              topology->vertices.items[v].parallelism;
    return has;
}

static bool diagnose_windows(Arena *arena, const Samples *samples, double window_s,
                             CoarseExplanation *coarse) {
    const Window *whole = coarse->whole.plan.window;
    Windows windows = measure_each_window(arena, samples, window_s, 0);
    for (const Window *window = windows.items; windows.count--; window++) {
        Diagnosis part;
        if (window->run == whole->run &&
            window->end_s - window->span_s / 2 > whole->end_s - whole->span_s &&
            window->end_s <= whole->end_s && window_has_shape(window, &whole->topology) &&
            diagnose(arena, window, &part))
            ARRAY_PUSH(arena, coarse->windows, part);
    }
    return !arena->exhausted;
}

/* A window of no length, for a job that is down. False if its operators were never known. */
static bool window_of_outline(Arena *arena, const Samples *samples, Window *window) {
    size_t i = samples->snapshots.count - 1;
    while (i > 0 && !samples->snapshots.items[i].topology.vertices.count)
        i--;
    const Snapshot *outline = &samples->snapshots.items[i];
    if (!outline->topology.vertices.count || !window_init(arena, window, &outline->topology))
        return false;
    ARRAY_UNSHARE(arena, window->topology.vertices);
    for (size_t v = 0; !arena->exhausted && v < window->topology.vertices.count; v++) {
        window->rates[v].active = MAX(window->rates[v].active, 1);
        window->topology.vertices.items[v].parallelism = window->rates[v].active;
    }
    window->vocabulary = outline->vocabulary;
    window->end_s = outline->time_s;
    window->span_s = 0;
    return !arena->exhausted;
}

static void add_ailments(Arena *arena, const Findings *ailments, Diagnosis *diagnosis,
                         Warnings *warnings) {
    const char *remark = checkpoints_remark(arena, diagnosis->plan.window);
    for (size_t i = 0; i < ailments->count; i++) {
        findings_add(arena, &diagnosis->findings, ailments->items[i]);
        remark = ailments->items[i].kind == FINDING_CHECKPOINT ? NULL : remark;
    }
    if (remark)
        warnings_add(arena, warnings, "%s", remark);
}

bool explain_stream(const Job *job, const Options *options, Answer *answer, Error *error) {
    Arena *arena = &answer->arena;
    Explanation *explanation = &answer->explanation;
    Grouping shown;
    if (!explain_begin(job, options, &shown, &(int64_t){0}, error))
        return false;
    CoarseExplanation *coarse = ANSWER_CONTENT(answer, CoarseExplanation, coarse);
    Measurement *measurement = ARENA_NEW(arena, Measurement, 1);
    if (arena->exhausted)
        return error_no_memory(error);
    if (shown == BY_LINK)
        return error_usage(error, "--by link: counters tell nothing of links; that takes a trace");
    double watch_s = MAX(options->stream.duration_s, options->window_s);
    const Samples *samples = stream_samples(arena, job, options, watch_s, true, error);
    if (!samples)
        return false;
    Findings ailments = {0};
    health_of_samples(arena, samples, &ailments);
    coarse->is_unmeasured =
        !measure_samples(arena, samples, options->stream.duration_s, measurement, error);
    if (coarse->is_unmeasured &&
        !(ailments.count && window_of_outline(arena, samples, &measurement->whole)))
        return error_prefix(error, "%s", job->source);
    if (!diagnose(arena, &measurement->whole, &coarse->whole))
        return error_no_memory(error);
    add_ailments(arena, &ailments, &coarse->whole, &answer->warnings);
    if ((options->window_s > 0 && !diagnose_windows(arena, samples, options->window_s, coarse)) ||
        !translate(arena, coarse, explanation))
        return error_no_memory(error);
    explanation->shown = shown;
    return true;
}

typedef struct {
    const Options *options;
    weir_output output;
    FILE *file;
    RateMeter meter;
    MeterState told;
    double origin_s; /* when the first window began */
    double told_failure_s;
} StreamFollower;

static void notify(const StreamFollower *follower, const char *message) {
    give_notice(follower->options, WEIR_WARNING, "%s", message);
}

static bool write_window(StreamFollower *follower, Page *page, const Window *window) {
    CoarseExplanation coarse = {0};
    Explanation explanation = {0};
    if (!diagnose(&page->scratch, window, &coarse.whole))
        return false;
    health_findings(&page->scratch, window, &coarse.whole.findings);
    if (!translate(&page->scratch, &coarse, &explanation))
        return false;
    if (isnan(follower->origin_s)) {
        follower->origin_s = window->end_s - window->span_s;
        if (follower->output != WEIR_JSON)
            coarse_write_caveat(page, window);
    }
    if (follower->output != WEIR_JSON) {
        coarse_write_line(page, &coarse.whole);
        return true;
    }
    JsonWriter json = {.file = follower->file};
    json_open_object(&json, NULL);
    json_number(&json, "start_s", window->end_s - window->span_s - follower->origin_s);
    json_number(&json, "end_s", window->end_s - follower->origin_s);
    coarse_write_json(&json, &coarse);
    json_close_object(&json);
    putc('\n', follower->file);
    return true;
}

static bool take_snapshot(void *context, const Snapshot *snapshot, Error *error) {
    StreamFollower *follower = context;
    Page page = {.file = follower->file, .colour = follower->output == WEIR_COLOUR_TEXT};
    Window window;
    MeterState state = meter_add(&follower->meter, snapshot, &page.scratch, &window);
    if (state > METER_READY && state != follower->told && !isnan(follower->origin_s))
        notify(follower, meter_state_text(state));
    if (state == METER_NOT_RUNNING && snapshot->failed_s > follower->told_failure_s + RETELL_S) {
        Findings findings = {0};
        restart_finding(&page.scratch, snapshot, &findings);
        if (findings.count)
            notify(follower, findings.items[0].evidence);
        follower->told_failure_s = snapshot->failed_s;
    }
    follower->told = state == METER_MEASURING ? follower->told : state;
    bool has_memory =
        (state != METER_READY || write_window(follower, &page, &window)) && !page.scratch.exhausted;
    arena_free(&page.scratch);
    return has_memory ? finish_writing(follower->file, error) : error_no_memory(error);
}

bool follow_stream(const Collector *collector, const char *url, const Options *options,
                   weir_output output, FILE *file, Error *error) {
    double window_s = positive_or(options->window_s, collector->refresh_s);
    StreamFollower follower = {
        options, output, file, {.interval_s = window_s, .is_prompt = true}, .origin_s = NAN};
    bool followed = watch_until_stopped(
        collector, url, &options->read,
        pace_start(&system_clock, window_s, options->stream.duration_s, &options->stop),
        take_snapshot, &follower, error);
    if (followed && isnan(follower.origin_s))
        notify(&follower,
               follower.told > METER_READY
                   ? meter_state_text(follower.told)
                   : "no window closed; by default Flink refreshes its metrics only every 10 s");
    meter_free(&follower.meter);
    return followed;
}
