/* Executors, and the task attempts on them. */
#include "engines/spark/log.h"

#include "base/limits.h"

/* The driver's clock may be set back by this much in mid-task without the log being damaged. */
#define CLOCK_STEP_NS (5 * NS_PER_S)

/* With `is_new`, an id that is known starts over as another executor. */
static uint32_t executor_of(SparkLog *log, const SparkEvent *event, bool is_new, Error *error) {
    Arena *arena = &log->job->arena;
    Run *run = log->run;
    uint32_t id = names_intern(&log->scratch, &log->executor_ids, event->executor);
    if (id < log->current_executors.count && !is_new)
        return log->current_executors.items[id];
    if (run->executors.count >= LIMIT_WORKERS - 1) {
        error_set(error, "more workers than the limit of %d", LIMIT_WORKERS);
        return NO_ID;
    }
    /* In local mode the executor's id is "driver", but its tasks are not the driver's own work. */
    bool is_local = slice_is(event->executor, "driver") || slice_is(event->executor, "<driver>");
    const char *own_id = arena_copy(arena, event->executor);
    Executor executor = {.name = is_local ? "local executor"
                                          : arena_printf(arena, "executor %s on %s", own_id,
                                                         arena_copy(&log->scratch, event->host)),
                         .id = own_id,
                         .host = names_intern(arena, &run->hosts, event->host),
                         .cores = log->default_cores,
                         .added_ns = is_local ? 0 : NOT_YET,
                         .removed_ns = NOT_YET,
                         .is_local = is_local};
    if (id == log->current_executors.count)
        ARRAY_PUSH(&log->scratch, log->current_executors, 0);
    if (log->scratch.exhausted || !ARRAY_PUSH(arena, run->executors, executor)) {
        error_no_memory(error);
        return NO_ID;
    }
    return log->current_executors.items[id] = (uint32_t)run->executors.count - 1;
}

static Executor *known_executor(const SparkLog *log, Slice name) {
    uint32_t id = names_find(&log->executor_ids, name);
    return id == NO_ID ? NULL : &log->run->executors.items[log->current_executors.items[id]];
}

bool spark_add_executor(SparkLog *log, const SparkEvent *event, Error *error) {
    int64_t added_ns;
    if (!spark_time(log, event->time_ms, "Timestamp", &added_ns, error))
        return false;
    const Executor *known = known_executor(log, event->executor);
    uint32_t index = executor_of(log, event, known && known->removed_ns != NOT_YET, error);
    if (index == NO_ID)
        return false;
    Executor *executor = &log->run->executors.items[index];
    executor->added_ns = MIN(executor->added_ns, added_ns);
    executor->profile = spark_profile(log, event->resource_profile);
    executor->cores = (uint32_t)CLAMP(event->cores, 0, LIMIT_CORES);
    return true;
}

bool spark_remove_executor(SparkLog *log, const SparkEvent *event, Error *error) {
    Executor *executor = known_executor(log, event->executor);
    if (!executor)
        return true;
    spark_note_removal(log, event->text, executor);
    return executor->removed_ns != NOT_YET ||
           spark_time(log, event->time_ms, "Timestamp", &executor->removed_ns, error);
}

static bool read_launch(SparkLog *log, const SparkEvent *event, Task *task, Error *error) {
    const SparkTask *info = &event->task;
    *task = (Task){.outcome = TASK_RUNNING,
                   .partition = info->index < 0 ? NO_ID : (uint32_t)info->index,
                   .number = (uint32_t)info->id,
                   .is_speculative = info->is_speculative};
    return spark_require(info->id, "Task ID", error) &&
           spark_require(info->launch_ms, "Launch Time", error) &&
           spark_time(log, info->launch_ms, "Launch Time", &task->launch_ns, error) &&
           (event->executor.length || error_set(error, "\"Executor ID\" is missing")) &&
           (task->stage = spark_stage_of_task(log, info, error)) != NO_ID &&
           (task->executor = executor_of(log, event, false, error)) != NO_ID;
}

bool spark_start_task(SparkLog *log, const SparkEvent *event, Error *error) {
    Task task;
    if (!read_launch(log, event, &task, error))
        return false;
    uint32_t place = (uint32_t)log->started_tasks.count;
    if (log->free_started.count) {
        place = log->free_started.items[--log->free_started.count];
        log->started_tasks.items[place] = task;
    } else {
        ARRAY_PUSH(&log->scratch, log->started_tasks, task);
    }
    id_map_put(&log->scratch, &log->started_by_id, (uint64_t)event->task.id, place);
    return true;
}

static void forget_start(SparkLog *log, int64_t task_id) {
    uint32_t place = id_map_remove(&log->started_by_id, (uint64_t)task_id);
    if (place == NO_ID)
        return;
    log->started_tasks.items[place].outcome = TASK_SUCCEEDED;
    ARRAY_PUSH(&log->scratch, log->free_started, place);
}

static bool read_end(SparkLog *log, const SparkTask *info, Task *task, Error *error) {
    if (!spark_require(info->finish_ms, "Finish Time", error) ||
        !spark_time(log, info->finish_ms, "Finish Time", &task->end_ns, error))
        return false;
    if (info->finish_ms && task->end_ns < task->launch_ns - CLOCK_STEP_NS)
        return error_set(error, "task %lld ends before it starts", (long long)info->id);
    log->backward_tasks += task->end_ns < task->launch_ns;
    if (!info->finish_ms && slice_is(info->reason, "Success"))
        log->run->jobs.items[log->run->stages.items[task->stage].job].missing_tasks++;
    task->release_ns = task->end_ns = MAX(task->end_ns, task->launch_ns);
    /* A large result is fetched by the driver after the slot is free. */
    if (info->getting_result_ms > info->launch_ms && info->getting_result_ms < info->finish_ms)
        task->release_ns = info->getting_result_ms * NS_PER_MS;
    if (slice_is(info->reason, "Success"))
        task->outcome = TASK_SUCCEEDED;
    else if (slice_is(info->reason, "TaskKilled") || slice_is(info->reason, "TaskCommitDenied"))
        task->outcome = TASK_KILLED;
    else
        task->outcome = TASK_FAILED;
    return info->reason.length || error_set(error, "\"Task End Reason\" is missing");
}

/* Takes up to `wanted` units out of what is `left`. The executor's clock measured the parts, so
 * they need not fit in what the driver's clock saw. */
static int64_t take_ns(int64_t *left_ns, int64_t wanted, int64_t unit_ns) {
    int64_t taken_ns = wanted > *left_ns / unit_ns ? *left_ns : MAX(wanted, 0) * unit_ns;
    *left_ns -= taken_ns;
    return taken_ns;
}

/* Stops where a few such sums can still be added up. */
static int64_t add_counts(int64_t a, int64_t b) {
    const int64_t max = INT64_MAX / 16;
    return MIN(CLAMP(a, 0, max) + CLAMP(b, 0, max), max);
}

static void read_metrics(const SparkTask *info, Task *task, Stage *stage) {
    int64_t left_ns = task_slot_ns(task);
    task->has_metrics = true;
    task->run_ns = take_ns(&left_ns, info->run_ms, NS_PER_MS);
    task->deserialize_ns = take_ns(&left_ns, info->deserialize_ms, NS_PER_MS);
    task->serialize_ns = take_ns(&left_ns, info->serialize_ms, NS_PER_MS);
    left_ns = task->run_ns;
    task->gc_ns = take_ns(&left_ns, info->gc_ms, NS_PER_MS);
    task->fetch_wait_ns = take_ns(&left_ns, info->fetch_wait_ms, NS_PER_MS);
    task->shuffle_write_ns = take_ns(&left_ns, info->shuffle_write_ns, 1);
    task->cpu_ns = MIN(add_counts(info->cpu_ns, info->deserialize_cpu_ns), task_slot_ns(task));

    int64_t shuffled_bytes = add_counts(info->remote_bytes, info->local_bytes);
    task->read_bytes = (float)add_counts(info->input_bytes, shuffled_bytes);
    task->input_bytes = (float)MAX(info->input_bytes, 0);
    task->working_bytes = (float)add_counts(info->peak_bytes, info->spilled_memory_bytes);
    task->read_records = (float)add_counts(info->input_records, info->shuffle_records);
    task->spilled_bytes = (float)MAX(info->spilled_bytes, 0);
    stage->input_bytes = add_counts(stage->input_bytes, info->input_bytes);
    stage->output_bytes = add_counts(stage->output_bytes, info->output_bytes);
    stage->shuffle_read_bytes = add_counts(stage->shuffle_read_bytes, shuffled_bytes);
    stage->remote_bytes = add_counts(stage->remote_bytes, info->remote_bytes);
    stage->shuffle_write_bytes = add_counts(stage->shuffle_write_bytes, info->shuffle_write_bytes);
    stage->spilled_bytes = add_counts(stage->spilled_bytes, info->spilled_bytes);
}

/* A task that no sample fell into has zeros. */
static void note_peaks(const SparkPeaks *sample, MemoryPeaks *peaks) {
    if (sample->heap <= 0)
        return;
    int64_t helpers = add_counts(sample->python_resident, sample->other_resident);
    double resident = (double)add_counts(sample->jvm_resident, helpers);
    peaks->samples++;
    peaks->heap = MAX(peaks->heap, (double)sample->heap);
    peaks->cached = MAX(peaks->cached, (double)sample->cached);
    peaks->off_heap = MAX(peaks->off_heap, (double)sample->off_heap);
    peaks->resident = MAX(peaks->resident, resident);
    peaks->helpers = MAX(peaks->helpers, (double)helpers);
}

bool spark_note_stage_peaks(SparkLog *log, const SparkEvent *event, Error *error) {
    (void)error;
    bool is_driver = slice_is(event->executor, "driver") && log->manager != MANAGER_LOCAL;
    note_peaks(&event->task.peaks, is_driver ? &log->run->driver_peaks : &log->run->executor_peaks);
    return true;
}

static const char *failure_of(Arena *arena, const SparkTask *info) {
    if (info->failure_text.length)
        return arena_printf(arena, "executor lost: %.*s", (int)MIN(info->failure_text.length, 120),
                            info->failure_text.bytes);
    return arena_copy(arena, info->failure_class.length ? info->failure_class : info->reason);
}

bool spark_end_task(SparkLog *log, const SparkEvent *event, Error *error) {
    const SparkTask *info = &event->task;
    Run *run = log->run;
    /* Not an attempt: word that an earlier one's output was lost with its executor. */
    if (slice_is(info->reason, "Resubmitted")) {
        uint32_t stage = id_map_get(&log->stages_by_attempt,
                                    spark_attempt_key(info->stage, info->stage_attempt));
        if (stage != NO_ID)
            log->job_records.items[run->stages.items[stage].job].lost_results++;
        run->lost_results++;
        return true;
    }
    Task task;
    if (!read_launch(log, event, &task, error) || !read_end(log, info, &task, error))
        return false;
    if (run->tasks.count >= LIMIT_TASKS)
        return error_set(error, "more tasks than the limit of %d", LIMIT_TASKS);
    Stage *stage = &run->stages.items[task.stage];
    if (info->run_ms != ABSENT)
        read_metrics(info, &task, stage);
    note_peaks(&info->peaks, &run->executor_peaks);
    if (task.outcome == TASK_FAILED && !stage->failure)
        stage->failure = failure_of(&log->job->arena, info);
    if (task.outcome == TASK_FAILED) {
        log->job_records.items[stage->job].has_failed_task = true;
        spark_note_task_failure(log, info, &run->executors.items[task.executor]);
    }
    forget_start(log, info->id);
    ARRAY_PUSH(&log->job->arena, run->tasks, task);
    return true;
}
