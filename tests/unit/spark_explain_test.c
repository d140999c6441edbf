/* Hand-made runs whose critical path and gains can be worked out on paper. */
#include "support/spark_log.h"

#include "model/run.h"

#include <math.h>

static weir_explanation *explain(const Job *job) {
    Error error;
    weir_explanation *why = weir_explain(job, NULL, &error);
    if (!why)
        fail_msg("%s", error.message);
    return why;
}

static double critical_s(const weir_explanation *why, const char *by, const char *part) {
    double cp = 0;
    const char *name;
    for (size_t i = 0; (name = weir_explanation_row(why, by, i, &cp, NULL)); i++)
        if (strstr(name, part))
            return cp * weir_explanation_duration_s(why);
    return 0;
}

static const char *expect_only_finding(const weir_explanation *why, const char *kind,
                                       double gain_s) {
    const char *found_kind = "none";
    double found_gain_s = NAN;
    const char *message = weir_explanation_finding(why, 0, &found_kind, &found_gain_s);
    assert_string_equal(found_kind, kind);
    assert_near(found_gain_s, gain_s, 1e-6);
    assert_null(weir_explanation_finding(why, 1, NULL, NULL));
    return message;
}

static void finish(Job *job, weir_explanation *why) {
    weir_explanation_free(why);
    weir_job_free(job);
}

static void a_killed_copy_releases_no_stage(void **state) {
    (void)state;
    TestLog log;
    log_start(&log, 2, 1);
    log_job(&log, 0, 0, "0", "");
    log_stage(&log, 0, 0);
    log_task(&log, (TestTask){.launch = 0, .finish = 1000});
    log_stage_end(&log, 0, 1000);
    log_job_end(&log, 0, 1000);
    log_task(&log,
             (TestTask){.executor = 1, .launch = 600, .finish = 1500, .reason = "TaskKilled"});
    Job *job = log_open(&log);
    weir_explanation *why = explain(job);
    assert_near(weir_explanation_duration_s(why), 1, 1e-9);
    assert_near(critical_s(why, "worker", "executor 0"), 1, 1e-9);
    assert_near(critical_s(why, "worker", "executor 1"), 0, 1e-9);
    finish(job, why);
}

static void a_copy_that_wins_follows_the_slow_original(void **state) {
    (void)state;
    TestLog log;
    log_start(&log, 2, 1);
    log_job(&log, 0, 0, "0", "");
    log_stage(&log, 0, 0);
    log_task(&log, (TestTask){.executor = 1, .launch = 600, .finish = 1000});
    log_stage_end(&log, 0, 1000);
    log_job_end(&log, 0, 1000);
    log_task(&log, (TestTask){.launch = 0, .finish = 1010, .reason = "TaskKilled"});
    Job *job = log_open(&log);
    weir_explanation *why = explain(job);
    assert_near(critical_s(why, "worker", "executor 0"), 0.6, 1e-9);
    assert_near(critical_s(why, "worker", "executor 1"), 0.4, 1e-9);
    finish(job, why);
}

/* Stage 1 is ready from the start, but its only slot is held by stage 0. */
static void a_launch_depends_on_the_slot_that_came_free(void **state) {
    (void)state;
    TestLog log;
    log_start(&log, 1, 1);
    log_job(&log, 0, 0, "0 1", "");
    log_stage(&log, 0, 0);
    log_stage(&log, 1, 0);
    log_task(&log, (TestTask){.stage = 0, .launch = 0, .finish = 720, .delay = 30});
    log_stage_end(&log, 0, 720);
    log_task(&log, (TestTask){.stage = 1, .launch = 700, .finish = 1000});
    log_stage_end(&log, 1, 1000);
    log_job_end(&log, 0, 1000);
    Job *job = log_open(&log);
    weir_explanation *why = explain(job);
    assert_near(critical_s(why, "operator", "step 0"), 0.7, 1e-9);
    assert_near(critical_s(why, "operator", "step 1"), 0.3, 1e-9);
    assert_near(critical_s(why, "activity", "scheduling"), 0.01, 1e-9);
    finish(job, why);
}

static void a_long_gap_is_unused_time_and_a_short_one_the_drivers(void **state) {
    (void)state;
    TestLog log;
    log_start(&log, 1, 2);
    log_simple_job(&log, 0, 0, 100, "");
    /* Two jobs follow the pause, and the later one is on the path. */
    log_simple_job(&log, 1, 600100, 600150, "");
    log_simple_job(&log, 2, 600110, 600200, "");
    log_simple_job(&log, 3, 602200, 602300, "");
    Job *job = log_open(&log);
    weir_explanation *why = explain(job);
    assert_near(critical_s(why, "activity", "unknown"), 600, 1e-6);
    const char *kind = NULL;
    double gain_s = 0;
    assert_contains(weir_explanation_finding(why, 0, &kind, &gain_s), "10 min 00 s in pauses");
    assert_string_equal(kind, "unused");
    assert_true(isnan(gain_s));
    assert_contains(weir_explanation_finding(why, 1, &kind, &gain_s), "before job 3");
    assert_string_equal(kind, "driver");
    assert_near(gain_s, 2, 1e-6);
    finish(job, why);
}

static void waiting_for_a_trigger_is_no_cause(void **state) {
    (void)state;
    TestLog log;
    log_start(&log, 1, 1);
    log_simple_job(&log, 0, 0, 500, "'sql.streaming.queryId':'q','streaming.sql.batchId':'0'");
    log_simple_job(&log, 1, 5000, 5500, "'sql.streaming.queryId':'q','streaming.sql.batchId':'1'");
    Job *job = log_open(&log);
    weir_explanation *why = explain(job);
    assert_null(weir_explanation_finding(why, 0, NULL, NULL));
    assert_near(critical_s(why, "query", "streaming query q"), 1, 1e-9);
    finish(job, why);
}

/* One wave of twelve tasks on four hosts; the first three, on host 0, take 5 s rather than 1 s. */
static Job *run_with_slow_tasks(int slow_count, int slow_records) {
    TestLog log;
    log_start(&log, 4, 3);
    log_job(&log, 0, 0, "0", "");
    log_stage(&log, 0, 0);
    for (int i = 0; i < 12; i++)
        log_task(&log, (TestTask){.index = i,
                                  .executor = i / 3,
                                  .finish = i < slow_count ? 5000 : 1000,
                                  .records = i < slow_count ? slow_records : 100});
    log_stage_end(&log, 0, 5000);
    log_job_end(&log, 0, 5000);
    return log_open(&log);
}

static void tells_a_slow_host_from_skew_and_from_one_straggler(void **state) {
    (void)state;
    Job *job = run_with_slow_tasks(3, 100);
    weir_explanation *why = explain(job);
    assert_contains(expect_only_finding(why, "straggler", 4), "3 stragglers ran on host0");
    finish(job, why);

    why = explain(job = run_with_slow_tasks(1, 100));
    assert_null(strstr(expect_only_finding(why, "straggler", 4), "stragglers ran on"));
    finish(job, why);

    why = explain(job = run_with_slow_tasks(3, 500));
    assert_contains(expect_only_finding(why, "skew", 3), "500 records");
    finish(job, why);

    why = explain(job = run_with_slow_tasks(12, 100));
    assert_null(weir_explanation_finding(why, 0, NULL, NULL));
    finish(job, why);
}

/* Three tasks take a second; the fourth is still running a minute later. */
static void start_hanging_job(TestLog *log) {
    log_start(log, 1, 4);
    log_job(log, 0, 0, "0", "");
    log_stage(log, 0, 0);
    for (int i = 0; i < 3; i++)
        log_task(log, (TestTask){.index = i, .finish = 1000});
    log_line(log,
             "{'Event':'SparkListenerTaskStart','Stage ID':0,'Task Info':{'Task ID':3,'Index':3,"
             "'Launch Time':1700000000000,'Executor ID':'0'}}");
}

static void blames_the_task_that_a_stage_was_waiting_for(void **state) {
    (void)state;
    enum {
        CANCELLED,
        END_WAS_LOST,
        APPLICATION_STOPPED
    };
    for (int way = CANCELLED; way <= APPLICATION_STOPPED; way++) {
        TestLog log;
        start_hanging_job(&log);
        if (way != APPLICATION_STOPPED) {
            log_stage_end(&log, 0, 60000);
            log_job_end(&log, 0, 60000);
        }
        if (way == CANCELLED)
            log_task(&log, (TestTask){.index = 3, .finish = 60200, .reason = "TaskKilled"});
        log_line(&log, "{'Event':'SparkListenerApplicationEnd','Timestamp':1700000060000}");
        Job *job = log_try(&log, NULL);
        weir_explanation *why = explain(job);
        assert_near(critical_s(why, "activity", "processing"), 60, 1e-6);
        const char *kind = NULL;
        if (way == APPLICATION_STOPPED)
            assert_true(weir_explanation_finding(why, 0, &kind, NULL) &&
                        !strcmp(kind, "unfinished"));
        else
            expect_only_finding(why, "straggler", 59);
        assert_true(way == CANCELLED || weir_job_warning(job, 0));
        finish(job, why);
    }
}

static void invents_no_driver_work_before_a_job_that_overlaps(void **state) {
    (void)state;
    TestLog log;
    log_start(&log, 1, 2);
    log_simple_job(&log, 0, 0, 100000, "");
    log_simple_job(&log, 1, 98000, 109000, "");
    Job *job = log_open(&log);
    weir_explanation *why = explain(job);
    assert_near(critical_s(why, "activity", "unknown"), 98, 1e-6);
    assert_contains(weir_explanation_warning(why, 0), "98.0 s of the critical path is unknown");
    finish(job, why);
}

static void an_executor_and_its_replacement_count_once(void **state) {
    (void)state;
    TestLog log;
    log_start(&log, 1, 1);
    log_simple_job(&log, 0, 0, 10000, "");
    log_line(&log,
             "{'Event':'SparkListenerExecutorAdded','Timestamp':1700000009998,'Executor ID':'1',"
             "'Executor Info':{'Total Cores':1}}");
    log_line(
        &log,
        "{'Event':'SparkListenerExecutorRemoved','Timestamp':1700000010000,'Executor ID':'0'}");
    log_job(&log, 1, 10000, "1", "");
    log_task(&log, (TestTask){.stage = 1, .executor = 1, .launch = 10000, .finish = 20000});
    Job *job = log_open(&log);
    assert_int_equal(job->run->peak_slots, 1);
    weir_job_free(job);
}

static void a_job_that_never_got_a_slot_is_no_scheduling_delay(void **state) {
    (void)state;
    TestLog log;
    log_start(&log, 1, 1);
    log_job(&log, 1, 10, "1", "");
    log_stage(&log, 1, 10);
    log_simple_job(&log, 0, 0, 60000, "");
    log_stage_end(&log, 1, 60100);
    log_line(&log,
             "{'Event':'SparkListenerJobEnd','Job ID':1,'Job Result':{'Result':'JobFailed'}}");
    Job *job = log_open(&log);
    weir_explanation *why = explain(job);
    assert_near(critical_s(why, "operator", "step 0"), 60, 1e-6);
    assert_null(weir_explanation_finding(why, 0, NULL, NULL));
    finish(job, why);
}

static void two_streams_each_wait_for_their_own_trigger(void **state) {
    (void)state;
    TestLog log;
    log_start(&log, 1, 1);
    for (int i = 0; i < 4; i++)
        log_simple_job(&log, i, i * 30000, i * 30000 + 1000,
                       arena_printf(&log.arena,
                                    "'sql.streaming.queryId':'%d','streaming.sql.batchId':'%d'",
                                    i % 2, i / 2));
    Job *job = log_open(&log);
    assert_int_equal(job->run->idle_ns, 87 * NS_PER_S);
    weir_job_free(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_copy_releases_no_stage),
        cmocka_unit_test(a_copy_that_wins_follows_the_slow_original),
        cmocka_unit_test(a_launch_depends_on_the_slot_that_came_free),
        cmocka_unit_test(a_long_gap_is_unused_time_and_a_short_one_the_drivers),
        cmocka_unit_test(waiting_for_a_trigger_is_no_cause),
        cmocka_unit_test(blames_the_task_that_a_stage_was_waiting_for),
        cmocka_unit_test(invents_no_driver_work_before_a_job_that_overlaps),
        cmocka_unit_test(a_job_that_never_got_a_slot_is_no_scheduling_delay),
        cmocka_unit_test(two_streams_each_wait_for_their_own_trigger),
        cmocka_unit_test(an_executor_and_its_replacement_count_once),
        cmocka_unit_test(tells_a_slow_host_from_skew_and_from_one_straggler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
