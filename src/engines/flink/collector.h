/* Snapshots of a job on a running Flink cluster. */
#pragma once

#include "engines/collector.h"

extern const Collector flink_collector;
