#include "app/methods.h"

#include "app/cluster_question.h"
#include "app/explain.h"
#include "app/measured_query.h"

static bool asks_for_a_rate(const Flow *flow, const Options *options) {
    bool has_rate = options->scaling.rates.count > 0;
    for (size_t i = 0; i < flow->operators.count; i++)
        has_rate |= !isnan(flow->operators.items[i].rate_per_s);
    return has_rate && options->deadline_s == 0;
}

static Uses choose_what_if(const Job *job, const Options *options) {
    const ModelOptions *model = &options->model;
    bool asks_model = model->paths.count || model->objective || model->latency_s > 0;
    if (job->samples && job->plan) {
        bool needs_plan = asks_model || options->cores.count || options->machines.count ||
                          options->speedups.count;
        if (job_is_measured(job, &(Error){0}))
            return needs_plan ? ON_STREAM | ON_QUERY : ON_STREAM;
        /* With no rate to size for, the user is told why none was measured. */
        return needs_plan || options->scaling.rates.count ? ON_QUERY : PREDICT_QUERY | SIZE_STREAM;
    }
    if (asks_model) /* it refuses what is no query */
        return ON_QUERY;
    if (job->trace && !job->run && options->speedups.count)
        return PREDICT_TRACE | (job->samples ? SIZE_STREAM : 0);
    if (job->run || job->samples)
        return job->run ? ON_RUN : ON_STREAM;
    if (!job->flow)
        return 0;
    if (flow_is_query(job->flow) && !options->records.count)
        return ON_QUERY;
    return PREDICT_FLOW | (asks_for_a_rate(job->flow, options) ? SIZE_FLOW_BY_RATE : SIZE_FLOW);
}

Uses choose_methods(const Job *job, const Options *options) {
    if (!job->cluster && asks_about_cluster(options))
        return cluster_methods(job, options);
    Uses explaining = job->run || job->trace                          ? EXPLAIN_TIMELINE
                      : job->samples && job->samples->snapshots.count ? EXPLAIN_STREAM
                      : job->flow && !job->plan && !job->samples && !flow_is_query(job->flow)
                          ? EXPLAIN_FLOW
                          : 0;
    return explaining | choose_what_if(job, options);
}

static bool refuse(Uses question, const Job *job, const Options *options, Error *error) {
    if (job->cluster)
        return error_usage(
            error,
            "%s: describes hosts; give it with --cluster, beside the logs that are to run on them",
            job->source);
    if (question == EXPLAINING)
        return explain_begin(job, options, &(Grouping){0}, &(int64_t){0}, error) &&
               error_set(error,
                         "%s: the %s format does not record what ran when; explain takes a Spark "
                         "log, a trace or a streaming job",
                         job->source, job->format);
    return error_set(
        error, "%s: a trace does not tell how its work would spread over other cores; %s",
        job->source,
        question == SIZING
            ? "size takes a Spark log, a flow, a streaming job or the Timely adapter's trace"
            : "predict takes a Spark log, a flow or a streaming job, or a trace with --speedup");
}

static bool apply(Uses question, const Job *job, const Options *options, Answer *answer,
                  Error *error) {
    Uses chosen = choose_methods(job, options) & question;
#define APPLY_METHOD(uses, name)                                                                   \
    if (chosen & (uses))                                                                           \
        return name(job, options, answer, error);
    METHODS(APPLY_METHOD)
    return refuse(question, job, options, error);
}

Answer *answer_question(Uses question, const Job *job, const Options *options, Error *error) {
    Answer *answer = answer_new(job, error);
    if (!answer || !apply(question, job, options, answer, error))
        return answer_finish(answer, false, error);
    const char *caveat = warnings_first_caveat(&answer->warnings);
    answer->is_size = question == SIZING;
    answer->meets_target &= !caveat;
    /* A patch is applied unread. */
    bool is_sound =
        !(answer->is_size && caveat && options->stream.prints_patch) ||
        error_set(error, "%s: no patch, since weir cannot tell: %s", job->source, caveat);
    return answer_finish(answer, is_sound, error);
}

Answer *ask_question(Uses question, const Job *job, const Options *given, Error *error) {
    Options *options = options_copy(given, error);
    if (!options)
        return NULL;
    Usage usage = {job->source, question | (question == EXPLAINING ? FOLLOWING : 0),
                   choose_methods(job, options) & question};
    Warnings idle = {0};
    Answer *answer = !usage.made || options_check(options, usage, &options->arena, &idle, error)
                         ? answer_question(question, job, options, error)
                         : NULL;
    if (!answer) {
        options_free(options);
        return NULL;
    }
    answer->options = options;
    warnings_copy(&answer->arena, &answer->warnings, &idle);
    return answer_finish(answer, true, error);
}
