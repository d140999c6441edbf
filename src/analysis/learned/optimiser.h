/* Chooses each operator's parallelism.
 *
 * A local search, first on the analytic model, which is quick, and from its result on the network.
 * A move changes one operator, or all that forward edges join to it, which keeps their chain whole.
 * More instances are not always better: they share keys, buffers and chains differently, and the
 * network's answer may rise and fall. So it then tries every size in turn, from the smallest up,
 * for as long as its budget lasts. A small query is searched completely.
 */
#pragma once

#include "analysis/learned/model.h"

typedef struct {
    double latency_s;      /* the most, for the high end of its range; 0: any */
    double utilization;    /* of the low end of the capacity's range that the rate may take */
    double latency_weight; /* against the capacity's, from 0 to 1; NaN: the fewest instances */
    const uint32_t *least, *most; /* for each operator; tied ones that have a choice agree */
} Objective;

bool objective_sustains_rate(const Objective *objective, const Query *query,
                             const QueryPrediction *prediction);
bool objective_is_met(const Objective *objective, const Query *query,
                      const QueryPrediction *prediction);
/* Above 1, the cores or the network are too few by this factor. */
double objective_shared_load(const Objective *objective, const Query *query,
                             const QueryPrediction *prediction);

typedef struct {
    bool is_met;
    double cost;
} Grade;

static inline bool grade_beats(Grade one, Grade other, double margin) {
    return one.is_met != other.is_met ? one.is_met : one.cost < other.cost - margin;
}

/* Leaves the query at the best parallelism; if none meets the objective, at what comes closest.
 * False if memory runs out. */
bool optimise_parallelism(Predictor *predictor, Query *query, const Objective *objective,
                          Grade *grade);
