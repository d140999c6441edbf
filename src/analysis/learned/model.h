/* A trained cost model, and what it says of a query. */
#pragma once

#include "analysis/learned/loss.h"
#include "analysis/learned/network.h"

enum {
    MEMBER_COUNT = 5
};

/* By which the engine's own work was off on public clusters that the model had not seen. */
#define UNSEEN_ENGINE_FACTOR 2.5

/* What decides whether a query is like those of training. */
typedef enum {
    EXTENT_CORES,
    EXTENT_WORKERS,
    EXTENT_SPEED,
    EXTENT_RATE,
    EXTENT_PARALLELISM,
    EXTENT_TIME_WINDOW,
    EXTENT_COUNT_WINDOW,
    EXTENT_OVERLAP,
    EXTENT_RECORD_BYTES,
    EXTENT_DECLARED_COST,
    EXTENT_BUFFER_TIMEOUT,
    EXTENT_TIMEOUT_OVER_WINDOW,
    EXTENT_LOAD,
    EXTENT_UNBOUNDED_JOINS,
    EXTENT_BROADCASTS,
    EXTENT_SQL,
    EXTENT_DISK_STATE,
    EXTENT_COUNT
} QueryExtent;

/* Where 5% and 95% of errors lay, in scales, when each run was predicted without its query. */
typedef struct {
    double capacity[2], latency[2];
} ErrorBounds;

/* Numbers only, which a model file holds in this order. */
typedef struct {
    double is_flat, runs;
    double typical_latency_s, typical_throughput_per_s; /* the medians */
    EngineCosts costs;
    double least[EXTENT_COUNT], most[EXTENT_COUNT];
    double
        trust[2]; /* the share that counts of the network's correction to capacity and to latency */
    ErrorBounds learned_bounds, analytic_bounds;
    double sees_only_loads; /* and no raw counts, so that it can be asked about any cluster */
} ModelFacts;

typedef struct {
    ModelFacts facts;
    Scaling scaling;
    float *weights;          /* of each member in turn; their answers are averaged */
    ARRAY(uint64_t) queries; /* that it was trained on, by query_hash, in order */
} Model;

/* Zeroed, with its arena and model set, it is ready. One thread at a time. */
typedef struct {
    Arena *arena;
    const Model *model;
    bool is_analytic; /* never asks the network */
    ARRAY(OperatorEstimate) operators;
    CellGraph graph;
    CellBatch batch;
} Predictor;

typedef struct {
    double low, value, high; /* 90% of the truths lie from low to high */
} Bounded;

typedef struct {
    Estimate estimate;          /* its operators are the predictor's, until its next use */
    float answer[ANSWER_COUNT]; /* the network's, or zeros */
    Distribution distribution;
    const ErrorBounds *bounds;
    uint32_t extents_outside; /* a bit for each; with any, the ranges are wider */
    bool is_learned;
    Bounded capacity_per_s;
    double sure_s;           /* the part of the latency that a long window fixes */
    double unseen_transit_s; /* the part of the latency that unseen hardware makes doubtful */
} QueryPrediction;

/* False if memory runs out. */
bool predictor_ask(Predictor *predictor, const Query *query, QueryPrediction *prediction);
/* See backlog_horizon_s; with 0, the latency of a query that keeps up. */
Bounded prediction_latency_s(const QueryPrediction *prediction, double horizon_s);

/* Scales the corrections of the network's answer. */
void answer_trust(float *answer, const double trust[2]);

void query_extents(const Query *query, const Estimate *estimate, double extents[EXTENT_COUNT]);
/* Such as "cores: 16 (it saw at most 2)". */
const char *extent_text(Arena *arena, const Model *model, const Query *query, QueryExtent extent,
                        double value);

uint64_t query_hash(const char *query);
bool model_has_seen(const Model *model, const char *query);
/* After some were added; drops repeats. */
void model_sort_queries(Model *model);
