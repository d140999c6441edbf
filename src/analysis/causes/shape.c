/* Causes that lie in how the work is cut into stages and tasks. */
#include "analysis/causes/search.h"
#include "model/slot_timeline.h"

/* Below this, splitting a task costs about as much as it saves. */
#define SPLITTABLE_TASK_NS (200 * NS_PER_MS)

static double core_time_ns(const CauseSearch *search, const Stage *stage) {
    double ns = 0;
    FOR_STAGE_TASKS (at, stage) {
        ns += (double)search->replay.costs.task_ns[at];
    }
    return ns * profile_slot_cores(stage_profile(search->run, stage));
}

/* Each stage is taken to load the cores evenly while it runs; the stages that run at one time share
 * what is left. */
void measure_idle_cores(CauseSearch *search) {
    const Run *run = search->run;
    SlotTimeline cores = slot_timeline_of_cores(&search->scratch, run);
    size_t count = 2 * run->stages.count;
    /* The id is twice the stage, plus 1 if it ends. */
    Keyed *changes = ARENA_NEW(&search->scratch, Keyed, count);
    for (uint32_t id = 0; changes && id < count; id++) {
        const Stage *stage = &run->stages.items[id / 2];
        changes[id] = (Keyed){id % 2 ? stage->end_ns : stage->submit_ns, id};
    }
    if (!changes || !sort_keyed(&search->scratch, changes, count))
        return;
    double load = 0, idle_per_stage_ns = 0, running = 0, room = 0;
    for (size_t at = 0; at < count;) {
        int64_t next_ns = MIN(changes[at].key, slot_timeline_next_ns(&cores));
        /* Executors that were given back for want of tasks would have stayed. */
        room = MAX((double)cores.present, run->has_dynamic_allocation ? room : 0);
        if (running > 0)
            idle_per_stage_ns += MAX(room - load, 0) / running * (double)(next_ns - cores.now_ns);
        slot_timeline_advance(&cores, next_ns);
        if (next_ns < changes[at].key)
            continue;
        uint32_t change = changes[at++].id;
        const Stage *stage = &run->stages.items[change / 2];
        double sign = change & 1 ? -1 : 1;
        load += sign * core_time_ns(search, stage) /
                (double)MAX(stage->end_ns - stage->submit_ns, NS_PER_MS);
        stage_facts(search, stage)->idle_core_ns -= sign * idle_per_stage_ns;
        running += sign;
    }
}

static double busy_fraction(const CauseSearch *search, const Stage *stage) {
    double own_ns = core_time_ns(search, stage);
    return own_ns / MAX(own_ns + stage_facts(search, stage)->idle_core_ns, 1);
}

/* The same work in as many tasks as would fill the idle cores. */
static void fix_idle(CauseSearch *search, const Stage *stage) {
    uint32_t slots = stage_slots(search->run, stage);
    if (search->run->operators.items[stage->op].is_barrier || run_lacks_many_tasks(search->run))
        return;
    if (stage->attempt > 0 || !stage->tasks.count || stage->tasks.count > slots / 2 ||
        stage_facts(search, stage)->median_ns < SPLITTABLE_TASK_NS)
        return;
    double factor = MAX(busy_fraction(search, stage), (double)stage->tasks.count / slots);
    if (factor > 0.6)
        return;
    FOR_STAGE_TASKS (at, stage) {
        /* A slow task's excess has a cause of its own. */
        int64_t median_ns = stage_facts(search, stage)->median_ns;
        int64_t own_ns = task_own_ns(search_task(search, at));
        search_save(
            search, at,
            (int64_t)((double)(own_ns > 2 * median_ns ? median_ns : own_ns) * (1 - factor)));
    }
}

static void describe_idle(CauseSearch *search, Finding *finding) {
    const Stage *stage = search->worst_stage;
    finding->subject =
        arena_printf(search->arena, "the cores left idle by %s", search_label(search));
    finding->evidence = arena_printf(
        search->arena, "Most cores were idle%s for %s while %s ran only %u task%s on %s slots.%s",
        search->run->has_dynamic_allocation ? ", or given back," : "",
        ns_text((double)(stage->end_ns - stage->submit_ns)).text, search_label(search),
        stage->tasks.count, plural(stage->tasks.count),
        count_text(stage_slots(search->run, stage)).text, search_others_text(search));
    finding->cause = CAUSE_FEW_TASKS;
}

const Detector idle_detector = {
    .kind = FINDING_IDLE, .fix_stage = fix_idle, .describe = describe_idle};

static uint32_t busiest_operator(const CauseSearch *search) {
    uint32_t busiest = 0;
    for (uint32_t op = 0; op < search->run->operators.count; op++)
        if (search->operator_rows[op].share > search->operator_rows[busiest].share)
            busiest = op;
    return busiest;
}

static void halve_stage(CauseSearch *search, const Stage *stage) {
    FOR_STAGE_TASKS (at, stage) {
        replay_scale_work(&search->replay, &search->costs, at, 0.5);
    }
}

/* Only where the totals mislead: the stage with the most task time ran off the critical path. */
static bool fix_hidden_operators(CauseSearch *search) {
    const Run *run = search->run;
    if (!run->operators.count)
        return false;
    uint32_t busiest = busiest_operator(search);
    const Row *rows = search->operator_rows;
    if (rows[busiest].share < 0.3 || rows[busiest].cp > rows[busiest].share / 3)
        return false;
    int64_t from_ns = INT64_MAX, to_ns = 0;
    FOR_STAGES (stage, run) {
        from_ns = stage->op == busiest ? MIN(from_ns, stage->submit_ns) : from_ns;
        to_ns = stage->op == busiest ? MAX(to_ns, stage->end_ns) : to_ns;
    }
    /* Blame the thin critical stages of the jobs that ran beside it, if it had any company. */
    bool had_company = false;
    search->stage_count = 0;
    FOR_STAGES (stage, run) {
        const RunJob *job = stage_job(run, stage);
        if (rows[stage->op].cp <= 1.5 * rows[stage->op].share || job->submit_ns >= to_ns ||
            job->end_ns <= from_ns)
            continue;
        had_company |= stage->submit_ns < to_ns && stage->end_ns > from_ns;
        halve_stage(search, stage);
        if (!search->stage_count++ || rows[stage->op].cp > rows[search->worst_stage->op].cp)
            search->worst_stage = stage;
    }
    return had_company;
}

static void describe_hidden_operators(CauseSearch *search, Finding *finding) {
    const Run *run = search->run;
    uint32_t busiest = busiest_operator(search);
    replay_reset_costs(&search->replay, &search->costs);
    for (size_t i = 0; i < run->stages.count; i++)
        if (run->stages.items[i].op == busiest)
            halve_stage(search, &run->stages.items[i]);
    double busiest_gain_s = search_gain_s(search);
    size_t others = search->stage_count - 1;
    const char *label = search_label(search);
    finding->subject = others ? arena_printf(search->arena, "%s and %zu more thin stage%s", label,
                                             others, plural(others))
                              : label;
    finding->evidence = arena_printf(
        search->arena,
        "The run waits for %s, not for %s. That one has %s of the task time but %s of the "
        "critical path, and halving it would save %s.",
        finding->subject, run->operators.items[busiest].label,
        percent_text(search->operator_rows[busiest].share).text,
        percent_text(search->operator_rows[busiest].cp).text,
        seconds_text(MAX(busiest_gain_s, 0)).text);
    finding->remedy.advice =
        others ? "Make the thin stages twice as fast." : "Make it twice as fast.";
}

const Detector hidden_operator_detector = {
    .kind = FINDING_OPERATOR, .fix = fix_hidden_operators, .describe = describe_hidden_operators};
