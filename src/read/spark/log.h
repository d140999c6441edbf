/* Builds a Run from the events of a Spark log, in their order. */
#pragma once

#include "model/job.h"
#include "model/run.h"
#include "read/spark/event.h"

#define NOT_YET INT64_MAX

/* What the log has said of one stage id, whether it ever ran or not. */
typedef struct {
    int64_t id, last_rdd;
    SparkIds parents;
    bool names_parents;
    uint32_t first_job, last_job; /* that list it; the first is one that was still running */
    uint32_t op, last_attempt;    /* NO_ID while it has not run */
} StageRecord;

typedef struct {
    uint32_t last_failed_stage, last_ended_stage;
} JobRecord;

typedef struct {
    uint32_t name; /* in SparkLog.labels */
    size_t order;
} PlanOperator;

typedef struct {
    Job *job;
    Run *run;
    Arena scratch;
    int64_t latest_ns;
    uint32_t task_cpus, default_cores;
    bool has_application_start, is_fair;
    size_t unannounced, lost_ends, backward_tasks, running_tasks;

    ARRAY(StageRecord) stage_records;
    ARRAY(JobRecord) job_records;
    IdMap records_by_id, records_by_rdd, stages_by_attempt, jobs_by_id;
    Names executor_ids, labels; /* labels: every other text that needs a number */
    IdArray current_executors;  /* by id: an id can be used again */
    ARRAY(Task) started_tasks;
    IdArray free_started;
    IdMap started_by_id;

    ARRAY(PlanOperator) plan_operators;
    IdMap plan_by_accumulator, queries_by_id, descriptions_by_query;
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

/* naming.c */
bool spark_note_query(SparkLog *log, const SparkEvent *event, Error *error);
uint32_t spark_query_of_job(SparkLog *log, const SparkEvent *job_start);
void spark_name_operator(SparkLog *log, const SparkStage *stage, RunOperator *op);
