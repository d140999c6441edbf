#include "formats/workflow_runs.h"

#include "base/limits.h"
#include "base/names.h"

typedef struct {
    Arena scratch, *arena;
    CalledRun *runs;
    IdMap runs_by_id;
    Names *names;       /* for each run, of its steps */
    Names action_names; /* of all runs */
    IdMap repeated;     /* a run and the name of an action that ran more than once in it */
    size_t steps_in_all;
} Gatherer;

void measured_step_add(MeasuredStep *sum, const MeasuredStep *part) {
    sum->cpu_s += part->cpu_s;
    sum->wait_s += part->wait_s;
    sum->warm_up_cpu_s += part->warm_up_cpu_s;
    sum->warm_up_wait_s += part->warm_up_wait_s;
    sum->closing_cpu_s += part->closing_cpu_s;
    sum->blocked_s += part->blocked_s;
    sum->call_s += part->call_s;
    sum->rows.read += part->rows.read;
    sum->rows.written += part->rows.written;
    sum->rows.input += part->rows.input;
    sum->rows.output += part->rows.output;
}

/* Adds `part` to the step of that name in a workflow's run. Returns its number, plus 1. */
static uint32_t add_to(Gatherer *gatherer, uint32_t workflow, const char *name, MeasuredStep part) {
    MeasuredRun *run = &gatherer->runs[workflow].run;
    uint32_t id = names_intern(&gatherer->scratch, &gatherer->names[workflow], slice_of(name));
    if (id == run->steps.count) {
        gatherer->steps_in_all++;
        ARRAY_PUSH(gatherer->arena, run->steps,
                   (MeasuredStep){.name = arena_copy(gatherer->arena, slice_of(name))});
    }
    if (id >= run->steps.count)
        return 0;
    MeasuredStep *step = &run->steps.items[id];
    measured_step_add(step, &part);
    step->copies = MAX(step->copies, part.copies);
    step->caller = MAX(step->caller, part.caller);
    step->top_read += part.top_read;
    step->buffer_records = fmax(step->buffer_records, part.buffer_records);
    return id + 1;
}

static uint64_t action_key(Gatherer *gatherer, uint32_t workflow, const char *action) {
    return id_pair(workflow,
                   names_intern(&gatherer->scratch, &gatherer->action_names, slice_of(action)));
}

/* A flow that runs once for each row is mostly starting and stopping. That is no step's cost, so it
 * is left to the action. */
static double accounted_s(Gatherer *gatherer, const CalledRun *called, uint32_t caller) {
    const MeasuredRun *run = &called->run;
    if (run->is_of_workflow ||
        id_map_get(&gatherer->repeated, action_key(gatherer, caller, called->action)) == NO_ID)
        return run->elapsed_s;
    double cpu_s = 0, busiest_s = 0;
    for (const MeasuredStep *step = run->steps.items; step < run->steps.items + run->steps.count;
         step++) {
        cpu_s += step->cpu_s;
        busiest_s = fmax(busiest_s, (step->cpu_s + step->wait_s) / step->copies);
    }
    return fmin(run->elapsed_s, fmax(cpu_s / run->cores, busiest_s));
}

/* `path` leads from the workflow to the action that called; it is NULL for the run itself. */
static void add_run(Gatherer *gatherer, uint32_t workflow, const CalledRun *called,
                    const char *path, double own_s) {
    Arena *scratch = &gatherer->scratch;
    uint32_t caller = path ? add_to(gatherer, workflow, path, (MeasuredStep){.wait_s = -own_s}) : 0;
    const char *prefix = path ? arena_printf(scratch, "%s/", path) : "";
    for (size_t i = 0; i < called->actions.count; i++) {
        ActionRun action = called->actions.items[i];
        add_to(gatherer, workflow, arena_printf(scratch, "%s%s", prefix, action.name),
               (MeasuredStep){.copies = 1,
                              .wait_s = action.elapsed_s,
                              .call_s = action.elapsed_s,
                              .caller = caller});
    }
    for (size_t i = 0; !called->run.is_of_workflow && i < called->run.steps.count; i++) {
        MeasuredStep step = called->run.steps.items[i];
        step.caller = caller;
        add_to(gatherer, workflow, arena_printf(scratch, "%s%s", prefix, step.name), step);
    }
}

static bool add_to_callers(Gatherer *gatherer, const CalledRun *called, Error *error) {
    uint32_t workflow = id_map_get(&gatherer->runs_by_id, called->caller_id);
    double own_s = workflow == NO_ID ? 0 : accounted_s(gatherer, called, workflow);
    const char *path = called->action;
    for (int depth = 0; workflow != NO_ID; depth++) {
        if (depth == LIMIT_CALL_DEPTH)
            return error_set(error, "its workflows call each other deeper than the limit of %d",
                             LIMIT_CALL_DEPTH);
        add_run(gatherer, workflow, called, path, own_s);
        if (gatherer->steps_in_all > LIMIT_OPERATORS)
            return error_set(error, "its workflows have more steps than the limit of %d",
                             LIMIT_OPERATORS);
        const CalledRun *caller = &gatherer->runs[workflow];
        workflow = id_map_get(&gatherer->runs_by_id, caller->caller_id);
        if (workflow != NO_ID)
            path = arena_printf(&gatherer->scratch, "%s/%s", caller->action, path);
    }
    return true;
}

static void add_own_actions(Gatherer *gatherer, uint32_t id) {
    const CalledRun *workflow = &gatherer->runs[id];
    if (workflow->id)
        id_map_put(&gatherer->scratch, &gatherer->runs_by_id, workflow->id, id);
    add_run(gatherer, id, workflow, NULL, 0);
    for (size_t i = 0; i < workflow->actions.count; i++)
        if (workflow->actions.items[i].count > 1)
            id_map_put(&gatherer->scratch, &gatherer->repeated,
                       action_key(gatherer, id, workflow->actions.items[i].name), 0);
}

bool workflow_runs_gather(Arena *arena, CalledRun *runs, size_t count, Error *error) {
    Gatherer gatherer = {.arena = arena, .runs = runs};
    gatherer.names = ARENA_NEW(&gatherer.scratch, Names, count);
    bool gathered = gatherer.names != NULL;
    for (uint32_t i = 0; gathered && i < count; i++)
        if (runs[i].run.is_of_workflow)
            add_own_actions(&gatherer, i);
    for (size_t i = 0; gathered && i < count; i++)
        gathered = add_to_callers(&gatherer, &runs[i], error);
    /* An action need not wait for what it calls. */
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < runs[i].run.steps.count; k++)
            runs[i].run.steps.items[k].wait_s = fmax(runs[i].run.steps.items[k].wait_s, 0);
    if (gatherer.scratch.exhausted)
        gathered = error_no_memory(error);
    arena_free(&gatherer.scratch);
    return gathered;
}
