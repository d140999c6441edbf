/* Names for queries and stages, as their author would know them. */
#include "read/spark/log.h"

#include "base/sort.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_DESCRIPTION = 60,
    MOST_STEPS = 5
};

/* One short line, cut between characters. */
static const char *brief(Arena *arena, Slice text) {
    char line[LONGEST_DESCRIPTION + 4];
    size_t length = 0, at = 0;
    for (text = slice_trim(text); at < text.length && length < sizeof line; at++) {
        bool is_space = (unsigned char)text.bytes[at] <= ' ';
        if (length >= LONGEST_DESCRIPTION && (text.bytes[at] & 0xC0) != 0x80)
            break;
        if (!is_space || (length && line[length - 1] != ' '))
            line[length++] = is_space ? ' ' : text.bytes[at];
    }
    return arena_printf(arena, "%.*s%s", (int)length, line, at < text.length ? "…" : "");
}

static uint32_t add_query(SparkLog *log, const char *name, const char *description) {
    uint32_t query = names_intern(&log->job->arena, &log->run->queries, slice_of(name));
    if (query == log->query_descriptions.count &&
        !ARRAY_PUSH(&log->scratch, log->query_descriptions, description))
        return NO_ID;
    return query;
}

/* Plumbing that tells a reader nothing about what a stage does. */
static bool is_plumbing(Slice name) {
    static const char *const prefixes[] = {
        "WholeStageCodegen",     "InputAdapter",
        "ShuffleQueryStage",     "ColumnarToRow",
        "AdaptiveSparkPlan",     "AQEShuffleRead",
        "CustomShuffleRead",     "Exchange",
        "mapPartitionsInternal", "mapPartitionsWithIndexInternal"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (slice_starts_with(name, prefixes[i]))
            return true;
    return name.length == 0;
}

bool spark_note_query(SparkLog *log, const SparkEvent *event, Error *error) {
    if (!spark_require(event->id, "executionId", error))
        return false;
    log->run->is_adaptive |= event->type == EVENT_QUERY_REPLANNED;
    if (event->type == EVENT_QUERY_START && event->text.length)
        id_map_put(
            &log->scratch, &log->descriptions_by_query, (uint64_t)event->id,
            names_intern(&log->scratch, &log->labels, slice_of(brief(&log->scratch, event->text))));
    for (size_t i = 0; i < event->metrics.count && !log->scratch.exhausted; i++) {
        const SparkPlanMetric *metric = &event->metrics.items[i];
        uint64_t key = (uint64_t)metric->accumulator;
        uint32_t known = id_map_get(&log->plan_by_accumulator, key);
        if (known != NO_ID)
            log->plan_operators.items[known].order = metric->order;
        if (known != NO_ID || is_plumbing(metric->name))
            continue;
        PlanOperator op = {names_intern(&log->scratch, &log->labels, metric->name), metric->order};
        id_map_put(&log->scratch, &log->plan_by_accumulator, key,
                   (uint32_t)log->plan_operators.count);
        ARRAY_PUSH(&log->scratch, log->plan_operators, op);
    }
    return true;
}

static Slice last_stage_name(const SparkEvent *job_start) {
    const SparkStage *last = NULL;
    for (size_t i = 0; i < job_start->stages.count; i++)
        if (!last || job_start->stages.items[i].id > last->id)
            last = &job_start->stages.items[i];
    return last ? last->name : slice_of("no stages");
}

/* A streaming query's description starts with its name, if it has one, then lists ids. */
static uint32_t streaming_query(SparkLog *log, const SparkProperties *properties) {
    Slice name = properties->description;
    const char *ids = slice_find(name, "id = ");
    name.length = ids ? (size_t)(ids - name.bytes) : 0;
    const char *label = brief(&log->scratch, slice_trim(name).length ? name : properties->stream);
    return add_query(log, arena_printf(&log->scratch, "streaming query %s", label), "");
}

uint32_t spark_query_of_job(SparkLog *log, const SparkEvent *job_start) {
    Arena *scratch = &log->scratch;
    const SparkProperties *properties = &job_start->properties;
    if (properties->stream.length)
        return streaming_query(log, properties);
    if (properties->batch.length)
        return add_query(log, "streaming batches", "");
    const char *description = brief(scratch, properties->description);
    const char *call_site = brief(scratch, last_stage_name(job_start));
    Slice id = properties->root_query.length ? properties->root_query : properties->query;
    if (!id.length) {
        const char *what = *description ? description : call_site;
        return add_query(log,
                         job_start->id == ABSENT ? arena_printf(scratch, "a job: %s", what)
                                                 : arena_printf(scratch, "job %lld: %s",
                                                                (long long)job_start->id, what),
                         description);
    }
    uint64_t key = strtoull(id.bytes, NULL, 10);
    uint32_t query = id_map_get(&log->queries_by_id, key);
    if (query != NO_ID)
        return query;
    uint32_t label = id_map_get(&log->descriptions_by_query, key);
    description = label == NO_ID ? description : names_text(&log->labels, label);
    query = add_query(
        log,
        arena_printf(scratch, "query %s: %s", id.bytes, *description ? description : call_site),
        description);
    id_map_put(scratch, &log->queries_by_id, key, query);
    return query;
}

typedef struct {
    Slice names[MOST_STEPS];
    size_t count;
    bool has_more;
} Steps;

static void add_step(Steps *steps, Slice name) {
    for (size_t i = 0; i < steps->count; i++)
        if (slice_is(steps->names[i], name.bytes))
            return;
    if (steps->count < MOST_STEPS)
        steps->names[steps->count++] = name;
    else
        steps->has_more = true;
}

/* The plan's operators whose metrics the stage updated; failing that, its RDDs' operations. */
static Steps steps_of(const SparkLog *log, const SparkStage *stage, Arena *scratch) {
    ARRAY(Keyed) found = {0};
    for (size_t i = 0; i < stage->accumulators.count; i++) {
        uint32_t at = id_map_get(&log->plan_by_accumulator, (uint64_t)stage->accumulators.items[i]);
        const PlanOperator *op = at == NO_ID ? NULL : &log->plan_operators.items[at];
        if (op)
            ARRAY_PUSH(scratch, found, (Keyed){-(int64_t)op->order, op->name});
    }
    sort_keyed(scratch, found.items, found.count);
    Steps steps = {0};
    for (size_t i = 0; i < found.count; i++)
        add_step(&steps, slice_of(names_text(&log->labels, found.items[i].id)));
    for (size_t i = stage->scopes.count; i-- > 0 && !found.count;)
        if (!is_plumbing(stage->scopes.items[i]))
            add_step(&steps, stage->scopes.items[i]);
    return steps;
}

void spark_name_operator(SparkLog *log, const SparkStage *stage, RunOperator *op) {
    Arena scratch = {0}, *arena = &log->job->arena;
    Steps steps = steps_of(log, stage, &scratch);
    const char *work = "";
    for (size_t i = 0; i < steps.count; i++)
        work =
            arena_printf(&scratch, "%s%s%s", work, i ? ", " : "", brief(&scratch, steps.names[i]));
    const char *description = log->query_descriptions.items[op->query];
    if (slice_is(stage->name, description))
        description = "";
    const char *detail = arena_printf(&scratch, "%s%s%s%s", work, steps.has_more ? ", …" : "",
                                      *work && *description ? "; " : "", description);
    long long id = op->id;
    op->site = arena_printf(arena, *detail ? "%s [%s]" : "%s%s", stage->name.bytes, detail);
    op->name = arena_printf(arena, "stage %lld: %s", id, op->site);
    /* In SQL the call site is that of the whole query, or of one of Spark's own threads. */
    bool is_sql = slice_starts_with(slice_of(names_text(&log->run->queries, op->query)), "query");
    op->label = arena_printf(arena, "stage %lld (%s)", id,
                             is_sql && *detail ? detail : brief(&scratch, stage->name));
    arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
}
