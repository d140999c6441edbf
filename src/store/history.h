/* Samples, decisions and learned curves, in one SQLite file of bounded size. Every change is one
 * transaction, so a kill leaves it whole. docs/formats.md describes the tables. */
#pragma once

#include "model/curve.h"
#include "model/entry.h"
#include "model/load_log.h"
#include "model/samples.h"

typedef struct History History;

/* $XDG_STATE_HOME/weir/history.db, or the same under ~/.local/state. NULL if there is no home. */
const char *history_default_path(Arena *arena, bool makes_folders, Error *error);

/* With `most_bytes` of 0 the file must exist, and is only read. Otherwise a full disk is no error
 * yet: each write tries again. */
History *history_open(const char *path, double most_bytes, Error *error);
void history_close(History *history);

/* False if another process with this history has claimed the job. A claim ends with the process. */
bool history_claim(History *history, const char *job_id, double start_s);

bool history_add_entry(History *history, const Entry *entry, Error *error);
/* `curves` has one for each vertex. Of the past, which may be NULL, the latest slot is kept. */
bool history_add_window(History *history, const Window *window, const Curve *curves,
                        const JobPast *past, Error *error);
/* The same without samples: the window need only name the job and its vertices. */
bool history_set_curves(History *history, const Window *window, const Curve *curves, Error *error);
/* Fills the zeroed curves. A job is known by its cluster and name, or else by its id. */
bool history_read_curves(History *history, const Window *window, Curve *curves, Error *error);
/* Adds to the past, whose log must have its slot set. */
bool history_read_past(History *history, const Window *window, JobPast *past, Error *error);

/* These give the latest `limit`, oldest first. `job` is a name, an id or NULL. */
bool history_read_entries(History *history, const char *job, uint32_t limit, Arena *arena,
                          HistoryPage *page, Error *error);
bool history_read_samples(History *history, const char *job, uint32_t limit, Arena *arena,
                          HistoryPage *page, Error *error);
