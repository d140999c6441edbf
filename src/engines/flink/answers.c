#include "engines/flink/answers.h"
#include "engines/flink/chain.h"

#include "base/limits.h"
#include "base/random.h"
#include "base/secrets.h"
#include "base/units.h"
#include "engines/flink/duration.h"

#include <ctype.h>
#include <math.h>

static const double METER_SPAN_S = 60, METER_UPDATE_S = 5;

JobState flink_job_state(const char *state) {
    if (strcmp(state, "RUNNING") == 0)
        return JOB_RUNNING;
    if (strcmp(state, "FINISHED") == 0 || strcmp(state, "CANCELED") == 0)
        return JOB_ENDED;
    return strcmp(state, "FAILED") == 0 ? JOB_FAILED : JOB_UNSETTLED;
}

/* The last argument in parentheses, in milliseconds: a tumbling size or a sliding one's slide. */
static double last_argument_s(const char *arguments) {
    Slice last = {arguments, strcspn(arguments, ")")};
    for (const char *comma; (comma = slice_find(last, ","));)
        last = slice_after(last, (size_t)(comma - last.bytes) + 1);
    double ms = 0;
    return units_parse_count(last, &ms, &(Error){0}) ? ms / 1000 : 0;
}

/* SQL writes "HOP(time_col=[t], size=[1 h], slide=[1 min])". */
static double named_argument_s(const char *arguments, const char *name) {
    const char *value = slice_find((Slice){arguments, strcspn(arguments, ")")}, name);
    double seconds = 0;
    if (!value)
        return 0;
    value += strlen(name);
    return flink_parse_duration((Slice){value, strcspn(value, "]")}, &seconds) ? seconds : 0;
}

double flink_window_period_s(const char *description) {
    static const struct {
        const char *opening, *argument;
    } kinds[] = {{"TimeWindows(", NULL},
                 {"ingGroupWindow(", NULL},
                 {"TUMBLE(", "size=["},
                 {"HOP(", "slide=["},
                 {"CUMULATE(", "step=["}};
    double period_s = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (const char *at = description; (at = strstr(at, kinds[i].opening));) {
            at += strlen(kinds[i].opening);
            period_s = fmax(period_s, kinds[i].argument ? named_argument_s(at, kinds[i].argument)
                                                        : last_argument_s(at));
            at += strcspn(at, ")");
        }
    }
    return period_s;
}

static Partitioning shipping_of(const char *strategy) {
    static const struct {
        const char *name;
        Partitioning partitioning;
    } known[] = {{"FORWARD", PARTITIONING_FORWARD},     {"HASH", PARTITIONING_HASH},
                 {"REBALANCE", PARTITIONING_REBALANCE}, {"RESCALE", PARTITIONING_REBALANCE},
                 {"SHUFFLE", PARTITIONING_REBALANCE},   {"GLOBAL", PARTITIONING_SINGLE},
                 {"BROADCAST", PARTITIONING_BROADCAST}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(strategy, known[i].name) == 0)
            return known[i].partitioning;
    return PARTITIONING_CUSTOM;
}

static uint32_t count_or_zero(double count) {
    return count >= 1 && count <= LIMIT_WORKERS ? (uint32_t)count : 0;
}

static void mix_into_run(Snapshot *snapshot, double number) {
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    snapshot->run = (uint32_t)random_mix(random_mix(bits) + snapshot->run);
}

typedef struct {
    Arena scratch;
    Names ids, slot_groups;
    double instances;
} Seen;

/* A bare plan has no names, only descriptions such as "Map<br/>+- Sink<br/>". */
static const char *name_of(Arena *arena, const JsonNode *listed) {
    const char *name = node_text(listed, "name"), *description = node_text(listed, "description");
    const char *end = strstr(description, "<br/>");
    if (*name || !*description)
        return secrets_masked(arena, slice_of(*name ? name : node_text(listed, "id")));
    return secrets_masked(
        arena, (Slice){description, end ? (size_t)(end - description) : strlen(description)});
}

static bool add_vertex(Arena *arena, const JsonNode *listed, Seen *seen, Snapshot *snapshot,
                       Error *error) {
    Vertex vertex = {.id = arena_copy(arena, slice_of(node_text(listed, "id"))),
                     .name = name_of(arena, listed),
                     .parallelism = count_or_zero(node_number(listed, "parallelism")),
                     .max_parallelism = count_or_zero(node_number(listed, "maxParallelism")),
                     .slot_group = names_intern(&seen->scratch, &seen->slot_groups,
                                                slice_of(node_text(listed, "slotSharingGroupId"))),
                     .has_finished = snapshot->state == JOB_RUNNING &&
                                     strcmp(node_text(listed, "status"), "FINISHED") == 0};
    size_t known = names_count(&seen->ids);
    uint32_t index = names_intern(&seen->scratch, &seen->ids, slice_of(vertex.id));
    if (seen->scratch.exhausted)
        return error_no_memory(error);
    if (!*vertex.id || index != known)
        return error_set(error, "vertex \"%s\" has no id of its own", vertex.name);
    /* A batch job settles a vertex's parallelism only when its input is there. */
    if (!vertex.parallelism && snapshot->state == JOB_RUNNING && !snapshot->is_batch)
        return error_set(error, "vertex \"%s\" has no parallelism", vertex.name);
    if ((seen->instances += MAX(vertex.parallelism, 1)) > LIMIT_WORKERS)
        return error_set(error, "has more subtasks than the limit of %d", LIMIT_WORKERS);
    snapshot->is_whole &= vertex.parallelism > 0;
    return ARRAY_PUSH(arena, snapshot->topology.vertices, vertex) || error_no_memory(error);
}

static bool add_inputs(Arena *arena, const JsonNode *node, const Seen *seen, Topology *topology,
                       Error *error) {
    uint32_t to = names_find(&seen->ids, slice_of(node_text(node, "id")));
    /* The plan of an iteration also lists its inner operators. */
    if (to == NO_ID)
        return true;
    Vertex *vertex = &topology->vertices.items[to];
    const char *description = node_text(node, "description");
    vertex->period_s = flink_window_period_s(description);
    vertex->chain = flink_chain(arena, vertex->name, description);
    vertex->needs_watermarks =
        strstr(description, "EventTimeTrigger") || strstr(description, "isRowTime=true") ||
        (vertex->period_s > 0 && strstr(description, "GlobalWindowAggregate"));
    FOR_EACH_CHILD(input, node_member(node, "inputs")) {
        uint32_t from = names_find(&seen->ids, slice_of(node_text(input, "id")));
        if (from == NO_ID)
            return error_set(error, "vertex \"%s\" has an input that is not in the job",
                             vertex->name);
        ARRAY_PUSH(arena, topology->edges,
                   flow_edge(from, to, shipping_of(node_text(input, "ship_strategy"))));
    }
    return true;
}

static bool read_topology(Arena *arena, const JsonNode *listed, const JsonNode *nodes, Seen *seen,
                          Snapshot *snapshot, Error *error) {
    FOR_EACH_CHILD(vertex, listed) {
        if (!add_vertex(arena, vertex, seen, snapshot, error))
            return false;
    }
    FOR_EACH_CHILD(node, nodes) {
        if (!add_inputs(arena, node, seen, &snapshot->topology, error))
            return false;
    }
    return topology_finish(arena, &snapshot->topology, NULL, error) &&
           (snapshot_add_intakes(arena, snapshot) || error_no_memory(error));
}

bool flink_read_details(Arena *arena, const JsonNode *details, Snapshot *snapshot, Error *error) {
    const JsonNode *plan = node_member(details, "plan"), *nodes = node_member(plan, "nodes");
    const JsonNode *vertices = node_member(details, "vertices");
    const JsonNode *about = vertices ? details : plan;
    if (!*node_text(about, "jid"))
        return error_set(error, "is not the description of a Flink job");
    snapshot->job_id = arena_copy(arena, slice_of(node_text(about, "jid")));
    snapshot->job_name = secrets_masked(arena, slice_of(node_text(about, "name")));
    snapshot->state = flink_job_state(node_text(details, "state"));
    snapshot->is_batch = strcmp(node_text(plan, "type"), "BATCH") == 0;
    snapshot->is_whole = node_child(vertices, 0) && node_child(nodes, 0);
    mix_into_run(snapshot, node_number(node_member(details, "timestamps"), "RUNNING"));
    if (!node_child(nodes, 0))
        return true;
    Seen seen = {0};
    bool read = read_topology(arena, vertices ? vertices : nodes, nodes, &seen, snapshot, error);
    arena_free(&seen.scratch);
    return read;
}

/* Flink gives 0 for what it has not fetched, and tells so only by these flags. */
static Counters read_counters(const JsonNode *metrics, double instances, bool *is_whole) {
    Counters counters = {node_number(metrics, "read-records") / instances,
                         node_number(metrics, "write-records") / instances,
                         node_number(metrics, "accumulated-busy-time") / instances / 1000,
                         node_number(metrics, "accumulated-idle-time") / instances / 1000,
                         node_number(metrics, "accumulated-backpressured-time") / instances / 1000,
                         node_number(metrics, "write-bytes") / instances};
    if (!(counters.busy_s >= 0 && counters.idle_s >= 0 && counters.blocked_s >= 0))
        counters.busy_s = NAN;
    *is_whole &= node_is_true(metrics, "read-records-complete") &&
                 node_is_true(metrics, "write-records-complete") && counters.records_in >= 0 &&
                 counters.records_out >= 0;
    return counters;
}

void flink_read_subtasks(Arena *arena, const JsonNode *answer, const Vertex *vertex,
                         Snapshot *snapshot) {
    const JsonNode *subtasks = node_member(answer, "subtasks");
    /* The job may have been rescaled between two requests. */
    snapshot->is_whole &= subtasks && subtasks->count == vertex->parallelism;
    for (uint32_t i = 0; i < vertex->parallelism; i++) {
        const JsonNode *subtask = node_child(subtasks, i);
        const char *status = node_text(subtask, "status");
        Counters counters = {.busy_s = NAN};
        if (snapshot->state != JOB_RUNNING || strcmp(status, "FINISHED") != 0) {
            counters = read_counters(node_member(subtask, "metrics"), 1, &snapshot->is_whole);
            snapshot->is_whole &= snapshot->state != JOB_RUNNING || strcmp(status, "RUNNING") == 0;
        }
        mix_into_run(snapshot, node_number(subtask, "attempt"));
        mix_into_run(snapshot, node_number(subtask, "start-time"));
        ARRAY_PUSH(arena, snapshot->counters, counters);
    }
}

void flink_read_sums(Arena *arena, const JsonNode *details, const Vertex *vertex,
                     Snapshot *snapshot) {
    const JsonNode *metrics = NULL;
    FOR_EACH_CHILD(listed, node_member(details, "vertices")) {
        if (strcmp(node_text(listed, "id"), vertex->id) == 0)
            metrics = node_member(listed, "metrics");
    }
    for (uint32_t i = 0; i < vertex->parallelism; i++)
        ARRAY_PUSH(arena, snapshot->counters,
                   read_counters(metrics, vertex->parallelism, &snapshot->is_whole));
}

double flink_checkpoint_period_s(const JsonNode *answer) {
    double interval_ms = node_number(answer, "interval");
    /* "Never" is the largest long. */
    return interval_ms > 0 && interval_ms < 1e18
               ? fmax(interval_ms, node_number(answer, "min_pause")) / 1000
               : 0;
}

/* Some count a wait twice up to the last of their 5-second updates that falls in it, and busy time
 * is what the waits leave over. Vendors add a suffix to the version. */
void flink_set_version(Snapshot *snapshot, const char *version) {
    static const char *const faulty[] = {"1.16", "1.17", "1.18", "1.19.0", "1.19.1", "1.20.0"};
    snapshot->version = version && *version ? version : NULL;
    snapshot->counts_waits_twice = false;
    for (size_t i = 0; snapshot->version && i < COUNT_OF(faulty); i++)
        snapshot->counts_waits_twice |= slice_starts_with(slice_of(version), faulty[i]) &&
                                        !isdigit((unsigned char)version[strlen(faulty[i])]);
}

/* Flink divides by a whole minute, however young the task is. */
void flink_set_callbacks(Strain *strain, double mails_per_s, double age_s) {
    strain->counts_callbacks = !isnan(mails_per_s) && age_s >= METER_UPDATE_S;
    if (strain->counts_callbacks)
        strain->callbacks_per_s = MAX(mails_per_s, 0) * MAX(METER_SPAN_S / age_s, 1);
}
