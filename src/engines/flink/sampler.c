#include "engines/flink/sampler.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/units.h"
#include "engines/flink/metrics.h"
#include "engines/flink/stack.h"

#include <math.h>

/* A dump stops the JVM while it searches the whole heap for locks. */
static const double LARGEST_HEAP_BYTES = 4.0 * (1 << 30);
/* Flink serves a flame graph for a minute before it makes the next. */
static const double FRESH_GRAPH_S = 70, GRAPH_POLL_S = 1;
static const double ENOUGH_SAMPLES = 100, SHORTEST_GAP_S = 0.05;

enum {
    DEEPEST_GRAPH = 1000,
    GRAPHS_ARE_OFF = -2
};

typedef struct {
    uint32_t vertex;
    const char *worker;
} Subtask;

typedef struct {
    FlinkRest *rest;
    const StackRequest *request;
    Arena *arena, scratch;
    Snapshot *snapshot;
    const char *job_path;
    double *counts; /* of samples, for each vertex */
    Names threads;  /* by their names up to the attempt */
    ARRAY(Subtask) subtasks;
    Names workers;
    int64_t end_ns;
    double paused_s;
} Sampler;

static void add_stack(Sampler *sampler, Arena *scratch, uint32_t v, Texts frames, double count) {
    Snapshot *snapshot = sampler->snapshot;
    StackCount stack =
        flink_read_stack(scratch, &snapshot->topology.vertices.items[v].chain, frames);
    stack.vertex = v;
    stack.count = count;
    sampler->counts[v] += count;
    stacks_add(sampler->arena, &snapshot->stacks, stack);
}

/* A node's value less its children's is the number of stacks that end in it. */
static void add_graph(Sampler *sampler, Arena *scratch, uint32_t v, const JsonNode *root) {
    typedef struct {
        const JsonNode *node;
        size_t depth;
    } Pending;
    ARRAY(Pending) pending = {0};
    const char **path = ARENA_NEW(scratch, const char *, DEEPEST_GRAPH);
    ARRAY_PUSH(scratch, pending, (Pending){root, 1});
    while (path && pending.count) {
        Pending at = pending.items[--pending.count];
        double count = node_number(at.node, "value");
        path[DEEPEST_GRAPH - at.depth] = node_text(at.node, "name");
        FOR_EACH_CHILD(child, at.depth < DEEPEST_GRAPH ? node_member(at.node, "children") : NULL) {
            count -= node_number(child, "value");
            ARRAY_PUSH(scratch, pending, (Pending){child, at.depth + 1});
        }
        if (count > 0 && count < 1e9 && at.depth > 1)
            add_stack(sampler, scratch, v,
                      (Texts){path + DEEPEST_GRAPH - at.depth, at.depth - 1, 0}, count);
    }
}

static const JsonNode *get_of_vertex(Sampler *sampler, Arena *arena, uint32_t v, const char *rest) {
    const char *id = url_escaped(arena, sampler->snapshot->topology.vertices.items[v].id);
    return flink_get(sampler->rest, arena, &(Error){0}, "%s/vertices/%s%s", sampler->job_path, id,
                     rest);
}

static bool has_time(const Sampler *sampler) {
    return clock_now_ns() < sampler->end_ns && !sampler->arena->exhausted &&
           !stop_is_raised(sampler->request->stop);
}

/* Asking starts one, which takes Flink 5 s. `asked_ms` is the date of the first answer. */
static bool read_graph(Sampler *sampler, uint32_t v, double *asked_ms) {
    Arena scratch = {0};
    const JsonNode *graph = get_of_vertex(sampler, &scratch, v, "/flamegraph?type=full");
    double end_ms = node_number(graph, "endTimestamp");
    *asked_ms = known_or(*asked_ms, end_ms);
    if (end_ms > 0 && (end_ms > *asked_ms || fabs(clock_wall_s() - end_ms / 1000) < FRESH_GRAPH_S))
        add_graph(sampler, &scratch, v, node_member(graph, "data"));
    arena_free(&scratch);
    return !isnan(end_ms) && end_ms != GRAPHS_ARE_OFF;
}

static void add_subtasks(Sampler *sampler, uint32_t v, bool is_legacy) {
    Arena *scratch = &sampler->scratch;
    const JsonNode *vertex = get_of_vertex(sampler, scratch, v, "");
    FOR_EACH_CHILD(subtask, node_member(vertex, "subtasks")) {
        const char *worker = node_text(subtask, "taskmanager-id");
        const char *thread =
            arena_printf(scratch, "%s %s%s (%.0f/%.0f)", worker,
                         is_legacy ? "Legacy Source Thread - " : "", node_text(vertex, "name"),
                         node_number(subtask, "subtask") + 1, node_number(vertex, "parallelism"));
        if (names_intern(scratch, &sampler->threads, slice_of(thread)) == sampler->subtasks.count)
            ARRAY_PUSH(scratch, sampler->subtasks, (Subtask){v, worker});
        names_intern(scratch, &sampler->workers, slice_of(worker));
    }
}

/* Two jobs may have tasks of one name, and nothing then tells whose thread is whose. */
static bool read_dump(Sampler *sampler, const char *worker, Error *error) {
    Arena scratch = {0};
    const JsonNode *dump = flink_get(sampler->rest, &scratch, error, "/taskmanagers/%s/thread-dump",
                                     url_escaped(&scratch, worker));
    const char **texts = ARENA_NEW(&scratch, const char *, sampler->subtasks.count);
    FOR_EACH_CHILD(thread, texts ? node_member(dump, "threadInfos") : NULL) {
        const char *name = arena_printf(&scratch, "%s %s", worker, node_text(thread, "threadName"));
        const char *attempt = strrchr(name, '#');
        uint32_t i = attempt ? names_find(&sampler->threads, slice_between(name, attempt)) : NO_ID;
        if (i < sampler->subtasks.count)
            texts[i] = texts[i] ? "" : node_text(thread, "stringifiedThreadInfo");
    }
    for (size_t i = 0; texts && i < sampler->subtasks.count; i++) {
        if (texts[i] && *texts[i])
            add_stack(sampler, &scratch, sampler->subtasks.items[i].vertex,
                      flink_frames(&scratch, slice_of(texts[i])), 1);
        else if (texts[i])
            sampler->snapshot->stacks_lack = "another task on its TaskManager has the same name";
    }
    arena_free(&scratch);
    return dump != NULL;
}

static bool is_heap_used(Slice name) {
    return slice_is(name, "Status.JVM.Memory.Heap.Used");
}

static const char *why_not_dump(Sampler *sampler) {
    static const char instead[] =
        "set rest.flamegraph.enabled: true, or give --thread-dumps always";
    ThreadDumps mode = sampler->rest->connection.options->thread_dumps;
    Metrics metrics = {0};
    if (mode == DUMPS_NEVER)
        return "thread dumps were not allowed";
    flink_read_metrics(sampler->rest, &sampler->scratch, "/taskmanagers/metrics", is_heap_used,
                       &metrics, &(Error){0});
    double bytes = metrics.values.count ? node_number(metrics.values.items[0], "max") : NAN;
    if (mode == DUMPS_ALWAYS || bytes <= LARGEST_HEAP_BYTES)
        return NULL;
    return arena_printf(sampler->arena, "a thread dump could stop a heap of %s for seconds; %s",
                        isnan(bytes) ? "unknown size" : bytes_text(bytes).text, instead);
}

static bool lacks_samples(const Sampler *sampler) {
    for (size_t i = 0; i < sampler->subtasks.count; i++)
        if (sampler->counts[sampler->subtasks.items[i].vertex] < ENOUGH_SAMPLES)
            return true;
    return false;
}

/* The gaps are random, or a source that emits once a second could always be seen asleep. */
static void take_dumps(Sampler *sampler) {
    const StackRequest *request = sampler->request;
    Random random = {(uint64_t)clock_now_ns()};
    if ((sampler->snapshot->stacks_lack = why_not_dump(sampler)))
        return;
    for (uint32_t turn = random_below(&random, 1 << 20);
         sampler->paused_s < request->pause_s && has_time(sampler) && lacks_samples(sampler);
         turn++) {
        Error error;
        int64_t start_ns = clock_now_ns();
        uint32_t worker = turn % (uint32_t)names_count(&sampler->workers);
        bool is_read = read_dump(sampler, names_text(&sampler->workers, worker), &error);
        double took_s = seconds_of(clock_now_ns() - start_ns);
        sampler->paused_s += took_s;
        if (!is_read) {
            sampler->snapshot->stacks_lack = arena_copy(sampler->arena, slice_of(error.message));
            return;
        }
        double gap_s = MAX(took_s * (request->span_s / request->pause_s - 1), SHORTEST_GAP_S);
        clock_sleep_ns(MIN((int64_t)(2 * gap_s * random_fraction(&random) * NS_PER_S),
                           MAX(sampler->end_ns - clock_now_ns(), 0)));
    }
}

static void await_graphs(Sampler *sampler, IdArray awaited, double *asked_ms) {
    for (bool waits = true; waits;) {
        waits = false;
        for (size_t i = 0; i < awaited.count; i++) {
            uint32_t v = awaited.items[i];
            waits |= sampler->counts[v] == 0 && read_graph(sampler, v, &asked_ms[v]) &&
                     sampler->counts[v] == 0;
        }
        if ((waits &= has_time(sampler)))
            clock_sleep_ns((int64_t)(GRAPH_POLL_S * NS_PER_S));
    }
}

double flink_sample_stacks(Connection *connection, const StackRequest *request, Arena *arena,
                           Snapshot *snapshot) {
    Sampler sampler = {flink_rest(connection), request, arena, .snapshot = snapshot,
                       .end_ns = clock_now_ns() + (int64_t)(request->span_s * NS_PER_S)};
    Arena *scratch = &sampler.scratch;
    const Topology *topology = &snapshot->topology;
    sampler.job_path = arena_printf(scratch, "/jobs/%s", url_escaped(scratch, snapshot->job_id));
    sampler.counts = ARENA_NEW(scratch, double, topology->vertices.count);
    double *asked_ms = ARENA_NEW(scratch, double, topology->vertices.count);
    IdArray awaited = {0};
    for (size_t i = 0; !scratch->exhausted && i < request->vertices.count; i++) {
        uint32_t v = request->vertices.items[i];
        /* A flame graph leaves out the thread in which a legacy source runs. */
        bool is_legacy =
            request->window->rates[v].instances && isnan(request->window->rates[v].peak_busy);
        asked_ms[v] = NAN;
        if (!is_legacy && read_graph(&sampler, v, &asked_ms[v]))
            ARRAY_PUSH(scratch, awaited, v);
        else
            add_subtasks(&sampler, v, is_legacy);
    }
    if (sampler.subtasks.count && !scratch->exhausted)
        take_dumps(&sampler);
    await_graphs(&sampler, awaited, asked_ms);
    arena->exhausted |= scratch->exhausted;
    arena_free(scratch);
    return sampler.paused_s;
}
