#include "report/query/model.h"

#include "analysis/learned/evaluation.h"
#include "analysis/learned/training.h"
#include "base/units.h"

void campaign_write_text(Page *page, const void *content) {
    const CampaignSummary *summary = content;
    uint32_t left = summary->wanted - summary->found - summary->added;
    page_paragraph(page, TONE_STRONG, "Added %u run%s to %s; %u fell behind and %u failed.",
                   summary->added, plural(summary->added), summary->path, summary->overloaded,
                   summary->failed);
    if (summary->found)
        page_paragraph(page, TONE_PLAIN, "It held %u of the %u already.", summary->found,
                       summary->wanted);
    if (left)
        page_paragraph(page, TONE_PLAIN, "It stopped with %u to go; the same command carries on.",
                       left);
}

void campaign_write_json(JsonWriter *json, const void *content) {
    const CampaignSummary *summary = content;
    json_integer(json, "wanted", summary->wanted);
    json_integer(json, "found", summary->found);
    json_integer(json, "added", summary->added);
    json_integer(json, "overloaded", summary->overloaded);
    json_integer(json, "failed", summary->failed);
}

static void write_adaptation(Page *page, const TrainingSummary *summary) {
    const char *basis = summary->runs ? arena_printf(&page->scratch, "%zu run%s", summary->runs,
                                                     plural(summary->runs))
                                      : "the history";
    page_paragraph(page, TONE_STRONG, "Adapted the model to %s, and saved %s.", basis,
                   summary->path);
    page_paragraph(
        page, TONE_PLAIN, "The engine's own work now takes %.2f times as long%s.",
        summary->work_factor,
        summary->runs ? arena_printf(&page->scratch, ", and no latency is under %s",
                                     seconds_text(summary->facts.costs.of[COST_LEAST_LATENCY]).text)
                      : "");
}

void training_write_text(Page *page, const void *content) {
    const TrainingSummary *summary = content;
    if (summary->is_adapted) {
        write_adaptation(page, summary);
        return;
    }
    page_paragraph(page, TONE_STRONG, "Trained on %zu runs of %zu queries, and saved %s.",
                   summary->runs, summary->queries, summary->path);
    page_paragraph(page, TONE_PLAIN,
                   "Across its folds the median q-error of the latency is %.2f, and the analytic "
                   "model's %.2f.",
                   summary->latency_error, summary->analytic_latency_error);
    if (!isnan(summary->throughput_error))
        page_paragraph(page, TONE_PLAIN,
                       "For the throughput of runs that fell behind they are %.2f and %.2f.",
                       summary->throughput_error, summary->analytic_throughput_error);
    if (summary->held_out_runs)
        page_paragraph(page, TONE_PLAIN, "Held out %zu run%s, for weir model eval.",
                       summary->held_out_runs, plural(summary->held_out_runs));
}

void training_write_json(JsonWriter *json, const void *content) {
    const TrainingSummary *summary = content;
    json_integer(json, "runs", (int64_t)summary->runs);
    json_integer(json, "queries", (int64_t)summary->queries);
    json_integer(json, "held_out_runs", (int64_t)summary->held_out_runs);
    json_boolean(json, "adapted", summary->is_adapted);
    json_number(json, "work_factor", summary->work_factor);
    json_open_array(json, "epochs");
    for (int i = 0; i < MEMBER_COUNT; i++)
        json_integer(json, NULL, summary->epochs[i]);
    json_close_array(json);
    json_number(json, "latency_q_error", summary->latency_error);
    json_number(json, "overloaded_throughput_q_error", summary->throughput_error);
    json_number(json, "analytic_latency_q_error", summary->analytic_latency_error);
    json_number(json, "analytic_overloaded_throughput_q_error", summary->analytic_throughput_error);
    json_number(json, "capacity_trust", summary->facts.trust[ANSWER_CAPACITY]);
    json_number(json, "latency_trust", summary->facts.trust[ANSWER_LATENCY]);
    json_open_object(json, "engine_costs");
    for (int i = 0; i < COST_COUNT; i++)
        json_number(json, engine_cost_names[i], summary->facts.costs.of[i]);
    json_close_object(json);
}

static void write_error_cells(Page *page, QErrors errors, double covered) {
    double values[] = {errors.median, errors.p95, errors.p99};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        page_cell(page, "%.*f", values[i] < 10 ? 2 : values[i] < 100, values[i]);
    page_cell(page, "%s", isnan(covered) ? "-" : percent_text(covered).text);
}

void evaluation_write_text(Page *page, const void *content) {
    const Evaluation *evaluation = content;
    const ModelScore *first = evaluation->scores.items;
    page_paragraph(page, TONE_STRONG,
                   "On %zu run%s of unseen queries, the median q-error is %.2f for latency and "
                   "%.2f for throughput.",
                   evaluation->runs, plural(evaluation->runs), first->latency.median,
                   first->throughput.median);
    page_paragraph(page, TONE_PLAIN,
                   "%zu of them are outside the range of training, and got wider ranges. "
                   "Left out are %zu of queries that were trained on, and %zu that failed.",
                   first->runs_outside, evaluation->runs_seen, evaluation->runs_failed);
    PAGE_TABLE(page, "lrlrrrrrrrr", "runs", "count", "method", "latency", "95th", "99th",
               "in range", "throughput", "95th", "99th", "in range");
    for (size_t i = 0; i < evaluation->scores.count; i++) {
        const ModelScore *score = &evaluation->scores.items[i];
        bool starts_group = i % evaluation->method_count == 0;
        page_cell(page, "%s", starts_group ? score->group : "");
        page_cell(page, "%s", starts_group ? count_text((double)score->runs).text : "");
        page_cell(page, "%s", score->method);
        write_error_cells(page, score->latency, score->latency_covered);
        write_error_cells(page, score->throughput, score->throughput_covered);
    }
    page_end_table(page);
}

static void write_errors(JsonWriter *json, const char *key, QErrors errors, double covered) {
    json_open_object(json, key);
    json_number(json, "median", errors.median);
    json_number(json, "p95", errors.p95);
    json_number(json, "p99", errors.p99);
    json_number(json, "in_range", covered);
    json_close_object(json);
}

void evaluation_write_json(JsonWriter *json, const void *content) {
    const Evaluation *evaluation = content;
    json_integer(json, "runs", (int64_t)evaluation->runs);
    json_integer(json, "runs_trained_on", (int64_t)evaluation->runs_seen);
    json_integer(json, "runs_failed", (int64_t)evaluation->runs_failed);
    json_open_array(json, "scores");
    for (size_t i = 0; i < evaluation->scores.count; i++) {
        const ModelScore *score = &evaluation->scores.items[i];
        json_open_object(json, NULL);
        json_string(json, "group", score->group);
        json_string(json, "method", score->method);
        json_integer(json, "runs", (int64_t)score->runs);
        json_integer(json, "runs_outside", (int64_t)score->runs_outside);
        write_errors(json, "latency", score->latency, score->latency_covered);
        write_errors(json, "throughput", score->throughput, score->throughput_covered);
        json_close_object(json);
    }
    json_close_array(json);
    json_open_array(json, "predictions");
    for (size_t i = 0; i < evaluation->predictions.count; i++) {
        const RunPrediction *prediction = &evaluation->predictions.items[i];
        json_open_object(json, NULL);
        json_string(json, "query", prediction->run->query);
        json_number(json, "latency_s", prediction->latency_s);
        json_number(json, "measured_latency_s", prediction->run->latency_s);
        json_number(json, "throughput", prediction->throughput_per_s);
        json_number(json, "measured_throughput", prediction->run->throughput_per_s);
        json_close_object(json);
    }
    json_close_array(json);
}
