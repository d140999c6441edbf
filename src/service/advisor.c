#include "service/advisor.h"

#include "analysis/scaling/backtest.h"
#include "analysis/scaling/cache.h"
#include "analysis/scaling/health.h"
#include "analysis/scaling/reasons.h"
#include "base/id_map.h"
#include "base/random.h"

#include <math.h>

static const double RETELL_S = 3600;

bool advisor_set_rules(Advisor *advisor, const ScalingOptions *options, Error *error) {
    bool is_set = scaling_rules(options, &advisor->rules, error);
    advisor->controller.rules = &advisor->rules;
    advisor->meter.interval_s = advisor->rules.interval_s;
    advisor->meter.warm_up_s = advisor->rules.warm_up_s;
    advisor->meter.hurried_windows = advisor->rules.activation;
    return is_set;
}

void advisor_free(Advisor *advisor) {
    meter_free(&advisor->meter);
    controller_free(&advisor->controller);
}

/* A job that is left in mid-step is worse off than one whose history has a gap. What was learned
 * stays in memory, and is written with the next window. */
static bool survive_history(Advisor *advisor, bool has_history_worked, const Error *error) {
    const DecisionLog *log = advisor->log;
    if (!has_history_worked && !advisor->lacks_history && log->warn)
        log->warn(log->context, error->message);
    advisor->lacks_history = !has_history_worked;
    return has_history_worked || log->warn;
}

/* It is kept first, so that a kill leaves nothing shown or done that the history lacks. */
static bool tell(Advisor *advisor, const Entry *entry, uint64_t gist, Error *error) {
    const DecisionLog *log = advisor->log;
    bool repeats = gist && gist == advisor->last_told;
    advisor->last_told = gist;
    return (repeats || !log->history ||
            survive_history(advisor, history_add_entry(log->history, entry, error), error)) &&
           log->write(log->context, entry, repeats, error);
}

/* Without the place before the cause, and without digits: libcurl counts milliseconds. */
static uint64_t gist_of(const char *reason) {
    const char *cause = strstr(reason, ": ");
    uint64_t gist = 1;
    for (const char *at = cause ? cause : reason; *at; at++)
        if (*at < '0' || *at > '9')
            gist = random_mix(gist + (unsigned char)*at);
    return gist;
}

bool advisor_remark(Advisor *advisor, const Snapshot *job, const char *action, Error *error,
                    const char *format, ...) {
    Arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    Entry entry = {.time_s = job->time_s,
                   .job_id = job->job_id,
                   .job_name = job->job_name,
                   .action = action,
                   .reason = arena_vprintf(&scratch, format, arguments),
                   .target_per_s = NAN};
    va_end(arguments);
    uint64_t gist = gist_of(entry.reason);
    bool told = scratch.exhausted
                    ? error_no_memory(error)
                    : gist == advisor->last_told || tell(advisor, &entry, gist, error);
    arena_free(&scratch);
    return told;
}

static const char *remedy_line(Arena *arena, const Remedy *remedy) {
    const char *line = remedy->advice;
    for (Slice rest = slice_of(remedy->conf ? remedy->conf : ""); rest.length;) {
        Slice setting = slice_take_until(&rest, "\n");
        line = arena_printf(arena, "%s %.*s%s", line, (int)setting.length, setting.bytes,
                            rest.length ? "," : "");
    }
    return line;
}

/* Each kind is told when it appears, and again each hour while it lasts. */
static bool tell_findings(Advisor *advisor, const Snapshot *snapshot, const Window *window,
                          MeterState state, Arena *arena, Error *error) {
    const DecisionLog *log = advisor->log;
    Findings findings = {0};
    if (window)
        health_findings(arena, window, &findings);
    else
        restart_finding(arena, snapshot, &findings);
    for (uint32_t v = 0; window && v < window->topology.vertices.count; v++) {
        CacheNeed need = cache_need(window, v);
        if (need.verdict == CACHE_SHORT && window->rates[v].peak_busy >= SATURATED)
            window_add_finding(arena, window, cache_finding(arena, window, v, &need), &findings);
    }
    /* While a window fills, the last one's findings stand. */
    if (log->observe_health && state != METER_MEASURING)
        log->observe_health(log->context, snapshot, &findings);
    if (fabs(snapshot->time_s - advisor->found_s) > RETELL_S)
        advisor->found = 0;
    uint64_t last_told = advisor->last_told;
    bool told = true;
    for (const Finding *finding = findings.items; told && findings.count--; finding++) {
        if (advisor->found & FINDING_BIT(finding->kind))
            continue;
        advisor->found |= FINDING_BIT(finding->kind);
        advisor->found_s = snapshot->time_s;
        told = advisor_remark(advisor, snapshot, "finding", error, "[%s] %s %s",
                              finding_kind_name(finding->kind), finding->evidence,
                              remedy_line(arena, &finding->remedy));
    }
    advisor->last_told = last_told;
    return told;
}

bool advisor_measure(Advisor *advisor, const Snapshot *snapshot, Arena *arena, Window **window,
                     Error *error) {
    Window *measured = ARENA_NEW(arena, Window, 1);
    *window = NULL;
    MeterState state = measured ? meter_add(&advisor->meter, snapshot, arena, measured) : 0;
    if (arena->exhausted)
        return error_no_memory(error);
    if (state == METER_READY)
        *window = measured;
    if (!tell_findings(advisor, snapshot, *window, state, arena, error))
        return false;
    return state == METER_READY || state == METER_MEASURING ||
           advisor_remark(advisor, snapshot, "wait", error, "%s", meter_state_text(state));
}

bool advisor_decide(Advisor *advisor, const Window *window, Arena *arena, Decision *decision,
                    Entry *entry, Error *error) {
    const DecisionLog *log = advisor->log;
    Controller *controller = &advisor->controller;
    if (log->observe)
        log->observe(log->context, window);
    if (controller_adopt(controller, &window->topology) && log->history) {
        bool is_read = history_read_curves(log->history, window, controller->curves, error) &&
                       history_read_past(log->history, window, &controller->foresight.past, error);
        if (!survive_history(advisor, is_read, error))
            return false;
        foresight_recall(&controller->foresight);
        for (size_t v = 0; log->forgets_trials && v < controller->count; v++)
            curve_forget_trials(&controller->curves[v]);
    }
    if (!controller_decide(controller, window, arena, decision))
        return error_no_memory(error);
    *entry = entry_of_decision(arena, decision, &advisor->rules);
    if (arena->exhausted)
        return error_no_memory(error);
    if (log->history &&
        !survive_history(advisor,
                         history_add_window(log->history, window, controller->curves,
                                            &controller->foresight.past, error),
                         error))
        return false;
    if (verdict_acts(decision->verdict))
        return true;
    entry->action = "hold";
    Why why = decision->verdict == VERDICT_LIMITED || decision->verdict == VERDICT_RESTRAINED
                  ? decision->plan.operators[decision->culprit].why
                  : 0;
    return tell(advisor, entry, id_pair(decision->culprit, 1 + (decision->verdict << 8 | why)),
                error);
}

bool advisor_keep_curves(Advisor *advisor, const Snapshot *snapshot, Error *error) {
    History *history = advisor->log->history;
    Window job = {snapshot->job_id, snapshot->job_name, snapshot->cluster_id, snapshot->vocabulary,
                  .topology = snapshot->topology};
    return !history ||
           survive_history(advisor,
                           history_set_curves(history, &job, advisor->controller.curves, error),
                           error);
}

bool advisor_advise(Advisor *advisor, const Decision *decision, Entry *entry, Error *error) {
    if (decision)
        controller_advised(&advisor->controller, decision);
    entry->action = "advise";
    return tell(advisor, entry, 0, error);
}

bool advisor_announce(Advisor *advisor, bool goes_back, Entry *entry, Error *error) {
    entry->action = goes_back ? "rollback" : "rescale";
    return tell(advisor, entry, 0, error);
}

typedef struct {
    Advisor *advisor;
    BackTester tester;
    const char *job_id, *job_name;
} Replay;

static bool replay_window(Replay *replay, const Window *window, Arena *scratch, Error *error) {
    Advisor *advisor = replay->advisor;
    Decision decision;
    Entry entry;
    replay->job_id = window->job_id;
    replay->job_name = window->job_name;
    return (advisor->controller.count ||
            goal_check(&advisor->rules.goal, &window->topology, error)) &&
           advisor_decide(advisor, window, scratch, &decision, &entry, error) &&
           (!verdict_acts(decision.verdict) || advisor_advise(advisor, &decision, &entry, error)) &&
           (backtest_add_window(&replay->tester, window) || error_no_memory(error));
}

/* It is no decision, so the history does not keep it. */
static bool tell_backtest(const Replay *replay, Error *error) {
    const DecisionLog *log = replay->advisor->log;
    Arena scratch = {0};
    Entry entry = entry_of_backtest(&scratch, &replay->tester.result);
    entry.time_s = replay->tester.end_s;
    entry.job_id = replay->job_id;
    entry.job_name = replay->job_name;
    bool told =
        scratch.exhausted ? error_no_memory(error) : log->write(log->context, &entry, false, error);
    arena_free(&scratch);
    return told;
}

bool advisor_replay(Advisor *advisor, const Samples *samples, const char *source, Error *error) {
    advisor->meter.step_s = samples->step_s;
    Replay replay = {advisor, .tester.controller.rules = &advisor->rules};
    Arena scratch = {0};
    bool replayed = true;
    for (size_t i = 0; replayed && i < samples->snapshots.count; i++) {
        const Snapshot *snapshot = &samples->snapshots.items[i];
        Window *window = NULL;
        replayed = (backtest_add_snapshot(&replay.tester, snapshot) || error_no_memory(error)) &&
                   advisor_measure(advisor, snapshot, &scratch, &window, error) &&
                   (!window || replay_window(&replay, window, &scratch, error));
        arena_free(&scratch);
    }
    for (size_t i = 0; replayed && i < samples->windows.count; i++) {
        const Window *window = &samples->windows.items[i];
        if (!(window->end_s - window->span_s < advisor->rules.warm_up_s - window->span_s / 2))
            replayed = replay_window(&replay, window, &scratch, error);
        arena_free(&scratch);
    }
    if (replayed && !advisor->controller.count)
        replayed = error_set(
            error, "%s: is too short for one window; lower --interval and --warm-up", source);
    replayed = replayed && (!samples->snapshots.count || tell_backtest(&replay, error));
    backtest_free(&replay.tester);
    return replayed;
}
