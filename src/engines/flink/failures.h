/* What /jobs/ID/exceptions says. */
#pragma once

#include "engines/flink/rest.h"

/* A Collector's `read_failures`. */
bool flink_count_failures(Connection *connection, const char *job_id, double after_ms,
                          unsigned most, JobFailures *failures, Error *error);

/* Sets the snapshot's failures and `failed_s`. `now_ms` is the snapshot's time by Flink's clock. */
bool flink_read_failures(FlinkRest *rest, double now_ms, Arena *arena, Snapshot *snapshot,
                         Error *error);
/* The same from an answer, but for the count of restarts, which it may understate. */
void flink_set_failures(Arena *arena, const JsonNode *answer, double now_ms, Snapshot *snapshot);

/* The first line of the innermost cause in a stack trace, masked. */
const char *flink_root_cause(Arena *arena, const char *trace);
