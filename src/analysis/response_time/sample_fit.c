#include "analysis/response_time/sample_fit.h"

#include "analysis/response_time/batch.h"
#include "analysis/response_time/measured.h"

enum {
    MAX_RUNS_FITTED = 8 /* the last ones */
};

/* Alpha against the tasks for each core, fitted to the lab's calibration flows. It is what
 * the threads' clocks miss: the collector, and cores that idle while steps hand rows on. */
static const AlphaPoint usual_alpha[] = {{0.5, 1.05}, {1, 1.12}};
/* Starting and ending the threads, and the agent's own tick. */
static const double start_and_end_s = 0.02;
/* A compiler that had a core for this part of a run has not finished. */
static const double cold_part = 0.1;

typedef struct {
    double runs, elapsed_s, explained_s, warm_up_s, compile_s;
} Totals;

static bool add_run(const Scenario *given, const MeasuredRun *run, Totals *totals, Error *error) {
    Arena scratch = {0};
    Flow reenacted;
    Scenario scenario = *given;
    scenario.flow = &reenacted;
    double explained_s = 0;
    bool timed = measured_reenact(&scratch, given->flow, given->graph, run, &reenacted, error) &&
                 batch_time_s(&scenario, BY_SIMULATION, &explained_s, error);
    arena_free(&scratch);
    double allowed_s = run->compile_s > 0 ? run->compile_s / run->cores + start_and_end_s : 0;
    totals->runs++;
    totals->elapsed_s += run->elapsed_s;
    totals->explained_s += explained_s;
    totals->warm_up_s += CLAMP(run->elapsed_s - explained_s, 0, allowed_s);
    totals->compile_s += run->compile_s;
    return timed;
}

static bool add_runs(const Flow *flow, const FlowGraph *graph, SampleFit *fit, Totals *totals,
                     Error *error) {
    Scenario scenario = scenario_of(flow, graph);
    scenario.sample = fit;
    for (size_t i = flow->runs.count; i-- > 0 && totals->runs < MAX_RUNS_FITTED;) {
        const MeasuredRun *run = &flow->runs.items[i];
        if (!measured_has_costs(run) || !run->cores || !(run->elapsed_s > 0))
            continue;
        fit->cores = fit->cores ? fit->cores : run->cores;
        if (!add_run(&scenario, run, totals, error))
            return false;
    }
    return true;
}

/* The pace leaves actions as they were timed, so a workflow's steps need more of it. */
static bool allow_for_actions(const Flow *flow, const FlowGraph *graph, SampleFit *fit,
                              double unpaced_s, Error *error) {
    const double min_steps_part = 0.25;
    Totals paced = {0};
    if (!add_runs(flow, graph, fit, &paced, error))
        return false;
    double steps_part = log(paced.explained_s / unpaced_s) / log(fit->pace);
    fit->pace = pow(fit->pace, 1 / fmax(steps_part, min_steps_part));
    return true;
}

bool sample_fit(Arena *arena, const Flow *flow, const FlowGraph *graph, SampleFit *fit,
                Error *error) {
    *fit = (SampleFit){.pace = 1};
    for (size_t i = 0; i < COUNT_OF(usual_alpha); i++)
        if (!calibration_add(arena, &fit->usual, 1, usual_alpha[i]))
            return error_no_memory(error);
    Totals totals = {0};
    if (!add_runs(flow, graph, fit, &totals, error))
        return false;
    double pace = (totals.elapsed_s - totals.warm_up_s) / totals.explained_s;
    if (!isnormal(pace)) {
        fit->cores = 0;
        return true;
    }
    fit->pace = pace;
    if (flow->actions.count && !allow_for_actions(flow, graph, fit, totals.explained_s, error))
        return false;
    fit->warm_up_s = totals.warm_up_s / totals.runs;
    fit->is_cold = totals.compile_s > cold_part * totals.elapsed_s;
    return true;
}
