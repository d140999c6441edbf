#include "analysis/learned/examples.h"

#include "base/rank.h"

static const double usual_stiffness = 0.5;
static const double misfit_scale = 0.15, far_misfit = 0.5, busy_cores_scale = 0.3;
/* Of the runs that keep up, few fall short by more than so many times the median. */
static const double shortfall_spread = 4;

enum {
    MOST_EXAMPLES_FITTED = 2000,
    MOST_SWEEPS = 4 /* at each size of step */
};

/* Where even the runs that keep up are measured a little short of their rate, as by a source's
 * metrics, a small shortfall tells nothing of the capacity. */
static double least_kept_share(const Example *examples, size_t count, Arena *scratch) {
    Numbers shares = {0};
    for (const Example *example = examples; example < examples + count; example++)
        if (!falls_behind(example->run->throughput_per_s, example->query.rate_per_s))
            ARRAY_PUSH(scratch, shares,
                       fmin(example->run->throughput_per_s / example->query.rate_per_s, 1));
    return KEPT_SHARE - shortfall_spread * (1 - known_or(quantile_of(&shares, 0.5), 1));
}

bool examples_of_runs(Arena *arena, const QueryRuns *runs, const Vocabulary *vocabulary,
                      Examples *examples, Error *error) {
    size_t first = examples->count;
    for (const QueryRun *run = runs->items; run && run < runs->items + runs->count; run++) {
        Example example = {.run = run};
        if (run->failure)
            continue;
        if (!query_of_flow(arena, run->flow, vocabulary, &example.query, error))
            return error_prefix(error, "query %s", run->query);
        example.query.latency_kind = run->latency_kind;
        example.estimate.operators = ARENA_NEW(arena, OperatorEstimate, example.query.count);
        if (!example.estimate.operators || !ARRAY_PUSH(arena, *examples, example))
            return error_no_memory(error);
    }
    if (examples->count == first)
        return true;
    double least_share = least_kept_share(examples->items + first, examples->count - first, arena);
    for (size_t i = first; i < examples->count; i++) {
        Example *example = &examples->items[i];
        example->outcome = outcome_of(example->run, example->query.rate_per_s, least_share);
    }
    return !arena->exhausted || error_no_memory(error);
}

/* The tasks' CPU time shows the costs in runs that are far from their capacity too. */
static double misfit(const Examples *examples, const EngineCosts *costs) {
    size_t stride = 1 + examples->count / MOST_EXAMPLES_FITTED;
    double loss = 0;
    for (size_t i = 0; i < examples->count; i += stride) {
        Example *example = &examples->items[i];
        estimate_query(&example->query, costs, &example->estimate);
        /* Its growth slows, so that a run which nothing explains cannot drag the costs along. */
        Distribution distribution = distribution_of(&example->estimate, example->answer);
        loss += log1p(distribution_misfit(distribution, &example->outcome) / far_misfit) *
                far_misfit / misfit_scale;
        if (!example->outcome.fell_behind && example->run->busy_cores > 0)
            loss += fabs(log(example->estimate.task_cores / example->run->busy_cores)) /
                    busy_cores_scale;
    }
    return loss;
}

static double strain(const CostMove *moves, int count, const EngineCosts *start,
                     const EngineCosts *costs) {
    double loss = 0;
    for (const CostMove *move = moves; move < moves + count; move++) {
        int first = __builtin_ctzll(move->costs);
        if (start->of[first] > 0)
            loss += move->stiffness * pow(log(costs->of[first] / start->of[first]), 2);
    }
    return loss;
}

void costs_scale(EngineCosts *costs, CostSet some, double factor) {
    for (int i = 0; i < COST_COUNT; i++)
        costs->of[i] *= some >> i & 1 ? factor : 1;
}

/* A search along one move at a time, in ever smaller steps: the estimate has kinks. */
void fit_costs(const Examples *examples, const CostMove *moves, int count, double widest_step,
               const EngineCosts *start, EngineCosts *costs) {
    static const double steps[] = {200, 30, 4, 2, 1.4, 1.18, 1.08, 1.04};
    double least = misfit(examples, costs) + strain(moves, count, start, costs);
    for (size_t step = 0; step < COUNT_OF(steps); step++) {
        double before = steps[step] <= widest_step ? INFINITY : 0;
        for (int sweep = 0; sweep < MOST_SWEEPS && least < before; sweep++) {
            before = least;
            for (int at = 0; at < 2 * count; at++) {
                EngineCosts tried = *costs;
                costs_scale(&tried, moves[at / 2].costs, at % 2 ? 1 / steps[step] : steps[step]);
                double loss = misfit(examples, &tried) + strain(moves, count, start, &tried);
                if (loss < least) {
                    least = loss;
                    *costs = tried;
                    at |= 1;
                }
            }
        }
    }
    for (size_t i = 0; i < examples->count; i++)
        estimate_query(&examples->items[i].query, costs, &examples->items[i].estimate);
}

void fit_engine_costs(const Examples *examples, EngineCosts *costs) {
    CostMove moves[COST_COUNT];
    for (int i = 0; i < COST_COUNT; i++)
        moves[i] = (CostMove){UINT64_C(1) << i, usual_stiffness};
    const EngineCosts start = *costs;
    fit_costs(examples, moves, COST_COUNT, 4, &start, costs);
}
