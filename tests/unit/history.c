#include "store/history.h"
#include "support/stream.h"
#include "support/testing.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

typedef struct {
    char path[32];
    PaperJob job;
} Rig;

static int set_up(void **state) {
    Rig *rig = *state = test_malloc(sizeof(Rig));
    *rig = (Rig){"/tmp/weir-test-XXXXXX",
                 .job = {2, {{1, .rate = NAN}, {4, .rate = 100}}, .arriving_per_s = 100}};
    return close(mkstemp(rig->path));
}

static int tear_down(void **state) {
    Rig *rig = *state;
    int status = unlink(rig->path);
    arena_free(&rig->job.arena);
    test_free(rig);
    return status;
}

static bool add_entry(History *history, double time_s, const char *action) {
    EntryOperator operators[] = {{"a", "a", 1, 1, 5, NAN, NAN, "one"},
                                 {"b", "b", 1, 2, 5, 4, 1, "two"}};
    Entry entry = {time_s, "id", "job", action, "reason", 5, .operators = {operators, 2, 2}};
    return history_add_entry(history, &entry, &(Error){0});
}

static HistoryPage read_all(Rig *rig) {
    HistoryPage page = {0};
    History *history = history_open(rig->path, 0, &(Error){0});
    assert_non_null(history);
    assert_true(history_read_entries(history, NULL, 1000000, &rig->job.arena, &page, &(Error){0}));
    assert_true(history_read_samples(history, NULL, 1000000, &rig->job.arena, &page, &(Error){0}));
    history_close(history);
    return page;
}

static void test_it_stays_bounded_and_drops_decisions_last(void **state) {
    Rig *rig = *state;
    History *history = history_open(rig->path, 1e5, &(Error){0});
    assert_true(add_entry(history, 0, "rescale"));
    for (int i = 0; i < 2000; i++) {
        assert_true(history_add_window(history, paper_measure(&rig->job), (Curve[2]){0}, NULL,
                                       &(Error){0}));
        assert_true(add_entry(history, 1 + i, "hold"));
    }
    history_close(history);
    struct stat file;
    assert_int_equal(stat(rig->path, &file), 0);
    assert_in_range(file.st_size, 50000, 120000);
    HistoryPage page = read_all(rig);
    assert_string_equal(page.entries.items[0].action, "rescale");
    assert_near(ARRAY_LAST(page.samples).time_s, rig->job.now_s, 0);
}

static void test_curves_outlive_the_program(void **state) {
    Rig *rig = *state;
    const Window *window = paper_measure(&rig->job);
    Curve written[2] = {0}, read[2] = {0};
    curve_learn(&written[1], 1, 100, 1);
    curve_learn(&written[1], 4, 50, 2);
    written[1].ceiling = (Ceiling){4, 200, 300, 24, 2, INFINITY};
    written[1].floor = (Floor){3, 40, 5};
    written[1].sustained = (SeenRate){60, 6};
    History *history = history_open(rig->path, 1e6, &(Error){0});
    assert_true(history_add_window(history, window, written, NULL, &(Error){0}));
    history_close(history);
    history = history_open(rig->path, 0, &(Error){0});
    assert_true(history_read_curves(history, window, read, &(Error){0}));
    history_close(history);
    assert_near(exp(curve_log_rate(&read[1], 2)), sqrt(100 * 50), 1e-9);
    const Ceiling *ceiling = &read[1].ceiling;
    assert_true(ceiling->parallelism == 4 && ceiling->per_s == 200 && ceiling->load_per_s == 300 &&
                ceiling->slots == 24 && ceiling->from_s == 2 && isinf(ceiling->until_s));
    assert_true(read[1].floor.parallelism == 3 && read[1].floor.per_s == 40);
    assert_near(seen_rate_at(read[1].sustained, 7), 60, 0);
    assert_int_equal(read[0].count, 0);
}

static bool knows(History *history, Window window, const char *id, const char *name,
                  const char *cluster) {
    Curve curves[2] = {0};
    window.job_id = id;
    window.job_name = name;
    window.cluster_id = cluster;
    assert_true(history_read_curves(history, &window, curves, &(Error){0}));
    return curves[1].ceiling.parallelism == 4;
}

static void test_curves_stay_with_their_job(void **state) {
    Rig *rig = *state;
    Window *window = paper_measure(&rig->job);
    Curve written[2] = {[1].ceiling.parallelism = 4};
    History *history = history_open(rig->path, 1e6, &(Error){0});
    window->cluster_id = "production";
    window->job_name = "orders";
    window->job_id = "one";
    assert_true(history_add_window(history, window, written, NULL, &(Error){0}));
    assert_true(knows(history, *window, "redeployed", "orders", "production"));
    assert_true(knows(history, *window, "one", "orders", NULL));
    assert_true(knows(history, *window, "one", "orders", "production by another URL"));
    assert_false(knows(history, *window, "another", "orders", "staging"));
    window->job_id = "00000000000000000000000000000000";
    assert_true(history_add_window(history, window, written, NULL, &(Error){0}));
    assert_false(knows(history, *window, window->job_id, "orders", "staging"));
    assert_false(knows(history, *window, "another", "orders", NULL));

    window->job_name = "Flink Streaming Job";
    window->job_id = "two";
    assert_true(history_add_window(history, window, written, NULL, &(Error){0}));
    assert_true(knows(history, *window, "two", window->job_name, "production"));
    assert_false(knows(history, *window, "another", window->job_name, "production"));
    history_close(history);
}

/* A limit on the size of files stands for the full disk. */
static void test_it_goes_on_once_the_disk_has_room(void **state) {
    Rig *rig = *state;
    struct rlimit roomy;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &roomy), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, roomy.rlim_max}), 0);
    History *history = history_open(rig->path, 1e6, &(Error){0});
    bool is_added = history && add_entry(history, 0, "hold");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &roomy), 0);
    assert_true(history && !is_added);
    assert_true(add_entry(history, 1, "rescale"));
    history_close(history);
    assert_int_equal(read_all(rig).entries.count, 1);
}

static void test_it_is_whole_after_a_kill(void **state) {
    Rig *rig = *state;
    for (size_t round = 1, told = 0; round <= 5; round++) {
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        pid_t child = fork();
        assert_true(child >= 0);
        if (child == 0) {
            History *history = history_open(rig->path, 1e9, &(Error){0});
            while (history && add_entry(history, 0, "rescale") && write(ends[1], "+", 1) == 1)
                continue;
            _exit(1);
        }
        close(ends[1]);
        for (size_t i = 0; i < 13 * round; i++, told++)
            assert_int_equal(read(ends[0], &(char){0}, 1), 1);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        close(ends[0]);
        HistoryPage page = read_all(rig);
        assert_true(page.entries.count >= told);
        for (size_t i = 0; i < page.entries.count; i++)
            assert_int_equal(page.entries.items[i].operators.count, 2);
    }
}

static void test_any_name_is_a_file_that_another_user_can_read(void **state) {
    (void)state;
    char folder[] = "/tmp/weir-test-XXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    static const char *const names[] = {":memory:", "file:a%41?mode=memory#"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        History *history = history_open(names[i], 1e6, &(Error){0});
        assert_true(add_entry(history, 0, "rescale"));
        history_close(history);
        assert_true(chmod(names[i], 0444) == 0 && chmod(folder, 0555) == 0);
        bool was_root = geteuid() == 0 && seteuid(NOBODY) == 0;
        history = history_open(names[i], 0, &(Error){0});
        assert_true(!was_root || seteuid(0) == 0);
        assert_non_null(history);
        history_close(history);
        assert_true(chmod(folder, 0700) == 0 && unlink(names[i]) == 0);
    }
    assert_true(chdir("/") == 0 && rmdir(folder) == 0);
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        RIGGED(test_it_stays_bounded_and_drops_decisions_last),
        RIGGED(test_curves_outlive_the_program),
        RIGGED(test_curves_stay_with_their_job),
        RIGGED(test_it_goes_on_once_the_disk_has_room),
        RIGGED(test_it_is_whole_after_a_kill),
        cmocka_unit_test(test_any_name_is_a_file_that_another_user_can_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
