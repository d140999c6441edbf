#include "analysis/response_time/plan.h"

#include "analysis/response_time/volumes.h"

typedef struct {
    Arena *arena;
    const Scenario *scenario;
    const Flow *flow;
    Plan *plan;
    Volumes volumes;
    bool is_placed;
    uint32_t instance;
    double share;      /* of all records, for this instance */
    uint32_t *task_of; /* by operator */
    bool *has_main;    /* by operator */
} PlanBuilder;

uint32_t scenario_instances(const Scenario *scenario) {
    return flow_is_placed(scenario->flow) ? 1 : (uint32_t)scenario->flow->machines.count;
}

double scenario_input(const Scenario *scenario) {
    double total = 0;
    for (uint32_t i = 0; i < scenario->flow->operators.count; i++) {
        const FlowOperator *op = &scenario->flow->operators.items[i];
        if (flow_is_source(scenario->graph, i))
            total += known_or(scenario->is_stream ? op->rate_per_s : op->records, 0);
    }
    return total;
}

static double carried(const PlanBuilder *builder, uint32_t edge) {
    return builder->volumes.carried[edge] * builder->share;
}

/* A stated cost always counts. One from a record's size counts for the records that change machine:
 * in a shuffle, those that belong to another instance. */
static double transfer_s(const PlanBuilder *builder, uint32_t edge_id) {
    const Flow *flow = builder->flow;
    const FlowEdge *edge = &flow->edges.items[edge_id];
    const FlowOperator *from = &flow->operators.items[edge->from];
    if (!isnan(edge->transfer_s))
        return carried(builder, edge_id) * edge->transfer_s;
    if (!(flow->network_bytes_per_s > 0))
        return 0;
    double crossing = builder->is_placed ? from->machine != flow->operators.items[edge->to].machine
                                         : edge->shuffles * (1 - builder->share);
    return carried(builder, edge_id) * crossing * known_or(from->record_bytes, 0) /
           flow->network_bytes_per_s;
}

static uint32_t count_senders(const PlanBuilder *builder, uint32_t op) {
    const FlowGroups outputs = builder->scenario->graph->outputs;
    uint32_t sending_edges = 0;
    for (uint32_t i = 0;
         builder->flow->sending != SENDING_INLINE && i < flow_group_size(outputs, op); i++)
        sending_edges += transfer_s(builder, flow_group_item(outputs, op, i)) > 0;
    return builder->flow->sending == SENDING_PER_EDGE ? sending_edges : MIN(sending_edges, 1);
}

static void add_channel(PlanBuilder *builder, uint32_t to, ChannelKind kind, double records) {
    ARRAY_PUSH(builder->arena, builder->plan->channels, (PlanChannel){to, kind, records});
}

static void add_edge_channel(PlanBuilder *builder, uint32_t edge_id) {
    const FlowEdge *edge = &builder->flow->edges.items[edge_id];
    bool is_first = edge->read_first && builder->has_main[edge->to];
    add_channel(builder, builder->task_of[edge->to], is_first ? CHANNEL_READ_FIRST : CHANNEL_STREAM,
                carried(builder, edge_id));
}

/* The task's channels are those added since the task before it. */
static void add_task(PlanBuilder *builder, PlanTask task) {
    Plan *plan = builder->plan;
    task.first_channel = plan->tasks.count ? ARRAY_LAST(plan->tasks).end_channel : 0;
    task.end_channel = (uint32_t)plan->channels.count;
    task.link = NO_ID;
    if (task.send_s > 0) {
        task.link = builder->flow->sending == SENDING_PER_EDGE ? 0 : plan->link_count;
        plan->link_count = task.link + 1;
    }
    ARRAY_PUSH(builder->arena, plan->tasks, task);
}

/* The work after the last record is mostly sorting, which grows like n log n. */
static double closing_cost_s(const FlowOperator *op, double records) {
    double growth = log(fmax(records, 2)) / log(fmax(op->profile.records, 2));
    return known_or(op->cost_s, 0) * op->profile.closing_part * growth;
}

static bool has_closing_task(const PlanBuilder *builder, uint32_t id) {
    const FlowOperator *op = &builder->flow->operators.items[id];
    return op->blocking && op->profile.closing_part > 0 && !builder->scenario->is_stream;
}

static double cpu_factor_on(const PlanBuilder *builder, uint32_t machine, const PlanPool *pool) {
    const Scenario *scenario = builder->scenario;
    uint32_t measured_cores = scenario->sample ? scenario->sample->cores
                              : pool->curve    ? pool->curve->cores
                                               : pool->cores;
    return scenario->cpu_factor * scenario_pace(scenario) *
           (measured_cores != pool->cores ? scenario->carried_factor : 1) /
           builder->flow->machines.items[machine].speed;
}

static PlanTask operator_task(const PlanBuilder *builder, uint32_t id, bool is_closing) {
    const Scenario *scenario = builder->scenario;
    const FlowOperator *op = &builder->flow->operators.items[id];
    uint32_t machine = builder->is_placed ? op->machine : builder->instance;
    double records = builder->volumes.in[id] * builder->share;
    double usable_copies = scenario->is_stream ? INFINITY : MAX(ceil(records), 1);
    uint32_t copies = op->parallelism ? op->parallelism : scenario->unknown_copies;
    PlanTask task = {.op = id,
                     .pool = builder->is_placed ? machine : 0,
                     .copies = (uint32_t)MIN(copies, usable_copies),
                     .blocking = op->blocking,
                     .is_source = !is_closing && flow_is_source(scenario->graph, id),
                     .records = records,
                     .buffer_records = op->traits.buffer_records > 0
                                           ? op->traits.buffer_records
                                           : builder->flow->buffer_records};
    double warms_up = !scenario->is_stream && records > 0;
    double closing_part = has_closing_task(builder, id) ? op->profile.closing_part : 0;
    task.cpu_s = is_closing ? records * closing_cost_s(op, records)
                            : records * known_or(op->cost_s, 0) * (1 - closing_part) +
                                  warms_up * op->profile.warm_up_cpu_s;
    task.wait_s = is_closing ? 0
                             : records * known_or(op->wait_s, 0) +
                                   warms_up * op->profile.warm_up_wait_s * task.copies;
    task.cpu_s *= cpu_factor_on(builder, machine, &builder->plan->pools.items[task.pool]);
    task.wait_s *= scenario->wait_factor *
                   (op->traits.is_action ? scenario->action_factor : scenario_pace(scenario));
    task.uneven_s = (task.cpu_s + task.wait_s) * fmax(op->profile.top_share * task.copies - 1, 0);
    task.wait_s += task.uneven_s;
    return task;
}

/* Adds the threads that send an operator's output, which follow its own task. */
static void add_senders(PlanBuilder *builder, const PlanTask *owner) {
    const FlowGroups outputs = builder->scenario->graph->outputs;
    const PlanTask idle = {
        .op = owner->op, .pool = owner->pool, .copies = 1, .buffer_records = owner->buffer_records};
    PlanTask sender = idle;
    for (uint32_t i = 0; i < flow_group_size(outputs, owner->op); i++) {
        uint32_t edge = flow_group_item(outputs, owner->op, i);
        if (!(transfer_s(builder, edge) > 0))
            continue;
        sender.records += carried(builder, edge);
        sender.send_s += transfer_s(builder, edge);
        add_edge_channel(builder, edge);
        if (builder->flow->sending == SENDING_PER_EDGE) {
            add_task(builder, sender);
            sender = idle;
        }
    }
    if (sender.send_s > 0)
        add_task(builder, sender);
}

static void add_operator(PlanBuilder *builder, uint32_t op) {
    const FlowGraph *graph = builder->scenario->graph;
    FlowSending sending = builder->flow->sending;
    PlanTask task = operator_task(builder, op, false);
    uint32_t next_sender = builder->task_of[op] + 1;
    if (has_closing_task(builder, op)) {
        add_channel(builder, next_sender++, CHANNEL_STREAM, task.records);
        add_task(builder, task);
        task = operator_task(builder, op, true);
    }
    double to_one_sender = 0;
    for (uint32_t i = 0; i < flow_group_size(graph->outputs, op); i++) {
        uint32_t edge = flow_group_item(graph->outputs, op, i);
        if (sending == SENDING_INLINE || !(transfer_s(builder, edge) > 0)) {
            task.send_s += transfer_s(builder, edge);
            add_edge_channel(builder, edge);
        } else if (sending == SENDING_PER_EDGE) {
            add_channel(builder, next_sender++, CHANNEL_STREAM, carried(builder, edge));
        } else {
            to_one_sender += carried(builder, edge);
        }
    }
    if (to_one_sender > 0)
        add_channel(builder, next_sender, CHANNEL_STREAM, to_one_sender);
    for (uint32_t i = 0; i < flow_group_size(graph->waiters, op); i++) {
        FlowOrder wait = builder->flow->waits.items[flow_group_item(graph->waiters, op, i)];
        add_channel(builder, builder->task_of[wait.then], CHANNEL_WAIT, 0);
    }
    add_task(builder, task);
    if (sending != SENDING_INLINE)
        add_senders(builder, &task);
}

static void add_pools(PlanBuilder *builder) {
    const Scenario *scenario = builder->scenario;
    const FlowMachines *machines = &builder->flow->machines;
    const SampleFit *sample = scenario->sample;
    const Calibration *calibration = sample ? &sample->usual : scenario->calibration;
    double all_shares = 0;
    for (uint32_t i = 0; i < machines->count; i++) {
        all_shares += machines->items[i].share;
        if (!builder->is_placed && i != builder->instance)
            continue;
        uint32_t cores = scenario->cores ? scenario->cores : machines->items[i].cores;
        ARRAY_PUSH(builder->arena, builder->plan->pools,
                   (PlanPool){cores, calibration_curve(calibration, cores)});
    }
    builder->share = builder->is_placed ? 1 : machines->items[builder->instance].share / all_shares;
    builder->plan->start_s =
        machines->items[builder->instance].start_s + (sample ? sample->warm_up_s : 0);
}

static bool check_totals(const Flow *flow, const Plan *plan, Error *error) {
    const double max = 1e30;
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const PlanTask *task = &plan->tasks.items[i];
        if (!(task->records + task->cpu_s + task->wait_s + task->send_s < max))
            return error_set(error, "the records or the time of \"%s\" exceed the limit of %g",
                             flow->operators.items[task->op].name, max);
    }
    return true;
}

bool plan_build(Arena *arena, const Scenario *scenario, uint32_t instance, Plan *plan,
                Error *error) {
    const Flow *flow = scenario->flow;
    const FlowGraph *graph = scenario->graph;
    size_t count = flow->operators.count;
    *plan = (Plan){.has_bounded_buffers = flow->buffer_records > 0,
                   .has_two_threads = scenario->has_two_threads};
    PlanBuilder builder = {.arena = arena,
                           .scenario = scenario,
                           .flow = flow,
                           .plan = plan,
                           .is_placed = flow_is_placed(flow),
                           .instance = instance,
                           .task_of = ARENA_NEW(arena, uint32_t, count),
                           .has_main = ARENA_NEW(arena, bool, count)};
    if (!builder.task_of || !builder.has_main ||
        !volumes_compute(arena, flow, graph, scenario->is_stream, &builder.volumes))
        return error_no_memory(error);
    add_pools(&builder);
    if (arena->exhausted)
        return error_no_memory(error);
    for (uint32_t at = 0, next_task = 0; at < count; at++) {
        uint32_t op = graph->order[at];
        builder.task_of[op] = next_task;
        builder.has_main[op] = has_main_input(flow, graph, op);
        next_task += 1 + has_closing_task(&builder, op) + count_senders(&builder, op);
    }
    for (size_t at = 0; at < count; at++)
        add_operator(&builder, graph->order[at]);
    return arena->exhausted ? error_no_memory(error) : check_totals(flow, plan, error);
}
