/* How the long-running loops see a live cluster, whatever its engine. */
#pragma once

#include "base/stop.h"
#include "formats/format.h"
#include "model/samples.h"

/* The first member of each engine's own connection. */
typedef struct {
    const struct Collector *collector;
    const ReadOptions *options;
    const char *name;   /* the cluster's URL, fit for messages */
    const char *job_id; /* that the URL names, or NULL */
    bool is_polled;     /* the caller asks again soon, so each request is tried only once */
    bool withholds;     /* the last request may never be answered: it is not there, or is hidden */
} Connection;

typedef struct {
    const char *id, *name;
    JobState state;
    double start_s; /* changes when the cluster starts the job anew */
} ListedJob;

typedef ARRAY(ListedJob) ListedJobs;

/* A rescale is not one. */
typedef struct {
    unsigned count;
    double latest_ms;       /* by the cluster's clock */
    char latest_class[128]; /* an exception's message may hold a secret */
} JobFailures;

typedef struct {
    const Window *window; /* the latest of the job */
    IdArray vertices;
    double span_s;  /* to spread the samples over */
    double pause_s; /* for which they may stop the job's workers, in all */
    const StopCheck *stop;
} StackRequest;

/* What a function is given an arena for, it leaves there. */
typedef struct Collector {
    double refresh_s;          /* how often the engine's metrics change, by default */
    const struct RestApi *api; /* tells where the engine is */
    bool takes_tcp; /* tcp://HOST:PORT is this engine's, and stands for http://HOST:PORT */
    /* NULL unless the engine answers. What an `earlier` snapshot from there tells need not be asked
     * again; it may be NULL. Both it and the options must outlive the connection. */
    Connection *(*open)(const char *url, const ReadOptions *options, const Snapshot *earlier,
                        Error *error);
    void (*close)(Connection *connection);
    bool (*list_jobs)(Connection *connection, Arena *arena, ListedJobs *jobs, Error *error);
    bool (*read_cluster)(Connection *connection, ClusterStatus *cluster, Error *error);
    /* The snapshot borrows nothing. Its cluster is left unknown: that is read once for all jobs. */
    bool (*snapshot)(Connection *connection, const char *job_id, Arena *arena, Snapshot *snapshot,
                     Error *error);
    /* May be NULL. If the engine keeps the last minutes, puts their snapshots in place of those
     * that the samples have. */
    bool (*read_past)(Connection *connection, const char *job_id, Arena *arena, Samples *samples,
                      Error *error);
    /* Adds those that bear on scaling and deploying the job. */
    bool (*read_settings)(Connection *connection, const char *job_id, Arena *arena,
                          JobSettings *settings, Error *error);
    /* Counts at most `most` of those after that time. */
    bool (*read_failures)(Connection *connection, const char *job_id, double after_ms,
                          unsigned most, JobFailures *failures, Error *error);
    /* Sets the stacks of the job's latest snapshot, or why it lacks them. Returns the time for
     * which that may have stopped workers: one long pause can overrun the request's. May be NULL.
     */
    double (*sample_stacks)(Connection *connection, const StackRequest *request, Arena *arena,
                            Snapshot *snapshot);
} Collector;

/* Whether the URL or the option "job" picks it. If neither names a job, all are picked. */
bool connection_picks(const Connection *connection, const ListedJob *job);
/* The id of the one job that is meant, preferring those that have not ended; else NULL. */
const char *connection_pick_job(Connection *connection, Arena *arena, Error *error);
/* A snapshot with its cluster. */
bool connection_snapshot(Connection *connection, const char *job_id, Arena *arena,
                         Snapshot *snapshot, Error *error);

/* Gives the job its samples and its flow. */
bool job_fill_from_snapshot(Job *job, const Snapshot *snapshot, bool are_totals, Error *error);

/* Where each job has workers of its own, its snapshot tells how many. */
static inline ClusterStatus cluster_with(ClusterStatus cluster, const Snapshot *snapshot) {
    cluster.workers = known_or(cluster.workers, snapshot->cluster.workers);
    return cluster;
}

/* What the URL or the option "job" names, or NULL. */
static inline const char *connection_wanted(const Connection *connection) {
    return connection->job_id ? connection->job_id : connection->options->job;
}
