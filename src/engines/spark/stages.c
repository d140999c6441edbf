/* Jobs, stages, and which stage needed which. */
#include "engines/spark/log.h"

#include "base/limits.h"

#include <stdio.h>

static uint32_t number_of(SparkLog *log, Names *names, Slice text) {
    return text.length ? names_intern(&log->scratch, names, text) : NO_ID;
}

static uint32_t execution_of(SparkLog *log, Slice id) {
    return id.length ? spark_execution(log, spark_whole_number(id)) : NO_ID;
}

/* NULL if memory runs out. Holds until the next call. */
static StageRecord *record_of(SparkLog *log, const SparkStage *stage) {
    uint32_t index = id_map_get(&log->records_by_id, (uint64_t)stage->id);
    if (index != NO_ID)
        return &log->stage_records.items[index];
    StageRecord record = {.id = stage->id,
                          .last_rdd = stage->last_rdd,
                          .names_parents = stage->names_parents || stage->parents.count,
                          .first_job = NO_ID,
                          .last_job = NO_ID,
                          .op = NO_ID,
                          .last_attempt = NO_ID};
    for (size_t i = 0; i < stage->parents.count; i++)
        ARRAY_PUSH(&log->scratch, record.parents, stage->parents.items[i]);
    index = (uint32_t)log->stage_records.count;
    bool stored = ARRAY_PUSH(&log->scratch, log->stage_records, record) &&
                  id_map_put(&log->scratch, &log->records_by_id, (uint64_t)stage->id, index);
    return stored ? &log->stage_records.items[index] : NULL;
}

static bool is_running(const SparkLog *log, uint32_t job) {
    return job != NO_ID && log->run->jobs.items[job].end_ns == NOT_YET;
}

/* Each streaming query numbers its own batches. */
static uint32_t batch_of(SparkLog *log, const SparkProperties *properties) {
    if (!properties->batch.length)
        return NO_ID;
    char key[128];
    snprintf(key, sizeof key, "%.*s %.*s", (int)MIN(properties->stream.length, 64),
             properties->stream.bytes, (int)MIN(properties->batch.length, 32),
             properties->batch.bytes);
    return number_of(log, &log->labels, slice_of(key));
}

static uint32_t pool_of(SparkLog *log, Slice name) {
    return log->is_fair ? number_of(log, &log->labels, name.length ? name : slice_of("default"))
                        : NO_ID;
}

static uint32_t add_job(SparkLog *log, const SparkEvent *event, int64_t submit_ns) {
    const SparkProperties *properties = &event->properties;
    JobRecord record = {.gaps = {event->id == ABSENT ? NO_ID : log->gaps, NO_ID},
                        .final_stage = NO_ID,
                        .last_failed_stage = NO_ID,
                        .last_ended_stage = NO_ID,
                        .execution = execution_of(log, properties->query),
                        .is_asked_for = spark_describes_wanted_query(log, properties->description)};
    record.root_execution = properties->root_query.length
                                ? execution_of(log, properties->root_query)
                                : record.execution;
    RunJob job = {.id = event->id,
                  .submit_ns = submit_ns,
                  .end_ns = NOT_YET,
                  .query = spark_query_of_job(log, event, record.root_execution),
                  .group = number_of(log, &log->groups, properties->group),
                  .batch = batch_of(log, properties),
                  .pool = pool_of(log, properties->pool)};
    if (record.execution != NO_ID) {
        Execution *execution = &log->executions.items[record.execution];
        spark_note_query_settings(log, event, execution);
        job.settings = execution->settings;
        job.plan_id = execution->id;
    }
    bool stored = ARRAY_PUSH(&log->job->arena, log->run->jobs, job) &&
                  ARRAY_PUSH(&log->scratch, log->job_records, record);
    return stored && job.query != NO_ID ? (uint32_t)log->run->jobs.count - 1 : NO_ID;
}

bool spark_start_job(SparkLog *log, const SparkEvent *event, Error *error) {
    int64_t submit_ns;
    if (!spark_require(event->id, "Job ID", error) ||
        !spark_time(log, event->time_ms, "Submission Time", &submit_ns, error))
        return false;
    if (id_map_get(&log->jobs_by_id, (uint64_t)event->id) != NO_ID)
        return error_set(error, "job %lld starts a second time", (long long)event->id);
    log->next_job_id = MAX(log->next_job_id, MIN(event->id, INT32_MAX) + 1);
    uint32_t job = add_job(log, event, submit_ns);
    if (job == NO_ID || !id_map_put(&log->scratch, &log->jobs_by_id, (uint64_t)event->id, job))
        return error_no_memory(error);
    for (size_t i = 0; i < event->stages.count; i++) {
        if (!spark_require(event->stages.items[i].id, "Stage ID", error))
            return false;
        StageRecord *record = record_of(log, &event->stages.items[i]);
        if (!record)
            return error_no_memory(error);
        record->first_job = is_running(log, record->first_job) ? record->first_job : job;
        record->last_job = job;
        /* A stage is numbered after its parents. */
        uint32_t *final = &log->job_records.items[job].final_stage;
        if (*final == NO_ID || record->id > log->stage_records.items[*final].id)
            *final = (uint32_t)(record - log->stage_records.items);
    }
    return true;
}

bool spark_end_job(SparkLog *log, const SparkEvent *event, Error *error) {
    int64_t end_ns;
    if (!spark_require(event->id, "Job ID", error) ||
        !spark_time(log, event->time_ms, "Completion Time", &end_ns, error))
        return false;
    uint32_t index = id_map_get(&log->jobs_by_id, (uint64_t)event->id);
    if (index == NO_ID)
        return true;
    RunJob *job = &log->run->jobs.items[index];
    job->end_ns = end_ns == NOT_YET ? log->latest_ns : end_ns;
    log->job_records.items[index].gaps.at_end = log->gaps;
    job->failed = slice_is(event->properties.result, "JobFailed");
    return true;
}

static uint32_t job_for(SparkLog *log, StageRecord *record, const SparkStage *stage) {
    if (is_running(log, record->first_job))
        return record->first_job;
    if (record->last_job != NO_ID)
        return record->last_job;
    /* Before 1.2 a job's start did not describe its stages. */
    uint32_t latest = (uint32_t)log->run->jobs.count - 1;
    if (is_running(log, latest) && log->run->jobs.items[latest].id != ABSENT)
        return record->last_job = latest;
    SparkStage only = *stage;
    SparkEvent start = {.id = ABSENT, .stages = {&only, 1, 1}};
    log->unannounced++;
    return record->last_job = add_job(log, &start, NOT_YET);
}

/* A skipped stage stands for the one that wrote its shuffle, which computed the same RDD. */
static uint32_t attempt_behind(const SparkLog *log, int64_t stage_id) {
    uint32_t index = id_map_get(&log->records_by_id, (uint64_t)stage_id);
    if (index != NO_ID && log->stage_records.items[index].op == NO_ID)
        index =
            id_map_get(&log->records_by_rdd, (uint64_t)log->stage_records.items[index].last_rdd);
    return index == NO_ID ? NO_ID : log->stage_records.items[index].last_attempt;
}

static void add_need(SparkLog *log, Stage *stage, uint32_t needed) {
    if (needed != NO_ID)
        stage->after.count += ARRAY_PUSH(&log->job->arena, log->run->links, needed);
}

static void add_needs(SparkLog *log, const StageRecord *record, Stage *stage) {
    const JobRecord *job = &log->job_records.items[stage->job];
    stage->after.first = (uint32_t)log->run->links.count;
    for (size_t i = 0; i < record->parents.count; i++)
        add_need(log, stage, attempt_behind(log, record->parents.items[i]));
    if (!record->names_parents)
        add_need(log, stage, job->last_ended_stage);
    stage->parent_count = stage->after.count;
    /* A failure is what brings a stage back, or starts one that had been skipped. */
    add_need(log, stage, record->last_attempt);
    add_need(log, stage, job->last_failed_stage);
}

static bool add_operator(SparkLog *log, StageRecord *record, const SparkStage *stage, uint32_t job,
                         Error *error) {
    Run *run = log->run;
    if (run->operators.count >= LIMIT_OPERATORS)
        return error_set(error, "more stages than the limit of %d", LIMIT_OPERATORS);
    RunOperator op = {.id = stage->id,
                      .partitions = (uint32_t)CLAMP(stage->task_count, 0, INT32_MAX),
                      .query = run->jobs.items[job].query,
                      .is_barrier = stage->is_barrier,
                      .has_helper = stage->has_helper,
                      .profile = spark_profile(log, stage->resource_profile)};
    spark_name_operator(log, stage, &op);
    record->op = (uint32_t)run->operators.count;
    if (record->last_rdd != ABSENT)
        id_map_put(&log->scratch, &log->records_by_rdd, (uint64_t)record->last_rdd,
                   (uint32_t)(record - log->stage_records.items));
    return ARRAY_PUSH(&log->job->arena, run->operators, op) || error_no_memory(error);
}

/* An adaptive plan fills a cache in a stage of its own, so its first read spares nothing. */
static void note_cache_read(const Run *run, Stage *maker, const Stage *reader) {
    uint32_t query = stage_job(run, reader)->query;
    maker->cache_is_used |=
        !maker->only_caches || query == NO_ID || query != stage_job(run, maker)->query;
    maker->only_caches = false;
}

/* A stage lists all of its RDDs' lineage, also what a later cache spares it. */
static void note_caches(SparkLog *log, const SparkStage *info, int64_t last_rdd, Stage *stage) {
    for (size_t i = 0; i < info->caches.count; i++) {
        SparkCache cache = info->caches.items[i];
        uint32_t number = (uint32_t)CLAMP(cache.rdd, 0, INT32_MAX) + 1;
        uint32_t maker = id_map_get(&log->caches_by_rdd, number);
        uint32_t own = (uint32_t)log->run->stages.count;
        if (maker < own) {
            stage->cache_read = MAX(stage->cache_read, number);
            note_cache_read(log->run, &log->run->stages.items[maker], stage);
        } else if (id_map_put(&log->scratch, &log->caches_by_rdd, number, own) &&
                   number > stage->cache_made) {
            stage->cache_made = number;
            stage->cache_has_disk = cache.has_disk;
            stage->only_caches = cache.rdd == last_rdd;
        }
    }
}

static uint32_t add_attempt(SparkLog *log, const SparkStage *info, Error *error) {
    Run *run = log->run;
    StageRecord *record = record_of(log, info);
    Stage stage = {.submit_ns = NOT_YET,
                   .end_ns = NOT_YET,
                   .job = record ? job_for(log, record, info) : NO_ID,
                   .attempt = (uint32_t)info->attempt};
    if (stage.job == NO_ID) {
        error_no_memory(error);
        return NO_ID;
    }
    stage.original = attempt_behind(log, record->id);
    if (record->op == NO_ID && !add_operator(log, record, info, stage.job, error))
        return NO_ID;
    stage.op = record->op;
    add_needs(log, record, &stage);
    note_caches(log, info, record->last_rdd, &stage);
    uint32_t index = record->last_attempt = (uint32_t)run->stages.count;
    run->uses_cache |= info->uses_cache;
    log->job_records.items[stage.job].uses_cache |= info->uses_cache;
    if (ARRAY_PUSH(&log->job->arena, run->stages, stage) &&
        id_map_put(&log->scratch, &log->stages_by_attempt,
                   spark_attempt_key(info->id, info->attempt), index))
        return index;
    error_no_memory(error);
    return NO_ID;
}

static uint32_t find_attempt(SparkLog *log, const SparkStage *info, Error *error) {
    if (!spark_require(info->id, "Stage ID", error))
        return NO_ID;
    uint32_t index =
        id_map_get(&log->stages_by_attempt, spark_attempt_key(info->id, info->attempt));
    if (index != NO_ID)
        return index;
    log->unannounced++;
    return add_attempt(log, info, error);
}

uint32_t spark_stage_of_task(SparkLog *log, const SparkTask *task, Error *error) {
    uint32_t known =
        id_map_get(&log->stages_by_attempt, spark_attempt_key(task->stage, task->stage_attempt));
    if (known != NO_ID && task->stage != ABSENT)
        return known;
    SparkStage info = {.id = task->stage,
                       .attempt = task->stage_attempt,
                       .last_rdd = ABSENT,
                       .name = slice_of("unnamed")};
    return find_attempt(log, &info, error);
}

bool spark_submit_stage(SparkLog *log, const SparkEvent *event, Error *error) {
    const SparkStage *info = &event->stage;
    if (!spark_require(info->id, "Stage ID", error))
        return false;
    uint32_t index = add_attempt(log, info, error);
    return index != NO_ID && spark_time(log, info->submit_ms, "Submission Time",
                                        &log->run->stages.items[index].submit_ns, error);
}

bool spark_complete_stage(SparkLog *log, const SparkEvent *event, Error *error) {
    const SparkStage *info = &event->stage;
    uint32_t index = find_attempt(log, info, error);
    if (index == NO_ID)
        return false;
    Stage *stage = &log->run->stages.items[index];
    if (stage->end_ns != NOT_YET)
        return true;
    int64_t submit_ns, end_ns;
    if (!spark_time(log, info->submit_ms, "Submission Time", &submit_ns, error) ||
        !spark_time(log, info->end_ms, "Completion Time", &end_ns, error))
        return false;
    stage->end_ns = end_ns == NOT_YET ? log->latest_ns : end_ns;
    stage->submit_ns = MIN(stage->submit_ns, submit_ns);
    stage->failed = info->has_failed;
    JobRecord *job = &log->job_records.items[stage->job];
    job->last_ended_stage = index;
    job->last_failed_stage = stage->failed ? index : job->last_failed_stage;
    /* Only now does the log tell which parts of the plan the stage ran. */
    spark_note_stage_counts(log, info, stage);
    if (info->totals.count)
        spark_name_operator(log, info, &log->run->operators.items[stage->op]);
    return true;
}
