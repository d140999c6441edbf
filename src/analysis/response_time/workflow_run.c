#include "analysis/response_time/workflow_run.h"

#include "analysis/response_time/measured.h"

typedef struct {
    Arena *arena;
    const Flow *flow;
    const MeasuredRun *given;
    const MeasuredStep **steps; /* by operator */
    uint32_t *measured_before;  /* by operator: how many of those before it have a step */
    bool *is_opaque;            /* by step */
    MeasuredRun completed;
} Completion;

static void add_idle_steps(Completion *completion, uint32_t first, uint32_t end) {
    for (uint32_t op = first; op < end; op++)
        ARRAY_PUSH(completion->arena, completion->completed.steps,
                   (MeasuredStep){.name = completion->flow->operators.items[op].name});
}

/* Returns the first operator after the action's own that is left to be looked at. */
static uint32_t complete_action(Completion *completion, const FlowAction *action,
                                WorkflowGaps *gaps) {
    Arena *arena = completion->arena;
    const MeasuredStep *step = completion->steps[action->op];
    if (!step) {
        if (action->follows != NO_ID && completion->steps[action->follows])
            ARRAY_PUSH(arena, gaps->missing, action->op);
        else if (action->is_usual)
            ARRAY_PUSH(arena, gaps->skipped, action->op);
        add_idle_steps(completion, action->op, action->end_op);
        return action->end_op;
    }
    if (completion->measured_before[action->end_op] > completion->measured_before[action->op + 1])
        return action->op + 1;
    completion->is_opaque[step - completion->given->steps.items] = true;
    if (action->is_call)
        ARRAY_PUSH(arena, gaps->opaque, action->op);
    add_idle_steps(completion, action->op + 1, action->end_op);
    return action->end_op;
}

/* A name is longer than its caller's, so this ends. */
static bool is_covered(const Completion *completion, const MeasuredStep *step) {
    const MeasuredStep *steps = completion->given->steps.items;
    for (uint32_t caller = step->caller; caller; caller = steps[caller - 1].caller)
        if (completion->is_opaque[caller - 1])
            return true;
    return false;
}

static void complete(Completion *completion, WorkflowGaps *gaps) {
    const Flow *flow = completion->flow;
    for (size_t op = 0; op < flow->operators.count; op++)
        completion->measured_before[op + 1] =
            completion->measured_before[op] + (completion->steps[op] != NULL);
    for (uint32_t i = 0, next_op = 0; i < flow->actions.count; i++)
        if (flow->actions.items[i].op >= next_op)
            next_op = complete_action(completion, &flow->actions.items[i], gaps);
    for (size_t i = 0; i < completion->given->steps.count; i++) {
        MeasuredStep step = completion->given->steps.items[i];
        step.wait_s = completion->is_opaque[i] ? step.call_s : step.wait_s;
        if (!is_covered(completion, &step))
            ARRAY_PUSH(completion->arena, completion->completed.steps, step);
    }
}

bool workflow_run_complete(Arena *arena, const Flow *workflow, MeasuredRun *run,
                           WorkflowGaps *gaps) {
    Completion completion = {.arena = arena,
                             .flow = workflow,
                             .given = run,
                             .steps = measured_match(arena, workflow, run),
                             .measured_before =
                                 ARENA_NEW(arena, uint32_t, workflow->operators.count + 1),
                             .is_opaque = ARENA_NEW(arena, bool, run->steps.count)};
    *gaps = (WorkflowGaps){0};
    if (!completion.steps || !completion.measured_before || !completion.is_opaque)
        return false;
    complete(&completion, gaps);
    run->steps = completion.completed.steps;
    return !arena->exhausted;
}
