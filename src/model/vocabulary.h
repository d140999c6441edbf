/* What analyses and reports say in an engine's own terms. Its reader puts one on the job, and fills
 * the members that the job's models call for. */
#pragma once

#include "model/finding.h"
#include "model/stream_vocabulary.h"

typedef struct Vocabulary {
    const char *engine; /* its name */
    const char *worker; /* a process that runs tasks */
    /* Fills the remedy for the finding's cause. `run` is NULL where the job has none. */
    void (*advise)(Arena *arena, const Run *run, Finding *finding);
    StreamVocabulary stream;

    const struct TraceDetector *const *trace_detectors; /* for a profile; up to a NULL */

    /* For a flow: a step's copies and the size of the buffers, as its files have them. */
    const char *(*copies_conf)(Arena *arena, uint32_t copies);
    const char *(*buffer_conf)(Arena *arena, double records);

    /* For a run. */
    const struct Detector *const *detectors; /* of causes that only it has; up to a NULL */
    /* A sentence on where the engine's own pages show a finding that has a stage. */
    const char *(*locate)(Arena *arena, const Run *run, const Finding *finding);
} Vocabulary;
