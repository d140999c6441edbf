/* Trace Event JSON: the events are read, a dialect interprets them, and the workers get names. */
#include "read/trace/dialect.h"

#include "base/units.h"
#include "read/trace/split.h"

/* The last takes any trace. */
static const TraceDialect *const dialects[] = {&tensorflow_dialect, &pytorch_dialect,
                                               &bazel_dialect, &plain_dialect};

/* "thread 7" for a number, while an id such as "worker:7f3a" speaks for itself. */
static const char *label_of(TraceEvents *events, uint32_t name, const char *kind, uint32_t id) {
    Slice text = trace_text(events, name == EMPTY_TEXT ? id : name);
    if (name != EMPTY_TEXT || strspn(text.bytes, "-0123456789") < text.length)
        return text.bytes;
    return text.length ? arena_printf(&events->arena, "%s %s", kind, text.bytes) : kind;
}

static const char *worker_name(TraceEvents *events, uint32_t id, bool has_many_processes,
                               bool is_alone_in_process) {
    const TraceThread *thread = &events->threads.items[id];
    const TraceProcess *process = trace_process_of(events, id);
    const char *own = label_of(events, thread->name, "thread", thread->tid);
    const char *outer = label_of(events, process->name, "process", process->pid);
    bool is_named = thread->name != EMPTY_TEXT, process_is_named = process->name != EMPTY_TEXT;
    if (is_alone_in_process && process_is_named && !is_named)
        return outer;
    if (!has_many_processes || (is_named && !process_is_named) || strcmp(own, outer) == 0)
        return own;
    return arena_printf(&events->arena, "%s/%s", outer, own);
}

/* The name that each used thread would like, as a text; NO_ID for the others. */
static uint32_t *propose_names(TraceEvents *events, const bool *is_used) {
    uint32_t *names = trace_new_ids(events, events->threads.count);
    size_t *thread_counts = ARENA_NEW(&events->arena, size_t, events->processes.count);
    if (events->arena.exhausted)
        return NULL;
    size_t process_count = 0;
    for (size_t i = 0; i < events->threads.count; i++)
        if (is_used[i])
            process_count += thread_counts[events->threads.items[i].process]++ == 0;
    for (uint32_t i = 0; i < events->threads.count; i++) {
        bool is_alone = thread_counts[events->threads.items[i].process] == 1;
        if (is_used[i])
            names[i] =
                trace_intern(events, slice_of(worker_name(events, i, process_count > 1, is_alone)));
    }
    return names;
}

static uint32_t add_worker(TraceEvents *events, uint32_t thread, const char *name, bool is_shared,
                           Error *error) {
    Trace *trace = events->job->trace;
    if (is_shared || names_find(&trace->workers, slice_of(name)) != NO_ID)
        name = arena_printf(&events->arena, "%s (%s/%s)", name,
                            trace_text(events, trace_process_of(events, thread)->pid).bytes,
                            trace_text(events, events->threads.items[thread].tid).bytes);
    while (names_find(&trace->workers, slice_of(name)) != NO_ID && !events->arena.exhausted)
        name = arena_printf(&events->arena, "%s #%u", name, thread);
    return trace_add_lane(&events->job->arena, trace, slice_of(name), error);
}

/* Makes a worker of each thread that is used, and fills `lanes`. */
static bool add_workers(TraceEvents *events, const bool *is_used, uint32_t *lanes, Error *error) {
    const uint32_t *names = propose_names(events, is_used);
    size_t *uses = ARENA_NEW(&events->arena, size_t, names_count(&events->texts));
    if (!names || !uses)
        return error_no_memory(error);
    for (size_t i = 0; i < events->threads.count; i++)
        if (is_used[i])
            uses[names[i]]++;
    for (uint32_t i = 0; i < events->threads.count; i++) {
        if (!is_used[i])
            continue;
        lanes[i] =
            add_worker(events, i, trace_text(events, names[i]).bytes, uses[names[i]] > 1, error);
        if (lanes[i] == NO_ID)
            return false;
    }
    return true;
}

static bool number_lanes(TraceEvents *events, Trace *trace, Error *error) {
    bool *is_used = ARENA_NEW(&events->arena, bool, events->threads.count);
    uint32_t *lanes = trace_new_ids(events, events->threads.count);
    if (!is_used || !lanes)
        return error_no_memory(error);
    Message *messages = trace->messages.items;
    for (size_t i = 0; i < trace->activities.count; i++)
        is_used[trace->activities.items[i].lane] = true;
    for (size_t i = 0; i < trace->messages.count; i++)
        is_used[messages[i].from_lane] = is_used[messages[i].to_lane] = true;
    if (!add_workers(events, is_used, lanes, error))
        return false;
    for (size_t i = 0; i < trace->activities.count; i++)
        trace->activities.items[i].lane = lanes[trace->activities.items[i].lane];
    for (size_t i = 0; i < trace->messages.count; i++) {
        messages[i].from_lane = lanes[messages[i].from_lane];
        messages[i].to_lane = lanes[messages[i].to_lane];
    }
    return true;
}

static bool number_operators(TraceEvents *events, Trace *trace, Error *error) {
    uint32_t *operators = trace_new_ids(events, names_count(&events->texts));
    if (!operators)
        return error_no_memory(error);
    for (size_t i = 0; i < trace->activities.count; i++) {
        uint32_t *op = &trace->activities.items[i].op;
        if (*op == NO_ID)
            continue;
        if (operators[*op] == NO_ID)
            operators[*op] =
                trace_operator(&events->job->arena, trace, trace_text(events, *op), error);
        if ((*op = operators[*op]) == NO_ID)
            return false;
    }
    return true;
}

static void warn_of_gaps(const TraceEvents *events, Job *job) {
    const Trace *trace = job->trace;
    bool has_dependencies = events->has_warned_of_dependencies;
    for (size_t i = 0; i < trace->messages.count && !has_dependencies; i++)
        has_dependencies = trace->messages.items[i].from_lane != trace->messages.items[i].to_lane;
    if (!has_dependencies && names_count(&trace->workers) > 1)
        warnings_add(&job->arena, &job->warnings,
                     "the trace carries no dependencies between its %s workers, so weir cannot "
                     "tell what waited for what: the path is that of the worker that ends last",
                     count_text((double)names_count(&trace->workers)).text);
    if (events->async_events)
        warnings_add(&job->arena, &job->warnings,
                     "left out %s async event%s: they occupy no thread",
                     count_text((double)events->async_events).text, plural(events->async_events));
}

static bool build_trace(TraceEvents *events, Job *job, Error *error) {
    if (!(job->trace = ARENA_NEW(&job->arena, Trace, 1)))
        return error_no_memory(error);
    const TraceDialect *const *dialect = dialects;
    while (!(*dialect)->recognise(events))
        dialect++;
    (*dialect)->interpret(events);
    if (events->arena.exhausted || job->arena.exhausted)
        return error_no_memory(error);
    if (!job->trace->activities.count)
        return error_set(error,
                         "%s: the trace has no activities: weir needs complete (\"ph\": \"X\") or "
                         "begin and end (\"B\", \"E\") events",
                         job->source);
    if (!number_lanes(events, job->trace, error) || !number_operators(events, job->trace, error))
        return error_prefix(error, "%s", job->source);
    warn_of_gaps(events, job);
    return !events->arena.exhausted || error_no_memory(error);
}

static bool read_trace(Source *source, const ReadOptions *options, Job *job, Error *error) {
    TraceEvents events = {.job = job};
    bool read = trace_events_read(source, options->threads, &events, error) &&
                build_trace(&events, job, error);
    arena_free(&events.arena);
    return read;
}

static bool sniff_trace(Slice head) {
    return trace_layout(head) != LAYOUT_NONE;
}

const Format trace_format = {.name = "trace", .sniff = sniff_trace, .read = read_trace};
