/* Opens all that runs on a cluster. */
#pragma once

#include "analysis/cluster/recorded.h"
#include "analysis/cluster/stream_job.h"
#include "app/answer.h"
#include "app/cluster_question.h"

static inline bool reads_folders_whole(const Options *options) {
    return asks_about_cluster(options) || options->cluster.shows_hosts ||
           options->cluster.shows_hosts_of_many;
}

/* As job_open, but a folder of several logs gives a job that has them as its members. Where the
 * options ask for the hosts of logs, the job holds those. */
Job *workload_open(const char *source, const Options *options, Error *error);

typedef struct {
    Applications applications; /* with their costs still to be measured */
    Applications flows;        /* of a batch; these are ready */
    StreamJobs streams;
} Tenants;

/* Adds the job or its members. `hosts` is the type that it was measured on. The answer owns what is
 * made, and takes the warnings. */
bool tenants_add(Answer *answer, const Job *job, const Options *options, const HostType *hosts,
                 Tenants *tenants, Error *error);
/* The same for a source, which the answer then owns too. */
bool tenants_open(Answer *answer, const char *source, const Options *options, const HostType *hosts,
                  Tenants *tenants, Error *error);
