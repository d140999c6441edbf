#include "engines/flink/settings.h"

#include "base/secrets.h"

#include <strings.h>

/* The Kubernetes operator's older releases put their name before each key. */
static const char *const prefixes[] = {"kubernetes.operator.", ""};

/* Of these, which may hold secrets, only whether they are set is kept, under the second name. */
static const char *const switches[][2] = {
    {"execution.checkpointing.savepoint-dir", SETTING_SAVEPOINTS},
    {"state.savepoints.dir", SETTING_SAVEPOINTS},
    {"high-availability.storageDir", SETTING_HIGH_AVAILABILITY},
    {"kubernetes.internal.cluster-mode", SETTING_STANDALONE},
};

static void keep_switch(Arena *arena, Slice key, const char *value, JobSettings *settings) {
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (slice_is(key, switches[i][0]) && *value)
            ARRAY_PUSH(arena, *settings, (JobSetting){switches[i][1], "true"});
    if (slice_is(key, "kubernetes.jobmanager.annotations") &&
        strstr(value, "flinkdeployment.flink.apache.org/generation"))
        ARRAY_PUSH(arena, *settings, (JobSetting){SETTING_OPERATOR, "true"});
}

/* The cluster's are a list of pairs, and the job's an object. */
static void keep_settings(Arena *arena, const JsonNode *configuration, JobSettings *settings) {
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        FOR_EACH_CHILD(entry, configuration) {
            Slice whole = slice_of(entry->key ? entry->key : node_text(entry, "key"));
            Slice key = slice_after(whole, strlen(prefixes[i]));
            const char *value =
                entry->kind == NODE_STRING ? entry->text : node_text(entry, "value");
            if (!*prefixes[i])
                keep_switch(arena, whole, value, settings);
            if (slice_starts_with(whole, prefixes[i]) &&
                (slice_starts_with(key, "job.autoscaler.") || slice_is(key, "scheduler-mode") ||
                 slice_is(key, "jobmanager.scheduler")))
                ARRAY_PUSH(arena, *settings,
                           (JobSetting){arena_copy(arena, key),
                                        secrets_masked(arena, slice_trim(slice_of(value)))});
        }
    }
}

bool flink_read_settings(Connection *connection, const char *job_id, Arena *arena,
                         JobSettings *settings, Error *error) {
    FlinkRest *rest = flink_rest(connection);
    Arena scratch = {0};
    const char *id = url_escaped(&scratch, job_id);
    const JsonNode *cluster = flink_get(rest, &scratch, error, "/jobs/%s/jobmanager/config", id);
    const JsonNode *job = cluster ? flink_get(rest, &scratch, error, "/jobs/%s/config", id) : NULL;
    keep_settings(arena, cluster, settings);
    keep_settings(arena, node_member(node_member(job, "execution-config"), "user-config"),
                  settings);
    arena_free(&scratch);
    return job && (!arena->exhausted || error_no_memory(error));
}

bool flink_has_autoscaler(const JobSettings *settings) {
    const char *enabled = job_setting(settings, "job.autoscaler.enabled");
    const char *scales = job_setting(settings, "job.autoscaler.scaling.enabled");
    return enabled && strcasecmp(enabled, "true") == 0 &&
           !(scales && strcasecmp(scales, "false") == 0);
}

bool flink_may_hide_autoscaler(const JobSettings *settings) {
    return job_setting(settings, SETTING_OPERATOR) &&
           !job_setting(settings, "job.autoscaler.enabled");
}
