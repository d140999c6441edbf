/* The engine's costs, and its work inside one operator. `cost` is by EngineCost. */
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

enum {
    RECORD_HEADER_BYTES = 36
};

double records_taken_per_s(const QueryOperator *op);
double text_bytes(double record_bytes, double fields);
double firing_cores(const Query *query, const double *cost, const QueryOperator *op);
/* SQL sums a window's records by key before it ships them, one slide at a time. */
bool is_summed_early(const Query *query, const QueryOperator *op);
double early_sums_per_s(const Query *query, const QueryOperator *op);
double state_cores(const Query *query, const double *cost, const QueryOperator *op, double entries);
/* On average. A window is half full. */
double state_entries(const QueryOperator *op);
double record_cost_s(const Query *query, const double *cost, const QueryOperator *op);
