/* Rescaling a job through the Kubernetes operator's FlinkDeployment or FlinkSessionJob, so that the
 * next deployment has the same size. kubectl does the talking, since it knows the user's login. */
#pragma once

#include "engines/actuator.h"

/* As Engine.use_resource. `name` is [NAMESPACE/]KIND/NAME. */
bool flink_use_resource(Actuator *actuator, const char *name, Error *error);
