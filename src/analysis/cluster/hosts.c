#include "analysis/cluster/hosts.h"

#include <math.h>

bool host_list_make(Arena *arena, const Cluster *cluster, HostList *list) {
    *list = (HostList){.cluster = cluster};
    for (size_t i = 0; i < cluster->types.count; i++) {
        const HostType *type = &cluster->types.items[i];
        uint32_t rack =
            type->rack ? names_intern(arena, &list->racks, slice_of(type->rack)) : NO_ID;
        if (rack == list->uplinks_bytes_per_s.count)
            ARRAY_PUSH(arena, list->uplinks_bytes_per_s, NAN);
        for (uint32_t index = 0; index < type->count; index++)
            ARRAY_PUSH(arena, list->hosts, (ClusterHost){type, index, rack, NEVER_NS});
    }
    for (size_t i = 0; i < cluster->racks.count && !arena->exhausted; i++) {
        uint32_t rack = names_find(&list->racks, slice_of(cluster->racks.items[i].name));
        if (rack != NO_ID)
            list->uplinks_bytes_per_s.items[rack] = cluster->racks.items[i].uplink_bytes_per_s;
    }
    return !arena->exhausted;
}

size_t host_list_lose(HostList *list, const char *name, int64_t time_ns) {
    Arena scratch = {0};
    size_t count = 0;
    for (int by_rack = 0; by_rack < 2 && !count; by_rack++) {
        for (ClusterHost *host = list->hosts.items; host < list->hosts.items + list->hosts.count;
             host++) {
            const char *own =
                by_rack ? host->type->rack : host_name(&scratch, host->type, host->index);
            if (own && strcmp(own, name) == 0) {
                host->lost_ns = MIN(host->lost_ns, time_ns);
                count++;
            }
        }
    }
    arena_free(&scratch);
    return count;
}

static Vacancy vacancy_of(const HostType *type, Allotment free) {
    double slots = free.slots / type->slots;
    return (Vacancy){slots + (isnan(type->memory_bytes) ? slots : free.bytes / type->memory_bytes),
                     free};
}

static void join_children(Vacancy *tree, size_t node) {
    const Vacancy *left = &tree[2 * node], *right = left + 1;
    tree[node] = (Vacancy){
        MAX(left->freedom, right->freedom),
        {MAX(left->free.slots, right->free.slots), MAX(left->free.bytes, right->free.bytes)}};
}

bool vacancies_start(Arena *arena, const HostList *list, Vacancies *vacancies) {
    size_t count = list->cluster->types.count;
    *vacancies =
        (Vacancies){list, ARENA_NEW(arena, Vacancy *, count), ARENA_NEW(arena, uint32_t, count),
                    ARENA_NEW(arena, uint32_t, count), false};
    for (uint32_t id = 0, first = 0; id < count && !arena->exhausted; id++) {
        const HostType *type = &list->cluster->types.items[id];
        size_t leaves = 1;
        while (leaves < type->count)
            leaves *= 2;
        Vacancy *tree = vacancies->trees[id] = ARENA_NEW(arena, Vacancy, 2 * leaves);
        vacancies->first_hosts[id] = first;
        vacancies->leaves[id] = (uint32_t)leaves;
        first += type->count;
        for (size_t i = 0; tree && i < type->count; i++)
            tree[leaves + i] =
                vacancy_of(type, (Allotment){type->slots, fmin(type->memory_bytes, INFINITY)});
        for (size_t node = leaves; tree && --node > 0;)
            join_children(tree, node);
    }
    return !arena->exhausted;
}

static size_t type_of(const Vacancies *vacancies, uint32_t host) {
    return (size_t)(vacancies->list->hosts.items[host].type -
                    vacancies->list->cluster->types.items);
}

Allotment vacancies_of(const Vacancies *vacancies, uint32_t host) {
    size_t type = type_of(vacancies, host);
    return vacancies->trees[type][vacancies->leaves[type] + host - vacancies->first_hosts[type]]
        .free;
}

static Allotment changed(Allotment free, Allotment request, int sign) {
    return (Allotment){free.slots + sign * request.slots, free.bytes + sign * request.bytes};
}

void vacancies_change(Vacancies *vacancies, uint32_t host, Allotment request, int sign) {
    size_t type = type_of(vacancies, host);
    size_t node = vacancies->leaves[type] + host - vacancies->first_hosts[type];
    Vacancy *tree = vacancies->trees[type];
    tree[node] = vacancy_of(vacancies->list->hosts.items[host].type,
                            changed(tree[node].free, request, sign));
    while (node /= 2)
        join_children(tree, node);
}

/* The freest leaf that has room, or 0. The freer child is tried first. */
static size_t search_tree(const Vacancy *tree, size_t leaves, Allotment request,
                          bool prefers_last) {
    size_t stack[64] = {1}, depth = 1, best = 0;
    while (depth) {
        size_t node = stack[--depth];
        if (!request_fits(request, tree[node].free) ||
            (best && tree[node].freedom <= tree[best].freedom))
            continue;
        if (node >= leaves) {
            best = node;
            continue;
        }
        double lead = tree[2 * node + 1].freedom - tree[2 * node].freedom;
        size_t freer = 2 * node + (lead > 0 || (lead == 0 && prefers_last));
        stack[depth++] = freer ^ 1;
        stack[depth++] = freer;
    }
    return best;
}

uint32_t vacancies_find(const Vacancies *vacancies, Allotment request) {
    const Cluster *cluster = vacancies->list->cluster;
    uint32_t host = NO_ID;
    double most = -INFINITY;
    for (size_t id = 0; id < cluster->types.count; id++) {
        size_t leaf = search_tree(vacancies->trees[id], vacancies->leaves[id], request,
                                  vacancies->prefers_last);
        if (!leaf)
            continue;
        double freedom = vacancy_of(&cluster->types.items[id],
                                    changed(vacancies->trees[id][leaf].free, request, -1))
                             .freedom;
        if (freedom > most || (freedom == most && vacancies->prefers_last)) {
            most = freedom;
            host = vacancies->first_hosts[id] + (uint32_t)leaf - vacancies->leaves[id];
        }
    }
    return host;
}
