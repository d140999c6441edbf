/* Every active worker runs every operator, so the job is one vertex: a chain whose instances are
 * the active workers, and whose slots are the pool. */
#include "engines/timely/collector.h"

#include "base/clock.h"
#include "base/limits.h"
#include "base/listing.h"
#include "engines/rest.h"
#include "engines/timely/vocabulary.h"

#include <math.h>

#define JOB_PATH "/jobs/"

enum {
    PROTOCOL = 1
};

typedef struct {
    const JsonNode *node;
    const char *id, *name;
    uint32_t pool, active, asked;
} Status;

/* 0 unless it is a whole number from 1 to `most`. */
static uint32_t count_of(const JsonNode *node, const char *key, uint32_t most) {
    double count = node_number(node, key);
    return count >= 1 && count <= most && count == floor(count) ? (uint32_t)count : 0;
}

static bool read_status(Connection *connection, Arena *arena, Status *status, Error *error) {
    const JsonNode *node = rest_get(rest_of(connection), arena, error, "/status");
    if (!node)
        return false;
    uint32_t pool = count_of(node, "pool", LIMIT_WORKERS);
    *status = (Status){node,
                       arena_printf(arena, "%.0f", node_number(node, "started_s") * 1e3),
                       node_text(node, "name"),
                       pool,
                       count_of(node, "active", pool),
                       count_of(node, "asked", pool)};
    if (node_number(node, "weir_timely") != PROTOCOL)
        return error_set(error, "%s/status: is not from a Timely adapter that this weir knows",
                         connection->name);
    return (status->active && status->asked) ||
           error_set(error, "%s/status: \"active\" and \"asked\" must be from 1 to \"pool\"",
                     connection->name);
}

/* Another run of the program may have taken the port. */
static bool read_job_status(Connection *connection, const char *job_id, Arena *arena,
                            Status *status, Error *error) {
    return read_status(connection, arena, status, error) &&
           (strcmp(status->id, job_id) == 0 ||
            error_set(error, "%s: the job %s has ended, and another runs there", connection->name,
                      job_id));
}

static Slice split_url(Arena *arena, Url url, const char **job_id) {
    const char *job = strstr(url.path, JOB_PATH);
    Slice prefix = job ? slice_between(url.path, job) : slice_of(url.path);
    if (job && job[strlen(JOB_PATH)])
        *job_id = arena_copy(arena, slice_of(job + strlen(JOB_PATH)));
    slice_take_end(&prefix, "/");
    return prefix;
}

static bool greet(Rest *rest, Arena *scratch, Error *error) {
    rest->cluster_id = rest->connection.name;
    return node_member(rest_get(rest, scratch, error, "/status"), "weir_timely") != NULL;
}

static Connection *open_connection(const char *url, const ReadOptions *options,
                                   const Snapshot *earlier, Error *error) {
    return rest_connect(&timely_collector, url, options, earlier, error);
}

static bool list_jobs(Connection *connection, Arena *arena, ListedJobs *jobs, Error *error) {
    Status status;
    return read_status(connection, arena, &status, error) &&
           (ARRAY_PUSH(arena, *jobs,
                       (ListedJob){status.id, status.name, JOB_RUNNING,
                                   node_number(status.node, "started_s")}) ||
            error_no_memory(error));
}

static bool read_cluster(Connection *connection, ClusterStatus *cluster, Error *error) {
    Arena scratch = {0};
    Status status;
    bool is_read = read_status(connection, &scratch, &status, error);
    if (is_read)
        *cluster = (ClusterStatus){.slots = status.pool,
                                   .free_slots = status.pool - status.active,
                                   .cpu_s = node_number(status.node, "cpu_s"),
                                   .workers = NAN,
                                   .gc = NAN};
    arena_free(&scratch);
    return is_read;
}

static const char *chain_name(Arena *arena, const Status *status) {
    Listing names = {.most = 8};
    FOR_EACH_CHILD(name, node_member(status->node, "operators")) {
        if (name->kind == NODE_STRING)
            listing_add(arena, &names, "%s", name->text);
    }
    return names.count ? names.text : "workers";
}

static void add_counters(Arena *arena, const Status *status, Snapshot *snapshot) {
    const JsonNode *workers = node_member(status->node, "workers");
    double ages_s = 0;
    snapshot->is_whole = true;
    for (uint32_t i = 0; i < status->active; i++) {
        const JsonNode *worker = node_child(workers, i);
        double age_s = node_number(worker, "age_s"), busy_s = node_number(worker, "busy_s");
        Counters counters = {.records_out = node_number(worker, "events"),
                             .busy_s = age_s == 0 ? 0 : busy_s};
        counters.idle_s = age_s - counters.busy_s;
        snapshot->is_whole &= age_s >= 0 && counters.records_out >= 0;
        ages_s += age_s;
        ARRAY_PUSH(arena, snapshot->counters, counters);
    }
    snapshot->intakes[0] = (Intake){node_number(status->node, "records"),
                                    node_number(status->node, "backlog"), ages_s / status->active};
    /* A worker has no other threads to hand work to. */
    snapshot->strains[0].counts_callbacks = true;
}

static StateCounters store_counters(const JsonNode *status) {
    const JsonNode *cache = node_member(status, "cache");
    if (!cache || cache->kind != NODE_OBJECT)
        return (StateCounters){0};
    return (StateCounters){.is_in_store = true,
                           .hits = fmax(node_number(cache, "hits"), 0),
                           .misses = fmax(node_number(cache, "misses"), 0),
                           .cache_bytes = fmax(node_number(cache, "cache_bytes"), 0),
                           .used_bytes = fmax(node_number(cache, "used_bytes"), 0),
                           .bytes = fmax(node_number(cache, "state_bytes"), 0),
                           .read_s = fmax(node_number(status, "store_s"), 0)};
}

static bool take_snapshot(Connection *connection, const char *job_id, Arena *arena,
                          Snapshot *snapshot, Error *error) {
    Status status;
    *snapshot = snapshot_blank(clock_wall_s());
    if (!read_job_status(connection, job_id, arena, &status, error))
        return false;
    snapshot->job_id = status.id;
    snapshot->job_name = status.name;
    snapshot->cluster_id = arena_copy(arena, slice_of(connection->name));
    snapshot->vocabulary = &timely_vocabulary;
    snapshot->state = node_is_true(status.node, "is_rescaling") ? JOB_UNSETTLED : JOB_RUNNING;
    /* The counters also start again after a rebalancing, which must not pass for a failure. */
    snapshot->run = status.active;
    Vertex chain = {.id = "workers",
                    .name = chain_name(arena, &status),
                    .parallelism = status.active,
                    .max_parallelism = count_of(status.node, "bins", UINT32_MAX)};
    if (!ARRAY_PUSH(arena, snapshot->topology.vertices, chain) ||
        !snapshot_add_intakes(arena, snapshot))
        return error_no_memory(error);
    add_counters(arena, &status, snapshot);
    snapshot->strains[0].state = store_counters(status.node);
    return topology_finish(arena, &snapshot->topology, NULL, error) &&
           (!arena->exhausted || error_no_memory(error));
}

static bool read_settings(Connection *connection, const char *job_id, Arena *arena,
                          JobSettings *settings, Error *error) {
    (void)connection, (void)job_id, (void)arena, (void)settings, (void)error;
    return true;
}

/* A worker that fails ends the job. */
static bool read_failures(Connection *connection, const char *job_id, double after_ms,
                          unsigned most, JobFailures *failures, Error *error) {
    (void)connection, (void)job_id, (void)most, (void)error;
    *failures = (JobFailures){.latest_ms = after_ms};
    return true;
}

const Collector timely_collector = {
    .refresh_s = 2,
    .api = &(const RestApi){"Timely", JOB_PATH, .split_url = split_url, .greet = greet},
    .takes_tcp = true,
    .open = open_connection,
    .close = rest_disconnect,
    .list_jobs = list_jobs,
    .read_cluster = read_cluster,
    .snapshot = take_snapshot,
    .read_settings = read_settings,
    .read_failures = read_failures,
};

/* No state is lost, and nothing restarts. */
static Clearance check(const Actuator *actuator, Connection *connection, const Snapshot *job,
                       Error *error) {
    (void)actuator, (void)connection, (void)job, (void)error;
    return CLEARED;
}

static bool read_sizes(Connection *connection, const Snapshot *job, double *sizes) {
    Arena scratch = {0};
    Status status;
    bool is_read = read_job_status(connection, job->job_id, &scratch, &status, &(Error){0});
    sizes[0] = is_read ? status.asked : 0;
    arena_free(&scratch);
    return is_read;
}

static bool rescale(const Actuator *actuator, Connection *connection, const Snapshot *job,
                    const uint32_t *sizes, const Entry *entry, Error *error) {
    (void)actuator, (void)job, (void)entry;
    Arena scratch = {0};
    HttpRequest request = {"PUT", .url = arena_printf(&scratch, "/active/%u", sizes[0])};
    bool is_taken =
        !sizes[0] || rest_send(rest_of(connection), &scratch, request, &(Slice){0}, error);
    arena_free(&scratch);
    return is_taken;
}

const Actuator timely_actuator = {.check = check, .read_sizes = read_sizes, .rescale = rescale};
