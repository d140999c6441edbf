/* The cluster's scheduler. The queue that has least of its due goes first. Within it the earliest
 * application does, or under fair sharing the one that holds least. Nothing is preempted. */
#include "analysis/cluster/sharing_state.h"

#include <math.h>

enum {
    MAX_PASSED_OVER = 64 /* applications with no room, in the search for one that has some */
};

static Allotment rounded(const Cluster *cluster, Allotment request) {
    double step = cluster->memory_step_bytes;
    return (Allotment){request.slots, step > 0 ? ceil(request.bytes / step) * step : request.bytes};
}

Allotment executor_request(const Cluster *cluster, const Application *application) {
    const Run *run = application->run;
    const Setting *of = run->settings.of;
    Allotment request = rounded(cluster, application->executor);
    /* With no size set, a standalone executor or a local driver takes what its host has. */
    if (run_executor_cores(run) &&
        (of[SETTING_EXECUTOR_CORES].text || of[SETTING_MAX_CORES].is_lacking))
        return request;
    double largest = 1;
    for (size_t i = 0; i < cluster->types.count; i++)
        if (cluster->types.items[i].count)
            largest = MAX(largest, floor(cluster->types.items[i].slots));
    request.slots = MIN(request.slots, largest);
    return request;
}

static bool fits_a_host(const Cluster *cluster, Allotment request) {
    for (const HostType *type = cluster->types.items;
         type < cluster->types.items + cluster->types.count; type++)
        if (type->count && request_fits(request, (Allotment){type->slots, type->memory_bytes}))
            return true;
    return false;
}

bool application_fits(const Cluster *cluster, const Application *application) {
    return fits_a_host(cluster, executor_request(cluster, application)) &&
           fits_a_host(cluster, rounded(cluster, application->driver));
}

void queues_start(Sharing *sharing) {
    const Cluster *cluster = sharing->scenario.list->cluster;
    double slots = cluster_slots(cluster), rest = 1;
    sharing->queue_count = cluster->queues.count + 1;
    if (!(sharing->queues = ARENA_NEW(&sharing->arena, QueueState, sharing->queue_count)))
        return;
    for (size_t i = 0; i < cluster->queues.count; i++) {
        const ClusterQueue *queue = &cluster->queues.items[i];
        sharing->queues[i] =
            (QueueState){.due_slots = queue->capacity * slots, .max_slots = queue->max * slots};
        rest -= queue->capacity;
    }
    sharing->queues[cluster->queues.count] =
        (QueueState){.due_slots = rest * slots, .max_slots = slots};
}

static QueueState *queue_of(const Sharing *sharing, uint32_t id) {
    return &sharing->queues[MIN(sharing->scenario.submissions.items[id].queue,
                                sharing->queue_count - 1)];
}

static void note_shortage(Sharing *sharing, uint32_t id, double slots, double part) {
    Shortage *shortage = &sharing->tenants[id].shortage;
    if (shortage->slots == slots && shortage->part == part)
        return;
    shortage->end_ns = sharing->now_ns;
    if (shortage->slots > 0 && shortage->end_ns > shortage->start_ns) {
        ARRAY_PUSH(sharing->results, sharing->outcome->shortages, *shortage);
        if (shortage->part == 1)
            sharing->outcome->outcomes[id].wait_s +=
                seconds_of(shortage->end_ns - shortage->start_ns);
    }
    *shortage = (Shortage){sharing->now_ns, sharing->now_ns, slots, part, id};
}

void note_demand(Sharing *sharing, uint32_t id) {
    Tenant *tenant = &sharing->tenants[id];
    const Resident *resident = tenant->resident;
    uint32_t wanted = !resident              ? tenant->has_arrived
                      : resident->is_leaving ? 0
                                             : resident->pool.manager.target;
    bool is_paused = resident && resident->paused_until_ns > sharing->now_ns;
    tenant->lacking = is_paused ? 0 : wanted - MIN(tenant->granted, wanted);
    /* One that would take everything is not short of it. */
    uint32_t short_of = application_of(sharing, id)->is_greedy ? tenant->lacking && !tenant->granted
                                                               : tenant->lacking;
    note_shortage(sharing, id, short_of * tenant->executor.slots,
                  short_of ? (double)short_of / (short_of + tenant->granted) : 0);
    bool is_fair = sharing->scenario.list->cluster->scheduler == SCHEDULER_FAIR;
    int64_t key = !tenant->lacking ? NEVER_NS : is_fair ? (int64_t)tenant->held_slots : 0;
    if (key == tenant->queue_key)
        return;
    tenant->queue_key = key;
    if (key != NEVER_NS)
        sharing->can_grant = heap_push(&sharing->arena, &queue_of(sharing, id)->waiting, key, id);
}

static void hold(Sharing *sharing, const Lease *lease, int sign) {
    Tenant *tenant = &sharing->tenants[lease->submission];
    tenant->held_slots += sign * lease->request.slots;
    tenant->granted += lease->executor == NO_ID ? 0 : (uint32_t)sign;
    uint32_t *peak = &sharing->outcome->outcomes[lease->submission].peak_executors;
    *peak = MAX(*peak, tenant->granted);
    queue_of(sharing, lease->submission)->held_slots += sign * lease->request.slots;
    vacancies_change(&sharing->vacancies, lease->host, lease->request, -sign);
}

void end_lease(Sharing *sharing, uint32_t id) {
    if (id == NO_ID)
        return;
    Lease *lease = lease_at(sharing, id);
    Tenant *tenant = &sharing->tenants[lease->submission];
    lease->end_ns = sharing->now_ns;
    hold(sharing, lease, -1);
    if (lease->executor == NO_ID)
        tenant->driver_lease = NO_ID;
    else
        tenant->resident->sites[lease->executor] = (ExecutorSite){.lease = NO_ID};
    sharing->can_grant = true;
}

/* A driver waits its turn, or drivers would fill the hosts and leave no room for executors. */
static bool grant_one(Sharing *sharing, uint32_t id, bool is_overtaking) {
    Tenant *tenant = &sharing->tenants[id];
    Resident *resident = tenant->resident;
    const QueueState *queue = queue_of(sharing, id);
    Allotment request =
        resident ? tenant->executor
                 : rounded(sharing->scenario.list->cluster, application_of(sharing, id)->driver);
    if ((!resident && is_overtaking) ||
        (queue->held_slots > 0 && queue->held_slots + request.slots > queue->max_slots + 1e-9))
        return false;
    Lease lease = {sharing->now_ns,
                   NEVER_NS,
                   request,
                   id,
                   vacancies_find(&sharing->vacancies, request),
                   NO_ID};
    uint32_t lease_id = (uint32_t)sharing->outcome->leases.count;
    if (lease.host == NO_ID || !ARRAY_PUSH(sharing->results, sharing->outcome->leases, lease))
        return false;
    if (resident) {
        uint32_t executor = resident->pool.absent.items[--resident->pool.absent.count];
        lease_at(sharing, lease_id)->executor = executor;
        resident->sites[executor].lease = lease_id;
        start_executor(sharing, lease_id);
    } else {
        tenant->driver_lease = lease_id;
        start_resident(sharing, id);
    }
    hold(sharing, lease_at(sharing, lease_id), 1);
    return true;
}

static QueueState *neediest_queue(const Sharing *sharing) {
    QueueState *neediest = NULL;
    double least = INFINITY;
    for (QueueState *queue = sharing->queues; queue < sharing->queues + sharing->queue_count;
         queue++) {
        Heap *waiting = &queue->waiting;
        while (waiting->count &&
               sharing->tenants[waiting->items[0].id].queue_key != waiting->items[0].key)
            heap_pop(waiting);
        double had = (queue->held_slots + 1e-3) / MAX(queue->due_slots, 1e-9);
        if (waiting->count && had < least && queue->held_slots < MAX(queue->max_slots, 1e-9)) {
            least = had;
            neediest = queue;
        }
    }
    return neediest;
}

/* Whether one of them is in that queue, and has started but has no executor yet. */
static bool overtakes(const Sharing *sharing, const QueueState *queue, const uint32_t *ids,
                      uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const Tenant *tenant = &sharing->tenants[ids[i]];
        if (tenant->resident && !tenant->granted && queue_of(sharing, ids[i]) == queue)
            return true;
    }
    return false;
}

void grant_requests(Sharing *sharing) {
    if (!sharing->can_grant)
        return;
    uint32_t passed_over[MAX_PASSED_OVER], count = 0;
    for (QueueState *queue; count < MAX_PASSED_OVER && !sharing->arena.exhausted &&
                            (queue = neediest_queue(sharing));) {
        uint32_t id = heap_pop(&queue->waiting).id;
        sharing->tenants[id].queue_key = NEVER_NS;
        if (grant_one(sharing, id, overtakes(sharing, queue, passed_over, count)))
            note_demand(sharing, id);
        else
            passed_over[count++] = id;
    }
    while (count)
        note_demand(sharing, passed_over[--count]);
    sharing->can_grant = false;
}
