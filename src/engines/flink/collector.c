#include "engines/flink/collector.h"

#include "base/clock.h"
#include "base/secrets.h"
#include "engines/flink/answers.h"
#include "engines/flink/checkpoints.h"
#include "engines/flink/failures.h"
#include "engines/flink/memo.h"
#include "engines/flink/memory.h"
#include "engines/flink/metrics.h"
#include "engines/flink/sampler.h"
#include "engines/flink/settings.h"
#include "engines/flink/strain.h"
#include "engines/flink/vocabulary.h"

#include <math.h>

static const char *const time_metrics[] = {"accumulateBusyTimeMs", "accumulateIdleTimeMs",
                                           "accumulateBackPressuredTimeMs"};

/* Whether it is that metric of the source operator itself, which a task's own counters leave out.
 */
static bool is_source_metric(const char *name, const char *metric) {
    const char *dot = strchr(name, '.');
    return slice_starts_with(slice_of(name), "Source_") && dot && strcmp(dot + 1, metric) == 0;
}

static bool is_backlog(const char *name) {
    return slice_starts_with(slice_of(name), "Source_") &&
           slice_ends_with(slice_of(name), ".pendingRecords");
}

static bool names_a_partition(const char *name) {
    return strstr(name, ".KafkaSourceReader.topic.") && strstr(name, ".partition.") &&
           slice_ends_with(slice_of(name), ".currentOffset");
}

static Intake intake_of(const Metrics *metrics) {
    Intake intake = {0, NAN, 0};
    double emitted = 0;
    for (size_t i = 0; i < metrics->values.count; i++) {
        const JsonNode *metric = metrics->values.items[i];
        const char *name = node_text(metric, "id");
        double sum = node_number(metric, "sum");
        if (is_source_metric(name, "numRecordsIn"))
            intake.records += sum;
        else if (is_source_metric(name, "numRecordsOut"))
            emitted += sum;
        else if (!is_backlog(name))
            intake.age_s += node_number(metric, "avg") / 1000;
        else if (sum >= 0)
            intake.backlog = known_or(intake.backlog, 0) + sum;
    }
    intake.records = intake.records > 0 ? intake.records : emitted;
    intake.age_s = intake.age_s > 0 ? intake.age_s : NAN;
    return intake;
}

static bool tells_of_intake(Slice name) {
    bool tells = is_backlog(name.bytes) || is_source_metric(name.bytes, "numRecordsIn") ||
                 is_source_metric(name.bytes, "numRecordsOut");
    for (size_t i = 0; i < COUNT_OF(time_metrics); i++)
        tells |= slice_is(name, time_metrics[i]);
    return tells;
}

/* The values are asked for together, so that they are of one moment. */
static bool read_intake(FlinkRest *rest, Arena *scratch, const char *vertex_path, uint32_t v,
                        Snapshot *snapshot, Error *error) {
    Metrics metrics = {0};
    if (!flink_read_metrics(rest, scratch,
                            arena_printf(scratch, "%s/subtasks/metrics", vertex_path),
                            tells_of_intake, &metrics, error))
        return false;
    FOR_EACH_CHILD(metric, metrics.names) {
        snapshot->topology.vertices.items[v].partitions +=
            names_a_partition(node_text(metric, "id"));
    }
    snapshot->is_whole &= metrics.wanted > 0 && metrics.values.count == metrics.wanted;
    if (snapshot->is_whole)
        snapshot->intakes[v] = intake_of(&metrics);
    return true;
}

static bool read_vertex(FlinkRest *rest, Arena *arena, uint32_t v, Snapshot *snapshot,
                        Error *error) {
    const Vertex *vertex = &snapshot->topology.vertices.items[v];
    Arena scratch = {0};
    const char *path =
        arena_printf(&scratch, "/jobs/%s/vertices/%s", url_escaped(&scratch, snapshot->job_id),
                     url_escaped(&scratch, vertex->id));
    const JsonNode *subtasks = flink_get(rest, &scratch, error, "%s", path);
    if (subtasks)
        flink_read_subtasks(arena, subtasks, vertex, snapshot);
    bool read = subtasks && (!vertex_is_source(vertex) || vertex->has_finished ||
                             snapshot->state != JOB_RUNNING ||
                             read_intake(rest, &scratch, path, v, snapshot, error));
    arena_free(&scratch);
    return read;
}

static bool read_outline(FlinkRest *rest, Arena *scratch, const char *job_id, Arena *arena,
                         Snapshot *snapshot, Error *error) {
    const char *id = url_escaped(scratch, job_id);
    const JsonNode *details = flink_get(rest, scratch, error, "/jobs/%s", id);
    if (!details)
        return false;
    if (!flink_read_details(arena, details, snapshot, error))
        return error_prefix(error, "%s/jobs/%s", rest->connection.name, id);
    if (!flink_read_failures(rest, node_number(details, "now"), arena, snapshot, error))
        return snapshot->state == JOB_UNSETTLED;
    if (snapshot->state == JOB_UNSETTLED)
        return true;
    const JsonNode *checkpoints =
        flink_get(rest, scratch, error, "/jobs/%s/checkpoints/config", id);
    snapshot->checkpoint_period_s = flink_checkpoint_period_s(checkpoints);
    flink_set_checkpoint_settings(checkpoints, snapshot);
    return checkpoints || rest->status == 404;
}

static bool take_snapshot(Connection *connection, const char *job_id, Arena *arena,
                          Snapshot *snapshot, Error *error) {
    FlinkRest *rest = flink_rest(connection);
    *snapshot = snapshot_blank(clock_wall_s());
    snapshot->vocabulary = &flink_vocabulary;
    snapshot->cluster_id = rest->cluster_id ? arena_copy(arena, slice_of(rest->cluster_id)) : NULL;
    if (flink_memo(rest))
        snapshot->memory = flink_memo(rest)->memory;
    flink_set_version(snapshot, arena_copy(arena, slice_of(rest->version ? rest->version : "")));
    Arena scratch = {0};
    bool read = read_outline(rest, &scratch, job_id, arena, snapshot, error);
    arena_free(&scratch);
    snapshot->is_whole &= snapshot->state != JOB_UNSETTLED && !snapshot->is_batch;
    for (uint32_t v = 0; read && snapshot->is_whole && v < snapshot->topology.vertices.count; v++)
        read = read_vertex(rest, arena, v, snapshot, error);
    if (read && snapshot->is_whole && snapshot->state == JOB_RUNNING)
        read = flink_read_strain(rest, arena, snapshot, error);
    return read && (!arena->exhausted || error_no_memory(error));
}

/* Status.JVM.CPU.Load would not do: it covers only the time since anyone last read it. */
static bool read_cluster(Connection *connection, ClusterStatus *cluster, Error *error) {
    FlinkRest *rest = flink_rest(connection);
    Arena scratch = {0};
    const JsonNode *slots = flink_get(rest, &scratch, error, "/overview"), *time = NULL;
    const JsonNode *workers = slots ? flink_get(rest, &scratch, error, "/taskmanagers") : NULL;
    if (workers)
        time = flink_get(rest, &scratch, error, "/taskmanagers/metrics?agg=sum&get=%s",
                         "Status.JVM.CPU.Time");
    if (flink_memo(rest))
        flink_memo(rest)->memory = flink_read_memory(workers);
    double cores = 0;
    FOR_EACH_CHILD(worker, node_member(workers, "taskmanagers")) {
        cores += node_number(node_member(worker, "hardware"), "cpuCores");
    }
    *cluster =
        (ClusterStatus){node_number(slots, "slots-total"),
                        node_number(slots, "slots-available"),
                        cores > 0 ? node_number(node_child(time, 0), "sum") / 1e9 / cores : NAN,
                        node_number(slots, "taskmanagers"),
                        NAN,
                        cores};
    if (!(cluster->free_slots >= 0 && cluster->free_slots <= INT32_MAX))
        cluster->free_slots = NAN;
    arena_free(&scratch);
    /* A history server has none of these. */
    return time ? flink_read_gc(rest, &cluster->gc, error) : rest->status == 404;
}

static bool list_jobs(Connection *connection, Arena *arena, ListedJobs *jobs, Error *error) {
    const JsonNode *answer = flink_get(flink_rest(connection), arena, error, "/jobs/overview");
    if (!node_member(answer, "jobs"))
        return answer && error_set(error, "%s/jobs/overview: lists no jobs", connection->name);
    FOR_EACH_CHILD(listed, node_member(answer, "jobs")) {
        ListedJob job = {
            node_text(listed, "jid"), secrets_masked_if_any(arena, node_text(listed, "name")),
            flink_job_state(node_text(listed, "state")), node_number(listed, "start-time") / 1000};
        ARRAY_PUSH(arena, *jobs, job);
    }
    return !arena->exhausted || error_no_memory(error);
}

static Connection *open_connection(const char *url, const ReadOptions *options,
                                   const Snapshot *earlier, Error *error) {
    return rest_connect(&flink_collector, url, options, earlier, error);
}

const Collector flink_collector = {
    .refresh_s = 10,
    .api = &flink_api,
    .open = open_connection,
    .close = rest_disconnect,
    .list_jobs = list_jobs,
    .read_cluster = read_cluster,
    .snapshot = take_snapshot,
    .read_settings = flink_read_settings,
    .read_failures = flink_count_failures,
    .sample_stacks = flink_sample_stacks,
};
