/* Watching one live job without deciding anything. */
#pragma once

#include "engines/collector.h"
#include "service/pace.h"

/* Adds snapshots to the one in `samples` until they span `span_s`. With 0 it takes what it can get
 * in a few refreshes of the metrics. */
bool watch_for_a_while(const Collector *collector, const Clock *clock, const ReadOptions *options,
                       const char *url, double span_s, Arena *arena, Samples *samples,
                       Error *error);

/* Samples the stacks of those vertices that the request's window calls for, into the job's latest
 * snapshot. Returns what the collector does. */
double watch_stacks(const Collector *collector, const char *url, const ReadOptions *options,
                    StackRequest request, bool for_blame, Arena *arena, Snapshot *snapshot);

/* Those of the job of that snapshot, as far as they can be read. */
JobSettings watch_settings(const Collector *collector, const char *url, const ReadOptions *options,
                           const Snapshot *snapshot, Arena *arena);

typedef bool SnapshotSink(void *context, const Snapshot *snapshot, Error *error);

/* Hands over snapshots until the pace or the job ends. Only the first must succeed: later requests
 * that fail leave a gap. */
bool watch_until_stopped(const Collector *collector, const char *url, const ReadOptions *options,
                         Pace pace, SnapshotSink *sink, void *context, Error *error);
