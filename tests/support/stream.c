#include "support/stream.h"

#include "engines/flink/vocabulary.h"
#include "support/testing.h"

#include <math.h>

static const double SPAN_S = 10;

static double one_if_zero(double value) {
    return value == 0 ? 1 : value;
}

double paper_rate(const PaperOperator *op, uint32_t parallelism) {
    double rate = op->rate * pow(parallelism, one_if_zero(op->exponent) - 1);
    return op->most_per_s > 0 ? fmin(rate, op->most_per_s / parallelism) : rate;
}

/* Flink deals out the key groups in runs whose lengths differ by one at most. */
double paper_top_share(const PaperOperator *op, uint32_t parallelism) {
    uint32_t most = op->key_groups / parallelism;
    while (most * parallelism < op->key_groups)
        most++;
    double even = op->key_groups ? (double)most / op->key_groups : 1.0 / parallelism;
    return op->hot_share + (1 - op->hot_share) * even;
}

double paper_records_per_arrival(const PaperJob *job, size_t op) {
    double records = 1;
    for (size_t i = 0; i < op; i++)
        records *= one_if_zero(job->operators[i].selectivity);
    return records;
}

double paper_utilization(const PaperJob *job, size_t op, uint32_t parallelism) {
    return job->arriving_per_s * paper_records_per_arrival(job, op) *
           paper_top_share(&job->operators[op], parallelism) *
           pow(parallelism, job->operators[op].starving) /
           paper_rate(&job->operators[op], parallelism);
}

Topology paper_topology(Arena *arena, const PaperJob *job) {
    static const char *const names[PAPER_VERTICES] = {"a", "b", "c", "d", "e", "f"};
    Topology topology = {0};
    for (uint32_t v = 0; v < job->count; v++) {
        const PaperOperator *op = &job->operators[v];
        ARRAY_PUSH(arena, topology.vertices,
                   (Vertex){.id = names[v],
                            .name = names[v],
                            .parallelism = op->parallelism,
                            .max_parallelism = op->key_groups});
        Partitioning partitioning = op->is_forward   ? PARTITIONING_FORWARD
                                    : op->key_groups ? PARTITIONING_HASH
                                                     : PARTITIONING_REBALANCE;
        if (v > 0)
            ARRAY_PUSH(arena, topology.edges, flow_edge(v - 1, v, partitioning));
    }
    assert_true(topology_finish(arena, &topology, NULL, &(Error){0}));
    return topology;
}

Window *paper_measure(PaperJob *job) {
    double taken_per_s = job->arriving_per_s + job->backlog / SPAN_S;
    for (size_t v = 0; v < job->count; v++)
        taken_per_s =
            fmin(taken_per_s,
                 job->arriving_per_s / paper_utilization(job, v, job->operators[v].parallelism));
    job->backlog = fmax(job->backlog + (job->arriving_per_s - taken_per_s) * SPAN_S, 0);
    Topology topology = paper_topology(&job->arena, job);
    Window *window = ARENA_NEW(&job->arena, Window, 1);
    assert_true(window && window_init(&job->arena, window, &topology));
    window->vocabulary = &flink_vocabulary;
    window->run = job->run;
    window->span_s = SPAN_S;
    window->end_s = job->now_s += SPAN_S;
    for (size_t v = 0; v < job->count; v++) {
        const PaperOperator *op = &job->operators[v];
        Rates *rates = &window->rates[v];
        rates->in_per_s = taken_per_s * paper_records_per_arrival(job, v);
        rates->selectivity = one_if_zero(op->selectivity);
        rates->out_per_s = rates->in_per_s * rates->selectivity;
        rates->true_rate = paper_rate(op, op->parallelism);
        rates->top_share = paper_top_share(op, op->parallelism);
        rates->busy = rates->in_per_s / op->parallelism / rates->true_rate;
        rates->peak_busy = rates->in_per_s * rates->top_share / rates->true_rate;
        rates->sustained_per_s = job->has_counters ? rates->in_per_s * rates->top_share : NAN;
        rates->callbacks_per_s =
            op->is_async && !op->hides_callbacks ? 2 + rates->sustained_per_s : 0;
        if (op->starving > 0)
            window->rates[v - 1].blocked = job->backlog > 1e-6;
        if (op->is_async && rates->peak_busy < 0.999) {
            rates->true_rate *= 20;
            rates->busy /= 20;
            rates->peak_busy /= 20;
        }
    }
    window->rates[0].backlog = job->backlog;
    window->rates[0].backlog_growth_per_s = job->arriving_per_s - taken_per_s;
    return window;
}

unsigned paper_autoscale(PaperJob *job, Controller *controller, unsigned windows, Decision *last) {
    unsigned steps = 0;
    while (windows--) {
        assert_true(controller_decide(controller, paper_measure(job), &job->arena, last));
        if (!verdict_acts(last->verdict))
            continue;
        controller_applied(controller, last);
        for (size_t v = 0; v < job->count; v++)
            job->operators[v].parallelism = last->to[v];
        job->run++;
        steps++;
    }
    return steps;
}

Rules paper_rules(void) {
    return (Rules){
        .goal = goal_at(0.7), .activation = 1, .scale_down_limit = 1, .lag_threshold_s = 30};
}
