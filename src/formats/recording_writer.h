/* Writes what recording.c reads. */
#pragma once

#include "io/output_file.h"
#include "model/samples.h"

/* What a recording calls each Partitioning. */
extern const char *const shipping_names[PARTITIONING_COUNT];

typedef struct {
    const Snapshot *snapshot;
    JobSettings settings;
} RecordingBeginning;

/* The first takes a RecordingBeginning, and the others a Snapshot. */
OutputWriter recording_write_beginning, recording_write_snapshot;
/* For one of the same run as the last: it leaves out the chains. */
OutputWriter recording_write_sequel;

/* `engine` is its name; NULL stands for the one that the first recordings were all of. */
const char *recording_version_key(const char *engine);
