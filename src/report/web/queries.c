#include "report/web/queries.h"

#include "base/sort.h"

enum {
    MOST_QUERIES = 300,
    MOST_NODES = 30000 /* the plan that goes past this is the last */
};

typedef struct {
    int64_t start_ns, end_ns; /* both 0 if it has no job */
    IdArray operators;        /* that ran a part of a plan */
    bool is_listed, has_finding;
} QuerySpan;

typedef struct {
    const PlanNode *node;
    uint32_t op; /* or NO_ID */
} ListedNode;

typedef struct {
    Arena arena;
    ARRAY(ListedNode) nodes;
    IdMap places; /* by a node's address */
} NodeList;

static uint32_t place_of(const NodeList *list, const PlanNode *node) {
    return node ? id_map_get(&list->places, (uintptr_t)node) : NO_ID;
}

static void list_node(NodeList *list, const PlanNode *node, uint32_t op) {
    if (node && place_of(list, node) == NO_ID &&
        ARRAY_PUSH(&list->arena, list->nodes, (ListedNode){node, op}))
        id_map_put(&list->arena, &list->places, (uintptr_t)node, (uint32_t)list->nodes.count - 1);
}

/* The nodes that its stages ran, and then all that are joined to those. */
static void list_plan(NodeList *list, const Run *run, const QuerySpan *query) {
    for (size_t i = 0; i < query->operators.count; i++) {
        uint32_t op = query->operators.items[i];
        for (const PlanNode *node = run->operators.items[op].nodes; node;
             node = node->next_in_stage)
            list_node(list, node, op);
    }
    for (size_t i = 0; i < list->nodes.count; i++) {
        const PlanNode *node = list->nodes.items[i].node;
        list_node(list, node->consumer, NO_ID);
        list_node(list, node->inputs[0], NO_ID);
        list_node(list, node->inputs[1], NO_ID);
    }
}

static void write_node(JsonWriter *json, const Run *run, const Findings *findings,
                       const NodeList *list, ListedNode listed) {
    const PlanNode *node = listed.node;
    uint32_t consumer = place_of(list, node->consumer);
    json_open_object(json, NULL);
    json_string(json, "text", *node->text ? node->text : node->name);
    json_number(json, "consumer", consumer == NO_ID ? NAN : (double)consumer);
    json_boolean(json, "first_input", consumer != NO_ID && node->consumer->inputs[0] == node);
    json_number(json, "stage",
                listed.op == NO_ID ? NAN : (double)run->operators.items[listed.op].id);
    json_number(json, "rows", node->rows);
    json_number(json, "bytes", node->bytes);
    json_number(json, "files", node->files);
    json_number(json, "task_s", node->seconds);
    json_open_array(json, "findings");
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].node == node)
            json_integer(json, NULL, (int64_t)i);
    json_close_array(json);
    json_close_object(json);
}

/* Returns the number of its nodes. */
static size_t write_plan(JsonWriter *json, const Run *run, const Findings *findings,
                         const QuerySpan *query, Arena *scratch) {
    NodeList list = {0};
    list_plan(&list, run, query);
    json_open_array(json, "plan");
    for (size_t i = 0; i < list.nodes.count; i++)
        write_node(json, run, findings, &list, list.nodes.items[i]);
    json_close_array(json);
    scratch->exhausted |= list.arena.exhausted;
    arena_free(&list.arena);
    return list.nodes.count;
}

/* NULL if memory runs out. */
static QuerySpan *choose_queries(Arena *scratch, const Run *run, const Findings *findings) {
    size_t count = names_count(&run->queries);
    QuerySpan *queries = ARENA_NEW(scratch, QuerySpan, count);
    Keyed *longest = ARENA_NEW(scratch, Keyed, count);
    if (!queries || !longest)
        return NULL;
    for (const RunJob *job = run->jobs.items; job < run->jobs.items + run->jobs.count; job++) {
        QuerySpan *query = &queries[job->query];
        query->start_ns = query->end_ns ? MIN(query->start_ns, job->submit_ns) : job->submit_ns;
        query->end_ns = MAX(query->end_ns, job->end_ns);
    }
    for (uint32_t i = 0; i < count; i++)
        longest[i] = (Keyed){queries[i].start_ns - queries[i].end_ns, i};
    sort_keyed(scratch, longest, count);
    for (size_t i = 0; i < MIN(count, MOST_QUERIES); i++)
        queries[longest[i].id].is_listed = true;
    for (size_t i = 0; i < findings->count; i++) {
        const Stage *stage = findings->items[i].stage;
        if (stage)
            queries[run->operators.items[stage->op].query].has_finding = true;
    }
    for (uint32_t op = 0; op < run->operators.count; op++) {
        QuerySpan *query = &queries[run->operators.items[op].query];
        if (run->operators.items[op].nodes && (query->is_listed || query->has_finding))
            ARRAY_PUSH(scratch, query->operators, op);
    }
    return queries;
}

bool query_plans_write_json(JsonWriter *json, const Run *run, const Findings *findings) {
    Arena scratch = {0};
    const QuerySpan *queries = choose_queries(&scratch, run, findings);
    json_open_array(json, "jobs");
    for (const RunJob *job = run->jobs.items; job < run->jobs.items + run->jobs.count; job++) {
        json_integer(json, NULL, (job->submit_ns - run->start_ns) / NS_PER_MS);
        json_integer(json, NULL, (job->end_ns - job->submit_ns) / NS_PER_MS);
    }
    json_close_array(json);
    json_integer(json, "query_count", (int64_t)names_count(&run->queries));
    json_open_array(json, "queries");
    size_t nodes = 0;
    for (uint32_t i = 0; queries && i < names_count(&run->queries); i++) {
        const QuerySpan *query = &queries[i];
        if (!query->end_ns || !(query->is_listed || query->has_finding))
            continue;
        json_open_object(json, NULL);
        json_string(json, "name", names_text(&run->queries, i));
        json_number(json, "start_s", seconds_of(query->start_ns - run->start_ns));
        json_number(json, "end_s", seconds_of(query->end_ns - run->start_ns));
        if (nodes < MOST_NODES || query->has_finding)
            nodes += write_plan(json, run, findings, query, &scratch);
        json_close_object(json);
    }
    json_close_array(json);
    bool has_memory = !scratch.exhausted;
    arena_free(&scratch);
    return has_memory;
}
