/* The metrics of RocksDB and of state's latency, which a job has only if it asks for them. */
#pragma once

#include "engines/flink/metrics.h"

/* To paste. */
extern const char flink_state_metrics_conf[];

bool flink_is_state_metric(Slice name);
/* Adds what a vertex's metrics tell. */
void flink_read_state(const Metrics *metrics, StateCounters *state);
