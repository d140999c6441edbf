/* Where an option has an effect. No option is ignored in silence: a question that cannot be
 * answered as it was put is refused, and any other idle option is warned of. */
#pragma once

#include "base/error.h"

typedef enum {
    READ_SPARK = 1 << 0,
    READ_RECORDING = 1 << 1,
    READ_CLUSTER = 1 << 2, /* the REST API */
    READ_PROMETHEUS = 1 << 3,
    READ_DS2 = 1 << 4,
    EXPLAIN_TIMELINE = 1 << 5,
    EXPLAIN_STREAM = 1 << 6,
    FOLLOW_TIMELINE = 1 << 7,
    FOLLOW_STREAM = 1 << 8,
    SURVEY = 1 << 9,
    PREDICT_RUN = 1 << 10,
    PREDICT_FLOW = 1 << 11,
    PREDICT_STREAM = 1 << 12,
    PREDICT_QUERY = 1 << 13,
    SIZE_RUN = 1 << 14,
    SIZE_FLOW = 1 << 15,
    SIZE_FLOW_BY_RATE = 1 << 16,
    SIZE_STREAM = 1 << 17,
    SIZE_QUERY = 1 << 18,
    CALIBRATE_RUNS = 1 << 19,
    AUTOSCALE_LIVE = 1 << 20,
    AUTOSCALE_APPLY = 1 << 21,
    READ_URL = 1 << 22,
    READ_TRACE = 1 << 24,
    EXPLAIN_FLOW = 1 << 26,
    EXPLAIN_SHARED = 1 << 27, /* these three are of a whole cluster */
    PREDICT_TRACE = 1 << 28,
    PREDICT_SHARED = 1 << 29,
    SIZE_SHARED = 1 << 30,

    READ_SERVER = READ_CLUSTER | READ_PROMETHEUS,
    READING = READ_SPARK | READ_RECORDING | READ_SERVER | READ_DS2 | READ_URL | READ_TRACE,
    EXPLAINING_OVER_TIME = EXPLAIN_TIMELINE | EXPLAIN_STREAM | EXPLAIN_SHARED,
    EXPLAINING = EXPLAINING_OVER_TIME | EXPLAIN_FLOW,
    FOLLOWING = FOLLOW_TIMELINE | FOLLOW_STREAM,
    PREDICTING = PREDICT_RUN | PREDICT_FLOW | PREDICT_STREAM | PREDICT_QUERY | PREDICT_TRACE |
                 PREDICT_SHARED,
    SIZING = SIZE_RUN | SIZE_FLOW | SIZE_FLOW_BY_RATE | SIZE_STREAM | SIZE_QUERY | SIZE_SHARED,
    SIZING_BY_RATE = SIZE_FLOW_BY_RATE | SIZE_STREAM | SIZE_QUERY,
    ON_RUN = PREDICT_RUN | SIZE_RUN,
    ON_FLOW = PREDICT_FLOW | SIZE_FLOW,
    ON_STREAM = PREDICT_STREAM | SIZE_STREAM,
    ON_SHARED = PREDICT_SHARED | SIZE_SHARED,
    ON_QUERY = PREDICT_QUERY | SIZE_QUERY
} Use;

typedef unsigned Uses;

/* One call, as its options see it. */
typedef struct {
    const char *source;
    Uses possible; /* by this function, for any source; other options are none of its business */
    Uses made;     /* for this source */
} Usage;

/* Returns false, with the reason, if an option that has these uses is idle in the call. */
bool usage_heeds(Usage usage, const char *option, Uses uses, Error *reason);
/* Whether to go on without the option would answer another question than the one that was put. */
bool usage_depends_on(Usage usage, Uses uses);
