#pragma once

#include "engines/components_live.h"

extern const Vocabulary heron_vocabulary;
extern const Collector heron_collector;
extern const Actuator heron_actuator;
extern const Format heron_format;

/* A job's id is CLUSTER/ROLE/ENVIRONMENT/NAME. */
enum {
    HERON_CLUSTER,
    HERON_ROLE,
    HERON_ENVIRONMENT,
    HERON_NAME,
    HERON_ID_PARTS
};

/* False unless it has four parts, none of them empty. */
bool heron_split_id(Arena *arena, Slice id, const char *parts[HERON_ID_PARTS]);

/* The answer to a GET, without the wrapper that Trackers before 0.20.5 put around it. */
const JsonNode *tracker_get(Rest *rest, Arena *arena, const char *path, Error *error);
GraphReader heron_read_topology;

Deployment heron_deploy(Arena *arena, const Samples *samples, const Sizing *sizing,
                        uint32_t worker_slots);
