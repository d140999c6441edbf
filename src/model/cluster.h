/* Hosts, and the scheduler that shares them. A quantity that was not given is NaN. */
#pragma once

#include "base/names.h"

/* Hosts that are alike. With a count of 0, a type that could be had. */
typedef struct {
    const char *name;
    const char *rack; /* or NULL */
    uint32_t count;
    Texts names;  /* of each host; if there are none, they are NAME-1, NAME-2 and so on */
    double cores; /* that do the work */
    double slots; /* the cores that the scheduler hands out, which may be more */
    double speed; /* of one core, beside those that the logs ran on */
    double memory_bytes;
    double link_bytes_per_s; /* each way */
    double price_per_hour;   /* of one host */
} HostType;

typedef struct {
    const char *name;
    double uplink_bytes_per_s; /* each way */
} Rack;

typedef enum {
    SCHEDULER_FIFO,
    SCHEDULER_FAIR,
    SCHEDULER_CAPACITY,
    SCHEDULER_COUNT
} SchedulerKind;

extern const char *const scheduler_names[SCHEDULER_COUNT];

typedef struct {
    const char *name;
    double capacity, max; /* parts of all slots: what it is due, and the most that it may borrow */
} ClusterQueue;

/* What holds for the applications whose name, id or path matches. */
typedef struct {
    const char *match;
    uint32_t queue; /* or NO_ID */
    double deadline_s;
} ApplicationRule;

/* Where applications read their input. */
typedef enum {
    STORAGE_UNKNOWN,
    STORAGE_LOCAL,
    STORAGE_REMOTE,
    STORAGE_COUNT
} StorageKind;

extern const char *const storage_names[STORAGE_COUNT];

typedef struct Cluster {
    SchedulerKind scheduler;
    StorageKind storage;
    double memory_step_bytes; /* that requests are rounded up to; or 0 */
    ARRAY(HostType) types;
    ARRAY(Rack) racks; /* those with a known uplink */
    ARRAY(ClusterQueue) queues;
    ARRAY(ApplicationRule) rules;
} Cluster;

/* One host of speed 1, of which nothing else is known. */
HostType host_type_new(const char *name, double cores);
const char *host_name(Arena *arena, const HostType *type, uint32_t index);
/* Adds a host, to the type of those that are like it if there is one. `like` has the name for such
 * a type. `shapes` starts empty, and stays with the cluster while hosts are added. Returns
 * the type, or NULL if memory runs out. */
HostType *cluster_add_host(Arena *arena, Cluster *cluster, Names *shapes, HostType like,
                           const char *name);
/* One whose types can be changed. */
Cluster cluster_copy(Arena *arena, const Cluster *cluster);
/* Whether the rate of some link is known. */
bool cluster_has_links(const Cluster *cluster);
double cluster_cores(const Cluster *cluster);
double cluster_slots(const Cluster *cluster);
size_t cluster_host_count(const Cluster *cluster);
/* NaN if a type that has hosts has no price. */
double cluster_price_per_hour(const Cluster *cluster);
