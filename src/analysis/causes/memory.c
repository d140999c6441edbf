#include "analysis/causes/memory.h"

#include "analysis/causes/search.h"

#define GIB 0x1p30
/* A collector may keep long-lived data in only two thirds of the heap. */
static const double PEAK_MARGIN = 1.5, DATA_MARGIN = 1.25;
/* Samples miss the top of a short run. */
static const double FEW_SAMPLES_MARGIN = 2;
/* A busy collector must stay free to grow the heap. */
static const double GC_MARGIN = 3;
static const double WORTH_CHANGING = 0.75, NEARLY_FULL = 0.95, NOTABLE_GC = 0.1, ROOMY = 0.25;

enum {
    MIN_SAMPLES = 3,
    MANY_SAMPLES = 20
};

/* What the tasks show, whether the log has peaks or not. */
typedef struct {
    double working_bytes; /* of the executor whose tasks needed most at one time */
    double gc_part;
    bool has_spill, has_helper, has_memory_loss;
} Pressure;

ExecutorMemory memory_as_run(const Run *run) {
    const Setting *of = run->settings.of;
    double heap = fmax(of[task_heap_setting(run)].value, 0);
    double overhead =
        of[SETTING_EXECUTOR_OVERHEAD].text
            ? of[SETTING_EXECUTOR_OVERHEAD].value
            : fmax(heap * of[SETTING_OVERHEAD_FACTOR].value, of[SETTING_MIN_OVERHEAD].value);
    return (ExecutorMemory){.heap = heap,
                            .overhead = run_executor_cores(run) && !of[SETTING_EXECUTORS].is_lacking
                                            ? fmax(overhead, 0)
                                            : 0,
                            .off_heap = setting_is_on(&run->settings, SETTING_USES_OFF_HEAP)
                                            ? fmax(of[SETTING_OFF_HEAP].value, 0)
                                            : 0,
                            .helpers = fmax(of[SETTING_HELPER_MEMORY].value, 0)};
}

bool heap_is_roomy(const Run *run) {
    return !run->is_mixed && run->executor_peaks.samples >= MIN_SAMPLES &&
           run->executor_peaks.heap <= ROOMY * memory_as_run(run).heap;
}

static Pressure measure_pressure(const Run *run, uint32_t cores) {
    Pressure pressure = {0};
    double gc_ns = 0, work_ns = 0;
    for (const Task *task = run->tasks.items; task < run->tasks.items + run->tasks.count; task++) {
        const Stage *stage = &run->stages.items[task->stage];
        double together =
            MIN(MAX(cores / stage_profile(run, stage)->task_cores, 1), stage->tasks.count);
        pressure.working_bytes = MAX(pressure.working_bytes, task->working_bytes * together);
        gc_ns += (double)task->gc_ns;
        work_ns += (double)task_work_ns(task);
    }
    pressure.gc_part = gc_ns / MAX(work_ns, 1);
    FOR_STAGES (stage, run) {
        pressure.has_spill |= stage->spilled_bytes > 0;
        pressure.has_helper |= run->operators.items[stage->op].has_helper;
        pressure.has_memory_loss |= stage->failure && strstr(stage->failure, "OutOfMemory");
    }
    for (size_t i = 0; i < run->executors.count; i++) {
        ExecutorLoss loss = run->executors.items[i].loss;
        pressure.has_memory_loss |= run->executors.items[i].was_lost && loss >= LOSS_UNEXPLAINED &&
                                    loss <= LOSS_MEMORY_LIMIT;
    }
    return pressure;
}

/* As people set it. */
static double round_up(double bytes) {
    double step = bytes > 8 * GIB ? GIB : bytes > 2 * GIB ? GIB / 2 : GIB / 8;
    return ceil(MIN(bytes, 0x1p50) / step) * step;
}

static const char *peak_text(Arena *arena, double peak, double room) {
    return arena_printf(arena, "its peak was %s of %s", bytes_text(peak).text,
                        bytes_text(room).text);
}

/* Why the peaks do not allow a smaller heap, or NULL. */
static const char *heap_must_stay(const Run *run, Pressure pressure, double data_scale) {
    const MemoryPeaks *peaks = &run->executor_peaks;
    return !run_is_whole(run) || run->whole_jobs ? "only a part of the application is known"
           : run->is_mixed                       ? "the executors are of several kinds"
           : peaks->samples < MIN_SAMPLES        ? "the log lacks its peak"
           : data_scale > 1                      ? "its peak is not known for more data"
           : pressure.has_memory_loss            ? "memory may have run out"
           : pressure.has_spill                  ? "tasks spilled to disk"
           : pressure.gc_part > NOTABLE_GC && !heap_is_roomy(run) ? "garbage collection took long"
           : pressure.has_helper && !peaks->resident
               ? "work outside the JVM may live on what the heap leaves, and the log lacks its peak"
               : NULL;
}

/* `crowding` is the run's executors over the new ones: fewer hold more of a cache each, and have
 * more of their slots in use. */
static void size_heap(Arena *arena, const Run *run, Pressure pressure, double crowding,
                      double shape, MemoryNeed *need) {
    const MemoryPeaks *peaks = &run->executor_peaks;
    double cached = peaks->cached * MAX(crowding, 1);
    double rest = MAX(peaks->heap - peaks->cached, 0) * fmax(shape, fmin(crowding, 2));
    double margin = pressure.gc_part > NOTABLE_GC   ? GC_MARGIN
                    : peaks->samples < MANY_SAMPLES ? FEW_SAMPLES_MARGIN
                                                    : PEAK_MARGIN;
    double for_data = RESERVED_HEAP_BYTES + DATA_MARGIN * (cached + pressure.working_bytes) /
                                                run->settings.of[SETTING_WORKING_MEMORY].value;
    double heap = round_up(fmax(fmax(margin * (cached + rest), for_data), GIB));
    need->heap_reason = peak_text(arena, peaks->heap, memory_as_run(run).heap);
    if (heap <= WORTH_CHANGING * need->memory.heap)
        need->memory.heap = heap;
}

static void size_off_heap(Arena *arena, const Run *run, Pressure pressure, double growth,
                          MemoryNeed *need) {
    double peak = run->executor_peaks.off_heap, room = memory_as_run(run).off_heap;
    double wanted =
        round_up(fmax(PEAK_MARGIN * peak * growth, DATA_MARGIN * pressure.working_bytes));
    need->off_heap_reason = peak_text(arena, peak, room);
    if (pressure.has_spill && peak >= NEARLY_FULL * room)
        need->memory.off_heap *= 2;
    else if (!pressure.has_spill && peak > 0 && wanted <= WORTH_CHANGING * need->memory.off_heap)
        need->memory.off_heap = wanted;
}

/* What is resident besides the heap's peak is an upper bound, since the heap was at least that. */
static void size_overhead(Arena *arena, const Run *run, double growth, MemoryNeed *need) {
    const MemoryPeaks *peaks = &run->executor_peaks;
    ExecutorMemory own = memory_as_run(run);
    double outside = MAX(peaks->resident - peaks->heap - peaks->off_heap, peaks->helpers);
    double wanted = round_up(fmax(PEAK_MARGIN * MAX(outside - own.helpers, 0) * growth,
                                  run->settings.of[SETTING_MIN_OVERHEAD].value));
    /* Above the limit, nothing enforces it, or pages that processes share were counted twice. */
    bool is_tight =
        peaks->resident >= NEARLY_FULL * memory_bytes(own) && peaks->resident <= memory_bytes(own);
    need->overhead_reason =
        arena_printf(arena, "an executor's processes took up to %s of its %s",
                     bytes_text(peaks->resident).text, bytes_text(memory_bytes(own)).text);
    if (is_tight)
        need->memory.overhead = fmax(wanted, round_up(PEAK_MARGIN * need->memory.overhead));
    else if (wanted <= WORTH_CHANGING * need->memory.overhead || need->memory.heap < own.heap)
        need->memory.overhead = wanted;
}

MemoryNeed memory_need(Arena *arena, const Run *run, double executors, uint32_t cores,
                       double data_scale) {
    const MemoryPeaks *peaks = &run->executor_peaks;
    uint32_t own_cores = run_executor_cores(run);
    double shape = own_cores ? (double)cores / own_cores : 1;
    double crowding = own_cores ? ceil((double)run->peak_cores / own_cores) / executors : 1;
    ExecutorMemory own = memory_as_run(run);
    MemoryNeed need = {.memory = own,
                       .overhead_reason = "the log does not tell how much of it was used"};
    if (shape != 1)
        need.memory = (ExecutorMemory){round_up(fmax(own.heap * shape, MIN(own.heap, GIB))),
                                       round_up(own.overhead * MAX(shape, 1)),
                                       round_up(own.off_heap * shape), own.helpers};
    Pressure pressure = measure_pressure(run, own_cores ? cores : run->peak_cores);
    bool is_known = run_is_whole(run) && !run->whole_jobs && !run->is_mixed && data_scale <= 1 &&
                    peaks->samples >= MIN_SAMPLES && !pressure.has_memory_loss;
    need.heap_reason = need.off_heap_reason = heap_must_stay(run, pressure, data_scale);
    need.lacks_peaks = !run->settings.of[SETTING_LOGS_PEAKS].is_lacking &&
                       (peaks->samples < MIN_SAMPLES || (pressure.has_helper && !peaks->resident));
    if (!need.heap_reason)
        size_heap(arena, run, pressure, crowding, shape, &need);
    if (is_known && own.off_heap > 0)
        size_off_heap(arena, run, pressure, fmax(crowding, shape), &need);
    if (is_known && own.overhead > 0 && peaks->resident > 0)
        size_overhead(arena, run, fmax(fmin(crowding, 2), shape), &need);
    return need;
}

void memory_propose(Arena *arena, const Run *run, const MemoryNeed *need, Remedy *remedy) {
    ExecutorMemory own = memory_as_run(run), memory = need->memory;
    remedy_list(arena, run, remedy, task_heap_setting(run),
                memory.heap == own.heap ? NAN : memory.heap, need->heap_reason);
    /* By default it would shrink with the heap. */
    bool stays = memory.overhead == own.overhead &&
                 (memory.heap >= own.heap || run->settings.of[SETTING_EXECUTOR_OVERHEAD].text);
    if (own.overhead > 0)
        remedy_list(arena, run, remedy, SETTING_EXECUTOR_OVERHEAD,
                    stays ? NAN : ceil(memory.overhead / 0x1p20) * 0x1p20, need->overhead_reason);
    if (own.off_heap > 0)
        remedy_list(arena, run, remedy, SETTING_OFF_HEAP,
                    memory.off_heap == own.off_heap ? NAN : memory.off_heap, need->off_heap_reason);
    static const SettingId recorders[] = {SETTING_LOGS_PEAKS, SETTING_PEAK_INTERVAL,
                                          SETTING_PROCESS_PEAKS};
    for (size_t i = 0; need->lacks_peaks && i < COUNT_OF(recorders); i++)
        if (!setting_is_on(&run->settings, recorders[i]))
            remedy_list(arena, run, remedy, recorders[i], 1,
                        "records the peaks of memory, for next time");
}

static MemoryNeed own_need(Arena *arena, const Run *run) {
    uint32_t each = run_executor_cores(run);
    return memory_need(arena, run, each ? ceil((double)run->peak_cores / each) : 1, each, 1);
}

/* Nobody pays for the memory of a driver that runs the tasks. */
static bool has_wrong_size(CauseSearch *search) {
    const Run *run = search->run;
    if (!run_executor_cores(run) || !run_is_whole(run) || run->whole_jobs)
        return false;
    for (size_t i = 0; i < search->explanation->findings.count; i++) {
        const Remedy *remedy = &search->explanation->findings.items[i].remedy;
        for (size_t k = 0; k < remedy->settings.count; k++)
            if (remedy->settings.items[k].present->key ==
                run->settings.of[SETTING_EXECUTOR_HEAP].key)
                return false;
    }
    MemoryNeed need = own_need(&search->scratch, run);
    ExecutorMemory own = memory_as_run(run);
    return memory_bytes(need.memory) != memory_bytes(own) ||
           (need.lacks_peaks && own.heap >= 2 * GIB && !run->platform &&
            !setting_is_on(&run->settings, SETTING_PROCESS_PEAKS));
}

static const char *part_text(Arena *arena, const char *name, double own, double needed,
                             const char *reason) {
    return own == needed ? ""
                         : arena_printf(arena, " The %s %s %s: %s.", name,
                                        needed < own ? "could be" : "should be",
                                        bytes_text(needed).text, reason);
}

static void describe_executor_size(CauseSearch *search, Finding *finding) {
    Arena *arena = search->arena;
    const Run *run = search->run;
    MemoryNeed need = own_need(arena, run);
    ExecutorMemory own = memory_as_run(run), memory = need.memory;
    double saved = 1 - memory_bytes(memory) / memory_bytes(own);
    finding->subject = saved > 0   ? "the memory that executors do not use"
                       : saved < 0 ? "the memory that executors lack"
                                   : "the executors' memory, whose use is not known";
    finding->evidence =
        saved == 0
            ? arena_printf(arena, "Each executor has a heap of %s, which may be too much, but %s.",
                           bytes_text(own.heap).text, need.heap_reason)
            : arena_printf(
                  arena, "Each executor has %s of memory, and needs %s.%s%s%s",
                  bytes_text(memory_bytes(own)).text, bytes_text(memory_bytes(memory)).text,
                  part_text(arena, "heap", own.heap, memory.heap, need.heap_reason),
                  part_text(arena, "overhead", own.overhead, memory.overhead, need.overhead_reason),
                  part_text(arena, "off-heap memory", own.off_heap, memory.off_heap,
                            need.off_heap_reason));
    if (!run->platform)
        memory_propose(arena, run, &need, &finding->remedy);
    finding->remedy.advice =
        run->platform ? saved > 0 ? "Choose workers with less memory for each core."
                                  : "Choose workers with more memory for each core."
        : saved > 0   ? arena_printf(arena,
                                     "Ask for less. That frees %s of their memory, and the run "
                                       "is no slower.",
                                     percent_text(saved).text)
        : saved < 0   ? "Ask for more, before they spill more or are killed."
                      : "Record the peaks in the next run.";
}

const Detector executor_size_detector = {
    .kind = FINDING_MEMORY, .observe = has_wrong_size, .describe = describe_executor_size};

/* A driver's peaks come and go quickly, as when it collects a result, so it gets more room. */
static double driver_heap_needed(const Run *run) {
    double peak = run->driver_peaks.heap, heap = run->settings.of[SETTING_DRIVER_HEAP].value;
    double wanted = round_up(MAX(2 * FEW_SAMPLES_MARGIN * peak, 2 * GIB));
    return peak >= NEARLY_FULL * heap && peak <= heap ? 2 * heap
           : run->driver_peaks.samples >= MIN_SAMPLES && run_is_whole(run) && wanted <= heap / 2
               ? wanted
               : NAN;
}

static bool has_wrong_driver(CauseSearch *search) {
    return !search->run->platform && !search->run->whole_jobs &&
           driver_heap_needed(search->run) > 0;
}

static void describe_driver_size(CauseSearch *search, Finding *finding) {
    const Run *run = search->run;
    const Setting *heap = &run->settings.of[SETTING_DRIVER_HEAP];
    bool lacks = driver_heap_needed(run) > heap->value;
    finding->subject = lacks ? "the driver's full heap" : "the memory that the driver does not use";
    finding->evidence = arena_printf(search->arena, "The driver's heap is %s: %s.",
                                     lacks ? "nearly full" : "mostly empty",
                                     peak_text(search->arena, run->driver_peaks.heap, heap->value));
    finding->remedy.advice =
        lacks ? "Collect and broadcast less, or give it more." : "Ask for less.";
    remedy_propose(search->arena, run, &finding->remedy, heap, driver_heap_needed(run));
}

const Detector driver_size_detector = {
    .kind = FINDING_MEMORY, .observe = has_wrong_driver, .describe = describe_driver_size};
