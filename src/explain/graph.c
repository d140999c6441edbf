#include "explain/graph.h"

#include "base/limits.h"

static void measure_span(const Trace *trace, Graph *graph) {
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

static uint32_t link_of(Arena *arena, Arena *scratch, IdMap *ids, Graph *graph, Link link) {
    uint64_t key = id_pair(link.from_worker, link.to_worker);
    uint32_t id = id_map_get(ids, key);
    if (id == NO_ID) {
        id = (uint32_t)graph->links.count;
        id_map_put(scratch, ids, key, id);
        ARRAY_PUSH(arena, graph->links, link);
    }
    return id;
}

static void add_messages(Arena *arena, Arena *scratch, const Trace *trace, Graph *graph,
                         const uint32_t *message_ends) {
    IdMap link_ids = {0};
    const uint32_t *workers = trace->lane_workers.items;
    for (size_t i = 0; i < trace->messages.count; i++) {
        const Message *message = &trace->messages.items[i];
        Edge edge = {.from = message_ends[2 * i],
                     .to = message_ends[2 * i + 1],
                     .first_piece = (uint32_t)graph->pieces.count};
        if (message->send_ns < message->receive_ns) {
            edge.owner = link_of(arena, scratch, &link_ids, graph,
                                 (Link){workers[message->from_lane], workers[message->to_lane]});
            Piece piece = {.end_ns = message->receive_ns,
                           .op = NO_ID,
                           .type = message->type == ACTIVITY_CONTROL ? ACTIVITY_CONTROL
                                                                     : ACTIVITY_DATA};
            edge.piece_count = ARRAY_PUSH(arena, graph->pieces, piece);
        }
        ARRAY_PUSH(arena, graph->edges, edge);
    }
}

bool graph_build(Arena *arena, const Trace *trace, Graph *graph, Error *error) {
    *graph = (Graph){0};
    size_t activities = trace->activities.count, messages = trace->messages.count;
    if (activities + messages > LIMIT_ACTIVITIES)
        return error_set(error, "more activities and messages than the limit of %d",
                         LIMIT_ACTIVITIES);
    measure_span(trace, graph);
    Arena scratch = {0};
    uint32_t *message_ends = ARENA_NEW(&scratch, uint32_t, 2 * messages);
    /* Generous guesses: what is never written to costs no memory, and growing would copy. */
    bool built = message_ends && ARRAY_RESERVE(arena, graph->pieces, activities + 3 * messages) &&
                 ARRAY_RESERVE(arena, graph->edges, 3 * messages) &&
                 ARRAY_RESERVE(arena, graph->vertex_ns, 3 * messages) &&
                 graph_add_lanes(arena, trace, graph, message_ends);
    if (built)
        add_messages(arena, &scratch, trace, graph, message_ends);
    built = built && !scratch.exhausted && !arena->exhausted;
    arena_free(&scratch);
    return (built && graph_put_in_order(arena, graph)) || error_no_memory(error);
}
