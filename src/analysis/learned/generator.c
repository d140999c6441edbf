#include "analysis/learned/generator.h"

#include "analysis/learned/estimate.h"
#include "analysis/learned/shapes.h"

enum {
    MOST_ATTEMPTS = 5000
};

const char *const enumeration_names[ENUMERATION_COUNT] = {"both", "rule", "random"};

static const uint32_t usual_degrees[] = {1, 2, 3, 4, 6, 8, 12, 16};
static const double buffer_timeouts_s[] = {0.01, 0.02, 0.05, 0.1, 0.1, 0.1, 0.1};
static const double watermark_intervals_s[] = {0.05, 0.1, 0.2, 0.2, 0.2};

typedef struct {
    const Recipe *recipe;
    Random random;
    uint32_t shape;
    bool is_by_rule, is_overloaded, has_costs, is_bound_by_waiting, is_sql;
    QuerySettings settings;
    IdArray degrees; /* that fit the slots */
    uint32_t highest_degree;
    double cores; /* at a speed of 1 */
} QueryDraft;

/* The lowest degree of at least `needed`, or else the highest. */
static uint32_t degree_for(const QueryDraft *draft, double needed) {
    uint32_t best = draft->highest_degree;
    for (size_t i = 0; i < draft->degrees.count; i++)
        if (draft->degrees.items[i] >= needed)
            best = MIN(best, draft->degrees.items[i]);
    return best;
}

/* Up to two operators get a cost of their own, as a parser or a database call has. */
static void declare_costs(QueryDraft *draft, Query *query) {
    Random *random = &draft->random;
    for (uint32_t left = draft->is_bound_by_waiting + random_below(random, 2); left; left--) {
        QueryOperator *op = &query->operators[random_below(random, query->count)];
        if (draft->is_bound_by_waiting && (left == 1 || random_below(random, 2)))
            op->wait_s =
                two_digits(draw_between(random, 0.3, draft->highest_degree) / op->in_per_s);
        else
            op->cost_s = two_digits(draw_between(random, 0.05, 1.5) * draft->cores / op->in_per_s);
    }
}

/* The paper's rule: rates flow down the graph, and each operator gets what its rate needs, by
 * estimates that are off a little so that bad plans are seen too. */
static void enumerate_by_rule(QueryDraft *draft, Query *query, Estimate *estimate) {
    estimate_query(query, &usual_costs, estimate);
    for (uint32_t i = 0; i < query->count; i++)
        query->operators[i].parallelism = degree_for(
            draft, estimate->operators[i].own_utilization * draw_between(&draft->random, 0.8, 5));
}

/* Low degrees are likelier, and many operators follow their input, or no chain would be seen. */
static void enumerate_at_random(QueryDraft *draft, Query *query) {
    for (uint32_t i = 0; i < query->count; i++) {
        QueryOperator *op = &query->operators[i];
        double height = random_fraction(&draft->random);
        op->parallelism =
            op->input_count && random_below(&draft->random, 3) == 0
                ? query->operators[op->inputs[0].from].parallelism
                : degree_for(draft, pow(draft->highest_degree / 0.7, height * height) * 0.7);
    }
}

/* Records must get through well within the run, and a single one must not take long. Windows are
 * longer than the buffer timeout, as real ones are. */
static bool is_measurable(const QueryDraft *draft, const Query *query, const Estimate *estimate) {
    double length_s = draft->recipe->run_length_s;
    for (const QueryOperator *op = query->operators; op < query->operators + query->count; op++)
        if (op->cost_s + op->wait_s > length_s / 150 ||
            op->in_per_s * length_s < (op->has_readers ? 200 : 8) ||
            (has_time_window(op) && op->logic.window < 1.25 * query->buffer_timeout_s))
            return false;
    return estimate->latency_s < length_s * 0.35;
}

static bool suits(const QueryDraft *draft, const Query *query, const Estimate *estimate) {
    bool has_load = draft->is_overloaded
                        ? estimate->utilization > 1.15 && estimate->utilization < 2.5
                        : estimate->utilization > 0.1 && estimate->utilization < 1.05;
    /* Waiting is what lets parallelism beyond the cores matter, if the cores are not full. */
    return has_load && (!draft->is_bound_by_waiting || estimate->core_utilization < 0.9) &&
           is_measurable(draft, query, estimate);
}

/* False if the query job cannot say it in SQL. Its windows slide by a whole part of their length.
 */
static bool turn_into_sql(Flow *flow) {
    int joins = 0;
    for (size_t i = 0; i < flow->operators.count; i++) {
        FlowOperator *op = &flow->operators.items[i];
        FlowLogic *logic = &op->logic;
        bool is_keyed = logic->kind == KIND_AGGREGATE || logic->kind == KIND_JOIN;
        joins += logic->kind == KIND_JOIN;
        if (joins > 1 || (is_keyed && (logic->counts_records || !(logic->window > 0))))
            return false;
        logic->scales_with = SCALES_WITH_ALL;
        logic->starts_chain = false;
        logic->partitioning = PARTITIONING_UNSTATED;
        if (logic->slide > 0)
            logic->window = logic->slide * round(logic->window / logic->slide);
        if (!is_keyed)
            logic->keys = logic->hottest_key = 0;
        if (logic->kind == KIND_MAP)
            op->selectivity = 1;
    }
    return true;
}

static bool attempt(Arena *arena, QueryDraft *draft, Flow *flow, bool *is_suited, Error *error) {
    Random *random = &draft->random;
    *flow = (Flow){.machines = draft->recipe->machines,
                   .settings = draft->settings,
                   .buffer_timeout_s =
                       buffer_timeouts_s[random_below(random, COUNT_OF(buffer_timeouts_s))]};
    double rate_per_s = draft->cores * draw_between(random, draft->has_costs ? 500 : 5e3, 5e6);
    Query query;
    if (!shape_draw(arena, draft->shape, random, rate_per_s, draft->recipe->run_length_s / 4, flow))
        return error_no_memory(error);
    if (draft->is_sql && !turn_into_sql(flow))
        return true;
    if (!query_of_flow(arena, flow, draft->recipe->vocabulary, &query, error))
        return false;
    Estimate estimate = {.operators = ARENA_NEW(arena, OperatorEstimate, query.count)};
    if (!estimate.operators)
        return error_no_memory(error);
    if (draft->has_costs)
        declare_costs(draft, &query);
    if (draft->is_by_rule)
        enumerate_by_rule(draft, &query, &estimate);
    else
        enumerate_at_random(draft, &query);
    for (uint32_t i = 0, slots = query_slots(&query); draft->is_sql && i < query.count; i++)
        query.operators[i].parallelism = slots;
    estimate_query(&query, &usual_costs, &estimate);
    *is_suited = suits(draft, &query, &estimate);
    for (const QueryOperator *op = query.operators; op < query.operators + query.count; op++) {
        FlowOperator *stated = &flow->operators.items[op->id];
        stated->parallelism = op->parallelism;
        stated->cost_s = op->cost_s > 0 ? op->cost_s : NAN;
        stated->wait_s = op->wait_s > 0 ? op->wait_s : NAN;
    }
    return true;
}

static bool fit_to_cluster(Arena *arena, QueryDraft *draft, Error *error) {
    const Recipe *recipe = draft->recipe;
    double slots = machines_slots(&recipe->machines);
    for (size_t i = 0; i < recipe->machines.count; i++)
        draft->cores += recipe->machines.items[i].cores * recipe->machines.items[i].speed;
    const uint32_t *degrees = recipe->degrees.count ? recipe->degrees.items : usual_degrees;
    size_t count = recipe->degrees.count ? recipe->degrees.count : COUNT_OF(usual_degrees);
    for (size_t i = 0; i < count; i++) {
        if (degrees[i] > slots)
            continue;
        draft->highest_degree = MAX(draft->highest_degree, degrees[i]);
        if (!ARRAY_PUSH(arena, draft->degrees, degrees[i]))
            return error_no_memory(error);
    }
    draft->cores = fmin(draft->cores, draft->highest_degree);
    return draft->degrees.count ||
           error_set(error, "no degree of parallelism fits the %.0f slots", slots);
}

/* Once for all attempts, or the kinds that suit most easily would crowd out the others. */
static void draw_settings(QueryDraft *draft) {
    Random *random = &draft->random;
    QuerySettings *settings = &draft->settings;
    draft->is_sql = draw_chance(random, 0.08);
    draft->has_costs = !draft->is_sql && draw_chance(random, 0.12);
    draft->is_bound_by_waiting = draft->has_costs && draw_chance(random, 0.6);
    settings->has_state_on_disk = draw_chance(random, 0.15);
    if (draft->is_sql || draw_chance(random, 0.35))
        settings->watermark_interval_s =
            watermark_intervals_s[random_below(random, COUNT_OF(watermark_intervals_s))];
    if (draw_chance(random, 0.35))
        settings->checkpoint_interval_s =
            draw_between(random, draft->recipe->run_length_s / 6, draft->recipe->run_length_s / 3);
}

bool generate_query(Arena *arena, const Recipe *recipe, uint32_t index, Generated *generated,
                    Error *error) {
    uint32_t shapes = recipe->shapes.count ? (uint32_t)recipe->shapes.count : TRAINING_SHAPES;
    /* Short campaigns with different seeds start at different places. */
    uint64_t place = index + random_mix(recipe->seed) % (6 * shapes);
    uint32_t turn = (uint32_t)(place % shapes), round = (uint32_t)(place / shapes + turn);
    QueryDraft draft = {.recipe = recipe,
                        .random = {random_mix((uint64_t)recipe->seed << 32 | index)},
                        .shape = recipe->shapes.count ? recipe->shapes.items[turn] : turn,
                        .is_by_rule = recipe->enumeration == ENUMERATE_BOTH
                                          ? round % 2 == 0
                                          : recipe->enumeration == ENUMERATE_BY_RULE,
                        .is_overloaded = round % 3 == 0};
    draw_settings(&draft);
    generated->shape = shape_name(draft.shape);
    generated->enumeration =
        enumeration_names[draft.is_by_rule ? ENUMERATE_BY_RULE : ENUMERATE_AT_RANDOM];
    if (!fit_to_cluster(arena, &draft, error))
        return false;
    bool is_suited = false;
    /* The attempt that suits is made once more, to keep. If none does, the last serves. */
    for (int count = 0; !is_suited && count < MOST_ATTEMPTS; count++) {
        Arena scratch = {0};
        Random before = draft.random;
        draft.is_sql &= count < MOST_ATTEMPTS / 5;
        bool made = attempt(&scratch, &draft, &generated->flow, &is_suited, error);
        arena_free(&scratch);
        if (!made)
            return false;
        if (is_suited)
            draft.random = before;
    }
    return attempt(arena, &draft, &generated->flow, &is_suited, error);
}
