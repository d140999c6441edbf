#include "analysis/learned/query.h"

#include "base/listing.h"
#include "base/random.h"
#include "base/units.h"
#include "model/flow_graph.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    USUAL_FIELDS = 5,
    MOST_NAMES_LISTED = 3
};

static const double usual_selectivity = 0.5, usual_keys = 1000;
/* Within these, no product of a query's numbers overflows. */
static const double most_per_s = 1e15, least_per_s = 1e-12, largest_number = 1e12;

static const char *const guess_texts[GUESS_COUNT] = {
    "the kind map, or sink where nothing reads it, for",
    "a selectivity of 50% for",
    "1,000 keys for",
    "a selectivity of one result for each record of the larger input for",
    "records of 5 fields and 40 bytes for",
    [GUESS_PARALLELISM] = "a parallelism of 1 for",
    "no cost is known for"};

typedef struct {
    Arena *arena;
    const Flow *flow;
    FlowGraph graph;
    Query *query;
    uint32_t *places; /* of each of the flow's operators */
} QueryBuilder;

/* What was assumed, and for which operators; NULL if for none. */
static const char *guess_list(Arena *arena, const Query *query, Guess guess) {
    Listing names = {.most = MOST_NAMES_LISTED};
    const char *text = guess == GUESS_COST
                           ? arena_printf(arena, "no cost or wait beyond %s's own work for",
                                          query->vocabulary->engine)
                           : guess_texts[guess];
    for (const QueryOperator *op = query->operators; op < query->operators + query->count; op++)
        if (op->guesses >> guess & 1)
            listing_add(arena, &names, "\"%s\"", op->name);
    return names.count ? arena_printf(arena, "%s %s", text, listing_text(arena, names)) : NULL;
}

void query_list_assumptions(Arena *arena, const Flow *flow, const Query *query,
                            Warnings *warnings) {
    const Vocabulary *vocabulary = query->vocabulary;
    for (Guess guess = 0; guess <= GUESS_USER_COST; guess++) {
        const char *text = guess_list(arena, query, guess);
        if (text && guess == GUESS_USER_COST)
            warnings_add_caveat(
                arena, warnings,
                "%s; state cost: or wait: in a flow file, or cost: 0 where it is negligible", text);
        else if (text)
            warnings_add(arena, warnings, "assumed %s", text);
    }
    if (!(flow->buffer_timeout_s > 0))
        warnings_add(arena, warnings, "assumed %s's usual buffer_timeout of %.0f ms",
                     vocabulary->engine, 1000 * query->buffer_timeout_s);
    if (query->workers > 1 && !flow->placement.count)
        warnings_add(arena, warnings,
                     "assumed that slots are spread evenly over the %ss, as with %s",
                     vocabulary->worker, vocabulary->stream.spread_setting);
}

static double bounded_rate(double per_s) {
    return per_s < least_per_s ? 0 : fmin(per_s, most_per_s);
}

/* A reader gets all of an operator's output, unless the edge or the operator says otherwise. */
static double edge_share(const QueryBuilder *builder, const FlowEdge *edge) {
    bool is_dealt = builder->flow->operators.items[edge->from].distributes;
    return known_or(edge->share, edge->is_error ? 0
                                 : is_dealt
                                     ? 1.0 / flow_group_size(builder->graph.outputs, edge->from)
                                     : 1);
}

static bool link_inputs(QueryBuilder *builder, QueryOperator *op) {
    op->input_count = flow_group_size(builder->graph.inputs, op->id);
    QueryInput *inputs = ARENA_NEW(builder->arena, QueryInput, op->input_count);
    for (uint32_t i = 0; inputs && i < op->input_count; i++) {
        const FlowEdge *edge =
            &builder->flow->edges.items[flow_group_item(builder->graph.inputs, op->id, i)];
        const QueryOperator *from = &builder->query->operators[builder->places[edge->from]];
        inputs[i] = (QueryInput){builder->places[edge->from],
                                 bounded_rate(from->out_per_s * edge_share(builder, edge))};
        op->in_per_s += inputs[i].per_s;
        op->fields_in += (double)from->logic.fields / op->input_count;
        op->bytes_in += from->record_bytes / op->input_count;
        op->depth = MAX(op->depth, from->depth + 1);
    }
    op->inputs = inputs;
    return inputs != NULL;
}

static void settle_logic(QueryOperator *op) {
    FlowLogic *logic = &op->logic;
    if (!op->input_count) {
        logic->kind = KIND_SOURCE;
    } else if (!logic->kind) {
        logic->kind = op->has_readers ? KIND_MAP : KIND_SINK;
        op->guesses |= 1U << GUESS_KIND;
    }
    bool needs_keys = logic->kind == KIND_AGGREGATE || logic->kind == KIND_JOIN;
    if (!logic->partitioning)
        logic->partitioning = needs_keys ? PARTITIONING_HASH : PARTITIONING_FORWARD;
    if (!(logic->slide > 0))
        logic->slide = logic->window;
}

static void settle_width(QueryBuilder *builder, QueryOperator *op, double stated_bytes) {
    FlowLogic *logic = &op->logic;
    double inherited_bytes = 0, inherited_fields = 0;
    for (uint32_t i = 0; i < op->input_count; i++) {
        const QueryOperator *from = &builder->query->operators[op->inputs[i].from];
        double weight = logic->kind == KIND_JOIN ? 1 : 1.0 / op->input_count;
        inherited_bytes += weight * from->record_bytes;
        inherited_fields += weight * from->logic.fields;
    }
    op->record_bytes =
        known_or(stated_bytes, logic->fields     ? (double)logic->fields * BYTES_PER_FIELD
                               : op->input_count ? fmin(inherited_bytes, 1e9)
                                                 : USUAL_FIELDS * BYTES_PER_FIELD);
    if (!logic->fields && !op->input_count && isnan(stated_bytes))
        op->guesses |= 1U << GUESS_FIELDS;
    if (!logic->fields)
        logic->fields =
            op->input_count ? (uint32_t)CLAMP(round(inherited_fields), 1, 1000) : USUAL_FIELDS;
}

/* Keys come at random, so a key's records follow Poisson's law. */
double keys_among(const FlowLogic *logic, double records) {
    double hot = logic->hottest_key;
    return fmax(logic->keys * -expm1(-records * (1 - hot) / logic->keys), -expm1(-records * hot));
}

static double window_output_per_s(const QueryOperator *op) {
    const FlowLogic *logic = &op->logic;
    if (logic->counts_records)
        return op->in_per_s / logic->slide;
    if (logic->kind == KIND_AGGREGATE)
        return keys_among(logic, op->in_per_s * logic->window) / logic->slide;
    double hot = logic->hottest_key;
    return op->inputs[0].per_s * op->inputs[1].per_s * logic->window * window_overlap(op) *
           (hot * hot + (1 - hot * hot) / logic->keys);
}

/* The keys with which a windowed operator has this output. */
static double keys_for_output(QueryOperator op, double out_per_s) {
    double low = 1, high = 1e12;
    for (int step = 0; step < 50; step++) {
        op.logic.keys = sqrt(low * high);
        bool has_too_many =
            (window_output_per_s(&op) > out_per_s) == (op.logic.kind == KIND_AGGREGATE);
        *(has_too_many ? &high : &low) = op.logic.keys;
    }
    return round(low);
}

static void settle_output(QueryOperator *op, double selectivity) {
    FlowLogic *logic = &op->logic;
    bool keys_tell = logic->window > 0 && (logic->kind == KIND_AGGREGATE || logic->keys > 0);
    if (isnan(selectivity) && logic->kind == KIND_FILTER) {
        selectivity = usual_selectivity;
        op->guesses |= 1U << GUESS_SELECTIVITY;
    } else if (isnan(selectivity) && logic->kind == KIND_JOIN && !keys_tell) {
        selectivity = fmax(op->inputs[0].per_s, op->inputs[1].per_s) / fmax(op->in_per_s, 1e-9);
        op->guesses |= 1U << GUESS_MATCHES;
    }
    if (!(logic->keys > 0) && has_time_window(op) && !isnan(selectivity)) {
        logic->keys = keys_for_output(*op, op->in_per_s * selectivity);
    } else if (!(logic->keys > 0) &&
               (logic->partitioning == PARTITIONING_HASH || logic->window > 0)) {
        logic->keys = usual_keys;
        op->guesses |= 1U << GUESS_KEYS;
    }
    logic->keys = ceil(logic->keys);
    op->out_per_s =
        bounded_rate(isnan(selectivity) && keys_tell ? window_output_per_s(op)
                                                     : op->in_per_s * known_or(selectivity, 1));
}

static bool add_operator(QueryBuilder *builder, uint32_t id, Error *error) {
    const FlowOperator *stated = &builder->flow->operators.items[id];
    Query *query = builder->query;
    QueryOperator *op = &query->operators[query->count];
    builder->places[id] = query->count++;
    *op = (QueryOperator){.name = stated->name,
                          .id = id,
                          .logic = stated->logic,
                          .parallelism = flow_copies(stated),
                          .max_parallelism = stated->max_parallelism,
                          .cost_s = known_or(stated->cost_s, 0),
                          .wait_s = known_or(stated->wait_s, 0),
                          .has_readers = flow_group_size(builder->graph.outputs, id) > 0};
    if (stated->blocking)
        return error_set(
            error,
            "\"%s\" blocks until its input ends, which a stream's never does; give it a window",
            op->name);
    if (op->parallelism > query->vocabulary->stream.most_parallelism)
        return error_set(error, "\"%s\" has a parallelism above %s's limit of %u", op->name,
                         query->vocabulary->engine, query->vocabulary->stream.most_parallelism);
    double numbers[] = {op->cost_s,           op->wait_s,        op->logic.window,
                        op->logic.slide,      op->logic.keys,    stated->selectivity,
                        stated->record_bytes, stated->rate_per_s};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i] > largest_number)
            return error_set(error, "\"%s\" has a number above the limit of 1e12", op->name);
    if (!link_inputs(builder, op))
        return error_no_memory(error);
    if (!op->input_count && isnan(stated->rate_per_s))
        return error_set(error, "the source \"%s\" has no rate; give it rate:, or give --rate",
                         op->name);
    if (!op->input_count) {
        op->in_per_s = bounded_rate(stated->rate_per_s);
        query->rate_per_s += op->in_per_s;
    }
    settle_logic(op);
    settle_width(builder, op, stated->record_bytes);
    settle_output(op, stated->selectivity);
    bool is_users =
        op->logic.runs_user_code || op->logic.kind == KIND_MAP || op->guesses >> GUESS_KIND & 1;
    if (isnan(stated->cost_s) && isnan(stated->wait_s))
        op->guesses |= 1U << (is_users && op->in_per_s > 0 ? GUESS_USER_COST : GUESS_COST);
    if (!stated->parallelism)
        op->guesses |= 1U << GUESS_PARALLELISM;
    return true;
}

int machines_compare_power(const void *left, const void *right) {
    const FlowMachine *one = left, *other = right;
    double own = one->cores * one->speed / one->task_managers;
    double others = other->cores * other->speed / other->task_managers;
    return own != others ? COMPARE(own, others)
                         : COMPARE(machine_link_bytes_per_s(one), machine_link_bytes_per_s(other));
}

static bool add_machines(Arena *arena, Query *query, FlowMachines machines, Error *error) {
    query->machines = (FlowMachines){0};
    query->cores = query->workers = 0;
    for (size_t i = 0; i < machines.count; i++) {
        FlowMachine machine = machines.items[i];
        machine.task_managers = MAX(machine.task_managers, 1);
        machine.speed = CLAMP(machine.speed, 1 / largest_number, largest_number);
        if (!(machine.link_bytes_per_s > 0))
            machine.link_bytes_per_s = query->network_bytes_per_s;

        query->cores += machine.cores;
        query->slowest_speed = i ? fmin(query->slowest_speed, machine.speed) : machine.speed;
        if ((query->workers += machine.task_managers) > MOST_QUERY_WORKERS)
            return error_set(error, "more %ss than the limit of %d", query->vocabulary->worker,
                             MOST_QUERY_WORKERS);
        if (!ARRAY_PUSH(arena, query->machines, machine))
            return error_no_memory(error);
    }
    return true;
}

static bool list_workers(Arena *arena, Query *query, Error *error) {
    QueryWorker *worker = ARENA_NEW(arena, QueryWorker, query->workers + 1);
    if (!(query->worker_list = worker))
        return error_no_memory(error);
    double slots = machines_slots(&query->machines);
    query->has_unlike_slots = false;
    for (size_t i = 0; i < query->machines.count; i++) {
        const FlowMachine *machine = &query->machines.items[i];
        query->has_unlike_slots |=
            isfinite(slots) && machine->slots != query->machines.items->slots;
        for (uint32_t left = machine->task_managers; left; left--, worker++) {
            worker->delay_s = machine->delay_s;
            worker[1].slots_before = worker->slots_before + machine->slots / slots;
        }
    }
    return true;
}

bool query_set_machines(Arena *arena, Query *query, FlowMachines machines, Error *error) {
    query->slot_workers = query->slot_machines = (IdArray){0};
    if (!add_machines(arena, query, machines, error))
        return false;
    if (query->machines.count)
        qsort(query->machines.items, query->machines.count, sizeof *machines.items,
              machines_compare_power);
    return list_workers(arena, query, error);
}

/* A machine's slots are dealt among its workers. */
static bool place_slots(QueryBuilder *builder, Error *error) {
    Query *query = builder->query;
    const IdArray *placement = &builder->flow->placement;
    size_t count = query->machines.count;
    if (!placement->count)
        return true;
    if (placement->count < query_slots(query))
        return error_set(error, "its placement lists %zu slot%s, and it needs %u", placement->count,
                         plural(placement->count), query_slots(query));
    uint32_t *firsts = ARENA_NEW(builder->arena, uint32_t, 2 * count);
    if (!firsts)
        return error_no_memory(error);
    uint32_t *dealt = firsts + count;
    for (size_t i = 1; i < count; i++)
        firsts[i] = firsts[i - 1] + query->machines.items[i - 1].task_managers;
    query->slot_machines = *placement;
    for (size_t slot = 0; slot < placement->count; slot++) {
        uint32_t at = placement->items[slot];
        const FlowMachine *machine = &query->machines.items[at];
        if (machine->slots && dealt[at] / machine->task_managers == machine->slots)
            return error_set(error, "its placement gives \"%s\" more than its %u slots",
                             machine->name, dealt[at]);
        ARRAY_PUSH(builder->arena, query->slot_workers,
                   firsts[at] + dealt[at]++ % machine->task_managers);
    }
    return list_workers(builder->arena, query, error);
}

bool query_of_flow(Arena *arena, const Flow *flow, const Vocabulary *vocabulary, Query *query,
                   Error *error) {
    size_t count = flow->operators.count;
    if (count > MOST_QUERY_OPERATORS || flow->edges.count > MOST_QUERY_EDGES)
        return error_set(error, "a query has at most %d operators and %d edges",
                         MOST_QUERY_OPERATORS, MOST_QUERY_EDGES);
    *query = (Query){.vocabulary = vocabulary,
                     .operators = ARENA_NEW(arena, QueryOperator, count),
                     .buffer_timeout_s = flow->buffer_timeout_s > 0
                                             ? flow->buffer_timeout_s
                                             : vocabulary->stream.buffer_timeout_s,
                     .is_sql = flow_is_sql(flow),
                     .settings = flow->settings,
                     .network_bytes_per_s = flow->network_bytes_per_s};
    QueryBuilder builder = {
        .arena = arena, .flow = flow, .query = query, .places = ARENA_NEW(arena, uint32_t, count)};
    if (!query->operators || !builder.places)
        return error_no_memory(error);
    if (!flow_graph_build(arena, flow, &builder.graph, error) ||
        !(flow->placement.count ? add_machines : query_set_machines)(arena, query, flow->machines,
                                                                     error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!add_operator(&builder, builder.graph.order[i], error))
            return false;
    return (query->rate_per_s > 0 || error_set(error, "its sources have a rate of 0")) &&
           place_slots(&builder, error);
}

const char *query_fingerprint(Arena *arena, const Query *query) {
    uint64_t hash = 0;
    for (const QueryOperator *op = query->operators; op < query->operators + query->count; op++) {
        double facts[] = {op->logic.kind,   op->logic.window, op->logic.slide, op->logic.keys,
                          op->record_bytes, op->cost_s,       op->wait_s,      op->depth};
        for (size_t i = 0; i < COUNT_OF(facts); i++)
            hash = random_mix(hash + 1 + (uint64_t)fmin(round(facts[i] * 1e9), 1e19));
    }
    return arena_printf(arena, "%016" PRIx64, hash);
}

static uint32_t first_slot(const Query *query, uint32_t slots, uint32_t worker) {
    if (query->has_unlike_slots)
        return (uint32_t)ceil(slots * query->worker_list[worker].slots_before - 1e-6);
    return worker * (slots / query->workers) + MIN(worker, slots % query->workers);
}

uint32_t query_instances_in(const Query *query, uint32_t slots, uint32_t parallelism,
                            uint32_t first, uint32_t end) {
    if (query->slot_workers.count) {
        uint32_t count = 0;
        for (uint32_t slot = 0; slot < parallelism; slot++)
            count += query->slot_workers.items[slot] - first < end - first;
        return count;
    }
    return MIN(parallelism, first_slot(query, slots, end)) -
           MIN(parallelism, first_slot(query, slots, first));
}

double query_least_speed(const Query *query, uint32_t parallelism) {
    double least = query->slot_machines.count ? INFINITY : query->slowest_speed;
    for (uint32_t slot = 0; query->slot_machines.count && slot < parallelism; slot++)
        least = fmin(least, query->machines.items[query->slot_machines.items[slot]].speed);
    return least;
}

uint32_t query_instances(const Query *query) {
    uint32_t instances = 0;
    for (uint32_t i = 0; i < query->count; i++)
        instances += query->operators[i].parallelism;
    return instances;
}

uint32_t query_slots(const Query *query) {
    uint32_t slots = 0;
    for (uint32_t i = 0; i < query->count; i++)
        slots = MAX(slots, query->operators[i].parallelism);
    return slots;
}

uint32_t query_workers_reached(const Query *query) {
    return query->slot_workers.count || query->has_unlike_slots
               ? query->workers
               : MIN(query->workers, query_slots(query));
}

double machines_slots(const FlowMachines *machines) {
    double slots = 0;
    for (size_t i = 0; i < machines->count; i++) {
        const FlowMachine *machine = &machines->items[i];
        slots += machine->slots ? (double)machine->slots * machine->task_managers : INFINITY;
    }
    return slots;
}
