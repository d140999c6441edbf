/* An action lasts from the line that starts it to its workflow's next line on any action:
 *
 *   2024/05/07 01:00:00 - nightly - Starting action [stage]
 *   2024/05/07 01:12:40 - nightly - Starting action [facts]
 *
 * "Finished action" comes only when all that follows the action has ended too. No line tells when
 * one that was launched in parallel ends. */
#include "engines/etl/workflow_log.h"

#include "base/digits.h"
#include "base/limits.h"
#include "base/moment.h"
#include "engines/etl/totals.h"
#include "formats/workflow_runs.h"

#define STAMP "9999/99/99 99:99:99"

typedef enum {
    EVENT_BEGIN,
    EVENT_ACTION_START,
    EVENT_ACTION_END,
    EVENT_FORK,
    EVENT_END
} EventKind;

typedef struct {
    EventKind kind;
    Slice workflow, rest;
    double at_s;
} Event;

/* A workflow that is running. */
typedef struct {
    Slice name;
    size_t run;
    const char *action; /* that is running, or NULL */
    double start_s, action_start_s;
    bool forks;
} Frame;

typedef ARRAY(CalledRun) CalledRuns;

typedef struct {
    Arena scratch;
    Frame frames[LIMIT_CALL_DEPTH];
    size_t depth;
    CalledRuns runs, whole; /* the present outermost run with all it called; the best that ended */
    const char *wanted;
    size_t whole_count, whole_number;
    int best_rank;
    bool is_failing, has_failed, has_forked;
} WorkflowLog;

static bool parse_event(Slice line, Event *event) {
    static const struct {
        const char *text;
        EventKind kind;
    } messages[] = {{" - Starting action [", EVENT_ACTION_START},
                    {" - Starting entry [", EVENT_ACTION_START},
                    {" - Finished action [", EVENT_ACTION_END},
                    {" - Finished job entry [", EVENT_ACTION_END},
                    {" - Launched action [", EVENT_FORK},
                    {" - Launched job entry [", EVENT_FORK},
                    {" - Start of workflow execution", EVENT_BEGIN},
                    {" - Start of job execution", EVENT_BEGIN},
                    {" - Workflow execution finished", EVENT_END},
                    {" - Job execution finished", EVENT_END}};
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        const char *at = slice_find(line, messages[i].text);
        if (!at)
            continue;
        /* Servers and schedulers put their own stamp first. */
        for (size_t from = at - line.bytes; from-- > 0;) {
            Slice rest = slice_between(line.bytes + from, at);
            if (!starts_like(rest, STAMP))
                continue;
            Slice stamp = slice_take_until(&rest, " - ");
            *event = (Event){messages[i].kind, rest,
                             .rest = slice_after(line, at - line.bytes + strlen(messages[i].text))};
            return moment_parse(stamp, (Period){NAN, NAN}, &event->at_s, &(Error){0});
        }
    }
    return false;
}

static void end_action(WorkflowLog *log, Frame *frame, double at_s) {
    CalledRun *called = &log->runs.items[frame->run];
    if (frame->action && !frame->forks)
        ARRAY_PUSH(&log->scratch, called->actions,
                   (ActionRun){frame->action, 1, fmax(at_s - frame->action_start_s, 0)});
    frame->action = NULL;
    called->run.elapsed_s = fmax(at_s - frame->start_s, 0);
}

/* Of one that forks, only its caller's time is known. */
static void leave(WorkflowLog *log, double at_s) {
    Frame *frame = &log->frames[--log->depth];
    end_action(log, frame, at_s);
    for (size_t i = frame->run; frame->forks && i < log->runs.count; i++)
        log->runs.items[i].caller_id = 0;
}

static void enter(WorkflowLog *log, Event event) {
    const Frame *caller = log->depth ? &log->frames[log->depth - 1] : NULL;
    if (caller && (!caller->action || caller->forks || log->depth == LIMIT_CALL_DEPTH))
        return;
    CalledRun called = {.run = {.records = NAN, .is_of_workflow = true},
                        .id = (uint32_t)log->runs.count + 1,
                        .caller_id = caller ? (uint32_t)caller->run + 1 : 0,
                        .action = caller ? caller->action : NULL};
    if (ARRAY_PUSH(&log->scratch, log->runs, called))
        log->frames[log->depth++] =
            (Frame){event.workflow, log->runs.count - 1, .start_s = event.at_s};
}

static void end_outermost(WorkflowLog *log) {
    const Frame *frame = &log->frames[0];
    int rank = 2 * slice_is(frame->name, log->wanted) + !log->is_failing;
    log->whole_count++;
    if (rank < log->best_rank)
        return;
    log->best_rank = rank;
    log->runs.items[0].run.flow_name = arena_copy(&log->scratch, frame->name);
    log->has_forked = frame->forks;
    log->whole = log->runs;
    log->whole_number = log->whole_count;
    log->has_failed = log->is_failing;
}

/* Kettle logs neither the start nor the end of a job that another calls. */
static Frame *frame_of(WorkflowLog *log, Event event) {
    size_t depth = log->depth;
    while (depth && !slice_equals(log->frames[depth - 1].name, event.workflow))
        depth--;
    if (event.kind == EVENT_BEGIN && (depth == 1 || !log->depth)) {
        log->depth = depth = 0;
        log->runs = (CalledRuns){0};
        log->is_failing = false;
        enter(log, event);
    } else if (!depth && log->depth && event.kind <= EVENT_ACTION_START) {
        enter(log, event);
    }
    while (depth && log->depth > depth)
        leave(log, event.at_s);
    Frame *top = log->depth ? &log->frames[log->depth - 1] : NULL;
    return top && slice_equals(top->name, event.workflow) ? top : NULL;
}

static void add_event(WorkflowLog *log, Event event) {
    Frame *frame = frame_of(log, event);
    if (!frame)
        return;
    frame->forks |= event.kind == EVENT_FORK;
    end_action(log, frame, event.at_s);
    if (event.kind == EVENT_ACTION_START && slice_take_end(&event.rest, "]")) {
        frame->action = arena_copy(&log->scratch, event.rest);
        frame->action_start_s = event.at_s;
    } else if (event.kind == EVENT_ACTION_END && log->depth == 1) {
        log->is_failing = slice_ends_with(event.rest, "(result=[false])");
    } else if (event.kind == EVENT_END) {
        leave(log, event.at_s);
        if (!log->depth)
            end_outermost(log);
    }
}

static bool add_run(WorkflowLog *log, Job *job, Error *error) {
    const double min_elapsed_s = 20;
    if (!log->whole.count)
        return error_set(error,
                         "%s: holds no workflow from \"Start of workflow execution\" (or job) to "
                         "its end; weir needs the log in English, at level Basic",
                         job->source);
    if (log->has_forked)
        return error_set(error,
                         "%s: the workflow launches actions in parallel, and a log does not tell "
                         "when those end; measure a run with \"weir-measure -o run.json COMMAND\"",
                         job->source);
    MeasuredRun *run = &log->whole.items[0].run;
    if (!totals_begin(job, slice_of(run->flow_name), error))
        return false;
    if (!workflow_runs_gather(&job->arena, log->whole.items, log->whole.count, error))
        return error_prefix(error, "%s", job->source);
    run->flow_name = job->flow->name;
    if (log->whole_count > 1)
        warnings_add(&job->arena, &job->warnings,
                     "the log holds %zu whole runs; number %zu is used", log->whole_count,
                     log->whole_number);
    if (log->has_failed)
        warnings_add_caveat(&job->arena, &job->warnings,
                            "the logged run failed, so it may have left work undone");
    if (run->elapsed_s < min_elapsed_s)
        warnings_add_caveat(&job->arena, &job->warnings,
                            "the log's times are to the second, and the run took only %.0f s",
                            run->elapsed_s);
    return ARRAY_PUSH(&job->arena, job->flow->runs, *run) || error_no_memory(error);
}

bool etl_read_workflow_log(Slice text, const char *name, Job *job, Error *error) {
    WorkflowLog log = {.wanted = name};
    while (text.length && !log.scratch.exhausted) {
        Event event;
        if (parse_event(slice_trim(slice_take_until(&text, "\n")), &event))
            add_event(&log, event);
    }
    bool read = log.scratch.exhausted ? error_no_memory(error) : add_run(&log, job, error);
    arena_free(&log.scratch);
    return read;
}
