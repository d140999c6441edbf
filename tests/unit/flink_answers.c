#include "engines/flink/answers.h"
#include "engines/flink/rest.h"
#include "support/testing.h"

#define ID "0123456789abcdef0123456789abcdef"

static void test_urls(void **state) {
    (void)state;
    static const struct {
        const char *url, *name, *job_id;
    } cases[] = {
        {"http://flink:8081", "http://flink:8081", NULL},
        {"http://jobs/", "http://jobs", NULL},
        {"http://flink:8081/#/overview", "http://flink:8081", NULL},
        {"http://flink:8081/jobs/overview", "http://flink:8081", NULL},
        {"http://flink:8081/jobs/" ID "/checkpoints", "http://flink:8081", ID},
        {"https://me:secret@gate/team/flink/#/job/running/" ID "/overview",
         "https://gate/team/flink", ID},
        {"http://gate/jobs/mine/index.html#/job/" ID, "http://gate/jobs/mine", ID},
        {"http://gate/" ID "/jobs", "http://gate/" ID, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FlinkRest rest;
        assert_true(rest_open(&rest, &flink_api, cases[i].url, &(ReadOptions){0}, &(Error){0}));
        assert_string_equal(rest.connection.name, cases[i].name);
        assert_string_equal(rest.connection.job_id ? rest.connection.job_id : "",
                            cases[i].job_id ? cases[i].job_id : "");
        rest_close(&rest);
    }
}

static void test_window_periods(void **state) {
    (void)state;
    static const struct {
        const char *description;
        double period_s;
    } cases[] = {
        {"Window(SlidingEventTimeWindows(3600000, 60000), EventTimeTrigger, Tally)", 60},
        {"Window(TumblingProcessingTimeWindows(500), ProcessingTimeTrigger)", 0.5},
        {"Window(EventTimeSessionWindows(10000), EventTimeTrigger)", 0},
        {"GlobalWindowAggregate(window=[HOP(slice_end=[$e], size=[1 h], slide=[5 min])])", 300},
        {"WindowAggregate(window=[TUMBLE(time_col=[t], size=[10 s])])", 10},
        {"WindowAggregate(window=[CUMULATE(time_col=[t], max_size=[1 d], step=[1 min])])", 60},
        {"GroupWindowAggregate(window=[TumblingGroupWindow('w$, rowtime, 20000)])", 20},
        {"TUMBLE(size=[", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_near(flink_window_period_s(cases[i].description), cases[i].period_s, 0);
}

/* Whether a vertex of one subtask is whole, if the answer lists this. */
static bool is_whole(const char *status, const char *complete, int copies) {
    Arena arena = {0};
    const char *subtask = arena_printf(
        &arena,
        "{\"status\": \"%s\", \"metrics\": {\"read-records\": 0, \"read-records-complete\": %s,"
        " \"write-records\": 0, \"write-records-complete\": true}}",
        status, complete);
    const char *answer = arena_printf(&arena, "{\"subtasks\": [%s%s%s]}", subtask,
                                      copies > 1 ? "," : "", copies > 1 ? subtask : "");
    Snapshot snapshot = {.state = JOB_RUNNING, .is_whole = true};
    flink_read_subtasks(&arena, json_tree_parse(&arena, slice_of(answer)),
                        &(Vertex){.parallelism = 1}, &snapshot);
    arena_free(&arena);
    return snapshot.is_whole;
}

static void test_partial_answers(void **state) {
    (void)state;
    assert_true(is_whole("RUNNING", "true", 1));
    assert_true(is_whole("FINISHED", "false", 1));
    assert_false(is_whole("RUNNING", "false", 1));
    assert_false(is_whole("INITIALIZING", "true", 1));
    assert_false(is_whole("RUNNING", "true", 2));
}

static void test_a_starting_job_has_no_plan(void **state) {
    (void)state;
    Arena arena = {0};
    Snapshot snapshot = snapshot_blank(0);
    const char *text = "{\"jid\": \"1\", \"state\": \"RUNNING\", \"vertices\": [], \"plan\": {}}";
    assert_true(flink_read_details(&arena, json_tree_parse(&arena, slice_of(text)), &snapshot,
                                   &(Error){0}));
    assert_false(snapshot.is_whole);
    arena_free(&arena);
}

static bool counts_waits_twice(const char *version) {
    Snapshot snapshot = {0};
    flink_set_version(&snapshot, version);
    return snapshot.counts_waits_twice;
}

static void test_versions_that_count_waits_twice(void **state) {
    (void)state;
    assert_true(counts_waits_twice("1.18.1") && counts_waits_twice("1.19.1-amzn-0") &&
                counts_waits_twice("1.20.0"));
    assert_false(counts_waits_twice("1.19.10") || counts_waits_twice("1.20.1") ||
                 counts_waits_twice(NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_urls),
        cmocka_unit_test(test_window_periods),
        cmocka_unit_test(test_partial_answers),
        cmocka_unit_test(test_versions_that_count_waits_twice),
        cmocka_unit_test(test_a_starting_job_has_no_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
