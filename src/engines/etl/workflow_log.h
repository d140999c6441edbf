#pragma once

#include "model/job.h"

/* Gives the job one run of a workflow or job: the time of each action, and nothing of the flows'
 * steps. Of the log's whole runs it prefers that name, then success, then the last. */
bool etl_read_workflow_log(Slice text, const char *name, Job *job, Error *error);
