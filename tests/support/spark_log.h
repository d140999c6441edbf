/* Writes small Spark event logs for tests. Times are milliseconds into the application. */
#pragma once

#include "support/testing.h"

typedef struct {
    Arena arena;
    ARRAY(char) text;
    int task_count;
    int latest; /* time */
} TestLog;

typedef struct {
    int stage, index, executor, launch, finish;
    int deserialize;  /* a part of the delay */
    int delay;        /* of launch to finish, how much it did not run */
    int cpu, records; /* cpu in milliseconds */
    int input_bytes, local_bytes, remote_bytes, fetch_wait, peak_bytes;
    const char *reason; /* NULL: "Success" */
} TestTask;

/* Single quotes stand for double ones. */
PRINTF_LIKE(2, 3) void log_line(TestLog *log, const char *format, ...);
/* An application with these executors, numbered from 0, each on a host of its own. */
void log_start(TestLog *log, int executors, int cores);
void log_executor(TestLog *log, int executor, int cores, int time);
void log_executor_release(TestLog *log, int executor, int time);
/* `stages` is like "0 1<0 2<0,1": ids with their parents. "3=1" is a stage with stage 1's RDD.
 * `properties` are JSON members, or "". */
void log_job(TestLog *log, int job, int time, const char *stages, const char *properties);
void log_job_end(TestLog *log, int job, int time);
void log_stage(TestLog *log, int stage, int time);
/* Its lineage has an RDD that is kept in memory. */
void log_cached_stage(TestLog *log, int stage, int time);
void log_stage_end(TestLog *log, int stage, int time);
void log_task(TestLog *log, TestTask task);
/* A job of one stage of one task, all with this number. */
void log_simple_job(TestLog *log, int job, int start, int end, const char *properties);

/* Ends the application, reads the log and frees it. Free the job with weir_job_free. */
Job *log_open(TestLog *log);
/* Reads the log as it is, and frees it. */
Job *log_try(TestLog *log, Error *error);
