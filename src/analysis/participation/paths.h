/* Counts the paths into one moment, and weighs the edges on them.
 *
 * A pass backwards in time meets only what leads to that moment, and counts the paths from each
 * vertex to it. A pass forwards then splits a total weight of 1 among the edges that it met, in
 * proportion to those counts.
 */
#pragma once

#include "analysis/participation/components.h"
#include "analysis/participation/graph.h"
#include "analysis/participation/path_count.h"
#include "base/heap.h"

/* How many of a lane's pieces and message ends lie before the time at hand, which only goes back.
 */
typedef struct {
    uint32_t pieces, ends;
    uint32_t place; /* in `present`, plus 1; or 0 */
} LaneCursor;

typedef struct {
    int64_t time_ns;
    PathCount paths;
    double weight;
} PathVertex;

typedef struct {
    uint32_t from, to;
    uint32_t owner; /* a lane or a message */
    uint32_t piece; /* of the lane, at the edge's start; NO_ID for a message */
} PathEdge;

typedef struct {
    uint32_t lane, vertex;
} PresentLane;

/* It serves one moment after another, each no later than the start of the paths before. */
typedef struct {
    Arena *scratch;
    const Graph *graph;
    LaneCursor *cursors;
    ARRAY(PathVertex) vertices;
    ARRAY(PathEdge) edges;
    uint32_t earlier_vertices;
    Heap open_edges; /* whose start is still to come, the latest first */
    /* The lanes with a vertex at the time at hand, and their messages that take no time. */
    ARRAY(PresentLane) present;
    Components components;
    IdArray closing; /* the edges that start then */
} Paths;

typedef void EdgeVisitor(void *context, const CriticalEdge *edge);

/* False if memory runs out. */
bool paths_start(Arena *scratch, const Graph *graph, Paths *paths);

/* The lane's piece that is under way just before that time. */
const Piece *paths_piece_before(Paths *paths, uint32_t lane, int64_t time_ns);

/* These lanes and messages, at least one, are under way just before `end_ns`. Follows them back as
 * far as any path goes, but not past `start_ns`, and returns that time. Visits the edges of the
 * paths that go so far, each after those that lead into it. */
int64_t paths_weigh(Paths *paths, int64_t start_ns, int64_t end_ns, IdArray lanes, IdArray messages,
                    EdgeVisitor *visit, void *context);
