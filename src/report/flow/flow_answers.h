/* Explanations, predictions and sizings of flows. Each writer takes its struct as `content`. */
#pragma once

#include "analysis/response_time/flow_path.h"
#include "analysis/response_time/reorder.h"
#include "io/json_writer.h"
#include "report/page.h"

/* A measured run beside what the model gives for that very run. */
typedef struct {
    uint32_t cores; /* 0: there is none */
    double measured_s, modelled_s;
    double gc_s;
} RunCheck;

typedef struct {
    Forecast forecast;
    /* With --reorder: */
    Reordering reordering;
    Forecast reordered;
    bool is_improved;
} FlowCase;

typedef struct {
    Scenario scenario;
    const char *cores_origin; /* where the cores come from if nobody stated them, or NULL */
    ARRAY(FlowCase) cases;
    Knee knee;
    RunCheck check;
    bool shows_formulas, shows_reordering;
} FlowPrediction;

typedef struct {
    const Flow *given;
    Scenario scenario; /* with the cores and copies that are recommended */
    Forecast forecast;
    double deadline_s;
    bool meets_deadline;    /* at the high end of the range */
    uint32_t hopeful_cores; /* with which the likeliest time meets it; 0 if none do */
} FlowSizing;

typedef struct {
    FlowPath path;
    const Explanation *explanation;
    RunCheck check;
} FlowExplanation;

void flow_explanation_write_text(Page *page, const void *content);
void flow_explanation_write_json(JsonWriter *json, const void *content);
void flow_prediction_write_text(Page *page, const void *content);
void flow_prediction_write_json(JsonWriter *json, const void *content);
void flow_sizing_write_text(Page *page, const void *content);
void flow_sizing_write_json(JsonWriter *json, const void *content);
