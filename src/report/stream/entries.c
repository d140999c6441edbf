#include "report/stream/entries.h"

#include "base/units.h"

#include <math.h>
#include <time.h>

/* Earlier times are not dates: they count from the start of a log. */
static const double EARLIEST_DATE_S = 1e8;

static ShortText time_text(double time_s) {
    ShortText out = {"?"};
    struct tm local;
    if (time_s < EARLIEST_DATE_S)
        snprintf(out.text, sizeof out.text, "%6.0f s", time_s);
    else if (time_s < 1e11 && localtime_r(&(time_t){(time_t)time_s}, &local))
        strftime(out.text, sizeof out.text, "%Y-%m-%d %H:%M:%S", &local);
    return out;
}

static void write_costs(Page *page, const char *whose, const JobCosts *costs, bool knows_backlog) {
    page_cell(page, "%s", whose);
    page_cell(page, "%.*f", costs->slot_s < 36000 ? 2 : 1, costs->slot_s / 3600);
    page_cell(page, "%u", costs->rescales);
    page_cell(page, "%s", knows_backlog ? count_text(round(costs->worst_backlog)).text : "-");
}

static void write_backtest(Page *page, const BackTest *result) {
    page_begin_table(page, "lrrr", (const char *[]){"", "slot-hours", "rescales", "worst backlog"});
    write_costs(page, "as recorded", &result->recorded, result->knows_backlog);
    write_costs(page, "with weir", &result->weirs, true);
    page_end_table(page);
}

static void write_costs_json(JsonWriter *json, const char *key, const JobCosts *costs,
                             bool knows_backlog) {
    json_open_object(json, key);
    json_number(json, "slot_hours", costs->slot_s / 3600);
    json_integer(json, "rescales", costs->rescales);
    json_number(json, "worst_backlog", knows_backlog ? round(costs->worst_backlog) : NAN);
    json_close_object(json);
}

static void write_backtest_json(JsonWriter *json, const BackTest *result) {
    json_open_object(json, "back_test");
    json_number(json, "duration_s", result->span_s);
    json_number(json, "restart_s", result->restart_s);
    json_boolean(json, "is_guess", result->guesses_load || result->is_unobserved);
    write_costs_json(json, "recorded", &result->recorded, result->knows_backlog);
    write_costs_json(json, "weir", &result->weirs, true);
    json_close_object(json);
}

void entry_write_text(Page *page, const Entry *entry) {
    bool is_step = false;
    for (size_t i = 0; strcmp(entry->action, "hold") != 0 && i < entry->operators.count; i++)
        is_step |= entry->operators.items[i].from != entry->operators.items[i].to;
    const char *label = arena_printf(&page->scratch, "%s  ", time_text(entry->time_s).text);
    page_item(page, is_step ? TONE_STRONG : TONE_PLAIN, label, "%s%s%s: %s%s", entry->job_name,
              *entry->job_name ? ": " : "", entry->action, entry->reason,
              !is_step && strcmp(entry->action, "advise") == 0 ? "; leave the job as it is" : "");
    const char *indent = arena_printf(&page->scratch, "%*s", (int)strlen(label) + 2, "");
    for (size_t i = 0; is_step && i < entry->operators.count; i++) {
        const EntryOperator *op = &entry->operators.items[i];
        if (op->from != op->to)
            page_item(page, TONE_PLAIN, indent, "%s: %u to %u (%s)", op->name, op->from, op->to,
                      op->reason);
    }
    if (entry->backtest)
        write_backtest(page, entry->backtest);
}

void entry_write_json(JsonWriter *json, const void *content) {
    const Entry *entry = content;
    json_number(json, "time_s", entry->time_s);
    json_string(json, "job_id", entry->job_id);
    json_string(json, "job", entry->job_name);
    if (entry->cluster_id)
        json_string(json, "cluster", *entry->cluster_id ? entry->cluster_id : NULL);
    json_string(json, "action", entry->action);
    json_string(json, "reason", entry->reason);
    json_number(json, "target_rate", entry->target_per_s);
    json_open_array(json, "operators");
    for (size_t i = 0; i < entry->operators.count; i++) {
        const EntryOperator *op = &entry->operators.items[i];
        json_open_object(json, NULL);
        json_string(json, "id", op->id);
        json_string(json, "name", op->name);
        json_integer(json, "parallelism", op->from);
        json_integer(json, "recommended", op->to);
        json_number(json, "rate", op->load_per_s);
        json_number(json, "true_rate_per_instance", op->true_rate);
        json_number(json, "utilization", op->utilization);
        json_string(json, "reason", op->reason);
        json_close_object(json);
    }
    json_close_array(json);
    if (entry->backtest)
        write_backtest_json(json, entry->backtest);
}

void entry_write_order(FILE *file, const Entry *entry, const char *url) {
    JsonWriter json = {.file = file};
    json_open_object(&json, NULL);
    json_integer(&json, "version", 1);
    json_string(&json, "url", url);
    entry_write_json(&json, entry);
    json_close_object(&json);
    putc('\n', file);
}

static bool has_several_clusters(const HistoryPage *history) {
    const char *first = "";
    for (size_t i = 0; i < history->entries.count + history->samples.count; i++) {
        const char *id = i < history->entries.count
                             ? history->entries.items[i].cluster_id
                             : history->samples.items[i - history->entries.count].cluster_id;
        if (*first && *id && strcmp(first, id) != 0)
            return true;
        first = *id ? id : first;
    }
    return false;
}

static const char *job_text(Page *page, bool names_cluster, const char *job, const char *cluster) {
    return names_cluster && *cluster ? arena_printf(&page->scratch, "%s on %s", job, cluster) : job;
}

static void write_samples(Page *page, const HistoryPage *history, bool several) {
    page_begin_table(page, "lllrrrrr",
                     (const char *[]){"time", "job", "operator", "instances", "in", "each can take",
                                      "busy", "backlog"});
    for (size_t i = 0; i < history->samples.count; i++) {
        const HistorySample *sample = &history->samples.items[i];
        page_cell(page, "%s", time_text(sample->time_s).text);
        page_cell(page, "%s", job_text(page, several, sample->job_name, sample->cluster_id));
        page_cell(page, "%s", sample->operator_name);
        page_cell(page, "%u", sample->parallelism);
        page_cell(page, "%s", per_second_text(sample->in_per_s).text);
        page_cell(page, "%s", per_second_text(sample->true_rate).text);
        page_cell(page, "%s", isnan(sample->busy) ? "-" : percent_text(sample->busy).text);
        page_cell(page, "%s", isnan(sample->backlog) ? "-" : count_text(sample->backlog).text);
    }
    page_end_table(page);
}

void history_write_text(Page *page, const void *content) {
    const HistoryPage *history = content;
    bool several = has_several_clusters(history);
    for (size_t i = 0; i < history->entries.count; i++) {
        Entry entry = history->entries.items[i];
        entry.job_name = job_text(page, several, entry.job_name, entry.cluster_id);
        entry_write_text(page, &entry);
    }
    if (history->samples.count)
        write_samples(page, history, several);
    else if (!history->entries.count)
        page_paragraph(page, TONE_PLAIN, "The history holds nothing of that.");
}

void history_write_json(JsonWriter *json, const void *content) {
    const HistoryPage *history = content;
    json_open_array(json, "entries");
    for (size_t i = 0; i < history->entries.count; i++)
        json_object(json, entry_write_json, &history->entries.items[i]);
    json_close_array(json);
    json_open_array(json, "samples");
    for (size_t i = 0; i < history->samples.count; i++) {
        const HistorySample *sample = &history->samples.items[i];
        json_open_object(json, NULL);
        json_number(json, "time_s", sample->time_s);
        json_string(json, "job", sample->job_name);
        json_string(json, "cluster", *sample->cluster_id ? sample->cluster_id : NULL);
        json_string(json, "operator", sample->operator_name);
        json_integer(json, "parallelism", sample->parallelism);
        json_number(json, "measured_s", sample->span_s);
        json_number(json, "in_rate", sample->in_per_s);
        json_number(json, "out_rate", sample->out_per_s);
        json_number(json, "true_rate_per_instance", sample->true_rate);
        json_number(json, "busy", sample->busy);
        json_number(json, "blocked", sample->blocked);
        json_number(json, "backlog", sample->backlog);
        json_close_object(json);
    }
    json_close_array(json);
}

void recorded_write_text(Page *page, const void *content) {
    const Recorded *recorded = content;
    page_paragraph(page, TONE_PLAIN, "Saved %s snapshot%s over %s in %s.",
                   count_text((double)recorded->snapshots).text, plural(recorded->snapshots),
                   seconds_text(recorded->last_s - recorded->first_s).text, recorded->path);
}

void recorded_write_json(JsonWriter *json, const void *content) {
    const Recorded *recorded = content;
    json_string(json, "path", recorded->path);
    json_integer(json, "snapshots", (int64_t)recorded->snapshots);
    json_number(json, "duration_s", recorded->last_s - recorded->first_s);
}
