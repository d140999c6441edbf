#include "analysis/scaling/controller.h"

#include "analysis/scaling/loads.h"
#include "analysis/scaling/meter.h"
#include "analysis/scaling/planner.h"
#include "analysis/scaling/trial.h"

#include <math.h>

/* Windows that are further apart than this say nothing about the time between them. */
static const double LONGEST_PAUSE_S = 120;
/* Nor can windows that are further apart than this judge a step between them. */
static const double LONGEST_STEP_S = 900;
static const double RECALLED_WINDOW_S = 10, RECALLED_WARM_UP_S = 5;
/* An overload that has lasted for less than this part of a restart may be cheaper to sit out. */
static const double BRIEF_OVERLOAD = 0.25;
static const double LEAST_SPARE_CAPACITY = 0.1;
/* A load that rises by this factor from one window to the next is not yet seen everywhere. */
static const double LEAP = 1.25;

bool controller_knows(const Controller *controller, const Topology *topology) {
    if (controller->count != topology->vertices.count)
        return false;
    for (size_t v = 0; v < controller->count; v++)
        if (strcmp(controller->memories[v].id, topology->vertices.items[v].id) != 0)
            return false;
    return true;
}

bool controller_adopt(Controller *controller, const Topology *topology) {
    if (controller_knows(controller, topology))
        return false;
    controller_free(controller);
    size_t count = topology->vertices.count;
    controller->memories = ARENA_NEW(&controller->arena, VertexMemory, count);
    controller->curves = ARENA_NEW(&controller->arena, Curve, count);
    if (controller->arena.exhausted)
        return false;
    controller->count = count;
    controller->foresight.past.days.slot_s = LOAD_LOG_SLOT_S;
    controller->foresight.recent.slot_s = foresight_slot_s(controller->rules->scale_down_delay_s);
    for (size_t v = 0; v < count; v++)
        controller->memories[v].id =
            arena_copy(&controller->arena, slice_of(topology->vertices.items[v].id));
    return true;
}

void controller_free(Controller *controller) {
    arena_free(&controller->arena);
    *controller =
        (Controller){.rules = controller->rules, .keeps_advice = controller->keeps_advice};
}

static void forget_streaks(Controller *controller) {
    for (size_t v = 0; v < controller->count; v++)
        controller->memories[v].high_streak = controller->memories[v].low_streak = 0;
    controller->bad_windows = 0;
}

static void note_step(VertexMemory *memory, uint32_t to) {
    memory->before = memory->parallelism;
    memory->asked = to;
    memory->capacity_before = capacity_at(&memory->capacity, memory->before);
    memory->lost_before = memory->capacity.is_blocking ? NAN : memory->capacity.lost_time;
    memory->capacity_promised = capacity_at(&memory->capacity, to);
}

/* Whether the job has changed its size since the last window, by a step that is not on trial. */
static bool note_foreign_step(Controller *controller, const Window *window) {
    const Vertex *vertices = window->topology.vertices.items;
    bool has_changed = false;
    for (size_t v = 0; v < controller->count; v++)
        has_changed |= controller->memories[v].parallelism != vertices[v].parallelism;
    if (!has_changed || controller->is_on_trial || !controller->memories[0].parallelism ||
        !(window->end_s - window->span_s - controller->last_end_s < LONGEST_STEP_S))
        return false;
    for (size_t v = 0; v < controller->count; v++)
        note_step(&controller->memories[v], vertices[v].parallelism);
    return true;
}

void controller_drop_advice(Controller *controller) {
    for (size_t v = 0; v < controller->count; v++)
        controller->memories[v].advised = 0;
}

static void learn(Controller *controller, const Window *window, Arena *arena) {
    double pause_s = window->end_s - window->span_s - controller->last_end_s;
    if (window->run != controller->run || pause_s > LONGEST_PAUSE_S)
        forget_streaks(controller);
    const Evidence *evidence = evidence_of(arena, window, controller->curves);
    for (uint32_t v = 0; evidence && v < controller->count; v++)
        evidence_remember(window, v, evidence[v].gap, &controller->curves[v]);
    if (window->run != controller->run && !controller->keeps_advice)
        controller_drop_advice(controller);
    if (window->restart_s > 0)
        controller->foresight.past.restart_s = window->restart_s;
    controller->run = window->run;
    controller->last_end_s = window->end_s;
}

/* Standing advice is judged as if it had been taken, so that it changes as seldom as a job would.
 */
static uint32_t base_of(const DecisionRound *round, uint32_t v) {
    uint32_t advised = round->controller->memories[v].advised;
    return advised ? advised : round->vertices[v].parallelism;
}

/* By how much that rate exceeds the present one. */
static double rise_to(const ScalePlan *plan, double per_s) {
    return per_s > plan->target_per_s && plan->target_per_s > 0 ? per_s / plan->target_per_s : 1;
}

/* Sizes the operators for the load to come, and leaves their present load in the plan. A rate that
 * is only a guess teaches nothing: catching up would pass for a peak. */
static bool look_ahead(const DecisionRound *round, Arena *arena, const Goal *goal) {
    Decision *decision = round->decision;
    ScalePlan *plan = &decision->plan;
    if (plan->arrival != ARRIVAL_BACKLOG && plan->arrival != ARRIVAL_OBSERVED)
        return true;
    decision->outlook = foresight_add(&round->controller->foresight, round->window->end_s,
                                      plan->target_per_s, goal->restart_s);
    double rise = rise_to(plan, plan->ahead_per_s = decision->outlook.ahead_per_s);
    if (rise <= PLAN_TOLERANCE)
        return true;
    ScalePlan ahead = plan_loads(arena, round->window, goal, round->controller->curves);
    for (size_t v = 0; !arena->exhausted && v < round->controller->count; v++)
        ahead.operators[v].load_per_s *= rise;
    if (arena->exhausted || !plan_settle(arena, goal, &ahead))
        return false;
    for (size_t v = 0; v < round->controller->count; v++) {
        Planned *op = &plan->operators[v];
        if (ahead.operators[v].recommended > op->recommended)
            op->why = WHY_FORESEEN;
        op->recommended = ahead.operators[v].recommended;
    }
    return true;
}

/* Why the operator should change from its base, or VERDICT_IN_BAND. */
static Verdict complaint_of(const DecisionRound *round, uint32_t v) {
    const Planned *op = &round->plan->operators[v];
    const Goal *goal = &round->rules->goal;
    uint32_t base = base_of(round, v);
    if (op->recommended == base)
        return VERDICT_IN_BAND;
    if (base < op->least || base > op->most)
        return VERDICT_OUT_OF_BOUNDS;
    double capacity = capacity_at(&op->capacity, base), busy = op->load_per_s / capacity;
    if (op->recommended > base && busy > goal->most_utilization * PLAN_TOLERANCE)
        return VERDICT_TOO_BUSY;
    if (op->recommended > base && op->load_per_s + op->backlog_per_s > capacity * PLAN_TOLERANCE)
        return VERDICT_BACKLOG;
    const Outlook *outlook = &round->decision->outlook;
    if (op->recommended > base &&
        busy * rise_to(round->plan, outlook->soon_per_s) > goal->most_utilization * PLAN_TOLERANCE)
        return VERDICT_PEAK_AHEAD;
    if (op->recommended < base &&
        busy * rise_to(round->plan, outlook->ahead_per_s) < goal->least_utilization)
        return VERDICT_TOO_IDLE;
    /* The last step did not miss because a higher load has been foreseen since. */
    if (op->recommended > base && op->why == WHY_FORESEEN && busy <= goal->utilization)
        return VERDICT_IN_BAND;
    double off = fabs((double)op->recommended - base);
    return round->controller->is_settling && off > MAX(1, 0.1 * op->recommended) ? VERDICT_SETTLING
                                                                                 : VERDICT_IN_BAND;
}

static bool has_nothing_to_do(const DecisionRound *round, uint32_t v) {
    const Planned *op = &round->plan->operators[v];
    return op->why == WHY_NO_RECORDS && round->plan->target_per_s == 0 &&
           round->window->rates[v].peak_busy < round->rules->goal.least_utilization;
}

static void note_complaint(const DecisionRound *round, uint32_t v, Verdict complaint, Verdict bar) {
    VertexMemory *memory = &round->controller->memories[v];
    uint32_t recommended = round->plan->operators[v].recommended;
    bool is_high = complaint != VERDICT_IN_BAND && recommended > base_of(round, v);
    bool is_low = complaint != VERDICT_IN_BAND && !is_high;
    /* What is recommended during a catch-up includes the backlog, and should not be remembered. */
    if (bar == VERDICT_CATCHING_UP && complaint != VERDICT_OUT_OF_BOUNDS)
        memory->low_streak = 0;
    /* Where records are rare, a window without one says nothing against shrinking. */
    if (complaint == VERDICT_IN_BAND && has_nothing_to_do(round, v)) {
        memory->high_streak = 0;
        return;
    }
    double start_s = round->window->end_s - known_or(round->window->span_s, 0);
    if (is_low && !memory->low_streak)
        memory->low_since_s = start_s;
    if (is_high && !memory->high_streak)
        memory->high_since_s = start_s;
    /* The first window gives way to the second, since the load fell in the middle of it. */
    memory->low_peak = memory->low_streak < 2 ? recommended : MAX(memory->low_peak, recommended);
    memory->high_streak = is_high ? memory->high_streak + 1 : 0;
    memory->low_streak = is_low ? memory->low_streak + 1 : 0;
}

/* What keeps the whole job from shrinking, or VERDICT_IN_BAND. */
static Verdict bar_to_shrinking(const DecisionRound *round) {
    if (checkpoints_fail(round->window) &&
        !(round->rules->goal.ignored & FINDING_BIT(FINDING_CHECKPOINT)))
        return VERDICT_NO_CHECKPOINT;
    if (round->window->span_s < 0.75 * round->window->period_s &&
        round->rules->scale_down_delay_s < round->window->period_s)
        return VERDICT_SHORT_WINDOW;
    for (uint32_t v = 0; v < round->controller->count; v++) {
        const Rates *rates = &round->window->rates[v];
        if (rates->backlog > round->rules->lag_threshold_s * round->plan->operators[v].load_per_s)
            return VERDICT_CATCHING_UP;
    }
    /* Timers and windows may still hold the new records, so what follows them looks too idle. */
    double last_per_s = round->controller->last_target_per_s;
    return last_per_s > 0 && round->plan->target_per_s > LEAP * last_per_s ? VERDICT_CONFIRMING
                                                                           : VERDICT_IN_BAND;
}

/* Turns a complaint into what stands in its way, if anything does. */
static Verdict weigh(const DecisionRound *round, uint32_t v, Verdict complaint, Verdict bar) {
    const VertexMemory *memory = &round->controller->memories[v];
    if (complaint == VERDICT_IN_BAND)
        return memory->low_streak ? VERDICT_DELAYED : complaint;
    if (memory->low_streak && complaint != VERDICT_OUT_OF_BOUNDS) {
        if (bar != VERDICT_IN_BAND)
            return bar;
        if (round->window->end_s - memory->low_since_s < round->rules->scale_down_delay_s)
            return VERDICT_DELAYED;
    }
    if (MAX(memory->high_streak, memory->low_streak) < round->rules->activation)
        return VERDICT_CONFIRMING;
    bool is_brief =
        round->window->end_s - memory->high_since_s < BRIEF_OVERLOAD * round->decision->restart_s;
    return is_brief && (complaint == VERDICT_TOO_BUSY || complaint == VERDICT_BACKLOG)
               ? VERDICT_BRIEF
               : complaint;
}

/* What the operator gets if the job restarts, for its own sake or another's. */
static uint32_t next_parallelism(const DecisionRound *round, uint32_t v, Verdict verdict,
                                 Verdict bar) {
    const Planned *op = &round->plan->operators[v];
    uint32_t base = base_of(round, v), next = base;
    if (op->recommended >= base)
        return op->recommended;
    if (verdict_acts(verdict))
        next = round->controller->memories[v].low_peak;
    else if (bar == VERDICT_IN_BAND && round->rules->scale_down_delay_s == 0)
        next = op->recommended;
    uint32_t most_taken = (uint32_t)MAX(floor(base * round->rules->scale_down_limit), 1);
    next = MAX(next, base - most_taken);
    return MIN(next, op->most);
}

static bool outranks(Verdict verdict, Verdict other) {
    if (verdict_acts(verdict) != verdict_acts(other))
        return verdict_acts(verdict);
    return other == VERDICT_IN_BAND || (verdict != VERDICT_IN_BAND && verdict < other);
}

/* It is too busy, and will not be given more instances for that. */
static bool is_limited(const DecisionRound *round, uint32_t v) {
    Why why = round->plan->operators[v].why;
    if (why == WHY_NO_RECORDS)
        return round->window->rates[v].peak_busy >= SATURATED;
    return why >= WHY_FORWARD && why != WHY_HELD_UP &&
           plan_utilization(round->plan, v, base_of(round, v)) >
               round->rules->goal.most_utilization * PLAN_TOLERANCE;
}

static void weigh_operators(const DecisionRound *round) {
    Verdict bar = bar_to_shrinking(round);
    bool is_content = true;
    for (uint32_t v = 0; v < round->controller->count; v++) {
        Verdict complaint = complaint_of(round, v);
        note_complaint(round, v, complaint, bar);
        is_content &= complaint == VERDICT_IN_BAND;
        Verdict verdict = weigh(round, v, complaint, bar);
        round->decision->to[v] = next_parallelism(round, v, verdict, bar);
        if (verdict == VERDICT_IN_BAND && is_limited(round, v))
            verdict = VERDICT_LIMITED;
        if (verdict != VERDICT_IN_BAND && outranks(verdict, round->decision->verdict))
            conclude(round, verdict, v);
    }
    round->controller->is_settling &= !is_content;
}

/* DS2's last resort: by the rates all is well, yet the sources take too little. */
static void apply_target_ratio(const DecisionRound *round) {
    Controller *controller = round->controller;
    double shortfall = 0;
    uint32_t culprit = NO_ID;
    for (uint32_t v = 0; v < controller->count; v++) {
        double ratio = round->plan->operators[v].load_per_s / round->window->rates[v].in_per_s;
        if (vertex_is_source(&round->vertices[v]) && !controller->memories[v].advised &&
            isfinite(ratio) && ratio > MAX(shortfall, round->rules->target_ratio)) {
            shortfall = ratio;
            culprit = v;
        }
    }
    controller->bad_windows = culprit == NO_ID ? 0 : controller->bad_windows + 1;
    if (culprit == NO_ID)
        return;
    for (uint32_t v = 0; v < controller->count; v++) {
        const Planned *op = &round->plan->operators[v];
        double raised = ceil(round->vertices[v].parallelism * shortfall);
        round->decision->to[v] =
            op->why <= WHY_FORWARD ? (uint32_t)MIN(raised, op->most) : op->recommended;
    }
    bool is_confirmed = controller->bad_windows >= round->rules->activation;
    conclude(round, is_confirmed ? VERDICT_TARGET_RATIO : VERDICT_CONFIRMING, culprit);
}

/* A restart takes all of the job's slots for as long as the job is behind for it. A shrink is worth
 * that once it would have saved as much. If the load then comes back, no more than that is lost. */
static bool pays_for_itself(const DecisionRound *round, Arena *arena, uint32_t slots_after) {
    const Decision *decision = round->decision;
    uint32_t *before = ARENA_NEW(arena, uint32_t, round->controller->count);
    if (!before || round->rules->scale_down_delay_s == 0 ||
        (decision->verdict != VERDICT_TOO_IDLE && decision->verdict != VERDICT_SETTLING))
        return true;
    for (uint32_t v = 0; v < round->controller->count; v++) {
        before[v] = base_of(round, v);
        if (round->controller->memories[v].high_streak >= round->rules->activation ||
            before[v] > round->plan->operators[v].most)
            return true;
    }
    double slots = topology_slots(arena, &round->window->topology, before);
    double behind_s =
        decision->restart_s / MAX(1 - round->rules->goal.utilization, LEAST_SPARE_CAPACITY);
    double low_s =
        round->window->end_s - round->controller->memories[decision->culprit].low_since_s;
    return slots > slots_after && (slots - slots_after) * low_s >= slots * behind_s;
}

/* What can still stop a decision to rescale. */
static void check_step(const DecisionRound *round, Arena *arena, const Goal *goal) {
    Decision *decision = round->decision;
    const Topology *topology = &round->window->topology;
    if (!goal->may_reorder && decision->verdict != VERDICT_NO_GAIN)
        plan_tie_forward_links(arena, round->plan, decision->to);
    bool changes = false;
    for (uint32_t v = 0; v < round->controller->count; v++)
        changes |= decision->to[v] != base_of(round, v);
    uint32_t slots = topology_slots(arena, topology, decision->to);
    if (!changes)
        conclude(round, VERDICT_IN_BAND, NO_ID);
    else if (!pays_for_itself(round, arena, slots))
        decision->verdict = VERDICT_NOT_WORTH_IT;
    else if (goal->slots && slots > MAX(goal->slots, topology_slots(arena, topology, NULL)))
        decision->verdict = VERDICT_NO_SLOTS;
    else if (quiet_covers(&round->rules->quiet, round->window->end_s))
        decision->verdict = VERDICT_QUIET;
    /* If there is no way back, the usual rules must take over. */
    round->controller->is_on_trial &= decision->verdict != VERDICT_NO_SLOTS;
}

/* Leaves all as it is, and finds what is most worth saying about that. */
static void hold(const DecisionRound *round) {
    Decision *decision = round->decision;
    for (uint32_t v = 0; v < round->controller->count; v++) {
        decision->to[v] = base_of(round, v);
        if (decision->verdict == VERDICT_IN_BAND &&
            decision->to[v] != round->vertices[v].parallelism)
            decision->verdict = VERDICT_ADVICE_STANDS;
    }
    for (uint32_t v = 0; decision->verdict == VERDICT_IN_BAND && v < round->controller->count;
         v++) {
        Why why = round->plan->operators[v].why;
        if ((why_restrains(why) || why == WHY_FORESEEN) &&
            plan_utilization(round->plan, v, decision->to[v]) <
                round->rules->goal.least_utilization)
            conclude(round, why == WHY_FORESEEN ? VERDICT_FORESEEN : VERDICT_RESTRAINED, v);
    }
}

bool controller_decide(Controller *controller, const Window *window, Arena *arena,
                       Decision *decision) {
    const Rules *rules = controller->rules;
    controller_adopt(controller, &window->topology);
    if (controller->arena.exhausted)
        return false;
    bool has_foreign_step = note_foreign_step(controller, window);
    learn(controller, window, arena);
    Goal goal = rules->goal;
    if (!goal.slots && !isnan(window->cluster.free_slots))
        goal.slots =
            topology_slots(arena, &window->topology, NULL) + (uint32_t)window->cluster.free_slots;
    double restart_s = rules->knows_restart ? goal.restart_s : controller->foresight.past.restart_s;
    goal.restart_s = restart_s > 0 ? restart_s : goal.restart_s;
    *decision = (Decision){.culprit = NO_ID,
                           .to = ARENA_NEW(arena, uint32_t, controller->count),
                           .restart_s = restart_s};
    if (!plan_make(arena, window, &goal, controller->curves, &decision->plan))
        return false;
    DecisionRound round = {controller,      rules,   window, window->topology.vertices.items,
                           &decision->plan, decision};
    for (size_t v = 0; v < controller->count; v++) {
        controller->memories[v].parallelism = round.vertices[v].parallelism;
        controller->memories[v].capacity = decision->plan.operators[v].capacity;
    }
    if (!look_ahead(&round, arena, &goal))
        return false;
    if (has_foreign_step)
        learn_from_foreign_step(&round);
    if (!undo_stalling_shrinks(&round) && (!controller->is_on_trial || !try_last_step(&round))) {
        weigh_operators(&round);
        if (decision->verdict == VERDICT_IN_BAND && rules->target_ratio > 0)
            apply_target_ratio(&round);
    }
    if (verdict_acts(decision->verdict)) {
        decision->advised = controller->memories[decision->culprit].advised;
        check_step(&round, arena, &goal);
    }
    if (!verdict_acts(decision->verdict))
        hold(&round);
    controller->last_target_per_s = decision->plan.target_per_s;
    return !arena->exhausted;
}

void controller_applied(Controller *controller, const Decision *decision) {
    double now_s = controller->stepped_s = decision->plan.window->end_s;
    const Vertex *vertices = decision->plan.window->topology.vertices.items;
    for (size_t v = 0; v < controller->count; v++) {
        const Planned *op = &decision->plan.operators[v];
        VertexMemory *memory = &controller->memories[v];
        memory->advised = 0;
        note_step(memory, decision->to[v]);
        if (memory->asked < memory->before && !verdict_rolls_back(decision->verdict)) {
            bool continues = now_s - memory->shrunk_s < LONGEST_CYCLE_S;
            memory->shrunk_from = MAX(memory->before, continues ? memory->shrunk_from : 0);
            memory->shrunk_s = now_s;
        }
        /* The ceiling remembers this trial, and a point would outlast its refutation. */
        if (decision->verdict == VERDICT_NO_GAIN && op->why == WHY_NO_GAIN)
            curve_forget(&controller->curves[v], vertices[v].parallelism);
    }
    forget_streaks(controller);
    controller->is_on_trial = controller->is_settling = !verdict_rolls_back(decision->verdict);
}

void controller_drop_trial(Controller *controller) {
    forget_streaks(controller);
    for (size_t v = 0; v < controller->count; v++)
        controller->memories[v].shrunk_from = 0;
    controller->is_on_trial = controller->is_settling = false;
}

void controller_crashed(Controller *controller, double now_s, double slots) {
    for (size_t v = 0; v < controller->count; v++) {
        const VertexMemory *memory = &controller->memories[v];
        Curve *curve = &controller->curves[v];
        if (memory->asked > memory->before)
            curve->ceiling = (Ceiling){
                memory->before, memory->capacity_before, INFINITY, slots, now_s, INFINITY};
        if (memory->asked < memory->before)
            curve->floor = (Floor){memory->before, 0, now_s};
    }
    controller_drop_trial(controller);
}

void controller_acquit(Controller *controller) {
    for (size_t v = 0; v < controller->count; v++) {
        const VertexMemory *memory = &controller->memories[v];
        if (memory->asked > memory->before)
            controller->curves[v].ceiling = (Ceiling){0};
        if (memory->asked < memory->before)
            controller->curves[v].floor = (Floor){0};
    }
}

void controller_advised(Controller *controller, const Decision *decision) {
    for (size_t v = 0; v < controller->count; v++)
        controller->memories[v].advised = decision->to[v];
    forget_streaks(controller);
}

bool controller_recall(const Samples *samples, const Topology *topology, Curve *curves) {
    Rules rules = {.goal = goal_at(1), .activation = UINT32_MAX};
    Controller controller = {.rules = &rules};
    RateMeter meter = {RECALLED_WINDOW_S, RECALLED_WARM_UP_S, .step_s = samples->step_s};
    bool has_memory = controller_adopt(&controller, topology);
    for (size_t v = 0; has_memory && v < controller.count; v++)
        controller.curves[v] = curves[v];
    for (size_t i = 0; has_memory && i < samples->snapshots.count; i++) {
        Arena scratch = {0};
        Window window;
        if (meter_add(&meter, &samples->snapshots.items[i], &scratch, &window) == METER_READY &&
            controller_knows(&controller, &window.topology))
            has_memory = controller_decide(&controller, &window, &scratch, &(Decision){0});
        has_memory &= !scratch.exhausted;
        arena_free(&scratch);
    }
    /* Such short windows would give a noisy curve. */
    for (size_t v = 0; has_memory && v < controller.count; v++) {
        Curve *curve = &controller.curves[v];
        memcpy(curve->points, curves[v].points, sizeof curve->points);
        curve->count = curves[v].count;
        curves[v] = *curve;
    }
    meter_free(&meter);
    controller_free(&controller);
    return has_memory;
}
