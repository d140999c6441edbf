/* The activity graph (Hoffmann et al., SnailTrail, NSDI 2018), in a form that is quick to sweep.
 *
 * A vertex is a moment on a lane at which a message leaves or arrives, or waiting starts or stops.
 * An edge is a message, or a stretch of a lane without waiting, made of one piece for each
 * activity. Waiting has no edges, since no path crosses it.
 */
#pragma once

#include "model/trace.h"

/* Marks a piece that fills a gap in the trace: it is `unknown`, and no profiler counts it. */
enum {
    PIECE_GAP = ACTIVITY_TYPE_COUNT
};

typedef struct {
    int64_t end_ns;
    uint32_t op;
    uint32_t instance : 28; /* numbers the pairs of lane and operator that have processing */
    uint32_t type : 4;      /* an ActivityType, or PIECE_GAP */
} Piece;

typedef struct {
    uint32_t from, to;
    uint32_t first_piece, piece_count; /* none for a message that takes no time */
    uint32_t owner;                    /* a worker, or for a message a link */
} Edge;

typedef struct {
    uint32_t from_worker, to_worker;
} Link;

typedef ARRAY(Link) Links;

typedef struct {
    int64_t start_ns, end_ns;
    ARRAY(int64_t) vertex_ns; /* ascending; every edge leads to a higher number */
    ARRAY(Edge) edges;        /* in order of `to` */
    ARRAY(Piece) pieces;
    Links links;
    size_t instance_count;
    size_t skewed_messages; /* received before they were sent */
    int64_t largest_skew_ns;
} Graph;

bool graph_build(Arena *arena, const Trace *trace, Graph *graph, Error *error);

/* The steps of graph_build that have files of their own. Each returns false if memory runs out. */

/* Adds every lane's vertices and edges. The vertices at which message i leaves and arrives are
 * put in message_ends[2i] and [2i + 1]. */
bool graph_add_lanes(Arena *arena, const Trace *trace, Graph *graph, uint32_t *message_ends);
/* Numbers the vertices and sorts the edges as Graph describes. */
bool graph_put_in_order(Arena *arena, Graph *graph);

/* Clock skew can put a receipt before its sending. The sending is moved, not the receipt, so that
 * the receiver's wait still ends in its message. */
static inline int64_t message_send_ns(const Message *message) {
    return MIN(message->send_ns, message->receive_ns);
}
