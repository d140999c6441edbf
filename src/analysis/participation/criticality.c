#include "analysis/participation/criticality.h"

#include "analysis/participation/graph_build.h"
#include "analysis/participation/run_trace.h"

typedef struct {
    Arena *arena;
    Criticality *criticality;
} EdgeList;

static void keep_edge(void *context, const CriticalEdge *edge) {
    const EdgeList *list = context;
    ARRAY_PUSH(list->arena, list->criticality->edges, *edge);
}

bool criticality_list_edges(Arena *arena, Criticality *criticality) {
    return participation_visit_edges(&criticality->graph, criticality->start_ns,
                                     criticality->end_ns, keep_edge,
                                     &(EdgeList){arena, criticality}) &&
           SORT_INTERVALS(arena, criticality->edges);
}

static bool index_edges(Arena *arena, Criticality *criticality) {
    criticality->message_edges = ids_new(arena, criticality->trace.messages.count);
    criticality->first_edges = ids_new(arena, criticality->graph.lane_count);
    criticality->next_edges = ids_new(arena, criticality->edges.count);
    if (arena->exhausted)
        return false;
    for (uint32_t id = (uint32_t)criticality->edges.count; id-- > 0;) {
        const CriticalEdge *edge = &criticality->edges.items[id];
        uint32_t *first =
            &(edge->piece ? criticality->first_edges : criticality->message_edges)[edge->owner];
        criticality->next_edges[id] = *first;
        *first = id;
    }
    return true;
}

bool criticality_find(Arena *arena, const Job *job, Criticality *criticality, Error *error) {
    *criticality = (Criticality){0};
    const Run *run = job->run;
    Graph *graph = &criticality->graph;
    if (!run)
        criticality->trace = *job->trace;
    else if (!run_to_trace(arena, run, &criticality->trace, error))
        return false;
    if (!graph_build(arena, &criticality->trace, 1, graph, error))
        return false;
    criticality->start_ns = run ? run->start_ns : graph->start_ns;
    criticality->end_ns = run ? run->end_ns : graph->end_ns;
    return (criticality_list_edges(arena, criticality) && index_edges(arena, criticality)) ||
           error_no_memory(error);
}

/* Of a lane, from a piece that starts no later than `part`. Returns where to go on. */
static const Piece *visit_pieces(CriticalEdge part,
                                 void (*visit)(void *context, const Stretch *stretch),
                                 void *context) {
    const Piece *piece = part.piece;
    for (int64_t now_ns = part.start_ns; now_ns < part.end_ns; now_ns = piece->end_ns) {
        while (piece->end_ns <= now_ns)
            piece++;
        if (piece->type != ACTIVITY_WAITING)
            visit(context,
                  &(Stretch){.start_ns = now_ns,
                             .end_ns = MIN(piece->end_ns, part.end_ns),
                             .lane = part.owner,
                             .op = piece->op == PIECE_NO_OP ? NO_ID : piece->op,
                             .type = piece->type == PIECE_GAP ? ACTIVITY_UNKNOWN : piece->type,
                             .is_gap = piece->type == PIECE_GAP,
                             .weight = MIN(part.weight, 1)});
    }
    return piece;
}

void criticality_visit_edge(const Criticality *criticality, size_t id,
                            void (*visit)(void *context, const Stretch *stretch), void *context) {
    const CriticalEdge *edge = &criticality->edges.items[id];
    if (edge->piece) {
        visit_pieces(*edge, visit, context);
    } else if (edge->start_ns < edge->end_ns) {
        const Message *message = &criticality->graph.messages[edge->owner];
        visit(context,
              &(Stretch){edge->start_ns, edge->end_ns, graph_link_of(&criticality->graph, message),
                         NO_ID, message_type(message), .weight = MIN(edge->weight, 1)});
    }
}

void criticality_visit(const Criticality *criticality,
                       void (*visit)(void *context, const Stretch *stretch), void *context) {
    for (uint32_t lane = 0; lane < criticality->graph.lane_count; lane++) {
        CriticalEdge between = {criticality->start_ns, .owner = lane,
                                .piece = criticality->graph.lanes[lane].pieces};
        for (uint32_t id = criticality->first_edges[lane]; id != NO_ID;
             id = criticality->next_edges[id]) {
            const CriticalEdge *edge = &criticality->edges.items[id];
            between.end_ns = edge->start_ns;
            visit_pieces(between, visit, context);
            between.piece = visit_pieces(*edge, visit, context);
            between.start_ns = edge->end_ns;
        }
        between.end_ns = criticality->end_ns;
        visit_pieces(between, visit, context);
    }
}

double criticality_of_message(const Criticality *criticality, size_t message) {
    uint32_t edge = criticality->message_edges[message];
    return edge == NO_ID ? 0 : MIN(criticality->edges.items[edge].weight, 1);
}
