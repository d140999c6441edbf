#include "analysis/participation/summary.h"

#include <stdlib.h>

static const char *const grouping_names[GROUPING_COUNT] = {"activity", "worker", "operator", "link",
                                                           "query"};

const char *grouping_name(Grouping grouping) {
    return grouping_names[grouping];
}

Grouping grouping_named(const char *name) {
    Grouping grouping = 0;
    while (grouping < GROUPING_COUNT && strcmp(name, grouping_names[grouping]) != 0)
        grouping++;
    return grouping;
}

bool tally_start(Arena *scratch, const Trace *trace, const Graph *graph,
                 const uint32_t *operator_queries, size_t query_count, Tally *tally) {
    size_t sizes[GROUPING_COUNT] = {ACTIVITY_TYPE_COUNT, names_count(&trace->workers),
                                    names_count(&trace->operators), graph->links.count,
                                    query_count};
    *tally = (Tally){
        .scratch = scratch, .trace = trace, .graph = graph, .operator_queries = operator_queries};
    for (Grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        tally->totals[grouping] = ARENA_NEW(scratch, Total, sizes[grouping]);
        tally->listed[grouping].items = ARENA_NEW(scratch, uint32_t, sizes[grouping]);
    }
    return !scratch->exhausted;
}

static inline Total *add(Tally *tally, Grouping grouping, uint32_t id, double critical_ns,
                         double busy_ns) {
    Total *total = &tally->totals[grouping][id];
    if (!total->is_listed) {
        total->is_listed = true;
        tally->listed[grouping].items[tally->listed[grouping].count++] = id;
    }
    total->critical_ns += critical_ns;
    total->busy_ns += busy_ns;
    return total;
}

void tally_lane(Tally *tally, uint32_t lane, const Piece *piece, int64_t from_ns, int64_t to_ns) {
    bool is_profiled = lane >= tally->trace->first_profiled_lane;
    int64_t by_type_ns[PIECE_GAP + 1] = {0}, busy_ns = 0;
    for (piece += piece->end_ns == from_ns; from_ns < to_ns; from_ns = piece++->end_ns) {
        int64_t ns = MIN(piece->end_ns, to_ns) - from_ns;
        by_type_ns[piece->type] += ns;
        if (piece->op == PIECE_NO_OP)
            continue;
        Total *total = add(tally, BY_OPERATOR, piece->op, 0, (double)(is_profiled * ns));
        if ((total->last_lane != lane + 1) & (piece->type == ACTIVITY_PROCESSING)) {
            total->last_lane = lane + 1;
            total->lanes++;
        }
    }
    by_type_ns[ACTIVITY_WAITING] = 0;
    for (ActivityType type = 0; type < ACTIVITY_TYPE_COUNT; type++) {
        if (by_type_ns[type])
            add(tally, BY_ACTIVITY, type, 0, (double)(is_profiled * by_type_ns[type]));
        busy_ns += is_profiled * by_type_ns[type];
    }
    if (busy_ns)
        add(tally, BY_WORKER, tally->graph->lane_workers[lane], 0, (double)busy_ns);
}

static inline void add_message(Tally *tally, const Message *message, double critical_ns,
                               double busy_ns) {
    add(tally, BY_ACTIVITY, message_type(message), critical_ns, 0);
    add(tally, BY_LINK, graph_link_of(tally->graph, message), critical_ns, busy_ns);
}

void tally_message(Tally *tally, const Message *message, int64_t ns) {
    add_message(tally, message, 0, (double)ns);
}

void tally_critical(void *context, const CriticalEdge *edge) {
    Tally *tally = context;
    const Piece *piece = edge->piece;
    double edge_ns = edge->weight * (double)(edge->end_ns - edge->start_ns);
    if (!piece) {
        if (edge_ns > 0)
            add_message(tally, &tally->graph->messages[edge->owner], edge_ns, 0);
        return;
    }
    add(tally, BY_WORKER, tally->graph->lane_workers[edge->owner], edge_ns, 0);
    for (int64_t from_ns = edge->start_ns; from_ns < edge->end_ns; from_ns = piece++->end_ns) {
        double ns = edge->weight * (double)(MIN(piece->end_ns, edge->end_ns) - from_ns);
        add(tally, BY_ACTIVITY, piece->type == PIECE_GAP ? ACTIVITY_UNKNOWN : piece->type, ns, 0);
        if (piece->op != PIECE_NO_OP)
            add(tally, BY_OPERATOR, piece->op, ns, 0)->critical_processing_ns +=
                (piece->type == ACTIVITY_PROCESSING) * ns;
    }
}

void tally_unknown(Tally *tally, int64_t ns) {
    add(tally, BY_ACTIVITY, ACTIVITY_UNKNOWN, (double)ns, 0);
    tally->waiting_ns += ns;
}

static double busy_ns_of(const Tally *tally, Grouping grouping) {
    double busy_ns = 0;
    for (size_t i = 0; i < tally->listed[grouping].count; i++)
        busy_ns += tally->totals[grouping][tally->listed[grouping].items[i]].busy_ns;
    return busy_ns;
}

static int compare_rows(const void *left, const void *right) {
    const Row *a = left, *b = right;
    if (a->cp != b->cp)
        return COMPARE(b->cp, a->cp);
    return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->id, b->id);
}

typedef struct {
    const char *name, *second_name;
    Row row;
} NamedRow;

static NamedRow named_row(const Tally *tally, Grouping grouping, Row row) {
    const Names *workers = &tally->trace->workers;
    if (grouping != BY_LINK)
        return (NamedRow){
            names_text(grouping == BY_WORKER ? workers : &tally->trace->operators, row.id), "",
            row};
    Link link = tally->graph->links.items[row.id];
    return (NamedRow){names_text(workers, link.from_worker), names_text(workers, link.to_worker),
                      row};
}

static int compare_names(const void *left, const void *right) {
    const NamedRow *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->second_name, b->second_name);
}

/* A trace's ids follow the order of its events, which depends on how they arrived. */
static void order_ties_by_name(const Tally *tally, Grouping grouping, Row *rows, size_t count) {
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && rows[end].cp == rows[first].cp &&
               rows[end].share == rows[first].share)
            end++;
        NamedRow *tied = end - first > 1 ? ARENA_NEW(tally->scratch, NamedRow, end - first) : NULL;
        if (!tied)
            continue;
        for (size_t i = first; i < end; i++)
            tied[i - first] = named_row(tally, grouping, rows[i]);
        qsort(tied, end - first, sizeof *tied, compare_names);
        for (size_t i = first; i < end; i++)
            rows[i] = tied[i - first].row;
        arena_release(tally->scratch, tied);
    }
}

static void move_to_rows(Tally *tally, Grouping grouping, double window_ns, double busy_ns,
                         Row *rows) {
    IdArray *listed = &tally->listed[grouping];
    for (size_t i = 0; i < listed->count; i++) {
        Total *total = &tally->totals[grouping][listed->items[i]];
        rows[i] = (Row){.id = listed->items[i],
                        .lanes = total->lanes,
                        .cp = MIN(total->critical_ns / window_ns, 1),
                        .share = busy_ns > 0 ? total->busy_ns / busy_ns : 0,
                        .cp_per_worker =
                            total->critical_processing_ns / window_ns / MAX(total->lanes, 1)};
        *total = (Total){0};
    }
    qsort(rows, listed->count, sizeof *rows, compare_rows);
    if (!tally->operator_queries && grouping != BY_ACTIVITY)
        order_ties_by_name(tally, grouping, rows, listed->count);
    listed->count = 0;
}

bool tally_close_window(Tally *tally, Arena *arena, Rows *rows, Summary *summary) {
    for (size_t i = 0; tally->operator_queries && i < tally->listed[BY_OPERATOR].count; i++) {
        uint32_t op = tally->listed[BY_OPERATOR].items[i];
        const Total *total = &tally->totals[BY_OPERATOR][op];
        add(tally, BY_QUERY, tally->operator_queries[op], total->critical_ns, total->busy_ns);
    }
    double window_ns = (double)(summary->end_ns - summary->start_ns);
    double busy_ns = busy_ns_of(tally, BY_ACTIVITY), message_ns = busy_ns_of(tally, BY_LINK);
    for (Grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        size_t count = tally->listed[grouping].count;
        if (!ARRAY_RESERVE(arena, *rows, rows->count + count + 1))
            return false;
        summary->first_row[grouping] = rows->count;
        move_to_rows(tally, grouping, window_ns, grouping == BY_LINK ? message_ns : busy_ns,
                     rows->items + rows->count);
        rows->count += count;
    }
    summary->first_row[GROUPING_COUNT] = rows->count;
    summary->waiting_ns = tally->waiting_ns;
    tally->waiting_ns = 0;
    return !tally->scratch->exhausted;
}
