#include "model/cluster.h"

#include "base/secrets.h"

#include <math.h>

const char *const scheduler_names[SCHEDULER_COUNT] = {"fifo", "fair", "capacity"};
const char *const storage_names[STORAGE_COUNT] = {"unknown", "local", "remote"};

HostType host_type_new(const char *name, double cores) {
    return (HostType){.name = name,
                      .count = 1,
                      .cores = cores,
                      .slots = MAX(cores, 1),
                      .speed = 1,
                      .memory_bytes = NAN,
                      .link_bytes_per_s = NAN,
                      .price_per_hour = NAN};
}

const char *host_name(Arena *arena, const HostType *type, uint32_t index) {
    if (index < type->names.count)
        return type->names.items[index];
    return type->count == 1 && !type->names.count
               ? type->name
               : arena_printf(arena, "%s-%u", type->name, index + 1);
}

HostType *cluster_add_host(Arena *arena, Cluster *cluster, Names *shapes, HostType like,
                           const char *name) {
    const char *shape =
        arena_printf(arena, "%s\n%s\n%a %a %a", like.name, like.rack ? like.rack : "", like.cores,
                     like.slots, like.memory_bytes);
    uint32_t id = names_intern(arena, shapes, slice_of(shape));
    if (id == cluster->types.count) {
        /* Types of one name are told apart by their place in the list. */
        like.name = secrets_masked(arena, slice_of(like.name));
        for (size_t i = 0; i < cluster->types.count; i++)
            if (strcmp(cluster->types.items[i].name, like.name) == 0)
                like.name = arena_printf(arena, "%s.%u", like.name, id + 1);
        like.rack = like.rack ? secrets_masked(arena, slice_of(like.rack)) : NULL;
        like.count = 0;
        ARRAY_PUSH(arena, cluster->types, like);
    }
    HostType *type = id < cluster->types.count ? &cluster->types.items[id] : NULL;
    if (type && ARRAY_PUSH(arena, type->names, secrets_masked(arena, slice_of(name))))
        type->count++;
    return type;
}

Cluster cluster_copy(Arena *arena, const Cluster *cluster) {
    Cluster copy = *cluster;
    if (!ARRAY_UNSHARE(arena, copy.types))
        copy.types.count = 0;
    return copy;
}

bool cluster_has_links(const Cluster *cluster) {
    for (size_t i = 0; i < cluster->types.count; i++)
        if (cluster->types.items[i].count && !isnan(cluster->types.items[i].link_bytes_per_s))
            return true;
    return cluster->racks.count > 0;
}

double cluster_cores(const Cluster *cluster) {
    double cores = 0;
    for (size_t i = 0; i < cluster->types.count; i++)
        cores += cluster->types.items[i].count * cluster->types.items[i].cores;
    return cores;
}

double cluster_slots(const Cluster *cluster) {
    double slots = 0;
    for (size_t i = 0; i < cluster->types.count; i++)
        slots += cluster->types.items[i].count * cluster->types.items[i].slots;
    return slots;
}

size_t cluster_host_count(const Cluster *cluster) {
    size_t count = 0;
    for (size_t i = 0; i < cluster->types.count; i++)
        count += cluster->types.items[i].count;
    return count;
}

double cluster_price_per_hour(const Cluster *cluster) {
    double price = 0;
    for (size_t i = 0; i < cluster->types.count; i++)
        if (cluster->types.items[i].count)
            price += cluster->types.items[i].count * cluster->types.items[i].price_per_hour;
    return price;
}
