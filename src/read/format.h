/* A reader is one Format and one row in formats.c. */
#pragma once

#include "io/source.h"
#include "model/job.h"

typedef struct {
    const char *format; /* NULL: find it from the content */
    unsigned threads;   /* 0: as many as help */
    weir_progress *progress;
    void *progress_context;
} ReadOptions;

typedef struct {
    const char *name;
    /* Is this how a file of the format begins? `head` has been through text_decode. */
    bool (*sniff)(Slice head);
    /* Fills the job from its arena. options->threads is at least 1 here. */
    bool (*read)(Source *source, const ReadOptions *options, Job *job, Error *error);
    /* True if it reads a folder; every other reader is given a source of exactly one part. */
    bool takes_many_parts;
} Format;

/* Fills a zeroed job, whose arena the caller frees whatever the outcome. */
bool read_job(const char *location, const ReadOptions *options, Job *job, Error *error);

extern const Format spark_format, trace_format, kettle_format, hop_format, etl_status_format,
    etl_log_format, measured_run_format, flow_format;
