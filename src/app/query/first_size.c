#include "app/query/first_size.h"

#include "app/methods.h"
#include "engines/read.h"
#include "report/query/query.h"

static bool take_sizes(Arena *arena, const Answer *answer, NamedNumbers *parallelisms,
                       Error *error) {
    const Query *query = &((const QuerySizing *)answer->content)->chosen.query;
    const char *caveat = warnings_first_caveat(&answer->warnings);
    if (caveat || !answer->meets_target)
        return error_set(error, "%s", caveat ? caveat : "no size sustains its rate; see weir size");
    for (const QueryOperator *op = query->operators; op < query->operators + query->count; op++)
        ARRAY_PUSH(arena, *parallelisms,
                   (NamedNumber){arena_copy(arena, slice_of(op->name)), op->parallelism});
    return !arena->exhausted || error_no_memory(error);
}

bool predict_first_size(Arena *arena, const char *path, const Options *options,
                        NamedNumbers *parallelisms, Error *error) {
    Goal goal;
    if (!scaling_goal(&options->scaling, &goal, error))
        return false;
    /* The other options name the running job's vertices. */
    Options own = {.model.paths = options->model.paths,
                   .rate_per_s = options->rate_per_s,
                   .scaling = {.utilization = goal.utilization, .rates = options->scaling.rates}};
    Job job = {0};
    Answer answer = {0};
    bool predicted =
        read_job(path, &own.read, &job, error) && size_query(&job, &own, &answer, error) &&
        (take_sizes(arena, &answer, parallelisms, error) || error_prefix(error, "%s", job.source));
    arena_free(&answer.arena);
    arena_free(&job.arena);
    return predicted;
}
