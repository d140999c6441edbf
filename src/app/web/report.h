/* What the reports of a job and of a folder share. */
#pragma once

#include "app/answer.h"
#include "report/web/timeline.h"

/* Even where nothing repeats, so much packs into less than 10 MB. */
#define REPORT_ROOM ((TimelineRoom){.steps = 600000, .steps_and_blocks = 1000000, .tasks = 100000})

/* Writes what the page shows of a job, as an element of an array or as the top value: the answers
 * of show, explain, predict and size, as far as the job allows, and what the page draws. A live
 * Flink job is watched for a while first.  */
bool report_write_job(JsonWriter *json, const Job *job, const Options *options, TimelineRoom room,
                      Error *error);

typedef bool ReportWriter(JsonWriter *json, const void *subject, const Options *options,
                          Error *error);

/* Its subject is a Job, which gets all the room. */
ReportWriter report_write_one;
/* Its subject is a Job too. It writes only the answers of predict and size. */
ReportWriter report_write_what_if;
/* Its subject is a Job too, and its options ask about a cluster. */
ReportWriter report_write_cluster;
/* Its subject is two pointers to jobs, the earlier first. */
ReportWriter report_write_diff;
/* Its subject is a survey's Answer. It writes the table without any report. */
ReportWriter report_write_table;

/* Writes the members `key` and "prose", for what has one answer. */
bool report_write_lone_answer(JsonWriter *json, const char *key, const Answer *answer,
                              Error *error);

/* Calls `write`, and writes what it wrote as JSON or as the page. */
bool report_deliver(ReportWriter *write, const void *subject, const Options *options,
                    weir_output output, FILE *file, Error *error);

/* As weir_report_write and weir_survey_write_report. */
bool report_job(const Job *job, const Options *options, weir_output output, FILE *file,
                Error *error);
bool report_survey(const Answer *survey, const Options *options, weir_output output, FILE *file,
                   Error *error);
