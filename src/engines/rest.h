/* A connection to an engine's REST API. */
#pragma once

#include "engines/collector.h"
#include "io/http.h"
#include "io/json_tree.h"

/* What a collector keeps of a job from one snapshot to the next. */
typedef struct {
    const char *job_id;
    Arena arena; /* that the content is in */
    void *content;
    double read_s, wanted_s;
} JobMemory;

typedef struct {
    Connection connection;
    Arena arena;
    HttpClient *http;
    const char *base_url;   /* may hold a password */
    const char *version;    /* the engine's, once it is greeted; or NULL */
    const char *cluster_id; /* likewise */
    int status;             /* of the last answer; 0 if none came */
    void *memo;             /* what the engine's collector remembers, in the arena; or NULL */
    ARRAY(JobMemory) memories;
} Rest;

/* How to tell an engine's server from any other. */
typedef struct RestApi {
    const char *engine;
    /* What stands between the server's URL and a job's id, in a URL that split_url takes. */
    const char *job_path;
    /* By its looks. If this is NULL, any URL may be that does not look like a file's. */
    bool (*may_be_at)(Url url);
    /* Returns the path up to the API's own, and sets the job's id if the URL names one. */
    Slice (*split_url)(Arena *arena, Url url, const char **job_id);
    /* Whether it is the engine that answers. If another server does, it need not say why not. */
    bool (*greet)(Rest *rest, Arena *scratch, Error *error);
} RestApi;

static inline Rest *rest_of(Connection *connection) {
    return (Rest *)connection;
}

/* Sends nothing. Close it whatever the outcome. `options` must outlive it. */
bool rest_open(Rest *rest, const RestApi *api, const char *url, const ReadOptions *options,
               Error *error);
void rest_close(Rest *rest);
bool rest_greet(Rest *rest, const RestApi *api, Arena *scratch, Error *error);

/* A Collector's `open` and `close`, for one that has an API. */
Connection *rest_connect(const Collector *collector, const char *url, const ReadOptions *options,
                         const Snapshot *earlier, Error *error);
void rest_disconnect(Connection *connection);

/* The answer to a GET, in `arena`; NULL if there is none, or it is not JSON. A healthy server fails
 * now and then with 500 or 503, and a proxy may say 429, so those are tried again for a few
 * seconds. */
PRINTF_LIKE(4, 5)
const JsonNode *rest_get(Rest *rest, Arena *arena, Error *error, const char *path, ...);
/* The body of the answer is left in `answer`, even on failure. */
bool rest_send(Rest *rest, Arena *arena, HttpRequest request, Slice *answer, Error *error);
/* A GET that is tried again while the answer is 429, and with `retries_errors` 500 or above. */
bool rest_get_with_retries(Rest *rest, Arena *arena, const char *path, bool retries_errors,
                           Slice *body, Error *error);

/* Blank at first, and again if it was not wanted for an hour. It may move at the next call. NULL if
 * memory runs out. */
JobMemory *rest_memory(Rest *rest, const char *job_id);

/* A file's URL has an extension or a query. */
bool url_looks_like_a_file(Url url);
