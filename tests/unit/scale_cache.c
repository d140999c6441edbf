#include "analysis/scaling/cache.h"
#include "support/stream.h"
#include "support/testing.h"

#define MIB 1048576.0

/* One instance takes 1,000/s: 0.9 ms in the store, with 2 hits and 1 miss, and 0.1 ms of its own.
 */
static Window *thrashing(PaperJob *job) {
    *job = (PaperJob){2, {{1, .rate = NAN}, {1, .rate = 1000}}, .arriving_per_s = 4000};
    Window *window = paper_measure(job);
    window->rates[1].state = (StateRates){
        {.is_in_store = true, .cache_bytes = 32 * MIB, .used_bytes = 33 * MIB, .bytes = 100 * MIB},
        .hits_per_s = 2000,
        .misses_per_s = 1000,
        .is_timed = true,
        .share = 0.9,
        .least_share = 0.8};
    return window;
}

static void test_a_full_cache_that_misses_gets_room_for_the_state(void **state) {
    (void)state;
    PaperJob job;
    CacheNeed need = cache_need(thrashing(&job), 1);
    assert_int_equal(need.verdict, CACHE_SHORT);
    assert_float_equal(need.wanted_bytes / MIB, 400, 1e-3);
    assert_float_equal(need.true_rate, 1 / (100e-6 + 5 * 5e-6), 1);
    arena_free(&job.arena);
}

static void test_other_limits_get_no_memory(void **state) {
    (void)state;
    PaperJob job;
    Window *window = thrashing(&job);
    StateRates *store = &window->rates[1].state, short_of_cache = *store;
    store->share = store->least_share = 0.1;
    assert_int_equal(cache_need(window, 1).verdict, CACHE_NO_MATTER);
    store->is_timed = false;
    assert_int_equal(cache_need(window, 1).verdict, CACHE_UNSEEN);
    *store = short_of_cache;
    store->end.used_bytes = MIB;
    assert_int_equal(cache_need(window, 1).verdict, CACHE_ENOUGH);
    store->end.cache_bytes = 400 * MIB;
    store->end.used_bytes = 300 * MIB;
    assert_int_equal(cache_need(window, 1).verdict, CACHE_ENOUGH);
    store->end.used_bytes = 399 * MIB;
    assert_int_equal(cache_need(window, 1).verdict, CACHE_SHORT);
    *store = short_of_cache;
    store->end.bytes = 1e6 * MIB;
    assert_int_equal(cache_need(window, 1).verdict, CACHE_ENOUGH);
    store->hits_per_s = store->misses_per_s = 0;
    assert_int_equal(cache_need(window, 1).verdict, CACHE_UNSEEN);
    store->end.is_in_store = false;
    assert_int_equal(cache_need(window, 1).verdict, CACHE_NO_MATTER);
    arena_free(&job.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_full_cache_that_misses_gets_room_for_the_state),
        cmocka_unit_test(test_other_limits_get_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
