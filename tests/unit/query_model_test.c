/* Rates, the analytic model, a run's labels, and the generator. */
#include "analysis/learned/examples.h"
#include "analysis/learned/generator.h"
#include "analysis/learned/labels.h"
#include "base/random.h"
#include "engines/flink/vocabulary.h"
#include "support/damage.h"
#include "support/queries.h"

static Estimate estimate_with(Arena *arena, const Query *query, const EngineCosts *costs) {
    Estimate estimate = {.operators = ARENA_NEW(arena, OperatorEstimate, query->count)};
    estimate_query(query, costs, &estimate);
    return estimate;
}

/* The oracle throws records at keys, window by window. */
static void test_windows_emit_what_a_simulation_does(void **state) {
    (void)state;
    enum {
        KEYS = 300,
        WINDOWS = 400,
        LEFT = 200,
        RIGHT = 100
    };
    Arena arena = {0};
    Query query = query_of_text(
        &arena, "operators:\n"
                "- {name: l, kind: source, rate: 200/s}\n- {name: r, kind: source, rate: 100/s}\n"
                "- {name: a, kind: aggregate, inputs: l, window: 1s, slide: 500ms, keys: 300}\n"
                "- {name: j, kind: join, inputs: [l, r], window: 1s, keys: 300}\n");
    Estimate estimate = estimate_with(&arena, &query, &usual_costs);
    Random random = {3};
    double results = 0, ages_s = 0, pairs = 0;
    for (int window = 0; window < WINDOWS; window++) {
        double oldest_s[KEYS] = {0}, records[KEYS] = {0};
        for (int i = 0; i < LEFT; i++) {
            uint32_t key = random_below(&random, KEYS);
            oldest_s[key] = fmax(oldest_s[key], random_fraction(&random));
            records[key]++;
        }
        for (int i = 0; i < RIGHT; i++)
            pairs += records[random_below(&random, KEYS)];
        for (int key = 0; key < KEYS; key++) {
            results += records[key] > 0;
            ages_s += oldest_s[key];
        }
    }
    assert_string_equal(query.operators[2].name, "a");
    assert_near(query.operators[2].out_per_s, 2 * results / WINDOWS, 3);
    assert_near(estimate.operators[2].window_s, ages_s / results, 0.01);
    assert_near(query.operators[3].out_per_s, pairs / WINDOWS, 2);
    assert_near(estimate.operators[3].window_s, 2.0 / 3, 1e-9);
    arena_free(&arena);
}

static void test_chains_share_a_thread_and_a_buffer_takes_time(void **state) {
    (void)state;
    Arena arena = {0};
    EngineCosts free_engine = {{[COST_BUFFER_SHARE] = 1}};
    Query query = query_of_text(&arena, "operators:\n- {name: s, kind: source, rate: 100/s}\n"
                                        "- {name: a, kind: map, inputs: s, wait: 6ms}\n- {name: b, "
                                        "kind: sink, inputs: a, cost: 5ms}\n");
    Estimate chained = estimate_with(&arena, &query, &free_engine);
    assert_near(chained.utilization, 1.1, 1e-9);
    assert_near(chained.core_utilization, 0.25, 1e-9);
    assert_int_equal(chained.bottleneck, 1);
    query.operators[2].parallelism = 2;
    Estimate apart = estimate_with(&arena, &query, &free_engine);
    assert_near(apart.utilization, 0.6, 1e-9);
    assert_int_equal(apart.operators[2].partitioning, PARTITIONING_REBALANCE);
    assert_near(apart.operators[2].buffering_s, 0.05, 1e-9);
    arena_free(&arena);
}

/* Flink gives 85 instances 128 key groups, and 100 instances 256. */
static void test_key_groups_grow_with_the_parallelism(void **state) {
    (void)state;
    Arena arena = {0};
    Query query = query_of_text(&arena, "operators:\n- {name: s, kind: source, rate: 100/s}\n"
                                        "- {name: a, kind: aggregate, inputs: s, keys: 1e12}\n");
    query.operators[1].parallelism = 85;
    assert_near(estimate_with(&arena, &query, &usual_costs).operators[1].imbalance, 2 * 85 / 128.0,
                1e-3);
    query.operators[1].parallelism = 100;
    assert_near(estimate_with(&arena, &query, &usual_costs).operators[1].imbalance, 3 * 100 / 256.0,
                1e-3);
    arena_free(&arena);
}

/* Two channels have 32 buffers of 32 KiB, which 100 records of 1 KiB fill in 10.24 s. The sink
 * takes half of them. */
static void test_a_latency_from_the_source_on_counts_the_full_buffers(void **state) {
    (void)state;
    Arena arena = {0};
    Query query = query_of_text(
        &arena, "operators:\n- {name: s, kind: source, rate: 100/s, record_size: 988B}\n"
                "- {name: k, kind: sink, inputs: s, wait: 40ms, parallelism: 2}\n");
    Estimate estimate = estimate_with(&arena, &query, &(EngineCosts){{[COST_BUFFER_SHARE] = 1}});
    Distribution distribution = distribution_of(&estimate, NULL);
    assert_near(distribution_latency_s(distribution, NAN) - distribution.latency_s, 10.24, 1e-6);
    assert_near(distribution_latency_s(distribution, 60) - distribution.latency_s, 30, 1e-6);
    distribution.log_headroom = 0.1;
    assert_near(distribution_latency_s(distribution, NAN), distribution.latency_s, 0);
    arena_free(&arena);
}

static size_t count_overloaded(const double throughputs_per_s[5]) {
    Arena arena = {0};
    Error error;
    QueryRuns runs = {0};
    Examples examples = {0};
    const Flow *flow = flow_file_parse(
        &arena, "query",
        slice_of("{machines: [{name: m, cores: 1}], operators: [{name: s, rate: 100/s}]}"), &error);
    for (int i = 0; i < 5; i++)
        ARRAY_PUSH(
            &arena, runs,
            (QueryRun){.flow = flow, .latency_s = 1, .throughput_per_s = throughputs_per_s[i]});
    assert_true(flow && examples_of_runs(&arena, &runs, &flink_vocabulary, &examples, &error));
    size_t count = 0;
    for (size_t i = 0; i < examples.count; i++)
        count += examples.items[i].outcome.fell_behind;
    arena_free(&arena);
    return count;
}

static void test_a_small_shortfall_is_no_overload_where_all_runs_have_one(void **state) {
    (void)state;
    assert_int_equal(count_overloaded((double[]){100, 100, 99, 92, 50}), 2);
    assert_int_equal(count_overloaded((double[]){98, 97, 96, 92, 50}), 1);
    assert_int_equal(count_overloaded((double[]){94, 93, 93, 92, 50}), 5);
}

/* A sink with two keyed instances gets a burst every 16 ticks, and each takes so many a tick. */
static double labelled_share(double first_takes, double second_takes) {
    Arena arena = {0};
    Query query = query_of_text(
        &arena, "operators:\n- {name: s, kind: source, rate: 25600/s}\n"
                "- {name: k, kind: sink, inputs: s, partitioning: hash, parallelism: 2}\n");
    RunCounts *counts = run_counts_new(&arena, &query, 1);
    double backlogs[2] = {0}, takes[2] = {first_takes, second_takes};
    for (int tick = 0; tick < RUN_TICKS; tick++) {
        counts[0].taken[tick] = 200;
        for (int lane = 0; lane < 2; lane++) {
            backlogs[lane] += counts[1].arrived[lane * RUN_TICKS + tick] =
                tick % 16 == 5 ? 1600 : 0;
            backlogs[lane] -= counts[1].taken[lane * RUN_TICKS + tick] =
                fmin(backlogs[lane], takes[lane]);
            counts[1].unrested[lane] = takes[lane] <= 100;
        }
    }
    QueryRun run = {.length_s = 1};
    Error error;
    assert_false(label_run(&arena, &query, counts, &run, &error));
    assert_contains(error.message, "no result");
    counts[1].results[1] = 10;
    counts[1].latency_sum_us[1] = 2e6;
    assert_true(label_run(&arena, &query, counts, &run, &error));
    assert_near(run.latency_s, 0.2, 1e-9);
    arena_free(&arena);
    return run.throughput_per_s / 25600;
}

static void test_a_backlog_tells_the_throughput_before_the_source_feels_it(void **state) {
    (void)state;
    assert_near(labelled_share(105, 400), 1, 1e-9);
    assert_near(labelled_share(90, 400), 0.9, 1e-9);
    assert_near(labelled_share(70, 40), 0.4, 1e-9);
}

/* 20 keys should fire ten times a second, so 100 results are due in half a second. */
static void test_a_window_that_fires_late_and_seldom_falls_behind(void **state) {
    (void)state;
    static const struct {
        double emitted, mean_late_ms, share;
    } cases[] = {{33, 100, 0.5}, {60, 900, 0.6}, {40, 5, 1}, {95, 60, 1}};
    Arena arena = {0};
    Query query =
        query_of_text(&arena, "operators:\n- {name: s, kind: source, rate: 25600/s}\n"
                              "- {name: a, kind: aggregate, inputs: s, window: 100ms, keys: 20}\n");
    RunCounts *counts = run_counts_new(&arena, &query, 1);
    counts[0].taken = counts[0].arrived;
    counts[1].results[0] = counts[1].latency_sum_us[0] = 1;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        QueryRun run = {.length_s = 1};
        counts[1].emitted = counts[1].firings = cases[i].emitted;
        counts[1].late_sum_ms = cases[i].emitted * cases[i].mean_late_ms;
        assert_true(label_run(&arena, &query, counts, &run, &(Error){0}));
        assert_near(run.throughput_per_s / 25600, cases[i].share, 1e-6);
    }
    arena_free(&arena);
}

/* On one core, one source keeps up and the other gets a fifth through, with as much CPU time. All
 * of both would take 1 + 5 times that, where 2 are to be had. */
static void test_a_starved_source_is_not_taken_for_the_capacity(void **state) {
    (void)state;
    Arena arena = {0};
    Query query = query_of_text(&arena, "machines: [{name: m, cores: 1}]\noperators:\n"
                                        "- {name: a, kind: source, rate: 128k/s, cost: 5us}\n"
                                        "- {name: b, kind: source, rate: 128k/s, cost: 5us}\n");
    RunCounts *counts = run_counts_new(&arena, &query, 1);
    for (int tick = 0; tick < RUN_TICKS; tick++) {
        counts[0].taken[tick] = 1000;
        counts[1].taken[tick] = 200;
    }
    counts[0].cpu_ns = counts[1].cpu_ns = 5e8;
    counts[0].results[0] = counts[0].latency_sum_us[0] = 1;
    QueryRun run = {.length_s = 1};
    assert_true(label_run(&arena, &query, counts, &run, &(Error){0}));
    assert_near(run.throughput_per_s / 256000, 1.0 / 3, 1e-9);
    arena_free(&arena);
}

static void test_a_run_is_steady_if_its_last_quarters_agree(void **state) {
    (void)state;
    Arena arena = {0};
    Query query = query_of_text(
        &arena, "operators:\n- {name: s, kind: source, rate: 1280/s}\n- {name: k, inputs: s}\n");
    RunCounts *counts = run_counts_new(&arena, &query, 1);
    QueryRun run = {.length_s = 1};
    counts[0].taken = counts[0].arrived;
    counts[1].results[0] = counts[1].results[1] = 10;
    counts[1].latency_sum_us[0] = 1e6;
    for (int percent = 50; percent <= 150; percent += 50) {
        counts[1].latency_sum_us[1] = 1e4 * percent;
        assert_true(label_run(&arena, &query, counts, &run, &(Error){0}));
        assert_int_equal(run.is_unsteady, percent != 100);
    }
    arena_free(&arena);
}

#define TWO_HOSTS                                                                                  \
    "machines: [{name: a, cores: 1, link: 1MB/s}, {name: b, cores: 1, speed: 0.25, delay: 8ms}]\n" \
    "operators:\n- {name: s, kind: source, rate: 100/s, record_size: 964B}\n"                      \
    "- {name: k, inputs: s, partitioning: hash, keys: 1e12, hottest_key: 20%, cost: 1ms, "         \
    "parallelism: 4}\n"

/* The source's 100 kB/s go evenly to four slots. */
static void test_a_placement_decides_what_crosses_a_link_and_loads_a_host(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double link, cores, delay_s;
    } cases[] = {{TWO_HOSTS "placement: [a, a, a, a]", 0, 0.1, 0},
                 {TWO_HOSTS "placement: [a, a, a, b]", 0.025, 0.1, 0.002},
                 {TWO_HOSTS "placement: [a, b, b, b]", 0.075, 0.3, 0.006},
                 {TWO_HOSTS, 0.05, 0.2, 0.004}};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Query query = query_of_text(&arena, cases[i].text);
        Estimate estimate = estimate_with(&arena, &query, &(EngineCosts){{0}});
        assert_near(estimate.network_utilization, cases[i].link, 0.003);
        assert_near(estimate.core_utilization, cases[i].cores, 1e-9);
        assert_near(estimate.operators[1].buffering_s, cases[i].delay_s, 1e-9);
        assert_near(estimate.operators[1].imbalance, 0.2 * 4 + 0.8, 1e-3);
    }
    arena_free(&arena);
}

static void test_a_third_of_any_campaign_is_overloaded(void **state) {
    (void)state;
    Arena arena = {0};
    Recipe recipe = recipe_on(&arena, 2);
    int overloaded = 0, by_rule = 0;
    for (uint32_t i = 0; i < 36; i++) {
        Generated made = {0}, again = {0};
        Query query = {0}, same = {0};
        Error error;
        assert_true(generate_query(&arena, &recipe, i, &made, &error) &&
                    query_of_flow(&arena, &made.flow, &flink_vocabulary, &query, &error));
        assert_true(generate_query(&arena, &recipe, i, &again, &error) &&
                    query_of_flow(&arena, &again.flow, &flink_vocabulary, &same, &error));
        for (uint32_t op = 0; op < same.count; op++)
            same.operators[op].parallelism++;
        assert_string_equal(query_fingerprint(&arena, &query), query_fingerprint(&arena, &same));
        assert_in_range(query_slots(&query), 1, 8);
        overloaded += estimate_with(&arena, &query, &usual_costs).utilization > 1.1;
        by_rule += strcmp(made.enumeration, "rule") == 0;
    }
    assert_int_equal(overloaded, 12);
    assert_int_equal(by_rule, 18);
    arena_free(&arena);
}

static void test_damaged_plans_and_queries_are_read_or_refused(void **state) {
    (void)state;
    static const char *const paths[] = {
        "examples/flows/fraud.yaml", "examples/flink/execution-plan.json",
        "tests/fixtures/flink/compiled-plan.json", "tests/fixtures/flink/rest-plan.json"};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_survives_damage(file_content(&arena, paths[i]), 300);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_windows_emit_what_a_simulation_does),
        cmocka_unit_test(test_chains_share_a_thread_and_a_buffer_takes_time),
        cmocka_unit_test(test_key_groups_grow_with_the_parallelism),
        cmocka_unit_test(test_a_latency_from_the_source_on_counts_the_full_buffers),
        cmocka_unit_test(test_a_small_shortfall_is_no_overload_where_all_runs_have_one),
        cmocka_unit_test(test_a_backlog_tells_the_throughput_before_the_source_feels_it),
        cmocka_unit_test(test_a_window_that_fires_late_and_seldom_falls_behind),
        cmocka_unit_test(test_a_starved_source_is_not_taken_for_the_capacity),
        cmocka_unit_test(test_a_run_is_steady_if_its_last_quarters_agree),
        cmocka_unit_test(test_a_placement_decides_what_crosses_a_link_and_loads_a_host),
        cmocka_unit_test(test_a_third_of_any_campaign_is_overloaded),
        cmocka_unit_test(test_damaged_plans_and_queries_are_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
