#include "analysis/participation/explanation.h"
#include "report/explain/explanation.h"
#include "report/explain/profile.h"
#include "report/finding.h"
#include "report/run_facts.h"
#include "report/trace/ranks.h"

enum {
    TOP_ROWS_OF_RUN = 12, /* as many as there are types of activity */
    TOP_ROWS_OF_WINDOW = 4
};

typedef struct {
    Row rows[TOP_ROWS_OF_RUN]; /* the heaviest first */
    size_t count;
} TopRows;

static double weight_of(Row row) {
    return MAX(row.cp, row.share);
}

static TopRows top_rows(RowList rows, size_t max) {
    TopRows top = {.count = MIN(rows.count, max)};
    for (size_t i = 0; i < rows.count; i++) {
        Row row = rows.items[i];
        for (size_t k = 0; k < top.count && k <= i; k++) {
            Row held = top.rows[k];
            if (k == i || weight_of(row) > weight_of(held)) {
                top.rows[k] = row;
                row = held;
            }
        }
    }
    return top;
}

static bool is_among(const TopRows *top, Row row) {
    for (size_t i = 0; i < top->count; i++)
        if (top->rows[i].id == row.id)
            return true;
    return false;
}

static void write_row(JsonWriter *json, const char *name, Row row, bool has_cp_per_worker) {
    json_open_object(json, NULL);
    json_string(json, "name", name);
    json_number(json, "cp", row.cp);
    json_number(json, "share", row.share);
    if (has_cp_per_worker)
        json_number(json, "cp_per_worker", row.cp_per_worker);
    json_close_object(json);
}

/* For a chart, `of_run` has the run's top rows by grouping. NULL: all rows are written. */
static void write_summary(JsonWriter *json, const Explanation *explanation, const Summary *summary,
                          const TopRows *of_run) {
    json_open_object(json, "summary");
    for (Grouping by = 0; by < (explanation->run || of_run ? GROUPING_COUNT : BY_QUERY); by++) {
        RowList rows = summary_rows(explanation, summary, by);
        TopRows own = of_run ? top_rows(rows, TOP_ROWS_OF_WINDOW) : (TopRows){0};
        Row others = {0};
        json_open_array(json, grouping_name(by));
        for (const Row *row = rows.items; row < rows.items + rows.count; row++) {
            if (!of_run || is_among(&own, *row) || is_among(&of_run[by], *row)) {
                write_row(json, explanation_row_name(explanation, by, row->id), *row,
                          !of_run && by == BY_OPERATOR);
                continue;
            }
            others.cp += row->cp;
            others.share += row->share;
        }
        if (weight_of(others) > 0)
            write_row(json, NULL, others, false);
        json_close_array(json);
    }
    json_close_object(json);
}

void explanation_write_summary(JsonWriter *json, const Explanation *explanation) {
    write_summary(json, explanation, &explanation->whole, NULL);
}

void explanation_write_windows(JsonWriter *json, const Explanation *explanation,
                               bool is_for_chart) {
    TopRows top[GROUPING_COUNT];
    for (Grouping by = 0; is_for_chart && by < GROUPING_COUNT; by++)
        top[by] = top_rows(summary_rows(explanation, &explanation->whole, by), TOP_ROWS_OF_RUN);
    json_open_array(json, "windows");
    for (size_t i = 0; i < explanation->windows.count && !ferror(json->file); i++) {
        const Summary *window = &explanation->windows.items[i];
        json_open_object(json, NULL);
        json_number(json, "start_s", seconds_of(window->start_ns - explanation->whole.start_ns));
        json_number(json, "end_s", seconds_of(window->end_ns - explanation->whole.start_ns));
        write_summary(json, explanation, window, is_for_chart ? top : NULL);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_plan_rows(JsonWriter *json, const Explanation *explanation) {
    json_open_array(json, "plan_operators");
    for (size_t i = 0; i < explanation->plan_rows.count; i++) {
        json_open_object(json, NULL);
        json_string(json, "name", explanation->plan_rows.items[i].name);
        json_number(json, "cp", explanation->plan_rows.items[i].cp);
        json_close_object(json);
    }
    json_close_array(json);
}

void explanation_write_json(JsonWriter *json, const void *content) {
    const Explanation *explanation = content;
    json_number(json, "duration_s", explanation_duration_s(explanation));
    if (explanation->run)
        run_write_times(json, explanation->run);
    json_open_object(json, "counts");
    json_integer(json, "workers", (int64_t)names_count(&explanation->workers));
    json_integer(json, "activities", (int64_t)explanation->activity_count);
    json_integer(json, "messages", (int64_t)explanation->message_count);
    if (explanation->run)
        run_write_counts(json, explanation->run);
    json_close_object(json);
    if (explanation->profile)
        profile_write_json(json, explanation);
    explanation_write_summary(json, explanation);
    explanation_write_windows(json, explanation, false);
    if (explanation->run)
        write_plan_rows(json, explanation);
    ranks_write_json(json, explanation->ranks);
    findings_write_json(json, &explanation->findings, explanation->run);
}
