/* A heap that is too small: for a cache, or to spare the collector. */
#include "analysis/causes/memory.h"
#include "engines/spark/causes/tuning.h"

#include <math.h>

#define HEAP_STEP_BYTES 0x1p27
/* Room for the tasks' own data, beside the cache. */
#define CACHE_MARGIN 1.25

static const StageLoad *load_of(const CauseSearch *search, const Stage *stage) {
    return &search->workload.stages[stage - search->run->stages.items];
}

static bool misses_cache(const CauseSearch *search, const Stage *stage) {
    return search->workload.stages && load_of(search, stage)->cache_bytes > 0 &&
           load_of(search, stage)->hit_part < 1;
}

static void fix_misses(CauseSearch *search, const Stage *stage) {
    const StageLoad *load = load_of(search, stage);
    FOR_STAGE_TASKS (at, stage) {
        double steady_ns = search->workload.steady_ns[at];
        if (steady_ns > (load->hit_ns + load->miss_ns) / 2)
            search_save(search, at,
                        (int64_t)MIN(steady_ns - load->hit_ns, load->miss_ns - load->hit_ns));
    }
}

/* On a platform, the type of worker decides. */
static void advise_heap(CauseSearch *search, Finding *finding, double bytes) {
    advise_at_least(search, finding, task_heap_setting(search->run),
                    search->run->platform ? NAN : ceil(bytes / HEAP_STEP_BYTES) * HEAP_STEP_BYTES);
}

static void describe_misses(CauseSearch *search, Finding *finding) {
    const StageLoad *load = load_of(search, search->worst_stage);
    finding->subject = "the cache that does not fit";
    finding->evidence = arena_printf(
        search->arena,
        "Only %s of a cache of %s was in memory, so %s computed the rest again: %s for a "
        "partition, against %s for one that was there.%s",
        percent_text(load->hit_part).text, bytes_text(load->cache_bytes).text, search_label(search),
        ns_text(load->miss_ns).text, ns_text(load->hit_ns).text, search_others_text(search));
    double room_bytes =
        search->run->settings.of[task_heap_setting(search->run)].value - RESERVED_HEAP_BYTES;
    advise_heap(search, finding, RESERVED_HEAP_BYTES + CACHE_MARGIN * room_bytes / load->hit_part);
    finding->remedy.conf_part = 1;
    finding->remedy.advice =
        "Give it the memory, or persist it as MEMORY_AND_DISK or in serialized form.";
}

const Detector cache_miss_detector = {.kind = FINDING_RECOMPUTE,
                                      .refines = &straggler_detector,
                                      .applies = misses_cache,
                                      .fix_stage = fix_misses,
                                      .describe = describe_misses};

static bool collects_garbage(const CauseSearch *search, const Stage *stage) {
    return gc_detector.applies(search, stage);
}

static void describe_full_heap(CauseSearch *search, Finding *finding) {
    gc_detector.describe(search, finding);
    if (heap_is_roomy(search->run)) {
        double peak = search->run->executor_peaks.heap;
        finding->remedy.advice = arena_printf(
            search->arena,
            "More memory would not help: the heap's peak was %s of %s. A JVM collects before it "
            "grows its heap, so start that larger, with -Xms%.0fm among its Java options. Or make "
            "less garbage.",
            bytes_text(peak).text, bytes_text(memory_as_run(search->run).heap).text,
            ceil(2 * peak / 0x1p26) * 64);
        return;
    }
    advise_heap(search, finding,
                2 * search->run->settings.of[task_heap_setting(search->run)].value);
    finding->remedy.conf_part = 0.5;
    finding->remedy.advice = arena_printf(
        search->arena, "%s Or run fewer tasks in each JVM, use smaller partitions, or cache less.",
        finding->remedy.conf
            ? "Give it more memory; the log does not say how much, so this doubles it."
            : "Choose workers with more memory for each core.");
}

const Detector full_heap_detector = {
    .refines = &gc_detector, .applies = collects_garbage, .describe = describe_full_heap};
