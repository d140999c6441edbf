/* What Flink's REST API tells of the troubles that more parallelism does not cure, and of work
 * that busy time does not show. */
#pragma once

#include "engines/flink/rest.h"

/* Fills the strains and checkpoints of a running job's snapshot. */
bool flink_read_strain(FlinkRest *rest, Arena *arena, Snapshot *snapshot, Error *error);

/* As in ClusterStatus; NaN before Flink 1.19. */
bool flink_read_gc(FlinkRest *rest, double *gc, Error *error);
