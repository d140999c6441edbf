#include "report/flow/flow_file.h"

#include "base/names.h"
#include "io/json_writer.h"
#include "model/flow_graph.h"

typedef struct {
    FILE *file;
    const Flow *flow;
    Arena scratch;
    FlowGraph graph;
    const char **names; /* made unique, since a flow file links by name */
} FlowWriter;

static void name_operators(FlowWriter *writer) {
    Names taken = {0};
    for (uint32_t i = 0; i < writer->flow->operators.count; i++) {
        const char *own = writer->flow->operators.items[i].name, *name = own;
        for (uint32_t number = i + 1;
             !writer->scratch.exhausted && (!*name || names_find(&taken, slice_of(name)) != NO_ID);)
            name = arena_printf(&writer->scratch, "%s #%u", own, number++);
        names_intern(&writer->scratch, &taken, slice_of(name));
        writer->names[i] = name;
    }
}

static void put_number(FILE *file, const char *before, double value, const char *unit) {
    if (!isnan(value))
        fprintf(file, "%s%.12g%s", before, value, unit);
}

static void put_time(FILE *file, const char *before, double seconds) {
    if (seconds >= 1 || seconds == 0)
        put_number(file, before, seconds, "s");
    else if (seconds >= 1e-3)
        put_number(file, before, seconds * 1e3, "ms");
    else
        put_number(file, before, seconds * 1e6, "us");
}

static void put_text(FILE *file, const char *before, const char *text) {
    if (!text || !*text)
        return;
    fputs(before, file);
    json_quote(file, text);
}

static void put_if(FILE *file, bool condition, const char *text) {
    if (condition)
        fputs(text, file);
}

static void put_input(const FlowWriter *writer, const FlowEdge *edge) {
    FILE *file = writer->file;
    bool is_plain = !edge->read_first && !edge->is_error && !edge->shuffles && isnan(edge->share) &&
                    isnan(edge->transfer_s);
    put_text(file, is_plain ? "" : "{from: ", writer->names[edge->from]);
    put_number(file, ", share: ", edge->share, "");
    put_if(file, edge->read_first, ", read_first: true");
    put_if(file, edge->is_error, ", errors: true");
    put_if(file, edge->shuffles, ", shuffle: true");
    put_time(file, ", transfer: ", edge->transfer_s);
    put_if(file, !is_plain, "}");
}

static void put_inputs(const FlowWriter *writer, uint32_t op) {
    uint32_t count = flow_group_size(writer->graph.inputs, op);
    for (uint32_t i = 0; i < count; i++) {
        fputs(i ? ", " : ", inputs: [", writer->file);
        put_input(writer, &writer->flow->edges.items[flow_group_item(writer->graph.inputs, op, i)]);
    }
    put_if(writer->file, count > 0, "]");
}

static void put_orders(const FlowWriter *writer, const char *opening, const FlowOrders *orders,
                       uint32_t op) {
    const char *before = opening;
    for (size_t i = 0; i < orders->count; i++) {
        if (orders->items[i].then == op) {
            put_text(writer->file, before, writer->names[orders->items[i].first]);
            before = ", ";
        }
    }
    put_if(writer->file, before != opening, "]");
}

static void put_stated(FILE *file, const char *before, double value, const char *unit) {
    put_number(file, before, value > 0 ? value : NAN, unit);
}

static void put_extent(FILE *file, const char *before, const FlowLogic *logic, double extent) {
    if (logic->counts_records)
        put_stated(file, before, extent, "");
    else if (extent > 0)
        put_time(file, before, extent);
}

static void put_logic(FILE *file, const FlowLogic *logic) {
    if (logic->kind)
        fprintf(file, ", kind: %s", operator_kind_names[logic->kind]);
    if (logic->partitioning)
        fprintf(file, ", partitioning: %s", partitioning_names[logic->partitioning]);
    put_if(file, logic->starts_chain, ", chain: false");
    put_if(file, logic->runs_user_code, ", user_code: true");
    put_extent(file, ", window: ", logic, logic->window);
    put_extent(file, ", slide: ", logic, logic->slide);
    put_stated(file, ", keys: ", logic->keys, "");
    put_stated(file, ", hottest_key: ", logic->hottest_key, "");
    put_stated(file, ", fields: ", logic->fields, "");
}

static void put_operator(const FlowWriter *writer, uint32_t id) {
    FILE *file = writer->file;
    const FlowOperator *op = &writer->flow->operators.items[id];
    put_text(file, "  - {name: ", writer->names[id]);
    put_text(file, ", type: ", op->type);
    put_text(file, ", class: ", op->cost_class);
    put_inputs(writer, id);
    put_logic(file, &op->logic);
    if (flow_is_source(&writer->graph, id)) {
        put_number(file, ", rate: ", op->rate_per_s, "/s");
        put_number(file, ", records: ", isnan(op->rate_per_s) ? op->records : NAN, "");
    }
    put_time(file, ", cost: ", op->cost_s);
    put_time(file, ", wait: ", op->wait_s);
    put_number(file, ", selectivity: ", op->selectivity, "");
    put_number(file, ", record_size: ", op->record_bytes, "B");
    if (op->parallelism > 1)
        fprintf(file, ", parallelism: %u", op->parallelism);
    if (op->max_parallelism)
        fprintf(file, ", max_parallelism: %u", op->max_parallelism);
    put_if(file, op->blocking, ", blocking: true");
    put_if(file, op->distributes && flow_group_size(writer->graph.outputs, id) > 1,
           ", distribute: true");
    put_if(file, op->movable, ", movable: true");
    put_orders(writer, ", waits_for: [", &writer->flow->waits, id);
    put_orders(writer, ", after: [", &writer->flow->precedences, id);
    if (op->machine != NO_ID)
        put_text(file, ", machine: ", writer->flow->machines.items[op->machine].name);
    fputs("}\n", file);
}

static void put_machines(FILE *file, const Flow *flow) {
    bool is_partitioned = !flow_is_placed(flow);
    for (size_t i = 0; i < flow->machines.count; i++) {
        const FlowMachine *machine = &flow->machines.items[i];
        put_text(file, i ? "  - {name: " : "machines:\n  - {name: ", machine->name);
        fprintf(file, ", cores: %u", machine->cores);
        put_number(file, ", speed: ", machine->speed, "");
        put_number(file, ", share: ", is_partitioned ? machine->share : NAN, "");
        put_time(file, ", start: ", is_partitioned ? machine->start_s : NAN);
        put_stated(file, ", task_managers: ", machine->task_managers, "");
        put_stated(file, ", slots: ", machine->slots, "");
        put_stated(file, ", memory: ", machine->memory_bytes, "B");
        put_stated(file, ", ghz: ", machine->clock_ghz, "");
        put_stated(file, ", link: ", machine->link_bytes_per_s, "B/s");
        put_time(file, ", delay: ", machine->delay_s > 0 ? machine->delay_s : NAN);
        fputs("}\n", file);
    }
}

static void put_settings(FILE *file, const Flow *flow) {
    const QuerySettings *settings = &flow->settings;
    if (flow->buffer_timeout_s > 0)
        put_time(file, "\nbuffer_timeout: ", flow->buffer_timeout_s);
    if (settings->watermark_interval_s > 0)
        put_time(file, "\nwatermark_interval: ", settings->watermark_interval_s);
    if (settings->checkpoint_interval_s > 0)
        put_time(file, "\ncheckpoint_interval: ", settings->checkpoint_interval_s);
    if (settings->has_state_on_disk)
        fprintf(file, "\nstate_backend: %s", state_backend_names[true]);
    put_if(file, flow_is_sql(flow), "\nsql: true");
}

static void put_placement(FILE *file, const Flow *flow) {
    for (size_t i = 0; i < flow->placement.count; i++)
        put_text(file, i ? ", " : "placement: [",
                 flow->machines.items[flow->placement.items[i]].name);
    put_if(file, flow->placement.count > 0, "]\n");
}

static void put_runs(FILE *file, const Flow *flow) {
    for (size_t i = 0; !flow->is_record_of_runs && i < flow->runs.count; i++) {
        const MeasuredRun *run = &flow->runs.items[i];
        fprintf(file, "%s  - {cores: %u", i ? "" : "measured:\n", run->cores);
        put_time(file, ", time: ", run->elapsed_s);
        put_number(file, ", records: ", run->records, "");
        fputs("}\n", file);
    }
}

static bool put_flow(FlowWriter *writer, Error *error) {
    const Flow *flow = writer->flow;
    FILE *file = writer->file;
    if (!flow->operators.count)
        return error_set(error, "there are no operators to write as a flow file");
    if (!flow_graph_build(&writer->scratch, flow, &writer->graph, error))
        return error_prefix(error, "a flow file cannot hold this job");
    writer->names = ARENA_NEW(&writer->scratch, const char *, flow->operators.count);
    if (writer->names)
        name_operators(writer);
    if (!writer->names || writer->scratch.exhausted)
        return error_no_memory(error);
    fputs("version: 1", file);
    put_text(file, "\nname: ", flow->name);
    if (flow->buffer_records > 0)
        put_number(file, "\nbuffer: ", flow->buffer_records, "");
    put_settings(file, flow);
    if (flow->network_bytes_per_s > 0)
        put_number(file, "\nnetwork: ", flow->network_bytes_per_s, "B/s");
    if (flow->sending != SENDING_INLINE)
        fprintf(file, "\nsending: %s", flow_sending_names[flow->sending]);
    fputs("\noperators:\n", file);
    for (uint32_t i = 0; i < flow->operators.count; i++)
        put_operator(writer, i);
    put_machines(file, flow);
    put_placement(file, flow);
    put_runs(file, flow);
    return true;
}

bool flow_file_write(FILE *file, const Flow *flow, Error *error) {
    FlowWriter writer = {.file = file, .flow = flow};
    bool written = put_flow(&writer, error);
    arena_free(&writer.scratch);
    return written;
}
