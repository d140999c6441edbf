#include "formats/query_runs.h"

#include "formats/flow_file.h"
#include "io/json_tree.h"
#include "io/json_writer.h"
#include "io/text.h"

static bool read_text_member(Arena *arena, const JsonNode *line, const char *key,
                             const char *otherwise, const char **text, Error *error) {
    const JsonNode *member = node_member(line, key);
    bool is_absent = !member || member->kind == NODE_NULL;
    *text = is_absent ? otherwise : arena_copy(arena, slice_of(node_text(line, key)));
    return (*text && **text) || error_set(error, "\"%s\" must be a text that is not empty", key);
}

static bool read_figure(const JsonNode *line, const char *key, bool is_needed, double *figure,
                        Error *error) {
    const JsonNode *member = node_member(line, key);
    *figure = node_number(line, key);
    return (*figure >= 1e-9 && *figure <= 1e15) ||
           (!is_needed && (!member || member->kind == NODE_NULL)) ||
           error_set(error, "\"%s\" must be a number from 1e-9 to 1e15", key);
}

static bool read_latency_kind(const JsonNode *line, LatencyKind *kind, Error *error) {
    static const char *const names[LATENCY_KIND_COUNT] = {"results", "markers", "all-markers"};
    const char *name = node_member(line, "latency_of") ? node_text(line, "latency_of") : names[0];
    for (*kind = 0; *kind < LATENCY_KIND_COUNT; ++*kind)
        if (strcmp(name, names[*kind]) == 0)
            return true;
    return error_set(error, "\"latency_of\" must be results, markers or all-markers");
}

static bool read_run(Arena *arena, const JsonNode *line, QueryRun *run, Error *error) {
    if (strcmp(node_text(line, "format"), QUERY_RUN_FORMAT) != 0)
        return error_set(error, "is not a run as weir model collect writes it");
    if (node_number(line, "version") != 1)
        return error_set(error, "this weir reads runs of version 1 only");
    if (*node_text(line, "error"))
        run->failure = arena_copy(arena, slice_of(node_text(line, "error")));
    const JsonNode *steady = node_member(line, "steady");
    run->is_unsteady = steady && !node_is_true(line, "steady");
    return read_text_member(arena, line, "query", NULL, &run->query, error) &&
           read_text_member(arena, line, "shape", "other", &run->shape, error) &&
           read_text_member(arena, line, "enumeration", "given", &run->enumeration, error) &&
           read_text_member(arena, line, "flow", NULL, &run->flow_text, error) &&
           read_latency_kind(line, &run->latency_kind, error) &&
           read_figure(line, "length_s", false, &run->length_s, error) &&
           read_figure(line, "latency_s", !run->failure, &run->latency_s, error) &&
           read_figure(line, "throughput", !run->failure, &run->throughput_per_s, error) &&
           read_figure(line, "busy_cores", false, &run->busy_cores, error) &&
           (run->flow = flow_file_parse(arena, "flow", slice_of(run->flow_text), error)) &&
           (run->flow->machines.count || error_set(error, "its flow lists no machines"));
}

/* Whether it may be what is left of a run's line, as after a full disk. */
static bool starts_like_a_run(Slice line) {
    static const char start[] = "{\"format\":\"" QUERY_RUN_FORMAT;
    return memcmp(line.bytes, start, MIN(line.length, sizeof start - 1)) == 0;
}

static bool read_lines(Arena *arena, const char *name, Slice text, QueryRuns *runs,
                       Warnings *warnings, Error *error) {
    for (size_t number = 1; text.length; number++) {
        const char *end = memchr(text.bytes, '\n', text.length);
        Slice line = {text.bytes, end ? (size_t)(end - text.bytes) : text.length};
        text = slice_after(text, line.length + 1);
        if (!slice_trim(line).length)
            continue;
        Arena scratch = {0};
        QueryRun run = {0};
        const JsonNode *tree = json_tree_parse(&scratch, line);
        bool read = true;
        if (scratch.exhausted)
            read = error_no_memory(error);
        else if (tree)
            read = read_run(arena, tree, &run, error) &&
                   (ARRAY_PUSH(arena, *runs, run) || error_no_memory(error));
        else if (!end && starts_like_a_run(line))
            warnings_add(arena, warnings, "%s:%zu: the last line stops short, and is left out",
                         name, number);
        else
            read = error_set(error, "is not one JSON object, as each line of a data set must be");
        arena_free(&scratch);
        if (!read)
            return error_prefix(error, "%s:%zu", name, number);
    }
    return true;
}

bool read_query_runs(Arena *arena, const char *location, QueryRuns *runs, Warnings *warnings,
                     Error *error) {
    Source *source = source_open(location, NULL, NULL, error);
    bool read = source != NULL;
    for (size_t part = 0; read && part < source_part_count(source); part++) {
        Arena scratch = {0};
        Slice text;
        const char *name = source_name(source);
        if (source_part_count(source) > 1)
            name = arena_printf(&scratch, "%s/%s", name, source_part_path(source, part));
        read = text_read(&scratch, source, part, &text, error) &&
               read_lines(arena, name, text, runs, warnings, error);
        arena_free(&scratch);
    }
    source_close(source);
    return read;
}

bool write_query_run(FILE *file, const void *context, Error *error) {
    (void)error;
    const QueryRun *run = context;
    JsonWriter json = {.file = file};
    json_open_object(&json, NULL);
    json_string(&json, "format", QUERY_RUN_FORMAT);
    json_integer(&json, "version", 1);
    json_string(&json, "query", run->query);
    json_string(&json, "shape", run->shape);
    json_string(&json, "enumeration", run->enumeration);
    json_number(&json, "length_s", run->length_s);
    if (run->failure) {
        json_string(&json, "error", run->failure);
    } else {
        json_number(&json, "latency_s", ceil(run->latency_s * 1e6) / 1e6);
        json_number(&json, "throughput", ceil(run->throughput_per_s * 100) / 100);
        json_number(&json, "busy_cores", ceil(run->busy_cores * 1e4) / 1e4);
        json_boolean(&json, "steady", !run->is_unsteady);
    }
    json_string(&json, "flow", run->flow_text);
    json_close_object(&json);
    putc('\n', file);
    return true;
}
