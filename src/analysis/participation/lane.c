#include "analysis/participation/lane.h"

#include "base/threads.h"

/* Of one lane's activities, or of its message ends. */
typedef struct {
    uint32_t count;
    uint32_t next; /* where its next one goes */
    int64_t active_until_ns;
    int64_t last_start_ns, last_end_ns;
    bool is_loose; /* out of order */
} Notes;

typedef struct {
    const Trace *trace;
    Notes *activity_notes, *end_notes;
    uint32_t *ids;
    Keyed *ends;
} Sorter;

static void start_notes(const Trace *trace, Notes *notes) {
    for (size_t i = 0; i < trace->lane_workers.count; i++)
        notes[i].active_until_ns = notes[i].last_start_ns = INT64_MIN;
}

static void make_places(const Trace *trace, Notes *notes, uint32_t spare) {
    for (size_t i = 1; i < trace->lane_workers.count; i++)
        notes[i].next = notes[i - 1].next + notes[i - 1].count + spare;
}

static void place_activities(void *context) {
    const Sorter *sorter = context;
    const Activity *activities = sorter->trace->activities.items;
    size_t count = sorter->trace->activities.count;
    Notes *notes = sorter->activity_notes;
    start_notes(sorter->trace, notes);
    for (const Activity *activity = activities; count--; activity++) {
        if (activity->start_ns == activity->end_ns)
            continue;
        Notes *note = &notes[activity->lane];
        note->count++;
        note->is_loose |=
            activity->start_ns < note->last_start_ns ||
            (activity->start_ns == note->last_start_ns && activity->end_ns > note->last_end_ns);
        note->last_start_ns = activity->start_ns;
        note->last_end_ns = activity->end_ns;
        if (activity->type != ACTIVITY_WAITING)
            note->active_until_ns = MAX(note->active_until_ns, activity->end_ns);
    }
    make_places(sorter->trace, notes, 0);
    for (uint32_t i = 0; i < sorter->trace->activities.count; i++)
        if (activities[i].start_ns < activities[i].end_ns)
            sorter->ids[notes[activities[i].lane].next++] = i;
}

static void place_ends(void *context) {
    const Sorter *sorter = context;
    const Trace *trace = sorter->trace;
    Notes *notes = sorter->end_notes;
    start_notes(trace, notes);
    for (size_t i = 0; i < trace->messages.count; i++) {
        const Message *message = &trace->messages.items[i];
        Notes *sender = &notes[message->from_lane];
        sender->active_until_ns = MAX(sender->active_until_ns, message_send_ns(message));
        sender->count++;
        notes[message->to_lane].count++;
    }
    make_places(trace, notes, 1);
    for (uint32_t i = 0; i < trace->messages.count; i++) {
        Message message = trace->messages.items[i];
        uint32_t id =
            i << END_FLAG_BITS | (message.send_ns >= message.receive_ns ? END_IS_INSTANT : 0);
        sorter->ends[notes[message.from_lane].next++] = (Keyed){message_send_ns(&message), id};
        sorter->ends[notes[message.to_lane].next++] =
            (Keyed){message.receive_ns, id | END_IS_RECEIPT};
    }
}

static bool sort_lanes(void *context, size_t first, size_t end) {
    const Sorter *sorter = context;
    Arena scratch = {0};
    for (size_t i = first; i < end && !scratch.exhausted; i++) {
        const Notes *activities = &sorter->activity_notes[i], *ends = &sorter->end_notes[i];
        sorter->ends[ends->next].key = INT64_MAX;
        sort_keyed(&scratch, sorter->ends + ends->next - ends->count, ends->count);
        if (activities->is_loose)
            sort_interval_ids(&scratch, sorter->trace->activities.items, sizeof(Activity),
                              sorter->ids + activities->next - activities->count,
                              activities->count);
    }
    bool is_sorted = !scratch.exhausted;
    arena_free(&scratch);
    return is_sorted;
}

Lane *lanes_prepare(Arena *arena, const Trace *trace, int64_t start_ns, unsigned threads) {
    size_t count = trace->lane_workers.count;
    Lane *lanes = ARENA_NEW(arena, Lane, count);
    Sorter sorter = {trace, ARENA_NEW(arena, Notes, count), ARENA_NEW(arena, Notes, count),
                     ARENA_NEW(arena, uint32_t, trace->activities.count),
                     ARENA_NEW(arena, Keyed, 2 * trace->messages.count + count)};
    if (arena->exhausted)
        return NULL;
    run_both((Work){place_activities, &sorter}, (Work){place_ends, &sorter}, threads > 1);
    arena->exhausted = !run_shared(count, threads, sort_lanes, &sorter);
    for (size_t i = 0; i < count; i++) {
        const Notes *activities = &sorter.activity_notes[i], *ends = &sorter.end_notes[i];
        lanes[i] =
            (Lane){.next_activity = sorter.ids + activities->next - activities->count,
                   .last_activity = sorter.ids + activities->next,
                   .next_end = sorter.ends + ends->next - ends->count,
                   .end_count = ends->count,
                   .now_ns = start_ns,
                   .active_until_ns = MAX(activities->active_until_ns, ends->active_until_ns),
                   .last_receipt_ns = INT64_MIN};
    }
    arena_release(arena, sorter.activity_notes);
    arena_release(arena, sorter.end_notes);
    return arena->exhausted ? NULL : lanes;
}
