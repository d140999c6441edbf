/* Executors that ran out of memory or disk or were taken away, and the work that went with them. */
#include "analysis/causes/memory.h"
#include "engines/spark/causes/tuning.h"

#include <math.h>

#define OVERHEAD_STEP_BYTES 0x1p29

enum {
    MAX_LISTED_EXECUTORS = 10
};

static bool ran_out_of_heap(const Executor *executor) {
    return executor->loss == LOSS_HEAP || executor->loss == LOSS_HEAP_BY_CODE;
}

/* To the cause that is being looked for. */
static bool is_lost(const CauseSearch *search, const Executor *executor) {
    static const FindingKind kinds[] = {[LOSS_HEAP] = FINDING_EXECUTOR_MEMORY,
                                        [LOSS_HEAP_BY_CODE] = FINDING_EXECUTOR_MEMORY,
                                        [LOSS_MEMORY_LIMIT] = FINDING_EXECUTOR_MEMORY,
                                        [LOSS_DISK] = FINDING_EXECUTOR_DISK,
                                        [LOSS_PREEMPTED] = FINDING_PREEMPTION};
    return executor->was_lost && executor->removed_ns <= search->run->end_ns + NS_PER_S &&
           kinds[executor->loss] == search->kind;
}

/* The stage's tasks with this outcome whose executors were lost by then. */
static size_t count_lost(const CauseSearch *search, const Stage *stage, TaskOutcome outcome,
                         int64_t by_ns) {
    size_t count = 0;
    FOR_STAGE_TASKS (at, stage) {
        const Task *task = search_task(search, at);
        const Executor *executor = &search->run->executors.items[task->executor];
        count +=
            task->outcome == outcome && is_lost(search, executor) && executor->removed_ns <= by_ns;
    }
    return count;
}

/* The driver may miss an executor's output well before it learns that the executor has gone. */
static bool remakes_lost_output(const CauseSearch *search, const Stage *stage) {
    if (stage->original == NO_ID || !stage->shuffle_write_bytes)
        return false;
    const Stage *original = &search->run->stages.items[stage->original];
    size_t lost = count_lost(search, original, TASK_SUCCEEDED, stage->end_ns);
    return !original->failed && lost &&
           (original->op == stage->op ||
            search->run->operators.items[stage->op].partitions <= lost);
}

/* Its tasks or their output went with such an executor, or it made again or missed what had. */
static bool suffers_loss(const CauseSearch *search, const Stage *stage) {
    const Run *run = search->run;
    if (!search->has_losses)
        return false;
    if (count_lost(search, stage, TASK_FAILED, INT64_MAX) ||
        count_lost(search, stage, TASK_SUCCEEDED, stage->end_ns) ||
        remakes_lost_output(search, stage))
        return true;
    for (uint32_t i = 0; stage->failed && i < stage->parent_count; i++)
        if (count_lost(search, stage_after(run, stage, i), TASK_SUCCEEDED, INT64_MAX))
            return true;
    return false;
}

static bool recovers_from_loss(const CauseSearch *search, const Stage *stage) {
    return !stage_job(search->run, stage)->failed && suffers_loss(search, stage);
}

static void fix_loss(CauseSearch *search, const Stage *stage) {
    retry_detector.fix_stage(search, stage);
    if (!remakes_lost_output(search, stage))
        return;
    FOR_STAGE_TASKS (at, stage) {
        search->costs.task_ns[at] = 0;
    }
}

static bool starts_with_its_slots(const Run *run) {
    double cores = 0;
    for (size_t i = 0; i < run->executors.count; i++)
        if (run->executors.items[i].added_ns <= run->start_ns)
            cores += run->executors.items[i].cores;
    return !run->has_dynamic_allocation && cores >= 0.8 * run->peak_cores;
}

/* With enough of what they lacked there is no wait for replacements either. */
static void fix_shortage(CauseSearch *search, const Stage *stage) {
    fix_loss(search, stage);
    search->costs.has_all_slots = search->costs.has_all_slots || starts_with_its_slots(search->run);
}

typedef struct {
    size_t count, out_of_heap, known_out_of_heap;
    const char *text; /* "3 executors (the first, executor 2 on host7, after 4 min)" */
} LostExecutors;

static LostExecutors list_lost(CauseSearch *search, Finding *finding) {
    const Run *run = search->run;
    const Executor *first = NULL;
    LostExecutors lost = {.text = ""};
    for (size_t i = 0; i < run->executors.count; i++) {
        const Executor *executor = &run->executors.items[i];
        if (!is_lost(search, executor))
            continue;
        if (lost.count++ < MAX_LISTED_EXECUTORS)
            ARRAY_PUSH(search->arena, finding->executors, executor->id);
        lost.out_of_heap += ran_out_of_heap(executor);
        lost.known_out_of_heap += executor->loss == LOSS_HEAP;
        first = !first || executor->removed_ns < first->removed_ns ? executor : first;
    }
    if (first)
        lost.text =
            arena_printf(search->arena, "%zu executor%s (%s%s, after %s)", lost.count,
                         plural(lost.count), lost.count > 1 ? "the first: " : "", first->name,
                         ns_text((double)MAX(first->removed_ns - run->start_ns, 0)).text);
    return lost;
}

/* No log says how much was lacking, so the proposal is to double it. */
static LostExecutors advise_memory(CauseSearch *search, Finding *finding) {
    const Setting *of = search->run->settings.of;
    LostExecutors lost = list_lost(search, finding);
    double heap_bytes = of[SETTING_EXECUTOR_HEAP].value;
    double overhead_bytes = memory_as_run(search->run).overhead;
    bool is_fixed = search->run->platform != NULL; /* by the type of worker */
    advise_at_least(search, finding, SETTING_EXECUTOR_HEAP,
                    lost.out_of_heap && !is_fixed ? 2 * heap_bytes : NAN);
    if (lost.out_of_heap < lost.count && !is_fixed)
        advise_at_least(search, finding, SETTING_EXECUTOR_OVERHEAD,
                        ceil(fmax(2 * overhead_bytes / OVERHEAD_STEP_BYTES, 1)) *
                            OVERHEAD_STEP_BYTES);
    advise_as_is(search, finding, SETTING_EXECUTOR_CORES);
    finding->remedy.conf_part = 1;
    finding->subject = "the executors lost to memory";
    lost.text = arena_printf(
        search->arena, "%s %s", lost.text,
        lost.known_out_of_heap == lost.count ? "ran out of heap memory"
        : lost.out_of_heap == lost.count     ? "ran out of heap memory, to judge by the exit code"
        : lost.out_of_heap
            ? "ran out of heap or passed a memory limit"
            : "got killed from outside, which as a rule is for passing a memory limit");
    finding->remedy.advice =
        finding->remedy.conf
            ? "Give executors more memory; the log does not say how much, so this doubles "
              "it. Or run fewer tasks in each, or on smaller partitions."
        : is_fixed
            ? "Choose workers with more memory for each core, or use smaller partitions."
            : "Leave each executor more of its machine's memory. Or run fewer tasks in each, or "
              "on smaller partitions.";
    return lost;
}

static void describe_memory(CauseSearch *search, Finding *finding) {
    finding->evidence = arena_printf(search->arena, "%s. Work was done again, most of all in %s.",
                                     advise_memory(search, finding).text, search_label(search));
}

const Detector executor_memory_detector = {.kind = FINDING_EXECUTOR_MEMORY,
                                           .refines = &retry_detector,
                                           .applies = recovers_from_loss,
                                           .fix_stage = fix_shortage,
                                           .describe = describe_memory};

static bool find_fatal_loss(CauseSearch *search) {
    const Run *run = search->run;
    for (size_t i = 0; search->has_losses && i < run->stages.count; i++) {
        const Stage *stage = search->worst_stage = &run->stages.items[i];
        if (stage->failed && stage_job(search->run, stage)->failed &&
            count_lost(search, stage, TASK_FAILED, INT64_MAX))
            return true;
    }
    return false;
}

static void describe_fatal_memory(CauseSearch *search, Finding *finding) {
    const Stage *stage = search->worst_stage;
    finding->evidence = arena_printf(
        search->arena, "%s, and job %lld failed in %s.", advise_memory(search, finding).text,
        (long long)stage_job(search->run, stage)->id, search_label(search));
}

const Detector fatal_memory_detector = {.kind = FINDING_EXECUTOR_MEMORY,
                                        .is_fatal = true,
                                        .fix = find_fatal_loss,
                                        .describe = describe_fatal_memory};

static void describe_disk(CauseSearch *search, Finding *finding) {
    const Stage *stage = search->worst_stage;
    finding->subject = "the executors evicted for lack of disk";
    finding->evidence = arena_printf(
        search->arena, "%s got evicted for lack of local storage. %s in %s.",
        list_lost(search, finding).text,
        stage_job(search->run, stage)->failed ? "A job failed" : "Work was done again, most of all",
        search_label(search));
    finding->remedy.advice =
        "Shuffle files and spill go to the pod's disk. Raise its ephemeral-storage "
        "request and limit, or mount a volume named spark-local-dir-1; or spread the "
        "data over more executors.";
}

const Detector executor_disk_detector = {.kind = FINDING_EXECUTOR_DISK,
                                         .refines = &retry_detector,
                                         .applies = recovers_from_loss,
                                         .fix_stage = fix_shortage,
                                         .describe = describe_disk};
const Detector fatal_disk_detector = {.kind = FINDING_EXECUTOR_DISK,
                                      .is_fatal = true,
                                      .fix = find_fatal_loss,
                                      .describe = describe_disk};

static void describe_preemption(CauseSearch *search, Finding *finding) {
    static const SettingId hand_over[] = {SETTING_DECOMMISSION, SETTING_HAND_OVER,
                                          SETTING_HAND_OVER_SHUFFLES};
    finding->subject = "the executors lost to preemption";
    finding->evidence = arena_printf(
        search->arena,
        "%s got preempted or taken away with the machine. Work was done again, most of all in %s.",
        list_lost(search, finding).text, search_label(search));
    for (size_t i = 0; i < COUNT_OF(hand_over); i++)
        advise_at_least(search, finding, hand_over[i], true);
    finding->remedy.advice =
        finding->remedy.conf
            ? "Let executors hand their shuffle data over before they go, which needs "
              "a cluster that gives notice. Or use fewer spot machines."
            : "Use fewer spot machines, or a queue that is not preempted.";
}

const Detector preemption_detector = {.kind = FINDING_PREEMPTION,
                                      .refines = &retry_detector,
                                      .applies = suffers_loss,
                                      .fix_stage = fix_loss,
                                      .describe = describe_preemption};
