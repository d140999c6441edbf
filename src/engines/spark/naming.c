/* Names for queries and stages, as their author would know them. */
#include "engines/spark/log.h"

#include "base/sort.h"
#include "engines/spark/plan_text.h"

enum {
    LONGEST_DESCRIPTION = 60,
    MAX_STEPS = 5,
    MAX_TABLES = 3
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
    return at < text.length ? arena_printf(arena, "%.*s…", (int)length, line)
                            : arena_copy(arena, (Slice){line, length});
}

static uint32_t add_query(SparkLog *log, const char *name, const char *description) {
    uint32_t query = names_intern(&log->job->arena, &log->run->queries, slice_of(name));
    if (query == log->query_descriptions.count &&
        !ARRAY_PUSH(&log->scratch, log->query_descriptions, description))
        return NO_ID;
    return query;
}

uint32_t spark_brief_label(SparkLog *log, Slice text) {
    return names_intern(&log->scratch, &log->labels, slice_of(brief(&log->scratch, text)));
}

/* "sales" for "Scan parquet db.sales" and for "Scan csv …/sales". */
static Slice table_of(const PlanNode *node) {
    const char *path = strstr(node->text, "…/"), *dot = strrchr(node->text, '.');
    Slice table = slice_of(path ? path + strlen("…/") : dot && !strpbrk(dot, " ()") ? dot + 1 : "");
    slice_take(&table, "`");
    slice_take_end(&table, "`");
    return table;
}

uint32_t spark_tables_label(SparkLog *log, const SparkEvent *plan) {
    Slice read[MAX_TABLES + 1], written = {0};
    size_t count = 0;
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const PlanNode *node = &plan->nodes.items[i].node;
        Slice table =
            node->kind == NODE_SCAN || node->kind == NODE_WRITE ? table_of(node) : (Slice){0};
        size_t at = 0;
        while (at < count && !slice_equals(read[at], table))
            at++;
        if (node->kind == NODE_WRITE && table.length)
            written = table;
        else if (table.length && at == count && count < COUNT_OF(read))
            read[count++] = table;
    }
    Arena scratch = {0};
    const char *label = "";
    for (size_t i = 0; i < count; i++)
        label = arena_printf(&scratch, "%s%s%s", label, i ? ", " : "",
                             i < MAX_TABLES ? brief(&scratch, read[i]) : "…");
    if (written.length)
        label =
            arena_printf(&scratch, "%s%s→ %s", label, count ? " " : "", brief(&scratch, written));
    uint32_t id = *label ? names_intern(&log->scratch, &log->labels, slice_of(label)) : NO_ID;
    log->scratch.exhausted |= scratch.exhausted;
    arena_free(&scratch);
    return id;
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

uint32_t spark_query_of_job(SparkLog *log, const SparkEvent *job_start, uint32_t root_execution) {
    Arena *scratch = &log->scratch;
    const SparkProperties *properties = &job_start->properties;
    if (properties->stream.length)
        return streaming_query(log, properties);
    if (properties->batch.length)
        return add_query(log, "streaming batches", "");
    Execution *execution = root_execution == NO_ID ? NULL : &log->executions.items[root_execution];
    if (execution && execution->query != NO_ID)
        return execution->query;
    const char *description = brief(scratch, properties->description);
    const char *call_site = brief(scratch, last_stage_name(job_start));
    if (!execution) {
        const char *what = *description ? description : call_site;
        return add_query(log,
                         job_start->id == ABSENT ? arena_printf(scratch, "a job: %s", what)
                                                 : arena_printf(scratch, "job %lld: %s",
                                                                (long long)job_start->id, what),
                         description);
    }
    if (execution->description != NO_ID)
        description = names_text(&log->labels, execution->description);
    const char *name = arena_printf(scratch, "query %lld: %s", (long long)execution->id,
                                    *description ? description : call_site);
    return execution->query = add_query(log, name, description);
}

/* Tables come first where the description does not tell the query from another. */
bool spark_name_tables(SparkLog *log) {
    Arena *scratch = &log->scratch;
    size_t count = names_count(&log->run->queries);
    const char **tables = ARENA_NEW(scratch, const char *, count);
    uint32_t *namesakes = ARENA_NEW(scratch, uint32_t, count);
    Names descriptions = {0}, names = {0};
    for (size_t i = 0; tables && i < log->executions.count; i++) {
        const Execution *execution = &log->executions.items[i];
        if (execution->query != NO_ID && execution->tables != NO_ID)
            tables[execution->query] = names_text(&log->labels, execution->tables);
    }
    for (size_t pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < count && !scratch->exhausted; i++) {
            const char *name = names_text(&log->run->queries, i);
            uint32_t id =
                tables[i] ? names_intern(scratch, &descriptions, slice_of(strchr(name, ':') + 2))
                          : NO_ID;
            if (id != NO_ID && pass == 0)
                namesakes[id]++;
            else if (id != NO_ID && namesakes[id] > 1)
                name = arena_printf(scratch, "%.*s: %s (%s)", (int)strcspn(name, ":"), name,
                                    tables[i], names_text(&descriptions, id));
            else if (id != NO_ID)
                name = arena_printf(scratch, "%s [%s]", name, tables[i]);
            if (pass == 1)
                names_intern(&log->job->arena, &names, slice_of(name));
        }
    }
    log->run->queries = names;
    return !scratch->exhausted && !log->job->arena.exhausted;
}

typedef struct {
    Slice names[MAX_STEPS];
    size_t count;
    bool has_more;
} Steps;

static void add_step(Steps *steps, Slice name) {
    for (size_t i = 0; i < steps->count; i++)
        if (slice_is(steps->names[i], name.bytes))
            return;
    if (steps->count < MAX_STEPS)
        steps->names[steps->count++] = name;
    else
        steps->has_more = true;
}

/* The plan's operators whose metrics the stage updated; failing that, its RDDs' operations. */
static Steps steps_of(const SparkLog *log, const SparkStage *stage, Arena *scratch) {
    ARRAY(Keyed) found = {0};
    for (size_t i = 0; i < stage->totals.count; i++) {
        uint32_t at =
            id_map_get(&log->accumulators_by_id, (uint64_t)stage->totals.items[i].accumulator);
        const PlanAccumulator *accumulator = at == NO_ID ? NULL : &log->accumulators.items[at];
        if (accumulator && accumulator->name != NO_ID)
            ARRAY_PUSH(scratch, found, (Keyed){-(int64_t)accumulator->order, accumulator->name});
    }
    sort_keyed(scratch, found.items, found.count);
    Steps steps = {0};
    for (size_t i = 0; i < found.count; i++)
        add_step(&steps, slice_of(names_text(&log->plan_texts, found.items[i].id)));
    if (found.count)
        return steps;
    /* An RDD is numbered after those that it reads. */
    for (uint32_t i = 0; i < stage->scopes.count; i++)
        if (!spark_is_plumbing(stage->scopes.items[i].name))
            ARRAY_PUSH(scratch, found, (Keyed){stage->scopes.items[i].rdd, i});
    sort_keyed(scratch, found.items, found.count);
    for (size_t i = 0; i < found.count; i++)
        add_step(&steps, stage->scopes.items[found.items[i].id].name);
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
    if (is_sql && *description && *work)
        op->site = arena_printf(arena, "%s [%s%s]", description, work, steps.has_more ? ", …" : "");
    op->label = arena_printf(arena, "stage %lld (%s)", id,
                             is_sql && *detail ? detail : brief(&scratch, stage->name));
    arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
}
