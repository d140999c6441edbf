/* One topology, from the Tracker's plans and timelines.
 *
 * An instance sends what it did every minute, and the topology's manager adds that to the bucket
 * that is open when it arrives. So a bucket may hold two reports, or none. The instance's uptime
 * tells which. Of the times, a stock manager keeps only the mean latency of `execute`.
 */
#include "base/sort.h"
#include "engines/heron/heron.h"

#include <math.h>
#include <xxhash.h>

#define UPTIME "__jvm-uptime-secs"

static const double PAST_S = 660, CLOCK_SKEW_S = 3600;
/* Each metric dates its own buckets, and an uptime is in whole seconds. */
static const double SAME_BUCKET_S = 1.5;

typedef struct {
    Rest *rest;
    const char *query; /* that names the topology */
    Arena *arena, scratch;
    const ComponentGraph *earlier; /* of the same run, or NULL */
    ComponentGraph *graph;
    double changed_s; /* the last bucket with an instance that is no longer in the plan */
} TopologyReader;

typedef struct {
    const JsonNode *timeline;
    Texts executed; /* the streams that a bolt takes */
    bool is_bolt;
} ComponentMetrics;

/* A bucket without reports has no mean. */
static double value_at(const JsonNode *timeline, const char *metric, const char *instance,
                       double start_s) {
    const JsonNode *buckets = node_member(node_member(timeline, metric), instance), *nearest = NULL;
    double least_s = SAME_BUCKET_S;
    FOR_EACH_CHILD(bucket, buckets && buckets->kind == NODE_OBJECT ? buckets : NULL) {
        double off_s = fabs(number_of_text(bucket->key) - start_s);
        if (off_s < least_s) {
            least_s = off_s;
            nearest = bucket;
        }
    }
    return known_or(amount_of_node(nearest), 0);
}

static Tally tally_at(TopologyReader *reader, const ComponentMetrics *metrics, Component *component,
                      const char *id, double start_s) {
    Arena *scratch = &reader->scratch;
    Tally tally = {.busy_s = metrics->is_bolt ? 0 : NAN};
    for (size_t i = 0; i < metrics->executed.count; i++) {
        const char *stream = metrics->executed.items[i];
        double count = value_at(metrics->timeline,
                                arena_printf(scratch, "__execute-count/%s", stream), id, start_s);
        tally.records_in += strcmp(stream, "__tick") == 0 ? 0 : count;
        tally.busy_s +=
            count / 1e9 *
            value_at(metrics->timeline, arena_printf(scratch, "__execute-latency/%s", stream), id,
                     start_s);
    }
    for (size_t i = 0; i < component->outputs.count; i++) {
        OutputStream *stream = &component->outputs.items[i];
        double count = value_at(
            metrics->timeline, arena_printf(scratch, "__emit-count/%s", stream->name), id, start_s);
        stream->records += count;
        tally.records_out += count;
    }
    return tally;
}

/* The starts of its buckets, earliest first. */
static const Keyed *list_buckets(Arena *scratch, const JsonNode *uptimes, size_t *count) {
    ARRAY(Keyed) starts = {0};
    FOR_EACH_CHILD(bucket, uptimes && uptimes->kind == NODE_OBJECT ? uptimes : NULL) {
        double start_s = number_of_text(bucket->key);
        if (start_s >= 0 && start_s < 1e11)
            ARRAY_PUSH(scratch, starts, (Keyed){(int64_t)start_s, (uint32_t)starts.count});
    }
    *count = starts.count && sort_keyed(scratch, starts.items, starts.count) ? starts.count : 0;
    return starts.items;
}

/* `mark` is the start of the last bucket that is in the total, or that began before weir looked. */
static void read_instance(TopologyReader *reader, const ComponentMetrics *metrics,
                          Component *component, ComponentInstance *instance) {
    Snapshot *outline = &reader->graph->outline;
    size_t count, index = (size_t)(instance - component->instances.items);
    const Keyed *starts =
        list_buckets(&reader->scratch,
                     node_member(node_member(metrics->timeline, UPTIME), instance->id), &count);
    const ComponentInstance *before =
        component_find(graph_find(reader->earlier, component->name), instance->id, index);
    instance->total = before ? before->total : (Tally){.busy_s = metrics->is_bolt ? 0 : NAN};
    instance->mark = before && before->mark > 0 ? before->mark
                     : count                    ? (double)starts[count - 1].key
                                                : 0;
    double last_uptime_s = 0;
    /* The newest is still open. */
    for (size_t i = 0; i + 1 < count; i++) {
        double start_s = (double)starts[i].key, length_s = (double)starts[i + 1].key - start_s;
        double uptime_s = value_at(metrics->timeline, UPTIME, instance->id, start_s);
        if (uptime_s == 0 || length_s <= 0)
            continue;
        double span_s = uptime_s - last_uptime_s, whole_s = round(span_s / length_s) * length_s;
        bool continues = last_uptime_s > 0 && span_s > 0;
        last_uptime_s = uptime_s;
        if (!continues || start_s <= reader->changed_s + length_s) {
            instance->recent.count = 0;
            continue;
        }
        Tally tally = tally_at(reader, metrics, component, instance->id, start_s);
        tally.span_s = whole_s > 0 && fabs(whole_s - span_s) < SAME_BUCKET_S ? whole_s : span_s;
        ARRAY_PUSH(reader->arena, instance->recent, tally);
        outline->refresh_s = length_s;
        if (start_s > instance->mark) {
            instance->total = tally_sum(instance->total, tally);
            instance->mark = start_s;
        }
    }
    outline->is_whole &= count > 0;
}

static Partitioning partitioning_of(const char *grouping) {
    static const char *const names[PARTITIONING_COUNT] = {[PARTITIONING_REBALANCE] = "SHUFFLE",
                                                          [PARTITIONING_HASH] = "FIELDS",
                                                          [PARTITIONING_BROADCAST] = "ALL",
                                                          [PARTITIONING_SINGLE] = "LOWEST"};
    for (Partitioning kind = 0; kind < PARTITIONING_COUNT; kind++)
        if (names[kind] && strcmp(names[kind], grouping) == 0)
            return kind;
    return strcmp(grouping, "NONE") == 0 ? PARTITIONING_REBALANCE : PARTITIONING_CUSTOM;
}

static void add_once(Arena *arena, Texts *texts, const char *text) {
    for (size_t i = 0; i < texts->count; i++)
        if (strcmp(texts->items[i], text) == 0)
            return;
    ARRAY_PUSH(arena, *texts, text);
}

static bool read_metrics(TopologyReader *reader, const Component *component,
                         ComponentMetrics *metrics, Error *error) {
    Arena *scratch = &reader->scratch;
    if (metrics->is_bolt)
        add_once(scratch, &metrics->executed, "__tick");
    for (size_t i = 0; i < component->inputs.count; i++)
        add_once(scratch, &metrics->executed, component->inputs.items[i].stream);
    double now_s = reader->graph->outline.time_s;
    const char *path = arena_printf(
        scratch,
        "/topologies/"
        "metricstimeline?%s&component=%s&starttime=%.0f&endtime=%.0f&metricname=" UPTIME,
        reader->query, url_escaped(scratch, component->name), now_s - PAST_S, now_s + CLOCK_SKEW_S);
    for (size_t i = 0; i < metrics->executed.count; i++) {
        const char *stream = url_escaped(scratch, metrics->executed.items[i]);
        path = arena_printf(scratch,
                            "%s&metricname=__execute-count/%s&metricname=__execute-latency/%s",
                            path, stream, stream);
    }
    for (size_t i = 0; i < component->outputs.count; i++)
        path = arena_printf(scratch, "%s&metricname=__emit-count/%s", path,
                            url_escaped(scratch, component->outputs.items[i].name));
    const JsonNode *answer = tracker_get(reader->rest, scratch, path, error);
    metrics->timeline = node_member(answer, "timeline");
    FOR_EACH_CHILD(uptimes, node_member(metrics->timeline, UPTIME)) {
        if (!uptimes->key || component_find(component, uptimes->key, 0))
            continue;
        FOR_EACH_CHILD(bucket, uptimes) {
            if (bucket->key && amount_of_node(bucket) > 0)
                reader->changed_s = fmax(reader->changed_s, number_of_text(bucket->key));
        }
    }
    return answer != NULL;
}

/* Returns a digest of its instances. */
static uint64_t add_component(TopologyReader *reader, const JsonNode *logical, const JsonNode *ids,
                              const JsonNode *physical) {
    Arena *arena = reader->arena;
    Component *component = graph_component(arena, reader->graph, logical->key);
    uint64_t digest = 0;
    FOR_EACH_CHILD(input, component ? node_member(logical, "inputs") : NULL) {
        Partitioning partitioning = partitioning_of(node_text(input, "grouping"));
        ARRAY_PUSH(arena, component->inputs,
                   (Subscription){arena_copy(arena, slice_of(node_text(input, "component_name"))),
                                  arena_copy(arena, slice_of(node_text(input, "stream_name"))),
                                  partitioning, partitioning == PARTITIONING_CUSTOM ? NAN : 1});
    }
    FOR_EACH_CHILD(output, component ? node_member(logical, "outputs") : NULL) {
        component_count_output(arena, component, node_text(output, "stream_name"), 0);
    }
    FOR_EACH_CHILD(id, component ? ids : NULL) {
        if (id->kind != NODE_STRING)
            continue;
        const JsonNode *placed = node_member(node_member(physical, "instances"), id->text);
        const char *manager =
            node_text(placed, node_member(placed, "stmgrId") ? "stmgrId" : "stmgr_id");
        const char *host = node_text(node_member(node_member(physical, "stmgrs"), manager), "host");
        ARRAY_PUSH(arena, component->instances,
                   (ComponentInstance){.id = arena_copy(arena, slice_of(id->text)),
                                       .place = arena_printf(arena, "%s of %s", manager, host)});
        digest += XXH3_64bits(id->text, strlen(id->text));
    }
    return digest;
}

static const JsonNode *read_plan(TopologyReader *reader, const char *kind, Error *error) {
    const char *path = arena_printf(&reader->scratch, "/topologies/%splan?%s", kind, reader->query);
    const JsonNode *plan = tracker_get(reader->rest, &reader->scratch, path, error);
    const JsonNode *spouts = node_member(plan, "spouts"), *bolts = node_member(plan, "bolts");
    if (spouts && bolts && spouts->kind == NODE_OBJECT && bolts->kind == NODE_OBJECT)
        return plan;
    if (plan)
        error_set(error, "%s/topologies/%splan: lists no spouts and bolts",
                  reader->rest->connection.name, kind);
    return NULL;
}

static bool read_topology(TopologyReader *reader, Error *error) {
    ComponentGraph *graph = reader->graph;
    const JsonNode *logical = read_plan(reader, "logical", error);
    const JsonNode *physical = logical ? read_plan(reader, "physical", error) : NULL;
    if (!physical)
        return false;
    static const char *const kinds[] = {"spouts", "bolts"};
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        FOR_EACH_CHILD(node, node_member(logical, kinds[k])) {
            graph->outline.run += (uint32_t)add_component(
                reader, node, node_member(node_member(physical, kinds[k]), node->key), physical);
        }
    }
    if (reader->earlier && reader->earlier->outline.run != graph->outline.run)
        reader->earlier = NULL;
    const JsonNode *managers = node_member(physical, "stmgrs");
    size_t count = graph->components.count;
    graph->outline.cluster.workers = node_child(managers, 0) ? managers->count : 0;
    graph->outline.is_whole = count > 0;
    graph->outline.state = count ? JOB_RUNNING : JOB_UNSETTLED;
    ComponentMetrics *metrics = ARENA_NEW(&reader->scratch, ComponentMetrics, count);
    for (size_t c = 0; metrics && c < count; c++) {
        const Component *component = &graph->components.items[c];
        metrics[c].is_bolt = node_member(node_member(logical, "bolts"), component->name) != NULL;
        if (!read_metrics(reader, component, &metrics[c], error))
            return false;
    }
    for (size_t c = 0; metrics && c < count; c++) {
        Component *component = &graph->components.items[c];
        for (size_t i = 0; i < component->instances.count; i++)
            read_instance(reader, &metrics[c], component, &component->instances.items[i]);
    }
    return !reader->scratch.exhausted || error_no_memory(error);
}

bool heron_read_topology(Rest *rest, const char *job_id, const ComponentGraph *earlier,
                         Arena *arena, ComponentGraph *graph, Error *error) {
    const char *parts[HERON_ID_PARTS];
    if (!heron_split_id(arena, slice_of(job_id), parts))
        return error_set(error, "%s: \"%s\" is not CLUSTER/ROLE/ENVIRONMENT/NAME",
                         rest->connection.name, job_id);
    TopologyReader reader = {rest, .arena = arena, .earlier = earlier, .graph = graph};
    Arena *scratch = &reader.scratch;
    reader.query = arena_printf(
        scratch, "cluster=%s&role=%s&environ=%s&topology=%s",
        url_escaped(scratch, parts[HERON_CLUSTER]), url_escaped(scratch, parts[HERON_ROLE]),
        url_escaped(scratch, parts[HERON_ENVIRONMENT]), url_escaped(scratch, parts[HERON_NAME]));
    graph->outline.vocabulary = &heron_vocabulary;
    graph->outline.job_name = parts[HERON_NAME];
    graph->outline.refresh_s = heron_collector.refresh_s;
    bool read = read_topology(&reader, error);
    arena_free(scratch);
    return read;
}
