#include "analysis/causes/search.h"

#include "base/threads.h"
#include "model/vocabulary.h"

static const Detector *const general[] = {GENERAL_DETECTORS(DETECTOR_ADDRESS)};

_Static_assert(COUNT_OF(general) <= 64, "StageFacts.refined has a bit for each");

static uint64_t bit_of(const Detector *detector) {
    for (size_t i = 0; i < COUNT_OF(general); i++)
        if (general[i] == detector)
            return UINT64_C(1) << i;
    return 0;
}

/* A finding must save a tenth of the run. Half of that will do once it is long enough to notice,
 * and below a quarter of a second nothing is more than noise. Pauses do not count as the run. */
static double min_gain_s(const Run *run) {
    double active_s = seconds_of(run->end_ns - run->start_ns - run->idle_ns);
    return MAX(CLAMP(10, 0.05 * active_s, 0.1 * active_s), 0.25);
}

typedef struct {
    const CauseSearch *search;
    const ReplayCosts *costs;
    double time_s;
} TimedReplay;

static void time_replay(void *context) {
    TimedReplay *timing = context;
    ReplayScenario scenario = {.cores = timing->search->run->peak_cores, .costs = timing->costs};
    timing->time_s = replay_time_s(&timing->search->replay, scenario);
}

bool search_may_matter(const CauseSearch *search, double rough_gain_s) {
    return rough_gain_s >= min_gain_s(search->run) / 4;
}

double search_gain_s(CauseSearch *search) {
    TimedReplay fixed = {search, &search->costs, 0};
    TimedReplay unchanged = {search, &search->replay.costs, search->replayed_s};
    if (unchanged.time_s == 0)
        run_both((Work){time_replay, &fixed}, (Work){time_replay, &unchanged},
                 search->has_two_threads);
    else
        time_replay(&fixed);
    search->replayed_s = unchanged.time_s;
    return unchanged.time_s - fixed.time_s;
}

double search_critical_s(const CauseSearch *search, ActivityType type) {
    return explanation_row(search->explanation, BY_ACTIVITY, type).cp *
           explanation_duration_s(search->explanation);
}

const char *search_label(const CauseSearch *search) {
    return search->run->operators.items[search->worst_stage->op].label;
}

const char *search_others_text(const CauseSearch *search) {
    size_t others = search->stage_count - 1;
    return others ? arena_printf(search->arena,
                                 " %zu more stage%s on the critical path show%s the same.", others,
                                 plural(others), others == 1 ? "s" : "")
                  : "";
}

const char *search_withhold_gain(const CauseSearch *search, Finding *finding, const char *unknown) {
    double max_s = finding->gain.amount;
    finding->gain =
        (Gain){MIN(max_s / explanation_duration_s(search->explanation), 1), GAIN_CRITICAL_PART};
    return arena_printf(search->arena, "At most %s (%s) can be saved; the log does not tell %s.",
                        seconds_text(max_s).text, percent_text(finding->gain.amount).text, unknown);
}

void search_drop_work(CauseSearch *search, const Stage *stage) {
    FOR_STAGE_TASKS (at, stage) {
        replay_scale_work(&search->replay, &search->costs, at, 0);
    }
}

/* Roughly how much of the critical path the fix takes out of one stage. */
static double shortening_s(const CauseSearch *search, const Stage *stage) {
    double before_ns = 0, saved_ns = 0, max_saved_ns = 0;
    FOR_STAGE_TASKS (at, stage) {
        double task_ns = (double)search->replay.costs.task_ns[at];
        double task_saved_ns = task_ns - (double)search->costs.task_ns[at];
        before_ns += task_ns;
        saved_ns += task_saved_ns;
        max_saved_ns = MAX(max_saved_ns, task_saved_ns);
    }
    double critical_s =
        search->operator_rows[stage->op].cp * explanation_duration_s(search->explanation);
    return CLAMP(critical_s * saved_ns / MAX(before_ns, 1), max_saved_ns / 1e9, critical_s);
}

/* False if there are none. */
static bool choose_stages(CauseSearch *search, const Detector *detector) {
    uint64_t bits = bit_of(detector) | bit_of(detector->refines);
    bool has_any = false;
    FOR_STAGES (stage, search->run) {
        StageFacts *facts = stage_facts(search, stage);
        facts->node = detector->find_node ? detector->find_node(search, stage) : NULL;
        facts->is_chosen = !(facts->refined & bits) && (!detector->find_node || facts->node) &&
                           (!detector->applies || detector->applies(search, stage));
        has_any |= facts->is_chosen;
    }
    return has_any;
}

static bool fix_stages(CauseSearch *search, const Detector *detector) {
    const Run *run = search->run;
    const Detector *fixer = detector->fix_stage ? detector : detector->refines;
    for (size_t i = 0; i < run->stages.count; i++)
        if (search->stages[i].is_chosen)
            fixer->fix_stage(search, &run->stages.items[i]);
    double total_s = 0, worst_s = -1;
    search->stage_count = 0;
    FOR_STAGES (stage, run) {
        double stage_s = shortening_s(search, stage);
        total_s += stage_s;
        if (!stage_facts(search, stage)->is_chosen)
            continue;
        search->stage_count += stage_s > 0.05 * seconds_of(stage->end_ns - stage->submit_ns);
        if (stage_s > worst_s) {
            worst_s = stage_s;
            search->worst_stage = stage;
        }
    }
    search->stage_count = MAX(search->stage_count, 1);
    return search_may_matter(search, total_s) || search->costs.has_all_slots;
}

static bool start_search(CauseSearch *search) {
    const Run *run = search->run;
    Arena *scratch = &search->scratch;
    search->operator_rows = ARENA_NEW(scratch, Row, run->operators.count);
    search->stages = ARENA_NEW(scratch, StageFacts, run->stages.count);
    for (size_t i = 0; i < run->executors.count; i++)
        search->has_losses |= run->executors.items[i].was_lost;
    if (scratch->exhausted || !replay_copy_costs(scratch, &search->replay, &search->costs))
        return false;
    RowList rows = summary_rows(search->explanation, &search->explanation->whole, BY_OPERATOR);
    for (size_t i = 0; i < rows.count; i++)
        search->operator_rows[rows.items[i].id] = rows.items[i];
    measure_median_tasks(search);
    measure_idle_cores(search);
    measure_repeated_reads(search);
    return !scratch->exhausted &&
           (!run->uses_cache || workload_measure(scratch, &search->replay, &search->workload));
}

static void observe(CauseSearch *search, const Detector *detector) {
    search->worst_stage = NULL;
    if (!detector->observe(search))
        return;
    Finding finding = {.kind = search->kind, .stage = search->worst_stage};
    detector->describe(search, &finding);
    search->run->vocabulary->advise(search->arena, search->run, &finding);
    findings_add(search->arena, &search->explanation->findings, finding);
}

/* False if memory runs out. */
static bool try_detector(CauseSearch *search, const Detector *detector) {
    search->kind = detector->kind ? detector->kind : detector->refines->kind;
    if (detector->observe) {
        observe(search, detector);
        return true;
    }
    if (!detector->fix && !choose_stages(search, detector))
        return true;
    replay_reset_costs(&search->replay, &search->costs);
    search->worst_stage = NULL;
    if (!(detector->fix ? detector->fix(search) : fix_stages(search, detector)))
        return true;
    Finding finding = {.kind = search->kind,
                       .gain = detector->is_fatal ? (Gain){0, GAIN_COMPLETION}
                                                  : (Gain){search_gain_s(search), GAIN_SECONDS},
                       .stage = search->worst_stage};
    if (!detector->is_fatal && !(finding.gain.amount >= min_gain_s(search->run)))
        return !isnan(finding.gain.amount);
    finding.node = detector->find_node ? search_node(search, finding.stage) : NULL;
    detector->describe(search, &finding);
    /* Its evidence may support less than the replay found. */
    if (finding.gain.unit == GAIN_SECONDS && finding.gain.amount < min_gain_s(search->run))
        return true;
    search->run->vocabulary->advise(search->arena, search->run, &finding);
    findings_add(search->arena, &search->explanation->findings, finding);
    uint64_t bit = bit_of(detector->refines);
    for (size_t i = 0; i < search->run->stages.count; i++)
        search->stages[i].refined |= search->stages[i].is_chosen ? bit : 0;
    return true;
}

/* It could overturn the answer if it is more than whatever the answer names. */
static void warn_of_unknown_time(const CauseSearch *search, Warnings *warnings) {
    const Explanation *explanation = search->explanation;
    double unknown_s =
        search_critical_s(search, ACTIVITY_UNKNOWN) - seconds_of(search->run->idle_ns);
    RowList operators = summary_rows(explanation, &explanation->whole, BY_OPERATOR);
    double named_s =
        operators.count ? operators.items[0].cp * explanation_duration_s(explanation) : 0;
    for (size_t i = 0; i < explanation->findings.count; i++) {
        Gain gain = explanation->findings.items[i].gain;
        named_s = fmax(named_s, gain.unit == GAIN_COMPLETION ? INFINITY : gain_seconds(gain));
    }
    if (unknown_s > min_gain_s(search->run))
        (unknown_s > named_s ? warnings_add_caveat : warnings_add)(
            search->arena, warnings,
            "%s of the critical path is unknown: jobs were submitted while others ran, and the log "
            "does not say what they had waited for",
            seconds_text(unknown_s).text);
}

bool find_in_run(Arena *arena, Explanation *explanation, const Replay *replay, bool has_two_threads,
                 Warnings *warnings, Error *error) {
    CauseSearch search = {.arena = arena,
                          .run = explanation->run,
                          .explanation = explanation,
                          .replay = *replay,
                          .has_two_threads = has_two_threads};
    bool has_memory = start_search(&search);
    /* The more specific come first, and win a tie. */
    for (const Detector *const *own = search.run->vocabulary->detectors; has_memory && *own; own++)
        has_memory = try_detector(&search, *own);
    for (size_t i = 0; has_memory && i < COUNT_OF(general); i++)
        has_memory = try_detector(&search, general[i]);
    rank_unused_cores(search.run, &explanation->findings);
    warn_of_unknown_time(&search, warnings);
    has_memory &= !search.scratch.exhausted;
    arena_free(&search.scratch);
    return has_memory || error_no_memory(error);
}
