/* Reads the logs of a folder side by side, and keeps only a row of each. */

#include "app/run/survey.h"

#include "app/job.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/moment.h"
#include "base/pipeline.h"
#include "engines/read.h"
#include "engines/spark/applications.h"
#include "engines/spark/formats.h"
#include "io/stamp.h"
#include "report/run/survey.h"

#include <stdlib.h>

enum {
    LARGE_LOG_BYTES = 16 << 20, /* is worth several threads of its own */
    FEWEST_DOWNLOADS = 4,       /* at a time: they mostly wait */
    MAX_LOGS_AT_ONCE = 8,
    MAX_FAILURES_TOLD = 20,
    CLOCK_SLACK_S = 600, /* between a cluster and its store */
    RETRY_AFTER_S = 300  /* its cause may have been the network's */
};

typedef struct {
    Answer *answer;
    Survey *survey;
    IdMap rows_by_key;           /* until the rows are sorted */
    const SurveyMemory *earlier; /* these two are NULL if nothing is remembered */
    SurveyMemory *memory;
    const Options *options;
    double since_s;
    bool keeps_jobs; /* in the answer, in place of rows */
    const Source *folder;
    const LogEntry *next, *end;
    double done_bytes, total_bytes;
} SurveyWalk;

/* What came of one log. */
typedef struct KnownLog {
    LogOutcome outcome;
    SurveyRow row;
    const char *error;
    double end_s, read_s; /* since 1970 */
} KnownLog;

/* One log, from being read to being a row. */
typedef struct {
    const LogEntry *entry;
    Job job;
    KnownLog log;
    bool is_recalled;
    Error error;
} Visit;

/* What one application attempt is known by. Ids repeat from cluster to cluster, and some logs have
 * none. */
static uint64_t attempt_key(const Run *run) {
    int64_t start_ns = run->application_start_ns ? run->application_start_ns : run->start_ns;
    uint64_t key = digest_number(0, seconds_of(start_ns));
    return digest_text(digest_text(digest_text(key, run->id), run->attempt), run->name);
}

static LogOutcome measure_visit(const SurveyWalk *walk, Visit *visit) {
    Job *job = &visit->job;
    SurveyRow *row = &visit->log.row;
    visit->log.end_s = seconds_of(job->run->end_ns + run_shutdown_ns(job->run));
    if (visit->log.end_s < walk->since_s)
        return LOG_DOES_NOT_MATCH;
    if (!walk->keeps_jobs && !run_usage_measure(&job->arena, job, walk->options->price, &row->usage,
                                                &job->warnings, &visit->error))
        return LOG_FAILED;
    row->warnings = job->warnings;
    row->task_count = job->run->tasks.count;
    row->key = attempt_key(job->run);
    return LOG_READ;
}

/* Of two logs of one attempt. */
static bool is_fuller(const SurveyRow *row, const SurveyRow *other) {
    int order = COMPARE(row->task_count, other->task_count);
    order = order ? order : COMPARE(row->usage.has_finished, other->usage.has_finished);
    order = order ? order : COMPARE(row->usage.held.duration_s, other->usage.held.duration_s);
    return order ? order > 0 : strcmp(row->id, other->id) < 0;
}

static void keep_row(SurveyWalk *walk, const SurveyRow *row) {
    Survey *content = walk->survey;
    uint32_t place = id_map_get(&walk->rows_by_key, row->key);
    if (place == NO_ID) {
        place = (uint32_t)content->rows.count;
        if (ARRAY_PUSH(&walk->answer->arena, content->rows, *row))
            id_map_put(&walk->answer->arena, &walk->rows_by_key, row->key, place);
        return;
    }
    content->duplicates++;
    if (is_fuller(row, &content->rows.items[place]))
        content->rows.items[place] = *row;
}

/* Takes the job over, unless a fuller log of its attempt has been kept. */
static void keep_job(SurveyWalk *walk, Job *job, uint64_t key) {
    Answer *answer = walk->answer;
    Arena *arena = &answer->arena;
    uint32_t place = id_map_get(&walk->rows_by_key, key);
    Job *kept = place == NO_ID ? calloc(1, sizeof *kept) : answer->jobs.items[place];
    if (!kept || (place == NO_ID && !ARRAY_PUSH(arena, answer->jobs, kept))) {
        arena->exhausted = true;
        free(kept);
        return;
    }
    if (place == NO_ID)
        id_map_put(arena, &walk->rows_by_key, key, (uint32_t)answer->jobs.count - 1);
    if (!kept->run || job->run->tasks.count > kept->run->tasks.count) {
        arena_free(&kept->arena);
        *kept = *job;
        job->arena = (Arena){0};
    }
}

static void keep_log(SurveyWalk *walk, const KnownLog *found, const char *id, const char *source) {
    Arena *arena = &walk->answer->arena;
    Survey *content = walk->survey;
    SurveyMemory *memory = walk->memory;
    KnownLog log = *found;
    log.row.id = id;
    log.row.source = source;
    content->other_files += log.outcome == LOG_IS_NONE;
    content->filtered += log.outcome == LOG_DOES_NOT_MATCH;
    if (log.outcome == LOG_FAILED) {
        log.error = arena_copy(arena, slice_of(log.error));
        ARRAY_PUSH(arena, content->failures, (SurveyFailure){id, source, log.error});
    } else if (log.outcome == LOG_READ) {
        log.row.usage = run_usage_copy(arena, &log.row.usage);
        log.row.warnings = (Warnings){0};
        warnings_copy(arena, &log.row.warnings, &found->row.warnings);
        keep_row(walk, &log.row);
    }
    if (memory && ARRAY_PUSH(arena, memory->logs, log) && log.row.stamp != NO_STAMP)
        id_map_put(arena, &memory->logs_by_stamp, log.row.stamp, (uint32_t)memory->logs.count - 1);
}

/* What came of these very files before, if that still holds; else NULL. */
static const KnownLog *recall(const SurveyWalk *walk, uint64_t stamp) {
    uint32_t at = walk->earlier ? id_map_get(&walk->earlier->logs_by_stamp, stamp) : NO_ID;
    const KnownLog *log = at == NO_ID ? NULL : &walk->earlier->logs.items[at];
    bool is_outdated = log && (log->outcome == LOG_FAILED
                                   ? clock_wall_s() - log->read_s > RETRY_AFTER_S
                                   : log->outcome == LOG_READ && log->end_s < walk->since_s);
    return is_outdated ? NULL : log;
}

static FillResult take_entry(void *context, void *batch, Error *error) {
    SurveyWalk *walk = context;
    if (!is_still_wanted(&walk->options->read.cancel, error))
        return FILL_FAILED;
    if (walk->next == walk->end)
        return FILL_END;
    ((Visit *)batch)->entry = walk->next++;
    return FILL_MORE;
}

static void visit_entry(const void *context, void *batch) {
    const SurveyWalk *walk = context;
    Visit *visit = batch;
    const LogEntry *entry = visit->entry;
    uint64_t stamp = stamp_of_parts(walk->folder, entry->parts.items, entry->parts.count);
    const KnownLog *known = recall(walk, stamp);
    visit->job = (Job){0};
    visit->log = known ? *known
                       : (KnownLog){LOG_DOES_NOT_MATCH, .row.stamp = stamp,
                                    .error = visit->error.message, .read_s = clock_wall_s()};
    visit->is_recalled = known != NULL;
    /* A log that was last written before then holds nothing later. */
    if (known || entry->modified_s + CLOCK_SLACK_S < walk->since_s)
        return;
    ReadOptions read = walk->options->read;
    read.threads = entry->stored_bytes < LARGE_LOG_BYTES ? 1 : read.threads;
    visit->log.outcome = spark_read_entry(walk->folder, entry, walk->options->match, &read,
                                          &visit->job, &visit->error);
    if (visit->log.outcome == LOG_READ)
        visit->log.outcome = measure_visit(walk, visit);
}

static bool commit_entry(void *context, void *batch, Error *error) {
    SurveyWalk *walk = context;
    Visit *visit = batch;
    Arena *arena = &walk->answer->arena;
    const char *path = visit->entry->path, *folder = source_name(walk->folder);
    const char *source = arena_printf(arena, "%s%s%s", folder, *path ? "/" : "", path);
    if (walk->keeps_jobs && visit->log.outcome == LOG_READ)
        keep_job(walk, &visit->job, visit->log.row.key);
    else
        keep_log(walk, &visit->log, *path ? source + strlen(folder) + 1 : ".", source);
    if (walk->memory)
        walk->memory->logs_read += !visit->is_recalled;
    arena_free(&visit->job.arena);
    const ReadOptions *read = &walk->options->read;
    walk->done_bytes += visit->entry->stored_bytes;
    if (read->progress)
        read->progress(read->progress_context, walk->done_bytes, walk->total_bytes);
    return !arena->exhausted || error_no_memory(error);
}

static int compare_sizes(const void *first, const void *second) {
    const LogEntry *a = first, *b = second;
    return COMPARE(b->stored_bytes, a->stored_bytes);
}

/* Rows are kept in turn, so a thread waits least if its neighbours' logs are of like size. */
static bool walk_folder(SurveyWalk *walk, Error *error) {
    Arena scratch = {0};
    LogEntries entries = {0};
    unsigned threads = walk->options->read.threads;
    if (!threads)
        threads = CLAMP(machine_cores(), source_is_in_bucket(walk->folder) ? FEWEST_DOWNLOADS : 1U,
                        MAX_LOGS_AT_ONCE);
    Visit *visits = ARENA_NEW(&scratch, Visit, threads);
    bool walked = spark_list_logs(&scratch, walk->folder, &entries) || error_no_memory(error);
    if (walked && entries.count) {
        qsort(entries.items, entries.count, sizeof *entries.items, compare_sizes);
        walk->next = entries.items;
        walk->end = entries.items + entries.count;
        for (size_t i = 0; i < entries.count; i++)
            walk->total_bytes += entries.items[i].stored_bytes;
        walked = pipeline_run(&(Pipeline){walk, take_entry, visit_entry, commit_entry}, visits,
                              sizeof *visits, threads, error);
    }
    arena_free(&scratch);
    return walked;
}

static bool visit_only_job(SurveyWalk *walk, Job *job, Error *error) {
    if (!job->run)
        return error_usage(
            error,
            "%s: a table of applications takes Spark logs, not the %s format; leave out "
            "--since, --match, --price and --csv",
            job->source, job->format);
    Visit visit = {.job = *job};
    visit.log = (KnownLog){LOG_DOES_NOT_MATCH, .error = visit.error.message};
    const char *source = arena_copy(&walk->answer->arena, slice_of(job->source));
    const char *slash = strrchr(source, '/'), *id = slash ? slash + 1 : source;
    if (spark_matches(walk->options->match, job->run, id))
        visit.log.outcome = measure_visit(walk, &visit);
    keep_log(walk, &visit.log, id, source);
    *job = visit.job;
    return true;
}

/* Jobs by what all their runs would save, and each one's runs from the latest. */
static int compare_rows(const void *first, const void *second) {
    const SurveyRow *a = first, *b = second;
    int order = isnan(a->job.saved_cost) ? 0 : COMPARE(b->job.saved_cost, a->job.saved_cost);
    order = order ? order : COMPARE(b->job.saved_core_hours, a->job.saved_core_hours);
    order = order ? order : COMPARE(b->job.wasted_core_hours, a->job.wasted_core_hours);
    order = order ? order : job_name_compare(a->usage.name, b->usage.name);
    order = order ? order : COMPARE(b->usage.start_s, a->usage.start_s);
    return order ? order : strcmp(a->id, b->id);
}

/* Every interactive session has the same name. */
static bool is_same_job(const SurveyRow *first, const SurveyRow *second) {
    Slice name = slice_of(first->usage.name);
    return name.length && !slice_ends_with(name, "shell") && !slice_ends_with(name, "Shell") &&
           job_name_compare(first->usage.name, second->usage.name) == 0;
}

static void rank_rows(SurveyRow *rows, size_t count) {
    qsort(rows, count, sizeof *rows, compare_rows);
    for (size_t first = 0, end = 0; first < count; first = end) {
        JobTotals job = {0};
        for (; end < count && (end == first || is_same_job(&rows[first], &rows[end])); end++)
            job_totals_add(&job, &rows[end].usage);
        for (size_t i = first; i < end; i++)
            rows[i].job = job;
    }
    qsort(rows, count, sizeof *rows, compare_rows);
}

static int compare_failures(const void *first, const void *second) {
    return strcmp(((const SurveyFailure *)first)->id, ((const SurveyFailure *)second)->id);
}

static bool conclude(Answer *answer, Survey *content, const char *name, Error *error) {
    size_t failed = content->failures.count;
    if (content->rows.count)
        rank_rows(content->rows.items, content->rows.count);
    if (failed)
        qsort(content->failures.items, failed, sizeof(SurveyFailure), compare_failures);
    if (!content->rows.count && !answer->jobs.count && !content->filtered)
        return failed ? error_set(error, "no log could be read (of %zu): %s", failed,
                                  content->failures.items[0].error)
                      : error_set(error, "%s: holds no Spark event log", name);
    for (size_t i = 0; i < MIN(failed, MAX_FAILURES_TOLD); i++)
        warnings_add(&answer->arena, &answer->warnings, "left out %s",
                     content->failures.items[i].error);
    if (failed > MAX_FAILURES_TOLD)
        warnings_add(&answer->arena, &answer->warnings,
                     "left out %zu more that cannot be read; --json lists them",
                     failed - MAX_FAILURES_TOLD);
    return true;
}

static const char *flag_for_one_application(const Options *options) {
    const ReadOptions *read = &options->read;
    return options->by             ? "by"
           : options->window_s > 0 ? "window"
           : options->trace_path   ? "trace-out"
           : read->query           ? "query"
           : read->job_group       ? "job-group"
           : read->from            ? "from"
           : read->steps           ? "step"
           : read->to              ? "to"
                                   : NULL;
}

/* Of the folder, or if that is NULL of the job. */
static Answer *make_survey(const Source *folder, Job *job, SurveyWalk walk, Error *error) {
    const Options *options = walk.options;
    const char *name = folder ? source_name(folder) : job->source;
    const char *flag = options->takes_latest ? NULL : flag_for_one_application(options);
    if (flag) {
        error_usage(error, "%s: --%s is for one application, not for a table of them", name, flag);
        return NULL;
    }
    Answer *answer = walk.answer = answer_new(NULL, error);
    if (!answer || !(walk.survey = ANSWER_CONTENT(answer, Survey, survey)))
        return answer_finish(answer, false, error);
    walk.folder = folder;
    walk.survey->has_price = options->price.per_hour > 0;
    Usage usage = {name, READING | EXPLAINING | FOLLOWING, READ_SPARK | READ_URL};
    bool made = options_check(options, usage, &answer->arena, &answer->warnings, error) &&
                (folder ? walk_folder(&walk, error) : visit_only_job(&walk, job, error)) &&
                conclude(answer, walk.survey, name, error);
    return answer_finish(answer, made, error);
}

static bool is_any_folder(const Source *folder) {
    (void)folder;
    return true;
}

/* A single log makes a table only with is_any_folder. */
static bool open_either(const char *location, SurveyWalk walk, bool (*wants)(const Source *),
                        Job **job, Answer **survey, Error *error) {
    const Options *options = walk.options;
    bool wants_table = wants == is_any_folder || options->since || options->match;
    walk.since_s = -INFINITY;
    *job = NULL;
    *survey = NULL;
    if (options->since && !moment_parse(slice_of(options->since), (Period){NAN, clock_wall_s()},
                                        &walk.since_s, error))
        return error_usage(error, "--since: %s", error->message);
    Job *only = calloc(1, sizeof *only);
    if (!only)
        return error_no_memory(error);
    FolderClaim claim = {&spark_format, .wants = wants_table ? is_any_folder : wants};
    if (read_job_unless(location, &options->read, &claim, only, error)) {
        if (!claim.folder && (!wants_table || walk.keeps_jobs)) {
            *job = only;
            return true;
        }
        *survey = make_survey(claim.folder, only, walk, error);
    }
    source_close(claim.folder);
    job_free(only);
    return *survey != NULL;
}

bool open_job_or_survey(const char *location, const Options *options, bool wants_table, Job **job,
                        Answer **survey, Error *error) {
    return open_either(location, (SurveyWalk){.options = options},
                       wants_table ? is_any_folder : spark_holds_many, job, survey, error);
}

bool open_job_or_jobs(const char *location, const Options *options, Job **job, Answer **holder,
                      Error *error) {
    return open_either(location, (SurveyWalk){.options = options, .keeps_jobs = true},
                       spark_holds_many, job, holder, error);
}

bool open_job_or_survey_again(const char *location, const Options *options, SurveyMemory *memory,
                              Job **job, Error *error) {
    SurveyMemory now = {0};
    SurveyWalk walk = {.options = options, .earlier = memory, .memory = &now};
    if (!open_either(location, walk, memory->survey ? is_any_folder : spark_holds_any, job,
                     &now.survey, error))
        return false;
    now.has_changed =
        now.logs_read || now.logs.count != memory->logs.count || !now.logs_by_stamp.count;
    answer_free(memory->survey);
    *memory = now;
    return true;
}
