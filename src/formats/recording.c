/* What `weir record` writes: a line that gives the version, then one snapshot a line.
 * docs/formats.md describes it. */
#include "base/limits.h"
#include "base/moment.h"
#include "formats/format.h"
#include "formats/recording_health.h"
#include "formats/recording_writer.h"
#include "io/json_tree.h"
#include "io/text.h"
#include "model/samples.h"

#include <math.h>

enum {
    CHUNK_BYTES = 64 << 10
};

static bool sniff(Slice head) {
    head = slice_trim(head);
    return slice_starts_with(head, "{") &&
           slice_starts_with(slice_trim(slice_after(head, 1)), "\"weir_recording\"");
}

/* `names` has `count` entries; returns `count` if none is `name`. */
static unsigned index_of(const char *const *names, unsigned count, const char *name) {
    unsigned at = 0;
    while (at < count && strcmp(names[at], name) != 0)
        at++;
    return at;
}

static bool read_whole(const JsonNode *object, const char *key, double most, uint32_t *target,
                       Error *error) {
    double number = node_number(object, key);
    if (!(number >= 0 && number <= most && number == floor(number)))
        return error_set(error, "\"%s\" is not a whole number from 0 to %.0f", key, most);
    *target = (uint32_t)number;
    return true;
}

static double number_at(const JsonNode *array, size_t index) {
    const JsonNode *item = node_child(array, index);
    return item && item->kind == NODE_NUMBER && item->number >= 0 ? item->number : NAN;
}

static double amount_of(const JsonNode *object, const char *key) {
    return fmax(node_number(object, key), 0);
}

static const char **read_places(Arena *arena, const JsonNode *listed, uint32_t count) {
    const char **places = node_child(listed, 0) && listed->count == count
                              ? ARENA_NEW(arena, const char *, count)
                              : NULL;
    for (uint32_t i = 0; places && i < count; i++) {
        const JsonNode *place = node_child(listed, i);
        places[i] = place->kind == NODE_STRING ? arena_copy(arena, slice_of(place->text)) : "";
    }
    return places;
}

/* The operators are in order, and their inputs are if weir wrote them. */
static void read_shares(Arena *arena, const JsonNode *listed, const Vertex *vertex,
                        Snapshot *snapshot) {
    const Topology *topology = &snapshot->topology;
    for (uint32_t i = 0; i < vertex->input_count; i++) {
        const JsonNode *input = node_child(node_member(listed, "inputs"), i);
        if (!node_member(input, "share") ||
            node_number(input, "from") != vertex_inputs(topology, vertex)[i].from)
            continue;
        if (!snapshot->edge_shares &&
            (snapshot->edge_shares = ARENA_NEW(arena, double, topology->edges.count)))
            for (size_t e = 0; e < topology->edges.count; e++)
                snapshot->edge_shares[e] = NAN;
        if (snapshot->edge_shares)
            snapshot->edge_shares[vertex->first_input + i] = node_amount(input, "share");
    }
}

static bool read_operator(Arena *arena, const JsonNode *listed, double count, Snapshot *snapshot,
                          Error *error) {
    uint32_t index = (uint32_t)snapshot->topology.vertices.count;
    Vertex vertex = {.id = arena_copy(arena, slice_of(node_text(listed, "id"))),
                     .name = arena_copy(arena, slice_of(node_text(listed, "name"))),
                     .period_s = amount_of(listed, "period_s"),
                     .has_finished = node_is_true(listed, "finished")};
    if (!read_whole(listed, "parallelism", LIMIT_WORKERS, &vertex.parallelism, error) ||
        !read_whole(listed, "max_parallelism", LIMIT_WORKERS, &vertex.max_parallelism, error) ||
        !read_whole(listed, "partitions", UINT32_MAX, &vertex.partitions, error) ||
        !read_whole(listed, "slot_group", count - 1, &vertex.slot_group, error))
        return false;
    vertex.places = read_places(arena, node_member(listed, "places"), vertex.parallelism);
    FOR_EACH_CHILD(input, node_member(listed, "inputs")) {
        FlowEdge link = flow_edge(
            0, index,
            1 + index_of(shipping_names + 1, PARTITIONING_COUNT - 1, node_text(input, "shipping")));
        if (!read_whole(input, "from", count, &link.from, error))
            return false;
        if (link.from >= index || link.partitioning == PARTITIONING_COUNT)
            return error_set(error, "an input is not an earlier operator with a known shipping");
        ARRAY_PUSH(arena, snapshot->topology.edges, link);
    }
    const JsonNode *instances = node_member(listed, "instances");
    if (snapshot->is_whole && (!node_child(instances, 0) || instances->count != vertex.parallelism))
        return error_set(error, "its instances are not as many as its parallelism");
    FOR_EACH_CHILD(instance, snapshot->is_whole ? instances : NULL) {
        Counters counters = {number_at(instance, 0), number_at(instance, 1),
                             number_at(instance, 2), number_at(instance, 3),
                             number_at(instance, 4), number_at(instance, 5)};
        if (isnan(counters.records_in + counters.records_out + counters.idle_s +
                  counters.blocked_s))
            return error_set(error, "an instance lacks a counter");
        ARRAY_PUSH(arena, snapshot->counters, counters);
    }
    return ARRAY_PUSH(arena, snapshot->topology.vertices, vertex) || error_no_memory(error);
}

static Checkpoints read_checkpoints(const JsonNode *object) {
    return (Checkpoints){amount_of(object, "completed"), amount_of(object, "failed"),
                         amount_of(object, "latest_s"), node_is_true(object, "own_fault"),
                         .failed_in_a_row = amount_of(object, "failed_in_a_row")};
}

static const char *text_or_null(Arena *arena, const JsonNode *object, const char *key) {
    const char *text = node_text(object, key);
    return *text ? arena_copy(arena, slice_of(text)) : NULL;
}

static bool read_snapshot(Arena *arena, const JsonNode *line, const char *engine,
                          Snapshot *snapshot, Error *error) {
    *snapshot =
        (Snapshot){.time_s = node_number(line, "time_s"),
                   .job_id = arena_copy(arena, slice_of(node_text(line, "job_id"))),
                   .job_name = arena_copy(arena, slice_of(node_text(line, "job"))),
                   .cluster_id = text_or_null(arena, line, "cluster"),
                   .version = text_or_null(arena, line, recording_version_key(engine)),
                   .sample_rate = amount_of(line, "sample_rate"),
                   .refresh_s = amount_of(line, "refresh_s"),
                   .counts_waits_twice = node_is_true(line, "counts_waits_twice"),
                   .failed_s = amount_of(line, "failed_s"),
                   .state = index_of(job_state_names, JOB_STATE_COUNT, node_text(line, "state")),
                   .is_whole = node_is_true(line, "whole"),
                   .checkpoint_period_s = amount_of(line, "checkpoint_period_s"),
                   .cluster = {node_number(line, "slots"), node_number(line, "free_slots"),
                               node_number(line, "cpu_s"), node_number(line, "workers"),
                               node_number(line, "gc"), node_number(line, "cores")},
                   .checkpoints = read_checkpoints(node_member(line, "checkpoints"))};
    if (!(snapshot->time_s >= 0 && snapshot->time_s < 1e11) || snapshot->state == JOB_STATE_COUNT)
        return error_set(error, "has no \"time_s\" or no known \"state\"");
    if (snapshot->cluster.free_slots < 0 || snapshot->cluster.free_slots > INT32_MAX)
        return error_set(error, "\"free_slots\" is not a number of slots");
    if (!read_whole(line, "run", UINT32_MAX, &snapshot->run, error))
        return false;
    const JsonNode *operators = node_member(line, "operators");
    FOR_EACH_CHILD(listed, operators) {
        if (!read_operator(arena, listed, operators->count, snapshot, error))
            return error_prefix(error, "operator \"%s\"", node_text(listed, "name"));
    }
    if (!topology_finish(arena, &snapshot->topology, NULL, error))
        return false;
    if (!snapshot_add_intakes(arena, snapshot))
        return error_no_memory(error);
    for (size_t v = 0; v < snapshot->topology.vertices.count; v++) {
        const JsonNode *listed = node_child(operators, v), *intake = node_member(listed, "intake");
        snapshot->strains[v] =
            (Strain){amount_of(listed, "send_errors"),
                     amount_of(listed, "throttle_s"),
                     amount_of(listed, "stall_s"),
                     .counts_callbacks = node_number(listed, "callbacks_per_s") >= 0,
                     .counts_sunk = node_number(listed, "sunk") >= 0,
                     .callbacks_per_s = amount_of(listed, "callbacks_per_s"),
                     .sunk = amount_of(listed, "sunk"),
                     .watermark_ms = known_or(node_number(listed, "watermark_ms"), 0)};
        read_shares(arena, listed, &snapshot->topology.vertices.items[v], snapshot);
        snapshot->intakes[v] =
            (Intake){number_at(intake, 0), number_at(intake, 1), number_at(intake, 2)};
    }
    return true;
}

typedef struct {
    Job *job;
    size_t line;
    bool has_version;
} RecordingReader;

static bool read_value(RecordingReader *reader, const JsonNode *value, Error *error) {
    Job *job = reader->job;
    if (!reader->has_version || node_member(value, "weir_recording")) {
        reader->has_version = true;
        job->samples->engine = text_or_null(&job->arena, value, "engine");
        FOR_EACH_CHILD(one, node_member(value, "settings")) {
            if (one->key && one->kind == NODE_STRING &&
                !ARRAY_PUSH(&job->arena, job->samples->settings,
                            (JobSetting){arena_copy(&job->arena, slice_of(one->key)),
                                         arena_copy(&job->arena, slice_of(one->text)), true}))
                return error_no_memory(error);
        }
        return node_number(value, "weir_recording") == 1 ||
               error_set(error, "is not a recording of version 1, the one that this weir reads");
    }
    Snapshot snapshot;
    const Snapshot *before =
        job->samples->snapshots.count ? &ARRAY_LAST(job->samples->snapshots) : NULL;
    return read_snapshot(&job->arena, value, job->samples->engine, &snapshot, error) &&
           recording_read_health(&job->arena, value, before, &snapshot, error) &&
           (ARRAY_PUSH(&job->arena, job->samples->snapshots, snapshot) || error_no_memory(error));
}

static bool read_line(RecordingReader *reader, Slice text, bool is_last, Error *error) {
    reader->line++;
    if (!slice_trim(text).length)
        return true;
    Arena scratch = {0};
    const JsonNode *value = json_tree_parse(&scratch, text);
    bool read = true;
    if (value)
        read = read_value(reader, value, error);
    else if (scratch.exhausted)
        read = error_no_memory(error);
    else if (is_last && reader->has_version)
        warnings_add(&reader->job->arena, &reader->job->warnings,
                     "%s:%zu: the last line stops short, and is left out", reader->job->source,
                     reader->line);
    else
        read = error_set(error, "is not one line of JSON");
    arena_free(&scratch);
    return read || error_prefix(error, "%s:%zu", reader->job->source, reader->line);
}

static bool read_lines(Arena *scratch, Stream *stream, RecordingReader *reader, Error *error) {
    ARRAY(char) pending = {0};
    for (;;) {
        if (pending.count > LIMIT_EVENT_BYTES)
            return error_set(error, "%s:%zu: the line is longer than the limit of %d MiB",
                             reader->job->source, reader->line + 1, LIMIT_EVENT_BYTES >> 20);
        if (!ARRAY_RESERVE(scratch, pending, pending.count + CHUNK_BYTES))
            return error_no_memory(error);
        ptrdiff_t got = stream_read(stream, pending.items + pending.count, CHUNK_BYTES, error);
        if (got <= 0)
            return got == 0 &&
                   read_line(reader, (Slice){pending.items, pending.count}, true, error);
        char *start = pending.items, *at = start + pending.count, *end = at + got;
        for (; (at = memchr(at, '\n', (size_t)(end - at))); start = ++at)
            if (!read_line(reader, (Slice){start, (size_t)(at - start)}, false, error))
                return false;
        pending.count = (size_t)(end - start);
        if (start != pending.items)
            memmove(pending.items, start, pending.count);
    }
}

static bool keep_period(const ReadOptions *options, Job *job, Error *error) {
    Samples *samples = job->samples;
    if (!samples->snapshots.count || (!options->from && !options->to))
        return true;
    Period all = {samples->snapshots.items[0].time_s, ARRAY_LAST(samples->snapshots).time_s},
           period;
    if (!period_parse(options->from, options->to, all, &period, error))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < samples->snapshots.count; i++) {
        Snapshot snapshot = samples->snapshots.items[i];
        if (snapshot.time_s >= period.start_s && snapshot.time_s <= period.end_s)
            samples->snapshots.items[kept++] = snapshot;
    }
    samples->snapshots.count = kept;
    return kept ||
           error_set(error, "%s: has nothing in that range; it runs from %s to %s", job->source,
                     moment_text(all.start_s).text, moment_text(all.end_s).text);
}

static bool read_recording(Source *source, const ReadOptions *options, Job *job, Error *error) {
    if (!(job->samples = ARENA_NEW(&job->arena, Samples, 1)))
        return error_no_memory(error);
    Stream *stream = text_open_part(source, 0, error);
    Arena scratch = {0};
    bool read = stream && read_lines(&scratch, stream, &(RecordingReader){.job = job}, error) &&
                keep_period(options, job, error);
    arena_free(&scratch);
    if (stream)
        stream_close(stream);
    for (size_t i = job->samples->snapshots.count; read && i-- > 0;) {
        const Topology *topology = &job->samples->snapshots.items[i].topology;
        if (topology->vertices.count)
            return (job->flow = topology_flow(&job->arena, topology, error)) != NULL;
    }
    return read && error_set(error, "%s: the recording holds no snapshot of a job", job->source);
}

const Format recording_format = {
    .name = "recording", .sniff = sniff, .read = read_recording, .picks_times = true};
