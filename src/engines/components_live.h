/* What the collectors and actuators of Storm and Heron share. */
#pragma once

#include "engines/components.h"
#include "engines/engine.h"
#include "engines/rest.h"

#define COMPONENTS_COARSENESS                                                                      \
    "This answer is coarse: it rests on the time that bolts spend in execute, which leaves out "   \
    "spouts, ackers and the way between two bolts. A trace from weir's hooks shows who waits for " \
    "whom."

/* Fills a graph whose outline is blank. `earlier` is its last one for the job, or NULL. */
typedef bool GraphReader(Rest *rest, const char *job_id, const ComponentGraph *earlier,
                         Arena *arena, ComponentGraph *graph, Error *error);

/* The job's graph, until the next call. A reading takes many requests, and the metrics change only
 * every minute or so, so a recent one is given again. */
const ComponentGraph *components_read(Connection *connection, const char *job_id, GraphReader *read,
                                      Error *error);

/* Neither engine tells of slots, of failures, or of an autoscaler of its own. */
bool components_read_cluster(Connection *connection, ClusterStatus *cluster, Error *error);
bool components_read_settings(Connection *connection, const char *job_id, Arena *arena,
                              JobSettings *settings, Error *error);
bool components_read_failures(Connection *connection, const char *job_id, double after_ms,
                              unsigned most, JobFailures *failures, Error *error);
Adoption components_adopt_settings(Arena *arena, const JobSettings *settings,
                                   const Topology *topology, bool is_autoscaling,
                                   ScalingOptions *options);
bool components_read_sizes(Connection *connection, const Snapshot *job, double *sizes);

/* The engine's command that gives a job these sizes. Fails for a name that it cannot take. */
typedef bool RescaleCommand(Arena *arena, const char *job_id, const char *job_name,
                            const Topology *topology, const uint32_t *sizes, Texts *words,
                            Error *error);

/* Refuses a job that is likely to hold state, or that the command cannot name. */
Clearance components_check(const Actuator *actuator, const Snapshot *job, RescaleCommand *command,
                           Error *error);
bool components_rescale(const Snapshot *job, const uint32_t *sizes, RescaleCommand *command,
                        Error *error);
/* Its patch is the command, for a shell. */
Deployment components_deploy(Arena *arena, const Sizing *sizing, RescaleCommand *command);
