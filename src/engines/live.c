#include "engines/live.h"

#include "engines/rest.h"
#include "io/listener.h"

#include <strings.h>

static bool is_allowed(const Engine *engine, const ReadOptions *options) {
    return engine->collector &&
           (!options->format || strcasecmp(options->format, engine->name) == 0);
}

static bool may_be_at(const Collector *collector, const char *location) {
    if (is_tcp_url(location))
        return collector->takes_tcp;
    if (!http_is_url(location))
        return false;
    const RestApi *api = collector->api;
    Arena scratch = {0};
    Url url = url_parse(&scratch, location);
    bool may = api->may_be_at ? api->may_be_at(url) : !url_looks_like_a_file(url);
    arena_free(&scratch);
    return may;
}

typedef struct {
    const Engine *engine; /* that answered, or else the first that was asked; NULL if none was */
    bool has_answered;
    bool has_client; /* the options' files could be read */
    bool names_job;
    Rest rest; /* the caller closes it */
} Search;

/* Only a server that answers as some other does is worth asking again. The error is the first
 * engine's, unless a later one was turned away. */
static Search search_apis(const char *url, const ReadOptions *options, Error *error) {
    Search search = {.has_client = true};
    for (const Engine *const *at = engines; *at; at++) {
        const RestApi *api = is_allowed(*at, options) ? (*at)->collector->api : NULL;
        if (!api || !may_be_at((*at)->collector, url))
            continue;
        Arena scratch = {0};
        Error trouble = {0};
        rest_close(&search.rest);
        search.has_client = rest_open(&search.rest, api, url, options, &trouble);
        search.names_job |= search.rest.connection.job_id != NULL;
        search.rest.connection.collector = (*at)->collector;
        search.has_answered =
            search.has_client && rest_greet(&search.rest, api, &scratch, &trouble);
        arena_free(&scratch);
        int status = search.rest.status;
        bool is_another = status >= 200 && status < 500 && status != 401 && status != 429;
        if (!search.engine || search.has_answered || !is_another) {
            search.engine = *at;
            *error = trouble;
        }
        if (search.has_answered || !is_another)
            break;
    }
    return search;
}

static const Engine *find_engine(const char *url, const ReadOptions *options, bool *is_there) {
    Search search = search_apis(url, options, &(Error){0});
    rest_close(&search.rest);
    *is_there = search.has_answered;
    return search.engine;
}

const Engine *engine_at(const char *url, const ReadOptions *options) {
    bool is_there;
    const Engine *engine = find_engine(url, options, &is_there);
    return is_there ? engine : NULL;
}

const Engine *engine_meant_at(const char *url, const ReadOptions *options) {
    const Engine *engine = find_engine(url, options, &(bool){0});
    for (const Engine *const *at = engines; !engine && *at; at++)
        engine = is_allowed(*at, options) ? *at : NULL;
    return engine;
}

static const char *format_name(Arena *arena, const Engine *engine) {
    for (const Format *const *format = engine->formats; format && *format; format++)
        if (strcasecmp((*format)->name, engine->name) == 0)
            return (*format)->name;
    return arena_copy(arena, slice_of(engine->name));
}

static bool read_snapshot(const Engine *engine, Rest *rest, Arena *scratch, Job *job,
                          Error *error) {
    Connection *connection = &rest->connection;
    const char *job_path = engine->collector->api->job_path;
    if (connection->options->from || connection->options->to)
        return error_usage(
            error, "%s: %s keeps no past, so --from and --to take Prometheus or a recording",
            connection->name, engine->name);
    const char *id = connection_pick_job(connection, scratch, error);
    Snapshot snapshot;
    if (!id || !connection_snapshot(connection, id, &job->arena, &snapshot, error))
        return false;
    job->format = format_name(&job->arena, engine);
    job->source = arena_printf(&job->arena, "%s%s%s", connection->name, job_path, id);
    job->is_from_server = true;
    bool has_ended = job_state_is_final(snapshot.state);
    if (has_ended) {
        /* Its own slots are among the free ones by now. */
        snapshot.cluster.free_slots = NAN;
        warnings_add(&job->arena, &job->warnings,
                     "the job has %s, so its rates are averages over its last run",
                     job_state_names[snapshot.state]);
    }
    if (!job_fill_from_snapshot(job, &snapshot, has_ended, error))
        return false;
    job->samples->engine = engine->name;
    if (!has_ended && engine->collector->read_past &&
        !engine->collector->read_past(connection, id, &job->arena, job->samples, error))
        return false;
    Error trouble;
    if (!has_ended &&
        !engine->collector->read_settings(connection, id, &job->arena, &job->samples->settings,
                                          &trouble) &&
        rest->status != 404)
        warnings_add(&job->arena, &job->warnings, "the job's settings were not read: %s",
                     trouble.message);
    if (!has_ended)
        job->samples->live_url = arena_printf(&job->arena, "%s%s%s", rest->base_url, job_path, id);
    return !job->arena.exhausted || error_no_memory(error);
}

Probe read_live_job(const char *url, const ReadOptions *options, Job *job, Error *error) {
    Search search = search_apis(url, options, error);
    /* Only an engine's client is given these, so its error is the one that helps. */
    bool is_meant = is_tcp_url(url) || options->job || search.names_job || options->token_path ||
                    options->credentials_path || options->ca_path || options->certificate_path;
    Arena scratch = {0};
    Probe probe = search.engine && (is_meant || !search.has_client) ? PROBE_FAILED : PROBE_OTHER;
    if (is_tcp_url(url) && search.engine && search.has_client && !search.rest.status)
        error_set(error, "%s; only explain --follow and serve listen for workers",
                  arena_copy(&scratch, slice_of(error->message)));
    if (search.has_answered)
        probe = read_snapshot(search.engine, &search.rest, &scratch, job, error) ? PROBE_READ
                                                                                 : PROBE_FAILED;
    arena_free(&scratch);
    rest_close(&search.rest);
    return probe;
}
