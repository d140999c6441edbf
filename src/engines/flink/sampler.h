/* Samples of the tasks' stacks: from Flink's flame graphs where it makes them, else from thread
 * dumps. */
#pragma once

#include "engines/collector.h"

/* A Collector's `sample_stacks`. */
double flink_sample_stacks(Connection *connection, const StackRequest *request, Arena *arena,
                           Snapshot *snapshot);
