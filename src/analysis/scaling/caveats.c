#include "analysis/scaling/caveats.h"

#include "analysis/scaling/rates.h"
#include "analysis/scaling/reasons.h"
#include "base/units.h"

#include <math.h>

static const double NOISE = 1.05, LEAST_COVERAGE = 0.8;
/* Up to here, the unevenness of 128 key groups, a common default, is within the usual headroom. */
static const double MOST_WITHOUT_KEY_GROUPS = 32;

static const Vertex *vertex_at(const Sizing *sizing, uint32_t v) {
    return &sizing->plan.window->topology.vertices.items[v];
}

/* What its busiest instance would get, behind the bottleneck if there is one. */
static double instance_load_per_s(const Sizing *sizing, uint32_t v) {
    const Planned *op = &sizing->plan.operators[v];
    return op->load_per_s * MIN(sizing->headroom.factor, 1) *
           capacity_share(&op->capacity, sizing->parallelism[v]);
}

/* An instance would get more than one has been seen to take. */
static bool exceeds_evidence(const Sizing *sizing, uint32_t vertex) {
    return instance_load_per_s(sizing, vertex) >
           MAX(TRICKLE_PER_S, NOISE * sizing->plan.operators[vertex].evidence.proven_per_s);
}

/* It has taken that much, or would have if it had not been blocked, or its busy time since it
 * started allows it. */
static bool is_within_bounds(const Sizing *sizing, uint32_t v) {
    const Rates *rates = &sizing->plan.window->rates[v];
    double unblocked_per_s = rates->sustained_per_s / (1 - MIN(known_or(rates->blocked, 0), 0.99));
    double most_per_s = fmax(fmax(sizing->plan.operators[v].evidence.proven_per_s, unblocked_per_s),
                             rates->least_rate);
    return instance_load_per_s(sizing, v) <= NOISE * most_per_s;
}

static const char *doubt_of_unknown_cost(Arena *arena, const Sizing *sizing, uint32_t v) {
    const Planned *op = &sizing->plan.operators[v];
    const Rates *rates = &sizing->plan.window->rates[v];
    bool is_stuck = op->why == WHY_NO_RECORDS && rates->peak_busy >= SATURATED;
    /* In a flow or in DS2's files, a source only stands for its rate. */
    bool is_given = vertex_is_source(vertex_at(sizing, v)) && isnan(rates->sustained_per_s);
    if (!is_stuck && (is_given || op->load_per_s == 0 || is_within_bounds(sizing, v)))
        return NULL;
    const char *name = vertex_at(sizing, v)->name;
    if (op->why == WHY_UNMEASURED)
        return arena_printf(arena, "the answer leaves out \"%s\", whose cost is not known", name);
    return arena_printf(arena, "the answer leaves out \"%s\": %s", name,
                        reason_of_operator(arena, &sizing->plan, v));
}

static bool is_fed_by_a_window(const Topology *topology, const Vertex *vertex) {
    const FlowEdge *inputs = vertex_inputs(topology, vertex);
    for (uint32_t i = 0; i < vertex->input_count; i++)
        if (topology->vertices.items[inputs[i].from].period_s > 0)
            return true;
    return false;
}

/* A step for the load that arrives is measured afterwards. One for a stated rate is believed. */
static bool gap_matters(const Sizing *sizing, uint32_t v) {
    const Topology *topology = &sizing->plan.window->topology;
    const Vertex *vertex = vertex_at(sizing, v);
    const Evidence *evidence = &sizing->plan.operators[v].evidence;
    bool is_beyond = exceeds_evidence(sizing, v),
         is_stated = sizing->plan.arrival == ARRIVAL_STATED;
    if (sizing->parallelism[v] < vertex->parallelism)
        return gap_hides_work(evidence->gap) || (evidence->gap != GAP_NONE && is_beyond);
    switch (evidence->gap) {
    case GAP_NONE:
        return false;
    case GAP_MAYBE_ASYNC:
        return is_beyond && is_stated && !vertex_is_source(vertex);
    case GAP_WAITS_TWICE:
        return is_beyond && is_fed_by_a_window(topology, vertex);
    case GAP_LONE_BURST:
        return is_beyond || sizing->parallelism[v] > vertex->parallelism;
    case GAP_FAILURES:
    case GAP_SILENT:
        return is_beyond && is_stated;
    case GAP_WATERMARK:
        return topology->vertices.items[evidence->origin].period_s > 0 || (is_beyond && is_stated);
    default:
        return is_beyond;
    }
}

static const char *doubt_of(Arena *arena, const Sizing *sizing, uint32_t v) {
    const Window *window = sizing->plan.window;
    const Planned *op = &sizing->plan.operators[v];
    const char *name = vertex_at(sizing, v)->name;
    uint32_t present = vertex_at(sizing, v)->parallelism, asked = sizing->parallelism[v];
    if (vertex_at(sizing, v)->has_finished)
        return NULL;
    if (isnan(op->capacity.true_rate) || isnan(op->load_per_s))
        return doubt_of_unknown_cost(arena, sizing, v);
    if (has_few_samples(window, v))
        return arena_printf(
            arena, "%s timed only %.0f records of \"%s\"; measure for longer with --window",
            window->vocabulary->engine, samples_of(window, v), name);
    if (asked < op->capacity.floor && op->capacity.floor_rate == 0)
        return arena_printf(arena,
                            "the job failed or stalled when \"%s\" had fewer than %u instances",
                            name, op->capacity.floor);
    if (gap_matters(sizing, v))
        return arena_printf(arena, "the capacity of \"%s\" was not observed: %s", name,
                            evidence_gap_text(arena, window, v, &op->evidence));
    if (asked > present && peak_meets_a_limit(&sizing->peak, &sizing->plan, v))
        return arena_printf(
            arena,
            "at the peak a record took \"%s\" %.0f times as long as at other times; if what it "
            "calls or writes to throttled it, more instances will not help",
            name, MIN(sizing->peak.operators[v].slowdown, 1e6));
    if (window->topology.is_guessed && asked > MAX(present, MOST_WITHOUT_KEY_GROUPS))
        return arena_printf(arena,
                            "whether \"%s\" can use %u instances depends on its key groups; give "
                            "--topology",
                            name, asked);
    return NULL;
}

bool knows_headroom(const Sizing *sizing) {
    for (uint32_t v = 0; v < sizing->plan.window->topology.vertices.count; v++) {
        const Planned *op = &sizing->plan.operators[v];
        Gap gap = op->evidence.gap;
        if (gap == GAP_ASYNC || gap >= GAP_SILENT ||
            (gap == GAP_MAYBE_ASYNC && !vertex_is_source(vertex_at(sizing, v))) ||
            (isnan(op->capacity.true_rate) && op->evidence.proven_per_s > 0 &&
             isnan(sizing->plan.window->rates[v].peak_busy)))
            return false;
    }
    return true;
}

static void add_caveats(Arena *arena, const Sizing *sizing, Warnings *warnings) {
    enum {
        MOST_NAMED = 3
    };
    size_t count = 0;
    for (uint32_t v = 0; v < sizing->plan.window->topology.vertices.count; v++) {
        const char *doubt = doubt_of(arena, sizing, v);
        if (doubt && count++ < MOST_NAMED)
            warnings_add_caveat(arena, warnings, "%s", doubt);
    }
    if (count > MOST_NAMED)
        warnings_add_caveat(arena, warnings, "the answer is in doubt for %zu more operator%s",
                            count - MOST_NAMED, plural(count - MOST_NAMED));
}

static bool parts_agree(const Sizing *sizing) {
    for (size_t i = 0; i < sizing->parts.count; i++) {
        for (size_t v = 0; v < sizing->plan.window->topology.vertices.count; v++) {
            double whole = sizing->plan.operators[v].recommended;
            if (fabs(sizing->parts.items[i].operators[v].recommended - whole) > MAX(1, 0.1 * whole))
                return false;
        }
    }
    return true;
}

/* The greatest factor between an operator's present parallelism and the one in question. */
static double longest_reach(const Sizing *sizing) {
    const Topology *topology = &sizing->plan.window->topology;
    double reach = 1;
    for (size_t v = 0; v < topology->vertices.count; v++)
        if (!sizing->plan.operators[v].capacity.curve)
            reach = fmax(reach,
                         (double)sizing->parallelism[v] / topology->vertices.items[v].parallelism);
    return reach;
}

/* Why the answer rests on more than was seen, or NULL. */
static const char *extrapolation(const Sizing *sizing) {
    const Window *window = sizing->plan.window;
    for (uint32_t v = 0; v < window->topology.vertices.count; v++) {
        const Planned *op = &sizing->plan.operators[v];
        const Vertex *vertex = &window->topology.vertices.items[v];
        if (window->rates[v].stack_samples > 0)
            return "the cost of a source's chain comes from samples of its stack";
        if (op->why == WHY_UNOBSERVED || gap_hides_work(op->evidence.gap) ||
            (op->evidence.gap != GAP_NONE && !vertex_is_source(vertex) &&
             exceeds_evidence(sizing, v)))
            return "an operator's capacity was not observed";
        if (sizing->parallelism[v] < vertex->parallelism && op->hopeful < op->recommended)
            return "this is the first of several steps down";
        if (sizing->parallelism[v] < vertex->parallelism / 2 && exceeds_evidence(sizing, v))
            return "an instance would get far more than any has been seen to take";
        if (op->why == WHY_UNMEASURED && op->arrival == ARRIVAL_OBSERVED && op->load_per_s > 0 &&
            isnan(window->rates[v].peak_busy))
            return "a source tells neither its busy time nor a backlog, so more may be arriving";
    }
    return NULL;
}

static void judge(Arena *arena, Sizing *sizing) {
    const Window *window = sizing->plan.window;
    if (isnan(window->span_s) && !sizing->parts.count)
        return;
    sizing->confidence = CONFIDENCE_LOW;
    if (sizing->plan.arrival >= ARRIVAL_SATURATED) {
        sizing->doubt = "the target rate is a guess, so give --rate if you know it";
        return;
    }
    if (window->span_s < 0.9 * window->period_s) {
        sizing->doubt = arena_printf(arena, "windows or checkpoints come only every %s",
                                     seconds_text(window->period_s).text);
        return;
    }
    if (sizing->has_caveat) {
        sizing->doubt = "something that was not measured could overturn the answer";
        return;
    }
    if (!parts_agree(sizing)) {
        sizing->doubt = "the answer differs from one part of that time to another";
        return;
    }
    sizing->confidence = CONFIDENCE_MEDIUM;
    if (sizing->parts.count < 2 && sizing->peak.window_count < 2)
        sizing->doubt = "there is only one measurement";
    else if (sizing->cache_bytes)
        sizing->doubt = "what more cache gains is an estimate, so measure again afterwards";
    else if (window->topology.is_guessed)
        sizing->doubt = "the job's edges are not known";
    else if (longest_reach(sizing) > 2)
        sizing->doubt = "an operator more than doubles, and may scale less than linearly";
    else if (!(sizing->doubt = extrapolation(sizing)))
        sizing->confidence = CONFIDENCE_HIGH;
}

/* What is wrong with the whole job is said once. */
static void warn_of_interference(Arena *arena, const ScalePlan *plan, Warnings *warnings) {
    const char *remark = checkpoints_remark(arena, plan->window);
    FindingKinds told = 0;
    for (uint32_t v = 0; v < plan->window->topology.vertices.count; v++) {
        FindingCause cause = plan->operators[v].interference;
        if (!interference_is_news(cause, &told))
            continue;
        warnings_add(
            arena, warnings, "%s%s; %s",
            interference_is_shared(cause)
                ? ""
                : arena_printf(arena, "\"%s\": ", plan->window->topology.vertices.items[v].name),
            interference_sign(arena, cause, plan->window, v),
            interference_cure(arena, cause, plan->window));
        remark = cause == CAUSE_CHECKPOINT_STALLS ? NULL : remark;
    }
    if (remark)
        warnings_add(arena, warnings, "%s", remark);
}

static void doubt_peak(Arena *arena, const Peak *peak, Warnings *warnings) {
    double span_s = peak->period.end_s - peak->period.start_s;
    if (peak->measured_s + peak->unmeasurable_s < LEAST_COVERAGE * span_s)
        warnings_add_caveat(arena, warnings,
                            "only %s of %s could be measured, so a peak may have been missed; the "
                            "rest had restarts, gaps in the metrics, or other operators; pick a "
                            "range with --from and --to",
                            seconds_text(peak->measured_s).text, seconds_text(span_s).text);
}

static void warn_of_hot_worker(Arena *arena, const Sizing *sizing, Warnings *warnings) {
    const ScalePlan *plan = &sizing->plan;
    uint32_t v = sizing->headroom.bottleneck;
    if (!plan->window->shares_workers || v == NO_ID || plan->operators[v].why != WHY_HOT_KEY)
        return;
    const Vertex *vertex = &plan->window->topology.vertices.items[v];
    if (sizing->cores > vertex->parallelism)
        warnings_add(
            arena, warnings,
            "\"%s\" has a hot key, so %u workers can take only %s more than %u; spread "
            "that key first",
            vertex->name, sizing->cores,
            percent_text(sizing->headroom.factor / plan_headroom(plan, NULL).factor - 1).text,
            vertex->parallelism);
}

void sizing_assess(Arena *arena, Sizing *sizing, Warnings *warnings) {
    const Window *window = sizing->plan.window;
    if (sizing->plan.arrival >= ARRIVAL_SATURATED)
        warnings_add(arena, warnings, "the target rate is %s", arrival_text(sizing->plan.arrival));
    warn_of_interference(arena, &sizing->plan, warnings);
    warn_of_hot_worker(arena, sizing, warnings);
    if (sizing->peak.percentile > 0)
        doubt_peak(arena, &sizing->peak, warnings);
    double available = sizing->present_slots + window->cluster.free_slots;
    if (sizing->slots > available)
        warnings_add(arena, warnings, "that takes %u slots, but the job can have only %.0f",
                     sizing->slots, available);
    add_caveats(arena, sizing, warnings);
    sizing->has_caveat = warnings_first_caveat(warnings) != NULL;
    judge(arena, sizing);
}
