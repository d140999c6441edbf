#include "analysis/causes/held.h"

#include "analysis/causes/search.h"
#include "analysis/replay/forecast.h"
#include "model/slot_timeline.h"
#include "model/vocabulary.h"

/* Of what was held. Less than this is not worth naming as a cause. */
static const double NOTABLE_PART = 0.1;
/* So long do an application's start and end take anyway, and so long may an executor idle. */
#define BRIEF_NS (60 * NS_PER_S)
/* An executor takes at least this long to start on a real cluster. */
#define QUICK_START_NS (10 * NS_PER_S)

HeldTime run_held_time(Arena *scratch, const Run *run) {
    int64_t from_ns = run->start_ns - run_startup_ns(run),
            to_ns = run->end_ns + run_shutdown_ns(run);
    SlotTimeline whole = slot_timeline_of_cores(scratch, run),
                 gaps = slot_timeline_of_cores(scratch, run);
    double unused_ns = slot_timeline_sum_ns(&gaps, from_ns, run->start_ns);
    int64_t busy_until_ns = run->start_ns;
    Heap by_submission = {0};
    for (uint32_t i = 0; i < run->jobs.count; i++)
        heap_push(scratch, &by_submission, run->jobs.items[i].submit_ns, i);
    while (by_submission.count) {
        const RunJob *job = &run->jobs.items[heap_pop(&by_submission).id];
        if (job->submit_ns - job->alone_ns > busy_until_ns && !job->follows_hole)
            unused_ns += slot_timeline_sum_ns(&gaps, busy_until_ns, job->submit_ns - job->alone_ns);
        busy_until_ns = MAX(busy_until_ns, job->end_ns);
    }
    unused_ns += slot_timeline_sum_ns(&gaps, run->end_ns, to_ns);
    return (HeldTime){slot_timeline_sum_ns(&whole, from_ns, to_ns) / 1e9, unused_ns / 1e9};
}

double run_useful_core_s(const Run *run) {
    double useful_s = 0;
    for (const Task *task = run->tasks.items; task < run->tasks.items + run->tasks.count; task++)
        if (task->outcome == TASK_SUCCEEDED || task->outcome == TASK_RUNNING)
            useful_s += seconds_of(task_slot_ns(task)) *
                        profile_slot_cores(stage_profile(run, &run->stages.items[task->stage]));
    /* Tasks that the log lacks are taken to be like the others. */
    return useful_s * (1 + (double)run->missing_tasks / (double)MAX(run->tasks.count, 1));
}

/* If so, no shuffle that is still needed goes with an idle executor. */
static bool reads_shuffles_at_once(const Run *run) {
    FOR_STAGES (stage, run)
        for (uint32_t i = 0; i < stage->parent_count; i++)
            if (stage->submit_ns - stage_after(run, stage, i)->submit_ns > BRIEF_NS / 2)
                return false;
    return true;
}

/* With the executors that the run had, which take as long to start as these did. */
static void start_allocation(Arena *arena, const Run *run, Allocation *rules) {
    *rules = (Allocation){.first = run->peak_cores,
                          .profile = run->main_profile,
                          .ratio = 1,
                          .backlog_ns = NS_PER_S,
                          .sustained_ns = NS_PER_S,
                          .idle_ns = BRIEF_NS,
                          .keeper_idle_ns = NEVER_NS,
                          .median_start_ns = QUICK_START_NS,
                          .first_job_ns = run_startup_ns(run)};
    for (size_t i = 0; i < run->executors.count && i < run->peak_cores / run_executor_cores(run);
         i++) {
        int64_t start_ns =
            CLAMP(run->executors.items[i].added_ns - run->application_start_ns, 0, IDLE_GAP_NS);
        rules->median_start_ns = MAX(rules->median_start_ns, start_ns);
        ARRAY_PUSH(arena, rules->starts_ns, start_ns);
    }
}

bool allocation_make_lean(Arena *arena, const Run *run, Allocation *rules, Remedy *remedy) {
    const Setting *of = run->settings.of;
    bool has_service = setting_is_on(&run->settings, SETTING_SHUFFLE_SERVICE);
    if (run->platform || !run_executor_cores(run) || run->is_mixed || run->whole_jobs ||
        (!has_service &&
         (of[SETTING_SHUFFLE_TRACKING].is_lacking ||
          (of[SETTING_SHUFFLE_TRACKING].value == 0 && !reads_shuffles_at_once(run)))))
        return false;
    /* A barrier stage is refused under dynamic allocation. */
    for (size_t i = 0; i < run->operators.count; i++)
        if (run->operators.items[i].is_barrier)
            return false;
    size_t listed = remedy->settings.count;
    if (!run->has_dynamic_allocation) {
        start_allocation(arena, run, rules);
        remedy_propose(arena, run, remedy, &of[SETTING_DYNAMIC_ALLOCATION], true);
    }
    if (!has_service && !setting_is_on(&run->settings, SETTING_SHUFFLE_TRACKING))
        remedy_propose(arena, run, remedy, &of[SETTING_SHUFFLE_TRACKING], true);
    if (of[SETTING_MIN_EXECUTORS].value > 0)
        remedy_propose(arena, run, remedy, &of[SETTING_MIN_EXECUTORS], 0);
    if (of[SETTING_IDLE_TIMEOUT].value > seconds_of(BRIEF_NS))
        remedy_propose(arena, run, remedy, &of[SETTING_IDLE_TIMEOUT], seconds_of(BRIEF_NS));
    bool lets_go = !has_service && reads_shuffles_at_once(run);
    if (lets_go && !(of[SETTING_SHUFFLE_TRACKING_TIMEOUT].value <= seconds_of(BRIEF_NS)))
        remedy_propose(arena, run, remedy, &of[SETTING_SHUFFLE_TRACKING_TIMEOUT],
                       seconds_of(BRIEF_NS));
    rules->min = 0;
    rules->idle_ns = MIN(rules->idle_ns, BRIEF_NS);
    if (!run->uses_cache && (has_service || lets_go))
        rules->keeper_idle_ns = MIN(rules->keeper_idle_ns, BRIEF_NS);
    return remedy->settings.count > listed;
}

static bool leaves_cores_unused(CauseSearch *search) {
    const Run *run = search->run;
    if (run_startup_ns(run) + run->idle_ns + run_shutdown_ns(run) < BRIEF_NS)
        return false;
    /* A stream is meant to wait for its trigger. */
    for (size_t i = 0; i < run->jobs.count; i++)
        if (run->jobs.items[i].awaited_trigger)
            return false;
    HeldTime held = run_held_time(&search->scratch, run);
    return held.unused_s > NOTABLE_PART * held.held_s &&
           held.unused_s >= seconds_of(BRIEF_NS) * run->peak_cores;
}

Finding unused_finding(Arena *arena, const Run *run, HeldTime held) {
    Finding finding = {.kind = FINDING_UNUSED,
                       .subject = "the cores held while no job ran",
                       .cause = CAUSE_UNUSED_CORES,
                       .gain = {held.unused_s, GAIN_CORE_SECONDS}};
    finding.evidence = arena_printf(
        arena,
        "No job ran for %s at the start, %s in pauses and %s at the end. Meanwhile the application "
        "held %s core-hours, %s of all that it held.",
        ns_text((double)run_startup_ns(run)).text, ns_text((double)run->idle_ns).text,
        ns_text((double)run_shutdown_ns(run)).text, figure_text(held.unused_s / 3600).text,
        percent_text(held.unused_s / held.held_s).text);
    if (run->jobs.count && !allocation_make_lean(arena, run, &(Allocation){0}, &finding.remedy) &&
        run->has_dynamic_allocation && !run->platform)
        finding.remedy.advice =
            "Stop the application when its work is done. Dynamic allocation keeps "
            "an executor that holds a cache or a shuffle, so unpersist what is no "
            "longer needed.";
    static const SettingId sizes[] = {SETTING_FIRST_EXECUTORS, SETTING_MAX_EXECUTORS};
    for (size_t i = 0; finding.remedy.conf && !run->has_dynamic_allocation && i < COUNT_OF(sizes);
         i++)
        remedy_propose(arena, run, &finding.remedy, &run->settings.of[sizes[i]],
                       ceil((double)run->peak_cores / run_executor_cores(run)));
    run->vocabulary->advise(arena, run, &finding);
    return finding;
}

static void describe_unused(CauseSearch *search, Finding *finding) {
    *finding =
        unused_finding(search->arena, search->run, run_held_time(&search->scratch, search->run));
}

const Detector unused_detector = {
    .kind = FINDING_UNUSED, .observe = leaves_cores_unused, .describe = describe_unused};

void rank_unused_cores(const Run *run, Findings *findings) {
    size_t at = 0;
    while (at < findings->count && findings->items[at].kind != FINDING_UNUSED)
        at++;
    /* Nobody else could have had the cores of a driver that runs the tasks. */
    if (at == findings->count || !run_executor_cores(run) ||
        findings->items[0].gain.unit != GAIN_SECONDS ||
        findings->items[at].gain.amount < findings->items[0].gain.amount * run->peak_cores)
        return;
    Finding unused = findings->items[at];
    memmove(findings->items + 1, findings->items, at * sizeof unused);
    findings->items[0] = unused;
}

/* Where there is a fault, its cure may put the cores to use. */
static bool has_cores_to_spare(CauseSearch *search) {
    const Run *run = search->run;
    double span_s = seconds_of(run->end_ns - run->start_ns - run->idle_ns);
    if (search->explanation->findings.count || !run_is_whole(run) || run->whole_jobs ||
        span_s < seconds_of(BRIEF_NS) || run_useful_core_s(run) > 0.8 * span_s * run->peak_cores)
        return false;
    Forecaster forecaster;
    HostModel host = {.executor_cores = run_executor_cores(run)};
    RunForecast *sizes = search->sizes;
    bool has_memory = forecaster_start(&search->scratch, run, host, &forecaster);
    forecaster.sizes_whole_executors = true;
    has_memory = has_memory && forecaster_shrink(&forecaster, &sizes[0], &sizes[1]);
    search->scratch.exhausted |= !has_memory;
    return has_memory && sizes[1].core_s < (1 - NOTABLE_PART) * sizes[0].core_s;
}

static void describe_oversized(CauseSearch *search, Finding *finding) {
    const RunForecast *own = &search->sizes[0], *fewer = &search->sizes[1];
    finding->subject = "the cores that it cannot use";
    finding->evidence = arena_printf(search->arena, "On %u of its %u cores it would be no slower.",
                                     fewer->cores, own->cores);
    finding->remedy.advice = "Give it fewer cores; weir size has the settings.";
    finding->gain = (Gain){own->core_s - fewer->core_s, GAIN_CORE_SECONDS};
}

const Detector oversized_detector = {
    .kind = FINDING_OVERSIZED, .observe = has_cores_to_spare, .describe = describe_oversized};
