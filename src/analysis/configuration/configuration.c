#include "analysis/configuration/configuration.h"

#include "analysis/causes/held.h"
#include "base/limits.h"
#include "base/units.h"

/* A change of another kind than size must save this much to be worth its risk. */
static const double WORTH_A_CHANGE = 0.9, NO_SLOWER = 1.02;

typedef struct {
    Arena *arena;
    const Forecaster *forecaster;
    const Run *run;
    double deadline_s;
    Configuration *choice;
    RunForecast own;
    /* The parts of the time that the cures save: on any size, and where the run's slots are kept.
     */
    double less_work, less_idling;
} Chooser;

static bool changes(const Remedy *remedy, const char *key) {
    for (size_t i = 0; i < remedy->settings.count; i++)
        if (remedy->settings.items[i].proposed && remedy->settings.items[i].present->key == key)
            return true;
    return false;
}

/* The run's memory, with what these settings make of it. */
static ExecutorMemory memory_with(const Run *run, ExecutorMemory memory, const Remedy *remedy) {
    for (size_t i = 0; i < remedy->settings.count; i++) {
        const SettingAdvice *advice = &remedy->settings.items[i];
        if (advice->proposed &&
            advice->present->key == run->settings.of[task_heap_setting(run)].key)
            memory.heap = advice->value;
        if (advice->proposed &&
            advice->present->key == run->settings.of[SETTING_EXECUTOR_OVERHEAD].key)
            memory.overhead = advice->value;
    }
    return memory;
}

/* Gains overlap, so only the greatest of each sort counts. */
static void consider_cure(Chooser *chooser, const Finding *finding) {
    const Run *run = chooser->run;
    const Remedy *remedy = &finding->remedy;
    Remedy *cures = &chooser->choice->cures;
    double active_s = seconds_of(MAX(run->end_ns - run->start_ns - run->idle_ns, 1));
    double part = fmin(remedy->conf_part * fmax(gain_seconds(finding->gain), 0) / active_s, 0.9);
    ExecutorMemory own = memory_as_run(run);
    uint32_t each = run_executor_cores(run);
    bool pays =
        (1 - part) * core_weight(memory_with(run, own, remedy), each) <= core_weight(own, each);
    if (!remedy->conf || !remedy->conf_part || (!pays && finding->kind != FINDING_EXECUTOR_MEMORY))
        return;
    for (size_t i = 0; i < remedy->settings.count; i++)
        if (changes(cures, remedy->settings.items[i].present->key))
            return;
    for (size_t i = 0; i < remedy->settings.count; i++) {
        SettingAdvice advice = remedy->settings.items[i];
        advice.reason = arena_printf(chooser->arena, "for %s", finding->subject);
        if (advice.proposed)
            ARRAY_PUSH(chooser->arena, cures->settings, advice);
    }
    double *saved = finding->kind == FINDING_IDLE || finding->kind == FINDING_SKEW
                        ? &chooser->less_idling
                        : &chooser->less_work;
    *saved = MAX(*saved, part);
}

/* The cautious end counts on no cure. */
static RunForecast with_cures(const Chooser *chooser, RunForecast forecast) {
    double part = MAX(chooser->less_work,
                      forecast.cores >= chooser->run->peak_cores ? chooser->less_idling : 0);
    double idle_s = seconds_of(chooser->run->idle_ns);
    double active_s = MAX(forecast.response_time_s - idle_s, 0);
    double span_s = forecast.response_time_s +
                    seconds_of(run_startup_ns(chooser->run) + run_shutdown_ns(chooser->run));
    forecast.core_s *= 1 - part * active_s / MAX(span_s, 1e-9);
    forecast.response_time_s -= part * active_s;
    forecast.low_s -= part * MAX(forecast.low_s - idle_s, 0);
    return forecast;
}

/* More cores can cost less, as when a cache then fits. */
static bool size_for_deadline(const Chooser *chooser, RunForecast *forecast) {
    if (!forecaster_size(chooser->forecaster, chooser->deadline_s, forecast))
        return false;
    while (forecast->high_s <= chooser->deadline_s && 2 * forecast->cores <= LIMIT_CORES) {
        RunForecast more = forecaster_on(chooser->forecaster, 2 * forecast->cores);
        if (!(more.core_s < WORTH_A_CHANGE * forecast->core_s &&
              more.high_s <= chooser->deadline_s))
            return !isnan(more.response_time_s);
        *forecast = more;
    }
    return true;
}

/* Whole executors; or, if one is too much, a smaller one. */
static bool size_for_same_time(Chooser *chooser, RunForecast *forecast) {
    Forecaster forecaster = *chooser->forecaster;
    bool may_cut = !forecaster.sizes_whole_executors && !forecaster.allocation;
    forecaster.sizes_whole_executors = true;
    if (!forecaster_shrink(&forecaster, &chooser->own, forecast))
        return false;
    forecaster.sizes_whole_executors = false;
    RunForecast cut = *forecast;
    if (may_cut && forecast->cores > 1 && forecast->cores == forecaster.host.executor_cores &&
        !forecaster_shrink(&forecaster, &(RunForecast){0}, &cut))
        return false;
    *forecast = cut.cores < forecast->cores ? cut : *forecast;
    if (forecast->cores && forecast->cores < chooser->own.cores &&
        with_cures(chooser, chooser->own).core_s <= with_cures(chooser, *forecast).core_s)
        *forecast = chooser->own;
    return true;
}

/* False if memory runs out. */
static bool consider_allocation(const Chooser *chooser, RunForecast *forecast) {
    const Run *run = chooser->run;
    Forecaster plain = *chooser->forecaster;
    Allocation rules = plain.allocation ? *plain.allocation : (Allocation){0};
    Remedy remedy = {0};
    plain.others.count = 0;
    /* No executor can idle for long in a short run, or in a busy one. */
    if (forecast->core_s < 120.0 * forecast->cores ||
        run_useful_core_s(run) > WORTH_A_CHANGE * forecast->core_s || !plain.host.executor_cores ||
        forecast->cores % plain.host.executor_cores ||
        (run->has_dynamic_allocation && !plain.allocation) ||
        !allocation_make_lean(chooser->arena, run, &rules, &remedy))
        return true;
    Forecaster lean = plain;
    lean.allocation = &rules;
    RunForecast before = forecaster_on(&plain, forecast->cores),
                after = forecaster_on(&lean, forecast->cores);
    double later_s = MAX(after.response_time_s - before.response_time_s, 0);
    double high_s = forecast->high_s + MAX(after.high_s - before.high_s, later_s);
    bool is_in_time = isnan(chooser->deadline_s) ? forecast->response_time_s + later_s <=
                                                       NO_SLOWER * chooser->own.response_time_s
                                                 : high_s <= chooser->deadline_s;
    if (is_in_time && after.core_s < WORTH_A_CHANGE * before.core_s) {
        chooser->choice->allocation = remedy;
        forecast->core_s *= after.core_s / before.core_s;
        forecast->response_time_s += later_s;
        forecast->high_s = high_s;
    }
    return !isnan(before.response_time_s + after.response_time_s);
}

static void choose_executors(const Chooser *chooser) {
    const Run *run = chooser->run;
    Configuration *choice = chooser->choice;
    uint32_t each = chooser->forecaster->host.executor_cores, cores = choice->forecast.cores;
    choice->executors = each ? (cores + each - 1) / each : 0;
    choice->executor_cores = run->is_mixed || run->platform ? each : MIN(each, cores);
    /* An executor that is cut down keeps the memory for all its cores: it holds the same data. */
    choice->need = memory_need(chooser->arena, run, MAX(choice->executors, 1), each,
                               chooser->forecaster->data_scale);
    if (run->platform || !run_executor_cores(run))
        choice->need.memory = memory_as_run(run);
    ExecutorMemory cured = memory_with(run, (ExecutorMemory){0}, &choice->cures),
                   *memory = &choice->need.memory;
    double shape = run_executor_cores(run) ? (double)each / run_executor_cores(run) : 1;
    memory->heap = MAX(memory->heap, ceil(cured.heap * shape / 0x1p20) * 0x1p20);
    memory->overhead = MAX(memory->overhead, cured.overhead);
    double paid_cores = each ? (double)choice->executors * choice->executor_cores : cores;
    choice->own_weight = core_weight(memory_as_run(run), run_executor_cores(run));
    choice->own_cost = chooser->own.core_s / 3600 * choice->own_weight;
    choice->cost = choice->forecast.core_s / 3600 * paid_cores / cores *
                   core_weight(*memory, run_executor_cores(run) ? choice->executor_cores : 0);
}

bool configuration_choose(Arena *arena, const Forecaster *forecaster, const Findings *findings,
                          double deadline_s, Configuration *configuration) {
    const Run *run = forecaster->replay.run;
    Chooser chooser = {arena, forecaster, run, deadline_s, configuration, .less_work = 0};
    *configuration = (Configuration){0};
    /* A finding's values fit the run's data. */
    for (size_t i = 0; i < findings->count && !run->platform && forecaster->data_scale == 1; i++)
        consider_cure(&chooser, &findings->items[i]);
    RunForecast forecast;
    if (!isnan(deadline_s))
        chooser.own = forecaster_on(forecaster, run->peak_cores);
    if (!(isnan(deadline_s) ? size_for_same_time(&chooser, &forecast)
                            : size_for_deadline(&chooser, &forecast)))
        return false;
    configuration->meets_target =
        isnan(deadline_s) ? forecast.cores > 0 : forecast.high_s <= deadline_s;
    if (!forecast.cores)
        forecast = forecaster_on(forecaster, MAX(forecaster->enough_cores, run->peak_cores));
    if (configuration->meets_target && !consider_allocation(&chooser, &forecast))
        return false;
    configuration->forecast = with_cures(&chooser, forecast);
    choose_executors(&chooser);
    if (!run->platform)
        configuration_list_settings(arena, run, !isnan(deadline_s), configuration);
    return !isnan(chooser.own.response_time_s + forecast.response_time_s) && !arena->exhausted;
}
