/* Spark's JsonProtocol, as far as weir needs it. */
#include "engines/spark/event.h"

#include "engines/spark/plan_text.h"
#include "engines/spark/settings.h"

/* What json_extract fills. The visitors move repeated values from here into the event. */
typedef struct {
    SparkEvent event; /* first, so that a table for an event fits a record too */
    Arena *arena;
    SparkStage stage;
    int64_t number;
    Slice text, scope, property[2];
    bool flag, uses_disk, uses_memory;
    int64_t pair[2];
    Slice settings[SETTING_COUNT];
    Slice older_overhead, older_overhead_factor; /* under a cluster manager's own key */
} Record;

#define INTEGER(name, member) JSON_FIELD(name, JSON_INTEGER, Record, member)
#define STRING(name, member) JSON_FIELD(name, JSON_STRING, Record, member)
#define PROPERTY(name, member) JSON_FIELD(name, JSON_SCALAR, Record, event.properties.member)
#define SETTING(id, name, syntax, otherwise) JSON_FIELD(name, JSON_SCALAR, Record, settings[id]),
#define VISITED(name, json_kind, member, visitor)                                                  \
    { JSON_KEY(name), .kind = (json_kind), .offset = offsetof(Record, member), .visit = (visitor) }
#define EACH(name, fields, visitor)                                                                \
    { JSON_KEY(name), .kind = JSON_EACH, .members = (fields), .visit = (visitor) }

static Slice keep(Arena *arena, Slice text) {
    return slice_of(arena_copy(arena, text));
}

/* A scope is JSON inside a string: {"id":"3","name":"Scan parquet","parent":{...}}. */
static void note_scope(Record *record) {
    Slice rest = record->scope;
    if (slice_take_until(&rest, "\"name\":\"").length == record->scope.length)
        return;
    Slice name = slice_take_until(&rest, "\"");
    record->stage.has_helper |= spark_works_outside(name);
    ARRAY_PUSH(record->arena, record->stage.scopes,
               (SparkScope){record->number, keep(record->arena, slice_trim(name))});
}

static void note_rdd(void *context) {
    Record *record = context;
    record->stage.last_rdd = MAX(record->stage.last_rdd, record->number);
    if (record->scope.length)
        note_scope(record);
    record->scope.length = 0;
    record->stage.uses_cache |= record->uses_disk || record->uses_memory;
    if (record->uses_memory)
        ARRAY_PUSH(record->arena, record->stage.caches,
                   (SparkCache){record->number, record->uses_disk});
    record->uses_disk = record->uses_memory = false;
}

static void note_rdd_name(void *context) {
    Record *record = context;
    record->stage.has_helper |= slice_is(record->text, "PythonRDD") ||
                                slice_is(record->text, "PipedRDD") ||
                                slice_is(record->text, "RRDD");
    record->text = (Slice){0};
}

static void note_barrier(void *context) {
    Record *record = context;
    record->stage.is_barrier |= record->flag;
}

static void note_parent(void *context) {
    Record *record = context;
    ARRAY_PUSH(record->arena, record->stage.parents, record->number);
}

static void note_accumulator(void *context) {
    Record *record = context;
    ARRAY_PUSH(record->arena, record->stage.totals,
               (SparkTotal){record->number, (double)spark_whole_number(record->text)});
    record->text = (Slice){0};
}

static void note_failure(void *context) {
    ((Record *)context)->stage.has_failed = true;
}

/* Spark wrote "Parent IDs" for stages and for RDDs from the same release on. */
static void note_parents_are_named(void *context) {
    ((Record *)context)->stage.names_parents = true;
}

static const SparkStage no_stage = {
    .id = ABSENT, .submit_ms = ABSENT, .end_ms = ABSENT, .last_rdd = ABSENT};

static SparkStage take_stage(Record *record) {
    SparkStage stage = record->stage;
    stage.name = keep(record->arena, stage.name);
    stage.failure = keep(record->arena, stage.failure);
    record->stage = no_stage;
    return stage;
}

static void note_job_stage(void *context) {
    Record *record = context;
    ARRAY_PUSH(record->arena, record->event.stages, take_stage(record));
}

static const JsonField number_element = INTEGER("", number);
static const JsonField storage_fields[] = {
    JSON_FIELD("Use Disk", JSON_BOOLEAN, Record, uses_disk),
    JSON_FIELD("Use Memory", JSON_BOOLEAN, Record, uses_memory),
    {0},
};
static const JsonField rdd_fields[] = {
    INTEGER("RDD ID", number),
    VISITED("Name", JSON_STRING, text, note_rdd_name),
    STRING("Scope", scope),
    VISITED("Parent IDs", JSON_SCALAR, text, note_parents_are_named),
    JSON_NESTED("Storage Level", storage_fields),
    VISITED("Barrier", JSON_BOOLEAN, flag, note_barrier),
    {0},
};
static const JsonField accumulator_fields[] = {
    INTEGER("ID", number),
    JSON_FIELD("Value", JSON_SCALAR, Record, text),
    {0},
};
static const JsonField stage_info_fields[] = {
    INTEGER("Stage ID", stage.id),
    INTEGER("Stage Attempt ID", stage.attempt),
    STRING("Stage Name", stage.name),
    INTEGER("Number of Tasks", stage.task_count),
    EACH("RDD Info", rdd_fields, note_rdd),
    {JSON_KEY("Parent IDs"), .kind = JSON_EACH, .element = &number_element, .visit = note_parent},
    INTEGER("Submission Time", stage.submit_ms),
    INTEGER("Completion Time", stage.end_ms),
    VISITED("Failure Reason", JSON_STRING, stage.failure, note_failure),
    EACH("Accumulables", accumulator_fields, note_accumulator),
    INTEGER("Resource Profile Id", stage.resource_profile),
    {0},
};
static const JsonField stage_fields[] = {JSON_NESTED("Stage Info", stage_info_fields), {0}};

/* A job lists its stages in full, but only their links are needed before they are submitted. */
static const JsonField listed_rdd_fields[] = {
    INTEGER("RDD ID", number),
    VISITED("Parent IDs", JSON_SCALAR, text, note_parents_are_named),
    {0},
};
static const JsonField listed_stage_fields[] = {
    INTEGER("Stage ID", stage.id),
    STRING("Stage Name", stage.name),
    EACH("RDD Info", listed_rdd_fields, note_rdd),
    {JSON_KEY("Parent IDs"), .kind = JSON_EACH, .element = &number_element, .visit = note_parent},
    {0},
};
static const JsonField job_property_fields[] = {
    PROPERTY("spark.sql.execution.id", query),
    PROPERTY("spark.sql.execution.root.id", root_query),
    PROPERTY("spark.jobGroup.id", group),
    PROPERTY("spark.job.description", description),
    PROPERTY("spark.scheduler.pool", pool),
    PROPERTY("sql.streaming.queryId", stream),
    PROPERTY("streaming.sql.batchId", batch),
    PROPERTY("spark.streaming.internal.batchTime", batch),
    SPARK_QUERY_SETTINGS(SETTING){0},
};
static const JsonField job_start_fields[] = {
    INTEGER("Job ID", event.id),
    INTEGER("Submission Time", event.time_ms),
    EACH("Stage Infos", listed_stage_fields, note_job_stage),
    JSON_NESTED("Properties", job_property_fields),
    {0},
};
static const JsonField job_result_fields[] = {PROPERTY("Result", result), {0}};
static const JsonField job_end_fields[] = {
    INTEGER("Job ID", event.id),
    INTEGER("Completion Time", event.time_ms),
    JSON_NESTED("Job Result", job_result_fields),
    {0},
};

static void note_pair_member(void *context) {
    Record *record = context;
    record->pair[0] = record->pair[1];
    record->pair[1] = record->number;
}

static void note_driver_count(void *context) {
    Record *record = context;
    ARRAY_PUSH(record->arena, record->event.totals,
               (SparkTotal){record->pair[0], (double)MAX(record->pair[1], 0)});
}

/* Each is [accumulator, value]. */
static const JsonField pair_element = {JSON_KEY("accumUpdates"), .kind = JSON_EACH,
                                       .element = &number_element, .visit = note_pair_member};
static const JsonField driver_count_fields[] = {
    {JSON_KEY("accumUpdates"), .kind = JSON_EACH, .element = &pair_element,
     .visit = note_driver_count},
    {0},
};

static void note_java_options(void *context) {
    Record *record = context;
    int *code = &record->event.properties.heap_exit_code;
    *code = *code ? *code : spark_heap_exit_code(record->text);
}

static void note_databricks(void *context) {
    ((Record *)context)->event.properties.platform = "Databricks";
}

static void note_glue(void *context) {
    ((Record *)context)->event.properties.platform = "AWS Glue";
}

static const JsonField setting_fields[] = {
    VISITED("spark.executor.defaultJavaOptions", JSON_SCALAR, text, note_java_options),
    VISITED("spark.executor.extraJavaOptions", JSON_SCALAR, text, note_java_options),
    VISITED("spark.databricks.clusterUsageTags.sparkVersion", JSON_SCALAR, text, note_databricks),
    VISITED("spark.glue.JOB_RUN_ID", JSON_SCALAR, text, note_glue),
    PROPERTY("spark.master", master),
    PROPERTY("spark.scheduler.mode", scheduler_mode),
    PROPERTY("spark.yarn.queue", queue),
    PROPERTY("spark.submit.deployMode", deploy_mode),
    PROPERTY("spark.kubernetes.driver.pod.name", driver_pod),
    JSON_FIELD("spark.yarn.executor.memoryOverhead", JSON_SCALAR, Record, older_overhead),
    JSON_FIELD("spark.yarn.executor.memoryOverheadFactor", JSON_SCALAR, Record,
               older_overhead_factor),
    JSON_FIELD("spark.kubernetes.memoryOverheadFactor", JSON_SCALAR, Record, older_overhead_factor),
    SPARK_APPLICATION_SETTINGS(SETTING) SPARK_QUERY_SETTINGS(SETTING){0},
};
static const JsonField environment_fields[] = {JSON_NESTED("Spark Properties", setting_fields),
                                               {0}};

static void note_property(void *context) {
    Record *record = context;
    spark_list_property(record->arena, record->property, &record->event.given);
}

static const JsonField all_property_fields[] = {
    VISITED("Spark Properties", JSON_PAIRS, property, note_property), {0}};
static const JsonField stage_peak_fields[] = {
    STRING("Executor ID", event.executor), JSON_NESTED("Executor Metrics", spark_peak_fields), {0}};
static const JsonField log_start_fields[] = {
    STRING("Spark Version", event.text), INTEGER("Rollover Number", event.id), {0}};
static const JsonField query_end_fields[] = {INTEGER("executionId", event.id), {0}};
static const JsonField application_fields[] = {
    STRING("App Name", event.text),
    PROPERTY("App ID", application),
    PROPERTY("App Attempt ID", attempt),
    INTEGER("Timestamp", event.time_ms),
    {0},
};
static const JsonField executor_info_fields[] = {
    STRING("Host", event.host),
    INTEGER("Total Cores", event.cores),
    INTEGER("Resource Profile Id", event.resource_profile),
    {0},
};
static const JsonField executor_fields[] = {
    INTEGER("Timestamp", event.time_ms),
    STRING("Executor ID", event.executor),
    JSON_NESTED("Executor Info", executor_info_fields),
    STRING("Removed Reason", event.text),
    {0},
};
static const JsonField task_core_fields[] = {PROPERTY("Amount", task_cores), {0}};
static const JsonField task_gpu_fields[] = {PROPERTY("Amount", task_gpus), {0}};
static const JsonField executor_gpu_fields[] = {PROPERTY("Amount", executor_gpus), {0}};
static const JsonField task_request_fields[] = {
    JSON_NESTED("cpus", task_core_fields), JSON_NESTED("gpu", task_gpu_fields), {0}};
static const JsonField executor_request_fields[] = {JSON_NESTED("gpu", executor_gpu_fields), {0}};
static const JsonField profile_fields[] = {
    INTEGER("Resource Profile Id", event.resource_profile),
    JSON_NESTED("Executor Resource Requests", executor_request_fields),
    JSON_NESTED("Task Resource Requests", task_request_fields),
    {0},
};

#define SQL_EVENT "org.apache.spark.sql.execution.ui.SparkListener"

typedef struct {
    const char *name;
    SparkEventType type;
    /* One or the other. */
    const JsonField *fields;
    bool (*decode)(JsonParser *, Arena *, Slice, SparkEvent *, JsonFault *);
} EventKind;

static const EventKind kinds[] = {
    {"SparkListenerTaskEnd", EVENT_TASK_END, .decode = spark_task_decode},
    {"SparkListenerTaskStart", EVENT_TASK_START, .decode = spark_task_decode},
    {"SparkListenerStageSubmitted", EVENT_STAGE_SUBMITTED, .fields = stage_fields},
    {"SparkListenerStageCompleted", EVENT_STAGE_COMPLETED, .fields = stage_fields},
    {"SparkListenerJobStart", EVENT_JOB_START, .fields = job_start_fields},
    {"SparkListenerJobEnd", EVENT_JOB_END, .fields = job_end_fields},
    {"SparkListenerStageExecutorMetrics", EVENT_STAGE_PEAKS, .fields = stage_peak_fields},
    {"SparkListenerExecutorAdded", EVENT_EXECUTOR_ADDED, .fields = executor_fields},
    {"SparkListenerExecutorRemoved", EVENT_EXECUTOR_REMOVED, .fields = executor_fields},
    {SQL_EVENT "SQLExecutionStart", EVENT_QUERY_START, .decode = spark_plan_decode},
    {SQL_EVENT "SQLAdaptiveExecutionUpdate", EVENT_QUERY_REPLANNED, .decode = spark_plan_decode},
    {SQL_EVENT "SQLExecutionEnd", EVENT_QUERY_END, .fields = query_end_fields},
    {SQL_EVENT "DriverAccumUpdates", EVENT_DRIVER_COUNTS, .fields = driver_count_fields},
    {"SparkListenerResourceProfileAdded", EVENT_PROFILE_ADDED, .fields = profile_fields},
    {"SparkListenerEnvironmentUpdate", EVENT_ENVIRONMENT, .fields = environment_fields},
    {"SparkListenerApplicationStart", EVENT_APPLICATION_START, .fields = application_fields},
    {"SparkListenerApplicationEnd", EVENT_APPLICATION_END, .fields = application_fields},
    {"SparkListenerLogStart", EVENT_LOG_START, .fields = log_start_fields},
    {"DBCEventLoggingListenerMetadata", EVENT_LOG_START, .fields = log_start_fields},
};

/* Spark puts the name first, which saves parsing the events that weir has no use for. */
static bool read_name(JsonParser *parser, Slice line, Slice *name, JsonFault *fault) {
    static const char opening[] = "{\"Event\":\"";
    static const JsonField name_fields[] = {{JSON_KEY("Event"), .kind = JSON_STRING}, {0}};
    *name = slice_after(line, sizeof opening - 1);
    const char *end = memchr(name->bytes, '"', name->length);
    if (end && slice_starts_with(line, opening) && slice_ends_with(line, "}")) {
        name->length = (size_t)(end - name->bytes);
        return true;
    }
    *name = (Slice){0};
    if (!json_extract(parser, line, name_fields, name, fault))
        return false;
    *fault = (JsonFault){.cause = "is missing", .key = "Event"};
    return name->length > 0;
}

static void reset_record(Record *record, Arena *arena, SparkEventType type) {
    memset(record, 0, sizeof *record);
    record->arena = arena;
    record->stage = no_stage;
    record->event.type = type;
    record->event.id = record->event.time_ms = ABSENT;
}

static void keep_settings(Record *record) {
    Slice **kept = &record->event.settings;
    if (!record->settings[SETTING_EXECUTOR_OVERHEAD].length)
        record->settings[SETTING_EXECUTOR_OVERHEAD] = record->older_overhead;
    if (!record->settings[SETTING_OVERHEAD_FACTOR].length)
        record->settings[SETTING_OVERHEAD_FACTOR] = record->older_overhead_factor;
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        if (record->settings[id].length &&
            (*kept || (*kept = ARENA_NEW(record->arena, Slice, SETTING_COUNT))))
            (*kept)[id] = keep(record->arena, record->settings[id]);
}

/* Moves the event's texts out of the parser's memory. */
static void keep_texts(Record *record) {
    SparkEvent *event = &record->event;
    SparkProperties *all = &event->properties;
    Slice *common[] = {&event->text, &event->executor, &event->host};
    for (size_t i = 0; i < COUNT_OF(common); i++)
        *common[i] = keep(record->arena, *common[i]);
    if (event->type == EVENT_STAGE_SUBMITTED || event->type == EVENT_STAGE_COMPLETED) {
        event->stage = take_stage(record);
    } else if (event->type != EVENT_STAGE_PEAKS) {
        Slice *properties[] = {&all->query,          &all->root_query,    &all->group,
                               &all->pool,           &all->description,   &all->stream,
                               &all->batch,          &all->result,        &all->master,
                               &all->scheduler_mode, &all->application,   &all->task_cores,
                               &all->task_gpus,      &all->executor_gpus, &all->attempt,
                               &all->queue,          &all->deploy_mode,   &all->driver_pod};
        for (size_t i = 0; i < COUNT_OF(properties); i++)
            *properties[i] = keep(record->arena, *properties[i]);
        keep_settings(record);
    }
}

bool spark_event_decode(JsonParser *parser, Arena *arena, Slice line, SparkEvent *event,
                        JsonFault *fault) {
    Slice name;
    if (!read_name(parser, line, &name, fault))
        return false;
    const EventKind *kind = kinds;
    while (kind < kinds + COUNT_OF(kinds) && !slice_is(name, kind->name))
        kind++;
    event->type = EVENT_OTHER;
    if (kind == kinds + COUNT_OF(kinds))
        return true;
    if (kind->decode) {
        event->type = kind->type;
        return kind->decode(parser, arena, line, event, fault);
    }
    Record record;
    reset_record(&record, arena, kind->type);
    bool decoded = json_extract(parser, line, kind->fields, &record, fault);
    if (decoded) {
        keep_texts(&record);
        if (kind->type == EVENT_ENVIRONMENT)
            decoded = json_extract(parser, line, all_property_fields, &record, fault);
        *event = record.event;
    }
    /* The answer stands without these. */
    return decoded || kind->type == EVENT_DRIVER_COUNTS || kind->type == EVENT_STAGE_PEAKS;
}
