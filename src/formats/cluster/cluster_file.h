#pragma once

#include "base/error.h"
#include "base/warnings.h"
#include "model/cluster.h"

/* Reads a cluster file, or what Kubernetes or YARN says of its nodes. The arena owns the result's
 * memory. */
bool read_cluster_file(Arena *arena, const char *path, Cluster *cluster, Error *error);
/* The same, with what the user should know of it. */
bool read_cluster_with_warnings(Arena *arena, const char *path, Cluster *cluster,
                                Warnings *warnings, Error *error);
