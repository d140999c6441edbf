#include "engines/rest.h"

#include "base/clock.h"
#include "formats/http_settings.h"
#include "io/listener.h"

#include <stdlib.h>

enum {
    DEFAULT_TIMEOUT_S = 10,
    MEMORY_S = 3600,
    FIRST_PAUSE_MS = 50,
    /* The pauses then outlast the 3 s for which Flink keeps an answer, a bad one too. */
    LAST_PAUSE_MS = 1600,
    /* A quota is often by the minute. */
    LAST_THROTTLED_PAUSE_MS = 51200
};

static bool connect_client(Rest *rest, Error *error) {
    Arena scratch = {0};
    HttpSettings settings;
    bool read = read_http_settings(&scratch, rest->connection.options, &settings, error);
    settings.timeout_s = settings.timeout_s > 0 ? settings.timeout_s : DEFAULT_TIMEOUT_S;
    HttpClient *client = read ? http_client_new(&settings, error) : NULL;
    arena_free(&scratch);
    if (client) {
        http_client_free(rest->http);
        rest->http = client;
    }
    return client != NULL;
}

bool rest_open(Rest *rest, const RestApi *api, const char *url, const ReadOptions *options,
               Error *error) {
    *rest = (Rest){.connection.options = options};
    bool is_tcp = is_tcp_url(url);
    if (!is_tcp && !http_is_url(url))
        return error_usage(error, "%s: is not the URL of a %s cluster or job", url, api->engine);
    Url parts = url_parse(&rest->arena,
                          is_tcp ? arena_printf(&rest->arena, "http%s", strchr(url, ':')) : url);
    Slice prefix = api->split_url(&rest->arena, parts, &rest->connection.job_id);
    rest->base_url =
        arena_printf(&rest->arena, "%s%.*s", parts.origin, (int)prefix.length, prefix.bytes);
    rest->connection.name = url_public(&rest->arena, rest->base_url);
    return (!rest->arena.exhausted || error_no_memory(error)) && connect_client(rest, error);
}

void rest_close(Rest *rest) {
    for (size_t i = 0; i < rest->memories.count; i++)
        arena_free(&rest->memories.items[i].arena);
    rest->memories.count = 0;
    http_client_free(rest->http);
    arena_free(&rest->arena);
    rest->http = NULL;
}

bool rest_send(Rest *rest, Arena *arena, HttpRequest request, Slice *answer, Error *error) {
    /* A token in a file may have been renewed. Some proxies turn an old one away with 403. */
    if ((rest->status == 401 || rest->status == 403) && !connect_client(rest, error))
        return false;
    request.url = arena_printf(arena, "%s%s", rest->base_url, request.url);
    HttpResponse response = {0};
    bool sent = http_send(rest->http, arena, &request, &response, error);
    rest->status = response.status;
    rest->connection.withholds = rest->status == 403 || rest->status == 404;
    *answer = response.body;
    return sent;
}

bool rest_get_with_retries(Rest *rest, Arena *arena, const char *path, bool retries_errors,
                           Slice *body, Error *error) {
    for (long ms = FIRST_PAUSE_MS; !rest_send(rest, arena, (HttpRequest){.url = path}, body, error);
         ms *= 2) {
        long last_ms = rest->status == 429                     ? LAST_THROTTLED_PAUSE_MS
                       : rest->status >= 500 && retries_errors ? LAST_PAUSE_MS
                                                               : 0;
        if (rest->connection.is_polled || ms > last_ms)
            return false;
        clock_sleep_ns(ms * NS_PER_MS);
    }
    return true;
}

const JsonNode *rest_get(Rest *rest, Arena *arena, Error *error, const char *path, ...) {
    va_list arguments;
    va_start(arguments, path);
    const char *whole = arena_vprintf(arena, path, arguments);
    va_end(arguments);
    Slice body;
    if (!rest_get_with_retries(rest, arena, whole, true, &body, error))
        return NULL;
    const JsonNode *answer = json_tree_parse(arena, body);
    if (arena->exhausted)
        error_no_memory(error);
    else if (!answer)
        error_set(error, "%s%.*s: the answer is not JSON, or was cut off", rest->connection.name,
                  (int)strcspn(whole, "?"), whole);
    return answer;
}

bool rest_greet(Rest *rest, const RestApi *api, Arena *scratch, Error *error) {
    if (api->greet(rest, scratch, error))
        return true;
    if (rest->status == 200 || rest->status == 404)
        error_set(error, "%s: does not answer as %s's REST API does", rest->connection.name,
                  api->engine);
    return false;
}

void rest_disconnect(Connection *connection) {
    rest_close(rest_of(connection));
    free(connection);
}

Connection *rest_connect(const Collector *collector, const char *url, const ReadOptions *options,
                         const Snapshot *earlier, Error *error) {
    Rest *rest = malloc(sizeof *rest);
    if (!rest) {
        error_no_memory(error);
        return NULL;
    }
    const RestApi *api = collector->api;
    Arena scratch = {0};
    bool is_open = rest_open(rest, api, url, options, error) &&
                   (earlier || rest_greet(rest, api, &scratch, error));
    arena_free(&scratch);
    rest->connection.collector = collector;
    if (earlier) {
        rest->version = earlier->version;
        rest->cluster_id = earlier->cluster_id;
        is_open = is_open && (rest->connection.job_id ||
                              error_set(error, "%s: the job's id is not one that %s gives",
                                        rest->connection.name, api->engine));
    }
    if (is_open)
        return &rest->connection;
    rest_disconnect(&rest->connection);
    return NULL;
}

JobMemory *rest_memory(Rest *rest, const char *job_id) {
    double now_s = clock_wall_s();
    JobMemory *found = NULL;
    for (size_t i = 0; i < rest->memories.count; i++) {
        JobMemory *memory = &rest->memories.items[i];
        if (now_s - memory->wanted_s > MEMORY_S) {
            arena_free(&memory->arena);
            memory->content = NULL;
        }
        found = strcmp(memory->job_id, job_id) == 0 ? memory : found;
    }
    if (!found && ARRAY_PUSH(&rest->arena, rest->memories,
                             (JobMemory){.job_id = arena_copy(&rest->arena, slice_of(job_id))}))
        found = &ARRAY_LAST(rest->memories);
    if (found)
        found->wanted_s = now_s;
    return found;
}

bool url_looks_like_a_file(Url url) {
    const char *last = strrchr(url.path, '/');
    return *url.query || (last && strchr(last, '.'));
}
