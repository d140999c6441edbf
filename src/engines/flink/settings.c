#include "engines/flink/settings.h"

#include "base/secrets.h"
#include "base/units.h"

#include <math.h>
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

#define RESTART_STRATEGY "restart-strategy.type"
#define PROCESS_SIZE "taskmanager.memory.process.size"
#define SLOTS_EACH "taskmanager.numberOfTaskSlots"

static bool tells_hosting(Slice key) {
    static const char *const keys[] = {"scheduler-mode", "jobmanager.scheduler", RESTART_STRATEGY,
                                       PROCESS_SIZE, SLOTS_EACH};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (slice_is(key, keys[i]))
            return true;
    return false;
}

static void keep_switch(Arena *arena, Slice key, const char *value, JobSettings *settings) {
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (slice_is(key, switches[i][0]) && *value)
            ARRAY_PUSH(arena, *settings, (JobSetting){switches[i][1], "true", false});
    if (slice_is(key, "kubernetes.jobmanager.annotations") &&
        strstr(value, "flinkdeployment.flink.apache.org/generation"))
        ARRAY_PUSH(arena, *settings, (JobSetting){SETTING_OPERATOR, "true", false});
}

void flink_keep_settings(Arena *arena, const JsonNode *configuration, JobSettings *settings) {
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        FOR_EACH_CHILD(entry, configuration) {
            Slice whole = slice_of(entry->key ? entry->key : node_text(entry, "key"));
            Slice key = slice_after(whole, strlen(prefixes[i]));
            const char *value =
                entry->kind == NODE_STRING ? entry->text : node_text(entry, "value");
            if (!*prefixes[i])
                keep_switch(arena, whole, value, settings);
            key = slice_is(key, "restart-strategy") ? slice_of(RESTART_STRATEGY) : key;
            if (slice_starts_with(whole, prefixes[i]) &&
                (tells_hosting(key) || slice_starts_with(key, "job.autoscaler.")))
                ARRAY_PUSH(arena, *settings,
                           (JobSetting){arena_copy(arena, key),
                                        secrets_masked(arena, slice_trim(slice_of(value))),
                                        tells_hosting(key)});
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
    const JsonNode *execution = node_member(job, "execution-config");
    ARRAY_PUSH(arena, *settings, (JobSetting){RESTART_STRATEGY, "default", true});
    flink_keep_settings(arena, cluster, settings);
    flink_keep_settings(arena, node_member(execution, "user-config"), settings);
    /* A job's own strategy is only told in words. */
    Slice strategy = slice_of(node_text(execution, "restart-strategy"));
    if (strategy.length && !slice_starts_with(strategy, "Cluster level default"))
        ARRAY_PUSH(arena, *settings,
                   (JobSetting){RESTART_STRATEGY,
                                slice_starts_with(strategy, "Restart deactivated") ? "none" : "own",
                                true});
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

static bool is_set_to(const JobSettings *settings, const char *key, const char *value) {
    const char *own = job_setting(settings, key);
    return own && strcasecmp(own, value) == 0;
}

/* 0 if it is not set. */
static double size_of(const JobSettings *settings, const char *key) {
    static const NamedUnit units[] = {{1, {"", "b", "bytes"}},
                                      {0x1p10, {"k", "kb", "kibibytes"}},
                                      {0x1p20, {"m", "mb", "mebibytes"}},
                                      {0x1p30, {"g", "gb", "gibibytes"}},
                                      {0x1p40, {"t", "tb", "tebibytes"}},
                                      {.factor = 0}};
    const char *text = job_setting(settings, key);
    return text ? fmax(units_value(slice_of(lowercase_text(slice_of(text)).text), units), 0) : 0;
}

FlinkHosting flink_hosting(const Samples *samples) {
    const JobSettings *settings = &samples->settings;
    bool takes_no_checkpoints =
        samples->snapshots.count && ARRAY_LAST(samples->snapshots).checkpoint_period_s == 0;
    return (FlinkHosting){
        .slot_bytes = size_of(settings, PROCESS_SIZE) / MAX(size_of(settings, SLOTS_EACH), 1),
        .can_shrink = is_set_to(settings, "jobmanager.scheduler", "adaptive") ||
                      is_set_to(settings, "scheduler-mode", "reactive"),
        .may_shrink = !job_setting(settings, RESTART_STRATEGY),
        .never_restarts =
            is_set_to(settings, RESTART_STRATEGY, "none") ||
            is_set_to(settings, RESTART_STRATEGY, "off") ||
            is_set_to(settings, RESTART_STRATEGY, "disable") ||
            (is_set_to(settings, RESTART_STRATEGY, "default") && takes_no_checkpoints)};
}
