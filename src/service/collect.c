#include "service/collect.h"

#include "base/names.h"
#include "formats/query_runs.h"
#include "io/blob.h"
#include "io/output_file.h"
#include "report/flow/flow_file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_FAILURES_IN_A_ROW = 5,
    LONGER_RUN = 2
};

static const double warm_up_run_s = 0.6;

typedef struct {
    Arena *arena;
    const Campaign *campaign;
    Recipe recipe;
    CampaignSummary *summary;
    Warnings *warnings;
    Pace pace;
    Names earlier; /* runs of the file, by run_key */
    IdArray earlier_counts;
    FILE *file;
    void *session; /* the runner's */
    bool is_warm;
    uint32_t failures_in_a_row;
    Error *error;
} CampaignState;

/* What makes two runs the same experiment. The clock of a machine may vary from one look to the
 * next, and the placement from run to run, so they are left out. */
static Slice run_key(Arena *arena, const QueryRun *run, double length_s) {
    const char *text = run->flow_text, *end = strstr(text, ", ghz: ");
    end = end ? end : strstr(text, "placement: [");
    int length = (int)(end ? (size_t)(end - text) : strlen(text));
    return slice_of(arena_printf(arena, "%.0f %.*s", length_s * 1000, length, text));
}

static bool count_earlier(CampaignState *state, const QueryRuns *runs) {
    Arena *arena = state->arena;
    for (size_t i = 0; i < runs->count; i++) {
        const QueryRun *run = &runs->items[i];
        uint32_t id = names_intern(arena, &state->earlier, run_key(arena, run, run->length_s));
        if (id == NO_ID ||
            (id == state->earlier_counts.count && !ARRAY_PUSH(arena, state->earlier_counts, 0)))
            return error_no_memory(state->error);
        state->earlier_counts.items[id]++;
    }
    return true;
}

/* Ends a whole last line, and drops one that stops short. */
static bool mend_end(CampaignState *state, bool is_cut) {
    FILE *file = state->file;
    off_t start = 0, at = 0;
    rewind(file);
    int first = getc(file);
    for (int byte = first; byte != EOF; byte = getc(file), at++)
        start = byte == '\n' ? at + 1 : start;
    if (at && first != '{' && first != '\n')
        return error_set(state->error, "%s: can be added to only as plain text in UTF-8",
                         state->campaign->path);
    return at == start ||
           (is_cut ? ftruncate(fileno(file), start) == 0 : write(fileno(file), "\n", 1) == 1) ||
           error_system(state->error, state->campaign->path, errno);
}

static bool open_data_set(CampaignState *state) {
    const char *path = state->campaign->path;
    struct stat status;
    if (!(state->file = fopen(path, "a+")) || fstat(fileno(state->file), &status) != 0)
        return error_system(state->error, path, errno);
    if (!S_ISREG(status.st_mode))
        return error_set(state->error, "%s: is not a plain file", path);
    QueryRuns runs = {0};
    size_t warnings = state->warnings->count;
    return !status.st_size ||
           (read_query_runs(state->arena, path, &runs, state->warnings, state->error) &&
            count_earlier(state, &runs) && mend_end(state, state->warnings->count > warnings));
}

static bool write_flow_text(Arena *arena, const Flow *flow, QueryRun *run, Error *error) {
    Draft draft;
    if (!draft_open(&draft))
        return error_no_memory(error);
    bool written = flow_file_write(draft.file, flow, error);
    char *text = draft_close(&draft);
    run->flow_text = text ? arena_copy(arena, slice_of(text)) : NULL;
    free(text);
    return written && (run->flow_text || error_no_memory(error));
}

static bool prepare_run(CampaignState *state, Arena *arena, uint32_t index, QueryRun *run,
                        Query *query) {
    const Campaign *campaign = state->campaign;
    Error *error = state->error;
    Generated *made = ARENA_NEW(arena, Generated, 1);
    if (!made)
        return error_no_memory(error);
    if (campaign->given) {
        const Flow *flow = &campaign->given[index];
        *made = (Generated){*flow, flow->name ? flow->name : "other", "given"};
        made->flow.machines = state->recipe.machines;
    } else if (!generate_query(arena, &state->recipe, index, made, error)) {
        return false;
    }
    *run = (QueryRun){.shape = made->shape,
                      .enumeration = made->enumeration,
                      .flow = &made->flow,
                      .length_s = campaign->recipe.run_length_s};
    if (!query_of_flow(arena, run->flow, state->recipe.vocabulary, query, error))
        return false;
    run->query = query_fingerprint(arena, query);
    return write_flow_text(arena, run->flow, run, error);
}

static bool is_time_up(const CampaignState *state) {
    const Campaign *campaign = state->campaign;
    return stop_is_raised(campaign->cluster.stop) ||
           (campaign->duration_s > 0 &&
            pace_elapsed_s(&state->pace) + campaign->recipe.run_length_s > campaign->duration_s);
}

/* Short runs of the training shapes, until the workers have compiled what all queries share. */
static void warm_up(CampaignState *state) {
    Recipe recipe = {.seed = UINT32_MAX,
                     .vocabulary = state->recipe.vocabulary,
                     .machines = state->recipe.machines,
                     .run_length_s = 2 * warm_up_run_s};
    double end_s = pace_elapsed_s(&state->pace) + state->campaign->warm_up_s;
    for (uint32_t index = 0;
         pace_elapsed_s(&state->pace) + warm_up_run_s < end_s && !is_time_up(state); index++) {
        Arena scratch = {0};
        Generated made;
        Query query;
        Error ignored;
        if (generate_query(&scratch, &recipe, index, &made, &ignored) &&
            query_of_flow(&scratch, &made.flow, state->recipe.vocabulary, &query, &ignored) &&
            ARRAY_RESERVE(&scratch, made.flow.placement, query_slots(&query)) &&
            state->campaign->runner->run(state->session, &query,
                                         &(QueryRun){.length_s = warm_up_run_s},
                                         made.flow.placement.items, &ignored) >= QUERY_REFUSED)
            end_s = 0;
        arena_free(&scratch);
    }
    state->is_warm = true;
}

/* One that has not settled runs once more, for longer. Its flow then says where its slots were. */
static QueryOutcome run_until_steady(CampaignState *state, Arena *arena, const Query *query,
                                     QueryRun *run, Error *error) {
    const QueryRunner *runner = state->campaign->runner;
    Flow placed = *run->flow;
    placed.placement = (IdArray){0};
    if (!ARRAY_RESERVE(arena, placed.placement, query_slots(query))) {
        error_no_memory(error);
        return QUERY_FAILED;
    }
    QueryOutcome outcome = runner->run(state->session, query, run, placed.placement.items, error);
    if (outcome == QUERY_RAN && run->is_unsteady) {
        run->length_s *= LONGER_RUN;
        outcome = runner->run(state->session, query, run, placed.placement.items, error);
    }
    placed.placement.count = placed.machines.count > 1 ? query_slots(query) : 0;
    return outcome != QUERY_RAN || write_flow_text(arena, &placed, run, error) ? outcome
                                                                               : QUERY_FAILED;
}

/* A query that fails is noted, and the next is tried. A cluster that fails ends the campaign. */
static bool make_run(CampaignState *state, Arena *scratch, const Query *query, QueryRun *run) {
    CampaignSummary *summary = state->summary;
    Error failure;
    double slots = machines_slots(&query->machines);
    if (query_slots(query) > slots)
        return error_set(state->error, "a query needs %u slots, and the cluster has %.0f",
                         query_slots(query), slots);
    QueryOutcome outcome = run_until_steady(state, scratch, query, run, &failure);
    if (outcome == QUERY_RAN) {
        state->failures_in_a_row = 0;
        summary->overloaded += falls_behind(run->throughput_per_s, query->rate_per_s);
    } else if (stop_is_raised(state->campaign->cluster.stop)) {
        return true; /* no fault of the query's, which is run next time */
    } else if (outcome == QUERY_UNANSWERED ||
               ++state->failures_in_a_row == MOST_FAILURES_IN_A_ROW) {
        return error_set(state->error, "stopped after %u new runs, as %s: %s", summary->added,
                         outcome != QUERY_UNANSWERED ? "query after query fails"
                                                     : "the cluster does not answer",
                         failure.message);
    } else {
        run->failure = arena_copy(state->arena, slice_of(failure.message));
        warnings_add(state->arena, state->warnings, "query %s failed: %s", run->query,
                     run->failure);
        summary->failed++;
    }
    summary->added++;
    return output_file_append(fileno(state->file), state->campaign->path, write_query_run, run,
                              state->error);
}

static bool take_earlier(CampaignState *state, Slice key) {
    uint32_t earlier = names_find(&state->earlier, key);
    if (earlier == NO_ID || !state->earlier_counts.items[earlier])
        return false;
    state->earlier_counts.items[earlier]--;
    state->summary->found++;
    return true;
}

static bool take_turn(CampaignState *state, Arena *scratch, uint32_t index) {
    QueryRun run;
    Query query;
    if (!prepare_run(state, scratch, index, &run, &query))
        return false;
    if (take_earlier(state, run_key(scratch, &run, run.length_s)) ||
        take_earlier(state, run_key(scratch, &run, run.length_s * LONGER_RUN)))
        return true;
    if (!state->is_warm)
        warm_up(state);
    return is_time_up(state) || make_run(state, scratch, &query, &run);
}

static bool run_all(CampaignState *state) {
    const Campaign *campaign = state->campaign;
    const ReadOptions *options = campaign->cluster.options;
    CampaignSummary *summary = state->summary;
    bool is_sound = true;
    for (uint32_t turn = 0; is_sound && turn < summary->wanted && !is_time_up(state); turn++) {
        Arena scratch = {0};
        if (options->progress)
            options->progress(options->progress_context, turn, summary->wanted);
        is_sound = take_turn(state, &scratch, turn % campaign->queries);
        arena_free(&scratch);
    }
    return is_sound;
}

bool collect_runs(Arena *arena, const Campaign *campaign, CampaignSummary *summary,
                  Warnings *warnings, Error *error) {
    *summary =
        (CampaignSummary){.path = campaign->path, .wanted = campaign->queries * campaign->repeats};
    if (access(campaign->cluster.program, R_OK) != 0)
        return error_set(
            error, "%s: the query job is not there; build it with ./dev adapters, or give --jar",
            campaign->cluster.program);
    CampaignState state = {.arena = arena,
                           .campaign = campaign,
                           .recipe = campaign->recipe,
                           .summary = summary,
                           .warnings = warnings,
                           .pace = pace_start(campaign->clock, 1, 0, NULL),
                           .error = error};
    bool collected = open_data_set(&state) &&
                     (state.session = campaign->runner->open(arena, &campaign->cluster,
                                                             &state.recipe.machines, error)) &&
                     run_all(&state);
    if (state.session)
        campaign->runner->close(state.session);
    if (state.file)
        fclose(state.file);
    return collected;
}
