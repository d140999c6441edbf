#include "support/testing.h"

#include "service/serve/job_feed.h"
#include "service/serve/site.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    Arena arena;
    Dashboard dashboard;
    JobFeed feed;
    Site site;
    Window window;
} Bench;

static int open_bench(void **state) {
    Bench *bench = *state = calloc(1, sizeof *bench);
    Error error;
    dashboard_start(&bench->dashboard);
    bench->feed = (JobFeed){&bench->dashboard, .name = "cluster"};
    bench->site.dashboard = &bench->dashboard;
    Topology topology = {0};
    for (int i = 0; i < 60; i++)
        ARRAY_PUSH(
            &bench->arena, topology.vertices,
            (Vertex){.id = arena_printf(&bench->arena, "%d", i), .name = "map", .parallelism = 2});
    bool is_open =
        window_init(&bench->arena, &bench->window, &topology) && job_feed_open(&bench->feed) &&
        access_set_address(&bench->site.access, "0", &error) && site_open(&bench->site, &error);
    bench->window.job_id = bench->window.job_name = "orders";
    return !is_open;
}

static int close_bench(void **state) {
    Bench *bench = *state;
    site_close(&bench->site);
    job_feed_free(&bench->feed);
    dashboard_free(&bench->dashboard);
    arena_free(&bench->arena);
    free(bench);
    return 0;
}

static int send_text(const Bench *bench, const char *text) {
    int client = socket(AF_INET, SOCK_STREAM, 0), small = 1024;
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtol(strrchr(bench->site.url, ':') + 1, NULL, 10)),
        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (strstr(text, "sources/0"))
        setsockopt(client, SOL_SOCKET, SO_RCVBUF, &small, sizeof small);
    assert_int_equal(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(send(client, text, strlen(text), MSG_NOSIGNAL), strlen(text));
    return client;
}

/* The client closes its half first, as `nc` does. */
static const char *ask(Bench *bench, const char *path) {
    int client = send_text(
        bench, arena_printf(&bench->arena, "GET %s HTTP/1.0\r\nHost: localhost\r\n\r\n", path));
    shutdown(client, SHUT_WR);
    enum {
        ROOM = 1 << 18
    };
    char *reply = ARENA_NEW(&bench->arena, char, ROOM);
    assert_true(recv(client, reply, ROOM - 1, MSG_WAITALL) > 0);
    close(client);
    return reply;
}

static void tell(Bench *bench, const char *id, const char *action, const char *reason) {
    Entry entry = {.job_id = id, .job_name = "orders", .action = action, .reason = reason};
    job_feed_tell(&bench->feed, &entry, false);
}

static size_t count_panels(Bench *bench) {
    size_t count = 0;
    for (const Panel *panel = bench->dashboard.panels; panel; panel = panel->next)
        count++;
    return count;
}

/* If a client could hold the lock or the server, this would never end. */
static void goes_on_beside_clients_that_stall(void **state) {
    Bench *bench = *state;
    static const char *const requests[] = {
        "", "GET /metrics HTTP/1.1\r\nHo",
        "GET /api/v1/sources/0 HTTP/1.1\r\nHost: localhost\r\n\r\n",
        "GET / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\nx",
        "\x16\x03\x01 no HTTP\r\n\r\n"};
    int clients[400];
    for (int i = 0; i < 100; i++)
        job_feed_observe(&bench->feed, &bench->window);
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        clients[i] = send_text(bench, requests[i % COUNT_OF(requests)]);
        if (i % 7 == 0)
            shutdown(clients[i], SHUT_WR);
        if (i % 20)
            continue;
        bench->window.end_s = (double)i;
        job_feed_observe(&bench->feed, &bench->window);
        assert_contains(ask(bench, "/api/v1/sources"),
                        arena_printf(&bench->arena, "\"updated_s\":%zu}", i));
    }
    assert_contains(ask(bench, "/healthz"), " 200 OK");
    /* With unread data, these send a reset. */
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        close(clients[i]);
    assert_contains(ask(bench, "/metrics"), "operator=\"map\",operator_id=\"59\"} 2\n");
}

static void keeps_only_the_recent_past(void **state) {
    Bench *bench = *state;
    for (int i = 0; i < 1000; i++) {
        job_feed_observe(&bench->feed, &bench->window);
        tell(bench, "orders", "hold", "fine");
    }
    const Panel *panel = bench->dashboard.panels;
    assert_in_range(panel->windows.bytes, RING_BYTES / 2, RING_BYTES);
    assert_int_equal(panel->entries.count, RING_VALUES);
    for (int i = 0; i < 500; i++) {
        const char *id = arena_printf(&bench->arena, "%d", i);
        tell(bench, id, "wait", "measuring");
        tell(bench, id, "ended", "the job has ended");
    }
    assert_int_equal(count_panels(bench), 1 + 20);
    assert_ptr_equal(bench->dashboard.panels, panel);
}

static void follows_a_job_through_its_troubles(void **state) {
    Bench *bench = *state;
    job_feed_observe(&bench->feed, &bench->window);
    tell(bench, "", "wait", "http://flink: no answer");
    const char *metrics = ask(bench, "/metrics"), *list = ask(bench, "/api/v1/sources");
    assert_contains(metrics, "weir_source_up{source_id=\"0\",source=\"orders\"} 0\n");
    assert_null(strstr(metrics, "weir_operator_parallelism{"));
    assert_contains(list, "no answer");
    job_feed_observe(&bench->feed, &bench->window);
    tell(bench, "orders", "rescale", "too busy");
    tell(bench, "submitted anew", "rescaled", "running again");
    assert_int_equal(count_panels(bench), 1);
    tell(bench, "submitted anew", "ended", "the job has failed");
    assert_contains(ask(bench, "/api/v1/sources"), "\"state\":\"failed\"");
}

static bool read_large(void *context, const ReadOrder *order, LoadedSource *loaded, Error *error) {
    (void)context;
    enum {
        BYTES = 50 << 20
    };
    char *text = calloc(BYTES + 1, 1);
    loaded->body = blob_adopt(text ? memset(text, *order->source, BYTES) : NULL);
    return loaded->body || error_no_memory(error);
}

static bool is_in_memory(ReportCache *cache, Panel *panel) {
    Blob *body = report_cache_take(cache, &(Question){.subject.panel = panel}, &(Error){0});
    bool is_there = body != NULL;
    blob_release(body);
    return is_there;
}

/* The cache has room for two of them, and standard input cannot be read again. */
static void reads_a_report_again_that_had_to_make_room(void **state) {
    (void)state;
    Dashboard dashboard;
    dashboard_start(&dashboard);
    ReportCache cache = {&dashboard, .read = read_large};
    static const char *const sources[] = {"-", "a", "b"};
    Panel *panels[COUNT_OF(sources)];
    bool has_read = false;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        panels[i] = dashboard_add(&dashboard, PANEL_REPORT, sources[i]);
        assert_true(report_cache_add(&cache, panels[i], sources[i], NULL));
        assert_true(report_cache_read_next(&cache, &has_read, &(Error){0}) && has_read);
    }
    assert_true(report_cache_read_next(&cache, &has_read, &(Error){0}) && !has_read);
    assert_false(is_in_memory(&cache, panels[1]));
    assert_true(report_cache_read_next(&cache, &has_read, &(Error){0}) && has_read);
    assert_true(is_in_memory(&cache, panels[0]) && is_in_memory(&cache, panels[1]));
    assert_false(is_in_memory(&cache, panels[2]));
    report_cache_free(&cache);
    dashboard_free(&dashboard);
}

static void knows_its_own_names(void **state) {
    (void)state;
    static const char *const other = "weir.example";
    Error error;
    Access near = {0},
           far = {.token = "0123456789abcdef", .other_hosts = &other, .other_host_count = 1};
    assert_true(access_set_address(&near, "[::1]:80", &error));
    assert_true(access_set_address(&far, "0.0.0.0:80", &error));
    static const struct {
        const char *host;
        bool is_near, is_far;
    } cases[] = {{"LocalHost:1", true, true},
                 {"127.0.0.1", true, true},
                 {"[::1]:80", true, true},
                 {"192.0.2.7:80", false, true},
                 {"weir.example:80", false, true},
                 {"localhost.evil.example", false, false},
                 {"127.0.0.1.evil.example", false, false},
                 {"localhost:80@evil.example", false, false},
                 {"[::1", false, false},
                 {"", false, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(access_allows_host(&near, cases[i].host), cases[i].is_near);
        assert_int_equal(access_allows_host(&far, cases[i].host), cases[i].is_far);
    }
    assert_true(access_allows_authorization(&far, "bearer 0123456789abcdef"));
    static const char *const wrong[] = {NULL,
                                        "",
                                        "Bearer ",
                                        "Bearer 0123456789abcde",
                                        "0123456789abcdef",
                                        "Bearer 0123456789abcdef0123456789abcdef"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(access_allows_authorization(&far, wrong[i]));
    static const char *const exposed[] = {"0.0.0.0:80", "[::]:80", "192.0.2.7:80",
                                          "weir.example:80", "0:80"};
    for (size_t i = 0; i < COUNT_OF(exposed); i++) {
        assert_false(access_set_address(&near, exposed[i], &error));
        assert_contains(error.message, "needs a token");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(goes_on_beside_clients_that_stall, open_bench, close_bench),
        cmocka_unit_test_setup_teardown(keeps_only_the_recent_past, open_bench, close_bench),
        cmocka_unit_test_setup_teardown(follows_a_job_through_its_troubles, open_bench,
                                        close_bench),
        cmocka_unit_test(reads_a_report_again_that_had_to_make_room),
        cmocka_unit_test(knows_its_own_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
