/* A workflow's run need not hold every step of the workflow: it takes one path through the actions,
 * and a flow that ran on another machine shows only as its action's time. */
#pragma once

#include "model/flow.h"

/* Each is a list of actions' operators. */
typedef struct {
    IdArray skipped; /* although successes alone lead to them */
    IdArray missing; /* although they must have run, if the run is of this version */
    IdArray opaque;  /* calls of which only the whole time is known */
} WorkflowGaps;

/* Gives the run a step for each operator that it rightly lacks, and drops the steps that an opaque
 * call's time covers. False if memory runs out. */
bool workflow_run_complete(Arena *arena, const Flow *workflow, MeasuredRun *run,
                           WorkflowGaps *gaps);
