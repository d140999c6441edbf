#include "analysis/scaling/bottleneck.h"

#include "analysis/causes/imbalance.h"
#include "analysis/scaling/cache.h"
#include "analysis/scaling/planner.h"
#include "analysis/scaling/reasons.h"
#include "analysis/scaling/stacks.h"
#include "base/sort.h"
#include "base/units.h"

#include <math.h>

static const double ADVISED_UTILIZATION = 0.7, MOST_PRESSURE = 1e6, LAGGING = 0.1;
/* Unevenness is worth a word from this factor on, in an instance that is this busy. */
static const double UNEVEN = 1.3, STRAGGLING = 1.5, NOTABLY_BUSY = 0.5;

const char *instance_name(Arena *arena, const Vertex *vertex, uint32_t index) {
    return arena_printf(arena, "%s (%u/%u)%s%s", vertex->name, index + 1, vertex->parallelism,
                        vertex->places ? " on " : "", vertex->places ? vertex->places[index] : "");
}

/* Its cost is not known, yet it takes too little, and nothing that it feeds is full. */
static bool lags_by_itself(const ScalePlan *plan, uint32_t v) {
    const Rates *rates = &plan->window->rates[v];
    return plan->window->vocabulary->stream.source_advice && isnan(rates->busy) &&
           rates->blocked == 0 && rates->backlog_growth_per_s > LAGGING * rates->in_per_s;
}

static double pressure_of(const ScalePlan *plan, uint32_t v) {
    const Planned *op = &plan->operators[v];
    const Rates *rates = &plan->window->rates[v];
    double modelled =
        plan_utilization(plan, v, plan->window->topology.vertices.items[v].parallelism);
    if (lags_by_itself(plan, v))
        return MIN(op->load_per_s / rates->in_per_s, MOST_PRESSURE);
    /* A source that is held back may rest for a whole window, while the queues drain. */
    if (plan->arrival == ARRIVAL_HELD_BACK && !isnan(modelled))
        modelled = fmax(modelled, rates->peak_busy);
    /* The model takes instances to be equally fast. */
    if (!isnan(modelled))
        return MIN(fmax(modelled, rates->peak_busy * op->load_per_s / rates->in_per_s),
                   MOST_PRESSURE);
    /* One that is stuck in a call has no records, and so no cost, but is busy. */
    return op->why == WHY_ALWAYS_BUSY || isnan(rates->busy) ? 0 : known_or(rates->peak_busy, 0);
}

/* The indexes, by rising value. NULL if memory runs out. */
static const Keyed *rank(Arena *arena, const double *values, uint32_t count) {
    Keyed *order = ARENA_NEW(arena, Keyed, count);
    for (uint32_t i = 0; order && i < count; i++)
        order[i] = (Keyed){llround(values[i] * 1e9), i};
    return order && sort_keyed(arena, order, count) ? order : NULL;
}

/* Replaces each height by its part of the greatest, such that they add up to `total`. */
static void share_maximum(const Keyed *order, double *heights, uint32_t count, double total) {
    double greatest = heights[order[count - 1].id], below = 0, part = 0;
    for (uint32_t i = 0; greatest > 0 && i < count; i++) {
        part += (heights[order[i].id] - below) / (count - i);
        below = heights[order[i].id];
        heights[order[i].id] = part / greatest * total;
    }
}

static double *share_among_instances(Arena *arena, const Rates *rates, uint32_t count, double cp) {
    double *cps = rates->instances ? ARENA_NEW(arena, double, count) : NULL;
    for (uint32_t i = 0; cps && i < count; i++)
        cps[i] = rates->peak_busy > 0 ? known_or(rates->instances[i].busy, 0) : 1;
    const Keyed *order = cps ? rank(arena, cps, count) : NULL;
    if (order)
        share_maximum(order, cps, count, cp);
    return cps;
}

typedef struct {
    Arena *arena;
    Diagnosis *diagnosis;
    uint32_t v;
    const Vertex *vertex;
    const Rates *rates;
    const Planned *op;
} DiagnosedVertex;

static void note(const DiagnosedVertex *at, Finding finding) {
    finding.gain = (Gain){at->diagnosis->operators[at->v].cp, GAIN_CRITICAL_PART};
    window_add_finding(at->arena, at->diagnosis->plan.window, finding, &at->diagnosis->findings);
}

static void note_interference(const DiagnosedVertex *at) {
    Arena *arena = at->arena;
    FindingCause cause = at->op->interference;
    const char *subject = interference_is_shared(cause) ? "the job" : at->vertex->name;
    note(at, (Finding){.kind = interference_kind(cause),
                       .subject = subject,
                       .evidence = arena_printf(
                           arena, "In %s, %s.", subject,
                           interference_sign(arena, cause, at->diagnosis->plan.window, at->v)),
                       .cause = cause});
}

/* The busiest. In a pool a slow instance is no busier than the rest, but takes fewer records. */
static uint32_t find_suspect(const Rates *rates, uint32_t count) {
    uint32_t top = NO_ID;
    double most = 0;
    for (uint32_t i = 0; i < count; i++) {
        InstanceRates one = rates->instances[i];
        double weight = rates->is_pooled ? one.busy / one.records_per_s : one.busy;
        if (one.busy >= NOTABLY_BUSY && weight >= most) {
            most = weight;
            top = i;
        }
    }
    return top;
}

static void note_unevenness(const DiagnosedVertex *at) {
    Arena *arena = at->arena;
    const InstanceRates *instances = at->rates->instances;
    uint32_t count = at->vertex->parallelism;
    uint32_t top = instances && count > 1 ? find_suspect(at->rates, count) : NO_ID;
    if (top == NO_ID)
        return;
    double busy = 0, per_s = 0;
    for (uint32_t i = 0; i < count; i++) {
        busy += known_or(instances[i].busy, 0);
        per_s += instances[i].records_per_s;
    }
    InstanceRates one = instances[top];
    InstanceRates other = {(busy - one.busy) / (count - 1),
                           (per_s - one.records_per_s) / (count - 1)};
    const Capacity *capacity = &at->op->capacity;
    const char *name = instance_name(arena, at->vertex, top);
    const char *evidence = arena_printf(
        arena, "it takes %s and is %s busy, while the others take %s each and are %s busy",
        per_second_text(one.records_per_s).text, percent_text(one.busy).text,
        per_second_text(other.records_per_s).text, percent_text(other.busy).text);
    /* The capacity has told more data from chance. */
    bool is_skewed = capacity->hot_share > 0 || capacity->skew >= UNEVEN;
    FindingKind kind =
        imbalance_kind(one.busy / other.busy, one.records_per_s / other.records_per_s,
                       (ImbalanceLimits){is_skewed ? 1 : INFINITY, 0,
                                         at->rates->is_pooled ? 0 : STRAGGLING, STRAGGLING});
    if (kind == FINDING_SKEW)
        note(at, (Finding){.kind = kind,
                           .subject = name,
                           .evidence = arena_printf(
                               arena, "%s gets %s of its operator's records: %s.", name,
                               percent_text(one.records_per_s / per_s).text, evidence),
                           .remedy.advice =
                               capacity->hot_share > 0
                                   ? "Find the hot key or partition, and split it or aggregate it "
                                     "first; more instances cannot divide it."
                                   : "Spread the records more evenly over the instances."});
    else if (kind == FINDING_STRAGGLER)
        note(at, (Finding){
                     .kind = kind,
                     .subject = name,
                     .evidence = arena_printf(
                         arena, "%s is slower for each record than its peers: %s.", name, evidence),
                     .cause = CAUSE_SLOW_INSTANCE});
}

static void note_state(const DiagnosedVertex *at, const double *cache_bytes) {
    Arena *arena = at->arena;
    const Window *window = at->diagnosis->plan.window;
    const StreamVocabulary *engine = &window->vocabulary->stream;
    CacheNeed need = cache_need(window, at->v);
    if (at->diagnosis->operators[at->v].pressure < SATURATED || need.verdict == CACHE_NO_MATTER ||
        (need.verdict == CACHE_ENOUGH && at->rates->state.share < NOTABLY_BUSY))
        return;
    Finding finding = cache_finding(arena, window, at->v, &need);
    if (need.verdict == CACHE_SHORT && engine->memory_conf)
        finding.remedy.conf = engine->memory_conf(arena, window, cache_bytes);
    note(at, finding);
}

static const char *overload_advice(const DiagnosedVertex *at, const Blame *blame) {
    Arena *arena = at->arena;
    const Planned *op = at->op;
    const char *cheaper =
        blame->doing == DOING_SERIALIZATION
            ? "Make its records smaller or cheaper to serialize"
            : arena_printf(arena, "Make %s cheaper for each record",
                           blame->subject && at->vertex->chain.count > 1 ? blame->subject : "it");
    if (at->rates->stack_samples > 0 && op->most == 1)
        return arena_printf(arena,
                            "%s, or take it out of the source's chain, so that it can have "
                            "more instances.",
                            cheaper);
    if (why_is_limit(op->why))
        return arena_printf(arena, "%s, as %s.", cheaper,
                            reason_of_operator(arena, &at->diagnosis->plan, at->v));
    if (op->recommended > at->vertex->parallelism)
        return arena_printf(arena, "%s, or run %u instances of it, not %u.", cheaper,
                            op->recommended, at->vertex->parallelism);
    return arena_printf(arena, "%s.", cheaper);
}

static void note_overload(const DiagnosedVertex *at) {
    Arena *arena = at->arena;
    const char *name = at->vertex->name;
    double pressure = at->diagnosis->operators[at->v].pressure;
    if (pressure < SATURATED)
        return;
    if (lags_by_itself(&at->diagnosis->plan, at->v)) {
        note(at,
             (Finding){.kind = FINDING_OPERATOR,
                       .subject = name,
                       .evidence = arena_printf(
                           arena, "%s takes %s while %s arrive, and nothing that it feeds is full.",
                           name, per_second_text(at->rates->in_per_s).text,
                           per_second_text(at->op->load_per_s).text),
                       .remedy.advice =
                           at->diagnosis->plan.window->vocabulary->stream.source_advice});
        return;
    }
    Blame blame = stacks_blame(arena, at->diagnosis->plan.window, at->v);
    if (at->rates->in_per_s == 0) {
        note(at, (Finding){.kind = FINDING_OPERATOR,
                           .subject = name,
                           .evidence = arena_printf(arena, "%s is busy, yet took no record.%s",
                                                    name, blame.evidence),
                           .cause = CAUSE_STUCK_CALL});
        return;
    }
    note(at, (Finding){.kind = FINDING_OPERATOR,
                       .subject = name,
                       .evidence = arena_printf(
                           arena,
                           "%s takes %s, and its busiest instance is %s busy. All that arrives "
                           "would take %s of its capacity.%s",
                           name, per_second_text(at->rates->in_per_s).text,
                           percent_text(known_or(at->rates->peak_busy, at->rates->busy)).text,
                           percent_text(pressure).text, blame.evidence),
                       .remedy.advice = overload_advice(at, &blame)});
}

bool diagnose(Arena *arena, const Window *window, Diagnosis *diagnosis) {
    uint32_t count = (uint32_t)window->topology.vertices.count;
    Goal goal = goal_at(ADVISED_UTILIZATION);
    *diagnosis = (Diagnosis){.operators = ARENA_NEW(arena, OperatorPressure, count)};
    double *cps = ARENA_NEW(arena, double, count), *cache_bytes = ARENA_NEW(arena, double, count);
    if (!plan_make(arena, window, &goal, NULL, &diagnosis->plan))
        return false;
    for (uint32_t v = 0; v < count; v++) {
        cps[v] = diagnosis->operators[v].pressure = pressure_of(&diagnosis->plan, v);
        cache_bytes[v] = cps[v] >= SATURATED ? cache_need(window, v).wanted_bytes : 0;
    }
    const Keyed *order = rank(arena, cps, count);
    if (!order)
        return false;
    diagnosis->tightest = order[count - 1].id;
    share_maximum(order, cps, count, MIN(cps[diagnosis->tightest], 1));
    FindingKinds told = 0;
    for (uint32_t i = count; i-- > 0;) {
        uint32_t v = order[i].id;
        DiagnosedVertex at = {arena,
                              diagnosis,
                              v,
                              &window->topology.vertices.items[v],
                              &window->rates[v],
                              &diagnosis->plan.operators[v]};
        diagnosis->operators[v].cp = cps[v];
        diagnosis->operators[v].instance_cps =
            share_among_instances(arena, at.rates, at.vertex->parallelism, cps[v]);
        /* health_findings has more to say of those. */
        if (at.op->interference != CAUSE_FAILING_CHECKPOINTS &&
            interference_is_news(at.op->interference, &told))
            note_interference(&at);
        note_unevenness(&at);
        note_state(&at, cache_bytes);
        note_overload(&at);
    }
    return !arena->exhausted;
}
