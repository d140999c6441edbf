#include "model/shape.h"

#include "base/sort.h"

/* Adds the edge unless it is there, or joins nothing or one operator to itself. */
static bool connect(Arena *arena, Arena *scratch, IdMap *seen, Flow *flow, FlowOrder ends,
                    Error *error) {
    uint64_t key = id_pair(ends.first, ends.then);
    if (ends.first == NO_ID || ends.then == NO_ID || ends.first == ends.then ||
        id_map_get(seen, key) != NO_ID)
        return true;
    return (id_map_put(scratch, seen, key, 0) || error_no_memory(error)) &&
           flow_add_edge(arena, flow, ends.first, ends.then, error);
}

bool run_shape(Arena *arena, const Run *run, Flow *flow, Error *error) {
    for (size_t i = 0; i < run->operators.count; i++) {
        FlowOperator *op =
            flow_add_operator(arena, flow, slice_of(run->operators.items[i].name), error);
        if (!op)
            return false;
        op->parallelism = run->operators.items[i].partitions;
        op->blocking = true;
    }
    Arena scratch = {0};
    IdMap seen = {0};
    bool connected = true;
    for (size_t i = 0; connected && i < run->stages.count; i++) {
        const Stage *stage = &run->stages.items[i];
        for (uint32_t k = 0; connected && k < stage->parent_count; k++) {
            uint32_t parent = run->stages.items[run->links.items[stage->after.first + k]].op;
            connected =
                connect(arena, &scratch, &seen, flow, (FlowOrder){parent, stage->op}, error);
        }
    }
    arena_free(&scratch);
    return connected;
}

/* The activities that have an operator, lane by lane, keyed and ordered by their starts. */
typedef struct {
    const Trace *trace;
    Keyed *order;
    size_t count;
    size_t *firsts; /* each lane's place in `order`, and one more */
} SortedActivities;

static bool is_of_operator(const Activity *activity) {
    return activity->op != NO_ID && activity->type != ACTIVITY_WAITING;
}

static bool sort_activities(Arena *scratch, const Trace *trace, SortedActivities *sorted) {
    const Activity *activities = trace->activities.items;
    size_t lanes = trace->lane_workers.count, *firsts = ARENA_NEW(scratch, size_t, lanes + 2);
    Keyed *order = ARENA_NEW(scratch, Keyed, trace->activities.count);
    if (!firsts || !order)
        return false;
    for (size_t i = 0; i < trace->activities.count; i++)
        firsts[activities[i].lane + 2] += is_of_operator(&activities[i]);
    for (size_t lane = 2; lane <= lanes; lane++)
        firsts[lane] += firsts[lane - 1];
    for (uint32_t i = 0; i < trace->activities.count; i++)
        if (is_of_operator(&activities[i]))
            order[firsts[activities[i].lane + 1]++] = (Keyed){activities[i].start_ns, i};
    for (size_t lane = 0; lane < lanes; lane++)
        sort_keyed(scratch, order + firsts[lane], firsts[lane + 1] - firsts[lane]);
    *sorted = (SortedActivities){trace, order, firsts[lanes], firsts};
    return !scratch->exhausted;
}

/* NULL if that place is not the lane's. */
static const Activity *activity_at(const SortedActivities *sorted, size_t place, uint32_t lane) {
    return place >= sorted->firsts[lane] && place < sorted->firsts[lane + 1]
               ? &sorted->trace->activities.items[sorted->order[place].id]
               : NULL;
}

/* The place of the lane's first activity that starts at `time_ns` or later. */
static size_t place_from(const SortedActivities *sorted, uint32_t lane, int64_t time_ns) {
    size_t first = sorted->firsts[lane];
    return first +
           keyed_first_from(sorted->order + first, sorted->firsts[lane + 1] - first, time_ns);
}

static FlowOrder ends_of(const SortedActivities *sorted, const Message *message) {
    size_t place = place_from(sorted, message->from_lane, message->send_ns);
    const Activity *sender = activity_at(sorted, place - 1, message->from_lane);
    const Activity *starting = activity_at(sorted, place, message->from_lane);
    if (starting && starting->start_ns == message->send_ns &&
        !(sender && sender->end_ns >= message->send_ns))
        sender = starting;
    place = place_from(sorted, message->to_lane, message->receive_ns + 1);
    const Activity *receiver = activity_at(sorted, place - 1, message->to_lane);
    if (!receiver || receiver->end_ns <= message->receive_ns)
        receiver = activity_at(sorted, place, message->to_lane);
    return (FlowOrder){sender ? sender->op : NO_ID, receiver ? receiver->op : NO_ID};
}

static bool add_trace_operators(Arena *arena, Arena *scratch, const SortedActivities *sorted,
                                uint32_t *flow_ids, Flow *flow, Error *error) {
    const Trace *trace = sorted->trace;
    uint32_t *last_lanes = ARENA_NEW(scratch, uint32_t, names_count(&trace->operators));
    if (!last_lanes)
        return error_no_memory(error);
    for (size_t op = 0; op < names_count(&trace->operators); op++)
        flow_ids[op] = NO_ID;
    for (size_t i = 0; i < sorted->count; i++) {
        const Activity *activity = &trace->activities.items[sorted->order[i].id];
        uint32_t op = activity->op;
        if (!last_lanes[op]) {
            flow_ids[op] = (uint32_t)flow->operators.count;
            if (!flow_add_operator(arena, flow, slice_of(names_text(&trace->operators, op)), error))
                return false;
        }
        flow->operators.items[flow_ids[op]].parallelism += last_lanes[op] != activity->lane + 1;
        last_lanes[op] = activity->lane + 1;
    }
    return true;
}

bool trace_shape(Arena *arena, const Trace *trace, Flow *flow, Error *error) {
    Arena scratch = {0};
    SortedActivities sorted;
    IdMap seen = {0};
    uint32_t *flow_ids = ARENA_NEW(&scratch, uint32_t, names_count(&trace->operators));
    bool shaped =
        ((flow_ids && sort_activities(&scratch, trace, &sorted)) || error_no_memory(error)) &&
        add_trace_operators(arena, &scratch, &sorted, flow_ids, flow, error);
    for (size_t i = 0; shaped && i < trace->edges.count; i++) {
        TraceEdge edge = trace->edges.items[i];
        shaped = connect(arena, &scratch, &seen, flow,
                         (FlowOrder){flow_ids[edge.from], flow_ids[edge.to]}, error);
    }
    /* Messages only suggest which operators they join. */
    for (size_t i = 0; shaped && !trace->edges.count && i < trace->messages.count; i++) {
        if (trace->messages.items[i].type == ACTIVITY_CONTROL)
            continue;
        FlowOrder ends = ends_of(&sorted, &trace->messages.items[i]);
        if (ends.first != NO_ID && ends.then != NO_ID)
            shaped = connect(arena, &scratch, &seen, flow,
                             (FlowOrder){flow_ids[ends.first], flow_ids[ends.then]}, error);
    }
    arena_free(&scratch);
    return shaped;
}
