/* Against a server on the loopback interface that gives scripted answers. */
#include "support/damage.h"

#include "io/http.h"
#include "io/text.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define OK(body, length) "HTTP/1.1 200 OK\r\nContent-Length: " #length "\r\n\r\n" body

/* Accepts one connection, and answers its requests in turn. An empty answer is silence. */
typedef struct {
    Arena arena;
    Slice answers[3];
    char requests[3][1024];
    int listener, port;
    pthread_t thread;
} Server;

static void receive_request(int connection, char *request, size_t capacity) {
    size_t used = 0;
    while (used + 1 < capacity && !strstr(request, "\r\n\r\n") &&
           read(connection, request + used, 1) == 1)
        used++;
    const char *header = strstr(request, "Content-Length: ");
    size_t end = used + (header ? strtoul(strchr(header, ' '), NULL, 10) : 0);
    while (used < end && used + 1 < capacity && read(connection, request + used, 1) == 1)
        used++;
}

static void *serve(void *context) {
    Server *server = context;
    int connection = accept(server->listener, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(server->answers) && server->answers[i].bytes; i++) {
        receive_request(connection, server->requests[i], sizeof server->requests[i]);
        Slice answer = server->answers[i];
        char byte;
        if (!answer.length && read(connection, &byte, 1) <= 0)
            break;
        for (ptrdiff_t sent;
             answer.length && (sent = write(connection, answer.bytes, answer.length)) > 0;)
            answer = slice_after(answer, sent);
    }
    close(connection);
    return NULL;
}

static void start(Server *server) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    server->listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(server->listener, (struct sockaddr *)&address, length), 0);
    assert_int_equal(listen(server->listener, 1), 0);
    assert_int_equal(getsockname(server->listener, (struct sockaddr *)&address, &length), 0);
    server->port = ntohs(address.sin_port);
    assert_int_equal(pthread_create(&server->thread, NULL, serve, server), 0);
}

static void stop(Server *server) {
    pthread_join(server->thread, NULL);
    close(server->listener);
    arena_free(&server->arena);
}

static const Credential token = {CREDENTIAL_TOKEN, "secret", NULL};
static const HttpSettings with_token = {.credentials = &token, .credential_count = 1};

static const char *secret_url(Server *server) {
    return arena_printf(&server->arena, "http://ann:secret@127.0.0.1:%d/log?token=secret",
                        server->port);
}

static void assert_error(Server *server, const Error *error, const char *cause) {
    assert_contains(error->message, arena_printf(&server->arena, "http://127.0.0.1:%d/log: %s",
                                                 server->port, cause));
    assert_null(strstr(error->message, "secret"));
}

static void requests_share_a_connection_and_errors_keep_their_body(void **state) {
    (void)state;
    Server server = {.answers = {slice_of(OK("one", 3)),
                                 slice_of("HTTP/1.1 404 No\r\nContent-Length: 4\r\n\r\ngone"),
                                 slice_of(OK("", 0))}};
    start(&server);
    Error error;
    HttpResponse response;
    HttpClient *client = http_client_new(NULL, &error);
    HttpRequest put = {.method = "PUT", .url = secret_url(&server), .body = slice_of("{}")};
    HttpRequest get = {.url = put.url};
    assert_true(http_send(client, &server.arena, &put, &response, &error));
    assert_string_equal(response.body.bytes, "one");
    assert_false(http_send(client, &server.arena, &get, &response, &error));
    assert_int_equal(response.status, 404);
    assert_string_equal(response.body.bytes, "gone");
    assert_error(&server, &error, "the server answered with status 404 (not found)");
    assert_true(http_send(client, &server.arena, &get, &response, &error));
    http_client_free(client);
    stop(&server);
    assert_contains(server.requests[0], "PUT /log?token=secret ");
    assert_contains(server.requests[0], "Authorization: Basic YW5uOnNlY3JldA==");
    assert_contains(server.requests[0], "application/json");
    assert_contains(server.requests[0], "\r\n\r\n{}");
    assert_contains(server.requests[1], "GET /log");
    assert_null(strstr(server.requests[1], "Content-"));
}

static void assert_send_fails(const char *answer, HttpSettings settings, const char *cause) {
    Server server = {.answers = {slice_of(answer)}};
    start(&server);
    Error error;
    HttpResponse response;
    settings.credentials = &token;
    settings.credential_count = 1;
    HttpClient *client = http_client_new(&settings, &error);
    assert_false(http_send(client, &server.arena, &(HttpRequest){.url = secret_url(&server)},
                           &response, &error));
    assert_int_equal(response.status, 0);
    assert_error(&server, &error, cause);
    http_client_free(client);
    stop(&server);
    assert_contains(server.requests[0], "Authorization: Bearer secret");
}

static void bad_servers_get_an_error(void **state) {
    (void)state;
    assert_send_fails(OK("12345", 5), (HttpSettings){.max_response_bytes = 4},
                      "the answer is longer than the limit of 4 bytes");
    assert_send_fails("", (HttpSettings){.timeout_s = 0.2}, "Operation timed out");
    assert_send_fails("", (HttpSettings){.stall_timeout_s = 1}, "Operation too slow");
    TemporaryFile file = temporary_file(slice_of("local"));
    char redirect[128];
    snprintf(redirect, sizeof redirect,
             "HTTP/1.1 302 Found\r\nLocation: file://%s\r\nContent-Length: 0\r\n\r\n", file.path);
    assert_send_fails(redirect, (HttpSettings){0}, "Protocol \"file\"");
    unlink(file.path);
}

static void a_download_is_unpacked_as_it_comes(void **state) {
    (void)state;
    enum {
        COPIES = 100
    };
    Server server = {0};
    Slice plain = file_content(&server.arena, "tests/fixtures/spark/minimal");
    Slice packed = file_content(&server.arena, "tests/fixtures/spark/minimal.snappy");
    char *answer = ARENA_NEW(&server.arena, char, 100 + COPIES * packed.length);
    size_t used = snprintf(answer, 100, "HTTP/1.1 200 OK\r\n\r\n");
    for (int i = 0; i < COPIES; i++, used += packed.length)
        memcpy(answer + used, packed.bytes, packed.length);
    server.answers[0] = slice_of("HTTP/1.1 302 Found\r\nLocation: /b\r\nContent-Length: 0\r\n\r\n");
    server.answers[1] = (Slice){answer, used};
    start(&server);
    Error error;
    Slice bytes = {0};
    Source *source = source_open(secret_url(&server), NULL, NULL, &error);
    assert_true(source && text_read_bytes(&server.arena, source, 0, &bytes, &error));
    assert_null(strstr(source_name(source), "secret"));
    assert_int_equal(bytes.length, COPIES * plain.length);
    assert_memory_equal(bytes.bytes + bytes.length - plain.length, plain.bytes, plain.length);
    source_close(source);
    stop(&server);
}

static void assert_download_fails(const char *answer, const char *cause) {
    Server server = {.answers = {slice_of(answer)}};
    start(&server);
    Error error;
    assert_null(source_open(secret_url(&server), NULL, NULL, &error));
    assert_error(&server, &error, cause);
    stop(&server);
}

static void a_refused_or_broken_download_is_an_error(void **state) {
    (void)state;
    assert_download_fails("HTTP/1.1 401 No\r\nContent-Length: 2\r\n\r\nno",
                          "the server answered with status 401 (it wants other credentials)");
    assert_download_fails(OK("half", 8), "");
}

static void a_download_logs_in_at_its_own_host_alone(void **state) {
    (void)state;
    Server other = {.answers = {slice_of(OK("log", 3))}}, server = {0};
    start(&other);
    server.answers[0] = slice_of(arena_printf(
        &server.arena,
        "HTTP/1.1 302 Found\r\nLocation: http://127.0.0.1:%d/\r\nContent-Length: 0\r\n\r\n",
        other.port));
    start(&server);
    Error error;
    Source *source =
        source_open_with(secret_url(&server), &with_token, (SourceObserver){0}, &error);
    assert_non_null(source);
    source_close(source);
    stop(&server);
    stop(&other);
    assert_contains(server.requests[0], "Authorization: Bearer secret");
    assert_contains(other.requests[0], "GET / ");
    assert_null(strstr(other.requests[0], "Authorization"));
}

static Slice redirect(Arena *arena, int status, const Server *to) {
    return slice_of(arena_printf(
        arena,
        "HTTP/1.1 %d Go\r\nLocation: http://127.0.0.1:%d/b\r\nContent-Length: 5\r\n\r\nthere",
        status, to->port));
}

static bool put(Server *server, const HttpSettings *settings, HttpResponse *response,
                Error *error) {
    HttpClient *client = http_client_new(settings, error);
    HttpRequest request = {.method = "PUT", .url = secret_url(server), .body = slice_of("{4}")};
    bool sent = http_send(client, &server->arena, &request, response, error);
    http_client_free(client);
    return sent;
}

static void a_put_follows_307_and_308_without_the_login(void **state) {
    (void)state;
    for (int status = 307; status <= 308; status++) {
        Server leader = {.answers = {slice_of(OK("done", 4))}}, standby = {0};
        start(&leader);
        standby.answers[0] = redirect(&standby.arena, status, &leader);
        start(&standby);
        Error error;
        HttpResponse response;
        assert_true(put(&standby, status == 307 ? &with_token : NULL, &response, &error));
        assert_string_equal(response.body.bytes, "done");
        stop(&standby);
        stop(&leader);
        assert_contains(standby.requests[0], "Authorization: ");
        assert_contains(leader.requests[0], "PUT /b ");
        assert_contains(leader.requests[0], "application/json");
        assert_contains(leader.requests[0], "\r\n\r\n{4}");
        assert_null(strstr(leader.requests[0], "Authorization"));
    }
}

static void a_put_never_becomes_a_get(void **state) {
    (void)state;
    for (int status = 301; status <= 303; status++) {
        Server server = {.answers = {{0}, slice_of(OK("page", 4))}};
        server.answers[0] = slice_of(arena_printf(
            &server.arena, "HTTP/1.1 %d Go\r\nLocation: /b\r\nContent-Length: 0\r\n\r\n", status));
        start(&server);
        Error error;
        HttpResponse response;
        assert_false(put(&server, NULL, &response, &error));
        assert_int_equal(response.status, status);
        assert_contains(error.message, "a redirect that cannot be followed");
        stop(&server);
        assert_string_equal(server.requests[1], "");
    }
}

static void urls_lose_their_secrets(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"https://host:8443/a@b?x=y@z#f", "https://host:8443/a@b"},
        {"http://ann:p@ss@host/a", "http://host/a"},
        {"http://ann:p/s?s@host/a?q", "http://host/a"},
        {"http://token@[::1]:80", "http://[::1]:80"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(url_public(&arena, cases[i][0]), cases[i][1]);
    arena_free(&arena);
}

int main(void) {
    /* Loopback never goes through it. If it did, libcurl would refuse the scheme. */
    setenv("http_proxy", "none://proxy", 1);
    setenv("no_proxy", "elsewhere", 1);
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_share_a_connection_and_errors_keep_their_body),
        cmocka_unit_test(bad_servers_get_an_error),
        cmocka_unit_test(a_download_is_unpacked_as_it_comes),
        cmocka_unit_test(a_refused_or_broken_download_is_an_error),
        cmocka_unit_test(a_download_logs_in_at_its_own_host_alone),
        cmocka_unit_test(a_put_follows_307_and_308_without_the_login),
        cmocka_unit_test(a_put_never_becomes_a_get),
        cmocka_unit_test(urls_lose_their_secrets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
