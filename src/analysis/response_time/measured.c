#include "analysis/response_time/measured.h"

#include "analysis/response_time/cost_key.h"
#include "analysis/response_time/volumes.h"
#include "base/names.h"

static MeasuredRun run_of_log(Arena *arena, const Flow *log) {
    MeasuredRun run = {.flow_name = log->name, .elapsed_s = NAN, .records = NAN};
    for (size_t i = 0; i < log->operators.count; i++) {
        const FlowOperator *op = &log->operators.items[i];
        ARRAY_PUSH(arena, run.steps,
                   (MeasuredStep){op->name, op->parallelism, NAN, NAN, .rows = op->rows});
    }
    return run;
}

static bool same_name(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

size_t measured_select(Arena *arena, const Flow *flow, const Flow *record, bool by_name_only,
                       MeasuredRuns *runs) {
    MeasuredRun log = record->runs.count ? (MeasuredRun){0} : run_of_log(arena, record);
    const MeasuredRun *candidates = record->runs.count ? record->runs.items : &log;
    size_t count = MAX(record->runs.count, 1), before = runs->count;
    bool takes_all = !by_name_only, is_workflow = flow->actions.count > 0;
    const MeasuredRun *first = NULL;
    for (const MeasuredRun *run = candidates; run < candidates + count; run++) {
        if (run->is_of_workflow != is_workflow)
            continue;
        first = first ? first : run;
        takes_all &= same_name(run->flow_name, first->flow_name);
    }
    for (const MeasuredRun *run = candidates; run < candidates + count; run++)
        if (run->is_of_workflow == is_workflow &&
            (takes_all || (flow->name && same_name(run->flow_name, flow->name))))
            ARRAY_PUSH(arena, *runs, *run);
    return runs->count - before;
}

const MeasuredStep **measured_match(Arena *scratch, const Flow *flow, const MeasuredRun *run) {
    const MeasuredStep **matched = ARENA_NEW(scratch, const MeasuredStep *, flow->operators.count);
    const MeasuredStep **named = ARENA_NEW(scratch, const MeasuredStep *, run->steps.count);
    Names names = {0};
    for (size_t i = 0; named && i < run->steps.count; i++) {
        uint32_t id = names_intern(scratch, &names, slice_trim(slice_of(run->steps.items[i].name)));
        if (id != NO_ID)
            named[id] = &run->steps.items[i];
    }
    if (!matched || !named || scratch->exhausted)
        return NULL;
    for (size_t op = 0; op < flow->operators.count; op++) {
        uint32_t id = names_find(&names, slice_trim(slice_of(flow->operators.items[op].name)));
        matched[op] = id == NO_ID ? NULL : named[id];
    }
    return matched;
}

size_t measured_overlap(Arena *scratch, const Flow *flow, const MeasuredRun *run) {
    const MeasuredStep **steps = measured_match(scratch, flow, run);
    size_t count = 0;
    for (size_t op = 0; steps && op < flow->operators.count; op++)
        count += steps[op] != NULL;
    return count;
}

bool measured_has_costs(const MeasuredRun *run) {
    return run->steps.count && !isnan(run->steps.items[0].cpu_s);
}

double measured_size(const MeasuredRun *run) {
    double rows = 0;
    for (size_t i = 0; i < run->steps.count; i++)
        rows += known_or(run->steps.items[i].rows.written, 0);
    return rows;
}

const MeasuredRun *measured_fullest(const MeasuredRuns *runs) {
    const MeasuredRun *fullest = NULL;
    for (const MeasuredRun *run = runs->items; run != runs->items + runs->count; run++)
        if (run->steps.count && (!fullest || measured_size(run) >= measured_size(fullest)))
            fullest = run;
    return fullest;
}

/* The rows of one run on every edge, worked out from counters that are per step. */
typedef struct {
    const Flow *flow;
    const FlowGraph *graph;
    const MeasuredStep **steps;
    double *carried; /* by edge */
} Counts;

/* A log leaves out the steps that had no rows. */
static double rows_read(const Counts *counts, uint32_t op) {
    return counts->steps[op] ? known_or(counts->steps[op]->rows.read, 0) : 0;
}

static double rows_written(const Counts *counts, uint32_t op) {
    return counts->steps[op] ? known_or(counts->steps[op]->rows.written, 0) : 0;
}

const bool *measured_missing(Arena *scratch, const Flow *flow, const FlowGraph *graph,
                             const MeasuredRun *run) {
    size_t count = flow->operators.count;
    Counts counts = {flow, graph, measured_match(scratch, flow, run), NULL};
    bool *is_missing = ARENA_NEW(scratch, bool, count);
    /* What each operator's inputs wrote, and what its readers read. */
    double *offered = ARENA_NEW(scratch, double, count), *taken = ARENA_NEW(scratch, double, count);
    if (!counts.steps || !is_missing || !offered || !taken)
        return NULL;
    const FlowEdge *end = flow->edges.items + flow->edges.count;
    for (const FlowEdge *edge = flow->edges.items; edge < end; edge++) {
        offered[edge->to] += edge->is_error ? INFINITY : rows_written(&counts, edge->from);
        taken[edge->from] += edge->is_error ? 0 : rows_read(&counts, edge->to);
    }
    for (const FlowEdge *edge = flow->edges.items; edge < end; edge++) {
        double explained = flow->operators.items[edge->from].distributes ? taken[edge->from] : 0;
        is_missing[edge->to] |= !edge->is_error && rows_written(&counts, edge->from) > explained;
        is_missing[edge->from] |= rows_read(&counts, edge->to) > offered[edge->to];
    }
    for (size_t op = 0; op < count; op++)
        is_missing[op] =
            !counts.steps[op] &&
            (is_missing[op] || (measured_has_costs(run) && !has_cost(&flow->operators.items[op])));
    return is_missing;
}

/* Splits what is left of `total` evenly among an operator's edges that are not known yet, if there
 * are at most `max_unknown`. Rows on error edges are not counted as written. */
static void settle(const Counts *counts, bool outputs, uint32_t op, uint32_t max_unknown) {
    FlowGroups groups = outputs ? counts->graph->outputs : counts->graph->inputs;
    double left = outputs ? rows_written(counts, op) : rows_read(counts, op);
    uint32_t unknown = 0;
    for (uint32_t i = 0; i < flow_group_size(groups, op); i++) {
        uint32_t edge = flow_group_item(groups, op, i);
        if (outputs && counts->flow->edges.items[edge].is_error)
            continue;
        left -= known_or(counts->carried[edge], 0);
        unknown += isnan(counts->carried[edge]) != 0;
    }
    for (uint32_t i = 0; unknown && unknown <= max_unknown && i < flow_group_size(groups, op);
         i++) {
        uint32_t edge = flow_group_item(groups, op, i);
        if (isnan(counts->carried[edge]) && !(outputs && counts->flow->edges.items[edge].is_error))
            counts->carried[edge] = fmax(left, 0) / unknown;
    }
}

/* What the counters decide comes first: an edge that is the last unknown one at either end. */
static void count_edges(const Counts *counts) {
    enum {
        ROUNDS = 4
    };
    uint32_t count = (uint32_t)counts->flow->operators.count;
    for (size_t edge = 0; edge < counts->flow->edges.count; edge++)
        counts->carried[edge] = NAN;
    for (int round = 0; round < ROUNDS; round++) {
        for (uint32_t op = 0; op < count; op++)
            settle(counts, false, op, 1);
        for (uint32_t op = 0; op < count; op++)
            settle(counts, true, op,
                   counts->flow->operators.items[op].distributes ? 1 : UINT32_MAX);
    }
    for (uint32_t op = 0; op < count; op++)
        settle(counts, false, op, UINT32_MAX);
}

static bool count_rows(Arena *scratch, const Flow *flow, const FlowGraph *graph,
                       const MeasuredRun *run, Counts *counts) {
    *counts = (Counts){flow, graph, measured_match(scratch, flow, run),
                       ARENA_NEW(scratch, double, flow->edges.count)};
    if (!counts->steps || !counts->carried)
        return false;
    count_edges(counts);
    return true;
}

static double emitted(const Counts *counts, uint32_t op) {
    FlowGroups outputs = counts->graph->outputs;
    double sum = 0, max = 0;
    for (uint32_t i = 0; i < flow_group_size(outputs, op); i++) {
        sum += counts->carried[flow_group_item(outputs, op, i)];
        max = fmax(max, counts->carried[flow_group_item(outputs, op, i)]);
    }
    if (!flow_group_size(outputs, op))
        return rows_written(counts, op);
    return counts->flow->operators.items[op].distributes ? sum : max;
}

/* A source without rows, such as a step that runs a script, works on one record: itself. */
static double records_in(const Counts *counts, uint32_t op) {
    return flow_is_source(counts->graph, op) ? fmax(emitted(counts, op), 1) : rows_read(counts, op);
}

static double records_passed(const Counts *counts, uint32_t op) {
    FlowGroups inputs = counts->graph->inputs;
    if (!has_main_input(counts->flow, counts->graph, op))
        return records_in(counts, op);
    double records = 0;
    for (uint32_t i = 0; i < flow_group_size(inputs, op); i++) {
        uint32_t edge = flow_group_item(inputs, op, i);
        records += counts->flow->edges.items[edge].read_first ? 0 : counts->carried[edge];
    }
    return records;
}

static void fill(double *target, double value, bool replace) {
    if (isfinite(value) && (replace || isnan(*target)))
        *target = value;
}

/* With `replace`, also over what the flow states. */
static bool apply_rows(Flow *flow, const FlowGraph *graph, const MeasuredRun *run, bool replace) {
    Arena scratch = {0};
    Counts counts;
    bool counted = count_rows(&scratch, flow, graph, run, &counts);
    for (uint32_t id = 0; counted && id < flow->operators.count; id++) {
        FlowOperator *op = &flow->operators.items[id];
        double out = emitted(&counts, id);
        if (flow_is_source(graph, id) && (replace || isnan(op->rate_per_s)))
            fill(&op->records, records_in(&counts, id), replace);
        fill(&op->selectivity, out / records_passed(&counts, id), replace);
        for (uint32_t i = 0; i < flow_group_size(graph->outputs, id); i++) {
            uint32_t edge = flow_group_item(graph->outputs, id, i);
            fill(&flow->edges.items[edge].share, counts.carried[edge] / out, replace);
        }
        if (counts.steps[id] && counts.steps[id]->copies && (replace || !op->parallelism))
            op->parallelism = counts.steps[id]->copies;
        if (counts.steps[id] && counts.steps[id]->buffer_records > 0)
            op->traits.buffer_records = counts.steps[id]->buffer_records;
    }
    arena_free(&scratch);
    return counted;
}

/* By one operator, in all runs. */
typedef struct {
    double runs, records, cpu_s, wait_s;
    double warm_up_cpu_s, warm_up_wait_s, closing_cpu_s;
    double copies, copy_s, blocked_s;
    double top_read, even_read; /* by the copy that read most, and by the mean copy */
} Spent;

static bool add_spent(const Flow *flow, const FlowGraph *graph, const MeasuredRun *run,
                      const Calibration *calibration, Spent *spent) {
    double inflation = calibration_cpu_inflation(calibration, run->cores);
    Arena scratch = {0};
    Counts counts;
    bool counted = count_rows(&scratch, flow, graph, run, &counts);
    for (uint32_t op = 0; counted && op < flow->operators.count; op++) {
        const MeasuredStep *step = counts.steps[op];
        if (!step)
            continue;
        spent[op].runs++;
        spent[op].records += records_in(&counts, op);
        spent[op].cpu_s += step->cpu_s / inflation;
        spent[op].wait_s += step->wait_s;
        spent[op].warm_up_cpu_s += step->warm_up_cpu_s / inflation;
        spent[op].warm_up_wait_s += step->warm_up_wait_s;
        spent[op].closing_cpu_s += step->rows.written > 0 ? step->closing_cpu_s / inflation : 0;
        spent[op].copies += step->copies;
        spent[op].copy_s += step->copies * run->elapsed_s;
        spent[op].blocked_s += step->blocked_s;
        spent[op].top_read += step->top_read;
        spent[op].even_read += step->rows.read / MAX(step->copies, 1);
    }
    arena_free(&scratch);
    return counted;
}

/* The agent samples, so a small difference between a step's two halves is chance. */
static double significant_s(double warm_up_s, double total_s, double runs) {
    const double min_part = 0.05, max_part = 0.95, min_s = 0.03;
    bool is_significant = warm_up_s > min_part * total_s && warm_up_s > min_s * runs;
    return is_significant ? fmin(warm_up_s, max_part * total_s) : 0;
}

static bool reads_one_input_first(const Flow *flow, const FlowGraph *graph, uint32_t op) {
    for (uint32_t i = 0; i < flow_group_size(graph->inputs, op); i++)
        if (flow->edges.items[flow_group_item(graph->inputs, op, i)].read_first)
            return true;
    return false;
}

/* Not every slow start is a one-off. A lookup's reference grows with the data, and so does the time
 * that a source's query takes for its first row. */
static void apply_costs(Flow *flow, const FlowGraph *graph, uint32_t id, Spent spent) {
    const double min_unevenness = 1.15, min_closing_s = 0.02;
    FlowOperator *op = &flow->operators.items[id];
    StepProfile *profile = &op->profile;
    if (!(spent.records > 0))
        return;
    bool has_phases = reads_one_input_first(flow, graph, id);
    double cpu_s = 0, wait_s = 0;
    if (isnan(op->cost_s) && !has_phases)
        cpu_s = significant_s(spent.warm_up_cpu_s, spent.cpu_s, spent.runs);
    if (isnan(op->wait_s) && !has_phases && !flow_is_source(graph, id))
        wait_s = significant_s(spent.warm_up_wait_s, spent.wait_s, spent.copies);
    *profile = (StepProfile){.records = spent.records / spent.runs,
                             .warm_up_cpu_s = cpu_s / spent.runs,
                             .warm_up_wait_s = wait_s / fmax(spent.copies, 1)};
    fill(&op->cost_s, (spent.cpu_s - cpu_s) / spent.records, false);
    fill(&op->wait_s, (spent.wait_s - wait_s) / spent.records, false);
    fill(&profile->blocked_part, fmin(spent.blocked_s / spent.copy_s, 1), spent.copy_s > 0);
    /* A script may hold its rows back, which no file shows. */
    op->blocking |= spent.closing_cpu_s > min_closing_s * spent.runs;
    if (op->blocking && spent.closing_cpu_s > 0)
        profile->closing_part = fmin(spent.closing_cpu_s / (spent.cpu_s - cpu_s), 1);
    if (spent.top_read > min_unevenness * spent.even_read + spent.runs)
        profile->top_share = spent.top_read / spent.records;
}

bool measured_apply(Flow *flow, const FlowGraph *graph, const Calibration *calibration) {
    const MeasuredRun *runs = flow->runs.items, *fullest = measured_fullest(&flow->runs);
    Arena scratch = {0};
    Spent *spent = ARENA_NEW(&scratch, Spent, flow->operators.count);
    bool added = spent && (!fullest || apply_rows(flow, graph, fullest, false));
    for (size_t i = 0; added && i < flow->runs.count; i++)
        added =
            !measured_has_costs(&runs[i]) || add_spent(flow, graph, &runs[i], calibration, spent);
    for (uint32_t id = 0; added && id < flow->operators.count; id++)
        apply_costs(flow, graph, id, spent[id]);
    arena_free(&scratch);
    return added;
}

bool measured_reenact(Arena *arena, const Flow *flow, const FlowGraph *graph,
                      const MeasuredRun *run, Flow *copy, Error *error) {
    if (!flow_copy(arena, flow, copy) || (run->steps.count && !apply_rows(copy, graph, run, true)))
        return error_no_memory(error);
    if (!run->steps.count && !isnan(run->records)) {
        uint32_t source = flow_only_source(flow, graph);
        if (source == NO_ID)
            return error_set(error,
                             "a measured run gives records, but the flow has several sources");
        copy->operators.items[source].records = run->records;
    }
    if (!copy->machines.count &&
        !ARRAY_PUSH(arena, copy->machines, (FlowMachine){.name = "", .speed = 1, .share = 1}))
        return error_no_memory(error);
    for (size_t i = 0; i < copy->machines.count; i++)
        copy->machines.items[i].cores = run->cores;
    return true;
}
