/* The tables that the three answers share. */
#pragma once

#include "report/cluster/cluster_answer.h"

/* "21.3 s (19.0 s to 24.1 s)", or "never" */
const char *range_text(Arena *arena, const ApplicationOutlook *own);
/* The applications by falling `badness`. NULL if memory runs out. */
Keyed *rank_applications(Arena *arena, const ClusterOutlook *outlook,
                         double (*badness)(const ClusterOutlook *, size_t));

/* With `as_recorded`, each beside its time alone; else beside its recorded time. */
void write_applications(Page *page, const ClusterOutlook *outlook, const Keyed *order,
                        bool as_recorded);
void write_streams(Page *page, const ClusterOutlook *outlook);
void write_placements(Page *page, const ClusterOutlook *outlook);
void write_fullest_hosts(Page *page, const ClusterOutlook *outlook);
