/* A dataflow's shape, and what is known of its costs. A quantity that is not known is NaN. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <math.h>

/* An engine's counters for one operator, summed over its copies. */
typedef struct {
    double read, written; /* from and to other operators; a row that is copied counts each time */
    double input, output; /* from and to the outside world */
} FlowRows;

typedef enum {
    KIND_UNSTATED,
    KIND_SOURCE,
    KIND_FILTER,
    KIND_MAP,
    KIND_AGGREGATE,
    KIND_JOIN,
    KIND_SINK,
    KIND_COUNT
} OperatorKind;

/* How records reach an operator's instances. */
typedef enum {
    PARTITIONING_UNSTATED,
    PARTITIONING_FORWARD,   /* instance i to instance i; else, at unequal sizes, as rebalance */
    PARTITIONING_REBALANCE, /* evenly */
    PARTITIONING_HASH,      /* by key group */
    PARTITIONING_BROADCAST, /* every record to every instance */
    PARTITIONING_CUSTOM,    /* by a rule of the user's; this and the next only in a running job */
    PARTITIONING_SINGLE,    /* all to the first instance */
    PARTITIONING_COUNT
} Partitioning;

/* What flow files call them; the first of each is NULL. */
extern const char *const operator_kind_names[KIND_COUNT];
extern const char *const partitioning_names[PARTITIONING_CUSTOM];

/* The `scales_with` of a SQL job's operators; that of any other is the id of their vertex. */
#define SCALES_WITH_ALL "all"

/* What an operator of a streaming query does. Whatever is not stated is 0. */
typedef struct {
    OperatorKind kind;
    Partitioning partitioning;
    bool runs_user_code;  /* whose cost only the user or a measurement can tell */
    bool starts_chain;    /* never shares a thread with its input */
    bool counts_records;  /* window and slide are in records of one key, not in seconds */
    double window, slide; /* a slide of 0: it tumbles */
    double keys;
    double hottest_key; /* its share of the records; the others are alike */
    uint32_t fields;    /* of what it emits */
    /* The engine gives all operators of one such name the same parallelism; or NULL. */
    const char *scales_with;
} FlowLogic;

/* What an engine's file tells of a step beyond the graph. Whatever is not stated is 0. */
typedef struct {
    bool is_action; /* of a workflow: it takes a time, whatever the records */
    bool uses_database;
    bool is_named_target;  /* its input names it, and so can send to one copy only */
    uint32_t may_pass;     /* a filter: how many steps before it do not affect what it keeps */
    double spills_past;    /* a sort: the records that a copy keeps in memory */
    double buffer_records; /* before it, in place of the flow's */
} StepTraits;

/* What runs showed beyond a cost for each record. Whatever they did not show is 0. */
typedef struct {
    double records;        /* that it had in one */
    double warm_up_cpu_s;  /* once, whatever the records */
    double warm_up_wait_s; /* once for each copy */
    double closing_part;   /* of its computing, done between its last input and its first output */
    double top_share;      /* of its records, at one copy, where they are dealt unevenly */
    double blocked_part;   /* of the run, for which a copy found no room for its output */
} StepProfile;

typedef struct {
    const char *name;
    const char *type;         /* the engine's name for its kind, or NULL */
    const char *cost_class;   /* operators of one class cost the same; or NULL */
    uint32_t parallelism;     /* 0: not known */
    uint32_t max_parallelism; /* the most copies that may be proposed; 0: not stated */
    uint32_t machine;         /* NO_ID: not placed */
    bool blocking;            /* emits nothing until its input has ended */
    bool distributes;         /* deals its records among its edges; else each edge gets them all */
    bool movable;             /* may change places with movable neighbours */
    double cost_s;       /* CPU time per input record; for a source, per record that it reads */
    double wait_s;       /* the same for time in which it needs no core */
    double selectivity;  /* records out per record in, not counting `read_first` edges */
    double records;      /* what a batch source reads */
    double rate_per_s;   /* what a streaming source reads */
    double record_bytes; /* of what it emits */
    FlowRows rows;       /* counted in a run: what a run log gives */
    FlowLogic logic;
    StepTraits traits;
    StepProfile profile;
} FlowOperator;

typedef struct {
    uint32_t from, to;
    Partitioning partitioning; /* in a running job; a query states it for each operator */
    bool read_first;           /* drained to its end before `to` touches its other inputs */
    bool is_error;             /* carries rejected records only */
    bool shuffles;             /* repartitions, so in a partitioned flow it crosses the network */
    double share;              /* of the records that `from` emits */
    double transfer_s;         /* communication cost per record */
} FlowEdge;

typedef ARRAY(FlowEdge) FlowEdges;

/* An order between two operators that is not an edge. */
typedef struct {
    uint32_t first, then;
} FlowOrder;

typedef ARRAY(FlowOrder) FlowOrders;

typedef struct {
    const char *name;
    uint32_t cores;
    double speed;   /* 2: computes twice as fast as the costs say */
    double share;   /* partitioned flows: its weight in the split of the records */
    double start_s; /* partitioned flows: when its first input comes */
    /* For a streaming query; 0: not stated. */
    uint32_t task_managers, slots; /* the slots of each */
    double memory_bytes, clock_ghz;
    double link_bytes_per_s, delay_s; /* between it and the switch, each way */
} FlowMachine;

typedef ARRAY(FlowMachine) FlowMachines;

/* Which thread sends an operator's output over the network. */
typedef enum {
    SENDING_INLINE,     /* the one that computes */
    SENDING_PER_SENDER, /* a second one for each operator */
    SENDING_PER_EDGE    /* one for each edge, all on one network */
} FlowSending;

/* An action of a workflow. Its operator takes the time that it needs for itself. The operators of
 * the flow or workflow that it calls follow that one, and are named "action/step". */
typedef struct {
    uint32_t op, end_op; /* end_op: past the last that it calls */
    uint32_t caller;     /* an action, or NO_ID */
    uint32_t follows;    /* an operator after which it runs for certain, or NO_ID */
    bool is_call;
    bool is_usual; /* successes alone lead to it from the start */
} FlowAction;

/* One operator in one run, summed over its copies. */
typedef struct {
    const char *name;
    uint32_t copies;
    double cpu_s, wait_s;
    FlowRows rows;
    /* Each of these is 0 if it was not measured. */
    double warm_up_cpu_s, warm_up_wait_s, closing_cpu_s; /* parts of the two above */
    double blocked_s, buffer_records;
    double top_read; /* by the copy that read most */
    /* In a workflow's run: */
    double call_s;   /* an action's time with all that it called */
    uint32_t caller; /* the step of the action that called it, plus 1 */
} MeasuredStep;

typedef struct {
    const char *flow_name; /* or NULL */
    uint32_t cores;        /* 0: not known */
    double elapsed_s;
    double records; /* that the flow's one source read, for a run without steps */
    ARRAY(MeasuredStep) steps;
    double compile_s, gc_s; /* the JVM's CPU time for compiling, and its pauses; or 0 */
    bool is_of_workflow;
} MeasuredRun;

typedef ARRAY(MeasuredRun) MeasuredRuns;

/* How the engine runs a streaming query. Whatever is not stated is 0. */
typedef struct {
    double watermark_interval_s; /* with one, windows are in event time */
    double checkpoint_interval_s;
    bool has_state_on_disk;
} QuerySettings;

typedef struct Flow {
    const char *name; /* or NULL */
    ARRAY(FlowOperator) operators;
    FlowEdges edges;
    FlowOrders waits;          /* `then` starts only when `first` has ended */
    FlowOrders precedences;    /* no reordering may put `then` before `first` */
    ARRAY(FlowAction) actions; /* of a workflow; each comes after its caller */
    FlowOrders hops;           /* a workflow as it is drawn; `waits` has the order that follows */
    /* If any operator is placed, these run one instance of the flow between them. If none is, each
     * runs an instance of its own on a share of the records. */
    FlowMachines machines;
    FlowSending sending;
    double network_bytes_per_s; /* 0: not known */
    double buffer_records;      /* between two copies; 0: no bound */
    double buffer_timeout_s;    /* after which a query's engine sends a buffer; 0: not stated */
    QuerySettings settings;
    IdArray placement; /* of a query: the machine of each slot; empty if the engine chooses */
    MeasuredRuns runs;
    bool is_record_of_runs; /* a run log or measured runs: it does not tell how operators connect */
} Flow;

/* What a flow file calls each FlowSending. */
extern const char *const flow_sending_names[3];
/* And where a query keeps its state, by `has_state_on_disk`. */
extern const char *const state_backend_names[2];

/* Adds an operator of which only the name is known. The pointer holds until the next one is added.
 * NULL at the limit or when memory runs out; the caller adds the place. */
FlowOperator *flow_add_operator(Arena *arena, Flow *flow, Slice name, Error *error);
/* Adds a plain edge, which is then ARRAY_LAST(flow->edges). */
bool flow_add_edge(Arena *arena, Flow *flow, uint32_t from, uint32_t to, Error *error);

/* A flow whose arrays may be changed; strings and measured steps stay the original's. */
bool flow_copy(Arena *arena, const Flow *flow, Flow *copy);
/* The first operator of that name, or NO_ID. Takes linear time. */
uint32_t flow_find(const Flow *flow, const char *name);
void flow_speed_up(FlowOperator *op, double factor);
bool flow_is_placed(const Flow *flow);
/* Whether any operator states its kind. */
bool flow_is_query(const Flow *flow);
bool flow_is_sql(const Flow *flow);

static inline FlowEdge flow_edge(uint32_t from, uint32_t to, Partitioning partitioning) {
    return (FlowEdge){from, to, partitioning, .share = NAN, .transfer_s = NAN};
}

static inline uint32_t flow_copies(const FlowOperator *op) {
    return MAX(op->parallelism, 1);
}

static inline const char *flow_noun(const Flow *flow) {
    return flow->actions.count ? "workflow" : "flow";
}

/* `value`, or `otherwise` if it is not known. */
static inline double known_or(double value, double otherwise) {
    return isnan(value) ? otherwise : value;
}
