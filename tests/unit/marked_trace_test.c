#include "support/testing.h"

#include "analysis/causes/explain.h"
#include "analysis/participation/main_path.h"
#include "base/random.h"
#include "report/explain/marked_trace.h"

#include <stdlib.h>

/* Few distinct times, so that ties, nesting, instant messages and skew are all common. */
static void make_random_trace(Random *random, Job *job, Trace *trace) {
    Arena *arena = &job->arena;
    uint32_t lanes = 1 + random_below(random, 4);
    int64_t origin_ns = INT64_C(1766660000000000001);
    job->trace = trace;
    trace->first_profiled_lane = random_below(random, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        trace_add_lane(arena, trace, slice_of(i % 2 ? "odd" : arena_printf(arena, "w%u", i)),
                       &(Error){0});
    for (uint32_t left = 1 + random_below(random, 14); left; left--) {
        static const ActivityType types[] = {ACTIVITY_PROCESSING, ACTIVITY_IO, ACTIVITY_WAITING};
        static const char *const names[] = {"a", "</script>\"\x1b[2J", "io"};
        Activity activity = {.start_ns = origin_ns + (int64_t)random_below(random, 30)};
        activity.end_ns = activity.start_ns + 1 + (int64_t)random_below(random, 10);
        activity.lane = random_below(random, lanes);
        activity.type = types[random_below(random, COUNT_OF(types))];
        uint32_t name = random_below(random, COUNT_OF(names) + 1);
        activity.op = name == COUNT_OF(names)
                          ? NO_ID
                          : trace_operator(arena, trace, slice_of(names[name]), &(Error){0});
        ARRAY_PUSH(arena, trace->activities, activity);
    }
    for (uint32_t left = random_below(random, 10); left; left--) {
        Message message = {.send_ns = origin_ns + (int64_t)random_below(random, 35)};
        message.receive_ns = message.send_ns - 1 + (int64_t)random_below(random, 5);
        message.from_lane = random_below(random, lanes);
        message.to_lane = random_below(random, lanes);
        message.type = left % 2 ? ACTIVITY_DATA : ACTIVITY_CONTROL;
        ARRAY_PUSH(arena, trace->messages, message);
    }
}

static double cp_named(const Explanation *explanation, const Summary *summary, Grouping grouping,
                       const char *name) {
    RowList rows = summary_rows(explanation, summary, grouping);
    for (size_t i = 0; i < rows.count; i++)
        if (strcmp(explanation_row_name(explanation, grouping, rows.items[i].id), name) == 0)
            return rows.items[i].cp;
    return 0;
}

static void assert_same_cp(const Explanation *one, const Summary *summary, const Explanation *other,
                           const Summary *other_summary) {
    for (Grouping grouping = 0; grouping < BY_QUERY; grouping++) {
        RowList rows = summary_rows(one, summary, grouping);
        for (const Row *row = rows.items; row < rows.items + rows.count; row++)
            assert_near(cp_named(other, other_summary, grouping,
                                 explanation_row_name(one, grouping, row->id)),
                        row->cp, 1e-12);
    }
}

static Job *write_and_read(const Criticality *criticality) {
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    assert_true(marked_trace_write(file, criticality, &(Error){0}));
    fclose(file);
    assert_null(strchr(text, '\x1b'));
    Job *job = open_text(text);
    free(text);
    return job;
}

static void reads_back_to_the_same_participation(void **state) {
    (void)state;
    Random random = {1};
    for (int round = 0; round < 1500; round++) {
        Job job = {0};
        Trace trace = {0};
        Error error;
        Criticality criticality;
        Explanation first, second;
        make_random_trace(&random, &job, &trace);
        assert_true(criticality_find(&job.arena, &job, &criticality, &error));
        Job *again = write_and_read(&criticality);
        assert_true(explain_job(&job.arena, &job, 7, 1, &first, &job.warnings, &error));
        assert_true(explain_job(&job.arena, again, 7, 1, &second, &job.warnings, &error));
        assert_near(explanation_duration_s(&second), explanation_duration_s(&first), 0);
        assert_int_equal(again->trace->first_profiled_lane, trace.first_profiled_lane);
        assert_same_cp(&first, &first.whole, &second, &second.whole);
        for (size_t i = 0; i < first.windows.count; i++)
            assert_same_cp(&first, &first.windows.items[i], &second, &second.windows.items[i]);
        weir_job_free(again);
        arena_free(&job.arena);
    }
}

typedef struct {
    int64_t now_ns;
    double covered_ns;
} Cover;

static void cover(void *context, const Stretch *stretch) {
    Cover *path = context;
    assert_true(stretch->start_ns >= path->now_ns && stretch->weight > 0);
    path->now_ns = stretch->end_ns;
    path->covered_ns += (double)(stretch->end_ns - stretch->start_ns);
}

static void add_weight(void *context, const Stretch *stretch) {
    *(double *)context += stretch->weight * (double)(stretch->end_ns - stretch->start_ns);
}

static void the_main_path_covers_all_critical_time_once(void **state) {
    (void)state;
    Random random = {2};
    for (int round = 0; round < 3000; round++) {
        Job job = {0};
        Trace trace = {0};
        Criticality criticality;
        make_random_trace(&random, &job, &trace);
        assert_true(criticality_find(&job.arena, &job, &criticality, &(Error){0}));
        Cover path = {0};
        double critical_ns = 0;
        assert_true(main_path_visit(&criticality, cover, &path));
        for (size_t i = 0; i < criticality.edges.count; i++)
            criticality_visit_edge(&criticality, i, add_weight, &critical_ns);
        assert_near(path.covered_ns, critical_ns, 1e-9);
        arena_free(&job.arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_back_to_the_same_participation),
        cmocka_unit_test(the_main_path_covers_all_critical_time_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
