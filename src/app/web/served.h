/* How `serve` follows a trace, and the command itself. */
#pragma once

#include "app/options.h"
#include "service/pace.h"
#include "service/serve/dashboard.h"

/* Follows the source into its panel, until either ends or it is stopped. */
bool served_follow(const char *source, const Options *options, Dashboard *dashboard, Panel *panel,
                   const StopCheck *stop, Error *error);

/* As weir_serve. */
bool serve_sources(const char *const *sources, size_t count, const Options *options, Error *error);
