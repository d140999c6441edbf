/* The state of one shared replay. events.c moves it through time, grants.c hands out executors,
 * work_items.c runs their tasks, and losses.c takes hosts away. */
#pragma once

#include "analysis/cluster/resources.h"
#include "analysis/cluster/sharing.h"
#include "analysis/replay/scheduler.h"

typedef struct {
    uint32_t lease; /* or NO_ID */
    bool is_ready, is_warm;
} ExecutorSite;

/* The hosts that hold a stage's input, in rising order; the ids count their tasks. */
typedef struct {
    ARRAY(Keyed) holders;
    uint32_t total, turn;
    double work; /* the factor on its tasks' work; 0 until the stage has begun */
} StageInput;

/* A task to run again, with the scheduler's slot if that still waits for it; else NO_ID. */
typedef struct {
    uint32_t task, slot;
} Redo;

/* An application, while it runs. The arena of its replay owns all of it. */
typedef struct {
    ReplayState replay;
    ExecutorPool pool;
    int64_t origin_ns; /* its first job's submission, which is 0 to its replay */
    int64_t wake_ns;
    ExecutorSite *sites;
    uint32_t *output_hosts; /* by task; NO_ID until it has succeeded */
    StageInput *inputs;
    IdMap begun; /* by stage and lease: how many tasks */
    ARRAY(Redo) redos;
    size_t next_redo, open_redos; /* the second counts those that have not ended */
    int64_t paused_until_ns;      /* it has not noticed a loss yet */
    uint32_t ended_jobs;
    bool is_leaving;
} Resident;

typedef struct {
    Resident *resident; /* NULL before it starts and after it has left */
    Allotment executor;
    int64_t arrival_ns;
    uint32_t driver_lease;
    uint32_t granted, lacking; /* executors */
    double held_slots;
    Shortage shortage; /* the present one, if its slots are above 0 */
    int64_t queue_key; /* that of its entry in its queue, or NEVER_NS; other entries are stale */
    bool has_arrived, is_touched;
} Tenant;

/* An executor's start or a task: work and transfers side by side, then more work, then a wait. */
typedef struct {
    uint32_t lease;
    uint32_t task, slot;     /* NO_ID for a start; and for a task that is not the scheduler's */
    uint32_t pending, reads; /* pieces of the present step; and of input, which spans all steps */
    double work_ns, wait_ns; /* still to come */
    bool is_live;
} WorkItem;

typedef struct {
    Heap waiting; /* tenants */
    double held_slots, due_slots, max_slots;
} QueueState;

typedef enum {
    TIMER_ARRIVAL,
    TIMER_WAKE,
    TIMER_DEPARTURE,
    TIMER_PIECE,
    TIMER_LOSS,
    TIMER_KINDS
} TimerKind;

typedef struct {
    Arena arena, *results;
    SharedScenario scenario;
    SharedOutcome *outcome;
    int64_t now_ns;
    Heap timers;
    Resources resources;
    Vacancies vacancies;
    bool *is_lost; /* by host */
    Tenant *tenants;
    IdArray touched;
    QueueState *queues; /* the last is for those that name none */
    size_t queue_count;
    bool can_grant; /* something has changed since the last try */
    ARRAY(WorkItem) work_items;
    IdArray spare_items;
} Sharing;

static inline void set_timer(Sharing *sharing, int64_t time_ns, TimerKind kind, uint32_t subject) {
    heap_push(&sharing->arena, &sharing->timers, time_ns, subject * TIMER_KINDS + kind);
}

static inline const Application *application_of(const Sharing *sharing, uint32_t id) {
    return sharing->scenario.submissions.items[id].application;
}

static inline Lease *lease_at(const Sharing *sharing, uint32_t id) {
    return &sharing->outcome->leases.items[id];
}

/* events.c. To touch a resident brings its clock to the present, and has it act afterwards. */
Resident *touch_resident(Sharing *sharing, uint32_t id);
void start_resident(Sharing *sharing, uint32_t id);
/* Ends all its leases. */
void evict_resident(Sharing *sharing, uint32_t id);

/* grants.c */
void queues_start(Sharing *sharing);
/* After anything that may have changed what the tenant asks for. */
void note_demand(Sharing *sharing, uint32_t id);
void grant_requests(Sharing *sharing);
void end_lease(Sharing *sharing, uint32_t id);

/* work_items.c */
void start_executor(Sharing *sharing, uint32_t lease);
void start_task(Sharing *sharing, uint32_t id, Redo order, uint32_t executor);
void end_piece(Sharing *sharing, uint32_t piece);

/* losses.c */
void lose_hosts(Sharing *sharing);
