#pragma once

#include "analysis/participation/graph.h"

/* The trace's messages and lanes must outlive the graph. */
bool graph_build(Arena *arena, const Trace *trace, unsigned threads, Graph *graph, Error *error);
/* Sets only the graph's start, end and skew. */
void graph_measure_span(const Trace *trace, Graph *graph);
