#include "analysis/scaling/backtest.h"

#include "analysis/scaling/loads.h"

#include <math.h>

/* A window also stands for the restart or the warm-up before it. A longer gap counts for neither
 * side. */
static const double LONGEST_GAP_S = 900;

static bool note_parallelism(BackTester *tester, const Topology *topology) {
    IdArray *seen = &tester->seen;
    if (seen->count == topology->vertices.count &&
        topology_has_parallelism(topology, seen->items, seen->count))
        return true;
    tester->result.recorded.rescales += seen->count == topology->vertices.count;
    seen->count = 0;
    for (size_t v = 0; v < topology->vertices.count; v++)
        ARRAY_PUSH(&tester->arena, *seen, topology->vertices.items[v].parallelism);
    return !tester->arena.exhausted;
}

bool backtest_add_snapshot(BackTester *tester, const Snapshot *snapshot) {
    if (!snapshot->is_whole || snapshot->state != JOB_RUNNING)
        return true;
    double backlog = 0;
    for (size_t v = 0; v < snapshot->topology.vertices.count; v++) {
        backlog += known_or(snapshot->intakes[v].backlog, 0);
        tester->result.knows_backlog |= !isnan(snapshot->intakes[v].backlog);
    }
    tester->result.recorded.worst_backlog = MAX(tester->result.recorded.worst_backlog, backlog);
    return note_parallelism(tester, &snapshot->topology);
}

static void pass_time(BackTester *tester, double span_s, double load_per_s, double most_per_s) {
    double stopped_s = MIN(tester->stopped_s, span_s), running_s = span_s - stopped_s;
    double *worst = &tester->result.weirs.worst_backlog;
    tester->stopped_s -= stopped_s;
    tester->backlog += load_per_s * stopped_s;
    *worst = MAX(*worst, tester->backlog);
    if (running_s > 0)
        tester->backlog = fmax(tester->backlog + (load_per_s - most_per_s) * running_s, 0);
    *worst = MAX(*worst, tester->backlog);
}

/* Until its first step, weir keeps the size that the job began with. */
static void begin(BackTester *tester, const Window *window) {
    tester->backlog = tester->stopped_s = 0;
    for (size_t v = 0; v < tester->controller.count; v++) {
        const Rates *rates = &window->rates[v];
        tester->controller.memories[v].advised = window->topology.vertices.items[v].parallelism;
        tester->backlog += fmax(rates->backlog - rates->backlog_growth_per_s * window->span_s, 0);
    }
}

/* Lets the window's time pass at weir's sizes, and gives it the backlog that they leave. */
static void relive(BackTester *tester, Arena *scratch, Window *window) {
    Controller *controller = &tester->controller;
    uint32_t *sizes = ARENA_NEW(scratch, uint32_t, controller->count);
    ScalePlan plan = plan_loads(scratch, window, &controller->rules->goal, controller->curves);
    if (scratch->exhausted)
        return;
    for (size_t v = 0; v < controller->count; v++)
        sizes[v] = controller->memories[v].advised;
    double span_s = window->end_s - tester->end_s;
    if (tester->end_s == 0 || !(span_s > 0 && span_s < window->span_s + LONGEST_GAP_S))
        span_s = known_or(window->span_s, 0);
    BackTest *result = &tester->result;
    result->span_s += span_s;
    result->weirs.slot_s += span_s * topology_slots(scratch, &window->topology, sizes);
    result->recorded.slot_s += span_s * topology_slots(scratch, &window->topology, NULL);
    result->guesses_load |= plan.arrival >= ARRIVAL_SATURATED;
    double load_per_s = known_or(plan.target_per_s, 0);
    double factor = plan_headroom(&plan, sizes).factor;
    pass_time(tester, span_s, load_per_s, load_per_s > 0 ? factor * load_per_s : INFINITY);
    for (size_t v = 0; v < controller->count; v++) {
        const Planned *op = &plan.operators[v];
        result->is_unobserved |= op->evidence.gap != GAP_NONE &&
                                 sizes[v] < window->topology.vertices.items[v].parallelism;
        if (!isnan(window->rates[v].backlog))
            window->rates[v].backlog =
                load_per_s > 0 ? tester->backlog * op->load_per_s / load_per_s : 0;
    }
}

bool backtest_add_window(BackTester *tester, const Window *recorded) {
    Controller *controller = &tester->controller;
    controller->keeps_advice = true;
    if (controller_adopt(controller, &recorded->topology))
        begin(tester, recorded);
    Arena scratch = {0};
    Window window = *recorded;
    Decision decision;
    window.rates = ARENA_NEW(&scratch, Rates, window.topology.vertices.count);
    bool has_memory = window.rates && !controller->arena.exhausted;
    if (has_memory) {
        memcpy(window.rates, recorded->rates, controller->count * sizeof(Rates));
        relive(tester, &scratch, &window);
    }
    has_memory = has_memory && !scratch.exhausted &&
                 controller_decide(controller, &window, &scratch, &decision) &&
                 note_parallelism(tester, &window.topology);
    if (has_memory) {
        tester->result.restart_s =
            decision.restart_s > 0 ? decision.restart_s : controller->rules->goal.restart_s;
        tester->end_s = window.end_s;
    }
    if (has_memory && verdict_acts(decision.verdict)) {
        controller_advised(controller, &decision);
        tester->result.weirs.rescales++;
        tester->stopped_s = tester->result.restart_s;
    }
    arena_free(&scratch);
    return has_memory;
}

void backtest_free(BackTester *tester) {
    controller_free(&tester->controller);
    arena_free(&tester->arena);
}
