#include "analysis/causes/explain.h"

#include "analysis/causes/plan_time.h"
#include "analysis/causes/search.h"
#include "analysis/causes/trace_cures.h"
#include "analysis/causes/trace_findings.h"
#include "base/threads.h"

/* Of tasks or activities: for fewer, starting a thread takes about as long as it saves. */
enum {
    MIN_FOR_THREAD = 2000
};

/* Two threads each fill their half. */
typedef struct {
    const Job *job;
    int64_t window_ns;
    unsigned threads;
    Arena *arena;
    Explanation *explanation;
    Warnings *warnings;
    Error *error;
    bool has_summaries;

    Arena replay_arena;
    Replay replay;
    bool has_replay;
} ExplainWork;

static void summarise(void *context) {
    ExplainWork *work = context;
    work->has_summaries =
        explanation_summarise(work->arena, work->job, work->window_ns, work->threads,
                              work->explanation, work->warnings, work->error);
}

static void prepare_replay(void *context) {
    ExplainWork *work = context;
    work->has_replay =
        replay_prepare(&work->replay_arena, work->job->run, (HostModel){0}, &work->replay);
}

bool explain_job(Arena *arena, const Job *job, int64_t window_ns, unsigned threads,
                 Explanation *explanation, Warnings *warnings, Error *error) {
    size_t size = job->run ? job->run->tasks.count : job->trace->activities.count;
    bool has_two_threads = threads > 1 && size >= MIN_FOR_THREAD;
    ExplainWork work = {job,      window_ns,     has_two_threads ? threads : 1, arena, explanation,
                        warnings, .error = error};
    if (!job->run) {
        summarise(&work);
        if (work.has_summaries)
            find_in_trace(arena, explanation, (ActivityList){job->trace, NULL, size});
        return work.has_summaries &&
               (find_cures(arena, job, &explanation->findings) || error_no_memory(error));
    }
    run_both((Work){summarise, &work}, (Work){prepare_replay, &work}, has_two_threads);
    bool explained =
        work.has_summaries && (work.has_replay || error_no_memory(error)) &&
        find_in_run(arena, explanation, &work.replay, has_two_threads, warnings, error);
    if (explained)
        measure_plan_time(arena, explanation);
    arena_free(&work.replay_arena);
    return explained;
}

Explanation explain_window(Arena *arena, const TracePart *part, size_t index) {
    Explanation window = explanation_of_window(&part->explanation, index);
    size_t first = part->first_activities[index];
    window.activity_count = part->first_activities[index + 1] - first;
    find_in_trace(arena, &window,
                  (ActivityList){part->trace, part->activities + first, window.activity_count});
    return window;
}
