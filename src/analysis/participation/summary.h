/* Critical participation and the ordinary profile, added up by activity, worker, operator, link. */
#pragma once

#include "analysis/participation/graph.h"

typedef enum {
    BY_ACTIVITY,
    BY_WORKER,
    BY_OPERATOR,
    BY_LINK,
    BY_QUERY, /* only where operators belong to queries */
    GROUPING_COUNT
} Grouping;

const char *grouping_name(Grouping grouping);
/* GROUPING_COUNT if none has that name. */
Grouping grouping_named(const char *name);

typedef struct {
    uint32_t id;
    uint32_t lanes;       /* operators only: how many processed it */
    double cp;            /* the part of the window's critical paths that it makes up */
    double share;         /* its part of all busy time; for a link, of all time in messages */
    double cp_per_worker; /* operators only: cp of its processing, over `lanes` */
} Row;

typedef ARRAY(Row) Rows;

/* A window's rows lie together in a Rows, grouping after grouping, each with the highest cp first.
 */
typedef struct {
    int64_t start_ns, end_ns;
    int64_t waiting_ns; /* the part of `unknown` in which everything waits */
    size_t first_row[GROUPING_COUNT + 1];
} Summary;

typedef ARRAY(Summary) Summaries;

typedef struct {
    double critical_ns, busy_ns, critical_processing_ns;
    uint32_t lanes, last_lane; /* that processed it; the last plus 1 */
    bool is_listed;
} Total;

/* The totals of the window at hand. */
typedef struct {
    Arena *scratch;
    const Trace *trace;
    const Graph *graph;
    const uint32_t *operator_queries; /* or NULL */
    Total *totals[GROUPING_COUNT];
    IdArray listed[GROUPING_COUNT];
    int64_t waiting_ns;
} Tally;

/* `operator_queries` may be NULL. False if memory runs out. */
bool tally_start(Arena *scratch, const Trace *trace, const Graph *graph,
                 const uint32_t *operator_queries, size_t query_count, Tally *tally);
/* Adds what a lane does in the window, once. `piece` is under way at or just before `from_ns`. */
void tally_lane(Tally *tally, uint32_t lane, const Piece *piece, int64_t from_ns, int64_t to_ns);
/* Adds the time for which a message is under way in the window. */
void tally_message(Tally *tally, const Message *message, int64_t ns);
/* Takes a Tally. */
void tally_critical(void *context, const CriticalEdge *edge);
/* Adds time that no path crosses. */
void tally_unknown(Tally *tally, int64_t ns);
/* Appends the window's rows, fills summary->first_row, and starts the next window. */
bool tally_close_window(Tally *tally, Arena *arena, Rows *rows, Summary *summary);
