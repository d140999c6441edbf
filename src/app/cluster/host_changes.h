/* The what-ifs that change a cluster's hosts or its scheduler. */
#pragma once

#include "app/options.h"
#include "model/cluster.h"

bool change_hosts(Arena *arena, const ClusterOptions *asked, Cluster *cluster, Error *error);
/* For --lose: the error names a host or a rack that is there. */
bool check_host_name(Arena *arena, const Cluster *cluster, const char *name, Error *error);
