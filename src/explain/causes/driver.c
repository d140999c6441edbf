/* Time that the driver and its scheduler take. */
#include "explain/causes/cause.h"

#define TINY_TASK_NS (50 * NS_PER_MS)

enum {
    MANY_TASKS = 100
};

static bool cure_driver(Inquiry *inquiry) {
    const Run *run = inquiry->run;
    for (size_t i = 0; i < run->jobs.count; i++)
        inquiry->costs.job_gap_ns[i] -=
            MIN(run->jobs.items[i].alone_ns, inquiry->costs.job_gap_ns[i]);
    return run->alone_ns > 0;
}

static void describe_driver(Inquiry *inquiry, Finding *finding) {
    const Run *run = inquiry->run;
    const RunJob *longest = run->jobs.items;
    for (size_t i = 0; i < run->jobs.count; i++)
        longest = run->jobs.items[i].alone_ns > longest->alone_ns ? &run->jobs.items[i] : longest;
    bool is_spread = longest->alone_ns * 20 < run->alone_ns;
    finding->subject = "the driver's own work between jobs";
    finding->message = arena_printf(
        inquiry->arena,
        "For %s no job was running: the executors waited for the driver. The longest gap, %s, came "
        "before %s.",
        ns_text((double)run->alone_ns).text, ns_text((double)longest->alone_ns).text,
        names_text(&run->queries, longest->query));
    finding->advice = is_spread ? "Run fewer, larger jobs: each one is planned on the driver."
                                : "Look at the code before that job: local loops over collected "
                                  "data, file listing, planning, commits or outside calls.";
}

const Cause driver_cause = {.kind = "driver", .cure = cure_driver, .describe = describe_driver};

static bool has_tiny_tasks(const Inquiry *inquiry, const Stage *stage) {
    return stage->tasks.count >= MAX(MANY_TASKS, 4 * (size_t)inquiry->run->peak_slots) &&
           inquiry->usual_ns[inquiry_stage_index(inquiry, stage)] < TINY_TASK_NS;
}

static void cure_tiny_tasks(Inquiry *inquiry, const Stage *stage) {
    if (!has_tiny_tasks(inquiry, stage))
        return;
    FOR_STAGE_TASKS (at, stage) {
        inquiry_save(inquiry, at, (int64_t)inquiry->replay.tasks[at].overhead_ns);
    }
}

static void describe_tiny_tasks(Inquiry *inquiry, Finding *finding) {
    const Stage *stage = inquiry->worst_stage;
    double work_ns = 0, overhead_ns = 0;
    FOR_STAGE_TASKS (at, stage) {
        work_ns += (double)task_work_ns(inquiry_task(inquiry, at));
        overhead_ns += inquiry->replay.tasks[at].overhead_ns;
    }
    finding->subject =
        arena_printf(inquiry->arena, "the tiny tasks of %s", inquiry_label(inquiry, stage));
    finding->message = arena_printf(
        inquiry->arena,
        "The %s tasks of %s are tiny: on average each works for %s, and takes %s more to launch.%s",
        count_text(stage->tasks.count).text, inquiry_label(inquiry, stage),
        ns_text(work_ns / stage->tasks.count).text, ns_text(overhead_ns / stage->tasks.count).text,
        inquiry_others_text(inquiry));
    finding->advice =
        "Use fewer partitions: coalesce, lower spark.sql.shuffle.partitions, or merge "
        "small files.";
}

const Cause tiny_tasks_cause = {
    .kind = "scheduling", .cure_stage = cure_tiny_tasks, .describe = describe_tiny_tasks};

static bool cure_scheduling(Inquiry *inquiry) {
    const Run *run = inquiry->run;
    inquiry->costs.skips_delays = inquiry->costs.has_all_slots = true;
    for (uint32_t at = 0; at < run->tasks.count; at++) {
        const Task *task = inquiry_task(inquiry, at);
        if (!has_tiny_tasks(inquiry, &run->stages.items[task->stage]))
            inquiry_save(inquiry, at,
                         MAX((int64_t)inquiry->replay.tasks[at].overhead_ns - task->deserialize_ns -
                                 task->serialize_ns,
                             0));
    }
    return true;
}

static void describe_scheduling(Inquiry *inquiry, Finding *finding) {
    const Run *run = inquiry->run;

    /* How much of it is the wait for executors: the gain that is left if they come as they did. */
    inquiry->costs.has_all_slots = false;
    bool lacked_slots = inquiry_gain_s(inquiry) < finding->gain_s / 2;
    int64_t full_ns = run->start_ns;
    for (size_t i = 0; i < run->executors.count; i++)
        if (run->executors.items[i].added_ns <= run->end_ns)
            full_ns = MAX(full_ns, run->executors.items[i].added_ns);
    if (lacked_slots) {
        finding->subject = "the wait for executors";
        finding->message = arena_printf(
            inquiry->arena,
            "Tasks were ready while some of the run's %s slots were not there; the last executor "
            "came %s after the first job.",
            count_text(run->peak_slots).text, ns_text((double)(full_ns - run->start_ns)).text);
        finding->advice = "Start with the executors that it needs "
                          "(spark.dynamicAllocation.initialExecutors), and keep them longer.";
        return;
    }
    finding->subject = "scheduling delay";
    finding->message = arena_printf(
        inquiry->arena,
        "%s of the critical path went to planning stages, launching tasks and taking in results.",
        seconds_text(inquiry_critical_s(inquiry, ACTIVITY_SCHEDULING) +
                     inquiry_critical_s(inquiry, ACTIVITY_CONTROL) +
                     inquiry_critical_s(inquiry, ACTIVITY_DATA))
            .text);
    finding->advice = "Run fewer, larger stages; shrink task closures and results; lower "
                      "spark.locality.wait; see whether the driver is short of cores.";
}

const Cause scheduling_cause = {
    .kind = "scheduling", .cure = cure_scheduling, .describe = describe_scheduling};
