#include "engines/spark/log.h"

#include "base/limits.h"

bool spark_require(int64_t value, const char *key, Error *error) {
    return value != ABSENT || error_set(error, "\"%s\" is missing", key);
}

bool spark_time(SparkLog *log, int64_t ms, const char *key, int64_t *ns, Error *error) {
    *ns = NOT_YET;
    if (ms == ABSENT)
        return true;
    if (ms < 0 || ms > TIME_LIMIT_NS / NS_PER_MS)
        return error_set(error, "\"%s\" is %lld, which is not a time in milliseconds since 1970",
                         key, (long long)ms);
    *ns = ms * NS_PER_MS;
    log->latest_ns = MAX(log->latest_ns, *ns);
    return true;
}

static bool start_application(SparkLog *log, const SparkEvent *event, Error *error) {
    if (log->has_application_start)
        return error_set(error, "a second application starts here; give one log at a time");
    log->has_application_start = true;
    log->run->name = arena_copy(&log->job->arena, event->text);
    log->run->id = arena_copy(&log->job->arena, event->properties.application);
    log->run->attempt = arena_copy(&log->job->arena, event->properties.attempt);
    return spark_require(event->time_ms, "Timestamp", error) &&
           spark_time(log, event->time_ms, "Timestamp", &log->run->application_start_ns, error);
}

static bool end_application(SparkLog *log, const SparkEvent *event, Error *error) {
    return spark_require(event->time_ms, "Timestamp", error) &&
           spark_time(log, event->time_ms, "Timestamp", &log->run->application_end_ns, error);
}

bool spark_log_apply(SparkLog *log, const SparkEvent *event, Error *error) {
    static bool (*const handlers[EVENT_TYPE_COUNT])(SparkLog *, const SparkEvent *, Error *) = {
        [EVENT_LOG_START] = spark_note_version,
        [EVENT_ENVIRONMENT] = spark_note_environment,
        [EVENT_APPLICATION_START] = start_application,
        [EVENT_APPLICATION_END] = end_application,
        [EVENT_PROFILE_ADDED] = spark_note_profile,
        [EVENT_EXECUTOR_ADDED] = spark_add_executor,
        [EVENT_EXECUTOR_REMOVED] = spark_remove_executor,
        [EVENT_JOB_START] = spark_start_job,
        [EVENT_JOB_END] = spark_end_job,
        [EVENT_STAGE_SUBMITTED] = spark_submit_stage,
        [EVENT_STAGE_COMPLETED] = spark_complete_stage,
        [EVENT_TASK_START] = spark_start_task,
        [EVENT_TASK_END] = spark_end_task,
        [EVENT_QUERY_START] = spark_note_query,
        [EVENT_QUERY_REPLANNED] = spark_note_query,
        [EVENT_QUERY_END] = spark_end_query,
        [EVENT_DRIVER_COUNTS] = spark_note_driver_counts,
        [EVENT_STAGE_PEAKS] = spark_note_stage_peaks,
    };
    int64_t worked_ns = log->latest_ns;
    bool applied = !handlers[event->type] || handlers[event->type](log, event, error);
    log->run->last_event_ns = MAX(log->run->last_event_ns, log->latest_ns);
    /* That executors come and go does not show that a task still ran. */
    if (event->type == EVENT_EXECUTOR_ADDED || event->type == EVENT_EXECUTOR_REMOVED)
        log->latest_ns = worked_ns;
    return log->scratch.exhausted || log->job->arena.exhausted ? error_no_memory(error) : applied;
}
