#pragma once

#include "app/options.h"

/* Each operator's parallelism for the query in that file, at the autoscaler's utilization. Fails
 * where `weir size` could not tell, or finds no size. */
bool predict_first_size(Arena *arena, const char *path, const Options *options,
                        NamedNumbers *parallelisms, Error *error);
