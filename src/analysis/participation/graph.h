/* The activity graph (Hoffmann et al., SnailTrail, NSDI 2018), lane by lane.
 *
 * A vertex is a moment on a lane at which a message leaves or arrives, or waiting starts or stops.
 * An edge is a message, or a stretch of a lane without waiting. Few of them lead to a window's end,
 * so neither is stored: a sweep finds those that do from a lane's pieces and message ends.
 */
#pragma once

#include "base/sort.h"
#include "model/trace.h"

enum {
    PIECE_GAP = ACTIVITY_TYPE_COUNT, /* it is `unknown`, and no profiler counts it */
    PIECE_NO_OP = 0xFFFFFF           /* what is left of NO_ID */
};

/* It starts where the one before it ends. Fresh memory is much of the analysis's cost, so pieces
 * are packed. */
#pragma pack(push, 4)
typedef struct {
    int64_t end_ns;
    uint32_t op : 24;  /* or PIECE_NO_OP */
    uint32_t type : 8; /* an ActivityType, or PIECE_GAP */
} Piece;
#pragma pack(pop)

/* A message's end on a lane is a Keyed: its time, and its message's index above these flags. */
enum {
    END_IS_RECEIPT = 1,
    END_IS_INSTANT = 2, /* the message takes no time */
    END_FLAG_BITS = 2
};

typedef struct {
    const Piece *pieces; /* they cover all time; the first and the last are waits */
    const Keyed *ends;   /* by time; one at INT64_MAX follows them */
    uint32_t piece_count, end_count;
} GraphLane;

typedef struct {
    uint32_t from_worker, to_worker;
} Link;

typedef ARRAY(Link) Links;

typedef struct {
    int64_t start_ns, end_ns;
    GraphLane *lanes;
    size_t lane_count;
    const Message *messages; /* the trace's */
    const uint32_t *lane_workers;

    Links links; /* of the messages that take time */
    IdMap link_ids;
    uint32_t *link_table; /* the same by sender and receiver, where workers are few; or NULL */
    size_t worker_count;

    size_t skewed_messages; /* received before they were sent */
    int64_t largest_skew_ns;
} Graph;

/* Clock skew can put a receipt before its sending. The sending is moved, not the receipt, so that
 * the receiver's wait still ends in its message. */
static inline int64_t message_send_ns(const Message *message) {
    return MIN(message->send_ns, message->receive_ns);
}

static inline ActivityType message_type(const Message *message) {
    return message->type == ACTIVITY_CONTROL ? ACTIVITY_CONTROL : ACTIVITY_DATA;
}

static inline uint32_t graph_link_of(const Graph *graph, const Message *message) {
    uint32_t from = graph->lane_workers[message->from_lane];
    uint32_t to = graph->lane_workers[message->to_lane];
    return graph->link_table ? graph->link_table[to * graph->worker_count + from]
                             : id_map_get(&graph->link_ids, id_pair(from, to));
}

/* An edge that paths cross, cut to the time in which they do. */
typedef struct {
    int64_t start_ns, end_ns;
    double weight;      /* the part of all paths that cross it */
    const Piece *piece; /* at its start; NULL for a message */
    uint32_t owner;     /* a lane or a message */
    uint32_t from, to;  /* vertices */
} CriticalEdge;
