/* What explain, predict and size print for a whole cluster. Each writer takes a ClusterAnswer. */
#pragma once

#include "analysis/cluster/host_search.h"
#include "report/page.h"

typedef struct {
    ClusterCase before, after;
    double origin_s; /* since 1970: the replay's time 0; NaN if no log gives one */
    ClusterOutlook outlook;
    /* For a size, `after` has the hosts that are recommended. */
    Cluster given;
    HostGoal goal;
    HostChoice choice;
} ClusterAnswer;

void cluster_explanation_write_text(Page *page, const void *content);
void cluster_explanation_write_json(JsonWriter *json, const void *content);
void cluster_prediction_write_text(Page *page, const void *content);
void cluster_prediction_write_json(JsonWriter *json, const void *content);
void cluster_sizing_write_text(Page *page, const void *content);
void cluster_sizing_write_json(JsonWriter *json, const void *content);

/* facts.c: what the text and the JSON both say. */

/* "the link out of worker-3" */
const char *stream_limit_text(Arena *arena, const ClusterOutlook *outlook, size_t stream);
/* The busier of a link's two ways, which `way_in` is the first of. */
ResourceUse link_use(const ClusterOutlook *outlook, uint32_t way_in);
/* Each id counts the group's units on the host that the key is. */
typedef ARRAY(Keyed) HostCounts;
HostCounts group_hosts(Arena *arena, const Placement *placement, const StreamGroup *group);
/* The same for the first executors of a new application; nothing for the others. */
HostCounts executor_hosts(Arena *arena, const ClusterOutlook *outlook, size_t index);
/* All that an application did to others; and the one that it did most to. */
typedef struct {
    uint32_t culprit, victim, victims;
    double delay_s, victim_s;
} Blame;
typedef ARRAY(Blame) Blames;
/* The worst first. */
Blames list_blames(Arena *arena, const ClusterOutlook *outlook);
const char *blame_text(Arena *arena, const ClusterOutlook *outlook, const Blame *blame);
/* Its name, or with none its id. */
const char *submission_name(const ClusterOutlook *outlook, size_t index);

static inline const char *listed_host_name(Arena *arena, const HostList *list, size_t index) {
    return host_name(arena, list->hosts.items[index].type, list->hosts.items[index].index);
}

/* A shorter one is within the replay's error. */
static inline bool is_notable_delay(double delay_s, double time_s) {
    return delay_s > 0.1 * time_s && delay_s > 0.5;
}

static inline bool misses_deadline(const ClusterOutlook *outlook, size_t index, double time_s) {
    return time_s > submission_allowed_s(&outlook->after->submissions.items[index]);
}
