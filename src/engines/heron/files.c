/* The files that Heron's file sink writes in each container: metrics.json.metricsmgr-N.M. Each is
 * an array of records, and a record holds what one instance did since its last.
 *
 * They have no plan. A bolt counts its input by producer, which gives the edges but no groupings.
 */
#include "base/sort.h"
#include "base/units.h"
#include "engines/heron/heron.h"
#include "io/json_fault.h"
#include "io/text.h"

#include <math.h>

/* An instance that has missed so many reports is gone. */
static const double MOST_MISSED = 2.5;

typedef struct {
    double time_s;
    Tally tally;
} Report;

typedef struct {
    uint32_t component;
    const char *id, *host;
    ARRAY(Report) reports;
} Reporter;

typedef struct {
    Job *job;
    Arena arena;
    ComponentGraph graph;
    Names sources; /* COMPONENT/INSTANCE */
    ARRAY(Reporter) reporters;
} FileReader;

static bool sniff(Slice head) {
    head = slice_trim(head);
    return slice_take(&head, "[") && slice_starts_with(slice_trim(head), "{") &&
           slice_find(head, "\"source\"") && slice_find(head, "\"context\"") &&
           slice_find(head, "\"metrics\"") && slice_find(head, "\"__");
}

static void subscribe(Arena *arena, Component *bolt, Slice producer, Slice stream) {
    for (size_t i = 0; i < bolt->inputs.count; i++)
        if (slice_is(producer, bolt->inputs.items[i].component) &&
            slice_is(stream, bolt->inputs.items[i].stream))
            return;
    ARRAY_PUSH(arena, bolt->inputs,
               (Subscription){arena_copy(arena, producer), arena_copy(arena, stream),
                              PARTITIONING_CUSTOM, 1});
}

/* What a bolt takes is counted as /STREAM, and again as /PRODUCER/STREAM. */
static bool add_metric(Arena *arena, const JsonNode *metric, Component *component, Tally *tally,
                       Error *error) {
    Slice rest = slice_of(metric->key), name = slice_take_until(&rest, "/");
    bool is_executed = slice_is(name, "__execute-count"),
         is_emitted = slice_is(name, "__emit-count");
    if (!is_executed && !is_emitted && !slice_is(name, "__execute-time-ns"))
        return true;
    double value = amount_of_node(metric);
    if (isnan(value))
        return error_set(error, "%s is not a number of at least 0", metric->key);
    bool names_producer = slice_find(rest, "/") != NULL, is_own = !slice_starts_with(rest, "__");
    if (is_emitted && is_own) {
        tally->records_out += value;
        component_count_output(arena, component, rest.bytes, value);
    } else if (is_executed && is_own && names_producer) {
        Slice producer = slice_take_until(&rest, "/");
        subscribe(arena, component, producer, rest);
        tally->records_in += value;
    } else if (!is_executed && !is_emitted && !names_producer) {
        tally->busy_s += value / 1e9;
    }
    return true;
}

/* An instance sends the figures of its JVM and its gateway in records of their own. */
static bool is_of_its_task(const JsonNode *metrics) {
    FOR_EACH_CHILD(metric, metrics) {
        if (slice_starts_with(slice_of(metric->key), "__emit-count") ||
            slice_starts_with(slice_of(metric->key), "__execute-count") ||
            strcmp(metric->key, "__out-queue-full-count") == 0)
            return true;
    }
    return false;
}

static bool read_record(FileReader *reader, const JsonNode *record, Error *error) {
    Arena *arena = &reader->arena;
    const JsonNode *metrics = node_member(record, "metrics");
    Slice source = slice_of(node_text(record, "source")), host = slice_take_until(&source, "/");
    Report report = {.time_s = node_amount(record, "timestamp") / 1000};
    if (!metrics || metrics->kind != NODE_OBJECT || !(report.time_s < 1e11))
        return error_set(error, "has no \"metrics\" or no \"timestamp\"");
    if (report.time_s < 1e8)
        return error_set(error, "its \"timestamp\" is not in milliseconds since 1970");
    if (slice_starts_with(source, "__") || !is_of_its_task(metrics))
        return true;
    const char *slash = slice_find_last(source, "/");
    if (!slash)
        return error_set(error, "its \"source\" is not HOST:PORT/COMPONENT/INSTANCE");
    Component *component = graph_component(arena, &reader->graph,
                                           arena_copy(arena, slice_between(source.bytes, slash)));
    uint32_t id = names_intern(arena, &reader->sources, source);
    if (component && id == reader->reporters.count)
        ARRAY_PUSH(arena, reader->reporters,
                   (Reporter){.component = (uint32_t)(component - reader->graph.components.items),
                              .id = arena_copy(arena, slice_of(slash + 1)),
                              .host = arena_copy(arena, host)});
    if (!component || arena->exhausted)
        return error_no_memory(error);
    FOR_EACH_CHILD(metric, metrics) {
        if (!add_metric(arena, metric, component, &report.tally, error))
            return false;
    }
    return ARRAY_PUSH(arena, reader->reporters.items[id].reports, report) || error_no_memory(error);
}

/* The newest file has no closing bracket yet. A folder's other files are skipped. */
static bool read_part(FileReader *reader, Source *source, size_t part, Arena *scratch,
                      Error *error) {
    bool is_alone = source_part_count(source) == 1;
    const char *name = is_alone ? reader->job->source
                                : arena_printf(scratch, "%s/%s", reader->job->source,
                                               source_part_path(source, part));
    Slice text;
    if (!source_part_head(source, part, &text, error) || !text_decode(scratch, text, &text, error))
        return false;
    if (!is_alone && !sniff(text))
        return true;
    if (!text_read(scratch, source, part, &text, error))
        return false;
    const JsonNode *records = json_tree_parse(scratch, text);
    if (!records &&
        !(records = json_tree_parse(scratch, slice_of(arena_printf(scratch, "%s]", text.bytes)))))
        return scratch->exhausted ? error_no_memory(error) : json_refuse(name, text, text, error);
    if (records->kind != NODE_ARRAY)
        return error_set(error, "%s: is not an array of Heron's metrics records", name);
    for (uint32_t i = 0; i < records->count; i++)
        if (!read_record(reader, node_child(records, i), error))
            return error_prefix(error, "%s: record %u", name, i + 1);
    return true;
}

/* Sorts the reports, drops those that a copied file repeats, and adds the times between them. */
static void order_reports(Arena *arena, Reporter *reporter, IdArray *gaps_ms) {
    size_t count = reporter->reports.count;
    Keyed *order = ARENA_NEW(arena, Keyed, count);
    const Report *listed = array_copy(arena, reporter->reports.items, count, sizeof(Report));
    for (uint32_t i = 0; !arena->exhausted && i < count; i++)
        order[i] = (Keyed){llround(listed[i].time_s * 1000), i};
    if (arena->exhausted || !sort_keyed(arena, order, count))
        return;
    reporter->reports.count = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t gap_ms = i ? order[i].key - order[i - 1].key : -1;
        if (gap_ms > 0)
            ARRAY_PUSH(arena, *gaps_ms, (uint32_t)MIN(gap_ms, UINT32_MAX));
        if (gap_ms)
            reporter->reports.items[reporter->reports.count++] = listed[order[i].id];
    }
}

/* The median time between two reports, which is set in whole seconds. NaN if there are no two. */
static double export_interval_s(Arena *arena, FileReader *reader) {
    IdArray gaps_ms = {0};
    for (size_t i = 0; i < reader->reporters.count; i++)
        order_reports(arena, &reader->reporters.items[i], &gaps_ms);
    Keyed *order = ARENA_NEW(arena, Keyed, gaps_ms.count);
    for (uint32_t i = 0; order && i < gaps_ms.count; i++)
        order[i] = (Keyed){gaps_ms.items[i], i};
    if (!gaps_ms.count || !order || !sort_keyed(arena, order, gaps_ms.count))
        return NAN;
    int64_t median_ms = order[gaps_ms.count / 2].key;
    return MAX(round((double)median_ms / 1000), 1);
}

/* A busy instance reports late. Any other long gap is a file that is missing. */
static double span_of(const Reporter *reporter, size_t index, double interval_s) {
    const Report *report = &reporter->reports.items[index];
    double gap_s = index ? report->time_s - report[-1].time_s : interval_s;
    return gap_s < 1.75 * interval_s ? gap_s : CLAMP(report->tally.busy_s, interval_s, gap_s);
}

/* Keeps the instances that still report, and their reports since the last other one did. */
static void add_instances(FileReader *reader, double interval_s) {
    Arena *arena = &reader->arena;
    Snapshot *outline = &reader->graph.outline;
    double changed_s = 0;
    for (size_t i = 0; i < reader->reporters.count; i++)
        outline->time_s =
            MAX(outline->time_s, ARRAY_LAST(reader->reporters.items[i].reports).time_s);
    double alive_s = outline->time_s - MOST_MISSED * interval_s;
    for (size_t i = 0; i < reader->reporters.count; i++) {
        double last_s = ARRAY_LAST(reader->reporters.items[i].reports).time_s;
        changed_s = last_s < alive_s ? MAX(changed_s, last_s + interval_s) : changed_s;
    }
    Names hosts = {0};
    for (size_t i = 0; i < reader->reporters.count; i++) {
        const Reporter *reporter = &reader->reporters.items[i];
        Component *component = &reader->graph.components.items[reporter->component];
        ComponentInstance instance = {.id = reporter->id, .place = reporter->host};
        if (ARRAY_LAST(reporter->reports).time_s < alive_s)
            continue;
        for (size_t r = 0; r < reporter->reports.count; r++) {
            Tally tally = reporter->reports.items[r].tally;
            tally.span_s = span_of(reporter, r, interval_s);
            tally.busy_s = component->inputs.count ? tally.busy_s : NAN;
            if (reporter->reports.items[r].time_s > changed_s)
                ARRAY_PUSH(arena, instance.recent, tally);
        }
        names_intern(arena, &hosts, slice_of(reporter->host));
        ARRAY_PUSH(arena, component->instances, instance);
    }
    outline->cluster.workers = (double)names_count(&hosts);
    outline->refresh_s = interval_s;
}

/* An instance's id ends in its task's number, and those count from 1. */
static bool check_whole(FileReader *reader, Error *error) {
    const ComponentGraph *graph = &reader->graph;
    Job *job = reader->job;
    double last_task = 0, count = 0;
    for (size_t c = 0; c < graph->components.count; c++) {
        const Component *component = &graph->components.items[c];
        if (!component->instances.count)
            return error_set(error,
                             "%s: the reports of \"%s\" end before the others do; give the "
                             "files of all containers, of one time",
                             job->source, component->name);
        for (size_t i = 0; i < component->inputs.count; i++)
            if (!graph_find(graph, component->inputs.items[i].component))
                return error_set(error,
                                 "%s: has no metrics of \"%s\", which feeds \"%s\"; give a folder "
                                 "with the files of all containers",
                                 job->source, component->inputs.items[i].component,
                                 component->name);
        count += (double)component->instances.count;
        for (size_t i = 0; i < component->instances.count; i++) {
            const char *task = strrchr(component->instances.items[i].id, '_');
            last_task = fmax(last_task, task ? number_of_text(task + 1) : 0);
        }
    }
    if (last_task > count)
        warnings_add_caveat(&job->arena, &job->warnings,
                            "the files have %.0f instances, but the tasks go up to %.0f, so a "
                            "container's files may be missing",
                            count, last_task);
    return true;
}

static bool finish(FileReader *reader, Error *error) {
    Job *job = reader->job;
    if (!reader->reporters.count)
        return error_set(error, "%s: holds no metrics of a spout or a bolt", job->source);
    double interval_s = export_interval_s(&reader->arena, reader);
    if (isnan(interval_s))
        warnings_add(&job->arena, &job->warnings,
                     "each instance has one report, which is taken to cover the default of %s",
                     seconds_text(heron_collector.refresh_s).text);
    add_instances(reader, known_or(interval_s, heron_collector.refresh_s));
    if (reader->arena.exhausted || !(job->samples = ARENA_NEW(&job->arena, Samples, 1)))
        return error_no_memory(error);
    job->samples->engine = heron_vocabulary.engine;
    if (!check_whole(reader, error) ||
        !graph_past(&job->arena, &reader->graph, job->samples, error))
        return false;
    if (!job->samples->snapshots.count)
        return error_set(error, "%s: has no report since its instances last changed", job->source);
    job->flow = topology_flow(&job->arena, &job->samples->snapshots.items[0].topology, error);
    return job->flow != NULL;
}

static bool read_files(Source *source, const ReadOptions *options, Job *job, Error *error) {
    (void)options;
    FileReader reader = {job, .graph.outline = snapshot_blank(0)};
    reader.graph.outline.state = JOB_RUNNING;
    bool read = true;
    for (size_t part = 0; read && part < source_part_count(source); part++) {
        Arena scratch = {0};
        read = read_part(&reader, source, part, &scratch, error);
        arena_free(&scratch);
    }
    read = read && finish(&reader, error);
    arena_free(&reader.arena);
    return read;
}

const Format heron_format = {.name = "heron",
                             .sniff = sniff,
                             .read = read_files,
                             .takes_many_parts = true,
                             .part_name = "metrics.json.metricsmgr"};
