#include "api/methods.h"

static bool size(const Job *job, const Options *options, weir_sizing *sizing, Error *error) {
    if (job->run)
        return size_run(job, options, sizing, error);
    if (job->flow)
        return size_flow(job, options, sizing, error);
    return error_set(error,
                     "%s: a trace does not tell how its work would spread over other cores; "
                     "size takes a Spark log or a flow",
                     job->source);
}

weir_sizing *weir_size(const weir_job *job, const weir_options *options, weir_error *error) {
    error = ERROR_OR_SPARE(error);
    weir_sizing *sizing = answer_new(sizeof *sizing, job, error);
    if (!sizing)
        return NULL;
    bool sized = size(job, options_or_defaults(options), sizing, error);
    return answer_finish(&sizing->answer, sized, error);
}

bool weir_sizing_meets_target(const weir_sizing *sizing) {
    return sizing->meets_target;
}

unsigned weir_sizing_cores(const weir_sizing *sizing) {
    return sizing->cores;
}

const char *weir_sizing_warning(const weir_sizing *sizing, size_t index) {
    return warnings_at(&sizing->answer.warnings, index);
}

bool weir_sizing_write(const weir_sizing *sizing, weir_output output, FILE *file,
                       weir_error *error) {
    return answer_write(&sizing->answer, output, file, ERROR_OR_SPARE(error));
}

void weir_sizing_free(weir_sizing *sizing) {
    answer_free((Answer *)sizing);
}
