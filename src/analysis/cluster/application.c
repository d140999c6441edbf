#include "analysis/cluster/application.h"

#include "analysis/causes/memory.h"
#include "base/limits.h"
#include "model/flow.h"

#include <math.h>

/* A task that is on a core for this much of its time does nothing else. Where no task ever gets
 * that far the hosts are throttled, and the process's other threads take up to half of the rest. */
static const double ALL_COMPUTING = 0.75, THROTTLED_BELOW = 0.6, LOWEST_CEILING = 0.1;
static const double SHORTEST_TELLING_NS = 5e7;
/* The start of a JVM computes for about this long at most. The rest is the platform's. */
static const double LONGEST_START_CPU_NS = 4e9;

/* A standalone cluster counts only the heap. */
static bool runs_in_containers(const Run *run) {
    return run->settings.of[SETTING_MAX_CORES].is_lacking && run_executor_cores(run);
}

static double whole_mebibytes(double bytes) {
    return floor(bytes / 0x1p20) * 0x1p20;
}

static double executor_bytes(const Run *run) {
    ExecutorMemory memory = memory_as_run(run);
    double beside = whole_mebibytes(memory.overhead) + memory.off_heap + memory.helpers;
    return memory.heap + (runs_in_containers(run) ? beside : 0);
}

static double driver_bytes(const Run *run) {
    const Setting *of = run->settings.of;
    double heap = fmax(of[SETTING_DRIVER_HEAP].value, 0);
    double overhead =
        fmax(heap * of[SETTING_OVERHEAD_FACTOR].value, of[SETTING_MIN_OVERHEAD].value);
    return heap + (runs_in_containers(run) ? whole_mebibytes(fmax(overhead, 0)) : 0);
}

/* It may have asked for more than it got. */
static double executors_asked_for(Application *application) {
    const Run *run = application->run;
    const Setting *of = run->settings.of;
    double each = application->executor.slots, had = ceil(run->peak_cores / each);
    if (!run_executor_cores(run) || run->platform || run->is_mixed ||
        run->has_dynamic_allocation != application->is_elastic)
        return had;
    double most =
        of[SETTING_MAX_CORES].is_lacking ? NAN : floor(of[SETTING_MAX_CORES].value / each);
    if (application->is_elastic) {
        double useful = ceil((double)run->tasks.count / application->executor_slots);
        return fmax(fmin(fmin(of[SETTING_MAX_EXECUTORS].value, most), useful), had);
    }
    if (of[SETTING_MAX_CORES].is_lacking)
        return fmax(of[SETTING_EXECUTORS].value, had);
    /* Only a standalone cluster has no number of executors. */
    application->is_greedy = isnan(most) && of[SETTING_EXECUTORS].is_lacking;
    return application->is_greedy ? LIMIT_CORES : fmax(most, had);
}

bool application_start(Arena *arena, const Run *run, Application *application) {
    uint32_t each = run_executor_cores(run) ? run_executor_cores(run) : MAX(run->peak_cores, 1);
    const ResourceProfile *profile =
        &run->profiles.items[run->operators.count ? run->operators.items[0].profile : 0];
    const Allocation *rules = allocation_measure(arena, run);
    *application = (Application){.run = run,
                                 .executor = {each, executor_bytes(run)},
                                 .executor_slots = MAX(profile_slots(profile, each), 1),
                                 .is_elastic = rules != NULL,
                                 .paces = ARENA_NEW(arena, float, run->tasks.count),
                                 .recorded_link_bytes_per_s = NAN};
    if (run->has_hosted_driver && run_executor_cores(run))
        application->driver =
            (Allotment){fmax(run->settings.of[SETTING_DRIVER_CORES].value, 1), driver_bytes(run)};
    uint32_t max = (uint32_t)CLAMP(executors_asked_for(application), 1, LIMIT_CORES);
    application->max_executors = max;
    application->rules = rules ? *rules
                               : (Allocation){.min = max,
                                              .first = max,
                                              .idle_ns = NEVER_NS,
                                              .keeper_idle_ns = NEVER_NS,
                                              .first_job_ns = run_startup_ns(run)};
    HostModel host = {.executor_cores = run_executor_cores(run)};
    return !arena->exhausted && replay_prepare(arena, run, host, &application->replay) &&
           workload_measure(arena, &application->replay, &application->workload);
}

/* NaN if the log does not say. */
static double cpu_fraction(const Application *application, const Stage *stage, double speed,
                           double min_cpu_ns) {
    double cpu_ns = 0, had_ns = 0;
    for (uint32_t at = stage->tasks.first; at < stage->tasks.first + stage->tasks.count; at++) {
        const Task *task = replay_task(&application->replay, at);
        cpu_ns += (double)(task->cpu_ns + task->gc_ns);
        had_ns +=
            (double)(task_executor_ns(task) - task->fetch_wait_ns) * application->paces[at] / speed;
    }
    return cpu_ns > min_cpu_ns && had_ns > 0 ? MIN(cpu_ns / had_ns, 1) : NAN;
}

double application_cpu_ceiling(const Application *application, double speed) {
    double most = 0;
    FOR_STAGES (stage, application->run)
        most = fmax(most, cpu_fraction(application, stage, speed, SHORTEST_TELLING_NS));
    return most;
}

/* The log has no CPU time of other processes. */
static bool runs_python(const Run *run, const Stage *stage) {
    const RunOperator *op = &run->operators.items[stage->op];
    for (const PlanNode *node = op->nodes; node; node = node->next_in_stage)
        if (node->kind == NODE_PYTHON_ROWS)
            return true;
    return false;
}

typedef enum {
    TURN_COLD,  /* its executor had ended no task */
    TURN_FIRST, /* of its stage, on its slot */
    TURN_LATER,
    TURN_COUNT
} Turn;

typedef struct {
    double count[TURN_COUNT], beside_ns[TURN_COUNT]; /* the time beside the tasks' own code */
    double warm_up_ns, pace;
} TurnSums;

typedef struct {
    int64_t warm_ns;
    uint32_t stage, begun; /* the stage counts from 1 */
} ExecutorTurns;

static TurnSums sum_turns(const Application *application, uint32_t id, ExecutorTurns *turns) {
    const Replay *replay = &application->replay;
    const Workload *workload = &application->workload;
    Range tasks = application->run->stages.items[id].tasks;
    TurnSums sums = {0};
    for (uint32_t at = tasks.first; at < tasks.first + tasks.count; at++) {
        const Task *task = replay_task(replay, at);
        ExecutorTurns *own = &turns[task->executor];
        own->begun = own->stage == id + 1 ? own->begun + 1 : 1;
        own->stage = id + 1;
        Turn turn = own->begun > application->executor_slots ? TURN_LATER
                    : task->launch_ns < own->warm_ns         ? TURN_COLD
                                                             : TURN_FIRST;
        double pace = application->paces[at], overhead_ns = replay->tasks[at].overhead_ns;
        sums.count[turn]++;
        sums.beside_ns[turn] +=
            pace * (turn == TURN_LATER ? overhead_ns
                                       : (double)MAX(task_slot_ns(task) - task_work_ns(task), 0));
        sums.warm_up_ns += pace * MAX((double)replay->costs.task_ns[at] - overhead_ns -
                                          workload->steady_ns[at] - workload->fetch_ns[at],
                                      0);
        sums.pace += pace / tasks.count;
    }
    return sums;
}

static double mean_beside_ns(const TurnSums *sums, Turn turn, double otherwise_ns) {
    return sums->count[turn] > 0 ? sums->beside_ns[turn] / sums->count[turn] : otherwise_ns;
}

static void price_turns(Application *application, const TurnSums *sums) {
    size_t count = application->run->stages.count;
    TurnSums all = {0};
    for (size_t id = 0; id < count; id++) {
        for (Turn turn = 0; turn < TURN_COUNT; turn++) {
            all.count[turn] += sums[id].count[turn];
            all.beside_ns[turn] += sums[id].beside_ns[turn];
        }
    }
    double later_ns = mean_beside_ns(&all, TURN_LATER, INFINITY);
    double cold_ns = mean_beside_ns(&all, TURN_COLD, 0);
    double first_ns = mean_beside_ns(&all, TURN_FIRST, MIN(later_ns, cold_ns));
    application->cold_ns = MAX(cold_ns - first_ns, 0);
    for (size_t id = 0; id < count; id++) {
        const TurnSums *own = &sums[id];
        double own_first_ns = mean_beside_ns(own, TURN_FIRST, first_ns);
        double launch_ns = mean_beside_ns(own, TURN_LATER, MIN(later_ns, own_first_ns));
        double slots = MAX(own->count[TURN_COLD] + own->count[TURN_FIRST], 1);
        application->stages[id] = (StageCosts){
            .launch_ns = (float)launch_ns,
            .first_ns = (float)MAX(own_first_ns - launch_ns + own->warm_up_ns / slots, 0),
            .pace = (float)own->pace};
    }
}

bool application_price(Arena *arena, Application *application, double speed, double ceiling) {
    const Run *run = application->run;
    Arena scratch = {0};
    ExecutorTurns *turns = ARENA_NEW(&scratch, ExecutorTurns, run->executors.count);
    TurnSums *sums = ARENA_NEW(&scratch, TurnSums, run->stages.count);
    application->stages = ARENA_NEW(arena, StageCosts, run->stages.count);
    if (!turns || !sums || !application->stages) {
        arena_free(&scratch);
        return false;
    }
    for (const Task *task = run->tasks.items; task < run->tasks.items + run->tasks.count; task++) {
        int64_t *warm_ns = &turns[task->executor].warm_ns;
        *warm_ns = *warm_ns ? MIN(*warm_ns, task->release_ns) : task->release_ns;
    }
    for (uint32_t id = 0; id < run->stages.count; id++)
        sums[id] = sum_turns(application, id, turns);
    price_turns(application, sums);
    arena_free(&scratch);
    /* Tasks that hardly ever compute say nothing of their hosts. */
    bool is_throttled = ceiling >= LOWEST_CEILING && ceiling < THROTTLED_BELOW;
    for (uint32_t id = 0; id < run->stages.count; id++) {
        const Stage *stage = &run->stages.items[id];
        double fraction = cpu_fraction(application, stage, speed, 0);
        double part = fraction / (is_throttled ? ceiling / 2 : ALL_COMPUTING);
        application->stages[id].computing = runs_python(run, stage) ? 1 : (float)fmin(part, 1);
        application->stages[id].least_computing = (float)known_or(fraction, 0);
    }
    double most_ns = LONGEST_START_CPU_NS * speed / (is_throttled ? ceiling : 1);
    application->start_cpu_ns = MIN(application->start_ns * application->start_pace, most_ns);
    application->start_wait_ns =
        application->start_ns - application->start_cpu_ns / application->start_pace;
    return true;
}

const Run *run_of_threads(Arena *arena, const char *name, uint32_t threads, double time_s,
                          double cpu_s) {
    Run *run = ARENA_NEW(arena, Run, 1);
    if (!run)
        return NULL;
    int64_t end_ns = llround(CLAMP(time_s, 1e-3, 1e9) * 1e9);
    *run = (Run){.name = name, .id = name, .engine = "", .attempt = ""};
    ARRAY_PUSH(arena, run->profiles, (ResourceProfile){.task_cores = 1});
    ARRAY_PUSH(
        arena, run->jobs,
        (RunJob){.end_ns = end_ns, .query = NO_ID, .group = NO_ID, .batch = NO_ID, .pool = NO_ID});
    ARRAY_PUSH(arena, run->operators,
               (RunOperator){name, name, name, .partitions = threads, .query = NO_ID});
    ARRAY_PUSH(arena, run->stages, (Stage){.end_ns = end_ns, .original = NO_ID});
    ARRAY_PUSH(arena, run->executors,
               (Executor){name, name, names_intern(arena, &run->hosts, slice_of(name)),
                          .cores = threads, .removed_ns = NEVER_NS, .is_local = true});
    for (uint32_t i = 0; i < threads; i++)
        ARRAY_PUSH(arena, run->tasks,
                   (Task){.end_ns = end_ns,
                          .release_ns = end_ns,
                          .run_ns = end_ns,
                          .cpu_ns = llround(MIN(cpu_s / threads * 1e9, (double)end_ns)),
                          .partition = i,
                          .number = i,
                          .has_metrics = true});
    return !arena->exhausted && run_complete(arena, run) ? run : NULL;
}
