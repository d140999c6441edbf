/* The answers about sources that are read rather than watched. One thread works them out, one at a
 * time, as they are asked for; those that were asked for least lately are let go of. An answer is
 * worked out again once its sources have changed, and is served as it was meanwhile. */
#pragma once

#include "service/serve/dashboard.h"
#include "service/serve/question.h"

/* Set the first four members and zero the rest. It uses the dashboard's lock. */
typedef struct {
    Dashboard *dashboard;
    SourceReader *read;
    void *context;
    double refresh_s; /* 0: a source is read once */
    struct CachedAnswer *answers;
    size_t question_count; /* the answers, less those of the sources themselves */
    uint64_t turns;
} ReportCache;

/* Makes the panel that of a source, which outlives the cache. `loaded` is taken over; NULL leaves
 * the reading for later. False if memory runs out. */
bool report_cache_add(ReportCache *cache, Panel *panel, const char *source, LoadedSource *loaded);
/* Does the next reading that is due, if any. If that is of a source itself, a failure fills `error`
 * and returns false. */
bool report_cache_read_next(ReportCache *cache, bool *has_read, Error *error);
void report_cache_free(ReportCache *cache);

/* The rest needs the lock. */

typedef struct {
    Panel *panel;            /* one that was added; NULL for none */
    const char *application; /* a row's key; NULL for the source itself */
} Subject;

typedef struct {
    QuestionKind kind;
    Subject subject, before;
    const char *flags[QUESTION_FLAG_COUNT];
} Question;

/* The key of the row with that id, or if that is NULL at that index; NULL if there is none such. */
const char *report_cache_row_key(const Panel *panel, const char *id, uint64_t index);
/* False unless it is a row that its folder has, or a source that is no folder. */
bool report_cache_has(Subject subject);
/* The answer: a reference for the caller. Else NULL, with `failure` filled, or with its status set
 * to WEIR_OK if the answer is still to come. */
Blob *report_cache_take(ReportCache *cache, const Question *question, Error *failure);
