/* Each live source has a thread. The caller's thread reads the others, as the cache asks. */

#include "app/cluster_question.h"
#include "app/listen.h"
#include "app/safeguards.h"
#include "app/stream/autoscale.h"
#include "app/web/reader.h"
#include "app/web/served.h"
#include "base/c_locale.h"
#include "engines/live.h"
#include "io/http.h"

#include <math.h>
#include <stdatomic.h>

static const double FIRST_RETRY_S = 2, LONGEST_RETRY_S = 60, IDLE_POLL_S = 0.05;

typedef struct {
    const Options *callers_options;
    const Options *options; /* the same, with callbacks that every thread may use */
    pthread_mutex_t notice_lock;
    Dashboard dashboard;
    ReportCache cache;
    ServedReader reader; /* the cache's */
    atomic_bool is_closing;
    Error fatal; /* under the dashboard's lock; its status is WEIR_OK until there is one */
} ServeState;

typedef struct {
    ServeState *server;
    const char *source;
    JobFeed feed;
    Panel *panel; /* its first */
    pthread_t thread;
    bool has_thread;
} Origin;

static bool is_closing(void *server) {
    return ((ServeState *)server)->is_closing;
}

static void notify_in_turn(void *context, weir_notice_kind kind, const char *message) {
    ServeState *server = context;
    pthread_mutex_lock(&server->notice_lock);
    give_notice(server->callers_options, kind, "%s", message);
    pthread_mutex_unlock(&server->notice_lock);
}

/* One source's failure is a warning, unless no source has given anything or still may. */
static void note_failure(ServeState *server, const Error *error) {
    bool is_fatal = error->status == WEIR_USAGE || server->options->listen.refresh_s == 0;
    dashboard_lock(&server->dashboard);
    for (const Panel *panel = server->dashboard.panels; panel; panel = panel->next)
        is_fatal &= panel->state == PANEL_FAILED && isnan(panel->updated_s);
    if (is_fatal)
        server->fatal = *error;
    dashboard_unlock(&server->dashboard, NULL);
    if (!is_fatal)
        give_notice(server->options, WEIR_WARNING, "%s", error->message);
}

static bool has_failed(ServeState *server, Error *error) {
    dashboard_lock(&server->dashboard);
    *error = server->fatal;
    dashboard_unlock(&server->dashboard, NULL);
    return error->status != WEIR_OK;
}

static void follow_origin(Origin *origin) {
    ServeState *server = origin->server;
    Error error;
    if (!served_follow(origin->source, server->options, &server->dashboard, origin->panel,
                       &server->options->stop, &error))
        note_failure(server, &error);
}

/* False if it is worth another try. A streaming job that has ended gets a report, as a log does. */
static bool try_url(Origin *origin, Error *error) {
    ServeState *server = origin->server;
    const Options *options = server->options;
    const Engine *engine = engine_at(origin->source, &options->read);
    bool is_cluster = engine != NULL;
    if (is_cluster) {
        bool advised = autoscale_advise(engine, origin->source, options, &origin->feed, error);
        if (advised || origin->feed.has_had_jobs || error->status == WEIR_USAGE) {
            job_feed_end(&origin->feed, advised ? NULL : error->message);
            if (!advised)
                note_failure(server, error);
            return true;
        }
    }
    /* A follower gives up on a source that it cannot read at its start, so that is tried first. */
    LoadedSource loaded = {0};
    ServedReader reader = {.options = options};
    bool is_read = served_read(&reader, &(ReadOrder){.source = origin->source}, &loaded, error);
    served_reader_free(&reader);
    if (is_read && options->follows && !is_cluster)
        follow_origin(origin);
    else if (is_read)
        is_read = report_cache_add(&server->cache, origin->panel, origin->source, &loaded) ||
                  error_no_memory(error);
    loaded_source_free(&loaded);
    return is_read;
}

/* What stands behind a URL may not be up yet. */
static void keep_trying(Origin *origin) {
    ServeState *server = origin->server;
    Pace pace = {.clock = &system_clock, .stop = &server->options->stop};
    Error error;
    while (pace_wait(&pace) && !try_url(origin, &error)) {
        job_feed_tell(
            &origin->feed,
            &(Entry){.job_id = "", .job_name = "", .action = "wait", .reason = error.message},
            false);
        if (pace.poll_s == 0)
            give_notice(server->options, WEIR_WARNING, "%s; weir keeps trying", error.message);
        pace.poll_s = CLAMP(2 * pace.poll_s, FIRST_RETRY_S, LONGEST_RETRY_S);
        pace.round_ns = pace_now_ns(&pace);
    }
}

static void *attend(void *context) {
    Origin *origin = context;
    locale_t before = c_locale_enter();
    if (http_is_url(origin->source))
        keep_trying(origin);
    else
        follow_origin(origin);
    c_locale_leave(before);
    return NULL;
}

static bool is_live(const Origin *origin) {
    const Options *options = origin->server->options;
    return !asks_about_cluster(options) &&
           (options->follows || http_is_url(origin->source) || is_tcp_url(origin->source));
}

static bool add_origin(Arena *arena, ServeState *server, const char *source, Origin *origin) {
    *origin = (Origin){
        server, source,
        .feed = {&server->dashboard, source_public_name(arena, source), .key = source_key(source)}};
    return (origin->panel = job_feed_open(&origin->feed)) &&
           (is_live(origin) || report_cache_add(&server->cache, origin->panel, source, NULL));
}

static bool start_threads(Origin *origins, size_t count, Error *error) {
    for (Origin *origin = origins; origin < origins + count; origin++) {
        if (!is_live(origin))
            continue;
        int fault = pthread_create(&origin->thread, NULL, attend, origin);
        if (fault)
            return error_system(error, "cannot start a thread", fault);
        origin->has_thread = true;
    }
    return true;
}

static bool run(ServeState *server, Error *error) {
    Pace pace = pace_start(&system_clock, 0, server->options->stream.duration_s,
                           &server->callers_options->stop);
    pace.poll_s = 0;
    while (pace_wait(&pace)) {
        bool has_read = false;
        if (!report_cache_read_next(&server->cache, &has_read, error))
            note_failure(server, error);
        if (has_failed(server, error))
            return false;
        pace.poll_s = has_read ? 0 : IDLE_POLL_S;
    }
    return true;
}

static bool check_options(const char *const *sources, size_t count, const Options *options,
                          Error *error) {
    Uses made = AUTOSCALE_LIVE | (options->follows ? FOLLOW_TIMELINE : 0);
    for (size_t i = 0; i < count; i++)
        made |= is_tcp_url(sources[i])    ? FOLLOW_TIMELINE
                : http_is_url(sources[i]) ? READ_URL | READ_CLUSTER
                                          : 0;
    return safeguard_credentials(sources, count, options, error) &&
           options_check_aloud(
               options, (Usage){"serve", FOLLOW_TIMELINE | READ_URL | READ_CLUSTER, made}, error);
}

bool serve_sources(const char *const *sources, size_t count, const Options *callers_options,
                   Error *error) {
    if (!check_options(sources, count, callers_options, error))
        return false;
    Arena arena = {0};
    Options own = *callers_options, *options = &own;
    ServeState server = {callers_options, options, .notice_lock = PTHREAD_MUTEX_INITIALIZER};
    own.read.progress = NULL;
    own.notice = notify_in_turn;
    own.notice_context = &server;
    own.stop = (StopCheck){is_closing, &server};
    server.reader.options = options;
    dashboard_start(&server.dashboard);
    server.cache = (ReportCache){&server.dashboard, served_read, &server.reader,
                                 .refresh_s = options->listen.refresh_s};
    Site site = {.dashboard = &server.dashboard, .cache = &server.cache};
    Origin *origins = ARENA_NEW(&arena, Origin, count);
    bool served = origins != NULL;
    for (size_t i = 0; served && i < count; i++)
        served = add_origin(&arena, &server, sources[i], &origins[i]);
    served = (served || error_no_memory(error)) && listen_as_asked(&arena, options, &site, error) &&
             start_threads(origins, count, error) && run(&server, error);
    site_close(&site);
    server.is_closing = true;
    for (size_t i = 0; origins && i < count; i++) {
        if (origins[i].has_thread)
            pthread_join(origins[i].thread, NULL);
        job_feed_free(&origins[i].feed);
    }
    report_cache_free(&server.cache);
    served_reader_free(&server.reader);
    dashboard_free(&server.dashboard);
    pthread_mutex_destroy(&server.notice_lock);
    arena_free(&arena);
    return served;
}
