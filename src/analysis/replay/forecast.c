#include "analysis/replay/forecast.h"

#include "base/limits.h"
#include "base/pipeline.h"
#include "base/units.h"

#include <math.h>

/* The range. Waiting repeats closely from run to run; computing does not, and it changes with the
 * company that it keeps. docs/accuracy.md says how often reruns fall inside. */
static const double WAITING_NOISE = 0.015, COMPUTING_NOISE = 0.15, NOISE_PER_DOUBLING = 0.25;
/* On several hosts a task that computes for this share of its time counts as computing. Its noise
 * averages out in a run that is longer than NOISY_S. */
static const double HOSTS_NOISE = 0.14, COMPUTING_SHARE = 0.15, NOISY_S = 30;
static const double NOISE_PER_DATA_DOUBLING = 0.05;
static const double NEAR_FASTEST = 1.05, NO_SLOWER = 1.02, MIN_SAVING = 0.05;
/* A replay of allocation that misses the run by more than this is of some other mechanism. */
static const double MAX_ALLOCATION_MISS = 0.15;

static bool has_parallel_stages(const Replay *replay) {
    const Run *run = replay->run;
    for (size_t job = 0; job < run->jobs.count; job++) {
        Range ranks = replay->nodes.items[job].stages;
        for (uint32_t rank = ranks.first + 1; rank < ranks.first + ranks.count; rank++)
            if (run->stages.items[replay->ranked_stages[rank]].submit_ns <
                run->stages.items[replay->ranked_stages[rank - 1]].end_ns)
                return true;
    }
    return false;
}

static bool has_batches(const Run *run) {
    for (size_t i = 1; i < run->jobs.count; i++)
        if (run->jobs.items[i].batch != run->jobs.items[0].batch)
            return true;
    return false;
}

static ReplayScenario scenario_on(const Forecaster *forecaster, uint32_t cores) {
    return (ReplayScenario){.cores = cores,
                            .costs = &forecaster->costs,
                            .host = forecaster->host,
                            .allocation = forecaster->allocation};
}

static uint32_t size_step(const Forecaster *forecaster) {
    const Run *run = forecaster->replay.run;
    uint32_t each = forecaster->host.executor_cores;
    if (each && (forecaster->sizes_whole_executors || run->is_mixed))
        return each;
    const ResourceProfile *profile =
        &run->profiles.items[run->operators.count ? run->operators.items[0].profile : 0];
    bool is_even = !each || profile_slots(profile, each) * profile->task_cores == each;
    return !is_even ? each : run->is_mixed ? 1 : profile->task_cores;
}

/* The most cores that one slot can need. */
static uint32_t widest_slot_cores(const Forecaster *forecaster) {
    const Run *run = forecaster->replay.run;
    uint32_t widest = 1;
    for (size_t i = 0; i < run->profiles.count; i++)
        widest = MAX(widest, run->profiles.items[i].task_cores);
    return MAX(widest, size_step(forecaster));
}

static RunSize size_on(const Forecaster *forecaster, uint32_t cores) {
    const Run *run = forecaster->replay.run;
    RunSize size = forecaster->workload.own;
    uint32_t each = forecaster->host.executor_cores, own_each = run_executor_cores(run);
    size.data_scale = forecaster->data_scale;
    if (run->is_mixed)
        return size;
    /* Hosts are like the run's, unless one executor needs a larger one. */
    double host_cores = MAX(run->peak_cores / size.hosts, each);
    size.hosts = size.hosts > 1 ? ceil(cores / host_cores - 1e-9) : 1;
    size.executors = !own_each ? 1 : MAX((double)cores / each, 1);
    size.slots *= (double)cores / run->peak_cores;
    return size;
}

/* False if memory runs out. */
static bool resize_to(Arena *arena, const Forecaster *forecaster, uint32_t cores,
                      Resized *resized) {
    RunSize size = size_on(forecaster, cores), own = forecaster->workload.own;
    *resized = (Resized){.replay = forecaster->replay};
    resized->replay.costs = forecaster->costs;
    bool is_same =
        size.data_scale == 1 && size.slots == own.slots && ceil(size.executors) == own.executors;
    return is_same || replay_resize(arena, &forecaster->workload, size, resized);
}

static ReplayOutcome run_resized(const Resized *resized, ReplayScenario scenario) {
    scenario.costs = &resized->replay.costs;
    return replay_run(&resized->replay, scenario);
}

static ReplayOutcome run_scenario(const Forecaster *forecaster, ReplayScenario scenario) {
    Arena scratch = {0};
    Resized resized;
    ReplayOutcome outcome = resize_to(&scratch, forecaster, scenario.cores, &resized)
                                ? run_resized(&resized, scenario)
                                : (ReplayOutcome){NAN, NAN};
    arena_free(&scratch);
    return outcome;
}

static double time_on_s(const Forecaster *forecaster, uint32_t cores) {
    return run_scenario(forecaster, scenario_on(forecaster, cores)).time_s;
}

/* With all executors from the start, and perhaps with no other jobs to take their slots. */
static double unhindered_time_s(Resized resized, ReplayScenario scenario, bool is_alone) {
    resized.replay.costs.has_all_slots = true;
    resized.replay.costs.skips_delays = is_alone;
    return run_resized(&resized, scenario).time_s;
}

static void find_min_cores(Forecaster *forecaster) {
    const Run *run = forecaster->replay.run;
    uint32_t each = forecaster->host.executor_cores;
    forecaster->min_cores = 1;
    for (const RunOperator *op = run->operators.items;
         op < run->operators.items + run->operators.count; op++) {
        const ResourceProfile *profile = &run->profiles.items[op->profile];
        bool is_main = profile->owner == run->main_profile;
        uint64_t slots = op->is_barrier ? CLAMP(op->partitions, 1, profile->peak_slots) : 1;
        uint64_t fitting =
            each ? profile_slots(profile, is_main ? each : profile->executor_cores) : slots;
        uint64_t full = (slots - 1) / MAX(fitting, 1); /* executors, before the last */
        uint64_t cores =
            full * each + (is_main ? (slots - full * fitting) * profile->task_cores : 1);
        if (cores > forecaster->min_cores) {
            forecaster->min_cores = (uint32_t)MIN(cores, LIMIT_CORES);
            forecaster->widest = op;
        }
    }
}

static void try_allocation(Arena *arena, Forecaster *forecaster) {
    if (!(forecaster->allocation = allocation_measure(arena, forecaster->replay.run)))
        return;
    double time_s = time_on_s(forecaster, forecaster->replay.run->peak_cores);
    arena->exhausted |= isnan(time_s);
    double recorded_s = forecaster->recorded_s;
    double active_s = recorded_s - seconds_of(forecaster->replay.run->idle_ns);
    if (fabs(time_s - recorded_s) >
        MAX(MAX_ALLOCATION_MISS * active_s, fabs(forecaster->replayed_s - recorded_s)))
        forecaster->allocation = NULL;
    else
        forecaster->replayed_s = time_s;
}

bool forecaster_start(Arena *arena, const Run *run, HostModel host, Forecaster *forecaster) {
    *forecaster = (Forecaster){.host = host,
                               .data_scale = 1,
                               .recorded_s = seconds_of(run->end_ns - run->start_ns),
                               .cpu_fraction = run_cpu_fraction(run),
                               .is_stream = has_batches(run)};
    if (!replay_prepare(arena, run, host, &forecaster->replay) ||
        !replay_copy_costs(arena, &forecaster->replay, &forecaster->costs) ||
        !workload_measure(arena, &forecaster->replay, &forecaster->workload))
        return false;
    forecaster->has_parallel_stages = has_parallel_stages(&forecaster->replay);
    forecaster->replayed_s = time_on_s(forecaster, run->peak_cores);
    try_allocation(arena, forecaster);
    find_min_cores(forecaster);
    if (run->has_dynamic_allocation && !forecaster->allocation)
        forecaster->late_s = forecaster->replayed_s -
                             unhindered_time_s((Resized){.replay = forecaster->replay},
                                               scenario_on(forecaster, run->peak_cores), false);
    return !isnan(forecaster->replayed_s + forecaster->late_s) && !arena->exhausted;
}

size_t forecaster_speed_up(Forecaster *forecaster, const char *name, double factor) {
    const Run *run = forecaster->replay.run;
    size_t matches = 0;
    FOR_STAGES (stage, run) {
        if (!strstr(run->operators.items[stage->op].name, name))
            continue;
        matches++;
        workload_speed_up(&forecaster->workload, (uint32_t)(stage - run->stages.items), factor);
        for (uint32_t at = stage->tasks.first; at < stage->tasks.first + stage->tasks.count; at++)
            replay_scale_work(&forecaster->replay, &forecaster->costs, at, 1 / factor);
    }
    forecaster->has_speedups = true;
    return matches;
}

/* `factor` is at least 1. */
static uint32_t cores_for_all_tasks(const Forecaster *forecaster, double factor) {
    const Run *run = forecaster->replay.run;
    bool is_plain = run->peak_cores == run->peak_slots && !run->is_mixed;
    double slots =
        floor(resized_task_count(&forecaster->workload, size_on(forecaster, LIMIT_CORES)) * factor);
    return (uint32_t)CLAMP(slots * (is_plain ? 1 : widest_slot_cores(forecaster)), 1, LIMIT_CORES);
}

/* With cores to spare a stage lasts as long as its longest task. */
static const char *name_limit(Arena *arena, const Forecaster *forecaster, ReplayPath path) {
    const Run *run = forecaster->replay.run;
    const HostModel *host = &forecaster->replay.host;
    if (host->cores && contention_hosts(run, LIMIT_CORES) == 1) {
        ReplayScenario roomy = scenario_on(forecaster, cores_for_all_tasks(forecaster, 1));
        roomy.host.cores = 0;
        double roomy_s = run_scenario(forecaster, roomy).time_s;
        arena->exhausted |= isnan(roomy_s);
        if (roomy_s < forecaster->fastest_s * 0.75)
            return arena_printf(arena, "the host's %u core%s", host->cores, plural(host->cores));
    }
    if (path.longest_stage == NO_ID || path.between_jobs_ns > path.longest_stage_ns)
        return arena_printf(arena, "the time between jobs, %s in all",
                            seconds_text(seconds_of(path.between_jobs_ns)).text);
    return arena_printf(arena, "its longest tasks, above all those of %s, which takes %s",
                        run->operators.items[run->stages.items[path.longest_stage].op].label,
                        seconds_text(seconds_of(path.longest_stage_ns)).text);
}

static double noise_on(const Forecaster *forecaster, double time_s) {
    double computing = isnan(forecaster->cpu_fraction) ? 1 : forecaster->cpu_fraction;
    double doublings =
        time_s > 0 && forecaster->replayed_s > 0 ? fabs(log2(time_s / forecaster->replayed_s)) : 0;
    double noise =
        forecaster->workload.own.hosts > 1
            ? MIN(computing / COMPUTING_SHARE, 1) * HOSTS_NOISE *
                  MIN(pow(NOISY_S / MAX(MIN(time_s, forecaster->recorded_s), 1), 0.25), 1)
            : computing * COMPUTING_NOISE;
    /* Executors can take half as long again to start. */
    double starting = forecaster->allocation && time_s > 0
                          ? MIN(seconds_of(forecaster->allocation->median_start_ns) / time_s, 1) / 2
                          : 0;
    return (WAITING_NOISE + noise) * (1 + doublings * NOISE_PER_DOUBLING) +
           fabs(log2(forecaster->data_scale)) * NOISE_PER_DATA_DOUBLING + starting;
}

/* Widens a range by what the run depended on and the replay takes as given. */
static void cover_surroundings(const Forecaster *forecaster, const Resized *resized, uint32_t cores,
                               double *min_s, double *max_s) {
    const Run *run = forecaster->replay.run;
    /* Other executors may be there at once, or come later than the run's the more there are. */
    if (forecaster->late_s > 0 && cores != run->peak_cores) {
        double prompt_s = unhindered_time_s(*resized, scenario_on(forecaster, cores), false);
        double doublings = MAX(log2((double)cores / run->peak_cores), 0);
        *min_s = fmin(*min_s, prompt_s);
        *max_s = fmax(*max_s, prompt_s + forecaster->late_s * (1 + doublings));
    }
    if (run_had_company(run))
        *min_s = fmin(*min_s, unhindered_time_s(*resized, scenario_on(forecaster, cores), true));
    /* A batch takes the rows that have come, so quicker ones may just be more. */
    if (forecaster->is_stream)
        *max_s = fmax(*max_s, forecaster->replayed_s);
    *max_s *= 1 + (double)run->missing_tasks / (double)MAX(run->tasks.count, 1);
}

/* `reversed_ratio` is 0 if it is not known yet. */
static RunForecast forecast_resized(const Forecaster *forecaster, const Resized *resized,
                                    uint32_t cores, double reversed_ratio) {
    const Run *run = forecaster->replay.run;
    ReplayScenario scenario = scenario_on(forecaster, cores);
    ReplayOutcome outcome = run_resized(resized, scenario);
    double time_s = outcome.time_s, other_s = reversed_ratio > 0 ? time_s * reversed_ratio : time_s;
    scenario.reverses_stages = true;
    if (forecaster->has_parallel_stages && reversed_ratio == 0)
        other_s = run_resized(resized, scenario).time_s;
    double min_s = MIN(time_s, other_s), max_s = MAX(time_s, other_s);
    cover_surroundings(forecaster, resized, cores, &min_s, &max_s);
    double noise = noise_on(forecaster, time_s);
    double misfit =
        forecaster->replayed_s > 0 ? forecaster->recorded_s / forecaster->replayed_s : 1;
    double idle_s = seconds_of(run->idle_ns); /* pauses are taken as given */
    double whole_s = MAX(MAX(resized->stages_s, time_s - idle_s), 1e-9);
    double less = resized->less_s / whole_s, more = resized->more_s / whole_s;
    return (RunForecast){
        .cores = cores,
        .response_time_s = isnan(other_s) ? NAN : time_s,
        .core_s = outcome.core_s,
        .low_s = idle_s + MAX(min_s * MIN(misfit, 1) - idle_s, 0) * MAX(1 - less, 0.1) /
                              (1 + hypot(noise, less) - less),
        .high_s = idle_s + MAX(max_s * MAX(misfit, 1) - idle_s, 0) * (1 + hypot(noise, more)),
        .reversed_ratio = time_s > 0 ? other_s / time_s : 1,
        .bottleneck = cores < forecaster->enough_cores ? "the number of slots" : forecaster->limit};
}

static RunForecast forecast_alone(const Forecaster *forecaster, uint32_t cores,
                                  double reversed_ratio) {
    Arena scratch = {0};
    Resized resized;
    RunForecast forecast = resize_to(&scratch, forecaster, cores, &resized)
                               ? forecast_resized(forecaster, &resized, cores, reversed_ratio)
                               : (RunForecast){.response_time_s = NAN};
    arena_free(&scratch);
    return forecast;
}

static RunForecast forecast_on(const Forecaster *forecaster, uint32_t cores,
                               double reversed_ratio) {
    RunForecast forecast = forecast_alone(forecaster, cores, reversed_ratio);
    if (!forecaster->others.count)
        return forecast;
    Consensus consensus = {0};
    consensus_add(&consensus, &forecast);
    for (size_t i = 0; i < forecaster->others.count; i++) {
        RunForecast other = forecast_alone(forecaster->others.items[i], cores, 0);
        consensus_add(&consensus, &other);
    }
    consensus_apply(&consensus, &forecast);
    return forecast;
}

static double likely_time_on_s(const Forecaster *forecaster, uint32_t cores) {
    return forecaster->others.count ? forecast_on(forecaster, cores, 0).response_time_s
                                    : time_on_s(forecaster, cores);
}

static double high_time_on_s(const Forecaster *forecaster, uint32_t cores) {
    RunForecast forecast = forecast_on(forecaster, cores, 0);
    return isnan(forecast.response_time_s) ? NAN : forecast.high_s;
}

typedef double TimeOn(const Forecaster *forecaster, uint32_t cores);

/* No fewer cores could even hold the tasks' time, or start a barrier stage. */
static uint32_t cores_too_few(const Forecaster *forecaster, double goal_s) {
    const Run *run = forecaster->replay.run;
    double work_s = 0;
    for (size_t at = 0; at < forecaster->replay.task_count && !forecaster->replay.host.alpha;
         at++) {
        const ReplayTask *task = &forecaster->replay.tasks[at];
        const Stage *stage = &run->stages.items[task->stage];
        const ResourceProfile *profile = stage_profile(run, stage);
        if (task->holds_stage && stage_holds_job(run, stage) && profile->owner == run->main_profile)
            work_s += forecaster->workload.steady_ns[at] / 1e9 * profile->task_cores;
    }
    /* Memory, or another run, can make that work much less. */
    if (forecaster->data_scale != 1 || forecaster->others.count || run->uses_cache ||
        run->is_adaptive)
        work_s *= MIN(forecaster->data_scale, sqrt(forecaster->data_scale)) / 4;
    double too_few = fmax(goal_s > 0 ? work_s / goal_s : 0, forecaster->min_cores) - 1;
    return (uint32_t)MIN(too_few, LIMIT_CORES);
}

/* The fewest cores up to `max` on which the time is within the goal, or 0; it may be too many by
 * the part `slack`. It doubles before it bisects, as on a crowded host more cores can be slower.
 * NO_ID if memory runs out. */
static uint32_t fewest_cores(const Forecaster *forecaster, TimeOn *time_on, double goal_s,
                             uint32_t max, double slack) {
    uint32_t each = size_step(forecaster);
    uint32_t too_few = cores_too_few(forecaster, goal_s) / each;
    max = (max + each - 1) / each;
    too_few = MIN(too_few, max - 1);
    uint32_t enough = CLAMP(2 * too_few, 1, max);
    double time_s = 0;
    for (; (time_s = time_on(forecaster, enough * each)) > goal_s; enough = MIN(2 * enough, max)) {
        if (enough == max)
            return 0;
        too_few = enough;
    }
    while (!isnan(time_s) && enough - too_few > MAX(1, slack * enough)) {
        uint32_t middle = too_few + (enough - too_few) / 2;
        time_s = time_on(forecaster, middle * each);
        *(time_s <= goal_s ? &enough : &too_few) = middle;
    }
    return isnan(time_s + goal_s) ? NO_ID : enough * each;
}

static uint32_t max_useful_cores(const Forecaster *forecaster) {
    const Run *run = forecaster->replay.run;
    double scarcity = 1;
    for (size_t at = 0; at < forecaster->replay.task_count; at++) {
        const ReplayTask *task = &forecaster->replay.tasks[at];
        scarcity = MAX(scarcity, (double)stage_slots(run, &run->stages.items[task->stage]) /
                                     task->supply.present);
    }
    uint32_t max = cores_for_all_tasks(forecaster, scarcity);
    uint32_t each = MAX(size_step(forecaster), 1);
    return (MAX(max, forecaster->min_cores) + each - 1) / each * each;
}

RunForecast forecaster_on(const Forecaster *forecaster, uint32_t cores) {
    return forecast_on(forecaster, cores, 0);
}

bool forecaster_shrink(const Forecaster *forecaster, RunForecast *own, RunForecast *fewer) {
    const Run *run = forecaster->replay.run;
    uint32_t each = size_step(forecaster);
    *fewer = *own = forecast_on(forecaster, (run->peak_cores + each - 1) / each * each, 0);
    double idle_s = seconds_of(run->idle_ns), own_s = MAX(own->response_time_s - idle_s, 1e-9);
    bool is_changed = forecaster->data_scale != 1 || forecaster->has_speedups;
    double was_s = is_changed ? MAX(forecaster->replayed_s - idle_s, 0) : own_s;
    /* The run itself would vary as much as a rerun does. */
    double goal_s = idle_s + NO_SLOWER * MAX(own->high_s - idle_s, 0) * was_s / own_s;
    uint32_t max = was_s < own_s ? max_useful_cores(forecaster) : own->cores;
    uint32_t cores = fewest_cores(forecaster, high_time_on_s, goal_s, max, 0);
    if (cores == NO_ID)
        return false;
    if (cores != own->cores)
        *fewer = cores ? forecast_on(forecaster, cores, 0) : (RunForecast){0};
    if (was_s >= own_s && (!cores || fewer->core_s > (1 - MIN_SAVING) * own->core_s ||
                           fewer->response_time_s > idle_s + NO_SLOWER * was_s))
        *fewer = *own;
    return !isnan(own->response_time_s + fewer->response_time_s);
}

bool forecaster_find_limit(Arena *arena, Forecaster *forecaster) {
    const HostModel *host = &forecaster->replay.host;
    find_min_cores(forecaster); /* the executors may have changed */
    uint32_t max = max_useful_cores(forecaster);
    ReplayPath path = {.longest_stage = NO_ID};
    ReplayScenario roomiest = scenario_on(forecaster, max);
    roomiest.path = &path;
    forecaster->fastest_s = run_scenario(forecaster, roomiest).time_s;
    bool has_failed = isnan(forecaster->fastest_s);
    for (uint32_t cores = size_step(forecaster); host->alpha && cores < max; cores *= 2) {
        double time_s = time_on_s(forecaster, cores);
        has_failed |= isnan(time_s);
        forecaster->fastest_s = MIN(forecaster->fastest_s, time_s);
    }
    double idle_s = seconds_of(forecaster->replay.run->idle_ns);
    double goal_s = idle_s + MAX(forecaster->fastest_s - idle_s, 0) * NEAR_FASTEST;
    forecaster->enough_cores = fewest_cores(forecaster, time_on_s, goal_s, max, NEAR_FASTEST - 1);
    forecaster->limit = name_limit(arena, forecaster, path);
    return !has_failed && forecaster->enough_cores > 0 && forecaster->enough_cores != NO_ID;
}

typedef struct {
    const Forecaster *forecaster;
    RunForecast *next, *end;
} ForecastQueue;

static FillResult take_forecast(void *context, void *batch, Error *error) {
    (void)error;
    ForecastQueue *queue = context;
    if (queue->next == queue->end)
        return FILL_END;
    *(RunForecast **)batch = queue->next++;
    return FILL_MORE;
}

static void make_forecast(const void *context, void *batch) {
    RunForecast *forecast = *(RunForecast **)batch;
    *forecast = forecast_on(((const ForecastQueue *)context)->forecaster, forecast->cores,
                            forecast->reversed_ratio);
}

static bool check_forecast(void *context, void *batch, Error *error) {
    (void)context, (void)error;
    return !isnan((*(RunForecast **)batch)->response_time_s);
}

static bool forecast_all(const Forecaster *forecaster, RunForecast *forecasts, size_t count,
                         unsigned threads) {
    ForecastQueue queue = {forecaster, forecasts, forecasts + count};
    Pipeline pipeline = {&queue, take_forecast, make_forecast, check_forecast};
    RunForecast *at_hand[LIMIT_THREADS];
    return pipeline_run(&pipeline, at_hand, sizeof *at_hand, (unsigned)MIN(threads, count),
                        &(Error){0});
}

static unsigned log2_of(uint32_t cores) {
    unsigned power = 0;
    while (cores >>= 1)
        power++;
    return power;
}

/* With many tasks the effect of the stages' order changes smoothly with the cores, so a long sweep
 * takes it from the powers of two, and needs half the replays. */
bool forecaster_predict(const Forecaster *forecaster, RunForecast *forecasts, size_t count,
                        unsigned threads) {
    enum {
        MANY_TASKS = 20000,
        POWERS = 32
    };
    RunForecast anchors[POWERS] = {{0}};
    unsigned lowest = POWERS - 1, highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = MIN(lowest, log2_of(forecasts[i].cores));
        highest = MAX(highest, log2_of(forecasts[i].cores));
    }
    size_t anchor_count = count ? highest - lowest + 1 : 0;
    if (forecaster->has_parallel_stages && forecaster->replay.task_count >= MANY_TASKS &&
        count > 4 * anchor_count) {
        for (unsigned power = 0; power < POWERS; power++)
            anchors[power].cores = 1U << power;
        if (!forecast_all(forecaster, anchors + lowest, anchor_count, threads))
            return false;
        for (size_t i = 0; i < count; i++)
            forecasts[i].reversed_ratio = anchors[log2_of(forecasts[i].cores)].reversed_ratio;
    }
    return forecast_all(forecaster, forecasts, count, threads);
}

bool forecaster_size(const Forecaster *forecaster, double deadline_s, RunForecast *forecast) {
    uint32_t max = max_useful_cores(forecaster);
    uint32_t cores = fewest_cores(forecaster, high_time_on_s, deadline_s, max, 0);
    if (cores == NO_ID)
        return false;
    *forecast = forecast_on(forecaster, cores ? cores : forecaster->enough_cores, 0);
    return !isnan(forecast->response_time_s);
}

uint32_t forecaster_hopeful_cores(const Forecaster *forecaster, double deadline_s) {
    return fewest_cores(forecaster, likely_time_on_s, deadline_s, max_useful_cores(forecaster), 0);
}
