/* Turns each lane's activities and message ends into vertices and edges.
 *
 * Where activities overlap, the one that started last owns the time. A gap is waiting if a message
 * ends it, or if the lane does nothing afterwards; any other gap is unknown, and paths cross it.
 */
#include "base/sort.h"
#include "explain/graph.h"

typedef struct {
    uint32_t lane_plus_one, instance;
} InstanceNote;

typedef struct {
    Arena *arena;
    Arena scratch;
    Graph *graph;
    uint32_t *message_ends;
    InstanceNote *instances; /* by operator */
    ARRAY(Activity) activities, open;

    /* The lane at hand. An end's id is twice its message's, plus 1 for a receipt. */
    uint32_t lane, worker;
    const Keyed *next_end, *last_end;
    int64_t now_ns, active_until_ns, last_receipt_ns;
    uint32_t vertex; /* the lane's latest, or NO_ID */
    Edge edge;       /* under way if it has pieces */
} Builder;

static inline uint32_t vertex_now(Builder *builder) {
    Graph *graph = builder->graph;
    if ((builder->vertex == NO_ID || graph->vertex_ns.items[builder->vertex] != builder->now_ns) &&
        ARRAY_PUSH(builder->arena, graph->vertex_ns, builder->now_ns))
        builder->vertex = (uint32_t)graph->vertex_ns.count - 1;
    return builder->vertex;
}

static inline void end_edge(Builder *builder) {
    if (!builder->edge.piece_count)
        return;
    builder->edge.to = vertex_now(builder);
    ARRAY_PUSH(builder->arena, builder->graph->edges, builder->edge);
    builder->edge.piece_count = 0;
}

static inline void add_piece(Builder *builder, int64_t end_ns, unsigned type, uint32_t op) {
    Graph *graph = builder->graph;
    if (!builder->edge.piece_count)
        builder->edge = (Edge){.from = vertex_now(builder),
                               .first_piece = (uint32_t)graph->pieces.count,
                               .owner = builder->worker};
    Piece piece = {.end_ns = end_ns, .op = op, .type = type};
    if (type == ACTIVITY_PROCESSING && op != NO_ID) {
        InstanceNote *note = &builder->instances[op];
        if (note->lane_plus_one != builder->lane + 1)
            *note = (InstanceNote){builder->lane + 1, (uint32_t)graph->instance_count++};
        piece.instance = note->instance;
    }
    builder->edge.piece_count += ARRAY_PUSH(builder->arena, graph->pieces, piece);
}

static inline void join_messages(Builder *builder) {
    for (; builder->next_end < builder->last_end && builder->next_end->key == builder->now_ns;
         builder->next_end++) {
        end_edge(builder);
        builder->message_ends[builder->next_end->id] = vertex_now(builder);
        if (builder->next_end->id & 1)
            builder->last_receipt_ns = builder->now_ns;
    }
}

static bool has_receipt_at(const Builder *builder, int64_t time_ns) {
    for (const Keyed *end = builder->next_end; end < builder->last_end && end->key == time_ns;
         end++)
        if (end->id & 1)
            return true;
    return false;
}

/* `wait` is the waiting activity, or NULL in a gap. Once its message has come, the rest of a wait
 * is the time that it takes to wake up, and a path must be able to cross that. */
static bool is_waiting(const Builder *builder, const Activity *wait, int64_t until_ns) {
    return has_receipt_at(builder, until_ns) || until_ns > builder->active_until_ns ||
           (wait && builder->last_receipt_ns <= wait->start_ns);
}

/* Gives the time up to `until_ns` to an activity, or to a gap if that is NULL. */
static void advance(Builder *builder, int64_t until_ns, const Activity *activity) {
    while (builder->now_ns < until_ns) {
        int64_t next_ns = builder->next_end < builder->last_end
                              ? MIN(builder->next_end->key, until_ns)
                              : until_ns;
        if (activity && activity->type != ACTIVITY_WAITING)
            add_piece(builder, next_ns, activity->type, activity->op);
        else if (is_waiting(builder, activity, next_ns))
            end_edge(builder);
        else
            add_piece(builder, next_ns, PIECE_GAP, NO_ID);
        builder->now_ns = next_ns;
        join_messages(builder);
    }
}

static void advance_through_open(Builder *builder, int64_t until_ns) {
    while (builder->open.count) {
        const Activity *innermost = &ARRAY_LAST(builder->open);
        advance(builder, MIN(innermost->end_ns, until_ns), innermost);
        if (innermost->end_ns > until_ns)
            return;
        builder->open.count--;
    }
    advance(builder, until_ns, NULL);
}

/* By start; of two that start together, the longer is the outer one and comes first. */
static bool sort_lane(Builder *builder, const Trace *trace, const uint32_t *ids, size_t count) {
    Keyed *order = ARENA_NEW(&builder->scratch, Keyed, count);
    if (!order)
        return false;
    for (size_t i = 0; i < count; i++)
        order[i] = (Keyed){-builder->activities.items[i].end_ns, (uint32_t)i};
    sort_keyed(&builder->scratch, order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = builder->activities.items[order[i].id].start_ns;
    sort_keyed(&builder->scratch, order, count);
    for (size_t i = 0; i < count; i++)
        builder->activities.items[i] = trace->activities.items[ids[order[i].id]];
    arena_release(&builder->scratch, order);
    return !builder->scratch.exhausted;
}

static bool gather_lane(Builder *builder, const Trace *trace, const uint32_t *ids, size_t count) {
    if (!ARRAY_RESERVE(&builder->scratch, builder->activities, count))
        return false;
    Activity *activities = builder->activities.items;
    for (size_t i = 0; i < count; i++) {
        PREFETCH(&trace->activities.items[ids[MIN(i + PREFETCH_AHEAD, count - 1)]]);
        activities[i] = trace->activities.items[ids[i]];
    }
    bool in_order = true;
    builder->active_until_ns = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        const Activity *activity = &activities[i];
        in_order &= i == 0 || activity->start_ns > activity[-1].start_ns ||
                    (activity->start_ns == activity[-1].start_ns &&
                     activity->end_ns <= activity[-1].end_ns);
        if (activity->type != ACTIVITY_WAITING && activity->start_ns < activity->end_ns)
            builder->active_until_ns = MAX(builder->active_until_ns, activity->end_ns);
    }
    builder->activities.count = count;
    return in_order || sort_lane(builder, trace, ids, count);
}

static void add_lane(Builder *builder) {
    for (const Keyed *end = builder->next_end; end < builder->last_end; end++)
        if (!(end->id & 1))
            builder->active_until_ns = MAX(builder->active_until_ns, end->key);
    builder->now_ns = builder->graph->start_ns;
    builder->last_receipt_ns = INT64_MIN;
    builder->vertex = NO_ID;
    join_messages(builder);
    for (size_t i = 0; i < builder->activities.count; i++) {
        const Activity *activity = &builder->activities.items[i];
        if (activity->start_ns == activity->end_ns)
            continue;
        advance_through_open(builder, activity->start_ns);
        ARRAY_PUSH(&builder->scratch, builder->open, *activity);
    }
    advance_through_open(builder, builder->graph->end_ns);
    end_edge(builder);
}

/* Turns counts into the places where each lane's items start. */
static void counts_to_starts(uint32_t *counts, size_t lanes) {
    uint32_t start = 0;
    for (size_t lane = 0; lane < lanes; lane++) {
        uint32_t count = counts[lane];
        counts[lane] = start;
        start += count;
    }
}

/* Lists the activities lane by lane, and leaves in `lane_ends` where each lane's stop. */
static void group_activities(const Trace *trace, uint32_t *ids, uint32_t *lane_ends) {
    for (size_t i = 0; i < trace->activities.count; i++)
        lane_ends[trace->activities.items[i].lane]++;
    counts_to_starts(lane_ends, trace->lane_workers.count);
    for (uint32_t i = 0; i < trace->activities.count; i++)
        ids[lane_ends[trace->activities.items[i].lane]++] = i;
}

static void group_message_ends(const Trace *trace, Keyed *ends, uint32_t *lane_ends) {
    for (size_t i = 0; i < trace->messages.count; i++) {
        lane_ends[trace->messages.items[i].from_lane]++;
        lane_ends[trace->messages.items[i].to_lane]++;
    }
    counts_to_starts(lane_ends, trace->lane_workers.count);
    for (uint32_t i = 0; i < trace->messages.count; i++) {
        const Message *message = &trace->messages.items[i];
        ends[lane_ends[message->from_lane]++] = (Keyed){message_send_ns(message), 2 * i};
        ends[lane_ends[message->to_lane]++] = (Keyed){message->receive_ns, 2 * i + 1};
    }
}

static bool add_lanes(Builder *builder, const Trace *trace) {
    Arena *scratch = &builder->scratch;
    size_t lanes = trace->lane_workers.count;
    uint32_t *ids = ARENA_NEW(scratch, uint32_t, trace->activities.count);
    Keyed *ends = ARENA_NEW(scratch, Keyed, 2 * trace->messages.count);
    uint32_t *first_id = ARENA_NEW(scratch, uint32_t, lanes + 1);
    uint32_t *first_end = ARENA_NEW(scratch, uint32_t, lanes + 1);
    builder->instances = ARENA_NEW(scratch, InstanceNote, names_count(&trace->operators));
    if (scratch->exhausted)
        return false;
    group_activities(trace, ids, first_id + 1);
    group_message_ends(trace, ends, first_end + 1);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        builder->lane = lane;
        builder->worker = trace->lane_workers.items[lane];
        builder->next_end = ends + first_end[lane];
        builder->last_end = ends + first_end[lane + 1];
        if (!sort_keyed(scratch, ends + first_end[lane], first_end[lane + 1] - first_end[lane]) ||
            !gather_lane(builder, trace, ids + first_id[lane], first_id[lane + 1] - first_id[lane]))
            return false;
        add_lane(builder);
    }
    return !scratch->exhausted && !builder->arena->exhausted;
}

bool graph_add_lanes(Arena *arena, const Trace *trace, Graph *graph, uint32_t *message_ends) {
    Builder builder = {.arena = arena, .graph = graph, .message_ends = message_ends};
    bool added = add_lanes(&builder, trace);
    arena_free(&builder.scratch);
    return added;
}
