#include "formats/recording_health.h"

#include <math.h>

typedef struct {
    const char *key; /* NULL ends a table */
    size_t offset;
    enum {
        AMOUNT,
        SIGNED,
        SWITCH,
        TEXT
    } kind;
} Member;

#define MEMBER(Record, key, member, kind)                                                          \
    { key, offsetof(Record, member), kind }

static const Member failure_members[] = {
    MEMBER(Failures, "count", count, AMOUNT),       MEMBER(Failures, "first_s", first_s, AMOUNT),
    MEMBER(Failures, "alike", alike, AMOUNT),       MEMBER(Failures, "restarts", restarts, AMOUNT),
    MEMBER(Failures, "exception", exception, TEXT), MEMBER(Failures, "site", site, TEXT),
    MEMBER(Failures, "task", task, TEXT),           {0}};

static const Member checkpoint_members[] = {MEMBER(Checkpoints, "age_s", age_s, AMOUNT),
                                            MEMBER(Checkpoints, "timeout_s", timeout_s, AMOUNT),
                                            MEMBER(Checkpoints, "unaligned", is_unaligned, SWITCH),
                                            MEMBER(Checkpoints, "failure", failure, TEXT),
                                            {0}};

static const Member memory_members[] = {
    MEMBER(WorkerMemory, "task_heap", task_heap, AMOUNT),
    MEMBER(WorkerMemory, "engine_heap", engine_heap, AMOUNT),
    MEMBER(WorkerMemory, "task_off_heap", task_off_heap, AMOUNT),
    MEMBER(WorkerMemory, "engine_off_heap", engine_off_heap, AMOUNT),
    MEMBER(WorkerMemory, "network", network, AMOUNT),
    MEMBER(WorkerMemory, "managed", managed, AMOUNT),
    MEMBER(WorkerMemory, "metaspace", metaspace, AMOUNT),
    MEMBER(WorkerMemory, "overhead", overhead, AMOUNT),
    MEMBER(WorkerMemory, "slots", slots, AMOUNT),
    {0}};

static const Member state_members[] = {MEMBER(StateCounters, "in_store", is_in_store, SWITCH),
                                       MEMBER(StateCounters, "bytes", bytes, AMOUNT),
                                       MEMBER(StateCounters, "hits", hits, AMOUNT),
                                       MEMBER(StateCounters, "misses", misses, AMOUNT),
                                       MEMBER(StateCounters, "cache_bytes", cache_bytes, AMOUNT),
                                       MEMBER(StateCounters, "used_bytes", used_bytes, AMOUNT),
                                       MEMBER(StateCounters, "read_s", read_s, AMOUNT),
                                       {0}};

static const Member watermark_members[] = {
    MEMBER(EmittedWatermark, "lowest_ms", lowest_ms, SIGNED),
    MEMBER(EmittedWatermark, "highest_ms", highest_ms, SIGNED),
    MEMBER(EmittedWatermark, "splits", splits, TEXT),
    {0}};

static bool is_set(const Member *member, const void *record) {
    const void *at = (const char *)record + member->offset;
    return member->kind == TEXT     ? *(const char *const *)at != NULL
           : member->kind == SWITCH ? *(const bool *)at
                                    : *(const double *)at != 0;
}

static void write_record(JsonWriter *json, const char *key, const Member *member,
                         const void *record) {
    bool is_open = false;
    for (; member->key; member++) {
        const void *at = (const char *)record + member->offset;
        if (!is_set(member, record))
            continue;
        if (!is_open)
            json_open_object(json, key);
        is_open = true;
        if (member->kind == TEXT)
            json_string(json, member->key, *(const char *const *)at);
        else if (member->kind == SWITCH)
            json_boolean(json, member->key, true);
        else
            json_number(json, member->key, *(const double *)at);
    }
    if (is_open)
        json_close_object(json);
}

static const char *text_of(Arena *arena, const JsonNode *object, const char *key) {
    const char *text = node_text(object, key);
    return *text ? arena_copy(arena, slice_of(text)) : NULL;
}

static void read_record(Arena *arena, const JsonNode *object, const Member *member, void *record) {
    for (; object && member->key; member++) {
        void *at = (char *)record + member->offset;
        if (member->kind == TEXT)
            *(const char **)at = text_of(arena, object, member->key);
        else if (member->kind == SWITCH)
            *(bool *)at = node_is_true(object, member->key);
        else
            *(double *)at = CLAMP(known_or(node_number(object, member->key), 0),
                                  member->kind == SIGNED ? -1 : 0, 1e19);
    }
}

void recording_write_operator_health(JsonWriter *json, const Snapshot *snapshot, size_t vertex,
                                     bool with_chain) {
    const Vertex *described = &snapshot->topology.vertices.items[vertex];
    if (described->needs_watermarks)
        json_boolean(json, "event_time", true);
    if (snapshot->strains) {
        write_record(json, "emits_watermark", watermark_members,
                     &snapshot->strains[vertex].emitted);
        write_record(json, "state", state_members, &snapshot->strains[vertex].state);
    }
    if (!with_chain || !described->chain.count)
        return;
    json_open_array(json, "chain");
    for (size_t i = 0; i < described->chain.count; i++) {
        json_open_object(json, NULL);
        json_string(json, "name", described->chain.items[i].name);
        json_string(json, "detail", described->chain.items[i].detail);
        json_integer(json, "depth", described->chain.items[i].depth);
        json_close_object(json);
    }
    json_close_array(json);
}

void recording_write_health(JsonWriter *json, const Snapshot *snapshot) {
    write_record(json, "failures", failure_members, &snapshot->failures);
    write_record(json, "checkpointing", checkpoint_members, &snapshot->checkpoints);
    write_record(json, "memory", memory_members, &snapshot->memory);
    if (snapshot->stacks_lack)
        json_string(json, "stacks_lack", snapshot->stacks_lack);
    if (!snapshot->stacks.count)
        return;
    json_open_array(json, "stacks");
    for (size_t i = 0; i < snapshot->stacks.count; i++) {
        const StackCount *stack = &snapshot->stacks.items[i];
        json_open_object(json, NULL);
        json_integer(json, "operator", stack->vertex);
        json_number(json, "link", stack->op == NO_ID ? NAN : (double)stack->op);
        json_string(json, "doing", doing_names[stack->doing]);
        json_string(json, "function", stack->function);
        json_number(json, "count", stack->count);
        json_close_object(json);
    }
    json_close_array(json);
}

static uint32_t index_below(const JsonNode *object, const char *key, size_t count) {
    double index = node_number(object, key);
    return index >= 0 && index < (double)count ? (uint32_t)index : NO_ID;
}

static Chain read_chain(Arena *arena, const JsonNode *listed) {
    Chain chain = {0};
    FOR_EACH_CHILD(op, listed) {
        ARRAY_PUSH(arena, chain,
                   (ChainedOperator){arena_copy(arena, slice_of(node_text(op, "name"))),
                                     arena_copy(arena, slice_of(node_text(op, "detail"))),
                                     index_below(op, "depth", listed->count)});
    }
    return chain;
}

static bool read_stack(Arena *arena, const JsonNode *listed, Snapshot *snapshot, Error *error) {
    StackCount stack = {index_below(listed, "operator", snapshot->topology.vertices.count),
                        index_below(listed, "link", NO_ID), 0, text_of(arena, listed, "function"),
                        node_number(listed, "count")};
    while (stack.doing < DOING_COUNT &&
           strcmp(doing_names[stack.doing], node_text(listed, "doing")) != 0)
        stack.doing++;
    if (stack.vertex == NO_ID || stack.doing == DOING_COUNT ||
        !(stack.count >= 1 && stack.count < 1e12))
        return error_set(error, "a stack lacks its \"operator\", \"doing\" or \"count\"");
    return ARRAY_PUSH(arena, snapshot->stacks, stack) || error_no_memory(error);
}

bool recording_read_health(Arena *arena, const JsonNode *line, const Snapshot *before,
                           Snapshot *snapshot, Error *error) {
    read_record(arena, node_member(line, "failures"), failure_members, &snapshot->failures);
    read_record(arena, node_member(line, "checkpointing"), checkpoint_members,
                &snapshot->checkpoints);
    read_record(arena, node_member(line, "memory"), memory_members, &snapshot->memory);
    snapshot->stacks_lack = text_of(arena, line, "stacks_lack");
    const JsonNode *operators = node_member(line, "operators");
    for (size_t v = 0; v < snapshot->topology.vertices.count; v++) {
        const JsonNode *listed = node_child(operators, v);
        Vertex *vertex = &snapshot->topology.vertices.items[v];
        Strain *strain = &snapshot->strains[v];
        read_record(arena, node_member(listed, "emits_watermark"), watermark_members,
                    &strain->emitted);
        read_record(arena, node_member(listed, "state"), state_members, &strain->state);
        vertex->needs_watermarks = node_is_true(listed, "event_time");
        vertex->chain = read_chain(arena, node_member(listed, "chain"));
        if (!vertex->chain.count && before && v < before->topology.vertices.count &&
            strcmp(before->topology.vertices.items[v].id, vertex->id) == 0)
            vertex->chain = before->topology.vertices.items[v].chain;
    }
    FOR_EACH_CHILD(listed, node_member(line, "stacks")) {
        if (!read_stack(arena, listed, snapshot, error))
            return false;
    }
    return true;
}
