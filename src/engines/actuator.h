/* How the autoscaler changes the size of a live job. The connection is its engine's Collector's. */
#pragma once

#include "engines/collector.h"
#include "model/entry.h"

typedef enum {
    CLEARED,
    REFUSED,    /* and will be until the job or the permissions change */
    NOT_CLEARED /* for now: the cluster did not answer, or the first checkpoint is still to come */
} Clearance;

/* Each array has one item for each of the snapshot's vertices. */
typedef struct Actuator {
    /* Whether the job may be rescaled. If not, `error` says why, and what to do. */
    Clearance (*check)(const struct Actuator *actuator, Connection *connection, const Snapshot *job,
                       Error *error);
    /* What was last asked for, by anyone, which lost or late slots do not change. False if that
     * cannot be had for now. */
    bool (*read_sizes)(Connection *connection, const Snapshot *job, double *sizes);
    /* A size of 0 leaves a vertex as it is. The job may take its time to follow, and get less.
     * `entry` tells why, and is NULL if this withdraws a request. */
    bool (*rescale)(const struct Actuator *actuator, Connection *connection, const Snapshot *job,
                    const uint32_t *sizes, const Entry *entry, Error *error);
    /* The next two are NULL without a resource. Adds its settings, which the engine may not have
     * been told. */
    bool (*add_settings)(const struct Actuator *actuator, Arena *arena, JobSettings *settings,
                         Error *error);
    /* Fills in what the resource asks for, if the engine ignores that when it starts a job. False
     * if that cannot be had for now. */
    bool (*read_ignored_sizes)(const struct Actuator *actuator, const Snapshot *job,
                               uint32_t *sizes);
    /* It may submit the job anew, under another id and at any size, and answers for its state. A
     * request cannot be withdrawn. */
    bool redeploys;
    /* The user sets these, on a copy. */
    bool may_lose_state;
    bool may_compete;     /* with the engine's own autoscaler */
    const char *command;  /* that `rescale` runs, if any */
    const char *resource; /* that it changes, if any */
} Actuator;
