/* Makes one run of a workflow's actions and of the runs that they called. */
#pragma once

#include "model/flow.h"

/* All the times that an action ran. */
typedef struct {
    const char *name;
    double count, elapsed_s;
} ActionRun;

typedef struct {
    MeasuredRun run;
    bool has_finished;
    uint32_t id; /* of a workflow's run; or 0 */
    ARRAY(ActionRun) actions;
    uint32_t caller_id; /* or 0 */
    const char *action; /* of that caller */
} CalledRun;

/* Gives each workflow's run its steps, under the names that FlowAction describes. An action waits
 * for the part of its time that what it called does not account for. The caller adds the place to
 * an error. */
bool workflow_runs_gather(Arena *arena, CalledRun *runs, size_t count, Error *error);

/* Adds up the times and the rows. */
void measured_step_add(MeasuredStep *sum, const MeasuredStep *part);
