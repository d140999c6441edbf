#include "analysis/scaling/stacks.h"

#include "base/units.h"

#include <math.h>
#include <stdlib.h>

static const double NOTABLY_BUSY = 0.5;
/* Samples for a share, and busy ones for a culprit or a cost. */
static const double FEWEST_SAMPLES = 15, FEWEST_BUSY = 5;
/* Standard deviations: the true share is below the estimate nine times in ten. */
static const double CAUTION = 1.28;
/* Counters are of the time up to their last refresh, and stacks of the time after a snapshot. */
static const double SLACK_S = 15;

enum {
    MOST_NAMED = 3,
    LONGEST_CHAIN_TOLD = 4
};

static bool tells_no_busy_time(const Window *window, uint32_t v) {
    const Rates *rates = &window->rates[v];
    return vertex_is_source(&window->topology.vertices.items[v]) && rates->instances &&
           isnan(rates->instances[0].busy) && rates->in_per_s > 0;
}

bool stacks_are_wanted(const Window *window, uint32_t vertex, bool for_blame) {
    const Rates *rates = &window->rates[vertex];
    if (tells_no_busy_time(window, vertex))
        return window->topology.vertices.items[vertex].chain.count > 1;
    return rates->peak_busy >= NOTABLY_BUSY && (for_blame || rates->state.end.is_in_store);
}

bool stacks_are_missed(const Window *window, uint32_t vertex) {
    return tells_no_busy_time(window, vertex) && stacks_are_wanted(window, vertex, false) &&
           !(window->rates[vertex].least_rate > 0);
}

/* The upper end of Wilson's interval. */
static double cautious_share(double count, double all) {
    double z2 = CAUTION * CAUTION;
    return (count + z2 / 2 + CAUTION * sqrt(count * (all - count) / all + z2 / 4)) / (all + z2);
}

static void set_cost(Rates *rates, double true_rate) {
    rates->true_rate = true_rate;
    rates->busy = MIN(rates->in_per_s / true_rate / rates->active, 1);
    rates->peak_busy = MIN(rates->sustained_per_s / true_rate, 1);
}

static void apply_counts(Window *window, uint32_t v, const double counts[DOING_COUNT]) {
    Rates *rates = &window->rates[v];
    double busy = 0, all = 0;
    for (Doing doing = 0; doing < DOING_COUNT; doing++) {
        busy += doing < DOING_BLOCKED ? counts[doing] : 0;
        all += counts[doing];
    }
    if (busy >= FEWEST_SAMPLES) {
        rates->state.is_timed = true;
        rates->state.share = counts[DOING_STATE] / busy;
        rates->state.least_share = 1 - cautious_share(busy - counts[DOING_STATE], busy);
    }
    if (all < FEWEST_SAMPLES || !tells_no_busy_time(window, v))
        return;
    double instances = window->topology.vertices.items[v].parallelism;
    double true_rate = rates->in_per_s / (instances * cautious_share(busy, all));
    rates->least_rate = true_rate;
    if (busy >= FEWEST_BUSY) {
        rates->stack_samples = all;
        set_cost(rates, true_rate);
    }
}

void stacks_apply(Arena *arena, const Samples *samples, Window *window) {
    size_t count = window->topology.vertices.count;
    double(*counts)[DOING_COUNT] = arena_allocate(arena, count, sizeof *counts);
    for (size_t i = 0; counts && i < samples->snapshots.count; i++) {
        const Snapshot *snapshot = &samples->snapshots.items[i];
        if (snapshot->run != window->run || snapshot->topology.vertices.count != count ||
            !(snapshot->time_s > window->end_s - window->span_s) ||
            snapshot->time_s > window->end_s + SLACK_S)
            continue;
        window->stacks_lack = snapshot->stacks_lack ? snapshot->stacks_lack : window->stacks_lack;
        for (size_t s = 0; s < snapshot->stacks.count; s++) {
            StackCount stack = snapshot->stacks.items[s];
            if (stack.op >= window->topology.vertices.items[stack.vertex].chain.count)
                stack.op = NO_ID;
            stacks_add(arena, &window->stacks, stack);
            counts[stack.vertex][stack.doing] += stack.count;
        }
    }
    for (uint32_t v = 0; counts && v < count; v++)
        apply_counts(window, v, counts[v]);
    arena_release(arena, counts);
}

void stacks_apply_to_part(const Window *whole, Window *part) {
    for (size_t v = 0; v < whole->topology.vertices.count; v++)
        if (whole->rates[v].stack_samples > 0)
            set_cost(&part->rates[v], whole->rates[v].true_rate);
}

static int by_falling_count(const void *first, const void *second) {
    const StackCount *a = first, *b = second;
    return a->count != b->count ? COMPARE(b->count, a->count)
           : a->op != b->op     ? COMPARE(a->op, b->op)
                                : COMPARE(a->doing, b->doing);
}

StackCounts stacks_of_vertex(Arena *arena, const Window *window, uint32_t vertex) {
    StackCounts busy = {0};
    for (size_t i = 0; i < window->stacks.count; i++)
        if (window->stacks.items[i].vertex == vertex &&
            window->stacks.items[i].doing < DOING_BLOCKED)
            ARRAY_PUSH(arena, busy, window->stacks.items[i]);
    if (busy.count)
        qsort(busy.items, busy.count, sizeof *busy.items, by_falling_count);
    return busy;
}

static const char *place_text(Arena *arena, const Chain *chain, const StackCount *stack) {
    if (stack->doing == DOING_SERIALIZATION || stack->doing == DOING_CHECKPOINT)
        return stack->doing == DOING_CHECKPOINT ? "checkpoints" : "serialization";
    const char *op = stack->op == NO_ID ? NULL : chain->items[stack->op].name;
    if (stack->doing == DOING_STATE)
        return arena_printf(arena, "the state of %s", op ? op : "an operator");
    if (op && stack->function)
        return arena_printf(arena, "%s, which calls %s", op, stack->function);
    return op ? op : stack->function ? stack->function : "an operator that its stack does not name";
}

static const char *detail_text(Arena *arena, const ChainedOperator *op) {
    return *op->detail ? arena_printf(arena, " %s is %s.", op->name, op->detail) : "";
}

/* Without samples, the plan is all that there is to go by. */
static const char *unsampled_text(Arena *arena, const Window *window, const Chain *chain) {
    const char *text = "";
    for (size_t i = 0; i < MIN(chain->count, LONGEST_CHAIN_TOLD); i++)
        text = arena_printf(arena, "%s%s", text, detail_text(arena, &chain->items[i]));
    return window->stacks_lack ? arena_printf(arena, "%s Its stacks were not sampled: %s.", text,
                                              window->stacks_lack)
                               : text;
}

Blame stacks_blame(Arena *arena, const Window *window, uint32_t vertex) {
    const Chain *chain = &window->topology.vertices.items[vertex].chain;
    StackCounts stacks = stacks_of_vertex(arena, window, vertex);
    double busy = 0;
    for (size_t i = 0; i < stacks.count; i++)
        busy += stacks.items[i].count;
    if (!stacks.count || busy < FEWEST_BUSY)
        return (Blame){.evidence = unsampled_text(arena, window, chain)};
    const StackCount *top = &stacks.items[0];
    const char *text = arena_printf(arena, " Of %s busy stack samples,", count_text(busy).text);
    for (size_t i = 0; i < MIN(stacks.count, MOST_NAMED); i++)
        if (i == 0 || stacks.items[i].count >= 0.1 * busy)
            text = arena_printf(arena, "%s%s %s %sin %s", text, i ? ";" : "",
                                percent_text(stacks.items[i].count / busy).text, i ? "" : "are ",
                                place_text(arena, chain, &stacks.items[i]));
    const ChainedOperator *op = top->op == NO_ID ? NULL : &chain->items[top->op];
    /* By more than chance would give it. */
    double next = stacks.count > 1 ? stacks.items[1].count : 0;
    bool stands_out = top->count - next > CAUTION * sqrt(top->count + next);
    return (Blame){!stands_out ? NULL
                   : op        ? op->name
                               : top->function,
                   arena_printf(arena, "%s.%s", text, op ? detail_text(arena, op) : ""),
                   stands_out ? top->doing : DOING_WORK};
}
