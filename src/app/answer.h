/* What every result has: its memory, its warnings, and how to write it. */
#pragma once

#include "analysis/participation/explanation.h"
#include "app/options.h"
#include "io/json_writer.h"
#include "model/job.h"
#include "report/page.h"

typedef struct {
    double response_time_s, low_s, high_s;
} TimeRange;

typedef struct {
    Arena arena;
    Warnings warnings;
    Options *options;    /* its own copy, if the content refers to them */
    ARRAY(Job *) jobs;   /* that it opened itself */
    const void *content; /* what the two writers are given */
    void (*write_text)(Page *page, const void *content);
    void (*write_json)(JsonWriter *json, const void *content); /* members, without "warnings" */
    /* What a program can read of it, whichever method made it */
    Explanation explanation;
    ARRAY(TimeRange) cases;
    const struct Forecaster *forecaster; /* of a run; else NULL */
    bool is_size, meets_target;
    unsigned cores;
} Answer;

/* It holds the job's warnings. `job` may be NULL. */
Answer *answer_new(const Job *job, Error *error);
/* Returns the answer if `succeeded` and memory held out; else frees it and returns NULL. */
Answer *answer_finish(Answer *answer, bool succeeded, Error *error);
bool answer_write(const Answer *answer, weir_output output, FILE *file, Error *error);
void answer_write_member(JsonWriter *json, const char *key, const Answer *answer);
/* Its caveats come first. */
void answer_write_text(Page *page, const Answer *answer);
void answer_free(Answer *answer);

/* Gives the answer a zeroed content of that type, which NAME_write_text and NAME_write_json write.
 * NULL if memory runs out. */
#define ANSWER_CONTENT(answer, Type, name)                                                         \
    ((answer)->write_text = name##_write_text, (answer)->write_json = name##_write_json,           \
     (Type *)((answer)->content = ARENA_NEW(&(answer)->arena, Type, 1)))

bool output_is_text_or_json(weir_output output, Error *error);
/* Flushes, and turns a failed write into an error. */
bool finish_writing(FILE *file, Error *error);
