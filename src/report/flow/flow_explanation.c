#include "base/units.h"
#include "report/explain/explanation.h"
#include "report/finding.h"
#include "report/flow/flow_answers.h"

enum {
    MAX_STEP_ROWS = 12,
    MAX_ACTION_ROWS = 25
};

/* Other rows or copies than the run's make it a prediction. */
static bool is_as_measured(const FlowExplanation *why) {
    return fabs(why->path.forecast.time_s - why->check.measured_s) < 0.02 * why->check.measured_s;
}

static bool has_only_times(const FlowExplanation *why) {
    return why->path.scenario.flow->actions.count && !why->check.cores;
}

static double part_of_time(const FlowPath *path, double time_s) {
    return path->forecast.time_s > 0 ? time_s / path->forecast.time_s : 0;
}

static void write_headline(Page *page, const FlowExplanation *why) {
    const FlowPath *path = &why->path;
    const Findings *findings = &why->explanation->findings;
    const char *advice = "No change that weir tried would save much.";
    if (findings->count) {
        const Finding *first = &findings->items[0];
        const char *quote = flow_find(path->scenario.flow, first->subject) == NO_ID ? "" : "\"";
        advice =
            arena_printf(&page->scratch, "Look first at %s%s%s.", quote, first->subject, quote);
    }
    const char *cores =
        has_only_times(why)
            ? ""
            : arena_printf(&page->scratch, " on %.0f core%s", path->forecast.total_cores,
                           plural((size_t)path->forecast.total_cores));
    bool is_measured = is_as_measured(why);
    page_paragraph(page, TONE_STRONG, "The %s %s %s%s. %s",
                   is_measured ? "run" : flow_noun(path->scenario.flow),
                   is_measured ? "took" : "would take",
                   seconds_text(is_measured ? why->check.measured_s : path->forecast.time_s).text,
                   cores, advice);
}

static void write_parts(Page *page, const FlowPath *path) {
    TaskPath all = flow_path_of_action(
        path, &(FlowAction){.end_op = (uint32_t)path->scenario.flow->operators.count});
    const struct {
        const char *name;
        double time_s;
    } parts[] = {{"computing", all.computing_s},
                 {path->scenario.flow->actions.count ? "actions, and waiting for the outside"
                                                     : "waiting for the outside",
                  all.waiting_s},
                 {"sending", all.sending_s},
                 {path->scenario.sample ? "the JVM warming up" : "a late start", path->lead_s}};
    const char *text = "";
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (part_of_time(path, parts[i].time_s) >= 0.005)
            text =
                arena_printf(&page->scratch, "%s%s%s %s", text, *text ? "; " : "",
                             percent_text(part_of_time(path, parts[i].time_s)).text, parts[i].name);
    page_paragraph(page, TONE_PLAIN, "Its critical path is %s.", *text ? text : "empty");
}

static void seconds_cell(Page *page, double time_s) {
    page_cell(page, "%s", time_s > 0 ? seconds_text(time_s).text : "-");
}

/* Of many, those on the path for longest; either way in the workflow's order. */
static void write_actions(Page *page, const FlowPath *path) {
    const Flow *flow = path->scenario.flow;
    double min_part = flow->actions.count > MAX_ACTION_ROWS ? 1.0 / (2 * MAX_ACTION_ROWS) : 0;
    PAGE_TABLE(page, "lrrr", "action", "starts", "takes", "critical");
    for (size_t i = 0; i < flow->actions.count; i++) {
        TaskPath own = flow_path_of_action(path, &flow->actions.items[i]);
        if (!(part_of_time(path, own.end_s - own.start_s) >= 0.005) ||
            part_of_time(path, critical_s(own)) < min_part)
            continue;
        page_cell(page, "%s", flow->operators.items[flow->actions.items[i].op].name);
        page_cell(page, "%s", seconds_text(own.start_s - path->lead_s).text);
        seconds_cell(page, own.end_s - own.start_s);
        page_cell(page, "%s", percent_text(part_of_time(path, critical_s(own))).text);
    }
    page_end_table(page);
}

static void write_steps(Page *page, const FlowExplanation *why) {
    const FlowPath *path = &why->path;
    const Flow *flow = path->scenario.flow;
    const Explanation *explanation = why->explanation;
    RowList rows = summary_rows(explanation, &explanation->whole, BY_OPERATOR);
    bool is_sampled = path->scenario.sample != NULL;
    PAGE_TABLE(page, "lrrrrrr", "step", "critical", "copies", "rows", "computes", "waits",
               is_sampled ? "output full" : NULL);
    for (const Row *row = rows.items; row < rows.items + MIN(rows.count, MAX_STEP_ROWS); row++) {
        uint32_t id = flow_find(flow, explanation_row_name(explanation, BY_OPERATOR, row->id));
        const FlowOperator *op = &flow->operators.items[id];
        if (op->traits.is_action && row->cp < 0.005)
            continue;
        page_cell(page, "%s", op->name);
        page_cell(page, "%s", percent_text(row->cp).text);
        page_cell(page, "%u", flow_copies(op));
        page_cell(page, "%s",
                  op->traits.is_action ? "-" : count_text(path->loads[id].records).text);
        seconds_cell(page, path->loads[id].cpu_s);
        seconds_cell(page, path->loads[id].wait_s);
        if (is_sampled)
            page_cell(page, "%s",
                      op->profile.blocked_part > 0 ? percent_text(op->profile.blocked_part).text
                                                   : "-");
    }
    page_end_table(page);
    if (rows.count > MAX_STEP_ROWS)
        page_paragraph(page, TONE_FAINT, "These are the most critical of %zu; --json lists all.",
                       rows.count);
}

void flow_explanation_write_text(Page *page, const void *content) {
    const FlowExplanation *why = content;
    write_headline(page, why);
    write_parts(page, &why->path);
    findings_write_text(page, &why->explanation->findings, NULL, why->path.forecast.time_s);
    if (why->path.scenario.flow->actions.count)
        write_actions(page, &why->path);
    if (has_only_times(why))
        page_paragraph(page, TONE_FAINT,
                       "A log does not tell what the steps cost; weir-measure does.");
    else
        write_steps(page, why);
}

static void write_times(JsonWriter *json, const FlowPath *path, const char *name, TaskPath own) {
    json_string(json, "name", name);
    json_number(json, "start_s", own.start_s);
    json_number(json, "end_s", own.end_s);
    json_number(json, "cp", part_of_time(path, critical_s(own)));
}

static void write_step_json(JsonWriter *json, const FlowPath *path, uint32_t id) {
    const FlowOperator *op = &path->scenario.flow->operators.items[id];
    json_open_object(json, NULL);
    write_times(json, path, op->name, path->paths[id]);
    json_integer(json, "parallelism", flow_copies(op));
    json_number(json, "records", path->loads[id].records);
    json_number(json, "cpu_s", path->loads[id].cpu_s);
    json_number(json, "wait_s", path->loads[id].wait_s);
    json_number(json, "blocked", op->profile.blocked_part);
    json_close_object(json);
}

void flow_explanation_write_json(JsonWriter *json, const void *content) {
    const FlowExplanation *why = content;
    const FlowPath *path = &why->path;
    const Flow *flow = path->scenario.flow;
    json_string(json, "method", "simulation");
    json_number(json, "duration_s", path->forecast.time_s);
    json_number(json, "recorded_s", why->check.measured_s);
    json_number(json, "cores", has_only_times(why) ? NAN : path->forecast.total_cores);
    json_open_object(json, "counts");
    json_integer(json, "steps", (int64_t)(flow->operators.count - flow->actions.count));
    json_integer(json, "actions", (int64_t)flow->actions.count);
    json_close_object(json);
    explanation_write_summary(json, why->explanation);
    json_open_array(json, "windows");
    json_close_array(json);
    findings_write_json(json, &why->explanation->findings, NULL);
    json_open_array(json, "steps");
    for (uint32_t id = 0; id < flow->operators.count; id++)
        if (!flow->operators.items[id].traits.is_action)
            write_step_json(json, path, id);
    json_close_array(json);
    json_open_array(json, "actions");
    for (size_t i = 0; i < flow->actions.count; i++) {
        const FlowAction *action = &flow->actions.items[i];
        json_open_object(json, NULL);
        write_times(json, path, flow->operators.items[action->op].name,
                    flow_path_of_action(path, action));
        json_close_object(json);
    }
    json_close_array(json);
}
