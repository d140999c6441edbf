#include "analysis/response_time/cures.h"

#include "analysis/response_time/cure_steps.h"
#include "base/limits.h"
#include "base/units.h"

enum {
    MAX_FINDINGS = 8,
    MAX_BUFFER_RECORDS = 2000000 /* about a gigabyte of ordinary rows */
};

static double span_s(const FlowTrials *trials, uint32_t op) {
    return known_or(trials->path->paths[op].end_s - trials->path->paths[op].start_s, 0);
}

/* One that sums its rows up cannot be done without. */
static double holding_s(const FlowTrials *trials, uint32_t id) {
    const FlowOperator *op = &trials->flow.operators.items[id];
    bool only_holds = op->blocking && known_or(op->selectivity, 1) > 0.99 &&
                      trials->path->loads[id].records > 1 &&
                      !flow_is_source(trials->scenario.graph, id);
    return only_holds ? span_s(trials, id) : 0;
}

static void cure_blocking(FlowTrials *trials, uint32_t id) {
    FlowOperator *op = &trials->flow.operators.items[id], kept = *op;
    op->blocking = false;
    op->cost_s *= 1 - op->profile.closing_part;
    double gain_s = trial_gain_s(trials, &trials->scenario);
    *op = kept;
    const char *evidence = arena_printf(
        trials->arena,
        "\"%s\" holds all %s rows back for %s, so the steps after it cannot work beside those "
        "before it.",
        op->name, count_text(trials->path->loads[id].records).text,
        seconds_text(span_s(trials, id)).text);
    trial_report(trials,
                 (Finding){FINDING_BLOCKING, .subject = op->name, .evidence = evidence,
                           .remedy.advice =
                               "Take it out, if nothing after it needs all rows first. A "
                               "sort can go if the rows can come in order."},
                 gain_s);
}

static uint32_t step_before(const FlowTrials *trials, uint32_t op) {
    const Flow *flow = &trials->flow;
    return flow->edges.items[flow_only_main_input(flow, trials->scenario.graph, op)].from;
}

/* That the steps before a filter spend on the rows that it drops. */
static double wasted_s(const FlowTrials *trials, uint32_t id) {
    const FlowOperator *filter = &trials->flow.operators.items[id];
    double busy_s = 0;
    for (uint32_t i = 0; i < filter->traits.may_pass; i++) {
        id = step_before(trials, id);
        busy_s += trials->path->loads[id].cpu_s + trials->path->loads[id].wait_s;
    }
    return busy_s * (1 - known_or(filter->selectivity, 1));
}

static double gain_of_moving_s(FlowTrials *trials, uint32_t filter, uint32_t first) {
    const FlowGraph *graph = trials->scenario.graph;
    Arena scratch = {0};
    Flow moved;
    FlowGraph moved_graph;
    double gain_s = 0;
    if (flow_copy(&scratch, &trials->flow, &moved)) {
        FlowEdge *edges = moved.edges.items;
        FlowEdge *in = &edges[flow_only_main_input(&trials->flow, graph, filter)];
        edges[flow_group_item(graph->outputs, filter, 0)].from = in->from;
        edges[flow_only_main_input(&trials->flow, graph, first)].to = filter;
        *in = flow_edge(filter, first, PARTITIONING_UNSTATED);
        Scenario scenario = trials->scenario;
        scenario.flow = &moved;
        scenario.graph = &moved_graph;
        /* With a step that waits for the filter, the new order may be a cycle. */
        if (flow_graph_build(&scratch, &moved, &moved_graph, &(Error){0}))
            gain_s = trial_gain_s(trials, &scenario);
    }
    trials->scratch.exhausted |= scratch.exhausted;
    arena_free(&scratch);
    return gain_s;
}

static void cure_order(FlowTrials *trials, uint32_t id) {
    const FlowOperator *operators = trials->flow.operators.items, *filter = &operators[id];
    uint32_t first = id, count = filter->traits.may_pass;
    for (uint32_t i = 0; i < count; i++)
        first = step_before(trials, first);
    const char *evidence = arena_printf(
        trials->arena,
        "\"%s\" drops %s of the rows, after %u step%s spent %s on those. Its test names no field "
        "of theirs.",
        filter->name, percent_text(1 - filter->selectivity).text, count, plural(count),
        seconds_text(wasted_s(trials, id)).text);
    const char *advice =
        arena_printf(trials->arena, "Move it before \"%s\".", operators[first].name);
    trial_report(trials,
                 (Finding){FINDING_ORDER, .subject = filter->name, .evidence = evidence,
                           .remedy.advice = advice},
                 gain_of_moving_s(trials, id, first));
}

static double buffer_before(const Flow *flow, uint32_t op) {
    double own = flow->operators.items[op].traits.buffer_records;
    return own > 0 ? own : flow->buffer_records;
}

static double gain_of_buffers_s(FlowTrials *trials, double records) {
    const Flow *given = trials->path->scenario.flow;
    FlowOperator *operators = trials->flow.operators.items;
    for (uint32_t op = 0; op < given->operators.count; op++)
        operators[op].traits.buffer_records = fmax(buffer_before(given, op), records);
    double gain_s = trial_gain_s(trials, &trials->scenario);
    for (uint32_t op = 0; op < given->operators.count; op++)
        operators[op].traits.buffer_records = given->operators.items[op].traits.buffer_records;
    return gain_s;
}

/* For how long a step takes no rows from an input that has more than its buffer holds, because it
 * must see another step end first. */
static double held_s(const FlowTrials *trials, uint32_t op) {
    const Flow *flow = &trials->flow;
    const FlowGraph *graph = trials->scenario.graph;
    const TaskPath *paths = trials->path->paths;
    double offered_s = NAN, taken_s = paths[op].start_s;
    for (uint32_t i = 0; i < flow_group_size(graph->inputs, op); i++) {
        const FlowEdge *edge = &flow->edges.items[flow_group_item(graph->inputs, op, i)];
        if (edge->read_first)
            taken_s = fmax(taken_s, paths[edge->from].end_s);
        else if (trials->path->loads[edge->from].records > buffer_before(flow, op) &&
                 !flow->operators.items[edge->from].blocking)
            offered_s = fmin(offered_s, paths[edge->from].start_s);
    }
    return known_or(taken_s - offered_s, 0);
}

static double reader_critical_s(const FlowTrials *trials, uint32_t op) {
    return flow_is_source(trials->scenario.graph, op) ? 0 : critical_s(trials->path->paths[op]);
}

/* The least of 10k, 20k, 50k, 100k and so on that gives nearly all of the gain. */
static double enough_records(FlowTrials *trials, double present, double best_s, double *gain_s) {
    static const double digits[] = {1, 2, 5};
    for (size_t i = 0;; i++) {
        size_t power = i / COUNT_OF(digits);
        double records = digits[i % COUNT_OF(digits)] * pow(10, (double)power);
        if (records > present && ((*gain_s = gain_of_buffers_s(trials, records)) >= 0.9 * best_s ||
                                  records >= MAX_BUFFER_RECORDS))
            return records;
    }
}

static void cure_buffers(FlowTrials *trials) {
    double best_s =
        trials->flow.buffer_records > 0 ? gain_of_buffers_s(trials, MAX_BUFFER_RECORDS) : 0;
    if (!trial_is_worth_it(trials, best_s))
        return;
    IdArray held = trial_candidates(trials, held_s);
    bool is_held = held.count && held_s(trials, held.items[0]) > best_s / 2;
    IdArray readers = is_held ? held : trial_candidates(trials, reader_critical_s);
    if (!readers.count)
        return;
    Arena *arena = trials->arena;
    uint32_t op = readers.items[0];
    const char *name = trials->flow.operators.items[op].name;
    double present = buffer_before(&trials->flow, op), gain_s = 0;
    double records = enough_records(trials, present, best_s, &gain_s);
    const char *why = is_held
                          ? arena_printf(arena, "takes none for %s, until another step has ended",
                                         seconds_text(held_s(trials, op)).text)
                          : "takes them more slowly than they come";
    Finding finding = {FINDING_BUFFER, .subject = name};
    finding.evidence =
        arena_printf(arena,
                     "The buffer of %s rows before \"%s\" fills up, as that step %s. "
                     "The steps before it then stand still.",
                     count_text(present).text, name, why);
    finding.remedy.advice =
        arena_printf(arena, "Let the buffers hold %s rows, if there is memory for that.",
                     count_text(records).text);
    finding.remedy.conf = trials->vocabulary ? trials->vocabulary->buffer_conf(arena, records)
                                             : arena_printf(arena, "buffer: %.0f", records);
    trial_report(trials, finding, gain_s);
}

static void cure_cores(FlowTrials *trials) {
    const FlowPath *path = trials->path;
    double crowded_s = 0;
    for (size_t op = 0; op < trials->flow.operators.count; op++)
        crowded_s += path->paths[op].crowded_s;
    uint32_t cores = path->forecast.cores;
    if (!cores || cores > LIMIT_CORES / 2 || !trial_is_worth_it(trials, crowded_s))
        return;
    Scenario doubled = trials->scenario;
    doubled.cores = 2 * cores;
    Finding finding = {FINDING_CORES, .subject = "the cores"};
    finding.evidence =
        arena_printf(trials->arena, "Steps queue for the %u core%s during %s of the time.", cores,
                     plural(cores), percent_text(crowded_s / path->forecast.time_s).text);
    finding.remedy.advice = arena_printf(trials->arena, "Run it on %u cores.", doubled.cores);
    trial_report(trials, finding, trial_gain_s(trials, &doubled));
}

static void cure_gc(FlowTrials *trials, double gc_part) {
    const double usual_part = 0.1;
    Finding finding = {FINDING_GC, .subject = "garbage collection"};
    finding.evidence =
        arena_printf(trials->arena, "The JVM paused to collect garbage for %s of the measured run.",
                     percent_text(gc_part).text);
    finding.remedy.advice =
        "Give it a larger heap with -Xmx, or keep fewer rows in sorts, lookups and buffers.";
    trial_report(trials, finding, (fmin(gc_part, 1) - usual_part) * trials->path->forecast.time_s);
}

static void try_all(FlowTrials *trials, double gc_part) {
    IdArray filters = trial_candidates(trials, wasted_s),
            holders = trial_candidates(trials, holding_s);
    for (size_t i = 0; i < filters.count; i++)
        cure_order(trials, filters.items[i]);
    for (size_t i = 0; i < holders.count; i++)
        cure_blocking(trials, holders.items[i]);
    cure_buffers(trials);
    cure_slow_steps(trials);
    cure_cores(trials);
    cure_gc(trials, gc_part);
    trials->findings->count = MIN(trials->findings->count, MAX_FINDINGS);
}

bool flow_find_cures(Arena *arena, const FlowPath *path, const Vocabulary *vocabulary,
                     double gc_part, Findings *findings, Error *error) {
    FlowTrials trials = {.arena = arena,
                         .path = path,
                         .vocabulary = vocabulary,
                         .scenario = path->scenario,
                         .method = batch_search_method(&path->scenario),
                         .findings = findings,
                         .error = error};
    trials.scenario.flow = &trials.flow;
    trials.has_failed = !flow_copy(&trials.scratch, path->scenario.flow, &trials.flow) ||
                        !batch_time_s(&trials.scenario, trials.method, &trials.time_s, error);
    if (!trials.has_failed && trials.time_s > 0)
        try_all(&trials, gc_part);
    bool found = trials.scratch.exhausted ? error_no_memory(error) : !trials.has_failed;
    arena_free(&trials.scratch);
    return found;
}
