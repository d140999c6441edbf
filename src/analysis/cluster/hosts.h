/* A cluster's hosts one by one, and the search for one that has room. */
#pragma once

#include "analysis/cluster/application.h"
#include "base/rank.h"
#include "base/sort.h"

typedef struct {
    const HostType *type;
    uint32_t index;  /* within its type */
    uint32_t rack;   /* or NO_ID */
    int64_t lost_ns; /* or NEVER_NS */
} ClusterHost;

/* Hosts of one type are neighbours. */
typedef struct {
    const Cluster *cluster;
    ARRAY(ClusterHost) hosts;
    Names racks;
    Numbers uplinks_bytes_per_s; /* by rack; NaN: no limit */
} HostList;

/* These return false if memory runs out. */
bool host_list_make(Arena *arena, const Cluster *cluster, HostList *list);
/* Marks the hosts of that name, or else in that rack. Returns how many there are. */
size_t host_list_lose(HostList *list, const char *name, int64_t time_ns);

/* The part of a link's rate that is payload. */
#define LINK_EFFICIENCY 0.95

typedef struct {
    double freedom; /* the free parts of slots and memory, added up */
    Allotment free;
} Vacancy;

/* For each type a tree, whose nodes hold the most of each that any host below has. */
typedef struct {
    const HostList *list;
    Vacancy **trees;
    uint32_t *first_hosts, *leaves; /* by type */
    bool prefers_last;              /* of hosts that are equally free */
} Vacancies;

bool vacancies_start(Arena *arena, const HostList *list, Vacancies *vacancies);
Allotment vacancies_of(const Vacancies *vacancies, uint32_t host);
/* `sign` is 1 to give the room back, and -1 to take it. */
void vacancies_change(Vacancies *vacancies, uint32_t host, Allotment request, int sign);
/* The host that would be left emptiest, or NO_ID. */
uint32_t vacancies_find(const Vacancies *vacancies, Allotment request);

static inline bool request_fits(Allotment request, Allotment room) {
    return request.slots <= room.slots + 1e-9 && !(request.bytes > room.bytes);
}
