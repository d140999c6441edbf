/* What changes with the cluster and the data. Each job here follows a rule of its own, with which
 * it is written out at two sizes; weir sees one log, and must find the other's time. */
#include "support/spark_log.h"

#include <math.h>

enum {
    MB = 1 << 20
};

typedef struct {
    int executors, cores, scale;
} Setup;

typedef struct {
    int tasks, index, wave;
    Setup setup;
} Place;

/* Gives a task with its length as `finish`. */
typedef TestTask Rule(Place place);

/* Even tasks, wave by wave. Returns when the last ends. */
static int write_tasks(TestLog *log, int stage, int start, int tasks, Setup setup, Rule *rule) {
    int slots = setup.executors * setup.cores, free_at[64] = {0}, end = start;
    for (int i = 0; i < tasks; i++) {
        TestTask task = rule((Place){tasks, i, i / slots, setup});
        task.stage = stage;
        task.index = i;
        task.executor = i % setup.executors;
        task.launch = start + free_at[i % slots];
        free_at[i % slots] += task.finish;
        task.finish += task.launch;
        end = MAX(end, task.finish);
        log_task(log, task);
    }
    log_stage_end(log, stage, end);
    return end;
}

typedef int Program(TestLog *log, Setup setup);

typedef struct {
    double time_s, low_s, high_s, real_s;
} Outcome;

static Outcome predict(Program *program, Setup from, Setup to) {
    TestLog log, rerun;
    log_start(&rerun, to.executors, to.cores);
    Outcome outcome = {.real_s = program(&rerun, to) / 1e3};
    arena_free(&rerun.arena);
    log_start(&log, from.executors, from.cores);
    log_job_end(&log, 0, program(&log, from));
    Job *job = log_open(&log);
    Arena arena = {0};
    weir_options *options = weir_options_new();
    assert_true(
        weir_options_set(options, "executors", arena_printf(&arena, "%d", to.executors), NULL));
    assert_true(
        weir_options_set(options, "executor-cores", arena_printf(&arena, "%d", to.cores), NULL));
    assert_true(weir_options_set(options, "data-scale",
                                 arena_printf(&arena, "%g", (double)to.scale / from.scale), NULL));
    weir_prediction *prediction = weir_predict(job, options, NULL);
    outcome.time_s =
        weir_prediction_response_time_s(prediction, 0, &outcome.low_s, &outcome.high_s);
    weir_prediction_free(prediction);
    weir_options_free(options);
    weir_job_free(job);
    arena_free(&arena);
    return outcome;
}

static void assert_foresees(Program *program, Setup from, Setup to, double tolerance) {
    Outcome outcome = predict(program, from, to);
    assert_near(outcome.time_s / outcome.real_s, 1, tolerance);
    assert_true(outcome.low_s <= outcome.real_s && outcome.real_s <= outcome.high_s);
}

static TestTask cold_scan(Place place) {
    int length = 1000 + (place.wave == 0 ? 4000 : place.wave == 1 ? 400 : 100);
    return (TestTask){.finish = length, .cpu = 900, .records = 1000, .input_bytes = 128 * MB};
}

static int scan(TestLog *log, Setup setup) {
    log_job(log, 0, 0, "0", "");
    log_stage(log, 0, 0);
    return write_tasks(log, 0, 0, 24 * setup.scale, setup, cold_scan);
}

static void each_executor_warms_up_once(void **state) {
    (void)state;
    assert_foresees(scan, (Setup){2, 1, 1}, (Setup){12, 1, 1}, 0.08);
    assert_foresees(scan, (Setup){6, 1, 1}, (Setup){2, 1, 1}, 0.15);
    assert_foresees(scan, (Setup){4, 1, 1}, (Setup){4, 1, 4}, 0.15);
}

static TestTask warm_partition(Place place) {
    int work = 1000 * place.setup.scale;
    return (TestTask){
        .finish = 5 + work, .deserialize = 5, .delay = 5, .cpu = work, .records = work};
}

static int one_warm_wave(TestLog *log, Setup setup) {
    log_job(log, 0, 0, "0", "");
    log_stage(log, 0, 0);
    return write_tasks(log, 0, 0, 4, setup, warm_partition);
}

static void warm_executors_grow_with_the_data(void **state) {
    (void)state;
    assert_foresees(one_warm_wave, (Setup){4, 1, 1}, (Setup){4, 1, 4}, 0.1);
}

static TestTask sorted_file(Place place) {
    int size = place.index < 2 ? 5 : 1;
    return (TestTask){
        .finish = 1000 * size, .cpu = 900 * size, .records = size, .input_bytes = size * MB};
}

static int large_files_first(TestLog *log, Setup setup) {
    log_job(log, 0, 0, "0", "");
    log_stage(log, 0, 0);
    return write_tasks(log, 0, 0, 12, setup, sorted_file);
}

static void large_first_tasks_are_no_warm_up(void **state) {
    (void)state;
    assert_foresees(large_files_first, (Setup){2, 1, 1}, (Setup){1, 1, 1}, 1e-6);
}

static TestTask plain(Place place) {
    (void)place;
    return (TestTask){.finish = 100};
}

/* 96 MB for each task, over links of 8 MB/s that a host's tasks share. */
static TestTask fetch(Place place) {
    int local = 96 / place.setup.executors, wait = (96 - local) * 125 * place.setup.cores;
    return (TestTask){.finish = 1000 + wait,
                      .fetch_wait = wait,
                      .local_bytes = local * MB,
                      .remote_bytes = (96 - local) * MB};
}

static int shuffle_from(TestLog *log, Setup setup, int maps, int reducers, Rule *rule,
                        const char *properties) {
    log_job(log, 0, 0, "0 1<0", properties);
    log_stage(log, 0, 0);
    int end = write_tasks(log, 0, 0, maps, setup, plain);
    log_stage(log, 1, end);
    return write_tasks(log, 1, end, reducers, setup, rule);
}

static int shuffle(TestLog *log, Setup setup) {
    return shuffle_from(log, setup, 96, 48, fetch, "");
}

static void more_of_a_shuffle_crosses_links_between_more_hosts(void **state) {
    (void)state;
    assert_foresees(shuffle, (Setup){2, 1, 1}, (Setup){12, 1, 1}, 1e-3);
    assert_foresees(shuffle, (Setup){12, 1, 1}, (Setup){3, 1, 1}, 1e-3);
    /* The same cores in other shapes: four tasks share a link, and one host needs none. */
    assert_foresees(shuffle, (Setup){12, 1, 1}, (Setup){3, 4, 1}, 1e-3);
    assert_foresees(shuffle, (Setup){12, 1, 1}, (Setup){1, 12, 1}, 1e-3);
}

static TestTask quick_fetch(Place place) {
    return (TestTask){
        .finish = 100, .local_bytes = MB, .remote_bytes = (place.setup.executors - 1) * MB};
}

static int shuffle_from_two_tasks(TestLog *log, Setup setup) {
    return shuffle_from(log, setup, 2, 200, quick_fetch, "");
}

/* All of the input is on two executors, and a task would rather wait 3 s than go elsewhere. */
static void short_tasks_stay_with_the_executors_that_hold_their_input(void **state) {
    (void)state;
    assert_near(predict(shuffle_from_two_tasks, (Setup){2, 1, 1}, (Setup){8, 1, 1}).time_s, 10.1,
                1);
}

/* 240 MB in partitions of 1.2 MB, merged into one task for each slot; 0.1 s for each MB. */
static TestTask merged(Place place) {
    return (TestTask){.finish = 24000 / place.tasks, .local_bytes = 240 / place.tasks * MB};
}

static int adaptive(TestLog *log, Setup setup) {
    log_line(log, "{'Event':'SparkListenerLogStart','Spark Version':'3.5.0'}");
    log_line(log, "{'Event':'org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart','"
                  "executionId':0,'description':'q','sparkPlanInfo':{'nodeName':'AdaptiveSparkPlan'"
                  ",'simpleString':'AdaptiveSparkPlan','children':[],'metrics':[]}}");
    return shuffle_from(log, setup, 40, MAX(setup.executors * setup.cores, 4), merged,
                        "'spark.sql.execution.id':'0'");
}

static void an_adaptive_plan_merges_for_the_slots_that_it_has(void **state) {
    (void)state;
    assert_foresees(adaptive, (Setup){4, 1, 1}, (Setup){20, 1, 1}, 0.01);
    assert_foresees(adaptive, (Setup){20, 1, 1}, (Setup){2, 1, 1}, 0.01);
}

static TestTask compute(Place place) {
    (void)place;
    return (TestTask){.finish = 2000, .input_bytes = 8 * MB};
}

/* An executor's default heap keeps six partitions of 64 MB. */
static TestTask pass(Place place) {
    return place.wave < 6 ? (TestTask){.finish = 100, .input_bytes = 64 * MB} : compute(place);
}

static int iterate(TestLog *log, Setup setup) {
    log_job(log, 0, 0, "0 1<0 2<1 3<2", "");
    int end = 0;
    for (int stage = 0; stage < 4; stage++) {
        log_cached_stage(log, stage, end);
        end = write_tasks(log, stage, end, 24, setup, stage ? pass : compute);
    }
    return end;
}

static void what_does_not_fit_in_the_cache_is_computed_again(void **state) {
    (void)state;
    assert_foresees(iterate, (Setup){2, 1, 1}, (Setup){3, 1, 1}, 0.1);
    assert_foresees(iterate, (Setup){2, 1, 1}, (Setup){6, 1, 1}, 0.1);
    assert_foresees(iterate, (Setup){6, 1, 1}, (Setup){2, 1, 1}, 0.1);
}

/* In each of three passes, six waves take 2 s for 0.1 s. */
static void a_cache_that_does_not_fit_is_no_straggler(void **state) {
    (void)state;
    for (int executors = 2; executors <= 4; executors += 2) {
        TestLog log;
        log_start(&log, executors, 1);
        log_job_end(&log, 0, iterate(&log, (Setup){executors, 1, 1}));
        Job *job = log_open(&log);
        weir_explanation *why = weir_explain(job, NULL, NULL);
        const char *kind = "";
        double gain_s = 0;
        weir_explanation_finding(why, 0, &kind, &gain_s);
        assert_string_equal(kind, executors == 2 ? "recompute" : "");
        assert_near(gain_s, executors == 2 ? 3 * 6 * 1.9 : 0, 1e-3);
        assert_null(weir_explanation_finding(why, 1, NULL, NULL));
        weir_explanation_free(why);
        weir_job_free(job);
    }
}

static TestTask sort(Place place) {
    return (TestTask){
        .finish = 1000 * place.setup.scale, .local_bytes = 20 * MB, .peak_bytes = 200 * MB};
}

static int sorting(TestLog *log, Setup setup) {
    return shuffle_from(log, setup, 2, 8, sort, "");
}

/* A default heap has 434 MB for a task's data. */
static void a_task_that_outgrows_its_memory_is_slower(void **state) {
    (void)state;
    assert_near(predict(sorting, (Setup){2, 1, 1}, (Setup){2, 1, 2}).time_s, 8.2, 0.01);
    Outcome spilling = predict(sorting, (Setup){2, 1, 1}, (Setup){2, 1, 3});
    assert_true(spilling.time_s > 1.2 * spilling.real_s && spilling.low_s < spilling.real_s);
}

/* Each needs a second of a core, and the last runs alone. */
static int one_host(TestLog *log, int length, int last_length) {
    log_job(log, 0, 0, "0", "");
    log_stage(log, 0, 0);
    for (int i = 0; i < 16; i++)
        log_task(log, (TestTask){.index = i,
                                 .launch = i / 8 * length,
                                 .finish = (i / 8 + 1) * length,
                                 .cpu = 1000});
    log_task(log, (TestTask){.index = 16,
                             .launch = 2 * length,
                             .finish = 2 * length + last_length,
                             .cpu = 1000});
    log_stage_end(log, 0, 2 * length + last_length);
    return 2 * length + last_length;
}

static int crowded(TestLog *log, Setup setup) {
    (void)setup;
    return one_host(log, 4250, 1000);
}

static int waiting(TestLog *log, Setup setup) {
    (void)setup;
    return one_host(log, 4250, 4250);
}

static void tells_a_crowded_host_from_tasks_that_wait(void **state) {
    (void)state;
    assert_true(predict(crowded, (Setup){1, 8, 1}, (Setup){1, 17, 1}).time_s > 17 / 2.0);
    assert_near(predict(waiting, (Setup){1, 8, 1}, (Setup){1, 17, 1}).time_s, 4.25, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_executor_warms_up_once),
        cmocka_unit_test(warm_executors_grow_with_the_data),
        cmocka_unit_test(large_first_tasks_are_no_warm_up),
        cmocka_unit_test(more_of_a_shuffle_crosses_links_between_more_hosts),
        cmocka_unit_test(short_tasks_stay_with_the_executors_that_hold_their_input),
        cmocka_unit_test(an_adaptive_plan_merges_for_the_slots_that_it_has),
        cmocka_unit_test(what_does_not_fit_in_the_cache_is_computed_again),
        cmocka_unit_test(a_cache_that_does_not_fit_is_no_straggler),
        cmocka_unit_test(a_task_that_outgrows_its_memory_is_slower),
        cmocka_unit_test(tells_a_crowded_host_from_tasks_that_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
