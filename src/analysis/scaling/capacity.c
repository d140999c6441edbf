#include "analysis/scaling/capacity.h"

#include <math.h>

/* An instance with this many times its share, or an excess of this part of all records, is put down
 * to a single key. Less may come from several keys, which more instances would separate. */
static const double HOT_IMBALANCE = 2, HOT_EXCESS = 1.0 / 3;
/* In standard deviations: what the fullest of many instances can get by chance, and mostly gets. */
static const double CHANCE_AT_MOST = 4, CHANCE_USUALLY = 2;
/* If each of more instances once seemed faster than this, they were idle and their work unseen. */
static const double MOST_GAIN = 1.1;

enum {
    MOST_SOLVING_ROUNDS = 200
};

static uint32_t divide_up(uint32_t whole, uint32_t parts) {
    return whole / parts + (whole % parts != 0);
}

static double even_share(uint32_t units, uint32_t parallelism) {
    return units ? (double)divide_up(units, parallelism) / units : 1.0 / parallelism;
}

/* A source has had records waiting for so long that its idle time cannot be time to spare. */
static bool source_is_behind(const Rates *rates) {
    double lag_s = rates->backlog / rates->in_per_s;
    return lag_s >= 30 || (lag_s >= 5 && rates->backlog_growth_per_s > 0.05 * rates->in_per_s);
}

static void measure_skew(Capacity *capacity, const Window *window, uint32_t vertex,
                         bool can_be_hot) {
    const Rates *rates = &window->rates[vertex];
    double even = even_share(capacity->units, window->topology.vertices.items[vertex].parallelism);
    double deviation = sqrt(even / (rates->in_per_s * window->span_s));
    /* An engine that samples counts in steps. */
    if (window->sample_rate > 0 && window->sample_rate < 1)
        deviation = hypot(deviation, 0.5 / samples_of(window, vertex));
    if (!(rates->top_share > even + CHANCE_AT_MOST * deviation))
        return;
    double top = rates->top_share - CHANCE_USUALLY * deviation;
    bool is_hot = top > HOT_IMBALANCE * even || rates->top_share - even > HOT_EXCESS * (1 - even);
    if (can_be_hot && is_hot)
        capacity->hot_share = (top - even) / (1 - even);
    else
        capacity->skew = top / even;
}

Capacity capacity_measure(const Window *window, uint32_t vertex, uint32_t units, bool can_be_hot,
                          const Curve *curve) {
    const Rates *rates = &window->rates[vertex];
    Capacity capacity = {.true_rate = rates->true_rate,
                         .measured = window->topology.vertices.items[vertex].parallelism,
                         .units = units,
                         .skew = 1};
    if (curve && curve->count > 1) {
        capacity.curve = curve;
        capacity.measured_log_rate = curve_log_rate(curve, capacity.measured);
    }
    measure_skew(&capacity, window, vertex, can_be_hot);
    /* Its fetcher threads may be what is slow, and their time is in no counter. */
    if (source_is_behind(rates) && rates->in_per_s > 0 && rates->blocked < 0.5) {
        double top_share = known_or(rates->top_share, 1.0 / rates->active);
        capacity.true_rate =
            fmin(capacity.true_rate, rates->in_per_s * top_share / (1 - rates->blocked));
    }
    return capacity;
}

double capacity_rate(const Capacity *capacity, uint32_t parallelism) {
    double rate = capacity->true_rate;
    if (capacity->starving > 0)
        rate *= pow((double)capacity->measured / parallelism, capacity->starving);
    if (!capacity->curve)
        return rate;
    double gain = exp(curve_log_rate(capacity->curve, parallelism) - capacity->measured_log_rate);
    return rate * (parallelism > capacity->measured ? MIN(gain, MOST_GAIN) : gain);
}

static double serial_share(const Capacity *capacity) {
    return capacity->broadcast_share + (1 - capacity->broadcast_share) * capacity->hot_share;
}

double capacity_share(const Capacity *capacity, uint32_t parallelism) {
    double serial = serial_share(capacity);
    return MIN(serial + (1 - serial) * capacity->skew * even_share(capacity->units, parallelism),
               1);
}

double capacity_at(const Capacity *capacity, uint32_t parallelism) {
    double rate = capacity_rate(capacity, parallelism);
    if (parallelism < capacity->floor && capacity->floor_rate > 0)
        rate = fmin(rate, capacity->floor_rate);
    double per_s = rate / capacity_share(capacity, parallelism);
    return capacity->ceiling && parallelism > capacity->ceiling
               ? fmin(per_s, capacity->ceiling_per_s)
               : per_s;
}

/* The least parallelism at which the busiest instance gets at most `share`; infinite if none. */
static double parallelism_for_share(const Capacity *capacity, double share) {
    if (share >= 1)
        return 1;
    double serial = serial_share(capacity);
    if (share <= serial)
        return INFINITY;
    double even = (share - serial) / ((1 - serial) * capacity->skew);
    if (!capacity->units)
        return ceil(1 / even);
    double units_each = floor(even * capacity->units);
    return units_each >= 1 ? ceil(capacity->units / units_each) : INFINITY;
}

/* As the rate falls with the parallelism, each round stays at or below the answer. */
uint32_t capacity_solve(const Capacity *capacity, double load_per_s, uint32_t most) {
    uint32_t parallelism = 1;
    for (int round = 0; round < MOST_SOLVING_ROUNDS && load_per_s > 0; round++) {
        double next =
            parallelism_for_share(capacity, capacity_rate(capacity, parallelism) / load_per_s);
        if (next <= parallelism)
            break;
        if (parallelism == most || (next > most && !capacity->curve))
            return 0;
        parallelism = (uint32_t)MIN(next, most);
    }
    /* Where the curve rises, a round can go too far. */
    while (capacity->curve && parallelism > 1 &&
           capacity_at(capacity, parallelism - 1) >= load_per_s)
        parallelism--;
    return parallelism;
}

uint32_t capacity_next_divisor(const Capacity *capacity, uint32_t parallelism, uint32_t most) {
    for (uint32_t next = parallelism; next <= MIN(most, capacity->units); next++)
        if (capacity->units % next == 0)
            return next;
    return parallelism;
}

uint32_t capacity_trim(const Capacity *capacity, uint32_t parallelism) {
    return capacity->units ? divide_up(capacity->units, divide_up(capacity->units, parallelism))
                           : parallelism;
}
