#include "model/cluster.h"

#include <math.h>

const char *const scheduler_names[SCHEDULER_COUNT] = {"fifo", "fair", "capacity"};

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
    return type->count == 1 ? type->name : arena_printf(arena, "%s-%u", type->name, index + 1);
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
