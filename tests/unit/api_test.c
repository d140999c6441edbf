/* The public API as a caller uses it, and the promises at the head of weir.h. */
#include <weir/weir.h>

#include "support/testing.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

extern char **environ;

static const char LOG[] = "tests/fixtures/spark/driver.zstd",
                  OTHER_LOG[] = "tests/fixtures/spark/gc.zstd",
                  RECORDING[] = "tests/fixtures/flink/hot.jsonl.zst",
                  FLOW[] = "examples/flows/clicks.yaml",
                  TRACE[] = "tests/fixtures/traces/bazel.json";

static weir_error error;

#define assert_misuse(call, text)                                                                  \
    do {                                                                                           \
        error = (weir_error){0};                                                                   \
        assert_false(call);                                                                        \
        assert_int_equal(error.status, WEIR_USAGE);                                                \
        assert_contains(error.message, text);                                                      \
    } while (0)

/* Pairs of name and value. */
#define OPTIONS(...) options_of((const char *[]){__VA_ARGS__, NULL})

static weir_options *options_of(const char *const *words) {
    weir_options *options = weir_options_new();
    for (; *words; words += 2)
        if (!weir_options_set(options, words[0], words[1], &error))
            fail_msg("%s", error.message);
    return options;
}

/* A FILE in memory. */
typedef struct {
    FILE *file;
    char *text;
    size_t length;
} Sink;

static FILE *sink_open(Sink *sink) {
    return sink->file = open_memstream(&sink->text, &sink->length);
}

static void sink_expect(Sink *sink, const char *part) {
    assert_contains(sink->text, part);
    fclose(sink->file);
    free(sink->text);
}

/* `call` writes to `file`. */
#define assert_writes(call, part)                                                                  \
    do {                                                                                           \
        Sink sink;                                                                                 \
        FILE *file = sink_open(&sink);                                                             \
        if (!(call))                                                                               \
            fail_msg("%s", error.message);                                                         \
        sink_expect(&sink, part);                                                                  \
    } while (0)

static void count_progress(void *calls, double done, double total) {
    *(int *)calls += done >= 0 && total > 0;
}

static void a_run_is_explained_predicted_and_sized(void **state) {
    (void)state;
    assert_contains(weir_version(), ".");
    int calls = 0;
    weir_options *options = OPTIONS("window", "1s", "cores", "1,64");
    weir_options_on_progress(options, count_progress, &calls);
    weir_job *job = weir_job_open(LOG, options, &error);
    assert_string_equal(weir_job_format(job), "spark");
    assert_true(calls > 0);
    assert_null(weir_job_warning(job, 0));
    assert_writes(weir_job_write(job, WEIR_DOT, file, &error), "digraph");

    weir_explanation *why = weir_explain(job, options, &error);
    weir_prediction *what_if = weir_predict(job, options, &error);
    weir_options_free(options);
    double cp, all_cp = 0, gain_s, low_s, high_s, duration_s = weir_explanation_duration_s(why);
    for (size_t i = 0; weir_explanation_row(why, "activity", i, &cp, NULL); i++)
        all_cp += cp;
    assert_near(all_cp, 1, 1e-9);
    assert_null(weir_explanation_row(why, "colour", 0, NULL, NULL));
    assert_null(weir_explanation_row(why, NULL, 0, NULL, NULL));
    const char *kind;
    assert_non_null(weir_explanation_finding(why, 0, &kind, &gain_s));
    assert_string_equal(kind, "driver");
    assert_true(gain_s > 0 && gain_s < duration_s);
    assert_null(weir_explanation_finding(why, SIZE_MAX, NULL, NULL));
    assert_null(weir_explanation_warning(why, 0));
    assert_writes(weir_explanation_write(why, WEIR_COLOUR_TEXT, file, &error), "\x1b[");

    assert_int_equal(weir_prediction_count(what_if), 2);
    double slow_s = weir_prediction_response_time_s(what_if, 0, &low_s, &high_s);
    assert_true(duration_s < slow_s && low_s <= slow_s && slow_s <= high_s);
    assert_true(isnan(weir_prediction_response_time_s(what_if, 2, NULL, NULL)));
    assert_writes(weir_prediction_write(what_if, WEIR_JSON, file, &error), "\"cores\":64");
    size_t last = 0;
    while (weir_prediction_warning(what_if, last + 1))
        last++;
    assert_contains(weir_prediction_warning(what_if, last), "--window is for a measured stream");

    options = OPTIONS("deadline", "1h");
    weir_sizing *sizing = weir_size(job, options, &error);
    assert_true(weir_sizing_meets_target(sizing));
    assert_int_equal(weir_sizing_cores(sizing), 1);
    assert_writes(weir_report_write(job, options, WEIR_HTML, file, &error), "<html");
    weir_options_free(options);
    weir_sizing_free(sizing);
    weir_prediction_free(what_if);
    weir_explanation_free(why);
    weir_job_free(job);
}

/* AddressSanitizer is the judge. */
static void results_outlive_their_arguments(void **state) {
    (void)state;
    const char *const sources[] = {FLOW, "examples/flows/fraud.yaml"}, *const bounds[] = {
                                                                           "profile=1", "score=1"};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        char *source = strdup(sources[i]);
        weir_options *options = OPTIONS("rate", "900/s", "max", bounds[i], "job", "none");
        weir_job *job = weir_job_open(source, options, &error);
        weir_sizing *sizing = weir_size(job, options, &error);
        weir_options_free(options);
        free(source);
        assert_non_null(sizing);
        assert_false(weir_sizing_meets_target(sizing) && i == 0);
        assert_contains(weir_sizing_warning(sizing, 0),
                        "--job is for a cluster's URL or Prometheus");
        assert_writes(weir_sizing_write(sizing, WEIR_TEXT, file, &error), i ? "score" : "profile");
        assert_writes(weir_sizing_write(sizing, WEIR_JSON, file, &error), "\"recommended\"");
        weir_sizing_free(sizing);
        weir_job_free(job);
    }
}

static void jobs_are_compared_calibrated_and_surveyed(void **state) {
    (void)state;
    weir_options *options = OPTIONS("fail-over", "0%");
    weir_job *one = weir_job_open(LOG, NULL, NULL), *other = weir_job_open(OTHER_LOG, NULL, NULL);
    weir_difference *there = weir_diff(one, other, options, &error),
                    *back = weir_diff(other, one, options, &error);
    assert_true(weir_difference_is_over_limit(there) != weir_difference_is_over_limit(back));
    assert_contains(weir_difference_warning(there, 0), "the same job?");
    assert_writes(weir_difference_write(there, WEIR_JSON, file, &error), "\"over_limit\"");
    weir_difference_free(there);
    weir_difference_free(back);
    weir_job_free(other);
    weir_job_free(one);

    weir_job *flow = weir_job_open("examples/flows/measured.yaml", NULL, NULL);
    weir_calibration *calibration = weir_calibrate(&flow, 1, NULL, &error);
    assert_null(weir_calibration_warning(calibration, SIZE_MAX));
    assert_writes(weir_calibration_write(calibration, WEIR_JSON, file, &error), "\"version\":1");
    weir_calibration_free(calibration);
    weir_job_free(flow);

    assert_true(weir_options_set(options, "match", "driver", &error));
    weir_survey *survey = weir_survey_open(LOG, options, &error);
    weir_options_free(options);
    assert_string_equal(weir_survey_source(survey, 0), LOG);
    assert_null(weir_survey_source(survey, 1));
    assert_null(weir_survey_warning(survey, 0));
    assert_writes(weir_survey_write(survey, WEIR_CSV, file, &error), "driver.zstd");
    assert_writes(weir_survey_write_report(survey, NULL, WEIR_JSON, file, &error), "\"reports\"");
    weir_survey_free(survey);
}

typedef struct {
    char url[100];
    pthread_t thread;
    bool was_asked_elsewhere;
} Listener;

static void keep_url(void *context, weir_notice_kind kind, const char *message) {
    Listener *listener = context;
    if (kind == WEIR_LISTENING)
        snprintf(listener->url, sizeof listener->url, "%s", message);
}

static bool has_url(void *context) {
    Listener *listener = context;
    listener->was_asked_elsewhere |= !pthread_equal(pthread_self(), listener->thread);
    return *listener->url;
}

static void loops_tell_their_address_and_stop(void **state) {
    (void)state;
    Listener listener = {.thread = pthread_self()};
    weir_options *options = OPTIONS("listen", "0");
    weir_options_on_notice(options, keep_url, &listener);
    weir_options_stop_when(options, has_url, &listener);
    assert_true(weir_serve((const char *[]){FLOW}, 1, options, &error));
    assert_contains(listener.url, "http://127.0.0.1:");
    *listener.url = '\0';
    assert_true(weir_follow("tcp://127.0.0.1:0", options, WEIR_JSON, stdout, &error));
    assert_contains(listener.url, "tcp://127.0.0.1:");
    assert_false(listener.was_asked_elsewhere);
    weir_options_free(options);
}

static int run(char *const *arguments) {
    pid_t child;
    int status = -1;
    if (posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ) == 0)
        waitpid(child, &status, 0);
    return status;
}

static char folder[] = "/tmp/weir-test-XXXXXX";

static void a_replay_leaves_a_history(void **state) {
    (void)state;
    char path[100];
    snprintf(path, sizeof path, "%s/history.db", folder);
    weir_options *options = OPTIONS("history", path, "interval", "10s", "warm-up", "0");
    assert_writes(weir_autoscale(RECORDING, options, WEIR_JSON, file, &error), "\"action\"");
    assert_writes(weir_history_write(options, WEIR_JSON, file, &error), "\"action\"");
    assert_misuse(weir_record(RECORDING, path, options, WEIR_TEXT, NULL, &error), "exists already");
    assert_misuse(weir_record(RECORDING, "-", options, WEIR_TEXT, NULL, &error), "is not the URL");
    weir_options_free(options);
}

/* All that the library says of the job, or NULL. */
static void *say_all(void *job) {
    Sink sink;
    FILE *file = sink_open(&sink);
    bool written = weir_report_write(job, NULL, WEIR_JSON, file, NULL) &&
                   weir_job_write(job, WEIR_FLOW, file, NULL);
    fclose(file);
    if (!written)
        free(sink.text);
    return written ? sink.text : NULL;
}

static void threads_share_a_job(void **state) {
    (void)state;
    const char *const sources[] = {LOG, RECORDING, FLOW, TRACE};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        weir_job *job = weir_job_open(sources[i], NULL, &error);
        pthread_t thread;
        void *theirs;
        assert_int_equal(pthread_create(&thread, NULL, say_all, job), 0);
        char *mine = say_all(job);
        pthread_join(thread, &theirs);
        assert_true(mine && theirs);
        assert_string_equal(mine, theirs);
        free(mine);
        free(theirs);
        weir_job_free(job);
    }
}

static char *open_and_say_all(const char *source) {
    weir_job *job = weir_job_open(source, NULL, &error);
    char *text = say_all(job);
    weir_job_free(job);
    assert_non_null(text);
    return text;
}

static void the_locale_plays_no_part(void **state) {
    (void)state;
    const char *const sources[] = {LOG, RECORDING, FLOW};
    /* It complains of the categories that are left out. */
    char script[] = "printf 'LC_NUMERIC\\ndecimal_point \",\"\\ngrouping -1\\nEND LC_NUMERIC\\n' |"
                    "localedef -c \"$0/comma\" 2>/dev/null";
    run((char *[]){"sh", "-c", script, folder, NULL});
    setenv("LOCPATH", folder, 1);
    char *plain[COUNT_OF(sources)], half[8];
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        plain[i] = open_and_say_all(sources[i]);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        char *local = open_and_say_all(sources[i]);
        assert_string_equal(local, plain[i]);
        free(local);
        free(plain[i]);
    }
    snprintf(half, sizeof half, "%.1f", 0.5);
    assert_string_equal(half, "0,5");
    setlocale(LC_NUMERIC, "C");
}

static void cancel_at_once(void *options, double done, double total) {
    (void)done, (void)total;
    weir_options_cancel(options);
}

static void cancelling_ends_the_reading(void **state) {
    (void)state;
    weir_options *options = weir_options_new();
    weir_options_on_progress(options, cancel_at_once, options);
    assert_null(weir_survey_open("tests/fixtures/spark", options, &error));
    assert_contains(error.message, "cancelled");
    assert_null(weir_job_open(LOG, options, &error));
    assert_contains(error.message, "driver.zstd: cancelled");
    weir_options_free(options);
    weir_options_cancel(NULL);
}

static void wrong_options_change_nothing(void **state) {
    (void)state;
    weir_options *options = OPTIONS("cores", "2");
    assert_misuse(weir_options_set(options, "coers", "4", &error), "did you mean \"cores\"");
    assert_misuse(weir_options_set(options, "cores", "4,x", &error), "--cores: \"x\"");
    assert_misuse(weir_options_set(options, "cores", NULL, &error), "--cores");
    assert_misuse(weir_options_set(options, "reorder", "no", &error), "takes no value");
    weir_job *job = weir_job_open(LOG, NULL, &error);
    weir_prediction *prediction = weir_predict(job, options, &error);
    assert_int_equal(weir_prediction_count(prediction), 1);
    assert_misuse(weir_prediction_write(prediction, WEIR_CSV, stdout, &error), "text or JSON");
    assert_misuse(weir_prediction_write(prediction, WEIR_TEXT, NULL, &error), "file is NULL");
    assert_misuse(weir_report_write(job, NULL, WEIR_TEXT, stdout, &error), "HTML or JSON");
    assert_misuse(weir_report_write(job, NULL, WEIR_HTML, NULL, &error), "file is NULL");
    assert_misuse(weir_follow(LOG, NULL, WEIR_DOT, stdout, &error), "text or JSON");
    assert_misuse(weir_size(job, options, &error), "--cores is for a query, not for a Spark log");
    assert_null(weir_job_open("no such file", NULL, NULL));
    assert_null(weir_job_open("no such file", NULL, &error));
    assert_int_equal(error.status, WEIR_FAILED);
    weir_prediction_free(prediction);
    weir_job_free(job);
    weir_options_free(options);
}

static void null_is_an_error(void **state) {
    (void)state;
    assert_misuse(weir_options_set(NULL, "cores", "4", &error), "options is NULL");
    assert_misuse(weir_job_open(NULL, NULL, &error), "source is NULL");
    assert_misuse(weir_survey_open(NULL, NULL, &error), "source is NULL");
    assert_misuse(weir_explain(NULL, NULL, &error), "job is NULL");
    assert_misuse(weir_predict(NULL, NULL, &error), "job is NULL");
    assert_misuse(weir_size(NULL, NULL, &error), "job is NULL");
    assert_misuse(weir_diff(NULL, NULL, NULL, &error), "before is NULL");
    assert_misuse(weir_calibrate(NULL, 1, NULL, &error), "jobs is NULL");
    assert_misuse(weir_calibrate((weir_job *[]){NULL}, 1, NULL, &error), "is NULL");
    assert_misuse(weir_job_write(NULL, WEIR_TEXT, stdout, &error), "is NULL");
    assert_misuse(weir_explanation_write(NULL, WEIR_TEXT, stdout, &error), "is NULL");
    assert_misuse(weir_sizing_write(NULL, WEIR_TEXT, stdout, &error), "is NULL");
    assert_misuse(weir_difference_write(NULL, WEIR_TEXT, stdout, &error), "is NULL");
    assert_misuse(weir_calibration_write(NULL, WEIR_TEXT, stdout, &error), "is NULL");
    assert_misuse(weir_survey_write(NULL, WEIR_CSV, stdout, &error), "is NULL");
    assert_misuse(weir_survey_write_report(NULL, NULL, WEIR_HTML, stdout, &error), "is NULL");
    assert_misuse(weir_report_write(NULL, NULL, WEIR_HTML, stdout, &error), "is NULL");
    assert_misuse(weir_follow(NULL, NULL, WEIR_TEXT, stdout, &error), "is NULL");
    assert_misuse(weir_autoscale(RECORDING, NULL, WEIR_TEXT, NULL, &error), "is NULL");
    assert_misuse(weir_record(RECORDING, NULL, NULL, WEIR_TEXT, stdout, &error), "is NULL");
    assert_misuse(weir_history_write(NULL, WEIR_TEXT, NULL, &error), "is NULL");
    assert_misuse(weir_serve(NULL, 1, NULL, &error), "is NULL");
    assert_misuse(weir_serve(NULL, 0, NULL, &error), "at least one");
}

static void null_has_nothing_to_tell(void **state) {
    (void)state;
    weir_options_on_progress(NULL, count_progress, NULL);
    weir_options_on_notice(NULL, keep_url, NULL);
    weir_options_stop_when(NULL, has_url, NULL);
    assert_false(weir_job_format(NULL) || weir_job_warning(NULL, 0) ||
                 weir_explanation_row(NULL, "worker", 0, NULL, NULL) ||
                 weir_explanation_finding(NULL, 0, NULL, NULL) ||
                 weir_explanation_warning(NULL, 0) || weir_prediction_count(NULL) ||
                 weir_prediction_warning(NULL, 0) || weir_sizing_meets_target(NULL) ||
                 weir_sizing_cores(NULL) || weir_sizing_warning(NULL, 0) ||
                 weir_difference_is_over_limit(NULL) || weir_difference_warning(NULL, 0) ||
                 weir_calibration_warning(NULL, 0) || weir_survey_source(NULL, 0) ||
                 weir_survey_warning(NULL, 0));
    assert_true(isnan(weir_explanation_duration_s(NULL)));
    assert_true(isnan(weir_prediction_response_time_s(NULL, 0, NULL, NULL)));
    weir_options_free(NULL);
    weir_job_free(NULL);
    weir_explanation_free(NULL);
    weir_prediction_free(NULL);
    weir_sizing_free(NULL);
    weir_difference_free(NULL);
    weir_calibration_free(NULL);
    weir_survey_free(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_is_explained_predicted_and_sized),
        cmocka_unit_test(results_outlive_their_arguments),
        cmocka_unit_test(jobs_are_compared_calibrated_and_surveyed),
        cmocka_unit_test(loops_tell_their_address_and_stop),
        cmocka_unit_test(a_replay_leaves_a_history),
        cmocka_unit_test(threads_share_a_job),
        cmocka_unit_test(the_locale_plays_no_part),
        cmocka_unit_test(cancelling_ends_the_reading),
        cmocka_unit_test(wrong_options_change_nothing),
        cmocka_unit_test(null_is_an_error),
        cmocka_unit_test(null_has_nothing_to_tell),
    };
    if (!mkdtemp(folder))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures || run((char *[]){"rm", "-r", folder, NULL}) != 0;
}
