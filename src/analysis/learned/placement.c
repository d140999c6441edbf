#include "analysis/learned/placement.h"

#include <stdlib.h>

enum {
    MOST_SETS = 6 /* of machines, for each way to rank them */
};

/* An instance fewer counts, and so does 10% of speed. Less may be the model's own error. */
static const double least_gain = 0.1;

typedef struct {
    Arena scratch;
    Predictor *predictor;
    Objective objective;
    const Query *whole;
    Query best;
    Grade grade;
} PlacementSearch;

static int compare_links(const void *left, const void *right) {
    const FlowMachine *one = left, *other = right;
    if (machine_link_bytes_per_s(one) != machine_link_bytes_per_s(other))
        return COMPARE(machine_link_bytes_per_s(one), machine_link_bytes_per_s(other));
    return one->delay_s != other->delay_s ? COMPARE(other->delay_s, one->delay_s)
                                          : machines_compare_power(left, right);
}

static int compare_speeds(const void *left, const void *right) {
    return COMPARE(((const FlowMachine *)left)->speed, ((const FlowMachine *)right)->speed);
}

static bool try_machines(PlacementSearch *search, FlowMachines machines) {
    Query tried = *search->whole;
    Objective objective = search->objective;
    uint32_t *most = ARENA_NEW(&search->scratch, uint32_t, tried.count);
    QueryOperator *operators = ARENA_NEW(&search->scratch, QueryOperator, tried.count);
    if (!most || !operators ||
        !query_set_machines(search->predictor->arena, &tried, machines, &(Error){0}))
        return false;
    tried.operators = memcpy(operators, tried.operators, tried.count * sizeof *operators);
    for (uint32_t i = 0; i < tried.count; i++) {
        most[i] = (uint32_t)fmin(objective.most[i], machines_slots(&tried.machines));
        if (most[i] < objective.least[i])
            return true;
    }
    objective.most = most;
    Grade grade;
    if (!optimise_parallelism(search->predictor, &tried, &objective, &grade))
        return false;
    bool is_reduced = search->best.machines.count < search->whole->machines.count;
    if (grade_beats(grade, search->grade, is_reduced ? 0 : least_gain)) {
        search->best = tried;
        search->grade = grade;
    }
    return true;
}

/* Leaves out the worst kind of machine, then the next too, and so on: many kinds, several at a
 * time. */
static bool try_the_best(PlacementSearch *search, int (*compare)(const void *, const void *)) {
    FlowMachines ranked = search->whole->machines;
    ARRAY_UNSHARE(&search->scratch, ranked);
    if (search->scratch.exhausted)
        return false;
    qsort(ranked.items, ranked.count, sizeof *ranked.items, compare);
    IdArray firsts = {0};
    for (uint32_t i = 1; i < ranked.count; i++)
        if (compare(&ranked.items[i - 1], &ranked.items[i]) &&
            !ARRAY_PUSH(&search->scratch, firsts, i))
            return false;
    size_t sets = MIN(firsts.count, MOST_SETS);
    for (size_t set = 1; set <= sets; set++) {
        size_t first = firsts.items[set * firsts.count / sets - 1];
        if (!try_machines(search, (FlowMachines){.items = ranked.items + first,
                                                 .count = ranked.count - first}))
            return false;
    }
    return true;
}

static bool links_differ(const FlowMachines *machines) {
    for (const FlowMachine *one = machines->items; one < machines->items + machines->count; one++)
        if (one->link_bytes_per_s != machines->items->link_bytes_per_s ||
            one->delay_s != machines->items->delay_s)
            return true;
    return false;
}

bool optimise_placement(Predictor *predictor, Query *query, const Objective *objective) {
    PlacementSearch search = {
        .predictor = predictor, .objective = *objective, .whole = query, .best = *query};
    bool optimised = optimise_parallelism(predictor, query, objective, &search.grade) &&
                     try_the_best(&search, machines_compare_power) &&
                     try_the_best(&search, compare_speeds) &&
                     (!links_differ(&query->machines) || try_the_best(&search, compare_links));
    for (uint32_t i = 0; i < query->count; i++)
        query->operators[i].parallelism = search.best.operators[i].parallelism;
    search.best.operators = query->operators;
    *query = search.best;
    arena_free(&search.scratch);
    return optimised;
}
