/* Which method answers which question for which source. */
#pragma once

#include "app/answer.h"

/* Of the rows that choose_methods allows, the first answers. */
#define METHODS(ROW)                                                                               \
    ROW(EXPLAIN_SHARED, explain_cluster)                                                           \
    ROW(PREDICT_SHARED, predict_cluster)                                                           \
    ROW(SIZE_SHARED, size_cluster)                                                                 \
    ROW(EXPLAIN_TIMELINE, explain_timeline)                                                        \
    ROW(EXPLAIN_STREAM, explain_stream)                                                            \
    ROW(EXPLAIN_FLOW, explain_flow)                                                                \
    ROW(PREDICT_QUERY, predict_query)                                                              \
    ROW(PREDICT_RUN, predict_run)                                                                  \
    ROW(PREDICT_TRACE, predict_trace)                                                              \
    ROW(PREDICT_STREAM, predict_stream)                                                            \
    ROW(PREDICT_FLOW, predict_flow)                                                                \
    ROW(SIZE_QUERY, size_query)                                                                    \
    ROW(SIZE_RUN, size_run)                                                                        \
    ROW(SIZE_STREAM | SIZE_FLOW_BY_RATE, size_stream)                                              \
    ROW(SIZE_FLOW, size_flow)

/* Fills a new answer. */
typedef bool Method(const Job *job, const Options *options, Answer *answer, Error *error);
#define DECLARE_METHOD(uses, name) Method name;
METHODS(DECLARE_METHOD)

/* Those that take the job, for every question. A job that has measurements is never answered
 * without them: where they do not suffice, it gets both ON_STREAM and ON_QUERY. */
Uses choose_methods(const Job *job, const Options *options);

/* `question` is EXPLAINING, PREDICTING or SIZING. This passes over idle options, and the options
 * must outlive its answer. */
Answer *answer_question(Uses question, const Job *job, const Options *options, Error *error);
/* This refuses idle options or warns of them, and keeps a copy of the options. */
Answer *ask_question(Uses question, const Job *job, const Options *given, Error *error);

/* The questions that have one method. Their contents are a Shown, a Difference and a
 * CalibrationReport. */
Answer *show_job(const Job *job, Error *error);
Answer *diff_jobs(const Job *before, const Job *after, const Options *options, Error *error);
Answer *calibrate_jobs(Job *const *jobs, size_t count, const Options *options, Error *error);

/* As answer_write, for show_job's answer: it also takes WEIR_DOT and WEIR_FLOW. */
bool show_write(const Answer *answer, weir_output output, FILE *file, Error *error);
