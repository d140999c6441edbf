/* The analytic model of a query on its engine. docs/methods/model.md has its equations. */
#pragma once

#include "analysis/learned/query.h"

/* What the engine itself costs. Training fits these; all are seconds unless they say otherwise. */
typedef enum {
    COST_SOURCE,      /* to make a record */
    COST_CALL,        /* to pass one through an operator */
    COST_CHAIN_FIELD, /* to copy a field between chained operators */
    COST_SHIP,        /* to write a record to a buffer, or read it from one */
    COST_SHIP_FIELD,
    COST_SHIP_BYTE, /* beyond the fields' own bytes */
    COST_BUFFER,    /* to take a buffer in */
    COST_REMOTE_BUFFER,
    COST_REMOTE_BYTE,
    COST_WAKE,         /* of a thread that sleeps on a timer */
    COST_STATE,        /* to update a key's state */
    COST_WINDOW,       /* to put a record into one window */
    COST_FIRING,       /* to open, fire and clear one key's time window */
    COST_RESULT,       /* to emit a window's result */
    COST_OTHER_SHARE,  /* CPU time of other threads, as a share of the tasks' */
    COST_TIME_SLICE,   /* that a thread waits for each one ahead of it on a core */
    COST_BUFFER_SHARE, /* of the buffering time that the oldest record feels */
    COST_BURST_SHARE,  /* of the time to work off a burst */
    COST_LEAST_LATENCY,
    COST_FIELD, /* to compute on one field of a record, or to make it */
    COST_BYTE,  /* the same for a byte beyond the fields' own */
    COST_STATE_FIELD,
    COST_STATE_MISS,      /* of the caches in an access, for each tenfold of state above theirs */
    COST_KEPT_BYTE,       /* of a record that stays in state, which the garbage collector copies */
    COST_IDLE_CORES,      /* that a worker keeps busy whatever it runs */
    COST_LINK_SHARE,      /* that packets' headers add to the bytes on a link */
    COST_TIMESTAMP,       /* to give a record its event time */
    COST_WATERMARK_SHARE, /* of the watermarks' interval, by which a window fires late */
    COST_DISK_STATE,      /* what state on disk adds to an update */
    COST_DISK_BYTE,
    COST_DISK_FIRING,
    COST_CHECKPOINT,       /* of one instance */
    COST_CHECKPOINT_ENTRY, /* to write one entry of state to it */
    COST_SQL_SHARE,        /* of an operator's own work, that SQL's code takes */
    COST_SQL_FIELD,        /* to bring a field into SQL, or out of it */
    COST_SQL_STATE_SHARE,
    COST_COUNT,
    FIRST_OPTIONAL_COST = COST_TIMESTAMP /* from here on, only some queries pay them */
} EngineCost;

typedef struct {
    double of[COST_COUNT];
} EngineCosts;

extern const char *const engine_cost_names[COST_COUNT];
/* Where fitting starts, and what the generator aims its loads with. */
extern const EngineCosts usual_costs;

typedef struct {
    Partitioning partitioning;           /* as it comes out at this parallelism */
    uint32_t head;                       /* the first operator of its chain */
    uint32_t chain;                      /* chains are numbered from 0 */
    double cores;                        /* that it keeps busy */
    double own_utilization, utilization; /* of its busiest instance: by itself, and by its chain */
    double engine_utilization; /* the part of that which is not declared; for a chain's head */
    double imbalance;          /* the busiest instance's load over the mean */
    double buffers_per_s;
    double speed;                 /* of its slowest machine */
    double shipped_per_s, remote; /* bytes that it takes in, and their share from other workers */
    double state_cores, state_entries;
    bool follows_window;                      /* it or an operator before it has a time window */
    double buffering_s, queueing_s, window_s; /* what it adds to the latency */
    double latency_s, transit_s;              /* of its output */
    double held_s; /* the time that the sources take to fill all buffers on the way to it */
} OperatorEstimate;

typedef struct {
    OperatorEstimate *operators; /* the caller's: one for each of the query's */
    double utilization;          /* of whatever is busiest */
    double core_utilization, network_utilization;
    uint32_t
        bottleneck; /* the busiest operator; if the cores are the limit, the one that takes most */
    double doubt;   /* in the utilization: near 0 where declared waits decide it, 1 where the engine
                       does */
    uint32_t busiest_machine, busiest_worker; /* the first on that machine */
    uint32_t slots;
    double task_cores;
    double latency_s; /* with no backlog, even if it cannot keep up */
    double transit_s; /* the part of that outside of windows */
    double held_s;    /* the bottleneck's */
} Estimate;

typedef struct {
    double cores, threads; /* of the tasks */
    double state_bytes;
    double link_bytes_per_s; /* in its busier direction */
} WorkerLoad;

void estimate_query(const Query *query, const EngineCosts *costs, Estimate *estimate);
/* Of the workers `first` up to `end` together. */
WorkerLoad workers_load(const Query *query, const Estimate *estimate, uint32_t first, uint32_t end);
/* Its utilization if the engine's own work took `factor` times as long. */
double utilization_with_engine(const Query *query, const Estimate *estimate, double factor);

/* A run's latency is taken over its second half, by when a query that gets through only a share of
 * its input is behind by the rest of this time. NaN with the length. */
static inline double backlog_horizon_s(double run_length_s) {
    return 0.75 * run_length_s;
}
