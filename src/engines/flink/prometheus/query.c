#include "engines/flink/prometheus/query.h"

#include "base/units.h"

#include <math.h>

enum {
    DEFAULT_TIMEOUT_S = 130, /* Prometheus gives up after 2 minutes */
    FIRST_STEPS = 256,
    MAX_STEPS = 10000, /* Prometheus refuses over 11,000 */
    POINTS_AN_ANSWER = 200000
};

static const char *base_of(Arena *arena, const char *text) {
    static const char *const endings[] = {"/", "/graph", "/query", "/query_range", "/api/v1"};
    Url url = url_parse(arena, text);
    Slice prefix = slice_of(url.path);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        slice_take_end(&prefix, endings[i]);
    return arena_printf(arena, "%s%.*s", url.origin, (int)prefix.length, prefix.bytes);
}

bool prometheus_open(Prometheus *server, const char *url, const ReadOptions *options,
                     Error *error) {
    *server = (Prometheus){.options = *options};
    if (!http_is_url(url))
        return error_usage(error, "%s: is not the URL of a Prometheus server", url);
    if (options->timeout_s == 0)
        server->options.timeout_s = DEFAULT_TIMEOUT_S;
    Arena scratch = {0};
    bool opened =
        rest_open(&server->rest, &flink_api, base_of(&scratch, url), &server->options, error);
    arena_free(&scratch);
    return opened;
}

void prometheus_close(Prometheus *server) {
    rest_close(&server->rest);
}

/* Thanos and Mimir warn when a store is down. VictoriaMetrics only sets a flag. */
const char *prometheus_warning(const JsonNode *answer) {
    const JsonNode *first = node_child(node_member(answer, "warnings"), 0);
    if (node_is_true(answer, "isPartial"))
        return "the answer is partial, so subtasks or a peak may be missing";
    return first && first->kind == NODE_STRING ? first->text : NULL;
}

/* The series of the answer. A refusal leaves the server's own words in the error. */
static const JsonNode *ask(Prometheus *server, Arena *arena, const char *path, Error *error) {
    Slice body = {"", 0};
    bool sent = rest_get_with_retries(&server->rest, arena, path, false, &body, error);
    const JsonNode *answer = json_tree_parse(arena, body);
    const JsonNode *result = node_member(node_member(answer, "data"), "result");
    const char *warning = prometheus_warning(answer);
    if (arena->exhausted)
        error_no_memory(error);
    else if (*node_text(answer, "errorType"))
        error_set(error, "%s: refuses a query: %.300s", server->rest.connection.name,
                  node_text(answer, "error"));
    else if (sent && !result)
        error_set(error, "%s: does not answer as Prometheus does, or was cut off",
                  server->rest.connection.name);
    if (warning && server->job && !server->has_warned) {
        warnings_add_caveat(&server->job->arena, &server->job->warnings, "%s warns: %.300s",
                            server->rest.connection.name, warning);
        server->has_warned = true;
    }
    return sent && !arena->exhausted ? result : NULL;
}

bool prometheus_greet(Prometheus *server, Error *error) {
    Arena scratch = {0};
    bool answered = ask(server, &scratch, "/api/v1/query?query=1", error) != NULL;
    arena_free(&scratch);
    return answered;
}

Grid grid_within(Period period, double step_s) {
    double first = ceil(period.start_s / step_s), last = floor(period.end_s / step_s);
    return (Grid){first * step_s, step_s, (uint32_t)MAX(last - first + 1, 0)};
}

static double value_of(const JsonNode *text) {
    double value = NAN;
    return text && text->kind == NODE_STRING &&
                   units_parse_count(slice_of(text->text), &value, &(Error){0})
               ? value
               : NAN;
}

/* Hands over the points from step `first` to before `end`. */
static bool hand_over(Arena *scratch, const JsonNode *result, Grid grid, uint32_t first,
                      uint32_t end, SeriesSink *sink, void *context, Error *error) {
    Point *points = ARENA_NEW(scratch, Point, end - first);
    if (!points)
        return error_no_memory(error);
    FOR_EACH_CHILD(series, result) {
        size_t count = 0;
        FOR_EACH_CHILD(pair, node_member(series, "values")) {
            const JsonNode *time = node_child(pair, 0);
            double step = time && time->kind == NODE_NUMBER
                              ? round((time->number - grid.start_s) / grid.step_s)
                              : NAN;
            if (step >= (count ? points[count - 1].step + 1 : first) && step < end)
                points[count++] = (Point){(uint32_t)step, value_of(node_child(pair, 1))};
        }
        if (count && !sink(context, node_member(series, "metric"), points, count, error))
            return false;
    }
    return true;
}

/* Limits on samples give 422, or 400 and 413 from other servers; a time-out gives 503 or 504. */
static bool less_might_do(int status, const Error *error) {
    return status == 400 || status == 413 || status == 422 || status == 503 || status == 504 ||
           strstr(error->message, "longer than the limit");
}

bool prometheus_query(Prometheus *server, const char *query, Grid grid, SeriesSink *sink,
                      void *context, Error *error) {
    uint32_t steps = FIRST_STEPS, most_steps = MAX_STEPS;
    bool succeeded = true;
    for (uint32_t first = 0; succeeded && first < grid.count;) {
        Arena scratch = {0};
        steps = MIN(MIN(steps, most_steps), grid.count - first);
        const JsonNode *result =
            ask(server, &scratch,
                arena_printf(&scratch, "/api/v1/query_range?start=%.0f&end=%.0f&step=%.0f&query=%s",
                             grid_time_s(grid, first), grid_time_s(grid, first + steps - 1),
                             grid.step_s, url_escaped(&scratch, query)),
                error);
        if (result) {
            succeeded =
                hand_over(&scratch, result, grid, first, first + steps, sink, context, error);
            first += steps;
            steps = MAX(POINTS_AN_ANSWER / MAX(result->count, 1), 1);
        } else {
            succeeded = steps > 1 && less_might_do(server->rest.status, error);
            most_steps = MAX(steps / 4, 1);
        }
        arena_free(&scratch);
    }
    return succeeded;
}

const char *promql_quoted(Arena *arena, const char *text) {
    char *quoted = ARENA_NEW(arena, char, 4 * strlen(text) + 3), *end = quoted;
    if (!quoted)
        return "";
    *end++ = '"';
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        end += snprintf(end, 5, *at < ' ' || *at == '"' || *at == '\\' ? "\\x%02x" : "%c", *at);
    *end = '"';
    return quoted;
}
