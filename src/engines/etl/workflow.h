#pragma once

#include "engines/etl/steps.h"
#include "model/job.h"

/* Gives the job one flow, of the actions and of all that they call. */
bool etl_read_workflow(const EtlDialect *dialect, const XmlElement *root, Job *job, Error *error);
