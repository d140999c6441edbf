#include "analysis/scaling/evidence.h"

#include "analysis/scaling/head_of_line.h"
#include "base/units.h"

#include <math.h>

/* Below these, a window's true rate is mostly overhead and noise. */
static const double LEAST_BUSY_TO_LEARN = 0.1, FEWEST_RECORDS_TO_LEARN = 30;
/* All that an instance shows which hands its records to other threads: a part of the time, and a
 * time for each record. */
static const double IDLE_OVERHEAD = 0.02, HANDOVER_S = 0.005;
/* Callbacks are averaged over a minute, and are not counted while a full queue blocks the task. */
static const double ASYNC_MEMORY_S = 600;
/* A rate this much above a limit refutes it. */
static const double REFUTING = 1.25;
/* Busy time that promises so many times a limit hides it, at any parallelism. */
static const double HIDDEN = 3;

static bool shows_async_calls(const Window *window, uint32_t v) {
    const StreamVocabulary *engine = &window->vocabulary->stream;
    return engine->shows_async_calls &&
           engine->shows_async_calls(&window->topology.vertices.items[v], &window->rates[v]);
}

bool may_have_timers(const Topology *topology, const Vertex *vertex) {
    const FlowEdge *inputs = vertex_inputs(topology, vertex);
    for (uint32_t i = 0; i < vertex->input_count; i++)
        if (inputs[i].partitioning == PARTITIONING_HASH || topology->is_guessed)
            return true;
    return vertex->period_s > 0;
}

static bool has_any_watermark(const Window *window) {
    for (size_t v = 0; v < window->topology.vertices.count; v++)
        if (window->rates[v].watermark >= WATERMARK_MOVES)
            return true;
    return false;
}

static Gap gap_of(const Window *window, uint32_t v, const Curve *curve, bool has_event_time) {
    const Vertex *vertex = &window->topology.vertices.items[v];
    const Rates *rates = &window->rates[v];
    if (isnan(rates->sustained_per_s) || window->shares_workers || vertex->has_finished)
        return GAP_NONE;
    bool is_saturated = rates->peak_busy >= SATURATED;
    /* An overloaded operator holds its own watermark up. */
    bool is_stuck = rates->watermark == WATERMARK_STUCK ||
                    (rates->watermark == WATERMARK_NONE &&
                     (has_event_time || (curve && curve->has_had_watermarks)));
    if (is_stuck && !is_saturated && may_have_timers(&window->topology, vertex))
        return GAP_WATERMARK;
    if (window->span_s < 0.75 * vertex->period_s)
        return GAP_BETWEEN_FIRINGS;
    if (isnan(rates->burst_period_s))
        return GAP_LONE_BURST;
    if (rates->is_silent)
        return GAP_SILENT;
    if (window->failed_s > 0 && window->end_s - window->failed_s < FAILURE_MEMORY_S)
        return GAP_FAILURES;
    if (is_saturated)
        return GAP_NONE;
    if (shows_async_calls(window, v) || (curve && window->end_s < curve->async_until_s))
        return GAP_ASYNC;
    if (window->counts_waits_twice)
        return GAP_WAITS_TWICE;
    double overhead = MIN(IDLE_OVERHEAD + HANDOVER_S * rates->sustained_per_s, LEAST_BUSY_TO_LEARN);
    return isnan(rates->callbacks_per_s) && rates->busy < overhead ? GAP_MAYBE_ASYNC : GAP_NONE;
}

Evidence *evidence_of(Arena *arena, const Window *window, const Curve *curves) {
    const Topology *topology = &window->topology;
    Evidence *all = ARENA_NEW(arena, Evidence, topology->vertices.count);
    bool has_event_time = has_any_watermark(window);
    for (uint32_t v = 0; all && v < topology->vertices.count; v++) {
        const Vertex *vertex = &topology->vertices.items[v];
        const FlowEdge *inputs = vertex_inputs(topology, vertex);
        double earlier_per_s = curves ? seen_rate_at(curves[v].sustained, window->end_s) : 0;
        /* MAX keeps a NaN that comes second. */
        all[v] = (Evidence){gap_of(window, v, curves ? &curves[v] : NULL, has_event_time), v,
                            MAX(earlier_per_s, window->rates[v].sustained_per_s)};
        /* Work that is held back would come here too. */
        for (uint32_t i = 0; i < vertex->input_count; i++) {
            const Evidence *producer = &all[inputs[i].from];
            if (gap_hides_work(producer->gap) && producer->gap > all[v].gap)
                all[v] = (Evidence){producer->gap, producer->origin, all[v].proven_per_s};
        }
    }
    return all;
}

static bool refutes_ceiling(const Window *window, uint32_t v, const Ceiling *ceiling) {
    return window->end_s > ceiling->from_s &&
           (window->cluster.slots > ceiling->slots ||
            window->rates[v].in_per_s > REFUTING * ceiling->per_s);
}

static bool refutes_floor(const Window *window, uint32_t v, const Floor *floor) {
    return window->end_s > floor->from_s &&
           window->topology.vertices.items[v].parallelism < floor->parallelism &&
           window->rates[v].sustained_per_s > REFUTING * floor->per_s;
}

void evidence_apply(const Window *window, uint32_t vertex, const Curve *curve, double load_per_s,
                    Evidence *evidence, Capacity *capacity) {
    uint32_t present = window->topology.vertices.items[vertex].parallelism;
    double limit_per_s = evidence->gap == GAP_ASYNC ? seen_rate_at(curve->saturated, window->end_s)
                         : evidence->gap == GAP_MAYBE_ASYNC ? curve->floor.per_s
                                                            : 0;
    if (evidence->gap == GAP_ASYNC || evidence->gap == GAP_MAYBE_ASYNC)
        capacity->curve = NULL;
    if (window->rates[vertex].sustained_per_s < limit_per_s) {
        capacity->true_rate = fmin(capacity->true_rate, limit_per_s);
        evidence->gap = GAP_NONE;
    }
    const Ceiling *ceiling = &curve->ceiling;
    if (ceiling->parallelism && window->end_s < ceiling->until_s &&
        !(load_per_s > ceiling->load_per_s) && !refutes_ceiling(window, vertex, ceiling)) {
        uint32_t most = MAX(ceiling->parallelism, present);
        capacity->ceiling_per_s = fmax(ceiling->per_s, capacity_at(capacity, most));
        capacity->ceiling = most;
    }
    if (curve->floor.parallelism && !refutes_floor(window, vertex, &curve->floor)) {
        bool is_hidden =
            curve->floor.per_s > 0 && capacity->true_rate > HIDDEN * curve->floor.per_s;
        capacity->floor = is_hidden ? present : MIN(curve->floor.parallelism, present);
        capacity->floor_rate = curve->floor.per_s;
        if (is_hidden && evidence->gap == GAP_NONE)
            evidence->gap = GAP_ASYNC;
    }
}

void evidence_remember(const Window *window, uint32_t vertex, Gap gap, Curve *curve) {
    const Vertex *op = &window->topology.vertices.items[vertex];
    const Rates *rates = &window->rates[vertex];
    curve->has_had_watermarks |= rates->watermark >= WATERMARK_MOVES;
    if (gap_hides_work(gap))
        return;
    if (gap == GAP_ASYNC && shows_async_calls(window, vertex))
        curve->async_until_s = window->end_s + ASYNC_MEMORY_S;
    if (refutes_ceiling(window, vertex, &curve->ceiling))
        curve->ceiling = (Ceiling){0};
    if (refutes_floor(window, vertex, &curve->floor))
        curve->floor = (Floor){0};
    if (rates->in_per_s * window->span_s < FEWEST_RECORDS_TO_LEARN)
        return;
    head_of_line_remember(window, vertex, curve);
    SeenRate now = {rates->sustained_per_s, window->end_s};
    /* What it could take before it last met its limit no longer counts. */
    if (rates->peak_busy >= SATURATED && now.per_s > 0)
        curve->saturated = curve->sustained = now;
    else if (now.per_s > curve->saturated.per_s)
        curve->saturated = (SeenRate){0};
    if (now.per_s >= seen_rate_at(curve->sustained, window->end_s))
        curve->sustained = now;
    if (gap != GAP_ASYNC && rates->busy >= LEAST_BUSY_TO_LEARN && isfinite(rates->true_rate))
        curve_learn(curve, op->parallelism, rates->true_rate, window->end_s);
}

const char *evidence_gap_text(Arena *arena, const Window *window, uint32_t vertex,
                              const Evidence *evidence) {
    const Vertex *origin = &window->topology.vertices.items[evidence->origin];
    const char *it =
        evidence->origin == vertex ? "it" : arena_printf(arena, "\"%s\"", origin->name);
    switch (evidence->gap) {
    case GAP_ASYNC:
        return "it hands work to other threads or timers, as asynchronous I/O does, and then looks "
               "idle until it is full";
    case GAP_MAYBE_ASYNC:
        return "it is hardly ever busy, and these metrics cannot tell that from asynchronous I/O";
    case GAP_WAITS_TWICE:
        return arena_printf(arena, "%s, so it may be busier than it looks",
                            window->vocabulary->stream.waits_twice);
    case GAP_HELD_BACK:
        return "a full operator holds the sources back, so only --rate can tell its load";
    case GAP_FAILURES:
        return arena_printf(arena, "the job has restarted in the last %s",
                            seconds_text(FAILURE_MEMORY_S).text);
    case GAP_SILENT:
        return arena_printf(arena, "%s took records and emitted none", it);
    case GAP_LONE_BURST:
        return arena_printf(arena,
                            "%s emitted its records in one burst, as timers do, so measure until "
                            "the next has ended",
                            it);
    case GAP_BETWEEN_FIRINGS:
        return arena_printf(arena,
                            "%s has a window that fires only every %s, so measure for longer", it,
                            seconds_text(origin->period_s).text);
    default:
        return arena_printf(arena, "%s has a watermark that is stuck, so windows and timers wait",
                            it);
    }
}
