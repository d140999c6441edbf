#include "targets/questions.h"

#include "app/options.h"
#include "io/http.h"

#include <xxhash.h>

enum {
    MOST_WINDOWS = 1000
};

typedef struct {
    const char *source;
    weir_job *job;
} Subject;

static void show(Trial *trial, Subject subject) {
    static const weir_output outputs[] = {WEIR_TEXT, WEIR_JSON, WEIR_DOT, WEIR_FLOW};
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        checked_output(trial, outputs[i],
                       weir_job_write(subject.job, outputs[i], trial->output, &trial->error));
}

static void explain(Trial *trial, Subject subject) {
    weir_explanation *explanation = weir_explain(subject.job, trial->options, &trial->error);
    if (checked(trial, explanation))
        WRITE_BOTH_WAYS(trial, weir_explanation_write, explanation);
    weir_explanation_free(explanation);
}

static void mark_trace(Trial *trial, Subject subject) {
    weir_options *options = options_copy(trial->options, &trial->error);
    weir_options_set(options, "trace-out", trial_path(trial, "marked.json"), NULL);
    weir_explanation *explanation = weir_explain(subject.job, options, &trial->error);
    checked(trial, explanation);
    weir_explanation_free(explanation);
    weir_options_free(options);
}

static void predict(Trial *trial, Subject subject) {
    weir_prediction *prediction = weir_predict(subject.job, trial->options, &trial->error);
    if (checked(trial, prediction))
        WRITE_BOTH_WAYS(trial, weir_prediction_write, prediction);
    weir_prediction_free(prediction);
}

static void size(Trial *trial, Subject subject) {
    weir_sizing *sizing = weir_size(subject.job, trial->options, &trial->error);
    if (checked(trial, sizing))
        WRITE_BOTH_WAYS(trial, weir_sizing_write, sizing);
    weir_sizing_free(sizing);
}

static void report(Trial *trial, Subject subject) {
    checked_output(
        trial, WEIR_JSON,
        weir_report_write(subject.job, trial->options, WEIR_JSON, trial->output, &trial->error));
}

static void compare(Trial *trial, Subject subject) {
    const Section *section = trial_section(trial, "before", NULL);
    weir_job *before =
        section ? weir_job_open(trial_file(trial, "before", section->body), trial->options, NULL)
                : NULL;
    weir_difference *difference =
        weir_diff(before ? before : subject.job, subject.job, trial->options, &trial->error);
    if (checked(trial, difference))
        WRITE_BOTH_WAYS(trial, weir_difference_write, difference);
    weir_difference_free(difference);
    weir_job_free(before);
}

static void calibrate(Trial *trial, Subject subject) {
    const Texts *runs = &trial->options->run_paths;
    weir_job *jobs[] = {subject.job,
                        runs->count ? weir_job_open(runs->items[0], NULL, NULL) : NULL};
    weir_calibration *calibration = weir_calibrate(jobs, jobs[1] ? 2 : 1, NULL, &trial->error);
    if (checked(trial, calibration))
        WRITE_BOTH_WAYS(trial, weir_calibration_write, calibration);
    weir_calibration_free(calibration);
    weir_job_free(jobs[1]);
}

static void autoscale(Trial *trial, Subject subject) {
    weir_options *options = options_copy(trial->options, &trial->error);
    if (http_is_url(subject.source))
        weir_options_set(options, "duration", "1min", NULL);
    /* Or it would be kept in the user's home. */
    if (http_is_url(subject.source) && !options->stream.history_path)
        weir_options_set(options, "history", trial_path(trial, "history"), NULL);
    weir_output output = trial->input.length % 2 ? WEIR_JSON : WEIR_TEXT;
    checked_output(trial, output,
                   weir_autoscale(subject.source, options, output, trial->output, &trial->error));
    if (options->stream.history_path)
        WRITE_BOTH_WAYS(trial, weir_history_write, options);
    weir_options_free(options);
}

/* Millions are allowed, and rightly take long. */
static bool has_many_windows(const Trial *trial, const Job *job) {
    double window_s = trial->options->window_s;
    weir_explanation *whole = window_s > 0 ? weir_explain(job, NULL, NULL) : NULL;
    bool has_many = whole && weir_explanation_duration_s(whole) / window_s > MOST_WINDOWS;
    weir_explanation_free(whole);
    return has_many;
}

static void ask(Trial *trial, Subject subject) {
    const Job *job = subject.job;
    bool has_times = job->run || job->trace;
    if (has_times && has_many_windows(trial, job))
        return;
    /* Those that take long are asked less often. */
    const struct {
        void (*ask)(Trial *, Subject);
        size_t weight;
    } questions[] = {{show, 3},
                     {explain, has_times || job->samples || job->flow ? 4 : 0},
                     {mark_trace, has_times},
                     {predict, job->trace ? 0 : 4},
                     {size, job->trace && !job->samples ? 0 : 2},
                     {report, 1},
                     {compare, 1},
                     {calibrate, !job->trace && !job->samples},
                     {autoscale, job->samples ? 3 : 0}};
    size_t total = 0;
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        total += questions[i].weight;
    size_t picked = XXH64(trial->input.bytes, trial->input.length, 0) % total;
    for (size_t i = 0; i < COUNT_OF(questions); picked -= questions[i++].weight)
        if (questions[i].weight && (trial->asks_everything || picked < questions[i].weight))
            questions[i].ask(trial, subject);
}

static void write_survey(Trial *trial, const weir_survey *survey) {
    WRITE_BOTH_WAYS(trial, weir_survey_write, survey);
    checked_output(
        trial, WEIR_JSON,
        weir_survey_write_report(survey, trial->options, WEIR_JSON, trial->output, &trial->error));
    checked(trial, weir_survey_write(survey, WEIR_CSV, trial->output, &trial->error));
}

bool read_and_ask(Trial *trial, const char *source) {
    Subject subject = {.source = source};
    weir_survey *survey = NULL;
    if (!trial_set_options(trial) ||
        !checked(trial, weir_open(source, trial->options, &subject.job, &survey, &trial->error)))
        return false;
    if (survey)
        write_survey(trial, survey);
    else
        ask(trial, subject);
    weir_survey_free(survey);
    weir_job_free(subject.job);
    return true;
}
