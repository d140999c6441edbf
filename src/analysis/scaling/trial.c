#include "analysis/scaling/trial.h"

#include <math.h>

/* A step up is judged if it promised this much, and fails with less than this part of it. */
static const double LEAST_PROMISE = 1.2, LEAST_PART_KEPT = 0.2;
/* Noise can sink a step that is shorter than the first factor. A load that has grown by the second
 * asks for a longer one, which may be tried. */
static const double CONCLUSIVE_STEP = 2, OTHER_LOAD = 1.5;
/* Queues hide an overload for a while. */
static const double SHRINK_TRIAL_S = 600;
/* Of the capacity that a step down promised. A load that even all of it could not take is no fault
 * of the step, and is met by growing. */
static const double KEPT = 0.9, KEPT_UNDER_NEW_LOAD = 0.7;

static double capacity_now(const DecisionRound *round, uint32_t v) {
    return capacity_at(&round->plan->operators[v].capacity, round->vertices[v].parallelism);
}

/* The logarithm of the gain that the step promised, for the instances that it really brought. */
static double promised_gain(const VertexMemory *memory, double present) {
    if (present <= memory->before || memory->asked <= memory->before)
        return 0;
    double obtained = log(present / memory->before) / log((double)memory->asked / memory->before);
    return log(memory->capacity_promised / memory->capacity_before) * MIN(obtained, 1);
}

/* It is judged only if the promise is large enough to check, and it is busy enough to measure. */
static bool gained_nothing(const DecisionRound *round, uint32_t v) {
    const VertexMemory *memory = &round->controller->memories[v];
    uint32_t present = round->vertices[v].parallelism;
    double promise = promised_gain(memory, present);
    /* A loss of time that was only guessed before the step is not the step's. */
    double lost = round->plan->operators[v].capacity.lost_time;
    double now = capacity_now(round, v) * (1 - known_or(memory->lost_before, lost)) / (1 - lost);
    return isfinite(promise) && promise >= log(LEAST_PROMISE) &&
           plan_utilization(round->plan, v, present) > round->rules->goal.least_utilization &&
           log(now / memory->capacity_before) < LEAST_PART_KEPT * promise;
}

/* It cannot take its load, and before the step it could have. */
static bool got_worse(const DecisionRound *round, uint32_t v) {
    const Planned *op = &round->plan->operators[v];
    const VertexMemory *memory = &round->controller->memories[v];
    double least_kept = op->load_per_s > memory->capacity_promised ? KEPT_UNDER_NEW_LOAD : KEPT;
    return round->vertices[v].parallelism < memory->before && memory->before <= op->most &&
           capacity_now(round, v) * PLAN_TOLERANCE < op->load_per_s &&
           capacity_now(round, v) < least_kept * memory->capacity_promised &&
           memory->capacity_before >= op->load_per_s;
}

/* Returns the vertex that speaks against the step, or NO_ID. One that gained nothing does not undo
 * a step from which others gained. */
static uint32_t find_fault(const DecisionRound *round, Verdict *verdict) {
    uint32_t futile = NO_ID;
    bool has_helped = false;
    for (uint32_t v = 0; v < round->controller->count; v++) {
        if (got_worse(round, v)) {
            *verdict = VERDICT_WORSE;
            return v;
        }
        const VertexMemory *memory = &round->controller->memories[v];
        if (gained_nothing(round, v))
            futile = futile == NO_ID ? v : futile;
        else
            has_helped |= round->vertices[v].parallelism > memory->before &&
                          memory->capacity_before < round->plan->operators[v].load_per_s;
    }
    *verdict = has_helped ? VERDICT_LIMITED : VERDICT_NO_GAIN;
    return futile;
}

static void set_floor(const DecisionRound *round, uint32_t v) {
    const Capacity *capacity = &round->plan->operators[v].capacity;
    round->controller->curves[v].floor =
        (Floor){round->controller->memories[v].before,
                capacity_rate(capacity, round->vertices[v].parallelism), round->window->end_s};
}

/* It holds until there is other evidence, or if the step stands for a while only. */
static void set_ceiling(const DecisionRound *round, uint32_t v, bool stands) {
    const VertexMemory *memory = &round->controller->memories[v];
    const Planned *op = &round->plan->operators[v];
    uint32_t present = round->vertices[v].parallelism;
    if (stands && op->capacity.ceiling)
        return;
    curve_set_ceiling(
        &round->controller->curves[v],
        (Ceiling){stands ? present : memory->before,
                  fmax(memory->capacity_before, capacity_now(round, v)),
                  present < CONCLUSIVE_STEP * memory->before ? OTHER_LOAD * op->load_per_s
                                                             : INFINITY,
                  round->window->cluster.slots, round->window->end_s, stands ? 0 : INFINITY});
}

static void remember_faults(const DecisionRound *round, Verdict verdict) {
    for (uint32_t v = 0; v < round->controller->count; v++) {
        if (got_worse(round, v))
            set_floor(round, v);
        if (!gained_nothing(round, v))
            continue;
        set_ceiling(round, v, verdict != VERDICT_NO_GAIN);
        Planned *op = &round->plan->operators[v];
        op->why = WHY_NO_GAIN;
        op->recommended = MIN(op->recommended, round->vertices[v].parallelism);
    }
}

/* One window decides, so only an operator that is plainly overloaded counts. If the job was merely
 * cold, later windows refute the lesson. */
void learn_from_foreign_step(const DecisionRound *round) {
    for (uint32_t v = 0; v < round->controller->count; v++) {
        const Planned *op = &round->plan->operators[v];
        if (!(round->window->rates[v].peak_busy >= SATURATED) || op->interference != CAUSE_UNNAMED)
            continue;
        if (got_worse(round, v))
            set_floor(round, v);
        if (gained_nothing(round, v) && capacity_now(round, v) < op->load_per_s &&
            round->controller->memories[v].capacity_before < op->load_per_s)
            set_ceiling(round, v, false);
    }
}

bool undo_stalling_shrinks(const DecisionRound *round) {
    uint32_t culprit = NO_ID;
    for (uint32_t v = 0; v < round->controller->count; v++) {
        const VertexMemory *memory = &round->controller->memories[v];
        const Rates *rates = &round->window->rates[v];
        uint32_t back = MIN(memory->shrunk_from, round->plan->operators[v].most);
        round->decision->to[v] = round->vertices[v].parallelism;
        if (back <= round->decision->to[v] ||
            round->window->end_s - memory->shrunk_s > LONGEST_CYCLE_S ||
            !(rates->peak_busy >= SATURATED && rates->in_per_s == 0))
            continue;
        round->controller->curves[v].floor = (Floor){back, 0, round->window->end_s};
        round->decision->to[v] = back;
        culprit = v;
    }
    if (culprit != NO_ID)
        conclude(round, VERDICT_WORSE, culprit);
    return culprit != NO_ID;
}

static bool has_shrunk(const DecisionRound *round) {
    for (uint32_t v = 0; v < round->controller->count; v++)
        if (round->vertices[v].parallelism < round->controller->memories[v].before)
            return true;
    return false;
}

bool try_last_step(const DecisionRound *round) {
    Controller *controller = round->controller;
    Verdict verdict;
    uint32_t culprit = find_fault(round, &verdict);
    if (culprit == NO_ID) {
        controller->is_on_trial =
            has_shrunk(round) && round->window->end_s - controller->stepped_s < SHRINK_TRIAL_S;
        controller->bad_windows = 0;
        return false;
    }
    if (++controller->bad_windows < round->rules->activation) {
        conclude(round, VERDICT_CONFIRMING, culprit);
        return true;
    }
    remember_faults(round, verdict);
    controller->is_on_trial = verdict_rolls_back(verdict);
    for (uint32_t v = 0; verdict_rolls_back(verdict) && v < controller->count; v++)
        round->decision->to[v] = controller->memories[v].before;
    conclude(round, verdict, culprit);
    return true;
}
