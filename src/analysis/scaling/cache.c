#include "analysis/scaling/cache.h"

#include "base/units.h"

#include <math.h>

/* Of the busy time. Below this, no cache could make up for an instance. */
static const double LEAST_SHARE = 0.3, LEAST_GAIN = 1.25;
/* A cache that is emptier misses because it is cold. Write buffers count as used, so one that is
 * about large enough for the state must be nearly full. */
static const double FULL = 0.5, NEARLY = 0.9;
/* Costs in hits: a miss, even if the system has the file in memory, and the rest of a record's
 * access. Where the time is much more than that explains, it goes to the disk, and a hit takes at
 * most SLOWEST_HIT_S. */
static const double MISS_HITS = 6, ACCESS_HITS = 2, SLOWEST_HIT_S = 5e-6;
/* A cache holds uncompressed what the files hold compressed. */
static const double EXPANSION = 2;
/* For each instance. Beyond this, memory costs more than the cores that it saves. */
static const double MOST_BYTES = 8.0 * (1 << 30);

double cache_for_all_bytes(const Window *window, uint32_t vertex) {
    double for_data = window->vocabulary->stream.cache_data_share;
    return EXPANSION * window->rates[vertex].state.end.bytes / (for_data > 0 ? for_data : 1);
}

/* The time of a record in the store, if only the part `left` of its misses remained. */
static double store_s(const Rates *rates, double left) {
    double now_s = rates->state.share / rates->true_rate;
    double hits = rates->state.hits_per_s / rates->in_per_s + ACCESS_HITS;
    double misses = rates->state.misses_per_s / rates->in_per_s;
    double hit_s = MIN(now_s / (hits + MISS_HITS * misses), SLOWEST_HIT_S);
    return left * now_s + (1 - left) * hit_s * (hits + misses);
}

static bool is_cold(const Window *window, uint32_t vertex) {
    const StateCounters *state = &window->rates[vertex].state.end;
    bool has_room =
        state->bytes > 0 && state->cache_bytes >= NEARLY * cache_for_all_bytes(window, vertex);
    return state->used_bytes > 0 &&
           state->used_bytes < (has_room ? NEARLY : FULL) * state->cache_bytes;
}

CacheNeed cache_need(const Window *window, uint32_t vertex) {
    const Rates *rates = &window->rates[vertex];
    const StateRates *state = &rates->state;
    double lookups_per_s = state->hits_per_s + state->misses_per_s;
    CacheNeed need = {.hit_rate = lookups_per_s > 0 ? state->hits_per_s / lookups_per_s : NAN};
    if (!state->end.is_in_store || !isfinite(rates->true_rate) ||
        (state->is_timed && state->least_share < LEAST_SHARE))
        return need;
    bool is_counted = state->end.hits + state->end.misses + lookups_per_s > 0;
    need.verdict = is_counted && state->end.cache_bytes > 0 ? CACHE_ENOUGH : CACHE_UNSEEN;
    if (need.verdict == CACHE_UNSEEN || state->misses_per_s == 0 || is_cold(window, vertex))
        return need;
    if (state->share < LEAST_SHARE) {
        need.verdict = state->end.read_s > 0 ? CACHE_NO_MATTER : CACHE_UNSEEN;
        return need;
    }
    double present = state->end.cache_bytes;
    double all =
        fmax(cache_for_all_bytes(window, vertex), present / CLAMP(need.hit_rate, 0.125, 0.5));
    double most = MOST_BYTES * window->topology.vertices.items[vertex].parallelism;
    double wanted = MIN(all, MAX(most, 2 * present));
    double own_s = (1 - state->share) / rates->true_rate;
    double true_rate = 1 / (own_s + store_s(rates, (all - wanted) / (all - present)));
    return true_rate < LEAST_GAIN * rates->true_rate
               ? need
               : (CacheNeed){CACHE_SHORT, need.hit_rate, wanted, true_rate};
}

static const char *cache_sign(Arena *arena, const Window *window, uint32_t vertex) {
    const Rates *rates = &window->rates[vertex];
    const StateRates *state = &rates->state;
    const char *text =
        state->share > 0 ? arena_printf(arena, "spends %s%s of its busy time in its state's store",
                                        state->is_timed || state->share >= 1 ? "" : "at least ",
                                        percent_text(state->share).text)
                         : "keeps its state in a store, in which its time was not measured";
    if (state->hits_per_s + state->misses_per_s == 0 || state->end.cache_bytes == 0)
        return arena_printf(arena, "%s, and the job does not report on the store's cache", text);
    return arena_printf(
        arena, "%s; its cache of %s%s misses %s times a record, and hits %s of look-ups", text,
        bytes_text(state->end.cache_bytes).text,
        state->end.bytes > 0
            ? arena_printf(arena, ", for %s of state,", bytes_text(state->end.bytes).text)
            : "",
        figure_text(state->misses_per_s / rates->in_per_s).text,
        percent_text(state->hits_per_s / (state->hits_per_s + state->misses_per_s)).text);
}

Finding cache_finding(Arena *arena, const Window *window, uint32_t vertex, const CacheNeed *need) {
    const char *name = window->topology.vertices.items[vertex].name;
    Finding finding = {.kind = FINDING_STATE, .cause = CAUSE_SLOW_STORE, .subject = name};
    const char *verdict = "More cache would gain little.";
    if (need->verdict == CACHE_UNSEEN) {
        finding.cause = CAUSE_UNSEEN_CACHE;
        verdict = "So weir cannot tell whether it is short of cache or of cores.";
    } else if (need->verdict == CACHE_SHORT) {
        finding.cause = CAUSE_SMALL_CACHE;
        verdict =
            arena_printf(arena, "With a cache of %s an instance should take about %s, not %s.",
                         bytes_text(need->wanted_bytes).text, per_second_text(need->true_rate).text,
                         per_second_text(window->rates[vertex].true_rate).text);
    }
    finding.evidence =
        arena_printf(arena, "%s %s. %s", name, cache_sign(arena, window, vertex), verdict);
    return finding;
}
