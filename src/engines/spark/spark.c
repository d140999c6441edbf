/* Spark event logs: one JSON object a line. Threads decode batches of lines; the events are then
 * applied in the order of the log. */
#include "engines/spark/formats.h"
#include "engines/spark/log.h"
#include "engines/spark/parts.h"
#include "engines/spark/settings.h"
#include "engines/spark/task_event.h"
#include "engines/spark/vocabulary.h"
#include "formats/format.h"
#include "formats/line_batches.h"
#include "io/text.h"

typedef struct {
    size_t number;     /* within the batch */
    JsonFault fault;   /* no cause: the event is good */
    bool could_be_cut; /* it starts as an event does, but does not end as one */
    SparkEvent event;
} Line;

typedef struct {
    Arena arena, events_arena;
    JsonParser *parser;
    TaskModels models;
    Bytes bytes;
    ARRAY(Line) lines;
    size_t line_count;
} Batch;

typedef struct {
    SparkLog *log;
    LineCutter cutter;
    size_t lines_before;
    size_t cut_line; /* a line that stops short, which is no damage if it is the last; or 0 */
} Reading;

static FillResult fill_batch(void *context, void *memory, Error *error) {
    Batch *batch = memory;
    return line_cutter_next(&((Reading *)context)->cutter, &batch->arena, &batch->bytes, error);
}

/* A crash can leave a file longer than what was written to it. */
static bool is_all_zeros(Slice text) {
    return !text.bytes[0] && !memcmp(text.bytes, text.bytes + 1, text.length - 1);
}

/* False if it is blank. */
static bool decode_line(Batch *batch, Slice *rest, Line *line) {
    bool has_line_feed = rest->bytes[rest->length - 1] == '\n';
    line->fault.cause = NULL;
    if (has_line_feed && spark_take_usual_task(&batch->models, rest, &line->event))
        return true;
    Slice text = slice_trim(take_line(rest));
    if (!text.length)
        return false;
    JsonFault fault;
    if (!spark_event_decode(batch->parser, &batch->events_arena, text, &line->event, &fault)) {
        line->fault = fault;
        line->could_be_cut =
            is_all_zeros(text) || (text.bytes[0] == '{' && !fault.key && !slice_find(text, "\r") &&
                                   (!slice_ends_with(text, "}") || !rest->length));
    } else if (has_line_feed) {
        spark_offer_model(&batch->models, text, &line->event);
    }
    return true;
}

static void decode_batch(const void *context, void *memory) {
    (void)context;
    Batch *batch = memory;
    arena_free(&batch->events_arena);
    batch->lines.count = batch->line_count = 0;
    Slice rest = {batch->bytes.items, batch->bytes.count};
    while (rest.length && ARRAY_RESERVE(&batch->arena, batch->lines, batch->lines.count + 1)) {
        Line *line = &batch->lines.items[batch->lines.count];
        line->number = ++batch->line_count;
        batch->lines.count += decode_line(batch, &rest, line);
    }
}

static bool apply_line(Reading *reading, const Line *line, size_t number, Error *error) {
    if (!line->fault.cause)
        return spark_log_apply(reading->log, &line->event, error);
    if (line->could_be_cut) {
        reading->cut_line = number;
        return true;
    }
    if (line->fault.key)
        return error_set(error, "\"%s\" %s", line->fault.key, line->fault.cause);
    return error_set(error, "the line %s", line->fault.cause);
}

static bool apply_batch(void *context, void *memory, Error *error) {
    Reading *reading = context;
    const Batch *batch = memory;
    const char *name = stream_name(reading->cutter.stream);
    if (batch->arena.exhausted || batch->events_arena.exhausted || batch->models.arena.exhausted)
        return error_no_memory(error);
    for (size_t i = 0; i < batch->lines.count; i++) {
        const Line *line = &batch->lines.items[i];
        size_t number = reading->lines_before + line->number;
        if (reading->cut_line)
            return error_set(error, "%s:%zu: the line is not complete JSON, yet the log goes on",
                             name, reading->cut_line);
        if (!apply_line(reading, line, number, error))
            return error_prefix(error, "%s:%zu", name, number);
    }
    reading->lines_before += batch->line_count;
    return true;
}

static bool read_part(SparkLog *log, Stream *stream, Batch *batches, unsigned threads,
                      Error *error) {
    Job *job = log->job;
    Reading reading = {.log = log, .cutter = {.stream = stream}};
    Pipeline pipeline = {&reading, fill_batch, decode_batch, apply_batch};
    bool read = pipeline_run(&pipeline, batches, sizeof *batches, threads, error);
    if (read && reading.cut_line)
        warnings_add(&job->arena, &job->warnings,
                     "%s:%zu: the last line is cut off, and was left out", stream_name(stream),
                     reading.cut_line);
    else if (read && stream_was_cut_off(stream))
        warnings_add(&job->arena, &job->warnings, "%s: the compressed data is cut off",
                     stream_name(stream));
    log->ends_abruptly = reading.cut_line || stream_was_cut_off(stream);
    arena_free(&reading.cutter.arena);
    return read;
}

static bool read_parts(SparkLog *log, Source *source, unsigned threads, Error *error) {
    LogParts parts = {0};
    Batch *batches = ARENA_NEW(&log->scratch, Batch, threads);
    if (!batches)
        return error_no_memory(error);
    bool read = spark_choose_parts(source, log->job, &log->scratch, &parts, error);
    for (unsigned i = 0; read && i < threads; i++)
        read = (batches[i].parser = json_parser_new()) || error_no_memory(error);
    for (size_t i = 0; read && i < parts.count; i++) {
        if (parts.items[i].gap || log->ends_abruptly)
            spark_note_gap(log, parts.items[i].gap ? parts.items[i].gap
                                                   : "a part of the rolling log is cut off");
        Stream *stream = text_open_part(source, parts.items[i].part, error);
        read = stream && read_part(log, stream, batches, threads, error);
        if (stream)
            stream_close(stream);
    }
    log->ends_abruptly |= parts.count && ARRAY_LAST(parts).is_rolled_over;
    for (unsigned i = 0; i < threads; i++) {
        json_parser_free(batches[i].parser);
        arena_free(&batches[i].events_arena);
        arena_free(&batches[i].models.arena);
        arena_free(&batches[i].arena);
    }
    return read;
}

static bool read_spark(Source *source, const ReadOptions *options, Job *job, Error *error) {
    job->run = ARENA_NEW(&job->arena, Run, 1);
    if (!job->run)
        return error_no_memory(error);
    *job->run = (Run){.name = "",
                      .engine = "Spark",
                      .setting_flag = "--conf",
                      .vocabulary = &spark_vocabulary,
                      .id = "",
                      .attempt = ""};
    job->vocabulary = &spark_vocabulary;
    spark_default_settings(&job->run->settings);
    SparkLog log = {.job = job, .run = job->run, .options = options};
    bool read = read_parts(&log, source, options->threads, error) && spark_log_finish(&log, error);
    arena_free(&log.scratch);
    return read;
}

const Format spark_format = {.name = "spark",
                             .sniff = spark_sniff,
                             .locate = spark_log_location,
                             .read = read_spark,
                             .takes_many_parts = true,
                             .picks_pieces = true};
