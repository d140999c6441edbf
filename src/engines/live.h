/* From a URL to the engine that runs jobs there. */
#pragma once

#include "engines/engine.h"

/* NULL if none answers there. */
const Engine *engine_at(const char *url, const ReadOptions *options);
/* The same, or else the one that the user most likely meant, so that its error can tell why nothing
 * answers. NULL if --format names no engine with live jobs. */
const Engine *engine_meant_at(const char *url, const ReadOptions *options);

/* If an engine's REST API is there, fills the job from one snapshot. */
Probe read_live_job(const char *url, const ReadOptions *options, Job *job, Error *error);
