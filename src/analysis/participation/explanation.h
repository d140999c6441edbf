/* The answer to "why is it slow?". */
#pragma once

#include "analysis/participation/summary.h"
#include "base/warnings.h"
#include "model/finding.h"
#include "model/job.h"

typedef struct {
    const char *name;
    double cp;
} PlanRow;

typedef struct Explanation {
    const Run *run;              /* NULL for a trace */
    const struct RankSet *ranks; /* or NULL */
    Names workers, operators;
    ARRAY(const char *) link_names;
    size_t activity_count, message_count;
    Rows rows;
    Summary whole;
    Summaries windows;
    const struct ProfileBreakdown *profile; /* or NULL */
    Findings findings;
    ARRAY(PlanRow) plan_rows; /* of a run with queries; the most critical first */
    Grouping shown;           /* the one table that text shows; GROUPING_COUNT: all of them */
} Explanation;

/* Fills all but the findings. The job has a run or a trace. `window_ns` is 0 for no windows. */
bool explanation_summarise(Arena *arena, const Job *job, int64_t window_ns, unsigned threads,
                           Explanation *explanation, Warnings *warnings, Error *error);

/* The same explanation, with one window for its whole. */
static inline Explanation explanation_of_window(const Explanation *explanation, size_t index) {
    Explanation window = *explanation;
    window.whole = explanation->windows.items[index];
    window.windows = (Summaries){0};
    window.profile = NULL;
    return window;
}

/* The windows between two times of a trace, with no summary of the whole. */
typedef struct {
    Explanation explanation;
    const Trace *trace;
    uint32_t *activities;     /* window by window */
    size_t *first_activities; /* of each window, and one more */
} TracePart;

bool explain_part(Arena *arena, const Trace *trace, int64_t from_ns, int64_t to_ns,
                  int64_t window_ns, TracePart *part, Error *error);

const char *explanation_row_name(const Explanation *explanation, Grouping grouping, uint32_t id);

typedef struct {
    const Row *items;
    size_t count;
} RowList;

static inline RowList summary_rows(const Explanation *explanation, const Summary *summary,
                                   Grouping grouping) {
    return (RowList){explanation->rows.items + summary->first_row[grouping],
                     summary->first_row[grouping + 1] - summary->first_row[grouping]};
}

/* The whole run's row; a zeroed one if there is none. */
Row explanation_row(const Explanation *explanation, Grouping grouping, uint32_t id);

static inline double explanation_duration_s(const Explanation *explanation) {
    return seconds_of(explanation->whole.end_ns - explanation->whole.start_ns);
}
