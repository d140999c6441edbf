/* The release, the kind of cluster and the settings that an application started with. */
#include "base/limits.h"
#include "base/secrets.h"
#include "engines/spark/log.h"
#include "engines/spark/settings.h"

#include <limits.h>
#include <strings.h>

enum {
    YARN_DECOMMISSIONS_FROM = 304,
    YARN_HEAP_EXIT_CODE = 143 /* Spark has the JVM send itself SIGTERM */
};

/* 3.2 is 302; 0 if it does not parse. */
static int release_of(Slice version) {
    int64_t major = spark_whole_number(slice_take_until(&version, "."));
    return major ? (int)(100 * MIN(major, 1000) + MIN(spark_whole_number(version), 99)) : 0;
}

/* Databricks states its release again in each part of a log, after the settings. */
static void mark_lacking_settings(SparkLog *log) {
    Setting *of = log->run->settings.of;
    int release = log->release ? log->release : INT_MAX;
    if (log->release)
        spark_settings_of_release(release, &log->run->settings);
    /* A standalone cluster has no containers, and hands out cores instead of executors. */
    of[SETTING_EXECUTORS].is_lacking = log->manager == MANAGER_STANDALONE;
    of[SETTING_MAX_CORES].is_lacking = log->manager != MANAGER_STANDALONE;
    of[SETTING_EXECUTOR_OVERHEAD].is_lacking |= log->manager == MANAGER_STANDALONE;
    if (log->manager == MANAGER_YARN &&
        (release < YARN_DECOMMISSIONS_FROM || of[SETTING_SHUFFLE_SERVICE].value > 0))
        of[SETTING_DECOMMISSION].is_lacking = of[SETTING_HAND_OVER].is_lacking =
            of[SETTING_HAND_OVER_SHUFFLES].is_lacking = true;
}

bool spark_note_version(SparkLog *log, const SparkEvent *event, Error *error) {
    (void)error;
    if (event->text.length)
        log->run->engine = arena_printf(&log->job->arena, "Spark %s", event->text.bytes);
    log->release = release_of(event->text);
    mark_lacking_settings(log);
    if (event->id > log->next_rollover)
        spark_note_gap(log,
                       arena_printf(&log->scratch, "part %lld of the Databricks log is missing",
                                    (long long)log->next_rollover + 1));
    if (event->id >= 0)
        log->next_rollover = MIN(event->id, INT32_MAX) + 1;
    return true;
}

static uint32_t cores_set(const Run *run, SettingId id) {
    double cores = run->settings.of[id].value;
    return cores >= 1 ? (uint32_t)MIN(cores, LIMIT_CORES) : 0;
}

static SparkManager manager_of(Slice master) {
    return slice_is(master, "local") || slice_starts_with(master, "local[") ? MANAGER_LOCAL
           : slice_starts_with(master, "spark://")                          ? MANAGER_STANDALONE
           : slice_starts_with(master, "yarn")                              ? MANAGER_YARN
                                                                            : MANAGER_OTHER;
}

/* A session's latest value stands for the run. */
void spark_note_properties(SparkLog *log, const SparkEvent *event) {
    Arena *arena = &log->job->arena;
    Run *run = log->run;
    for (size_t i = 0; i < event->given.count; i++) {
        Property given = event->given.items[i];
        uint32_t id = names_intern(arena, &log->property_keys, slice_of(given.key));
        if (id == NO_ID ||
            (id < run->properties.count && run->properties.items[id].hash == given.hash))
            continue;
        given.key = names_text(&log->property_keys, id);
        const char *pair =
            given.text ? arena_printf(&log->scratch, "%s=%s", given.key, given.text) : "";
        bool is_shown = given.text && secrets_masked_if_any(&log->scratch, pair) == pair;
        given.text = is_shown ? arena_copy(arena, slice_of(given.text)) : NULL;
        if (id < run->properties.count)
            run->properties.items[id] = given;
        else
            ARRAY_PUSH(arena, run->properties, given);
    }
}

bool spark_note_environment(SparkLog *log, const SparkEvent *event, Error *error) {
    (void)error;
    Run *run = log->run;
    const SparkProperties *properties = &event->properties;
    if (event->settings)
        spark_take_settings(&log->job->arena, event->settings, SET_AT_START, &run->settings);
    spark_note_properties(log, event);
    log->manager = manager_of(properties->master);
    mark_lacking_settings(log);
    int64_t threads = spark_whole_number(slice_after(properties->master, strlen("local[")));
    log->default_cores = log->manager != MANAGER_LOCAL ? cores_set(run, SETTING_EXECUTOR_CORES)
                         : slice_is(properties->master, "local")
                             ? 1
                             : (uint32_t)MIN(threads, LIMIT_CORES);
    log->is_fair = properties->scheduler_mode.length == strlen("fair") &&
                   !strncasecmp(properties->scheduler_mode.bytes, "fair", strlen("fair"));
    log->heap_exit_code = !properties->heap_exit_code && log->manager == MANAGER_YARN
                              ? YARN_HEAP_EXIT_CODE
                              : properties->heap_exit_code;
    run->queue = properties->queue.length ? arena_copy(&log->job->arena, properties->queue) : NULL;
    run->has_hosted_driver =
        slice_is(properties->deploy_mode, "cluster") || properties->driver_pod.length;
    run->platform = properties->platform;
    run->has_dynamic_allocation =
        log->manager != MANAGER_LOCAL && setting_is_on(&run->settings, SETTING_DYNAMIC_ALLOCATION);
    return true;
}
