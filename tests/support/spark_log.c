#include "support/spark_log.h"

#include <stdlib.h>

static long long clock_ms(TestLog *log, int time) {
    log->latest = MAX(log->latest, time);
    return 1700000000000LL + time;
}

void log_line(TestLog *log, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *line = arena_vprintf(&log->arena, format, arguments); *line; line++)
        ARRAY_PUSH(&log->arena, log->text, *line == '\'' ? '"' : *line);
    va_end(arguments);
    ARRAY_PUSH(&log->arena, log->text, '\n');
}

void log_start(TestLog *log, int executors, int cores) {
    *log = (TestLog){0};
    log_line(log, "{'Event':'SparkListenerApplicationStart','App Name':'test','Timestamp':%lld}",
             clock_ms(log, 0));
    for (int i = 0; i < executors; i++)
        log_executor(log, i, cores, 0);
}

void log_executor(TestLog *log, int executor, int cores, int time) {
    log_line(log,
             "{'Event':'SparkListenerExecutorAdded','Timestamp':%lld,'Executor ID':'%d',"
             "'Executor Info':{'Host':'host%d','Total Cores':%d}}",
             clock_ms(log, time), executor, executor, cores);
}

void log_executor_release(TestLog *log, int executor, int time) {
    log_line(log,
             "{'Event':'SparkListenerExecutorRemoved','Timestamp':%lld,'Executor ID':'%d',"
             "'Removed Reason':'Executor killed by driver.'}",
             clock_ms(log, time), executor);
}

void log_job(TestLog *log, int job, int time, const char *stages, const char *properties) {
    const char *infos = "";
    for (char *next = (char *)stages; *next; next += *next == ' ') {
        long id = strtol(next, &next, 10), rdd = *next == '=' ? strtol(next + 1, &next, 10) : id;
        next += *next == '<';
        int length = (int)strcspn(next, " ");
        infos =
            arena_printf(&log->arena,
                         "%s%s{'Stage ID':%ld,'Stage Name':'step %ld','RDD Info':[{'RDD ID':%ld,"
                         "'Parent IDs':[]}],'Parent IDs':[%.*s]}",
                         infos, *infos ? "," : "", id, id, rdd, length, next);
        next += length;
    }
    log_line(log,
             "{'Event':'SparkListenerJobStart','Job ID':%d,'Submission Time':%lld,"
             "'Stage Infos':[%s],'Properties':{%s}}",
             job, clock_ms(log, time), infos, properties);
}

void log_job_end(TestLog *log, int job, int time) {
    log_line(log, "{'Event':'SparkListenerJobEnd','Job ID':%d,'Completion Time':%lld}", job,
             clock_ms(log, time));
}

void log_stage(TestLog *log, int stage, int time) {
    log_line(log,
             "{'Event':'SparkListenerStageSubmitted','Stage Info':{'Stage ID':%d,"
             "'Stage Name':'step %d','Submission Time':%lld}}",
             stage, stage, clock_ms(log, time));
}

void log_cached_stage(TestLog *log, int stage, int time) {
    log_line(log,
             "{'Event':'SparkListenerStageSubmitted','Stage Info':{'Stage ID':%d,"
             "'Stage Name':'pass','Submission Time':%lld,'RDD Info':[{'RDD ID':0,"
             "'Storage Level':{'Use Disk':false,'Use Memory':true}}]}}",
             stage, clock_ms(log, time));
}

void log_stage_end(TestLog *log, int stage, int time) {
    log_line(log,
             "{'Event':'SparkListenerStageCompleted','Stage Info':{'Stage ID':%d,"
             "'Completion Time':%lld}}",
             stage, clock_ms(log, time));
}

void log_task(TestLog *log, TestTask task) {
    log_line(log,
             "{'Event':'SparkListenerTaskEnd','Stage ID':%d,'Task End Reason':{'Reason':'%s'},"
             "'Task Info':{'Task ID':%d,'Index':%d,'Launch Time':%lld,'Executor ID':'%d',"
             "'Host':'host%d','Finish Time':%lld},'Task Metrics':{'Executor Run Time':%d,"
             "'Executor CPU Time':%lld,'Input Metrics':{'Bytes Read':%d,'Records Read':%d},"
             "'Peak Execution Memory':%d,'Shuffle Read Metrics':{'Local Bytes Read':%d,"
             "'Remote Bytes Read':%d,'Fetch Wait Time':%d},'Executor Deserialize Time':%d}}",
             task.stage, task.reason ? task.reason : "Success", log->task_count++, task.index,
             clock_ms(log, task.launch), task.executor, task.executor, clock_ms(log, task.finish),
             task.finish - task.launch - task.delay, task.cpu * 1000000LL, task.input_bytes,
             task.records, task.peak_bytes, task.local_bytes, task.remote_bytes, task.fetch_wait,
             task.deserialize);
}

void log_simple_job(TestLog *log, int job, int start, int end, const char *properties) {
    log_job(log, job, start, arena_printf(&log->arena, "%d", job), properties);
    log_stage(log, job, start);
    log_task(log, (TestTask){.stage = job, .launch = start, .finish = end});
    log_stage_end(log, job, end);
    log_job_end(log, job, end);
}

Job *log_try(TestLog *log, Error *error) {
    Job *job = open_bytes((Slice){log->text.items, log->text.count}, error);
    arena_free(&log->arena);
    return job;
}

Job *log_open(TestLog *log) {
    log_line(log, "{'Event':'SparkListenerApplicationEnd','Timestamp':%lld}",
             clock_ms(log, log->latest));
    Error error;
    Job *job = log_try(log, &error);
    if (!job)
        fail_msg("%s", error.message);
    return job;
}
