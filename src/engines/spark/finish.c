/* The end of a log: closes what it left open, and derives the rest of the run. */
#include "engines/spark/log.h"

/* What the tasks of a stage, or the stages of a job, have in common. */
typedef struct {
    int64_t first_ns, last_ns;
    size_t succeeded;
    const Task *endless; /* the latest that started and never ended */
} WorkSpan;

static void extend(WorkSpan *span, int64_t first_ns, int64_t last_ns) {
    span->first_ns = span->last_ns ? MIN(span->first_ns, first_ns) : first_ns;
    span->last_ns = MAX(span->last_ns, last_ns);
}

/* True if the log stops before the stage does, rather than having lost its end. */
static bool is_open(const SparkLog *log, const Stage *stage, const WorkSpan *tasks) {
    const Run *run = log->run;
    return stage->end_ns == NOT_YET && run->jobs.items[stage->job].end_ns == NOT_YET &&
           (tasks->endless || tasks->succeeded < run->operators.items[stage->op].partitions) &&
           (!log->unannounced || stage->job + 1 == run->jobs.count);
}

static void keep_running(SparkLog *log, Task task, int64_t end_ns, WorkSpan *stage) {
    task.end_ns = task.release_ns = MAX(end_ns, task.launch_ns);
    extend(stage, task.launch_ns, task.end_ns);
    ARRAY_PUSH(&log->job->arena, log->run->tasks, task);
}

/* In an open stage, a task with no end runs up to the log's last sign of work. Elsewhere its end
 * was lost, and it is kept only if nothing else explains why its stage took so long. */
static void keep_endless_tasks(SparkLog *log, WorkSpan *stages) {
    Run *run = log->run;
    const Task *first = log->started_tasks.items;
    for (size_t i = 0; i < log->started_tasks.count; i++) {
        WorkSpan *span = &stages[first[i].stage];
        if (first[i].outcome != TASK_RUNNING)
            continue;
        if (!span->endless || span->endless->is_speculative ||
            (!first[i].is_speculative && first[i].launch_ns > span->endless->launch_ns))
            span->endless = &first[i];
        if (is_open(log, &run->stages.items[first[i].stage], span)) {
            Task task = first[i];
            task.is_open = true;
            keep_running(log, task,
                         MIN(log->latest_ns, run->executors.items[task.executor].removed_ns), span);
            log->running_tasks++;
        }
    }
    for (size_t i = 0; i < run->stages.count; i++) {
        const Stage *stage = &run->stages.items[i];
        int64_t end_ns = MIN(stage->end_ns, run->jobs.items[stage->job].end_ns);
        if (stages[i].endless && end_ns != NOT_YET &&
            stages[i].last_ns < end_ns - LONGEST_WIND_UP_NS) {
            keep_running(log, *stages[i].endless, end_ns, &stages[i]);
            log->lost_ends++;
        }
    }
}

static void fill_times(int64_t *submit_ns, int64_t *end_ns, WorkSpan inside, int64_t otherwise_ns) {
    if (*submit_ns == NOT_YET)
        *submit_ns = inside.last_ns ? inside.first_ns : MIN(*end_ns, otherwise_ns);
    if (*end_ns == NOT_YET)
        *end_ns = MAX(inside.last_ns, *submit_ns);
}

/* Such a job lacks only the event of its end. */
static bool has_result(const SparkLog *log, const JobRecord *job) {
    uint32_t last =
        job->final_stage == NO_ID ? NO_ID : log->stage_records.items[job->final_stage].last_attempt;
    return last != NO_ID && !log->run->stages.items[last].failed && !job->tasks_to_come;
}

/* Old logs give jobs no times, and any log may lack an end: take them from the work inside. */
static bool fill_missing_times(SparkLog *log) {
    Run *run = log->run;
    WorkSpan *stages = ARENA_NEW(&log->scratch, WorkSpan, run->stages.count);
    WorkSpan *jobs = ARENA_NEW(&log->scratch, WorkSpan, run->jobs.count);
    if (!stages || !jobs)
        return false;
    for (size_t i = 0; i < run->tasks.count; i++) {
        const Task *task = &run->tasks.items[i];
        extend(&stages[task->stage], task->launch_ns, task->end_ns);
        stages[task->stage].succeeded += task->outcome == TASK_SUCCEEDED;
    }
    keep_endless_tasks(log, stages);
    for (size_t i = 0; i < run->stages.count; i++) {
        Stage *stage = &run->stages.items[i];
        const RunJob *job = stage_job(run, stage);
        if (is_open(log, stage, &stages[i])) {
            size_t partitions = run->operators.items[stage->op].partitions;
            size_t to_come = MAX(partitions - MIN(stages[i].succeeded, partitions), 1);
            log->job_records.items[stage->job].tasks_to_come += to_come;
            run->tasks_to_come += to_come;
            stage->end_ns = log->latest_ns;
        }
        log->lost_ends += stage->end_ns == NOT_YET && job->end_ns != NOT_YET && !job->failed;
        fill_times(&stage->submit_ns, &stage->end_ns, stages[i],
                   MIN(job->submit_ns, log->latest_ns));
        extend(&jobs[stage->job], stage->submit_ns, stage->end_ns);
    }
    for (size_t i = 0; i < run->jobs.count; i++) {
        RunJob *job = &run->jobs.items[i];
        JobRecord *record = &log->job_records.items[i];
        bool lacks_end = job->end_ns == NOT_YET && job->id >= 0;
        record->is_open = lacks_end && !has_result(log, record);
        log->lost_job_ends += lacks_end && !record->is_open;
        fill_times(&job->submit_ns, &job->end_ns, jobs[i], i ? job[-1].end_ns : log->latest_ns);
    }
    return true;
}

/* All of its time is start-up. */
static bool finish_jobless_run(SparkLog *log, Error *error) {
    Run *run = log->run;
    run->start_ns = run->application_start_ns;
    run->end_ns = run->last_event_ns;
    bool has_memory = run_assign_slots(&log->job->arena, run);
    run->start_ns = run->end_ns;
    run->is_cut_off = run->is_unfinished;
    return has_memory || error_no_memory(error);
}

bool spark_log_finish(SparkLog *log, Error *error) {
    Run *run = log->run;
    run->is_unfinished = !run->application_end_ns;
    for (size_t i = 0; i < log->stage_records.count; i++)
        run->skipped_stages += log->stage_records.items[i].op == NO_ID;
    if (!spark_add_profiles(log))
        return error_no_memory(error);
    if (!run->jobs.count && log->options->takes_jobless_run && run->application_start_ns)
        return finish_jobless_run(log, error);
    if (!run->jobs.count)
        return error_set(error, "%s: the Spark log holds no job%s", log->job->source,
                         run->is_unfinished ? " yet" : "");
    if (!spark_find_missing_tasks(log) || !fill_missing_times(log) || !spark_add_plans(log) ||
        !spark_name_tables(log))
        return error_no_memory(error);
    spark_mark_partial_jobs(log);
    if (!spark_pick_piece(log, error))
        return false;
    if (!run_complete(&log->job->arena, run))
        return error_no_memory(error);
    spark_judge_gaps(log);
    return true;
}
