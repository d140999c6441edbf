#include "engines/etl/action_graph.h"

#include "base/names.h"

typedef struct {
    Arena *arena;
    const char *source;
    ActionGraph *graph;
    Names names;
    IdMap hops;
    Error *error;
} GraphReader;

/* Kettle lists an entry again for each place where it is drawn, and reports them as one. */
static bool add_action(GraphReader *reader, const XmlElement *action) {
    ActionGraph *graph = reader->graph;
    const char *name = xml_text(action, "name");
    if (!*name)
        return error_set(reader->error, "%s:%u: an %s has no name", reader->source, action->line,
                         action->name);
    uint32_t id = names_intern(reader->arena, &reader->names, slice_of(name));
    if (id == graph->nodes.count)
        ARRAY_PUSH(reader->arena, graph->nodes, (ActionNode){.element = action});
    if (id >= graph->nodes.count)
        return error_no_memory(reader->error);
    graph->nodes.items[id].forks |= etl_flag(action, "parallel", false);
    /* Hop ignores <start>, and some of its files say N there. */
    if (graph->start == NO_ID && etl_has_type(action, "SPECIAL") &&
        !etl_flag(action, "dummy", false))
        graph->start = id;
    return true;
}

static bool add_hop(GraphReader *reader, const XmlElement *element) {
    if (!etl_flag(element, "enabled", true))
        return true;
    const char *from_name = xml_text(element, "from"), *to_name = xml_text(element, "to");
    uint32_t from = names_find(&reader->names, slice_of(from_name));
    ActionHop hop = {.to = names_find(&reader->names, slice_of(to_name)),
                     .is_unconditional = etl_flag(element, "unconditional", false)};
    if (from == NO_ID || hop.to == NO_ID)
        return error_set(reader->error, "%s:%u: a hop names \"%s\", which is no action here",
                         reader->source, element->line, from == NO_ID ? from_name : to_name);
    hop.is_on_failure = !hop.is_unconditional && !etl_flag(element, "evaluation", true);
    if (id_map_get(&reader->hops, id_pair(from, hop.to)) == NO_ID &&
        id_map_put(reader->arena, &reader->hops, id_pair(from, hop.to), 0))
        ARRAY_PUSH(reader->arena, reader->graph->nodes.items[from].hops, hop);
    return true;
}

static void walk_from_start(Arena *arena, ActionGraph *graph) {
    ActionNode *nodes = graph->nodes.items;
    uint32_t *path = ARENA_NEW(arena, uint32_t, graph->nodes.count);
    size_t *hops_taken = ARENA_NEW(arena, size_t, graph->nodes.count);
    bool *is_left = ARENA_NEW(arena, bool, graph->nodes.count);
    if (!path || !hops_taken || !is_left)
        return;
    path[0] = graph->start;
    nodes[graph->start].is_reached = true;
    for (size_t depth = 1; depth;) {
        uint32_t id = path[depth - 1];
        if (hops_taken[id] == nodes[id].hops.count) {
            is_left[id] = true;
            depth--;
            continue;
        }
        ActionHop *hop = &nodes[id].hops.items[hops_taken[id]++];
        hop->closes_loop = nodes[hop->to].is_reached && !is_left[hop->to];
        nodes[hop->to].hops_in += !hop->closes_loop;
        if (!nodes[hop->to].is_reached)
            path[depth++] = hop->to;
        nodes[hop->to].is_reached = true;
    }
}

bool action_graph_read(Arena *arena, const EtlDialect *dialect, const XmlElement *root,
                       const char *source, ActionGraph *graph, Error *error) {
    *graph = (ActionGraph){.start = NO_ID};
    GraphReader reader = {arena, source, graph, .error = error};
    for (const XmlElement *each = xml_find(root, dialect->action); each; each = xml_next(each))
        if (!add_action(&reader, each))
            return false;
    if (graph->start == NO_ID)
        return error_set(error, "%s: the %s has no start, so nothing in it runs", source,
                         dialect->job_root);
    for (const XmlElement *hop = xml_find(root, "hops/hop"); hop; hop = xml_next(hop))
        if (!add_hop(&reader, hop))
            return false;
    walk_from_start(arena, graph);
    return !arena->exhausted || error_no_memory(error);
}
