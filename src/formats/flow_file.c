/* Flow files, as docs/reference/flows.md and docs/flow.schema.json describe them. */
#include "formats/flow_file.h"

#include "base/names.h"
#include "base/spelling.h"
#include "base/units.h"
#include "formats/document.h"
#include "formats/format.h"
#include "model/flow_graph.h"

typedef struct {
    Flow flow;
    const YamlNode *ignored, *operators, *machines, *sending, *measured, *backend, *placement;
    bool is_sql;
} FlowMap;

/* The keys that make an operator part of a streaming query. */
typedef struct {
    const YamlNode *kind, *partitioning, *window, *slide;
    bool chains;
} LogicMap;

typedef struct {
    FlowOperator op;
    const YamlNode *node, *machine, *inputs, *waits_for, *after;
    LogicMap logic;
} OperatorMap;

typedef struct {
    FlowEdge edge;
    const YamlNode *from;
} InputMap;

typedef struct {
    Document document;
    Flow *flow;
    Names operator_names, machine_names;
    OperatorMap *maps;
    uint32_t *last_reader; /* of each operator, plus 1: finds an input that is listed twice */
} FlowFileReader;

static const DocumentKey top_keys[] = {
    REQUIRED_KEY("operators", VALUE_LIST, FlowMap, operators),
    OPTIONAL_KEY("name", VALUE_TEXT, FlowMap, flow.name),
    OPTIONAL_KEY("version", VALUE_ANY, FlowMap, ignored),
    OPTIONAL_KEY("$schema", VALUE_ANY, FlowMap, ignored),
    OPTIONAL_KEY("buffer", VALUE_POSITIVE, FlowMap, flow.buffer_records),
    OPTIONAL_KEY("buffer_timeout", VALUE_TIME, FlowMap, flow.buffer_timeout_s),
    OPTIONAL_KEY("watermark_interval", VALUE_TIME, FlowMap, flow.settings.watermark_interval_s),
    OPTIONAL_KEY("checkpoint_interval", VALUE_TIME, FlowMap, flow.settings.checkpoint_interval_s),
    OPTIONAL_KEY("state_backend", VALUE_ANY, FlowMap, backend),
    OPTIONAL_KEY("sql", VALUE_BOOLEAN, FlowMap, is_sql),
    OPTIONAL_KEY("placement", VALUE_LIST, FlowMap, placement),
    OPTIONAL_KEY("machines", VALUE_LIST, FlowMap, machines),
    OPTIONAL_KEY("network", VALUE_BYTE_RATE, FlowMap, flow.network_bytes_per_s),
    OPTIONAL_KEY("sending", VALUE_ANY, FlowMap, sending),
    OPTIONAL_KEY("measured", VALUE_LIST, FlowMap, measured),
    {0}};
static const DocumentKey operator_keys[] = {
    REQUIRED_KEY("name", VALUE_TEXT, OperatorMap, op.name),
    OPTIONAL_KEY("inputs", VALUE_ANY, OperatorMap, inputs),
    OPTIONAL_KEY("records", VALUE_RECORDS, OperatorMap, op.records),
    OPTIONAL_KEY("rate", VALUE_RATE, OperatorMap, op.rate_per_s),
    OPTIONAL_KEY("cost", VALUE_TIME, OperatorMap, op.cost_s),
    OPTIONAL_KEY("wait", VALUE_TIME, OperatorMap, op.wait_s),
    OPTIONAL_KEY("selectivity", VALUE_FRACTION, OperatorMap, op.selectivity),
    OPTIONAL_KEY("parallelism", VALUE_WHOLE, OperatorMap, op.parallelism),
    OPTIONAL_KEY("max_parallelism", VALUE_WHOLE, OperatorMap, op.max_parallelism),
    OPTIONAL_KEY("blocking", VALUE_BOOLEAN, OperatorMap, op.blocking),
    OPTIONAL_KEY("distribute", VALUE_BOOLEAN, OperatorMap, op.distributes),
    OPTIONAL_KEY("waits_for", VALUE_ANY, OperatorMap, waits_for),
    OPTIONAL_KEY("movable", VALUE_BOOLEAN, OperatorMap, op.movable),
    OPTIONAL_KEY("after", VALUE_ANY, OperatorMap, after),
    OPTIONAL_KEY("machine", VALUE_ANY, OperatorMap, machine),
    OPTIONAL_KEY("record_size", VALUE_BYTES, OperatorMap, op.record_bytes),
    OPTIONAL_KEY("class", VALUE_TEXT, OperatorMap, op.cost_class),
    OPTIONAL_KEY("type", VALUE_TEXT, OperatorMap, op.type),
    OPTIONAL_KEY("kind", VALUE_ANY, OperatorMap, logic.kind),
    OPTIONAL_KEY("partitioning", VALUE_ANY, OperatorMap, logic.partitioning),
    OPTIONAL_KEY("chain", VALUE_BOOLEAN, OperatorMap, logic.chains),
    OPTIONAL_KEY("user_code", VALUE_BOOLEAN, OperatorMap, op.logic.runs_user_code),
    OPTIONAL_KEY("window", VALUE_ANY, OperatorMap, logic.window),
    OPTIONAL_KEY("slide", VALUE_ANY, OperatorMap, logic.slide),
    OPTIONAL_KEY("keys", VALUE_POSITIVE, OperatorMap, op.logic.keys),
    OPTIONAL_KEY("hottest_key", VALUE_FRACTION, OperatorMap, op.logic.hottest_key),
    OPTIONAL_KEY("fields", VALUE_WHOLE, OperatorMap, op.logic.fields),
    {0}};
static const DocumentKey input_keys[] = {
    REQUIRED_KEY("from", VALUE_ANY, InputMap, from),
    OPTIONAL_KEY("share", VALUE_FRACTION, InputMap, edge.share),
    OPTIONAL_KEY("read_first", VALUE_BOOLEAN, InputMap, edge.read_first),
    OPTIONAL_KEY("errors", VALUE_BOOLEAN, InputMap, edge.is_error),
    OPTIONAL_KEY("shuffle", VALUE_BOOLEAN, InputMap, edge.shuffles),
    OPTIONAL_KEY("transfer", VALUE_TIME, InputMap, edge.transfer_s),
    {0}};
static const DocumentKey machine_keys[] = {
    REQUIRED_KEY("name", VALUE_TEXT, FlowMachine, name),
    REQUIRED_KEY("cores", VALUE_WHOLE, FlowMachine, cores),
    OPTIONAL_KEY("speed", VALUE_POSITIVE, FlowMachine, speed),
    OPTIONAL_KEY("share", VALUE_POSITIVE, FlowMachine, share),
    OPTIONAL_KEY("start", VALUE_TIME, FlowMachine, start_s),
    OPTIONAL_KEY("task_managers", VALUE_WHOLE, FlowMachine, task_managers),
    OPTIONAL_KEY("slots", VALUE_WHOLE, FlowMachine, slots),
    OPTIONAL_KEY("memory", VALUE_BYTES, FlowMachine, memory_bytes),
    OPTIONAL_KEY("ghz", VALUE_POSITIVE, FlowMachine, clock_ghz),
    OPTIONAL_KEY("link", VALUE_BYTE_RATE, FlowMachine, link_bytes_per_s),
    OPTIONAL_KEY("delay", VALUE_TIME, FlowMachine, delay_s),
    {0}};
static const DocumentKey hardware_keys[] = {REQUIRED_KEY("machines", VALUE_LIST, FlowMap, machines),
                                            {0}};
static const DocumentKey run_keys[] = {REQUIRED_KEY("cores", VALUE_WHOLE, MeasuredRun, cores),
                                       REQUIRED_KEY("time", VALUE_TIME, MeasuredRun, elapsed_s),
                                       OPTIONAL_KEY("records", VALUE_RECORDS, MeasuredRun, records),
                                       {0}};

/* Takes anything that starts a line with one of the top keys, so that a flow file with a mistake
 * in it gets an error about that mistake. */
static bool sniff(Slice head) {
    if (slice_starts_with(slice_trim(head), "{"))
        return slice_find(head, "operators") != NULL;
    while (head.length) {
        Slice line = slice_trim(slice_take_until(&head, "\n"));
        line = slice_after(line, slice_starts_with(line, "\"") || slice_starts_with(line, "'"));
        if ((slice_starts_with(line, "operator") && slice_find(line, ":")) ||
            slice_starts_with(line, "- name:") || slice_starts_with(line, "- {name:"))
            return true;
    }
    return false;
}

/* Where a list is expected, one item may stand alone. */
static size_t item_count(const YamlNode *node) {
    return node && node->kind != YAML_LIST ? 1 : list_length(node);
}

static const YamlNode *item_at(const YamlNode *node, size_t index) {
    return node->kind == YAML_LIST ? node->children.items[index] : node;
}

static bool resolve(FlowFileReader *reader, const Names *names, const YamlNode *name,
                    const char *what, uint32_t *id) {
    if (name->kind != YAML_SCALAR)
        return document_fail(&reader->document, name, "%s: expected a name", what);
    *id = names_find(names, name->text);
    if (*id != NO_ID)
        return true;
    Spelling spelling = {.typed = name->text.bytes};
    for (uint32_t i = 0; i < names_count(names); i++)
        spelling_consider(&spelling, names_text(names, i));
    return document_fail(&reader->document, name, "unknown %s \"%s\"%s", what, name->text.bytes,
                         spelling_hint(&reader->document.scratch, &spelling));
}

static bool add_name(FlowFileReader *reader, Names *names, const YamlNode *map, const char *what) {
    const YamlNode *name = document_member(map, "name");
    if (names_find(names, name->text) != NO_ID)
        return document_fail(&reader->document, name, "two %s are named \"%s\"", what,
                             name->text.bytes);
    return names_intern(&reader->document.scratch, names, name->text) != NO_ID ||
           error_no_memory(reader->document.error);
}

static bool read_machines(FlowFileReader *reader, const YamlNode *list) {
    for (size_t i = 0; i < list_length(list); i++) {
        const YamlNode *node = item_at(list, i);
        FlowMachine machine = {.speed = 1, .share = 1};
        if (!document_read_map(&reader->document, node, "a machine", machine_keys, &machine) ||
            !add_name(reader, &reader->machine_names, node, "machines"))
            return false;
        if (!document_member(node, "share") != !document_member(item_at(list, 0), "share"))
            return document_fail(&reader->document, node, "give every machine a share, or none");
        ARRAY_PUSH(reader->document.arena, reader->flow->machines, machine);
    }
    return true;
}

/* `names` may start with a NULL, for a key that is absent. */
static bool read_choice(Document *document, const YamlNode *node, const char *key,
                        const char *const *names, unsigned count, unsigned *choice) {
    const char *known = "";
    for (unsigned i = !names[0]; node && i < count; i++) {
        *choice = i;
        if (slice_is(node->text, names[i]))
            return true;
        known = arena_printf(&document->scratch, "%s%s%s", known,
                             !*known         ? ""
                             : i + 1 < count ? ", "
                                             : " or ",
                             names[i]);
    }
    return !node || document_fail(document, node, "%s: must be %s", key, known);
}

static bool read_extent(Document *document, const YamlNode *node, const char *key, double *extent,
                        bool *is_count) {
    *is_count = units_parse_count(node->text, extent, &(Error){0});
    bool is_sound = *is_count
                        ? *extent >= 1 && *extent == floor(*extent)
                        : units_parse_seconds(node->text, extent, &(Error){0}) && *extent >= 1e-3;
    return is_sound ||
           document_fail(document, node,
                         "%s: must be a time of at least 1ms, or a whole number of records", key);
}

static bool read_window(Document *document, const LogicMap *map, FlowLogic *logic) {
    if (!map->window)
        return !map->slide || document_fail(document, map->slide, "slide: needs a window");
    if (logic->kind != KIND_AGGREGATE && logic->kind != KIND_JOIN)
        return document_fail(document, map->window, "window: needs kind: aggregate or kind: join");
    if (!read_extent(document, map->window, "window", &logic->window, &logic->counts_records))
        return false;
    if (logic->kind == KIND_JOIN && logic->counts_records)
        return document_fail(document, map->window, "window: a join's is a time, such as 10s");
    bool is_count = false;
    if (!map->slide)
        return true;
    return read_extent(document, map->slide, "slide", &logic->slide, &is_count) &&
           (is_count == logic->counts_records ||
            document_fail(document, map->slide,
                          "window and slide must both be times, or both numbers of records"));
}

static bool check_inputs(Document *document, const LogicMap *map, size_t count,
                         const FlowLogic *logic) {
    if (logic->kind == KIND_SOURCE && count)
        return document_fail(document, map->kind, "a source has no inputs");
    if (logic->kind == KIND_JOIN && count != 2)
        return document_fail(document, map->kind, "a join has two inputs, not %zu", count);
    if (logic->kind > KIND_SOURCE && !count)
        return document_fail(document, map->kind, "kind: %s needs inputs", map->kind->text.bytes);
    return true;
}

static bool read_logic(Document *document, const LogicMap *map, size_t input_count,
                       FlowLogic *logic) {
    logic->starts_chain = !map->chains;
    return read_choice(document, map->kind, "kind", operator_kind_names, KIND_COUNT,
                       &logic->kind) &&
           read_choice(document, map->partitioning, "partitioning", partitioning_names,
                       COUNT_OF(partitioning_names), &logic->partitioning) &&
           check_inputs(document, map, input_count, logic) && read_window(document, map, logic);
}

static bool check_source(FlowFileReader *reader, const OperatorMap *map) {
    const char *volume = isnan(map->op.records) ? "rate" : "records";
    if (!isnan(map->op.records) && !isnan(map->op.rate_per_s))
        return document_fail(&reader->document, map->node,
                             "\"%s\" has both records and a rate; give one", map->op.name);
    if (item_count(map->inputs) && !isnan(known_or(map->op.records, map->op.rate_per_s)))
        return document_fail(&reader->document, document_member(map->node, volume),
                             "%s: only an operator without inputs has this; \"%s\" has inputs",
                             volume, map->op.name);
    return true;
}

static bool read_operator(FlowFileReader *reader, const YamlNode *node, OperatorMap *map) {
    Document *document = &reader->document;
    FlowOperator *op =
        flow_add_operator(document->arena, reader->flow, slice_of(""), document->error);
    if (!op)
        return document_fail(document, node, "%s", document->error->message);
    *map = (OperatorMap){.op = *op, .node = node, .logic.chains = true};
    map->op.parallelism = 1;
    if (!document_read_map(document, node, "an operator", operator_keys, map) ||
        !add_name(reader, &reader->operator_names, node, "operators") ||
        !check_source(reader, map) ||
        !read_logic(document, &map->logic, item_count(map->inputs), &map->op.logic))
        return false;
    const FlowLogic *logic = &map->op.logic;
    bool is_keyed = logic->partitioning ? logic->partitioning == PARTITIONING_HASH
                                        : logic->kind == KIND_AGGREGATE || logic->kind == KIND_JOIN;
    if (logic->hottest_key > (is_keyed ? 1 : 0))
        return document_fail(document, document_member(node, "hottest_key"), "hottest_key: %s",
                             is_keyed ? "is a share of the records, so at most 100%"
                                      : "needs partitioning: hash");
    *op = map->op;
    return !map->machine ||
           resolve(reader, &reader->machine_names, map->machine, "machine", &op->machine);
}

static bool read_input(FlowFileReader *reader, const YamlNode *node, uint32_t to) {
    Document *document = &reader->document;
    if (!flow_add_edge(document->arena, reader->flow, to, to, document->error))
        return document_fail(document, node, "%s", document->error->message);
    InputMap map = {ARRAY_LAST(reader->flow->edges), node};
    if ((node->kind == YAML_MAP &&
         !document_read_map(document, node, "an input", input_keys, &map)) ||
        !resolve(reader, &reader->operator_names, map.from, "input", &map.edge.from))
        return false;
    if (reader->last_reader[map.edge.from] == to + 1)
        return document_fail(document, node, "the input \"%s\" is listed twice",
                             map.from->text.bytes);
    reader->last_reader[map.edge.from] = to + 1;
    ARRAY_LAST(reader->flow->edges) = map.edge;
    return true;
}

static bool read_orders(FlowFileReader *reader, const YamlNode *list, uint32_t then,
                        FlowOrders *orders) {
    for (size_t i = 0; i < item_count(list); i++) {
        FlowOrder order = {.then = then};
        if (!resolve(reader, &reader->operator_names, item_at(list, i), "operator", &order.first))
            return false;
        if (!ARRAY_PUSH(reader->document.arena, *orders, order))
            return error_no_memory(reader->document.error);
    }
    return true;
}

static bool link_operator(FlowFileReader *reader, uint32_t op) {
    const OperatorMap *map = &reader->maps[op];
    for (size_t i = 0; i < item_count(map->inputs); i++)
        if (!read_input(reader, item_at(map->inputs, i), op))
            return false;
    if (!map->machine != !reader->maps[0].machine)
        return document_fail(&reader->document, map->node,
                             "give every operator a machine, or none");
    return read_orders(reader, map->waits_for, op, &reader->flow->waits) &&
           read_orders(reader, map->after, op, &reader->flow->precedences);
}

static bool read_operators(FlowFileReader *reader, const YamlNode *list) {
    Document *document = &reader->document;
    uint32_t count = (uint32_t)list_length(list);
    if (!count)
        return document_fail(document, list, "operators: the list is empty");
    reader->maps = ARENA_NEW(&document->scratch, OperatorMap, count);
    reader->last_reader = ARENA_NEW(&document->scratch, uint32_t, count);
    if (!reader->maps || !reader->last_reader)
        return error_no_memory(document->error);
    for (uint32_t i = 0; i < count; i++)
        if (!read_operator(reader, item_at(list, i), &reader->maps[i]))
            return false;
    for (uint32_t i = 0; i < count; i++)
        if (!link_operator(reader, i))
            return false;
    FlowGraph graph;
    if (flow_graph_build(&document->scratch, reader->flow, &graph, document->error))
        return true;
    return graph.on_cycle != NO_ID &&
           document_fail(document, item_at(list, graph.on_cycle), "%s", document->error->message);
}

static bool read_runs(FlowFileReader *reader, const YamlNode *list) {
    for (size_t i = 0; i < list_length(list); i++) {
        MeasuredRun run = {.flow_name = reader->flow->name, .records = NAN};
        if (!document_read_map(&reader->document, item_at(list, i), "a measured run", run_keys,
                               &run))
            return false;
        ARRAY_PUSH(reader->document.arena, reader->flow->runs, run);
    }
    return true;
}

static bool check_placement(FlowFileReader *reader, const YamlNode *machines) {
    for (size_t i = 0; reader->maps[0].machine && i < list_length(machines); i++) {
        const YamlNode *node = item_at(machines, i);
        if (document_member(node, "share") || document_member(node, "start"))
            return document_fail(&reader->document, node,
                                 "share and start are for a partitioned flow, in which no "
                                 "operator names a machine");
    }
    return true;
}

/* One that can have only a single instance stands apart. */
static void tie_for_sql(Flow *flow) {
    FlowOperator *ops = flow->operators.items, *end = ops + flow->operators.count;
    uint32_t most = 1;
    for (const FlowOperator *op = ops; op < end; op++)
        most = MAX(most, op->parallelism);
    for (FlowOperator *op = ops; op < end; op++) {
        if (op->max_parallelism == 1)
            continue;
        op->logic.scales_with = SCALES_WITH_ALL;
        op->parallelism = op->parallelism == 1 ? most : op->parallelism;
    }
}

static bool read_query_keys(FlowFileReader *reader, const FlowMap *top) {
    Flow *flow = reader->flow;
    if (top->is_sql)
        tie_for_sql(flow);
    for (size_t i = 0; i < list_length(top->placement); i++) {
        uint32_t machine = NO_ID;
        if (!resolve(reader, &reader->machine_names, item_at(top->placement, i), "machine",
                     &machine))
            return false;
        if (!ARRAY_PUSH(reader->document.arena, flow->placement, machine))
            return error_no_memory(reader->document.error);
    }
    unsigned backend = 0;
    bool read = read_choice(&reader->document, top->backend, "state_backend", state_backend_names,
                            COUNT_OF(state_backend_names), &backend);
    flow->settings.has_state_on_disk = backend;
    return read;
}

static bool read_document(FlowFileReader *reader) {
    FlowMap top = {0};
    if (!document_read_map(&reader->document, reader->document.root, "a flow", top_keys, &top))
        return false;
    *reader->flow = top.flow;
    const YamlNode *timeout = document_member(reader->document.root, "buffer_timeout");
    /* 0 sends each record at once, which the shortest timeout comes closest to. */
    if (timeout && timeout->kind != YAML_NULL)
        reader->flow->buffer_timeout_s = fmax(top.flow.buffer_timeout_s, 0.001);
    return read_machines(reader, top.machines) && read_operators(reader, top.operators) &&
           check_placement(reader, top.machines) &&
           read_choice(&reader->document, top.sending, "sending", flow_sending_names,
                       SENDING_PER_EDGE + 1, &reader->flow->sending) &&
           read_query_keys(reader, &top) && read_runs(reader, top.measured);
}

static Flow *read_opened(FlowFileReader *reader, bool is_open) {
    Document *document = &reader->document;
    reader->flow = ARENA_NEW(document->arena, Flow, 1);
    bool read =
        is_open && (reader->flow ? read_document(reader) : error_no_memory(document->error));
    arena_free(&document->scratch);
    return read ? reader->flow : NULL;
}

Flow *flow_file_parse(Arena *arena, const char *name, Slice text, Error *error) {
    FlowFileReader reader = {.document = {.arena = arena, .name = name, .error = error}};
    return read_opened(&reader, document_parse(&reader.document, text));
}

bool machines_file_read(Arena *arena, const char *location, FlowMachines *machines, Error *error) {
    Flow flow = {0};
    FlowMap top = {0};
    FlowFileReader reader = {.flow = &flow};
    Document *document = &reader.document;
    Source *source = source_open(location, NULL, NULL, error);
    bool read =
        source && document_open(document, arena, source, error) &&
        document_read_map(document, document->root, "a file of machines", hardware_keys, &top) &&
        read_machines(&reader, top.machines);
    *machines = flow.machines;
    arena_free(&document->scratch);
    source_close(source);
    return read;
}

static bool read_flow(Source *source, const ReadOptions *options, Job *job, Error *error) {
    (void)options;
    FlowFileReader reader = {0};
    job->flow = read_opened(&reader, document_open(&reader.document, &job->arena, source, error));
    return job->flow != NULL;
}

const Format flow_format = {
    .name = "flow", .sniff = sniff, .signs = SIGNS_LOOSE, .read = read_flow};
