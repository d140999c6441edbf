/* The search for a parallelism, on models that are shaken so that it holds for any. */
#include "analysis/learned/optimiser.h"
#include "engines/flink/vocabulary.h"
#include "formats/model_file.h"
#include "support/queries.h"

enum {
    MOST_TRIED = 6
};

/* UINT32_MAX if no parallelism meets the objective. */
static uint32_t fewest_by_trying_all(Predictor *predictor, Query *query,
                                     const Objective *objective) {
    uint32_t fewest = UINT32_MAX;
    for (uint32_t code = 0; code < (uint32_t)pow(MOST_TRIED, query->count); code++) {
        for (uint32_t i = 0, rest = code; i < query->count; i++, rest /= MOST_TRIED)
            query->operators[i].parallelism = 1 + rest % MOST_TRIED;
        QueryPrediction prediction = {0};
        if (query_instances(query) < fewest && predictor_ask(predictor, query, &prediction) &&
            objective_is_met(objective, query, &prediction))
            fewest = query_instances(query);
    }
    return fewest;
}

/* A model that another training might have given, or a far worse one. */
static Model shaken_model(Arena *arena, Random *random) {
    Model model;
    assert_true(model_load(arena, NULL, &model, &(Error){0}));
    for (int i = 0; i < COST_COUNT; i++)
        model.facts.costs.of[i] *= exp(random_fraction(random) - 0.5);
    for (size_t i = 0; i < MEMBER_COUNT * network_weight_count(); i++)
        model.weights[i] += (float)(0.2 * random_fraction(random) - 0.1);
    model.facts.trust[ANSWER_CAPACITY] = model.facts.trust[ANSWER_LATENCY] = 1;
    return model;
}

/* The query's present size then has little to spare, so that few sizes meet the objective. */
static void tighten(Predictor *predictor, const Query *query, Objective *objective) {
    QueryPrediction prediction = {0};
    assert_true(predictor_ask(predictor, query, &prediction));
    objective->utilization = 1.002 * query->rate_per_s / prediction.capacity_per_s.low;
}

/* Returns how many of the answers were the network's. */
static uint32_t compare_searches(uint32_t cores, uint32_t models, uint32_t queries_each) {
    static const uint32_t least[] = {1, 1, 1, 1},
                          most[] = {MOST_TRIED, MOST_TRIED, MOST_TRIED, MOST_TRIED};
    Arena arena = {0};
    Model model;
    Error error;
    Random random = {cores};
    Predictor predictor = {.arena = &arena, .model = &model};
    Recipe recipe = recipe_on(&arena, cores);
    ARRAY_PUSH(&arena, recipe.shapes, 0);
    uint32_t learned = 0;
    for (uint32_t i = 0, compared = 0; compared < models * queries_each; i++) {
        Generated made;
        Query query = {0};
        QueryPrediction prediction = {0};
        Objective objective = {
            .utilization = 1, .latency_weight = NAN, .least = least, .most = most};
        assert_true(generate_query(&arena, &recipe, i, &made, &error) &&
                    query_of_flow(&arena, &made.flow, &flink_vocabulary, &query, &error));
        if (query.count > COUNT_OF(most) || query.is_sql)
            continue;
        if (compared++ % queries_each == 0)
            model = shaken_model(&arena, &random);
        for (uint32_t op = 0; op < query.count; op++)
            query.operators[op].parallelism = 2 + random_below(&random, MOST_TRIED - 1);
        tighten(&predictor, &query, &objective);
        uint32_t fewest = fewest_by_trying_all(&predictor, &query, &objective);
        assert_true(optimise_parallelism(&predictor, &query, &objective, &(Grade){0}) &&
                    predictor_ask(&predictor, &query, &prediction));
        assert_true(objective_is_met(&objective, &query, &prediction));
        assert_int_equal(query_instances(&query), fewest);
        learned += prediction.is_learned;
    }
    arena_free(&arena);
    return learned;
}

static void test_the_search_finds_what_trying_everything_does(void **state) {
    (void)state;
    assert_in_range(compare_searches(8, 3, 2), 3, 6);
    assert_in_range(compare_searches(2, 3, 2), 3, 6);
}

/* An operator's first instances are all on the first machine, and no single change relieves it. */
static void test_the_search_sustains_what_one_parallelism_for_all_does(void **state) {
    (void)state;
    enum {
        MOST_OPERATORS = 32,
        MOST = 8,
        FIVE_WAY_JOIN = 4
    };
    Arena arena = {0};
    /* It was trained on nothing, so its answers are analytic. */
    Model model = {.facts = {.costs = usual_costs, .analytic_bounds.capacity = {-3, 3}}};
    Predictor predictor = {.arena = &arena, .model = &model};
    Recipe recipe = recipe_on(&arena, 2);
    for (int i = 0; i < 3; i++)
        ARRAY_PUSH(&arena, recipe.machines, recipe_on(&arena, 2).machines.items[0]);
    ARRAY_PUSH(&arena, recipe.shapes, FIVE_WAY_JOIN);
    uint32_t least[MOST_OPERATORS], most[MOST_OPERATORS];
    for (int i = 0; i < MOST_OPERATORS; i++) {
        least[i] = 1;
        most[i] = MOST;
    }
    Objective objective = {.utilization = 1, .latency_weight = NAN, .least = least, .most = most};
    for (uint32_t i = 0; i < 20; i++) {
        Generated made;
        Query query = {0};
        QueryPrediction prediction = {0};
        assert_true(generate_query(&arena, &recipe, i, &made, &(Error){0}) &&
                    query_of_flow(&arena, &made.flow, &flink_vocabulary, &query, &(Error){0}));
        assert_in_range(query.count, 1, MOST_OPERATORS);
        for (uint32_t op = 0; op < query.count; op++)
            query.operators[op].parallelism = 4;
        tighten(&predictor, &query, &objective);
        assert_true(optimise_parallelism(&predictor, &query, &objective, &(Grade){0}) &&
                    predictor_ask(&predictor, &query, &prediction));
        assert_true(objective_is_met(&objective, &query, &prediction));
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_search_finds_what_trying_everything_does),
        cmocka_unit_test(test_the_search_sustains_what_one_parallelism_for_all_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
