/* Hop's workflows (.hwf) and Kettle's jobs (.kjb).
 *
 * The engines go through the hops depth first, so an action's second successor starts when all that
 * follows the first has ended, unless the action forks. Here that order becomes waits. An action
 * that runs several times, in a loop or after several hops, stands once, with all of its work. */
#include "engines/etl/workflow.h"

#include "base/limits.h"
#include "base/listing.h"
#include "engines/etl/action_graph.h"
#include "engines/etl/called_file.h"
#include "engines/etl/flow.h"

/* What the workflows of one job share. */
typedef struct {
    const EtlDialect *dialect;
    Job *job;
    Flow *flow;
    const char *open_paths[LIMIT_CALL_DEPTH]; /* of the workflow at hand and its callers, or NULL */
    size_t depth, calls;
    Error *error;
} WorkflowReader;

/* An action on its way to being placed, and then while its successors are. */
typedef struct {
    IdArray after; /* operators that end before it starts */
    IdArray drawn_after;
    uint32_t hops_seen, follows;
    bool is_usual;
    uint32_t op;
    IdArray ends; /* its own last operators */
    IdArray last; /* those of all that has followed from it so far */
    size_t next_hop;
} Placing;

typedef struct {
    WorkflowReader *reader;
    Arena scratch;
    const XmlElement *root;
    const char *source;
    uint32_t caller; /* an action, or NO_ID */
    ActionGraph graph;
    Placing *placings;
    IdMap waits;
} Workflow;

static bool add_workflow(Workflow *workflow, Arena *arena, IdArray *ends);

static void append(Arena *arena, IdArray *to, IdArray from) {
    for (size_t i = 0; i < from.count; i++)
        ARRAY_PUSH(arena, *to, from.items[i]);
}

static const char *name_within(Arena *arena, const Flow *flow, uint32_t action, const char *name) {
    if (action == NO_ID)
        return name;
    return arena_printf(arena, "%s/%s", flow->operators.items[flow->actions.items[action].op].name,
                        name);
}

static void add_start(WorkflowReader *reader, uint32_t action, uint32_t op) {
    FlowOrder order = {reader->flow->actions.items[action].op, op};
    ARRAY_PUSH(&reader->job->arena, reader->flow->waits, order);
    ARRAY_PUSH(&reader->job->arena, reader->flow->hops, order);
}

/* The rows that a file states are for one run, and an action may start many. */
static bool add_called_step(Workflow *workflow, uint32_t action, const Flow *called,
                            FlowOperator step) {
    WorkflowReader *reader = workflow->reader;
    Arena *arena = &reader->job->arena;
    const char *name = name_within(&workflow->scratch, reader->flow, action, step.name);
    FlowOperator *op = flow_add_operator(arena, reader->flow, slice_of(name), reader->error);
    if (!op)
        return false;
    step.name = op->name;
    step.type = step.type ? arena_copy(arena, slice_of(step.type)) : NULL;
    step.records = step.records == 0 ? 0 : NAN;
    step.rate_per_s = NAN;
    step.traits.buffer_records = called->buffer_records;
    *op = step;
    reader->flow->buffer_records = called->buffer_records;
    return true;
}

static bool add_called_flow(Workflow *workflow, uint32_t action, const Flow *called,
                            IdArray *ends) {
    WorkflowReader *reader = workflow->reader;
    Arena *arena = &reader->job->arena;
    Flow *flow = reader->flow;
    uint32_t first = (uint32_t)flow->operators.count, count = (uint32_t)called->operators.count;
    bool *reads = ARENA_NEW(&workflow->scratch, bool, count);
    bool *writes = ARENA_NEW(&workflow->scratch, bool, count);
    if (!reads || !writes)
        return error_no_memory(reader->error);
    for (size_t i = 0; i < called->edges.count; i++) {
        FlowEdge edge = called->edges.items[i];
        writes[edge.from] = reads[edge.to] = true;
        edge.from += first;
        edge.to += first;
        ARRAY_PUSH(arena, flow->edges, edge);
    }
    for (size_t i = 0; i < called->waits.count; i++) {
        FlowOrder wait = called->waits.items[i];
        ARRAY_PUSH(arena, flow->waits, (FlowOrder){first + wait.first, first + wait.then});
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!add_called_step(workflow, action, called, called->operators.items[i]))
            return error_prefix(reader->error, "%s", reader->job->source);
        if (!reads[i])
            add_start(reader, action, first + i);
        if (!writes[i])
            ARRAY_PUSH(&workflow->scratch, *ends, first + i);
    }
    return true;
}

static void warn(WorkflowReader *reader, uint32_t action, bool is_caveat, const char *text) {
    const char *name = reader->flow->operators.items[reader->flow->actions.items[action].op].name;
    (is_caveat ? warnings_add_caveat : warnings_add)(&reader->job->arena, &reader->job->warnings,
                                                     "\"%s\": %s", name, text);
}

/* Fills the callee's flow, or else the graph of a workflow. */
static bool read_called_file(const EtlDialect *dialect, Job *callee, Workflow *called,
                             Error *error) {
    Source *source = source_open(callee->source, NULL, NULL, error);
    if (!source)
        return false;
    called->root =
        source_part_count(source) == 1
            ? xml_read(&called->scratch, source, &callee->arena, &callee->warnings, error)
            : NULL;
    if (source_part_count(source) != 1)
        error_set(error, "%s: is an archive", callee->source);
    source_close(source);
    if (!called->root)
        return false;
    if (strcmp(called->root->name, dialect->job_root) != 0)
        return etl_read_flow(dialect, called->root, callee, error);
    return action_graph_read(&called->scratch, dialect, called->root, callee->source,
                             &called->graph, error);
}

/* A call that cannot be read still has its time in a run, so that stops no answer. */
/* NOLINTNEXTLINE(misc-no-recursion): at most LIMIT_CALL_DEPTH deep */
static bool add_called_file(Workflow *workflow, uint32_t action, const char *path, IdArray *ends) {
    WorkflowReader *reader = workflow->reader;
    Job callee = {.source = path};
    Workflow called = {reader, .source = path, .caller = action};
    Error failure;
    bool added = true;
    ARRAY_PUSH(&reader->job->arena, reader->job->inputs,
               arena_copy(&reader->job->arena, slice_of(path)));
    if (!read_called_file(reader->dialect, &callee, &called, &failure)) {
        warn(reader, action, false,
             arena_printf(&callee.arena, "what it calls is left unread: %s", failure.message));
    } else if (callee.flow) {
        added = add_called_flow(workflow, action, callee.flow, ends);
    } else {
        reader->open_paths[reader->depth++] = path;
        added = add_workflow(&called, &workflow->scratch, ends);
        reader->depth--;
    }
    for (size_t i = 0; i < callee.warnings.count; i++)
        warn(reader, action, callee.warnings.items[i].is_caveat, callee.warnings.items[i].message);
    workflow->scratch.exhausted |= callee.arena.exhausted || called.scratch.exhausted;
    arena_free(&callee.arena);
    arena_free(&called.scratch);
    return added;
}

static bool is_open(const WorkflowReader *reader, const char *path) {
    for (size_t i = 0; i < reader->depth; i++)
        if (reader->open_paths[i] && strcmp(reader->open_paths[i], path) == 0)
            return true;
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool add_call(Workflow *workflow, uint32_t action, const XmlElement *element,
                     IdArray *ends) {
    WorkflowReader *reader = workflow->reader;
    Arena *scratch = &workflow->scratch;
    if (++reader->calls > LIMIT_CALLS || reader->depth == LIMIT_CALL_DEPTH)
        return error_set(reader->error,
                         "%s: calls more files than the limit of %d, or deeper than that of %d",
                         reader->job->source, LIMIT_CALLS, LIMIT_CALL_DEPTH);
    CalledFile file = etl_find_called_file(
        scratch, reader->dialect, reader->open_paths[reader->depth - 1], workflow->root, element);
    if (!*file.name) {
        warn(reader, action, false, "it names no file, so its steps are not known");
        return true;
    }
    if (!file.path || is_open(reader, file.path)) {
        warn(reader, action, false,
             arena_printf(scratch, "\"%s\" %s, so its steps are not known", file.name,
                          file.path ? "calls itself" : "is not found"));
        return true;
    }
    if (file.is_guess)
        warn(reader, action, false,
             arena_printf(scratch, "its file is not where it says, and is taken to be %s",
                          file.path));
    return add_called_file(workflow, action, file.path, ends);
}

static bool is_call(const XmlElement *action) {
    return etl_has_type(action, "PIPELINE WORKFLOW REPEAT TRANS JOB");
}

static void add_order(Workflow *workflow, const Placing *placing) {
    Arena *arena = &workflow->reader->job->arena;
    Flow *flow = workflow->reader->flow;
    for (size_t i = 0; i < placing->after.count; i++) {
        FlowOrder wait = {placing->after.items[i], placing->op};
        if (id_map_get(&workflow->waits, id_pair(wait.first, wait.then)) == NO_ID &&
            id_map_put(&workflow->scratch, &workflow->waits, id_pair(wait.first, wait.then), 0))
            ARRAY_PUSH(arena, flow->waits, wait);
    }
    for (size_t i = 0; i < placing->drawn_after.count; i++)
        ARRAY_PUSH(arena, flow->hops, (FlowOrder){placing->drawn_after.items[i], placing->op});
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool place(Workflow *workflow, uint32_t node) {
    WorkflowReader *reader = workflow->reader;
    Arena *arena = &reader->job->arena;
    Flow *flow = reader->flow;
    Placing *placing = &workflow->placings[node];
    const XmlElement *element = workflow->graph.nodes.items[node].element;
    const char *name =
        name_within(&workflow->scratch, flow, workflow->caller, xml_text(element, "name"));
    placing->op = (uint32_t)flow->operators.count;
    FlowOperator *op = flow_add_operator(arena, flow, slice_of(name), reader->error);
    if (!op)
        return error_prefix(reader->error, "%s", reader->job->source);
    Slice type = slice_trim(slice_of(xml_text(element, "type")));
    op->type = type.length ? arena_copy(arena, type) : NULL;
    op->records = op->parallelism = op->max_parallelism = 1;
    op->traits = etl_step_traits(element);
    op->traits.is_action = true;
    add_order(workflow, placing);
    uint32_t action = (uint32_t)flow->actions.count;
    if (!ARRAY_PUSH(arena, flow->actions,
                    (FlowAction){placing->op, NO_ID, workflow->caller, placing->follows,
                                 is_call(element),
                                 placing->is_usual && node != workflow->graph.start}))
        return error_no_memory(reader->error);
    if (is_call(element) && !add_call(workflow, action, element, &placing->ends))
        return false;
    flow->actions.items[action].end_op = (uint32_t)flow->operators.count;
    if (!placing->ends.count || !etl_flag(element, "wait_until_finished", true)) {
        placing->ends.count = 0;
        ARRAY_PUSH(&workflow->scratch, placing->ends, placing->op);
    }
    append(&workflow->scratch, &placing->last, placing->ends);
    return true;
}

/* A call that fails, and has no hop for that, fails the workflow. A test merely ends it. */
static bool is_always_taken(const ActionNode *from, const ActionHop *hop) {
    bool has_way_out = !is_call(from->element);
    for (size_t i = 0; !has_way_out && i < from->hops.count; i++)
        has_way_out = from->hops.items[i].is_on_failure;
    return hop->is_unconditional || !has_way_out;
}

/* True if that was the last hop that its target waited for. */
static bool take_hop(Workflow *workflow, uint32_t node, const ActionHop *hop) {
    const ActionNode *nodes = workflow->graph.nodes.items;
    Placing *from = &workflow->placings[node], *to = &workflow->placings[hop->to];
    bool is_last = ++to->hops_seen == nodes[hop->to].hops_in;
    append(&workflow->scratch, &to->after, is_last && !nodes[node].forks ? from->last : from->ends);
    append(&workflow->scratch, &to->drawn_after, from->ends);
    to->is_usual |= from->is_usual && !hop->is_on_failure;
    to->follows = is_always_taken(&nodes[node], hop) ? from->op : to->follows;
    return is_last;
}

/* All that follows from `node` is placed. A handler of failures that branches share must not make
 * one branch wait for another, so only the workflow's end waits for it. */
static void leave(Workflow *workflow, uint32_t node, uint32_t parent, IdArray *ends) {
    const ActionNode *nodes = workflow->graph.nodes.items;
    Placing *placing = &workflow->placings[node];
    if (parent == NO_ID || (nodes[node].hops_in > 1 && !placing->is_usual))
        append(&workflow->scratch, ends, placing->last);
    else if (nodes[parent].forks)
        append(&workflow->scratch, &workflow->placings[parent].last, placing->last);
    else
        workflow->placings[parent].last = placing->last;
}

static void warn_of_unreached(Workflow *workflow) {
    Listing names = {.most = 4};
    for (size_t i = 0; i < workflow->graph.nodes.count; i++) {
        const ActionNode *node = &workflow->graph.nodes.items[i];
        if (!node->is_reached && etl_flag(node->element, "draw", true))
            listing_add(&workflow->scratch, &names, "\"%s\"",
                        name_within(&workflow->scratch, workflow->reader->flow, workflow->caller,
                                    xml_text(node->element, "name")));
    }
    if (names.count)
        warnings_add(&workflow->reader->job->arena, &workflow->reader->job->warnings,
                     "no enabled hop leads from the start to %s",
                     listing_text(&workflow->scratch, names));
}

/* Appends its last operators to `ends`, which is in `arena`. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool add_workflow(Workflow *workflow, Arena *arena, IdArray *ends) {
    const ActionGraph *graph = &workflow->graph;
    workflow->placings = ARENA_NEW(&workflow->scratch, Placing, graph->nodes.count);
    uint32_t *path = ARENA_NEW(&workflow->scratch, uint32_t, graph->nodes.count);
    if (!workflow->placings || !path)
        return error_no_memory(workflow->reader->error);
    for (size_t i = 0; i < graph->nodes.count; i++)
        workflow->placings[i].follows = NO_ID;
    workflow->placings[graph->start].is_usual = true;
    if (!place(workflow, path[0] = graph->start))
        return false;
    if (workflow->caller != NO_ID)
        add_start(workflow->reader, workflow->caller, workflow->placings[graph->start].op);
    IdArray own_ends = {0};
    for (size_t depth = 1; depth;) {
        uint32_t id = path[depth - 1];
        const ActionNode *node = &graph->nodes.items[id];
        if (workflow->placings[id].next_hop == node->hops.count) {
            leave(workflow, id, --depth ? path[depth - 1] : NO_ID, &own_ends);
            continue;
        }
        const ActionHop *hop = &node->hops.items[workflow->placings[id].next_hop++];
        if (!hop->closes_loop && take_hop(workflow, id, hop) &&
            !place(workflow, path[depth++] = hop->to))
            return false;
    }
    append(arena, ends, own_ends);
    warn_of_unreached(workflow);
    return true;
}

bool etl_read_workflow(const EtlDialect *dialect, const XmlElement *root, Job *job, Error *error) {
    if (!(job->flow = ARENA_NEW(&job->arena, Flow, 1)))
        return error_no_memory(error);
    const char *name = xml_text(root, "name");
    job->flow->name = *name ? arena_copy(&job->arena, slice_of(name)) : NULL;
    WorkflowReader reader = {dialect, job, job->flow, .depth = 1, .error = error};
    Workflow workflow = {&reader, .root = root, .source = job->source, .caller = NO_ID};
    reader.open_paths[0] = etl_real_path(&workflow.scratch, job->source);
    bool read =
        action_graph_read(&workflow.scratch, dialect, root, job->source, &workflow.graph, error) &&
        add_workflow(&workflow, &workflow.scratch, &(IdArray){0}) &&
        (!(workflow.scratch.exhausted || job->arena.exhausted) || error_no_memory(error));
    arena_free(&workflow.scratch);
    return read;
}
