#include "base/random.h"
#include "support/stream.h"
#include "support/testing.h"

#include <stdlib.h>
#include <time.h>

typedef struct {
    PaperJob job;
    PaperOperator *op; /* the one after the source */
    Rules rules;
    Controller controller;
    Decision last;
} Rig;

static void set_up(Rig *rig, double arriving_per_s, PaperOperator op) {
    *rig = (Rig){.job = {2, {{1, .rate = NAN}, op}, .arriving_per_s = arriving_per_s},
                 .rules = paper_rules()};
    rig->op = &rig->job.operators[1];
    rig->controller.rules = &rig->rules;
}

static void tear_down(Rig *rig) {
    controller_free(&rig->controller);
    arena_free(&rig->job.arena);
}

static unsigned steps_in(Rig *rig, unsigned windows) {
    return paper_autoscale(&rig->job, &rig->controller, windows, &rig->last);
}

static void decide(Rig *rig, const Window *window) {
    assert_true(controller_decide(&rig->controller, window, &rig->job.arena, &rig->last));
}

static void test_head_of_line_blocking_is_outgrown_and_not_shrunk_back_into(void **state) {
    (void)state;
    Random random = {11};
    for (int round = 0; round < 200; round++) {
        Rig rig;
        set_up(&rig, 400 + 400 * random_fraction(&random),
               (PaperOperator){4, 100, .key_groups = 120,
                               .starving = 0.1 + 0.2 * random_fraction(&random)});
        rig.job.has_counters = true;
        assert_in_range(steps_in(&rig, 30), 1, 2);
        assert_int_equal(steps_in(&rig, 100), 0);
        assert_near(rig.job.backlog, 0, 1e-6);
        double utilization = paper_utilization(&rig.job, 1, rig.op->parallelism);
        assert_true(utilization > 0.5 && utilization < 1);
        tear_down(&rig);
    }
}

static void test_a_blocking_that_first_shows_after_a_step_does_not_undo_it(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 190, (PaperOperator){2, 100, .key_groups = 120});
    assert_int_equal(steps_in(&rig, 1), 1);
    rig.op->starving = 0.5;
    for (int window = 0; window < 20; window++) {
        steps_in(&rig, 1);
        assert_false(verdict_rolls_back(rig.last.verdict));
    }
    assert_near(rig.job.backlog, 0, 1e-6);
    tear_down(&rig);
}

static void test_random_jobs_converge_in_three_steps_without_straying(void **state) {
    (void)state;
    Random random = {7};
    for (int round = 0; round < 500; round++) {
        Rig rig;
        bool is_linear = round % 3;
        set_up(&rig, 1e4 + 1e5 * random_fraction(&random),
               (PaperOperator){round % 2 ? 1 : 120, 1e4, .exponent = is_linear ? 1 : 0.8,
                               .key_groups = 120});
        /* The least at the utilization itself, and with what rounding may add to it. */
        uint32_t least = 1, rounded = 1, start = rig.op->parallelism;
        while (paper_utilization(&rig.job, 1, least) > 0.7)
            least++;
        while (paper_utilization(&rig.job, 1, rounded) > 0.72)
            rounded++;
        unsigned steps = 0;
        for (int window = 0; window < 20; window++) {
            steps += steps_in(&rig, 1);
            assert_in_range(rig.op->parallelism, MIN(start, rounded), MAX(start, least));
        }
        assert_in_range(steps, 1, is_linear ? 1 : 3);
        assert_in_range(rig.op->parallelism, rounded - MAX(1, least / 10),
                        least + MAX(1, least / 10));
        tear_down(&rig);
    }
}

static void test_a_load_that_was_seen_takes_one_step(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 1000, (PaperOperator){1, .rate = 100, .exponent = 0.8});
    assert_true(steps_in(&rig, 30) > 1);
    uint32_t settled = rig.op->parallelism;
    rig.job.arriving_per_s = 50;
    steps_in(&rig, 30);
    assert_int_equal(rig.op->parallelism, 1);
    rig.job.arriving_per_s = 1000;
    assert_int_equal(steps_in(&rig, 30), 1);
    assert_near(rig.op->parallelism, settled, 1);
    tear_down(&rig);
}

static void test_one_step_goes_from_1_to_500(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 35750, (PaperOperator){1, .rate = 100});
    assert_int_equal(steps_in(&rig, 5), 1);
    assert_int_equal(rig.op->parallelism, 500);
    tear_down(&rig);
}

static void test_a_day_of_ordinary_swings_causes_no_rescale(void **state) {
    (void)state;
    Rig rig;
    Random random = {1};
    set_up(&rig, 0, (PaperOperator){10, .rate = 100});
    rig.rules.activation = 2;
    rig.rules.scale_down_delay_s = 600;
    for (int window = 0; window < 8640; window++) {
        /* A dip to a third for 5 minutes in each hour, and a spike for one window. */
        double shape = window % 360 < 30 ? 0.33 : window % 360 == 200 ? 1.6 : 1;
        rig.job.arriving_per_s = 700 * shape * (0.8 + 0.4 * random_fraction(&random));
        assert_int_equal(steps_in(&rig, 1), 0);
        arena_free(&rig.job.arena);
    }
    tear_down(&rig);
}

static void test_a_delayed_scale_down_takes_the_largest_answer(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 420, (PaperOperator){20, .rate = 100});
    rig.rules.scale_down_delay_s = 100;
    assert_int_equal(steps_in(&rig, 3), 0);
    rig.job.arriving_per_s = 140;
    assert_int_equal(steps_in(&rig, 6), 0);
    assert_int_equal(rig.last.verdict, VERDICT_DELAYED);
    assert_int_equal(steps_in(&rig, 1), 1);
    assert_int_equal(rig.op->parallelism, 6);
    tear_down(&rig);
}

static void test_a_scale_down_can_be_limited(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 70, (PaperOperator){20, .rate = 100});
    rig.rules.scale_down_limit = 0.6;
    steps_in(&rig, 1);
    assert_int_equal(rig.op->parallelism, 8);
    tear_down(&rig);
}

static void test_nothing_shrinks_while_catching_up(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 100, (PaperOperator){10, .rate = 100});
    rig.job.backlog = 50000;
    rig.rules.goal.catch_up_s = 100;
    assert_int_equal(steps_in(&rig, 5), 0);
    assert_int_equal(rig.last.verdict, VERDICT_CATCHING_UP);
    assert_int_equal(steps_in(&rig, 5), 1);
    assert_int_equal(rig.op->parallelism, 2);
    tear_down(&rig);
}

static void test_nothing_shrinks_between_the_firings_of_a_long_window(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 100, (PaperOperator){10, .rate = 100});
    Window *window = paper_measure(&rig.job);
    window->period_s = 3600;
    decide(&rig, window);
    assert_int_equal(rig.last.verdict, VERDICT_SHORT_WINDOW);
    tear_down(&rig);
}

/* Contention shows only once the instances are few and busy. */
static void test_a_scale_down_that_goes_too_deep_is_undone_and_not_repeated(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 270, (PaperOperator){16, .rate = 100});
    assert_int_equal(steps_in(&rig, 1), 1);
    assert_int_equal(rig.op->parallelism, 4);
    rig.op->rate = 50;
    assert_int_equal(steps_in(&rig, 1), 1);
    assert_int_equal(rig.last.verdict, VERDICT_WORSE);
    assert_int_equal(rig.op->parallelism, 16);
    rig.op->rate = 100;
    steps_in(&rig, 1);
    assert_in_range(rig.op->parallelism, 6, 15);
    tear_down(&rig);
}

static void
test_a_step_that_gains_nothing_is_rolled_back_until_there_is_other_evidence(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 1000, (PaperOperator){2, .rate = 100, .most_per_s = 200});
    assert_int_equal(steps_in(&rig, 2), 2);
    assert_int_equal(rig.last.verdict, VERDICT_NO_GAIN);
    assert_int_equal(rig.op->parallelism, 2);
    assert_int_equal(steps_in(&rig, 350), 0);
    assert_int_equal(rig.last.verdict, VERDICT_LIMITED);
    assert_int_equal(rig.last.plan.operators[1].why, WHY_NO_GAIN);
    rig.job.now_s += 30 * 24 * 3600;
    assert_int_equal(steps_in(&rig, 360), 0);
    rig.op->most_per_s = 0;
    rig.op->rate = 150;
    assert_int_equal(steps_in(&rig, 360), 1);
    tear_down(&rig);
}

static void test_more_slots_are_other_evidence(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 1000, (PaperOperator){2, .rate = 100});
    controller_adopt(&rig.controller, &paper_measure(&rig.job)->topology);
    rig.controller.curves[1].ceiling = (Ceiling){2, 200, INFINITY, 20, 0, INFINITY};
    for (int slots = 20; slots <= 21; slots++) {
        Window *window = paper_measure(&rig.job);
        window->cluster.slots = slots;
        decide(&rig, window);
        assert_int_equal(rig.last.verdict, slots == 20 ? VERDICT_LIMITED : VERDICT_TOO_BUSY);
    }
    tear_down(&rig);
}

static void test_a_step_that_was_capped_is_judged_by_what_it_could_gain(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 1e5, (PaperOperator){4, .rate = 100});
    rig.rules.goal.most = (NamedNumbers){&(NamedNumber){NULL, 5}, 1, 1};
    assert_int_equal(steps_in(&rig, 10), 1);
    assert_int_equal(rig.op->parallelism, 5);
    assert_int_equal(rig.last.verdict, VERDICT_LIMITED);
    tear_down(&rig);
}

static void test_a_step_that_got_too_few_slots_is_judged_by_those_that_it_got(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 1e5, (PaperOperator){4, .rate = 100});
    assert_int_equal(steps_in(&rig, 1), 1);
    rig.op->parallelism = 6;
    decide(&rig, paper_measure(&rig.job));
    assert_int_equal(rig.last.verdict, VERDICT_TOO_BUSY);
    tear_down(&rig);
}

static void test_a_misleading_first_window_does_not_lead_too_far_down(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 1400, (PaperOperator){100, .rate = 50});
    steps_in(&rig, 1);
    rig.op->rate = 100;
    assert_int_equal(steps_in(&rig, 1), 1);
    assert_true(paper_utilization(&rig.job, 1, rig.op->parallelism) < 0.8);
    tear_down(&rig);
}

static void test_a_hot_key_that_one_instance_hid_costs_one_step(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 1e4, (PaperOperator){1, .rate = 2000, .hot_share = 0.5, .key_groups = 120});
    assert_int_equal(steps_in(&rig, 100), 1);
    assert_int_equal(rig.last.plan.operators[1].why, WHY_HOT_KEY);
    tear_down(&rig);
}

static void test_it_asks_for_no_more_slots_than_are_free(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 1000, (PaperOperator){2, .rate = 100});
    Window *window = paper_measure(&rig.job);
    window->cluster = (ClusterStatus){.slots = 12, .free_slots = 3};
    decide(&rig, window);
    assert_int_equal(rig.last.to[1], 5);
    tear_down(&rig);
}

static void test_the_target_ratio_raises_everything(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 700, (PaperOperator){10, .rate = 100});
    Window *window = paper_measure(&rig.job);
    window->rates[0].stated_per_s = 700;
    window->rates[0].in_per_s = 500;
    decide(&rig, window);
    assert_int_equal(rig.last.verdict, VERDICT_IN_BAND);
    rig.rules.target_ratio = 1.2;
    decide(&rig, window);
    assert_int_equal(rig.last.verdict, VERDICT_TARGET_RATIO);
    assert_int_equal(rig.last.to[1], 14);
    tear_down(&rig);
}

static void test_advice_is_given_once_and_taken_back(void **state) {
    (void)state;
    Rig rig;
    set_up(&rig, 140, (PaperOperator){10, .rate = 100});
    decide(&rig, paper_measure(&rig.job));
    assert_int_equal(rig.last.to[1], 2);
    controller_advised(&rig.controller, &rig.last);
    decide(&rig, paper_measure(&rig.job));
    assert_int_equal(rig.last.verdict, VERDICT_ADVICE_STANDS);
    rig.job.arriving_per_s = 700;
    decide(&rig, paper_measure(&rig.job));
    assert_true(verdict_acts(rig.last.verdict));
    assert_int_equal(rig.last.to[1], 10);
    tear_down(&rig);
}

static void test_quiet_periods(void **state) {
    (void)state;
    setenv("TZ", "UTC", 1);
    tzset();
    QuietPeriod period;
    QuietPeriods periods = {&period, 1, 1};
    const double hour_s = 3600, friday_s = 24 * hour_s;
    assert_true(quiet_parse("Mon-Fri 22:00-6:00", &period, &(Error){0}));
    assert_false(quiet_covers(&periods, friday_s + 21.99 * hour_s));
    assert_true(quiet_covers(&periods, friday_s + 22 * hour_s));
    assert_true(quiet_covers(&periods, friday_s + 29.99 * hour_s));
    assert_false(quiet_covers(&periods, friday_s + 30 * hour_s));
    assert_false(quiet_covers(&periods, friday_s + 46 * hour_s));
    const char *const wrong[] = {"", "9-17", "Mon-", "25:00-26:00", "Monday", "09:00-17:00x"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(quiet_parse(wrong[i], &period, &(Error){0}));

    Rig rig;
    set_up(&rig, 1000, (PaperOperator){1, .rate = 100});
    assert_true(quiet_parse("Thu 00:00-00:01", &period, &(Error){0}));
    rig.rules.quiet = periods;
    assert_int_equal(steps_in(&rig, 5), 0);
    assert_int_equal(rig.last.verdict, VERDICT_QUIET);
    assert_int_equal(steps_in(&rig, 1), 1);
    tear_down(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_jobs_converge_in_three_steps_without_straying),
        cmocka_unit_test(test_a_load_that_was_seen_takes_one_step),
        cmocka_unit_test(test_one_step_goes_from_1_to_500),
        cmocka_unit_test(test_a_day_of_ordinary_swings_causes_no_rescale),
        cmocka_unit_test(test_a_delayed_scale_down_takes_the_largest_answer),
        cmocka_unit_test(test_a_scale_down_can_be_limited),
        cmocka_unit_test(test_nothing_shrinks_while_catching_up),
        cmocka_unit_test(test_nothing_shrinks_between_the_firings_of_a_long_window),
        cmocka_unit_test(test_a_scale_down_that_goes_too_deep_is_undone_and_not_repeated),
        cmocka_unit_test(
            test_a_step_that_gains_nothing_is_rolled_back_until_there_is_other_evidence),
        cmocka_unit_test(test_more_slots_are_other_evidence),
        cmocka_unit_test(test_a_step_that_was_capped_is_judged_by_what_it_could_gain),
        cmocka_unit_test(test_a_step_that_got_too_few_slots_is_judged_by_those_that_it_got),
        cmocka_unit_test(test_a_misleading_first_window_does_not_lead_too_far_down),
        cmocka_unit_test(test_a_hot_key_that_one_instance_hid_costs_one_step),
        cmocka_unit_test(test_it_asks_for_no_more_slots_than_are_free),
        cmocka_unit_test(test_the_target_ratio_raises_everything),
        cmocka_unit_test(test_advice_is_given_once_and_taken_back),
        cmocka_unit_test(test_head_of_line_blocking_is_outgrown_and_not_shrunk_back_into),
        cmocka_unit_test(test_a_blocking_that_first_shows_after_a_step_does_not_undo_it),
        cmocka_unit_test(test_quiet_periods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
