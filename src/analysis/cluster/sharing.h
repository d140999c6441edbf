/* Replays many applications on one cluster. Each keeps the replay's own scheduler for its stages
 * and tasks. This adds what lies between them: who gets executors and where, and how the tasks on a
 * host share its cores and links. Times run from the first application's start. */
#pragma once

#include "analysis/cluster/hosts.h"

typedef struct {
    const Application *application;
    const char *id;
    int64_t arrival_ns;
    uint32_t queue;    /* or NO_ID */
    double deadline_s; /* from its arrival; or NaN */
    uint32_t recorded; /* its place among those that were recorded; NO_ID if the question adds it */
    bool is_new;       /* added, and no copy of another */
} Submission;

typedef ARRAY(Submission) Submissions;

/* Which way to take all that is in doubt. */
typedef enum {
    LEAN_HOPEFUL = -1,
    LEAN_LIKELY,
    LEAN_CAUTIOUS
} Lean;

/* The resources are each host's cores, way in and way out, and then each rack's two ways. */
enum {
    HOST_CORES,
    HOST_IN,
    HOST_OUT,
    HOST_RESOURCES
};

static inline uint32_t host_resource(uint32_t host, unsigned which) {
    return host * HOST_RESOURCES + which;
}

/* `which` is HOST_IN or HOST_OUT. */
static inline uint32_t rack_resource(const HostList *list, uint32_t rack, unsigned which) {
    return (uint32_t)list->hosts.count * HOST_RESOURCES + 2 * rack + which - HOST_IN;
}

static inline bool is_cores_resource(const HostList *list, size_t resource) {
    return resource < list->hosts.count * HOST_RESOURCES && resource % HOST_RESOURCES == HOST_CORES;
}

static inline size_t resource_count(const HostList *list) {
    return rack_resource(list, (uint32_t)names_count(&list->racks), HOST_IN);
}

/* What streaming jobs take for as long as the replay lasts. */
typedef struct {
    Allotment *held; /* by host */
    double *loads;   /* by resource: the part of it */
} StandingLoad;

typedef struct {
    const HostList *list;
    Submissions submissions; /* in order of arrival */
    StandingLoad standing;
    double data_scale;
    Lean lean;
    bool prefers_last; /* of hosts that are equally free */
    bool takes_turns;  /* each has the cluster to itself, and no host is lost meanwhile */
} SharedScenario;

/* An executor or a driver on a host. */
typedef struct {
    int64_t start_ns, end_ns; /* NEVER_NS while it lasts */
    Allotment request;
    uint32_t submission, host;
    uint32_t executor; /* in its application's pool; NO_ID for a driver */
} Lease;

/* A time in which an application asked for more than it had. */
typedef struct {
    int64_t start_ns, end_ns;
    double slots, part; /* that it lacked; and that as a part of all it asked for */
    uint32_t submission;
} Shortage;

typedef struct {
    double response_s; /* from its first job's submission; infinite if it never ends */
    double wait_s;     /* with no executor, although it asked for one */
    uint32_t peak_executors, lost_executors, redone_tasks;
    bool has_restarted; /* its driver was lost */
} SubmissionOutcome;

typedef struct {
    double used, full_s; /* the mean part that was in use, and the time with none to spare */
} ResourceUse;

typedef struct {
    SubmissionOutcome *outcomes;
    ARRAY(Lease) leases; /* in order of start */
    ARRAY(Shortage) shortages;
    ResourceUse *uses;
    int64_t end_ns;
} SharedOutcome;

/* False if memory runs out. */
bool shared_replay(Arena *arena, SharedScenario scenario, SharedOutcome *outcome);
/* What the scheduler of that cluster would hand out for one of its executors. */
Allotment executor_request(const Cluster *cluster, const Application *application);
/* Whether its executor and its driver would each fit on an empty host. */
bool application_fits(const Cluster *cluster, const Application *application);
