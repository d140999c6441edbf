#include "analysis/scaling/cache_sizing.h"

#include "analysis/scaling/cache.h"

static bool wants_more(const Sizing *sizing, uint32_t v) {
    const Planned *op = &sizing->plan.operators[v];
    uint32_t present = sizing->plan.window->topology.vertices.items[v].parallelism;
    return op->why != WHY_EXCLUDED && op->why != WHY_FORWARD &&
           (op->recommended > present || why_is_limit(op->why));
}

/* `gains` multiply the true rates. */
static void speed_up(Arena *arena, const double *gains, Window *window) {
    size_t count = window->topology.vertices.count;
    Rates *rates = array_copy(arena, window->rates, count, sizeof *rates);
    for (size_t v = 0; rates && v < count; v++)
        rates[v].true_rate *= gains[v];
    window->rates = rates ? rates : window->rates;
}

/* Nothing shrinks on a gain that is only expected. */
static bool size_with_gains(Arena *arena, Goal goal, const Curve *curves, const double *gains,
                            Sizing *sizing, Warnings *warnings, Error *error) {
    Measurement *measurement = &sizing->measurement;
    const Topology *topology = &measurement->whole.topology;
    const Planned *before = sizing->plan.operators;
    speed_up(arena, gains, &measurement->whole);
    for (size_t i = 0; i < measurement->parts.count; i++)
        speed_up(arena, gains, &measurement->parts.items[i]);
    for (size_t i = 0; i < measurement->bursts.count; i++)
        speed_up(arena, gains, &measurement->bursts.items[i]);
    ARRAY_UNSHARE(arena, goal.least);
    for (size_t v = 0; v < topology->vertices.count; v++) {
        const Vertex *vertex = &topology->vertices.items[v];
        if (gains[v] > 1 && vertex->parallelism > before[v].least)
            ARRAY_PUSH(arena, goal.least, (NamedNumber){vertex->id, vertex->parallelism});
    }
    sizing->parts.count = 0;
    if (arena->exhausted)
        return error_no_memory(error);
    if (!sizing_make(arena, &goal, curves, NULL, sizing, warnings, error))
        return false;
    for (size_t v = 0; v < topology->vertices.count; v++) {
        Planned *op = &sizing->plan.operators[v];
        op->why = op->why == WHY_AT_LEAST && op->least > before[v].least ? WHY_LOAD : op->why;
    }
    return true;
}

bool sizing_prefer_cache(Arena *arena, const Goal *goal, const Curve *curves, Sizing *sizing,
                         Warnings *warnings, Error *error) {
    const Window *window = &sizing->measurement.whole;
    size_t count = window->topology.vertices.count;
    double *gains = ARENA_NEW(arena, double, count), *bytes = ARENA_NEW(arena, double, count);
    if (sizing->peak.percentile > 0 || goal->ignored & FINDING_BIT(FINDING_STATE) ||
        arena->exhausted)
        return !arena->exhausted || error_no_memory(error);
    for (uint32_t v = 0; v < count; v++) {
        CacheNeed need = wants_more(sizing, v) ? cache_need(window, v) : (CacheNeed){0};
        gains[v] = need.verdict == CACHE_SHORT ? need.true_rate / window->rates[v].true_rate : 1;
        bytes[v] = need.wanted_bytes;
        sizing->cache_bytes = need.verdict == CACHE_SHORT ? bytes : sizing->cache_bytes;
        if (need.verdict == CACHE_SHORT || need.verdict == CACHE_UNSEEN)
            window_add_finding(arena, window, cache_finding(arena, window, v, &need),
                               &sizing->findings);
    }
    if (!sizing->cache_bytes)
        return true;
    sizing->without_cache = sizing->parallelism;
    sizing->slots_without_cache = sizing->slots;
    return size_with_gains(arena, *goal, curves, gains, sizing, warnings, error);
}
