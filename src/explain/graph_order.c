/* Puts the vertices in an order in which every edge leads forward.
 *
 * Time does that for all but messages that take no time. Those are ordered by Tarjan's algorithm,
 * and vertices that they join in a cycle become one.
 */
#include "base/sort.h"
#include "explain/graph.h"

typedef struct {
    uint32_t vertex, visit;
} Step;

typedef struct {
    Arena *scratch;
    uint32_t *next_target, *last_target, *targets; /* the instant messages from each vertex */
    uint32_t *lowest_visit;                        /* 0: not visited; NO_ID: finished */
    uint32_t *groups;
    uint32_t visits, group_count;
    ARRAY(Step) path;
    IdArray unfinished;
} Search;

static void enter(Search *search, uint32_t vertex) {
    search->lowest_visit[vertex] = ++search->visits;
    ARRAY_PUSH(search->scratch, search->path, (Step){vertex, search->visits});
    ARRAY_PUSH(search->scratch, search->unfinished, vertex);
}

static void leave(Search *search) {
    Step step = search->path.items[--search->path.count];
    if (search->lowest_visit[step.vertex] != step.visit)
        return;
    uint32_t member;
    do {
        member = search->unfinished.items[--search->unfinished.count];
        search->lowest_visit[member] = NO_ID;
        search->groups[member] = search->group_count;
    } while (member != step.vertex);
    search->group_count++;
}

static void search_from(Search *search, uint32_t root) {
    enter(search, root);
    while (search->path.count && !search->scratch->exhausted) {
        uint32_t vertex = ARRAY_LAST(search->path).vertex;
        if (search->next_target[vertex] == search->last_target[vertex]) {
            leave(search);
            continue;
        }
        uint32_t target = search->targets[search->next_target[vertex]];
        if (!search->lowest_visit[target]) {
            enter(search, target);
            continue;
        }
        search->lowest_visit[vertex] =
            MIN(search->lowest_visit[vertex], search->lowest_visit[target]);
        search->next_target[vertex]++;
    }
}

static void list_targets(Search *search, const Graph *graph) {
    for (size_t i = 0; i < graph->edges.count; i++)
        search->last_target[graph->edges.items[i].from] += !graph->edges.items[i].piece_count;
    uint32_t first = 0;
    for (size_t vertex = 0; vertex < graph->vertex_ns.count; vertex++) {
        search->next_target[vertex] = first;
        first += search->last_target[vertex];
        search->last_target[vertex] = search->next_target[vertex];
    }
    for (size_t i = 0; i < graph->edges.count; i++)
        if (!graph->edges.items[i].piece_count)
            search->targets[search->last_target[graph->edges.items[i].from]++] =
                graph->edges.items[i].to;
}

/* Gives each vertex a group, such that instant messages lead to the same group or a higher one.
 * Returns the number of groups, or NO_ID if memory runs out. */
static uint32_t group_vertices(const Graph *graph, uint32_t *groups) {
    uint32_t vertices = (uint32_t)graph->vertex_ns.count;
    size_t instant_messages = 0;
    for (size_t i = 0; i < graph->edges.count; i++)
        instant_messages += !graph->edges.items[i].piece_count;
    for (uint32_t vertex = 0; vertex < vertices; vertex++)
        groups[vertex] = vertex;
    if (!instant_messages)
        return vertices;
    Arena scratch = {0};
    Search search = {.scratch = &scratch, .groups = groups};
    search.next_target = ARENA_NEW(&scratch, uint32_t, vertices);
    search.last_target = ARENA_NEW(&scratch, uint32_t, vertices);
    search.targets = ARENA_NEW(&scratch, uint32_t, instant_messages);
    search.lowest_visit = ARENA_NEW(&scratch, uint32_t, vertices);
    if (!scratch.exhausted)
        list_targets(&search, graph);
    for (uint32_t vertex = vertices; vertex-- > 0 && !scratch.exhausted;)
        if (!search.lowest_visit[vertex])
            search_from(&search, vertex);
    /* The search finishes a group after every group that it leads to. */
    for (uint32_t vertex = 0; vertex < vertices; vertex++)
        groups[vertex] = search.group_count - 1 - groups[vertex];
    uint32_t count = scratch.exhausted ? NO_ID : search.group_count;
    arena_free(&scratch);
    return count;
}

/* Sorts vertex_ns, and leaves each old vertex's new number in `numbers`. */
static bool number_vertices(Arena *scratch, Graph *graph, uint32_t *numbers) {
    size_t vertices = graph->vertex_ns.count;
    uint32_t groups = group_vertices(graph, numbers);
    if (groups == NO_ID)
        return false;
    Keyed *order = ARENA_NEW(scratch, Keyed, groups);
    uint32_t *ranks = ARENA_NEW(scratch, uint32_t, groups);
    if (scratch->exhausted)
        return false;
    for (size_t vertex = 0; vertex < vertices; vertex++)
        order[numbers[vertex]] = (Keyed){graph->vertex_ns.items[vertex], numbers[vertex]};
    if (!sort_keyed(scratch, order, groups))
        return false;
    for (uint32_t rank = 0; rank < groups; rank++) {
        ranks[order[rank].id] = rank;
        graph->vertex_ns.items[rank] = order[rank].key;
    }
    graph->vertex_ns.count = groups;
    for (size_t vertex = 0; vertex < vertices; vertex++)
        numbers[vertex] = ranks[numbers[vertex]];
    arena_release(scratch, order);
    arena_release(scratch, ranks);
    return true;
}

static bool sort_edges(Arena *arena, Arena *scratch, Graph *graph, const uint32_t *numbers) {
    uint32_t *places = ARENA_NEW(scratch, uint32_t, graph->vertex_ns.count + 1);
    Edge *sorted = ARENA_NEW(arena, Edge, graph->edges.count);
    if (!places || !sorted)
        return false;
    Edge *edges = graph->edges.items;
    for (size_t i = 0; i < graph->edges.count; i++) {
        edges[i].from = numbers[edges[i].from];
        edges[i].to = numbers[edges[i].to];
        places[edges[i].to + 1] += edges[i].from != edges[i].to;
    }
    for (size_t vertex = 0; vertex < graph->vertex_ns.count; vertex++)
        places[vertex + 1] += places[vertex];
    for (size_t i = 0; i < graph->edges.count; i++) {
        if (i + PREFETCH_AHEAD < graph->edges.count) {
            PREFETCH(&places[edges[i + PREFETCH_AHEAD].to]);
            PREFETCH(&sorted[places[edges[i + PREFETCH_AHEAD / 2].to]]);
        }
        if (edges[i].from != edges[i].to)
            sorted[places[edges[i].to]++] = edges[i];
    }
    arena_release(arena, edges);
    graph->edges.items = sorted;
    graph->edges.count = graph->edges.capacity = places[graph->vertex_ns.count];
    return true;
}

bool graph_put_in_order(Arena *arena, Graph *graph) {
    Arena scratch = {0};
    uint32_t *numbers = ARENA_NEW(&scratch, uint32_t, graph->vertex_ns.count);
    bool ordered = numbers && number_vertices(&scratch, graph, numbers) &&
                   sort_edges(arena, &scratch, graph, numbers);
    arena_free(&scratch);
    return ordered;
}
