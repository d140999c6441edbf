#include "analysis/participation/explanation.h"

#include "analysis/participation/graph_build.h"
#include "analysis/participation/participation.h"
#include "analysis/participation/profile_breakdown.h"
#include "analysis/participation/run_trace.h"
#include "base/limits.h"
#include "base/threads.h"
#include "base/units.h"

#include <math.h>

const char *explanation_row_name(const Explanation *explanation, Grouping grouping, uint32_t id) {
    switch (grouping) {
    case BY_ACTIVITY:
        return activity_type_name(id);
    case BY_WORKER:
        return names_text(&explanation->workers, id);
    case BY_OPERATOR:
        return names_text(&explanation->operators, id);
    case BY_LINK:
        return explanation->link_names.items[id];
    default:
        return names_text(&explanation->run->queries, id);
    }
}

Row explanation_row(const Explanation *explanation, Grouping grouping, uint32_t id) {
    RowList rows = summary_rows(explanation, &explanation->whole, grouping);
    for (size_t i = 0; i < rows.count; i++)
        if (rows.items[i].id == id)
            return rows.items[i];
    return (Row){.id = id};
}

/* The length of all the graph's edges between two times. */
static double edges_ns(const Trace *trace, const Graph *graph, int64_t start_ns, int64_t end_ns) {
    double sum_ns = 0;
    for (size_t i = 0; i < graph->lane_count; i++)
        for (const Piece *piece = graph->lanes[i].pieces; piece->end_ns < end_ns; piece++)
            if (piece[1].type != ACTIVITY_WAITING)
                sum_ns +=
                    (double)MAX(MIN(piece[1].end_ns, end_ns) - MAX(piece->end_ns, start_ns), 0);
    for (size_t i = 0; i < trace->messages.count; i++) {
        const Message *message = &trace->messages.items[i];
        sum_ns +=
            (double)MAX(MIN(message->receive_ns, end_ns) - MAX(message->send_ns, start_ns), 0);
    }
    return sum_ns;
}

/* Windows tumble from the start of the run; the last may be shorter. */
static bool lay_out_windows(Arena *arena, const Trace *trace, const Graph *graph, int64_t window_ns,
                            Explanation *explanation, Error *error) {
    int64_t start_ns = explanation->whole.start_ns, end_ns = explanation->whole.end_ns;
    int64_t count = end_ns > start_ns ? (end_ns - start_ns - 1) / window_ns + 1 : 0;
    if (count > LIMIT_WINDOWS)
        return error_usage(error, "--window: that makes %s windows, and the limit is %s",
                           count_text((double)count).text, count_text(LIMIT_WINDOWS).text);
    /* Only with very many windows is it worth adding up. */
    bool may_cut_many =
        (double)count * (double)(graph->lane_count + trace->messages.count) > LIMIT_WINDOW_CUTS;
    double cuts = may_cut_many ? edges_ns(trace, graph, start_ns, end_ns) : 0;
    if (cuts / (double)window_ns > LIMIT_WINDOW_CUTS)
        return error_usage(
            error, "--window: its borders would cut %s activities, and the limit is %s",
            count_text(cuts / (double)window_ns).text, count_text(LIMIT_WINDOW_CUTS).text);
    if (!ARRAY_RESERVE(arena, explanation->windows, (size_t)count))
        return error_no_memory(error);
    for (int64_t from_ns = start_ns; from_ns < end_ns;) {
        int64_t to_ns = from_ns + MIN(window_ns, end_ns - from_ns);
        ARRAY_PUSH(arena, explanation->windows, (Summary){.start_ns = from_ns, .end_ns = to_ns});
        from_ns = to_ns;
    }
    return true;
}

/* One sweep of the graph. */
typedef struct {
    const Trace *trace;
    const Graph *graph;
    const Run *run;
    Summaries summaries;
    Arena *arena;
    Rows *rows;
    bool is_done;
} Pass;

static void make_pass(void *context) {
    Pass *pass = context;
    const Run *run = pass->run;
    Arena scratch = {0};
    uint32_t *queries = run ? ARENA_NEW(&scratch, uint32_t, run->operators.count) : NULL;
    for (size_t i = 0; queries && i < run->operators.count; i++)
        queries[i] = run->operators.items[i].query;
    Tally tally;
    pass->is_done =
        !pass->summaries.count ||
        (tally_start(&scratch, pass->trace, pass->graph, queries,
                     run ? names_count(&run->queries) : 0, &tally) &&
         participation_summarise(pass->graph, &tally, pass->summaries, pass->arena, pass->rows));
    arena_free(&scratch);
}

static bool append_rows(Arena *arena, Rows *rows, const Rows *more, Summary *owner) {
    if (!ARRAY_RESERVE(arena, *rows, rows->count + more->count + 1))
        return false;
    for (size_t i = 0; more->count && i <= GROUPING_COUNT; i++)
        owner->first_row[i] += rows->count;
    for (size_t i = 0; i < more->count; i++)
        rows->items[rows->count++] = more->items[i];
    return true;
}

/* Fills the windows, and `whole` unless it is NULL. */
static bool summarise(Arena *arena, const Trace *trace, const Graph *graph, Summary *whole,
                      bool has_two_threads, Explanation *explanation) {
    for (size_t i = 0; i < graph->links.count; i++) {
        Link link = graph->links.items[i];
        ARRAY_PUSH(arena, explanation->link_names,
                   arena_printf(arena, "%s -> %s", names_text(&trace->workers, link.from_worker),
                                names_text(&trace->workers, link.to_worker)));
    }
    Arena scratch = {0};
    Rows whole_rows = {0};
    const Run *run = explanation->run;
    Pass windows = {trace, graph, run, explanation->windows, arena, &explanation->rows, false};
    Pass all = {trace, graph, run, {whole, whole != NULL, 1}, &scratch, &whole_rows, false};
    run_both((Work){make_pass, &windows}, (Work){make_pass, &all},
             has_two_threads && windows.summaries.count);
    bool is_done = windows.is_done && all.is_done &&
                   (!whole || append_rows(arena, &explanation->rows, &whole_rows, whole));
    arena_free(&scratch);
    return is_done;
}

static bool break_down(Arena *arena, Arena *scratch, const Trace *trace, const Graph *graph,
                       Explanation *explanation) {
    Criticality criticality = {*trace, graph->start_ns, graph->end_ns, .graph = *graph};
    return criticality_list_edges(scratch, &criticality) &&
           (explanation->profile = profile_break_down(arena, &criticality));
}

bool explanation_summarise(Arena *arena, const Job *job, int64_t window_ns, unsigned threads,
                           Explanation *explanation, Warnings *warnings, Error *error) {
    const Run *run = job->run;
    *explanation = (Explanation){.run = run, .shown = GROUPING_COUNT};
    Trace made = {0};
    if (run && !run_to_trace(arena, run, &made, error))
        return false;
    const Trace *trace = run ? &made : job->trace;
    explanation->ranks = trace->profile ? trace->profile->ranks : NULL;
    explanation->workers = trace->workers;
    explanation->operators = trace->operators;
    explanation->activity_count = trace->activities.count;
    explanation->message_count = trace->messages.count;
    Arena scratch = {0};
    Graph graph;
    bool explained = graph_build(&scratch, trace, threads, &graph, error);
    arena_release(arena, made.activities.items);
    explanation->whole.start_ns = run ? run->start_ns : graph.start_ns;
    explanation->whole.end_ns = run ? run->end_ns : graph.end_ns;
    explained =
        explained &&
        (!window_ns || lay_out_windows(arena, trace, &graph, window_ns, explanation, error)) &&
        (summarise(arena, trace, &graph, &explanation->whole, threads > 1, explanation) ||
         error_no_memory(error)) &&
        (!trace->profile || break_down(arena, &scratch, trace, &graph, explanation) ||
         error_no_memory(error));
    /* A path through such a message can be wrong by as much, and a finding needs a tenth. */
    bool is_far_off = graph.largest_skew_ns > (graph.end_ns - graph.start_ns) / 10;
    if (graph.skewed_messages)
        (is_far_off ? warnings_add_caveat : warnings_add)(
            arena, warnings,
            "the workers' clocks disagree: %zu message%s arrived up to %s before being "
            "sent, and took no time in this answer",
            graph.skewed_messages, plural(graph.skewed_messages),
            seconds_text(seconds_of(graph.largest_skew_ns)).text);
    arena_release(arena, made.messages.items);
    arena_free(&scratch);
    return explained;
}

/* Sorts the activities by the window that they end in, which is where their records count. */
static bool group_activities(Arena *arena, int64_t window_ns, TracePart *part) {
    const Trace *trace = part->trace;
    const Summary *whole = &part->explanation.whole;
    size_t windows = part->explanation.windows.count;
    uint32_t *places = ARENA_NEW(arena, uint32_t, trace->activities.count);
    part->activities = ARENA_NEW(arena, uint32_t, trace->activities.count);
    size_t *next = part->first_activities = ARENA_NEW(arena, size_t, windows + 3);
    if (arena->exhausted)
        return false;
    for (size_t i = 0; i < trace->activities.count; i++) {
        int64_t end_ns = trace->activities.items[i].end_ns;
        bool is_inside = end_ns > whole->start_ns && end_ns <= whole->end_ns;
        places[i] = is_inside ? (uint32_t)((end_ns - whole->start_ns - 1) / window_ns) : windows;
        next[places[i] + 2]++;
    }
    for (size_t i = 2; i < windows + 2; i++)
        next[i] += next[i - 1];
    for (uint32_t i = 0; i < trace->activities.count; i++)
        part->activities[next[places[i] + 1]++] = i;
    return true;
}

bool explain_part(Arena *arena, const Trace *trace, int64_t from_ns, int64_t to_ns,
                  int64_t window_ns, TracePart *part, Error *error) {
    *part = (TracePart){.trace = trace,
                        .explanation = {.workers = trace->workers,
                                        .operators = trace->operators,
                                        .whole = {.start_ns = from_ns, .end_ns = to_ns},
                                        .shown = GROUPING_COUNT}};
    Arena scratch = {0};
    Graph graph;
    bool explained = graph_build(&scratch, trace, 1, &graph, error) &&
                     lay_out_windows(arena, trace, &graph, window_ns, &part->explanation, error) &&
                     ((summarise(arena, trace, &graph, NULL, false, &part->explanation) &&
                       group_activities(arena, window_ns, part)) ||
                      error_no_memory(error));
    arena_free(&scratch);
    return explained;
}
