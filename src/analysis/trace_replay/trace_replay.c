#include "analysis/trace_replay/trace_replay.h"

#include "analysis/participation/graph_build.h"
#include "base/rank.h"
#include "base/tournament.h"
#include "model/ranks.h"

#include <math.h>

/* For a profile that never shows them. */
enum {
    USUAL_LAUNCH_NS = 5000,
    USUAL_DISPATCH_NS = 1000
};

/* A lane, as far as it has been replayed. */
typedef struct {
    Lane lane;
    const Keyed *next_real_end, *next_real_receipt; /* of the trace's own messages */
    int64_t unheld_until_ns;
    double replayed_ns; /* at lane.now_ns, since the start */
    double done_ns;     /* of its latest work */
    size_t next_skipped;
    uint32_t awaited; /* the dependency at which it stands still, or NO_ID */
} Cursor;

typedef struct {
    Arena *scratch;
    const TraceReplay *replay;
    const TraceChange *change;
    Cursor *cursors;
    double *sent_ns; /* by dependency; NaN until then */
    IdArray runnable;
    Tournament blocked;
} Simulation;

static uint32_t dependency_of(const Keyed *end) {
    return end->id >> END_FLAG_BITS;
}

/* Moves `*end` to the first after now that is one of the trace's own messages, and has the flags.
 */
static const Keyed *next_real(const Trace *trace, const Keyed **end, int64_t now_ns,
                              uint32_t flags) {
    while ((*end)->key != INT64_MAX &&
           ((*end)->key <= now_ns || dependency_of(*end) >= trace->messages.count ||
            ((*end)->id & flags) != flags))
        ++*end;
    return *end;
}

/* `wait` is NULL in a gap, which ends at `until_ns`. The rules are those of lane.h. A trace
 * that was cut ends its waits a nanosecond early. */
static bool ends_in_message(const Trace *trace, Cursor *cursor, const Activity *wait,
                            int64_t until_ns) {
    int64_t now_ns = cursor->lane.now_ns;
    int64_t receipt_ns = next_real(trace, &cursor->next_real_receipt, now_ns, END_IS_RECEIPT)->key;
    return wait ? receipt_ns <= wait->end_ns + 1
                : receipt_ns <= until_ns &&
                      receipt_ns == next_real(trace, &cursor->next_real_end, now_ns, 0)->key;
}

static double skipped_ns(Cursor *cursor, Intervals skipped, int64_t end_ns) {
    int64_t now_ns = cursor->lane.now_ns, sum_ns = 0;
    for (; cursor->next_skipped < skipped.count; cursor->next_skipped++) {
        Interval interval = skipped.items[cursor->next_skipped];
        sum_ns += MAX(MIN(interval.end_ns, end_ns) - MAX(interval.start_ns, now_ns), 0);
        if (interval.end_ns > end_ns)
            break;
    }
    return (double)sum_ns;
}

static void advance(Simulation *simulation, uint32_t id, int64_t to_ns) {
    const TraceReplay *replay = simulation->replay;
    const TraceChange *change = simulation->change;
    const Trace *trace = replay->trace;
    Cursor *cursor = &simulation->cursors[id];
    Lane *lane = &cursor->lane;
    while (lane->now_ns < to_ns) {
        int64_t until_ns = INT64_MAX;
        const Activity *owner =
            lane_owner(simulation->scratch, trace->activities.items, lane, &until_ns);
        size_t at = owner ? (size_t)(owner - trace->activities.items) : 0;
        bool is_work = owner && owner->type != ACTIVITY_WAITING;
        int64_t end_ns = MIN(until_ns, to_ns);
        double took_ns = (double)(end_ns - lane->now_ns);
        uint32_t call = owner && !is_work ? replay->parents[at] : owner ? (uint32_t)at : NO_ID;
        if (call != NO_ID && change->no_longer_wait[call])
            cursor->unheld_until_ns =
                MAX(cursor->unheld_until_ns, trace->activities.items[call].end_ns);
        if (!is_work && ends_in_message(trace, cursor, owner, until_ns))
            cursor->replayed_ns +=
                is_stream(trace, id) && !owner ? MIN(took_ns, (double)replay->dispatch_ns) : 0;
        else if (owner && !is_work && trace->awaits_input)
            cursor->replayed_ns = MAX(cursor->replayed_ns, (double)(end_ns - replay->start_ns));
        else
            cursor->replayed_ns += (took_ns - skipped_ns(cursor, change->skipped[id], end_ns)) *
                                   (owner ? change->factors[at] : 1);
        lane->now_ns = end_ns;
        if (is_work)
            cursor->done_ns = cursor->replayed_ns;
    }
}

static double flight_ns(const Simulation *simulation, uint32_t id) {
    const TraceReplay *replay = simulation->replay;
    const Message *message = &replay->dependencies.items[id];
    double took_ns = (double)(message->receive_ns - message_send_ns(message));
    bool is_control = message->type == ACTIVITY_CONTROL;
    if (id >= replay->trace->messages.count)
        took_ns = is_control ? MIN(took_ns, (double)replay->launch_ns) : 0;
    return took_ns *
           (is_control ? simulation->change->control_factor : simulation->change->data_factor);
}

static void send(Simulation *simulation, uint32_t id, double sent_ns) {
    uint32_t receiver = simulation->replay->dependencies.items[id].to_lane;
    simulation->sent_ns[id] = sent_ns;
    if (simulation->cursors[receiver].awaited == id) {
        simulation->cursors[receiver].awaited = NO_ID;
        tournament_set(&simulation->blocked, receiver, TOURNAMENT_OUT);
        ARRAY_PUSH(simulation->scratch, simulation->runnable, receiver);
    }
}

/* Takes what arrives at this moment, from next_end on. False if it has to wait for some. */
static bool receive(Simulation *simulation, uint32_t id) {
    Cursor *cursor = &simulation->cursors[id];
    Lane *lane = &cursor->lane;
    for (; lane->next_end->key == lane->now_ns; lane->next_end++) {
        uint32_t dependency = dependency_of(lane->next_end);
        if (!(lane->next_end->id & END_IS_RECEIPT) || lane->now_ns <= cursor->unheld_until_ns)
            continue;
        if (isnan(simulation->sent_ns[dependency])) {
            cursor->awaited = dependency;
            tournament_set(&simulation->blocked, id, lane->now_ns);
            return false;
        }
        cursor->replayed_ns = MAX(cursor->replayed_ns, simulation->sent_ns[dependency] +
                                                           flight_ns(simulation, dependency));
        if (dependency < simulation->replay->trace->messages.count)
            cursor->done_ns = cursor->replayed_ns;
    }
    return true;
}

static void run_lane(Simulation *simulation, uint32_t id) {
    Cursor *cursor = &simulation->cursors[id];
    Lane *lane = &cursor->lane;
    const Keyed *first_end = simulation->replay->lanes[id].next_end;
    while (lane->next_end->key != INT64_MAX) {
        advance(simulation, id, lane->next_end->key);
        if (!receive(simulation, id))
            return;
        for (const Keyed *end = lane->next_end; end > first_end && (--end)->key == lane->now_ns;)
            if (!(end->id & END_IS_RECEIPT))
                send(simulation, dependency_of(end), cursor->replayed_ns);
    }
    advance(simulation, id, lane->active_until_ns);
}

/* Messages that take no time can form a cycle. One of them is then taken to have come. */
static bool break_cycle(Simulation *simulation) {
    Keyed earliest = tournament_winner(&simulation->blocked);
    if (earliest.key == TOURNAMENT_OUT)
        return false;
    const Cursor *cursor = &simulation->cursors[earliest.id];
    uint32_t sender = simulation->replay->dependencies.items[cursor->awaited].from_lane;
    send(simulation, cursor->awaited, simulation->cursors[sender].replayed_ns);
    return true;
}

/* A program is done when its steps are, whatever its other threads go on to do. */
static double end_of_run_ns(const Simulation *simulation) {
    const Trace *trace = simulation->replay->trace;
    const TraceProfile *profile = trace->profile;
    double end_ns = 0;
    for (uint32_t lane = 0; lane < trace->lane_workers.count; lane++)
        if (!profile || profile->main_lane == NO_ID || is_stream(trace, lane) ||
            profile_is_main_lane(profile, lane))
            end_ns = MAX(end_ns, simulation->cursors[lane].done_ns);
    return end_ns;
}

double trace_replay_s(Arena *outer, const TraceReplay *replay, const TraceChange *change) {
    Arena scratch = {0};
    size_t lanes = replay->trace->lane_workers.count;
    Simulation simulation = {&scratch, replay, change, ARENA_NEW(&scratch, Cursor, lanes),
                             .sent_ns = ARENA_NEW(&scratch, double, replay->dependencies.count)};
    tournament_start(&scratch, &simulation.blocked, lanes);
    for (size_t i = 0; i < replay->dependencies.count && !scratch.exhausted; i++)
        simulation.sent_ns[i] = NAN;
    for (uint32_t i = 0; i < lanes && !scratch.exhausted; i++) {
        const Lane *lane = &replay->lanes[i];
        simulation.cursors[i] =
            (Cursor){*lane, lane->next_end, lane->next_end, INT64_MIN, .awaited = NO_ID};
        ARRAY_PUSH(&scratch, simulation.runnable, i);
    }
    while (!scratch.exhausted && (simulation.runnable.count || break_cycle(&simulation)))
        if (simulation.runnable.count)
            run_lane(&simulation, simulation.runnable.items[--simulation.runnable.count]);
    double took_s = scratch.exhausted ? NAN : end_of_run_ns(&simulation) / 1e9;
    outer->exhausted |= scratch.exhausted;
    arena_free(&scratch);
    return took_s;
}

static void add_possible(Arena *arena, TraceReplay *replay, uint32_t from, uint32_t to_lane,
                         int64_t receive_ns, ActivityType type) {
    const Activity *sender = from == NO_ID ? NULL : &replay->trace->activities.items[from];
    if (sender && sender->lane != to_lane && sender->start_ns <= receive_ns)
        ARRAY_PUSH(
            arena, replay->dependencies,
            (Message){MIN(sender->end_ns, receive_ns), receive_ns, sender->lane, to_lane, type});
}

typedef ARRAY(int64_t) Times;

static int64_t median_ns(Times times, int64_t otherwise_ns) {
    return times.count ? value_at_rank(times.items, times.count, times.count / 2) : otherwise_ns;
}

static void add_profile(Arena *arena, TraceReplay *replay) {
    const Trace *trace = replay->trace;
    const TraceProfile *profile = trace->profile;
    const Activity *activities = trace->activities.items;
    Times launches = {0}, dispatches = {0};
    for (size_t i = 0; i < profile->launches.count; i++) {
        const Launch *launch = &profile->launches.items[i];
        const Activity *work = &activities[launch->work];
        if (!launch->found_idle)
            add_possible(arena, replay, launch->call, work->lane, work->start_ns, ACTIVITY_CONTROL);
        else if (launch->call != NO_ID)
            ARRAY_PUSH(arena, launches, MAX(work->start_ns - activities[launch->call].end_ns, 0));
        add_possible(arena, replay, launch->awaited, work->lane, work->start_ns, ACTIVITY_DATA);
    }
    for (size_t i = 0; i < profile->syncs.count; i++) {
        const Sync *sync = &profile->syncs.items[i];
        if (sync->call != NO_ID)
            add_possible(arena, replay, sync->work, activities[sync->call].lane,
                         activities[sync->call].end_ns, ACTIVITY_DATA);
    }
    for (size_t i = 0; profile->ranks && i < profile->ranks->dependencies.count; i++)
        ARRAY_PUSH(arena, replay->dependencies, profile->ranks->dependencies.items[i]);
    for (const Activity *at = activities; at < activities + trace->activities.count; at++)
        if (at->type == ACTIVITY_SCHEDULING && is_stream(trace, at->lane))
            ARRAY_PUSH(arena, dispatches, at->end_ns - at->start_ns);
    replay->launch_ns = median_ns(launches, USUAL_LAUNCH_NS);
    replay->dispatch_ns = median_ns(dispatches, USUAL_DISPATCH_NS);
    arena_release(arena, launches.items);
    arena_release(arena, dispatches.items);
}

static void measure_nesting(Arena *arena, TraceReplay *replay, Lane lane) {
    const Activity *activities = replay->trace->activities.items;
    while (lane.next_activity < lane.last_activity || lane.open.count) {
        const uint32_t *first = lane.next_activity;
        int64_t until_ns = INT64_MAX;
        const Activity *owner = lane_owner(arena, activities, &lane, &until_ns);
        for (size_t i = lane.open.count - (size_t)(lane.next_activity - first); i < lane.open.count;
             i++)
            replay->parents[lane.open.items[i]] = i ? lane.open.items[i - 1] : NO_ID;
        if (owner)
            replay->own_ns[owner - activities] += (float)(until_ns - lane.now_ns);
        lane.now_ns = until_ns;
    }
}

bool trace_replay_prepare(Arena *arena, const Trace *trace, TraceReplay *replay) {
    *replay = (TraceReplay){trace, .parents = ids_new(arena, trace->activities.count),
                            .own_ns = ARENA_NEW(arena, float, trace->activities.count)};
    replay->dependencies.items = trace->messages.items;
    replay->dependencies.count = trace->messages.count;
    if (trace->profile) {
        ARRAY_UNSHARE(arena, replay->dependencies);
        if (!arena->exhausted)
            add_profile(arena, replay);
    }
    if (arena->exhausted)
        return false;
    Trace whole = *trace;
    whole.messages.items = replay->dependencies.items;
    whole.messages.count = replay->dependencies.count;
    Graph span = {0};
    graph_measure_span(trace, &span);
    replay->start_ns = span.start_ns;
    replay->end_ns = span.end_ns;
    replay->lanes = lanes_prepare(arena, &whole, replay->start_ns, 1);
    for (size_t i = 0; !arena->exhausted && i < trace->lane_workers.count; i++)
        measure_nesting(arena, replay, replay->lanes[i]);
    return !arena->exhausted;
}

static float *ones(Arena *arena, size_t count) {
    float *factors = ARENA_NEW(arena, float, count);
    for (size_t i = 0; factors && i < count; i++)
        factors[i] = 1;
    return factors;
}

bool trace_change_start(Arena *arena, const TraceReplay *replay, TraceChange *change) {
    size_t count = replay->trace->activities.count;
    *change = (TraceChange){ones(arena, count), ARENA_NEW(arena, bool, count),
                            ARENA_NEW(arena, Intervals, replay->trace->lane_workers.count), 1, 1};
    return !arena->exhausted;
}

void trace_replay_mark_within(const TraceReplay *replay, bool *marks) {
    for (size_t i = 0; i < replay->trace->lane_workers.count; i++)
        for (const uint32_t *at = replay->lanes[i].next_activity;
             at < replay->lanes[i].last_activity; at++)
            marks[*at] |= replay->parents[*at] != NO_ID && marks[replay->parents[*at]];
}
