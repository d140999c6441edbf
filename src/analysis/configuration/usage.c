#include "analysis/configuration/usage.h"

#include "analysis/causes/explain.h"
#include "analysis/causes/held.h"
#include "analysis/configuration/configuration.h"

static Footprint footprint_on(const Run *run, uint32_t cores, double jobs_s, double core_s) {
    uint32_t each = run_executor_cores(run);
    return (Footprint){.cores = cores,
                       .executors = each ? (cores + each - 1) / each : 0,
                       .duration_s =
                           jobs_s + seconds_of(run_startup_ns(run) + run_shutdown_ns(run)),
                       .core_hours = core_s / 3600};
}

static void note_saving(const Run *run, Price price, double saving, RunUsage *usage) {
    double hours = saving * usage->held.core_hours;
    usage->saving = saving;
    usage->saved_core_hours = hours * core_weight(memory_as_run(run), run_executor_cores(run));
    usage->saved_cost = price_of_core_hours(price, run, run_executor_cores(run), hours);
}

/* The replay says by what factor the times change; the log says from what. */
static bool find_enough(Arena *arena, Arena *scratch, const Explanation *explanation, Price price,
                        RunUsage *usage) {
    const Run *run = explanation->run;
    Forecaster forecaster;
    Configuration choice;
    HostModel host = {.executor_cores = run_executor_cores(run)};
    if (!contention_infer_cores(run, &host) || !forecaster_start(scratch, run, host, &forecaster) ||
        !configuration_choose(scratch, &forecaster, &explanation->findings, NAN, &choice))
        return false;
    double own_core_s = choice.own_cost / choice.own_weight * 3600,
           held_s = usage->held.core_hours * 3600;
    usage->enough = footprint_on(
        run, choice.forecast.cores,
        MAX(forecaster.recorded_s + choice.forecast.response_time_s - forecaster.replayed_s, 0),
        own_core_s > 0 ? held_s * choice.forecast.core_s / own_core_s : held_s);
    note_saving(run, price, MAX(configuration_saving(&choice), 0), usage);
    usage->conf = choice.block.conf ? arena_copy(arena, slice_of(choice.block.conf)) : NULL;
    return true;
}

bool run_usage_measure(Arena *arena, const Job *job, Price price, RunUsage *usage,
                       Warnings *warnings, Error *error) {
    const Run *run = job->run;
    Explanation explanation = {.run = run};
    if (run->jobs.count && !explain_job(arena, job, 0, 1, &explanation, warnings, error))
        return error_prefix(error, "%s", job->source);
    Arena scratch = {0};
    HeldTime held = run_held_time(&scratch, run);
    double wasted = MAX(held.held_s - run_useful_core_s(run), 0) / 3600;
    *usage = (RunUsage){
        .name = run->name,
        .start_s = seconds_of(run->start_ns - run_startup_ns(run)),
        .has_finished = !run->is_unfinished,
        .lacks_work = run->is_cut_off || run->has_gap || run_lacks_many_tasks(run),
        .held = footprint_on(run, run->peak_cores, seconds_of(run->end_ns - run->start_ns),
                             held.held_s),
        .cost = price_of_core_hours(price, run, run_executor_cores(run), held.held_s / 3600),
        .wasted_core_hours = wasted,
        .wasted_cost = price_of_core_hours(price, run, run_executor_cores(run), wasted)};
    /* One that ran no job need not have run at all. */
    note_saving(run, price, run->jobs.count ? 0 : 1, usage);
    bool has_memory = (!run_is_whole(run) || !run->jobs.count ||
                       find_enough(arena, &scratch, &explanation, price, usage)) &&
                      !scratch.exhausted;
    arena_free(&scratch);
    if (explanation.findings.count)
        usage->finding = explanation.findings.items[0];
    else if (!run->jobs.count && held.unused_s > 0)
        usage->finding = unused_finding(arena, run, held);
    return (has_memory && !arena->exhausted) || error_no_memory(error);
}

static const char *copy_text(Arena *arena, const char *text) {
    return text ? arena_copy(arena, slice_of(text)) : NULL;
}

RunUsage run_usage_copy(Arena *arena, const RunUsage *usage) {
    const Finding *finding = &usage->finding;
    RunUsage copy = *usage;
    copy.name = copy_text(arena, usage->name);
    copy.conf = copy_text(arena, usage->conf);
    copy.finding = (Finding){.kind = finding->kind,
                             .subject = copy_text(arena, finding->subject),
                             .evidence = copy_text(arena, finding->evidence),
                             .remedy = {.advice = copy_text(arena, finding->remedy.advice),
                                        .conf = copy_text(arena, finding->remedy.conf)},
                             .gain = finding->gain};
    return copy;
}

/* A recurring job's name often holds a date or a number. */
int job_name_compare(const char *first, const char *second) {
    for (;; first++, second++) {
        first += strspn(first, "0123456789");
        second += strspn(second, "0123456789");
        if (!*first || *first != *second)
            return COMPARE((unsigned char)*first, (unsigned char)*second);
    }
}

void job_totals_add(JobTotals *totals, const RunUsage *usage) {
    totals->runs++;
    totals->core_hours += usage->held.core_hours;
    totals->wasted_core_hours += usage->wasted_core_hours;
    totals->wasted_cost += usage->wasted_cost;
    totals->saved_core_hours += usage->saved_core_hours;
    totals->saved_cost += usage->saved_cost;
    totals->saved_held_hours += usage->saving * usage->held.core_hours;
}
