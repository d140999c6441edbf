#include "app/job.h"
#include "api/call.h"
#include "app/cluster/workload.h"
#include "app/methods.h"
#include "app/run/other_runs.h"
#include "app/run/survey.h"
#include "app/web/report.h"

static Job *checked(Job *job, const Options *options, Error *error) {
    if (!job || job_apply_options(job, options, error))
        return job;
    job_free(job);
    return NULL;
}

weir_job *weir_job_open(const char *source, const weir_options *options, weir_error *error) {
    CALL_BEGIN();
    options = or_defaults(options);
    Job *job = !IS_GIVEN(source)              ? NULL
               : reads_folders_whole(options) ? workload_open(source, options, error)
               : options->takes_latest        ? open_latest_run(source, options, error)
                                              : job_open(source, options, error);
    return call_end_with(call, checked(job, options, error));
}

bool weir_open(const char *source, const weir_options *options, weir_job **job,
               weir_survey **survey, weir_error *error) {
    CALL_BEGIN();
    options = or_defaults(options);
    Job *one = NULL;
    Answer *table = NULL;
    if (source && job && asks_about_cluster(options))
        one = checked(workload_open(source, options, error), options, error);
    else if (IS_GIVEN(source) && IS_GIVEN(survey) &&
             open_job_or_survey(source, options, !job, &one, &table, error))
        one = checked(one, options, error);
    if (job)
        *job = one;
    if (survey)
        *survey = (weir_survey *)table;
    return call_end(call, one || table);
}

weir_survey *weir_survey_open(const char *source, const weir_options *options, weir_error *error) {
    weir_survey *survey;
    weir_open(source, options, NULL, &survey, error);
    return survey;
}

const char *weir_job_format(const weir_job *job) {
    return job ? job->format : NULL;
}

const char *weir_job_warning(const weir_job *job, size_t index) {
    return job ? warnings_at(&job->warnings, index) : NULL;
}

bool weir_job_write(const weir_job *job, weir_output output, FILE *file, weir_error *error) {
    CALL_BEGIN();
    Answer *answer = IS_GIVEN(job) && IS_GIVEN(file) ? show_job(job, error) : NULL;
    bool written = answer && show_write(answer, output, file, error);
    answer_free(answer);
    return call_end(call, written);
}

void weir_job_free(weir_job *job) {
    job_free(job);
}

bool weir_report_write(const weir_job *job, const weir_options *options, weir_output output,
                       FILE *file, weir_error *error) {
    CALL_BEGIN();
    return call_end(call, IS_GIVEN(job) && IS_GIVEN(file) &&
                              report_job(job, or_defaults(options), output, file, error));
}

bool weir_survey_write_report(const weir_survey *survey, const weir_options *options,
                              weir_output output, FILE *file, weir_error *error) {
    CALL_BEGIN();
    return call_end(
        call, IS_GIVEN(survey) && IS_GIVEN(file) &&
                  report_survey((const Answer *)survey, or_defaults(options), output, file, error));
}
