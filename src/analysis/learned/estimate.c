#include "analysis/learned/estimate.h"

enum {
    BUFFER_BYTES = 32 << 10,
    BUFFERS_PER_CHANNEL = 2,
    FLOATING_BUFFERS = 8,
    LEAST_KEY_GROUPS = 128
};

/* Queues are taken at no more than this, so that a query near its capacity has a finite latency. */
static const double fullest = 0.95;
/* A source or a wait sleeps this long at least. */
static const double nap_s = 0.005;

typedef struct {
    const Query *query;
    const double *cost;
    Estimate *estimate;
    uint32_t workers;   /* that it reaches */
    double other_cores; /* of threads that are no task's */
} QueryEstimator;

/* As the engine chooses them for a new job. */
static double key_groups(double instances, double most) {
    double groups = LEAST_KEY_GROUPS;
    while (groups < floor(1.5 * instances) && groups < most)
        groups *= 2;
    return groups;
}

/* Keys fall on instances as balls into bins, by way of key groups. */
static double key_imbalance(double keys, double instances, double most_groups) {
    if (keys <= 1 || instances == 1)
        return instances;
    double groups = key_groups(instances, most_groups);
    double by_groups = ceil(groups / instances) * instances / groups;
    double deviations = 0.56 + 0.62 * log(instances / 2); /* the mean of the largest of so many */
    double by_chance = 1 + deviations * sqrt(instances / keys);
    return CLAMP(1 + hypot(by_groups - 1, by_chance - 1), instances / keys, instances);
}

static void place_in_chain(const Query *query, uint32_t index, OperatorEstimate *all,
                           uint32_t *chains) {
    const QueryOperator *op = &query->operators[index];
    OperatorEstimate *own = &all[index];
    *own = (OperatorEstimate){.partitioning = op->logic.partitioning,
                              .head = index,
                              .imbalance = 1,
                              .speed = query_least_speed(query, op->parallelism),
                              .follows_window = has_time_window(op)};
    for (uint32_t i = 0; i < op->input_count; i++)
        own->follows_window |= all[op->inputs[i].from].follows_window;
    for (uint32_t i = 0; own->partitioning == PARTITIONING_FORWARD && i < op->input_count; i++)
        if (query->operators[op->inputs[i].from].parallelism != op->parallelism)
            own->partitioning = PARTITIONING_REBALANCE;
    double hot = is_summed_early(query, op) ? 0 : op->logic.hottest_key;
    if (own->partitioning == PARTITIONING_HASH)
        own->imbalance = hot * op->parallelism +
                         (1 - hot) * key_imbalance(op->logic.keys, op->parallelism,
                                                   query->vocabulary->stream.most_parallelism);
    if (own->partitioning == PARTITIONING_FORWARD && op->input_count == 1) {
        const OperatorEstimate *before = &all[op->inputs[0].from];
        own->imbalance = before->imbalance;
        own->head = op->logic.starts_chain ? index : before->head;
    }
    own->chain = own->head == index ? (*chains)++ : all[own->head].chain;
}

static void add_own_work(QueryEstimator *estimator, uint32_t index) {
    const double *cost = estimator->cost;
    const QueryOperator *op = &estimator->query->operators[index];
    OperatorEstimate *own = &estimator->estimate->operators[index];
    double naps_per_s = op->input_count ? op->in_per_s * op->wait_s / fmax(op->wait_s, nap_s)
                                        : fmin(op->in_per_s, op->parallelism / nap_s);
    own->state_entries = state_entries(op);
    own->state_cores = state_cores(estimator->query, estimator->cost, op, own->state_entries);
    own->cores = records_taken_per_s(op) *
                     (op->cost_s + record_cost_s(estimator->query, estimator->cost, op)) +
                 own->state_cores + naps_per_s * cost[COST_WAKE];
    double interval_s = estimator->query->settings.checkpoint_interval_s;
    if (interval_s > 0)
        estimator->other_cores += (op->parallelism * cost[COST_CHECKPOINT] +
                                   own->state_entries * cost[COST_CHECKPOINT_ENTRY]) /
                                  interval_s;
}

static double share_in(const Query *query, const Estimate *estimate, const QueryOperator *op,
                       uint32_t first, uint32_t end) {
    return (double)query_instances_in(query, estimate->slots, op->parallelism, first, end) /
           op->parallelism;
}

typedef struct {
    double remote;  /* the share of the records that change workers */
    double delay_s; /* of one that does */
} Crossing;

/* Between two operators whose instances each talk to all. */
static Crossing crossing_of(const QueryEstimator *estimator, const QueryOperator *from,
                            const QueryOperator *to) {
    const Query *query = estimator->query;
    double local = 0, delay_s = 0;
    for (uint32_t worker = 0; worker < estimator->workers; worker++) {
        double sent = share_in(query, estimator->estimate, from, worker, worker + 1);
        double taken = share_in(query, estimator->estimate, to, worker, worker + 1);
        local += sent * taken;
        delay_s += (sent + taken - 2 * sent * taken) * query->worker_list[worker].delay_s;
    }
    return local < 1 - 1e-9 ? (Crossing){1 - local, delay_s / (1 - local)} : (Crossing){0};
}

/* A buffer leaves when it is full, and whatever is left at each tick of the timeout. */
static double mean_buffering_s(double fill_s, double timeout_s) {
    if (fill_s >= timeout_s)
        return timeout_s / 2;
    double full = floor(timeout_s / fill_s), rest_s = timeout_s - full * fill_s;
    return (full * fill_s * fill_s + rest_s * rest_s) / (2 * timeout_s);
}

static void ship_input(QueryEstimator *estimator, uint32_t index, QueryInput input) {
    const Query *query = estimator->query;
    const double *cost = estimator->cost;
    const QueryOperator *op = &query->operators[index], *from = &query->operators[input.from];
    OperatorEstimate *own = &estimator->estimate->operators[index];
    double fields = from->logic.fields,
           per_s = input.per_s * records_taken_per_s(op) / op->in_per_s;
    double held_before_s = estimator->estimate->operators[input.from].held_s;
    if (own->head != index) {
        own->cores += per_s * fields * cost[COST_CHAIN_FIELD];
        own->held_s = held_before_s;
        return;
    }
    if (is_summed_early(query, op)) {
        estimator->estimate->operators[input.from].cores +=
            per_s * cost[COST_STATE] * cost[COST_SQL_STATE_SHARE];
        per_s *= early_sums_per_s(query, op) / op->in_per_s;
    }
    bool is_pointwise = own->partitioning == PARTITIONING_FORWARD;
    double channels = is_pointwise ? op->parallelism : (double)op->parallelism * from->parallelism;
    double bytes_per_s = per_s * (from->record_bytes + RECORD_HEADER_BYTES);
    double flushes_per_s = 1 / query->buffer_timeout_s;
    if (has_time_window(from)) /* its results come in bursts */
        flushes_per_s = fmin(flushes_per_s, 1.5 / from->logic.slide);
    double buffers_per_s = bytes_per_s / BUFFER_BYTES -
                           channels * flushes_per_s * expm1(-per_s / channels / flushes_per_s);
    double end_cores = per_s * (cost[COST_SHIP] + fields * cost[COST_SHIP_FIELD] +
                                text_bytes(from->record_bytes, fields) * cost[COST_SHIP_BYTE]);
    estimator->estimate->operators[input.from].cores += end_cores;
    own->cores += end_cores + buffers_per_s * cost[COST_BUFFER];
    own->buffers_per_s += buffers_per_s;
    own->buffering_s +=
        input.per_s / op->in_per_s * cost[COST_BUFFER_SHARE] *
        mean_buffering_s(channels * BUFFER_BYTES / bytes_per_s, query->buffer_timeout_s);
    double buffers = 2 * BUFFERS_PER_CHANNEL * channels +
                     FLOATING_BUFFERS * ((double)op->parallelism + from->parallelism);
    own->held_s += input.per_s / op->in_per_s *
                   (held_before_s + cost[COST_BUFFER_SHARE] * buffers * BUFFER_BYTES / bytes_per_s);
    Crossing crossing = is_pointwise ? (Crossing){0} : crossing_of(estimator, from, op);
    double remote = crossing.remote, trip_s = crossing.delay_s;
    own->shipped_per_s += bytes_per_s;
    own->remote += input.per_s / op->in_per_s * remote;
    own->buffering_s += input.per_s / op->in_per_s * remote * trip_s;
    /* A sender needs a credit for each buffer, which takes a round trip. */
    double credits = BUFFERS_PER_CHANNEL * channels * remote + FLOATING_BUFFERS * op->parallelism;
    estimator->estimate->network_utilization =
        fmax(estimator->estimate->network_utilization,
             remote * bytes_per_s / BUFFER_BYTES * 2 * trip_s / credits);
    estimator->other_cores +=
        from->parallelism / query->buffer_timeout_s * cost[COST_WAKE] +
        remote * (buffers_per_s * cost[COST_REMOTE_BUFFER] + bytes_per_s * cost[COST_REMOTE_BYTE]);
}

static double engine_cores(const QueryOperator *op, const OperatorEstimate *own) {
    return own->cores - records_taken_per_s(op) * op->cost_s;
}

static void load_chains(QueryEstimator *estimator) {
    const Query *query = estimator->query;
    Estimate *estimate = estimator->estimate;
    OperatorEstimate *all = estimate->operators;
    for (uint32_t i = 0; i < query->count; i++) {
        const QueryOperator *op = &query->operators[i];
        all[i].own_utilization =
            (all[i].cores / all[i].speed + records_taken_per_s(op) * op->wait_s) *
            all[i].imbalance / op->parallelism;
        if (op->measured) { /* its busy time holds the engine's work too */
            all[i].cores = fmin(all[i].cores, records_taken_per_s(op) / op->measured->true_rate);
            all[i].own_utilization = op->in_per_s / capacity_at(op->measured, op->parallelism) /
                                     (op->cost_s > 0 ? all[i].speed : 1);
        }
        all[all[i].head].utilization += all[i].own_utilization;
        all[all[i].head].engine_utilization +=
            engine_cores(op, &all[i]) / all[i].speed * all[i].imbalance / op->parallelism;
        estimate->task_cores += all[i].cores;
    }
    for (uint32_t i = 0; i < query->count; i++) {
        const OperatorEstimate *worst = &all[estimate->bottleneck];
        all[i].utilization = all[all[i].head].utilization;
        if (all[i].utilization > worst->utilization ||
            (all[i].head == worst->head && all[i].own_utilization > worst->own_utilization))
            estimate->bottleneck = i;
    }
    estimate->utilization = all[estimate->bottleneck].utilization;
}

WorkerLoad workers_load(const Query *query, const Estimate *estimate, uint32_t first,
                        uint32_t end) {
    WorkerLoad load = {0};
    double in_per_s = 0, out_per_s = 0;
    for (uint32_t i = 0; i < query->count; i++) {
        const QueryOperator *op = &query->operators[i];
        const OperatorEstimate *own = &estimate->operators[i];
        double here = share_in(query, estimate, op, first, end);
        load.cores += own->cores * here;
        load.threads += own->head == i ? here * op->parallelism : 0;
        load.state_bytes += own->state_entries * op->bytes_in * here;
        for (uint32_t input = 0; own->remote > 0 && input < op->input_count; input++) {
            double sent =
                share_in(query, estimate, &query->operators[op->inputs[input].from], first, end);
            double bytes_per_s = own->shipped_per_s * op->inputs[input].per_s / op->in_per_s;
            in_per_s += bytes_per_s * here * (1 - sent);
            out_per_s += bytes_per_s * sent * (1 - here);
        }
    }
    load.link_bytes_per_s = fmax(in_per_s, out_per_s);
    return load;
}

static void load_machines(QueryEstimator *estimator) {
    const Query *query = estimator->query;
    const double *cost = estimator->cost;
    Estimate *estimate = estimator->estimate;
    double factor = 1 + cost[COST_OTHER_SHARE] + estimator->other_cores / estimate->task_cores;
    uint32_t first = 0;
    for (const FlowMachine *machine = query->machines.items; first < estimator->workers;
         machine++) {
        WorkerLoad load = workers_load(query, estimate, first, first + machine->task_managers);
        double cores = load.cores * factor + machine->task_managers * cost[COST_IDLE_CORES];
        if (cores / (machine->cores * machine->speed) > estimate->core_utilization) {
            estimate->core_utilization = cores / (machine->cores * machine->speed);
            estimate->busiest_machine = (uint32_t)(machine - query->machines.items);
            estimate->busiest_worker = first;
        }
        if (machine->link_bytes_per_s > 0)
            estimate->network_utilization = fmax(
                estimate->network_utilization,
                load.link_bytes_per_s * (1 + cost[COST_LINK_SHARE]) / machine->link_bytes_per_s);
        first += machine->task_managers;
    }
    double shared = fmax(estimate->core_utilization, estimate->network_utilization);
    for (uint32_t i = 0; shared > estimate->utilization && i < query->count; i++)
        if (estimate->operators[i].cores > estimate->operators[estimate->bottleneck].cores)
            estimate->bottleneck = i;
    estimate->utilization = fmax(estimate->utilization, shared);
}

/* The engine's costs, the sharing of cores and the fall of keys are what it can get wrong. Whatever
 * is nearly the busiest counts too, since it may be. */
static double utilization_doubt(const QueryEstimator *estimator) {
    const Estimate *estimate = estimator->estimate;
    double declared = 0;
    for (const QueryOperator *op = estimator->query->operators;
         op < estimator->query->operators + estimator->query->count; op++)
        declared += records_taken_per_s(op) * op->cost_s / estimate->task_cores;
    double doubt = fmax(pow(estimate->core_utilization / estimate->utilization, 2) *
                            (1 - 0.7 * fmin(declared, 1)),
                        pow(estimate->network_utilization / estimate->utilization, 2));
    for (uint32_t i = 0; i < estimator->query->count; i++) {
        const QueryOperator *op = &estimator->query->operators[i];
        const OperatorEstimate *own = &estimate->operators[i];
        double engine = engine_cores(op, own) / op->parallelism / estimate->utilization;
        double nearness = own->utilization / estimate->utilization;
        doubt = fmax(doubt, nearness * (2 * engine + 3 * nearness * (1 - 1 / own->imbalance)));
    }
    return fmin(doubt, 1);
}

/* The age, when a window fires, of the oldest record in a result. */
static double window_age_s(const QueryEstimator *estimator, const QueryOperator *op) {
    const FlowLogic *logic = &op->logic;
    if (!(logic->window > 0))
        return 0;
    if (logic->counts_records)
        return (logic->window - 1) * logic->keys / op->in_per_s;
    if (logic->kind == KIND_JOIN) {
        const OperatorEstimate *all = estimator->estimate->operators;
        double gap_s = fabs(all[op->inputs[0].from].latency_s - all[op->inputs[1].from].latency_s);
        double overlap = fmax(1 - gap_s / logic->window, 0);
        return logic->window * (0.5 + overlap * overlap * overlap / 6);
    }
    double records = fmax(op->in_per_s * logic->window / logic->keys, 1e-3);
    return logic->window * (-1 / expm1(-records) - 1 / records);
}

/* A watermark that fires one window goes on with its results, so only the first window waits. */
static double watermark_wait_s(const QueryEstimator *estimator, const QueryOperator *op) {
    bool waits = has_time_window(op);
    for (uint32_t i = 0; i < op->input_count; i++)
        waits &= !estimator->estimate->operators[op->inputs[i].from].follows_window;
    return waits * estimator->cost[COST_WATERMARK_SHARE] *
           estimator->query->settings.watermark_interval_s;
}

/* Records come in bursts, a buffer or a window's results at a time, and threads queue for cores. */
static double queueing_s(const QueryEstimator *estimator, uint32_t index) {
    const Estimate *estimate = estimator->estimate;
    const QueryOperator *op = &estimator->query->operators[index];
    const OperatorEstimate *own = &estimate->operators[index];
    double throttle = fullest / fmax(estimate->utilization, fullest);
    double busy = own->utilization * throttle, cores_busy = estimate->core_utilization * throttle;
    double stretch = 1 + cores_busy, service_s = op->cost_s / own->speed + op->wait_s;
    double burst_s = own->buffering_s;
    for (uint32_t i = 0; own->head == index && i < op->input_count; i++) {
        const QueryOperator *from = &estimator->query->operators[op->inputs[i].from];
        if (has_time_window(from))
            burst_s = fmax(burst_s, from->logic.slide * op->inputs[i].per_s / op->in_per_s);
    }
    double bursts_s = busy * burst_s;
    if (has_time_window(op))
        bursts_s +=
            fmin(firing_cores(estimator->query, estimator->cost, op) / op->parallelism / own->speed,
                 1) *
            op->logic.slide;
    double delay_s = service_s + estimator->cost[COST_BURST_SHARE] * bursts_s * stretch;
    if (own->head == index)
        delay_s += service_s * busy / (2 * (1 - busy)) +
                   estimator->cost[COST_TIME_SLICE] * cores_busy / (1 - cores_busy);
    return delay_s;
}

static void add_latencies(const QueryEstimator *estimator) {
    const Query *query = estimator->query;
    Estimate *estimate = estimator->estimate;
    double results_per_s = 0, weighted_s = 0;
    for (uint32_t index = 0; index < query->count; index++) {
        const QueryOperator *op = &query->operators[index];
        OperatorEstimate *own = &estimate->operators[index];
        if (!(op->in_per_s > 0))
            continue;
        double arrival_s = op->input_count ? 0 : estimator->cost[COST_LEAST_LATENCY];
        for (uint32_t i = 0; i < op->input_count; i++) {
            double input_s = estimate->operators[op->inputs[i].from].latency_s;
            own->transit_s += estimate->operators[op->inputs[i].from].transit_s *
                              op->inputs[i].per_s / op->in_per_s;
            arrival_s = op->logic.kind == KIND_JOIN
                            ? fmax(arrival_s, input_s)
                            : arrival_s + input_s * op->inputs[i].per_s / op->in_per_s;
        }
        if (query->latency_kind == LATENCY_OF_RESULTS)
            own->window_s = window_age_s(estimator, op) + watermark_wait_s(estimator, op);
        own->queueing_s = queueing_s(estimator, index);
        own->latency_s = arrival_s + own->buffering_s + own->queueing_s + own->window_s;
        own->transit_s += (op->input_count ? 0 : arrival_s) + own->buffering_s + own->queueing_s;
        estimate->transit_s += op->has_readers ? 0 : op->in_per_s * own->transit_s;
        results_per_s += op->has_readers ? 0 : op->in_per_s;
        weighted_s += op->has_readers ? 0 : op->in_per_s * own->latency_s;
    }
    estimate->transit_s /= results_per_s > 0 ? results_per_s : 1;
    estimate->latency_s =
        results_per_s > 0 ? weighted_s / results_per_s : estimator->cost[COST_LEAST_LATENCY];
}

/* A backlog delays the markers of the bottleneck, and of all operators after it. */
static void sum_markers(const Query *query, Estimate *estimate) {
    struct {
        double sources, held_up;
    } paths[MOST_QUERY_OPERATORS];
    double held_up = 0;
    estimate->latency_s = 0;
    for (uint32_t i = 0; i < query->count; i++) {
        const QueryOperator *op = &query->operators[i];
        paths[i].sources = !op->input_count;
        paths[i].held_up = 0;
        for (const QueryInput *input = op->inputs; input < op->inputs + op->input_count; input++) {
            paths[i].sources += paths[input->from].sources;
            paths[i].held_up += paths[input->from].held_up;
        }
        if (i == estimate->bottleneck)
            paths[i].held_up = paths[i].sources;
        estimate->latency_s += paths[i].sources * estimate->operators[i].latency_s;
        held_up += paths[i].held_up;
    }
    estimate->transit_s = estimate->latency_s;
    estimate->held_s *= held_up;
}

void estimate_query(const Query *query, const EngineCosts *costs, Estimate *estimate) {
    *estimate = (Estimate){.operators = estimate->operators, .slots = query_slots(query)};
    QueryEstimator estimator = {.query = query,
                                .cost = costs->of,
                                .estimate = estimate,
                                .workers = query_workers_reached(query)};
    for (uint32_t index = 0, chains = 0; index < query->count; index++) {
        const QueryOperator *op = &query->operators[index];
        place_in_chain(query, index, estimate->operators, &chains);
        add_own_work(&estimator, index);
        for (uint32_t i = 0; i < op->input_count; i++)
            if (op->inputs[i].per_s > 0)
                ship_input(&estimator, index, op->inputs[i]);
    }
    load_chains(&estimator);
    load_machines(&estimator);
    estimate->doubt = utilization_doubt(&estimator);
    estimate->held_s = estimate->operators[estimate->bottleneck].held_s;
    add_latencies(&estimator);
    if (query->latency_kind == LATENCY_OF_ALL_MARKERS)
        sum_markers(query, estimate);
}

double utilization_with_engine(const Query *query, const Estimate *estimate, double factor) {
    double most = estimate->network_utilization, engine = 0;
    for (uint32_t i = 0; i < query->count; i++) {
        const OperatorEstimate *own = &estimate->operators[i];
        engine += engine_cores(&query->operators[i], own);
        if (own->head == i)
            most = fmax(most, own->utilization + (factor - 1) * own->engine_utilization);
    }
    return fmax(most,
                estimate->core_utilization * (1 + (factor - 1) * engine / estimate->task_cores));
}
