#include "analysis/scaling/rates.h"

#include "analysis/scaling/demand.h"

#include <math.h>

/* An instance without records is chance, not a missing partition, if the others had this few. */
static const double FEWEST_RECORDS = 20;
/* A source that is always blocked could take any rate. The estimate stops at this many times what
 * it takes. */
static const double MOST_THROTTLING = 4;

double snapshot_period_s(const Snapshot *snapshot, double most_s) {
    double period_s = snapshot->checkpoint_period_s <= most_s ? snapshot->checkpoint_period_s : 0;
    for (size_t v = 0; v < snapshot->topology.vertices.count; v++)
        if (snapshot->topology.vertices.items[v].period_s <= most_s)
            period_s = MAX(period_s, snapshot->topology.vertices.items[v].period_s);
    return period_s;
}

double counters_mean_age_s(const Counters *counters, size_t count) {
    double sum_s = 0, known = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isnan(counters[i].busy_s)) {
            sum_s += counters_age_s(&counters[i]);
            known++;
        }
    }
    return known > 0 ? sum_s / known : NAN;
}

/* Each counter's growth per second of the instance's own age. */
static Counters per_second(const Counters *start, const Counters *end, double span_s) {
    double own_span_s = counters_age_s(end) - counters_age_s(start);
    if (own_span_s > 0)
        span_s = own_span_s;
    return (Counters){(end->records_in - start->records_in) / span_s,
                      (end->records_out - start->records_out) / span_s,
                      (end->busy_s - start->busy_s) / span_s,
                      (end->idle_s - start->idle_s) / span_s,
                      (end->blocked_s - start->blocked_s) / span_s,
                      (end->bytes_out - start->bytes_out) / span_s};
}

/* At a low rate, the waits that pass for busy time can exceed all of the real work. */
static bool drowns_in_waits(const StreamVocabulary *engine, const Counters *sum, uint32_t active,
                            double span_s) {
    double wait_s =
        MIN(engine->buffer_bytes * sum->blocked_s / sum->bytes_out, engine->longest_unseen_wait_s);
    return sum->bytes_out > 0 && sum->blocked_s / active > 0.1 &&
           sum->busy_s / active * span_s < wait_s;
}

/* Returns the sum of the instances' busy parts, or NaN. One instance's part may be below 0. */
static double add_instances(const Window *window, const Vertex *vertex, const Counters *start,
                            const Counters *end, InstanceRates *instances, Rates *rates) {
    double span_s = window->span_s;
    Counters sum = {.busy_s = NAN};
    double most_per_s = 0, all_per_s = 0, total_busy_s = 0, total_records = 0;
    uint32_t active = 0;
    for (uint32_t i = 0; i < vertex->parallelism; i++) {
        Counters one = per_second(start ? &start[i] : &(Counters){0}, &end[i], span_s);
        double records_per_s = vertex_is_source(vertex) ? one.records_out : one.records_in;
        instances[i] =
            (InstanceRates){isnan(one.busy_s) ? NAN : CLAMP(one.busy_s, 0, 1), records_per_s};
        sum.records_in += one.records_in;
        sum.records_out += one.records_out;
        if (!isnan(one.busy_s)) {
            sum.busy_s = known_or(sum.busy_s, 0) + one.busy_s;
            rates->peak_busy = fmax(rates->peak_busy, CLAMP(one.busy_s, 0, 1));
        }
        total_busy_s += end[i].busy_s;
        total_records += vertex_is_source(vertex) ? end[i].records_out : end[i].records_in;
        sum.blocked_s += one.blocked_s;
        sum.bytes_out += one.bytes_out;
        most_per_s = MAX(most_per_s, records_per_s);
        all_per_s += records_per_s;
        active += records_per_s > 0;
    }
    if (active && all_per_s * span_s >= FEWEST_RECORDS * active)
        rates->active = active;
    if (all_per_s > 0)
        rates->top_share = most_per_s / all_per_s;
    /* Since the start, a wait that passes for work can only make records look dearer. */
    rates->least_rate = fmax(total_records / total_busy_s, 0);
    rates->instances = instances;
    rates->in_per_s = sum.records_in;
    rates->out_per_s = sum.records_out;
    rates->bytes_out_per_s = known_or(sum.bytes_out, 0);
    rates->blocked = MIN(sum.blocked_s / rates->active, 1);
    return drowns_in_waits(&window->vocabulary->stream, &sum, rates->active, span_s) ? NAN
           : sum.busy_s < 0                                                          ? 0
                                                                                     : sum.busy_s;
}

static void add_intake(const Intake *start, const Intake *end, double span_s, Rates *rates) {
    if (end->age_s > start->age_s)
        span_s = end->age_s - start->age_s;
    double taken_per_s = (end->records - start->records) / span_s;
    rates->in_per_s = taken_per_s > 0 ? taken_per_s : rates->out_per_s;
    if (rates->out_per_s > 0)
        rates->least_rate *= rates->in_per_s / rates->out_per_s;
    rates->unblocked_per_s = rates->in_per_s / MAX(1 - rates->blocked, 1 / MOST_THROTTLING);
    rates->backlog = end->backlog;
    rates->backlog_growth_per_s = (end->backlog - start->backlog) / span_s;
}

/* No records are counted on a link. A producer's only link gets all that it emits; what else the
 * consumer received is split among its other links by what their producers emit. */
static void share_links(Window *window, uint32_t consumer) {
    const Vertex *vertices = window->topology.vertices.items, *vertex = &vertices[consumer];
    const FlowEdge *inputs = vertex_inputs(&window->topology, vertex);
    double unexplained_per_s = window->rates[consumer].in_per_s, offered_per_s = 0;
    for (uint32_t i = 0; i < vertex->input_count; i++) {
        double copies = inputs[i].partitioning == PARTITIONING_BROADCAST ? vertex->parallelism : 1;
        double sent_per_s = window->rates[inputs[i].from].out_per_s * copies;
        if (vertices[inputs[i].from].output_count == 1)
            unexplained_per_s -= sent_per_s;
        else
            offered_per_s += sent_per_s;
    }
    for (uint32_t i = 0; i < vertex->input_count; i++)
        if (vertices[inputs[i].from].output_count > 1 && offered_per_s > 0)
            window->edge_shares[vertex->first_input + i] =
                MAX(MAX(unexplained_per_s, 0) / offered_per_s, vertex->usual_share);
}

/* For an operator that was too blocked to take a record. What it still holds makes this too low. */
static double selectivity_so_far(const Vertex *vertex, const Counters *end, const Intake *intake) {
    double in = 0, out = 0;
    for (uint32_t i = 0; i < vertex->parallelism; i++) {
        in += end[i].records_in;
        out += end[i].records_out;
    }
    if (vertex_is_source(vertex))
        in = intake->records > 0 ? intake->records : out;
    return in > 0 && out > 0 ? out / in : NAN;
}

static bool emits_nothing(const Rates *rates, double span_s) {
    return rates->in_per_s * span_s >= FEWEST_RECORDS && rates->out_per_s == 0;
}

/* An operator that is not full, with none behind it that is, has had no cause to wait. */
static bool forget_back_pressure(Arena *arena, Window *window) {
    bool *held_back = find_held_back(arena, window);
    for (size_t v = 0; held_back && v < window->topology.vertices.count; v++)
        window->rates[v].blocked = held_back[v] ? NAN : 0;
    arena_release(arena, held_back);
    return !arena->exhausted;
}

static void pool_instances(const Window *window, const Vertex *vertex, double busy, Rates *rates) {
    const FlowEdge *inputs = vertex_inputs(&window->topology, vertex);
    rates->is_pooled = window->vocabulary->stream.shuffles_by_load && !isnan(busy);
    for (uint32_t i = 0; i < vertex->input_count; i++)
        rates->is_pooled &= inputs[i].partitioning == PARTITIONING_REBALANCE;
    if (!rates->is_pooled)
        return;
    rates->active = vertex->parallelism;
    rates->peak_busy = MIN(busy / rates->active, 1);
    rates->top_share = NAN;
}

bool has_few_samples(const Window *window, uint32_t vertex) {
    const Rates *rates = &window->rates[vertex];
    double busy_instances = rates->busy * rates->active;
    return window->sample_rate > 0 && window->sample_rate < 1 && busy_instances > 0.1 &&
           samples_of(window, vertex) < FEWEST_RECORDS * MAX(busy_instances, 1);
}

bool rates_between(Arena *arena, const Counters *start, const Intake *start_intakes,
                   const Snapshot *end, Window *window) {
    InstanceRates *instances = ARENA_NEW(arena, InstanceRates, end->counters.count);
    if (!instances || !window_init(arena, window, &end->topology))
        return false;
    window->job_id = end->job_id;
    window->job_name = end->job_name;
    window->cluster_id = end->cluster_id;
    window->vocabulary = end->vocabulary;
    window->counts_waits_twice = end->counts_waits_twice;
    window->failed_s = end->failed_s;
    window->run = end->run;
    window->shares_workers = end->shares_workers;
    window->sample_rate = end->sample_rate;
    window->end_s = end->time_s;
    window->span_s = counters_mean_age_s(end->counters.items, end->counters.count) -
                     (start ? counters_mean_age_s(start, end->counters.count) : 0);
    window->period_s = snapshot_period_s(end, INFINITY);
    window->cluster = end->cluster;
    window->age_s = snapshot_youngest_s(end);
    window->checkpoint_period_s = end->checkpoint_period_s;
    window->checkpoint_totals = end->checkpoints;
    window->failures = end->failures;
    window->memory = end->memory;
    size_t first = 0;
    for (uint32_t v = 0; v < end->topology.vertices.count; v++) {
        const Vertex *vertex = &end->topology.vertices.items[v];
        Rates *rates = &window->rates[v];
        double busy = add_instances(window, vertex, start ? start + first : NULL,
                                    end->counters.items + first, instances + first, rates);
        if (vertex_is_source(vertex))
            add_intake(start_intakes ? &start_intakes[v] : &(Intake){0, NAN, 0}, &end->intakes[v],
                       window->span_s, rates);
        pool_instances(window, vertex, busy, rates);
        rates->busy = isnan(busy) ? NAN : MIN(busy / rates->active, 1);
        if (rates->in_per_s > 0) {
            rates->true_rate = busy == 0 ? INFINITY : rates->in_per_s / busy;
            rates->selectivity = rates->out_per_s / rates->in_per_s;
        } else if (rates->blocked > 0.5) {
            rates->selectivity =
                selectivity_so_far(vertex, end->counters.items + first, &end->intakes[v]);
        }
        rates->sustained_per_s = rates->in_per_s * known_or(rates->top_share, 1.0 / rates->active);
        rates->is_silent = vertex->output_count && emits_nothing(rates, window->span_s);
        share_links(window, v);
        first += vertex->parallelism;
    }
    for (size_t i = 0; end->edge_shares && i < end->topology.edges.count; i++)
        window->edge_shares[i] = known_or(end->edge_shares[i], window->edge_shares[i]);
    return !end->vocabulary->stream.hides_back_pressure || forget_back_pressure(arena, window);
}

static void add_progress(const Strain *start, const Strain *end, double span_s, Rates *rates) {
    if (end->counts_callbacks)
        rates->callbacks_per_s = end->callbacks_per_s;
    if (start->counts_sunk && end->counts_sunk)
        rates->is_silent = emits_nothing(rates, span_s) && end->sunk == start->sunk;
    rates->emitted = end->emitted;
    rates->watermark_ms = end->watermark_ms;
    rates->watermark_pace = (end->watermark_ms - start->watermark_ms) / 1000 / span_s;
    bool has_records = rates->in_per_s * span_s >= FEWEST_RECORDS;
    if (end->watermark_ms < 0 && has_records)
        rates->watermark = WATERMARK_NONE;
    if (end->watermark_ms > 0)
        rates->watermark = end->watermark_ms == start->watermark_ms && has_records
                               ? WATERMARK_STUCK
                               : WATERMARK_MOVES;
}

static StateRates state_between(const StateCounters *start, const StateCounters *end,
                                const Rates *rates, double span_s) {
    /* A record may take more reads than one. */
    double share = isfinite(rates->true_rate) ? MIN(end->read_s * rates->true_rate, 1) : 0;
    return (StateRates){*end, .hits_per_s = MAX(end->hits - start->hits, 0) / span_s,
                        .misses_per_s = MAX(end->misses - start->misses, 0) / span_s,
                        .growth_bytes_per_s =
                            start->bytes > 0 ? (end->bytes - start->bytes) / span_s : 0,
                        .share = share};
}

void rates_add_strain(Window *window, const Strain *start, const Checkpoints *start_checkpoints,
                      const Snapshot *end) {
    window->checkpoints = end->checkpoints;
    window->checkpoints.completed -= start_checkpoints->completed;
    window->checkpoints.failed -= start_checkpoints->failed;
    if (window->checkpoints.completed == 0)
        window->checkpoints.failed =
            MAX(window->checkpoints.failed, end->checkpoints.failed_in_a_row);
    double cadence_s = MAX(end->checkpoint_period_s, end->checkpoints.latest_s);
    for (size_t v = 0; v < end->topology.vertices.count; v++) {
        Rates *rates = &window->rates[v];
        rates->gc = known_or(end->cluster.gc, 0);
        if (!start || !end->strains)
            continue;
        rates->errors_per_s = MAX(end->strains[v].errors - start[v].errors, 0) / window->span_s;
        rates->throttle_s = end->strains[v].throttle_s;
        add_progress(&start[v], &end->strains[v], window->span_s, rates);
        rates->state =
            state_between(&start[v].state, &end->strains[v].state, rates, window->span_s);
        /* One slow checkpoint is not a pattern, and a stall that is not busy time is clock skew. */
        if (cadence_s > 0 && rates->busy > 0)
            rates->stalled =
                MIN(MIN(start[v].stall_s, end->strains[v].stall_s) / cadence_s, rates->busy);
    }
}

/* The mean of one member of Rates, over the windows that know it. */
static double mean_member(const Window *windows, size_t count, size_t vertex, size_t offset) {
    double sum = 0, known = 0;
    for (size_t i = 0; i < count; i++) {
        double value;
        memcpy(&value, (const char *)&windows[i].rates[vertex] + offset, sizeof value);
        sum += known_or(value, 0);
        known += !isnan(value);
    }
    return known > 0 ? sum / known : NAN;
}

bool rates_mean(Arena *arena, const Window *windows, size_t count, Window *mean) {
    static const size_t members[] = {
        offsetof(Rates, in_per_s),     offsetof(Rates, out_per_s),
        offsetof(Rates, true_rate),    offsetof(Rates, selectivity),
        offsetof(Rates, busy),         offsetof(Rates, blocked),
        offsetof(Rates, peak_busy),    offsetof(Rates, unblocked_per_s),
        offsetof(Rates, stated_per_s), offsetof(Rates, bytes_out_per_s)};
    const Window *last = &windows[count - 1];
    *mean = *last;
    mean->rates = ARENA_NEW(arena, Rates, last->topology.vertices.count);
    for (size_t i = 0; i + 1 < count; i++)
        mean->span_s += windows[i].span_s;
    for (size_t v = 0; mean->rates && v < last->topology.vertices.count; v++) {
        mean->rates[v] = last->rates[v];
        mean->rates[v].instances = NULL;
        for (size_t m = 0; m < COUNT_OF(members); m++) {
            double value = mean_member(windows, count, v, members[m]);
            memcpy((char *)&mean->rates[v] + members[m], &value, sizeof value);
        }
    }
    return !arena->exhausted;
}
