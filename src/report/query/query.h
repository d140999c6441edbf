/* Predictions and sizings of streaming queries. */
#pragma once

#include "analysis/learned/optimiser.h"
#include "analysis/learned/ranges.h"
#include "model/deployment.h"
#include "report/page.h"

typedef struct {
    Query query;
    QueryPrediction prediction;
    QueryPrediction full; /* as find_ranges gives it */
    Ranges ranges;
    bool has_ample_cores; /* a measured job was asked about with no cores */
} QueryCase;

typedef ARRAY(QueryCase) QueryCases;

typedef struct {
    QueryCase chosen;
    const uint32_t *given; /* each operator's parallelism before */
    double busy_cores;     /* with ample cores: those that the measured answer gives */
    size_t machines_left_out;
    Objective objective;
    Deployment deployment;
} QuerySizing;

/* Of QueryCases. */
void query_prediction_write_text(Page *page, const void *content);
void query_prediction_write_json(JsonWriter *json, const void *content);

void query_sizing_write_text(Page *page, const void *content);
void query_sizing_write_patch(Page *page, const void *content);
void query_sizing_write_json(JsonWriter *json, const void *content);
