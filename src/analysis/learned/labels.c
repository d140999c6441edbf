#include "analysis/learned/labels.h"

#include "analysis/learned/estimate.h"

static const double most_drift = 1.3;

RunCounts *run_counts_new(Arena *arena, const Query *query, double length_s) {
    RunCounts *all = ARENA_NEW(arena, RunCounts, query->count);
    for (uint32_t i = 0; all && i < query->count; i++) {
        const QueryOperator *op = &query->operators[i];
        RunCounts *counts = &all[i];
        counts->lanes = op->logic.partitioning == PARTITIONING_HASH ? op->parallelism : 1;
        counts->arrived = ARENA_NEW(arena, double, (size_t)counts->lanes *RUN_TICKS);
        counts->taken = ARENA_NEW(arena, double, (size_t)counts->lanes *RUN_TICKS);
        counts->unrested = ARENA_NEW(arena, double, counts->lanes);
        if (!counts->unrested || !counts->arrived || !counts->taken)
            return NULL;
        for (int tick = 0; !op->input_count && tick < RUN_TICKS; tick++)
            counts->arrived[tick] = op->in_per_s * length_s / RUN_TICKS;
    }
    return all;
}

typedef struct {
    double backlog, arrived;
} LowPoint;

/* `buffered` is the share of a run's records that may be under way to an instance that rests. */
static double share_taken(const RunCounts *counts, size_t lane, double buffered) {
    const double *arrived = counts->arrived + lane * RUN_TICKS,
                 *taken = counts->taken + lane * RUN_TICKS;
    LowPoint now = {0}, early = {INFINITY, 0}, late = {INFINITY, 0};
    for (int tick = 0; tick < RUN_TICKS; tick++) {
        now.arrived += arrived[tick];
        now.backlog += arrived[tick] - taken[tick];
        int quarter = tick * 4 / RUN_TICKS;
        LowPoint *lowest = quarter == 1 ? &early : quarter == 3 ? &late : NULL;
        if (lowest && now.backlog < lowest->backlog)
            *lowest = now;
    }
    if (!counts->unrested[lane] && late.backlog <= buffered * now.arrived + 2)
        return 1;
    /* With few records between the two points, one that is under way would count for much. */
    double growth = late.backlog - early.backlog, between = late.arrived - early.arrived;
    return fabs(growth) > 2 && between > 0 ? 1 - growth / between : 1;
}

/* A time window that is held up by its readers still takes all its input, in gulps, but fires late
 * and less often. It keeps up only as far as a firing fits into a slide. */
static double share_fired(const QueryOperator *op, const RunCounts *counts, double length_s) {
    double share_emitted = counts->emitted / (op->out_per_s * length_s / 2);
    if (!(counts->firings > 0 && share_emitted < 0.8))
        return 1;
    double firing_s = 2 * counts->late_sum_ms / 1000 / counts->firings;
    return firing_s > op->logic.slide ? fmax(op->logic.slide / firing_s, share_emitted) : 1;
}

/* By all lanes. Quarters count from 0. */
static double taken_in_quarter(const RunCounts *counts, size_t quarter) {
    double taken = 0;
    for (size_t at = 0; at < (size_t)counts->lanes * RUN_TICKS; at++)
        taken += at % RUN_TICKS * 4 / RUN_TICKS == quarter ? counts->taken[at] : 0;
    return taken;
}

/* Of the records that it should have taken in the second half. */
static double progress(const QueryOperator *op, const RunCounts *counts, double length_s) {
    double taken = taken_in_quarter(counts, 2) + taken_in_quarter(counts, 3);
    return CLAMP(taken / (op->in_per_s * length_s / 2), 0.05, 1);
}

/* Sources that compete do not fall behind alike: one starves while another keeps up. The capacity
 * is then the share of its work that the full part does. The estimate only says which part that is.
 */
static double share_of_work(const Query *query, const Estimate *estimate, const RunCounts *counts,
                            double length_s) {
    bool is_shared =
        fmax(estimate->core_utilization, estimate->network_utilization) >= estimate->utilization;
    uint32_t full = estimate->operators[estimate->bottleneck].head;
    double done = 0, due = 0, sources = 0;
    for (uint32_t i = 0; i < query->count; i++) {
        sources += !query->operators[i].input_count;
        if (is_shared ? estimate->operators[i].head != i : i != full)
            continue;
        done += counts[i].cpu_ns;
        due += counts[i].cpu_ns / progress(&query->operators[i], &counts[i], length_s);
    }
    bool is_one_branch = !is_shared && query->operators[full].input_count < 2;
    return sources > 1 && !is_one_branch && due > 0 ? fmin(done / due, KEPT_SHARE - 0.01) : 0;
}

static bool agree(double one, double other) {
    return one < most_drift * other && other < most_drift * one;
}

/* What all operators took in the last quarter is like that in the one before. */
static bool has_steady_work(const Query *query, const RunCounts *counts) {
    double third = 0, last = 0;
    for (uint32_t i = 0; i < query->count; i++) {
        third += taken_in_quarter(&counts[i], 2);
        last += taken_in_quarter(&counts[i], 3);
    }
    return agree(third, last);
}

bool label_run(Arena *scratch, const Query *query, const RunCounts *counts, QueryRun *run,
               Error *error) {
    double *shares = ARENA_NEW(scratch, double, query->count);
    Estimate chains = {.operators = ARENA_NEW(scratch, OperatorEstimate, query->count)};
    if (!shares || !chains.operators)
        return error_no_memory(error);
    estimate_query(query, &usual_costs, &chains);
    double least = 1, results[2] = {0}, latency_sum_s[2] = {0}, cpu_s = 0;
    for (uint32_t i = 0; i < query->count; i++) {
        const QueryOperator *op = &query->operators[i];
        double upstream = 1, own = INFINITY;
        for (uint32_t input = 0; input < op->input_count; input++)
            upstream = fmin(upstream, shares[op->inputs[input].from]);
        /* Once its buffers are full, the slowest instance holds back the input of all. */
        for (size_t lane = 0; lane < counts[i].lanes; lane++)
            own = fmin(own, share_taken(&counts[i], lane,
                                        2 * query->buffer_timeout_s / run->length_s + 0.05));
        shares[i] = fmin(upstream * own, 1);
        if (!falls_behind(shares[i], 1))
            shares[i] = fmin(shares[i], share_fired(op, &counts[i], run->length_s));
        least = fmin(least, shares[i]);
        for (int quarter = 0; quarter < 2; quarter++) {
            results[quarter] += counts[i].results[quarter];
            latency_sum_s[quarter] += counts[i].latency_sum_us[quarter] / 1e6;
        }
        cpu_s += chains.operators[i].head == i ? counts[i].cpu_ns / 1e9 : 0;
    }
    run->latency_s = (latency_sum_s[0] + latency_sum_s[1]) / (results[0] + results[1]);
    if (!(run->latency_s > 0 && least > 0))
        return error_set(
            error,
            "no result reached a sink in the second half of the run, or an operator stood still");
    /* The latency of a run that falls behind never settles. */
    run->is_unsteady = falls_behind(least, 1)
                           ? !has_steady_work(query, counts)
                           : !agree(latency_sum_s[0] / results[0], latency_sum_s[1] / results[1]);
    run->throughput_per_s =
        fmax(least, share_of_work(query, &chains, counts, run->length_s)) * query->rate_per_s;
    run->busy_cores = cpu_s > 0 && !query->is_sql ? cpu_s / run->length_s : NAN;
    return true;
}
