#include "analysis/response_time/loads.h"

/* Without a calibration: the span of alpha that the model's authors measured. */
static const double min_alpha = 0.95, max_alpha = 1.5;
/* For a calibration whose runs were too few to tell. */
static const double default_spread = 0.15;
/* From a sample run: about what reruns on a shared machine vary by. */
static const double sample_spread = 0.2;
/* How much quicker steps may yet become, if the compiler was still at work in the sample. */
static const double cold_spread = 0.15;
static const double wait_spread = 0.05;

enum {
    MAX_UNKNOWN_COPIES = 64
};

static double cpu_spread(const Calibration *calibration) {
    return calibration->spread > 0 ? calibration->spread : default_spread;
}

/* What the steps' costs did not explain of the sample need not grow with the records. */
static double unexplained(const SampleFit *sample) {
    return sample ? sqrt(fmax(sample->pace, 1 / sample->pace)) : 1;
}

static double min_cpu_factor(const Scenario *scenario) {
    if (scenario->sample)
        return 1 / (1 + sample_spread + (scenario->sample->is_cold ? cold_spread : 0));
    return scenario->calibration ? 1 / (1 + cpu_spread(scenario->calibration)) : min_alpha;
}

static double max_cpu_factor(const Scenario *scenario) {
    if (scenario->sample)
        return 1 + sample_spread;
    return scenario->calibration ? 1 + cpu_spread(scenario->calibration) : max_alpha;
}

Scenario scenario_at_best(const Scenario *scenario) {
    Scenario best = *scenario;
    best.cpu_factor *= min_cpu_factor(scenario) / unexplained(scenario->sample);
    best.wait_factor /= (1 + wait_spread) * unexplained(scenario->sample);
    best.action_factor *= fmin(scenario->data_scale, 1);
    best.carried_factor /= 1 + default_spread;
    best.unknown_copies = MAX_UNKNOWN_COPIES;
    return best;
}

Scenario scenario_at_worst(const Scenario *scenario) {
    Scenario worst = *scenario;
    worst.cpu_factor *= max_cpu_factor(scenario) * unexplained(scenario->sample);
    worst.wait_factor *= (1 + wait_spread) * unexplained(scenario->sample);
    worst.action_factor *= fmax(scenario->data_scale, 1);
    worst.carried_factor *= 1 + default_spread;
    return worst;
}

static void count_cores(const Scenario *scenario, Forecast *forecast) {
    const FlowMachines *machines = &scenario->flow->machines;
    for (size_t i = 0; i < machines->count; i++) {
        uint32_t cores = scenario->cores ? scenario->cores : machines->items[i].cores;
        forecast->cores = i == 0 || cores == forecast->cores ? cores : 0;
        forecast->total_cores += cores;
    }
}

static BottleneckKind what_holds(const PlanTask *task, double alpha) {
    double cpu_s = alpha * task->cpu_s;
    if (task->send_s > MAX(cpu_s, task->wait_s) || task->send_s >= task_time_s(task, alpha))
        return BOTTLENECK_NETWORK;
    return task->wait_s - task->uneven_s > cpu_s ? BOTTLENECK_WAITING : BOTTLENECK_COMPUTING;
}

/* The work on a pool or a link, and its largest part. */
typedef struct {
    double total_s, largest_s;
    uint32_t op, pool;
} SharedLoad;

static void share(SharedLoad *load, const PlanTask *task, double part_s) {
    load->total_s += part_s;
    if (part_s > load->largest_s)
        *load = (SharedLoad){load->total_s, part_s, task->op, task->pool};
}

static void consider(Bottleneck *worst, Bottleneck candidate) {
    if (candidate.busy_s > worst->busy_s)
        *worst = candidate;
}

/* The operator, machine or link that is busy longest. Its `machine` is a pool of the plan. */
static bool find_bottleneck(Arena *arena, const Plan *plan, double alpha, Bottleneck *worst) {
    SharedLoad *pools = ARENA_NEW(arena, SharedLoad, plan->pools.count);
    SharedLoad *links = ARENA_NEW(arena, SharedLoad, plan->link_count);
    if (!pools || !links)
        return false;
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const PlanTask *task = &plan->tasks.items[i];
        consider(worst, (Bottleneck){what_holds(task, alpha), task->op, task->pool,
                                     task_time_s(task, alpha)});
        share(&pools[task->pool], task, alpha * task->cpu_s);
        if (task->link != NO_ID)
            share(&links[task->link], task, task->send_s);
    }
    for (uint32_t i = 0; i < plan->pools.count; i++)
        consider(worst, (Bottleneck){BOTTLENECK_CORES, pools[i].op, i,
                                     pools[i].total_s / plan->pools.items[i].cores});
    for (uint32_t i = 0; i < plan->link_count; i++)
        consider(worst,
                 (Bottleneck){BOTTLENECK_NETWORK, links[i].op, links[i].pool, links[i].total_s});
    arena_release(arena, pools);
    arena_release(arena, links);
    return true;
}

bool forecast_describe(Arena *arena, const Scenario *scenario, const Plan *plan, uint32_t instance,
                       const uint32_t *segment_of, Forecast *forecast) {
    count_cores(scenario, forecast);
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const PlanTask *task = &plan->tasks.items[i];
        OperatorLoad first = {
            .op = task->op, .segment = segment_of ? segment_of[i] : 0, .records = task->records};
        bool is_sequel = i > 0 && task[-1].op == task->op;
        if (!is_sequel && !ARRAY_PUSH(arena, forecast->loads, first))
            return false;
        OperatorLoad *load = &ARRAY_LAST(forecast->loads);
        double time_s = task_time_s(task, forecast->alpha);
        load->cpu_s += forecast->alpha * task->cpu_s;
        load->wait_s += task->wait_s - task->uneven_s;
        load->send_s += task->send_s;
        /* Closing follows the reading, whereas a sender works beside it. */
        load->time_s = task->blocking ? load->time_s + time_s : fmax(load->time_s, time_s);
    }
    if (!find_bottleneck(arena, plan, forecast->alpha, &forecast->bottleneck))
        return false;
    forecast->bottleneck.machine += instance;
    return true;
}
