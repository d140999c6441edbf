/* A streaming job's rates over time, for the page's charts. */
#pragma once

#include "io/json_writer.h"
#include "model/finding.h"
#include "model/samples.h"

typedef struct {
    const Snapshot *snapshot;
    const Findings *findings; /* may be NULL */
} JobHealth;

/* Writes the members of a job's failures and checkpoints, and its findings. */
void rates_write_health(JsonWriter *json, const void *content); /* a JobHealth */
/* Writes the members of one sample. */
void rates_write_sample(JsonWriter *json, const void *content); /* a Window */
/* Writes the member "edges", between operators' ids. */
void rates_write_edges(JsonWriter *json, const Topology *topology);
/* Writes the member "rescales": each change of parallelism that the samples show. */
void rates_write_rescales(JsonWriter *json, const Samples *samples);
/* Writes the member "rates": samples that span all that was recorded, and the last one's edges.
 * False if memory runs out. */
bool rates_write_json(JsonWriter *json, const Samples *samples);
