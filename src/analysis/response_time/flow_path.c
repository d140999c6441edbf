#include "analysis/response_time/flow_path.h"

#include <stdlib.h>

static const TaskPath no_path = {.start_s = NAN, .end_s = NAN};

static void add_path(TaskPath *sum, TaskPath part, double scale, double offset_s) {
    sum->start_s = fmin(sum->start_s, offset_s + scale * part.start_s);
    sum->end_s = fmax(sum->end_s, offset_s + scale * part.end_s);
    sum->computing_s += scale * part.computing_s;
    sum->waiting_s += scale * part.waiting_s;
    sum->sending_s += scale * part.sending_s;
    sum->crowded_s += scale * part.crowded_s;
}

/* The forecast's time is for single records, so a little shorter than that of the blocks. */
static bool trace_plan(Arena *scratch, const Plan *plan, FlowPath *path, Error *error) {
    TaskPath *of_tasks = ARENA_NEW(scratch, TaskPath, plan->tasks.count);
    if (!of_tasks)
        return error_no_memory(error);
    if (!simulate_path(plan, of_tasks, error))
        return false;
    double length_s = 0;
    for (size_t i = 0; i < plan->tasks.count; i++)
        length_s += critical_s(of_tasks[i]);
    path->lead_s = plan->start_s;
    double scale = length_s > 0 ? (path->forecast.time_s - path->lead_s) / length_s : 0;
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const PlanTask *task = &plan->tasks.items[i];
        /* While its other copies idle, the busiest does what the operator does. */
        double busy_s = task->cpu_s + task->wait_s - task->uneven_s;
        if (task->uneven_s > 0) {
            double own_s = of_tasks[i].computing_s + of_tasks[i].waiting_s;
            of_tasks[i].computing_s = own_s * task->cpu_s / busy_s;
            of_tasks[i].waiting_s = own_s - of_tasks[i].computing_s;
        }
        add_path(&path->paths[task->op], of_tasks[i], scale, path->lead_s);
    }
    return true;
}

bool flow_path_find(Arena *arena, const Scenario *scenario, FlowPath *path, Error *error) {
    size_t count = scenario->flow->operators.count;
    *path = (FlowPath){.scenario = *scenario,
                       .loads = ARENA_NEW(arena, OperatorLoad, count),
                       .paths = ARENA_NEW(arena, TaskPath, count)};
    if (!path->loads || !path->paths)
        return error_no_memory(error);
    if (!forecast_batch(arena, scenario, &path->forecast, error))
        return false;
    for (size_t i = 0; i < path->forecast.loads.count; i++) {
        OperatorLoad load = path->forecast.loads.items[i];
        path->loads[load.op] = load;
        path->paths[load.op] = no_path;
    }
    Arena scratch = {0};
    Plan plan;
    uint32_t instance = flow_is_placed(scenario->flow) ? 0 : path->forecast.bottleneck.machine;
    bool traced = plan_build(&scratch, scenario, instance, &plan, error) &&
                  trace_plan(&scratch, &plan, path, error);
    arena_free(&scratch);
    return traced;
}

TaskPath flow_path_of_action(const FlowPath *path, const FlowAction *action) {
    TaskPath sum = no_path;
    for (uint32_t op = action->op; op < action->end_op; op++)
        add_path(&sum, path->paths[op], 1, 0);
    return sum;
}

static int by_falling_cp(const void *first, const void *second) {
    const Row *a = first, *b = second;
    return a->cp != b->cp ? COMPARE(b->cp, a->cp) : COMPARE(a->id, b->id);
}

static double part_of(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static void close_grouping(Explanation *explanation, Grouping grouping) {
    Rows *rows = &explanation->rows;
    size_t first = explanation->whole.first_row[grouping];
    if (rows->count > first)
        qsort(rows->items + first, rows->count - first, sizeof(Row), by_falling_cp);
    for (size_t later = grouping + 1; later <= GROUPING_COUNT; later++)
        explanation->whole.first_row[later] = rows->count;
}

void flow_path_summarise(Arena *arena, const FlowPath *path, Explanation *explanation) {
    const Flow *flow = path->scenario.flow;
    double time_s = path->forecast.time_s;
    TaskPath all = no_path;
    OperatorLoad work = {0};
    for (size_t op = 0; op < flow->operators.count; op++) {
        add_path(&all, path->paths[op], 1, 0);
        work.cpu_s += path->loads[op].cpu_s;
        work.wait_s += path->loads[op].wait_s;
        work.send_s += path->loads[op].send_s;
    }
    double busy_s = work.cpu_s + work.wait_s + work.send_s;
    const Row activities[] = {{ACTIVITY_PROCESSING, .cp = all.computing_s, .share = work.cpu_s},
                              {ACTIVITY_IO, .cp = all.waiting_s, .share = work.wait_s},
                              {ACTIVITY_DATA, .cp = all.sending_s, .share = work.send_s},
                              {ACTIVITY_UNKNOWN, .cp = path->lead_s}};
    for (const Row *row = activities; row < activities + COUNT_OF(activities); row++)
        if (row->cp > 0 || row->share > 0)
            ARRAY_PUSH(arena, explanation->rows,
                       (Row){row->id, .cp = part_of(row->cp, time_s),
                             .share = part_of(row->share, busy_s)});
    close_grouping(explanation, BY_ACTIVITY);
    for (uint32_t id = 0; id < flow->operators.count; id++) {
        const FlowOperator *op = &flow->operators.items[id];
        const OperatorLoad *load = &path->loads[id];
        double cp = part_of(critical_s(path->paths[id]), time_s);
        ARRAY_PUSH(arena, explanation->rows,
                   (Row){names_intern(arena, &explanation->operators, slice_of(op->name)),
                         flow_copies(op), cp,
                         part_of(load->cpu_s + load->wait_s + load->send_s, busy_s),
                         cp / flow_copies(op)});
    }
    close_grouping(explanation, BY_OPERATOR);
    explanation->whole.end_ns = llround(fmin(time_s * 1e9, (double)TIME_LIMIT_NS));
}
