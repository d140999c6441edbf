#include "app/job.h"

#include "app/trace_piece.h"
#include "engines/flink/formats.h"
#include "engines/read.h"
#include "engines/spark/formats.h"
#include "io/http.h"

#include <stdlib.h>

/* An adapter's trace also gives counters, which would not be cut. */
static bool is_only_trace(const Job *job) {
    return job->trace && !job->samples;
}

Job *job_open(const char *source, const Options *options, Error *error) {
    Job *job = calloc(1, sizeof *job);
    if (!job)
        error_no_memory(error);
    else if (read_job(source, &options->read, job, error))
        return job;
    job_free(job);
    return NULL;
}

static Uses reading_of(const Job *job) {
    if (job->is_from_server)
        return READ_CLUSTER;
    return job->format == spark_format.name        ? READ_SPARK
           : job->format == recording_format.name  ? READ_RECORDING
           : job->format == prometheus_format.name ? READ_PROMETHEUS
           : job->format == ds2_format.name        ? READ_DS2
           : is_only_trace(job)                    ? READ_TRACE
                                                   : 0;
}

bool job_apply_options(Job *job, const Options *options, Error *error) {
    const ReadOptions *read = &options->read;
    if (!is_only_trace(job) && (read->steps || (job->trace && (read->from || read->to))))
        return error_usage(error, "%s: --%s picks no piece of %s", job->source,
                           read->steps  ? "step"
                           : read->from ? "from"
                                        : "to",
                           job->trace ? "a trace with counters" : "what is no profile");
    Usage usage = {job->source, READING,
                   reading_of(job) | (http_is_url(job->source) ? READ_URL : 0)};
    return options_check(options, usage, &job->arena, &job->warnings, error) &&
           (!is_only_trace(job) || trace_keep_piece(job, read, error));
}

void job_free(weir_job *job) {
    for (size_t i = 0; job && i < job->members.count; i++)
        job_free(job->members.items[i]);
    if (job)
        arena_free(&job->arena);
    free(job);
}
