#include "analysis/learned/model.h"

#include "base/units.h"

#include <stdlib.h>

/* On public clusters that the model had not seen, the time outside of windows was from so many
 * times the predicted to so many; see the model card. */
static const double unseen_transit_factors[2] = {0.7, 3};
enum {
    HARDWARE_EXTENTS = 1 << EXTENT_CORES | 1 << EXTENT_WORKERS | 1 << EXTENT_SPEED,
    SIZE_EXTENTS = HARDWARE_EXTENTS | 1 << EXTENT_RATE | 1 << EXTENT_PARALLELISM
};

typedef enum {
    SHOWN_AS_NUMBER,
    SHOWN_AS_TIME,
    SHOWN_AS_RATE
} ExtentUnit;

/* A query is inside while it is within `slack` times the least and the most of training. Where
 * less is only simpler, the least does not count. */
static const struct {
    const char *name;
    double slack;
    ExtentUnit unit;
    bool has_least;
} extents_known[EXTENT_COUNT] = {
    [EXTENT_CORES] = {"cores", 1, SHOWN_AS_NUMBER, true},
    [EXTENT_WORKERS] = {NULL, 1, SHOWN_AS_NUMBER, true},
    [EXTENT_SPEED] = {"speed", 1.1, SHOWN_AS_NUMBER, true},
    [EXTENT_RATE] = {"rate", 1.5, SHOWN_AS_RATE, true},
    [EXTENT_PARALLELISM] = {"parallelism", 1.5, SHOWN_AS_NUMBER, false},
    [EXTENT_TIME_WINDOW] = {"time window", 1.5, SHOWN_AS_TIME, false},
    [EXTENT_COUNT_WINDOW] = {"count window", 1.5, SHOWN_AS_NUMBER, false},
    [EXTENT_OVERLAP] = {"windows for each record", 1.5, SHOWN_AS_NUMBER, false},
    [EXTENT_RECORD_BYTES] = {"bytes in a record", 1.5, SHOWN_AS_NUMBER, false},
    [EXTENT_DECLARED_COST] = {"cost and wait of a record", 1.5, SHOWN_AS_TIME, false},
    [EXTENT_BUFFER_TIMEOUT] = {"buffer timeout", 1.5, SHOWN_AS_TIME, true},
    [EXTENT_TIMEOUT_OVER_WINDOW] = {"buffer timeout over window", 1.5, SHOWN_AS_NUMBER, false},
    [EXTENT_LOAD] = {"load over capacity", 1.5, SHOWN_AS_NUMBER, false},
    [EXTENT_UNBOUNDED_JOINS] = {"joins without a window", 1, SHOWN_AS_NUMBER, false},
    [EXTENT_BROADCASTS] = {"broadcasts", 1, SHOWN_AS_NUMBER, false},
    [EXTENT_SQL] = {"operators in SQL", 1e9, SHOWN_AS_NUMBER, false},
    [EXTENT_DISK_STATE] = {"entries of state on disk", 1.5, SHOWN_AS_NUMBER, false},
};

static void raise_to(double *most, double value) {
    *most = fmax(*most, value);
}

void query_extents(const Query *query, const Estimate *estimate, double extents[EXTENT_COUNT]) {
    memset(extents, 0, EXTENT_COUNT * sizeof *extents);
    extents[EXTENT_CORES] = query->cores;
    extents[EXTENT_WORKERS] = query->workers;
    extents[EXTENT_RATE] = query->rate_per_s;
    extents[EXTENT_BUFFER_TIMEOUT] = query->buffer_timeout_s;
    extents[EXTENT_LOAD] = estimate->utilization;
    for (size_t i = 0; i < query->machines.count; i++)
        raise_to(&extents[EXTENT_SPEED], query->machines.items[i].speed);
    for (const QueryOperator *op = query->operators; op < query->operators + query->count; op++) {
        raise_to(&extents[EXTENT_PARALLELISM], op->parallelism);
        raise_to(&extents[op->logic.counts_records ? EXTENT_COUNT_WINDOW : EXTENT_TIME_WINDOW],
                 op->logic.window);
        raise_to(&extents[EXTENT_TIMEOUT_OVER_WINDOW],
                 has_time_window(op) ? query->buffer_timeout_s / op->logic.window : 0);
        raise_to(&extents[EXTENT_OVERLAP], window_overlap(op));
        raise_to(&extents[EXTENT_RECORD_BYTES], op->record_bytes);
        raise_to(&extents[EXTENT_DECLARED_COST], op->cost_s + op->wait_s);
        extents[EXTENT_UNBOUNDED_JOINS] += op->logic.kind == KIND_JOIN && !(op->logic.window > 0);
        extents[EXTENT_SQL] += query->is_sql;
        extents[EXTENT_DISK_STATE] += query->settings.has_state_on_disk *
                                      estimate->operators[op - query->operators].state_entries;
        extents[EXTENT_BROADCASTS] += op->logic.partitioning == PARTITIONING_BROADCAST;
    }
}

static const char *amount_text(Arena *arena, ExtentUnit unit, double value) {
    if (unit == SHOWN_AS_NUMBER && value < 100)
        return arena_printf(arena, "%.3g", value);
    ShortText text = (unit == SHOWN_AS_TIME   ? seconds_text
                      : unit == SHOWN_AS_RATE ? per_second_text
                                              : count_text)(value);
    return arena_copy(arena, slice_of(text.text));
}

const char *extent_text(Arena *arena, const Model *model, const Query *query, QueryExtent extent,
                        double value) {
    ExtentUnit unit = extents_known[extent].unit;
    bool is_above = value > model->facts.most[extent];
    return arena_printf(
        arena, "%s: %s (it saw at %s %s)",
        extent == EXTENT_WORKERS ? arena_printf(arena, "%ss", query->vocabulary->worker)
                                 : extents_known[extent].name,
        amount_text(arena, unit, value), is_above ? "most" : "least",
        amount_text(arena, unit, (is_above ? model->facts.most : model->facts.least)[extent]));
}

static uint32_t find_extents_outside(const ModelFacts *facts, const Query *query,
                                     const Estimate *estimate) {
    double extents[EXTENT_COUNT];
    uint32_t outside = 0;
    query_extents(query, estimate, extents);
    for (QueryExtent extent = 0; extent < EXTENT_COUNT; extent++) {
        double slack = extents_known[extent].slack;
        if (extents[extent] > facts->most[extent] * slack ||
            (extents_known[extent].has_least && extents[extent] < facts->least[extent] / slack))
            outside |= 1U << extent;
    }
    /* A speed only turns work into a load. */
    return outside & ~(facts->sees_only_loads ? 1U << EXTENT_SPEED : 0);
}

void answer_trust(float *answer, const double trust[2]) {
    answer[ANSWER_CAPACITY] *= (float)trust[ANSWER_CAPACITY];
    answer[ANSWER_LATENCY] *= (float)trust[ANSWER_LATENCY];
}

static bool ask_members(Predictor *predictor, const Query *query, const Estimate *estimate,
                        float *answer) {
    const Model *model = predictor->model;
    const CellGraph *graph = &predictor->graph;
    predictor->batch.arena = predictor->arena;
    if (!cells_build(predictor->arena, query, estimate, model->facts.is_flat != 0,
                     &predictor->graph) ||
        !batch_arrange(&predictor->batch, &graph, 1))
        return false;
    cells_scale(&predictor->graph, &model->scaling);
    for (size_t member = 0; member < MEMBER_COUNT; member++) {
        batch_forward(&predictor->batch, model->weights + member * network_weight_count());
        for (int part = 0; part < ANSWER_COUNT; part++)
            answer[part] += batch_answer(&predictor->batch, 0)[part] / MEMBER_COUNT;
    }
    answer_trust(answer, model->facts.trust);
    return true;
}

static Bounded range_around(double value, double scale, const double bounds[2]) {
    return (Bounded){value * exp(scale * bounds[0]), value, value * exp(scale * bounds[1])};
}

/* The errors of training grow with the latency, but the time in a lone window is arithmetic. Behind
 * another window, it depends on how their ends fall. */
static double sure_latency_s(const ModelFacts *facts, const Query *query,
                             const Estimate *estimate) {
    uint32_t windows = 0;
    for (uint32_t i = 0; i < query->count; i++)
        windows += query->operators[i].logic.window > 0;
    double window_s = estimate->latency_s - estimate->transit_s;
    return windows == 1 ? fmax(window_s - facts->most[EXTENT_TIME_WINDOW], 0) : 0;
}

bool predictor_ask(Predictor *predictor, const Query *query, QueryPrediction *prediction) {
    const ModelFacts *facts = &predictor->model->facts;
    if (!ARRAY_RESERVE(predictor->arena, predictor->operators, query->count))
        return false;
    prediction->estimate.operators = predictor->operators.items;
    estimate_query(query, &facts->costs, &prediction->estimate);
    prediction->extents_outside = find_extents_outside(facts, query, &prediction->estimate);
    uint32_t carried = facts->sees_only_loads ? SIZE_EXTENTS : 0;
    bool is_learned = prediction->is_learned =
        !predictor->is_analytic && !(prediction->extents_outside & ~carried) && !query->is_measured;
    float *answer = memset(prediction->answer, 0, sizeof prediction->answer);
    if (is_learned && !ask_members(predictor, query, &prediction->estimate, answer))
        return false;
    prediction->distribution = distribution_of(&prediction->estimate, answer);
    prediction->bounds = is_learned ? &facts->learned_bounds : &facts->analytic_bounds;
    prediction->capacity_per_s =
        range_around(query->rate_per_s * exp(prediction->distribution.log_headroom),
                     prediction->distribution.capacity_scale, prediction->bounds->capacity);
    prediction->sure_s = sure_latency_s(facts, query, &prediction->estimate);
    prediction->unseen_transit_s =
        prediction->extents_outside & HARDWARE_EXTENTS ? prediction->estimate.transit_s : 0;
    Bounded *capacity = &prediction->capacity_per_s;
    if (query->is_measured) {
        capacity->low = capacity->high = capacity->value;
    } else if (prediction->extents_outside) {
        const Estimate *estimate = &prediction->estimate;
        double slow = utilization_with_engine(query, estimate, UNSEEN_ENGINE_FACTOR);
        double quick = utilization_with_engine(query, estimate, 1 / UNSEEN_ENGINE_FACTOR);
        capacity->low = fmin(capacity->low, query->rate_per_s / slow);
        capacity->high = fmax(capacity->high, query->rate_per_s / quick);
    }
    return true;
}

Bounded prediction_latency_s(const QueryPrediction *prediction, double horizon_s) {
    double value_s = distribution_latency_s(prediction->distribution, horizon_s);
    double sure_s = fmin(prediction->sure_s, value_s);
    Bounded latency = range_around(value_s - sure_s, prediction->distribution.latency_scale,
                                   prediction->bounds->latency);
    latency = (Bounded){sure_s + latency.low, value_s, sure_s + latency.high};
    latency.low = fmin(
        latency.low,
        fmax(latency.value - (1 - unseen_transit_factors[0]) * prediction->unseen_transit_s, 0));
    latency.high = fmax(latency.high, latency.value + (unseen_transit_factors[1] - 1) *
                                                          prediction->unseen_transit_s);
    return latency;
}

uint64_t query_hash(const char *query) {
    uint64_t hash = 0;
    for (; *query; query++)
        hash = random_mix(hash + 1 + (unsigned char)*query);
    return hash;
}

static int compare_hashes(const void *one, const void *other) {
    return COMPARE(*(const uint64_t *)one, *(const uint64_t *)other);
}

bool model_has_seen(const Model *model, const char *query) {
    uint64_t hash = query_hash(query);
    return model->queries.count &&
           bsearch(&hash, model->queries.items, model->queries.count, sizeof hash, compare_hashes);
}

void model_sort_queries(Model *model) {
    uint64_t *hashes = model->queries.items;
    size_t kept = 0;
    qsort(hashes, model->queries.count, sizeof *hashes, compare_hashes);
    for (size_t i = 0; i < model->queries.count; i++)
        if (!kept || hashes[kept - 1] != hashes[i])
            hashes[kept++] = hashes[i];
    model->queries.count = kept;
}
