#include "engines/flink/adoption.h"
#include "support/testing.h"

static Arena arena;
static const char ID[] = "0123456789abcdef0123456789abcdef";

/* `pairs` are keys without their prefix and values in turn, up to a NULL. */
static Adoption adopt(ScalingOptions *options, const char *const *pairs) {
    JobSettings settings = {0};
    Topology topology = {0};
    for (; *pairs; pairs += 2)
        ARRAY_PUSH(
            &arena, settings,
            (JobSetting){arena_printf(&arena, "job.autoscaler.%s", pairs[0]), pairs[1], false});
    ARRAY_PUSH(&arena, topology.vertices, (Vertex){.id = ID, .name = "count"});
    return flink_adopt_settings(&arena, &settings, &topology, true, options);
}

#define ADOPT(options, ...) adopt(options, (const char *[]){__VA_ARGS__, NULL})

static void test_durations_as_flink_writes_them(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double seconds;
    } cases[] = {{"5m", 300},
                 {"5 min", 300},
                 {"2 mins", 120},
                 {"1500", 1.5},
                 {"0", 0},
                 {"1 h", 3600},
                 {"PT1H30M", 5400},
                 {"2 days", 172800},
                 {"soon", -1},
                 {"", -1},
                 {"P1D", 86400},
                 {"p1dt12h", 129600},
                 {"PT0.5S", 0.5},
                 {"500 milliseconds", 0.5},
                 {"500ms", 0.5},
                 {"1 Hour", 3600},
                 {"30 s", 30},
                 {"3 minutes", 180},
                 {"2000 micros", 0.002},
                 {"P1M", -1},
                 {"P", -1},
                 {"PT5", -1},
                 {"5 parsecs", -1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ScalingOptions options = {0};
        ADOPT(&options, "restart.time", cases[i].text);
        assert_near(time_or(options.restart, -1), cases[i].seconds, 1e-9);
        arena_free(&arena);
    }
}

static void test_settings_fill_what_flags_leave_open(void **state) {
    (void)state;
    ScalingOptions options = {.interval_s = 7};
    Adoption adoption = ADOPT(&options, "target.utilization", "0.5", "utilization.target", "0.6",
                              "target.utilization.boundary", "0.2", "metrics.window", "3m",
                              "vertex.max-parallelism", "9", "quota.cpu", "4", "vertex.exclude.ids",
                              "[ffff, 0123456789abcdef0123456789abcdef]");
    assert_near(options.utilization, 0.6, 1e-9);
    assert_near(options.least_utilization, 0.4, 1e-9);
    assert_near(options.most_utilization, 0.8, 1e-9);
    assert_near(options.interval_s, 7, 0);
    assert_near(options.most.items[0].value, 9, 0);
    assert_int_equal(options.excluded.count, 1);
    assert_contains(adoption.remark, "cannot use quota.cpu");
    assert_null(adoption.refusal);
    arena_free(&arena);
}

static void test_settings_never_contradict_a_flag(void **state) {
    (void)state;
    ScalingOptions options = {.utilization = 0.9};
    ARRAY_PUSH(&arena, options.least, (NamedNumber){NULL, 12});
    Adoption adoption = ADOPT(&options, "utilization.max", "0.8", "vertex.max-parallelism", "9");
    assert_near(options.most_utilization, 0, 0);
    assert_int_equal(options.most.count, 0);
    assert_null(adoption.remark);
    options.ignored.settings = true;
    assert_null(ADOPT(&options, "excluded.periods", "* * 14-17 * * ?").refusal);
    arena_free(&arena);
}

static void test_a_flag_for_one_operator_leaves_the_others_bounded(void **state) {
    (void)state;
    ScalingOptions options = {0};
    Topology topology = {0};
    ARRAY_PUSH(&arena, topology.vertices, (Vertex){.id = "a", .name = "split"});
    ARRAY_PUSH(&arena, topology.vertices, (Vertex){.id = ID, .name = "count"});
    ARRAY_PUSH(&arena, options.least, (NamedNumber){"count", 12});
    ADOPT(&options, "vertex.max-parallelism", "9");
    double most[2] = {0};
    apply_to_vertices(&options.most, &topology, most);
    assert_near(most[0], 9, 0);
    assert_near(most[1], 12, 0);
    arena_free(&arena);
}

static void test_a_ban_that_is_not_understood_stops_all_steps(void **state) {
    (void)state;
    ScalingOptions options = {0};
    static const char *const bans[] = {"* * 11-13 * * ?", "9:30:30-10:50:20 && * * * ? * 2", "9-17",
                                       "9:00-"};
    for (size_t i = 0; i < COUNT_OF(bans); i++)
        assert_contains(ADOPT(&options, "excluded.periods", bans[i]).refusal,
                        "give --quiet-period");
    assert_contains(ADOPT(&options, "scale-down.max-factor", "0").refusal, "--scale-down-limit");
    assert_null(ADOPT(&options, "excluded.periods", "9:30:30-10:50:20;22:00:00-23:00:00").refusal);
    assert_int_equal(options.quiet.count, 2);
    assert_int_equal(options.quiet.items[0].start_minute, 9 * 60 + 30);
    assert_int_equal(options.quiet.items[0].end_minute, 10 * 60 + 51);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_durations_as_flink_writes_them),
        cmocka_unit_test(test_settings_fill_what_flags_leave_open),
        cmocka_unit_test(test_settings_never_contradict_a_flag),
        cmocka_unit_test(test_a_flag_for_one_operator_leaves_the_others_bounded),
        cmocka_unit_test(test_a_ban_that_is_not_understood_stops_all_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
