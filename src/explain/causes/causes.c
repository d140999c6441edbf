#include "explain/causes/cause.h"
#include "explain/findings.h"

#include <math.h>

/* The more specific come first, and win a tie. */
static const Cause *const causes[] = {
    &straggler_cause, &skew_cause,    &driver_cause, &scheduling_cause, &tiny_tasks_cause,
    &gc_cause,        &shuffle_cause, &spill_cause,  &retry_cause,      &hidden_operator_cause,
    &idle_cause,
};

/* A finding must save a tenth of the run. Half of that will do once it is long enough to notice,
 * and below a quarter of a second nothing is more than noise. Pauses do not count as the run. */
static double least_gain_s(const Run *run) {
    double active_s = seconds_of(run->end_ns - run->start_ns - run->idle_ns);
    return MAX(CLAMP(10, 0.05 * active_s, 0.1 * active_s), 0.25);
}

static double time_with(const Inquiry *inquiry, const ReplayCosts *costs) {
    return replay_time_s(&inquiry->replay,
                         (Scenario){.slots = inquiry->run->peak_slots, .costs = costs});
}

double inquiry_gain_s(const Inquiry *inquiry) {
    return inquiry->replayed_s - time_with(inquiry, &inquiry->costs);
}

void inquiry_reset_costs(Inquiry *inquiry) {
    replay_reset_costs(&inquiry->replay, &inquiry->costs);
}

double inquiry_critical_s(const Inquiry *inquiry, ActivityType type) {
    return explanation_row(inquiry->explanation, BY_ACTIVITY, type).cp *
           explanation_duration_s(inquiry->explanation);
}

const char *inquiry_label(const Inquiry *inquiry, const Stage *stage) {
    return inquiry->run->operators.items[stage->op].label;
}

const char *inquiry_others_text(const Inquiry *inquiry) {
    size_t others = inquiry->stage_count - 1;
    return others ? arena_printf(inquiry->arena,
                                 " %zu more stage%s on the critical path show%s the same.", others,
                                 plural(others), others == 1 ? "s" : "")
                  : "";
}

/* Roughly how much of the critical path the cure takes out of one stage. */
static double shortening_s(const Inquiry *inquiry, const Stage *stage) {
    double before_ns = 0, saved_ns = 0, most_saved_ns = 0;
    FOR_STAGE_TASKS (at, stage) {
        double task_ns = (double)inquiry->replay.costs.task_ns[at];
        double task_saved_ns = task_ns - (double)inquiry->costs.task_ns[at];
        before_ns += task_ns;
        saved_ns += task_saved_ns;
        most_saved_ns = MAX(most_saved_ns, task_saved_ns);
    }
    double critical_s =
        inquiry->operator_rows[stage->op].cp * explanation_duration_s(inquiry->explanation);
    return CLAMP(critical_s * saved_ns / MAX(before_ns, 1), most_saved_ns / 1e9, critical_s);
}

static bool cure_stages(Inquiry *inquiry, const Cause *cause) {
    const Run *run = inquiry->run;
    double total_s = 0, worst_s = 0;
    inquiry->stage_count = 0;
    for (const Stage *stage = run->stages.items; stage < run->stages.items + run->stages.count;
         stage++) {
        cause->cure_stage(inquiry, stage);
        double stage_s = shortening_s(inquiry, stage);
        total_s += stage_s;
        inquiry->stage_count += stage_s > 0.05 * seconds_of(stage->end_ns - stage->submit_ns);
        if (stage_s > worst_s) {
            worst_s = stage_s;
            inquiry->worst_stage = stage;
        }
    }
    inquiry->stage_count = MAX(inquiry->stage_count, 1);
    /* The estimate is rough, but it spares a replay where the answer is plain. */
    return total_s >= least_gain_s(run) / 4;
}

static bool start_inquiry(Inquiry *inquiry) {
    const Run *run = inquiry->run;
    Arena *scratch = &inquiry->scratch;
    inquiry->operator_rows = ARENA_NEW(scratch, Row, run->operators.count);
    inquiry->idle_slot_ns = ARENA_NEW(scratch, double, run->stages.count);
    inquiry->usual_ns = ARENA_NEW(scratch, int64_t, run->stages.count);
    if (!replay_prepare(scratch, run, (HostModel){0}, &inquiry->replay) ||
        !replay_copy_costs(scratch, &inquiry->replay, &inquiry->costs))
        return false;
    RowList rows = summary_rows(inquiry->explanation, &inquiry->explanation->whole, BY_OPERATOR);
    for (size_t i = 0; i < rows.count; i++)
        inquiry->operator_rows[rows.items[i].id] = rows.items[i];
    measure_usual_tasks(inquiry);
    measure_idle_slots(inquiry);
    inquiry->replayed_s = time_with(inquiry, &inquiry->costs);
    return !isnan(inquiry->replayed_s) && !scratch->exhausted;
}

static void warn_of_failed_jobs(Arena *arena, const Run *run, Warnings *warnings) {
    size_t failed = 0;
    const RunJob *first = NULL;
    for (size_t i = run->jobs.count; i-- > 0;) {
        failed += run->jobs.items[i].failed;
        first = run->jobs.items[i].failed ? &run->jobs.items[i] : first;
    }
    if (first)
        warnings_add(arena, warnings,
                     "%zu job%s failed or %s cancelled (first: job %lld), so the run may have "
                     "stopped short of its work",
                     failed, plural(failed), failed == 1 ? "was" : "were", (long long)first->id);
}

bool find_in_run(Arena *arena, Explanation *explanation, Warnings *warnings, Error *error) {
    Inquiry inquiry = {.arena = arena, .run = explanation->run, .explanation = explanation};
    warn_of_failed_jobs(arena, inquiry.run, warnings);
    double unknown_s =
        inquiry_critical_s(&inquiry, ACTIVITY_UNKNOWN) - seconds_of(inquiry.run->idle_ns);
    if (unknown_s > least_gain_s(inquiry.run))
        warnings_add(arena, warnings,
                     "%s of the critical path is unknown: jobs were submitted while others ran, "
                     "and the log does not say what they had waited for",
                     seconds_text(unknown_s).text);
    bool has_memory = start_inquiry(&inquiry);
    for (size_t i = 0; has_memory && i < COUNT_OF(causes); i++) {
        const Cause *cause = causes[i];
        inquiry_reset_costs(&inquiry);
        if (!(cause->cure ? cause->cure(&inquiry) : cure_stages(&inquiry, cause)))
            continue;
        Finding finding = {.kind = cause->kind, .gain_s = inquiry_gain_s(&inquiry)};
        if (finding.gain_s >= least_gain_s(inquiry.run)) {
            cause->describe(&inquiry, &finding);
            ARRAY_PUSH(arena, explanation->findings, finding);
        }
        has_memory = !isnan(finding.gain_s) && !inquiry.scratch.exhausted;
    }
    arena_free(&inquiry.scratch);
    return has_memory || error_no_memory(error);
}
