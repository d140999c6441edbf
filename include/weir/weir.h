/* weir: explain, predict and size parallel dataflow jobs.
 *
 * Errors. A function that can fail takes a weir_error last, and returns NULL or false. Only then
 * does the error hold anything.
 *
 * NULL. `options` may be NULL for the defaults, and `error`, a callback and a pointer to be filled
 * may be NULL if they are not wanted. Any other NULL is a WEIR_USAGE error, unless it is said to be
 * allowed. A function that cannot fail then does nothing, and returns NULL, false, 0 or NaN.
 *
 * Ownership. Each object has one _free. A result refers to the jobs that it was made of: free it
 * before them. Nothing else that is passed to a function, options included, is needed once it has
 * returned. A string belongs to the object that returned it. A FILE is flushed, never closed.
 *
 * Lists are read by index, from 0 until NULL comes back. Times are seconds; NaN is "not known".
 *
 * Threads. Any functions may run at once, on the same objects too, as long as none of those is
 * being changed or freed. Only weir_options_* change an object.
 *
 * The library has no global state, never prints unasked, never exits, and leaves signals alone.
 * It ignores the program's locale: callbacks, too, run in the "C" locale.
 *
 * Later versions add functions, options, JSON keys and values of enums, and take none away. The
 * words of messages and of text output may change.
 */
#ifndef WEIR_WEIR_H
#define WEIR_WEIR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of the library that is loaded, such as "0.1.0". */
const char *weir_version(void);

/* The values are the program's exit statuses. Take one that you don't know for WEIR_FAILED. */
typedef enum {
    WEIR_OK = 0,
    WEIR_FAILED = 1, /* the input, the engine or the machine failed */
    WEIR_USAGE = 2   /* an argument or an option is unknown, malformed or does not fit the job */
} weir_status;

typedef struct {
    weir_status status;
    char message[1024]; /* one line, safe to print: "run.log:412: task 17 ends before it starts" */
    long long reserved[4];
} weir_error;

/* Every writer takes the first three, but for reports, which take WEIR_HTML and WEIR_JSON. */
typedef enum {
    WEIR_TEXT = 0,
    WEIR_COLOUR_TEXT = 1,
    WEIR_JSON = 2,
    WEIR_DOT = 3,  /* jobs: Graphviz */
    WEIR_FLOW = 4, /* jobs: a flow file */
    WEIR_CSV = 5,  /* surveys */
    WEIR_HTML = 6
} weir_output;

/* Options: the program's flags, and callbacks. Each function reads those of its own command. */

typedef struct weir_options weir_options;

/* NULL if memory runs out. */
weir_options *weir_options_new(void);
/* Takes a flag without its dashes: ("window", "1s"). A switch's value is NULL. Setting it again is
 * as giving the flag twice. After a WEIR_USAGE error the options are as they were. */
bool weir_options_set(weir_options *options, const char *name, const char *value,
                      weir_error *error);
void weir_options_free(weir_options *options);

/* A flag of one of the program's commands. A switch's `value` is NULL. */
typedef struct {
    const char *name, *value, *help, *group;
} weir_flag;

/* In the order of the help of a command such as "size" or "model train". False past the last. */
bool weir_flag_at(const char *command, size_t index, weir_flag *flag);
/* Leaves `group` NULL. Its error suggests the nearest name. */
bool weir_flag_find(const char *command, const char *name, weir_flag *flag, weir_error *error);

/* A callback may be called on a thread of the library's, but for one call of a function never on
 * two at once, and never after that function has returned. */

/* Counts bytes while a source is read. `total` is 0 if it is not known. */
typedef void weir_progress(void *context, double done, double total);
void weir_options_on_progress(weir_options *options, weir_progress *callback, void *context);

/* Ignore a kind that you don't know. */
typedef enum {
    WEIR_NOTE = 0,
    WEIR_WARNING = 1,
    WEIR_LISTENING = 2 /* the message is just the URL, with the port that was chosen */
} weir_notice_kind;

/* For functions that return no object to hold their warnings. One line, safe to print. */
typedef void weir_notice(void *context, weir_notice_kind kind, const char *message);
void weir_options_on_notice(weir_options *options, weir_notice *callback, void *context);

/* The functions that run until they are stopped ask this between their steps, on the thread that
 * called them. Once it has answered true, it must stay so. */
typedef bool weir_stop(void *context);
void weir_options_stop_when(weir_options *options, weir_stop *callback, void *context);

/* Makes each call that was given these options, now or later, fail at its next read or poll. An
 * analysis that has begun runs to its end. Any thread may call this at any time. */
void weir_options_cancel(weir_options *options);

/* A job: whatever a source tells of a dataflow and its run. */

typedef struct weir_job weir_job;

/* source is a file, a folder, "-" for standard input, a URL, or a place in a bucket. */
weir_job *weir_job_open(const char *source, const weir_options *options, weir_error *error);
/* As the option "format" names it. */
const char *weir_job_format(const weir_job *job);
/* A result's warnings include those of its jobs. */
const char *weir_job_warning(const weir_job *job, size_t index);
bool weir_job_write(const weir_job *job, weir_output output, FILE *file, weir_error *error);
void weir_job_free(weir_job *job);

/* Why is it slow? This and the next two questions first watch a job that is running. */

typedef struct weir_explanation weir_explanation;

weir_explanation *weir_explain(const weir_job *job, const weir_options *options, weir_error *error);
double weir_explanation_duration_s(const weir_explanation *explanation);
/* The name of a row of the whole run's summary by "activity", "worker", "operator", "link" or
 * "query", most critical first. `cp` is its critical participation, `share` its part of all work.
 */
const char *weir_explanation_row(const weir_explanation *explanation, const char *by, size_t index,
                                 double *cp, double *share);
/* The message of a finding, largest gain first. */
const char *weir_explanation_finding(const weir_explanation *explanation, size_t index,
                                     const char **kind, double *gain_s);
const char *weir_explanation_warning(const weir_explanation *explanation, size_t index);
bool weir_explanation_write(const weir_explanation *explanation, weir_output output, FILE *file,
                            weir_error *error);
void weir_explanation_free(weir_explanation *explanation);

/* What if? */

typedef struct weir_prediction weir_prediction;

weir_prediction *weir_predict(const weir_job *job, const weir_options *options, weir_error *error);
/* There is one case for each number in the option "cores"; without it, weir chooses the cases. */
size_t weir_prediction_count(const weir_prediction *prediction);
/* NaN past the last case, and for a job that never ends. */
double weir_prediction_response_time_s(const weir_prediction *prediction, size_t index,
                                       double *low_s, double *high_s);
const char *weir_prediction_warning(const weir_prediction *prediction, size_t index);
bool weir_prediction_write(const weir_prediction *prediction, weir_output output, FILE *file,
                           weir_error *error);
void weir_prediction_free(weir_prediction *prediction);

/* How much do I need? */

typedef struct weir_sizing weir_sizing;

weir_sizing *weir_size(const weir_job *job, const weir_options *options, weir_error *error);
/* False if no size meets the target; the sizing is then the one that comes closest. Also false if
 * weir cannot tell; a warning then says why. */
bool weir_sizing_meets_target(const weir_sizing *sizing);
unsigned weir_sizing_cores(const weir_sizing *sizing);
const char *weir_sizing_warning(const weir_sizing *sizing, size_t index);
bool weir_sizing_write(const weir_sizing *sizing, weir_output output, FILE *file,
                       weir_error *error);
void weir_sizing_free(weir_sizing *sizing);

/* All three answers on one page, which works offline; with WEIR_JSON, that page's data. */

bool weir_report_write(const weir_job *job, const weir_options *options, weir_output output,
                       FILE *file, weir_error *error);

/* What changed? Compares the durations of runs and traces, and the work of streams and flows. */

typedef struct weir_difference weir_difference;

weir_difference *weir_diff(const weir_job *before, const weir_job *after,
                           const weir_options *options, weir_error *error);
/* True if the total grew by more than the option "fail-over" allows. */
bool weir_difference_is_over_limit(const weir_difference *difference);
const char *weir_difference_warning(const weir_difference *difference, size_t index);
bool weir_difference_write(const weir_difference *difference, weir_output output, FILE *file,
                           weir_error *error);
void weir_difference_free(weir_difference *difference);

/* How much do tasks slow each other down? */

typedef struct weir_calibration weir_calibration;

/* Fits contention and costs to flows with their measured runs, or to Spark logs, and changes none
 * of them. With a count of 0 it measures this machine, which keeps every core busy for about 15
 * seconds; `jobs` may then be NULL, and the progress counts steps. */
weir_calibration *weir_calibrate(weir_job *const *jobs, size_t job_count,
                                 const weir_options *options, weir_error *error);
const char *weir_calibration_warning(const weir_calibration *calibration, size_t index);
/* With WEIR_JSON, the file that the option "calibration" takes. */
bool weir_calibration_write(const weir_calibration *calibration, weir_output output, FILE *file,
                            weir_error *error);
void weir_calibration_free(weir_calibration *calibration);

/* Many Spark applications in one table, ranked by the core-hours that they wasted. */

typedef struct weir_survey weir_survey;

/* Reads every log in a folder or below a bucket's prefix; a single log gives a table of one. A log
 * that cannot be read is a warning, unless none can. */
weir_survey *weir_survey_open(const char *source, const weir_options *options, weir_error *error);
/* Sets *survey if the source holds several logs, the options choose among logs, or `job` is NULL.
 * Else sets *job. */
bool weir_open(const char *source, const weir_options *options, weir_job **job,
               weir_survey **survey, weir_error *error);
/* What weir_job_open takes to open a row. */
const char *weir_survey_source(const weir_survey *survey, size_t index);
const char *weir_survey_warning(const weir_survey *survey, size_t index);
bool weir_survey_write(const weir_survey *survey, weir_output output, FILE *file,
                       weir_error *error);
/* As weir_report_write: the table, and the reports of its first rows. */
bool weir_survey_write_report(const weir_survey *survey, const weir_options *options,
                              weir_output output, FILE *file, weir_error *error);
void weir_survey_free(weir_survey *survey);

/* These four run until the source ends, the option "duration" has passed or they are stopped, and
 * then return true. */

/* Follows a growing file or folder, "-", a URL, or the workers that connect to tcp://HOST:PORT, and
 * writes each window as it closes: one line, or with the option "screen" a terminal's screen. */
bool weir_follow(const char *source, const weir_options *options, weir_output output, FILE *file,
                 weir_error *error);
/* Runs the control loop on the URL of a Flink cluster or job, or replays it on a recording, and
 * writes each decision as it is made. Changes nothing without the option "apply". With "listen" it
 * also serves what weir_serve would. The command of "exec" prints to standard error. */
bool weir_autoscale(const char *source, const weir_options *options, weir_output output, FILE *file,
                    weir_error *error);
/* Saves a Flink job's metrics at `path` ("-" is standard output), where they can be read at any
 * moment. A file that is there already must be empty. At the end it writes how many there were,
 * unless `file` is NULL. */
bool weir_record(const char *url, const char *path, const weir_options *options, weir_output output,
                 FILE *file, weir_error *error);
/* Serves the live page, its JSON API and Prometheus's metrics, even once the sources have ended,
 * and never changes a job. It fails only if it cannot listen, or if no source can be read. */
bool weir_serve(const char *const *sources, size_t source_count, const weir_options *options,
                weir_error *error);

/* Writes what weir_autoscale has kept in the file that the option "history" names. */
bool weir_history_write(const weir_options *options, weir_output output, FILE *file,
                        weir_error *error);

/* As the commands `weir model collect`, `train` and `eval`. Their last progress has done == total.
 * Training loads OpenBLAS, which stays loaded. */
bool weir_model_collect(weir_job *const *jobs, size_t job_count, const char *path,
                        const weir_options *options, weir_output output, FILE *file,
                        weir_error *error);
bool weir_model_train(const char *const *data_sets, size_t count, const char *path,
                      const weir_options *options, weir_output output, FILE *file,
                      weir_error *error);
bool weir_model_evaluate(const char *const *data_sets, size_t count, const weir_options *options,
                         weir_output output, FILE *file, weir_error *error);

/* Saving a result safely. */

/* Before long work: refuses a credential that does not say which of several servers it is for, and
 * a `path` that cannot be written or would replace an input. `path` may be NULL. */
bool weir_check(const char *const *sources, size_t source_count, const char *path,
                const weir_options *options, weir_error *error);
typedef bool weir_writer(FILE *file, const void *context, weir_error *error);
/* The file appears only if `write` returns true and every byte was stored. "-" is standard output.
 */
bool weir_save(const char *path, weir_writer *write, const void *context, weir_error *error);

#ifdef __cplusplus
}
#endif

#endif
