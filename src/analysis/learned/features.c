#include "analysis/learned/features.h"

static const double usual_memory_bytes = 16e9, usual_clock_ghz = 2.5,
                    usual_network_bytes_per_s = 1.25e9;

/* The logarithm, levelled off below `floor`. */
static double log_above(double value, double floor) {
    return log1p(fmin(value / floor, 1e12));
}

static double stated_or(double value, double otherwise) {
    return value > 0 ? value : otherwise;
}

static void store(const double *values, size_t count, float *features) {
    for (size_t i = 0; i < count; i++)
        features[i] = isfinite(values[i]) ? (float)CLAMP(values[i], -1e4, 1e4) : 0;
}

/* The paper's features come first. Its operator type picks the encoder, and its grouping
 * identifier is the chain's number. Then come the window, the declared costs, and the estimate. */
void operator_features(const Query *query, const Estimate *estimate, uint32_t index,
                       float *features) {
    const QueryOperator *op = &query->operators[index];
    const OperatorEstimate *own = &estimate->operators[index];
    double busy_s = op->cost_s + op->wait_s;
    double values[] = {
        log(op->parallelism),
        own->partitioning == PARTITIONING_FORWARD,
        own->partitioning == PARTITIONING_REBALANCE || own->partitioning == PARTITIONING_BROADCAST,
        own->partitioning == PARTITIONING_HASH,
        log1p(own->chain),
        own->head != index,
        log1p(op->fields_in),
        log1p(op->logic.fields),
        log_above(op->record_bytes, 8),
        log_above(op->out_per_s / op->in_per_s, 0.01),
        log_above(op->in_per_s / op->parallelism, 10),
        log_above(op->out_per_s / op->parallelism, 10),

        has_time_window(op) ? log_above(op->logic.window, 0.01) : 0,
        has_time_window(op) ? log_above(op->logic.slide / query->buffer_timeout_s, 0.2) : 0,
        op->logic.counts_records ? log(op->logic.window) : 0,
        log1p(window_overlap(op)),
        log_above(op->logic.keys, 10),
        log_above(op->cost_s, 1e-6),
        log_above(op->wait_s, 1e-6),
        busy_s * op->in_per_s * own->imbalance / op->parallelism / own->utilization,

        fmin(own->own_utilization, 1.5),
        fmin(own->utilization, 1.5),
        own->utilization / estimate->utilization,
        own->cores / estimate->task_cores,
        op->cost_s * op->in_per_s / estimate->task_cores,
        log(own->imbalance),
        log_above(own->buffers_per_s / query->cores, 100),
        own->buffering_s / query->buffer_timeout_s,
        own->buffering_s / estimate->latency_s,
        own->queueing_s / estimate->latency_s,
        own->window_s / estimate->latency_s,
        own->latency_s / estimate->latency_s,
        log(query->buffer_timeout_s),
        fmin(estimate->core_utilization, 1.5),

        op->logic.hottest_key,
        query->is_sql,
        query->settings.has_state_on_disk,
        query->settings.watermark_interval_s > 0,
        own->state_cores / own->cores,
        log_above(own->state_entries / op->parallelism, 1000),
        log_above(op->bytes_in - op->fields_in * BYTES_PER_FIELD, 20),
        own->remote,
        own->follows_window,
        log_above(own->cores / op->in_per_s, 1e-7),
    };
    _Static_assert(COUNT_OF(values) == OPERATOR_FEATURES, "one for each feature");
    store(values, COUNT_OF(values), features);
}

void worker_features(const Query *query, const Estimate *estimate, const FlowMachine *machine,
                     uint32_t worker, float *features) {
    WorkerLoad load = workers_load(query, estimate, worker, worker + 1);
    double threads = load.threads, cores = load.cores;
    double own_cores = (double)machine->cores / machine->task_managers;
    double values[] = {
        log(machine->cores),
        log1p(worker),
        log(stated_or(machine->memory_bytes, usual_memory_bytes)),
        log(stated_or(query->network_bytes_per_s, usual_network_bytes_per_s)),
        log(stated_or(machine->clock_ghz, usual_clock_ghz)),
        log(machine->speed),
        log(machine->task_managers),
        log(query->workers),
        log1p(threads / own_cores),
        fmin(cores / own_cores / machine->speed, 2),
        log_above(threads / own_cores / query->buffer_timeout_s, 100),

        cores / own_cores / machine->speed / estimate->utilization,
        fmin(load.link_bytes_per_s * machine->task_managers /
                 stated_or(machine->link_bytes_per_s, usual_network_bytes_per_s),
             2),
        log_above(load.state_bytes * machine->task_managers /
                      stated_or(machine->memory_bytes, usual_memory_bytes),
                  1e-3),
        machine->delay_s / estimate->latency_s,
    };
    _Static_assert(COUNT_OF(values) == WORKER_FEATURES, "one for each feature");
    store(values, COUNT_OF(values), features);
}

void query_features(const Query *query, const Estimate *estimate, float *features) {
    double shares[3] = {0};
    for (uint32_t i = 0; i < query->count; i++) {
        shares[0] += estimate->operators[i].buffering_s;
        shares[1] += estimate->operators[i].queueing_s;
        shares[2] += estimate->operators[i].window_s;
    }
    double all = shares[0] + shares[1] + shares[2];
    double values[] = {
        log_above(estimate->utilization, 0.1),
        fmin(estimate->utilization, 1),
        estimate->core_utilization / estimate->utilization,
        log(estimate->latency_s),
        log(query->rate_per_s / query->cores),
        shares[0] / all,
        shares[1] / all,
        shares[2] / all,

        estimate->network_utilization / estimate->utilization,
        query->is_sql,
        query->settings.has_state_on_disk,
        query->settings.watermark_interval_s / estimate->latency_s,
        query->settings.checkpoint_interval_s > 0,
    };
    _Static_assert(COUNT_OF(values) == QUERY_FEATURES, "one for each feature");
    store(values, COUNT_OF(values), features);
}

void flat_features(const Query *query, const Estimate *estimate, float *features) {
    float *means = features, *maxima = means + OPERATOR_FEATURES,
          *kinds = maxima + OPERATOR_FEATURES;
    memset(features, 0, FLAT_FEATURES * sizeof *features);
    for (uint32_t i = 0; i < query->count; i++) {
        float own[OPERATOR_FEATURES];
        operator_features(query, estimate, i, own);
        for (int f = 0; f < OPERATOR_FEATURES; f++) {
            means[f] += own[f] / (float)query->count;
            maxima[f] = i ? fmaxf(maxima[f], own[f]) : own[f];
        }
        kinds[query->operators[i].logic.kind]++;
    }
    worker_features(query, estimate, &query->machines.items[estimate->busiest_machine],
                    estimate->busiest_worker, kinds + KIND_COUNT);
    query_features(query, estimate, kinds + KIND_COUNT + WORKER_FEATURES);
}
