#include "service/watch.h"

#include "analysis/scaling/health.h"
#include "analysis/scaling/meter.h"
#include "analysis/scaling/stacks.h"

/* In refreshes of the metrics. The first that is seen only proves them fresh, so two must fit. */
static const double FIRST_ANSWER = 2.4, FIRST_SPAN = 1.5, PATIENCE = 4.5;
/* Time enough for a cluster's master to restart. */
static const double LONGEST_SILENCE_S = 300;

static bool can_be_measured(const Samples *samples) {
    Arena scratch = {0};
    bool measured = measure_samples(&scratch, samples, 0, &(Measurement){0}, &(Error){0});
    arena_free(&scratch);
    return measured;
}

static bool gather(Connection *connection, const Clock *clock, double span_s, Arena *arena,
                   Samples *samples, Error *error) {
    double refresh_s = samples->snapshots.items[0].refresh_s;
    refresh_s = refresh_s > 0 ? refresh_s : connection->collector->refresh_s;
    RateMeter meter = {.interval_s = span_s > 0 ? span_s : FIRST_SPAN * refresh_s};
    double enough_s = span_s + FIRST_ANSWER * refresh_s;
    Pace pace =
        pace_start(clock, span_s, enough_s + PATIENCE * refresh_s, &connection->options->cancel);
    bool answered = true;
    double answered_s = 0;
    connection->is_polled = true;
    while (pace_wait(&pace) && !arena->exhausted) {
        Snapshot snapshot;
        answered = connection_snapshot(connection, connection->job_id, arena, &snapshot, error);
        if (answered)
            answered_s = pace_elapsed_s(&pace);
        else if (pace_elapsed_s(&pace) > answered_s + LONGEST_SILENCE_S)
            break;
        if (answered && ARRAY_PUSH(arena, samples->snapshots, snapshot) &&
            (job_state_is_final(snapshot.state) || job_keeps_failing(&snapshot) ||
             meter_add(&meter, &snapshot, arena, &(Window){0}) == METER_READY))
            break;
        if (pace_elapsed_s(&pace) >= enough_s && can_be_measured(samples))
            break;
    }
    meter_free(&meter);
    return arena->exhausted ? error_no_memory(error) : answered || can_be_measured(samples);
}

bool watch_for_a_while(const Collector *collector, const Clock *clock, const ReadOptions *options,
                       const char *url, double span_s, Arena *arena, Samples *samples,
                       Error *error) {
    Snapshot first = samples->snapshots.items[0];
    if (job_keeps_failing(&first))
        return true;
    Connection *connection = collector->open(url, options, &first, error);
    bool watched = connection && gather(connection, clock, span_s, arena, samples, error) &&
                   is_still_wanted(&options->cancel, error);
    if (connection)
        collector->close(connection);
    return watched;
}

JobSettings watch_settings(const Collector *collector, const char *url, const ReadOptions *options,
                           const Snapshot *snapshot, Arena *arena) {
    JobSettings settings = {0};
    Connection *connection = collector->open(url, options, snapshot, &(Error){0});
    if (!connection)
        return settings;
    if (!collector->read_settings(connection, snapshot->job_id, arena, &settings, &(Error){0}))
        settings.count = 0;
    collector->close(connection);
    return settings;
}

double watch_stacks(const Collector *collector, const char *url, const ReadOptions *options,
                    StackRequest request, bool for_blame, Arena *arena, Snapshot *snapshot) {
    if (!collector->sample_stacks || snapshot->run != request.window->run || !snapshot->is_whole)
        return 0;
    for (uint32_t v = 0; v < request.window->topology.vertices.count; v++)
        if (stacks_are_wanted(request.window, v, for_blame))
            ARRAY_PUSH(arena, request.vertices, v);
    Connection *connection =
        request.vertices.count ? collector->open(url, options, NULL, &(Error){0}) : NULL;
    if (!connection)
        return 0;
    connection->is_polled = true;
    double paused_s = collector->sample_stacks(connection, &request, arena, snapshot);
    collector->close(connection);
    return paused_s;
}

/* If the job was picked by its name and now runs under another id, changes the id. */
static bool follow_name(Connection *connection, Arena *arena, const char **job_id) {
    Arena scratch = {0};
    ListedJobs jobs = {0};
    const ListedJob *successor = NULL;
    size_t count = 0;
    if (!connection->job_id && connection->options->job &&
        connection->collector->list_jobs(connection, &scratch, &jobs, &(Error){0}))
        for (const ListedJob *job = jobs.items; jobs.count--; job++)
            if (connection_picks(connection, job) && !job_state_is_final(job->state) &&
                count++ == 0)
                successor = job;
    if (count == 1)
        *job_id = arena_copy(arena, slice_of(successor->id));
    arena_free(&scratch);
    return count == 1;
}

static bool hand_over(Connection *connection, Arena *arena, const char *job_id, Pace *pace,
                      SnapshotSink *sink, void *context, Error *error) {
    bool is_first = true, has_ended = false, succeeded = true;
    do {
        Arena scratch = {0};
        Snapshot snapshot;
        if (connection_snapshot(connection, job_id, &scratch, &snapshot, error)) {
            has_ended = job_state_is_final(snapshot.state);
            succeeded = is_first && (has_ended || snapshot.is_batch)
                            ? error_set(error, "%s/jobs/%s: is not a running streaming job",
                                        connection->name, job_id)
                            : sink(context, &snapshot, error);
            has_ended = has_ended && !follow_name(connection, arena, &job_id);
        } else {
            succeeded = !is_first;
            if (connection->withholds)
                follow_name(connection, arena, &job_id);
        }
        arena_free(&scratch);
        is_first = false;
        connection->is_polled = true;
    } while (succeeded && !has_ended && pace_wait(pace));
    return succeeded;
}

bool watch_until_stopped(const Collector *collector, const char *url, const ReadOptions *options,
                         Pace pace, SnapshotSink *sink, void *context, Error *error) {
    Connection *connection = collector->open(url, options, NULL, error);
    if (!connection)
        return false;
    Arena arena = {0};
    const char *job_id = connection_pick_job(connection, &arena, error);
    bool watched = job_id && hand_over(connection, &arena, job_id, &pace, sink, context, error);
    arena_free(&arena);
    collector->close(connection);
    return watched;
}
