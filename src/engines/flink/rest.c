#include "engines/flink/rest.h"

#include <xxhash.h>

enum {
    JOB_ID_DIGITS = 32
};

static const char *job_id_in(Arena *arena, const char *text) {
    for (const char *at = text; (at = strchr(at, '/')); at++)
        if (strspn(at + 1, "0123456789abcdef") == JOB_ID_DIGITS &&
            strchr("/?#", at[1 + JOB_ID_DIGITS]))
            return arena_copy(arena, (Slice){at + 1, JOB_ID_DIGITS});
    return NULL;
}

/* A proxy's prefix may hold anything, so the job is looked for only after "#" or "/jobs". */
static Slice split_url(Arena *arena, Url url, const char **job_id) {
    static const char *const endings[] = {"/", "/index.html", "/overview", "/jobs"};
    Slice prefix = slice_of(url.path);
    *job_id = job_id_in(arena, url.fragment);
    for (const char *at = url.path; !*url.fragment && !*job_id && (at = strstr(at, "/jobs/"));
         at++) {
        const char *id = job_id_in(arena, at);
        if (id && strncmp(at + strlen("/jobs/"), id, JOB_ID_DIGITS) == 0) {
            *job_id = id;
            prefix = slice_between(url.path, at);
        }
    }
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        slice_take_end(&prefix, endings[i]);
    return prefix;
}

static bool may_be_at(Url url) {
    return *url.fragment == '/' || strstr(url.path, "/jobs/") || !url_looks_like_a_file(url);
}

/* A URL alone would not do: every port-forward ends at localhost:8081. */
static bool identify_cluster(FlinkRest *rest, Arena *scratch, Error *error) {
    static const char *const keys[] = {"kubernetes.namespace", "kubernetes.cluster-id",
                                       "execution.checkpointing.dir", "state.checkpoints.dir"};
    const JsonNode *configuration = flink_get(rest, scratch, error, "/jobmanager/config");
    uint64_t digest = 0;
    FOR_EACH_CHILD(entry, configuration) {
        const char *value = node_text(entry, "value");
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (strcmp(node_text(entry, "key"), keys[i]) == 0)
                digest += XXH3_64bits_withSeed(value, strlen(value), i);
    }
    rest->cluster_id =
        digest ? arena_printf(&rest->arena, "%s#%08x", rest->connection.name, (unsigned)digest)
               : rest->connection.name;
    return configuration || (rest->status >= 200 && rest->status < 500);
}

static bool greet(FlinkRest *rest, Arena *arena, Error *error) {
    const JsonNode *answer = flink_get(rest, arena, error, "/config");
    if (!node_member(answer, "flink-version"))
        return false;
    rest->version = arena_copy(&rest->arena, slice_of(node_text(answer, "flink-version")));
    return identify_cluster(rest, arena, error);
}

const RestApi flink_api = {"Flink", "/jobs/", may_be_at, split_url, greet};
