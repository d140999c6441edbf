/* The text logs of Kettle and Hop. A log may hold many runs, of which one is used. */
#include "engines/etl/log_line.h"
#include "engines/etl/totals.h"

#include "engines/etl/formats.h"
#include "engines/etl/workflow_log.h"
#include "io/text.h"

typedef struct {
    LogLine line;
    size_t number;
} StepLine;

typedef struct {
    Slice name;
    size_t first_step, step_count, line_number;
    bool has_start, is_starting, has_end, has_failed;
} LoggedRun;

typedef struct {
    Arena scratch;
    ARRAY(StepLine) steps;
    ARRAY(LoggedRun) runs; /* only the last can be without steps */
    ARRAY(size_t) broken_lines;
    Names step_names;
    IdMap runs_by_copy; /* the run in which a step's copy last reported */
    bool has_starts, has_ends;
} EtlLog;

static LoggedRun *begin_run(EtlLog *log, size_t line_number) {
    if (log->runs.count && !ARRAY_LAST(log->runs).step_count)
        log->runs.count--;
    LoggedRun run = {.first_step = log->steps.count, .line_number = line_number};
    return ARRAY_PUSH(&log->scratch, log->runs, run) ? &ARRAY_LAST(log->runs) : NULL;
}

/* Takes the flow's name off "flow - step". Either may itself hold " - ". */
static Slice take_flow_name(Slice *subject, Slice expected) {
    Slice rest = slice_after(*subject, expected.length);
    if (!expected.length || !slice_take(&rest, " - ") ||
        !slice_equals((Slice){subject->bytes, expected.length}, expected))
        return slice_take_until(subject, " - ");
    *subject = rest;
    return expected;
}

/* Where no line announces a run, it shows in a copy that reports again or in another flow's name.
 */
static void add_step(EtlLog *log, LogLine line, size_t number) {
    LoggedRun *run = &ARRAY_LAST(log->runs);
    Slice name = line.is_thread_name ? take_flow_name(&line.subject, run->name) : run->name;
    uint64_t copy = id_pair(names_intern(&log->scratch, &log->step_names, line.subject), line.copy);
    bool repeats = id_map_get(&log->runs_by_copy, copy) == log->runs.count - 1 &&
                   (line.copy != NO_ID || !run->has_start);
    bool is_of_another = run->name.length && !slice_equals(name, run->name);
    if ((repeats || is_of_another || run->has_end) && !(run = begin_run(log, number)))
        return;
    if (line.is_thread_name)
        run->name = name;
    id_map_put(&log->scratch, &log->runs_by_copy, copy, (uint32_t)log->runs.count - 1);
    run->step_count += ARRAY_PUSH(&log->scratch, log->steps, (StepLine){line, number});
}

static void add_line(EtlLog *log, LogLine line, size_t number) {
    LoggedRun *run = &ARRAY_LAST(log->runs);
    if (line.kind == LINE_COUNTERS) {
        add_step(log, line, number);
    } else if (line.kind == LINE_ERROR) {
        run->has_failed |= !run->has_end;
    } else if (line.kind == LINE_END && !run->has_end) {
        run->name = run->name.length ? run->name : line.subject;
        run->has_end = log->has_ends = true;
        run->is_starting = false;
    } else if (line.kind == LINE_RUNNING && run->is_starting &&
               slice_equals(run->name, line.subject)) {
        run->is_starting = false;
    } else if ((line.kind == LINE_START || line.kind == LINE_RUNNING) &&
               (run = begin_run(log, number))) {
        run->name = line.subject;
        run->is_starting = line.kind == LINE_START;
        run->has_start = log->has_starts = true;
    }
}

/* Mail and word processors turn a pasted line's spaces and hyphens into look-alikes. */
static LogLine parse_line(Arena *arena, Slice text) {
    LogLine line = log_line_parse(text);
    if (line.kind != LINE_FOREIGN || !(slice_find(text, "\u00A0") || slice_find(text, "\u2013")))
        return line;
    char *plain = ARENA_NEW(arena, char, text.length);
    size_t length = 0;
    while (plain && text.length) {
        if (slice_take(&text, "\u00A0")) {
            plain[length++] = ' ';
        } else if (slice_take(&text, "\u2013")) {
            plain[length++] = '-';
        } else {
            plain[length++] = text.bytes[0];
            text = slice_after(text, 1);
        }
    }
    return plain ? log_line_parse((Slice){plain, length}) : line;
}

static void scan(EtlLog *log, Slice text) {
    begin_run(log, 1);
    for (size_t number = 1; text.length && !log->scratch.exhausted; number++) {
        LogLine line = parse_line(&log->scratch, slice_take_until(&text, "\n"));
        if (line.kind == LINE_BROKEN_COUNTERS)
            ARRAY_PUSH(&log->scratch, log->broken_lines, number);
        add_line(log, line, number);
    }
    if (log->runs.count && !ARRAY_LAST(log->runs).step_count)
        log->runs.count--;
}

/* Kettle logs no end of a run, but a last run with fewer steps than its flow once had was cut. */
static bool is_cut_short(const EtlLog *log, const LoggedRun *run) {
    if (run->has_end || run != &ARRAY_LAST(log->runs))
        return false;
    for (const LoggedRun *earlier = log->runs.items; earlier < run; earlier++)
        if (slice_equals(earlier->name, run->name) && earlier->step_count > run->step_count)
            return true;
    return false;
}

static bool is_complete(const EtlLog *log, const LoggedRun *run) {
    return !run->has_failed && run->has_start == log->has_starts && run->has_end == log->has_ends &&
           !is_cut_short(log, run);
}

/* A line between two runs may be of either. */
static void warn_of_broken_line(const EtlLog *log, const LoggedRun *run, Job *job) {
    size_t after = run->has_start    ? run->line_number
                   : run->first_step ? log->steps.items[run->first_step - 1].number
                                     : 0;
    size_t before = run == &ARRAY_LAST(log->runs) ? SIZE_MAX : run[1].line_number;
    for (size_t i = 0; i < log->broken_lines.count; i++) {
        size_t number = log->broken_lines.items[i];
        if (number > after && number < before) {
            warnings_add_caveat(
                &job->arena, &job->warnings,
                "line %zu: left out a step whose counters are not six whole numbers", number);
            return;
        }
    }
}

static const LoggedRun *choose_run(const EtlLog *log, Job *job) {
    size_t count = log->runs.count, chosen = count;
    while (chosen > 0 && !is_complete(log, &log->runs.items[chosen - 1]))
        chosen--;
    const LoggedRun *run = &log->runs.items[(chosen ? chosen : count) - 1];
    const char *name = run->name.length ? arena_printf(&job->arena, "\"%.*s\" ",
                                                       (int)run->name.length, run->name.bytes)
                                        : "";
    if (count > 1)
        warnings_add(&job->arena, &job->warnings,
                     "the log holds %zu runs; the last %sone is used, %sfrom line %zu", count,
                     chosen ? "complete " : "", name, run->line_number);
    if (!chosen)
        warnings_add_caveat(&job->arena, &job->warnings, "%s, so its row counts may be incomplete",
                            run->has_failed ? "the run logged errors"
                                            : "the log lacks a part of the run");
    warn_of_broken_line(log, run, job);
    return run;
}

static bool add_up_run(const EtlLog *log, const LoggedRun *run, Job *job, Error *error) {
    StepTotals totals = {0};
    bool added = totals_begin(job, run->name, error);
    for (size_t i = 0; added && i < run->step_count; i++) {
        const StepLine *step = &log->steps.items[run->first_step + i];
        added =
            totals_add(&totals, job, step->line.subject, step->line.copy, step->line.rows, error) ||
            error_prefix(error, "%s:%zu", job->source, step->number);
    }
    arena_free(&totals.scratch);
    return added;
}

static bool read_text(EtlLog *log, Source *source, const char *workflow, Job *job, Error *error) {
    Slice bytes, text;
    if (!text_read_bytes(&log->scratch, source, 0, &bytes, error) ||
        !text_decode(&log->scratch, bytes, &text, error))
        return false;
    if (!text_is_unicode(bytes))
        warnings_add(&job->arena, &job->warnings, TEXT_GUESS_WARNING);
    if (workflow)
        return etl_read_workflow_log(text, workflow, job, error);
    scan(log, text);
    if (log->scratch.exhausted)
        return error_no_memory(error);
    if (!log->runs.count)
        return error_set(error,
                         "%s: has no line with a step's row counts, such as \"Finished processing "
                         "(I=0, O=0, R=5, W=5, U=0, E=0)\"; Kettle and Hop log them at level Basic",
                         job->source);
    return add_up_run(log, choose_run(log, job), job, error);
}

static bool read_log(Source *source, const ReadOptions *options, Job *job, Error *error) {
    EtlLog log = {0};
    bool read = read_text(&log, source, options->workflow, job, error);
    arena_free(&log.scratch);
    return read;
}

static bool sniff_log(Slice head) {
    while (head.length) {
        LogLine line = log_line_parse(slice_take_until(&head, "\n"));
        bool is_distinct = line.kind == LINE_COUNTERS || line.kind == LINE_START ||
                           line.kind == LINE_RUNNING ||
                           (line.kind == LINE_OTHER && !line.is_thread_name);
        if (is_distinct)
            return true;
    }
    return false;
}

const Format etl_log_format = {
    .name = "etl-log", .sniff = sniff_log, .signs = SIGNS_LOOSEST, .read = read_log};
