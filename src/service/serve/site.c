#include "service/serve/site.h"

#include "report/web/html.h"
#include "service/serve/sources_api.h"

#include <stdlib.h>

static const char SOURCES_PATH[] = "/api/v1/sources";

static Reply refuse_with(unsigned status, const char *message, const char *header,
                         const char *value) {
    Reply reply = reply_error(status, message);
    reply.header = header;
    reply.header_value = value;
    return reply;
}

static Reply give(const char *content_type, Blob *body) {
    return (Reply){200, content_type, .body = body};
}

static Reply give_data(const Site *site, const ServerRequest *request) {
    if (strcmp(request->path, "/metrics") == 0)
        return give("text/plain; version=0.0.4; charset=utf-8", dashboard_metrics(site->dashboard));
    if (!slice_starts_with(slice_of(request->path), SOURCES_PATH))
        return reply_error(404, "there is nothing at this path");
    return sources_api_reply(site->dashboard, site->cache, request,
                             request->path + strlen(SOURCES_PATH));
}

/* The page and the health check hold no data, and a browser or a probe brings no token. */
static Reply answer(void *context, const ServerRequest *request) {
    const Site *site = context;
    const char *host = request_header(request, "Host");
    bool is_health_check = strcmp(request->path, "/healthz") == 0;
    if (!host && !is_health_check)
        return reply_error(400, "the request has no Host header");
    if (host && !access_allows_host(&site->access, host))
        return reply_error(403, "the server does not go by this host name; see --allow-host");
    if (strcmp(request->method, "GET") != 0 && strcmp(request->method, "HEAD") != 0)
        return refuse_with(405, "the server is read-only", "Allow", "GET, HEAD");
    if (is_health_check)
        return give("text/plain; charset=utf-8", blob_adopt(strdup("ok\n")));
    if (strcmp(request->path, "/") == 0)
        return give("text/html; charset=utf-8", blob_share(site->page));
    if (!access_allows_authorization(&site->access, request_header(request, "Authorization")))
        return refuse_with(401, "the token is missing or wrong", "WWW-Authenticate", "Bearer");
    dashboard_lock(site->dashboard);
    Reply reply = give_data(site, request);
    dashboard_unlock(site->dashboard, NULL);
    return reply;
}

bool site_open(Site *site, Error *error) {
    Draft draft;
    if (!draft_open(&draft))
        return error_no_memory(error);
    html_write(draft.file, NULL);
    if (!(site->page = blob_adopt(draft_close(&draft))))
        return error_no_memory(error);
    const Access *access = &site->access;
    char wanted[sizeof access->host + 24];
    snprintf(wanted, sizeof wanted, strchr(access->host, ':') ? "tcp://[%s]:%u" : "tcp://%s:%u",
             access->host, access->port);
    Address own;
    int listener = listener_open(wanted, &own, error);
    if (listener < 0)
        return error_prefix(error, "--listen");
    snprintf(site->url, sizeof site->url, "http%s/", own.text + strlen("tcp"));
    return (site->server = http_server_start(listener, answer, site, error)) != NULL;
}

void site_close(Site *site) {
    http_server_stop(site->server);
    blob_release(site->page);
    site->server = NULL;
    site->page = NULL;
}
