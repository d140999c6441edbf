/* The plan that a query ran in the end, in no engine's terms, with what was counted at each node.
 * Nodes that only pass rows on are left out. A count that the log lacks is NaN. */
#pragma once

#include "base/common.h"

#include <math.h>

typedef enum {
    NODE_OTHER,
    NODE_SCAN,
    NODE_SHUFFLE,   /* it belongs to the stage that writes it */
    NODE_BROADCAST, /* a copy for each executor */
    NODE_SHUFFLED_JOIN,
    NODE_BROADCAST_JOIN, /* or any other that needs no shuffle */
    NODE_SORT,
    NODE_AGGREGATE,
    NODE_WINDOW,
    NODE_COALESCE,    /* merges partitions without a shuffle */
    NODE_PYTHON_ROWS, /* hands rows to Python one by one */
    NODE_WRITE
} NodeKind;

/* What decides a shuffle's number of partitions. */
typedef enum {
    SIZED_BY_SETTING,
    SIZED_BY_CODE,
    SIZED_AS_ONE /* the next node needs all rows in one place */
} ShuffleSizing;

typedef struct PlanNode {
    const char *name; /* the engine's */
    const char *text; /* short, with its keys, table or functions, but no arguments */
    const struct PlanNode *consumer, *inputs[2], *next_in_stage; /* each may be NULL */
    double rows;                                                 /* that it put out */
    double bytes;   /* of a scan's or a write's files; of an exchange's rows in memory */
    double files;   /* that a scan read, or a write wrote */
    double seconds; /* of task time in it; for a broadcast, the driver's time */
    double folders; /* of a partitioned table, that a scan read with no filter to leave any out */
    uint32_t partitions;
    uint32_t block; /* the engine's number for the code that it was compiled into, or 0 */
    uint8_t kind;   /* a NodeKind */
    uint8_t sizing; /* a ShuffleSizing */
    /* Joins: that input may be cut up in any way, if each piece meets all of the other. */
    bool may_split[2];
    bool keeps_skew;  /* even so, this release does not split a hot partition of such a join */
    bool has_no_keys; /* it compares each row with each of the other input */
} PlanNode;

static inline bool node_is_join(const PlanNode *node) {
    return node->kind == NODE_SHUFFLED_JOIN || node->kind == NODE_BROADCAST_JOIN;
}

static inline bool node_ends_stage(const PlanNode *node) {
    return node->kind == NODE_SHUFFLE || node->kind == NODE_BROADCAST;
}

/* What the planner takes a side to weigh before it runs: its files, whatever is filtered out. NaN
 * where it is more than one scan. */
static inline double node_planned_bytes(const PlanNode *exchange) {
    const PlanNode *node = exchange->inputs[0];
    while (node && node->kind == NODE_OTHER && !node->inputs[1])
        node = node->inputs[0];
    return node && node->kind == NODE_SCAN ? node->bytes : NAN;
}
