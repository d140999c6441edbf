/* What `weir predict` and `weir size` print for a run. */
#pragma once

#include "predict/replay/forecast.h"
#include "report/json_writer.h"
#include "report/page.h"

typedef struct {
    Forecaster forecaster;
    ARRAY(Forecast) forecasts;
    uint32_t executor_slots; /* of the run's usual executor; 0 in local mode */
    /* A sizing has one forecast. */
    double deadline_s;
    bool meets_deadline;
    uint32_t safe_slots;
} RunAnswer;

/* Each takes a RunAnswer. */
void run_prediction_write_text(Page *page, const void *content);
void run_prediction_write_json(JsonWriter *json, const void *content);
void run_sizing_write_text(Page *page, const void *content);
void run_sizing_write_json(JsonWriter *json, const void *content);
