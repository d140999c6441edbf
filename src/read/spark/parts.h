/* Where a Spark application's log is, among the parts of a source or on a History Server. */
#pragma once

#include "io/source.h"
#include "model/job.h"

bool spark_sniff(Slice head);

/* The parts that make up one application's log, oldest first. */
bool spark_choose_parts(Source *source, Job *job, Arena *scratch, IdArray *parts, Error *error);

/* For the address of an application on a History Server, as the browser or the REST API has it:
 * the address of its log. Any other location is returned as it is. */
const char *spark_log_location(Arena *arena, const char *location);
