#include "report/run/survey.h"

#include "base/digest.h"
#include "base/units.h"
#include "report/csv.h"
#include "report/finding.h"

enum {
    MAX_TEXT_ROWS = 50,
    NAME_BYTES = 40
};

static JobTotals totals_of(const Survey *survey) {
    double no_cost = survey->has_price ? 0 : NAN;
    JobTotals totals = {.wasted_cost = no_cost, .saved_cost = no_cost};
    for (size_t i = 0; i < survey->rows.count; i++)
        job_totals_add(&totals, &survey->rows.items[i].usage);
    return totals;
}

static ShortText held_part_text(double core_hours, JobTotals totals) {
    return percent_text(totals.core_hours > 0 ? core_hours / totals.core_hours : 0);
}

static const char *size_text(Page *page, Footprint size) {
    if (!size.executors || size.cores % size.executors)
        return arena_printf(&page->scratch, "%u", size.cores);
    return arena_printf(&page->scratch, "%u x %u", size.executors, size.cores / size.executors);
}

static const char *short_name(Page *page, const char *name) {
    size_t length = MIN(strlen(name), NAME_BYTES);
    while (length && (name[length] & 0xC0) == 0x80)
        length--;
    return arena_printf(&page->scratch, "%.*s%s", (int)length, name, name[length] ? "…" : "");
}

static void write_row(Page *page, const Survey *survey, const SurveyRow *row) {
    const RunUsage *usage = &row->usage;
    page_cell(
        page, "%s",
        figure_text(survey->has_price ? row->job.saved_cost : row->job.saved_core_hours).text);
    page_cell(page, "%s", held_part_text(row->job.saved_held_hours, row->job).text);
    page_cell(page, "%s", held_part_text(row->job.wasted_core_hours, row->job).text);
    page_cell(page, "%zu", row->job.runs);
    page_cell(page, "%s%s", seconds_text(usage->held.duration_s).text,
              usage->has_finished && !usage->lacks_work ? "" : "+");
    page_cell(page, "%s", size_text(page, usage->held));
    page_cell(page, "%s", usage->enough.cores ? size_text(page, usage->enough) : "?");
    page_cell(page, "%s", usage->finding.kind ? finding_kind_name(usage->finding.kind) : "-");
    page_cell(page, "%s", short_name(page, usage->name));
    page_cell(page, "%s", row->id);
}

/* One row for each job, with its latest run. Returns how many runs they stand for. */
static size_t write_table(Page *page, const Survey *survey) {
    PAGE_TABLE(page, "rrrrrrrlll", survey->has_price ? "saving" : "saving (core-h)", "of cost",
               "wasted", "runs", "time", "cores", "would do", "main cause", "application", "log");
    size_t at = 0;
    for (size_t shown = 0; at < survey->rows.count && shown < MAX_TEXT_ROWS; shown++) {
        write_row(page, survey, &survey->rows.items[at]);
        at += survey->rows.items[at].job.runs;
    }
    page_end_table(page);
    return at;
}

static void write_answer(Page *page, const Survey *survey) {
    JobTotals totals = totals_of(survey);
    const RunUsage *top = &survey->rows.items[0].usage;
    const char *cost = survey->has_price ? arena_printf(&page->scratch, ", which cost %s",
                                                        figure_text(totals.wasted_cost).text)
                                         : "";
    page_paragraph(
        page, TONE_STRONG,
        "%s application%s held %s core-hours and wasted %s (%s)%s. Look first at %s%s%s.",
        count_text((double)survey->rows.count).text, plural(survey->rows.count),
        figure_text(totals.core_hours).text, figure_text(totals.wasted_core_hours).text,
        held_part_text(totals.wasted_core_hours, totals).text, cost,
        *top->name ? top->name : survey->rows.items[0].id, top->finding.kind ? ": " : "",
        top->finding.kind ? top->finding.subject : "");
    size_t partial = 0;
    for (size_t i = 0; i < survey->rows.count; i++)
        partial += survey->rows.items[i].usage.lacks_work;
    if (partial)
        page_paragraph(page, TONE_STRONG,
                       "The log of %s of them is cut off or has gaps, and counts only as far as it "
                       "goes (+).",
                       count_text((double)partial).text);
    if (survey->failures.count)
        page_paragraph(page, TONE_STRONG, "%s more cannot be read, and may have wasted more.",
                       count_text((double)survey->failures.count).text);
    if (totals.saved_core_hours > 0)
        page_paragraph(page, TONE_PLAIN,
                       "The configurations that weir size gives would save %s of their cost, "
                       "counting memory, and make no run slower.",
                       held_part_text(totals.saved_held_hours, totals).text);
}

/* For a command that will be pasted: whoever writes a log chooses its name. */
static const char *shell_word(Arena *arena, const char *text) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@";
    if (!text[strspn(text, plain)])
        return text;
    const char *word = "";
    for (const char *quote; (quote = strchr(text, '\'')); text = quote + 1)
        word = arena_printf(arena, "%s%.*s'\\''", word, (int)(quote - text), text);
    return arena_printf(arena, "'%s%s'", word, text);
}

void survey_write_text(Page *page, const void *content) {
    const Survey *survey = content;
    if (!survey->rows.count) {
        page_paragraph(page, TONE_STRONG, "No application matches; %s left out.",
                       arena_printf(&page->scratch, "%s %s",
                                    count_text((double)survey->filtered).text,
                                    survey->filtered == 1 ? "was" : "were"));
        return;
    }
    write_answer(page, survey);
    size_t shown = write_table(page, survey);
    page_blank_line(page);
    if (survey->rows.count > shown)
        page_paragraph(page, TONE_FAINT, "And %s more, which --csv and --json list.",
                       count_text((double)(survey->rows.count - shown)).text);
    if (survey->filtered)
        page_paragraph(page, TONE_FAINT, "Left out: %s by --since or --match.",
                       count_text((double)survey->filtered).text);
    if (survey->duplicates)
        page_paragraph(page, TONE_FAINT, "Counted once: %s further cop%s of these logs.",
                       count_text((double)survey->duplicates).text,
                       survey->duplicates == 1 ? "y" : "ies");
    page_line(page, TONE_FAINT, "For the details of one: weir explain %s",
              shell_word(&page->scratch, survey->rows.items[0].source));
}

static double count_or_none(uint32_t count) {
    return count ? (double)count : NAN;
}

static void write_footprint(JsonWriter *json, Footprint footprint) {
    json_number(json, "duration_s", footprint.duration_s);
    json_integer(json, "cores", footprint.cores);
    json_number(json, "executors", count_or_none(footprint.executors));
    json_number(json, "core_hours", footprint.core_hours);
}

static void write_application(JsonWriter *json, const SurveyRow *row, size_t job_rank) {
    const RunUsage *usage = &row->usage;
    json_open_object(json, NULL);
    json_string(json, "name", usage->name);
    json_string(json, "id", row->id);
    json_string(json, "key", digest_in_hex(row->key).text);
    json_string(json, "source", row->source);
    json_number(json, "started_s", usage->start_s);
    json_boolean(json, "finished", usage->has_finished);
    json_boolean(json, "whole", !usage->lacks_work);
    write_footprint(json, usage->held);
    json_number(json, "cost", usage->cost);
    json_number(json, "wasted_core_hours", usage->wasted_core_hours);
    json_number(json, "wasted_cost", usage->wasted_cost);
    json_number(json, "saved_core_hours", usage->saved_core_hours);
    json_number(json, "saved_cost", usage->saved_cost);
    json_integer(json, "job_rank", (int64_t)job_rank);
    json_integer(json, "job_runs", (int64_t)row->job.runs);
    if (usage->finding.kind)
        finding_write_brief_json(json, "cause", &usage->finding);
    else
        json_string(json, "cause", NULL);
    if (usage->enough.cores) {
        json_open_object(json, "size");
        write_footprint(json, usage->enough);
        json_string(json, "conf", usage->conf);
        json_number(json, "saving", usage->saving);
        json_close_object(json);
    } else {
        json_string(json, "size", NULL);
    }
    json_open_array(json, "warnings");
    for (size_t i = 0; i < row->warnings.count; i++)
        json_string(json, NULL, row->warnings.items[i].message);
    json_close_array(json);
    json_close_object(json);
}

void survey_write_json(JsonWriter *json, const void *content) {
    const Survey *survey = content;
    JobTotals totals = totals_of(survey);
    json_open_array(json, "applications");
    for (size_t i = 0, rank = 1; i < survey->rows.count; rank++)
        for (size_t end = MIN(i + survey->rows.items[i].job.runs, survey->rows.count); i < end; i++)
            write_application(json, &survey->rows.items[i], rank);
    json_close_array(json);
    json_number(json, "core_hours", totals.core_hours);
    json_number(json, "wasted_core_hours", totals.wasted_core_hours);
    json_number(json, "wasted_cost", totals.wasted_cost);
    json_number(json, "saved_core_hours", totals.saved_core_hours);
    json_number(json, "saved_cost", totals.saved_cost);
    json_open_array(json, "failures");
    for (size_t i = 0; i < survey->failures.count; i++) {
        const SurveyFailure *failure = &survey->failures.items[i];
        json_open_object(json, NULL);
        json_string(json, "id", failure->id);
        json_string(json, "source", failure->source);
        json_string(json, "error", failure->error);
        json_close_object(json);
    }
    json_close_array(json);
    json_open_object(json, "counts");
    json_integer(json, "applications", (int64_t)survey->rows.count);
    json_integer(json, "failed", (int64_t)survey->failures.count);
    json_integer(json, "filtered", (int64_t)survey->filtered);
    json_integer(json, "other_files", (int64_t)survey->other_files);
    json_close_object(json);
    json_integer(json, "duplicates", (int64_t)survey->duplicates);
}

static void write_csv_footprint(CsvWriter *csv, Footprint footprint) {
    csv_number(csv, footprint.cores ? footprint.duration_s : NAN);
    csv_number(csv, count_or_none(footprint.cores));
    csv_number(csv, count_or_none(footprint.executors));
    csv_number(csv, footprint.cores ? footprint.core_hours : NAN);
}

void survey_write_csv(FILE *file, const Survey *survey) {
    fputs("name,id,start_utc,finished,duration_s,cores,executors,core_hours,wasted_core_hours,"
          "wasted_cost,size_duration_s,size_cores,size_executors,size_core_hours,cause,subject,"
          "conf,source,saved_core_hours,saved_cost,size_conf\n",
          file);
    CsvWriter csv = {.file = file};
    for (size_t i = 0; i < survey->rows.count; i++) {
        const SurveyRow *row = &survey->rows.items[i];
        const RunUsage *usage = &row->usage;
        csv_text(&csv, usage->name);
        csv_text(&csv, row->id);
        csv_moment(&csv, usage->start_s);
        csv_number(&csv, usage->has_finished);
        write_csv_footprint(&csv, usage->held);
        csv_number(&csv, usage->wasted_core_hours);
        csv_number(&csv, usage->wasted_cost);
        write_csv_footprint(&csv, usage->enough);
        csv_text(&csv, finding_kind_name(usage->finding.kind));
        csv_text(&csv, usage->finding.subject);
        csv_text(&csv, usage->finding.remedy.conf);
        csv_text(&csv, row->source);
        csv_number(&csv, usage->saved_core_hours);
        csv_number(&csv, usage->saved_cost);
        csv_text(&csv, usage->conf);
        csv_end_row(&csv);
    }
}
