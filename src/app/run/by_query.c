/* `--by query` for predict and size: each of the longest queries is cut out and answered alone. */
#include "report/run/by_query.h"
#include "app/run/predict_run.h"
#include "base/sort.h"

enum {
    MAX_QUERIES = 50
};

/* Keyed by minus their length. NULL if memory runs out. A query can lack jobs in a piece of a run,
 * where another query reran one of its stages; it is not listed. */
static Keyed *longest_first(Arena *arena, const Run *run, size_t *listed) {
    size_t count = names_count(&run->queries);
    Keyed *queries = ARENA_NEW(arena, Keyed, count);
    int64_t *start_ns = ARENA_NEW(arena, int64_t, count);
    if (!queries || !start_ns)
        return NULL;
    for (const RunJob *job = run->jobs.items; job < run->jobs.items + run->jobs.count; job++) {
        bool is_first = !queries[job->query].key;
        start_ns[job->query] =
            is_first ? job->submit_ns : MIN(start_ns[job->query], job->submit_ns);
        queries[job->query].key = MAX(queries[job->query].key, job->end_ns);
    }
    for (uint32_t i = 0; i < count; i++)
        if (queries[i].key)
            queries[(*listed)++] = (Keyed){start_ns[i] - queries[i].key, i};
    return sort_keyed(arena, queries, *listed) ? queries : NULL;
}

/* The whole run's cases, and those of its speed-ups that touch the piece. */
static Options options_for(Arena *arena, const Run *piece, const Options *all,
                           const RunAnswer *whole) {
    Options options = *all;
    options.run_paths.count = 0; /* they are of whole runs */
    options.by = NULL;
    options.cluster.path = NULL;
    options.cores = options.executors = (IdArray){0};
    options.speedups = (NamedNumbers){0};
    for (size_t i = 0; i < whole->forecasts.count; i++)
        ARRAY_PUSH(arena, options.cores, whole->forecasts.items[i].cores);
    for (size_t i = 0; i < all->speedups.count; i++) {
        bool touches = false;
        for (size_t op = 0; op < piece->operators.count && !touches; op++)
            touches = strstr(piece->operators.items[op].name, all->speedups.items[i].name);
        if (touches)
            ARRAY_PUSH(arena, options.speedups, all->speedups.items[i]);
    }
    return options;
}

static bool add_query(Arena *arena, const Job *piece, const Options *options, const char *name,
                      QueriesAnswer *content, Error *error) {
    Answer *answer = &(Answer){0};
    bool is_answered = content->whole.configuration.forecast.cores
                           ? size_whole_run(piece, options, answer, error)
                           : predict_whole_run(piece, options, answer, error);
    size_t count = content->whole.forecasts.count;
    QueryAnswer query = {name, seconds_of(piece->run->end_ns - piece->run->start_ns),
                         ARENA_NEW(arena, RunForecast, count), answer->meets_target,
                         run_is_whole(piece->run)};
    bool has_memory = query.forecasts && !answer->arena.exhausted;
    for (size_t i = 0; is_answered && has_memory && i < count; i++) {
        query.forecasts[i] = ((const RunAnswer *)answer->content)->forecasts.items[i];
        query.forecasts[i].bottleneck = NULL;
    }
    arena_free(&answer->arena);
    return is_answered &&
           ((has_memory && ARRAY_PUSH(arena, content->queries, query)) || error_no_memory(error));
}

static bool answer_query(Arena *arena, const Job *job, const Options *all, uint32_t query,
                         QueriesAnswer *content, Error *error) {
    Arena scratch = {0};
    Run run;
    bool is_answered = run_copy_query(&scratch, job->run, query, &run) || error_no_memory(error);
    if (is_answered) {
        Job piece = {.source = job->source, .format = job->format, .run = &run};
        Options options = options_for(&scratch, &run, all, &content->whole);
        is_answered = scratch.exhausted
                          ? error_no_memory(error)
                          : add_query(arena, &piece, &options,
                                      names_text(&job->run->queries, query), content, error);
    }
    arena_free(&scratch);
    return is_answered;
}

static bool answer_by_query(const Job *job, const Options *options, Answer *answer, Error *error) {
    if (!options->by)
        return true;
    if (strcmp(options->by, "query") != 0) {
        warnings_add(
            &answer->arena, &answer->warnings,
            "--by %s changes nothing here: only a Spark log's answer can be given by query",
            options->by);
        return true;
    }
    QueriesAnswer *content = ARENA_NEW(&answer->arena, QueriesAnswer, 1);
    size_t count = 0;
    const Keyed *queries = longest_first(&answer->arena, job->run, &count);
    if (!content || !queries)
        return error_no_memory(error);
    content->whole = *(const RunAnswer *)answer->content;
    content->left_out = count - MIN(count, MAX_QUERIES);
    for (size_t i = 0; i < count - content->left_out; i++)
        if (!answer_query(&answer->arena, job, options, queries[i].id, content, error))
            return false;
    answer->content = content;
    answer->write_text = queries_write_text;
    answer->write_json = queries_write_json;
    return true;
}

bool predict_run(const Job *job, const Options *options, Answer *answer, Error *error) {
    return predict_whole_run(job, options, answer, error) &&
           answer_by_query(job, options, answer, error);
}

bool size_run(const Job *job, const Options *options, Answer *answer, Error *error) {
    return size_whole_run(job, options, answer, error) &&
           answer_by_query(job, options, answer, error);
}
