/* The part of a recording's snapshot that says what ails a job: failures, stacks, watermarks, state
 * and memory. Each key is left out where there is nothing to say. */
#pragma once

#include "io/json_tree.h"
#include "io/json_writer.h"
#include "model/samples.h"

/* Members of the open object: an operator's, and the snapshot's. */
void recording_write_operator_health(JsonWriter *json, const Snapshot *snapshot, size_t vertex,
                                     bool with_chain);
void recording_write_health(JsonWriter *json, const Snapshot *snapshot);

/* The rest of the snapshot must be read. A chain that is left out is that of `before`, which may be
 * NULL. */
bool recording_read_health(Arena *arena, const JsonNode *line, const Snapshot *before,
                           Snapshot *snapshot, Error *error);
