/* Each rule of the autoscaler's loop, on a simulated cluster. */
#include "service/command_actuator.h"
#include "service/watch.h"
#include "support/simulated_cluster.h"
#include "support/testing.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HOUR_S = 3600,
    /* The default warm-up and two windows. */
    FIRST_STEP_S = 90
};

typedef struct {
    double time_s;
    const char *text; /* "action: reason" */
} Line;

typedef struct {
    SimulatedCluster cluster;
    SimulatedJob *job; /* 100/s arrive at 2 instances that take 20/s each, so it needs 7 */
    ScalingOptions options;
    Autoscaler autoscaler;
    Actuator actuator;
    char folder[32];
    ARRAY(Line) lines;
    const char *steps; /* all actions but waiting and holding, with the second operator's size */
    unsigned warnings;
    Error error;
} Rig;

static bool keep_entry(void *context, const Entry *entry, bool repeats, Error *error) {
    (void)error;
    Rig *rig = context;
    Arena *arena = &rig->cluster.arena;
    if (repeats)
        return true;
    ARRAY_PUSH(arena, rig->lines,
               (Line){entry->time_s - SIMULATED_EPOCH_S,
                      arena_printf(arena, "%s: %s", entry->action, entry->reason)});
    if (strcmp(entry->action, "wait") != 0 && strcmp(entry->action, "hold") != 0)
        rig->steps = arena_printf(
            arena, "%s%s%s%s", rig->steps, *rig->steps ? ", " : "", entry->action,
            entry->operators.count ? arena_printf(arena, " %u", entry->operators.items[1].to) : "");
    return true;
}

static void count_warning(void *context, const char *message) {
    (void)message;
    ((Rig *)context)->warnings++;
}

static SimulatedJob *submit(Rig *rig, const char *name, uint32_t parallelism) {
    return simulated_submit(
        &rig->cluster, name,
        (PaperJob){2, {{1, .rate = 1e4}, {parallelism, .rate = 20}}, .arriving_per_s = 100});
}

static int set_up(void **state) {
    Rig *rig = *state = calloc(1, sizeof *rig);
    *rig = (Rig){.cluster.slots = 40,
                 .options.catch_up.is_given = true,
                 .folder = "/tmp/weir-loop-XXXXXX",
                 .steps = ""};
    rig->job = submit(rig, "words", 2);
    rig->autoscaler = simulated_autoscaler(
        &rig->cluster, &rig->options,
        (DecisionLog){.warn = count_warning, .write = keep_entry, .context = rig});
    return !mkdtemp(rig->folder);
}

static const char *file_in(Rig *rig, const char *name) {
    return arena_printf(&rig->cluster.arena, "%s/%s", rig->folder, name);
}

static int tear_down(void **state) {
    static const char *const files[] = {"history", "history-lock", "order"};
    Rig *rig = *state;
    history_close(rig->autoscaler.log.history);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        unlink(file_in(rig, files[i]));
    int status = rmdir(rig->folder);
    arena_free(&rig->cluster.arena);
    free(rig);
    return status;
}

#define AT(time_s, target, ...) SIMULATE_AT(&rig->cluster, time_s, target, __VA_ARGS__)

/* `job` is as --job. */
static bool run_on(Rig *rig, const char *job, double duration_s) {
    rig->steps = "";
    rig->lines.count = 0;
    rig->autoscaler.duration_s = duration_s;
    bool ran = simulated_autoscale(&rig->cluster, &rig->autoscaler, job, &rig->error);
    for (size_t i = 0; getenv("WEIR_TEST_VERBOSE") && i < rig->lines.count; i++)
        print_message("%6.0f %s\n", rig->lines.items[i].time_s, rig->lines.items[i].text);
    return ran;
}

#define assert_steps(rig, duration_s, expected)                                                    \
    do {                                                                                           \
        assert_true(run_on(rig, NULL, duration_s));                                                \
        assert_string_equal((rig)->steps, expected);                                               \
    } while (0)

/* When a line had that in it for the nth time, from 0; or NaN. */
static double said_s(const Rig *rig, const char *part, size_t nth) {
    for (size_t i = 0; i < rig->lines.count; i++)
        if (strstr(rig->lines.items[i].text, part) && nth-- == 0)
            return rig->lines.items[i].time_s;
    return NAN;
}

#define assert_said_once(rig, part)                                                                \
    assert_true(said_s(rig, part, 0) >= 0 && isnan(said_s(rig, part, 1)))

static double now_s(const Rig *rig) {
    return seconds_of(rig->cluster.now_ns);
}

static void start_at(SimulatedJob *job, uint32_t parallelism) {
    job->requested[1] = job->flow.operators[1].parallelism = parallelism;
}

static void use_command(Rig *rig, const char *command) {
    rig->actuator = *simulated_engine.actuator;
    actuator_use_command(&rig->actuator, command);
    rig->autoscaler.actuator = &rig->actuator;
}

static void use_history(Rig *rig) {
    rig->autoscaler.log.history = history_open(file_in(rig, "history"), 1e7, &rig->error);
    assert_non_null(rig->autoscaler.log.history);
}

/* The first job ends at `ends_s`, and one of its name is submitted at `begins_s`. */
static SimulatedJob *resubmit(Rig *rig, double ends_s, double begins_s, uint32_t parallelism) {
    SimulatedJob *next = submit(rig, rig->job->name, parallelism);
    next->is_listed = false;
    next->submitted_s = begins_s;
    AT(ends_s, rig->job->state, JOB_ENDED);
    AT(begins_s, next->is_listed, true);
    return next;
}

static void test_a_step_is_followed_up_and_then_the_job_is_left_alone(void **state) {
    Rig *rig = *state;
    assert_steps(rig, HOUR_S, "rescale 7, rescaled");
    assert_near(said_s(rig, "rescale:", 0), FIRST_STEP_S, 0);
    assert_said_once(rig, "running again after 42");
    assert_true(isnan(said_s(rig, "not as asked", 0)));
    assert_near(rig->job->flow.backlog, 0, 1e-6);
}

static void test_a_shrink_waits_for_its_delay(void **state) {
    Rig *rig = *state;
    start_at(rig->job, 12);
    assert_steps(rig, HOUR_S, "rescale 7, rescaled");
    assert_near(said_s(rig, "rescale:", 0), 30 + 600, 3);
}

static void test_advice_changes_nothing(void **state) {
    Rig *rig = *state;
    rig->autoscaler.actuator = NULL;
    assert_steps(rig, HOUR_S, "advise 7");
    assert_int_equal(rig->job->requests, 0);
}

static void test_it_ends_after_its_steps_or_its_duration(void **state) {
    Rig *rig = *state;
    rig->autoscaler.most_steps = 2;
    AT(HOUR_S, rig->job->flow.arriving_per_s, 200);
    assert_steps(rig, 10 * HOUR_S, "rescale 7, rescaled, rescale 14, rescaled");
    assert_near(now_s(rig), said_s(rig, "rescaled:", 1), 0);
    double start_s = now_s(rig);
    assert_steps(rig, 300, "");
    assert_near(now_s(rig) - start_s, 300, 0);
}

static bool is_set(void *flag) {
    return *(bool *)flag;
}

static void test_it_ends_when_it_is_stopped(void **state) {
    Rig *rig = *state;
    bool is_stopped = false;
    rig->autoscaler.stop = &(StopCheck){is_set, &is_stopped};
    AT(60, is_stopped, true);
    assert_steps(rig, HOUR_S, "");
    assert_near(now_s(rig), 60, 0);
}

static void test_an_excluded_operator_is_not_weirs_business(void **state) {
    Rig *rig = *state;
    ARRAY_PUSH(&rig->cluster.arena, rig->options.excluded, (NamedNumber){"a", 1});
    AT(FIRST_STEP_S - 6, rig->job->requested[0], 2);
    assert_steps(rig, HOUR_S, "rescale 7, rescaled");
    assert_int_equal(rig->job->flow.operators[0].parallelism, 2);
}

static void test_a_wrong_name_is_an_error_only_for_a_lone_job(void **state) {
    Rig *rig = *state;
    ARRAY_PUSH(&rig->cluster.arena, rig->options.most, (NamedNumber){"nobody", 3});
    assert_false(run_on(rig, NULL, 60));
    assert_int_equal(rig->error.status, WEIR_USAGE);
    submit(rig, "other", 7);
    assert_steps(rig, 60, "");
}

static void test_a_step_without_gain_is_rolled_back_and_remembered(void **state) {
    Rig *rig = *state;
    use_history(rig);
    rig->job->flow.operators[1].most_per_s = 40;
    assert_steps(rig, HOUR_S, "rescale 7, rescaled, rollback 2, rescaled");
    assert_said_once(rig, "rollback: more instances of \"b\" did not help");
    assert_steps(rig, 600, "");
    rig->autoscaler.log.forgets_trials = true;
    assert_steps(rig, 100, "rescale 7");
}

static void test_a_shrink_that_cannot_keep_up_is_rolled_back(void **state) {
    Rig *rig = *state;
    start_at(rig->job, 12);
    AT(660, rig->job->flow.operators[1].rate, 10);
    assert_steps(rig, 1200, "rescale 7, rescaled, rollback 12, rescaled");
    assert_said_once(rig, "rollback: since the last step \"b\" cannot keep up");
}

static void test_a_step_after_which_the_job_crashes_is_rolled_back_and_remembered(void **state) {
    Rig *rig = *state;
    use_history(rig);
    rig->job->crashes_above = 2;
    rig->autoscaler.most_steps = 2;
    assert_steps(rig, HOUR_S, "rescale 7, rescaled, rollback 2, rescaled");
    assert_said_once(rig, "failed 3 times, last with OutOfMemoryError");
    assert_near(said_s(rig, "rollback:", 0), rig->job->failures_s.items[2], 0);
    assert_steps(rig, HOUR_S, "");
}

static void test_a_shrink_after_which_the_job_crashes_is_not_made_twice(void **state) {
    Rig *rig = *state;
    start_at(rig->job, 12);
    rig->job->crashes_below = 12;
    assert_steps(rig, 24 * HOUR_S, "rescale 7, rescaled, rollback 12, rescaled");
}

static void test_failures_before_a_step_or_long_after_are_not_its_fault(void **state) {
    Rig *rig = *state;
    rig->job->crashes_above = 1;
    AT(200, rig->job->crashes_above, 0);
    AT(HOUR_S, rig->job->crashes_above, 1);
    assert_steps(rig, 2 * HOUR_S, "rescale 7, rescaled");
}

static void test_a_step_is_acquitted_if_the_job_crashes_at_its_old_size_too(void **state) {
    Rig *rig = *state;
    AT(FIRST_STEP_S + SIMULATED_COOLDOWN_S, rig->job->crashes_above, 1);
    AT(600, rig->job->crashes_above, 0);
    assert_steps(rig, HOUR_S, "rescale 7, rescaled, rollback 2, rescaled, rescale 7, rescaled");
    assert_said_once(rig, "the last step was not the cause");
}

static void test_crashes_before_a_rollback_takes_effect_do_not_acquit(void **state) {
    Rig *rig = *state;
    rig->job->crashes_above = 2;
    AT(200, rig->job->ignores_requests, true);
    AT(400, rig->job->ignores_requests, false);
    assert_steps(rig, HOUR_S, "rescale 7, rescaled, rollback 2, rescaled");
}

static void test_failed_requests_back_off_up_to_an_hour(void **state) {
    Rig *rig = *state;
    rig->job->rejects_requests = true;
    assert_true(run_on(rig, NULL, 5 * HOUR_S));
    static const double pauses_s[] = {30, 60, 120, 240, 480, 960, 1920, HOUR_S, HOUR_S};
    for (size_t i = 0; i < COUNT_OF(pauses_s); i++)
        assert_near(said_s(rig, "rescale:", i + 1) - said_s(rig, "rescale:", i), pauses_s[i], 0);
}

static void test_a_step_that_works_ends_the_back_off(void **state) {
    Rig *rig = *state;
    rig->job->rejects_requests = true;
    AT(200, rig->job->rejects_requests, false);
    AT(HOUR_S, rig->job->rejects_requests, true);
    AT(HOUR_S, rig->job->flow.arriving_per_s, 200);
    assert_true(run_on(rig, NULL, HOUR_S + 120));
    assert_true(said_s(rig, "no new try for 30", 1) > HOUR_S);
}

static void test_an_ignored_request_is_withdrawn(void **state) {
    Rig *rig = *state;
    rig->job->ignores_requests = true;
    assert_steps(rig, FIRST_STEP_S + 310, "rescale 7, failed");
    assert_near(said_s(rig, "the request is withdrawn", 0), FIRST_STEP_S + 300, 0);
    assert_int_equal(rig->job->requested[1], 2);
}

static void test_a_step_that_gets_too_few_slots_says_so(void **state) {
    Rig *rig = *state;
    AT(FIRST_STEP_S + 3, rig->cluster.slots, 5);
    assert_steps(rig, HOUR_S, "rescale 7, rescaled");
    assert_said_once(rig, "not as asked");
}

static void test_two_jobs_do_not_ask_for_the_same_slots(void **state) {
    Rig *rig = *state;
    rig->cluster.slots = 11;
    submit(rig, "other", 2);
    assert_steps(rig, HOUR_S, "rescale 7, rescale 4, rescaled, rescaled");
}

static void test_slots_stay_reserved_while_a_step_is_under_way(void **state) {
    Rig *rig = *state;
    rig->cluster.slots = 11;
    SimulatedJob *other = submit(rig, "other", 2);
    other->is_listed = false;
    AT(15, other->is_listed, true);
    assert_steps(rig, HOUR_S, "rescale 7, rescale 4, rescaled, rescaled");
}

static void test_a_refused_job_gets_advice_unless_it_was_named(void **state) {
    Rig *rig = *state;
    rig->job->clearance = REFUSED;
    assert_steps(rig, HOUR_S, "refused, advise 7");
    assert_false(run_on(rig, "0", HOUR_S));
    assert_string_equal(rig->error.message, "cluster/jobs/0: it would lose its state");
}

static void test_a_step_waits_until_it_is_cleared(void **state) {
    Rig *rig = *state;
    rig->job->clearance = NOT_CLEARED;
    AT(600, rig->job->clearance, CLEARED);
    assert_steps(rig, HOUR_S, "refused, rescale 7, rescaled");
    assert_near(said_s(rig, "rescale:", 0), 600, 0);
}

static void test_a_batch_job_is_refused(void **state) {
    Rig *rig = *state;
    rig->job->is_batch = true;
    assert_steps(rig, HOUR_S, "refused");
    assert_said_once(rig, "it is a batch job");
}

static void test_a_jobs_settings_are_adopted_whenever_they_change(void **state) {
    Rig *rig = *state;
    rig->job->setting = (JobSetting){.key = "max", .value = "4"};
    AT(600, rig->job->setting.value, "6");
    AT(1200, rig->job->setting.key, "ban");
    AT(1200, rig->job->flow.arriving_per_s, 200);
    assert_steps(rig, HOUR_S, "rescale 4, rescaled, rescale 6, rescaled, refused, advise 14");
    assert_said_once(rig, "takes max=4");
}

static void test_nothing_is_decided_until_the_settings_are_first_read(void **state) {
    Rig *rig = *state;
    rig->job->gives_settings = NOT_CLEARED;
    AT(600, rig->job->gives_settings, CLEARED);
    assert_steps(rig, HOUR_S, "rescale 7, rescaled");
    assert_said_once(rig, "settings were not read");
    assert_true(said_s(rig, "hold:", 0) > 600);
}

static void test_hidden_settings_allow_advice_but_no_step(void **state) {
    Rig *rig = *state;
    rig->job->gives_settings = REFUSED;
    assert_steps(rig, 600, "refused");
    assert_said_once(rig, "may forbid a rescale");
    rig->autoscaler.actuator = NULL;
    assert_steps(rig, 600, "advise 7");
}

static void test_it_yields_for_an_hour_and_then_for_a_week(void **state) {
    Rig *rig = *state;
    AT(600, rig->job->requested[1], 3);
    AT(600 + HOUR_S, rig->job->flow.arriving_per_s, 200);
    AT(2 * HOUR_S, rig->job->requested[1], 3);
    AT(10 * HOUR_S, rig->job->flow.arriving_per_s, 400);
    assert_steps(rig, 11 * HOUR_S,
                 "rescale 7, rescaled, advise 7, rescale 14, rescaled, advise 14, advise 28");
    assert_near(said_s(rig, "someone else", 0), 600, 0);
}

static void test_advice_that_stands_is_taken_when_the_hour_is_over(void **state) {
    Rig *rig = *state;
    AT(600, rig->job->requested[1], 3);
    assert_steps(rig, 2 * HOUR_S, "rescale 7, rescaled, advise 7, rescale 7, rescaled");
    assert_true(said_s(rig, "rescale:", 1) >= 600 + HOUR_S);
}

static void test_it_undoes_nothing_after_anothers_change(void **state) {
    Rig *rig = *state;
    rig->job->crashes_above = 2;
    AT(150, rig->job->requested[1], 5);
    assert_steps(rig, HOUR_S, "rescale 7, rescaled");
    assert_int_equal(rig->job->requested[1], 5);
}

static void test_a_new_deployment_may_bring_its_own_size(void **state) {
    Rig *rig = *state;
    AT(900, rig->job->requested[1], 3);
    AT(900, rig->job->submitted_s, 900);
    assert_steps(rig, HOUR_S, "rescale 7, rescaled, rescale 7, rescaled");
}

static void test_another_weir_on_the_machine_keeps_its_job(void **state) {
    Rig *rig = *state;
    use_history(rig);
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    char is_claimed = 0;
    pid_t child = fork();
    close(ends[!child]);
    if (!child) {
        is_claimed = (char)history_claim(rig->autoscaler.log.history, "0", SIMULATED_EPOCH_S);
        _exit(write(ends[0], &is_claimed, 1) != 1 || read(ends[0], &is_claimed, 1));
    }
    assert_true(read(ends[1], &is_claimed, 1) == 1 && is_claimed);
    assert_steps(rig, 300, "refused");
    assert_said_once(rig, "another weir");
    close(ends[1]);
    waitpid(child, NULL, 0);
    assert_steps(rig, 300, "rescale 7, rescaled");
}

static void test_a_successor_is_followed_with_what_was_learned(void **state) {
    Rig *rig = *state;
    rig->job->flow.operators[1].most_per_s = 40;
    resubmit(rig, HOUR_S, HOUR_S, 2)->flow.operators[1].most_per_s = 40;
    assert_true(run_on(rig, "0", 2 * HOUR_S));
    assert_string_equal(rig->steps, "rescale 7, rescaled, rollback 2, rescaled");
    assert_said_once(rig, "following the job from 0 to its new id, 1");
    assert_true(now_s(rig) == 2 * HOUR_S);
}

static void test_an_older_namesake_is_no_successor(void **state) {
    Rig *rig = *state;
    resubmit(rig, 600, 0, 7);
    assert_true(run_on(rig, "0", HOUR_S));
    assert_string_equal(rig->steps, "rescale 7, rescaled, ended");
}

static void test_neither_of_two_namesakes_is_a_successor(void **state) {
    Rig *rig = *state;
    resubmit(rig, 600, 600, 7);
    resubmit(rig, 600, 600, 7);
    assert_true(run_on(rig, "0", HOUR_S));
    assert_string_equal(rig->steps, "rescale 7, rescaled, ended");
    assert_near(now_s(rig), 600, 0);
}

static void test_a_job_without_a_name_has_no_successor(void **state) {
    Rig *rig = *state;
    rig->job->name = "unnamed";
    resubmit(rig, 600, 600, 7);
    assert_true(run_on(rig, "0", HOUR_S));
    assert_string_equal(rig->steps, "rescale 7, rescaled, ended");
}

static void test_a_named_job_that_fails_is_an_error(void **state) {
    Rig *rig = *state;
    AT(60, rig->job->state, JOB_FAILED);
    assert_false(run_on(rig, "0", HOUR_S));
    assert_string_equal(rig->error.message, "cluster/jobs/0: the job has failed");
    assert_false(run_on(rig, "0", HOUR_S));
    assert_string_equal(rig->error.message, "cluster: runs no job \"0\"");
}

static void test_a_cluster_is_watched_on_as_its_jobs_come_and_go(void **state) {
    Rig *rig = *state;
    SimulatedJob *other = submit(rig, "other", 2);
    other->is_listed = false;
    AT(60, rig->job->state, JOB_FAILED);
    AT(600, other->is_listed, true);
    AT(1200, other->is_listed, false);
    assert_steps(rig, HOUR_S, "ended, rescale 7, rescaled, ended");
    assert_said_once(rig, "the job has left the cluster");
    assert_near(said_s(rig, "no job is running", 1), 1200, 0);
}

static void test_an_unreachable_cluster_is_waited_out_but_not_at_the_start(void **state) {
    Rig *rig = *state;
    rig->cluster.is_unreachable = true;
    assert_false(run_on(rig, NULL, HOUR_S));
    rig->cluster.is_unreachable = false;
    AT(60, rig->cluster.is_unreachable, true);
    AT(600, rig->cluster.is_unreachable, false);
    /* It then takes a while to recover its jobs. */
    AT(600, rig->job->is_listed, false);
    AT(660, rig->job->is_listed, true);
    assert_true(run_on(rig, "0", HOUR_S));
    assert_string_equal(rig->steps, "rescale 7, rescaled");
    assert_said_once(rig, "no answer");
}

static void test_a_failing_history_is_warned_of_once_and_stops_no_step(void **state) {
    Rig *rig = *state;
    use_history(rig);
    sqlite3 *database;
    assert_int_equal(sqlite3_open(file_in(rig, "history"), &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database,
                                  "DROP TABLE entries; DROP TABLE samples; DROP TABLE limits", NULL,
                                  NULL, NULL),
                     SQLITE_OK);
    sqlite3_close(database);
    assert_steps(rig, 600, "rescale 7, rescaled");
    assert_int_equal(rig->warnings, 1);
    rig->autoscaler.log.warn = NULL;
    assert_false(run_on(rig, NULL, 600));
}

static void test_a_command_may_bring_the_job_back_under_another_id(void **state) {
    Rig *rig = *state;
    use_command(rig, arena_printf(&rig->cluster.arena, "cat >%s", file_in(rig, "order")));
    resubmit(rig, FIRST_STEP_S + 3, FIRST_STEP_S + 120, 8);
    assert_true(run_on(rig, "0", HOUR_S));
    assert_string_equal(rig->steps, "rescale 7, rescaled");
    assert_true(isnan(said_s(rig, "someone else", 0)));
    assert_int_equal(rig->job->requests, 0);
    char order[2000] = "";
    FILE *file = fopen(file_in(rig, "order"), "r");
    assert_non_null(fgets(order, sizeof order, file));
    fclose(file);
    assert_contains(order, "\"parallelism\":2,\"recommended\":7");
}

static void test_a_command_that_loses_the_job_is_an_error(void **state) {
    Rig *rig = *state;
    use_command(rig, "true");
    AT(FIRST_STEP_S + 3, rig->job->state, JOB_ENDED);
    assert_false(run_on(rig, "0", HOUR_S));
    assert_contains(rig->error.message, "the command has not started it again");
    assert_near(now_s(rig), FIRST_STEP_S + 300, 0);
}

static void test_a_command_that_fails_or_does_nothing_is_not_run_to_withdraw(void **state) {
    Rig *rig = *state;
    use_command(rig, "false");
    assert_steps(rig, FIRST_STEP_S + 10, "rescale 7, failed");
    use_command(rig, "true");
    assert_steps(rig, FIRST_STEP_S + 300, "rescale 7, failed");
    assert_said_once(rig, "not rescaled in time; no new try");
}

static bool declares_seven(const Actuator *actuator, const Snapshot *job, uint32_t *sizes) {
    (void)actuator;
    (void)job;
    sizes[1] = 7;
    return true;
}

static void use_resource(Rig *rig) {
    rig->actuator = *simulated_engine.actuator;
    rig->actuator.redeploys = true;
    rig->actuator.resource = "words";
    rig->actuator.read_ignored_sizes = declares_seven;
    rig->autoscaler.actuator = &rig->actuator;
    start_at(rig->job, 7);
}

static void test_a_new_deployment_gets_the_size_of_its_resource_unmeasured(void **state) {
    Rig *rig = *state;
    use_resource(rig);
    SimulatedJob *next = resubmit(rig, 600, 600, 2);
    next->clearance = NOT_CLEARED;
    AT(620, next->clearance, CLEARED);
    assert_steps(rig, HOUR_S, "rescale 7, rescaled");
    assert_said_once(rig, "size yet: it would lose its state");
    assert_in_range(said_s(rig, "its resource asks for", 0), 620, 635);
    assert_true(isnan(said_s(rig, "someone else", 0)));
}

static void test_an_old_deployment_keeps_a_size_that_its_resource_lacks(void **state) {
    Rig *rig = *state;
    use_resource(rig);
    start_at(rig->job, 8);
    rig->job->submitted_s = -HOUR_S;
    assert_steps(rig, HOUR_S, "");
}

static SimulatedJob *use_timers(Rig *rig, double period_s, uint32_t parallelism) {
    rig->job->is_listed = false;
    rig->job =
        simulated_submit(&rig->cluster, "timers",
                         (PaperJob){3,
                                    {{1, .rate = 1e4}, {1, .rate = 1e4}, {parallelism, .rate = 20}},
                                    .arriving_per_s = 100});
    rig->job->period_s = period_s;
    return rig->job;
}

static void test_timers_are_measured_over_their_period(void **state) {
    Rig *rig = *state;
    use_timers(rig, 240, 8);
    assert_steps(rig, 6 * HOUR_S, "");
    assert_true(isnan(said_s(rig, "may need a change", 0)));
}

static void test_a_job_with_timers_gets_what_its_mean_load_needs(void **state) {
    Rig *rig = *state;
    SimulatedJob *job = use_timers(rig, 120, 14);
    assert_true(run_on(rig, NULL, 2 * HOUR_S));
    assert_in_range(job->flow.operators[2].parallelism, 7, 8);
    assert_int_equal(job->rescales, 1);
    AT(2.5 * HOUR_S, job->flow.arriving_per_s, 250);
    assert_true(run_on(rig, NULL, HOUR_S));
    assert_in_range(job->flow.operators[2].parallelism, 15, 20);
    assert_true(job->rescales <= 3);
}

static void test_an_asynchronous_operator_is_sized_by_what_it_took_when_full(void **state) {
    Rig *rig = *state;
    rig->job->flow.operators[1].is_async = true;
    start_at(rig->job, 12);
    assert_steps(rig, HOUR_S, "");
    AT(HOUR_S, rig->job->flow.arriving_per_s, 300);
    AT(3 * HOUR_S, rig->job->flow.arriving_per_s, 100);
    assert_steps(rig, 4 * HOUR_S, "rescale 21, rescaled, rescale 7, rescaled");
}

static void test_rare_records_do_not_keep_a_job_large(void **state) {
    Rig *rig = *state;
    start_at(rig->job, 12);
    rig->job->flow.arriving_per_s = 0;
    for (int at_s = 60; at_s < HOUR_S; at_s += 120) {
        AT(at_s, rig->job->flow.arriving_per_s, 1.0 / 3);
        AT(at_s + 3, rig->job->flow.arriving_per_s, 0);
    }
    assert_steps(rig, HOUR_S, "rescale 1, rescaled");
}

static void test_a_job_that_gets_nothing_keeps_its_size(void **state) {
    Rig *rig = *state;
    start_at(rig->job, 12);
    AT(120, rig->job->flow.arriving_per_s, 0);
    assert_steps(rig, 3 * HOUR_S, "");
}

static void test_a_growing_backlog_is_met_within_an_interval_and_in_one_step(void **state) {
    Rig *rig = *state;
    start_at(rig->job, 7);
    AT(615, rig->job->flow.arriving_per_s, 200);
    assert_steps(rig, HOUR_S, "rescale 14, rescaled");
    assert_in_range(said_s(rig, "rescale:", 0), 615, 615 + 30);
}

static void test_an_overload_far_shorter_than_a_restart_is_sat_out(void **state) {
    Rig *rig = *state;
    rig->job->restart_s = 240;
    AT(HOUR_S, rig->job->flow.arriving_per_s, 200);
    AT(HOUR_S + 45, rig->job->flow.arriving_per_s, 100);
    assert_steps(rig, 2 * HOUR_S, "rescale 7, rescaled");
    assert_said_once(rig, "much less than the 4 min");
}

/* 7 of 14 slots make up for a job that is 240 s / 0.3 behind in 1,600 s. */
static void test_a_shrink_waits_until_it_would_have_paid_for_the_measured_restart(void **state) {
    Rig *rig = *state;
    use_history(rig);
    rig->job->restart_s = 240;
    rig->job->flow.arriving_per_s = 200;
    assert_steps(rig, 3 * HOUR_S, "rescale 14, rescaled");
    rig->job->flow.arriving_per_s = 100;
    assert_steps(rig, 2 * HOUR_S, "rescale 7, rescaled");
    assert_near(said_s(rig, "rescale:", 0) - 3 * HOUR_S, 1600, 90);
    assert_said_once(rig, "not yet worth a restart");
}

static void test_a_shrink_that_frees_no_slot_is_not_made(void **state) {
    Rig *rig = *state;
    start_at(rig->job, 7);
    rig->job->requested[0] = rig->job->flow.operators[0].parallelism = 4;
    assert_steps(rig, 3 * HOUR_S, "");
}

static void test_an_hourly_swing_is_not_chased(void **state) {
    Rig *rig = *state;
    start_at(rig->job, 7);
    for (int at_s = 0; at_s < 6 * HOUR_S; at_s += 60)
        AT(at_s, rig->job->flow.arriving_per_s, 100 + 50 * sin(at_s * 6.2832 / HOUR_S));
    assert_true(run_on(rig, NULL, 6 * HOUR_S));
    assert_int_equal(rig->job->rescales, 1);
    assert_true(said_s(rig, "too large for now", 0) > 0);
}

static void add_peak(Rig *rig, int day) {
    AT((24 * day + 9) * HOUR_S, rig->job->flow.arriving_per_s, 300);
    AT((24 * day + 11) * HOUR_S, rig->job->flow.arriving_per_s, 100);
}

static void test_it_grows_before_a_peak_that_its_history_has_seen_on_two_days(void **state) {
    Rig *rig = *state;
    use_history(rig);
    start_at(rig->job, 7);
    rig->options.interval_s = 600;
    rig->cluster.least_sleep_s = 30;
    for (int day = 0; day < 3; day++)
        add_peak(rig, day);
    assert_true(run_on(rig, NULL, 48 * HOUR_S));
    assert_true(isnan(said_s(rig, "before a peak", 0)));
    rig->options.interval_s = 60;
    rig->job->worst_backlog = 0;
    assert_steps(rig, 10 * HOUR_S, "rescale 21, rescaled");
    assert_in_range(57 * HOUR_S - said_s(rig, "must grow before a peak: every 24 h", 0), 60, 900);
    assert_true(rig->job->worst_backlog <= 100 * 30);
}

static bool note_job(void *context, const Snapshot *snapshot, Error *error) {
    (void)error;
    Rig *rig = context;
    rig->steps = snapshot->job_id;
    return true;
}

static void predict(Rig *rig, double parallelism) {

    rig->autoscaler.predicted.count = 0;
    ARRAY_PUSH(&rig->cluster.arena, rig->autoscaler.predicted, (NamedNumber){"b", parallelism});
}

static void test_a_new_job_starts_at_its_predicted_size_and_a_known_one_does_not(void **state) {
    Rig *rig = *state;
    use_history(rig);
    predict(rig, 8);
    assert_steps(rig, 600, "rescale 8, rescaled");
    assert_true(said_s(rig, "predicted size", 0) < 1);
    predict(rig, 20);
    assert_steps(rig, 300, "");
}

static void test_a_prediction_shrinks_nothing_and_keeps_to_the_bounds_and_slots(void **state) {
    Rig *rig = *state;
    predict(rig, 1);
    assert_steps(rig, 20, "");
    predict(rig, 100);
    assert_steps(rig, 20, "advise 100");
    ARRAY_PUSH(&rig->cluster.arena, rig->options.most, (NamedNumber){NULL, 9});
    assert_steps(rig, 60, "rescale 9, rescaled");
}

static void test_a_recording_follows_a_name_across_gaps_and_ids(void **state) {
    Rig *rig = *state;
    AT(60, rig->cluster.is_unreachable, true);
    AT(120, rig->cluster.is_unreachable, false);
    SimulatedJob *next = resubmit(rig, 300, 300, 2);
    AT(600, next->state, JOB_ENDED);
    assert_true(watch_until_stopped(
        simulated_engine.collector, arena_printf(&rig->cluster.arena, "%p", (void *)&rig->cluster),
        &(ReadOptions){.job = "words"}, pace_start(&rig->cluster.clock, 30, HOUR_S, NULL), note_job,
        rig, &rig->error));
    assert_string_equal(rig->steps, next->id);
    assert_near(now_s(rig), 600, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(test_a_step_is_followed_up_and_then_the_job_is_left_alone),
        TEST(test_a_shrink_waits_for_its_delay),
        TEST(test_advice_changes_nothing),
        TEST(test_it_ends_after_its_steps_or_its_duration),
        TEST(test_it_ends_when_it_is_stopped),
        TEST(test_an_excluded_operator_is_not_weirs_business),
        TEST(test_a_wrong_name_is_an_error_only_for_a_lone_job),
        TEST(test_a_step_without_gain_is_rolled_back_and_remembered),
        TEST(test_a_shrink_that_cannot_keep_up_is_rolled_back),
        TEST(test_a_step_after_which_the_job_crashes_is_rolled_back_and_remembered),
        TEST(test_a_shrink_after_which_the_job_crashes_is_not_made_twice),
        TEST(test_failures_before_a_step_or_long_after_are_not_its_fault),
        TEST(test_a_step_is_acquitted_if_the_job_crashes_at_its_old_size_too),
        TEST(test_crashes_before_a_rollback_takes_effect_do_not_acquit),
        TEST(test_failed_requests_back_off_up_to_an_hour),
        TEST(test_a_step_that_works_ends_the_back_off),
        TEST(test_an_ignored_request_is_withdrawn),
        TEST(test_a_step_that_gets_too_few_slots_says_so),
        TEST(test_two_jobs_do_not_ask_for_the_same_slots),
        TEST(test_slots_stay_reserved_while_a_step_is_under_way),
        TEST(test_a_refused_job_gets_advice_unless_it_was_named),
        TEST(test_a_step_waits_until_it_is_cleared),
        TEST(test_a_batch_job_is_refused),
        TEST(test_a_jobs_settings_are_adopted_whenever_they_change),
        TEST(test_nothing_is_decided_until_the_settings_are_first_read),
        TEST(test_hidden_settings_allow_advice_but_no_step),
        TEST(test_it_yields_for_an_hour_and_then_for_a_week),
        TEST(test_advice_that_stands_is_taken_when_the_hour_is_over),
        TEST(test_it_undoes_nothing_after_anothers_change),
        TEST(test_a_new_deployment_may_bring_its_own_size),
        TEST(test_another_weir_on_the_machine_keeps_its_job),
        TEST(test_a_successor_is_followed_with_what_was_learned),
        TEST(test_an_older_namesake_is_no_successor),
        TEST(test_neither_of_two_namesakes_is_a_successor),
        TEST(test_a_job_without_a_name_has_no_successor),
        TEST(test_a_named_job_that_fails_is_an_error),
        TEST(test_a_cluster_is_watched_on_as_its_jobs_come_and_go),
        TEST(test_an_unreachable_cluster_is_waited_out_but_not_at_the_start),
        TEST(test_a_failing_history_is_warned_of_once_and_stops_no_step),
        TEST(test_a_command_may_bring_the_job_back_under_another_id),
        TEST(test_a_command_that_loses_the_job_is_an_error),
        TEST(test_a_command_that_fails_or_does_nothing_is_not_run_to_withdraw),
        TEST(test_a_new_deployment_gets_the_size_of_its_resource_unmeasured),
        TEST(test_an_old_deployment_keeps_a_size_that_its_resource_lacks),
        TEST(test_timers_are_measured_over_their_period),
        TEST(test_a_job_with_timers_gets_what_its_mean_load_needs),
        TEST(test_an_asynchronous_operator_is_sized_by_what_it_took_when_full),
        TEST(test_rare_records_do_not_keep_a_job_large),
        TEST(test_a_job_that_gets_nothing_keeps_its_size),
        TEST(test_a_growing_backlog_is_met_within_an_interval_and_in_one_step),
        TEST(test_an_overload_far_shorter_than_a_restart_is_sat_out),
        TEST(test_a_shrink_waits_until_it_would_have_paid_for_the_measured_restart),
        TEST(test_a_shrink_that_frees_no_slot_is_not_made),
        TEST(test_an_hourly_swing_is_not_chased),
        TEST(test_it_grows_before_a_peak_that_its_history_has_seen_on_two_days),
        TEST(test_a_new_job_starts_at_its_predicted_size_and_a_known_one_does_not),
        TEST(test_a_prediction_shrinks_nothing_and_keeps_to_the_bounds_and_slots),
        TEST(test_a_recording_follows_a_name_across_gaps_and_ids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
