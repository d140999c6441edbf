#include "engines/flink/strain.h"

#include "engines/flink/answers.h"
#include "engines/flink/checkpoints.h"
#include "engines/flink/state.h"
#include "engines/flink/watermarks.h"

#include <math.h>

/* A checkpoint that takes less of its interval cannot have stalled anything for long. */
static const double LEAST_PART_TO_LOOK_INTO = 0.2;
static const double DEBLOATINGS_PER_S = 5;

/* The cycles of ZGC and Shenandoah run beside the job, and Flink's "All" includes them. */
static bool is_pause_time(Slice name) {
    return slice_starts_with(name, "Status.JVM.GarbageCollector.") &&
           slice_ends_with(name, ".TimeMsPerSecond") && !slice_find(name, "Cycles");
}

bool flink_read_gc(FlinkRest *rest, double *gc, Error *error) {
    Arena scratch = {0};
    Metrics metrics = {0};
    bool read = flink_read_metrics(rest, &scratch, "/taskmanagers/metrics", is_pause_time, &metrics,
                                   error) ||
                rest->connection.withholds;
    double all_ms = NAN, pauses_ms = 0;
    for (size_t i = 0; i < metrics.values.count; i++) {
        const JsonNode *metric = metrics.values.items[i];
        if (strstr(node_text(metric, "id"), ".All."))
            all_ms = node_number(metric, "max");
        else
            pauses_ms += node_number(metric, "max");
    }
    /* Each collector's worst worker may be another, so both are upper bounds. */
    *gc = all_ms >= 0 ? MIN(fmin(all_ms, pauses_ms) / 1000, 1) : NAN;
    arena_free(&scratch);
    return read;
}

/* One counter has both names, and the REST API lists only one of them. */
static bool is_error_count(Slice name) {
    return slice_ends_with(name, ".numRecordsOutErrors") ||
           slice_ends_with(name, ".numRecordsSendErrors");
}

#define MAILS "mailboxMailsPerSecond"
#define LOCAL_BUFFERS "numBuffersInLocalPerSecond"
#define REMOTE_BUFFERS "numBuffersInRemotePerSecond"
#define DEBLOATING "estimatedTimeToConsumeBuffersMs"
#define WATERMARK "currentInputWatermark"

/* A split that has been idle from the start holds back the source's own. */
static bool is_source_watermark(Slice name) {
    return slice_starts_with(name, "Source_") &&
           (slice_ends_with(name, ".currentOutputWatermark") ||
            slice_ends_with(name, ".currentWatermark"));
}

/* Operators' names come before the dot, with "_" for ":" and " ". */
static bool is_sunk_count(Slice name) {
    return slice_ends_with(name, "_Writer.numRecordsIn") ||
           (slice_starts_with(name, "Sink_") && slice_ends_with(name, ".numRecordsIn"));
}

static bool is_sign(Slice name) {
    return is_error_count(name) || slice_ends_with(name, ".produce-throttle-time-avg") ||
           is_sunk_count(name) || slice_is(name, MAILS) || slice_is(name, LOCAL_BUFFERS) ||
           slice_is(name, REMOTE_BUFFERS) || slice_is(name, WATERMARK) ||
           slice_is(name, DEBLOATING) || is_source_watermark(name) ||
           flink_is_emitted_watermark(name) || flink_is_state_metric(name);
}

/* What holds for all of a snapshot's vertices. */
typedef struct {
    Arena *arena;
    const char *path;
    double time_s, age_s;
    bool needs_watermarks;
} StrainedJob;

static bool read_signs(FlinkRest *rest, const StrainedJob *job, const Vertex *vertex,
                       Strain *strain, Error *error) {
    Arena scratch = {0};
    Metrics metrics = {0};
    const char *path = arena_printf(&scratch, "%s/vertices/%s/subtasks/metrics", job->path,
                                    url_escaped(&scratch, vertex->id));
    bool read = flink_read_metrics(rest, &scratch, path, is_sign, &metrics, error);
    double watermark_ms = metrics_value(&metrics, WATERMARK, "min");
    for (size_t i = 0; i < metrics.values.count; i++) {
        const JsonNode *metric = metrics.values.items[i];
        Slice name = slice_of(node_text(metric, "id"));
        strain->counts_sunk |= is_sunk_count(name);
        if (is_error_count(name))
            strain->errors += fmax(node_number(metric, "sum"), 0);
        else if (is_sunk_count(name))
            strain->sunk += fmax(node_number(metric, "sum"), 0);
        else if (is_source_watermark(name) && vertex_is_source(vertex))
            watermark_ms = fmax(watermark_ms, node_number(metric, "max"));
        else if (slice_ends_with(name, ".produce-throttle-time-avg"))
            strain->throttle_s = fmax(strain->throttle_s, node_number(metric, "max") / 1000);
    }
    /* The least long stands for none. */
    strain->watermark_ms = isnan(watermark_ms)    ? 0
                           : watermark_ms < -9e18 ? -1
                                                  : MAX(watermark_ms, 1);
    bool debloats = !isnan(metrics_value(&metrics, DEBLOATING, "max"));
    flink_set_callbacks(strain,
                        metrics_value(&metrics, MAILS, "avg") -
                            known_or(metrics_value(&metrics, LOCAL_BUFFERS, "avg"), 0) -
                            known_or(metrics_value(&metrics, REMOTE_BUFFERS, "avg"), 0),
                        job->age_s);
    strain->callbacks_per_s = MAX(strain->callbacks_per_s - debloats * DEBLOATINGS_PER_S, 0);
    flink_read_state(&metrics, &strain->state);
    flink_read_watermarks(rest, path, &metrics, job->time_s, job->needs_watermarks, job->arena,
                          &strain->emitted);
    arena_free(&scratch);
    return read || rest->connection.withholds;
}

/* Flink's "sync" leaves out the flushing of sinks. So this takes what is left of each subtask's
 * time after the barrier's way to it, its alignment, and the upload. */
static double stall_s(const JsonNode *details) {
    const JsonNode *summary = node_member(details, "summary");
    const JsonNode *upload = node_member(node_member(summary, "checkpoint_duration"), "async");
    const JsonNode *alignment = node_member(node_member(summary, "alignment"), "duration");
    double ms = node_number(node_member(summary, "end_to_end_duration"), "avg") -
                node_number(node_member(summary, "start_delay"), "avg") -
                node_number(alignment, "avg") - node_number(upload, "avg");
    return fmax(ms, 0) / 1000;
}

/* The whole size, also of an incremental checkpoint. Flink keeps the details of only the last few.
 */
static void read_state_sizes(FlinkRest *rest, Arena *scratch, const char *job_path, double id,
                             Snapshot *snapshot) {
    const JsonNode *details =
        flink_get(rest, scratch, &(Error){0}, "%s/checkpoints/details/%.0f", job_path, id);
    for (size_t v = 0; v < snapshot->topology.vertices.count; v++) {
        const char *vertex = snapshot->topology.vertices.items[v].id;
        snapshot->strains[v].state.bytes =
            fmax(node_number(node_member(node_member(details, "tasks"), vertex), "state_size"), 0);
    }
}

static bool read_checkpoints(FlinkRest *rest, Arena *arena, Arena *scratch, const char *job_path,
                             Snapshot *snapshot, Error *error) {
    const JsonNode *answer = flink_get(rest, scratch, error, "%s/checkpoints", job_path);
    const JsonNode *completed = node_member(node_member(answer, "latest"), "completed");
    snapshot->checkpoints = flink_checkpoints(arena, answer, snapshot);
    if (node_number(completed, "id") > 0)
        read_state_sizes(rest, scratch, job_path, node_number(completed, "id"), snapshot);
    if (snapshot->checkpoints.latest_s < LEAST_PART_TO_LOOK_INTO * snapshot->checkpoint_period_s)
        return answer || rest->connection.withholds;
    for (size_t v = 0; v < snapshot->topology.vertices.count; v++) {
        Arena own = {0};
        const JsonNode *details =
            flink_get(rest, &own, error, "%s/checkpoints/details/%.0f/subtasks/%s", job_path,
                      node_number(completed, "id"),
                      url_escaped(&own, snapshot->topology.vertices.items[v].id));
        snapshot->strains[v].stall_s = stall_s(details);
        arena_free(&own);
        /* Flink keeps the details of only the last few. */
        if (!details)
            return rest->connection.withholds;
    }
    return true;
}

bool flink_read_strain(FlinkRest *rest, Arena *arena, Snapshot *snapshot, Error *error) {
    Arena scratch = {0};
    const char *path = arena_printf(&scratch, "/jobs/%s", url_escaped(&scratch, snapshot->job_id));
    StrainedJob job = {arena, path, snapshot->time_s, snapshot_youngest_s(snapshot), false};
    for (size_t v = 0; v < snapshot->topology.vertices.count; v++)
        job.needs_watermarks |= snapshot->topology.vertices.items[v].needs_watermarks;
    bool read = snapshot->checkpoint_period_s == 0 ||
                read_checkpoints(rest, arena, &scratch, path, snapshot, error);
    for (size_t v = 0; read && v < snapshot->topology.vertices.count; v++) {
        const Vertex *vertex = &snapshot->topology.vertices.items[v];
        if (!vertex->has_finished)
            read = read_signs(rest, &job, vertex, &snapshot->strains[v], error);
    }
    arena_free(&scratch);
    return read;
}
