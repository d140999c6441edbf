/* Cuts each lane into pieces. Where activities overlap, the one that started last owns the time. A
 * gap is waiting if a message ends it, or if the lane does nothing afterwards; any other gap is
 * unknown, and paths cross it. */
#include "analysis/participation/graph_build.h"

#include "analysis/participation/lane.h"
#include "base/limits.h"
#include "base/threads.h"

void graph_measure_span(const Trace *trace, Graph *graph) {
    int64_t start_ns = INT64_MAX, end_ns = INT64_MIN;
    for (size_t i = 0; i < trace->activities.count; i++) {
        start_ns = MIN(start_ns, trace->activities.items[i].start_ns);
        end_ns = MAX(end_ns, trace->activities.items[i].end_ns);
    }
    for (size_t i = 0; i < trace->messages.count; i++) {
        const Message *message = &trace->messages.items[i];
        start_ns = MIN(start_ns, message_send_ns(message));
        end_ns = MAX(end_ns, message->receive_ns);
        int64_t skew_ns = message->send_ns - message->receive_ns;
        graph->skewed_messages += skew_ns > 0;
        graph->largest_skew_ns = MAX(graph->largest_skew_ns, skew_ns);
    }
    if (start_ns <= end_ns) {
        graph->start_ns = start_ns;
        graph->end_ns = end_ns;
    }
}

static bool list_links(Arena *arena, const Trace *trace, Graph *graph) {
    size_t workers = graph->worker_count = names_count(&trace->workers);
    if (workers * workers <= trace->messages.count)
        graph->link_table = ids_new(arena, workers * workers);
    for (size_t i = 0; i < trace->messages.count && !arena->exhausted; i++) {
        const Message *message = &trace->messages.items[i];
        if (graph_link_of(graph, message) != NO_ID || message->send_ns >= message->receive_ns)
            continue;
        Link link = {graph->lane_workers[message->from_lane],
                     graph->lane_workers[message->to_lane]};
        uint32_t id = (uint32_t)graph->links.count;
        if (graph->link_table)
            graph->link_table[link.to_worker * workers + link.from_worker] = id;
        else
            id_map_put(arena, &graph->link_ids, id_pair(link.from_worker, link.to_worker), id);
        ARRAY_PUSH(arena, graph->links, link);
    }
    return !arena->exhausted;
}

/* The next piece of a lane that has no work. `wait` is the waiting activity, or NULL in a gap. Once
 * its message has come, the rest of a wait is the time that it takes to wake up, and a path must be
 * able to cross that. */
static inline Piece idle_piece(Lane *lane, const Activity *wait, int64_t until_ns) {
    for (; lane->next_end->key <= lane->now_ns; lane->next_end++)
        if (lane->next_end->id & END_IS_RECEIPT)
            lane->last_receipt_ns = lane->next_end->key;
    until_ns = MIN(until_ns, lane->next_end->key);
    bool is_waiting =
        until_ns > lane->active_until_ns || (wait && lane->last_receipt_ns <= wait->start_ns);
    for (const Keyed *end = lane->next_end; end->key == until_ns; end++)
        is_waiting |= end->id & END_IS_RECEIPT;
    return (Piece){until_ns, PIECE_NO_OP, is_waiting ? ACTIVITY_WAITING : PIECE_GAP};
}

/* Waits that follow each other are one. */
static inline Piece *add_piece(Piece *last, Piece piece) {
    last += (last->type != ACTIVITY_WAITING) | (piece.type != ACTIVITY_WAITING);
    *last = piece;
    return last;
}

/* Returns the last piece. */
static Piece *cut_lane(Arena *scratch, const Activity *activities, Lane *lane, int64_t end_ns,
                       Piece *last) {
    *last = (Piece){lane->now_ns, PIECE_NO_OP, ACTIVITY_WAITING};
    while (lane->now_ns < lane->active_until_ns) {
        int64_t until_ns = end_ns;
        const Activity *owner = lane_owner(scratch, activities, lane, &until_ns);
        Piece piece = owner && owner->type != ACTIVITY_WAITING
                          ? (Piece){until_ns, owner->op & PIECE_NO_OP, owner->type}
                          : idle_piece(lane, owner, until_ns);
        last = add_piece(last, piece);
        lane->now_ns = piece.end_ns;
    }
    return add_piece(last, (Piece){INT64_MAX, PIECE_NO_OP, ACTIVITY_WAITING});
}

/* A piece ends at an activity's start or end, or at a message's. What is never written to costs no
 * memory. */
static size_t most_pieces(const Lane *lanes, size_t first, size_t end) {
    size_t count = 0;
    for (const Lane *lane = lanes + first; lane < lanes + end; lane++)
        count += 2 * (size_t)(lane->last_activity - lane->next_activity) + lane->end_count + 3;
    return count;
}

typedef struct {
    const Trace *trace;
    const Lane *lanes;
    Graph *graph;
    Piece *pieces;
} Cutter;

static bool cut_lanes(void *context, size_t first, size_t end) {
    const Cutter *cutter = context;
    Arena scratch = {0};
    IdArray open = {0};
    Piece *pieces = cutter->pieces + most_pieces(cutter->lanes, 0, first);
    for (size_t i = first; i < end && !scratch.exhausted; i++) {
        Lane lane = cutter->lanes[i];
        lane.open = (IdArray){open.items, 0, open.capacity};
        Piece *last = cut_lane(&scratch, cutter->trace->activities.items, &lane,
                               cutter->graph->end_ns, pieces);
        cutter->graph->lanes[i] = (GraphLane){pieces, cutter->lanes[i].next_end,
                                              (uint32_t)(last + 1 - pieces), lane.end_count};
        pieces = last + 1;
        open = lane.open;
    }
    bool is_cut = !scratch.exhausted;
    arena_free(&scratch);
    return is_cut;
}

bool graph_build(Arena *arena, const Trace *trace, unsigned threads, Graph *graph, Error *error) {
    size_t count = trace->lane_workers.count;
    *graph = (Graph){.lanes = ARENA_NEW(arena, GraphLane, count),
                     .lane_count = count,
                     .messages = trace->messages.items,
                     .lane_workers = trace->lane_workers.items};
    if (trace->activities.count + trace->messages.count > LIMIT_ACTIVITIES)
        return error_set(error, "more activities and messages than the limit of %d",
                         LIMIT_ACTIVITIES);
    graph_measure_span(trace, graph);
    Lane *lanes = lanes_prepare(arena, trace, graph->start_ns, threads);
    if (!lanes)
        return error_no_memory(error);
    Cutter cutter = {trace, lanes, graph,
                     arena_resize(arena, NULL, most_pieces(lanes, 0, count), sizeof(Piece))};
    bool built = list_links(arena, trace, graph) && run_shared(count, threads, cut_lanes, &cutter);
    arena_release(arena, lanes);
    return built || error_no_memory(error);
}
