#include "app/stream/stream.h"

#include "analysis/scaling/cache_sizing.h"
#include "analysis/scaling/caveats.h"
#include "analysis/scaling/controller.h"
#include "analysis/scaling/health.h"
#include "app/flow/flow_window.h"
#include "app/methods.h"
#include "engines/engine.h"
#include "report/stream/stream.h"
#include "service/watch.h"
#include "store/history.h"

#include <math.h>
#include <unistd.h>

/* Stacks are sampled after the counters, whose busy time the pauses would inflate. */
static const double SAMPLING_S = 12, SAMPLING_PAUSE_S = 4;

static void add_stacks(const Collector *collector, const char *url, const Options *options,
                       bool for_blame, Arena *arena, Samples *samples) {
    Measurement measurement;
    StackRequest request = {&measurement.whole, .span_s = SAMPLING_S, .pause_s = SAMPLING_PAUSE_S,
                            .stop = &options->read.cancel};
    if (measure_samples(arena, samples, 0, &measurement, &(Error){0}))
        watch_stacks(collector, url, &options->read, request, for_blame, arena,
                     &ARRAY_LAST(samples->snapshots));
}

Samples *stream_samples(Arena *arena, const Job *job, const Options *options, double span_s,
                        bool for_blame, Error *error) {
    Samples *samples = job->samples;
    if (!samples->live_url || samples->snapshots.items[0].is_batch ||
        (samples->is_past && span_s == 0))
        return samples;
    Samples *watched = ARENA_NEW(arena, Samples, 1);
    if (!watched || !ARRAY_PUSH(arena, watched->snapshots, samples->snapshots.items[0])) {
        error_no_memory(error);
        return NULL;
    }
    watched->settings = samples->settings;
    const Collector *collector = engine_of(samples->snapshots.items[0].vocabulary)->collector;
    if (!watch_for_a_while(collector, &system_clock, &options->read, samples->live_url, span_s,
                           arena, watched, error))
        return NULL;
    add_stacks(collector, samples->live_url, options, for_blame, arena, watched);
    return watched;
}

/* Restarts say more than that a job could not be measured. */
static bool blame_restarts(Arena *arena, const Job *job, const Samples *samples, Error *error) {
    Findings findings = {0};
    health_of_samples(arena, samples, &findings);
    if (findings.count && findings.items[0].kind == FINDING_RESTARTS)
        error_set(error, "cannot be measured. %s", findings.items[0].evidence);
    return error_prefix(error, "%s", job->source);
}

static bool measure_job(Arena *arena, const Job *job, const Options *options, Sizing *sizing,
                        Error *error) {
    const Samples *samples = stream_samples(arena, job, options, options->window_s, false, error);
    Measurement *measurement = &sizing->measurement;
    sizing->peak.percentile = options->scaling.percentile;
    return samples &&
           ((sizing->peak.percentile > 0
                 ? peak_measure(arena, samples, options->window_s, &sizing->peak,
                                &measurement->whole, error)
                 : measure_samples(arena, samples, options->window_s, measurement, error)) ||
            blame_restarts(arena, job, samples, error));
}

void stream_adopt_settings(Arena *arena, const Samples *samples, bool is_autoscaling,
                           ScalingOptions *options, Warnings *warnings) {
    if (!samples->settings.count || !samples->snapshots.count)
        return;
    const Snapshot *last = &ARRAY_LAST(samples->snapshots);
    Adoption adoption =
        engine_of(last->vocabulary)
            ->adopt_settings(arena, &samples->settings, &last->topology, is_autoscaling, options);
    if (adoption.remark)
        warnings_add(arena, warnings, "%s", adoption.remark);
}

/* Fills in what the source itself implies. */
static bool complete_options(const Job *job, Options *options, Answer *answer, Error *error) {
    const Samples *samples = job->samples;
    bool has_snapshots = samples && samples->snapshots.count;
    if (options->scaling.percentile > 0 &&
        (!has_snapshots || samples->live_url || samples->are_totals))
        return error_usage(error, "%s: --percentile is for Prometheus or a recording", job->source);
    if (!has_snapshots)
        return true;
    if (samples->step_s > 0 && options->scaling.percentile == 0)
        options->scaling.percentile = 1;
    stream_adopt_settings(&answer->arena, samples, false, &options->scaling, &answer->warnings);
    return true;
}

/* The autoscaler's own history is read unasked. Only one that was named must be readable. */
static bool read_history(const char *path, const Window *window, Curve *curves, Answer *answer,
                         Error *error) {
    bool is_named = path != NULL;
    if (!is_named &&
        (!*window->job_id || !(path = history_default_path(&answer->arena, false, &(Error){0})) ||
         access(path, F_OK) != 0))
        return true;
    History *history = history_open(path, 0, error);
    bool read = history && history_read_curves(history, window, curves, error);
    history_close(history);
    if (!read && !is_named)
        warnings_add_caveat(&answer->arena, &answer->warnings,
                            "the history may hold a step that failed, and cannot be read: %s",
                            error->message);
    return read || !is_named;
}

/* What the history and the samples' own past have shown. */
static const Curve *recall(const Job *job, const Options *options, const Window *window,
                           Answer *answer, Error *error) {
    size_t count = window->topology.vertices.count;
    Curve *curves = ARENA_NEW(&answer->arena, Curve, count);
    if (!(curves || error_no_memory(error)) ||
        !read_history(options->stream.history_path, window, curves, answer, error) ||
        !(!job->samples || controller_recall(job->samples, &window->topology, curves) ||
          error_no_memory(error)))
        return NULL;
    for (size_t v = 0; options->scaling.ignored.rollbacks && v < count; v++)
        curve_forget_trials(&curves[v]);
    return curves;
}

static bool check_names(const Goal *goal, const NamedNumbers *asked, const Topology *topology,
                        Error *error) {
    return goal_check(goal, topology, error) &&
           (!asked || check_vertex_names(asked, topology, "parallelism", false, error));
}

static Sizing *make_sizing(const Job *job, const Options *flags, const NamedNumbers *asked,
                           Answer *answer, Error *error) {
    Arena *arena = &answer->arena;
    Sizing *sizing = ARENA_NEW(arena, Sizing, 1);
    const Curve *curves;
    Goal goal;
    Options completed = *flags, *options = &completed;
    if (!(sizing || error_no_memory(error)) || !complete_options(job, options, answer, error) ||
        !scaling_goal(&options->scaling, &goal, error))
        return NULL;
    /* A wrong name should not cost half a minute of watching. */
    if (job->samples && job->samples->live_url &&
        !check_names(&goal, asked, &job->samples->snapshots.items[0].topology, error))
        return NULL;
    const Window *window = &sizing->measurement.whole;
    bool measured = job->samples
                        ? measure_job(arena, job, options, sizing, error)
                        : window_of_flow(answer, job, options, &sizing->measurement.whole, error);
    if (!measured || !check_names(&goal, asked, &window->topology, error) ||
        !(curves = recall(job, options, window, answer, error)))
        return NULL;
    if (!sizing_make(arena, &goal, curves, asked, sizing, &answer->warnings, error) ||
        (!asked && !sizing_prefer_cache(arena, &goal, curves, sizing, &answer->warnings, error))) {
        error_prefix(error, "%s", job->source);
        return NULL;
    }
    sizing_assess(arena, sizing, &answer->warnings);
    answer->content = sizing;
    return sizing;
}

static bool offer_patch(const Job *job, const Sizing *sizing, Answer *answer, Error *error) {
    Arena *arena = &answer->arena;
    if (sizing->deployment.refusal)
        return error_usage(error, "%s: %s", job->source, sizing->deployment.refusal);
    warnings_copy(arena, &answer->warnings, &sizing->deployment.notes);
    if (!sizing_meets_target(sizing))
        warnings_add(arena, &answer->warnings,
                     "the patch does not sustain the rate; leave out --patch to see why");
    if (sizing->confidence == CONFIDENCE_LOW)
        warnings_add(arena, &answer->warnings, "confidence in the patch is low: %s", sizing->doubt);
    if (sizing->deployment.lack)
        warnings_add(arena, &answer->warnings, "%s", sizing->deployment.lack);
    answer->write_text = stream_sizing_write_patch;
    return true;
}

bool size_stream(const Job *job, const Options *options, Answer *answer, Error *error) {
    Sizing *made = make_sizing(job, options, NULL, answer, error);
    if (!made)
        return false;
    made->deployment =
        engine_of(made->plan.window->vocabulary)
            ->deploy(&answer->arena, job->samples, made, options->stream.worker_slots);
    answer->meets_target = sizing_meets_target(made);
    answer->cores = made->cores;
    answer->write_text = stream_sizing_write_text;
    answer->write_json = stream_sizing_write_json;
    return !options->stream.prints_patch || offer_patch(job, made, answer, error);
}

bool predict_stream(const Job *job, const Options *options, Answer *answer, Error *error) {
    ARRAY_PUSH(&answer->arena, answer->cases, (TimeRange){NAN, NAN, NAN});
    answer->write_text = stream_prediction_write_text;
    answer->write_json = stream_prediction_write_json;
    return make_sizing(job, options, &options->parallelisms, answer, error) != NULL;
}
