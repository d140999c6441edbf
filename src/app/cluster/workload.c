#include "app/cluster/workload.h"

#include "analysis/scaling/sizing.h"
#include "app/flow/flow_setup.h"
#include "app/job.h"
#include "app/methods.h"
#include "app/run/survey.h"
#include "engines/flink/settings.h"
#include "engines/spark/formats.h"

#include <stdlib.h>

/* Takes the holder's jobs over. */
static Job *join_jobs(const char *source, Answer *holder, Error *error) {
    Job *job = holder->jobs.count ? calloc(1, sizeof *job) : NULL;
    if (!job || !ARRAY_RESERVE(&job->arena, job->members, holder->jobs.count)) {
        job_free(job);
        error_set(error, holder->jobs.count ? "%s: out of memory" : "%s: none of its logs matches",
                  source_public_name(&holder->arena, source));
        return NULL;
    }
    job->source = source_public_name(&job->arena, source);
    job->format = spark_format.name;
    ARRAY_PUSH(&job->arena, job->inputs, arena_copy(&job->arena, slice_of(source)));
    warnings_copy(&job->arena, &job->warnings, &holder->warnings);
    while (holder->jobs.count)
        job->members.items[job->members.count++] = holder->jobs.items[--holder->jobs.count];
    return job;
}

static bool add_run(Arena *arena, const Run *run, const char *source, Applications *applications,
                    Error *error) {
    Application *application = ARENA_NEW(arena, Application, 1);
    if (!run || !application || !application_start(arena, run, application))
        return error_no_memory(error);
    application->source = source;
    return ARRAY_PUSH(arena, *applications, application) || error_no_memory(error);
}

static bool add_runs(Arena *arena, const Job *job, Applications *applications, Error *error) {
    bool is_added = !job->run || add_run(arena, job->run, job->source, applications, error);
    for (size_t i = 0; is_added && i < job->members.count; i++)
        is_added = add_run(arena, job->members.items[i]->run, job->members.items[i]->source,
                           applications, error);
    return is_added;
}

static bool find_hosts(Job *job, Error *error) {
    Applications applications = {0};
    Cluster *cluster = ARENA_NEW(&job->arena, Cluster, 1);
    if (!job->run && !job->members.count)
        return error_usage(error, "%s: --as-cluster is for Spark logs, which name their hosts",
                           job->source);
    if (!add_runs(&job->arena, job, &applications, error))
        return false;
    if (!cluster || !recorded_cluster(&job->arena, applications, cluster))
        return error_no_memory(error);
    job->cluster = cluster;
    warnings_add(&job->arena, &job->warnings,
                 "each host has the most cores and memory that these logs held on it at once; it "
                 "may have more");
    return cluster->types.count || error_set(error, "%s: names no host", job->source);
}

Job *workload_open(const char *source, const Options *options, Error *error) {
    Options reading = *options;
    reading.given.count = 0; /* they are checked against the job */
    reading.takes_latest = false;
    Job *job;
    Answer *holder;
    if (open_job_or_jobs(source, &reading, &job, &holder, error) && holder)
        job = join_jobs(source, holder, error);
    answer_free(holder);
    bool shows_hosts = job && !job->cluster &&
                       (options->cluster.shows_hosts ||
                        (options->cluster.shows_hosts_of_many && job->members.count));
    if (!shows_hosts || find_hosts(job, error))
        return job;
    job_free(job);
    return NULL;
}

static const char *name_of(const char *own, const Job *job) {
    const char *slash = strrchr(job->source, '/');
    return own && *own ? own : slash && slash[1] ? slash + 1 : job->source;
}

static bool add_measured_stream(Answer *answer, const Job *job, const Options *options,
                                const HostType *hosts, Tenants *tenants, Error *error) {
    StreamJob stream;
    if (!predict_stream(job, options, answer, error))
        return false;
    const Sizing *sizing = answer->content;
    if (!stream_job_of_plan(&answer->arena, &sizing->plan, sizing->parallelism, hosts->speed,
                            hosts->speed * MIN(hosts->cores, 1), &stream))
        return error_no_memory(error);
    stream.name = name_of(stream.name, job);
    FlinkHosting hosting = flink_hosting(job->samples);
    stream.slot_bytes = hosting.slot_bytes;
    stream.can_shrink = hosting.can_shrink;
    stream.may_shrink = hosting.may_shrink;
    stream.never_restarts = hosting.never_restarts;
    return ARRAY_PUSH(&answer->arena, tenants->streams, stream) || error_no_memory(error);
}

/* It runs on one host, and holds the cores that it keeps busy there. */
static bool add_batch_flow(Arena *arena, Scenario scenario, const Job *job, const HostType *hosts,
                           Tenants *tenants, Error *error) {
    Forecast forecast;
    Cluster plain = {0};
    Applications own = {0};
    scenario.cores = (uint32_t)MAX(hosts->cores, 1);
    if (!forecast_batch(arena, &scenario, &forecast, error))
        return error_prefix(error, "%s", job->source);
    double cpu_s = 0;
    for (size_t i = 0; i < forecast.loads.count; i++)
        cpu_s += forecast.loads.items[i].cpu_s;
    uint32_t threads = (uint32_t)fmin(fmax(ceil(cpu_s / forecast.time_s), 1), scenario.cores);
    const Run *run =
        run_of_threads(arena, name_of(scenario.flow->name, job), threads, forecast.time_s, cpu_s);
    return add_run(arena, run, job->source, &own, error) &&
           ((ARRAY_PUSH(arena, plain.types, host_type_new("", threads)) &&
             recorded_measure(arena, own, &plain) &&
             ARRAY_PUSH(arena, tenants->flows, own.items[0])) ||
            error_no_memory(error));
}

static bool add_flow(Answer *answer, const Job *job, const Options *options, const HostType *hosts,
                     Tenants *tenants, Error *error) {
    const FlowSetup *setup = flow_set_up(answer, job, options, error);
    StreamJob stream;
    if (!setup)
        return false;
    answer->warnings.count = setup->input_warning_count;
    if (!setup->scenario.is_stream)
        return add_batch_flow(&answer->arena, setup->scenario, job, hosts, tenants, error);
    if (!stream_job_of_flow(&answer->arena, &setup->flow, &setup->graph, &stream))
        return error_no_memory(error);
    stream.name = name_of(stream.name, job);
    return ARRAY_PUSH(&answer->arena, tenants->streams, stream) || error_no_memory(error);
}

bool tenants_add(Answer *answer, const Job *job, const Options *options, const HostType *hosts,
                 Tenants *tenants, Error *error) {
    if (job->run || job->members.count)
        return add_runs(&answer->arena, job, &tenants->applications, error);
    if (job->cluster || !(job->samples || job->flow))
        return error_usage(
            error, "%s: a cluster runs Spark logs, streaming jobs and flows, not the %s format",
            job->source, job->format);
    size_t first = answer->warnings.count;
    bool is_added = (job->samples ? add_measured_stream : add_flow)(answer, job, options, hosts,
                                                                    tenants, error);
    for (size_t i = first; i < answer->warnings.count; i++)
        answer->warnings.items[i].message = arena_printf(&answer->arena, "of %s, %s", job->source,
                                                         answer->warnings.items[i].message);
    answer->cases.count = 0;
    return is_added;
}

bool tenants_open(Answer *answer, const char *source, const Options *options, const HostType *hosts,
                  Tenants *tenants, Error *error) {
    Job *job = workload_open(source, options, error);
    if (!job)
        return false;
    if (!ARRAY_PUSH(&answer->arena, answer->jobs, job)) {
        job_free(job);
        return error_no_memory(error);
    }
    warnings_copy(&answer->arena, &answer->warnings, &job->warnings);
    return tenants_add(answer, job, options, hosts, tenants, error);
}
