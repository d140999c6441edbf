/* Which changes to a flow leave its result as it is: more copies of a step, or an earlier filter.
 */
#pragma once

#include "io/xml.h"
#include "model/flow_graph.h"

/* Sets each operator's max_parallelism and its traits `may_pass` and `is_named_target`. `steps` has
 * their elements. It may exhaust the arena. */
void etl_find_freedom(Arena *scratch, Flow *flow, const FlowGraph *graph,
                      const XmlElement *const *steps);
