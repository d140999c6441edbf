/* The events that carry a SQL execution's plan. Its tree becomes a list, each node before its
 * inputs, without the nodes that only pass rows on. */
#include "engines/spark/event.h"
#include "engines/spark/plan_text.h"

#include <stdlib.h>

/* A node of Spark's tree that is being read. */
typedef struct {
    uint32_t kept;     /* it, if it is in the list; else NO_ID */
    uint32_t consumer; /* of its children */
    uint32_t block;
} Level;

typedef struct {
    SparkEvent *event;
    Arena *arena;
    ARRAY(Level) path;
    Slice text, type, property[2];
    int64_t number;
    bool has_outer_plan;
} PlanRecord;

#define VISITED(name, visitor)                                                                     \
    {                                                                                              \
        JSON_KEY(name), .kind = JSON_STRING, .offset = offsetof(PlanRecord, text),                 \
                        .visit = (visitor)                                                         \
    }

static void enter_node(void *context) {
    static const char codegen[] = "WholeStageCodegen (";
    PlanRecord *record = context;
    SparkEvent *event = record->event;
    Slice name = slice_trim(record->text);
    Level level = record->path.count ? ARRAY_LAST(record->path) : (Level){.consumer = NO_ID};
    level.kept = NO_ID;
    if (slice_starts_with(name, codegen) && slice_ends_with(name, ")"))
        level.block = (uint32_t)strtoul(name.bytes + strlen(codegen), NULL, 10);
    else if (slice_is(name, "InputAdapter"))
        level.block = 0;
    event->is_adaptive |= slice_is(name, "AdaptiveSparkPlan");
    if (!spark_passes_rows_on(name)) {
        bool is_subquery = spark_is_subquery(name);
        SparkNode node = {.node = {.name = arena_copy(record->arena, name),
                                   .kind = spark_node_kind(name),
                                   .block = level.block},
                          .consumer = is_subquery ? NO_ID : level.consumer};
        node.node.text = node.node.name;
        if (ARRAY_PUSH(record->arena, event->nodes, node))
            level.kept = level.consumer = (uint32_t)event->nodes.count - 1;
    }
    ARRAY_PUSH(record->arena, record->path, level);
}

static void leave_node(void *context) {
    PlanRecord *record = context;
    record->path.count -= record->path.count > 0;
}

static PlanNode *current_node(const PlanRecord *record) {
    uint32_t kept = record->path.count ? ARRAY_LAST(record->path).kept : NO_ID;
    return kept == NO_ID ? NULL : &record->event->nodes.items[kept].node;
}

/* Spark neither splits nor drops a shuffle that the query's code asks for, so the join that reads
 * it stays as it is. */
static void pin_join_after(SparkNode *nodes, uint32_t shuffle) {
    uint32_t at = nodes[shuffle].consumer;
    if (at != NO_ID && nodes[at].node.kind == NODE_SORT)
        at = nodes[at].consumer;
    if (at != NO_ID && nodes[at].node.kind == NODE_SHUFFLED_JOIN)
        nodes[at].node.may_split[0] = nodes[at].node.may_split[1] = false;
}

static void note_text(void *context) {
    PlanRecord *record = context;
    /* Any further adaptive plan is that of a subquery or of a cached table. */
    if (!record->has_outer_plan && slice_starts_with(record->text, "AdaptiveSparkPlan")) {
        record->has_outer_plan = true;
        record->event->is_final = slice_ends_with(record->text, "isFinalPlan=true");
    }
    PlanNode *node = current_node(record);
    if (!node)
        return;
    spark_describe_node(record->arena, record->text, node);
    record->event->nodes.items[ARRAY_LAST(record->path).kept].is_unpruned =
        node->kind == NODE_SCAN && slice_find(record->text, "PartitionFilters: []");
    if (node->kind == NODE_SHUFFLE && slice_find(record->text, ", REPARTITION"))
        pin_join_after(record->event->nodes.items, ARRAY_LAST(record->path).kept);
}

static void note_location(void *context) {
    PlanRecord *record = context;
    PlanNode *node = current_node(record);
    if (node && node->kind == NODE_SCAN)
        spark_locate_scan(record->arena, record->text, node);
}

/* Spark 2 adds " total (min, med, max)" to the names of sizes and times. */
static SparkCount count_named(NodeKind kind, Slice name) {
    static const struct {
        NodeKind kind;
        SparkCount count;
        const char *name;
    } counts[] = {
        {NODE_SHUFFLE, COUNT_ROWS, "shuffle records written"},
        {NODE_SHUFFLE, COUNT_BYTES, "data size"},
        {NODE_SCAN, COUNT_FILES, "number of files read"},
        {NODE_SCAN, COUNT_FILES, "number of files"},
        {NODE_SCAN, COUNT_BYTES, "size of files read"},
        {NODE_SCAN, COUNT_MS, "scan time"},
        {NODE_SCAN, COUNT_FOLDERS, "number of partitions read"},
        {NODE_WRITE, COUNT_FILES, "number of written files"},
        {NODE_WRITE, COUNT_BYTES, "written output"},
        {NODE_BROADCAST, COUNT_BYTES, "data size"},
        {NODE_BROADCAST, COUNT_BYTES, "data size (bytes)"},
        {NODE_BROADCAST, COUNT_MS, "time to build"},
        {NODE_BROADCAST, COUNT_MORE_MS, "time to broadcast"},
        {NODE_SORT, COUNT_MS, "sort time"},
        {NODE_PYTHON_ROWS, COUNT_MS, "time to run Python workers"},
    };
    static const char old_ending[] = " total (min, med, max)";
    if (slice_is(name, "number of output rows") || slice_is(name, "output rows"))
        return COUNT_ROWS;
    name.length -= slice_ends_with(name, old_ending) ? strlen(old_ending) : 0;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].kind == kind && slice_is(name, counts[i].name))
            return counts[i].count;
    return COUNT_OTHER;
}

static void note_metric(void *context) {
    PlanRecord *record = context;
    const PlanNode *node = current_node(record);
    SparkCount count = node ? count_named(node->kind, record->text) : COUNT_OTHER;
    /* Plug-ins use Spark's names for times in other units. */
    count = count == COUNT_MS && slice_is(record->type, "nsTiming") ? COUNT_NS : count;
    /* The others only serve to name a stage, which a shuffle does not. */
    if (node && (count != COUNT_OTHER || node->kind != NODE_SHUFFLE))
        ARRAY_PUSH(record->arena, record->event->metrics,
                   (SparkPlanMetric){record->number, ARRAY_LAST(record->path).kept, count});
}

static void note_id(void *context) {
    PlanRecord *record = context;
    record->event->id = record->number;
}

static void note_description(void *context) {
    PlanRecord *record = context;
    record->event->text = slice_of(arena_copy(record->arena, record->text));
}

static void note_property(void *context) {
    PlanRecord *record = context;
    spark_list_property(record->arena, record->property, &record->event->given);
}

static const JsonField metric_fields[] = {
    JSON_FIELD("name", JSON_STRING, PlanRecord, text),
    JSON_FIELD("accumulatorId", JSON_INTEGER, PlanRecord, number),
    JSON_FIELD("metricType", JSON_STRING, PlanRecord, type),
    {0},
};
static const JsonField metadata_fields[] = {VISITED("Location", note_location), {0}};
static const JsonField node_fields[6] = {
    VISITED("nodeName", enter_node),
    VISITED("simpleString", note_text),
    {JSON_KEY("children"), .kind = JSON_EACH, .members = node_fields, .visit = leave_node},
    JSON_NESTED("metadata", metadata_fields),
    {JSON_KEY("metrics"), .kind = JSON_EACH, .members = metric_fields, .visit = note_metric},
    {0},
};
/* The plan comes first, so that the rest of this table reads the event without it. */
static const JsonField query_fields[] = {
    JSON_NESTED("sparkPlanInfo", node_fields),
    {JSON_KEY("executionId"), .kind = JSON_INTEGER, .offset = offsetof(PlanRecord, number),
     .visit = note_id},
    VISITED("description", note_description),
    {JSON_KEY("modifiedConfigs"), .kind = JSON_PAIRS, .offset = offsetof(PlanRecord, property),
     .visit = note_property},
    {0},
};

static bool extract(JsonParser *parser, Arena *arena, Slice line, const JsonField *fields,
                    SparkEvent *event, JsonFault *fault) {
    SparkEventType type = event->type;
    memset(event, 0, sizeof *event);
    event->type = type;
    event->id = event->time_ms = ABSENT;
    event->text = slice_of("");
    return json_extract(parser, line, fields, &(PlanRecord){.event = event, .arena = arena}, fault);
}

/* A plan that is too deep must not cost the whole answer. */
bool spark_plan_decode(JsonParser *parser, Arena *arena, Slice line, SparkEvent *event,
                       JsonFault *fault) {
    return extract(parser, arena, line, query_fields, event, fault) ||
           (!fault->lacks_memory && extract(parser, arena, line, query_fields + 1, event, fault));
}
