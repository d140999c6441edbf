/* Prometheus's text format. docs/reference/serve.md lists the metrics. */
#pragma once

#include "analysis/participation/explanation.h"
#include "model/entry.h"
#include "model/samples.h"

#include <stdio.h>

typedef enum {
    METRIC_BUILD,
    METRIC_UP,
    METRIC_UPDATED,
    METRIC_DECISIONS,
    METRIC_TARGET_RATE,
    METRIC_PARALLELISM,
    METRIC_RECOMMENDED,
    METRIC_IN_RATE,
    METRIC_OUT_RATE,
    METRIC_TRUE_RATE,
    METRIC_BUSY,
    METRIC_BLOCKED,
    METRIC_BACKLOG,
    METRIC_PARTICIPATION,
    METRIC_SHARE,
    METRIC_WINDOWS,
    METRIC_LATE,
    METRIC_DROPPED,
    METRIC_APPLICATIONS,
    METRIC_CORE_TIME,
    METRIC_WASTED_CORE_TIME,
    METRIC_LOGS_READ,
    METRIC_COUNT
} Metric;

typedef struct {
    Metric metric;
    const char *labels; /* from metric_label, joined; may be empty */
    double value;
} MetricSample;

/* A zeroed set is empty. */
typedef struct {
    Arena arena;
    ARRAY(MetricSample) samples;
} MetricSet;

/* `,key="text"`, with the text printable and bounded. */
const char *metric_label(Arena *arena, const char *key, const char *text);
/* Leaves out a value that is not finite. The labels must last as long as the set. */
void metrics_add(MetricSet *set, Metric metric, const char *labels, double value);

MetricSet metrics_of_window(const Window *window);
MetricSet metrics_of_entry(const Entry *entry);
MetricSet metrics_of_explanation(const Explanation *explanation);

void metric_write_head(FILE *file, Metric metric);
/* The set's samples of that metric, each with `labels` before its own. Those are not empty. */
void metric_write_samples(FILE *file, Metric metric, const char *labels, const MetricSet *set);
