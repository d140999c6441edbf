/* The hosts that applications ran on, and what those hosts did to them. */
#pragma once

#include "analysis/cluster/application.h"

typedef ARRAY(Application *) Applications;

/* The hosts that the logs name, each as large as the most that it held at once. False if memory
 * runs out, here and below. */
bool recorded_cluster(Arena *arena, Applications applications, Cluster *cluster);

/* Takes out of each application what its hosts and its company did to it. `hosts` describes those
 * hosts; one that it does not name is taken for its commonest type. */
bool recorded_measure(Arena *arena, Applications applications, const Cluster *hosts);

const HostType *commonest_host_type(const Cluster *cluster);
