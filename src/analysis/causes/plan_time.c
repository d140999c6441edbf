#include "analysis/causes/plan_time.h"

#include <stdlib.h>

enum {
    MOST_ROWS = 10,
    MOST_NAMES = 4 /* in one row */
};

/* Smaller parts cannot add up to a row, unless there are very many. */
static const double MIN_PART = 1e-4;

typedef struct {
    double work_s, fetch_s, write_s, gc_s;
} OperatorTime;

typedef struct {
    Arena *scratch;
    Names names;
    ARRAY(PlanRow) rows;
} PlanSums;

static void add(PlanSums *sums, const char *name, double cp) {
    uint32_t id = cp > 0 ? names_intern(sums->scratch, &sums->names, slice_of(name)) : NO_ID;
    if (id == sums->rows.count)
        ARRAY_PUSH(sums->scratch, sums->rows, (PlanRow){names_text(&sums->names, id), 0});
    if (id < sums->rows.count)
        sums->rows.items[id].cp += cp;
}

static void add_operator(PlanSums *sums, const RunOperator *op, OperatorTime time, double cp) {
    double left_s = time.work_s - time.fetch_s - time.write_s - time.gc_s, each = cp / time.work_s;
    add(sums, "fetching shuffles", time.fetch_s * each);
    add(sums, "writing shuffles", time.write_s * each);
    add(sums, "garbage collection", time.gc_s * each);
    const char *others = "";
    size_t count = 0;
    for (const PlanNode *node = op->nodes; node; node = node->next_in_stage) {
        if (node->seconds > 0 && node->kind != NODE_BROADCAST) {
            add(sums, node->text, fmin(node->seconds, left_s) * each);
            left_s -= fmin(node->seconds, left_s);
        } else if (!node_ends_stage(node) && !strstr(others, node->text) && count++ < MOST_NAMES) {
            others =
                arena_printf(sums->scratch, "%s%s%s", node->text, *others ? " + " : "", others);
        }
    }
    add(sums, *others ? others : "expressions", left_s * each);
}

static int compare_rows(const void *first, const void *second) {
    const PlanRow *a = first, *b = second;
    return a->cp != b->cp ? COMPARE(b->cp, a->cp) : strcmp(a->name, b->name);
}

void measure_plan_time(Arena *arena, Explanation *explanation) {
    const Run *run = explanation->run;
    Arena scratch = {0};
    PlanSums sums = {.scratch = &scratch};
    OperatorTime *times = ARENA_NEW(&scratch, OperatorTime, run->operators.count);
    for (const Task *task = run->tasks.items; times && task < run->tasks.items + run->tasks.count;
         task++) {
        OperatorTime *time = &times[run->stages.items[task->stage].op];
        time->work_s += seconds_of(task_work_ns(task));
        time->fetch_s += seconds_of(task->fetch_wait_ns);
        time->write_s += seconds_of(task->shuffle_write_ns);
        time->gc_s += seconds_of(task->gc_ns);
    }
    RowList rows = summary_rows(explanation, &explanation->whole, BY_OPERATOR);
    for (const Row *row = rows.items; times && row < rows.items + rows.count && row->cp > MIN_PART;
         row++)
        if (run->operators.items[row->id].nodes && times[row->id].work_s > 0)
            add_operator(&sums, &run->operators.items[row->id], times[row->id], row->cp);
    if (sums.rows.count)
        qsort(sums.rows.items, sums.rows.count, sizeof(PlanRow), compare_rows);
    for (size_t i = 0; i < MIN(sums.rows.count, MOST_ROWS); i++)
        ARRAY_PUSH(
            arena, explanation->plan_rows,
            (PlanRow){arena_copy(arena, slice_of(sums.rows.items[i].name)), sums.rows.items[i].cp});
    arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
}
