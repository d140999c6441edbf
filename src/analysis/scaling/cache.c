#include "analysis/scaling/cache.h"

#include <math.h>

/* Of the busy time. Below this, no cache could make up for an instance. */
static const double LEAST_SHARE = 0.3, LEAST_GAIN = 1.25;
/* A cache that is emptier misses because it is cold. */
static const double FULL = 0.5;
/* Costs in hits: a miss, even if the system has the file in memory, and the rest of a record's
 * access. Where the time is much more than that explains, it goes to the disk, and a hit takes at
 * most SLOWEST_HIT_S. */
static const double MISS_HITS = 6, ACCESS_HITS = 2, SLOWEST_HIT_S = 5e-6;
/* A cache holds uncompressed what the files hold compressed. */
static const double EXPANSION = 2;
/* For each instance. Beyond this, memory costs more than the cores that it saves. */
static const double MOST_BYTES = 8.0 * (1 << 30);

/* The cache that would hold all of it. */
static double working_set_bytes(const Window *window, const StateRates *state, double hit_rate) {
    double for_data = window->vocabulary->stream.cache_data_share;
    double by_size = EXPANSION * state->end.bytes / (for_data > 0 ? for_data : 1);
    return fmax(by_size, state->end.cache_bytes / CLAMP(hit_rate, 0.125, 0.5));
}

/* The time of a record in the store, if only the part `left` of its misses remained. */
static double store_s(const Rates *rates, double left) {
    double now_s = rates->state.share / rates->true_rate;
    double hits = rates->state.hits_per_s / rates->in_per_s + ACCESS_HITS;
    double misses = rates->state.misses_per_s / rates->in_per_s;
    double hit_s = MIN(now_s / (hits + MISS_HITS * misses), SLOWEST_HIT_S);
    return left * now_s + (1 - left) * hit_s * (hits + misses);
}

CacheNeed cache_need(const Window *window, uint32_t vertex) {
    const Rates *rates = &window->rates[vertex];
    const StateRates *state = &rates->state;
    double lookups_per_s = state->hits_per_s + state->misses_per_s;
    CacheNeed need = {.hit_rate = lookups_per_s > 0 ? state->hits_per_s / lookups_per_s : NAN};
    if (!state->end.is_in_store || !isfinite(rates->true_rate) ||
        (state->is_timed && state->share < LEAST_SHARE))
        return need;
    bool is_counted = state->end.hits + state->end.misses + lookups_per_s > 0;
    need.verdict = is_counted && state->end.cache_bytes > 0 ? CACHE_ENOUGH : CACHE_UNSEEN;
    if (need.verdict == CACHE_UNSEEN || state->misses_per_s == 0 ||
        (state->end.used_bytes > 0 && state->end.used_bytes < FULL * state->end.cache_bytes))
        return need;
    if (state->share < LEAST_SHARE) {
        need.verdict = state->end.read_s > 0 ? CACHE_NO_MATTER : CACHE_UNSEEN;
        return need;
    }
    double present = state->end.cache_bytes, all = working_set_bytes(window, state, need.hit_rate);
    double most = MOST_BYTES * window->topology.vertices.items[vertex].parallelism;
    double wanted = MIN(all, MAX(most, 2 * present));
    double own_s = (1 - state->share) / rates->true_rate;
    double true_rate = 1 / (own_s + store_s(rates, (all - wanted) / (all - present)));
    return true_rate < LEAST_GAIN * rates->true_rate
               ? need
               : (CacheNeed){CACHE_SHORT, need.hit_rate, wanted, true_rate};
}
