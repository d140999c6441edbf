#include "report/run/forecast.h"

#include "base/units.h"
#include "model/vocabulary.h"
#include "report/finding.h"
#include "report/run_facts.h"

#include <math.h>

/* 0 where the driver runs the tasks. */
static uint32_t executors_for(const RunAnswer *answer, uint32_t cores) {
    uint32_t each = answer->forecaster.host.executor_cores;
    return each ? (cores + each - 1) / each : 0;
}

/* A sizing may cut its only executor down. */
static uint32_t executor_cores(const RunAnswer *answer, uint32_t cores) {
    const Configuration *choice = &answer->configuration;
    return cores == choice->forecast.cores ? choice->executor_cores
                                           : answer->forecaster.host.executor_cores;
}

/* Where nothing says otherwise, executors have the run's memory for each core. */
static double heap_bytes(const RunAnswer *answer, uint32_t cores) {
    const Run *run = answer->forecaster.replay.run;
    if (!run_executor_cores(run))
        return NAN;
    return answer->configuration.forecast.cores
               ? answer->configuration.need.memory.heap
               : memory_as_run(run).heap * executor_cores(answer, cores) / run_executor_cores(run);
}

/* A price is for cores with the run's memory. */
static double cost(const RunAnswer *answer, const RunForecast *forecast) {
    const Configuration *choice = &answer->configuration;
    if (answer->cluster)
        return run_answer_host_cost(answer);
    return price_of_core_hours(
        answer->price, answer->forecaster.replay.run, answer->forecaster.host.executor_cores,
        choice->forecast.cores ? choice->cost / choice->own_weight : forecast->core_s / 3600);
}

static bool has_other_executors(const Run *run) {
    for (size_t i = 0; i < run->profiles.count; i++)
        if (run->profiles.items[i].is_used && run->profiles.items[i].owner != run->main_profile)
            return true;
    return false;
}

static const char *size_text(Page *page, const RunAnswer *answer, uint32_t cores) {
    uint32_t each = executor_cores(answer, cores), executors = executors_for(answer, cores);
    const char *total =
        arena_printf(&page->scratch, "%s core%s", count_text(cores).text, plural(cores));
    if (!each)
        return total;
    const char *shape =
        arena_printf(&page->scratch, "%s executor%s of %u core%s", count_text(executors).text,
                     plural(executors), each, plural(each));
    const Run *run = answer->forecaster.replay.run;
    if (!answer->configuration.forecast.cores && run_executor_cores(run) &&
        each != run_executor_cores(run))
        shape = arena_printf(&page->scratch, "%s and a heap of %s", shape,
                             bytes_text(heap_bytes(answer, cores)).text);
    if (has_other_executors(run))
        shape = arena_printf(&page->scratch,
                             "%s (and at most as many for each other resource profile)", shape);
    return cores % each ? arena_printf(&page->scratch, "%s (rounded up, %s)", total, shape) : shape;
}

static const char *limit_text(const RunAnswer *answer) {
    const Run *run = answer->forecaster.replay.run;
    return answer->forecaster.allocation || answer->configuration.allocation.conf ||
                   has_other_executors(run)
               ? "up to "
               : "";
}

/* Between commas, or "". */
static const char *changes_text(Page *page, const Forecaster *forecaster) {
    if (forecaster->data_scale == 1)
        return forecaster->has_speedups ? ", with the speed-up," : "";
    return arena_printf(&page->scratch, ", with %g times the data%s,", forecaster->data_scale,
                        forecaster->has_speedups ? " and the speed-up" : "");
}

static const char *cost_text(Page *page, const RunAnswer *answer, const RunForecast *forecast) {
    return !isnan(cost(answer, forecast)) ? arena_printf(&page->scratch, " It would cost %s.",
                                                         figure_text(cost(answer, forecast)).text)
                                          : "";
}

static const char *range_text(Page *page, const RunForecast *forecast) {
    return arena_printf(&page->scratch, "%s to %s", seconds_text(forecast->low_s).text,
                        seconds_text(forecast->high_s).text);
}

static double replay_error(const Forecaster *forecaster) {
    return forecaster->recorded_s > 0 ? forecaster->replayed_s / forecaster->recorded_s - 1 : 0;
}

static const char *work_text(const Page *page, const Run *run) {
    return page->has_caveat || run->is_unfinished ? "the work in the log" : "the run";
}

static void write_limit(Page *page, const RunAnswer *answer) {
    const Forecaster *forecaster = &answer->forecaster;
    page_paragraph(
        page, TONE_PLAIN, "More than %s would hardly help: at best %s takes %s, held up by %s.",
        size_text(page, answer, forecaster->enough_cores), work_text(page, forecaster->replay.run),
        seconds_text(forecaster->fastest_s).text, forecaster->limit);
}

static void write_check(Page *page, const Forecaster *forecaster, const char *margins) {
    const Run *run = forecaster->replay.run;
    page_blank_line(page);
    page_paragraph(page, TONE_FAINT,
                   "Check: replayed at its own size (%s), the run takes %s; it really took %s, so "
                   "the replay is off by %s. %s",
                   run_size_text(&page->scratch, run), seconds_text(forecaster->replayed_s).text,
                   seconds_text(forecaster->recorded_s).text,
                   percent_text(fabs(replay_error(forecaster))).text, margins);
    if (forecaster->others.count)
        page_paragraph(page, TONE_FAINT, "The times rest on %zu other run%s of the job too.",
                       forecaster->others.count, plural(forecaster->others.count));
    if (forecaster->allocation)
        page_paragraph(page, TONE_FAINT,
                       "Dynamic allocation is replayed: a size is the most that %s may ask for, "
                       "and an executor takes about %s to start.",
                       run->vocabulary->engine,
                       seconds_text(seconds_of(forecaster->allocation->median_start_ns)).text);
}

static void write_table(Page *page, const RunAnswer *answer) {
    const Forecaster *forecaster = &answer->forecaster;
    bool has_executors = forecaster->host.executor_cores > 0,
         has_price = answer->price.per_hour > 0;
    PAGE_TABLE(page, "rrrrrrrl", has_executors ? "executors" : NULL, "cores", "run time", "range",
               "speed-up", "core time", has_price ? "cost" : NULL, "bottleneck");
    for (size_t i = 0; i < answer->forecasts.count; i++) {
        const RunForecast *forecast = &answer->forecasts.items[i];
        double time_s = forecast->response_time_s;
        if (has_executors)
            page_cell(page, "%s", count_text(executors_for(answer, forecast->cores)).text);
        page_cell(page, "%s", count_text(forecast->cores).text);
        page_cell(page, "%s", seconds_text(time_s).text);
        page_cell(page, "%s", range_text(page, forecast));
        page_cell(page, "%.2fx", time_s > 0 ? forecaster->replayed_s / time_s : 1);
        page_cell(page, "%s", seconds_text(forecast->core_s).text);
        if (has_price)
            page_cell(page, "%s", figure_text(cost(answer, forecast)).text);
        page_cell(page, "%.*s", (int)strcspn(forecast->bottleneck, ","), forecast->bottleneck);
    }
    page_end_table(page);
}

void run_prediction_write_text(Page *page, const void *content) {
    const RunAnswer *answer = content;
    const Forecaster *forecaster = &answer->forecaster;
    const RunForecast *last =
        &answer->forecasts
             .items[(answer->headline ? answer->headline : answer->forecasts.count) - 1];
    uint32_t own = forecaster->replay.run->peak_cores;
    page_paragraph(
        page, TONE_STRONG, "On %s%s%s %s would take %s (%s), against %s on %s%s%s.%s",
        limit_text(answer), size_text(page, answer, last->cores), changes_text(page, forecaster),
        work_text(page, forecaster->replay.run), seconds_text(last->response_time_s).text,
        range_text(page, last), seconds_text(forecaster->recorded_s).text, count_text(own).text,
        forecaster->host.executor_cores ? " core" : "",
        forecaster->host.executor_cores ? plural(own) : "", cost_text(page, answer, last));
    write_limit(page, answer);
    write_table(page, answer);
    write_check(page, forecaster, run_margins_text(&page->scratch, forecaster->replay.run));
}

static const char *saving_text(Page *page, const RunAnswer *answer) {
    double saving = configuration_saving(&answer->configuration);
    if (answer->cluster || fabs(saving) < 0.005)
        return answer->cluster || answer->deadline_s > 0
                   ? ""
                   : " No other configuration is cheaper and as fast.";
    return arena_printf(&page->scratch, " That costs %s %s than the run's settings.",
                        percent_text(fabs(saving)).text, saving > 0 ? "less" : "more");
}

static bool is_changed(const SettingAdvice *line) {
    return line->value != line->present->value;
}

static void write_block(Page *page, const Run *run, const Remedy *block) {
    if (!block->conf)
        return;
    page_blank_line(page);
    for (size_t i = 0; i < block->settings.count; i++)
        page_line(page, TONE_STRONG, "  %s %s=%s%s", run->setting_flag,
                  block->settings.items[i].present->key, block->settings.items[i].proposed,
                  i + 1 < block->settings.count ? " \\" : "");
    page_blank_line(page);
    for (size_t i = 0; i < block->settings.count; i++) {
        const SettingAdvice *line = &block->settings.items[i];
        const Setting *present = line->present;
        page_item(page, is_changed(line) ? TONE_PLAIN : TONE_FAINT, "- ", "%s%s%s: %s.%s",
                  present->key,
                  !is_changed(line) ? " stays"
                  : present->text   ? " was "
                                    : "",
                  is_changed(line) && present->text ? present->text : "", line->reason,
                  present->origin == SET_IN_SESSION
                      ? " The application's code sets it, so change it there."
                      : "");
    }
}

static void write_choice(Page *page, const RunAnswer *answer, const char *target,
                         const char *startup) {
    const RunForecast *forecast = &answer->configuration.forecast;
    const Run *run = answer->forecaster.replay.run;
    const char *hosts =
        answer->cluster ? arena_printf(&page->scratch, " on %u host%s of type %s", answer->hosts,
                                       plural(answer->hosts), answer->host_type->name)
                        : "";
    page_paragraph(page, TONE_STRONG, "Use %s%s%s%s to finish %s: %s would take %s (%s)%s.%s%s",
                   limit_text(answer), size_text(page, answer, forecast->cores), hosts,
                   answer->cluster && answer->forecaster.data_scale == 1
                       ? ""
                       : changes_text(page, &answer->forecaster),
                   target, work_text(page, run), seconds_text(forecast->response_time_s).text,
                   range_text(page, forecast), startup, cost_text(page, answer, forecast),
                   saving_text(page, answer));
    write_block(page, run, &answer->configuration.block);
    if (run->platform && answer->configuration.executors)
        page_paragraph(page, TONE_PLAIN,
                       "On %s, set that through the number of workers, not with %s.", run->platform,
                       run->setting_flag);
}

void run_sizing_write_text(Page *page, const void *content) {
    const RunAnswer *answer = content;
    const RunForecast *forecast = &answer->configuration.forecast;
    const Run *run = answer->forecaster.replay.run;
    bool meets_target = answer->configuration.meets_target;
    const char *target =
        answer->deadline_s > 0
            ? arena_printf(&page->scratch, "within %s", seconds_text(answer->deadline_s).text)
            : "as soon as it did";
    int64_t startup_ns = run_startup_ns(run);
    const char *startup = startup_ns ? arena_printf(&page->scratch, ", after %s of start-up",
                                                    seconds_text(seconds_of(startup_ns)).text)
                                     : "";
    if (!meets_target) {
        page_paragraph(page, TONE_STRONG, "No number of cores %s %s %s%s.",
                       answer->hopeful_cores ? "is sure to finish" : "finishes",
                       work_text(page, run), target, startup);
        write_limit(page, answer);
    } else if (page->has_caveat) {
        page_paragraph(page, TONE_PLAIN,
                       "It needs at least %s: on that%s the work in the log alone would take %s%s.",
                       size_text(page, answer, forecast->cores),
                       changes_text(page, &answer->forecaster),
                       seconds_text(forecast->response_time_s).text, startup);
    } else {
        write_choice(page, answer, target, startup);
    }
    if (answer->hopeful_cores && !page->has_caveat &&
        (!meets_target || answer->hopeful_cores < forecast->cores)) {
        page_blank_line(page);
        page_paragraph(page, TONE_PLAIN, "On %s it would be in time more often than not.",
                       size_text(page, answer, answer->hopeful_cores));
    }
    write_check(page, &answer->forecaster, startup_ns ? "" : run_margins_text(&page->scratch, run));
}

static void write_forecast(JsonWriter *json, const RunAnswer *answer, const RunForecast *forecast) {
    uint32_t each = executor_cores(answer, forecast->cores);
    json_integer(json, "cores", forecast->cores);
    json_number(json, "executors", each ? (double)executors_for(answer, forecast->cores) : NAN);
    json_number(json, "executor_cores", each ? (double)each : NAN);
    json_number(json, "executor_memory_bytes", heap_bytes(answer, forecast->cores));
    json_number(json, "response_time_s", forecast->response_time_s);
    json_number(json, "low_s", forecast->low_s);
    json_number(json, "high_s", forecast->high_s);
    json_number(json, "total_s",
                forecast->response_time_s +
                    seconds_of(run_startup_ns(answer->forecaster.replay.run)));
    json_number(json, "core_hours", forecast->core_s / 3600);
    json_number(json, "cost", cost(answer, forecast));
    json_string(json, "method", "replay");
    json_string(json, "bottleneck", forecast->bottleneck);
}

static void write_context(JsonWriter *json, const Forecaster *forecaster) {
    json_integer(json, "useful_cores", forecaster->enough_cores);
    json_number(json, "fastest_s", forecaster->fastest_s);
    json_integer(json, "runs", (int64_t)forecaster->others.count + 1);
    json_number(json, "data_scale", forecaster->data_scale);
    json_number(json, "executor_start_s",
                forecaster->allocation ? seconds_of(forecaster->allocation->median_start_ns) : NAN);
    json_open_object(json, "replay_check");
    json_integer(json, "cores", forecaster->replay.run->peak_cores);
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

static void write_hosts(JsonWriter *json, const RunAnswer *answer) {
    json_open_array(json, "hosts");
    for (size_t i = 0; i < answer->cluster->types.count; i++) {
        const HostType *type = &answer->cluster->types.items[i];
        json_open_object(json, NULL);
        json_string(json, "name", type->name);
        json_integer(json, "count", type->count);
        json_integer(json, "recommended", type == answer->host_type ? answer->hosts : 0);
        json_close_object(json);
    }
    json_close_array(json);
}

void run_sizing_write_json(JsonWriter *json, const void *content) {
    const RunAnswer *answer = content;
    const Run *run = answer->forecaster.replay.run;
    const RunForecast *forecast = &answer->forecasts.items[0];
    write_forecast(json, answer, forecast);
    json_number(json, "deadline_s", answer->deadline_s);
    json_number(json, "saving", configuration_saving(&answer->configuration));
    remedy_write_json(json, &answer->configuration.block);
    if (answer->cluster)
        write_hosts(json, answer);
    json_number(json, "safe_cores",
                answer->configuration.meets_target ? (double)forecast->cores : NAN);
    json_number(json, "hopeful_cores", answer->hopeful_cores ? (double)answer->hopeful_cores : NAN);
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
