/* What /jobs/ID/checkpoints says. */
#pragma once

#include "io/json_tree.h"
#include "model/samples.h"

/* From /jobs/ID/checkpoints/config: the time-out, the alignment, and whose state is in a store. */
void flink_set_checkpoint_settings(const JsonNode *answer, Snapshot *snapshot);

/* The snapshot must have its counters and its checkpoint period. A NULL answer tells nothing. */
Checkpoints flink_checkpoints(Arena *arena, const JsonNode *answer, const Snapshot *snapshot);

/* Whether the job has a checkpoint to restart from. */
bool flink_can_restore(const JsonNode *answer);
