/* The cheapest set of hosts that meets a workload's targets at the cautious end. */
#pragma once

#include "analysis/cluster/outlook.h"

typedef enum {
    SURVIVE_NOTHING,
    SURVIVE_HOST,
    SURVIVE_RACK
} Survival;

typedef struct {
    /* How much longer than before an application with no deadline may take. Either allowance will
     * do. */
    double slowdown, slowdown_s;
    Survival survival;
} HostGoal;

typedef struct {
    Cluster cluster;     /* the case's, with the counts that are recommended */
    bool is_priced;      /* else the cost is in cores */
    bool is_found;       /* else no choice of these types will do, and the counts are those given */
    IdArray unreachable; /* applications whose targets no number of hosts meets */
    IdArray unreachable_streams;
} HostChoice;

/* False if memory runs out. */
bool host_search(Arena *arena, const ClusterCase *before, const ClusterCase *asked, HostGoal goal,
                 HostChoice *choice);
