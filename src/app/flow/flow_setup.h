/* Turns a flow and the options into a scenario: joins measured runs and a calibration, applies the
 * what-ifs, and says what is still missing. */
#pragma once

#include "app/answer.h"
#include "app/options.h"
#include "report/flow/flow_answers.h"

typedef struct {
    Flow flow;
    FlowGraph graph;
    Calibration calibration;
    SampleFit sample;
    Scenario scenario;        /* refers to the above */
    const char *cores_origin; /* as in FlowPrediction */
    RunCheck check;
    size_t input_warning_count; /* of the answer's; the rest are about simulating the flow */
} FlowSetup;

/* The answer owns the result and takes its warnings. NULL on failure. */
FlowSetup *flow_set_up(Answer *answer, const Job *job, const Options *options, Error *error);

/* Warns of a deadlock, and of cores that the calibration did not measure. */
void flow_warn_about(Answer *answer, const Scenario *scenario, const Forecast *forecast);
