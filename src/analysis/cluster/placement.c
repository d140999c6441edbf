#include "analysis/cluster/placement.h"

#include "base/heap.h"

#include <math.h>

/* In instances and edge ends that are looked at, for one job's search. */
static const double SEARCH_BUDGET = 5e6;

enum {
    MAX_RACKS_TRIED = 16
};

typedef struct {
    Arena *arena;
    const HostList *list;
    StandingLoad standing; /* of the jobs before this one */
    const StreamJob *job;
    uint32_t max_units;
    double *loads; /* by resource, of the placement that was last weighed */
    IdArray loaded;
    uint32_t *host_counts, *rack_counts; /* all 0 between uses */
    uint32_t *trial;
    double spent;
} Placer;

static uint32_t instances_of(const Placer *placer, uint32_t op) {
    return MIN(placer->job->operators.items[op].parallelism, placer->max_units);
}

static const uint32_t *hosts_of(const Placer *placer, const uint32_t *hosts, uint32_t op) {
    return hosts + placer->job->groups.items[placer->job->operators.items[op].group].first_unit;
}

static void add_load(Placer *placer, uint32_t resource, double load) {
    if (!(load > 0))
        return;
    if (placer->loads[resource] == 0)
        ARRAY_PUSH(placer->arena, placer->loaded, resource);
    placer->loads[resource] += load;
}

/* The parts are those of the bytes that leave the host, and its rack. */
static void add_traffic(Placer *placer, uint32_t id, unsigned way, double bytes_per_s,
                        double host_part, double rack_part) {
    const ClusterHost *host = &placer->list->hosts.items[id];
    bytes_per_s /= LINK_EFFICIENCY;
    add_load(placer, host_resource(id, way),
             bytes_per_s * host_part / host->type->link_bytes_per_s);
    if (host->rack != NO_ID)
        add_load(placer, rack_resource(placer->list, host->rack, way),
                 bytes_per_s * rack_part / placer->list->uplinks_bytes_per_s.items[host->rack]);
}

static void count_instances(Placer *placer, const uint32_t *hosts, uint32_t count, int sign) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t rack = placer->list->hosts.items[hosts[i]].rack;
        placer->host_counts[hosts[i]] += (uint32_t)sign;
        placer->rack_counts[rack + 1] += (uint32_t)sign;
    }
}

static void load_edge_end(Placer *placer, const uint32_t *hosts, const StreamEdge *edge,
                          unsigned way) {
    const ClusterHost *all = placer->list->hosts.items;
    uint32_t op = way == HOST_OUT ? edge->from : edge->to,
             peer = way == HOST_OUT ? edge->to : edge->from;
    const uint32_t *own = hosts_of(placer, hosts, op), *peers = hosts_of(placer, hosts, peer);
    uint32_t count = instances_of(placer, op), peer_count = instances_of(placer, peer);
    count_instances(placer, peers, peer_count, 1);
    for (uint32_t i = 0; i < count; i++) {
        double near = (double)placer->host_counts[own[i]] / peer_count;
        double in_rack = (double)placer->rack_counts[all[own[i]].rack + 1] / peer_count;
        if (edge->is_forward && count == peer_count) {
            near = own[i] == peers[i];
            in_rack = all[own[i]].rack == all[peers[i]].rack;
        }
        add_traffic(placer, own[i], way, edge->bytes_per_s / count, 1 - near, 1 - in_rack);
    }
    count_instances(placer, peers, peer_count, -1);
    placer->spent += count + peer_count;
}

static void find_loads(Placer *placer, const uint32_t *hosts) {
    const StreamJob *job = placer->job;
    while (placer->loaded.count)
        placer->loads[placer->loaded.items[--placer->loaded.count]] = 0;
    for (uint32_t op = 0; op < job->operators.count; op++) {
        const uint32_t *own = hosts_of(placer, hosts, op);
        uint32_t count = instances_of(placer, op);
        for (uint32_t i = 0; i < count; i++) {
            const HostType *type = placer->list->hosts.items[own[i]].type;
            add_load(placer, host_resource(own[i], HOST_CORES),
                     job->operators.items[op].cores / count / type->speed / type->cores);
        }
        placer->spent += count;
    }
    for (size_t i = 0; i < job->edges.count; i++) {
        load_edge_end(placer, hosts, &job->edges.items[i], HOST_OUT);
        load_edge_end(placer, hosts, &job->edges.items[i], HOST_IN);
    }
}

/* Fills the factor and the limit. Returns a score that is lower the better, and that also falls
 * with the loads beside the highest. */
static double weigh(Placer *placer, Placement *placement) {
    find_loads(placer, placement->hosts);
    double most = 0, powers = 0;
    placement->resource = placement->op = NO_ID;
    for (size_t i = 0; i < placer->loaded.count; i++) {
        uint32_t resource = placer->loaded.items[i];
        double load = placer->loads[resource] + placer->standing.loads[resource];
        powers += load * load * load * load;
        placement->resource = load > most ? resource : placement->resource;
        most = MAX(most, load);
    }
    for (uint32_t op = 0; op < placer->job->operators.count; op++) {
        const StreamOperator *one = &placer->job->operators.items[op];
        const uint32_t *hosts = hosts_of(placer, placement->hosts, op);
        uint32_t count = instances_of(placer, op);
        for (uint32_t i = 0; i < count; i++) {
            double busy = one->busy * one->parallelism / count /
                          placer->list->hosts.items[hosts[i]].type->speed;
            if (busy > most) {
                most = busy;
                placement->op = op;
                placement->resource = NO_ID;
            }
        }
    }
    placement->factor = 1 / most;
    return most + 0.01 * sqrt(sqrt(powers));
}

static double free_slots(const Placer *placer, uint32_t id) {
    const ClusterHost *host = &placer->list->hosts.items[id];
    if (host->lost_ns != NEVER_NS)
        return 0;
    if (!placer->job->takes_slots)
        return INFINITY;
    Allotment held = placer->standing.held[id];
    double by_memory = (host->type->memory_bytes - held.bytes) / placer->job->slot_bytes;
    return MAX(floor(fmin(host->type->slots - held.slots, by_memory) + 1e-9), 0);
}

static uint32_t units_up_to(const StreamJob *job, uint32_t max_units) {
    uint32_t units = 0;
    for (size_t i = 0; i < job->groups.count; i++)
        units += MIN(job->groups.items[i].units, max_units);
    return units;
}

static uint32_t find_max_units(const Placer *placer) {
    const StreamJob *job = placer->job;
    double room = 0;
    for (uint32_t id = 0; id < placer->list->hosts.count; id++)
        room += free_slots(placer, id);
    uint32_t max_units = job->unit_count;
    if (max_units <= room)
        return max_units;
    max_units = job->can_shrink ? (uint32_t)room : 0;
    while (max_units && units_up_to(job, max_units) > room)
        max_units--;
    return max_units;
}

typedef enum {
    ORDER_LISTED,
    ORDER_BY_LINK,
    ORDER_BY_CORES
} HostOrder;

/* The hosts that have room. `sign` is 1 for the best first. Those of `rack` come before all. */
static IdArray order_hosts(Placer *placer, HostOrder order, int sign, uint32_t rack) {
    const HostList *list = placer->list;
    Keyed *keyed = ARENA_NEW(placer->arena, Keyed, list->hosts.count);
    IdArray ids = {0};
    size_t count = 0;
    for (uint32_t id = 0; keyed && id < list->hosts.count; id++) {
        const HostType *type = list->hosts.items[id].type;
        double link = fmin(type->link_bytes_per_s, 1e12) *
                      (1 - placer->standing.loads[host_resource(id, HOST_OUT)]);
        double cores = 1e6 * type->speed * type->cores / type->slots *
                       (1 - placer->standing.loads[host_resource(id, HOST_CORES)]);
        double merit = order == ORDER_LISTED ? 0 : order == ORDER_BY_LINK ? link : cores;
        bool is_first = rack != NO_ID && list->hosts.items[id].rack == rack;
        if (free_slots(placer, id) > 0)
            keyed[count++] =
                (Keyed){(int64_t)(-sign * CLAMP(merit, -1e15, 1e15) - 1e16 * is_first), id};
    }
    if (keyed && sort_keyed(placer->arena, keyed, count))
        for (size_t i = 0; i < count; i++)
            ARRAY_PUSH(placer->arena, ids, keyed[i].id);
    arena_release(placer->arena, keyed);
    return ids;
}

/* Deals the units out to the first `width` hosts, and takes a further host for each that is full.
 */
static void deal(Placer *placer, IdArray order, size_t width, uint32_t *hosts) {
    const StreamJob *job = placer->job;
    Heap turns = {0};
    size_t next = 0;
    for (const StreamGroup *group = job->groups.items;
         group < job->groups.items + job->groups.count; group++) {
        for (uint32_t i = 0; i < MIN(group->units, placer->max_units); i++) {
            while (turns.count < width && next < order.count &&
                   heap_push(placer->arena, &turns, 0, (uint32_t)next))
                next++;
            if (!turns.count)
                return;
            Keyed turn = heap_pop(&turns);
            hosts[group->first_unit + i] = order.items[turn.id];
            if ((double)turn.key + 1 < free_slots(placer, order.items[turn.id]))
                heap_push(placer->arena, &turns, turn.key + 1, turn.id);
        }
    }
    arena_release(placer->arena, turns.items);
}

typedef struct {
    Placement placement;
    double score;
} Leader;

/* Keeps the trial if it beats the leader. `sign` is 1 in a search for the best. */
static bool try_trial(Placer *placer, int sign, Leader *leader) {
    Placement trial = {placer->trial, .max_units = placer->max_units};
    double score = sign * weigh(placer, &trial);
    if (!(score < leader->score - 1e-9))
        return false;
    trial.hosts =
        memcpy(leader->placement.hosts, placer->trial, placer->job->unit_count * sizeof(uint32_t));
    *leader = (Leader){trial, score};
    return true;
}

static void try_order(Placer *placer, IdArray order, int sign, size_t max_width, Leader *leader) {
    max_width = MIN(max_width, order.count);
    for (size_t width = 1; width <= max_width;
         width = MAX(MIN(width + 1 + width / 4, max_width), width + 1)) {
        deal(placer, order, width, placer->trial);
        try_trial(placer, sign, leader);
    }
    arena_release(placer->arena, order.items);
}

/* Moves the unit to that host; if that is full, one of its units comes the other way. */
static bool try_move(Placer *placer, const IdArray *units, uint32_t unit, uint32_t host,
                     Leader *leader) {
    const uint32_t *hosts = leader->placement.hosts;
    uint32_t there = 0, other = NO_ID;
    for (size_t i = 0; i < units->count; i++) {
        there += hosts[units->items[i]] == host;
        other = hosts[units->items[i]] == host ? units->items[i] : other;
    }
    memcpy(placer->trial, hosts, placer->job->unit_count * sizeof(uint32_t));
    if (there >= free_slots(placer, host) && other != NO_ID)
        placer->trial[other] = hosts[unit];
    placer->trial[unit] = host;
    return try_trial(placer, 1, leader);
}

static void improve(Placer *placer, Leader *leader) {
    const StreamJob *job = placer->job;
    IdArray units = {0}, order = order_hosts(placer, ORDER_BY_LINK, 1, NO_ID);
    for (size_t g = 0; g < job->groups.count; g++)
        for (uint32_t i = 0; i < MIN(job->groups.items[g].units, placer->max_units); i++)
            ARRAY_PUSH(placer->arena, units, job->groups.items[g].first_unit + i);
    order.count = MIN(order.count, 2 * units.count);
    placer->spent = 0;
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (size_t i = 0; i < units.count; i++)
            for (size_t k = 0; k < order.count && placer->spent < SEARCH_BUDGET; k++)
                if (leader->placement.hosts[units.items[i]] != order.items[k])
                    has_moved |= try_move(placer, &units, units.items[i], order.items[k], leader);
    }
}

static void search(Placer *placer, PlacementRule rule, Leader *leader) {
    size_t units = placer->job->unit_count;
    if (rule != PLACE_AT_BEST && placer->job->takes_slots) {
        try_order(placer, order_hosts(placer, ORDER_LISTED, 1, NO_ID), -1, 1, leader);
        for (HostOrder order = ORDER_BY_LINK; rule == PLACE_AT_WORST && order <= ORDER_BY_CORES;
             order++)
            try_order(placer, order_hosts(placer, order, -1, NO_ID), -1, 1, leader);
        return;
    }
    for (HostOrder order = ORDER_BY_LINK; order <= ORDER_BY_CORES; order++)
        try_order(placer, order_hosts(placer, order, 1, NO_ID), 1, units, leader);
    for (uint32_t rack = 0; rack < MIN(names_count(&placer->list->racks), MAX_RACKS_TRIED); rack++)
        try_order(placer, order_hosts(placer, ORDER_BY_LINK, 1, rack), 1, units, leader);
    improve(placer, leader);
}

static void settle_in(Placer *placer, const Placement *placement) {
    const StreamJob *job = placer->job;
    find_loads(placer, placement->hosts);
    for (size_t i = 0; i < placer->loaded.count; i++)
        placer->standing.loads[placer->loaded.items[i]] += placer->loads[placer->loaded.items[i]];
    for (size_t g = 0; job->takes_slots && g < job->groups.count; g++) {
        const uint32_t *hosts = placement->hosts + job->groups.items[g].first_unit;
        for (uint32_t i = 0; i < placed_units(placement, job->groups.items[g].units); i++) {
            placer->standing.held[hosts[i]].slots++;
            placer->standing.held[hosts[i]].bytes += job->slot_bytes;
        }
    }
}

/* Now with the load of the jobs that came after it. */
static void weigh_again(Placer *placer, Placement *placement) {
    find_loads(placer, placement->hosts);
    for (size_t i = 0; i < placer->loaded.count; i++) {
        uint32_t resource = placer->loaded.items[i];
        if (1 / placer->standing.loads[resource] < placement->factor)
            *placement = (Placement){placement->hosts, placement->max_units,
                                     1 / placer->standing.loads[resource], resource, NO_ID};
    }
}

Placement *place_streams(Arena *arena, const HostList *list, StreamJobs jobs, PlacementRule rule,
                         StandingLoad *standing) {
    Arena scratch = {0};
    Placement *placements = ARENA_NEW(arena, Placement, jobs.count);
    *standing = (StandingLoad){ARENA_NEW(arena, Allotment, list->hosts.count),
                               ARENA_NEW(arena, double, resource_count(list))};
    Placer placer = {&scratch,
                     list,
                     *standing,
                     .loads = ARENA_NEW(&scratch, double, resource_count(list)),
                     .host_counts = ARENA_NEW(&scratch, uint32_t, list->hosts.count),
                     .rack_counts = ARENA_NEW(&scratch, uint32_t, names_count(&list->racks) + 1)};
    for (size_t i = 0; i < jobs.count && !arena->exhausted && !scratch.exhausted; i++) {
        placer.job = &jobs.items[i];
        placer.max_units = find_max_units(&placer);
        placer.trial = ARENA_NEW(&scratch, uint32_t, placer.job->unit_count);
        Leader leader = {
            {ARENA_NEW(arena, uint32_t, placer.job->unit_count), .resource = NO_ID, .op = NO_ID},
            INFINITY};
        if (placer.max_units && placer.trial && leader.placement.hosts)
            search(&placer, rule, &leader);
        placements[i] = leader.placement;
        if (placements[i].max_units)
            settle_in(&placer, &placements[i]);
    }
    for (size_t i = 0; i < jobs.count && !arena->exhausted && !scratch.exhausted; i++) {
        placer.job = &jobs.items[i];
        if ((placer.max_units = placements[i].max_units))
            weigh_again(&placer, &placements[i]);
    }
    arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
    return arena->exhausted ? NULL : placements;
}
