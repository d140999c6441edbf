#include "analysis/participation/paths.h"

enum {
    END_VERTEX,
    START_VERTEX /* all that is at or before the window's start */
};

bool paths_start(Arena *scratch, const Graph *graph, Paths *paths) {
    *paths = (Paths){scratch, graph, .cursors = ARENA_NEW(scratch, LaneCursor, graph->lane_count)};
    for (size_t i = 0; paths->cursors && i < graph->lane_count; i++)
        paths->cursors[i] = (LaneCursor){graph->lanes[i].piece_count, graph->lanes[i].end_count, 0};
    return paths->cursors;
}

static inline int64_t time_at(const void *items, size_t size, uint32_t index) {
    int64_t time_ns;
    memcpy(&time_ns, (const char *)items + index * size, sizeof time_ns);
    return time_ns;
}

/* Of `count` structs that begin with a time, in order. It is quickest if nearly all are before. */
static inline uint32_t count_before(const void *items, size_t size, uint32_t count,
                                    int64_t time_ns) {
    uint32_t step = 1;
    for (; count >= step && time_at(items, size, count - step) >= time_ns; step *= 2)
        count -= step;
    while (step /= 2)
        count -= count >= step && time_at(items, size, count - step) >= time_ns ? step : 0;
    return count;
}

const Piece *paths_piece_before(Paths *paths, uint32_t lane, int64_t time_ns) {
    const Piece *pieces = paths->graph->lanes[lane].pieces;
    uint32_t *count = &paths->cursors[lane].pieces;
    *count = count_before(pieces, sizeof *pieces, *count, time_ns);
    return pieces + *count;
}

/* The lane's first message end at or after that time. */
static inline const Keyed *seek_ends(Paths *paths, uint32_t lane, int64_t time_ns) {
    const Keyed *ends = paths->graph->lanes[lane].ends;
    uint32_t *count = &paths->cursors[lane].ends;
    *count = count_before(ends, sizeof *ends, *count, time_ns);
    return ends + *count;
}

static inline void open_edge(Paths *paths, PathEdge edge, int64_t from_ns) {
    PathVertex *start = &paths->vertices.items[START_VERTEX];
    if (!ARRAY_PUSH(paths->scratch, paths->edges, edge))
        return;
    if (from_ns > start->time_ns)
        heap_push(paths->scratch, &paths->open_edges, -from_ns, (uint32_t)paths->edges.count - 1);
    else
        path_count_add(&start->paths, paths->vertices.items[edge.to].paths);
}

static inline void open_message(Paths *paths, uint32_t message, uint32_t to) {
    open_edge(paths, (PathEdge){START_VERTEX, to, message, NO_ID},
              paths->graph->messages[message].send_ns);
}

/* The stretch reaches back to a wait or a message's end. The lane's ends are at the vertex. */
static inline void open_stretch(Paths *paths, uint32_t id, uint32_t to) {
    const GraphLane *lane = &paths->graph->lanes[id];
    const Piece *piece = paths_piece_before(paths, id, paths->vertices.items[to].time_ns);
    if (piece->type == ACTIVITY_WAITING)
        return;
    int64_t from_ns = paths->vertices.items[START_VERTEX].time_ns;
    if (paths->cursors[id].ends)
        from_ns = MAX(from_ns, lane->ends[paths->cursors[id].ends - 1].key);
    while (piece[-1].end_ns > from_ns && piece[-1].type != ACTIVITY_WAITING)
        piece--;
    open_edge(paths, (PathEdge){START_VERTEX, to, id, (uint32_t)(piece - lane->pieces)},
              MAX(from_ns, piece[-1].end_ns));
}

/* The lane's place among those present, or NO_ID if memory runs out. */
static inline uint32_t make_present(Paths *paths, uint32_t lane, int64_t time_ns) {
    uint32_t *place = &paths->cursors[lane].place;
    if (!*place && ARRAY_PUSH(paths->scratch, paths->vertices, (PathVertex){.time_ns = time_ns}) &&
        ARRAY_PUSH(paths->scratch, paths->present,
                   (PresentLane){lane, (uint32_t)paths->vertices.count - 1}))
        *place = (uint32_t)paths->present.count;
    return *place - 1;
}

static inline void close_edge(Paths *paths, PathEdge *edge, uint32_t from) {
    PathVertex *vertices = paths->vertices.items;
    edge->from = from;
    path_count_add(&vertices[from].paths, vertices[edge->to].paths);
}

static inline uint32_t sender_of(const Paths *paths, const Keyed *end) {
    return paths->graph->messages[end->id >> END_FLAG_BITS].from_lane;
}

static inline bool is_instant_receipt(const Keyed *end) {
    return (end->id & END_IS_RECEIPT) && (end->id & END_IS_INSTANT);
}

/* All paths from the lane's vertex are counted: goes on along the edges into it. */
static void follow_lane(Paths *paths, PresentLane present, int64_t time_ns) {
    const Keyed *end = paths->graph->lanes[present.lane].ends + paths->cursors[present.lane].ends;
    for (; end->key == time_ns; end++) {
        uint32_t message = end->id >> END_FLAG_BITS;
        if (is_instant_receipt(end)) {
            uint32_t place = paths->cursors[sender_of(paths, end)].place - 1;
            uint32_t from = paths->present.items[place].vertex;
            if (from != present.vertex && ARRAY_PUSH(paths->scratch, paths->edges,
                                                     (PathEdge){0, present.vertex, message, NO_ID}))
                close_edge(paths, &ARRAY_LAST(paths->edges), from);
        } else if (end->id & END_IS_RECEIPT) {
            open_message(paths, message, present.vertex);
        }
    }
    open_stretch(paths, present.lane, present.vertex);
}

/* Adds the senders of messages that take no time to the lanes present. */
static void gather_senders(Paths *paths, int64_t time_ns) {
    Components *components = &paths->components;
    components->nodes.count = components->targets.count = 0;
    for (size_t i = 0; i < paths->present.count; i++) {
        uint32_t first = (uint32_t)components->targets.count;
        for (const Keyed *end = seek_ends(paths, paths->present.items[i].lane, time_ns);
             end->key == time_ns; end++)
            if (is_instant_receipt(end))
                ARRAY_PUSH(paths->scratch, components->targets,
                           make_present(paths, sender_of(paths, end), time_ns));
        ARRAY_PUSH(paths->scratch, components->nodes,
                   (ComponentNode){.next_target = first,
                                   .last_target = (uint32_t)components->targets.count});
    }
}

/* Time cannot order the ends of messages that take none. A receiver must go before its senders, and
 * lanes that they join in a cycle share one vertex. */
static bool order_present(Paths *paths) {
    const Components *components = &paths->components;
    if (!components_find(paths->scratch, &paths->components))
        return false;
    const uint32_t *members = components->members.items;
    PresentLane *present = paths->present.items;
    for (size_t i = 0, at = 0; i < components->component_ends.count; i++)
        while (++at < components->component_ends.items[i])
            present[members[at]].vertex = present[members[at - 1]].vertex;
    return true;
}

static inline uint32_t lane_at_start(const Paths *paths, const PathEdge *edge) {
    return edge->piece == NO_ID ? paths->graph->messages[edge->owner].from_lane : edge->owner;
}

/* Passes the latest time at which open edges start. Returns the paths along them. */
static PathCount step_back(Paths *paths, int64_t time_ns) {
    Heap *open = &paths->open_edges;
    PathCount along = {0};
    paths->present.count = paths->closing.count = 0;
    while (open->count && open->items[0].key == -time_ns) {
        uint32_t id = heap_pop(open).id;
        make_present(paths, lane_at_start(paths, &paths->edges.items[id]), time_ns);
        ARRAY_PUSH(paths->scratch, paths->closing, id);
    }
    gather_senders(paths, time_ns);
    bool needs_order = paths->components.targets.count > 0;
    if (paths->scratch->exhausted || (needs_order && !order_present(paths)))
        return along;
    const PresentLane *present = paths->present.items;
    for (size_t i = 0; i < paths->closing.count; i++) {
        PathEdge *edge = &paths->edges.items[paths->closing.items[i]];
        close_edge(paths, edge,
                   present[paths->cursors[lane_at_start(paths, edge)].place - 1].vertex);
        path_count_add(&along, paths->vertices.items[edge->to].paths);
    }
    for (size_t i = paths->present.count; i-- > 0;)
        follow_lane(paths, present[needs_order ? paths->components.members.items[i] : i], time_ns);
    for (size_t i = 0; i < paths->present.count; i++)
        paths->cursors[present[i].lane].place = 0;
    return along;
}

static void weigh_edges(Paths *paths, PathVertex start, EdgeVisitor *visit, void *context) {
    for (size_t i = paths->edges.count; i-- > 0;) {
        PathEdge edge = paths->edges.items[i];
        const PathVertex *from = &paths->vertices.items[edge.from];
        PathVertex *to = &paths->vertices.items[edge.to];
        from = from->time_ns == start.time_ns ? &start : from;
        if (from->weight == 0 || to->time_ns == start.time_ns)
            continue;
        double weight = from->weight * path_count_fraction(to->paths, from->paths);
        /* Arithmetic on numbers near the smallest double is slow, and they change no result. */
        if (weight < 0x1p-200)
            continue;
        to->weight += weight;
        const Piece *piece =
            edge.piece == NO_ID ? NULL : paths->graph->lanes[edge.owner].pieces + edge.piece;
        visit(context, &(CriticalEdge){from->time_ns, to->time_ns, weight, piece, edge.owner,
                                       paths->earlier_vertices + edge.from,
                                       paths->earlier_vertices + edge.to});
    }
}

int64_t paths_weigh(Paths *paths, int64_t start_ns, int64_t end_ns, IdArray lanes, IdArray messages,
                    EdgeVisitor *visit, void *context) {
    Arena *scratch = paths->scratch;
    paths->earlier_vertices += (uint32_t)paths->vertices.count;
    paths->vertices.count = paths->edges.count = 0;
    if (!ARRAY_PUSH(scratch, paths->vertices, (PathVertex){end_ns, ONE_PATH, 0}) ||
        !ARRAY_PUSH(scratch, paths->vertices, (PathVertex){.time_ns = start_ns}))
        return start_ns;
    for (size_t i = 0; i < lanes.count; i++) {
        seek_ends(paths, lanes.items[i], end_ns);
        open_stretch(paths, lanes.items[i], END_VERTEX);
    }
    for (size_t i = 0; i < messages.count; i++)
        open_message(paths, messages.items[i], END_VERTEX);
    PathVertex start = {0};
    while (paths->open_edges.count && !scratch->exhausted) {
        start.time_ns = -paths->open_edges.items[0].key;
        start.paths = step_back(paths, start.time_ns);
    }
    if (scratch->exhausted)
        return start_ns;
    if (paths->vertices.items[START_VERTEX].paths.mantissa > 0)
        start = paths->vertices.items[START_VERTEX];
    start.weight = 1;
    weigh_edges(paths, start, visit, context);
    return start.time_ns;
}
