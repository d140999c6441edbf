#include "api/answer.h"
#include "api/options.h"

#include <stdlib.h>

weir_job *weir_job_open(const char *source, const weir_options *options, weir_error *error) {
    error = ERROR_OR_SPARE(error);
    Job *job = calloc(1, sizeof *job);
    if (!job)
        error_no_memory(error);
    else if (read_job(source, &options_or_defaults(options)->read, job, error))
        return job;
    weir_job_free(job);
    return NULL;
}

const char *weir_job_format(const weir_job *job) {
    return job->format;
}

const char *weir_job_warning(const weir_job *job, size_t index) {
    return warnings_at(&job->warnings, index);
}

void weir_job_free(weir_job *job) {
    if (job)
        arena_free(&job->arena);
    free(job);
}
