#include "analysis/learned/ranges.h"

#include "base/units.h"

enum {
    MOST_STEPS = 8
};

static const double much_to_spare = 1.5, near_enough = 0.02;

static void set_rates(Flow *flow, const Query *query, double factor) {
    for (const QueryOperator *op = query->operators; op < query->operators + query->count; op++) {
        FlowOperator *stated = &flow->operators.items[op->id];
        stated->parallelism = op->parallelism;
        if (!op->input_count)
            stated->rate_per_s = op->in_per_s * factor;
    }
}

/* A prediction's capacity scales the load at the query's own rate. Far from that rate it misleads:
 * timers and half-empty buffers cost the same at any rate, and a join's work grows faster than it.
 * So this looks for the rate at which the query is full, by the secant method on logarithms, in
 * which the load is nearly straight. */
static bool find_capacity(Arena *arena, const Model *model, const Flow *flow, const Query *query,
                          const QueryPrediction *now, QueryPrediction *full) {
    *full = *now;
    Flow faster;
    if (query->is_measured || !(now->capacity_per_s.low > much_to_spare * query->rate_per_s))
        return true;
    if (!flow_copy(arena, flow, &faster))
        return false;
    faster.machines = query->machines;
    faster.placement = query->slot_machines;
    Predictor predictor = {.arena = arena, .model = model};
    double log_factor = 0, slope = 1;
    for (int step = 0; step < MOST_STEPS && fabs(full->distribution.log_headroom) > near_enough;
         step++) {
        double headroom = full->distribution.log_headroom, stride = headroom / slope;
        Query tried;
        set_rates(&faster, query, exp(log_factor += stride));
        if (!query_of_flow(arena, &faster, query->vocabulary, &tried, &(Error){0}) ||
            !predictor_ask(&predictor, &tried, full))
            break;
        slope = CLAMP((headroom - full->distribution.log_headroom) / stride, 0.5, 5);
    }
    /* It is known to sustain its own rate. */
    full->capacity_per_s.low = fmax(full->capacity_per_s.low, query->rate_per_s);
    full->capacity_per_s.value = fmax(full->capacity_per_s.value, query->rate_per_s);
    full->capacity_per_s.high = fmax(full->capacity_per_s.high, query->rate_per_s);
    return !arena->exhausted;
}

/* What else is plausible. Each is tried by itself, on all operators that it was guessed for. */
static const struct {
    Guess guess;
    double value;
    const char *unknown;
} alternatives[] = {
    {GUESS_SELECTIVITY, 1, "the selectivity"},
    {GUESS_SELECTIVITY, 0.01, "the selectivity"},
    {GUESS_MATCHES, 10, "the selectivity"},
    {GUESS_MATCHES, 0.01, "the selectivity"},
    {GUESS_KEYS, 1e6, "the number of keys"},
    {GUESS_KEYS, 100, "the number of keys"},
    {GUESS_FIELDS, 1000, "the record size"},
    {GUESS_WAITING, 0, NULL},
    {GUESS_SPREAD, 0, NULL},
    {GUESS_ORDER, 0, NULL},
};

static void suppose(Guess guess, double value, FlowOperator *op) {
    if (guess == GUESS_SELECTIVITY || guess == GUESS_MATCHES) {
        op->selectivity = value;
    } else if (guess == GUESS_KEYS) {
        op->logic.keys = value;
    } else if (guess == GUESS_FIELDS) {
        op->record_bytes = value;
    } else if (guess == GUESS_WAITING) {
        op->cost_s = op->wait_s;
        op->wait_s = 0;
    }
}

/* An engine's default may fill one worker after another. */
static void pack_slots(const Query *query, FlowMachines *machines) {
    machines->count = 1;
    while (machines->count < query->machines.count && machines_slots(machines) < query_slots(query))
        machines->count++;
}

/* False if the machines are all alike. */
static bool place_strongest_first(Arena *arena, const Query *query, Flow *flow) {
    const FlowMachine *machines = query->machines.items;
    uint32_t count = (uint32_t)query->machines.count, slots = query_slots(query), first = 0;
    if (machines_compare_power(machines, machines + count - 1) == 0)
        return false;
    for (uint32_t at = count; at--; first += machines[at].task_managers)
        for (uint32_t left =
                 query_instances_in(query, slots, slots, first, first + machines[at].task_managers);
             left; left--)
            ARRAY_PUSH(arena, flow->placement, at);
    return true;
}

/* Returns the first operator that it was guessed for, or NULL. */
static const QueryOperator *vary(Arena *arena, const Query *query, Guess guess, double value,
                                 Flow *flow) {
    const QueryOperator *first = NULL;
    flow->machines = query->machines;
    flow->placement = query->slot_machines;
    for (const QueryOperator *op = query->operators; op < query->operators + query->count; op++) {
        flow->operators.items[op->id].parallelism = op->parallelism;
        if (!(op->guesses >> guess & 1))
            continue;
        suppose(guess, value, &flow->operators.items[op->id]);
        first = first ? first : op;
    }
    if (flow->placement.count)
        return first;
    if (guess == GUESS_ORDER)
        return place_strongest_first(arena, query, flow) ? query->operators : NULL;
    if (guess != GUESS_SPREAD || isinf(machines_slots(&query->machines)))
        return first;
    pack_slots(query, &flow->machines);
    return flow->machines.count < query->machines.count ? query->operators : NULL;
}

static Bounded steady_latency_s(const QueryPrediction *prediction, double rate_per_s) {
    Bounded latency = prediction_latency_s(prediction, 0), capacity = prediction->capacity_per_s;
    return (Bounded){capacity.high < rate_per_s ? INFINITY : latency.low,
                     capacity.value < rate_per_s ? INFINITY : latency.value,
                     capacity.low < rate_per_s ? INFINITY : latency.high};
}

static void widen(Bounded *range, double low, double high) {
    range->low = fmin(range->low, low);
    range->high = fmax(range->high, high);
}

static const char *guess_text(Arena *arena, const Query *query, size_t alternative,
                              const QueryOperator *op, const QueryPrediction *prediction) {
    if (alternatives[alternative].guess == GUESS_WAITING)
        return arena_printf(arena,
                            "whether the measured busy time is computing or waiting; as computing "
                            "it takes %s cores",
                            figure_text(prediction->estimate.task_cores).text);
    if (alternatives[alternative].guess == GUESS_SPREAD)
        return arena_printf(arena, "whether %s spreads the slots over all machines",
                            query->vocabulary->engine);
    if (alternatives[alternative].guess == GUESS_ORDER)
        return "which machines get the first slots, which a flow file's placement can state";
    return arena_printf(arena, "%s of \"%s\", which a flow file can state",
                        alternatives[alternative].unknown, op->name);
}

bool find_ranges(Arena *arena, const Model *model, const Flow *flow, const Query *query,
                 const QueryPrediction *now, QueryPrediction *full, double needed_per_s,
                 Ranges *ranges) {
    if (!find_capacity(arena, model, flow, query, now, full))
        return false;
    *ranges = (Ranges){full->capacity_per_s, steady_latency_s(now, query->rate_per_s), NULL};
    Predictor predictor = {.arena = arena, .model = model};
    for (size_t i = 0; i < COUNT_OF(alternatives); i++) {
        Flow varied;
        Query other;
        QueryPrediction prediction, at_capacity;
        if (!flow_copy(arena, flow, &varied))
            return false;
        const QueryOperator *op =
            vary(arena, query, alternatives[i].guess, alternatives[i].value, &varied);
        if (!op || !query_of_flow(arena, &varied, query->vocabulary, &other, &(Error){0}))
            continue;
        other.is_measured = query->is_measured;
        for (uint32_t place = 0; place < query->count; place++)
            other.operators[place].measured = query->operators[place].measured;
        if (!predictor_ask(&predictor, &other, &prediction) ||
            !find_capacity(arena, model, &varied, &other, &prediction, &at_capacity))
            return false;
        double most_per_s = at_capacity.capacity_per_s.value;
        double latency_s = steady_latency_s(&prediction, query->rate_per_s).value;
        widen(&ranges->capacity_per_s, most_per_s, most_per_s);
        widen(&ranges->latency_s, latency_s, latency_s);
        bool is_overturned = prediction.capacity_per_s.value < needed_per_s
                                 ? now->capacity_per_s.low >= needed_per_s
                                 : now->capacity_per_s.high < needed_per_s;
        if (is_overturned && !ranges->open_guess)
            ranges->open_guess = guess_text(arena, query, i, op, &prediction);
    }
    return !arena->exhausted;
}
