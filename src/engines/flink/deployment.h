/* A job's parallelism as a setting, and as a merge patch for the Kubernetes operator's
 * FlinkDeployment. `worker_slots` are each TaskManager's; 0: not known. */
#pragma once

#include "analysis/learned/query.h"
#include "analysis/scaling/sizing.h"

#define OVERRIDES_KEY "pipeline.jobvertex-parallelism-overrides"

/* Flink 2 does when it starts the job of a jar or an application (FLINK-38770). */
bool flink_ignores_overrides(const Snapshot *job);
/* In JSON. It leaves the upgrade mode as it is. */
const char *flink_resize_patch(Arena *arena, const Snapshot *job, const uint32_t *parallelism,
                               bool is_standalone, Error *error);
/* As Engine.deploy. */
Deployment flink_deploy(Arena *arena, const Samples *samples, const Sizing *sizing,
                        uint32_t worker_slots);
/* `given` is each operator's parallelism before it was sized. */
Deployment flink_deploy_query(Arena *arena, const Query *query, const uint32_t *given,
                              uint32_t worker_slots);
