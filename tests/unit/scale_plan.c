#include "analysis/scaling/planner.h"
#include "analysis/scaling/reasons.h"
#include "base/random.h"
#include "support/stream.h"
#include "support/testing.h"

static PaperJob job_of(double arriving_per_s, PaperOperator first, PaperOperator second) {
    return (PaperJob){.count = second.parallelism ? 3 : 2,
                      .operators = {{1, .rate = NAN}, first, second},
                      .arriving_per_s = arriving_per_s};
}

static const PaperOperator NONE = {0};

static ScalePlan plan_for(PaperJob *job, const Window *window, Goal goal) {
    ScalePlan plan;
    assert_true(plan_make(&job->arena, window ? window : paper_measure(job), &goal, NULL, &plan));
    return plan;
}

static void assert_planned(const ScalePlan *plan, size_t v, uint32_t parallelism, Why why) {
    assert_int_equal(plan->operators[v].recommended, parallelism);
    assert_string_equal(why_name(&plan->operators[v]), why_name(&(Planned){.why = why}));
}

static NamedNumbers one_choice(NamedNumber *choice) {
    return (NamedNumbers){choice, 1, 1};
}

/* 40/s are to come; o1 takes 10/s and emits 100/s; o2 can take 200/s. */
static void test_the_papers_example(void **state) {
    (void)state;
    PaperJob job = job_of(40, (PaperOperator){1, .rate = 10, .selectivity = 10},
                          (PaperOperator){1, .rate = 200});
    ScalePlan plan = plan_for(&job, NULL, goal_at(1));
    assert_planned(&plan, 1, 4, WHY_LOAD);
    assert_planned(&plan, 2, 2, WHY_LOAD);
    assert_near(plan_headroom(&plan, NULL).factor, 0.25, 1e-9);
    assert_int_equal(plan_headroom(&plan, NULL).bottleneck, 1);
    arena_free(&job.arena);
}

static void test_needs_are_passed_on_unrounded_and_rounded_with_tolerance(void **state) {
    (void)state;
    PaperJob job = job_of(110, (PaperOperator){1, .rate = 100, .selectivity = 10},
                          (PaperOperator){1, .rate = 1099.5});
    ScalePlan plan = plan_for(&job, NULL, goal_at(1));
    assert_planned(&plan, 1, 2, WHY_LOAD);
    assert_planned(&plan, 2, 1, WHY_LOAD);
    arena_free(&job.arena);
}

/* The oracle tries every parallelism, and deals out the key groups one by one. */
static void test_the_answer_is_the_least_that_suffices(void **state) {
    (void)state;
    Random random = {4};
    for (int round = 0; round < 2000; round++) {
        uint32_t groups = random_below(&random, 3) ? 2 + random_below(&random, 200) : 0;
        PaperOperator op = {1 + random_below(&random, groups ? groups : 50),
                            100 + 900 * random_fraction(&random), .key_groups = groups};
        PaperJob job = job_of(
            1 + 9000 * random_fraction(&random),
            (PaperOperator){1, .rate = 1e9, .selectivity = 0.1 + 2 * random_fraction(&random)}, op);
        uint32_t least = 1;
        while (least != groups && paper_utilization(&job, 2, least) > 1.001)
            least++;
        assert_int_equal(plan_for(&job, NULL, goal_at(1)).operators[2].recommended, least);
        arena_free(&job.arena);
    }
}

static void test_alignment(void **state) {
    (void)state;
    /* 21 of 128 key groups is what one instance can take: 6.1 instances if they could be split. */
    PaperJob job = job_of(1280, (PaperOperator){1, .rate = 210, .key_groups = 128}, NONE);
    const Window *window = paper_measure(&job);
    Goal goal = goal_at(1);
    assert_int_equal(plan_for(&job, window, goal).operators[1].recommended, 7);
    goal.alignment = ALIGN_EVEN;
    assert_int_equal(plan_for(&job, window, goal).operators[1].recommended, 8);
    job.operators[1].rate = 15;
    window = paper_measure(&job);
    assert_int_equal(plan_for(&job, window, goal_at(1)).operators[1].recommended, 128);
    goal.alignment = ALIGN_OFF;
    assert_int_equal(plan_for(&job, window, goal).operators[1].recommended, 86);
    arena_free(&job.arena);
}

static Window *source_alone(PaperJob *job, uint32_t parallelism, uint32_t partitions, double rate) {
    *job = (PaperJob){1, {{parallelism, .rate = rate}}, .arriving_per_s = 1300};
    Window *window = paper_measure(job);
    window->topology.vertices.items[0].partitions = partitions;
    window->rates[0].top_share = NAN;
    window->rates[0].backlog = 0;
    return window;
}

static void test_a_prime_number_of_partitions(void **state) {
    (void)state;
    PaperJob job;
    ScalePlan plan = plan_for(&job, source_alone(&job, 2, 13, 400), goal_at(1));
    assert_planned(&plan, 0, 4, WHY_LOAD);
    arena_free(&job.arena);
    plan = plan_for(&job, source_alone(&job, 2, 13, 50), goal_at(1));
    assert_planned(&plan, 0, 13, WHY_PARTITIONS);
    arena_free(&job.arena);
}

static void test_removed_partitions_are_not_counted(void **state) {
    (void)state;
    PaperJob job;
    Window *window = source_alone(&job, 6, 12, 100);
    window->rates[0].active = 4;
    ScalePlan plan = plan_for(&job, window, goal_at(1));
    assert_planned(&plan, 0, 6, WHY_PARTITIONS);
    assert_near(capacity_at(&plan.operators[0].capacity, 12), 400, 1e-6);
    arena_free(&job.arena);
}

/* The keyed operator's four instances are half busy, and take 200/s of 300/s. */
static void test_head_of_line_blocking_needs_a_producer_that_is_never_idle(void **state) {
    (void)state;
    static const struct {
        double source_blocked, middle_blocked, true_rate;
    } cases[] = {{1, 0.8, 50}, {0, 0.8, 50}, {1, 0.3, 100}, {1, 0, 100}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        PaperJob job = job_of(200, (PaperOperator){2, .rate = 500},
                              (PaperOperator){4, .rate = 100, .key_groups = 120});
        Window *window = paper_measure(&job);
        window->rates[0].backlog_growth_per_s = 100;
        window->rates[0].blocked = cases[i].source_blocked;
        window->rates[1].blocked = cases[i].middle_blocked;
        ScalePlan plan = plan_for(&job, window, goal_at(1));
        assert_near(plan.operators[2].capacity.true_rate, cases[i].true_rate, 1e-6);
        assert_near(plan.operators[1].capacity.true_rate, 500, 1e-6);
        arena_free(&job.arena);
    }
}

static void test_a_source_with_slow_fetchers_grows_although_it_looks_idle(void **state) {
    (void)state;
    PaperJob job;
    Window *window = source_alone(&job, 2, 0, 1e6);
    window->rates[0].in_per_s = 650;
    window->rates[0].blocked = 0;
    window->rates[0].backlog = 1e5;
    window->rates[0].backlog_growth_per_s = 650;
    assert_int_equal(plan_for(&job, window, goal_at(1)).operators[0].recommended, 4);
    arena_free(&job.arena);
}

static void test_a_source_that_is_always_busy_is_left_alone(void **state) {
    (void)state;
    PaperJob job;
    ScalePlan plan = plan_for(&job, source_alone(&job, 2, 0, 650), goal_at(0.7));
    assert_planned(&plan, 0, 2, WHY_ALWAYS_BUSY);
    arena_free(&job.arena);
}

static void test_without_a_backlog_the_rate_is_estimated_from_back_pressure(void **state) {
    (void)state;
    PaperJob job = job_of(300, (PaperOperator){1, .rate = 100}, NONE);
    Window *window = paper_measure(&job);
    Rates *source = &window->rates[0];
    source->backlog = source->backlog_growth_per_s = NAN;
    source->blocked = 0.4;
    source->unblocked_per_s = 100 / 0.6;
    ScalePlan plan = plan_for(&job, window, goal_at(1));
    assert_int_equal(plan.arrival, ARRIVAL_BACK_PRESSURE);
    assert_planned(&plan, 1, 2, WHY_LOAD);
    window->rates[1].peak_busy = 0.5;
    assert_int_equal(plan_for(&job, window, goal_at(1)).arrival, ARRIVAL_OBSERVED);
    arena_free(&job.arena);
}

static void test_zero_rates(void **state) {
    (void)state;
    PaperJob job =
        job_of(100, (PaperOperator){8, .rate = INFINITY}, (PaperOperator){8, .rate = 10});
    Window *window = paper_measure(&job);
    ScalePlan plan = plan_for(&job, window, goal_at(0.7));
    assert_planned(&plan, 1, 1, WHY_LOAD);
    window->rates[1].in_per_s = 0;
    window->rates[1].true_rate = window->rates[1].selectivity = NAN;
    plan = plan_for(&job, window, goal_at(0.7));
    assert_planned(&plan, 1, 8, WHY_NO_RECORDS);
    assert_planned(&plan, 2, 8, WHY_UNKNOWN_LOAD);
    arena_free(&job.arena);
}

static void test_a_backlog_and_a_restart_are_caught_up_in_time(void **state) {
    (void)state;
    PaperJob job = job_of(1000, (PaperOperator){1, .rate = 100}, NONE);
    Window *window = paper_measure(&job);
    window->rates[0] = (Rates){.in_per_s = 1000,
                               .selectivity = 1,
                               .true_rate = NAN,
                               .blocked = 1,
                               .active = 1,
                               .backlog = 49500,
                               .stated_per_s = NAN};
    Goal goal = goal_at(0.7);
    goal.catch_up_s = 100;
    goal.restart_s = 30;
    ScalePlan plan = plan_for(&job, window, goal);
    assert_planned(&plan, 1, 18, WHY_BACKLOG);
    arena_free(&job.arena);
}

static void test_a_hot_key_stops_growth_upstream_too(void **state) {
    (void)state;
    PaperJob job = job_of(10000, (PaperOperator){3, .rate = 1000},
                          (PaperOperator){4, .rate = 1000, .hot_share = 0.4, .key_groups = 120});
    ScalePlan plan = plan_for(&job, NULL, goal_at(0.7));
    assert_planned(&plan, 2, 4, WHY_HOT_KEY);
    assert_planned(&plan, 1, 3, WHY_HELD_UP);
    assert_contains(reason_of_operator(&job.arena, &plan, 2), "hot key sends 55% of the records");
    arena_free(&job.arena);
}

static void test_a_warm_key_gets_the_instances_that_it_needs(void **state) {
    (void)state;
    PaperJob job =
        job_of(1e5, (PaperOperator){30, .rate = 1.5e4, .hot_share = 0.04, .key_groups = 120}, NONE);
    uint32_t parallelism = plan_for(&job, NULL, goal_at(0.7)).operators[1].recommended;
    assert_true(paper_utilization(&job, 1, parallelism) < 0.73);
    assert_true(paper_utilization(&job, 1, parallelism - 1) > 0.7);
    arena_free(&job.arena);
}

static void test_an_uneven_split_of_two_is_no_proof_of_a_hot_key(void **state) {
    (void)state;
    PaperJob job =
        job_of(1e5, (PaperOperator){2, .rate = 2e4, .hot_share = 0.2, .key_groups = 120}, NONE);
    ScalePlan plan = plan_for(&job, NULL, goal_at(0.7));
    assert_planned(&plan, 1, 9, WHY_LOAD);
    arena_free(&job.arena);
}

static void test_every_instance_pays_for_a_broadcast(void **state) {
    (void)state;
    Arena arena = {0};
    Topology topology = {0};
    const char *names[] = {"events", "rules", "match"};
    for (size_t v = 0; v < COUNT_OF(names); v++)
        ARRAY_PUSH(&arena, topology.vertices, (Vertex){names[v], names[v], .parallelism = 2});
    ARRAY_PUSH(&arena, topology.edges, flow_edge(0, 2, PARTITIONING_REBALANCE));
    ARRAY_PUSH(&arena, topology.edges, flow_edge(1, 2, PARTITIONING_BROADCAST));
    Window window;
    assert_true(topology_finish(&arena, &topology, NULL, &(Error){0}));
    assert_true(window_init(&arena, &window, &topology));
    window.rates[0].selectivity = window.rates[1].selectivity = 1;
    window.rates[0].stated_per_s = 600;
    window.rates[1].stated_per_s = 40;
    window.rates[2].true_rate = 100;
    ScalePlan plan;
    Goal goal = goal_at(1);
    assert_true(plan_make(&arena, &window, &goal, NULL, &plan));
    assert_planned(&plan, 2, 10, WHY_LOAD);
    arena_free(&arena);
}

static void test_full_cores_stop_growth_unless_new_workers_come(void **state) {
    (void)state;
    PaperJob job = job_of(1000, (PaperOperator){2, .rate = 100}, NONE);
    Window *window = paper_measure(&job);
    window->cluster = (ClusterStatus){.slots = 24, .free_slots = 22};
    window->cpu_load = 0.97;
    Goal goal = goal_at(1);
    ScalePlan plan = plan_for(&job, window, goal);
    assert_planned(&plan, 1, 2, WHY_CORES_FULL);
    goal.slots = 100;
    plan = plan_for(&job, window, goal);
    assert_planned(&plan, 1, 10, WHY_LOAD);
    arena_free(&job.arena);
}

static void test_bounds_exclusions_and_slots(void **state) {
    (void)state;
    PaperJob job = job_of(1000, (PaperOperator){2, .rate = 100}, (PaperOperator){2, .rate = 200});
    Window *window = paper_measure(&job);
    Goal goal = goal_at(1);
    goal.most = one_choice(&(NamedNumber){"b", 6});
    ScalePlan plan = plan_for(&job, window, goal);
    assert_planned(&plan, 1, 6, WHY_AT_MOST);
    assert_planned(&plan, 2, 3, WHY_HELD_UP);
    goal = goal_at(1);
    goal.least = one_choice(&(NamedNumber){NULL, 7});
    goal.excluded = one_choice(&(NamedNumber){"a", 1});
    plan = plan_for(&job, window, goal);
    assert_planned(&plan, 0, 1, WHY_EXCLUDED);
    assert_planned(&plan, 2, 7, WHY_AT_LEAST);
    goal = goal_at(1);
    goal.slots = 9;
    window->topology.vertices.items[2].slot_group = 1;
    plan = plan_for(&job, window, goal);
    assert_planned(&plan, 1, 5, WHY_SLOTS);
    assert_planned(&plan, 2, 3, WHY_SLOTS);
    goal.slots = 4;
    plan = plan_for(&job, window, goal);
    assert_planned(&plan, 2, 2, WHY_SLOTS);
    arena_free(&job.arena);
}

static void test_the_ends_of_a_forward_edge_stay_equal(void **state) {
    (void)state;
    PaperJob job = job_of(1000, (PaperOperator){2, .rate = 1000},
                          (PaperOperator){2, .rate = 200, .is_forward = true});
    const Window *window = paper_measure(&job);
    Goal goal = goal_at(1);
    ScalePlan plan = plan_for(&job, window, goal);
    assert_planned(&plan, 1, 5, WHY_FORWARD);
    goal.excluded = one_choice(&(NamedNumber){"b", 1});
    plan = plan_for(&job, window, goal);
    assert_planned(&plan, 2, 2, WHY_FORWARD);
    goal.may_reorder = true;
    plan = plan_for(&job, window, goal);
    assert_planned(&plan, 2, 5, WHY_LOAD);
    arena_free(&job.arena);
}

/* ContTune's Nexmark Q1 mapper, in million records a second: 4M/s takes 11, and 8 by a line. */
static void test_a_measured_curve(void **state) {
    (void)state;
    Curve curve = {0};
    curve_learn(&curve, 8, 3.118 / 8, 0);
    curve_learn(&curve, 1, 0.530, 0);
    Capacity capacity = {.true_rate = 0.530, .skew = 1};
    assert_int_equal(capacity_solve(&capacity, 4, 100), 8);
    capacity.curve = &curve;
    capacity.measured_log_rate = curve_log_rate(&curve, 1);
    assert_int_equal(capacity_solve(&capacity, 4, 100), 11);
    curve_learn(&curve, 1, 0.265, 1);
    assert_near(exp(curve_log_rate(&curve, 8)), 3.118 / 16, 1e-9);
    curve_learn(&curve, 2, 0.2, 8 * 24 * 3600);
    assert_int_equal(curve.count, 1);
}

static void test_a_single_legacy_source_is_never_copied(void **state) {
    (void)state;
    PaperJob job = {
        2, {{1, .rate = NAN}, {1, .rate = 20, .is_forward = true}}, .arriving_per_s = 100};
    Window *window = paper_measure(&job);
    window->rates[0].instances = &(InstanceRates){.busy = NAN, .records_per_s = 20};
    Goal goal = goal_at(0.7);
    ScalePlan plan;
    assert_true(plan_make(&job.arena, window, &goal, NULL, &plan));
    assert_int_equal(plan.operators[0].recommended, 1);
    assert_int_equal(plan.operators[1].why, WHY_FORWARD);
    goal.may_reorder = true;
    goal.least = (NamedNumbers){&(NamedNumber){NULL, 2}, 1, 1};
    assert_true(plan_make(&job.arena, window, &goal, NULL, &plan));
    assert_int_equal(plan.operators[0].recommended, 1);
    assert_int_equal(plan.operators[1].recommended, 7);
    arena_free(&job.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_papers_example),
        cmocka_unit_test(test_needs_are_passed_on_unrounded_and_rounded_with_tolerance),
        cmocka_unit_test(test_the_answer_is_the_least_that_suffices),
        cmocka_unit_test(test_alignment),
        cmocka_unit_test(test_a_prime_number_of_partitions),
        cmocka_unit_test(test_removed_partitions_are_not_counted),
        cmocka_unit_test(test_head_of_line_blocking_needs_a_producer_that_is_never_idle),
        cmocka_unit_test(test_a_source_with_slow_fetchers_grows_although_it_looks_idle),
        cmocka_unit_test(test_a_source_that_is_always_busy_is_left_alone),
        cmocka_unit_test(test_without_a_backlog_the_rate_is_estimated_from_back_pressure),
        cmocka_unit_test(test_zero_rates),
        cmocka_unit_test(test_a_backlog_and_a_restart_are_caught_up_in_time),
        cmocka_unit_test(test_a_hot_key_stops_growth_upstream_too),
        cmocka_unit_test(test_a_warm_key_gets_the_instances_that_it_needs),
        cmocka_unit_test(test_an_uneven_split_of_two_is_no_proof_of_a_hot_key),
        cmocka_unit_test(test_every_instance_pays_for_a_broadcast),
        cmocka_unit_test(test_full_cores_stop_growth_unless_new_workers_come),
        cmocka_unit_test(test_bounds_exclusions_and_slots),
        cmocka_unit_test(test_the_ends_of_a_forward_edge_stay_equal),
        cmocka_unit_test(test_a_single_legacy_source_is_never_copied),
        cmocka_unit_test(test_a_measured_curve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
