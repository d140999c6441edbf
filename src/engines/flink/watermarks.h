/* The watermarks that a vertex emits, and which split of a source holds them back. */
#pragma once

#include "engines/flink/metrics.h"

bool flink_is_emitted_watermark(Slice name);

/* `metrics` are those of the vertex's subtasks, from `path`. A source that has never had a
 * watermark is looked into only if the job has windows of event time. */
void flink_read_watermarks(FlinkRest *rest, const char *path, const Metrics *metrics, double now_s,
                           bool has_windows, Arena *arena, EmittedWatermark *emitted);
