/* Why a run was slow. A detector fixes its cause on paper. The replay then says what that would
 * save, and only a cause that would save much becomes a finding.
 *
 * A new one is a Detector and a row: below if it holds for any engine, or in the engine's own
 * table if it rests on the engine's plans and settings.
 */
#pragma once

#include "analysis/participation/explanation.h"
#include "analysis/replay/consensus.h"
#include "analysis/replay/workload.h"
#include "base/units.h"

/* What spares the detectors a look at each task of a stage. */
typedef struct {
    int64_t median_ns;   /* of its tasks' own times */
    double idle_core_ns; /* core time that nothing used while it ran */
    bool has_slow_task, has_gc, has_retry;
    uint32_t first_reader; /* the first stage that read the same data; it may be itself */
    /* Of a first reader: how many there are, and the least time that one took for a record. */
    uint32_t readers;
    double least_ns_per_record, least_cpu_ns_per_record; /* the second is of any one task */
    uint64_t refined; /* a bit for each general detector that a finding has refined here */
    /* For the detector at hand. */
    bool is_chosen;
    const PlanNode *node; /* what find_node found */
} StageFacts;

typedef struct {
    Arena *arena; /* for the finding's texts */
    Arena scratch;
    const Run *run;
    Explanation *explanation;
    Replay replay;
    Workload workload; /* only of a run that uses a cache */
    bool has_two_threads;
    double replayed_s;  /* unchanged; 0 until a gain is asked for */
    Row *operator_rows; /* by operator */
    StageFacts *stages;
    bool has_losses; /* of executors */

    /* The fix at hand. */
    FindingKind kind;
    ReplayCosts costs;
    const Stage *worst_stage; /* where it shortens the critical path most */
    size_t stage_count;       /* of critical stages that it changed */
    RunForecast sizes[2];     /* the run's own, and a smaller one */
} CauseSearch;

typedef struct Detector {
    FindingKind kind;
    /* A general detector, which lends the kind and the fix_stage that are left out here. Once this
     * one has a finding, that one leaves out the stages that this one applies to. */
    const struct Detector *refines;
    /* It applies to the stages that pass both of these, where they are not NULL. */
    const PlanNode *(*find_node)(const CauseSearch *search, const Stage *stage);
    bool (*applies)(const CauseSearch *search, const Stage *stage);
    /* One of these two changes search->costs. `fix` returns false if there is nothing to fix. */
    void (*fix_stage)(CauseSearch *search, const Stage *stage);
    bool (*fix)(CauseSearch *search);
    /* Or, for a risk or a waste that no replay weighs: this is true if there is one, and describe
     * gives the gain. */
    bool (*observe)(CauseSearch *search);
    /* Fills the subject, the evidence, and either the remedy or the cause. */
    void (*describe)(CauseSearch *search, Finding *finding);
    bool is_fatal; /* it kept a job from its result */
} Detector;

/* The general ones, which are tried in this order. */
#define GENERAL_DETECTORS(ROW)                                                                     \
    ROW(failure_detector)                                                                          \
    ROW(unfinished_detector)                                                                       \
    ROW(straggler_detector)                                                                        \
    ROW(skew_detector)                                                                             \
    ROW(driver_detector)                                                                           \
    ROW(scheduling_detector)                                                                       \
    ROW(tiny_tasks_detector)                                                                       \
    ROW(gc_detector)                                                                               \
    ROW(shuffle_detector)                                                                          \
    ROW(spill_detector)                                                                            \
    ROW(retry_detector)                                                                            \
    ROW(hidden_operator_detector)                                                                  \
    ROW(idle_detector)                                                                             \
    ROW(off_cpu_detector)                                                                          \
    ROW(unused_detector)                                                                           \
    ROW(oversized_detector)                                                                        \
    ROW(executor_size_detector)                                                                    \
    ROW(driver_size_detector)

#define DETECTOR_DECLARATION(name) extern const Detector name;
#define DETECTOR_ADDRESS(name) &(name),
GENERAL_DETECTORS(DETECTOR_DECLARATION)

/* Adds findings to a run's explanation. `replay` is on hosts without contention. */
bool find_in_run(Arena *arena, Explanation *explanation, const Replay *replay, bool has_two_threads,
                 Warnings *warnings, Error *error);

/* `at` runs over a stage's places in the replay. */
#define FOR_STAGE_TASKS(at, stage)                                                                 \
    for (uint32_t at = (stage)->tasks.first; (at) < (stage)->tasks.first + (stage)->tasks.count;   \
         (at)++)

static inline const Task *search_task(const CauseSearch *search, uint32_t at) {
    return replay_task(&search->replay, at);
}

static inline StageFacts *stage_facts(const CauseSearch *search, const Stage *stage) {
    return &search->stages[stage - search->run->stages.items];
}

static inline const PlanNode *search_node(const CauseSearch *search, const Stage *stage) {
    return stage_facts(search, stage)->node;
}

static inline void search_save(CauseSearch *search, uint32_t at, int64_t ns) {
    search->costs.task_ns[at] = MAX(search->costs.task_ns[at] - ns, 0);
}

/* A task's time without the parts that have causes of their own. */
static inline int64_t task_own_ns(const Task *task) {
    return task_work_ns(task) - task->gc_ns - task->fetch_wait_ns;
}

/* How long a second attempt waited for its executor to start, which the replay counts as its own.
 */
static inline int64_t task_replacement_wait_ns(const Run *run, const Task *task) {
    if (task->previous_attempt == NO_ID || task_waited_for_slot(run, task))
        return 0;
    return MAX(run->executors.items[task->executor].added_ns - task_ready_ns(run, task), 0);
}

static inline ShortText ns_text(double ns) {
    return seconds_text(ns / 1e9);
}

/* What the fix at hand would save. */
double search_gain_s(CauseSearch *search);
/* False where even a rough estimate makes the answer plain, which spares a replay. */
bool search_may_matter(const CauseSearch *search, double rough_gain_s);
/* The time that an activity makes up of the critical path. */
double search_critical_s(const CauseSearch *search, ActivityType type);
/* Of the worst stage. */
const char *search_label(const CauseSearch *search);
/* " 3 more stages on the critical path show the same.", or "". */
const char *search_others_text(const CauseSearch *search);

/* For a fix that only bounds the gain: takes the gain off the finding, and returns a sentence that
 * says so. `unknown` is what the log does not tell. */
const char *search_withhold_gain(const CauseSearch *search, Finding *finding, const char *unknown);

/* For a fix that only bounds the gain by all of the stage's own work. */
void search_drop_work(CauseSearch *search, const Stage *stage);

/* Puts a finding of unused cores before those of time, if it stands for more core time. */
void rank_unused_cores(const Run *run, Findings *findings);

size_t stage_spilling_tasks(const CauseSearch *search, const Stage *stage);
/* Fill the stages' facts. */
void measure_median_tasks(CauseSearch *search);
void measure_repeated_reads(CauseSearch *search);
void measure_idle_cores(CauseSearch *search);
