#include "app/stream/autoscale.h"

#include "app/answer.h"
#include "app/job.h"
#include "app/listen.h"
#include "app/query/first_size.h"
#include "app/stream/stream.h"
#include "engines/flink/prometheus/prometheus.h"
#include "engines/live.h"
#include "engines/read.h"
#include "io/http.h"
#include "io/listener.h"
#include "report/stream/entries.h"
#include "service/autoscale.h"
#include "service/command_actuator.h"

#include <errno.h>

static const double DEFAULT_HISTORY_BYTES = 64e6;

typedef struct {
    FILE *file; /* or NULL */
    weir_output output;
    JobFeed *feed; /* or NULL */
    const Options *options;
    bool lacks_room;
} EntryPrinter;

static void warn_of_history(void *context, const char *message) {
    const EntryPrinter *printer = context;
    give_notice(printer->options, WEIR_WARNING, "%s; going on without the history until it works",
                message);
}

/* A full disk under the log must not leave a job in mid-step. */
static bool flush_entry(EntryPrinter *printer, Error *error) {
    bool is_written = finish_writing(printer->file, error), lacked_room = printer->lacks_room;
    printer->lacks_room = !is_written && printer->options->stream.applies &&
                          (errno == ENOSPC || errno == EDQUOT || errno == EFBIG);
    if (printer->lacks_room && !lacked_room)
        give_notice(printer->options, WEIR_WARNING, "%s; going on without it", error->message);
    clearerr(printer->file);
    return is_written || printer->lacks_room;
}

static void show_window(void *context, const Window *window) {
    const EntryPrinter *printer = context;
    if (printer->feed)
        job_feed_observe(printer->feed, window);
}

static void show_health(void *context, const Snapshot *snapshot, const Findings *findings) {
    const EntryPrinter *printer = context;
    if (printer->feed)
        job_feed_observe_health(printer->feed, snapshot, findings);
}

/* People are spared repeats; programs get a line for each window. */
static bool write_entry(void *context, const Entry *entry, bool repeats, Error *error) {
    EntryPrinter *printer = context;
    if (printer->feed)
        job_feed_tell(printer->feed, entry, repeats);
    if (!printer->file)
        return true;
    if (printer->output == WEIR_JSON) {
        json_object(&(JsonWriter){.file = printer->file}, entry_write_json, entry);
        putc('\n', printer->file);
    } else if (!repeats) {
        Page page = {.file = printer->file, .colour = printer->output == WEIR_COLOUR_TEXT};
        entry_write_text(&page, entry);
        arena_free(&page.scratch);
    } else {
        return true;
    }
    return flush_entry(printer, error);
}

/* It only advises, and has no end. */
static bool set_up(const Options *options, EntryPrinter *printer, Autoscaler *autoscaler,
                   Error *error) {
    printer->options = options;
    *autoscaler = (Autoscaler){.clock = &system_clock,
                               .options = &options->scaling,
                               .log = {.write = write_entry,
                                       .observe = show_window,
                                       .observe_health = show_health,
                                       .context = printer,
                                       .forgets_trials = options->scaling.ignored.rollbacks},
                               .stop = &options->stop};
    const StreamOptions *stream = &options->stream;
    if (options->model.paths.count && !stream->start_path && !printer->feed)
        return error_usage(error, "--model is for --start-from");
    if (stream->command && stream->resource)
        return error_usage(error, "give either --exec or --resource");
    return scaling_goal(&options->scaling, &(Goal){0}, error) &&
           (!(stream->command || stream->resource) || stream->applies ||
            error_usage(error, "%s changes the job, so it needs --apply",
                        stream->command ? "--exec" : "--resource"));
}

/* A replay keeps a history only if it is given one, so that it cannot teach the live loop. */
static bool open_history(const Options *options, bool is_live, DecisionLog *log, Error *error) {
    const char *path = options->stream.history_path;
    if (!path && !is_live)
        return true;
    Arena scratch = {0};
    if (path || (path = history_default_path(&scratch, true, error)))
        log->history = history_open(
            path, positive_or(options->stream.history_bytes, DEFAULT_HISTORY_BYTES), error);
    arena_free(&scratch);
    return log->history != NULL;
}

static bool replay_job(Job *job, const Options *options, DecisionLog *log, Error *error) {
    const Samples *samples = job->samples;
    if (!samples || samples->are_totals)
        return error_set(
            error, "%s: autoscale takes a cluster's URL, a recording, Prometheus or DS2's rates",
            job->source);
    if (options->stream.applies)
        return error_usage(error, "--apply needs the URL of a running job");
    ScalingOptions scaling = options->scaling;
    stream_adopt_settings(&job->arena, samples, true, &scaling, &job->warnings);
    Advisor advisor = {.log = log};
    JobFeed *feed = ((EntryPrinter *)log->context)->feed;
    if (feed)
        job_feed_begin_replay(feed, samples);
    if (!(!job->arena.exhausted || error_no_memory(error)) ||
        !advisor_set_rules(&advisor, &scaling, error))
        return false;
    for (size_t i = 0; i < job->warnings.count; i++)
        give_notice(options, WEIR_WARNING, "%s", job->warnings.items[i].message);
    bool replayed = open_history(options, false, log, error) &&
                    advisor_replay(&advisor, samples, job->source, error);
    advisor_free(&advisor);
    return replayed;
}

static bool replay(const char *source, const Options *options, DecisionLog *log, Error *error) {
    Job job = {0};
    bool replayed = read_job(source, &options->read, &job, error) &&
                    job_apply_options(&job, options, error) &&
                    replay_job(&job, options, log, error);
    arena_free(&job.arena);
    return replayed;
}

/* NULL for a source that is replayed. */
static const Engine *live_engine(const char *source, const Options *options) {
    if (is_tcp_url(source))
        return engine_meant_at(source, &options->read);
    if (!http_is_url(source))
        return engine_at(source, &options->read);
    return prometheus_is_at(source, &options->read) ? NULL
                                                    : engine_meant_at(source, &options->read);
}

static Usage usage_of(const Options *options, bool is_live) {
    Uses made = (is_live || options->listen.address ? AUTOSCALE_LIVE : 0) |
                (is_live ? READ_CLUSTER | READ_URL : READING) |
                (options->stream.applies ? AUTOSCALE_APPLY : 0);
    return (Usage){"autoscale", READING | AUTOSCALE_LIVE | AUTOSCALE_APPLY, made};
}

static bool control(const char *url, const Options *options, Autoscaler autoscaler, Error *error) {
    const StreamOptions *stream = &options->stream;
    Actuator actuator = *autoscaler.engine->actuator;
    actuator.may_lose_state = stream->may_lose_state;
    actuator.may_compete = stream->may_compete;
    if (stream->command)
        actuator_use_command(&actuator, stream->command);
    if (stream->resource && !autoscaler.engine->use_resource)
        return error_usage(error, "--resource is for a Flink job");
    if (stream->resource && !autoscaler.engine->use_resource(&actuator, stream->resource, error))
        return false;
    autoscaler.actuator = stream->applies ? &actuator : NULL;
    autoscaler.most_steps = stream->steps;
    autoscaler.duration_s = stream->duration_s;
    autoscaler.log.warn = warn_of_history;
    Arena arena = {0};
    bool ran = (!stream->start_path || predict_first_size(&arena, stream->start_path, options,
                                                          &autoscaler.predicted, error)) &&
               autoscale_live(&autoscaler, url, &options->read, error);
    arena_free(&arena);
    return ran;
}

static bool autoscale(const char *source, const Options *options, EntryPrinter *printer,
                      Error *error) {
    Autoscaler autoscaler;
    if (!set_up(options, printer, &autoscaler, error))
        return false;
    autoscaler.engine = live_engine(source, options);
    bool is_live = autoscaler.engine != NULL;
    bool ran = options_check_aloud(options, usage_of(options, is_live), error) &&
               (is_live ? open_history(options, true, &autoscaler.log, error) &&
                              control(source, options, autoscaler, error)
                        : replay(source, options, &autoscaler.log, error));
    history_close(autoscaler.log.history);
    return ran;
}

bool autoscale_advise(const Engine *engine, const char *url, const Options *options, JobFeed *feed,
                      Error *error) {
    EntryPrinter printer = {.feed = feed};
    Autoscaler autoscaler;
    bool is_set_up = set_up(options, &printer, &autoscaler, error);
    autoscaler.engine = engine;
    return is_set_up && autoscale_live(&autoscaler, url, &options->read, error);
}

/* A replay is over at once, so its page stays up until it is stopped. */
static bool autoscale_and_serve(const char *source, const Options *options, EntryPrinter printer,
                                Error *error) {
    Arena arena = {0};
    Dashboard dashboard;
    dashboard_start(&dashboard);
    JobFeed feed = {&dashboard, source_public_name(&arena, source), source_key(source),
                    .applies = options->stream.applies};
    Site site = {.dashboard = &dashboard};
    printer.feed = &feed;
    Pace pace = pace_start(&system_clock, 0, options->stream.duration_s, &options->stop);
    bool ran = (job_feed_open(&feed) || error_no_memory(error)) &&
               listen_as_asked(&arena, options, &site, error) &&
               autoscale(source, options, &printer, error);
    bool lingers = ran && !live_engine(source, options);
    while (lingers && pace_wait(&pace))
        continue;
    site_close(&site);
    job_feed_free(&feed);
    dashboard_free(&dashboard);
    arena_free(&arena);
    return ran;
}

bool autoscale_source(const char *source, const Options *options, weir_output output, FILE *file,
                      Error *error) {
    EntryPrinter printer = {file, .output = output};
    const ListenOptions *listen = &options->listen;
    if (listen->address)
        return autoscale_and_serve(source, options, printer, error);
    if (listen->token_path || listen->hosts.count)
        return error_usage(error, "--listen-token-file and --allow-host need --listen");
    return autoscale(source, options, &printer, error);
}
