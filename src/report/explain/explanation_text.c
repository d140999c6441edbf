#include "analysis/participation/explanation.h"
#include "base/units.h"
#include "report/explain/explanation.h"
#include "report/explain/profile.h"
#include "report/finding.h"
#include "report/run_facts.h"
#include "report/trace/ranks.h"

#include <math.h>

enum {
    ROWS_IN_BRIEF = 6,
    ROWS_WHEN_ASKED = 50,
    PLAN_ROWS = 4,
    BAR_COLUMNS = 10
};

/* A kernel's name can be a page long. */
static const char *subject_text(Page *page, const Explanation *explanation, const char *name) {
    return explanation->profile ? brief_name(&page->scratch, name, NAME_IN_SENTENCE_BYTES) : name;
}

static void write_plan_rows(Page *page, const Explanation *explanation) {
    const char *text = "";
    for (size_t i = 0; i < MIN(explanation->plan_rows.count, PLAN_ROWS); i++) {
        PlanRow row = explanation->plan_rows.items[i];
        if (!i || row.cp >= 0.05)
            text = arena_printf(&page->scratch, "%s%s%s (%s)", text, i ? "; " : "", row.name,
                                percent_text(row.cp).text);
    }
    if (*text)
        page_paragraph(page, TONE_PLAIN, "In the plan, the time goes to %s.", text);
}

static void write_answer(Page *page, const Explanation *explanation) {
    const Run *run = explanation->run;
    const char *opening = arena_printf(&page->scratch, "The %s took %s",
                                       run && run->is_unfinished ? "work in the log" : "run",
                                       seconds_text(explanation_duration_s(explanation)).text);
    RowList operators = summary_rows(explanation, &explanation->whole, BY_OPERATOR);
    const Finding *top = explanation->findings.count ? explanation->findings.items : NULL;
    /* Some findings are about its cost or a risk, and not about its time. */
    bool has_fault = top && (!run || top->gain.amount > 0 || top->gain.unit == GAIN_COMPLETION);
    if (has_fault) {
        page_paragraph(page, TONE_STRONG, "%s. Look first at %s.", opening,
                       subject_text(page, explanation, top->subject));
    } else if (operators.count && operators.items[0].cp > 0) {
        page_paragraph(
            page, TONE_STRONG,
            "%s, and no fault stands out. To shorten it, speed up %s: it is "
            "%s of the critical path.",
            opening,
            subject_text(page, explanation,
                         explanation_row_name(explanation, BY_OPERATOR, operators.items[0].id)),
            percent_text(operators.items[0].cp).text);
    } else {
        page_paragraph(page, TONE_STRONG, "%s, and no fault stands out.", opening);
    }
    if (!has_fault)
        write_plan_rows(page, explanation);
    findings_write_text(page, &explanation->findings, run, explanation_duration_s(explanation));
}

static const char *bar_text(Page *page, double fraction) {
    static const char full[] = "██████████";
    int filled = (int)lround(fraction * BAR_COLUMNS);
    return arena_printf(&page->scratch, "%.*s", filled * (int)(sizeof full - 1) / BAR_COLUMNS,
                        full);
}

static void write_row(Page *page, const Explanation *explanation, Row row, const char *name) {
    page_cell(page, "%s", bar_text(page, row.cp));
    page_cell(page, "%s", percent_text(row.cp).text);
    page_cell(page, "%s", seconds_text(row.cp * explanation_duration_s(explanation)).text);
    page_cell(page, "%s", percent_text(row.share).text);
    page_cell(page, "%s", name);
}

/* Besides the most critical rows it shows the busiest, where a profiler would have sent one. */
static void write_table(Page *page, const Explanation *explanation, Grouping grouping,
                        size_t max_rows) {
    RowList rows = summary_rows(explanation, &explanation->whole, grouping);
    size_t busiest = 0, left_out = 0;
    for (size_t i = 0; i < rows.count; i++)
        busiest = rows.items[i].share > rows.items[busiest].share ? i : busiest;
    PAGE_TABLE(page, "lrrrl", arena_printf(&page->scratch, "%*s", BAR_COLUMNS, ""), "critical",
               "time", "busy", grouping_name(grouping));
    Row rest = {0};
    for (size_t i = 0; i < rows.count; i++) {
        Row row = rows.items[i];
        if (i < max_rows || i == busiest || rows.count == max_rows + 1) {
            write_row(page, explanation, row, explanation_row_name(explanation, grouping, row.id));
            continue;
        }
        rest.cp += row.cp;
        rest.share += row.share;
        left_out++;
    }
    if (left_out)
        write_row(page, explanation, rest, arena_printf(&page->scratch, "(%zu more)", left_out));
    page_end_table(page);
}

static bool is_worth_a_table(const Explanation *explanation, Grouping grouping) {
    RowList rows = summary_rows(explanation, &explanation->whole, grouping);
    if (grouping == BY_LINK)
        return rows.count && rows.items[0].cp >= 0.02;
    return rows.count > (grouping == BY_QUERY);
}

void explanation_write_tables(Page *page, const Explanation *explanation, size_t max_rows) {
    static const Grouping order[] = {BY_QUERY, BY_OPERATOR, BY_ACTIVITY, BY_WORKER, BY_LINK};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (explanation->shown == order[i] ||
            (explanation->shown == GROUPING_COUNT && is_worth_a_table(explanation, order[i])))
            write_table(page, explanation, order[i], max_rows);
}

static void write_windows(Page *page, const Explanation *explanation) {
    Grouping grouping = explanation->shown == GROUPING_COUNT ? BY_OPERATOR : explanation->shown;
    PAGE_TABLE(page, "rrrl", "from (s)", "critical", "busy",
               arena_printf(&page->scratch, "most critical %s", grouping_name(grouping)));
    for (size_t i = 0; i < explanation->windows.count; i++) {
        const Summary *window = &explanation->windows.items[i];
        RowList rows = summary_rows(explanation, window, grouping);
        Row top = rows.count ? rows.items[0] : (Row){0};
        page_cell(page, "%.9g", seconds_of(window->start_ns - explanation->whole.start_ns));
        page_cell(page, "%s", percent_text(top.cp).text);
        page_cell(page, "%s", percent_text(top.share).text);
        page_cell(page, "%s",
                  top.cp > 0 ? explanation_row_name(explanation, grouping, top.id) : "(none)");
    }
    page_end_table(page);
}

static void write_footer(Page *page, const Explanation *explanation) {
    const Run *run = explanation->run;
    page_blank_line(page);
    page_paragraph(page, TONE_FAINT,
                   "critical: the part of the run spent waiting for it. busy: its part of all busy "
                   "time, as a profiler shows it.");
    if (run)
        page_paragraph(page, TONE_FAINT, "%s%s%s: %s. %s", run->name, *run->name ? ", " : "",
                       run->engine, run_size_text(&page->scratch, run),
                       run_margins_text(&page->scratch, run));
    else
        page_paragraph(page, TONE_FAINT, "Workers: %s. Activities: %s. Messages: %s.",
                       count_text((double)names_count(&explanation->workers)).text,
                       count_text((double)explanation->activity_count).text,
                       count_text((double)explanation->message_count).text);
}

void explanation_write_text(Page *page, const void *content) {
    const Explanation *explanation = content;
    write_answer(page, explanation);
    if (explanation->run && explanation->run->idle_ns) {
        page_blank_line(page);
        page_paragraph(page, TONE_PLAIN,
                       "For %s of the run no job was running, in gaps of many minutes or between "
                       "streaming batches. A log cannot tell a busy driver from an idle one there, "
                       "so that time is \"unknown\" below.",
                       seconds_text(seconds_of(explanation->run->idle_ns)).text);
    }
    /* The page draws it from the JSON. */
    if (explanation->profile && explanation->shown == GROUPING_COUNT && !page->json)
        profile_write_text(page, explanation);
    ranks_write_text(page, explanation->ranks);
    explanation_write_tables(
        page, explanation, explanation->shown == GROUPING_COUNT ? ROWS_IN_BRIEF : ROWS_WHEN_ASKED);
    if (explanation->windows.count)
        write_windows(page, explanation);
    write_footer(page, explanation);
}
