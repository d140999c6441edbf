/* A flow as a streaming query with nothing left open: every operator has a kind, a width and rates,
 * and stands after its inputs. */
#pragma once

#include "analysis/scaling/capacity.h"
#include "base/warnings.h"
#include "model/query_run.h"

enum {
    MOST_QUERY_OPERATORS = 1000,
    MOST_QUERY_EDGES = 10000,
    MOST_QUERY_WORKERS = 10000,
    BYTES_PER_FIELD = 8
};

/* What may have to be assumed. */
typedef enum {
    GUESS_KIND,
    GUESS_SELECTIVITY,
    GUESS_KEYS,
    GUESS_MATCHES,
    GUESS_FIELDS,
    GUESS_COST,
    GUESS_PARALLELISM,
    GUESS_USER_COST,
    GUESS_WAITING, /* that measured busy time needs no core */
    GUESS_SPREAD,
    GUESS_ORDER, /* that the weakest machines get the first slots */
    GUESS_COUNT
} Guess;

typedef struct {
    uint32_t from;
    double per_s;
} QueryInput;

typedef struct {
    const char *name;
    uint32_t id;                           /* in the flow */
    FlowLogic logic;                       /* a tumbling window's slide is its length */
    uint32_t parallelism, max_parallelism; /* 0: no bound */
    double cost_s, wait_s, record_bytes;
    double in_per_s, out_per_s;
    double fields_in, bytes_in;
    const QueryInput *inputs;
    uint32_t input_count;
    uint32_t depth; /* 0 for a source */
    bool has_readers;
    uint32_t guesses;         /* a bit for each */
    const Capacity *measured; /* or NULL; it then overrules the model's own costs */
} QueryOperator;

typedef struct {
    double delay_s;
    double slots_before; /* the share of all slots that the workers before it have */
} QueryWorker;

typedef struct {
    const Vocabulary *vocabulary; /* of the engine that runs it */
    QueryOperator *operators;
    uint32_t count;
    /* Each has cores and workers. Without a placement the weakest come first, since it may be they
     * that get the operators with few instances. */
    FlowMachines machines;
    uint32_t workers;
    const QueryWorker *worker_list; /* and one past the last */
    bool has_unlike_slots;
    double cores, slowest_speed;
    IdArray slot_workers; /* where the placement is known: the worker of each slot */
    IdArray slot_machines;
    double rate_per_s; /* of all sources */
    bool is_measured, is_sql;
    QuerySettings settings;
    LatencyKind latency_kind; /* that is to be estimated */
    double buffer_timeout_s, network_bytes_per_s;
} Query;

/* The flow's sources have rates and its machines cores. What else is missing is assumed. The caller
 * adds the place to an error. */
bool query_of_flow(Arena *arena, const Flow *flow, const Vocabulary *vocabulary, Query *query,
                   Error *error);
/* Copies them, and drops any placement. */
bool query_set_machines(Arena *arena, Query *query, FlowMachines machines, Error *error);
void query_list_assumptions(Arena *arena, const Flow *flow, const Query *query, Warnings *warnings);

/* The same for queries that differ only in names, parallelism, rate and machines. */
const char *query_fingerprint(Arena *arena, const Query *query);

/* Instance i of every operator runs in slot i. Without a placement, each worker gets a run of
 * the query's `slots`, in proportion to its own. This counts the instances in workers `first` up to
 * `end`. */
uint32_t query_instances_in(const Query *query, uint32_t slots, uint32_t parallelism,
                            uint32_t first, uint32_t end);

/* Of the machines that an operator's instances are on, or may be on. */
double query_least_speed(const Query *query, uint32_t parallelism);

uint32_t query_instances(const Query *query);
uint32_t query_slots(const Query *query);
/* No worker from this one on has a slot of the query. */
uint32_t query_workers_reached(const Query *query);
/* For qsort: by what each of their workers can compute, and then by their links. */
int machines_compare_power(const void *left, const void *right);
/* Infinite unless each machine states its own. */
double machines_slots(const FlowMachines *machines);

/* The different keys that so many of an operator's records have. */
double keys_among(const FlowLogic *logic, double records);

static inline double machine_link_bytes_per_s(const FlowMachine *machine) {
    return machine->link_bytes_per_s > 0 ? machine->link_bytes_per_s : INFINITY;
}

static inline bool has_time_window(const QueryOperator *op) {
    return op->logic.window > 0 && !op->logic.counts_records;
}

/* The windows that a record falls into. */
static inline double window_overlap(const QueryOperator *op) {
    return op->logic.window > 0 ? op->logic.window / op->logic.slide : 0;
}
