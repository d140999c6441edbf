/* What a client may ask about a source that has been read, and what a reader makes of it. */
#pragma once

#include "base/error.h"
#include "io/blob.h"
#include "report/metrics.h"

typedef enum {
    ASK_SOURCE, /* its report, or a folder's table */
    ASK_REPORT,
    ASK_WHAT_IF,
    ASK_DIFF,
    ASK_KIND_COUNT
} QuestionKind;

/* The flags that a question may set. None names a file or a server. Those of a piece come first. */
enum {
    PIECE_FLAG_COUNT = 5,
    QUESTION_FLAG_COUNT = 17
};

extern const char *const question_flags[QUESTION_FLAG_COUNT];

/* A question, with the sources that it is about. */
typedef struct {
    QuestionKind kind;
    const char *source, *before; /* `before` is for a diff */
    /* Changes whenever they do. For ASK_SOURCE it is that of the last answer, or 0. */
    uint64_t stamp;
    const char *const *flags; /* a value or NULL for each; NULL for ASK_SOURCE */
} ReadOrder;

typedef struct {
    const char *id, *key, *source;
    uint64_t stamp; /* 0: it may have changed with each reading of the folder */
} FolderRow;

/* What reading gave. Only ASK_SOURCE fills more than the body. */
typedef struct {
    Arena arena;
    Blob *body;     /* NULL: nothing has changed since the order's stamp */
    uint64_t stamp; /* not 0 */
    bool is_folder;
    ARRAY(FolderRow) rows;
    size_t logs_read;
    MetricSet metrics;
} LoadedSource;

void loaded_source_free(LoadedSource *loaded);

/* `loaded` is zeroed, and the caller frees it whatever the outcome. */
typedef bool SourceReader(void *context, const ReadOrder *order, LoadedSource *loaded,
                          Error *error);
