/* What a batch run did, in no engine's terms. Times are nanoseconds on the driver's clock.
 *
 * A reader fills in what its log says and calls run_complete, which derives the members marked so.
 */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "model/query_plan.h"
#include "model/settings.h"

/* `count` items of an array, from `first`. */
typedef struct {
    uint32_t first, count;
} Range;

typedef enum {
    TASK_SUCCEEDED,
    TASK_FAILED,
    TASK_KILLED,
    TASK_RUNNING /* when the log ends */
} TaskOutcome;

/* One attempt at a task. */
typedef struct {
    int64_t launch_ns, end_ns;
    int64_t release_ns; /* when its slot was free again; derived, from a first value of at most
                           end_ns */
    /* Consecutive parts of its time on the executor. */
    int64_t deserialize_ns, run_ns, serialize_ns;
    /* Parts of run_ns. A collection stops the whole process, so concurrent tasks share it. */
    int64_t gc_ns, fetch_wait_ns, shuffle_write_ns;
    int64_t cpu_ns;
    float read_bytes, read_records, spilled_bytes;
    float input_bytes;   /* the part of read_bytes that is not from a shuffle */
    float working_bytes; /* of memory that would hold its sorts, joins and aggregates */
    uint32_t stage, executor;
    uint32_t partition;
    uint32_t number; /* rises with each launch, which orders those within one tick of the clock */
    uint32_t slot;   /* derived */
    uint32_t previous_on_slot; /* derived: a task, or NO_ID */
    uint32_t previous_attempt; /* derived: at the same partition in the same stage, or NO_ID */
    uint8_t outcome;           /* a TaskOutcome */
    bool is_speculative, has_metrics;
    bool is_open;      /* neither it nor its stage has an end, so its length is not known */
    bool is_cut_short; /* derived: its stage was ended from outside while it ran */
} Task;

/* What a stage's tasks ask for, and which executors may run them. A slot is the room for one such
 * task. Profile 0 is the application's own. */
typedef struct {
    uint32_t task_cores;
    uint32_t max_tasks; /* on one executor, for want of GPUs; 0: only its cores limit them */
    uint32_t owner;     /* the profile whose executors it uses: itself, or 0 */
    /* Derived. The first two are of the owner's executors. */
    uint32_t executor_cores; /* of the largest; 0 where the driver runs the tasks itself */
    uint32_t peak_cores, peak_slots;
    bool is_used; /* by a stage */
} ResourceProfile;

/* The work that a stage's attempts share: an operator, in the reports. */
typedef struct {
    const char *name;
    const char *label; /* short, for sentences: "stage 3 (count at Etl.scala:8)" */
    const char *site;  /* what it does, and where; equal in each run and round of a loop */
    int64_t id;
    uint32_t partitions;
    uint32_t query;
    uint32_t profile;
    const PlanNode *nodes; /* the first of those that it ran, or NULL */
    bool is_barrier;       /* its tasks start together or not at all */
    bool has_helper;       /* they work in another process, or on a GPU */
} RunOperator;

/* One attempt at a stage. */
typedef struct {
    int64_t submit_ns, end_ns;
    uint32_t op, job, attempt;
    uint32_t original;     /* the latest earlier attempt at computing the same data, or NO_ID */
    Range after;           /* in Run.links: earlier stages that it needed */
    uint32_t parent_count; /* the first of them, whose output it reads */
    Range tasks;           /* derived; in Run.stage_tasks, in order of launch */
    /* Numbers for data that is kept in memory; 0 is none. Of several, the latest. */
    uint32_t cache_made, cache_read;
    bool cache_has_disk; /* what does not fit of cache_made goes there */
    bool cache_is_used;  /* a later stage was spared the work of cache_made */
    bool only_caches;    /* it did nothing else with that data, and nor has its query yet */
    bool failed;
    const char *failure; /* the first task failure's cause, or NULL */
    int64_t input_bytes, output_bytes, shuffle_read_bytes, shuffle_write_bytes, spilled_bytes;
    int64_t remote_bytes; /* the part of shuffle_read_bytes that came over the network */
} Stage;

typedef struct {
    int64_t id; /* negative if the log lacks the job's start */
    int64_t submit_ns, end_ns;
    uint32_t query;
    uint32_t group;    /* equal for jobs that the user marked as one sequence; else NO_ID */
    uint32_t batch;    /* equal within one batch of a streaming query; else NO_ID */
    uint32_t pool;     /* pools share the slots evenly; within one, jobs go in order */
    bool failed;       /* or was cancelled */
    bool follows_hole; /* the log lacks the jobs before it */
    bool is_partial;   /* it, or its query, has work that the log does not show to its end */
    size_t missing_tasks;
    /* Where it runs a query's plan. */
    const Settings *settings; /* NULL if it does not */
    int64_t plan_id;          /* the engine's number for it */
    bool is_adaptive;         /* the plan could change on the way */
    /* Derived. */
    uint32_t cause;   /* the job whose end it followed, or NO_ID */
    Range after;      /* in Run.links: every job that it is taken to have waited for */
    int64_t free_ns;  /* from when the driver worked towards it: its cause's end, or a pause's */
    int64_t alone_ns; /* how much of the time from then to its submission had no job running */
    bool awaited_trigger; /* free_ns is when a timer fired */
} RunJob;

typedef enum {
    LOSS_NONE,
    LOSS_UNEXPLAINED,
    LOSS_HEAP,         /* it ran out */
    LOSS_HEAP_BY_CODE, /* it ended as it was set to when that happens */
    LOSS_MEMORY_LIMIT, /* its process was killed for being too large */
    LOSS_DISK,         /* it, or its machine, ran out of local storage */
    LOSS_PREEMPTED     /* it, or its machine, was taken away */
} ExecutorLoss;

typedef struct {
    const char *name;
    const char *id; /* the engine's */
    uint32_t host, profile;
    uint32_t cores;               /* 0 if the log does not say; then derived */
    int64_t added_ns, removed_ns; /* INT64_MAX: never removed */
    bool is_local;                /* in the driver's own process */
    bool was_lost;
    uint8_t loss; /* an ExecutorLoss: why it was lost, if it was */
} Executor;

/* The most bytes that any sample of one process showed. */
typedef struct {
    double heap;     /* with its garbage */
    double cached;   /* a part of the heap */
    double off_heap; /* for data */
    double resident; /* with its helpers; 0 if that was not measured */
    double helpers;  /* their part of that */
    size_t samples;
} MemoryPeaks;

typedef struct Run {
    const char *name, *engine;
    const struct Vocabulary *vocabulary; /* its job's */
    const char *id, *attempt;            /* the application's; "" if the log has none */
    const char *platform;   /* that decides on the executors, whatever the settings say; or NULL */
    const char *queue;      /* of the cluster's scheduler; or NULL */
    bool has_hosted_driver; /* it takes room on one of the cluster's hosts */
    Settings settings;
    const char *setting_flag; /* that passes one on the engine's command line */
    ARRAY(Property) properties;
    MemoryPeaks executor_peaks, driver_peaks;
    int64_t application_start_ns, application_end_ns; /* 0: not in the log */
    int64_t last_event_ns;
    bool is_unfinished; /* the log has no end, and more jobs may have followed */
    bool is_cut_off;    /* and is not of a platform that logs none */
    bool has_gap;       /* a part of the log is missing */
    bool is_adaptive, uses_cache, has_dynamic_allocation;
    size_t skipped_stages, lost_results;
    size_t open_jobs, tasks_to_come; /* when the log ends */
    size_t missing_tasks;            /* that ran, but are not in the log */
    int64_t stopped_ns;              /* when a job failed and no later one succeeded; else 0 */
    double others_part; /* of a piece: how much of the task time in its span went to other jobs */
    size_t whole_jobs;  /* of the log, if the run is a piece of it; else 0 */
    ARRAY(ResourceProfile) profiles;
    ARRAY(RunJob) jobs;
    ARRAY(RunOperator) operators;
    ARRAY(Stage) stages;
    ARRAY(Task) tasks;
    ARRAY(Executor) executors;
    Names hosts, queries;
    IdArray links;
    /* Derived, from here to the end. */
    int64_t start_ns, end_ns; /* the first job's submission and the last job's end */
    int64_t idle_ns;          /* the pauses between them */
    int64_t alone_ns;         /* all other time with no job running */
    uint32_t *launch_order, *stage_tasks;
    IdArray slot_executors;
    /* The run's size is that of one profile's executors: of those that work, the most numerous. */
    uint32_t main_profile, peak_cores;
    uint32_t peak_slots; /* on all executors, for the narrowest tasks that each is for */
    bool is_mixed;       /* its stages or executors are of more than one profile */
} Run;

/* A gap with no job that is this long is taken as a pause: a person thinking, or a timer. */
#define IDLE_GAP_NS (300 * NS_PER_S)

/* A stage that ends this long after its last result was waiting for something else. */
#define LONGEST_WIND_UP_NS NS_PER_S

/* Before run_complete: leaves only the jobs that are marked, at least one, with no start-up or
 * shut-down. */
bool run_keep_jobs(Arena *arena, Run *run, const bool *is_kept);

/* One query of a complete run, as a complete run that shares its texts and plans. */
bool run_copy_query(Arena *arena, const Run *whole, uint32_t query, Run *piece);

/* The run needs at least one job. False if memory runs out. */
bool run_complete(Arena *arena, Run *run);

static inline int64_t task_executor_ns(const Task *task) {
    return task->deserialize_ns + task->run_ns + task->serialize_ns;
}

static inline int64_t task_slot_ns(const Task *task) {
    return task->release_ns - task->launch_ns;
}

/* The time that it ran its own code. */
static inline int64_t task_work_ns(const Task *task) {
    return task->has_metrics ? task->run_ns : task_slot_ns(task);
}

/* False for a killed attempt, and for one that its stage did not stay for. */
static inline bool task_holds_stage(const Run *run, const Task *task) {
    return task->is_cut_short ||
           (task->outcome != TASK_KILLED && task->end_ns <= run->stages.items[task->stage].end_ns);
}

/* From the application's start to its first job, and from its last to its end; 0 if not logged. */
static inline int64_t run_startup_ns(const Run *run) {
    return run->application_start_ns ? MAX(run->start_ns - run->application_start_ns, 0) : 0;
}

static inline int64_t run_shutdown_ns(const Run *run) {
    return MAX(run->application_end_ns - run->end_ns, 0);
}

#define FOR_STAGES(stage, run)                                                                     \
    for (const Stage *(stage) = (run)->stages.items;                                               \
         (stage) != (run)->stages.items + (run)->stages.count; (stage)++)

static inline const RunJob *stage_job(const Run *run, const Stage *stage) {
    return &run->jobs.items[stage->job];
}

/* One of those in `after`. */
static inline const Stage *stage_after(const Run *run, const Stage *stage, uint32_t index) {
    return &run->stages.items[run->links.items[stage->after.first + index]];
}

static inline const ResourceProfile *stage_profile(const Run *run, const Stage *stage) {
    return &run->profiles.items[run->operators.items[stage->op].profile];
}

/* The most of its tasks that the run had room for at one time. */
static inline uint32_t stage_slots(const Run *run, const Stage *stage) {
    return stage_profile(run, stage)->peak_slots;
}

/* Of one executor with that many cores. */
static inline uint32_t profile_slots(const ResourceProfile *profile, uint32_t cores) {
    return MIN(cores / profile->task_cores, profile->max_tasks ? profile->max_tasks : cores);
}

/* With a share of the cores that no further task fits into. */
static inline double profile_slot_cores(const ResourceProfile *profile) {
    return (double)profile->peak_cores / profile->peak_slots;
}

/* Of the main profile's largest executor; 0 where the driver runs the tasks itself. */
static inline uint32_t run_executor_cores(const Run *run) {
    return run->profiles.items[run->main_profile].executor_cores;
}

/* So many that slots look idle which were not. */
static inline bool run_lacks_many_tasks(const Run *run) {
    return run->missing_tasks > run->tasks.count / 50;
}

/* Only then does the log tell how much work there is. */
static inline bool run_is_whole(const Run *run) {
    return !run->is_cut_off && !run->has_gap && !run->open_jobs && !run->stopped_ns &&
           !run_lacks_many_tasks(run);
}

/* So busy that they changed how long the piece took. */
static inline bool run_had_company(const Run *run) {
    return run->others_part > 0.1;
}

/* When nothing but a slot was lacking for the task. */
int64_t task_ready_ns(const Run *run, const Task *task);
/* True if it was launched because its slot came free, rather than because it became ready. */
bool task_waited_for_slot(const Run *run, const Task *task);
/* Of the stages that a stage needed, the one that ended last; NO_ID if its job came later. */
uint32_t stage_cause(const Run *run, const Stage *stage);
/* The task that the stage's end waited for, or NO_ID. */
uint32_t stage_last_task(const Run *run, const Stage *stage);

static inline bool stage_holds_job(const Run *run, const Stage *stage) {
    return stage->end_ns <= run->jobs.items[stage->job].end_ns;
}

/* The steps of run_complete that have files of their own. */
bool run_assign_slots(Arena *arena, Run *run);
bool run_order_jobs(Arena *arena, Run *run);
