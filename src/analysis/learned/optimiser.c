#include "analysis/learned/optimiser.h"

#include "base/names.h"

/* The work that a search may do, in operators looked at. */
enum {
    ANALYTIC_BUDGET = 3000000,
    NETWORK_BUDGET = 20000,
    SWEEP_BUDGET = 8000
};

static const double skipping_work = 0.01; /* of looking at an operator */

/* Twice the instances must gain about 2%, or a search would chase the model's own noise. */
static const double instance_price = 0.03;
/* For each thing that is too busy, so that relieving one of two counts. */
static const double overload_price = 0.1;

typedef struct {
    Predictor *predictor;
    Query *query;
    const Objective *objective;
    uint32_t *ties;  /* operators with the same number scale together */
    uint32_t *best;  /* parallelism */
    uint32_t *extra; /* in a sweep: of each tie's first operator, the instances above its floor */
    uint32_t *floors;
    bool *is_moved;
    double *loads; /* of each tie's busiest chain at the best; above 1 it is too busy */
    Grade grade;   /* of the best */
    double budget;
} ParallelismSearch;

bool objective_sustains_rate(const Objective *objective, const Query *query,
                             const QueryPrediction *prediction) {
    return prediction->capacity_per_s.low * objective->utilization >= query->rate_per_s;
}

static double cautious_latency_s(const QueryPrediction *prediction) {
    return prediction_latency_s(prediction, 0).high;
}

static bool meets_latency(const Objective *objective, const QueryPrediction *prediction) {
    return !(objective->latency_s > 0) || cautious_latency_s(prediction) <= objective->latency_s;
}

bool objective_is_met(const Objective *objective, const Query *query,
                      const QueryPrediction *prediction) {
    return objective_sustains_rate(objective, query, prediction) &&
           meets_latency(objective, prediction);
}

/* Of the cores and the network, which no operator has to itself. */
static double shared_utilization(const Estimate *estimate) {
    return fmax(estimate->core_utilization, estimate->network_utilization);
}

double objective_shared_load(const Objective *objective, const Query *query,
                             const QueryPrediction *prediction) {
    double load = query->rate_per_s / (prediction->capacity_per_s.low * objective->utilization);
    return load * shared_utilization(&prediction->estimate) / prediction->estimate.utilization;
}

/* Turns a chain's utilization into a load. It need take no more than the cores let through. */
static double load_factor(const ParallelismSearch *search, const QueryPrediction *prediction) {
    return fmin(objective_shared_load(search->objective, search->query, prediction), 1) /
           shared_utilization(&prediction->estimate);
}

static double excess(double load) {
    return load > 1 ? overload_price + log(load) : 0;
}

static Grade grade_of(const ParallelismSearch *search, const QueryPrediction *prediction) {
    const Objective *objective = search->objective;
    const Estimate *estimate = &prediction->estimate;
    double instances = query_instances(search->query),
           log_latency = log(prediction->distribution.latency_s);
    if (objective_is_met(objective, search->query, prediction)) {
        double weight = objective->latency_weight;
        return (Grade){true, isnan(weight)
                                 ? instances + 0.01 * log_latency
                                 : weight * log_latency -
                                       (1 - weight) * prediction->distribution.log_headroom +
                                       instance_price * log(instances)};
    }
    double factor = load_factor(search, prediction);
    double overload = excess(objective_shared_load(objective, search->query, prediction));
    for (uint32_t i = 0; i < search->query->count; i++)
        overload += estimate->operators[i].head == i
                        ? excess(factor * estimate->operators[i].utilization)
                        : 0;
    double lateness = meets_latency(objective, prediction)
                          ? 0
                          : log(cautious_latency_s(prediction) / objective->latency_s);
    return (Grade){false, 10 * overload + lateness + instance_price * log(instances)};
}

/* Keeps the query's parallelism if it is the best so far, and else restores the best. */
static bool judge(ParallelismSearch *search) {
    Query *query = search->query;
    QueryPrediction prediction;
    search->budget -= query->count;
    if (!predictor_ask(search->predictor, query, &prediction)) {
        search->budget = 0;
        return false;
    }
    Grade grade = grade_of(search, &prediction);
    bool is_better = grade_beats(grade, search->grade, 1e-9);
    for (uint32_t i = 0; i < query->count; i++) {
        if (is_better) {
            search->best[i] = query->operators[i].parallelism;
            search->loads[i] =
                load_factor(search, &prediction) * prediction.estimate.operators[i].utilization;
            search->loads[search->ties[i]] = fmax(search->loads[search->ties[i]], search->loads[i]);
        }
        query->operators[i].parallelism = search->best[i];
    }
    if (is_better)
        search->grade = grade;
    return is_better;
}

/* True if that is not the best's. */
static bool set_degree(ParallelismSearch *search, uint32_t op, double degree) {
    uint32_t *parallelism = &search->query->operators[op].parallelism;
    *parallelism =
        (uint32_t)CLAMP(degree, search->objective->least[op], search->objective->most[op]);
    return *parallelism != search->best[op];
}

static bool try_degree(ParallelismSearch *search, double degree) {
    bool differs = false;
    for (uint32_t i = 0; search->budget > 0 && i < search->query->count; i++)
        if (search->is_moved[search->ties[i]])
            differs |= set_degree(search, i, degree);
    return differs && judge(search);
}

/* All that are too busy at once, since a long query has no budget for them one by one. */
static bool relieve(ParallelismSearch *search) {
    bool differs = false;
    for (uint32_t i = 0; search->budget > 0 && i < search->query->count; i++) {
        double load = search->loads[search->ties[i]];
        if (load > 1 + 1e-9)
            differs |= set_degree(search, i, ceil(search->best[i] * load));
    }
    return differs && judge(search);
}

/* Instances that do not go round the workers evenly all pile up on the first ones. */
static bool spread(ParallelismSearch *search, uint32_t rounds) {
    double workers = search->query->workers;
    bool differs = false;
    for (uint32_t i = 0; search->budget > 0 && i < search->query->count; i++)
        differs |= set_degree(search, i, ceil(search->best[i] / workers) * workers * rounds);
    return differs && judge(search);
}

/* More instances never serve an objective for the fewest that is met already. */
static bool wants_only_fewer(const ParallelismSearch *search) {
    return search->grade.is_met && isnan(search->objective->latency_weight);
}

/* Marks the operator, or with `whole_chain` also those after it that take its records one to one.
 * False if that adds nothing. */
static bool mark_move(ParallelismSearch *search, uint32_t first, bool whole_chain) {
    const Query *query = search->query;
    bool adds = !whole_chain;
    memset(search->is_moved, 0, query->count * sizeof *search->is_moved);
    search->is_moved[search->ties[first]] = true;
    for (uint32_t i = first + 1; whole_chain && i < query->count; i++) {
        const QueryOperator *op = &query->operators[i];
        if (op->logic.partitioning == PARTITIONING_FORWARD && op->input_count == 1 &&
            search->is_moved[search->ties[op->inputs[0].from]] &&
            !search->is_moved[search->ties[i]])
            adds = search->is_moved[search->ties[i]] = true;
    }
    return adds;
}

/* A step of 2 gets past a degree that shares key groups badly, or that chains two busy operators.
 */
static bool improve(ParallelismSearch *search, uint32_t op) {
    const QueryOperator *own = &search->query->operators[op];
    double now = search->best[op];
    double degrees[] = {ceil(now * search->loads[op]),
                        floor(now / 2),
                        floor(now * 0.9),
                        now - 1,
                        now - 2,
                        now + 1,
                        now + 2,
                        ceil(now * 1.2),
                        now * 2,
                        own->input_count ? search->best[own->inputs[0].from] : now};
    for (size_t i = 0; i < COUNT_OF(degrees); i++) {
        bool is_skipped = wants_only_fewer(search) && degrees[i] > now;
        degrees[i] = fmax(degrees[i], 1);
        for (size_t earlier = 0; earlier < i; earlier++)
            is_skipped |= degrees[earlier] == degrees[i];
        if (!is_skipped && try_degree(search, degrees[i]))
            return true;
    }
    return false;
}

static void descend(ParallelismSearch *search, double budget) {
    search->budget = budget;
    search->grade = (Grade){false, INFINITY};
    judge(search);
    for (bool improved = true; improved && search->budget > 0;) {
        improved = false;
        while (!wants_only_fewer(search) &&
               (relieve(search) || spread(search, 1) || spread(search, 2)))
            improved = true;
        for (int whole_chain = 0; whole_chain < 2; whole_chain++)
            for (uint32_t op = 0; op < search->query->count; op++)
                if (search->ties[op] == op && mark_move(search, op, whole_chain))
                    improved |= improve(search, op);
    }
}

/* Counts `extra` up as an odometer does, through all readings whose sum is at most `limit`. */
static bool turn_extra(ParallelismSearch *search, uint32_t limit, uint32_t *sum) {
    for (uint32_t i = 0; i < search->query->count; i++) {
        if (search->ties[i] == i && *sum < limit &&
            search->floors[i] + search->extra[i] < search->objective->most[i]) {
            search->extra[i]++;
            ++*sum;
            return true;
        }
        *sum -= search->extra[i];
        search->extra[i] = 0;
    }
    return false;
}

/* Tries the sizes that lie `steps` above the floors. False if none could be the best. */
static bool sweep_level(ParallelismSearch *search, uint32_t steps) {
    bool has_tried = false;
    uint32_t sum = 0;
    memset(search->extra, 0, search->query->count * sizeof *search->extra);
    do {
        double change = 0;
        for (uint32_t i = 0; i < search->query->count; i++)
            change += (double)search->floors[i] + search->extra[search->ties[i]] - search->best[i];
        if (sum < steps || (change >= 0 && wants_only_fewer(search))) {
            search->budget -= skipping_work * search->query->count;
            continue;
        }
        for (uint32_t i = 0; i < search->query->count; i++)
            set_degree(search, i, search->floors[i] + search->extra[search->ties[i]]);
        judge(search);
        has_tried = true;
    } while (search->budget > 0 && turn_extra(search, steps, &sum));
    return has_tried;
}

static void sweep(ParallelismSearch *search) {
    search->budget = SWEEP_BUDGET;
    for (uint32_t steps = 0; search->budget > 0 && sweep_level(search, steps);)
        steps++;
}

/* One that has no choice follows no other. */
static void tie_operators(Arena *scratch, ParallelismSearch *search) {
    Names names = {0};
    IdArray firsts = {0};
    for (uint32_t i = 0; i < search->query->count; i++) {
        const char *name = search->query->operators[i].logic.scales_with;
        uint32_t group = name && search->objective->least[i] < search->objective->most[i]
                             ? names_intern(scratch, &names, slice_of(name))
                             : NO_ID;
        if (group == firsts.count)
            ARRAY_PUSH(scratch, firsts, i);
        search->ties[i] = group < firsts.count ? firsts.items[group] : i;
    }
}

/* What each operator's declared costs alone need, or the neediest's that it is tied to. */
static void find_floors(ParallelismSearch *search) {
    const Query *query = search->query;
    const Objective *objective = search->objective;
    for (uint32_t i = 0; i < query->count; i++) {
        const QueryOperator *op = &query->operators[i];
        double busy = op->in_per_s * (op->cost_s / query->slowest_speed + op->wait_s);
        double needed =
            CLAMP(ceil(busy / objective->utilization), objective->least[i], objective->most[i]);
        search->floors[search->ties[i]] = MAX(search->floors[search->ties[i]], (uint32_t)needed);
    }
    for (uint32_t i = 0; i < query->count; i++)
        search->floors[i] = search->floors[search->ties[i]];
}

static void run_search(ParallelismSearch *search) {
    size_t size = search->query->count * sizeof(uint32_t);
    find_floors(search);
    memcpy(search->best, search->floors, size);
    for (uint32_t i = 0; i < search->query->count; i++)
        set_degree(search, i, search->best[i]);
    search->predictor->is_analytic = true;
    descend(search, ANALYTIC_BUDGET);
    search->predictor->is_analytic = false;
    descend(search, NETWORK_BUDGET);
    Grade descended = search->grade;
    sweep(search);
    /* A model may have learned that declared costs are too high. */
    if (memcmp(search->floors, search->objective->least, size) != 0) {
        memcpy(search->floors, search->objective->least, size);
        sweep(search);
    }
    if (search->grade.cost != descended.cost)
        descend(search, SWEEP_BUDGET);
}

bool optimise_parallelism(Predictor *predictor, Query *query, const Objective *objective,
                          Grade *grade) {
    Arena scratch = {0};
    ParallelismSearch search = {.predictor = predictor,
                                .query = query,
                                .objective = objective,
                                .ties = ARENA_NEW(&scratch, uint32_t, query->count),
                                .best = ARENA_NEW(&scratch, uint32_t, query->count),
                                .extra = ARENA_NEW(&scratch, uint32_t, query->count),
                                .floors = ARENA_NEW(&scratch, uint32_t, query->count),
                                .is_moved = ARENA_NEW(&scratch, bool, query->count),
                                .loads = ARENA_NEW(&scratch, double, query->count)};
    if (search.ties && search.best && search.extra && search.floors && search.is_moved &&
        search.loads) {
        tie_operators(&scratch, &search);
        run_search(&search);
    }
    *grade = search.grade;
    bool optimised = !scratch.exhausted && !predictor->arena->exhausted;
    arena_free(&scratch);
    return optimised;
}
