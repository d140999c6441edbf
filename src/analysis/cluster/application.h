/* What a batch run asks of a cluster, and what its tasks cost, apart from the hosts and the company
 * that it had. docs/methods/cluster.md gives the rules and their reasons. */
#pragma once

#include "analysis/replay/workload.h"
#include "model/cluster.h"

/* What a scheduler hands out. */
typedef struct {
    double slots, bytes;
} Allotment;

/* Times are those on a whole core of speed 1. */
typedef struct {
    float launch_ns;       /* of each task, beside its own code */
    float first_ns;        /* more, for a slot's first task of the stage */
    float pace;            /* the mean of its tasks' */
    float computing;       /* the part of its time that goes with a core's speed */
    float least_computing; /* the part that the log shows on a core */
} StageCosts;

typedef struct {
    const Run *run;
    const char *source;
    Replay replay;
    Workload workload;
    Allotment executor, driver; /* a driver outside the cluster asks for nothing */
    uint32_t executor_slots, max_executors;
    Allocation rules;
    bool is_elastic; /* under dynamic allocation */
    bool is_greedy;  /* it takes all the executors that there is room for */
    /* From here on, recorded_measure and application_price fill them in. */
    float *paces;                       /* by task: speed times the part of a core that it had */
    double recorded_link_bytes_per_s;   /* a slot's share; NaN if that is not known */
    double start_ns, start_pace;        /* of an executor, from its grant to its first task */
    double start_cpu_ns, start_wait_ns; /* the same in two parts */
    double cold_ns;                     /* more, for the first tasks of a new executor */
    StageCosts *stages;
} Application;

/* These return false if memory runs out. */
bool application_start(Arena *arena, const Run *run, Application *application);
/* The most of their share of a core that one stage's tasks were on it; 0 if the log does not say.
 */
double application_cpu_ceiling(const Application *application, double speed);
/* `ceiling` is the highest of all applications on its hosts. */
bool application_price(Arena *arena, Application *application, double speed, double ceiling);

/* A run of so many equal tasks side by side, which stands for a batch flow. */
const Run *run_of_threads(Arena *arena, const char *name, uint32_t threads, double time_s,
                          double cpu_s);

static inline int64_t run_arrival_ns(const Run *run) {
    return run->start_ns - run_startup_ns(run);
}

static inline int64_t run_departure_ns(const Run *run) {
    return run->end_ns + run_shutdown_ns(run);
}
