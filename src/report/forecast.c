#include "report/forecast.h"

#include "base/units.h"
#include "report/run_facts.h"

#include <math.h>

static uint32_t executors_for(const RunAnswer *answer, uint32_t slots) {
    return (slots + answer->executor_slots - 1) / answer->executor_slots;
}

static const char *size_text(Page *page, const RunAnswer *answer, uint32_t slots) {
    const char *cores =
        arena_printf(&page->scratch, "%s core%s", count_text(slots).text, plural(slots));
    if (answer->executor_slots < 2)
        return cores;
    uint32_t executors = executors_for(answer, slots);
    return arena_printf(&page->scratch, "%s (%s%u executor%s of %u)", cores,
                        slots % answer->executor_slots ? "rounded up, " : "", executors,
                        plural(executors), answer->executor_slots);
}

static const char *range_text(Page *page, const Forecast *forecast) {
    return arena_printf(&page->scratch, "%s to %s", seconds_text(forecast->low_s).text,
                        seconds_text(forecast->high_s).text);
}

static double replay_error(const Forecaster *forecaster) {
    return forecaster->recorded_s > 0 ? forecaster->replayed_s / forecaster->recorded_s - 1 : 0;
}

static void write_limit(Page *page, const RunAnswer *answer) {
    const Forecaster *forecaster = &answer->forecaster;
    page_paragraph(page, TONE_PLAIN,
                   "More than %s would hardly help: at best the run takes %s, held up by %s.",
                   size_text(page, answer, forecaster->enough_slots),
                   seconds_text(forecaster->fastest_s).text, forecaster->limit);
}

static void write_check(Page *page, const Forecaster *forecaster) {
    const Run *run = forecaster->replay.run;
    page_blank_line(page);
    page_paragraph(page, TONE_FAINT,
                   "Check: replayed at its own size (%s), the run takes %s; it really took %s, so "
                   "the replay is off by %s. %s",
                   run_size_text(&page->scratch, run), seconds_text(forecaster->replayed_s).text,
                   seconds_text(forecaster->recorded_s).text,
                   percent_text(fabs(replay_error(forecaster))).text,
                   run_margins_text(&page->scratch, run));
}

static void write_table(Page *page, const RunAnswer *answer) {
    const Forecaster *forecaster = &answer->forecaster;
    static const char *const headings[] = {"cores",    "run time",  "range",
                                           "speed-up", "core time", "bottleneck"};
    page_begin_table(page, "rrrrrl");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        page_cell(page, "%s", headings[i]);
    for (size_t i = 0; i < answer->forecasts.count; i++) {
        const Forecast *forecast = &answer->forecasts.items[i];
        double time_s = forecast->response_time_s;
        page_cell(page, "%s", count_text(forecast->slots).text);
        page_cell(page, "%s", seconds_text(time_s).text);
        page_cell(page, "%s", range_text(page, forecast));
        page_cell(page, "%.2fx", time_s > 0 ? forecaster->replayed_s / time_s : 1);
        page_cell(page, "%s", seconds_text(time_s * forecast->slots).text);
        page_cell(page, "%.*s", (int)strcspn(forecast->bottleneck, ","), forecast->bottleneck);
    }
    page_end_table(page);
}

void run_prediction_write_text(Page *page, const void *content) {
    const RunAnswer *answer = content;
    const Forecaster *forecaster = &answer->forecaster;
    const Forecast *last = &ARRAY_LAST(answer->forecasts);
    page_paragraph(page, TONE_STRONG, "On %s%s the run would take %s (%s), against %s on %s.",
                   size_text(page, answer, last->slots),
                   forecaster->has_speedups ? ", with the speed-up," : "",
                   seconds_text(last->response_time_s).text, range_text(page, last),
                   seconds_text(forecaster->recorded_s).text,
                   count_text(forecaster->replay.run->peak_slots).text);
    write_limit(page, answer);
    page_blank_line(page);
    write_table(page, answer);
    write_check(page, forecaster);
}

void run_sizing_write_text(Page *page, const void *content) {
    const RunAnswer *answer = content;
    const Forecast *forecast = &answer->forecasts.items[0];
    ShortText deadline = seconds_text(answer->deadline_s);
    if (!answer->meets_deadline) {
        page_paragraph(page, TONE_STRONG, "No number of cores finishes the run within %s.",
                       deadline.text);
        write_limit(page, answer);
    } else {
        page_paragraph(page, TONE_STRONG, "Use %s to finish within %s: the run would take %s (%s).",
                       size_text(page, answer, forecast->slots), deadline.text,
                       seconds_text(forecast->response_time_s).text, range_text(page, forecast));
        if (!answer->safe_slots)
            page_paragraph(page, TONE_PLAIN,
                           "It is close: on no number of cores is the whole range within the "
                           "deadline.");
        else if (answer->safe_slots > forecast->slots)
            page_paragraph(page, TONE_PLAIN, "For the whole range to be within it, use %s.",
                           size_text(page, answer, answer->safe_slots));
    }
    write_check(page, &answer->forecaster);
}

static void write_forecast(JsonWriter *json, const RunAnswer *answer, const Forecast *forecast) {
    json_integer(json, "cores", forecast->slots);
    json_number(json, "executors",
                answer->executor_slots ? (double)executors_for(answer, forecast->slots) : NAN);
    json_number(json, "response_time_s", forecast->response_time_s);
    json_number(json, "low_s", forecast->low_s);
    json_number(json, "high_s", forecast->high_s);
    json_string(json, "method", "replay");
    json_string(json, "bottleneck", forecast->bottleneck);
}

static void write_context(JsonWriter *json, const Forecaster *forecaster) {
    json_integer(json, "saturation_cores", forecaster->enough_slots);
    json_number(json, "fastest_s", forecaster->fastest_s);
    json_open_object(json, "replay_check");
    json_integer(json, "cores", forecaster->replay.run->peak_slots);
    json_number(json, "recorded_s", forecaster->recorded_s);
    json_number(json, "replayed_s", forecaster->replayed_s);
    json_number(json, "error", replay_error(forecaster));
    json_close_object(json);
    run_write_times(json, forecaster->replay.run);
}

void run_prediction_write_json(JsonWriter *json, const void *content) {
    const RunAnswer *answer = content;
    json_open_array(json, "predictions");
    for (size_t i = 0; i < answer->forecasts.count; i++) {
        json_open_object(json, NULL);
        write_forecast(json, answer, &answer->forecasts.items[i]);
        json_number(json, "latency_s", NAN);
        json_number(json, "throughput", NAN);
        json_close_object(json);
    }
    json_close_array(json);
    write_context(json, &answer->forecaster);
}

void run_sizing_write_json(JsonWriter *json, const void *content) {
    const RunAnswer *answer = content;
    const Run *run = answer->forecaster.replay.run;
    const Forecast *forecast = &answer->forecasts.items[0];
    write_forecast(json, answer, forecast);
    json_number(json, "deadline_s", answer->deadline_s);
    json_boolean(json, "meets_deadline", answer->meets_deadline);
    json_number(json, "safe_cores", answer->safe_slots ? (double)answer->safe_slots : NAN);
    json_open_array(json, "operators");
    for (size_t i = 0; i < run->operators.count; i++) {
        const RunOperator *op = &run->operators.items[i];
        json_open_object(json, NULL);
        json_string(json, "name", op->name);
        json_integer(json, "parallelism", op->partitions);
        /* The replay keeps each stage's partitions: only the cores change. */
        json_integer(json, "recommended", op->partitions);
        json_number(json, "true_rate_per_instance", NAN);
        json_close_object(json);
    }
    json_close_array(json);
    write_context(json, &answer->forecaster);
}
