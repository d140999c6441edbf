#include "analysis/causes/explain.h"
#include "app/run/predict_run.h"
#include "formats/cluster/cluster_file.h"

static double jobs_deadline_s(const Run *run, const Options *options) {
    return options->deadline_s > 0 ? options->deadline_s - seconds_of(run_startup_ns(run)) : NAN;
}

static RunAnswer *configure(const Job *job, const Options *options, const Findings *findings,
                            Answer *answer, Error *error) {
    RunAnswer *content = run_answer_start(job, options, answer, error);
    if (!content)
        return NULL;
    if (configuration_choose(&answer->arena, &content->forecaster, findings,
                             jobs_deadline_s(job->run, options), &content->configuration) &&
        ARRAY_PUSH(&answer->arena, content->forecasts, content->configuration.forecast))
        return content;
    error_no_memory(error);
    return NULL;
}

/* 0 if an executor does not fit. */
static uint32_t hosts_needed(const HostType *type, const Configuration *choice) {
    double cores = choice->executors ? choice->executor_cores : choice->forecast.cores;
    double fitting =
        floor(fmin(type->cores / cores, type->memory_bytes / memory_bytes(choice->need.memory)));
    return fitting >= 1 ? (uint32_t)ceil(MAX(choice->executors, 1) / fitting) : 0;
}

/* With executors of the run's size, or of the largest smaller one that fits. */
static RunAnswer *configure_on(const HostType *type, const Job *job, const Options *given,
                               const Findings *findings, Answer *answer, Error *error) {
    const Run *run = job->run;
    Options options = *given;
    options.forecaster = NULL;
    options.speedups = (NamedNumbers){0};
    for (size_t i = 0; i < given->speedups.count; i++)
        ARRAY_PUSH(&answer->arena, options.speedups, given->speedups.items[i]);
    if (type->speed != 1)
        ARRAY_PUSH(&answer->arena, options.speedups, (NamedNumber){"", type->speed});
    bool may_change = !given->executor_cores && !run->is_mixed && run_executor_cores(run);
    for (;;) {
        RunAnswer *content = configure(job, &options, findings, answer, error);
        if (!content)
            return NULL;
        uint32_t smaller =
            (uint32_t)fmin(floor(content->configuration.executor_cores / 2.0), type->cores);
        content->host_type = type;
        content->hosts = hosts_needed(type, &content->configuration);
        if (content->hosts || !may_change || smaller < run->profiles.items[0].task_cores)
            return content;
        options.executor_cores = smaller;
    }
}

static bool is_better(const RunAnswer *one, const RunAnswer *other) {
    const Configuration *a = &one->configuration, *b = &other->configuration;
    return a->meets_target != b->meets_target ? a->meets_target
           : a->meets_target ? run_answer_host_cost(one) < run_answer_host_cost(other)
                             : a->forecast.high_s < b->forecast.high_s;
}

static RunAnswer *choose_host_type(const Job *job, const Options *options, const Findings *findings,
                                   Answer *answer, Error *error) {
    const char *path = options->cluster.path;
    Cluster *cluster = ARENA_NEW(&answer->arena, Cluster, 1);
    if (!(cluster || error_no_memory(error)) ||
        !read_cluster_file(&answer->arena, path, cluster, error))
        return NULL;
    RunAnswer *best = NULL;
    for (const HostType *type = cluster->types.items;
         type < cluster->types.items + cluster->types.count; type++) {
        if (isnan(type->price_per_hour) && cluster->types.count > 1) {
            error_set(error,
                      "%s: \"%s\" has no price, so it cannot be weighed against the other hosts",
                      path, type->name);
            return NULL;
        }
        RunAnswer *content = configure_on(type, job, options, findings, answer, error);
        if (!content)
            return NULL;
        best = content->hosts && (!best || is_better(content, best)) ? content : best;
    }
    if (best)
        best->cluster = cluster;
    else
        error_set(error, "%s: none of its hosts has room for an executor of this run", path);
    return best;
}

static bool conclude(const Job *job, const Options *options, RunAnswer *content, Answer *answer,
                     Error *error) {
    const Forecaster *forecaster = &content->forecaster;
    Configuration *choice = &content->configuration;
    double jobs_s = jobs_deadline_s(job->run, options);
    content->deadline_s = options->deadline_s > 0 ? options->deadline_s : NAN;
    content->hopeful_cores = isnan(jobs_s) ? 0 : forecaster_hopeful_cores(forecaster, jobs_s);
    if (content->hopeful_cores == NO_ID)
        return error_no_memory(error);
    forecaster_warn(forecaster, &choice->forecast, 1, &answer->arena, &answer->warnings);
    if (forecaster->is_stream && content->hopeful_cores && jobs_s < forecaster->replayed_s)
        warnings_add_caveat(&answer->arena, &answer->warnings,
                            "a stream ends sooner only if its rows were waiting, which the log "
                            "does not show; --from and --to pick one batch");
    bool is_sure = run_is_whole(job->run) && !warnings_first_caveat(&answer->warnings);
    if (!is_sure)
        choice->block = (Remedy){0};
    answer->content = content;
    answer->meets_target = is_sure && choice->meets_target;
    answer->cores = choice->forecast.cores;
    answer->write_text = run_sizing_write_text;
    answer->write_json = run_sizing_write_json;
    return true;
}

bool size_whole_run(const Job *job, const Options *options, Answer *answer, Error *error) {
    Explanation explanation = {.run = job->run};
    /* A piece's cures may not suit the rest of its application. */
    bool takes_cures = !job->run->whole_jobs;
    if (takes_cures && options->explanation && options->explanation->run == job->run)
        explanation = *options->explanation;
    else if (takes_cures && !explain_job(&answer->arena, job, 0, options_threads(options),
                                         &explanation, &(Warnings){0}, error))
        return error_prefix(error, "%s", job->source);
    RunAnswer *content = (options->cluster.path ? choose_host_type : configure)(
        job, options, &explanation.findings, answer, error);
    return content && conclude(job, options, content, answer, error);
}
