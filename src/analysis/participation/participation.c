#include "analysis/participation/participation.h"

enum {
    ENDS_AHEAD = 48 /* a lane's messages lie among those of the others, so they are fetched early */
};

typedef struct {
    uint32_t unpassed_ends;
    bool is_in_window;
} LaneMark;

/* Runs backwards in time, and knows what is under way just before the time at hand. */
typedef struct {
    Arena scratch;
    const Graph *graph;
    Tally *tally; /* or NULL */
    EdgeVisitor *visit;
    void *context;
    Paths paths;
    int64_t start_ns, end_ns; /* of the window */
    LaneMark *marks;
    IdArray lanes, messages; /* under way */
    Heap waiting_lanes;      /* by the latest time at which anything happened on them */
    IdArray window_lanes;    /* that may have done something in it */
} Sweep;

static inline void tally_in_window(const Sweep *sweep, const Message *message) {
    int64_t ns = MIN(message->receive_ns, sweep->end_ns) - MAX(message->send_ns, sweep->start_ns);
    if (sweep->tally && ns > 0)
        tally_message(sweep->tally, message, ns);
}

/* Returns the time of the lane's last end before `time_ns`, or INT64_MIN. */
static int64_t pass_ends(Sweep *sweep, uint32_t lane, int64_t time_ns) {
    const Keyed *ends = sweep->graph->lanes[lane].ends;
    const Message *messages = sweep->graph->messages;
    uint32_t count = sweep->marks[lane].unpassed_ends;
    for (; count && ends[count - 1].key >= time_ns; count--) {
        uint32_t id = ends[count - 1].id, ahead = ends[count - MIN(count, ENDS_AHEAD)].id;
        PREFETCH(&messages[(size_t)(ahead >> END_FLAG_BITS) * (ahead & END_IS_RECEIPT)]);
        if ((id & (END_IS_RECEIPT | END_IS_INSTANT)) != END_IS_RECEIPT)
            continue;
        tally_in_window(sweep, &messages[id >> END_FLAG_BITS]);
        if (messages[id >> END_FLAG_BITS].send_ns < time_ns)
            ARRAY_PUSH(&sweep->scratch, sweep->messages, id >> END_FLAG_BITS);
    }
    sweep->marks[lane].unpassed_ends = count;
    return count ? ends[count - 1].key : INT64_MIN;
}

/* False if the lane then waits. */
static bool rewind_lane(Sweep *sweep, uint32_t lane, int64_t time_ns) {
    if (!sweep->marks[lane].is_in_window)
        sweep->marks[lane].is_in_window = ARRAY_PUSH(&sweep->scratch, sweep->window_lanes, lane);
    int64_t last_ns = pass_ends(sweep, lane, time_ns);
    const Piece *piece = paths_piece_before(&sweep->paths, lane, time_ns);
    if (piece->type != ACTIVITY_WAITING)
        return true;
    if (piece > sweep->graph->lanes[lane].pieces)
        last_ns = MAX(last_ns, piece[-1].end_ns);
    if (last_ns > INT64_MIN)
        heap_push(&sweep->scratch, &sweep->waiting_lanes, -last_ns, lane);
    return false;
}

/* The latest time at which anything happened on a lane that waits. */
static int64_t last_event_ns(const Sweep *sweep) {
    return sweep->waiting_lanes.count ? -sweep->waiting_lanes.items[0].key : INT64_MIN;
}

static void rewind_to(Sweep *sweep, int64_t time_ns) {
    size_t kept = 0;
    for (size_t i = 0; i < sweep->messages.count; i++)
        if (sweep->graph->messages[sweep->messages.items[i]].send_ns < time_ns)
            sweep->messages.items[kept++] = sweep->messages.items[i];
    sweep->messages.count = kept;
    while (last_event_ns(sweep) >= time_ns)
        sweep->lanes.items[sweep->lanes.count++] = heap_pop(&sweep->waiting_lanes).id;
    kept = 0;
    for (size_t i = 0; i < sweep->lanes.count; i++)
        if (rewind_lane(sweep, sweep->lanes.items[i], time_ns))
            sweep->lanes.items[kept++] = sweep->lanes.items[i];
    sweep->lanes.count = kept;
}

/* It is at the window's end. */
static bool sweep_window(Sweep *sweep, int64_t start_ns, int64_t end_ns) {
    sweep->start_ns = start_ns;
    sweep->end_ns = end_ns;
    for (size_t i = 0; i < sweep->messages.count; i++)
        tally_in_window(sweep, &sweep->graph->messages[sweep->messages.items[i]]);
    for (int64_t now_ns = end_ns, next_ns; now_ns > start_ns; now_ns = next_ns) {
        if (sweep->lanes.count || sweep->messages.count) {
            next_ns = paths_weigh(&sweep->paths, start_ns, now_ns, sweep->lanes, sweep->messages,
                                  sweep->visit, sweep->context);
        } else {
            next_ns = MAX(start_ns, last_event_ns(sweep));
            if (sweep->tally)
                tally_unknown(sweep->tally, now_ns - next_ns);
        }
        rewind_to(sweep, next_ns);
    }
    for (size_t i = 0; sweep->tally && i < sweep->window_lanes.count; i++) {
        uint32_t lane = sweep->window_lanes.items[i];
        tally_lane(sweep->tally, lane, paths_piece_before(&sweep->paths, lane, start_ns), start_ns,
                   end_ns);
        sweep->marks[lane].is_in_window = false;
    }
    sweep->window_lanes.count = 0;
    return !sweep->scratch.exhausted;
}

static bool sweep_start(Sweep *sweep, int64_t end_ns) {
    const Graph *graph = sweep->graph;
    sweep->marks = ARENA_NEW(&sweep->scratch, LaneMark, graph->lane_count);
    if (!sweep->marks || !ARRAY_RESERVE(&sweep->scratch, sweep->lanes, graph->lane_count) ||
        !paths_start(&sweep->scratch, graph, &sweep->paths))
        return false;
    for (uint32_t lane = 0; lane < graph->lane_count; lane++) {
        sweep->marks[lane].unpassed_ends = graph->lanes[lane].end_count;
        sweep->lanes.items[sweep->lanes.count++] = lane;
    }
    rewind_to(sweep, end_ns);
    return true;
}

bool participation_summarise(const Graph *graph, Tally *tally, Summaries windows, Arena *arena,
                             Rows *rows) {
    Sweep sweep = {.graph = graph, .tally = tally, .visit = tally_critical, .context = tally};
    bool summarised = sweep_start(&sweep, ARRAY_LAST(windows).end_ns);
    for (size_t i = windows.count; summarised && i-- > 0;)
        summarised = sweep_window(&sweep, windows.items[i].start_ns, windows.items[i].end_ns) &&
                     tally_close_window(tally, arena, rows, &windows.items[i]);
    arena_free(&sweep.scratch);
    return summarised;
}

bool participation_visit_edges(const Graph *graph, int64_t start_ns, int64_t end_ns,
                               EdgeVisitor *visit, void *context) {
    Sweep sweep = {.graph = graph, .visit = visit, .context = context};
    bool visited = sweep_start(&sweep, end_ns) && sweep_window(&sweep, start_ns, end_ns);
    arena_free(&sweep.scratch);
    return visited;
}
