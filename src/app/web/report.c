/* The page embeds what the other commands print, so the two cannot disagree. */
#include "app/web/report.h"

#include "app/methods.h"
#include "app/stream/stream.h"
#include "base/limits.h"
#include "base/threads.h"
#include "io/blob.h"
#include "report/explain/explanation.h"
#include "report/web/html.h"
#include "report/web/queries.h"
#include "report/web/rates.h"

#include <math.h>
#include <stdlib.h>

enum {
    WINDOWS_WANTED = 40,
    MOST_WINDOWS = 2000,
    CURVE_FLOW_CORES = 4
};

typedef enum {
    PART_SHOW,
    PART_EXPLAIN,
    PART_PREDICT,
    PART_CURVE,
    PART_SIZE,
    PART_COUNT
} PartId;

/* One command's answer, or why there is none. */
typedef struct {
    const char *key; /* NULL if the page has no such part */
    Answer *answer;
    Error error;
} ReportPart;

typedef struct {
    Arena arena;
    Job job;
    Options options;
    TimelineRoom room;
    /* Of a run or a trace. Its windows are written apart from the rest, and shortened. */
    Arena timeline_arena;
    Timeline timeline;
    const Explanation *windowed;
    Explanation whole;
    ReportPart parts[PART_COUNT];
} Report;

static ReportPart *start_part(Report *report, PartId id) {
    static const char *const keys[PART_COUNT] = {"show", "explain", "predict", "curve", "size"};
    report->parts[id].key = keys[id];
    return &report->parts[id];
}

/* The page does without an answer that the source cannot give, unless a flag asked for it. */
static bool accept_part(const ReportPart *part, bool is_asked_for, Error *error) {
    if (!part->answer && is_asked_for)
        *error = part->error;
    return part->answer || !is_asked_for;
}

/* Every answer is then about the same stretch of time. */
static bool watch_once(Report *report, Error *error) {
    Job *job = &report->job;
    return !job->samples || (job->samples = stream_samples(&report->arena, job, &report->options,
                                                           report->options.window_s, true, error));
}

/* 1, 2 or 5 times a power of ten. */
static double round_window_s(double duration_s) {
    double wanted_s = MAX(duration_s / WINDOWS_WANTED, 1e-9);
    double power_s = pow(10, floor(log10(wanted_s))), digit = wanted_s / power_s;
    return power_s * (digit >= 5 ? 5 : digit >= 2 ? 2 : 1);
}

static bool explain_over_time(Report *report, Error *error) {
    Options options = report->options;
    double duration_s = timeline_duration_s(&report->job);
    if (options.window_s == 0)
        options.window_s = round_window_s(duration_s);
    if (duration_s / options.window_s > MOST_WINDOWS)
        return error_usage(error, "--window: a report holds at most %d windows", MOST_WINDOWS);
    ReportPart *part = start_part(report, PART_EXPLAIN);
    part->answer = answer_question(EXPLAINING, &report->job, &options, error);
    if (!part->answer)
        return false;
    report->windowed = part->answer->content;
    report->whole = *report->windowed;
    report->whole.windows.count = 0;
    part->answer->content = &report->whole;
    return true;
}

/* The run is then not prepared for its replay a second time. */
static Options options_after_prediction(const Report *report) {
    Options options = report->options;
    const Answer *prediction = report->parts[PART_PREDICT].answer;
    options.forecaster = prediction ? prediction->forecaster : NULL;
    return options;
}

/* In whole executors, where the run has any. */
static void add_curve(Report *report) {
    static const double factors[] = {0.125, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 8};
    const Run *run = report->job.run;
    Options options = options_after_prediction(report);
    uint32_t each = options.executor_cores ? options.executor_cores
                    : run                  ? run_executor_cores(run)
                                           : 0;
    double middle = run ? (double)run->peak_cores / MAX(each, 1) : CURVE_FLOW_CORES;
    IdArray *sizes = each ? &options.executors : &options.cores;
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        double size = ceil(factors[i] * middle);
        if (size * MAX(each, 1) <= LIMIT_CORES && size > (sizes->count ? ARRAY_LAST(*sizes) : 0))
            ARRAY_PUSH(&report->arena, *sizes, (uint32_t)size);
    }
    ReportPart *part = start_part(report, PART_CURVE);
    part->answer = answer_question(PREDICTING, &report->job, &options, &part->error);
}

static bool add_prediction(Report *report, Error *error) {
    const Options *options = &report->options;
    bool has_cases = options->cores.count || options->executors.count;
    bool is_asked_for = has_cases || options->speedups.count || options->parallelisms.count ||
                        options->run_paths.count || options->records.count ||
                        options->machines.count || options->host_cores ||
                        options->calibration_path || options->executor_cores ||
                        options->data_scale > 0;
    if (report->job.samples && !is_asked_for)
        return true;
    ReportPart *part = start_part(report, PART_PREDICT);
    part->answer = answer_question(PREDICTING, &report->job, options, &part->error);
    if (part->answer && !has_cases && !report->job.samples &&
        !(choose_methods(&report->job, options) & PREDICT_TRACE))
        add_curve(report);
    return accept_part(part, is_asked_for, error);
}

static bool add_size(Report *report, Error *error) {
    Options options = options_after_prediction(report);
    options.explanation = report->windowed;
    const ScalingOptions *scaling = &options.scaling;
    /* These are questions for predict. */
    options.executors.count = 0;
    if (options.cores.count > 1 || !(choose_methods(&report->job, &options) & ON_QUERY))
        options.cores.count = 0;
    if (report->job.samples)
        options.parallelisms.count = 0;
    bool is_asked_for = options.deadline_s > 0 || options.scaling.utilization > 0 ||
                        scaling->rates.count || scaling->least.count || scaling->most.count ||
                        scaling->excluded.count || scaling->slots || options.stream.history_path ||
                        options.model.objective || options.model.latency_s > 0;
    ReportPart *part = start_part(report, PART_SIZE);
    part->answer = answer_question(SIZING, &report->job, &options, &part->error);
    return accept_part(part, is_asked_for, error);
}

static bool add_show(Report *report, Error *error) {
    ReportPart *part = start_part(report, PART_SHOW);
    return (part->answer = show_job(&report->job, error)) && watch_once(report, error);
}

static bool add_timeline(Report *report, Error *error) {
    const Job *job = &report->job;
    return (!job->run && !job->trace) ||
           timeline_make(&report->timeline_arena, job, report->room, &report->timeline, error) ||
           error_prefix(error, "%s", job->source);
}

static bool add_explanation(Report *report, Error *error) {
    if (report->job.run || report->job.trace)
        return explain_over_time(report, error);
    ReportPart *part = start_part(report, PART_EXPLAIN);
    part->answer = answer_question(EXPLAINING, &report->job, &report->options, &part->error);
    return true;
}

/* Unless the job has samples, these change nothing that another reads. */
static bool (*const steps[])(Report *, Error *) = {add_show, add_timeline, add_explanation,
                                                   add_prediction};

typedef struct {
    Report *report;
    bool has_failed[COUNT_OF(steps)];
    Error errors[COUNT_OF(steps)];
} Gathering;

static bool take_steps(void *context, size_t first, size_t end) {
    Gathering *gathering = context;
    for (size_t i = first; i < end; i++)
        if ((gathering->has_failed[i] = !steps[i](gathering->report, &gathering->errors[i])))
            return false;
    return true;
}

static bool gather(Report *report, Error *error) {
    const Job *job = &report->job;
    Gathering gathering = {.report = report};
    bool is_shared = (job->run || job->trace) && !job->samples;
    if (run_shared(COUNT_OF(steps), is_shared ? options_threads(&report->options) : 1, take_steps,
                   &gathering))
        return add_size(report, error);
    for (size_t i = COUNT_OF(steps); i-- > 0;)
        if (gathering.has_failed[i])
            *error = gathering.errors[i];
    return false;
}

static bool write_parts(JsonWriter *json, const ReportPart *parts, size_t count) {
    Page page = {.json = json};
    for (const ReportPart *part = parts; part < parts + count; part++)
        if (part->answer)
            answer_write_member(json, part->key, part->answer);
        else if (part->key)
            json_string(json, part->key, NULL);
    json_open_object(json, "prose");
    for (const ReportPart *part = parts; part < parts + count; part++) {
        if (!part->key)
            continue;
        json_open_array(json, part->key);
        if (part->answer)
            answer_write_text(&page, part->answer);
        else
            page_paragraph(&page, TONE_FAINT, "%s", part->error.message);
        json_close_array(json);
    }
    json_close_object(json);
    bool has_memory = !page.scratch.exhausted;
    arena_free(&page.scratch);
    return has_memory;
}

bool report_write_lone_answer(JsonWriter *json, const char *key, const Answer *answer,
                              Error *error) {
    return write_parts(json, &(ReportPart){key, .answer = (Answer *)answer}, 1) ||
           error_no_memory(error);
}

static bool write_report(JsonWriter *json, const Report *report) {
    const Job *job = &report->job;
    json_open_object(json, NULL);
    json_integer(json, "version", 1);
    json_string(json, "weir", weir_version());
    json_string(json, "source", job->source);
    json_string(json, "format", job->format);
    bool has_memory = write_parts(json, report->parts, PART_COUNT);
    if (report->windowed) {
        explanation_write_windows(json, report->windowed, true);
        timeline_write_json(json, &report->timeline);
        has_memory &= !job->run || query_plans_write_json(json, job->run, &report->whole.findings);
    }
    has_memory &= !job->samples || rates_write_json(json, job->samples);
    json_close_object(json);
    return has_memory;
}

/* Frees it. */
static bool finish_report(JsonWriter *json, Report *report, bool is_gathered, Error *error) {
    bool written = is_gathered && ((!report->arena.exhausted && write_report(json, report)) ||
                                   error_no_memory(error));
    for (size_t i = 0; i < PART_COUNT; i++)
        answer_free(report->parts[i].answer);
    arena_free(&report->timeline_arena);
    arena_free(&report->arena);
    return written;
}

bool report_write_job(JsonWriter *json, const Job *job, const Options *options, TimelineRoom room,
                      Error *error) {
    Report report = {.job = *job, .options = *options, .room = room};
    return finish_report(json, &report, gather(&report, error), error);
}

bool report_write_what_if(JsonWriter *json, const void *job, const Options *options, Error *error) {
    Report report = {.job = *(const Job *)job, .options = *options};
    return finish_report(json, &report, add_prediction(&report, error) && add_size(&report, error),
                         error);
}

bool report_write_diff(JsonWriter *json, const void *jobs, const Options *options, Error *error) {
    Job *const *pair = jobs;
    Answer *answer = diff_jobs(pair[0], pair[1], options, error);
    json_open_object(json, NULL);
    json_string(json, "before", pair[0]->source);
    json_string(json, "after", pair[1]->source);
    bool written = answer && report_write_lone_answer(json, "diff", answer, error);
    json_close_object(json);
    answer_free(answer);
    return written;
}

bool report_deliver(ReportWriter *write, const void *subject, const Options *options,
                    weir_output output, FILE *file, Error *error) {
    if (output != WEIR_HTML && output != WEIR_JSON)
        return error_usage(error, "a report can be written as HTML or JSON only");
    Draft draft;
    if (!draft_open(&draft))
        return error_no_memory(error);
    flockfile(draft.file); /* once, not for each value */
    bool written = write(&(JsonWriter){.file = draft.file}, subject, options, error);
    funlockfile(draft.file);
    char *data = draft_close(&draft);
    written = written && (data || error_no_memory(error));
    if (written) {
        if (output == WEIR_HTML)
            html_write(file, data);
        else
            fprintf(file, "%s\n", data);
    }
    free(data);
    return written && finish_writing(file, error);
}

bool report_write_one(JsonWriter *json, const void *job, const Options *options, Error *error) {
    return report_write_job(json, job, options, REPORT_ROOM, error);
}

bool report_job(const Job *job, const Options *options, weir_output output, FILE *file,
                Error *error) {
    Usage usage = {job->source, EXPLAINING | PREDICTING | SIZING, choose_methods(job, options)};
    return options_check_aloud(options, usage, error) &&
           report_deliver(usage.made & PREDICT_SHARED ? report_write_cluster : report_write_one,
                          job, options, output, file, error);
}
