#include "analysis/scaling/reasons.h"

#include "base/units.h"

#include <math.h>

const char *why_name(const Planned *op) {
    static const char *const names[] = {
        [WHY_LOAD] = "load",
        [WHY_BACKLOG] = "backlog",
        [WHY_FORESEEN] = "foreseen",
        [WHY_AT_LEAST] = "min",
        [WHY_BURSTS] = "bursts",
        [WHY_STEP] = "step",
        [WHY_UNOBSERVED] = "unobserved",
        [WHY_TRIED_FEWER] = "tried-fewer",
        [WHY_FORWARD] = "forward",
        [WHY_HELD_UP] = "held-up",
        [WHY_EXCLUDED] = "excluded",
        [WHY_FINISHED] = "finished",
        [WHY_UNMEASURED] = "unmeasured",
        [WHY_NO_RECORDS] = "no-records",
        [WHY_UNKNOWN_LOAD] = "unknown-load",
        [WHY_ALWAYS_BUSY] = "always-busy",
        [WHY_AT_MOST] = "max",
        [WHY_MAX_PARALLELISM] = "max-parallelism",
        [WHY_PARTITIONS] = "partitions",
        [WHY_SLOTS] = "slots",
        [WHY_HOT_KEY] = "hot-key",
        [WHY_CORES_FULL] = "cores-full",
        [WHY_NO_GAIN] = "no-gain",
    };
    return op->why == WHY_INTERFERENCE ? finding_kind_name(interference_kind(op->interference))
                                       : names[op->why];
}

const char *arrival_name(Arrival arrival) {
    static const char *const names[] = {"stated",    "backlog",       "observed", "saturated",
                                        "held-back", "back-pressure", "unknown"};
    return names[arrival];
}

const char *arrival_text(Arrival arrival) {
    static const char *const texts[] = {
        [ARRIVAL_STATED] = "as stated",
        [ARRIVAL_BACKLOG] = "what the sources take plus the growth of their backlog",
        [ARRIVAL_OBSERVED] = "what the sources take, as they show no backlog or back-pressure",
        [ARRIVAL_SATURATED] = "a lower bound, as a source is fully busy and reports no backlog",
        [ARRIVAL_HELD_BACK] =
            "a lower bound, as an operator is fully busy and its source reports no backlog",
        [ARRIVAL_BACK_PRESSURE] = "estimated from back-pressure, as a source reports no backlog",
        [ARRIVAL_UNKNOWN] = "not known",
    };
    return texts[arrival];
}

const char *meter_state_text(MeterState state) {
    static const char *const texts[] = {
        [METER_MEASURING] = "measuring",
        [METER_READY] = "measured",
        [METER_NOT_RUNNING] = "the job is not running",
        [METER_PARTIAL] = "some subtasks report no metrics yet",
        [METER_STALE] = "some subtasks' metrics have stopped changing",
        [METER_WARMING_UP] = "warming up",
        [METER_NO_BUSY_TIME] = "no task reports its busy time; legacy sources do not",
    };
    return texts[state];
}

static const char *load_text(Arena *arena, const Window *window, const Planned *op,
                             bool is_source) {
    const char *task_name = window->vocabulary->stream.task_name;
    if (isinf(op->capacity.true_rate))
        return "it was never busy";
    const char *text = arena_printf(arena, "%s at %s each is %.2f busy instances",
                                    per_second_text(op->load_per_s).text,
                                    per_second_text(op->capacity.true_rate).text, op->need);
    if (op->capacity.lost_time > 0.03)
        text = arena_printf(arena,
                            "%s; each is starved for %s of its time while another's buffers are "
                            "full, which larger network buffers would lessen",
                            text, percent_text(op->capacity.lost_time).text);
    double efficiency = capacity_rate(&op->capacity, op->recommended) / op->capacity.true_rate;
    if (fabs(efficiency - 1) > 0.03)
        text = arena_printf(arena, "%s; %seach does %s of that at %u", text,
                            op->capacity.curve ? "by its history " : "",
                            percent_text(efficiency).text, op->recommended);
    uint32_t units = op->capacity.units;
    if (units > op->recommended && units % op->recommended)
        text = arena_printf(arena, "%s; the busiest has %u of %u %s", text,
                            units / op->recommended + 1, units,
                            is_source   ? "partitions"
                            : task_name ? task_name
                                        : "key groups");
    if (op->capacity.skew > 1.03 || op->capacity.hot_share > 0)
        text = arena_printf(arena, "%s; its load is uneven", text);
    return text;
}

static const char *limit_text(Arena *arena, const ScalePlan *plan, uint32_t v) {
    const Planned *op = &plan->operators[v];
    const Window *window = plan->window;
    switch (op->why) {
    case WHY_AT_MOST:
        return arena_printf(arena, "--max allows no more than %u", op->most);
    case WHY_MAX_PARALLELISM:
        if (window->vocabulary->stream.task_name)
            return arena_printf(arena, "it cannot have more instances than its %u %s; %s", op->most,
                                window->vocabulary->stream.task_name,
                                window->vocabulary->stream.raise_maximum);
        return arena_printf(arena, "its maximum parallelism is %u", op->most);
    case WHY_PARTITIONS:
        return arena_printf(arena, "its input has only %u partition%s with records",
                            op->capacity.units, plural(op->capacity.units));
    case WHY_SLOTS:
        return "there are too few slots for more; add workers, or say with --slots that they come";
    case WHY_HOT_KEY:
        return arena_printf(arena,
                            "a hot %s sends %s of the records to one instance, and more instances "
                            "cannot split it",
                            vertex_is_source(&window->topology.vertices.items[v]) ? "partition"
                                                                                  : "key",
                            percent_text(window->rates[v].top_share).text);
    case WHY_CORES_FULL:
        return arena_printf(arena,
                            "the workers' cores are full (%s in use), so more instances on them "
                            "would not help; add cores",
                            percent_text(MIN(window->cpu_load, 1)).text);
    case WHY_INTERFERENCE:
        return arena_printf(arena,
                            "%s; more instances would not cure that, so %s (or give --ignore %s)",
                            interference_sign(arena, op->interference, window, v),
                            interference_cure(arena, op->interference, window),
                            finding_kind_name(interference_kind(op->interference)));
    default:
        return "more instances were tried, and did not help or made the job fail; the cores, or "
               "something that they all use, may be the limit (see --ignore rollbacks)";
    }
}

const char *reason_of_operator(Arena *arena, const ScalePlan *plan, uint32_t vertex) {
    const Planned *op = &plan->operators[vertex];
    bool is_source = vertex_is_source(&plan->window->topology.vertices.items[vertex]);
    double period_s = round(plan->window->rates[vertex].burst_period_s);
    switch (op->why) {
    case WHY_LOAD:
        return period_s > 0 ? arena_printf(arena, "%s; it works in bursts, about every %s",
                                           load_text(arena, plan->window, op, is_source),
                                           seconds_text(period_s).text)
                            : load_text(arena, plan->window, op, is_source);
    case WHY_BACKLOG:
        return arena_printf(arena, "%s, and it must catch up on a backlog in time",
                            load_text(arena, plan->window, op, is_source));
    case WHY_FORESEEN:
        return arena_printf(arena, "%s, and the job must be ready for %s",
                            load_text(arena, plan->window, op, is_source),
                            per_second_text(plan->ahead_per_s).text);
    case WHY_AT_LEAST:
        return arena_printf(arena, "--min asks for at least %u", op->least);
    case WHY_BURSTS:
        return arena_printf(arena, "%u would do on average, but its busiest stretch took more",
                            op->hopeful);
    case WHY_STEP:
        return arena_printf(arena,
                            "%u may do, but no instance has been seen to take over %s, and a step "
                            "at most doubles that; measure again afterwards",
                            op->hopeful, per_second_text(op->evidence.proven_per_s).text);
    case WHY_UNOBSERVED:
        return arena_printf(arena, "its capacity was not observed: %s",
                            evidence_gap_text(arena, plan->window, vertex, &op->evidence));
    case WHY_TRIED_FEWER:
        return op->capacity.floor_rate > 0
                   ? arena_printf(arena,
                                  "fewer instances were tried, and each took only %s (see --ignore "
                                  "rollbacks)",
                                  per_second_text(op->capacity.floor_rate).text)
                   : "fewer instances were tried, and the job failed or stalled (see --ignore "
                     "rollbacks)";
    case WHY_FORWARD:
        return "it must match the other end of a forward edge, or records would change their "
               "order (see --allow-reorder)";
    case WHY_HELD_UP:
        return "another operator's limit keeps the full load from reaching it";
    case WHY_EXCLUDED:
        return "it is excluded";
    case WHY_FINISHED:
        return "it has finished";
    case WHY_UNMEASURED:
        return plan->window->rates[vertex].blocked > 0.1 &&
                       !isnan(plan->window->rates[vertex].peak_busy)
                   ? "it is blocked too much for its cost to be measured, so it is left as it is"
                   : "its cost is not known, so it is left as it is";
    case WHY_NO_RECORDS:
        return plan->window->rates[vertex].peak_busy >= SATURATED
                   ? "it is busy and takes no record, so its cost is not known; it may be stuck in "
                     "a call, or be firing many timers"
                   : "it had no records, so it is left as it is";
    case WHY_UNKNOWN_LOAD:
        return "what would reach it is not known, so it is left as it is";
    case WHY_ALWAYS_BUSY:
        return "it is always busy although nothing waits, so its busy time says nothing";
    default:
        return limit_text(arena, plan, vertex);
    }
}

static const char *outlook_text(Arena *arena, const Outlook *outlook) {
    ShortText rate = per_second_text(outlook->ahead_per_s);
    if (outlook->basis == OUTLOOK_CYCLE)
        return arena_printf(arena, "every %s the load has risen to %s at about this time",
                            seconds_text(outlook->cycle_s).text, rate.text);
    return arena_printf(arena,
                        outlook->basis == OUTLOOK_TREND ? "the load is on its way to %s"
                                                        : "the load swings, and lately rose to %s",
                        rate.text);
}

static const char *hold_text(Arena *arena, const Decision *decision, const Rules *rules,
                             const char *name) {
    switch (decision->verdict) {
    case VERDICT_LIMITED:
        return arena_printf(arena, "\"%s\" is short of capacity, but %s", name,
                            reason_of_operator(arena, &decision->plan, decision->culprit));
    case VERDICT_CONFIRMING:
        return arena_printf(arena, "\"%s\" may need a change; that takes %u windows in a row", name,
                            rules->activation);
    case VERDICT_DELAYED:
        return arena_printf(arena, "\"%s\" could shrink, once that has been so for %s", name,
                            seconds_text(rules->scale_down_delay_s).text);
    case VERDICT_BRIEF:
        return arena_printf(arena,
                            "\"%s\" is overloaded, but so far for much less than the %s that a "
                            "restart takes",
                            name, seconds_text(decision->restart_s).text);
    case VERDICT_NOT_WORTH_IT:
        return arena_printf(
            arena, "\"%s\" could shrink, but the slots that this frees are not yet worth a restart",
            name);
    case VERDICT_FORESEEN:
        return arena_printf(arena, "\"%s\" is too large for now, but %s", name,
                            outlook_text(arena, &decision->outlook));
    case VERDICT_CATCHING_UP:
        return arena_printf(arena, "\"%s\" could shrink, but the job is catching up on a backlog",
                            name);
    case VERDICT_SHORT_WINDOW:
        return arena_printf(arena,
                            "\"%s\" could shrink, but the job has work that comes only every %s; "
                            "that takes a --scale-down-delay as long",
                            name, seconds_text(decision->plan.window->period_s).text);
    case VERDICT_RESTRAINED:
        return arena_printf(arena, "\"%s\" looks too large, but %s", name,
                            reason_of_operator(arena, &decision->plan, decision->culprit));
    case VERDICT_NO_CHECKPOINT:
        return arena_printf(
            arena, "\"%s\" could shrink, but checkpoints fail, so a rescale would redo work", name);
    case VERDICT_QUIET:
        return arena_printf(arena, "\"%s\" needs a change, but this is a quiet period", name);
    case VERDICT_NO_SLOTS:
        return arena_printf(arena, "\"%s\" needs a change, but there are too few slots", name);
    case VERDICT_ADVICE_STANDS:
        return "the last advice stands";
    default:
        return "no operator needs a change";
    }
}

static const char *step_text(Arena *arena, const Decision *decision, const char *name) {
    const ScalePlan *plan = &decision->plan;
    uint32_t present = plan->window->topology.vertices.items[decision->culprit].parallelism;
    uint32_t base = decision->advised ? decision->advised : present;
    ShortText busy = percent_text(plan_utilization(plan, decision->culprit, base));
    switch (decision->verdict) {
    case VERDICT_BACKLOG:
        return arena_printf(arena, "\"%s\" would not catch up on the backlog in time", name);
    case VERDICT_PEAK_AHEAD:
        return arena_printf(arena, "\"%s\" must grow before a peak: %s", name,
                            outlook_text(arena, &decision->outlook));
    case VERDICT_OUT_OF_BOUNDS:
        return arena_printf(arena, "\"%s\" is outside its bounds", name);
    case VERDICT_SETTLING:
        return arena_printf(arena, "after the last step \"%s\" is at %s of its capacity", name,
                            busy.text);
    case VERDICT_TARGET_RATIO:
        return arena_printf(arena, "\"%s\" takes less than --target-ratio allows", name);
    case VERDICT_NO_GAIN:
        return arena_printf(arena, "more instances of \"%s\" did not help", name);
    case VERDICT_WORSE:
        return arena_printf(arena, "since the last step \"%s\" cannot keep up", name);
    default:
        return arena_printf(arena, "%s (%s) takes %s of the capacity of \"%s\"%s",
                            per_second_text(plan->target_per_s).text, arrival_text(plan->arrival),
                            busy.text, name,
                            base == present ? "" : arena_printf(arena, " at the advised %u", base));
    }
}

Entry entry_of_decision(Arena *arena, const Decision *decision, const Rules *rules) {
    const ScalePlan *plan = &decision->plan;
    const Window *window = plan->window;
    const Vertex *vertices = window->topology.vertices.items;
    const char *name = decision->culprit == NO_ID ? "" : vertices[decision->culprit].name;
    Entry entry = {.time_s = window->end_s,
                   .job_id = window->job_id,
                   .job_name = window->job_name,
                   .reason = verdict_acts(decision->verdict)
                                 ? step_text(arena, decision, name)
                                 : hold_text(arena, decision, rules, name),
                   .target_per_s = plan->target_per_s};
    for (uint32_t v = 0; v < window->topology.vertices.count; v++) {
        const Planned *op = &plan->operators[v];
        ARRAY_PUSH(arena, entry.operators,
                   (EntryOperator){vertices[v].id, vertices[v].name, vertices[v].parallelism,
                                   decision->to[v], op->load_per_s, op->capacity.true_rate,
                                   plan_utilization(plan, v, vertices[v].parallelism),
                                   reason_of_operator(arena, plan, v)});
    }
    return entry;
}

Entry entry_of_backtest(Arena *arena, const BackTest *result) {
    const char *doubt = result->guesses_load
                            ? "the job was full and reports no backlog, so its load is a guess"
                        : result->is_unobserved
                            ? "an operator's capacity was not observed, so its backlog is a guess"
                            : NULL;
    const JobCosts *weirs = &result->weirs, *recorded = &result->recorded;
    return (Entry){
        .action = "back-test",
        .reason = arena_printf(
            arena,
            "%s%s%sover %s, weir would have used %s of the job's slot-hours, with %u rescale%s of "
            "%s",
            doubt ? "weir cannot tell, as " : "", doubt ? doubt : "", doubt ? "; " : "",
            seconds_text(result->span_s).text,
            percent_text(recorded->slot_s > 0 ? weirs->slot_s / recorded->slot_s : 1).text,
            weirs->rescales, plural(weirs->rescales), seconds_text(result->restart_s).text),
        .target_per_s = NAN,
        .backtest = result};
}
