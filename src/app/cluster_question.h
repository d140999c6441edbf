/* Whether a question is about a whole cluster. */
#pragma once

#include "app/options.h"

/* With no --cluster, the hosts are those that the logs name. */
bool asks_about_cluster(const Options *options);
Uses cluster_methods(const Job *job, const Options *options);
