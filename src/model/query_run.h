/* A streaming query that was run, and what it did: one line of a data set. */
#pragma once

#include "model/flow.h"

#define QUERY_RUN_FORMAT "weir-query-run"

/* What a run's latency is of. Flink's latency markers pass windows without waiting. */
typedef enum {
    LATENCY_OF_RESULTS,
    LATENCY_OF_MARKERS,     /* at the sinks */
    LATENCY_OF_ALL_MARKERS, /* summed over the operators, and over the sources of each */
    LATENCY_KIND_COUNT
} LatencyKind;

typedef struct {
    const char *query;       /* runs of one query share it, whatever their parallelism and rate */
    const char *shape;       /* such as "2-way-join" */
    const char *enumeration; /* "rule", "random" or "given" */
    const char *flow_text;   /* a flow file, with the machines */
    const Flow *flow;
    const char *failure; /* why it has no figures; else NULL */
    /* NaN if the latency does not count the time that records wait before the source. */
    double length_s;
    LatencyKind latency_kind;
    double latency_s, throughput_per_s;
    double busy_cores; /* by the tasks' threads; NaN if it was not measured */
    bool is_unsteady;  /* its last two quarters differ */
} QueryRun;

typedef ARRAY(QueryRun) QueryRuns;

/* What a campaign added to a data set. */
typedef struct {
    const char *path;
    uint32_t wanted, found, added; /* found: in the file already */
    uint32_t overloaded, failed;   /* of those added */
} CampaignSummary;

/* Measurements of a run that keeps up vary by a few percent of its rate. */
#define KEPT_SHARE 0.95

static inline bool falls_behind(double throughput_per_s, double rate_per_s) {
    return throughput_per_s < KEPT_SHARE * rate_per_s;
}
