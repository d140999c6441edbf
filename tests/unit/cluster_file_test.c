#include "support/damage.h"

#include "formats/cluster/cluster_file.h"

#include <math.h>
#include <unistd.h>

static bool read_text(Arena *arena, const char *text, Cluster *cluster, Error *error) {
    TemporaryFile file = temporary_file(slice_of(text));
    bool read = read_cluster_file(arena, file.path, cluster, error);
    unlink(file.path);
    return read;
}

static void hosts_get_their_units_and_defaults(void **state) {
    (void)state;
    Arena arena = {0};
    Cluster cluster;
    Error error;
    assert_true(read_text(&arena,
                          "hosts:\n"
                          "- {name: a, count: 6, cores: 8, memory: 32GiB, link: 10Gbit, price: 2}\n"
                          "- {name: b, count: 0, cores: 0.25}\n",
                          &cluster, &error));
    const HostType *types = cluster.types.items;
    assert_true(types[0].memory_bytes == 0x1p35 && types[0].link_bytes_per_s == 1.25e9);
    assert_true(types[0].slots == 8 && types[1].slots == 1 && isnan(types[1].price_per_hour));
    assert_true(cluster_host_count(&cluster) == 6 && cluster_price_per_hour(&cluster) == 12);
    assert_string_equal(host_name(&arena, &types[0], 5), "a-6");
    arena_free(&arena);
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"hosts: [{name: a, core: 8}]",
         ":1:19: unknown key \"core\" in a host; did you mean \"cores\"?"},
        {"hosts: [{name: a, cores: 8, memory: 32}]", ":1:37: memory: is too small to be meant"},
        {"hosts: [{name: a, cores: 8, count: 1.5}]", "count: must be a whole number"},
        {"hosts: [{name: a, cores: 8}, {name: a, cores: 4}]", "\"a\" is given twice"},
        {"hosts: [{name: a, cores: 8}]\nscheduler: drf", ":2:12: scheduler: must be fifo"},
        {"hosts: [{name: a, cores: 8}]\nqueues: [{name: q, capacity: 60}]", "write 60% or 0.6"},
        {"hosts: [{name: a, cores: 8}]\nracks: [{name: r, uplink: 1Gbit}]", "no host has"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Arena arena = {0};
        Error error;
        assert_false(read_text(&arena, cases[i][0], &(Cluster){0}, &error));
        assert_contains(error.message, cases[i][1]);
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(hosts_get_their_units_and_defaults),
                                       cmocka_unit_test(mistakes_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
