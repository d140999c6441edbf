#include "engines/flink/plan.h"
#include "engines/flink/chain.h"

#include "base/limits.h"
#include "base/names.h"
#include "engines/flink/formats.h"
#include "engines/flink/operator_text.h"
#include "formats/format.h"
#include "io/json_fault.h"
#include "io/text.h"
#include "model/flow_graph.h"

enum {
    LONGEST_NAME = 60,
    DEEPEST_CHAIN = 64
};

/* A node of the plan: one operator, a chain of them, or an exchange, which is none. */
typedef struct {
    const JsonNode *json;
    uint32_t head, tail; /* the operators that take its input and give its output */
    uint32_t exchanged;  /* an exchange's input node */
} Node;

typedef struct {
    Arena scratch;
    Job *job;
    Flow *flow;
    Names ids, names;
    ARRAY(Node) nodes;
    ARRAY(const char *) texts; /* of each operator */
    IdMap edges;
    Error *error;
} PlanReader;

static Slice id_of(PlanReader *reader, const JsonNode *object, const char *key) {
    double number = node_number(object, key);
    return slice_of(isnan(number) ? node_text(object, key)
                                  : arena_printf(&reader->scratch, "%.0f", number));
}

static bool add_node(PlanReader *reader, const JsonNode *json) {
    Slice id = id_of(reader, json, "id");
    uint32_t index = names_intern(&reader->scratch, &reader->ids, id);
    if (index == NO_ID ||
        !ARRAY_PUSH(&reader->scratch, reader->nodes, (Node){json, NO_ID, NO_ID, NO_ID}))
        return error_no_memory(reader->error);
    return (id.length && index + 1 == reader->nodes.count) ||
           error_set(reader->error, "node %zu has no id of its own", reader->nodes.count);
}

/* Short enough to type after --parallelism, and unique. */
static const char *name_of(PlanReader *reader, const char *text) {
    Slice stem = slice_trim((Slice){text, strcspn(text, "(\n")});
    while (stem.length > LONGEST_NAME || (stem.bytes[stem.length] & 0xC0) == 0x80)
        stem.length--;
    const char *first = stem.length ? arena_copy(&reader->scratch, stem) : "operator",
               *name = first;
    for (size_t number = reader->flow->operators.count + 1;
         !reader->scratch.exhausted && names_find(&reader->names, slice_of(name)) != NO_ID;)
        name = arena_printf(&reader->scratch, "%s #%zu", first, number++);
    names_intern(&reader->scratch, &reader->names, slice_of(name));
    return name;
}

static FlowOperator *add_operator(PlanReader *reader, Node *node, const char *name,
                                  const char *text) {
    double parallelism = node_number(node->json, "parallelism");
    if (*node_text(node->json, "parallelism")) {
        error_set(reader->error, "the parallelism of \"%s\" is a text, not a number", name);
        return NULL;
    }
    node->tail = (uint32_t)reader->flow->operators.count;
    node->head = MIN(node->head, node->tail);
    if (!ARRAY_PUSH(&reader->scratch, reader->texts, text)) {
        error_no_memory(reader->error);
        return NULL;
    }
    FlowOperator *op = flow_add_operator(&reader->job->arena, reader->flow,
                                         slice_of(name_of(reader, name)), reader->error);
    if (op && parallelism >= 1 && parallelism <= LIMIT_CORES)
        op->parallelism = (uint32_t)parallelism;
    return op;
}

static bool add_edge(PlanReader *reader, uint32_t from, uint32_t to, const char *strategy) {
    flink_describe_shipping(strategy, &reader->flow->operators.items[to].logic);
    if (id_map_get(&reader->edges, id_pair(from, to)) != NO_ID)
        return true;
    id_map_put(&reader->scratch, &reader->edges, id_pair(from, to), 0);
    return flow_add_edge(&reader->job->arena, reader->flow, from, to, reader->error);
}

static Node *find_node(PlanReader *reader, const JsonNode *object, const char *key) {
    Slice id = id_of(reader, object, key);
    uint32_t index = names_find(&reader->ids, id);
    if (index == NO_ID)
        error_set(reader->error, "an edge names the node \"%s\", which is not in the plan",
                  id.bytes);
    return index == NO_ID ? NULL : &reader->nodes.items[index];
}

static bool link_inputs(PlanReader *reader, const char *key) {
    for (size_t i = 0; i < reader->nodes.count; i++) {
        FOR_EACH_CHILD(input, node_member(reader->nodes.items[i].json, key)) {
            const Node *from = find_node(reader, input, "id");
            if (!from || !add_edge(reader, from->tail, reader->nodes.items[i].head,
                                   node_text(input, "ship_strategy")))
                return false;
        }
    }
    return true;
}

static bool read_execution_plan(PlanReader *reader, const JsonNode *nodes) {
    FOR_EACH_CHILD(json, nodes) {
        const char *type = node_text(json, "type");
        const char *text = arena_printf(
            &reader->scratch, "%s %s", strstr(node_text(json, "pact"), "Sink") ? "Sink" : "",
            *node_text(json, "contents") ? node_text(json, "contents") : type);
        if (!add_node(reader, json) ||
            !add_operator(reader, &ARRAY_LAST(reader->nodes), type, text))
            return false;
    }
    return link_inputs(reader, "predecessors");
}

/* "ROW<`a` INT, `b` ROW<`c` INT>>" names three. */
static uint32_t count_fields(const char *type) {
    uint32_t quotes = 0;
    for (; *type; type++)
        quotes += *type == '`';
    return MIN(quotes / 2, LIMIT_CORES);
}

static bool link_compiled_edge(PlanReader *reader, const JsonNode *edge, bool into_exchanges) {
    Node *from = find_node(reader, edge, "source"),
         *to = from ? find_node(reader, edge, "target") : NULL;
    if (!to || (to->head == NO_ID) != into_exchanges)
        return to != NULL;
    if (into_exchanges) {
        to->exchanged = (uint32_t)(from - reader->nodes.items);
        return true;
    }
    const char *strategy = "FORWARD";
    if (from->head == NO_ID)
        strategy = node_text(node_member(node_child(node_member(from->json, "inputProperties"), 0),
                                         "requiredDistribution"),
                             "type");
    for (int hops = 0; from->head == NO_ID && from->exchanged != NO_ID && hops < DEEPEST_CHAIN;
         hops++)
        from = &reader->nodes.items[from->exchanged];
    return from->head != NO_ID ? add_edge(reader, from->tail, to->head, strategy)
                               : error_set(reader->error, "an exchange has no input");
}

static bool read_compiled_plan(PlanReader *reader, const JsonNode *nodes, const JsonNode *edges) {
    FOR_EACH_CHILD(json, nodes) {
        const char *text =
            node_text(json, *node_text(json, "description") ? "description" : "type");
        if (!add_node(reader, json))
            return false;
        if (strstr(node_text(json, "type"), "exec-exchange"))
            continue;
        FlowOperator *op = add_operator(reader, &ARRAY_LAST(reader->nodes), text, text);
        if (!op)
            return false;
        op->logic.fields = count_fields(node_text(json, "outputType"));
        op->logic.scales_with = SCALES_WITH_ALL;
        op->logic.runs_user_code = flink_node_calls_user_code(&reader->scratch, json);
    }
    for (int pass = 0; pass < 2; pass++) {
        FOR_EACH_CHILD(edge, edges) {
            if (!link_compiled_edge(reader, edge, pass == 0))
                return false;
        }
    }
    return true;
}

static bool add_chain(PlanReader *reader, Node *node) {
    Chain chain = flink_chain_lines(&reader->scratch, node_text(node->json, "description"));
    const char *id = arena_copy(&reader->job->arena, id_of(reader, node->json, "id"));
    uint32_t last_at_depth[DEEPEST_CHAIN] = {0}, output = NO_ID;
    if (reader->scratch.exhausted)
        return error_no_memory(reader->error);
    for (const ChainedOperator *line = chain.items; chain.count--; line++) {
        bool is_head = node->head == NO_ID;
        size_t depth = MIN(line->depth, DEEPEST_CHAIN - 1);
        uint32_t parent = depth && depth == line->depth ? last_at_depth[depth - 1] : node->tail;
        FlowOperator *op = add_operator(reader, node, line->detail, line->detail);
        if (!op || (!is_head && !add_edge(reader, parent, node->tail, "FORWARD")))
            return false;
        op->logic.scales_with = id;
        op->logic.starts_chain = is_head;
        last_at_depth[depth] = node->tail;
        output = is_head || !strstr(line->detail, "Sink") ? node->tail : output;
    }
    node->tail = output;
    return true;
}

static bool read_chains(PlanReader *reader, const JsonNode *nodes) {
    FOR_EACH_CHILD(json, nodes) {
        if (!add_node(reader, json) || !add_chain(reader, &ARRAY_LAST(reader->nodes)))
            return false;
    }
    return link_inputs(reader, "inputs");
}

/* A job cannot be restored with more instances than its state has key groups. */
static void copy_max_parallelism(PlanReader *reader, const Topology *topology) {
    FlowOperator *all = reader->flow->operators.items;
    for (size_t v = 0; v < topology->vertices.count; v++) {
        const Vertex *vertex = &topology->vertices.items[v];
        uint32_t node = names_find(&reader->ids, slice_of(vertex->id));
        FlowOperator *head =
            node < reader->nodes.count ? &all[reader->nodes.items[node].head] : NULL;
        if (head && !head->max_parallelism)
            head->max_parallelism = vertex->max_parallelism;
    }
}

/* In SQL an operator takes the parallelism of its input, up to the next exchange. */
static void mark_single(const Flow *flow, const FlowGraph *graph, uint32_t id) {
    FlowOperator *op = &flow->operators.items[id];
    bool is_sql = op->logic.scales_with && strcmp(op->logic.scales_with, SCALES_WITH_ALL) == 0;
    bool follows_single =
        is_sql && op->logic.partitioning == PARTITIONING_FORWARD &&
        flow_group_size(graph->inputs, id) == 1 &&
        flow->operators.items[flow->edges.items[flow_group_item(graph->inputs, id, 0)].from]
                .max_parallelism == 1;
    if (!follows_single && op->logic.keys != 1 && !strstr(op->name, "Source: Socket Stream") &&
        !strstr(op->name, "Source: Collection Source"))
        return;
    op->max_parallelism = 1;
    if (is_sql)
        op->logic.scales_with = NULL;
}

static bool finish(PlanReader *reader) {
    Job *job = reader->job;
    FlowGraph graph;
    if (!reader->flow->operators.count)
        return error_set(reader->error, "the plan has no operators");
    if (!flow_graph_build(&reader->scratch, reader->flow, &graph, reader->error))
        return false;
    for (uint32_t i = 0; i < reader->flow->operators.count; i++) {
        FlowOperator *op = &reader->flow->operators.items[i];
        mark_single(reader->flow, &graph, graph.order[i]);
        if (!flink_describe_operator(reader->texts.items[i], flow_group_size(graph.inputs, i),
                                     &op->logic))
            warnings_add_caveat(
                &job->arena, &job->plan_warnings,
                "the plan lacks the length of the window of \"%s\", which adds to the "
                "latency",
                op->name);
        if (op->logic.kind == KIND_SOURCE || op->logic.kind == KIND_SINK)
            continue;
        op->logic.runs_user_code |= flink_text_calls_user_code(reader->texts.items[i]);
        op->cost_s = op->logic.runs_user_code ? NAN : 0;
    }
    job->plan = reader->flow;
    return true;
}

bool flink_read_rest_plan(const JsonNode *plan, const Topology *topology, Job *job, Error *error) {
    PlanReader reader = {.job = job, .flow = ARENA_NEW(&job->arena, Flow, 1), .error = error};
    bool read = reader.flow ? read_chains(&reader, node_member(plan, "nodes")) && finish(&reader)
                            : error_no_memory(error);
    if (read)
        copy_max_parallelism(&reader, topology);
    if (strcmp(node_text(plan, "type"), "BATCH") == 0)
        warnings_add_caveat(&job->arena, &job->plan_warnings,
                            "this is the plan of a batch job, and it is taken for a stream");
    arena_free(&reader.scratch);
    return read;
}

/* `flink info` and EXPLAIN print the plan under a heading, among other text. */
static Slice without_heading(Slice text) {
    const char *heading =
        slice_starts_with(slice_trim(text), "{") ? NULL : slice_find(text, " Execution Plan ");
    const char *start =
        heading ? slice_find(slice_after(text, (size_t)(heading - text.bytes)), "\n{") : NULL;
    if (!start)
        return text;
    Slice plan = slice_after(text, (size_t)(start - text.bytes));
    const char *rule = slice_find(plan, "\n---");
    return (Slice){plan.bytes, rule ? (size_t)(rule - plan.bytes) : plan.length};
}

static bool sniff(Slice head) {
    return slice_starts_with(slice_trim(without_heading(head)), "{") &&
           slice_find(head, "\"nodes\"") &&
           (slice_find(head, "\"pact\"") || slice_find(head, "\"flinkVersion\"") ||
            slice_find(head, "-exec-"));
}

static bool read_text(PlanReader *reader, Slice text) {
    Slice document = without_heading(text);
    const JsonNode *plan = json_tree_parse(&reader->scratch, document);
    const JsonNode *nodes = node_member(plan, "nodes"), *edges = node_member(plan, "edges");
    if (reader->scratch.exhausted)
        return error_no_memory(reader->error);
    if (!plan)
        return json_refuse(reader->job->source, text, document, reader->error);
    bool read =
        edges ? read_compiled_plan(reader, nodes, edges) : read_execution_plan(reader, nodes);
    return (read && finish(reader)) || error_prefix(reader->error, "%s", reader->job->source);
}

static bool read_plan(Source *source, const ReadOptions *options, Job *job, Error *error) {
    (void)options;
    PlanReader reader = {
        .job = job, .flow = job->flow = ARENA_NEW(&job->arena, Flow, 1), .error = error};
    Slice text;
    bool read = (reader.flow || error_no_memory(error)) &&
                text_read(&reader.scratch, source, 0, &text, error) && read_text(&reader, text);
    arena_free(&reader.scratch);
    return read;
}

const Format flink_plan_format = {.name = "flink-plan", .sniff = sniff, .read = read_plan};
