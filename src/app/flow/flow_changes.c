#include "app/flow/flow_changes.h"

#include "base/spelling.h"

static FlowOperator *named(Arena *arena, const Flow *flow, const char *flag, const char *name,
                           Error *error) {
    uint32_t id = flow_find(flow, name);
    if (id != NO_ID)
        return &flow->operators.items[id];
    Spelling spelling = {.typed = name};
    for (size_t i = 0; i < flow->operators.count; i++)
        spelling_consider(&spelling, flow->operators.items[i].name);
    error_usage(error, "--%s: no operator is named \"%s\"%s", flag, name,
                spelling_hint(arena, &spelling));
    return NULL;
}

static bool set_records(Arena *arena, const Flow *flow, const FlowGraph *graph, NamedNumber records,
                        Error *error) {
    uint32_t only = flow_only_source(flow, graph);
    if (!records.name && only == NO_ID)
        return error_usage(error, "--records: the flow has several sources; give NAME=N for each, "
                                  "or --data-scale for all");
    FlowOperator *op = records.name ? named(arena, flow, "records", records.name, error)
                                    : &flow->operators.items[only];
    if (!op)
        return false;
    if (!flow_is_source(graph, (uint32_t)(op - flow->operators.items)))
        return error_usage(error, "--records: \"%s\" is not a source", op->name);
    op->records = records.value;
    op->rate_per_s = NAN;
    return true;
}

/* A source of one record is a script or a query that runs once. */
static void scale_sources(const Flow *flow, const FlowGraph *graph, double scale) {
    for (uint32_t i = 0; i < flow->operators.count; i++)
        if (flow_is_source(graph, i) && flow->operators.items[i].records > 1)
            flow->operators.items[i].records *= scale;
}

static double source_weight(const FlowOperator *op, bool by_rate, bool by_records) {
    return by_rate ? known_or(op->rate_per_s, 0) : by_records ? known_or(op->records, 0) : 1;
}

/* The sources share the rate as they share their own rates, or else their records. */
static void set_rate(const Flow *flow, const FlowGraph *graph, double rate_per_s) {
    bool by_rate = false, by_records = false;
    double total = 0;
    for (size_t i = 0; i < flow->operators.count; i++) {
        by_rate |= flow->operators.items[i].rate_per_s > 0;
        by_records |= flow->operators.items[i].records > 0;
    }
    for (uint32_t i = 0; i < flow->operators.count; i++)
        if (flow_is_source(graph, i))
            total += source_weight(&flow->operators.items[i], by_rate, by_records);
    for (uint32_t i = 0; i < flow->operators.count; i++) {
        FlowOperator *op = &flow->operators.items[i];
        if (flow_is_source(graph, i))
            op->rate_per_s = rate_per_s * (source_weight(op, by_rate, by_records) / total);
    }
}

static bool speed_up(const Flow *flow, NamedNumber speedup, Error *error) {
    bool has_matched = false;
    for (size_t i = 0; i < flow->operators.count; i++) {
        FlowOperator *op = &flow->operators.items[i];
        if (!strstr(op->name, speedup.name))
            continue;
        flow_speed_up(op, speedup.value);
        has_matched = true;
    }
    return has_matched ||
           error_usage(error, "--speedup: no operator's name contains \"%s\"", speedup.name);
}

bool flow_set_machines(Arena *arena, Flow *flow, const Options *options, Error *error) {
    if (flow_is_placed(flow))
        return error_usage(error,
                           "--machines: this flow places its operators on machines of its own");
    if (options->machines.items[0].cores && options->cores.count)
        return error_usage(error, "--machines lists each machine's cores, so --cores cannot also");
    flow->machines.count = flow->placement.count = 0;
    for (size_t i = 0; i < options->machines.count; i++) {
        FlowMachine machine = options->machines.items[i];
        machine.name = arena_copy(arena, slice_of(machine.name));
        if (!ARRAY_PUSH(arena, flow->machines, machine))
            return error_no_memory(error);
    }
    return true;
}

static bool change_operators(Arena *arena, const Flow *flow, const Options *options, Error *error) {
    for (size_t i = 0; i < options->parallelisms.count; i++) {
        NamedNumber copies = options->parallelisms.items[i];
        FlowOperator *op = named(arena, flow, "parallelism", copies.name, error);
        if (!op)
            return false;
        op->parallelism = (uint32_t)copies.value;
    }
    for (size_t i = 0; i < options->movable.count; i++) {
        FlowOperator *op = named(arena, flow, "movable", options->movable.items[i], error);
        if (!op)
            return false;
        op->movable = true;
    }
    for (size_t i = 0; i < options->speedups.count; i++)
        if (!speed_up(flow, options->speedups.items[i], error))
            return false;
    return true;
}

bool flow_apply_options(Arena *arena, Flow *flow, const FlowGraph *graph, const Options *options,
                        Error *error) {
    if (options->records.count && options->rate_per_s > 0)
        return error_usage(error, "--records and --rate exclude each other");
    if (options->data_scale > 0 && options->rate_per_s > 0)
        return error_usage(error, "--data-scale and --rate exclude each other");
    if (options->data_scale > 0)
        scale_sources(flow, graph, options->data_scale);
    for (size_t i = 0; i < options->records.count; i++)
        if (!set_records(arena, flow, graph, options->records.items[i], error))
            return false;
    if (options->rate_per_s > 0)
        set_rate(flow, graph, options->rate_per_s);
    return change_operators(arena, flow, options, error) &&
           (!options->machines.count || flow_set_machines(arena, flow, options, error));
}

bool flow_apply_bounds(Arena *arena, const Flow *flow, const NamedNumbers *max, uint32_t *for_all,
                       Error *error) {
    uint32_t bare = 0;
    for (size_t i = 0; i < max->count; i++)
        bare = max->items[i].name ? bare : (uint32_t)max->items[i].value;
    for (size_t i = 0; bare && i < flow->operators.count; i++)
        flow->operators.items[i].max_parallelism =
            MIN(flow->operators.items[i].max_parallelism, bare);
    *for_all = bare ? bare : *for_all;
    for (size_t i = 0; i < max->count; i++) {
        NamedNumber bound = max->items[i];
        if (!bound.name)
            continue;
        FlowOperator *op = named(arena, flow, "max", bound.name, error);
        if (!op)
            return false;
        op->max_parallelism = (uint32_t)bound.value;
    }
    return true;
}
