/* What Storm and Heron share, and those parts of each that need no server. */
#include "engines/heron/heron.h"
#include "engines/storm/storm.h"
#include "support/testing.h"

#include <math.h>

static void expect_url(const Collector *collector, const char *url, const char *name,
                       const char *job_id) {
    Rest rest;
    assert_true(rest_open(&rest, collector->api, url, &(ReadOptions){0}, &(Error){0}));
    assert_string_equal(rest.connection.name, name);
    assert_string_equal(rest.connection.job_id ? rest.connection.job_id : "", job_id);
    rest_close(&rest);
}

static void test_urls(void **state) {
    (void)state;
    const Collector *storm = &storm_collector, *heron = &heron_collector;
    expect_url(storm, "http://ui:8080/index.html", "http://ui:8080", "");
    expect_url(storm, "http://ui/api/v1/topology/summary", "http://ui", "");
    expect_url(storm, "http://gate/a/topology.html?id=w%20c-1-7", "http://gate/a", "w c-1-7");
    expect_url(storm, "http://ui/component.html?id=b&topology_id=w-1-7", "http://ui", "w-1-7");
    expect_url(storm, "http://ui/api/v1/topology/w-1-7/lag", "http://ui", "w-1-7");
    expect_url(heron, "http://tracker:8888/topologies", "http://tracker:8888", "");
    expect_url(heron, "http://gate/a/topologies/c/r/e/w", "http://gate/a", "c/r/e/w");
    expect_url(heron, "http://t/topologies/info?cluster=c&environ=e&topology=w", "http://t", "w");
    expect_url(heron, "http://t/topologies/info?topology=w&cluster=c&role=r&environ=e", "http://t",
               "c/r/e/w");
}

static void test_numbers_in_strings(void **state) {
    (void)state;
    assert_near(number_of_text("20.300"), 20.3, 1e-12);
    assert_near(number_of_text("20,300"), 20.3, 1e-12);
    assert_near(number_of_text("1.2758e+10"), 1.2758e10, 0);
    static const char *const others[] = {"", "-nan", "NaN", "-1", "1e999", "3 ms", "1,234.5"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_true(isnan(number_of_text(others[i])));
}

static Component *add(Arena *arena, ComponentGraph *graph, const char *name) {
    Component *component = graph_component(arena, graph, name);
    ARRAY_PUSH(arena, component->instances,
               (ComponentInstance){name, "host", .total = {60, 600, 600, 30}});
    return component;
}

static void subscribe(Arena *arena, Component *bolt, const char *producer, const char *stream,
                      double copies) {
    ARRAY_PUSH(arena, bolt->inputs,
               (Subscription){producer, stream, PARTITIONING_REBALANCE, copies});
}

/* Of the only edge into that vertex. */
static double share_into(const Snapshot *snapshot, const char *name) {
    for (size_t v = 0; v < snapshot->topology.vertices.count; v++) {
        const Vertex *vertex = &snapshot->topology.vertices.items[v];
        if (strcmp(vertex->name, name) == 0 && vertex->input_count == 1)
            return snapshot->edge_shares[vertex->first_input];
    }
    return NAN;
}

static void test_a_bolt_gets_only_its_streams(void **state) {
    (void)state;
    Arena arena = {0};
    ComponentGraph graph = {.outline = snapshot_blank(0)};
    subscribe(&arena, add(&arena, &graph, "rare"), "spout", "side", 1);
    subscribe(&arena, add(&arena, &graph, "copied"), "spout", "side", 6);
    Component *both = add(&arena, &graph, "both");
    subscribe(&arena, both, "spout", "side", 1);
    subscribe(&arena, both, "spout", "main", 1);
    subscribe(&arena, both, "__system", "__tick", 1);
    Component *spout = add(&arena, &graph, "spout");
    component_count_output(&arena, spout, "main", 800);
    component_count_output(&arena, spout, "side", 200);
    Snapshot snapshot;
    assert_true(graph_snapshot(&arena, &graph, &snapshot, &(Error){0}));
    assert_near(share_into(&snapshot, "rare"), 0.2, 1e-12);
    assert_near(share_into(&snapshot, "copied"), 1.2, 1e-12);
    assert_near(share_into(&snapshot, "both"), 1, 1e-12);
    arena_free(&arena);
}

static void test_a_loop_adds_to_what_came_forward(void **state) {
    (void)state;
    Arena arena = {0};
    ComponentGraph graph = {.outline = snapshot_blank(0)};
    Component *extract = add(&arena, &graph, "extract");
    subscribe(&arena, extract, "fetch", "main", 1);
    component_count_output(&arena, extract, "again", 50);
    Component *fetch = add(&arena, &graph, "fetch");
    subscribe(&arena, fetch, "extract", "again", 1);
    subscribe(&arena, fetch, "seeds", "main", 1);
    component_count_output(&arena, fetch, "main", 150);
    component_count_output(&arena, add(&arena, &graph, "seeds"), "main", 100);
    Snapshot snapshot;
    assert_true(graph_snapshot(&arena, &graph, &snapshot, &(Error){0}));
    assert_int_equal(snapshot.topology.edges.count, 2);
    assert_near(share_into(&snapshot, "fetch"), 1.5, 1e-12);
    assert_near(share_into(&snapshot, "extract"), 1, 1e-12);
    arena_free(&arena);
}

/* The spout has emitted 100 records a second, and committed every 30 s. */
static ComponentGraph *read_lag(Arena *arena, const ComponentGraph *earlier, double time_s,
                                double committed, double head) {
    ComponentGraph *graph = ARENA_NEW(arena, ComponentGraph, 1);
    graph->outline = snapshot_blank(time_s);
    add(arena, graph, "kafka")->instances.items[0].out_per_s = 100;
    const char *text =
        arena_printf(arena,
                     "{\"kafka\": {\"spoutLagResult\": {\"topic\": {\"0\": {"
                     "\"consumerCommittedOffset\": %.0f, \"logHeadOffset\": %.0f}}}}}",
                     committed, head);
    storm_read_lag(json_tree_parse(arena, slice_of(text)), earlier, graph);
    return graph;
}

static double backlog_of(const ComponentGraph *graph) {
    return graph->components.items[0].intake.backlog;
}

static void test_commits_are_no_backlog(void **state) {
    (void)state;
    Arena arena = {0};
    const ComponentGraph *level = NULL, *behind = NULL;
    for (int time_s = 600; time_s <= 900; time_s += 20) {
        double committed = 3000 * floor(time_s / 30.0);
        level = read_lag(&arena, level, time_s, committed, 100 * time_s);
        assert_near(backlog_of(level), 0, 0);
        double before = behind ? backlog_of(behind) : NAN;
        behind = read_lag(&arena, behind, time_s, committed, 150 * time_s);
        if (time_s > 600)
            assert_near(backlog_of(behind) - before, 50 * 20, time_s == 620 ? 2000 : 0);
    }
    assert_true(isnan(backlog_of(read_lag(&arena, NULL, 5, -1, 500))));
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_urls),
        cmocka_unit_test(test_numbers_in_strings),
        cmocka_unit_test(test_a_bolt_gets_only_its_streams),
        cmocka_unit_test(test_a_loop_adds_to_what_came_forward),
        cmocka_unit_test(test_commits_are_no_backlog),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
