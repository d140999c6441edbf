#include "io/http.h"

#include "base/array.h"
#include "base/limits.h"
#include "io/json.h"
#include "io/libcurl.h"

#include <math.h>
#include <stdlib.h>

enum {
    DEFAULT_CONNECT_TIMEOUT_S = 10,
    DEFAULT_STALL_TIMEOUT_S = 60,
    MAX_REDIRECTS = 10,
    POLL_MS = 1000
};

struct HttpClient {
    Arena arena;
    CURL *curl;
    Credentials credentials;
    size_t max_response_bytes;
    char detail[CURL_ERROR_SIZE];
};

typedef struct {
    Arena *arena;
    ARRAY(char) bytes;
    size_t max_bytes;
    bool is_too_long;
} ResponseBody;

static size_t receive(char *bytes, size_t one, size_t count, void *context) {
    (void)one;
    ResponseBody *body = context;
    size_t total = body->bytes.count + count;
    body->is_too_long = total > body->max_bytes;
    if (body->is_too_long || !ARRAY_RESERVE(body->arena, body->bytes, total + JSON_PADDING))
        return 0;
    memcpy(body->bytes.items + body->bytes.count, bytes, count);
    body->bytes.count = total;
    return count;
}

static long whole_ms(double seconds) {
    return (long)ceil(MIN(seconds, 1e6) * 1000);
}

static void set_limits(CURL *curl, const HttpSettings *settings) {
    double connect_s =
        settings->connect_timeout_s > 0 ? settings->connect_timeout_s : DEFAULT_CONNECT_TIMEOUT_S;
    double stall_s =
        settings->stall_timeout_s > 0 ? settings->stall_timeout_s : DEFAULT_STALL_TIMEOUT_S;
    libcurl.easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, whole_ms(connect_s));
    libcurl.easy_setopt(curl, CURLOPT_TIMEOUT_MS, whole_ms(MAX(settings->timeout_s, 0)));
    libcurl.easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    libcurl.easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (whole_ms(stall_s) + 999) / 1000);
}

static bool set_text(CURL *curl, CURLoption option, const char *text) {
    return !text || libcurl.easy_setopt(curl, option, text) == CURLE_OK;
}

/* A proxy's loopback is not ours. This setting replaces the environment's, so it includes that. */
static bool keep_loopback_direct(CURL *curl) {
    const char *others = getenv("no_proxy");
    others = others && *others ? others : getenv("NO_PROXY");
    if (others && strcmp(others, "*") == 0)
        return true;
    Arena scratch = {0};
    const char *hosts =
        arena_printf(&scratch, "localhost,127.0.0.1,::1,127.0.0.0/8,%s", others ? others : "");
    bool is_set = !scratch.exhausted && set_text(curl, CURLOPT_NOPROXY, hosts);
    arena_free(&scratch);
    return is_set;
}

static bool configure(HttpClient *client, const HttpSettings *settings) {
    CURL *curl = client->curl;
    set_limits(curl, settings);
    libcurl.easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    libcurl.easy_setopt(curl, CURLOPT_ERRORBUFFER, client->detail);
    libcurl.easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    for (size_t i = 0; i < settings->credential_count; i++) {
        Credential copy = settings->credentials[i];
        copy.value = arena_copy(&client->arena, slice_of(copy.value));
        copy.server = copy.server ? arena_copy(&client->arena, slice_of(copy.server)) : NULL;
        ARRAY_PUSH(&client->arena, client->credentials, copy);
    }
    if (settings->ca_file)
        libcurl.easy_setopt(curl, CURLOPT_CAPATH, NULL);
    /* The curl program heeds this variable, but the library does not. */
    const char *authorities = settings->ca_file ? settings->ca_file : getenv("SSL_CERT_FILE");
    return keep_loopback_direct(curl) && set_text(curl, CURLOPT_PROTOCOLS_STR, "http,https") &&
           set_text(curl, CURLOPT_USERAGENT, "weir") &&
           set_text(curl, CURLOPT_CAINFO, authorities) && !client->arena.exhausted;
}

HttpClient *http_client_new(const HttpSettings *settings, Error *error) {
    const HttpSettings defaults = {0};
    settings = settings ? settings : &defaults;
    for (size_t i = 0; i < settings->credential_count; i++) {
        const Credential *credential = &settings->credentials[i];
        if (credential->kind == CREDENTIAL_TOKEN && strpbrk(credential->value, "\r\n")) {
            error_set(error, "the bearer token holds a line break");
            return NULL;
        }
    }
    if (!libcurl_load(error))
        return NULL;
    HttpClient *client = calloc(1, sizeof *client);
    if (!client || !(client->curl = libcurl.easy_init()) || !configure(client, settings)) {
        http_client_free(client);
        error_set(error, "libcurl could not be set up");
        return NULL;
    }
    client->max_response_bytes =
        settings->max_response_bytes ? settings->max_response_bytes : LIMIT_EVENT_BYTES;
    return client;
}

void http_client_free(HttpClient *client) {
    if (!client)
        return;
    libcurl.easy_cleanup(client->curl);
    arena_free(&client->arena);
    free(client);
}

/* libcurl's details name hosts and files. Where a URL is at fault, they could quote a secret. */
static bool fail_transfer(const HttpClient *client, CURLcode result, Error *error) {
    bool is_safe = client->detail[0] && result != CURLE_URL_MALFORMAT;
    return error_set(error, "%s", is_safe ? client->detail : libcurl.easy_strerror(result));
}

static int status_of(const HttpClient *client) {
    long status = 0;
    libcurl.easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static bool check_status(int status, Error *error) {
    const char *meaning = status == 401       ? " (it wants other credentials)"
                          : status / 100 == 3 ? " (a redirect that cannot be followed)"
                          : status == 403     ? " (forbidden)"
                          : status == 404     ? " (not found)"
                          : status == 407     ? " (the proxy wants other credentials)"
                                              : "";
    return status / 100 == 2 ||
           error_set(error, "the server answered with status %d%s", status, meaning);
}

static bool name_url(const HttpClient *client, const char *url, Error *error) {
    Arena scratch = {0};
    const char *last = NULL;
    if (client && http_is_url(url))
        libcurl.easy_getinfo(client->curl, CURLINFO_EFFECTIVE_URL, &last);
    if (last && http_is_url(last) && strcmp(last, url) != 0 && !url_same_server(url, last))
        error_prefix(error, "redirected to %s", url_server(&scratch, last));
    error_prefix(error, "%s", url_public(&scratch, url));
    arena_free(&scratch);
    return false;
}

/* A request's way through redirects. libcurl could follow them, but it would show the client's
 * certificate to every host, and could not log in at a second one. */
typedef struct {
    const char *first_url, *url;
    bool is_get;
    int redirects;
} RedirectChain;

/* Sets the next URL, and the credentials that were given for its server. */
static CURLcode set_target(HttpClient *client, const RedirectChain *chain) {
    static const CURLoption options[] = {[CREDENTIAL_TOKEN] = CURLOPT_XOAUTH2_BEARER,
                                         [CREDENTIAL_LOGIN] = CURLOPT_USERPWD,
                                         [CREDENTIAL_CERTIFICATE] = CURLOPT_SSLCERT,
                                         [CREDENTIAL_KEY] = CURLOPT_SSLKEY};
    const char *values[CREDENTIAL_KINDS] = {0};
    client->detail[0] = '\0';
    for (size_t i = 0; i < client->credentials.count; i++) {
        const Credential *given = &client->credentials.items[i];
        if (url_same_server(chain->url, given->server ? given->server : chain->first_url))
            values[given->kind] = given->value;
    }
    libcurl.easy_setopt(client->curl, CURLOPT_HTTPAUTH,
                        values[CREDENTIAL_TOKEN] ? CURLAUTH_BEARER : CURLAUTH_BASIC);
    CURLcode result = chain->redirects > MAX_REDIRECTS
                          ? CURLE_TOO_MANY_REDIRECTS
                          : libcurl.easy_setopt(client->curl, CURLOPT_URL, chain->url);
    for (size_t kind = 0; result == CURLE_OK && kind < CREDENTIAL_KINDS; kind++)
        result = libcurl.easy_setopt(client->curl, options[kind], values[kind]);
    return result;
}

/* After a whole answer: true if it is a redirect to follow. 301 to 303 would make a GET of a PUT.
 */
static bool take_redirect(Arena *arena, const HttpClient *client, RedirectChain *chain) {
    const char *next = NULL;
    int status = status_of(client);
    libcurl.easy_getinfo(client->curl, CURLINFO_REDIRECT_URL, &next);
    if (!next || status / 100 != 3 || !(chain->is_get || status == 307 || status == 308))
        return false;
    /* The first URL's own server keeps the login that stands in that URL. */
    Url url = url_parse(arena, next);
    chain->url = url_same_server(next, chain->first_url)
                     ? arena_printf(arena, "%s%s%s%s", url_parse(arena, chain->first_url).origin,
                                    url.path, *url.query ? "?" : "", url.query)
                     : arena_copy(arena, slice_of(next));
    chain->redirects++;
    return true;
}

static CURLcode perform(HttpClient *client, const HttpRequest *request, ResponseBody *body) {
    CURL *curl = client->curl;
    bool is_get = !request->method || strcmp(request->method, "GET") == 0;
    struct curl_slist *headers = NULL;
    if (is_get) {
        libcurl.easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    } else {
        const char *type = request->content_type ? request->content_type : "application/json";
        headers = libcurl.slist_append(NULL, arena_printf(body->arena, "Content-Type: %s", type));
        libcurl.easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
        libcurl.easy_setopt(curl, CURLOPT_POSTFIELDS,
                            request->body.length ? request->body.bytes : "");
    }
    libcurl.easy_setopt(curl, CURLOPT_CUSTOMREQUEST, is_get ? NULL : request->method);
    libcurl.easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    libcurl.easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    libcurl.easy_setopt(curl, CURLOPT_WRITEDATA, body);
    RedirectChain chain = {request->url, request->url, is_get, 0};
    CURLcode result;
    do {
        body->bytes.count = 0;
        if ((result = set_target(client, &chain)) == CURLE_OK)
            result = libcurl.easy_perform(curl);
    } while (result == CURLE_OK && take_redirect(body->arena, client, &chain));
    libcurl.easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
    libcurl.slist_free_all(headers);
    return result;
}

bool http_send(HttpClient *client, Arena *arena, const HttpRequest *request, HttpResponse *response,
               Error *error) {
    *response = (HttpResponse){.body = {"", 0}};
    ResponseBody body = {.arena = arena, .max_bytes = client->max_response_bytes};
    if (!ARRAY_RESERVE(arena, body.bytes, JSON_PADDING))
        return error_no_memory(error);
    if (!http_is_url(request->url))
        return error_set(error, "is not an http or https URL") ||
               name_url(client, request->url, error);
    CURLcode result = perform(client, request, &body);
    if (arena->exhausted)
        return error_no_memory(error);
    if (body.is_too_long) {
        error_set(error, "the answer is longer than the limit of %zu bytes", body.max_bytes);
    } else if (result != CURLE_OK) {
        fail_transfer(client, result, error);
    } else {
        memset(body.bytes.items + body.bytes.count, 0, JSON_PADDING);
        *response = (HttpResponse){status_of(client), {body.bytes.items, body.bytes.count}};
        if (check_status(response->status, error))
            return true;
    }
    return name_url(client, request->url, error);
}

typedef struct {
    Arena arena;
    HttpClient *client;
    CURLM *multi;
    ResponseBody body; /* what has arrived; libcurl runs again only when it is used up */
    size_t given;
    bool has_ended;
} Download;

static void close_download(void *context) {
    Download *download = context;
    if (download->multi) {
        libcurl.multi_remove_handle(download->multi, download->client->curl);
        libcurl.multi_cleanup(download->multi);
    }
    http_client_free(download->client);
    arena_free(&download->arena);
    free(download);
}

static bool await_bytes(Download *download, Error *error) {
    download->body.bytes.count = download->given = 0;
    while (!download->has_ended && !download->body.bytes.count) {
        int running, queued;
        CURLMcode result = libcurl.multi_perform(download->multi, &running);
        if (result == CURLM_OK && running && !download->body.bytes.count)
            result = libcurl.multi_poll(download->multi, NULL, 0, POLL_MS, NULL);
        if (result != CURLM_OK)
            return error_set(error, "%s", libcurl.multi_strerror(result));
        const CURLMsg *ending = libcurl.multi_info_read(download->multi, &queued);
        download->has_ended = !running;
        if (ending && ending->data.result != CURLE_OK)
            return fail_transfer(download->client, ending->data.result, error);
    }
    return true;
}

static ptrdiff_t read_download(void *context, void *buffer, size_t size, Error *error) {
    Download *download = context;
    if (download->given == download->body.bytes.count && !await_bytes(download, error))
        return -1;
    size_t count = MIN(size, download->body.bytes.count - download->given);
    if (count)
        memcpy(buffer, download->body.bytes.items + download->given, count);
    download->given += count;
    return (ptrdiff_t)count;
}

/* Goes as far as the first bytes; of a redirect, to the end. */
static bool ask_for_download(Download *download, const RedirectChain *chain, Error *error) {
    HttpClient *client = download->client;
    libcurl.multi_remove_handle(download->multi, client->curl);
    download->has_ended = false;
    CURLcode result = set_target(client, chain);
    if (result != CURLE_OK)
        return fail_transfer(client, result, error);
    if (libcurl.multi_add_handle(download->multi, client->curl) != CURLM_OK)
        return error_no_memory(error);
    do {
        if (!await_bytes(download, error))
            return false;
    } while (status_of(client) / 100 == 3 && !download->has_ended);
    return true;
}

static bool start_download(Download *download, const char *url, HttpSettings settings,
                           Error *error) {
    download->body = (ResponseBody){.arena = &download->arena, .max_bytes = SIZE_MAX};
    settings.stall_timeout_s = MAX(settings.stall_timeout_s, settings.timeout_s);
    settings.timeout_s = 0;
    if (!(download->client = http_client_new(&settings, error)))
        return false;
    libcurl.easy_setopt(download->client->curl, CURLOPT_WRITEDATA, &download->body);
    if (!(download->multi = libcurl.multi_init()))
        return error_no_memory(error);
    RedirectChain chain = {url, url, true, 0};
    do {
        if (!ask_for_download(download, &chain, error))
            return false;
    } while (take_redirect(&download->arena, download->client, &chain));
    return check_status(status_of(download->client), error);
}

bool http_download(const char *url, const HttpSettings *settings, Input *input, double *total_bytes,
                   Error *error) {
    Download *download = calloc(1, sizeof *download);
    if (!download)
        return error_no_memory(error);
    if (!start_download(download, url, settings ? *settings : (HttpSettings){0}, error)) {
        name_url(download->client, url, error);
        close_download(download);
        return false;
    }
    curl_off_t length = 0;
    libcurl.easy_getinfo(download->client->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    *total_bytes = (double)MAX(length, 0);
    *input = (Input){download, read_download, close_download};
    return true;
}
