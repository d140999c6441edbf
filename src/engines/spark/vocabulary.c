/* Spark's own causes, and its remedies for those that any engine has. */
#include "engines/spark/vocabulary.h"

#include "engines/spark/causes/tuning.h"

/* They are tried in this order, so the more specific come first. */
#define SPARK_DETECTORS(ROW)                                                                       \
    ROW(fatal_memory_detector)                                                                     \
    ROW(fatal_disk_detector)                                                                       \
    ROW(executor_memory_detector)                                                                  \
    ROW(executor_disk_detector)                                                                    \
    ROW(preemption_detector)                                                                       \
    ROW(schema_inference_detector)                                                                 \
    ROW(cache_miss_detector)                                                                       \
    ROW(repeated_read_detector)                                                                    \
    ROW(skewed_join_detector)                                                                      \
    ROW(cross_join_detector)                                                                       \
    ROW(multiplying_join_detector)                                                                 \
    ROW(missed_broadcast_detector)                                                                 \
    ROW(small_files_detector)                                                                      \
    ROW(small_output_detector)                                                                     \
    ROW(full_scan_detector)                                                                        \
    ROW(unread_cache_detector)                                                                     \
    ROW(large_broadcast_detector)                                                                  \
    ROW(python_detector)                                                                           \
    ROW(few_by_setting_detector)                                                                   \
    ROW(few_by_code_detector)                                                                      \
    ROW(few_by_files_detector)                                                                     \
    ROW(large_partitions_detector)                                                                 \
    ROW(tiny_partitions_detector)                                                                  \
    ROW(huge_partitions_detector)                                                                  \
    ROW(full_heap_detector)

SPARK_DETECTORS(DETECTOR_DECLARATION)

/* Spark runs a speculative copy only on another host, and never in a barrier stage. */
static const char *speculation_advice(const Run *run, const Stage *stage) {
    if (names_count(&run->hosts) < 2 || run->operators.items[stage->op].is_barrier)
        return "";
    return setting_is_on(&run->settings, SETTING_SPECULATION)
               ? " Speculation is on; a lower spark.speculation.quantile or "
                 "spark.speculation.multiplier starts copies sooner."
               : " Where the task is not to blame, spark.speculation=true works round it.";
}

static const char *unused_cores_advice(const Run *run) {
    if (!run_executor_cores(run))
        return "Stop the application when its work is done.";
    if (run->platform)
        return "Let the cluster scale down, or stop it when its work is done.";
    return "Let dynamic allocation give idle executors back, or stop the application when its work "
           "is done.";
}

static const char *advice_for(Arena *arena, const Run *run, const Stage *stage,
                              FindingCause cause) {
    switch (cause) {
    case CAUSE_SLOW_HOST:
        return arena_printf(arena,
                            "Check that host's disks, network and other load, or take it out.%s",
                            speculation_advice(run, stage));
    case CAUSE_SLOW_PARTITION:
        return arena_printf(arena,
                            "If the same partition is slow in every run, look for a costly record "
                            "or outside call in it.%s",
                            speculation_advice(run, stage));
    case CAUSE_LARGE_INPUT:
        return stage_job(run, stage)->settings
                   ? "Split the large inputs: use a splittable format, or lower "
                     "spark.sql.files.maxPartitionBytes."
                   : "Split the large inputs: use a splittable format and more partitions.";
    case CAUSE_TINY_TASKS:
        return stage_is_tunable(run, stage)
                   ? "Use fewer partitions: coalesce, lower spark.sql.shuffle.partitions, or merge "
                     "small files."
                   : "Use fewer partitions: coalesce, or merge small files.";
    case CAUSE_FEW_TASKS:
        return "Give it more partitions (repartition, drop a coalesce, split its input). If its "
               "work cannot be split, use fewer executors.";
    case CAUSE_LATE_EXECUTORS:
        return run->has_dynamic_allocation && !run->platform
                   ? "Start with the executors that it needs "
                     "(spark.dynamicAllocation.initialExecutors), and keep them longer."
                   : "See why the cluster is slow to give executors: a full queue, or machines "
                     "that have to start.";
    case CAUSE_SCHEDULING_DELAY:
        return "Run fewer, larger stages; shrink task closures and results; lower "
               "spark.locality.wait; see whether the driver is short of cores.";
    case CAUSE_SPILL:
        return stage_is_tunable(run, stage) && stage->parent_count
                   ? "Use more partitions (spark.sql.shuffle.partitions), or more memory for each "
                     "task."
                   : "Use more partitions, or more memory for each task.";
    case CAUSE_FAILED_STAGE:
        return strstr(stage->failure, "OutOfMemory")
                   ? "Give each task more memory, or smaller partitions."
                   : "The stage's page in the Spark UI has each attempt's error.";
    case CAUSE_UNFINISHED_TASK:
        return "If the application still runs, take that executor's thread dump in the Spark UI. "
               "Otherwise see in its own log whether the task hung or only its end was lost.";
    case CAUSE_OFF_CPU:
        return "Take an executor's thread dump in the Spark UI. If tasks wait for storage or "
               "outside "
               "calls, batch the calls, or run more tasks than the host has cores. If they are "
               "runnable, the host has fewer real cores than slots, and more slots will not help.";
    case CAUSE_UNUSED_CORES:
        return unused_cores_advice(run);
    default:
        return "";
    }
}

static void advise(Arena *arena, const Run *run, Finding *finding) {
    if (!finding->remedy.advice)
        finding->remedy.advice = advice_for(arena, run, finding->stage, finding->cause);
}

static const char *locate(Arena *arena, const Run *run, const Finding *finding) {
    const RunJob *job = stage_job(run, finding->stage);
    const char *text = "In the Spark UI: ";
    if (job->settings)
        text = arena_printf(arena, "%sSQL query %lld, ", text, (long long)job->plan_id);
    if (finding->node && finding->node->block)
        text = arena_printf(arena, "%sWholeStageCodegen (%u), ", text, finding->node->block);
    if (job->id >= 0)
        text = arena_printf(arena, "%sjob %lld, ", text, (long long)job->id);
    text = arena_printf(arena, "%sstage %lld", text,
                        (long long)run->operators.items[finding->stage->op].id);
    if (finding->stage->attempt)
        text = arena_printf(arena, "%s (retry %u)", text, finding->stage->attempt);
    for (size_t i = 0; i < finding->executors.count; i++)
        text = arena_printf(arena, "%s, executor %s", text, finding->executors.items[i]);
    return arena_printf(arena, "%s.", text);
}

const Vocabulary spark_vocabulary = {
    .engine = "Spark",
    .advise = advise,
    .detectors = (const Detector *const[]){SPARK_DETECTORS(DETECTOR_ADDRESS) NULL},
    .locate = locate,
};
