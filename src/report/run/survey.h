/* The table of many applications. */
#pragma once

#include "analysis/configuration/usage.h"
#include "io/json_writer.h"
#include "report/page.h"

typedef struct {
    const char *id;     /* its path within the folder */
    const char *source; /* what opens it alone */
    RunUsage usage;
    Warnings warnings;
    size_t task_count;
    JobTotals job;  /* of all runs of its job */
    uint64_t key;   /* of its attempt, whatever its log is named */
    uint64_t stamp; /* of its files, or NO_STAMP */
} SurveyRow;

typedef struct {
    const char *id, *source, *error;
} SurveyFailure;

typedef struct {
    ARRAY(SurveyRow) rows; /* a job's runs together, and the greatest saving first */
    ARRAY(SurveyFailure) failures;
    size_t filtered, other_files, duplicates;
    bool has_price;
} Survey;

/* The first two take a Survey. */
void survey_write_text(Page *page, const void *content);
void survey_write_json(JsonWriter *json, const void *content);
void survey_write_csv(FILE *file, const Survey *survey);
