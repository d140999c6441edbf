/* The engine's work inside one operator, wherever it runs. `cost` is by EngineCost. */
#pragma once

#include "analysis/learned/estimate.h"

enum {
    RECORD_HEADER_BYTES = 36
};

double records_taken_per_s(const QueryOperator *op);
double text_bytes(double record_bytes, double fields);
double firing_cores(const Query *query, const double *cost, const QueryOperator *op);
/* SQL sums a window's records by key before it ships them, one slide at a time. */
bool is_summed_early(const Query *query, const QueryOperator *op);
double early_sums_per_s(const Query *query, const QueryOperator *op);
double state_cores(const Query *query, const double *cost, const QueryOperator *op, double entries);
/* On average. A window is half full. */
double state_entries(const QueryOperator *op);
double record_cost_s(const Query *query, const double *cost, const QueryOperator *op);
