#include "app/web/reader.h"

#include "app/cluster/workload.h"
#include "app/cluster_question.h"
#include "app/job.h"
#include "app/web/report.h"
#include "base/digest.h"
#include "io/location.h"
#include "io/stamp.h"
#include "report/run/survey.h"

#include <sys/stat.h>

enum {
    S_PER_HOUR = 3600
};

static bool is_file(const char *source) {
    struct stat status;
    return stat(location_without_file_scheme(source), &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_stream_of_bytes(const char *source) {
    struct stat status;
    return strcmp(source, "-") == 0 ||
           (stat(source, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/* A log that is gone may have been renamed as its application ended. */
static const char *present_name(Arena *arena, const char *source) {
    struct stat status;
    const char *finished = arena_copy(arena, location_when_finished(source));
    bool is_renamed = !location_is_remote(source) &&
                      stat(location_without_file_scheme(source), &status) != 0 &&
                      stat(location_without_file_scheme(finished), &status) == 0;
    return is_renamed ? finished : source;
}

static bool write_body(ReportWriter *write, const void *subject, const Options *options,
                       LoadedSource *loaded, Error *error) {
    Draft draft;
    if (!draft_open(&draft))
        return error_no_memory(error);
    bool written = write(&(JsonWriter){.file = draft.file}, subject, options, error);
    putc('\n', draft.file);
    loaded->body = blob_adopt(draft_close(&draft));
    return written && (loaded->body || error_no_memory(error));
}

static bool write_about(ReportWriter *write, const Job *job, Options options, LoadedSource *loaded,
                        Error *error) {
    /* These are for streams, and would make the report of anything else fail. */
    if (job->run || job->trace) {
        options.stream = (StreamOptions){0};
        options.scaling = (ScalingOptions){0};
        options.rate_per_s = 0;
    }
    return write_body(write, job, &options, loaded, error);
}

static bool load_table(const Answer *answer, const Options *options, LoadedSource *loaded,
                       Error *error) {
    const Survey *survey = answer->content;
    Arena *arena = &loaded->arena;
    double held_s = 0, wasted_s = 0;
    for (size_t i = 0; i < survey->rows.count; i++) {
        const SurveyRow *row = &survey->rows.items[i];
        ARRAY_PUSH(arena, loaded->rows,
                   (FolderRow){arena_copy(arena, slice_of(row->id)),
                               arena_copy(arena, slice_of(digest_in_hex(row->key).text)),
                               arena_copy(arena, slice_of(row->source)), row->stamp});
        held_s += row->usage.held.core_hours * S_PER_HOUR;
        wasted_s += row->usage.wasted_core_hours * S_PER_HOUR;
    }
    metrics_add(&loaded->metrics, METRIC_APPLICATIONS, "", (double)survey->rows.count);
    metrics_add(&loaded->metrics, METRIC_CORE_TIME, "", held_s);
    metrics_add(&loaded->metrics, METRIC_WASTED_CORE_TIME, "", wasted_s);
    loaded->is_folder = true;
    return (!arena->exhausted || error_no_memory(error)) &&
           write_body(report_write_table, answer, options, loaded, error);
}

/* NULL if memory runs out. */
static SurveyMemory *memory_of(ServedReader *reader, const char *source) {
    for (size_t i = 0; i < reader->folders.count; i++)
        if (reader->folders.items[i].source == source)
            return &reader->folders.items[i].memory;
    return ARRAY_PUSH(&reader->arena, reader->folders, (KnownFolder){.source = source})
               ? &ARRAY_LAST(reader->folders).memory
               : NULL;
}

static bool read_whole(ServedReader *reader, const ReadOrder *order, const Options *options,
                       LoadedSource *loaded, Error *error) {
    const char *source = present_name(&loaded->arena, order->source);
    SurveyMemory *memory = memory_of(reader, order->source);
    Job *job = NULL;
    if (!memory)
        return error_no_memory(error);
    /* A table lists its folder anyway, and has a stamp for each log. */
    loaded->stamp = memory->survey && !is_file(source) ? NO_STAMP : stamp_of_location(source);
    if (order->stamp && (loaded->stamp == order->stamp || is_stream_of_bytes(source)))
        return true;
    if (!open_job_or_survey_again(source, options, memory, &job, error))
        return false;
    if (!job && order->stamp && !memory->has_changed)
        return true;
    loaded->logs_read = memory->logs_read;
    bool is_loaded = job ? write_about(report_write_one, job, *options, loaded, error)
                         : load_table(memory->survey, options, loaded, error);
    job_free(job);
    if (is_loaded && loaded->stamp == NO_STAMP)
        loaded->stamp = digest_text(0, loaded->body->tag);
    return is_loaded;
}

static uint64_t with_stamp(uint64_t stamp, const char *location) {
    uint64_t own = location ? stamp_of_location(location) : 1;
    return stamp == NO_STAMP || own == NO_STAMP ? NO_STAMP : digest_bytes(stamp, &own, sizeof own);
}

static uint64_t stamp_of_cluster(const char *source, const Options *options) {
    const ClusterOptions *asked = &options->cluster;
    /* With --since, time alone changes which logs count. */
    uint64_t stamp = with_stamp(options->since || asked->additions.count ? NO_STAMP : 1, source);
    for (size_t i = 0; i < asked->sources.count; i++)
        stamp = with_stamp(stamp, asked->sources.items[i]);
    return with_stamp(with_stamp(stamp, asked->path), asked->recorded_path);
}

/* One new log can change every other application's time, so all is replayed again. */
static bool read_cluster(ServedReader *reader, const ReadOrder *order, const Options *options,
                         LoadedSource *loaded, Error *error) {
    const char *inputs[] = {order->source, options->cluster.path, options->cluster.recorded_path};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (inputs[i] && is_stream_of_bytes(inputs[i]))
            return error_usage(error, "%s: a pipe can be read only once; save it to a file",
                               inputs[i]);
    bool is_whole = order->kind == ASK_SOURCE;
    loaded->stamp = is_whole ? stamp_of_cluster(order->source, options) : order->stamp;
    if (is_whole && order->stamp && loaded->stamp == order->stamp)
        return true;
    uint64_t digest = digest_text(0, order->source);
    if (is_whole || !reader->last_job || digest != reader->last_job_digest) {
        job_free(reader->last_job);
        reader->last_job_digest = digest;
        reader->last_job = workload_open(order->source, reader->options, error);
    }
    bool is_loaded = reader->last_job &&
                     write_body(report_write_cluster, reader->last_job, options, loaded, error);
    if (is_loaded && loaded->stamp == NO_STAMP)
        loaded->stamp = digest_text(0, loaded->body->tag);
    return is_loaded;
}

static Job *open_piece(const char *source, const Options *options, Error *error) {
    Arena scratch = {0};
    Job *job = NULL;
    if (is_stream_of_bytes(source))
        error_usage(error, "%s: a pipe can be read only once; save it to a file to ask more",
                    source);
    else
        job = job_open(present_name(&scratch, source), options, error);
    arena_free(&scratch);
    if (!job || job_apply_options(job, options, error))
        return job;
    job_free(job);
    return NULL;
}

static bool compare(const ReadOrder *order, const Options *options, LoadedSource *loaded,
                    Error *error) {
    Job *jobs[2] = {open_piece(order->before, options, error)};
    bool compared = jobs[0] && (jobs[1] = open_piece(order->source, options, error)) &&
                    write_body(report_write_diff, jobs, options, loaded, error);
    job_free(jobs[0]);
    job_free(jobs[1]);
    return compared;
}

static bool answer_order(ServedReader *reader, const ReadOrder *order, const Options *options,
                         LoadedSource *loaded, Error *error) {
    uint64_t digest = digest_text(order->stamp, order->source);
    for (size_t i = 0; order->flags && i < PIECE_FLAG_COUNT; i++)
        digest = digest_text(digest, order->flags[i]);
    if (!reader->last_job || digest != reader->last_job_digest) {
        job_free(reader->last_job);
        reader->last_job = open_piece(order->source, options, error);
        reader->last_job_digest = digest;
    }
    return reader->last_job &&
           write_about(order->kind == ASK_WHAT_IF ? report_write_what_if : report_write_one,
                       reader->last_job, *options, loaded, error);
}

bool served_read(void *context, const ReadOrder *order, LoadedSource *loaded, Error *error) {
    ServedReader *reader = context;
    Options *options = options_copy(reader->options, error);
    bool is_read = options != NULL;
    for (size_t i = 0; is_read && order->flags && i < QUESTION_FLAG_COUNT; i++)
        is_read =
            !order->flags[i] || options_set(options, question_flags[i], order->flags[i], error);
    if (is_read) {
        options->window_s = 0;    /* it is the follower's */
        options->given.count = 0; /* what is idle here may be for another source */
        if (asks_about_cluster(reader->options))
            is_read = read_cluster(reader, order, options, loaded, error);
        else if (asks_about_cluster(options))
            is_read = error_usage(error, "to ask about a cluster, start weir serve with --cluster");
        else
            is_read = order->kind == ASK_SOURCE ? read_whole(reader, order, options, loaded, error)
                      : order->kind == ASK_DIFF
                          ? compare(order, options, loaded, error)
                          : answer_order(reader, order, options, loaded, error);
    }
    options_free(options);
    return is_read;
}

void served_reader_free(ServedReader *reader) {
    for (size_t i = 0; i < reader->folders.count; i++)
        answer_free(reader->folders.items[i].memory.survey);
    job_free(reader->last_job);
    arena_free(&reader->arena);
}
