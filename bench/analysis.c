/* Times the analysis alone, from a trace in memory to its summaries.
 * Usage: bench_analysis ACTIVITIES_PER_MESSAGE WINDOW_SECONDS. Prints millions of activities a
 * second: on one core, on all, and for sorting them with qsort, which any tool has to better. */
#include "analysis/causes/explain.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/threads.h"

#include <stdlib.h>

/* The shape of the SnailTrail paper's trace: 48 workers, 30,000 events a second, 256 seconds. */
enum {
    WORKERS = 48,
    OPERATORS = 6,
    ACTIVITIES = 7500000,
    MEAN_LENGTH_NS = 1600000,
    ROUNDS = 3
};

static void make_trace(Arena *arena, Trace *trace, uint32_t activities_per_message) {
    static const ActivityType types[] = {ACTIVITY_DESERIALIZATION, ACTIVITY_PROCESSING,
                                         ACTIVITY_SERIALIZATION, ACTIVITY_BUFFER};
    Error error;
    Random random = {1};
    int64_t now_ns[WORKERS] = {0};
    for (int i = 0; i < WORKERS; i++)
        trace_add_lane(arena, trace, slice_of(arena_printf(arena, "worker %d", i)), &error);
    for (int i = 0; i < OPERATORS; i++)
        trace_operator(arena, trace, slice_of(arena_printf(arena, "operator %d", i)), &error);
    for (uint32_t i = 0; i < ACTIVITIES; i++) {
        uint32_t lane = i % WORKERS, op = lane % OPERATORS;
        int64_t start_ns = now_ns[lane];
        if (random_below(&random, activities_per_message) == 0) {
            /* The lane waits for a message from one of the operator before its own. */
            uint32_t from = random_below(&random, WORKERS / OPERATORS) * OPERATORS +
                            (op + OPERATORS - 1) % OPERATORS;
            start_ns += 1 + random_below(&random, MEAN_LENGTH_NS / 4);
            ARRAY_PUSH(arena, trace->messages,
                       (Message){start_ns - 1 - random_below(&random, MEAN_LENGTH_NS), start_ns,
                                 from, lane, ACTIVITY_DATA});
        }
        now_ns[lane] = start_ns + 1 + random_below(&random, 2 * MEAN_LENGTH_NS);
        ARRAY_PUSH(arena, trace->activities,
                   (Activity){start_ns, now_ns[lane], lane, op, types[i / WORKERS % 4], 0});
    }
}

static int compare_starts(const void *a, const void *b) {
    return COMPARE(((const Activity *)a)->start_ns, ((const Activity *)b)->start_ns);
}

static double millions_per_s(int64_t ns) {
    return ACTIVITIES / 1e6 / seconds_of(ns);
}

static double best_rate(const Job *job, int64_t window_ns, unsigned threads) {
    int64_t best_ns = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        Arena arena = {0};
        Explanation explanation;
        Error error;
        int64_t start_ns = clock_now_ns();
        if (!explain_job(&arena, job, window_ns, threads, &explanation, &(Warnings){0}, &error)) {
            fprintf(stderr, "%s\n", error.message);
            exit(1);
        }
        arena_free(&arena);
        int64_t taken_ns = clock_now_ns() - start_ns;
        best_ns = MIN(best_ns, taken_ns);
    }
    return millions_per_s(best_ns);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    Trace trace = {0};
    Job job = {.trace = &trace};
    make_trace(&job.arena, &trace, (uint32_t)strtoul(argv[1], NULL, 10));
    int64_t window_ns = (int64_t)(strtod(argv[2], NULL) * 1e9);
    printf("%f ", best_rate(&job, window_ns, 1));
    printf("%f ", best_rate(&job, window_ns, machine_cores()));
    int64_t start_ns = clock_now_ns();
    qsort(trace.activities.items, trace.activities.count, sizeof(Activity), compare_starts);
    printf("%f\n", millions_per_s(clock_now_ns() - start_ns));
    arena_free(&job.arena);
    return 0;
}
