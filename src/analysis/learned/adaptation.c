#include "analysis/learned/adaptation.h"

#include "base/names.h"
#include "base/rank.h"

#define COST_BIT(cost) (UINT64_C(1) << (cost))

enum {
    ROUNDS = 3
};

/* Those that are time on a core. */
static const CostSet work_costs =
    (COST_BIT(COST_OTHER_SHARE) - 1) | COST_BIT(COST_FIELD) | COST_BIT(COST_BYTE) |
    COST_BIT(COST_STATE_FIELD) | COST_BIT(COST_STATE_MISS) | COST_BIT(COST_KEPT_BYTE) |
    COST_BIT(COST_TIMESTAMP) | COST_BIT(COST_DISK_STATE) | COST_BIT(COST_DISK_BYTE) |
    COST_BIT(COST_DISK_FIRING) | COST_BIT(COST_CHECKPOINT) | COST_BIT(COST_CHECKPOINT_ENTRY) |
    COST_BIT(COST_SQL_FIELD);

/* Below this, busy time is mostly that of waking up. */
static const double least_busy = 0.05, least_per_s = 10000;

/* The network's answers follow the estimates, so the two take turns. */
bool adapt_to_runs(Arena *arena, const Examples *examples, Model *model) {
    /* Sources and sinks of a real cluster add a delay that the query job's do not. */
    const CostMove moves[] = {
        {work_costs, 0.5}, {COST_BIT(COST_LEAST_LATENCY), 0.05}, {COST_BIT(COST_BUFFER_SHARE), 2}};
    const EngineCosts start = model->facts.costs;
    Predictor predictor = {.arena = arena, .model = model};
    for (int round = 0; round <= ROUNDS; round++) {
        for (Example *one = examples->items; one < examples->items + examples->count; one++) {
            QueryPrediction prediction;
            if (!predictor_ask(&predictor, &one->query, &prediction))
                return false;
            memcpy(one->answer, prediction.answer, sizeof one->answer);
        }
        if (round < ROUNDS)
            fit_costs(examples, moves, COUNT_OF(moves), INFINITY, &start, &model->facts.costs);
    }
    return true;
}

/* Of an operator with its own thread that only passes records on, for each that it takes. */
static double engine_cost_s(Arena *arena, const HistorySample *sample, const Vocabulary *vocabulary,
                            const EngineCosts *costs) {
    Flow flow = {0};
    Error *ignored = &(Error){0};
    for (uint32_t i = 0; i < 3; i++) {
        FlowOperator *op = flow_add_operator(arena, &flow, slice_of(""), ignored);
        if (!op || (i && !flow_add_edge(arena, &flow, i - 1, i, ignored)))
            return NAN;
        op->logic.starts_chain = true;
    }
    flow.operators.items[0].rate_per_s = sample->in_per_s / sample->parallelism;
    flow.operators.items[1].selectivity = known_or(sample->out_per_s, 0) / sample->in_per_s;
    Query query;
    OperatorEstimate operators[3];
    Estimate estimate = {.operators = operators};
    if (!ARRAY_PUSH(arena, flow.machines, (FlowMachine){.cores = 1, .speed = 1}) ||
        !query_of_flow(arena, &flow, vocabulary, &query, ignored))
        return NAN;
    estimate_query(&query, costs, &estimate);
    return operators[1].cores / query.rate_per_s;
}

static double least_ratio(Arena *arena, const HistoryPage *history, const Vocabulary *vocabulary,
                          const EngineCosts *costs) {
    Names operators = {0};
    ARRAY(Numbers) ratios = {0};
    for (size_t i = 0; i < history->samples.count && !arena->exhausted; i++) {
        const HistorySample *sample = &history->samples.items[i];
        if (!(sample->busy >= least_busy && sample->true_rate > 0 && sample->parallelism &&
              sample->in_per_s >= least_per_s * sample->parallelism))
            continue;
        const char *name = arena_printf(arena, "%s\n%s", sample->job_name, sample->operator_name);
        uint32_t id = names_intern(arena, &operators, slice_of(name));
        double ratio = 1 / sample->true_rate / engine_cost_s(arena, sample, vocabulary, costs);
        if (id == ratios.count)
            ARRAY_PUSH(arena, ratios, (Numbers){0});
        if (id < ratios.count && ratio > 0)
            ARRAY_PUSH(arena, ratios.items[id], ratio);
    }
    double least = INFINITY;
    for (size_t i = 0; i < ratios.count; i++)
        least = fmin(least, quantile_of(&ratios.items[i], 0.5));
    return least;
}

bool adapt_to_history(const HistoryPage *history, const Vocabulary *vocabulary, Model *model,
                      Error *error) {
    Arena scratch = {0};
    double ratio = least_ratio(&scratch, history, vocabulary, &model->facts.costs);
    bool is_exhausted = scratch.exhausted;
    arena_free(&scratch);
    if (is_exhausted)
        return error_no_memory(error);
    if (!(ratio <= UNSEEN_ENGINE_FACTOR))
        return error_set(error,
                         "its operators are nearly idle, or busy with their own code, so they do "
                         "not show what %s itself costs; make a run with weir model collect",
                         vocabulary->engine);
    costs_scale(&model->facts.costs, work_costs, ratio);
    return true;
}
