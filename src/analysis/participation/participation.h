/* Critical participation (SnailTrail, equation 3), without listing paths.
 *
 *     CP(e) = paths through e * length of e / (all paths * length of the window)
 *
 * A path runs from the window's start to its end and never waits; every edge is clipped to the
 * window.
 *
 * If no path spans the window, the longest paths into its end stand for their part of it, and the
 * rest is treated in the same way. Time at which everything waits is `unknown`.
 */
#pragma once

#include "analysis/participation/paths.h"
#include "analysis/participation/summary.h"

/* Fills summaries whose times are set, and that follow each other; at least one. */
bool participation_summarise(const Graph *graph, Tally *tally, Summaries windows, Arena *arena,
                             Rows *rows);

/* Visits the edges that paths cross, taking the two times as one window. */
bool participation_visit_edges(const Graph *graph, int64_t start_ns, int64_t end_ns,
                               EdgeVisitor *visit, void *context);
