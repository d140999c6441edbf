#include "analysis/scaling/interference.h"
#include "analysis/scaling/rates.h"
#include "engines/flink/checkpoints.h"
#include "support/testing.h"

#define FAILED(id, message) "{\"id\": " #id ", \"failure_message\": \"" message "\"}"
#define EXPIRED(id) FAILED(id, "Checkpoint expired before completing.")
#define BROKEN(id) FAILED(id, "Asynchronous task checkpoint failed.")
#define ABORTED(id) FAILED(id, "Checkpoint Coordinator is suspending.")

/* Checkpoint 7 completed at 1,000 s, and one is due every minute. */
static Checkpoints seen_at(double now_s, double age_s, int in_progress, const char *latest_failed,
                           const char *history) {
    Arena arena = {0};
    const char *text = arena_printf(
        &arena,
        "{\"counts\": {\"completed\": 5, \"failed\": 4, \"in_progress\": %d}, \"history\": [%s],"
        " \"latest\": {\"completed\": {\"id\": 7, \"latest_ack_timestamp\": 1e6}, \"failed\": %s}}",
        in_progress, history, latest_failed);
    Snapshot snapshot = snapshot_blank(now_s);
    snapshot.checkpoint_period_s = 60;
    ARRAY_PUSH(&arena, snapshot.counters, (Counters){.idle_s = age_s});
    Checkpoints checkpoints =
        flink_checkpoints(&arena, json_tree_parse(&arena, slice_of(text)), &snapshot);
    arena_free(&arena);
    return checkpoints;
}

static void test_failures_since_the_last_good_one_are_counted(void **state) {
    (void)state;
    Checkpoints seen = seen_at(1100, 500, 0, BROKEN(9), BROKEN(9) "," EXPIRED(8) "," BROKEN(6));
    assert_near(seen.failed_in_a_row, 2, 0);
    assert_true(seen.is_own_fault);
    seen = seen_at(1100, 20, 0, ABORTED(9), ABORTED(9) "," EXPIRED(8));
    assert_near(seen.failed_in_a_row, 1, 0);
    assert_false(seen.is_own_fault);
    assert_near(seen_at(1100, 500, 0, BROKEN(8), "").failed_in_a_row, 1, 0);
    assert_near(seen_at(1100, 500, 0, BROKEN(6), BROKEN(6)).failed_in_a_row, 0, 0);
    assert_near(seen_at(1100, 20, 0, ABORTED(8), ABORTED(8)).failed_in_a_row, 0, 0);
}

static void test_those_that_cannot_start_show_as_overdue(void **state) {
    (void)state;
    assert_near(seen_at(2000, 500, 0, "null", "").failed_in_a_row, 1, 0);
    assert_near(seen_at(2000, 500, 1, "null", "").failed_in_a_row, 0, 0); /* it is only slow */
    assert_near(seen_at(2000, 50, 0, "null", "").failed_in_a_row, 0, 0);  /* the job was down */
    assert_near(seen_at(1050, 500, 0, "null", "").failed_in_a_row, 0, 0);
}

static void test_failures_from_before_a_window_count_until_one_completes(void **state) {
    (void)state;
    Snapshot end = snapshot_blank(0);
    end.checkpoints = (Checkpoints){.completed = 5, .failed = 4, .failed_in_a_row = 2};
    Window window = {0};
    rates_add_strain(&window, NULL, &end.checkpoints, &end);
    assert_true(checkpoints_fail(&window));
    rates_add_strain(&window, NULL, &(Checkpoints){.completed = 4, .failed = 2}, &end);
    assert_false(checkpoints_fail(&window));
}

static bool can_restore(const char *latest) {
    Arena arena = {0};
    const char *text =
        arena_printf(&arena, "{\"counts\": {\"completed\": 1}, \"latest\": {%s}}", latest);
    bool can = flink_can_restore(json_tree_parse(&arena, slice_of(text)));
    arena_free(&arena);
    return can;
}

static void test_a_savepoint_alone_does_not_save_the_state(void **state) {
    (void)state;
    assert_false(
        can_restore("\"completed\": null, \"savepoint\": {\"id\": 1}, \"restored\": null"));
    assert_true(can_restore("\"completed\": {\"id\": 1}, \"restored\": null"));
    assert_true(can_restore("\"completed\": null, \"restored\": {\"id\": 1}"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_failures_since_the_last_good_one_are_counted),
        cmocka_unit_test(test_those_that_cannot_start_show_as_overdue),
        cmocka_unit_test(test_failures_from_before_a_window_count_until_one_completes),
        cmocka_unit_test(test_a_savepoint_alone_does_not_save_the_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
