/* Time inside tasks that goes to something other than their work. */
#include "analysis/causes/search.h"

#include <math.h>

static bool has_gc(const CauseSearch *search, const Stage *stage) {
    return stage_facts(search, stage)->has_gc;
}

static void fix_gc(CauseSearch *search, const Stage *stage) {
    FOR_STAGE_TASKS (at, stage) {
        search_save(search, at, search_task(search, at)->gc_ns);
    }
}

/* The critical path is in one task at a time, so it never counts a pause twice. */
static void describe_gc(CauseSearch *search, Finding *finding) {
    finding->subject = "garbage collection";
    finding->evidence = arena_printf(
        search->arena, "Garbage collection stopped the critical path for %s, most of all in %s.",
        seconds_text(search_critical_s(search, ACTIVITY_GC)).text, search_label(search));
    finding->remedy.advice = "Give it more memory.";
}

const Detector gc_detector = {
    .kind = FINDING_GC, .applies = has_gc, .fix_stage = fix_gc, .describe = describe_gc};

/* No log times the encoding of a shuffle's bytes, or their decoding. */
static const double CODING_NS_PER_BYTE = 1.5, LARGEST_CODING_PART = 0.8;

static void fix_shuffle(CauseSearch *search, const Stage *stage) {
    double written_bytes = (double)stage->shuffle_write_bytes / MAX(stage->tasks.count, 1);
    FOR_STAGE_TASKS (at, stage) {
        const Task *task = search_task(search, at);
        double bytes = written_bytes + task->read_bytes - task->input_bytes;
        double untimed_ns = (double)MAX(task_own_ns(task) - task->shuffle_write_ns, 0);
        double coding_ns = MIN(CODING_NS_PER_BYTE * bytes, LARGEST_CODING_PART * untimed_ns);
        search_save(search, at, task->fetch_wait_ns + task->shuffle_write_ns + llround(coding_ns));
    }
}

static void describe_shuffle(CauseSearch *search, Finding *finding) {
    const Stage *stage = search->worst_stage;
    double fetch_ns = 0, write_ns = 0;
    FOR_STAGE_TASKS (at, stage) {
        fetch_ns += (double)search_task(search, at)->fetch_wait_ns;
        write_ns += (double)search_task(search, at)->shuffle_write_ns;
    }
    bool fetches = fetch_ns > write_ns;
    finding->subject = arena_printf(search->arena, "the shuffle in %s", search_label(search));
    finding->evidence = arena_printf(
        search->arena,
        "Writing and fetching shuffle data is %s of the critical path, most of all in %s, which "
        "%s %s.",
        seconds_text(search_critical_s(search, ACTIVITY_BUFFER)).text, search_label(search),
        fetches ? "waited to fetch" : "wrote",
        bytes_text((double)(fetches ? stage->shuffle_read_bytes : stage->shuffle_write_bytes))
            .text);
    finding->remedy.advice =
        fetches ? "Shuffle less (filter and aggregate first, broadcast a small side), or look at "
                  "the network and at the executors that serve the data."
                : "Shuffle less (filter and aggregate first, broadcast a small side), write fewer "
                  "partitions, or use faster local disks.";
}

const Detector shuffle_detector = {
    .kind = FINDING_SHUFFLE, .fix_stage = fix_shuffle, .describe = describe_shuffle};

static bool has_spill(const CauseSearch *search, const Stage *stage) {
    (void)search;
    return stage->spilled_bytes > 0;
}

/* No log times a spill. It is taken to cost, for each byte, what a byte costs the task otherwise:
 * that byte is written once more and read once more. */
static void fix_spill(CauseSearch *search, const Stage *stage) {
    double written_bytes =
        (double)(stage->shuffle_write_bytes + stage->output_bytes) / MAX(stage->tasks.count, 1);
    double most = 1 - 1 / stage_spill_cost(search->run, stage);
    FOR_STAGE_TASKS (at, stage) {
        const Task *task = search_task(search, at);
        if (task->spilled_bytes <= 0)
            continue;
        double spill_traffic = 2.0 * task->spilled_bytes;
        double part = spill_traffic / (spill_traffic + task->read_bytes + written_bytes);
        search_save(search, at, llround((double)task_own_ns(task) * MIN(part, most)));
    }
}

size_t stage_spilling_tasks(const CauseSearch *search, const Stage *stage) {
    size_t spilling = 0;
    FOR_STAGE_TASKS (at, stage) {
        spilling += search_task(search, at)->spilled_bytes > 0;
    }
    return spilling;
}

static void describe_spill(CauseSearch *search, Finding *finding) {
    const Stage *stage = search->worst_stage;
    finding->subject = arena_printf(search->arena, "the spill in %s", search_label(search));
    finding->evidence = arena_printf(
        search->arena,
        "In %s, %zu of %s tasks ran out of memory and spilled %s to disk.%s The log does not time "
        "a spill, so the gain is a rough guess from the bytes.",
        search_label(search), stage_spilling_tasks(search, stage),
        count_text(stage->tasks.count).text, bytes_text((double)stage->spilled_bytes).text,
        search_others_text(search));
    finding->cause = CAUSE_SPILL;
}

const Detector spill_detector = {.kind = FINDING_SPILL,
                                 .applies = has_spill,
                                 .fix_stage = fix_spill,
                                 .describe = describe_spill};

/* True for an attempt at a stage that had already succeeded, and whose output was then lost. */
static bool is_recomputed(const Run *run, const Stage *stage) {
    for (uint32_t i = 0; i < stage->after.count; i++) {
        const Stage *earlier = stage_after(run, stage, i);
        if (earlier->op == stage->op && !earlier->failed)
            return true;
    }
    return false;
}

static bool is_wasted(const Run *run, const Task *task) {
    return task->outcome == TASK_FAILED ||
           (task->previous_attempt != NO_ID && !task->is_speculative &&
            run->tasks.items[task->previous_attempt].outcome == TASK_SUCCEEDED);
}

static bool has_retries(const CauseSearch *search, const Stage *stage) {
    return stage_facts(search, stage)->has_retry || is_recomputed(search->run, stage);
}

static void fix_retries(CauseSearch *search, const Stage *stage) {
    /* Without its failures a failed job would not be shorter: it would go on. */
    if (search->run->jobs.items[stage->job].failed)
        return;
    bool is_all_waste = is_recomputed(search->run, stage);
    FOR_STAGE_TASKS (at, stage) {
        if (is_all_waste || is_wasted(search->run, search_task(search, at)))
            search->costs.task_ns[at] = 0;
        else if (!search_task(search, at)->is_speculative)
            search_save(search, at, task_replacement_wait_ns(search->run, search_task(search, at)));
    }
}

static void describe_retries(CauseSearch *search, Finding *finding) {
    const Run *run = search->run;
    const char *failure = search->worst_stage->failure;
    size_t failed = 0, reruns = 0, lost = 0;
    for (size_t i = 0; i < run->tasks.count; i++)
        failed += run->tasks.items[i].outcome == TASK_FAILED;
    for (size_t i = 0; i < run->stages.count; i++) {
        reruns += run->stages.items[i].attempt > 0;
        failure = failure ? failure : run->stages.items[i].failure;
    }
    for (size_t i = 0; i < run->executors.count; i++)
        lost += run->executors.items[i].was_lost;
    Arena *arena = search->arena;
    finding->subject = arena_printf(arena, "the retries in %s", search_label(search));
    finding->evidence = arena_printf(
        arena,
        "Work was done twice, most of all in %s. Failed tasks: %zu%s%s%s. Stages run again: "
        "%zu. Executors lost: %zu.",
        search_label(search), failed, failure ? " (" : "", failure ? failure : "",
        failure ? ")" : "", reruns, lost);
    finding->remedy.advice =
        lost ? "Find out why executors were lost; memory limits and preemption are "
               "the usual reasons."
             : "Fix the failure, or retry the failing call inside the task.";
}

const Detector retry_detector = {.kind = FINDING_RETRY,
                                 .applies = has_retries,
                                 .fix_stage = fix_retries,
                                 .describe = describe_retries};

/* Shorter tasks and runs are mostly starting up, and loading code is not waiting for data. */
#define LONG_TASK_NS (200 * NS_PER_MS)
#define LONG_RUN_NS (30 * NS_PER_S)

static int64_t off_cpu_ns(const Task *task) {
    return task->cpu_ns ? MAX(task_own_ns(task) - task->shuffle_write_ns - task->cpu_ns, 0) : 0;
}

static double off_cpu_part(const CauseSearch *search, const Stage *stage) {
    double off_ns = 0, work_ns = 0;
    FOR_STAGE_TASKS (at, stage) {
        off_ns += (double)off_cpu_ns(search_task(search, at));
        work_ns += (double)task_work_ns(search_task(search, at));
    }
    return off_ns / MAX(work_ns, 1);
}

static bool is_off_cpu(const CauseSearch *search, const Stage *stage) {
    const Run *run = search->run;
    const RunOperator *op = &run->operators.items[stage->op];
    return run->end_ns - run->start_ns >= LONG_RUN_NS && !op->has_helper && !op->is_barrier &&
           (stage->input_bytes || stage->output_bytes || stage->shuffle_read_bytes) &&
           stage_facts(search, stage)->median_ns >= LONG_TASK_NS &&
           off_cpu_part(search, stage) > 0.5;
}

static void fix_off_cpu(CauseSearch *search, const Stage *stage) {
    FOR_STAGE_TASKS (at, stage) {
        search_save(search, at, off_cpu_ns(search_task(search, at)));
    }
}

static void describe_off_cpu(CauseSearch *search, Finding *finding) {
    Arena *arena = search->arena;
    const Stage *stage = search->worst_stage;
    finding->subject = arena_printf(arena, "what the tasks of %s wait for", search_label(search));
    finding->evidence = arena_printf(
        arena,
        "The tasks of %s were off the CPU for %s of their time, besides collections and shuffles. "
        "They read %s and wrote %s.%s %s",
        search_label(search), percent_text(off_cpu_part(search, stage)).text,
        bytes_text((double)(stage->input_bytes + stage->shuffle_read_bytes)).text,
        bytes_text((double)(stage->output_bytes + stage->shuffle_write_bytes)).text,
        search_others_text(search),
        search_withhold_gain(search, finding, "whether they waited for data or for a core"));
    finding->cause = CAUSE_OFF_CPU;
}

const Detector off_cpu_detector = {.kind = FINDING_OFF_CPU,
                                   .applies = is_off_cpu,
                                   .fix_stage = fix_off_cpu,
                                   .describe = describe_off_cpu};
