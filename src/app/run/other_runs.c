#include "app/run/other_runs.h"

#include "app/job.h"
#include "app/run/survey.h"
#include "base/sort.h"
#include "base/units.h"
#include "report/run/survey.h"

#include <math.h>

enum {
    MOST_FROM_A_FOLDER = 12
};

/* Of the first's task time, the part in stages that the second has too. */
static double shared_part(Arena *scratch, const Run *first, const Run *second) {
    Names sites = {0};
    for (size_t i = 0; i < second->operators.count; i++)
        names_intern(scratch, &sites, slice_of(second->operators.items[i].site));
    double shared_ns = 0, all_ns = 0;
    for (const Task *task = first->tasks.items; task < first->tasks.items + first->tasks.count;
         task++) {
        const char *site = first->operators.items[first->stages.items[task->stage].op].site;
        all_ns += (double)task_slot_ns(task);
        shared_ns += names_find(&sites, slice_of(site)) == NO_ID ? 0 : (double)task_slot_ns(task);
    }
    return all_ns > 0 ? shared_ns / all_ns : 0;
}

static bool is_same_run(const Run *first, const Run *second) {
    return first->start_ns == second->start_ns && first->end_ns == second->end_ns;
}

/* Why it cannot stand for a run of the job, or NULL. Some stages change with the plan. */
static const char *misfit(const Run *own, const Job *other) {
    const Run *run = other->run;
    if (!run)
        return "is not the log of a run";
    if (is_same_run(own, run))
        return "is the run that is asked about";
    if (!run_is_whole(run))
        return "does not show a whole run";
    Arena scratch = {0};
    bool is_alike =
        shared_part(&scratch, own, run) >= 0.5 && shared_part(&scratch, run, own) >= 0.5;
    arena_free(&scratch);
    return is_alike ? NULL : "is not a run of the same job: most of its time is in other stages";
}

/* Takes the job over. */
static bool keep(Answer *answer, Job *other, Error *error) {
    for (size_t i = 0; i < answer->jobs.count; i++) {
        if (is_same_run(answer->jobs.items[i]->run, other->run)) {
            job_free(other);
            return true;
        }
    }
    if (ARRAY_PUSH(&answer->arena, answer->jobs, other))
        return true;
    job_free(other);
    return error_no_memory(error);
}

/* Such a folder holds years of logs, so only the latest of that name are listed. */
static Texts list_latest(Arena *arena, const Survey *survey, const char *name) {
    Keyed *latest = ARENA_NEW(arena, Keyed, survey->rows.count);
    size_t count = 0;
    for (uint32_t i = 0; latest && i < survey->rows.count; i++)
        if (job_name_compare(survey->rows.items[i].usage.name, name) == 0)
            latest[count++] =
                (Keyed){-llround(fmax(survey->rows.items[i].usage.start_s, 0) * 1e3), i};
    Texts sources = {0};
    if (sort_keyed(arena, latest, count))
        for (size_t i = 0; i < MIN(count, MOST_FROM_A_FOLDER); i++)
            ARRAY_PUSH(arena, sources,
                       arena_copy(arena, slice_of(survey->rows.items[latest[i].id].source)));
    return sources;
}

static bool add_fitting(const Job *job, const Options *options, Texts sources, Answer *answer,
                        Error *error) {
    for (size_t i = 0; i < sources.count; i++) {
        Job *other = job_open(sources.items[i], options, error);
        if (!other)
            warnings_add(&answer->arena, &answer->warnings, "left out %s", error->message);
        else if (misfit(job->run, other))
            job_free(other);
        else if (!keep(answer, other, error))
            return false;
    }
    return true;
}

static Job *open_latest_row(const char *source, const Options *options, Answer *table,
                            Error *error) {
    const Survey *survey = table->content;
    if (!survey->rows.count) {
        error_set(error, "%s: none of its logs matches", source);
        return NULL;
    }
    const char *name = survey->rows.items[0].usage.name;
    for (size_t i = 1; i < survey->rows.count; i++) {
        if (job_name_compare(name, survey->rows.items[i].usage.name) != 0) {
            error_set(error,
                      "%s: holds the logs of several jobs, such as \"%s\" and \"%s\"; name one "
                      "log, or pick a job with --match",
                      source, name, survey->rows.items[i].usage.name);
            return NULL;
        }
    }
    Texts sources = list_latest(&table->arena, survey, name);
    Job *job =
        sources.count || error_no_memory(error) ? job_open(sources.items[0], options, error) : NULL;
    for (size_t i = 1; job && i < sources.count; i++)
        ARRAY_PUSH(&job->arena, job->other_runs,
                   arena_copy(&job->arena, slice_of(sources.items[i])));
    if (job)
        warnings_copy(&job->arena, &job->warnings, &table->warnings);
    return job;
}

Job *open_latest_run(const char *source, const Options *options, Error *error) {
    Options surveying = *options;
    surveying.given.count = 0; /* they are checked against the job */
    Job *job;
    Answer *table;
    if (open_job_or_survey(source, &surveying, false, &job, &table, error) && table)
        job = open_latest_row(source, options, table, error);
    answer_free(table);
    return job;
}

bool other_runs_open(const Job *job, const Options *options, Answer *answer, Error *error) {
    /* What picks a piece of this run picks the same of the others, but for times. */
    Options reading = {.read = options->read};
    reading.read.from = reading.read.to = NULL;
    for (size_t i = 0; i < options->run_paths.count; i++) {
        const char *path = options->run_paths.items[i];
        Job *other;
        Answer *table;
        if (!open_job_or_survey(path, &reading, false, &other, &table, error))
            return error_prefix(error, "--run");
        const char *reason = other ? misfit(job->run, other) : NULL;
        if (reason)
            job_free(other);
        bool is_added =
            reason  ? error_usage(error, "--run: %s %s", path, reason)
            : other ? keep(answer, other, error)
                    : add_fitting(job, &reading,
                                  list_latest(&answer->arena, table->content, job->run->name),
                                  answer, error);
        answer_free(table);
        if (!is_added)
            return false;
    }
    if (options->run_paths.count && !answer->jobs.count)
        warnings_add(&answer->arena, &answer->warnings, "--run: found no other run of this job");
    return add_fitting(job, &reading, job->other_runs, answer, error);
}
