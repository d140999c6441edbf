#include "report/run/by_query.h"

#include "base/units.h"

enum {
    MAX_CASES_IN_TEXT = 8
};

static bool is_sizing(const QueriesAnswer *answer) {
    return answer->whole.configuration.forecast.cores;
}

static void write_time(Page *page, const QueryAnswer *query, double time_s) {
    page_cell(page, "%s%s", seconds_text(time_s).text, query->is_whole ? "" : "+");
}

static void write_predictions(Page *page, const QueriesAnswer *answer) {
    size_t cases = MIN(answer->whole.forecasts.count, MAX_CASES_IN_TEXT);
    const char *headings[MAX_CASES_IN_TEXT + 2] = {"took", [MAX_CASES_IN_TEXT + 1] = "query"};
    for (size_t i = 0; i < cases; i++)
        headings[i + 1] = arena_printf(&page->scratch, "on %s",
                                       count_text(answer->whole.forecasts.items[i].cores).text);
    page_begin_table(page, "rrrrrrrrrl", headings);
    for (size_t row = 0; row < answer->queries.count; row++) {
        const QueryAnswer *query = &answer->queries.items[row];
        write_time(page, query, query->recorded_s);
        for (size_t i = 0; i < cases; i++)
            write_time(page, query, query->forecasts[i].response_time_s);
        page_cell(page, "%s", query->name);
    }
    page_end_table(page);
}

static void write_sizes(Page *page, const QueriesAnswer *answer) {
    page_begin_table(page, "rrrll",
                     (const char *[]){"took", "cores", "would take", "in time", "query"});
    for (size_t row = 0; row < answer->queries.count; row++) {
        const QueryAnswer *query = &answer->queries.items[row];
        write_time(page, query, query->recorded_s);
        page_cell(page, "%s", query->is_whole ? count_text(query->forecasts[0].cores).text : "?");
        write_time(page, query, query->forecasts[0].response_time_s);
        page_cell(page, "%s",
                  !query->is_whole        ? "cannot tell"
                  : query->meets_deadline ? "yes"
                                          : "no");
        page_cell(page, "%s", query->name);
    }
    page_end_table(page);
}

void queries_write_text(Page *page, const void *content) {
    const QueriesAnswer *answer = content;
    (is_sizing(answer) ? run_sizing_write_text : run_prediction_write_text)(page, &answer->whole);
    page_blank_line(page);
    page_paragraph(page, TONE_STRONG, "Each query by itself, %s:",
                   !is_sizing(answer)             ? "on that many cores"
                   : answer->whole.deadline_s > 0 ? "with that deadline"
                                                  : "no slower");
    (is_sizing(answer) ? write_sizes : write_predictions)(page, answer);
    bool has_partial = false;
    for (size_t i = 0; i < answer->queries.count; i++)
        has_partial |= !answer->queries.items[i].is_whole;
    if (has_partial)
        page_paragraph(page, TONE_FAINT, "+: it failed, or the log holds only a part of it.");
    if (answer->left_out)
        page_paragraph(page, TONE_FAINT, "%s shorter ones are left out; --query picks any.",
                       count_text((double)answer->left_out).text);
}

static void write_forecast(JsonWriter *json, const RunForecast *forecast) {
    json_integer(json, "cores", forecast->cores);
    json_number(json, "response_time_s", forecast->response_time_s);
    json_number(json, "low_s", forecast->low_s);
    json_number(json, "high_s", forecast->high_s);
}

static void write_query(JsonWriter *json, const QueriesAnswer *answer, const QueryAnswer *query) {
    json_string(json, "name", query->name);
    json_number(json, "duration_s", query->recorded_s);
    json_boolean(json, "whole", query->is_whole);
    if (is_sizing(answer)) {
        write_forecast(json, &query->forecasts[0]);
        json_boolean(json, "meets_target", query->meets_deadline);
        return;
    }
    json_open_array(json, "predictions");
    for (size_t i = 0; i < answer->whole.forecasts.count; i++) {
        json_open_object(json, NULL);
        write_forecast(json, &query->forecasts[i]);
        json_close_object(json);
    }
    json_close_array(json);
}

void queries_write_json(JsonWriter *json, const void *content) {
    const QueriesAnswer *answer = content;
    (is_sizing(answer) ? run_sizing_write_json : run_prediction_write_json)(json, &answer->whole);
    json_open_array(json, "queries");
    for (size_t i = 0; i < answer->queries.count; i++) {
        json_open_object(json, NULL);
        write_query(json, answer, &answer->queries.items[i]);
        json_close_object(json);
    }
    json_close_array(json);
    json_integer(json, "queries_left_out", (int64_t)answer->left_out);
}
