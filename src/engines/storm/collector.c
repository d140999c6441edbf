/* Finding Storm's UI, and its topologies. */
#include "base/secrets.h"
#include "engines/storm/storm.h"

#include <math.h>

#define TOPOLOGY_PATH "/api/v1/topology/"

/* Until then, the seconds in which a worker started weigh on its averages. */
static const double LEAST_PAST_S = 180;

static Slice split_url(Arena *arena, Url url, const char **job_id) {
    Slice prefix = slice_of(url.path);
    const char *api = strstr(url.path, TOPOLOGY_PATH);
    if (api) {
        Slice rest = slice_of(api + strlen(TOPOLOGY_PATH)), id = slice_take_until(&rest, "/");
        *job_id = id.length && !slice_is(id, "summary") ? url_unescaped(arena, id) : NULL;
        return slice_between(url.path, api);
    }
    if (slice_take_end(&prefix, "/topology.html"))
        *job_id = url_argument(arena, url, "id");
    else if (slice_take_end(&prefix, "/component.html"))
        *job_id = url_argument(arena, url, "topology_id");
    else if (!slice_take_end(&prefix, "/index.html"))
        slice_take_end(&prefix, "/");
    slice_take_end(&prefix, "/api/v1");
    return prefix;
}

static bool may_be_at(Url url) {
    return strstr(url.path, TOPOLOGY_PATH) || slice_ends_with(slice_of(url.path), ".html") ||
           !url_looks_like_a_file(url);
}

static bool greet(Rest *rest, Arena *scratch, Error *error) {
    const JsonNode *summary = rest_get(rest, scratch, error, "/api/v1/cluster/summary");
    rest->version = arena_copy(&rest->arena, slice_of(node_text(summary, "stormVersion")));
    return *rest->version;
}

static const RestApi storm_api = {"Storm", TOPOLOGY_PATH, may_be_at, split_url, greet};

static Connection *open_connection(const char *url, const ReadOptions *options,
                                   const Snapshot *earlier, Error *error) {
    return rest_connect(&storm_collector, url, options, earlier, error);
}

JobState storm_job_state(const char *status) {
    return strcmp(status, "ACTIVE") == 0   ? JOB_RUNNING
           : strcmp(status, "KILLED") == 0 ? JOB_ENDED
                                           : JOB_UNSETTLED;
}

/* An id ends in the second at which the topology was submitted. */
static double submitted_s(const char *id) {
    const char *dash = strrchr(id, '-');
    return dash ? known_or(number_of_text(dash + 1), 0) : 0;
}

static bool list_jobs(Connection *connection, Arena *arena, ListedJobs *jobs, Error *error) {
    const JsonNode *answer = rest_get(rest_of(connection), arena, error, TOPOLOGY_PATH "summary");
    if (!node_member(answer, "topologies"))
        return answer && error_set(error, "%s" TOPOLOGY_PATH "summary: lists no topologies",
                                   connection->name);
    FOR_EACH_CHILD(listed, node_member(answer, "topologies")) {
        const char *id = node_text(listed, "id");
        ARRAY_PUSH(arena, *jobs,
                   (ListedJob){id, secrets_masked_if_any(arena, node_text(listed, "name")),
                               storm_job_state(node_text(listed, "status")), submitted_s(id)});
    }
    return !arena->exhausted || error_no_memory(error);
}

static bool take_snapshot(Connection *connection, const char *job_id, Arena *arena,
                          Snapshot *snapshot, Error *error) {
    const ComponentGraph *graph = components_read(connection, job_id, storm_read_topology, error);
    return graph && graph_snapshot(arena, graph, snapshot, error);
}

/* Storm keeps the last ten minutes' averages, but not how a lag has grown. */
static bool read_past(Connection *connection, const char *job_id, Arena *arena, Samples *samples,
                      Error *error) {
    const ComponentGraph *graph = components_read(connection, job_id, storm_read_topology, error);
    if (!graph)
        return false;
    bool has_past = graph->outline.is_whole && graph->outline.state == JOB_RUNNING;
    for (size_t c = 0; c < graph->components.count; c++) {
        const Component *component = &graph->components.items[c];
        has_past &= isnan(component->intake.backlog);
        for (size_t i = 0; i < component->instances.count; i++)
            has_past &= component->instances.items[i].total.span_s >= LEAST_PAST_S;
    }
    return !has_past || graph_past(arena, graph, samples, error);
}

const Collector storm_collector = {
    .refresh_s = 60,
    .api = &storm_api,
    .open = open_connection,
    .close = rest_disconnect,
    .list_jobs = list_jobs,
    .read_cluster = components_read_cluster,
    .snapshot = take_snapshot,
    .read_past = read_past,
    .read_settings = components_read_settings,
    .read_failures = components_read_failures,
};
