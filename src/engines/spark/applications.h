/* The Spark applications in a folder or below a prefix. */
#pragma once

#include "formats/format.h"
#include "model/run.h"

/* One file, or the folder of a rolling log. Each YARN attempt is one, as it held cores of its own.
 */
typedef struct {
    const char *path; /* within the folder */
    IdArray parts;
    double stored_bytes;
    double modified_s; /* of its newest part; NaN if that is not known */
    bool is_named;     /* as Spark names its logs; any other may turn out to be no log */
} LogEntry;

typedef ARRAY(LogEntry) LogEntries;

/* Goes by names alone. False if memory runs out. */
bool spark_list_logs(Arena *arena, const Source *folder, LogEntries *entries);
/* Looks into files only as far as their names leave it open. */
bool spark_holds_many(const Source *folder);
/* The same, but a folder will do that holds one log, unless it is that log's own. */
bool spark_holds_any(const Source *folder);

typedef enum {
    LOG_READ,
    LOG_FAILED,
    LOG_IS_NONE,
    LOG_DOES_NOT_MATCH
} LogOutcome;

/* Fills a zeroed job, whose arena the caller frees whatever the outcome. `pattern` may be NULL. */
LogOutcome spark_read_entry(const Source *folder, const LogEntry *entry, const char *pattern,
                            const ReadOptions *options, Job *job, Error *error);
/* Is the pattern in the application's name or id or in the path, in either case, or does it match
 * one of them with its * and ? */
bool spark_matches(const char *pattern, const Run *run, const char *path);
