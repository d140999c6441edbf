#pragma once

#include "app/answer.h"

/* Sets *survey, whose content is a Survey, if the source holds several applications or a table is
 * wanted; else *job. The other is set to NULL. */
bool open_job_or_survey(const char *source, const Options *options, bool wants_table, Job **job,
                        Answer **survey, Error *error);
/* The same, but of several applications it keeps each whole, in the `jobs` of *holder. */
bool open_job_or_jobs(const char *source, const Options *options, Job **job, Answer **holder,
                      Error *error);

/* What came of each log of a folder. A zeroed one knows nothing. */
typedef struct {
    Answer *survey; /* owns the rest; the caller frees it */
    ARRAY(struct KnownLog) logs;
    IdMap logs_by_stamp;
    size_t logs_read; /* for this survey, since they were new or had changed */
    bool has_changed; /* since the survey before */
} SurveyMemory;

/* The same for one who asks again and again, with the same options: a survey replaces that of the
 * memory, and reads only the logs that have changed. A folder of one log gives a survey too. */
bool open_job_or_survey_again(const char *source, const Options *options, SurveyMemory *memory,
                              Job **job, Error *error);
