/* The settings of a running job that bear on scaling it. */
#pragma once

#include "engines/flink/rest.h"

/* Keys of weir's own, for what follows from a job's settings. */
#define SETTING_OPERATOR "weir.kubernetes-operator"
#define SETTING_STANDALONE "weir.standalone-mode"
#define SETTING_SAVEPOINTS "weir.savepoint-folder"
#define SETTING_HIGH_AVAILABILITY "weir.high-availability"

/* Adds those and the few of Flink's that weir reads, the job's own after the cluster's. */
bool flink_read_settings(Connection *connection, const char *job_id, Arena *arena,
                         JobSettings *settings, Error *error);
/* The same from a list of pairs, as the cluster's are, or from an object. */
void flink_keep_settings(Arena *arena, const JsonNode *configuration, JobSettings *settings);

/* Whether Flink's own autoscaler changes the job. */
bool flink_has_autoscaler(const JobSettings *settings);
/* The Kubernetes operator runs the job, and may have kept its autoscaler's settings from Flink. */
bool flink_may_hide_autoscaler(const JobSettings *settings);

/* What a job takes from hosts, and what it does when one is lost. 0 where no setting tells. */
typedef struct {
    double slot_bytes;
    bool can_shrink, never_restarts;
    bool may_shrink; /* its settings are not known */
} FlinkHosting;

FlinkHosting flink_hosting(const Samples *samples);
