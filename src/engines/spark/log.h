/* Builds a Run from the events of a Spark log, in their order. */
#pragma once

#include "engines/spark/event.h"
#include "formats/format.h"
#include "model/job.h"
#include "model/run.h"

#define NOT_YET INT64_MAX

/* What the log has said of one stage id, whether it ever ran or not. */
typedef struct {
    int64_t id, last_rdd;
    SparkIds parents;
    bool names_parents;
    uint32_t first_job, last_job; /* that list it; the first is one that was still running */
    uint32_t op, last_attempt;    /* NO_ID while it has not run */
} StageRecord;

/* How many gaps the log had had by something's start and by its end; NO_ID if that is not in it. */
typedef struct {
    uint32_t at_start, at_end;
} GapCounts;

typedef struct {
    GapCounts gaps;
    uint32_t final_stage; /* in SparkLog.stage_records, or NO_ID */
    uint32_t last_failed_stage, last_ended_stage;
    uint32_t execution, root_execution; /* or NO_ID */
    size_t tasks_to_come, lost_results;
    size_t missing_before; /* tasks in the hole that it follows */
    bool is_open, uses_cache, has_failed_task;
    bool is_asked_for; /* --query matches its description */
} JobRecord;

/* An accumulator of a plan's node. */
typedef struct {
    double total;
    uint32_t name;  /* of the node, in SparkLog.plan_texts; NO_ID if that names no stage */
    uint32_t order; /* of the node, in a walk of the plan from its root */
    uint32_t op;    /* that updated it, or NO_ID */
    float stage_ns;
} PlanAccumulator;

/* A PlanNode while the log is being read. */
typedef struct {
    uint32_t name, text, consumer, accumulators[COUNT_OTHER];
    uint32_t partitions, block;
    uint8_t kind, sizing;
    bool may_split[2], is_unpruned, has_no_keys;
} KeptNode;

/* A SQL execution. */
typedef struct {
    int64_t id;
    GapCounts gaps;
    uint32_t description; /* in SparkLog.labels, or NO_ID */
    uint32_t tables;      /* the same, for what it reads and writes */
    uint32_t query;       /* NO_ID until it has a job */
    uint32_t writer;      /* the last operator that wrote its output, or NO_ID */
    const Settings *settings;
    KeptNode *nodes; /* of its latest plan */
    uint32_t node_count;
    int64_t next_job_at_final; /* the first job id after its adaptive plan became final; or 0 */
    bool is_adaptive, is_asked_for;
} Execution;

/* What a resource profile asks for; 0 where it does not say. */
typedef struct {
    double task_cores, task_gpus, executor_gpus;
    bool has_executors;
} Request;

typedef enum {
    MANAGER_OTHER,
    MANAGER_LOCAL,
    MANAGER_STANDALONE,
    MANAGER_YARN
} SparkManager;

typedef struct {
    Job *job;
    Run *run;
    const ReadOptions *options;
    Arena scratch;
    int64_t latest_ns; /* the last sign of work, or the application's start or end */
    int64_t next_job_id;
    int release;        /* 302 for 3.2; 0 if it is not known */
    int heap_exit_code; /* with which an executor is set to end if its heap runs out; or 0 */
    SparkManager manager;
    uint32_t default_cores;
    bool has_application_start, is_fair;
    uint32_t gaps;
    const char *first_gap; /* in words */
    int64_t next_rollover; /* 0 unless the log is Databricks' */
    bool ends_abruptly;    /* within a line, or with a part that was rolled over */
    size_t unannounced, lost_ends, lost_job_ends, backward_tasks, running_tasks;

    ARRAY(StageRecord) stage_records;
    ARRAY(JobRecord) job_records;
    IdMap records_by_id, records_by_rdd, caches_by_rdd, stages_by_attempt, jobs_by_id;
    Names executor_ids, groups, labels; /* labels: every other text that needs a number */
    IdArray current_executors;          /* by id: an id can be used again */
    ARRAY(Request) requests;
    IdMap requests_by_id;
    ARRAY(Task) started_tasks;
    IdArray free_started;
    IdMap started_by_id;

    ARRAY(Execution) executions;
    ARRAY(PlanAccumulator) accumulators;
    IdMap executions_by_id, accumulators_by_id;
    Names plan_texts, property_keys;        /* in the job's arena */
    Settings *session_settings;             /* the latest that differed from the application's */
    ARRAY(const char *) query_descriptions; /* by Run.queries */
} SparkLog;

/* Errors lack the place, which the caller adds. */
bool spark_log_apply(SparkLog *log, const SparkEvent *event, Error *error);
/* Closes what the log left open, and derives the rest of the run. */
bool spark_log_finish(SparkLog *log, Error *error);

/* For the files that make up this reader. */

/* Converts a time from the log and notes it as seen. ABSENT gives NOT_YET. */
bool spark_time(SparkLog *log, int64_t ms, const char *key, int64_t *ns, Error *error);
bool spark_require(int64_t value, const char *key, Error *error);

static inline uint64_t spark_attempt_key(int64_t stage_id, int64_t attempt) {
    return id_pair((uint32_t)attempt, (uint32_t)stage_id);
}

/* environment.c */
bool spark_note_version(SparkLog *log, const SparkEvent *event, Error *error);
bool spark_note_environment(SparkLog *log, const SparkEvent *event, Error *error);
void spark_note_properties(SparkLog *log, const SparkEvent *event);

/* profiles.c */
/* Its index in SparkLog.requests, and at the end in Run.profiles. */
uint32_t spark_profile(SparkLog *log, int64_t id);
bool spark_note_profile(SparkLog *log, const SparkEvent *event, Error *error);
/* At the end of the log, since executors can be logged before the settings. False if memory runs
 * out. */
bool spark_add_profiles(SparkLog *log);

/* gaps.c */
/* Events are missing here. The text is a clause, and lives as long as the log. */
void spark_note_gap(SparkLog *log, const char *text);
/* While what has not ended is still NOT_YET. False if memory runs out. */
bool spark_find_missing_tasks(SparkLog *log);
/* Once every job has its times, and before a piece is picked. */
void spark_mark_partial_jobs(SparkLog *log);
/* Of the complete run, or piece: notes in it what it lacks, and warns. */
void spark_judge_gaps(SparkLog *log);

/* stages.c */
bool spark_start_job(SparkLog *log, const SparkEvent *event, Error *error);
bool spark_end_job(SparkLog *log, const SparkEvent *event, Error *error);
bool spark_submit_stage(SparkLog *log, const SparkEvent *event, Error *error);
bool spark_complete_stage(SparkLog *log, const SparkEvent *event, Error *error);
/* The attempt's index in Run.stages; it is made up if the log has not announced it. */
uint32_t spark_stage_of_task(SparkLog *log, const SparkTask *task, Error *error);

/* tasks.c */
bool spark_add_executor(SparkLog *log, const SparkEvent *event, Error *error);
bool spark_remove_executor(SparkLog *log, const SparkEvent *event, Error *error);
bool spark_start_task(SparkLog *log, const SparkEvent *event, Error *error);
bool spark_end_task(SparkLog *log, const SparkEvent *event, Error *error);
bool spark_note_stage_peaks(SparkLog *log, const SparkEvent *event, Error *error);

/* losses.c */
void spark_note_task_failure(const SparkLog *log, const SparkTask *task, Executor *executor);
/* Before the executor is marked as removed. Spark may report one removal several times. */
void spark_note_removal(const SparkLog *log, Slice reason, Executor *executor);

/* queries.c */
/* Its index, whether it is new or not; NO_ID if memory runs out. */
uint32_t spark_execution(SparkLog *log, int64_t id);
bool spark_note_query(SparkLog *log, const SparkEvent *event, Error *error);
bool spark_end_query(SparkLog *log, const SparkEvent *event, Error *error);
bool spark_note_driver_counts(SparkLog *log, const SparkEvent *event, Error *error);
void spark_note_stage_counts(SparkLog *log, const SparkStage *info, const Stage *stage);
void spark_note_query_settings(SparkLog *log, const SparkEvent *job_start, Execution *execution);
/* At the end of the log. False if memory runs out. */
bool spark_add_plans(SparkLog *log);

/* piece.c */
bool spark_describes_wanted_query(const SparkLog *log, Slice description);
/* Once every job has its times. */
bool spark_pick_piece(SparkLog *log, Error *error);

/* naming.c */
/* The text as one short line, in SparkLog.labels. */
uint32_t spark_brief_label(SparkLog *log, Slice text);
/* "sales, stores → report" for a plan, in SparkLog.labels; NO_ID if it names none. */
uint32_t spark_tables_label(SparkLog *log, const SparkEvent *plan);
/* At the end of the log: adds them to the queries' names. False if memory runs out. */
bool spark_name_tables(SparkLog *log);
uint32_t spark_query_of_job(SparkLog *log, const SparkEvent *job_start, uint32_t root_execution);
void spark_name_operator(SparkLog *log, const SparkStage *stage, RunOperator *op);
