#pragma once

#include "engines/etl/steps.h"
#include "model/job.h"

/* Gives the job its flow. */
bool etl_read_flow(const EtlDialect *dialect, const XmlElement *root, Job *job, Error *error);
