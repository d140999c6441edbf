/* One topology, from the pages of Storm's REST API.
 *
 * An executor counts and times one tuple in twenty, and sends its figures every minute with its
 * uptime. The API gives counts and mean latencies, since the start and over the last ten minutes.
 */
#include "base/limits.h"
#include "engines/storm/storm.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

static const double RECENT_S = 600, DEFAULT_SAMPLE_RATE = 0.05;
/* A mean latency is rounded to a microsecond. The difference of two sums is believed while that can
 * move it by no more than a twentieth, which for a tuple of 1 ms is for about an hour. */
static const double LATENCY_ERROR_S = 0.5e-6, MOST_ROUNDING = 0.05;
/* A tuple that is acked this much later than its call has ended was handed on. */
static const double LATE_ACK_FACTOR = 2, LATE_ACK_MS = 1;

typedef struct {
    Rest *rest;
    const char *path; /* of the topology */
    Arena *arena, scratch;
    const ComponentGraph *earlier;
    ComponentGraph *graph;
    bool has_restarts;
} TopologyReader;

/* "[5-8]" has 4. */
static double first_task(const char *executor) {
    return *executor == '[' ? strtod(executor + 1, NULL) : 0;
}

static double task_count(const char *executor) {
    const char *dash = strchr(executor, '-');
    return dash ? strtod(dash + 1, NULL) - first_task(executor) + 1 : 0;
}

static int by_first_task(const void *first, const void *second) {
    const ComponentInstance *a = first, *b = second;
    return COMPARE(first_task(a->id), first_task(b->id));
}

static Tally tally_of(const JsonNode *executor, double span_s, bool is_bolt) {
    double executed = is_bolt ? node_amount(executor, "executed") : 0;
    double latency_s = executed > 0 ? node_amount(executor, "executeLatency") / 1000 : 0;
    return (Tally){span_s, executed, node_amount(executor, "emitted"),
                   is_bolt ? executed * latency_s : NAN};
}

/* `mark` is the busy time as Storm tells it. */
static void carry_on(const ComponentInstance *before, Tally recent, ComponentInstance *now) {
    Tally *total = &now->total;
    double span_s = total->span_s - before->total.span_s;
    double records = total->records_in - before->total.records_in;
    double usual_s = records > 0 ? records * recent.busy_s / MAX(recent.records_in, 1) : 0;
    bool is_exact = 2 * total->records_in * LATENCY_ERROR_S <= MOST_ROUNDING * usual_s;
    total->busy_s = before->total.busy_s + (is_exact ? MAX(now->mark - before->mark, 0) : usual_s);
    now->out_per_s =
        span_s > 0 ? (total->records_out - before->total.records_out) / span_s : before->out_per_s;
}

static const JsonNode *find_executor(const JsonNode *executors, const char *id, size_t guess) {
    for (size_t i = 0; node_child(executors, i); i++) {
        const JsonNode *one = node_child(executors, (guess + i) % executors->count);
        if (strcmp(node_text(one, "id"), id) == 0)
            return one;
    }
    return NULL;
}

static bool read_executors(TopologyReader *reader, const JsonNode *all_time, const JsonNode *lately,
                           bool is_bolt, Component *component, Error *error) {
    Arena *arena = reader->arena;
    const Component *earlier = graph_find(reader->earlier, component->name);
    double tasks = 0;
    FOR_EACH_CHILD(executor, node_member(all_time, "executorStats")) {
        size_t index = component->instances.count;
        const char *id = node_text(executor, "id");
        const JsonNode *same = find_executor(node_member(lately, "executorStats"), id, index);
        if (!same)
            continue;
        double uptime_s = node_amount(executor, "uptimeSeconds");
        Tally recent = tally_of(same, fmin(node_amount(same, "uptimeSeconds"), RECENT_S), is_bolt);
        ComponentInstance now = {arena_copy(arena, slice_of(id)),
                                 arena_printf(arena, "%s:%.0f", node_text(executor, "host"),
                                              node_number(executor, "port")),
                                 tally_of(executor, uptime_s, is_bolt),
                                 .out_per_s = recent.records_out / MAX(recent.span_s, 1)};
        if (isnan(uptime_s + now.total.records_in + now.total.records_out + recent.records_in +
                  recent.records_out + (is_bolt ? now.total.busy_s + recent.busy_s : 0)))
            return error_set(error, "executor %s lacks an uptime, a count or a latency", id);
        now.mark = now.total.busy_s;
        const ComponentInstance *before = component_find(earlier, id, index);
        if (before && before->total.span_s <= uptime_s && strcmp(before->place, now.place) == 0)
            carry_on(before, recent, &now);
        else
            reader->has_restarts |= before != NULL;
        ARRAY_PUSH(arena, now.recent, recent);
        ARRAY_PUSH(arena, component->instances, now);
        tasks += task_count(id);
    }
    if (component->instances.count)
        qsort(component->instances.items, component->instances.count, sizeof(ComponentInstance),
              by_first_task);
    /* An executor that has not reported yet is in no list. */
    reader->graph->outline.is_whole &= tasks > 0 && tasks == component->tasks;
    return true;
}

/* Only a topology with ackers shows whether a bolt is done with a tuple when `execute` is. */
static Strain strain_of(const JsonNode *lately) {
    Strain strain = {0};
    FOR_EACH_CHILD(input, node_member(lately, "inputStats")) {
        double acked = node_amount(input, "acked");
        strain.counts_callbacks |= acked > 0;
        if (node_amount(input, "processLatency") >
            LATE_ACK_FACTOR * node_amount(input, "executeLatency") + LATE_ACK_MS)
            strain.callbacks_per_s += known_or(acked, 0) / RECENT_S;
    }
    return strain;
}

/* Tuples go to tasks, so an executor's part of those that go to all shrinks like any other load. */
static Subscription subscription_of(Arena *arena, const JsonNode *input, uint32_t tasks) {
    const char *grouping = node_text(input, ":grouping");
    Subscription made = {arena_copy(arena, slice_of(node_text(input, ":component"))),
                         arena_copy(arena, slice_of(node_text(input, ":stream"))),
                         PARTITIONING_REBALANCE, 1};
    if (strcmp(grouping, "fields") == 0)
        made.partitioning = PARTITIONING_HASH;
    else if (strcmp(grouping, "all") == 0)
        made.copies = tasks;
    else if (strcmp(grouping, "shuffle") != 0 && strcmp(grouping, "none") != 0)
        made.partitioning = PARTITIONING_CUSTOM;
    /* That one never leaves a worker that has a task, however full the task is. */
    if (made.partitioning == PARTITIONING_CUSTOM && strcmp(grouping, "local_or_shuffle") != 0)
        made.copies = NAN;
    return made;
}

/* The components' own pages count only the tasks that have reported. */
static uint32_t assigned_tasks(const JsonNode *page, const char *name) {
    double tasks = 0;
    FOR_EACH_CHILD(worker, node_member(page, "workers")) {
        tasks += known_or(node_amount(node_member(worker, "componentNumTasks"), name), 0);
    }
    return (uint32_t)MIN(tasks, LIMIT_WORKERS);
}

static bool read_component(TopologyReader *reader, const JsonNode *page, const JsonNode *node,
                           Error *error) {
    Arena *arena = reader->arena, *scratch = &reader->scratch;
    Component *component = graph_component(arena, reader->graph, node->key);
    if (!component)
        return error_no_memory(error);
    component->tasks = assigned_tasks(page, node->key);
    FOR_EACH_CHILD(input, node_member(node, ":inputs")) {
        ARRAY_PUSH(arena, component->inputs, subscription_of(arena, input, component->tasks));
    }
    const char *path =
        arena_printf(scratch, "%s/component/%s", reader->path, url_escaped(scratch, node->key));
    const JsonNode *all_time = rest_get(reader->rest, scratch, error, "%s?window=:all-time", path);
    const JsonNode *lately =
        all_time ? rest_get(reader->rest, scratch, error, "%s?window=%.0f", path, RECENT_S) : NULL;
    if (!lately)
        return false;
    FOR_EACH_CHILD(output, node_member(lately, "outputStats")) {
        component_count_output(arena, component, node_text(output, "stream"),
                               known_or(node_amount(output, "emitted"), 0));
    }
    component->strain = strain_of(lately);
    return read_executors(reader, all_time, lately, strcmp(node_text(node, ":type"), "bolt") == 0,
                          component, error) ||
           error_prefix(error, "%s%s", reader->rest->connection.name, path);
}

/* To tell a lag, the UI starts a JVM for each spout, so it is asked once in each refresh. A UI that
 * cannot tell it is no reason to go without the rest. */
static void read_lag(TopologyReader *reader) {
    ComponentGraph *graph = reader->graph;
    bool is_fresh = false;
    for (size_t i = 0; i < graph->components.count; i++) {
        Component *now = &graph->components.items[i];
        const Component *before = graph_find(reader->earlier, now->name);
        if (before &&
            graph->outline.time_s - before->intake.age_s < 0.9 * graph->outline.refresh_s) {
            now->intake = before->intake;
            now->head = before->head;
            now->partitions = before->partitions;
            is_fresh = true;
        }
    }
    if (!is_fresh)
        storm_read_lag(
            rest_get(reader->rest, &reader->scratch, &(Error){0}, "%s/lag", reader->path),
            reader->earlier, graph);
}

static uint32_t run_of(const TopologyReader *reader) {
    const ComponentGraph *graph = reader->graph;
    bool is_new = !reader->earlier || reader->has_restarts;
    uint64_t digest = is_new ? 0 : reader->earlier->outline.run;
    for (size_t c = 0; is_new && c < graph->components.count; c++) {
        const Component *component = &graph->components.items[c];
        for (size_t i = 0; i < component->instances.count; i++) {
            const char *place = component->instances.items[i].place;
            digest = XXH3_64bits_withSeed(place, strlen(place), digest);
        }
    }
    return (uint32_t)digest + (reader->earlier && is_new ? reader->earlier->outline.run + 1 : 0);
}

static int by_key(const void *first, const void *second) {
    return strcmp(((const JsonNode *)first)->key, ((const JsonNode *)second)->key);
}

static bool read_topology(TopologyReader *reader, Error *error) {
    Rest *rest = reader->rest;
    Arena *scratch = &reader->scratch;
    Snapshot *outline = &reader->graph->outline;
    const JsonNode *page = rest_get(rest, scratch, error, "%s?window=%.0f", reader->path, RECENT_S);
    const JsonNode *nodes =
        page ? rest_get(rest, scratch, error, "%s/visualization", reader->path) : NULL;
    if (!nodes)
        return false;
    if (!*node_text(page, "status") || nodes->kind != NODE_OBJECT)
        return error_set(error, "%s%s: is not a topology's page", rest->connection.name,
                         reader->path);
    const JsonNode *configuration = node_member(page, "configuration"),
                   *workers = node_member(page, "workers");
    double refresh_s = node_amount(configuration, "executor.metrics.frequency.secs");
    double sample_rate = node_amount(configuration, "topology.stats.sample.rate");
    outline->vocabulary = &storm_vocabulary;
    outline->job_name = arena_copy(reader->arena, slice_of(node_text(page, "name")));
    outline->state = storm_job_state(node_text(page, "status"));
    outline->refresh_s = MIN(positive_or(refresh_s, storm_collector.refresh_s), RECENT_S);
    outline->sample_rate = MIN(positive_or(sample_rate, DEFAULT_SAMPLE_RATE), 1);
    outline->cluster.workers = node_child(workers, 0) ? workers->count : 0;
    outline->is_whole = nodes->count > 0;
    /* They come in the order of a hash table. */
    JsonNode *sorted = array_copy(scratch, nodes->children, nodes->count, sizeof(JsonNode));
    if (!sorted)
        return error_no_memory(error);
    qsort(sorted, nodes->count, sizeof(JsonNode), by_key);
    for (size_t i = 0; i < nodes->count; i++)
        if (!read_component(reader, page, &sorted[i], error))
            return false;
    read_lag(reader);
    outline->run = run_of(reader);
    return !scratch->exhausted || error_no_memory(error);
}

bool storm_read_topology(Rest *rest, const char *job_id, const ComponentGraph *earlier,
                         Arena *arena, ComponentGraph *graph, Error *error) {
    if (rest->version && (*rest->version == '0' || *rest->version == '1') &&
        rest->version[1] == '.')
        return error_set(error,
                         "%s: is Storm %s, whose latencies include back-pressure; weir takes "
                         "Storm 2.0 or later",
                         rest->connection.name, rest->version);
    TopologyReader reader = {rest, .arena = arena, .earlier = earlier, .graph = graph};
    reader.path = arena_printf(&reader.scratch, "%s%s", storm_collector.api->job_path,
                               url_escaped(&reader.scratch, job_id));
    bool read = read_topology(&reader, error);
    arena_free(&reader.scratch);
    return read;
}
