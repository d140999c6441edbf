/* Too few partitions for the slots or for memory, or too many: which node of the plan chose their
 * number, and whether a setting can change it. */
#include "engines/spark/causes/tuning.h"

#include <math.h>

#define TASKS_PER_SLOT 2
#define GOOD_PARTITION_BYTES 0x1p26
#define MAX_PARTITIONS 100000.0
/* Below both, a task costs about as much to start as to run. */
#define TINY_PARTITION_BYTES 0x1p20
#define BRIEF_TASK_NS (100 * NS_PER_MS)

/* The node that chose the number of the stage's tasks, or NULL. */
static const PlanNode *partitioner(const CauseSearch *search, const Stage *stage) {
    const PlanNode *coalesce = stage_node(search, stage, NODE_COALESCE);
    if (coalesce)
        return coalesce;
    return stage->parent_count ? stage_input_shuffle(search, stage)
                               : stage_node(search, stage, NODE_SCAN);
}

static bool is_sized_by_setting(const CauseSearch *search, const Stage *stage) {
    const PlanNode *node = search_node(search, stage);
    return stage_is_tunable(search->run, stage) && node && node->kind == NODE_SHUFFLE &&
           node->sizing == SIZED_BY_SETTING && node->partitions;
}

static bool is_sized_by_code(const CauseSearch *search, const Stage *stage) {
    const PlanNode *node = search_node(search, stage);
    return (node->kind == NODE_COALESCE ||
            (node->kind == NODE_SHUFFLE && node->sizing != SIZED_BY_SETTING));
}

static bool is_sized_by_files(const CauseSearch *search, const Stage *stage) {
    const PlanNode *node = search_node(search, stage);
    return node->kind == NODE_SCAN && node->files > 0 && node->bytes > 0;
}

static uint32_t partitions_of(const CauseSearch *search, const Stage *stage) {
    return MAX(search->run->operators.items[stage->op].partitions, 1);
}

static bool merges_partitions(const CauseSearch *search, const Stage *stage) {
    return stage_job(search->run, stage)->is_adaptive &&
           stage_setting(search, stage, SETTING_MERGE_PARTITIONS)->value > 0;
}

static SettingId count_setting(const CauseSearch *search, const Stage *stage) {
    return merges_partitions(search, stage) &&
                   stage_setting(search, stage, SETTING_PARTITIONS_BEFORE_MERGING)->text
               ? SETTING_PARTITIONS_BEFORE_MERGING
               : SETTING_SHUFFLE_PARTITIONS;
}

/* Keeps the general cause's evidence, and says which node is behind it. */
static void name_node(CauseSearch *search, Finding *finding, const Detector *general,
                      const char *fault, const char *reason) {
    general->describe(search, finding);
    const char *name = search_node_text(search, finding->node);
    finding->subject = arena_printf(search->arena, "%s, which makes %s partitions", name, fault);
    finding->evidence = arena_printf(search->arena, "There are %s partitions from %s: %s. %s",
                                     fault, name, reason, finding->evidence);
}

static const char *count_reason(const CauseSearch *search, const Stage *stage) {
    uint32_t made = search_node(search, stage)->partitions, run = partitions_of(search, stage);
    const char *reason = arena_printf(search->arena, "it makes %s, for %s", count_text(made).text,
                                      bytes_text((double)stage->shuffle_read_bytes).text);
    return run < made && merges_partitions(search, stage)
               ? arena_printf(search->arena, "%s, and adaptive execution merged them into %u",
                              reason, run)
               : reason;
}

/* Partitions are merged up to a target size, or to an even share of the slots if parallelism comes
 * first and that is less; but always up to the least size. */
static void describe_few_by_setting(CauseSearch *search, Finding *finding) {
    const Stage *stage = search->worst_stage;
    name_node(search, finding, &idle_detector, "too few", count_reason(search, stage));
    double slots = stage_slots(search->run, stage), bytes = (double)stage->shuffle_read_bytes;
    double piece_bytes = round_size_down(bytes / (TASKS_PER_SLOT * slots));
    const Setting *min = stage_setting(search, stage, SETTING_PARTITION_MIN_BYTES);
    bool is_short = finding->node->partitions < slots;
    bool shares_evenly = stage_setting(search, stage, SETTING_PARALLELISM_FIRST)->value > 0 &&
                         !search->run->has_dynamic_allocation;
    bool is_at_least_size =
        !min->is_lacking && bytes / partitions_of(search, stage) < 2 * min->value;
    advise_at_least(search, finding, count_setting(search, stage),
                    is_short ? TASKS_PER_SLOT * slots : NAN);
    if (merges_partitions(search, stage) && (is_short || is_at_least_size || !shares_evenly)) {
        advise_at_most(search, finding, SETTING_PARTITION_MIN_BYTES, piece_bytes);
        if (!shares_evenly)
            advise_at_most(search, finding, SETTING_PARTITION_TARGET_BYTES, piece_bytes);
    }
    finding->remedy.conf_part = 1;
    finding->remedy.advice =
        finding->remedy.conf
            ? "Make more, smaller partitions. That needs as many distinct keys."
            : "No setting helps: its rows have too few distinct keys. Partition by "
              "more columns.";
}

static void describe_few_by_code(CauseSearch *search, Finding *finding) {
    const PlanNode *node = finding->node;
    bool is_one = node->kind == NODE_SHUFFLE && node->sizing == SIZED_AS_ONE;
    name_node(search, finding, &idle_detector, "too few",
              is_one ? "the next step needs all rows in one"
                     : "the query's code fixes their number");
    finding->remedy.advice =
        is_one ? "No setting helps. Give a window a PARTITION BY, and avoid a large limit or a "
                 "global aggregate of many rows."
        : node->kind == NODE_COALESCE
            ? "No setting helps. Drop the coalesce, or make it a repartition, so that the work "
              "before it stays parallel."
            : "No setting helps. Raise the number in the repartition, or drop it; for a write, "
              "that "
              "means more files.";
}

static void describe_few_by_files(CauseSearch *search, Finding *finding) {
    const PlanNode *scan = finding->node;
    name_node(search, finding, &idle_detector, "too few",
              arena_printf(search->arena, "it read %s in %s file%s", bytes_text(scan->bytes).text,
                           count_text(scan->files).text, scan->files == 1 ? "" : "s"));
    advise_as_is(search, finding, SETTING_SPLIT_BYTES);
    finding->remedy.advice =
        "Store it in more files or in a form that can be split (gzip cannot, nor one "
        "Parquet row group), or repartition right after the scan.";
}

const Detector few_by_setting_detector = {.refines = &idle_detector,
                                          .find_node = partitioner,
                                          .applies = is_sized_by_setting,
                                          .describe = describe_few_by_setting};
const Detector few_by_code_detector = {.refines = &idle_detector,
                                       .find_node = partitioner,
                                       .applies = is_sized_by_code,
                                       .describe = describe_few_by_code};
const Detector few_by_files_detector = {.refines = &idle_detector,
                                        .find_node = partitioner,
                                        .applies = is_sized_by_files,
                                        .describe = describe_few_by_files};

/* Where only a few tasks spill, their keys are to blame and not the number of partitions. */
static bool has_large_partitions(const CauseSearch *search, const Stage *stage) {
    return stage->spilled_bytes && is_sized_by_setting(search, stage) &&
           2 * stage_spilling_tasks(search, stage) > stage->tasks.count;
}

static double task_memory_bytes(const Run *run, const Stage *stage) {
    const Setting *of = run->settings.of;
    const ResourceProfile *profile = stage_profile(run, stage);
    uint32_t slots = profile_slots(profile, profile->executor_cores);
    return (of[slots ? SETTING_EXECUTOR_HEAP : SETTING_DRIVER_HEAP].value - RESERVED_HEAP_BYTES) *
           of[SETTING_WORKING_MEMORY].value / (slots ? slots : profile->peak_slots);
}

/* Enough that a partition's rows fill half of a task's memory, and at least four times as many. */
static void describe_large(CauseSearch *search, Finding *finding) {
    const Stage *stage = search->worst_stage;
    name_node(search, finding, &spill_detector, "too few", count_reason(search, stage));
    double slots = stage_slots(search->run, stage);
    double wanted = fmax(4.0 * partitions_of(search, stage),
                         2 * finding->node->bytes / task_memory_bytes(search->run, stage));
    wanted = MIN(ceil(wanted / slots) * slots, MAX_PARTITIONS);
    advise_at_least(search, finding, count_setting(search, stage), wanted);
    if (merges_partitions(search, stage))
        advise_at_most(search, finding, SETTING_PARTITION_TARGET_BYTES,
                       round_size_down((double)stage->shuffle_read_bytes / wanted));
    finding->remedy.conf_part = 1;
    finding->remedy.advice = "Make partitions that fit in a task's memory.";
}

const Detector large_partitions_detector = {.refines = &spill_detector,
                                            .find_node = partitioner,
                                            .applies = has_large_partitions,
                                            .describe = describe_large};

/* A limit reads a shuffle in several stages, so it is the shuffle that must have many. */
static bool has_tiny_partitions(const CauseSearch *search, const Stage *stage) {
    if (!is_sized_by_setting(search, stage))
        return false;
    uint32_t slots = stage_slots(search->run, stage);
    return search_node(search, stage)->partitions >= 100 && stage->tasks.count / 4 >= slots &&
           (double)stage->shuffle_read_bytes / stage->tasks.count < TINY_PARTITION_BYTES &&
           stage_facts(search, stage)->median_ns < BRIEF_TASK_NS;
}

/* No launches, and nothing at all for an empty partition. */
static void fix_tiny_partitions(CauseSearch *search, const Stage *stage) {
    FOR_STAGE_TASKS (at, stage) {
        const Task *task = search_task(search, at);
        bool is_empty = task->has_metrics && task->read_bytes == 0 && task->read_records == 0;
        search_save(search, at,
                    (int64_t)search->replay.tasks[at].overhead_ns + (is_empty ? task->run_ns : 0));
    }
}

/* The setting holds for all shuffles, so it must still do for the largest, and for the one whose
 * tasks work longest. */
static double partitions_for_all(const CauseSearch *search) {
    const Run *run = search->run;
    double needed = (double)TASKS_PER_SLOT * run->peak_slots;
    FOR_STAGES (stage, run)
        if (is_sized_by_setting(search, stage))
            needed = fmax(fmax(needed, search_node(search, stage)->bytes / GOOD_PARTITION_BYTES),
                          stage_own_s(search, stage) / 60);
    return ceil(needed / run->peak_slots) * run->peak_slots;
}

static void describe_tiny_partitions(CauseSearch *search, Finding *finding) {
    const Stage *stage = search->worst_stage;
    name_node(search, finding, &tiny_tasks_detector, "too many", count_reason(search, stage));
    double needed = partitions_for_all(search);
    finding->remedy.conf_part = 1;
    if (needed <= finding->node->partitions / 2.0) {
        advise_at_most(search, finding, count_setting(search, stage), needed);
        finding->remedy.advice =
            search->run->whole_jobs
                ? "Use fewer partitions for this piece; the rest of the log may need "
                  "more."
                : "Use fewer partitions; this many do for the run's largest shuffle.";
        return;
    }
    advise_as_is(search, finding, count_setting(search, stage));
    if (advise_adaptive(search, finding))
        advise_at_least(search, finding, SETTING_MERGE_PARTITIONS, true);
    finding->remedy.advice =
        finding->remedy.conf ? "Other shuffles need this many, so let adaptive execution merge the "
                               "small ones."
                             : "Other shuffles need this many, so lower it for this query alone.";
}

const Detector tiny_partitions_detector = {.refines = &tiny_tasks_detector,
                                           .find_node = partitioner,
                                           .applies = has_tiny_partitions,
                                           .fix_stage = fix_tiny_partitions,
                                           .describe = describe_tiny_partitions};

/* Of a shuffle, whose tasks may hold all that they read. A block of 2 GiB cannot even be cached. */
#define HUGE_PARTITION_BYTES 0x1p31

static double mean_partition_bytes(const Stage *stage) {
    return (double)stage->shuffle_read_bytes / MAX(stage->tasks.count, 1);
}

/* Where they have cost time already, that has a finding of its own. */
static bool has_huge_partitions(CauseSearch *search) {
    const Findings *findings = &search->explanation->findings;
    double most =
        fmin(HUGE_PARTITION_BYTES, search->run->settings.of[task_heap_setting(search->run)].value);
    FOR_STAGES (stage, search->run) {
        if (mean_partition_bytes(stage) > most) {
            most = mean_partition_bytes(stage);
            search->worst_stage = stage;
        }
    }
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].stage == search->worst_stage)
            return false;
    return search->worst_stage;
}

static void describe_huge_partitions(CauseSearch *search, Finding *finding) {
    const Stage *stage = search->worst_stage;
    finding->node = stage_facts(search, stage)->node = partitioner(search, stage);
    finding->subject =
        arena_printf(search->arena, "the large partitions of %s", search_label(search));
    finding->evidence = arena_printf(
        search->arena,
        "Each task of %s reads %s of a shuffle and takes %s. One that fails loses all of that, and "
        "more executors cannot share it.",
        search_label(search), bytes_text(mean_partition_bytes(stage)).text,
        ns_text((double)stage_facts(search, stage)->median_ns).text);
    if (is_sized_by_setting(search, stage))
        advise_at_least(search, finding, count_setting(search, stage),
                        MIN(ceil((double)stage->shuffle_read_bytes / (2 * GOOD_PARTITION_BYTES)),
                            MAX_PARTITIONS));
    finding->remedy.advice = "Make more partitions, of about 128 MiB each.";
}

const Detector huge_partitions_detector = {.kind = FINDING_LARGE_PARTITIONS,
                                           .observe = has_huge_partitions,
                                           .describe = describe_huge_partitions};
