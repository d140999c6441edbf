#include "io/http_server.h"

#include "base/c_locale.h"
#include "io/late.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* clang-format off */
#define LIBMICROHTTPD_FUNCTIONS(F) \
    F(MHD_, add_response_header) F(MHD_, create_response_from_buffer_with_free_callback_cls) \
    F(MHD_, destroy_response) F(MHD_, get_connection_info) F(MHD_, lookup_connection_value) \
    F(MHD_, queue_response) F(MHD_, start_daemon) F(MHD_, stop_daemon)
/* clang-format on */

static struct { LIBMICROHTTPD_FUNCTIONS(LATE_POINTER) } libmicrohttpd;

LATE_LOADER(static, libmicrohttpd, LIBMICROHTTPD_FILE, LIBMICROHTTPD_FUNCTIONS)

enum {
    MAX_CLIENTS = 128,
    CLOSING_CLIENTS = 32, /* room for those that were sent away and are not gone yet */
    IDLE_TIMEOUT_S = 30
};

typedef struct {
    struct MHD_Connection *connection; /* NULL: the slot is free */
    uint64_t turn;                     /* when it came, or last finished a request */
} ClientSlot;

struct HttpServer {
    struct MHD_Daemon *daemon;
    RequestHandler *handler;
    void *context;
    ClientSlot slots[MAX_CLIENTS];
    uint64_t turns;
};

const char *request_header(const ServerRequest *request, const char *name) {
    return libmicrohttpd.lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *request_argument(const ServerRequest *request, const char *name) {
    return libmicrohttpd.lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

static ClientSlot *slot_of(HttpServer *server, const struct MHD_Connection *connection) {
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        if (server->slots[i].connection == connection)
            return &server->slots[i];
    return NULL;
}

/* A client that trickles bytes never times out, so the stalest makes room for a new one. */
static void admit_client(HttpServer *server, struct MHD_Connection *connection) {
    ClientSlot *stalest = server->slots;
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        stalest = server->slots[i].turn < stalest->turn ? &server->slots[i] : stalest;
    const union MHD_ConnectionInfo *info =
        stalest->connection ? libmicrohttpd.get_connection_info(stalest->connection,
                                                                MHD_CONNECTION_INFO_CONNECTION_FD)
                            : NULL;
    if (info)
        shutdown(info->connect_fd, SHUT_RDWR);
    *stalest = (ClientSlot){connection, ++server->turns};
}

static void note_connection(void *context, struct MHD_Connection *connection, void **state,
                            enum MHD_ConnectionNotificationCode event) {
    (void)state;
    ClientSlot *slot = slot_of(context, connection);
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        admit_client(context, connection);
    else if (slot)
        *slot = (ClientSlot){0};
}

static void release_body(void *body) {
    blob_release(body);
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, Reply reply) {
    const char *const headers[][2] = {{"Content-Type", reply.content_type},
                                      {"Cache-Control", "no-store"},
                                      {"X-Content-Type-Options", "nosniff"},
                                      {"Content-Security-Policy", "frame-ancestors 'none'"},
                                      {"Cross-Origin-Resource-Policy", "same-origin"},
                                      {"Referrer-Policy", "no-referrer"},
                                      {reply.header, reply.header_value}};
    struct MHD_Response *response =
        reply.body ? libmicrohttpd.create_response_from_buffer_with_free_callback_cls(
                         reply.body->length, reply.body->text, release_body, reply.body)
                   : NULL;
    if (!response) {
        blob_release(reply.body);
        return MHD_NO;
    }
    bool is_whole = true;
    for (size_t i = 0; i < COUNT_OF(headers) && headers[i][0]; i++)
        is_whole &=
            libmicrohttpd.add_response_header(response, headers[i][0], headers[i][1]) == MHD_YES;
    enum MHD_Result result =
        is_whole ? libmicrohttpd.queue_response(connection, reply.status, response) : MHD_NO;
    libmicrohttpd.destroy_response(response);
    return result;
}

/* It is called for the head, for each piece of a body, and at the end. A reply before that would
 * close the connection. */
static enum MHD_Result take_request(void *context, struct MHD_Connection *connection,
                                    const char *path, const char *method, const char *version,
                                    const char *body, size_t *body_length, void **state) {
    (void)version, (void)body;
    HttpServer *server = context;
    if (!*state || *body_length) {
        *state = server;
        *body_length = 0;
        return MHD_YES;
    }
    ClientSlot *slot = slot_of(server, connection);
    if (slot)
        slot->turn = ++server->turns;
    locale_t before = c_locale_enter();
    Reply reply = server->handler(server->context, &(ServerRequest){method, path, connection});
    c_locale_leave(before);
    return send_reply(connection, reply);
}

HttpServer *http_server_start(int listener, RequestHandler *handler, void *context, Error *error) {
    HttpServer *server = NULL;
    if (!libmicrohttpd_load(error) ||
        !((server = calloc(1, sizeof *server)) || error_no_memory(error))) {
        close(listener);
        return NULL;
    }
    server->handler = handler;
    server->context = context;
    server->daemon = libmicrohttpd.start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, take_request, server,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_CONNECTION, note_connection, server,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(MAX_CLIENTS + CLOSING_CLIENTS),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S, MHD_OPTION_END);
    if (server->daemon)
        return server;
    free(server);
    error_set(error, "cannot start the HTTP server");
    return NULL;
}

void http_server_stop(HttpServer *server) {
    if (server)
        libmicrohttpd.stop_daemon(server->daemon);
    free(server);
}
