#include "app/cluster/host_changes.h"

#include "base/limits.h"
#include "base/spelling.h"

#include <math.h>

/* Each type keeps its part. */
static void scale_counts(Cluster *cluster, double total) {
    double all = (double)cluster_host_count(cluster), before = 0;
    if (all == 0)
        cluster->types.items[0].count = (uint32_t)total;
    for (size_t i = 0; all > 0 && i < cluster->types.count; i++) {
        HostType *type = &cluster->types.items[i];
        double after = before + type->count;
        type->count = (uint32_t)(round(after * total / all) - round(before * total / all));
        before = after;
    }
}

static bool set_count(Arena *arena, NamedNumber count, Cluster *cluster, Error *error) {
    Spelling spelling = {.typed = count.name};
    for (size_t i = 0; i < cluster->types.count; i++) {
        if (strcmp(cluster->types.items[i].name, count.name) == 0) {
            cluster->types.items[i].count = (uint32_t)count.value;
            return true;
        }
        spelling_consider(&spelling, cluster->types.items[i].name);
    }
    spelling.nearest = spelling.nearest ? spelling.nearest : cluster->types.items[0].name;
    return error_usage(error, "--hosts: no type of host is named \"%s\"%s", count.name,
                       spelling_hint(arena, &spelling));
}

static bool set_scheduler(const char *name, Cluster *cluster, Error *error) {
    cluster->scheduler = 0;
    while (cluster->scheduler < SCHEDULER_COUNT &&
           strcmp(name, scheduler_names[cluster->scheduler]) != 0)
        cluster->scheduler++;
    if (cluster->scheduler == SCHEDULER_FIFO)
        cluster->queues.count = 0;
    return cluster->scheduler < SCHEDULER_COUNT ||
           error_usage(error, "--scheduler: \"%s\" is not fifo, fair or capacity", name);
}

bool change_hosts(Arena *arena, const ClusterOptions *asked, Cluster *cluster, Error *error) {
    for (size_t i = 0; i < asked->counts.count; i++) {
        NamedNumber count = asked->counts.items[i];
        if (!count.name)
            scale_counts(cluster, count.value);
        else if (!set_count(arena, count, cluster, error))
            return false;
    }
    for (size_t i = 0; asked->link_bytes_per_s > 0 && i < cluster->types.count; i++)
        cluster->types.items[i].link_bytes_per_s = asked->link_bytes_per_s;
    if (cluster_host_count(cluster) > LIMIT_HOSTS)
        return error_usage(error, "--hosts: that is more than the limit of %d", LIMIT_HOSTS);
    return !asked->scheduler || set_scheduler(asked->scheduler, cluster, error);
}

bool check_host_name(Arena *arena, const Cluster *cluster, const char *name, Error *error) {
    Spelling spelling = {.typed = name};
    const char *first = NULL;
    for (const HostType *type = cluster->types.items;
         type < cluster->types.items + cluster->types.count; type++) {
        for (uint32_t i = 0; type->count && i < type->count + (type->rack != NULL); i++) {
            const char *own = i < type->count ? host_name(arena, type, i) : type->rack;
            if (strcmp(own, name) == 0)
                return true;
            spelling_consider(&spelling, own);
            first = first ? first : own;
        }
    }
    spelling.nearest = spelling.nearest ? spelling.nearest : first;
    return error_usage(error, "--lose: no host or rack is named \"%s\"%s", name,
                       spelling_hint(arena, &spelling));
}
