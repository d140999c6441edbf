/* How `weir model collect` runs queries on an engine, and measures them. */
#pragma once

#include "analysis/learned/query.h"
#include "base/stop.h"
#include "formats/format.h"
#include "model/query_run.h"

/* Where queries run. */
typedef struct {
    const char *program; /* the file of the job that can be any query */
    const char *url;     /* NULL: a local cluster, of the next three */
    uint32_t cores, workers, slots;
    FlowMachines hardware; /* what the engine cannot tell of its hosts, by their names */
    const ReadOptions *options;
    const StopCheck *stop;
} QueryCluster;

typedef enum {
    QUERY_RAN,
    QUERY_FAILED,
    QUERY_REFUSED,
    QUERY_UNANSWERED
} QueryOutcome;

typedef struct {
    /* Fails if it cannot do what the query asks. The caller adds the place. */
    bool (*check)(const Query *query, Error *error);
    /* A session in `arena`, or NULL. Adds the cluster's machines. */
    void *(*open)(Arena *arena, const QueryCluster *cluster, FlowMachines *machines, Error *error);
    /* Sets the figures of a run whose length is set, and the machine that each of its slots was on.
     * Fails if it is stopped. */
    QueryOutcome (*run)(void *session, const Query *query, QueryRun *run, uint32_t *placement,
                        Error *error);
    void (*close)(void *session);
} QueryRunner;
