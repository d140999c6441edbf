#include "report/explain/bottleneck.h"

#include "analysis/scaling/reasons.h"
#include "analysis/scaling/stacks.h"
#include "base/moment.h"
#include "base/units.h"
#include "report/explain/explanation.h"
#include "report/finding.h"

#include <math.h>

enum {
    MOST_ROWS = 50
};

static const char COARSENESS[] =
    "This answer is coarse: it rests on each subtask's counters, and on samples of a busy chain's "
    "stacks. Neither shows a slow link or a critical path. A trace from weir's agent does.";

static ShortText part_text(double part) {
    return isnan(part) ? (ShortText){"-"} : percent_text(part);
}

static const char *verdict_text(Arena *scratch, const Diagnosis *diagnosis) {
    const ScalePlan *plan = &diagnosis->plan;
    const char *name = plan->window->topology.vertices.items[diagnosis->tightest].name;
    ShortText pressure = percent_text(diagnosis->operators[diagnosis->tightest].pressure);
    ShortText rate = per_second_text(plan->target_per_s);
    if (diagnosis_has_bottleneck(diagnosis))
        return arena_printf(scratch,
                            "The bottleneck is \"%s\": the job's %s takes %s of its capacity.",
                            name, rate.text, pressure.text);
    const char *unseen = NULL;
    for (uint32_t v = 0; !unseen && v < plan->window->topology.vertices.count; v++)
        if (stacks_are_missed(plan->window, v))
            unseen = plan->window->topology.vertices.items[v].name;
    const char *lead =
        unseen ? arena_printf(scratch,
                              "weir cannot tell how busy \"%s\" is: it tells no busy time, and has "
                              "too few samples of its stack. No other",
                              unseen)
               : "No";
    return arena_printf(
        scratch, "%s operator is a bottleneck at %s. The nearest is \"%s\", at %s of its capacity.",
        lead, rate.text, name, pressure.text);
}

static void write_operators(Page *page, const CoarseExplanation *coarse) {
    const Window *window = coarse->whole.plan.window;
    RowList rows = summary_rows(coarse->explanation, &coarse->explanation->whole, BY_OPERATOR);
    PAGE_TABLE(page, "rrrrrrrl", "critical", "pressure", "busy", "busiest", "blocked", "takes",
               "instances", "operator");
    for (const Row *row = rows.items; row < rows.items + MIN(rows.count, MOST_ROWS); row++) {
        const Rates *rates = &window->rates[row->id];
        page_cell(page, "%s", percent_text(row->cp).text);
        page_cell(page, "%s", percent_text(coarse->whole.operators[row->id].pressure).text);
        page_cell(page, "%s", part_text(rates->busy).text);
        page_cell(page, "%s", part_text(isnan(rates->busy) ? NAN : rates->peak_busy).text);
        page_cell(page, "%s", part_text(rates->blocked).text);
        page_cell(page, "%s", per_second_text(rates->in_per_s).text);
        page_cell(page, "%u", row->lanes);
        page_cell(page, "%s", window->topology.vertices.items[row->id].name);
    }
    page_end_table(page);
}

static void write_grouping(Page *page, const Explanation *explanation) {
    RowList rows = summary_rows(explanation, &explanation->whole, explanation->shown);
    PAGE_TABLE(page, "rrl", "critical", "of all busy time", grouping_name(explanation->shown));
    for (const Row *row = rows.items; row < rows.items + MIN(rows.count, MOST_ROWS); row++) {
        page_cell(page, "%s", percent_text(row->cp).text);
        page_cell(page, "%s", percent_text(row->share).text);
        page_cell(page, "%s", explanation_row_name(explanation, explanation->shown, row->id));
    }
    page_end_table(page);
}

static void write_windows(Page *page, const CoarseExplanation *coarse) {
    const Explanation *explanation = coarse->explanation;
    PAGE_TABLE(page, "rrrl", "from (s)", "arriving", "pressure", "tightest operator");
    for (size_t i = 0; i < coarse->windows.count; i++) {
        const Diagnosis *part = &coarse->windows.items[i];
        page_cell(page, "%.0f", seconds_of(explanation->windows.items[i].start_ns));
        page_cell(page, "%s", per_second_text(part->plan.target_per_s).text);
        page_cell(page, "%s", percent_text(part->operators[part->tightest].pressure).text);
        page_cell(page, "%s", part->plan.window->topology.vertices.items[part->tightest].name);
    }
    page_end_table(page);
}

/* Results that do not come matter more than speed. */
static void write_standstill(Page *page, const Findings *findings) {
    if (!findings->count || findings->items[0].gain.unit != GAIN_COMPLETION)
        return;
    if (findings->items[0].kind == FINDING_RESTARTS)
        page_paragraph(page, TONE_STRONG, "The job is failing, so mend that before its size.");
    else
        page_paragraph(page, TONE_STRONG,
                       "Event time stands still, so results are held back; look first at \"%s\".",
                       findings->items[0].subject);
}

static const char *coarseness_of(const Window *window) {
    const char *own = window->vocabulary->stream.coarseness;
    return own ? own : COARSENESS;
}

void coarse_write_caveat(Page *page, const Window *window) {
    page_paragraph(page, TONE_FAINT, "%s", coarseness_of(window));
}

void coarse_write_text(Page *page, const void *content) {
    const CoarseExplanation *coarse = content;
    const Explanation *explanation = coarse->explanation;
    const Diagnosis *whole = &coarse->whole;
    write_standstill(page, &whole->findings);
    if (coarse->is_unmeasured) {
        page_paragraph(page, TONE_PLAIN, "It did not run long enough to be measured.");
        findings_write_text(page, &whole->findings, NULL, NAN);
        return;
    }
    page_paragraph(page, TONE_STRONG, "%s", verdict_text(&page->scratch, whole));
    page_paragraph(page, TONE_PLAIN, "The rate is %s. Measured over %s.",
                   arrival_text(whole->plan.arrival),
                   seconds_text(whole->plan.window->span_s).text);
    findings_write_text(page, &whole->findings, NULL, NAN);
    if (explanation->shown == BY_WORKER || explanation->shown == BY_ACTIVITY)
        write_grouping(page, explanation);
    else
        write_operators(page, coarse);
    if (coarse->windows.count)
        write_windows(page, coarse);
    page_blank_line(page);
    page_paragraph(page, TONE_FAINT,
                   "pressure: the time that the busiest instance needs for all that arrives. "
                   "critical: an estimate from that. blocked: by back-pressure.");
    coarse_write_caveat(page, whole->plan.window);
}

void coarse_write_line(Page *page, const Diagnosis *diagnosis) {
    const char *line = verdict_text(&page->scratch, diagnosis);
    for (size_t i = 0; i < diagnosis->findings.count; i++) {
        const Finding *finding = &diagnosis->findings.items[i];
        if (finding->kind != FINDING_OPERATOR)
            line = arena_printf(&page->scratch, "%s [%s] %s", line,
                                finding_kind_name(finding->kind), finding->evidence);
    }
    page_line(page, diagnosis_has_bottleneck(diagnosis) ? TONE_STRONG : TONE_PLAIN, "%s  %s",
              moment_text(diagnosis->plan.window->end_s).text, line);
}

static void write_stacks_json(JsonWriter *json, const Window *window, uint32_t v) {
    Arena scratch = {0};
    const Chain *chain = &window->topology.vertices.items[v].chain;
    StackCounts stacks = stacks_of_vertex(&scratch, window, v);
    json_open_array(json, "stacks");
    for (const StackCount *stack = stacks.items; stacks.count--; stack++) {
        const ChainedOperator *op = stack->op == NO_ID ? NULL : &chain->items[stack->op];
        json_open_object(json, NULL);
        json_string(json, "operator", op ? op->name : NULL);
        json_string(json, "description", op && *op->detail ? op->detail : NULL);
        json_string(json, "function", stack->function);
        json_string(json, "doing", doing_names[stack->doing]);
        json_number(json, "samples", stack->count);
        json_close_object(json);
    }
    json_close_array(json);
    arena_free(&scratch);
}

void coarse_write_json(JsonWriter *json, const void *content) {
    const CoarseExplanation *coarse = content;
    const Diagnosis *whole = &coarse->whole;
    const Window *window = whole->plan.window;
    const Vertex *vertices = window->topology.vertices.items;
    explanation_write_json(json, coarse->explanation);
    json_string(json, "method", "counters");
    json_string(json, "coarse", coarseness_of(window));
    json_number(json, "time_s", window->end_s);
    json_number(json, "target_rate", whole->plan.target_per_s);
    json_string(json, "bottleneck",
                diagnosis_has_bottleneck(whole) ? vertices[whole->tightest].name : NULL);
    json_open_array(json, "operators");
    for (size_t v = 0; v < window->topology.vertices.count; v++) {
        json_open_object(json, NULL);
        json_string(json, "id", vertices[v].id);
        json_string(json, "name", vertices[v].name);
        json_integer(json, "parallelism", vertices[v].parallelism);
        json_number(json, "pressure", whole->operators[v].pressure);
        json_number(json, "in_rate", window->rates[v].in_per_s);
        json_number(json, "busy", window->rates[v].busy);
        json_number(json, "busiest", window->rates[v].peak_busy);
        json_number(json, "blocked", window->rates[v].blocked);
        json_number(json, "top_share", window->rates[v].top_share);
        write_stacks_json(json, window, (uint32_t)v);
        json_close_object(json);
    }
    json_close_array(json);
}
