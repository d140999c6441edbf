/* What the network sees of a query: numbers that mean the same in any query on any cluster. */
#pragma once

#include "analysis/learned/estimate.h"

enum {
    OPERATOR_FEATURES = 44,
    WORKER_FEATURES = 15,
    QUERY_FEATURES = 13,
    FLAT_FEATURES = 2 * OPERATOR_FEATURES + KIND_COUNT + WORKER_FEATURES + QUERY_FEATURES
};

/* Raw counts, such as cores and degrees. They say nothing of a larger cluster than those of
 * training, so a new network gets them only as parts of loads. A bit for each. */
enum {
    OPERATOR_COUNTS = 1 << 0 | 1 << 4,
    WORKER_COUNTS = (1 << 8) - 1,
    QUERY_COUNTS = 1 << 4
};

void operator_features(const Query *query, const Estimate *estimate, uint32_t index,
                       float *features);
/* Of the worker, which runs on `machine`. */
void worker_features(const Query *query, const Estimate *estimate, const FlowMachine *machine,
                     uint32_t worker, float *features);
void query_features(const Query *query, const Estimate *estimate, float *features);
/* For the baseline without a graph: means and maxima over the operators, and counts of each kind.
 */
void flat_features(const Query *query, const Estimate *estimate, float *features);
