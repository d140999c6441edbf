#include "analysis/cluster/outlook.h"

#include "base/threads.h"

#include <math.h>

/* The scenario has only its last three members set. */
static bool replay_with(Arena *arena, const ClusterCase *one, SharedScenario scenario,
                        CaseOutcome *outcome) {
    if (!host_list_make(arena, &one->cluster, &outcome->list))
        return false;
    for (size_t i = 0; i < one->losses.count; i++)
        host_list_lose(&outcome->list, one->losses.items[i].name, one->losses.items[i].time_ns);
    Lean lean = scenario.lean;
    PlacementRule rule = one->places_streams || lean == LEAN_HOPEFUL ? PLACE_AT_BEST
                         : lean == LEAN_CAUTIOUS                     ? PLACE_AT_WORST
                                                                     : PLACE_AS_LISTED;
    outcome->placements =
        place_streams(arena, &outcome->list, one->streams, rule, &outcome->standing);
    scenario.list = &outcome->list;
    scenario.submissions = one->submissions;
    scenario.standing = outcome->standing;
    scenario.data_scale = one->data_scale;
    return outcome->placements && shared_replay(arena, scenario, &outcome->shared);
}

bool case_replay(Arena *arena, const ClusterCase *one, Lean lean, CaseOutcome *outcome) {
    return replay_with(arena, one, (SharedScenario){.lean = lean}, outcome);
}

static bool replay_some(void *replays, size_t first, size_t end) {
    bool is_replayed = true;
    for (CaseReplay *own = (CaseReplay *)replays + first; is_replayed && first++ < end; own++)
        is_replayed = replay_with(&own->arena, own->one, own->scenario, &own->outcome);
    return is_replayed;
}

bool cases_replay(Arena *arena, CaseReplay *replays, size_t count) {
    bool is_replayed = run_shared(count, replays->one->threads, replay_some, replays);
    for (size_t i = 0; i < count; i++)
        arena_adopt(arena, &replays[i].arena);
    return is_replayed;
}

double case_misfit(Arena *arena, const ClusterCase *one, const CaseOutcome *outcome) {
    Numbers misfits = {0};
    for (size_t i = 0; i < one->submissions.count; i++) {
        double recorded_s = submission_recorded_s(&one->submissions.items[i]);
        ARRAY_PUSH(
            arena, misfits,
            fmin(fabs(outcome->shared.outcomes[i].response_s - recorded_s) / MAX(recorded_s, 1),
                 10));
    }
    return quantile_of(&misfits, 0.5);
}

double cautious_time_s(double replayed_s, double recorded_s, double before_s) {
    return replayed_s + fmax(recorded_s - before_s, 0);
}

static void note_likely(ClusterOutlook *outlook) {
    const ClusterCase *after = outlook->after;
    for (size_t i = 0; i < after->submissions.count; i++) {
        const Submission *submission = &after->submissions.items[i];
        bool is_added = submission->recorded == NO_ID;
        double time_s = outlook->likely.shared.outcomes[i].response_s;
        outlook->applications[i] = (ApplicationOutlook){
            .recorded_s = is_added ? NAN : submission_recorded_s(submission),
            .before_s =
                is_added ? NAN : outlook->recorded.shared.outcomes[submission->recorded].response_s,
            .response_s = time_s,
            .low_s = time_s,
            .high_s = time_s};
    }
    for (size_t i = 0; i < after->streams.count; i++) {
        double factor = outlook->likely.placements[i].factor;
        outlook->streams[i] = (StreamOutlook){factor, factor, factor, factor};
    }
}

/* Slower tasks can reorder the queue to an application's gain, so either lean may give either end.
 */
static void note_replay(ClusterOutlook *outlook, const CaseReplay *replay) {
    bool takes_turns = replay->scenario.takes_turns;
    const CaseOutcome *outcome = &replay->outcome;
    for (size_t i = 0; i < outlook->after->submissions.count; i++) {
        ApplicationOutlook *own = &outlook->applications[i];
        double time_s = outcome->shared.outcomes[i].response_s;
        own->alone_s = takes_turns ? time_s : own->alone_s;
        own->low_s = takes_turns ? own->low_s : MIN(own->low_s, time_s);
        own->high_s = takes_turns ? own->high_s : MAX(own->high_s, time_s);
    }
    for (size_t i = 0; i < outlook->after->streams.count; i++) {
        outlook->streams[i].low = MIN(outlook->streams[i].low, outcome->placements[i].factor);
        outlook->streams[i].high = MAX(outlook->streams[i].high, outcome->placements[i].factor);
    }
}

static bool replay_all(Arena *arena, ClusterOutlook *outlook) {
    const ClusterCase *after = outlook->after;
    CaseReplay replays[] = {{.one = outlook->before},
                            {.one = after},
                            {after, .scenario = {.lean = LEAN_HOPEFUL}},
                            {after, .scenario = {.lean = LEAN_CAUTIOUS}},
                            {after, .scenario = {.takes_turns = true}},
                            {after, .scenario = {.lean = LEAN_HOPEFUL, .prefers_last = true}},
                            {after, .scenario = {.lean = LEAN_CAUTIOUS, .prefers_last = true}}};
    /* Nobody chooses among equally free hosts. That matters where they differ otherwise. */
    bool hosts_differ = after->cluster.types.count > 1 || after->losses.count;
    size_t count = COUNT_OF(replays) - (hosts_differ ? 0 : 2);
    if (!cases_replay(arena, replays, count))
        return false;
    outlook->recorded = replays[0].outcome;
    outlook->likely = replays[1].outcome;
    note_likely(outlook);
    for (size_t i = 2; i < count; i++)
        note_replay(outlook, &replays[i]);
    return true;
}

static bool finish_ranges(ClusterOutlook *outlook) {
    for (size_t i = 0; i < outlook->after->submissions.count; i++) {
        ApplicationOutlook *own = &outlook->applications[i];
        own->high_s = cautious_time_s(own->high_s, own->recorded_s, own->before_s);
        if (isfinite(own->before_s) && own->before_s > own->recorded_s)
            own->low_s *= own->recorded_s / own->before_s;
    }
    Arena scratch = {0};
    StandingLoad standing;
    const Placement *worst = place_streams(&scratch, &outlook->likely.list, outlook->after->streams,
                                           PLACE_AT_WORST, &standing);
    for (size_t i = 0; worst && i < outlook->after->streams.count; i++) {
        bool may_end =
            outlook->after->losses.count && outlook->after->streams.items[i].never_restarts;
        outlook->streams[i].low = may_end ? 0 : outlook->streams[i].low / STREAM_DOUBT;
        outlook->streams[i].high *= STREAM_DOUBT;
        outlook->streams[i].by_default = worst[i].factor;
    }
    arena_free(&scratch);
    return worst != NULL;
}

bool outlook_make(Arena *arena, const ClusterCase *before, const ClusterCase *after,
                  ClusterOutlook *outlook) {
    *outlook = (ClusterOutlook){
        .before = before,
        .after = after,
        .applications = ARENA_NEW(arena, ApplicationOutlook, after->submissions.count),
        .streams = ARENA_NEW(arena, StreamOutlook, after->streams.count),
        .hosts = ARENA_NEW(arena, HostOutlook, cluster_host_count(&after->cluster))};
    if (arena->exhausted || !replay_all(arena, outlook))
        return false;
    outlook->step_ns =
        MAX(outlook->recorded.shared.end_ns, outlook->likely.shared.end_ns) / TIMELINE_STEPS + 1;
    slot_history_fill(&outlook->recorded, outlook->step_ns, &outlook->history_before);
    slot_history_fill(&outlook->likely, outlook->step_ns, &outlook->history_after);
    return finish_ranges(outlook) && hosts_sum_up(&outlook->likely, outlook->hosts) &&
           blame_delays(outlook);
}
