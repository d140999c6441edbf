/* All that weir knows of an engine is in its folder, behind one of these. */
#pragma once

#include "analysis/scaling/options.h"
#include "analysis/scaling/sizing.h"
#include "engines/actuator.h"
#include "engines/query_runner.h"

struct TraceEvents;

/* What came of a job's own settings. */
typedef struct {
    const char *remark;  /* which were taken and which not; NULL if it has none */
    const char *refusal; /* if one that forbids some rescales could not be taken; else NULL */
} Adoption;

/* Only the name is required. */
typedef struct {
    const char *name;
    const Format *const *formats; /* up to a NULL */
    /* For an engine whose profiler writes Trace Event JSON. */
    const struct TraceDialect *dialect;
    /* Adds to the job what only this engine's traces tell. It is given every trace. */
    bool (*complete_trace)(struct TraceEvents *events, Error *error);
    /* Of a profile that begins with `head`: its rank in a distributed run, or NO_ID. */
    uint32_t (*rank_of_profile)(Slice head);
    /* What the name of a log that is still being written ends with, or holds. */
    const char *growing_log_suffix, *growing_log_part;
    /* For an engine whose jobs can be watched and rescaled as they run: these five. */
    const Vocabulary *vocabulary; /* that its snapshots have */
    const Collector *collector;
    const Actuator *actuator;
    /* Makes a copy of that rescale through the resource which deploys the job. May be NULL. */
    bool (*use_resource)(Actuator *actuator, const char *name, Error *error);
    /* Fills what the flags left open in `options`, a copy whose new arrays go to `arena`. Without
     * `is_autoscaling`, only the settings that bear on a size count. */
    Adoption (*adopt_settings)(Arena *arena, const JobSettings *settings, const Topology *topology,
                               bool is_autoscaling, ScalingOptions *options);
    /* `samples` may be NULL. `worker_slots` are the user's, or 0. */
    Deployment (*deploy)(Arena *arena, const Samples *samples, const Sizing *sizing,
                         uint32_t worker_slots);
    const QueryRunner *query_runner;
} Engine;

/* Up to a NULL. */
extern const Engine *const engines[];

/* The engine with a collector that has this vocabulary, or else the first. */
const Engine *engine_of(const Vocabulary *vocabulary);
/* The engine with a collector that has this name, or NULL. */
const Engine *engine_named(const char *name);
