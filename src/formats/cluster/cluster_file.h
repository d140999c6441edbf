#pragma once

#include "base/error.h"
#include "model/cluster.h"

/* The arena owns the result's memory. */
bool read_cluster_file(Arena *arena, const char *path, Cluster *cluster, Error *error);
