#include "app/run/predict_run.h"

#include "app/run/other_runs.h"
#include "base/limits.h"
#include "formats/calibration_file.h"

static bool choose_host(Arena *arena, const Run *run, const Options *options, HostModel *host,
                        Error *error) {
    *host = (HostModel){.cores = options->host_cores, .executor_cores = run_executor_cores(run)};
    if (!options->calibration_path)
        return host->cores || contention_infer_cores(run, host) || error_no_memory(error);
    Calibration *calibration = ARENA_NEW(arena, Calibration, 1);
    if (!calibration)
        return error_no_memory(error);
    if (!read_calibration(arena, options->calibration_path, calibration, error))
        return false;
    host->cores = host->cores ? host->cores : calibration->cores;
    host->alpha = calibration_curve(calibration, host->cores);
    return true;
}

static bool change_run(const Options *options, Forecaster *forecaster, Error *error) {
    const Run *run = forecaster->replay.run;
    if (options->executor_cores && run->main_profile && run_executor_cores(run))
        return error_usage(error, "--executor-cores: a resource profile in the application's code "
                                  "sets the size of these executors");
    for (size_t i = 0; options->executor_cores && i < run->profiles.count; i++) {
        const ResourceProfile *profile = &run->profiles.items[i];
        if (profile->is_used && profile->owner == run->main_profile &&
            options->executor_cores < profile->task_cores)
            return error_usage(error, "--executor-cores: tasks of this run take %u cores each",
                               profile->task_cores);
    }
    if (options->executor_cores)
        forecaster->host.executor_cores = options->executor_cores;
    forecaster->sizes_whole_executors =
        options->executor_cores || options->price.per_hour > 0 || forecaster->allocation;
    forecaster->data_scale = options->data_scale > 0 ? options->data_scale : 1;
    for (size_t i = 0; i < options->speedups.count; i++) {
        NamedNumber speedup = options->speedups.items[i];
        if (!forecaster_speed_up(forecaster, speedup.name, speedup.value))
            return error_usage(error,
                               "--speedup: no stage's name contains \"%s\"; weir show lists them",
                               speedup.name);
    }
    return true;
}

static bool start_forecaster(Arena *arena, const Run *run, const Options *options,
                             Forecaster *forecaster, Error *error) {
    HostModel host;
    return choose_host(arena, run, options, &host, error) &&
           (forecaster_start(arena, run, host, forecaster) || error_no_memory(error)) &&
           change_run(options, forecaster, error);
}

/* Each answers for the executors and the data that the first is asked about. */
static bool add_other_runs(const Job *job, const Options *options, Answer *answer,
                           Forecaster *first, Error *error) {
    if (!other_runs_open(job, options, answer, error))
        return false;
    for (size_t i = 0; i < answer->jobs.count; i++) {
        const Job *other = answer->jobs.items[i];
        Forecaster *forecaster = ARENA_NEW(&answer->arena, Forecaster, 1);
        if (!forecaster || !ARRAY_PUSH(&answer->arena, first->others, forecaster))
            return error_no_memory(error);
        if (!start_forecaster(&answer->arena, other->run, options, forecaster, error))
            return error_prefix(error, "%s", other->source);
        if (forecaster->host.executor_cores && first->host.executor_cores)
            forecaster->host.executor_cores = first->host.executor_cores;
        forecaster->data_scale *= workload_data_ratio(&first->workload, &forecaster->workload);
    }
    return true;
}

static bool prepare_forecaster(const Job *job, const Options *options, Answer *answer,
                               Forecaster *forecaster, Error *error) {
    /* Opening other runs gives warnings, which each answer has to carry. */
    if (options->forecaster && options->forecaster->replay.run == job->run &&
        !options->run_paths.count && !job->other_runs.count) {
        *forecaster = *options->forecaster;
        return true;
    }
    return start_forecaster(&answer->arena, job->run, options, forecaster, error) &&
           add_other_runs(job, options, answer, forecaster, error) &&
           (forecaster_find_limit(&answer->arena, forecaster) || error_no_memory(error));
}

RunAnswer *run_answer_start(const Job *job, const Options *options, Answer *answer, Error *error) {
    RunAnswer *content = ARENA_NEW(&answer->arena, RunAnswer, 1);
    if (!(content || error_no_memory(error)) ||
        !prepare_forecaster(job, options, answer, &content->forecaster, error))
        return NULL;
    answer->forecaster = &content->forecaster;
    content->price = options->price;
    answer->content = content;
    return content;
}

/* Around as many executors as the run had. */
static void list_usual_cases(Arena *arena, const Run *run, uint32_t each, RunAnswer *content) {
    uint32_t recorded_each = run_executor_cores(run) ? run_executor_cores(run) : each;
    uint64_t own = (run->peak_cores + recorded_each - 1) / recorded_each;
    uint64_t around[] = {own / 4, own / 2, own, 2 * own, 4 * own};
    const Forecaster *forecaster = &content->forecaster;
    size_t first = forecaster->data_scale > 1 ? 2 : 0, last = forecaster->data_scale > 1 ? 4 : 3;
    for (size_t i = first; i <= last; i++) {
        if (!around[i] || (around[i] != own && forecaster->has_speedups))
            continue;
        bool is_own = around[i] == own && each == recorded_each;
        /* With a change of another kind, the answer is what it does by itself. */
        if (around[i] == own && (forecaster->data_scale != 1 || each != recorded_each))
            content->headline = content->forecasts.count + 1;
        ARRAY_PUSH(arena, content->forecasts,
                   (RunForecast){.cores = is_own ? run->peak_cores
                                                 : (uint32_t)MIN(around[i] * each, LIMIT_CORES)});
    }
}

static bool list_cases(Arena *arena, const Options *options, RunAnswer *content, Error *error) {
    const Run *run = content->forecaster.replay.run;
    uint32_t each = content->forecaster.host.executor_cores;
    for (size_t i = 0; i < options->cores.count; i++)
        ARRAY_PUSH(arena, content->forecasts, (RunForecast){.cores = options->cores.items[i]});
    for (size_t i = 0; i < options->executors.count; i++) {
        uint64_t cores = (uint64_t)options->executors.items[i] * each;
        if (!cores)
            return error_usage(error, "--executors: this run had none but the driver; add "
                                      "--executor-cores, or use --cores");
        if (cores > LIMIT_CORES)
            return error_usage(error, "--executors: that is more cores than the limit of %d",
                               LIMIT_CORES);
        ARRAY_PUSH(arena, content->forecasts, (RunForecast){.cores = (uint32_t)cores});
    }
    if (content->forecasts.count)
        return true;
    /* Where the driver runs the tasks, the sizes go by the cores of one. */
    list_usual_cases(arena, run, each ? each : MAX(run->peak_cores / run->peak_slots, 1), content);
    return !arena->exhausted || error_no_memory(error);
}

static bool drop_impossible_cases(Answer *answer, RunAnswer *content, Error *error) {
    const Forecaster *forecaster = &content->forecaster;
    size_t count = 0;
    for (size_t i = 0; i < content->forecasts.count; i++)
        if (content->forecasts.items[i].cores >= forecaster->min_cores)
            content->forecasts.items[count++] = content->forecasts.items[i];
    if (count == content->forecasts.count)
        return true;
    const char *reason = arena_printf(
        &answer->arena, "%s %s, so the run fails on fewer than %u cores", forecaster->widest->label,
        forecaster->widest->is_barrier ? "is a barrier stage" : "has tasks of several cores",
        forecaster->min_cores);
    /* The usual cases rise, so those that went came first. */
    content->headline -= MIN(content->headline, content->forecasts.count - count);
    content->forecasts.count = count;
    warnings_add(&answer->arena, &answer->warnings, "%s; those sizes are left out", reason);
    return count || error_set(error, "%s", reason);
}

bool predict_whole_run(const Job *job, const Options *options, Answer *answer, Error *error) {
    RunAnswer *content = run_answer_start(job, options, answer, error);
    if (!content || !list_cases(&answer->arena, options, content, error) ||
        !drop_impossible_cases(answer, content, error))
        return false;
    RunForecast *forecasts = content->forecasts.items;
    size_t count = content->forecasts.count;
    if (!forecaster_predict(&content->forecaster, forecasts, count, options_threads(options)))
        return error_no_memory(error);
    forecaster_warn(&content->forecaster, forecasts, count, &answer->arena, &answer->warnings);
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(
            &answer->arena, answer->cases,
            (TimeRange){forecasts[i].response_time_s, forecasts[i].low_s, forecasts[i].high_s});
    answer->write_text = run_prediction_write_text;
    answer->write_json = run_prediction_write_json;
    return true;
}
