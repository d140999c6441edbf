/* Each executor loads and compiles a stage's code for itself, so a slot's first task of a stage is
 * slow, and the next few are a little slow. More executors pay that more often; more data does not.
 * It is measured as the time by which the first wave was slower, for each record, than later ones.
 */
#include "analysis/replay/workload.h"

#include "base/names.h"
#include "base/sort.h"

#include <math.h>

static const double WARM_UP_POWER = 0.25, LASTING_DOUBT = 0.5;
/* In a stage of one wave it is guessed: a part of a short task, and of a long one twice the root of
 * its seconds. Tasks that hardly compute have little, and so has code that ran before. */
static const double GUESSED_PART = 0.5, GUESSED_S = 2, MAX_OVER_CPU = 6, REPEATED_PART = 0.2;
static const double LARGEST_PART = 0.97; /* of one task */
/* A new JVM takes longer than this to load what deserializes its first task. */
#define COLD_DESERIALIZE_NS (50 * NS_PER_MS)

double warm_up_between(double from, double to) {
    return pow(to, WARM_UP_POWER) - pow(from, WARM_UP_POWER);
}

typedef struct {
    uint32_t stage, tasks; /* how many of that stage's it has begun; the stage counts from 1 */
} ExecutorTally;

typedef struct {
    Workload *workload;
    ExecutorTally *tallies;
    uint32_t *waves; /* by task */
    Keyed *excesses;
    Names sites;
    double losses[WARM_UP_WAVES];
} WarmUpSearch;

static void count_waves(WarmUpSearch *search, uint32_t id) {
    const Run *run = search->workload->replay->run;
    const Stage *stage = &run->stages.items[id];
    for (uint32_t at = stage->tasks.first; at < stage->tasks.first + stage->tasks.count; at++) {
        uint32_t executor = replay_task(search->workload->replay, at)->executor;
        ExecutorTally *tally = &search->tallies[executor];
        if (tally->stage != id + 1)
            *tally = (ExecutorTally){id + 1, 0};
        uint32_t slots =
            profile_slots(stage_profile(run, stage), run->executors.items[executor].cores);
        search->waves[at] = tally->tasks++ / MAX(slots, 1);
        search->workload->stages[id].slots_used += search->waves[at] == 0;
    }
}

static double size_of(const StageLoad *load, const Task *task) {
    return load->records > 0 ? task->read_records : load->bytes > 0 ? task->read_bytes : 1;
}

/* Sums over a stage's tasks. Those after the first wave are weighted by their size, with x their
 * wave's loss and y their time for a unit of size. */
typedef struct {
    double first_size, cpu_ns, all_ns;
    double count, size, x, y, xx, xy, yy;
} WaveSums;

static WaveSums sum_waves(const WarmUpSearch *search, Range tasks, const StageLoad *load) {
    WaveSums sums = {0};
    for (uint32_t at = tasks.first; at < tasks.first + tasks.count; at++) {
        const Task *task = replay_task(search->workload->replay, at);
        uint32_t wave = search->waves[at];
        double size = size_of(load, task), ns = search->workload->steady_ns[at];
        sums.cpu_ns += (double)task->cpu_ns;
        sums.all_ns += ns;
        if (task->outcome != TASK_SUCCEEDED || wave >= WARM_UP_WAVES || size == 0)
            continue;
        if (!wave) {
            sums.first_size += size / load->slots_used;
            continue;
        }
        double x = search->losses[wave];
        sums.count++, sums.size += size, sums.x += size * x, sums.y += ns;
        sums.xx += size * x * x, sums.xy += x * ns, sums.yy += ns * ns / size;
    }
    return sums;
}

/* How much slower the first wave was than `ns_per_size`. It is the lower median, so that one
 * straggler of two is not taken for it. */
static double first_excess_ns(Arena *scratch, WarmUpSearch *search, Range tasks,
                              const StageLoad *load, double ns_per_size, double min_size) {
    size_t count = 0;
    for (uint32_t at = tasks.first; at < tasks.first + tasks.count; at++) {
        const Task *task = replay_task(search->workload->replay, at);
        double excess_ns = search->workload->steady_ns[at] - ns_per_size * size_of(load, task);
        if (!search->waves[at] && task->outcome == TASK_SUCCEEDED &&
            size_of(load, task) >= min_size)
            search->excesses[count++].key = llround(CLAMP(excess_ns, 0, 0x1p61));
    }
    size_t middle = count ? (count - 1) / 2 : 0;
    return count && sort_keyed(scratch, search->excesses, count)
               ? (double)search->excesses[middle].key
               : 0;
}

/* Some code goes on getting quicker, and some is warm after one task. The later waves' own slope
 * decides, as far as their scatter allows; `expected_ns` is for when all of it goes on. */
static double lasting_ns(const WaveSums *sums, double expected_ns) {
    double xx = sums->xx - sums->x * sums->x / sums->size,
           xy = sums->xy - sums->x * sums->y / sums->size;
    if (sums->count < 4 || xx < 1e-9 * sums->size || expected_ns == 0)
        return expected_ns;
    double slope = xy / xx, left = sums->yy - sums->y * sums->y / sums->size - slope * xy;
    double mean_size = sums->size / sums->count;
    double variance = MAX(left, 0) / (sums->count - 2) / xx * mean_size * mean_size;
    double trust = 1 / (1 + variance / pow(LASTING_DOUBT * expected_ns, 2));
    return CLAMP(trust * slope * mean_size + (1 - trust) * expected_ns, 0, expected_ns);
}

static void measure_stage(Arena *scratch, WarmUpSearch *search, uint32_t id, bool is_repeated) {
    Workload *workload = search->workload;
    Range tasks = workload->replay->run->stages.items[id].tasks;
    StageLoad *load = &workload->stages[id];
    WaveSums sums = sum_waves(search, tasks, load);
    /* Tasks that neither read nor compute differ for reasons of their own. */
    if (load->bytes == 0 && sums.cpu_ns <= 0.05 * sums.all_ns)
        return;
    if (sums.size <= sums.first_size / 2) {
        double task_ns = first_excess_ns(scratch, search, tasks, load, 0, sums.first_size / 2);
        double guess_ns = fmin(GUESSED_PART * task_ns, GUESSED_S * sqrt(task_ns * 1e9));
        load->warm_up_ns = fmin(guess_ns, MAX_OVER_CPU * sums.cpu_ns / tasks.count) *
                           (is_repeated ? REPEATED_PART : 1);
    } else {
        double excess_ns = first_excess_ns(scratch, search, tasks, load, sums.y / sums.size, 0);
        /* The later waves had some of it too. */
        double seen = MAX(1 - sums.x / sums.size * sums.count / sums.size * sums.first_size, 0.5);
        load->warm_up_ns = lasting_ns(&sums, excess_ns / seen);
        load->first_task_ns = excess_ns - load->warm_up_ns * seen;
    }
    for (uint32_t at = tasks.first; at < tasks.first + tasks.count; at++) {
        uint32_t wave = search->waves[at];
        double lost_ns = wave < WARM_UP_WAVES ? load->warm_up_ns * search->losses[wave] : 0;
        workload->steady_ns[at] -=
            MIN(lost_ns + (wave ? 0 : load->first_task_ns), LARGEST_PART * workload->steady_ns[at]);
    }
}

/* As in a piece of a notebook's log, whose executors have run other queries. */
static bool began_warm(const Replay *replay) {
    Range tasks = replay->run->stages.count ? replay->run->stages.items[0].tasks : (Range){0};
    int64_t longest_ns = 0;
    for (uint32_t at = tasks.first; at < tasks.first + tasks.count; at++)
        longest_ns = MAX(longest_ns, replay_task(replay, at)->deserialize_ns);
    return longest_ns > 0 && longest_ns < COLD_DESERIALIZE_NS;
}

bool warm_up_measure(Arena *scratch, Workload *workload) {
    const Run *run = workload->replay->run;
    WarmUpSearch search = {workload, ARENA_NEW(scratch, ExecutorTally, run->executors.count),
                           ARENA_NEW(scratch, uint32_t, run->tasks.count),
                           .excesses = ARENA_NEW(scratch, Keyed, run->tasks.count)};
    bool is_warm = began_warm(workload->replay);
    for (int wave = 0; wave < WARM_UP_WAVES; wave++)
        search.losses[wave] = warm_up_between(wave, wave + 1);
    for (uint32_t id = 0; id < run->stages.count && !scratch->exhausted; id++) {
        size_t known = names_count(&search.sites);
        names_intern(scratch, &search.sites,
                     slice_of(run->operators.items[run->stages.items[id].op].site));
        count_waves(&search, id);
        measure_stage(scratch, &search, id, is_warm || names_count(&search.sites) == known);
    }
    return !scratch->exhausted;
}
