/* Finding Heron's Tracker, and its topologies. */
#include "base/secrets.h"
#include "engines/heron/heron.h"

#define TOPOLOGY_PATH "/topologies/"

bool heron_split_id(Arena *arena, Slice id, const char *parts[HERON_ID_PARTS]) {
    bool has_all = true;
    for (size_t i = 0; i < HERON_ID_PARTS; i++) {
        parts[i] = arena_copy(arena, slice_take_until(&id, "/"));
        has_all &= *parts[i] != '\0';
    }
    return has_all && !id.length;
}

const JsonNode *tracker_get(Rest *rest, Arena *arena, const char *path, Error *error) {
    const JsonNode *answer = rest_get(rest, arena, error, "%s", path);
    if (!node_member(answer, "tracker_version"))
        return answer;
    if (strcmp(node_text(answer, "status"), "success") == 0 && node_member(answer, "result"))
        return node_member(answer, "result");
    error_set(error, "%s%.*s: the Tracker failed: %s", rest->connection.name,
              (int)strcspn(path, "?"), path, node_text(answer, "message"));
    return NULL;
}

/* The Tracker's own routes name a topology in their query, where the role is optional. The name
 * then picks the job, like --job. */
static Slice split_url(Arena *arena, Url url, const char **job_id) {
    Slice prefix = slice_of(url.path);
    const char *route = slice_find_last(prefix, TOPOLOGY_PATH), *parts[HERON_ID_PARTS];
    if (!route) {
        slice_take_end(&prefix, "/");
        slice_take_end(&prefix, "/topologies");
        return prefix;
    }
    for (const char *at = url.path; (at = strstr(at, TOPOLOGY_PATH)); at++) {
        Slice id = slice_of(at + strlen(TOPOLOGY_PATH));
        if (heron_split_id(arena, id, parts)) {
            *job_id = url_unescaped(arena, id);
            return slice_between(url.path, at);
        }
    }
    *job_id = url_argument(arena, url, "topology");
    const char *cluster = url_argument(arena, url, "cluster"),
               *role = url_argument(arena, url, "role"),
               *environment = url_argument(arena, url, "environ");
    if (*job_id && cluster && role && environment)
        *job_id = arena_printf(arena, "%s/%s/%s/%s", cluster, role, environment, *job_id);
    return slice_between(url.path, route);
}

static bool may_be_at(Url url) {
    return strstr(url.path, TOPOLOGY_PATH) || !url_looks_like_a_file(url);
}

static bool greet(Rest *rest, Arena *scratch, Error *error) {
    const JsonNode *clusters = tracker_get(rest, scratch, "/clusters", error);
    const JsonNode *first =
        clusters && clusters->kind == NODE_ARRAY ? node_child(clusters, 0) : NULL;
    return first && first->kind == NODE_STRING;
}

static const RestApi heron_api = {"Heron", TOPOLOGY_PATH, may_be_at, split_url, greet};

static Connection *open_connection(const char *url, const ReadOptions *options,
                                   const Snapshot *earlier, Error *error) {
    return rest_connect(&heron_collector, url, options, earlier, error);
}

static void list_environment(Arena *arena, const char *owner, const JsonNode *names,
                             ListedJobs *jobs) {
    FOR_EACH_CHILD(name, names) {
        if (names->key && name->kind == NODE_STRING)
            ARRAY_PUSH(arena, *jobs,
                       (ListedJob){arena_printf(arena, "%s/%s/%s", owner, names->key, name->text),
                                   secrets_masked_if_any(arena, name->text), JOB_RUNNING, 0});
    }
}

static bool list_jobs(Connection *connection, Arena *arena, ListedJobs *jobs, Error *error) {
    const JsonNode *answer = tracker_get(rest_of(connection), arena, "/topologies", error);
    if (!answer || answer->kind != NODE_OBJECT)
        return answer && error_set(error, "%s/topologies: lists no topologies", connection->name);
    FOR_EACH_CHILD(cluster, answer) {
        FOR_EACH_CHILD(role, cluster->kind == NODE_OBJECT ? cluster : NULL) {
            FOR_EACH_CHILD(names, role) {
                list_environment(arena, arena_printf(arena, "%s/%s", cluster->key, role->key),
                                 names, jobs);
            }
        }
    }
    return !arena->exhausted || error_no_memory(error);
}

static bool take_snapshot(Connection *connection, const char *job_id, Arena *arena,
                          Snapshot *snapshot, Error *error) {
    const ComponentGraph *graph = components_read(connection, job_id, heron_read_topology, error);
    return graph && graph_snapshot(arena, graph, snapshot, error);
}

static bool read_past(Connection *connection, const char *job_id, Arena *arena, Samples *samples,
                      Error *error) {
    const ComponentGraph *graph = components_read(connection, job_id, heron_read_topology, error);
    return graph && graph_past(arena, graph, samples, error);
}

const Collector heron_collector = {
    .refresh_s = 60,
    .api = &heron_api,
    .open = open_connection,
    .close = rest_disconnect,
    .list_jobs = list_jobs,
    .read_cluster = components_read_cluster,
    .snapshot = take_snapshot,
    .read_past = read_past,
    .read_settings = components_read_settings,
    .read_failures = components_read_failures,
};
