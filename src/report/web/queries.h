/* The pieces of a run that the page offers, and the plans of its queries. */
#pragma once

#include "io/json_writer.h"
#include "model/finding.h"

/* Writes the members "jobs", "query_count" and "queries", as web/src/data.ts describes them. Of
 * many queries it takes the longest, and those with findings. False if memory runs out. */
bool query_plans_write_json(JsonWriter *json, const Run *run, const Findings *findings);
