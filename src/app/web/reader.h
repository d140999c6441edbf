/* How `serve` reads files, folders and buckets, and answers questions about them. */
#pragma once

#include "app/run/survey.h"
#include "service/serve/question.h"

typedef struct {
    const char *source;
    SurveyMemory memory;
} KnownFolder;

/* Set the options and zero the rest. One thread at a time. */
typedef struct {
    const Options *options;
    Arena arena;
    ARRAY(KnownFolder) folders;
    /* One question is mostly followed by another about the same run. */
    Job *last_job;
    uint64_t last_job_digest;
} ServedReader;

/* Its context is a ServedReader. */
SourceReader served_read;
void served_reader_free(ServedReader *reader);
