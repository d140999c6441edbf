/* What adapters/steps writes: the cost of each step copy in real runs. */
#include "base/names.h"
#include "formats/document.h"
#include "formats/format.h"
#include "formats/workflow_runs.h"

typedef struct {
    const YamlNode *checked, *runs;
} MeasuredRunsMap;

typedef struct {
    CalledRun called;
    const YamlNode *engine, *steps, *actions;
    double jvm_cpu_s, buffer_records;
} RunMap;

typedef struct {
    MeasuredStep step;
    double copy;
} CopyMap;

static const DocumentKey top_keys[] = {REQUIRED_KEY("format", VALUE_ANY, MeasuredRunsMap, checked),
                                       REQUIRED_KEY("version", VALUE_ANY, MeasuredRunsMap, checked),
                                       REQUIRED_KEY("runs", VALUE_LIST, MeasuredRunsMap, runs),
                                       {0}};
static const DocumentKey run_keys[] = {
    OPTIONAL_KEY("flow", VALUE_TEXT, RunMap, called.run.flow_name),
    OPTIONAL_KEY("engine", VALUE_ANY, RunMap, engine),
    REQUIRED_KEY("cores", VALUE_WHOLE, RunMap, called.run.cores),
    REQUIRED_KEY("elapsed_s", VALUE_NUMBER, RunMap, called.run.elapsed_s),
    OPTIONAL_KEY("records", VALUE_NUMBER, RunMap, called.run.records),
    OPTIONAL_KEY("finished", VALUE_BOOLEAN, RunMap, called.has_finished),
    OPTIONAL_KEY("steps", VALUE_LIST, RunMap, steps),
    OPTIONAL_KEY("jvm_cpu_s", VALUE_NUMBER, RunMap, jvm_cpu_s),
    OPTIONAL_KEY("compile_s", VALUE_NUMBER, RunMap, called.run.compile_s),
    OPTIONAL_KEY("gc_s", VALUE_NUMBER, RunMap, called.run.gc_s),
    OPTIONAL_KEY("buffer", VALUE_NUMBER, RunMap, buffer_records),
    OPTIONAL_KEY("id", VALUE_WHOLE, RunMap, called.id),
    OPTIONAL_KEY("actions", VALUE_LIST, RunMap, actions),
    OPTIONAL_KEY("caller", VALUE_WHOLE, RunMap, called.caller_id),
    OPTIONAL_KEY("action", VALUE_TEXT, RunMap, called.action),
    {0}};
static const DocumentKey action_keys[] = {
    REQUIRED_KEY("name", VALUE_TEXT, ActionRun, name),
    OPTIONAL_KEY("count", VALUE_NUMBER, ActionRun, count),
    REQUIRED_KEY("elapsed_s", VALUE_NUMBER, ActionRun, elapsed_s),
    {0}};
static const DocumentKey copy_keys[] = {
    REQUIRED_KEY("name", VALUE_TEXT, CopyMap, step.name),
    OPTIONAL_KEY("copy", VALUE_NUMBER, CopyMap, copy),
    REQUIRED_KEY("cpu_s", VALUE_NUMBER, CopyMap, step.cpu_s),
    OPTIONAL_KEY("wait_s", VALUE_NUMBER, CopyMap, step.wait_s),
    REQUIRED_KEY("read", VALUE_NUMBER, CopyMap, step.rows.read),
    REQUIRED_KEY("written", VALUE_NUMBER, CopyMap, step.rows.written),
    OPTIONAL_KEY("input", VALUE_NUMBER, CopyMap, step.rows.input),
    OPTIONAL_KEY("output", VALUE_NUMBER, CopyMap, step.rows.output),
    OPTIONAL_KEY("blocked_s", VALUE_NUMBER, CopyMap, step.blocked_s),
    OPTIONAL_KEY("warm_up_cpu_s", VALUE_NUMBER, CopyMap, step.warm_up_cpu_s),
    OPTIONAL_KEY("warm_up_wait_s", VALUE_NUMBER, CopyMap, step.warm_up_wait_s),
    OPTIONAL_KEY("closing_cpu_s", VALUE_NUMBER, CopyMap, step.closing_cpu_s),
    {0}};

static bool sniff(Slice head) {
    return slice_starts_with(slice_trim(head), "{") && slice_find(head, "\"weir-measured-runs\"");
}

static bool read_steps(Document *document, RunMap *of) {
    MeasuredRun *run = &of->called.run;
    Names names = {0};
    for (size_t i = 0; of->steps && i < list_length(of->steps); i++) {
        CopyMap map = {.step = {.copies = 1, .buffer_records = of->buffer_records}};
        if (!document_read_map(document, of->steps->children.items[i], "a step", copy_keys, &map))
            return false;
        map.step.top_read = map.step.rows.read;
        uint32_t id = names_intern(&document->scratch, &names, slice_of(map.step.name));
        if (id < run->steps.count) {
            MeasuredStep *step = &run->steps.items[id];
            measured_step_add(step, &map.step);
            step->copies++;
            step->top_read = fmax(step->top_read, map.step.top_read);
        } else if (id == NO_ID || !ARRAY_PUSH(document->arena, run->steps, map.step)) {
            return error_no_memory(document->error);
        }
    }
    return true;
}

static bool read_run(Document *document, const YamlNode *node, RunMap *map) {
    *map = (RunMap){.called = {.run.records = NAN, .has_finished = true}};
    if (!document_read_map(document, node, "a run", run_keys, map))
        return false;
    if (map->steps && map->actions)
        return document_fail(document, node, "a run has steps or actions, not both");
    if (!map->called.caller_id != !map->called.action)
        return document_fail(document, node, "a run has both caller and action, or neither");
    map->called.run.is_of_workflow = map->actions != NULL;
    for (size_t i = 0; map->actions && i < list_length(map->actions); i++) {
        ActionRun action = {.count = 1};
        if (!document_read_map(document, map->actions->children.items[i], "an action", action_keys,
                               &action))
            return false;
        ARRAY_PUSH(&document->scratch, map->called.actions, action);
    }
    return read_steps(document, map);
}

/* The JVM times its compiler by the wall clock, which on a busy machine is far too long. */
static void bound_compiling(MeasuredRun *run, double jvm_cpu_s) {
    double spare_s = jvm_cpu_s;
    for (size_t i = 0; i < run->steps.count; i++)
        spare_s -= run->steps.items[i].cpu_s;
    if (jvm_cpu_s > 0)
        run->compile_s = CLAMP(spare_s, 0, run->compile_s);
}

static bool read_list(Document *document, const YamlNode *list, MeasuredRuns *runs) {
    size_t count = list_length(list);
    CalledRun *called = ARENA_NEW(&document->scratch, CalledRun, count);
    double *jvm_cpu_s = ARENA_NEW(&document->scratch, double, count);
    if (!called || !jvm_cpu_s)
        return error_no_memory(document->error);
    for (size_t i = 0; i < count; i++) {
        RunMap map;
        if (!read_run(document, list->children.items[i], &map))
            return false;
        called[i] = map.called;
        jvm_cpu_s[i] = map.jvm_cpu_s;
    }
    if (!workflow_runs_gather(document->arena, called, count, document->error))
        return error_prefix(document->error, "%s", document->name);
    for (size_t i = 0; i < count; i++) {
        bound_compiling(&called[i].run, jvm_cpu_s[i]);
        if (called[i].has_finished)
            ARRAY_PUSH(document->arena, *runs, called[i].run);
    }
    return !(document->arena->exhausted || document->scratch.exhausted) ||
           error_no_memory(document->error);
}

/* So that `weir show` lists what the last run measured. */
static bool add_operators(Job *job, const MeasuredRun *run, Error *error) {
    for (size_t i = 0; i < run->steps.count; i++) {
        const MeasuredStep *step = &run->steps.items[i];
        FlowOperator *op = flow_add_operator(&job->arena, job->flow, slice_of(step->name), error);
        if (!op)
            return error_prefix(error, "%s", job->source);
        op->parallelism = step->copies;
        op->rows = step->rows;
    }
    return true;
}

static bool read_document(Document *document, Job *job) {
    MeasuredRunsMap top = {0};
    if (!document_read_map(document, document->root, "a file of measured runs", top_keys, &top))
        return false;
    MeasuredRuns *runs = &job->flow->runs;
    if (!read_list(document, top.runs, runs))
        return false;
    if (!runs->count)
        return document_fail(document, top.runs, "holds no run that finished without errors");
    if (runs->count < list_length(top.runs))
        warnings_add(&job->arena, &job->warnings,
                     "%s: %zu of its runs failed or were stopped, and are left out", job->source,
                     list_length(top.runs) - runs->count);
    job->flow->name = ARRAY_LAST(*runs).flow_name;
    job->flow->is_record_of_runs = true;
    return add_operators(job, &ARRAY_LAST(*runs), document->error);
}

static bool read_runs(Source *source, const ReadOptions *options, Job *job, Error *error) {
    (void)options;
    job->flow = ARENA_NEW(&job->arena, Flow, 1);
    if (!job->flow)
        return error_no_memory(error);
    Document document;
    bool read =
        document_open(&document, &job->arena, source, error) && read_document(&document, job);
    arena_free(&document.scratch);
    return read;
}

const Format measured_run_format = {.name = "measured-runs", .sniff = sniff, .read = read_runs};
