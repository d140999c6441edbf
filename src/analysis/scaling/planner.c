#include "analysis/scaling/planner.h"

#include "analysis/scaling/loads.h"
#include "base/limits.h"

#include <math.h>

/* Rounding down may use up this part of the headroom. */
static const double HEADROOM_TO_SPARE = 0.05;
static const double CORES_FULL = 0.85;

/* What a step may give an instance, over what one has been seen to take: twice that and the noise
 * of measuring it, or less than that if its busy time misleads. */
static const double LONGEST_EXTRAPOLATION = 2.1, WITHOUT_BUSY_TIME = 0.9;
/* Without busy time, a step that keeps more of the instances than this is not worth a restart. */
static const double MOST_KEPT = 0.8;

typedef struct {
    Arena *arena;
    const Goal *goal;
    ScalePlan *plan;
    const Window *window;
    const Vertex *vertices;
    size_t count;
} Planner;

/* A source that polls without yielding is always busy, however little there is to read. */
static bool is_always_busy(const Rates *rates) {
    return rates->busy >= 0.99 && rates->backlog < 2 * rates->in_per_s &&
           rates->backlog_growth_per_s < 0.02 * rates->in_per_s;
}

static Why why_left_alone(const Planner *planner, uint32_t v) {
    const Rates *rates = &planner->window->rates[v];
    const Planned *op = &planner->plan->operators[v];
    if (planner->vertices[v].has_finished)
        return WHY_FINISHED;
    if (isnan(op->capacity.true_rate))
        return rates->in_per_s == 0 ? WHY_NO_RECORDS : WHY_UNMEASURED;
    if (!isfinite(op->load_per_s))
        return WHY_UNKNOWN_LOAD;
    return is_always_busy(rates) ? WHY_ALWAYS_BUSY : WHY_LOAD;
}

static void lower_most(Planned *op, uint32_t most, Why why, Why *binding) {
    if (most && most < op->most) {
        op->most = most;
        *binding = why;
    }
}

/* A source of the old kind, which tells no busy time, may state no bound although each copy of it
 * would emit every record. */
static bool may_have_to_stay_single(const Vertex *vertex, const Rates *rates) {
    return vertex_is_source(vertex) && vertex->parallelism == 1 && rates->instances &&
           isnan(rates->instances[0].busy);
}

/* Returns what `most` stands for. */
static Why set_bounds(const Planner *planner, uint32_t v, double least, double most) {
    const Vertex *vertex = &planner->vertices[v];
    Planned *op = &planner->plan->operators[v];
    Why binding = WHY_MAX_PARALLELISM;
    op->most = vertex->max_parallelism ? vertex->max_parallelism : LIMIT_WORKERS;
    if (may_have_to_stay_single(vertex, &planner->window->rates[v]))
        op->most = 1;
    op->least = (uint32_t)CLAMP(least, 1, op->most);
    lower_most(op, (uint32_t)most, WHY_AT_MOST, &binding);
    if (op->capacity.ceiling)
        lower_most(op, MAX(op->capacity.ceiling, op->least), WHY_NO_GAIN, &binding);
    op->least = MIN(op->least, op->most);
    return binding;
}

static double steady_capacity(const Goal *goal, double load_per_s) {
    double allowed = goal->utilization + HEADROOM_TO_SPARE * (1 - goal->utilization);
    return load_per_s / allowed / PLAN_TOLERANCE;
}

static double catch_up_capacity(const Goal *goal, const Planned *op) {
    if (goal->catch_up_s == 0)
        return 0;
    return op->load_per_s * (1 + goal->restart_s / goal->catch_up_s) + op->backlog_per_s;
}

static uint32_t solve(const Goal *goal, Capacity capacity, double wanted_per_s, uint32_t most) {
    if (goal->alignment == ALIGN_OFF && capacity.units) {
        most = MIN(most, capacity.units);
        capacity.units = 0;
    }
    uint32_t parallelism = capacity_solve(&capacity, wanted_per_s, most);
    return parallelism && goal->alignment == ALIGN_EVEN
               ? capacity_next_divisor(&capacity, parallelism, most)
               : parallelism;
}

/* Returns 0 unless a hot key is what keeps the operator from its capacity. Then returns the present
 * parallelism, or one at which it at least stays within the band. */
static uint32_t size_for_hot_key(const Goal *goal, const Planned *op, double wanted_per_s,
                                 uint32_t present) {
    if (op->capacity.hot_share == 0)
        return 0;
    Capacity even = op->capacity;
    even.hot_share = 0;
    uint32_t even_need = solve(goal, even, wanted_per_s, op->most);
    double worthwhile = MAX(present, MOST_SPENT_ON_SKEW * (even_need ? even_need : op->most));
    Capacity unbounded = op->capacity;
    unbounded.units = 0;
    if (capacity_solve(&unbounded, wanted_per_s, (uint32_t)worthwhile))
        return 0;
    uint32_t within_band = solve(goal, op->capacity, op->load_per_s / goal->most_utilization,
                                 (uint32_t)MIN(worthwhile, op->most));
    return MAX(within_band, present);
}

static void size_operator(const Planner *planner, uint32_t v, Why binding) {
    const Goal *goal = planner->goal;
    Planned *op = &planner->plan->operators[v];
    double steady = steady_capacity(goal, op->load_per_s), catch_up = catch_up_capacity(goal, op);
    double wanted = MAX(steady, catch_up);
    op->why = catch_up > steady ? WHY_BACKLOG : WHY_LOAD;
    op->recommended = size_for_hot_key(goal, op, wanted, planner->vertices[v].parallelism);
    if (op->recommended) {
        op->why = WHY_HOT_KEY;
    } else if (!(op->recommended = solve(goal, op->capacity, wanted, op->most))) {
        uint32_t units = op->capacity.units;
        op->why = units && units < op->most ? WHY_PARTITIONS : binding;
        op->recommended = goal->alignment == ALIGN_OFF && op->why != WHY_PARTITIONS
                              ? op->most
                              : capacity_trim(&op->capacity, op->most);
        /* Dropping idle instances from an operator that is short of capacity is not worth it. */
        op->recommended = MAX(op->recommended, MIN(planner->vertices[v].parallelism, op->most));
    }
    if (op->recommended < op->least && !why_is_limit(op->why))
        op->why = WHY_AT_LEAST;
    op->recommended = CLAMP(op->recommended, op->least, op->most);
}

/* It grows only as far as it would have to once it is cured. */
static void respect_interference(const Planner *planner, uint32_t v, Why binding) {
    Planned *op = &planner->plan->operators[v];
    Planned impaired = *op;
    uint32_t present = planner->vertices[v].parallelism;
    if (op->interference == CAUSE_UNNAMED || op->recommended <= MAX(present, op->least))
        return;
    op->capacity.true_rate = interference_cured_rate(op->interference, &planner->window->rates[v],
                                                     op->capacity.true_rate);
    size_operator(planner, v, binding);
    uint32_t cured = MAX(op->recommended, present);
    *op = impaired;
    if (cured < op->recommended) {
        op->most = op->recommended = cured;
        op->why = WHY_INTERFERENCE;
    }
}

/* The least parallelism up to `most` at which no instance gets more than that; else `most`. */
static uint32_t least_within(const Planned *op, double instance_per_s, uint32_t most) {
    Capacity bounded = op->capacity;
    bounded.true_rate = instance_per_s;
    bounded.curve = NULL;
    bounded.starving = 0;
    uint32_t least = capacity_solve(&bounded, op->load_per_s, most);
    return least ? least : most;
}

static void keep(const Goal *goal, uint32_t present, uint32_t least, Why why, Planned *op) {
    uint32_t most = MIN(present, op->most);
    if (goal->alignment == ALIGN_EVEN)
        least = capacity_next_divisor(&op->capacity, least, most);
    if (MIN(least, most) > op->recommended) {
        op->recommended = MIN(least, most);
        op->why = why;
    }
}

/* Raises what is recommended, at most to `present`, and then says why. A size that is too large
 * costs money; one that is too small is an outage. */
static void shrink_restrain(const Goal *goal, uint32_t present, Planned *op) {
    const Capacity *capacity = &op->capacity;
    const Evidence *evidence = &op->evidence;
    op->hopeful = op->recommended;
    if (op->recommended >= present)
        return;
    if (capacity->floor)
        keep(goal, present,
             capacity->floor_rate > 0
                 ? least_within(op, goal->utilization * capacity->floor_rate, capacity->floor)
                 : capacity->floor,
             WHY_TRIED_FEWER, op);
    if (isnan(evidence->proven_per_s))
        return;
    double reach = evidence->gap == GAP_NONE ? LONGEST_EXTRAPOLATION : WITHOUT_BUSY_TIME;
    uint32_t least = least_within(op, MAX(reach * evidence->proven_per_s, TRICKLE_PER_S), present);
    if (evidence->gap != GAP_NONE)
        keep(goal, present,
             gap_hides_work(evidence->gap) || least > MOST_KEPT * present ? present : least,
             WHY_UNOBSERVED, op);
    keep(goal, present, least, WHY_STEP, op);
    keep(goal, present, op->for_bursts, WHY_BURSTS, op);
}

static void size_operators(const Planner *planner) {
    const Topology *topology = &planner->window->topology;
    double *least = vertex_values(planner->arena, &planner->goal->least, topology);
    double *most = vertex_values(planner->arena, &planner->goal->most, topology);
    double *excluded = vertex_values(planner->arena, &planner->goal->excluded, topology);
    if (planner->arena->exhausted)
        return;
    for (uint32_t v = 0; v < planner->count; v++) {
        Planned *op = &planner->plan->operators[v];
        uint32_t present = planner->vertices[v].parallelism;
        Why binding = set_bounds(planner, v, least[v], most[v]);
        op->why = why_left_alone(planner, v);
        if (op->why == WHY_ALWAYS_BUSY || op->why == WHY_FINISHED)
            op->capacity.true_rate = op->need = NAN;
        if (excluded[v] != 0) {
            op->why = WHY_EXCLUDED;
            op->least = op->most = present;
        }
        op->interference = interference_of(planner->window, v, planner->goal->ignored);
        if (op->why == WHY_LOAD) {
            size_operator(planner, v, binding);
            respect_interference(planner, v, binding);
            if (op->recommended < present && planner->plan->arrival == ARRIVAL_HELD_BACK)
                op->evidence.gap = MAX(op->evidence.gap, GAP_HELD_BACK);
            shrink_restrain(planner->goal, present, op);
        } else {
            op->recommended = CLAMP(present, op->least, op->most);
        }
    }
}

static void cap(Planned *op, uint32_t most, Why why) {
    op->most = CLAMP(most, op->least, op->most);
    if (op->recommended > op->most) {
        op->recommended = op->most;
        op->why = why;
    }
}

/* New instances would go to free slots on workers whose cores are in use. Without free slots, or
 * with a budget beyond them, they come with new workers. */
static void respect_full_cores(const Planner *planner) {
    const ClusterStatus *cluster = &planner->window->cluster;
    if (planner->window->cpu_load >= CORES_FULL && cluster->free_slots > 0 &&
        planner->goal->slots <= cluster->slots)
        for (uint32_t v = 0; v < planner->count; v++)
            cap(&planner->plan->operators[v], planner->vertices[v].parallelism, WHY_CORES_FULL);
}

/* Each group keeps what it must have, and they share the rest in proportion to what they want. If
 * the job is within its budget they also keep what they have and need, or noise would move slots
 * back and forth. */
static void respect_slots(const Planner *planner) {
    uint32_t *wanted = ARENA_NEW(planner->arena, uint32_t, planner->count);
    uint32_t *least = ARENA_NEW(planner->arena, uint32_t, planner->count);
    if (planner->arena->exhausted)
        return;
    Planned *operators = planner->plan->operators;
    bool fits =
        topology_slots(planner->arena, &planner->window->topology, NULL) <= planner->goal->slots;
    for (uint32_t v = 0; v < planner->count; v++) {
        uint32_t group = planner->vertices[v].slot_group;
        uint32_t kept = fits ? MIN(planner->vertices[v].parallelism, operators[v].recommended) : 0;
        wanted[group] = MAX(wanted[group], operators[v].recommended);
        least[group] = MAX(least[group], MAX(operators[v].least, kept));
    }
    double all_wanted = 0, all_least = 0, budget = planner->goal->slots;
    for (uint32_t group = 0; group < planner->count; group++) {
        all_wanted += wanted[group];
        all_least += least[group];
    }
    if (all_wanted <= budget)
        return;
    double spare = MAX(budget - all_least, 0), asked = MAX(all_wanted - all_least, 1);
    for (uint32_t v = 0; v < planner->count; v++) {
        uint32_t group = planner->vertices[v].slot_group;
        cap(&operators[v],
            least[group] + (uint32_t)floor((wanted[group] - least[group]) * spare / asked),
            WHY_SLOTS);
    }
}

/* An operator that cannot take its load throttles the sources that feed it. Nothing should grow for
 * records that will not come. */
static void respect_bottlenecks(const Planner *planner) {
    const Topology *topology = &planner->window->topology;
    Planned *operators = planner->plan->operators;
    double *loads = ARENA_NEW(planner->arena, double, planner->count);
    bool is_throttled = false;
    for (uint32_t v = 0; loads && v < planner->count; v++) {
        bool is_bound = why_is_limit(operators[v].why) || operators[v].why == WHY_EXCLUDED;
        double busy = is_bound ? plan_utilization(planner->plan, v, operators[v].recommended) : 0;
        loads[v] = busy > 1 ? 1 / busy : 1;
        is_throttled |= busy > 1;
    }
    if (!is_throttled)
        return;
    for (size_t i = topology->edges.count; i-- > 0;) {
        const FlowEdge *link = &topology->edges.items[i];
        loads[link->from] = MIN(loads[link->from], loads[link->to]);
    }
    for (uint32_t v = 0; v < planner->count; v++)
        loads[v] *= operators[v].load_per_s;
    demand_propagate(planner->arena, planner->window, loads, NULL);
    for (uint32_t v = 0; v < planner->count; v++) {
        Planned *op = &operators[v];
        if (op->why > WHY_BACKLOG || !(loads[v] < op->load_per_s))
            continue;
        uint32_t enough =
            solve(planner->goal, op->capacity, steady_capacity(planner->goal, loads[v]), op->most);
        enough = MAX(MAX(enough, op->least), planner->vertices[v].parallelism);
        if (enough < op->recommended) {
            op->recommended = enough;
            op->why = WHY_HELD_UP;
        }
    }
}

static void respect_forward_links(const Planner *planner) {
    uint32_t *tied = plan_recommended(planner->arena, planner->plan);
    if (!tied)
        return;
    plan_tie_forward_links(planner->arena, planner->plan, tied);
    for (uint32_t v = 0; v < planner->count; v++) {
        Planned *op = &planner->plan->operators[v];
        if (tied[v] != op->recommended)
            op->why = WHY_FORWARD;
        op->recommended = tied[v];
    }
}

static bool suffice(const ScalePlan *plan, const Goal *goal, uint32_t workers) {
    return plan_headroom(plan, &workers).factor * goal->utilization * PLAN_TOLERANCE >= 1;
}

/* A job whose workers all run every operator has one number to choose: the fewest that carry its
 * loads. */
static void workers_plan(ScalePlan *plan, const Goal *goal) {
    size_t count = plan->window->topology.vertices.count;
    double need = 0;
    uint32_t least = 1, most = LIMIT_WORKERS;
    for (size_t v = 0; v < count; v++) {
        const Planned *op = &plan->operators[v];
        need += isfinite(op->need) ? op->need : 0;
        least = MAX(least, op->least);
        most = op->most ? MIN(most, op->most) : most;
    }
    double worth_having = MOST_SPENT_ON_SKEW * ceil(need / goal->utilization);
    uint32_t bound = MIN(most, goal->slots ? goal->slots : most);
    uint32_t low = 1, high = (uint32_t)CLAMP(worth_having, 1, bound);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (suffice(plan, goal, middle))
            high = middle;
        else
            low = middle + 1;
    }
    uint32_t workers = MIN(MAX(low, least), bound);
    bool is_short = !suffice(plan, goal, workers);
    uint32_t bottleneck = plan_headroom(plan, &workers).bottleneck;
    for (size_t v = 0; v < count; v++) {
        Planned *op = &plan->operators[v];
        op->recommended = workers;
        op->least = least;
        op->most = most;
        if (!isfinite(op->need))
            continue;
        op->why = workers > low                                   ? WHY_AT_LEAST
                  : !is_short                                     ? WHY_LOAD
                  : workers == most                               ? WHY_AT_MOST
                  : workers == bound                              ? WHY_SLOTS
                  : v == bottleneck && op->capacity.hot_share > 0 ? WHY_HOT_KEY
                                                                  : WHY_LOAD;
    }
}

bool plan_make(Arena *arena, const Window *window, const Goal *goal, const Curve *curves,
               ScalePlan *plan) {
    *plan = plan_loads(arena, window, goal, curves);
    return plan_settle(arena, goal, plan);
}

bool plan_settle(Arena *arena, const Goal *goal, ScalePlan *plan) {
    const Topology *topology = &plan->window->topology;
    Planner planner = {
        arena, goal, plan, plan->window, topology->vertices.items, topology->vertices.count};
    size_operators(&planner);
    if (arena->exhausted)
        return false;
    if (planner.window->shares_workers) {
        workers_plan(plan, goal);
        return true;
    }
    respect_full_cores(&planner);
    if (goal->slots)
        respect_slots(&planner);
    respect_bottlenecks(&planner);
    if (!goal->may_reorder)
        respect_forward_links(&planner);
    return !arena->exhausted;
}
