/* What `weir predict` and `weir size` print for a run. */
#pragma once

#include "analysis/configuration/configuration.h"
#include "io/json_writer.h"
#include "model/cluster.h"
#include "model/price.h"
#include "report/page.h"

typedef struct {
    Forecaster forecaster;
    ARRAY(RunForecast) forecasts;
    size_t headline; /* the forecast that the first sentence is about, from 1; 0: the last */
    Price price;
    /* A sizing has one forecast. */
    Configuration configuration;
    double deadline_s;      /* NaN: it is to be no slower */
    uint32_t hopeful_cores; /* whose likeliest time meets it; or 0 */
    const Cluster *cluster; /* or NULL */
    const HostType *host_type;
    uint32_t hosts;
} RunAnswer;

/* The hosts are paid for from the application's start to its end. */
static inline double run_answer_host_cost(const RunAnswer *answer) {
    const Run *run = answer->forecaster.replay.run;
    double span_s = answer->configuration.forecast.response_time_s +
                    seconds_of(run_startup_ns(run) + run_shutdown_ns(run));
    return answer->hosts * answer->host_type->price_per_hour * span_s / 3600;
}

/* Each takes a RunAnswer. */
void run_prediction_write_text(Page *page, const void *content);
void run_prediction_write_json(JsonWriter *json, const void *content);
void run_sizing_write_text(Page *page, const void *content);
void run_sizing_write_json(JsonWriter *json, const void *content);
