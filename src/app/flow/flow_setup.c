#include "app/flow/flow_setup.h"

#include "analysis/response_time/batch.h"
#include "analysis/response_time/cost_key.h"
#include "analysis/response_time/measured.h"
#include "analysis/response_time/sample_fit.h"
#include "analysis/response_time/volumes.h"
#include "analysis/response_time/workflow_run.h"
#include "app/flow/flow_changes.h"
#include "base/listing.h"
#include "base/pipeline.h"
#include "base/units.h"
#include "engines/read.h"
#include "formats/calibration_file.h"

enum {
    MAX_NAMES_LISTED = 4
};

typedef struct {
    Arena scratch;
    Answer *answer;
    const Job *job;
    const Options *options;
    FlowSetup *setup;
    Job *records;         /* one for each --run */
    IdArray opaque_calls; /* of a workflow's last run */
    Error *error;
} Context;

static void list_name(Context *context, Listing *names, const char *name) {
    names->most = MAX_NAMES_LISTED;
    listing_add(&context->scratch, names, "\"%s\"", name);
}

static bool check_overlap(Context *context, const Job *record, const MeasuredRun *run) {
    size_t shared = measured_overlap(&context->scratch, &context->setup->flow, run);
    if (run->steps.count && !shared)
        return error_set(context->error, "%s: none of its steps, such as \"%s\", is in %s",
                         record->source, run->steps.items[0].name, context->job->source);
    if (shared < run->steps.count)
        warnings_add(
            &context->answer->arena, &context->answer->warnings,
            "%s: %zu of its %zu steps are not in the flow; is it a run of another version?",
            record->source, run->steps.count - shared, run->steps.count);
    return true;
}

static const char *names_of(Context *context, IdArray operators) {
    Listing names = {0};
    for (size_t i = 0; i < operators.count; i++)
        list_name(context, &names, context->setup->flow.operators.items[operators.items[i]].name);
    return listing_text(&context->scratch, names);
}

static bool complete_workflow_runs(Context *context, const Job *record, size_t first) {
    Answer *answer = context->answer;
    Flow *flow = &context->setup->flow;
    const MeasuredRun *last = &ARRAY_LAST(flow->runs);
    if (last->steps.count && !measured_overlap(&context->scratch, flow, last))
        return check_overlap(context, record, last);
    if (first && !last->cores != !flow->runs.items[0].cores)
        return error_usage(context->error,
                           "--run: for a workflow, give logs or measured runs, not both");
    WorkflowGaps gaps = {0};
    for (size_t i = first; i < flow->runs.count; i++)
        if (!workflow_run_complete(&context->scratch, flow, &flow->runs.items[i], &gaps))
            return error_no_memory(context->error);
    context->opaque_calls = gaps.opaque;
    if (gaps.missing.count)
        warnings_add_caveat(&answer->arena, &answer->warnings,
                            "the run lacks %s, whose time is not known; give --run a whole run of "
                            "this version of the workflow",
                            names_of(context, gaps.missing));
    if (gaps.skipped.count)
        warnings_add(&answer->arena, &answer->warnings,
                     "the answer is for the path that the run took, which left out %s",
                     names_of(context, gaps.skipped));
    return true;
}

/* Hop names a flow after its file, whatever name was saved in it. */
static bool select_runs(Context *context, const Job *record) {
    Flow *flow = &context->setup->flow, renamed = *flow;
    Arena *arena = &context->answer->arena;
    const char *slash = strrchr(context->job->source, '/');
    const char *file = slash ? slash + 1 : context->job->source, *dot = strrchr(file, '.');
    renamed.name = dot ? arena_copy(&context->scratch, slice_between(file, dot)) : file;
    if (measured_select(arena, flow, record->flow, false, &flow->runs) ||
        measured_select(arena, &renamed, record->flow, true, &flow->runs))
        return true;
    const char *name = flow->name ? flow->name : context->job->source;
    if (flow->actions.count)
        return error_set(context->error,
                         "%s: holds no finished run of the workflow \"%s\"; measure one with "
                         "\"weir-measure -o run.json COMMAND\"",
                         record->source, name);
    return error_set(context->error, "%s: holds runs of several flows, but none of \"%s\"",
                     record->source, name);
}

static bool read_record(Context *context, const char *path, Job *record) {
    Answer *answer = context->answer;
    Flow *flow = &context->setup->flow;
    const char *workflow = !flow->actions.count ? NULL : flow->name ? flow->name : "";
    if (!read_job(path, &(ReadOptions){.workflow = workflow}, record, context->error))
        return false;
    if (!record->flow || !record->flow->is_record_of_runs)
        return error_usage(context->error, "--run: %s is a %s file, not a run log or measured runs",
                           record->source, record->format);
    warnings_copy(&answer->arena, &answer->warnings, &record->warnings);
    size_t first = flow->runs.count;
    return select_runs(context, record) &&
           (!flow->actions.count || complete_workflow_runs(context, record, first)) &&
           check_overlap(context, record, &ARRAY_LAST(flow->runs));
}

static bool check_missing_steps(Context *context, const MeasuredRun *run) {
    const FlowSetup *setup = context->setup;
    const bool *is_missing = measured_missing(&context->scratch, &setup->flow, &setup->graph, run);
    Listing missing = {0};
    for (size_t i = 0; is_missing && i < setup->flow.operators.count; i++)
        if (is_missing[i])
            list_name(context, &missing, setup->flow.operators.items[i].name);
    if (missing.count)
        warnings_add_caveat(&context->answer->arena, &context->answer->warnings,
                            "the run lacks %s, whose rows and work are not known; give --run a "
                            "whole run of this version of the flow",
                            listing_text(&context->scratch, missing));
    return is_missing != NULL;
}

static bool states_costs(const Flow *flow) {
    for (size_t i = 0; i < flow->operators.count; i++)
        if (flow->operators.items[i].cost_s > 0 || flow->operators.items[i].wait_s > 0)
            return true;
    return false;
}

/* A cost that the flow states may differ from the run's on purpose, and the fit would undo that. */
static bool fit_to_runs(Context *context) {
    const double max_pace = 1.5;
    FlowSetup *setup = context->setup;
    Answer *answer = context->answer;
    if (setup->scenario.calibration || states_costs(context->job->flow))
        return true;
    if (!sample_fit(&answer->arena, &setup->flow, &setup->graph, &setup->sample, context->error))
        return error_prefix(context->error, "%s", context->job->source);
    setup->scenario.sample = setup->sample.cores ? &setup->sample : NULL;
    double pace = scenario_pace(&setup->scenario);
    if (pace > max_pace || pace < 1 / max_pace)
        warnings_add_caveat(&answer->arena, &answer->warnings,
                            "the measured run took %s times as long as its steps' work explains; "
                            "measure a longer run, on a machine that does nothing else",
                            figure_text(pace).text);
    return true;
}

/* What the flow states comes first, then what its runs measured, then the calibration's costs. */
static bool join_measurements(Context *context) {
    FlowSetup *setup = context->setup;
    Flow *flow = &setup->flow;
    const Calibration *calibration =
        context->options->calibration_path ? &setup->calibration : NULL;
    if (calibration &&
        !read_calibration(&context->answer->arena, context->options->calibration_path,
                          &setup->calibration, context->error))
        return false;
    for (size_t i = 0; i < context->options->run_paths.count; i++)
        if (!read_record(context, context->options->run_paths.items[i], &context->records[i]))
            return false;
    const MeasuredRun *fullest = measured_fullest(&flow->runs);
    if ((fullest && !check_missing_steps(context, fullest)) ||
        !measured_apply(flow, &setup->graph, calibration))
        return error_no_memory(context->error);
    if (calibration)
        costs_from_calibration(&context->scratch, flow, calibration);
    setup->scenario.calibration = setup->calibration.curves.count ? calibration : NULL;
    return fit_to_runs(context);
}

static bool check_against_run(Context *context) {
    FlowSetup *setup = context->setup;
    const MeasuredRun *run = NULL;
    for (size_t i = 0; i < setup->flow.runs.count; i++)
        if (setup->flow.runs.items[i].cores && setup->flow.runs.items[i].elapsed_s > 0)
            run = &setup->flow.runs.items[i];
    if (!run) {
        /* A workflow's log has its time, but not its cores. */
        setup->check.measured_s =
            setup->flow.runs.count ? ARRAY_LAST(setup->flow.runs).elapsed_s : NAN;
        return true;
    }
    Flow reenacted;
    Scenario scenario = setup->scenario;
    scenario.flow = &reenacted;
    scenario.sample = NULL; /* or the run would be checked against itself */
    setup->check = (RunCheck){run->cores, run->elapsed_s, .gc_s = run->gc_s};
    return (measured_reenact(&context->scratch, &setup->flow, &setup->graph, run, &reenacted,
                             context->error) &&
            batch_time_s(&scenario, BY_SIMULATION, &setup->check.modelled_s, context->error)) ||
           error_prefix(context->error, "%s", context->job->source);
}

static bool choose_cores(Context *context) {
    FlowSetup *setup = context->setup;
    FlowMachines *machines = &setup->flow.machines;
    if (!machines->count && !ARRAY_PUSH(&context->answer->arena, *machines,
                                        (FlowMachine){.name = "", .speed = 1, .share = 1}))
        return error_no_memory(context->error);
    if (machines->items[0].cores)
        return true;
    uint32_t cores = machine_cores();
    setup->cores_origin = "as on this machine";
    if (setup->check.cores) {
        cores = setup->check.cores;
        setup->cores_origin = "as in the measured run";
    } else if (setup->calibration.cores) {
        cores = setup->calibration.cores;
        setup->cores_origin = "as in the calibration";
    }
    for (size_t i = 0; i < machines->count; i++)
        machines->items[i].cores = cores;
    return true;
}

typedef struct {
    Listing without_volume, without_cost, without_copies, newly_spilling;
    bool has_any_cost, has_any_rows;
} Gaps;

static bool find_gaps(Context *context, Gaps *gaps) {
    const FlowSetup *setup = context->setup;
    Volumes volumes;
    if (!volumes_compute(&context->scratch, &setup->flow, &setup->graph, setup->scenario.is_stream,
                         &volumes))
        return false;
    for (uint32_t id = 0; id < setup->flow.operators.count; id++) {
        const FlowOperator *op = &setup->flow.operators.items[id];
        bool is_source = flow_is_source(&setup->graph, id);
        if (is_source && isnan(op->records) && isnan(op->rate_per_s))
            list_name(context, &gaps->without_volume, op->name);
        if (!is_source && !has_cost(op) && volumes.in[id] > 0)
            list_name(context, &gaps->without_cost, op->name);
        if (!op->parallelism)
            list_name(context, &gaps->without_copies, op->name);
        double room = op->traits.spills_past * flow_copies(op);
        if (op->profile.records > 0 && op->profile.records < room && volumes.in[id] > room)
            list_name(context, &gaps->newly_spilling, op->name);
        /* A step that is switched off has no records, and a cost of 0 that tells nothing. */
        gaps->has_any_cost |= has_cost(op) && op->records != 0;
        gaps->has_any_rows |= !isnan(op->selectivity);
    }
    return true;
}

static bool refuse_gaps(Context *context, const Gaps *gaps, bool is_flow_file) {
    const char *source = context->job->source;
    if (!gaps->has_any_cost && is_flow_file)
        return error_set(
            context->error,
            "%s: no operator has a cost; give each its time per record "
            "(cost: 5ms, or wait: 5ms) or, in a stream, its kind; or add --run with a measured run",
            source);
    if (!gaps->has_any_cost && !context->options->run_paths.count &&
        context->setup->flow.actions.count)
        return error_set(context->error,
                         "%s: the time of its actions is not known; add --run with a run's log, or "
                         "with what \"weir-measure -o run.json COMMAND\" wrote",
                         source);
    if (!gaps->has_any_cost)
        return error_set(context->error,
                         "%s: the cost of its steps is not known, and neither the "
                         "flow nor its log holds it; measure one run with \"weir-measure "
                         "-o run.json COMMAND\", then add --run run.json",
                         source);
    if (gaps->without_volume.count)
        return error_set(context->error, "%s: it is not known how much %s read%s; give %s", source,
                         listing_text(&context->scratch, gaps->without_volume),
                         gaps->without_volume.count == 1 ? "s" : "",
                         is_flow_file ? "records: or rate:, or --records NAME=N"
                                      : "--run with a run's log, or --records NAME=N");
    return true;
}

static bool report_gaps(Context *context) {
    Arena *arena = &context->answer->arena;
    Warnings *warnings = &context->answer->warnings;
    bool is_flow_file = strcmp(context->job->format, flow_format.name) == 0;
    Gaps gaps = {0};
    if (!find_gaps(context, &gaps))
        return error_no_memory(context->error);
    if (!refuse_gaps(context, &gaps, is_flow_file))
        return false;
    if (!gaps.has_any_rows && !is_flow_file)
        warnings_add_caveat(arena, warnings,
                            "no rows were counted, so it is not known how many each step passes "
                            "on; --run takes a run's log");
    context->setup->input_warning_count = warnings->count;
    if (gaps.without_cost.count)
        warnings_add_caveat(arena, warnings, "no cost is known for %s; %s",
                            listing_text(&context->scratch, gaps.without_cost),
                            is_flow_file ? "give cost: or wait:, or cost: 0 where it is negligible"
                                         : "give --run a measured run in which it has rows");
    if (gaps.without_copies.count)
        warnings_add(arena, warnings,
                     "the copies of %s are not known and count as 1, and the range allows for "
                     "more; see --parallelism",
                     listing_text(&context->scratch, gaps.without_copies));
    if (gaps.newly_spilling.count)
        warnings_add_caveat(arena, warnings,
                            "%s would sort on disk, which the measured run did not; measure with a "
                            "sort size as much smaller as the sample is",
                            listing_text(&context->scratch, gaps.newly_spilling));
    const Options *options = context->options;
    if (context->opaque_calls.count && (options->cores.count || options->machines.count ||
                                        options->data_scale > 0 || options->deadline_s > 0))
        warnings_add_caveat(
            arena, warnings,
            "only the whole time of %s is known, not how it depends on cores or rows",
            names_of(context, context->opaque_calls));
    if (!context->setup->scenario.calibration && !context->setup->scenario.sample &&
        !context->setup->flow.actions.count)
        warnings_add(arena, warnings,
                     "without a calibration α is 1, as if threads did not slow each "
                     "other; weir calibrate -o FILE measures it");
    return true;
}

static bool prepare(Context *context) {
    FlowSetup *setup = context->setup;
    Arena *arena = &context->answer->arena;
    if (!flow_copy(arena, context->job->flow, &setup->flow))
        return error_no_memory(context->error);
    if (!flow_graph_build(arena, &setup->flow, &setup->graph, context->error))
        return error_prefix(context->error, "%s", context->job->source);
    setup->scenario = scenario_of(&setup->flow, &setup->graph);
    if (!join_measurements(context) || !check_against_run(context) ||
        !flow_apply_options(arena, &setup->flow, &setup->graph, context->options, context->error))
        return false;
    setup->scenario.data_scale =
        context->options->data_scale > 0 ? context->options->data_scale : 1;
    setup->scenario.block_records = context->options->block_records;
    setup->scenario.has_two_threads = options_threads(context->options) > 1;
    for (size_t i = 0; i < setup->flow.operators.count; i++)
        setup->scenario.is_stream |= !isnan(setup->flow.operators.items[i].rate_per_s);
    return choose_cores(context) && report_gaps(context) &&
           (!context->scratch.exhausted || error_no_memory(context->error));
}

static bool check_job(const Job *job, Error *error) {
    if (job->flow->is_record_of_runs)
        return error_set(error,
                         "%s: tells of a run, but not how its steps connect; name the .hpl, "
                         ".ktr or flow file, and give this one with --run",
                         job->source);
    return job->flow->operators.count || error_set(error, "%s: has no steps", job->source);
}

FlowSetup *flow_set_up(Answer *answer, const Job *job, const Options *options, Error *error) {
    if (!check_job(job, error))
        return NULL;
    Context context = {.answer = answer, .job = job, .options = options, .error = error};
    context.setup = ARENA_NEW(&answer->arena, FlowSetup, 1);
    context.records = ARENA_NEW(&context.scratch, Job, options->run_paths.count);
    bool prepared = context.setup && context.records ? prepare(&context) : error_no_memory(error);
    if (context.setup)
        context.setup->flow.runs.count = 0; /* their steps go with the records */
    for (size_t i = 0; context.records && i < options->run_paths.count; i++)
        arena_free(&context.records[i].arena);
    arena_free(&context.scratch);
    return prepared ? context.setup : NULL;
}

static void warn_once(Answer *answer, bool is_caveat, const char *text) {
    Warnings *warnings = &answer->warnings;
    (is_caveat ? warnings_add_caveat : warnings_add)(&answer->arena, warnings, "%s", text);
    for (size_t i = 0; i + 1 < warnings->count; i++)
        if (strcmp(warnings->items[i].message, ARRAY_LAST(*warnings).message) == 0)
            warnings->count--;
}

void flow_warn_about(Answer *answer, const Scenario *scenario, const Forecast *forecast) {
    const Flow *flow = scenario->flow;
    const AlphaCurve *curve = calibration_curve(scenario->calibration, forecast->cores);
    if (curve && curve->cores != forecast->cores)
        warn_once(answer, false,
                  "α was measured on another number of cores, so the range is wider");
    if (forecast->deadlocked != NO_ID)
        warn_once(
            answer, true,
            arena_printf(&answer->arena,
                         "the flow is likely to deadlock: \"%s\" fills a buffer whose reader is "
                         "still waiting for an input that depends on it",
                         flow->operators.items[forecast->deadlocked].name));
    for (size_t i = 0; scenario->is_stream && i < flow->operators.count; i++)
        if (flow->operators.items[i].blocking && !isfinite(forecast->time_s)) {
            warn_once(answer, false,
                      arena_printf(&answer->arena,
                                   "\"%s\" blocks until its input ends, which "
                                   "a stream's never does",
                                   flow->operators.items[i].name));
            break;
        }
}
