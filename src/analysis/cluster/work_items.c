/* What a task costs on the host that it gets, and its way through that host's cores and links. */
#include "analysis/cluster/sharing_state.h"

#include <math.h>

/* Reruns of tasks that compute differ by about this much, and less the longer the run. The figures
 * are those of a single run's range. */
static const double WAITING_NOISE = 0.015, COMPUTING_NOISE = 0.14, NOISY_S = 30;
static const double START_DOUBT = 0.25, NOISE_PER_DATA_DOUBLING = 0.05;
/* A transfer that is this short beside its task is counted, but not simulated. */
static const double NEGLIGIBLE_PART = 0.002;

enum {
    MAX_SOURCES = 4 /* that a task fetches from; successive tasks take different ones */
};

static const HostType *type_of(const Sharing *sharing, uint32_t host) {
    return sharing->scenario.list->hosts.items[host].type;
}

static uint32_t new_item(Sharing *sharing, WorkItem item) {
    item.is_live = true;
    if (!sharing->spare_items.count)
        return ARRAY_PUSH(&sharing->arena, sharing->work_items, item)
                   ? (uint32_t)sharing->work_items.count - 1
                   : NO_ID;
    uint32_t id = sharing->spare_items.items[--sharing->spare_items.count];
    sharing->work_items.items[id] = item;
    return id;
}

/* A piece is twice its item, plus 1 if it reads input. */
static void add_piece(Sharing *sharing, uint32_t piece, uint32_t resource, double work_ns) {
    WorkItem *item = &sharing->work_items.items[piece / 2];
    ++*(piece % 2 ? &item->reads : &item->pending);
    resource_add(&sharing->arena, &sharing->resources, resource, sharing->now_ns, work_ns, piece);
}

static void finish(Sharing *sharing, const WorkItem *item) {
    const Lease *lease = lease_at(sharing, item->lease);
    Resident *resident = touch_resident(sharing, lease->submission);
    ExecutorSite *site = &resident->sites[lease->executor];
    if (item->task == NO_ID) {
        site->is_ready = true;
        executor_pool_admit(&resident->pool, lease->executor);
        return;
    }
    site->is_warm = true;
    if (resident->replay.replay->tasks[item->task].has_succeeded)
        resident->output_hosts[item->task] = lease->host;
    if (item->slot != NO_ID) {
        scheduler_finish_task(&resident->replay, item->slot);
    } else {
        executor_pool_free_slot(&resident->pool, lease->executor);
        resident->open_redos--;
    }
}

/* One whose lease has ended only runs out its present pieces. */
static void take_next_step(Sharing *sharing, uint32_t id) {
    WorkItem *item = &sharing->work_items.items[id];
    const Lease *lease = lease_at(sharing, item->lease);
    bool is_wanted = lease->end_ns == NEVER_NS;
    if (item->pending)
        return;
    if (is_wanted && item->work_ns > 0) {
        add_piece(sharing, 2 * id, host_resource(lease->host, HOST_CORES), item->work_ns);
        item->work_ns = 0;
    } else if (is_wanted && item->wait_ns >= 0) {
        item->pending++;
        set_timer(sharing, later(sharing->now_ns, (int64_t)MIN(item->wait_ns, 0x1p61)), TIMER_PIECE,
                  2 * id);
        item->wait_ns = -1;
    } else if (!item->reads) {
        item->is_live = false;
        ARRAY_PUSH(&sharing->arena, sharing->spare_items, id);
        if (is_wanted)
            finish(sharing, item);
    }
}

void end_piece(Sharing *sharing, uint32_t piece) {
    WorkItem *item = &sharing->work_items.items[piece / 2];
    --*(piece % 2 ? &item->reads : &item->pending);
    take_next_step(sharing, piece / 2);
}

void start_executor(Sharing *sharing, uint32_t lease_id) {
    const Lease *lease = lease_at(sharing, lease_id);
    const Application *application = application_of(sharing, lease->submission);
    double factor = 1 + START_DOUBT * sharing->scenario.lean;
    uint32_t id =
        new_item(sharing, (WorkItem){lease_id, NO_ID, NO_ID,
                                     .work_ns = factor * application->start_cpu_ns /
                                                type_of(sharing, lease->host)->speed,
                                     .wait_ns = factor * MAX(application->start_wait_ns, 0)});
    if (id != NO_ID)
        take_next_step(sharing, id);
}

static void find_holders(Resident *resident, const Run *run, const Stage *stage,
                         StageInput *input) {
    Arena *arena = &resident->replay.arena;
    for (uint32_t i = 0; stage->shuffle_read_bytes && i < stage->parent_count; i++) {
        Range tasks = stage_after(run, stage, i)->tasks;
        for (uint32_t at = tasks.first; at < tasks.first + tasks.count; at++)
            if (resident->output_hosts[at] != NO_ID)
                ARRAY_PUSH(arena, input->holders, (Keyed){resident->output_hosts[at], 1});
    }
    Keyed *holders = input->holders.items;
    size_t count = 0;
    input->total =
        sort_keyed(arena, holders, input->holders.count) ? (uint32_t)input->holders.count : 0;
    for (size_t i = 0; i < input->total; i++) {
        if (count && holders[count - 1].key == holders[i].key)
            holders[count - 1].id++;
        else
            holders[count++] = holders[i];
    }
    input->holders.count = count;
}

static StageInput *input_of(const Sharing *sharing, const Application *application,
                            Resident *resident, uint32_t stage) {
    StageInput *input = &resident->inputs[stage];
    if (input->work > 0)
        return input;
    const Workload *workload = &application->workload;
    RunSize size = workload->own;
    size.data_scale = sharing->scenario.data_scale;
    size.executors = size.hosts = MAX(resident->pool.present, 1);
    size.slots = size.executors * resident->pool.manager.executor_slots;
    input->work = cache_factor(workload, &workload->stages[stage], size) *
                  (workload->stages[stage].is_chore ? 1 : size.data_scale);
    input->holders.count = 0;
    find_holders(resident, application->run, &application->run->stages.items[stage], input);
    return input;
}

typedef struct {
    uint32_t piece, host;
    double least_ns; /* that is worth simulating */
} Reader;

static void transfer(Sharing *sharing, Reader reader, uint32_t resource, double bytes,
                     double bytes_per_s) {
    double work_ns = 1e9 * bytes / (bytes_per_s * LINK_EFFICIENCY);
    if (work_ns > reader.least_ns)
        add_piece(sharing, reader.piece, resource, work_ns);
    else if (work_ns > 0)
        sharing->resources.items[resource].used_ns += work_ns;
}

static void cross_rack(Sharing *sharing, Reader reader, uint32_t host, unsigned way, double bytes) {
    const HostList *list = sharing->scenario.list;
    uint32_t rack = list->hosts.items[host].rack;
    if (rack != NO_ID)
        transfer(sharing, reader, rack_resource(list, rack, way), bytes,
                 list->uplinks_bytes_per_s.items[rack]);
}

static void receive(Sharing *sharing, Reader reader, double bytes, double foreign_bytes) {
    transfer(sharing, reader, host_resource(reader.host, HOST_IN), bytes,
             type_of(sharing, reader.host)->link_bytes_per_s);
    cross_rack(sharing, reader, reader.host, HOST_IN, foreign_bytes);
}

static void fetch_shuffle(Sharing *sharing, Reader reader, StageInput *input, double bytes) {
    const ClusterHost *hosts = sharing->scenario.list->hosts.items;
    const Keyed *holders = input->holders.items;
    size_t all = input->holders.count, own = keyed_first_from(holders, all, reader.host), count = 0;
    bytes *= own < all && holders[own].key == reader.host
                 ? 1 - (double)holders[own].id / input->total
                 : 1;
    Keyed sources[MAX_SOURCES];
    double weight = 0, foreign_bytes = 0;
    for (size_t tried = 0; tried < all && count < MAX_SOURCES; tried++) {
        Keyed holder = holders[input->turn++ % all];
        if (holder.key != reader.host)
            weight += (sources[count++] = holder).id;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t host = (uint32_t)sources[i].key;
        double part_bytes = bytes * sources[i].id / weight;
        transfer(sharing, reader, host_resource(host, HOST_OUT), part_bytes,
                 hosts[host].type->link_bytes_per_s);
        if (hosts[host].rack == hosts[reader.host].rack)
            continue;
        cross_rack(sharing, reader, host, HOST_OUT, part_bytes);
        foreign_bytes += part_bytes;
    }
    receive(sharing, reader, bytes, foreign_bytes);
}

/* Of the recorded wait for a shuffle, what the links that are simulated do not account for. */
static double other_fetch_ns(const Sharing *sharing, const Application *application, uint32_t at,
                             uint32_t host) {
    const Task *task = replay_task(&application->replay, at);
    double link_ns =
        1e9 * (task->read_bytes - task->input_bytes) / application->recorded_link_bytes_per_s;
    double wait_ns = application->workload.fetch_ns[at];
    if (isnan(type_of(sharing, host)->link_bytes_per_s))
        return wait_ns;
    return sharing->scenario.lean == LEAN_HOPEFUL ? 0 : wait_ns - fmin(link_ns, wait_ns);
}

static double noise_of(const Sharing *sharing, const Run *run, double computing) {
    double length_s = MAX(seconds_of(run->end_ns - run->start_ns), NOISY_S);
    return WAITING_NOISE + computing * COMPUTING_NOISE * sqrt(sqrt(NOISY_S / length_s)) +
           fabs(log2(sharing->scenario.data_scale)) * NOISE_PER_DATA_DOUBLING;
}

/* Sets the item's work and wait. */
static void price_task(Sharing *sharing, const StageInput *input, WorkItem *item) {
    const Lease *lease = lease_at(sharing, item->lease);
    const Application *application = application_of(sharing, lease->submission);
    Resident *resident = sharing->tenants[lease->submission].resident;
    uint32_t at = item->task, stage = application->replay.tasks[at].stage;
    const StageCosts *costs = &application->stages[stage];
    uint32_t begun = id_map_get(&resident->begun, id_pair(stage, item->lease)) + 1;
    id_map_put(&resident->replay.arena, &resident->begun, id_pair(stage, item->lease), begun);
    bool is_first = begun < application->executor_slots;
    double pace = application->paces[at];
    double own_ns =
        application->workload.steady_ns[at] * input->work +
        other_fetch_ns(sharing, application, at, lease->host) * sharing->scenario.data_scale;
    double beside_ns =
        costs->launch_ns + (is_first ? costs->first_ns : 0) +
        (is_first && !resident->sites[lease->executor].is_warm ? application->cold_ns : 0);
    /* The more of its time a task computes, the more a slower host costs it. */
    const HostType *type = type_of(sharing, lease->host);
    Lean lean = sharing->scenario.lean;
    bool is_slower = type->speed * MIN(type->cores, 1) < pace;
    double computing = lean == LEAN_LIKELY                    ? costs->computing
                       : is_slower == (lean == LEAN_CAUTIOUS) ? 1
                                                              : costs->least_computing;
    double noise =
        lean == LEAN_LIKELY ? 1 : 1 + noise_of(sharing, application->run, costs->computing);
    noise = lean == LEAN_HOPEFUL ? 1 / noise : noise;
    item->work_ns = noise * computing * (own_ns * pace + beside_ns) / type->speed;
    item->wait_ns = noise * (1 - computing) * (own_ns + beside_ns / costs->pace);
}

void start_task(Sharing *sharing, uint32_t id, Redo order, uint32_t executor) {
    const Application *application = application_of(sharing, id);
    Resident *resident = sharing->tenants[id].resident;
    const Task *task = replay_task(&application->replay, order.task);
    StageInput *input = input_of(sharing, application, resident, task->stage);
    WorkItem priced = {resident->sites[executor].lease, order.task, .slot = order.slot};
    price_task(sharing, input, &priced);
    uint32_t own = new_item(sharing, priced);
    if (own == NO_ID)
        return;
    Reader reader = {2 * own, lease_at(sharing, priced.lease)->host,
                     NEGLIGIBLE_PART * (priced.work_ns + priced.wait_ns)};
    Lean lean = sharing->scenario.lean;
    double scale = sharing->scenario.data_scale;
    if (input->total)
        fetch_shuffle(sharing, reader, input, scale * (task->read_bytes - task->input_bytes));
    /* A task works on the blocks that have come, but sorts and writes only when it has them all. */
    WorkItem *item = &sharing->work_items.items[own];
    if (item->pending && lean != LEAN_CAUTIOUS) {
        item->work_ns = lean == LEAN_LIKELY ? priced.work_ns / 2 : 0;
        add_piece(sharing, reader.piece, host_resource(reader.host, HOST_CORES),
                  priced.work_ns - item->work_ns);
    }
    StorageKind storage = sharing->scenario.list->cluster->storage;
    reader.piece++;
    if (!application->run->stages.items[task->stage].cache_read &&
        (storage == STORAGE_REMOTE || (storage == STORAGE_UNKNOWN && lean == LEAN_CAUTIOUS)))
        receive(sharing, reader, scale * task->input_bytes, scale * task->input_bytes);
    take_next_step(sharing, own);
}
