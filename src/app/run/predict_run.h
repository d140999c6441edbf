/* Predictions and sizes for a recorded run, taken as one piece. */
#pragma once

#include "app/methods.h"
#include "report/run/forecast.h"

Method predict_whole_run, size_whole_run;
/* With the forecaster of the job's run, changed as the options say. */
RunAnswer *run_answer_start(const Job *job, const Options *options, Answer *answer, Error *error);
