/* The JSON of Flink's REST API, which a history server's archives also hold. */
#pragma once

#include "io/json_tree.h"
#include "model/job.h"
#include "model/samples.h"

JobState flink_job_state(const char *state);

/* From /jobs/ID or /jobs/ID/plan: the job, its state and its topology. The snapshot has no
 * vertices while the job is starting. The caller adds the place to an error. */
bool flink_read_details(Arena *arena, const JsonNode *details, Snapshot *snapshot, Error *error);

/* From /jobs/ID/vertices/V: appends the counters of the next vertex. */
void flink_read_subtasks(Arena *arena, const JsonNode *answer, const Vertex *vertex,
                         Snapshot *snapshot);
/* The same from the vertex's sums in /jobs/ID, as if its instances were all alike. */
void flink_read_sums(Arena *arena, const JsonNode *details, const Vertex *vertex,
                     Snapshot *snapshot);

/* From /jobs/ID/checkpoints/config; 0 if it takes none. */
double flink_checkpoint_period_s(const JsonNode *answer);

/* The longest time between firings of the windows that a vertex's description names, or 0. */
double flink_window_period_s(const char *description);

/* `version` may be NULL or empty, and must outlive the snapshot. */
void flink_set_version(Snapshot *snapshot, const char *version);

/* From a subtask's mails a second, less the buffers that it took: each of those may have woken it
 * with a mail. NaN if they are not known. */
void flink_set_callbacks(Strain *strain, double mails_per_s, double age_s);
