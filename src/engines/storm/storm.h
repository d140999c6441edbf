#pragma once

#include "engines/components_live.h"

extern const Vocabulary storm_vocabulary;
extern const Collector storm_collector;
extern const Actuator storm_actuator;

/* Reads a topology from the REST API of Storm's UI. */
GraphReader storm_read_topology;
JobState storm_job_state(const char *status);

/* Sets the intake of each spout that has a lag in this answer. */
void storm_read_lag(const JsonNode *answer, const ComponentGraph *earlier, ComponentGraph *graph);

Deployment storm_deploy(Arena *arena, const Samples *samples, const Sizing *sizing,
                        uint32_t worker_slots);
