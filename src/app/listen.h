/* What `serve` and `autoscale --listen` share. */
#pragma once

#include "app/options.h"
#include "service/serve/site.h"

/* Sets the site's access from the options, opens it, and tells its address. */
bool listen_as_asked(Arena *arena, const Options *options, Site *site, Error *error);
/* What links know a source by. It stays when a path is spelt another way, or a log is finished. */
uint64_t source_key(const char *source);
