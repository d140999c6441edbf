#include "analysis/scaling/health.h"

#include "analysis/scaling/capacity.h"
#include "analysis/scaling/interference.h"
#include "analysis/scaling/meter.h"
#include "analysis/scaling/watermark.h"
#include "base/units.h"

#include <math.h>

/* A loop is so many failures, which follow each other too closely to measure between them. */
static const double LOOP = 3, SHORT_LIFE_S = 60;
/* What is wrong now shows best in the last minutes. */
static const double RECENT_S = 120;
static const double OVERDUE_PERIODS = 5, LEAST_OVERDUE_S = 120, FAILING_PART = 0.25;

bool job_keeps_failing(const Snapshot *snapshot) {
    const Failures *failures = &snapshot->failures;
    if (failures->count == 0 || snapshot->state == JOB_ENDED)
        return false;
    double life_s = (snapshot->failed_s - failures->first_s) / (failures->count - 1);
    return snapshot->state == JOB_FAILED ||
           (failures->count >= LOOP &&
            (snapshot->state == JOB_UNSETTLED ||
             (life_s < SHORT_LIFE_S && snapshot->time_s - snapshot->failed_s < 2 * life_s)));
}

static const char *times_text(Arena *arena, double count) {
    return count == 1 ? "once" : arena_printf(arena, "%s times", count_text(count).text);
}

static const char *exception_text(Arena *arena, const Failures *failures) {
    if (!failures->exception)
        return " The exception was not recorded.";
    const char *text = arena_printf(arena, " The root exception is %s", failures->exception);
    if (failures->site)
        text = arena_printf(arena, "%s, at %s", text, failures->site);
    if (failures->task)
        text = arena_printf(arena, "%s, in %s", text, failures->task);
    if (failures->count < 2)
        return arena_printf(arena, "%s.", text);
    return arena_printf(arena, "%s. %s of those failures had that class.", text,
                        failures->alike == failures->count ? "All"
                                                           : count_text(failures->alike).text);
}

static FindingCause cause_of_failures(const Failures *failures) {
    const char *exception = failures->exception ? failures->exception : "";
    return strstr(exception, "OutOfMemory")                              ? CAUSE_OUT_OF_MEMORY
           : strstr(exception, "heckpoint")                              ? CAUSE_FAILING_CHECKPOINTS
           : failures->site && failures->alike >= LOOP && failures->task ? CAUSE_REPEATED_FAILURE
                                                                         : CAUSE_FAILURE;
}

void restart_finding(Arena *arena, const Snapshot *snapshot, Findings *findings) {
    const Failures *failures = &snapshot->failures;
    if (failures->count == 0 || snapshot->state == JOB_ENDED)
        return;
    const char *text =
        arena_printf(arena, "The job has failed %s", times_text(arena, failures->count));
    if (failures->count > 1)
        text = arena_printf(arena, "%s in %s, last", text,
                            seconds_text(snapshot->time_s - failures->first_s).text);
    text = arena_printf(arena, "%s %s ago", text,
                        seconds_text(MAX(snapshot->time_s - snapshot->failed_s, 0)).text);
    if (failures->restarts > failures->count)
        text = arena_printf(arena, "%s, and has restarted %s in all", text,
                            times_text(arena, failures->restarts));
    bool is_down = snapshot->state != JOB_RUNNING;
    Finding finding = {
        .kind = FINDING_RESTARTS,
        .cause = cause_of_failures(failures),
        .subject = failures->task ? failures->task : "the job",
        .evidence = arena_printf(arena, "%s.%s%s", text, exception_text(arena, failures),
                                 snapshot->state == JOB_FAILED ? " It will not restart again."
                                 : is_down                     ? " It is down now."
                                                               : ""),
        .gain = {0, is_down || job_keeps_failing(snapshot) ? GAIN_COMPLETION : GAIN_CRITICAL_PART}};
    window_add_finding(arena, &(Window){.vocabulary = snapshot->vocabulary}, finding, findings);
}

/* The last one in the job's order, since back-pressure also slows those before it. */
static const Vertex *overloaded_vertex(const Window *window) {
    for (size_t v = window->topology.vertices.count; v-- > 0;)
        if (window->rates[v].peak_busy >= SATURATED)
            return &window->topology.vertices.items[v];
    return NULL;
}

static const char *explain_checkpoints(Arena *arena, const Window *window, FindingCause *cause) {
    const Checkpoints *checkpoints = &window->checkpoints;
    const Vertex *overloaded = overloaded_vertex(window);
    *cause = CAUSE_FAILING_CHECKPOINTS;
    if (checkpoints->failed > 0 && checkpoints->is_own_fault)
        return checkpoints->failure
                   ? arena_printf(arena, " The latest failure: %s", checkpoints->failure)
                   : "";
    const char *fate =
        checkpoints->failed == 0 ? "They are slow"
        : checkpoints->timeout_s > 0
            ? arena_printf(arena, "They expire after %s", seconds_text(checkpoints->timeout_s).text)
            : "They expire";
    *cause = !overloaded                 ? CAUSE_SLOW_SNAPSHOTS
             : checkpoints->is_unaligned ? CAUSE_SLOW_RECORDS
                                         : CAUSE_QUEUED_BARRIERS;
    if (!overloaded)
        return arena_printf(arena, " %s, although no operator is overloaded.", fate);
    return arena_printf(arena, " %s, as their barriers %s %s.", fate,
                        checkpoints->is_unaligned ? "overtake records but still wait for"
                                                  : "queue behind the records that wait for",
                        overloaded->name);
}

static void checkpoint_finding(Arena *arena, const Window *window, Findings *findings) {
    const Checkpoints *checkpoints = &window->checkpoints, *totals = &window->checkpoint_totals;
    bool fail_often = checkpoints->failed >= MAX(2, FAILING_PART * checkpoints->completed);
    /* Some sources tell the period and nothing else. */
    bool are_counted = totals->completed + totals->failed > 0 || totals->timeout_s > 0;
    bool are_overdue =
        are_counted && checkpoints->completed == 0 && window->checkpoint_period_s > 0 &&
        (totals->completed > 0 ? MIN(checkpoints->age_s, window->age_s) : window->age_s) >
            MAX(OVERDUE_PERIODS * window->checkpoint_period_s, LEAST_OVERDUE_S);
    if (!checkpoints_fail(window) && !fail_often && !are_overdue)
        return;
    const char *text = checkpoints->failed == 0
                           ? "No checkpoint has failed yet"
                           : arena_printf(arena, "%s of %s checkpoints have failed",
                                          count_text(totals->failed).text,
                                          count_text(totals->failed + totals->completed).text);
    if (totals->completed == 0)
        text = arena_printf(arena, "%s, and none has completed, so a restart would redo all", text);
    else if (checkpoints->age_s > 0)
        text = arena_printf(arena, "%s, and the last good one is %s old", text,
                            seconds_text(checkpoints->age_s).text);
    Finding finding = {.kind = FINDING_CHECKPOINT, .subject = "the job"};
    finding.evidence =
        arena_printf(arena, "%s.%s", text, explain_checkpoints(arena, window, &finding.cause));
    window_add_finding(arena, window, finding, findings);
}

void health_findings(Arena *arena, const Window *window, Findings *findings) {
    Snapshot end = {.time_s = window->end_s,
                    .vocabulary = window->vocabulary,
                    .state = JOB_RUNNING,
                    .failed_s = window->failed_s,
                    .failures = window->failures};
    restart_finding(arena, &end, findings);
    watermark_findings(arena, window, findings);
    checkpoint_finding(arena, window, findings);
}

/* Where failures were not recorded, each time that the job went down at one size counts as one. */
static Snapshot with_seen_failures(const Samples *samples) {
    Snapshot last = ARRAY_LAST(samples->snapshots);
    Failures seen = {0};
    double latest_s = 0;
    for (size_t i = 1; i < samples->snapshots.count; i++) {
        const Snapshot *now = &samples->snapshots.items[i];
        if (now->state == JOB_UNSETTLED &&
            (now[-1].state == JOB_RUNNING || now[-1].run != now->run) &&
            last.time_s - now->time_s <= RECENT_FAILURE_S) {
            seen.first_s = seen.count++ > 0 ? seen.first_s : now->time_s;
            latest_s = now->time_s;
        }
    }
    if (last.failures.count == 0 && last.state == JOB_UNSETTLED && seen.count >= LOOP) {
        last.failures = seen;
        last.failed_s = latest_s;
    }
    return last;
}

void health_of_samples(Arena *arena, const Samples *samples, Findings *findings) {
    if (!samples->snapshots.count)
        return;
    Snapshot last = with_seen_failures(samples);
    Measurement recent;
    restart_finding(arena, &last, findings);
    if (samples->are_totals || !measure_samples(arena, samples, RECENT_S, &recent, &(Error){0}))
        return;
    watermark_findings(arena, &recent.whole, findings);
    checkpoint_finding(arena, &recent.whole, findings);
}
