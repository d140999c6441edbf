/* Changing a running job in place, through the adaptive scheduler. */
#pragma once

#include "engines/actuator.h"

extern const Actuator flink_actuator;

/* REFUSED if the job has no such scheduler. */
Clearance flink_scales_in_place(Connection *connection, const Snapshot *job, Error *error);
