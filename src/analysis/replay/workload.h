/* What a run's tasks spent their time on, in the parts that change differently with the cluster
 * and the data. docs/methods/replay.md gives the rules and their reasons. */
#pragma once

#include "analysis/replay/replay.h"

/* Of a heap, what the engine keeps for itself. */
#define RESERVED_HEAP_BYTES (300 * 0x1p20)

/* The cluster and the data of a prediction, or of the run itself. */
typedef struct {
    double data_scale, slots, executors, hosts;
} RunSize;

typedef struct {
    /* Warm-up: a slot that has done u tasks' work has lost first_task_ns + warm_up_ns * u^0.25. */
    double first_task_ns, warm_up_ns;
    uint32_t slots_used;
    uint32_t tasks;        /* first attempts */
    double records, bytes; /* that these read */
    bool is_bounded;       /* it follows an aggregate or a sharp filter, so it may not grow */
    bool is_chore;         /* such as finding a schema, which does not grow */
    /* A stage that reads a cache. */
    uint32_t maker; /* the stage that cut its partitions; else NO_ID */
    double hit_part, hit_ns, miss_ns;
    double cache_bytes; /* of all its partitions; 0 if it reads none */
    bool is_miss_guessed;
} StageLoad;

typedef struct {
    const Replay *replay;
    RunSize own;
    StageLoad *stages;
    double *steady_ns;   /* by task: its own code's time, less warm-up and waits for a shuffle */
    double *fetch_ns;    /* by task: those waits */
    double memory_bytes; /* for one slot's data */
} Workload;

/* False if memory runs out. */
bool workload_measure(Arena *arena, const Replay *replay, Workload *workload);
/* How many times as much data the first had. */
double workload_data_ratio(const Workload *first, const Workload *second);
/* Makes a stage's own code `factor` times as fast. */
void workload_speed_up(Workload *workload, uint32_t stage, double factor);

static inline const Settings *stage_settings(const Run *run, const Stage *stage) {
    const Settings *own = stage_job(run, stage)->settings;
    return own ? own : &run->settings;
}

/* Of the process that runs the tasks. */
static inline SettingId task_heap_setting(const Run *run) {
    return run_executor_cores(run) ? SETTING_EXECUTOR_HEAP : SETTING_DRIVER_HEAP;
}

/* warm_up.c */
enum {
    WARM_UP_WAVES = 16 /* later ones may differ for other reasons */
};

/* What a slot loses between having done `from` and `to` tasks' work, in units of warm_up_ns. */
double warm_up_between(double from, double to);
/* Takes the warm-up out of steady_ns. False if memory runs out. */
bool warm_up_measure(Arena *scratch, Workload *workload);

/* cache.c */
bool cache_measure(Arena *scratch, Workload *workload);
/* The factor on the work of a stage that reads a cache. */
double cache_factor(const Workload *workload, const StageLoad *load, RunSize size);

/* partitions.c */
typedef struct {
    double tasks;
    double task_bytes; /* the size that its input was cut to, if it is cut anew; else 0 */
} StageCut;

/* How the engine would cut the stage's input up. */
StageCut partition_stage(const Workload *workload, uint32_t id, RunSize size);
/* Whether a table that one of the stage's joins had broadcast would be too large for that. */
bool outgrows_broadcast(const Run *run, const Stage *stage, double data_scale);
/* The factor on the work of a task that spills. */
double stage_spill_cost(const Run *run, const Stage *stage);

/* locality.c: the factors on a stage's time, from slots that stand idle while its tasks wait for
 * others. */
typedef struct {
    double likely, worst;
} LocalityLoss;

LocalityLoss locality_loss(const Workload *workload, uint32_t id, RunSize size, double task_ns);
