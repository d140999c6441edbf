/* Turns the sources and the options into what was recorded, and what is asked about. */
#pragma once

#include "app/answer.h"
#include "report/cluster/cluster_answer.h"

/* Fills the content's cases and its origin. With `is_as_recorded` the cluster file tells what the
 * logs ran on. */
bool cluster_cases_make(Answer *answer, const Job *job, const Options *options, bool is_as_recorded,
                        ClusterAnswer *content, Error *error);
