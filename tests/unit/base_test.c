#include "support/testing.h"

#include "base/heap.h"
#include "base/pipeline.h"
#include "base/random.h"
#include "base/rank.h"
#include "base/units.h"
#include "base/utf8.h"

#include <stdlib.h>

static int compare_keyed(const void *left, const void *right) {
    const Keyed *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->id, b->id);
}

static void sorts_and_queues_as_qsort_does(void **state) {
    (void)state;
    Random random = {1};
    for (int round = 0; round < 200; round++) {
        Arena arena = {0};
        size_t count = random_below(&random, round % 10 ? 200 : 20000);
        Keyed *items = ARENA_NEW(&arena, Keyed, count), *expected = ARENA_NEW(&arena, Keyed, count);
        Heap heap = {0};
        unsigned shift = random_below(&random, 63);
        for (uint32_t i = 0; i < count; i++) {
            expected[i] = items[i] =
                (Keyed){(int64_t)random_next(&random) / (INT64_C(1) << shift), i};
            heap_push(&arena, &heap, items[i].key, i);
        }
        qsort(expected, count, sizeof *expected, compare_keyed);
        assert_true(sort_keyed(&arena, items, count));
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(items[i].id, expected[i].id);
            assert_int_equal(heap_pop(&heap).id, expected[i].id);
        }
        arena_free(&arena);
    }
}

static void maps_as_a_plain_table_does(void **state) {
    (void)state;
    Arena arena = {0};
    IdMap map = {0};
    Random random = {2};
    uint32_t table[300], count = 0;
    memset(table, 0xFF, sizeof table);
    for (uint32_t i = 0; i < 50000; i++) {
        uint32_t at = random_below(&random, COUNT_OF(table));
        /* Some keys are always small, some only once the map has filled, and some never. */
        uint64_t key = (uint64_t)at * at * (at % 3 ? 1 : UINT32_MAX) / 64 + at;
        assert_int_equal(id_map_get(&map, key), table[at]);
        count -= table[at] != NO_ID;
        if (random_below(&random, 2)) {
            assert_true(id_map_put(&arena, &map, key, table[at] = i));
            count++;
        } else {
            assert_int_equal(id_map_remove(&map, key), table[at]);
            table[at] = NO_ID;
        }
        assert_int_equal(map.count, count);
    }
    arena_free(&arena);
}

static void marks_an_arena_that_cannot_allocate(void **state) {
    (void)state;
    Arena arena = {0};
    IdArray ids = {0};
    assert_true(ARRAY_PUSH(&arena, ids, 7));
    assert_false(ARRAY_RESERVE(&arena, ids, SIZE_MAX / 2));
    assert_true(arena.exhausted);
    assert_int_equal(ids.items[0], 7);
    arena_free(&arena);
}

static void reads_quantities(void **state) {
    (void)state;
    static const struct {
        bool (*parse)(Slice, double *, Error *);
        const char *text;
        double value; /* -1: refused */
    } cases[] = {
        {units_parse_seconds, "90s", 90},      {units_parse_seconds, "1.5h", 5400},
        {units_parse_seconds, "1h 30m", 5400}, {units_parse_seconds, " 100 MS ", 0.1},
        {units_parse_seconds, "2e-3s", 2e-3},  {units_parse_seconds, "0", 0},
        {units_parse_seconds, "5", -1},        {units_parse_seconds, "1,5s", -1},
        {units_parse_seconds, "-1s", -1},      {units_parse_seconds, "1e999s", -1},
        {units_parse_seconds, "", -1},         {units_parse_seconds, "5 parsecs", -1},
        {units_parse_count, "2.4M", 2.4e6},    {units_parse_count, "1_000", 1000},
        {units_parse_count, "3K", 3000},       {units_parse_count, "2m", -1},
        {units_parse_count, "nan", -1},        {units_parse_rate, "250k/s", 250e3},
        {units_parse_rate, "120/min", 2},      {units_parse_rate, "5/", -1},
        {units_parse_bytes, "1Gbit", 125e6},   {units_parse_bytes, "4 KiB", 4096},
        {units_parse_bytes, "1Mb", -1},        {units_parse_rate, "5.000", -1},
        {units_parse_rate, "1.234/s", 1.234},  {units_parse_rate, "0.500", 0.5},
        {units_parse_rate, "5.000k", 5000},    {units_parse_seconds, "90\u00A0s", 90},
        {units_parse_count, "1\u202F000", -1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        double value;
        if (!cases[i].parse(slice_of(cases[i].text), &value, &error)) {
            assert_contains(error.message, cases[i].text);
            value = -1;
        }
        assert_near(value, cases[i].value, 1e-9);
    }
}

static void writes_quantities(void **state) {
    (void)state;
    assert_string_equal(seconds_text(0.85).text, "850 ms");
    assert_string_equal(seconds_text(0.9999).text, "1.00 s");
    assert_string_equal(seconds_text(179.7).text, "3 min 00 s");
    assert_string_equal(seconds_text(7500).text, "2 h 05 min");
    assert_string_equal(bytes_text(1.5 * (1 << 30)).text, "1.5 GiB");
    assert_string_equal(count_text(1234567).text, "1,234,567");
    assert_string_equal(percent_text(0.031).text, "3.1%");
}

static void spells_out_what_a_terminal_would_obey(void **state) {
    (void)state;
    char text[64];
    utf8_copy_printable(text, sizeof text, slice_of("a\x1b[2J\n\xc2\x9b\xff é"));
    assert_string_equal(text, "a\\x1b[2J\\x0a\\x9b\xef\xbf\xbd é");
    utf8_copy_printable(text, 3, slice_of("aéb"));
    assert_string_equal(text, "a");
}

typedef struct {
    int filled, committed, bad_fill, bad_commit;
} Counting;

static FillResult fill_number(void *context, void *batch, Error *error) {
    Counting *counting = context;
    *(int *)batch = counting->filled;
    if (counting->filled == counting->bad_fill)
        return error_set(error, "fill") ? FILL_MORE : FILL_FAILED;
    return counting->filled++ < 5000 ? FILL_MORE : FILL_END;
}

static void double_number(const void *context, void *batch) {
    (void)context;
    *(int *)batch *= 2;
}

static bool commit_number(void *context, void *batch, Error *error) {
    Counting *counting = context;
    if (*(int *)batch != 2 * counting->committed)
        return error_set(error, "out of order");
    return counting->committed++ != counting->bad_commit || error_set(error, "commit");
}

static void commits_in_order_and_reports_the_first_error(void **state) {
    (void)state;
    int batches[8];
    Error error;
    Counting counting = {0, 0, -1, -1};
    Pipeline pipeline = {&counting, fill_number, double_number, commit_number};
    assert_true(pipeline_run(&pipeline, batches, sizeof *batches, 8, &error));
    assert_int_equal(counting.committed, 5000);
    counting = (Counting){0, 0, 101, 100};
    assert_false(pipeline_run(&pipeline, batches, sizeof *batches, 8, &error));
    assert_string_equal(error.message, "commit");
    counting = (Counting){0, 0, 100, 100};
    assert_false(pipeline_run(&pipeline, batches, sizeof *batches, 8, &error));
    assert_string_equal(error.message, "fill");
    assert_int_equal(counting.committed, 100);
}

static void finds_the_value_at_each_rank(void **state) {
    (void)state;
    Random random = {7};
    for (int round = 0; round < 200; round++) {
        int64_t values[40];
        size_t count = 1 + random_below(&random, COUNT_OF(values));
        int64_t divisor = INT64_C(1) << random_below(&random, 63);
        for (size_t i = 0; i < count; i++)
            values[i] = (int64_t)random_next(&random) / divisor;
        for (size_t rank = 0; rank < count; rank++) {
            int64_t found = value_at_rank(values, count, rank);
            size_t below = 0, up_to = 0;
            for (size_t i = 0; i < count; i++) {
                below += values[i] < found;
                up_to += values[i] <= found;
            }
            assert_true(below <= rank && rank < up_to);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_and_queues_as_qsort_does),
        cmocka_unit_test(finds_the_value_at_each_rank),
        cmocka_unit_test(maps_as_a_plain_table_does),
        cmocka_unit_test(marks_an_arena_that_cannot_allocate),
        cmocka_unit_test(reads_quantities),
        cmocka_unit_test(writes_quantities),
        cmocka_unit_test(spells_out_what_a_terminal_would_obey),
        cmocka_unit_test(commits_in_order_and_reports_the_first_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
