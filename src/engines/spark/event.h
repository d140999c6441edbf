/* One line of a Spark event log, decoded. Members carry Spark's units: times are milliseconds
 * unless the name says otherwise. What an event lacks is 0, an empty slice, or where noted ABSENT.
 */
#pragma once

#include "base/array.h"
#include "engines/spark/properties.h"
#include "io/json.h"
#include "model/query_plan.h"

#define ABSENT INT64_MIN

typedef enum {
    EVENT_OTHER,
    EVENT_LOG_START,
    EVENT_ENVIRONMENT,
    EVENT_APPLICATION_START,
    EVENT_APPLICATION_END,
    EVENT_PROFILE_ADDED,
    EVENT_EXECUTOR_ADDED,
    EVENT_EXECUTOR_REMOVED,
    EVENT_JOB_START,
    EVENT_JOB_END,
    EVENT_STAGE_SUBMITTED,
    EVENT_STAGE_COMPLETED,
    EVENT_TASK_START,
    EVENT_TASK_END,
    EVENT_QUERY_START,
    EVENT_QUERY_REPLANNED,
    EVENT_QUERY_END,
    EVENT_DRIVER_COUNTS,
    EVENT_STAGE_PEAKS,
    EVENT_TYPE_COUNT
} SparkEventType;

typedef ARRAY(int64_t) SparkIds;

typedef struct {
    int64_t accumulator;
    double value;
} SparkTotal;

typedef ARRAY(SparkTotal) SparkTotals;

typedef struct {
    int64_t rdd;
    Slice name; /* of the operation that made it */
} SparkScope;

typedef struct {
    int64_t rdd;
    bool has_disk;
} SparkCache;

typedef struct {
    int64_t id, attempt, task_count, submit_ms, end_ms;
    int64_t resource_profile;
    int64_t last_rdd; /* the RDD that it computes, or ABSENT */
    Slice name, failure;
    SparkIds parents;
    ARRAY(SparkCache) caches; /* its RDDs that are kept in memory */
    SparkTotals totals;
    ARRAY(SparkScope) scopes; /* in an order that changes from run to run */
    bool names_parents, has_failed, uses_cache, is_barrier, has_helper;
} SparkStage;

typedef struct {
    int64_t heap, cached, off_heap, jvm_resident, python_resident, other_resident;
} SparkPeaks;

typedef struct {
    int64_t id, stage, stage_attempt, index, launch_ms, getting_result_ms, finish_ms;
    Slice reason, failure_class, failure_text;
    bool is_speculative;
    int64_t run_ms; /* ABSENT if the event has no metrics */
    int64_t deserialize_ms, serialize_ms, gc_ms, fetch_wait_ms;
    int64_t cpu_ns, deserialize_cpu_ns, shuffle_write_ns;
    int64_t input_bytes, input_records, output_bytes, spilled_bytes;
    int64_t peak_bytes, spilled_memory_bytes;
    int64_t remote_bytes, local_bytes, shuffle_records, shuffle_write_bytes;
    SparkPeaks peaks; /* of its executor, while it ran */
} SparkTask;

typedef enum {
    COUNT_ROWS,
    COUNT_BYTES,
    COUNT_FILES,
    COUNT_MS,
    COUNT_NS,
    COUNT_MORE_MS, /* a second time, which adds to the first */
    COUNT_FOLDERS,
    COUNT_OTHER
} SparkCount;

typedef struct {
    int64_t accumulator;
    uint32_t node;
    SparkCount count;
} SparkPlanMetric;

typedef struct {
    PlanNode node;     /* with no counts and no links */
    uint32_t consumer; /* an earlier node, or NO_ID */
    bool is_unpruned;  /* a scan with no filter on its table's partitions */
} SparkNode;

typedef struct {
    Slice query, root_query, group, description, pool, stream, batch, result;
    Slice master, scheduler_mode, application, attempt;
    Slice queue, deploy_mode, driver_pod;
    const char *platform;                       /* or NULL */
    Slice task_cores, task_gpus, executor_gpus; /* of a resource profile */
    int heap_exit_code;
} SparkProperties;

typedef struct {
    SparkEventType type;
    int64_t id, time_ms; /* ABSENT if lacking. At a log's start, `id` is Databricks' part number */
    int64_t cores, resource_profile;
    Slice text; /* the version, name, description or reason */
    Slice executor, host;
    SparkPropertyList given; /* all settings of the application, or those of a query's session */
    union {
        SparkTask task;
        SparkStage stage;
        struct {
            SparkProperties properties;
            Slice *settings; /* by SettingId; NULL if it has none */
            ARRAY(SparkStage) stages;
            SparkTotals totals;
        };
        struct {
            ARRAY(SparkNode) nodes;
            ARRAY(SparkPlanMetric) metrics;
            bool is_adaptive, is_final;
        };
    };
} SparkEvent;

/* The event's slices and arrays live in `arena`. `line` is trimmed, and padded for json_extract. */
bool spark_event_decode(JsonParser *parser, Arena *arena, Slice line, SparkEvent *event,
                        JsonFault *fault);
/* Its part for the events with a plan, whose `type` is set. */
bool spark_plan_decode(JsonParser *parser, Arena *arena, Slice line, SparkEvent *event,
                       JsonFault *fault);

/* Into a SparkEvent's task.peaks. */
extern const JsonField spark_peak_fields[];

/* How a JVM with these options exits if its heap runs out; 0 if they do not say. */
int spark_heap_exit_code(Slice java_options);

/* The digits that the text starts with; 0 if there are none. It stops growing near INT64_MAX. */
static inline int64_t spark_whole_number(Slice text) {
    int64_t number = 0;
    for (size_t i = 0; i < text.length && text.bytes[i] >= '0' && text.bytes[i] <= '9'; i++)
        number = MIN(number, INT64_MAX / 10 - 1) * 10 + (text.bytes[i] - '0');
    return number;
}
bool spark_task_decode(JsonParser *parser, Arena *arena, Slice line, SparkEvent *event,
                       JsonFault *fault);
