/* The carrying out of the autoscaler's decisions on a live job. */
#pragma once

#include "service/autoscaler.h"

/* Advises, or asks for the step. In all of these, what goes wrong on the cluster is only told. */
bool step_take(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot,
               const Decision *decision, Entry *entry, Arena *scratch, Error *error);

/* For a job with a step under way. */
bool step_follow(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot, Error *error);

/* Leaves the job as it is, whatever comes of the last step. */
void step_let_go(ManagedJob *job);

/* Notices when someone else has rescaled the job, and rolls the last step back if the job has kept
 * failing since. Such a job gives no windows. */
bool step_supervise(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot,
                    Arena *scratch, Error *error);
/* Gives a job that weir has never measured the predicted size, or advises it. */
bool step_start(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot, Arena *scratch,
                Error *error);
/* Gives a new deployment the size that its resource asks for, if the engine has ignored that. */
bool step_restore(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot, Arena *scratch,
                  Error *error);
