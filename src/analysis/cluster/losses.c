/* With a host go its executors, the tasks that they ran, and the shuffle files and cached data that
 * they kept. With a driver goes its application, which starts again. */
#include "analysis/cluster/sharing_state.h"

#include "base/limits.h"

#include <math.h>

/* A process that dies closes its connections. A host that falls silent does not. */
static int64_t noticed_ns(const Sharing *sharing, uint32_t id) {
    double timeout_s = application_of(sharing, id)->run->settings.of[SETTING_NETWORK_TIMEOUT].value;
    bool is_silent = sharing->scenario.lean == LEAN_CAUTIOUS && timeout_s > 0;
    return later(sharing->now_ns, is_silent ? (int64_t)MIN(timeout_s * 1e9, 0x1p61) : 0);
}

static void add_redo(Sharing *sharing, uint32_t id, Redo redo) {
    Resident *resident = sharing->tenants[id].resident;
    resident->open_redos += ARRAY_PUSH(&resident->replay.arena, resident->redos, redo);
    sharing->outcome->outcomes[id].redone_tasks++;
}

static bool has_lost_output(const Sharing *sharing, const Resident *resident, uint32_t at) {
    return resident->output_hosts[at] != NO_ID && sharing->is_lost[resident->output_hosts[at]];
}

/* Stages come after their parents, so one pass from the last finds all that is still needed. */
static void mark_needed(Sharing *sharing, const Resident *resident, const Run *run,
                        bool *is_needed) {
    IdMap caches = {0};
    for (uint32_t id = (uint32_t)run->stages.count; id-- > 0;) {
        const Stage *stage = &run->stages.items[id];
        is_needed[id] |= stage->cache_made && id_map_get(&caches, stage->cache_made) != NO_ID;
        bool will_run = !resident->replay.nodes[resident->replay.first_stage + id].has_ended;
        for (uint32_t i = 0; is_needed[id] && !will_run && i < stage->tasks.count; i++)
            will_run = has_lost_output(sharing, resident, stage->tasks.first + i);
        for (uint32_t i = 0; will_run && i < stage->parent_count; i++)
            is_needed[run->links.items[stage->after.first + i]] = true;
        if (will_run && stage->cache_read)
            id_map_put(&sharing->arena, &caches, stage->cache_read, id);
    }
}

static void redo_outputs(Sharing *sharing, uint32_t id) {
    const Run *run = application_of(sharing, id)->run;
    Resident *resident = sharing->tenants[id].resident;
    bool *is_needed = ARENA_NEW(&sharing->arena, bool, run->stages.count);
    if (!is_needed)
        return;
    mark_needed(sharing, resident, run, is_needed);
    for (uint32_t at = 0; at < run->tasks.count; at++) {
        uint32_t stage = resident->replay.replay->tasks[at].stage;
        resident->inputs[stage].work = 0; /* its holders change */
        if (!has_lost_output(sharing, resident, at))
            continue;
        resident->output_hosts[at] = NO_ID;
        if (is_needed[stage])
            add_redo(sharing, id, (Redo){at, NO_ID});
    }
    arena_release(&sharing->arena, is_needed);
}

static void lose_executors(Sharing *sharing, uint32_t id) {
    Resident *resident = touch_resident(sharing, id);
    size_t redos = resident->redos.count;
    uint32_t *lost = &sharing->outcome->outcomes[id].lost_executors, lost_before = *lost;
    redo_outputs(sharing, id);
    for (uint32_t executor = 0; executor < resident->pool.manager.max; executor++) {
        ExecutorSite site = resident->sites[executor];
        if (site.lease == NO_ID || !sharing->is_lost[lease_at(sharing, site.lease)->host])
            continue;
        if (site.is_ready)
            executor_pool_remove(&resident->pool, executor);
        else
            resident->pool.absent.items[resident->pool.absent.count++] = executor;
        end_lease(sharing, site.lease);
        ++*lost;
    }
    if (*lost > lost_before || resident->redos.count > redos)
        resident->paused_until_ns = noticed_ns(sharing, id);
}

static void redo_running_tasks(Sharing *sharing, const bool *was_lost) {
    for (size_t i = 0; i < sharing->work_items.count; i++) {
        const WorkItem *item = &sharing->work_items.items[i];
        const Lease *lease = lease_at(sharing, item->lease);
        Resident *resident = sharing->tenants[lease->submission].resident;
        if (!item->is_live || item->task == NO_ID || !resident || resident->is_leaving ||
            !sharing->is_lost[lease->host] || was_lost[lease->host] ||
            lease->end_ns != sharing->now_ns)
            continue;
        resident->open_redos -= item->slot == NO_ID;
        add_redo(sharing, lease->submission, (Redo){item->task, item->slot});
    }
}

static bool loses_driver(const Sharing *sharing, uint32_t id) {
    const Tenant *tenant = &sharing->tenants[id];
    uint32_t lease = run_executor_cores(application_of(sharing, id)->run)
                         ? tenant->driver_lease
                         : tenant->resident->sites[0].lease;
    return lease != NO_ID && sharing->is_lost[lease_at(sharing, lease)->host];
}

void lose_hosts(Sharing *sharing) {
    const HostList *list = sharing->scenario.list;
    bool *was_lost = array_copy(&sharing->arena, sharing->is_lost, list->hosts.count, sizeof(bool));
    for (uint32_t host = 0; was_lost && host < list->hosts.count; host++) {
        sharing->is_lost[host] = list->hosts.items[host].lost_ns <= sharing->now_ns;
        /* More than its leases can give back. */
        if (sharing->is_lost[host] && !was_lost[host])
            vacancies_change(&sharing->vacancies, host, (Allotment){LIMIT_CORES, 0}, -1);
    }
    for (uint32_t id = 0; was_lost && id < sharing->scenario.submissions.count; id++) {
        if (!sharing->tenants[id].resident || sharing->tenants[id].resident->is_leaving)
            continue;
        if (!loses_driver(sharing, id)) {
            lose_executors(sharing, id);
            continue;
        }
        evict_resident(sharing, id);
        sharing->outcome->outcomes[id].has_restarted = true;
        set_timer(sharing, noticed_ns(sharing, id), TIMER_ARRIVAL, id);
    }
    if (was_lost)
        redo_running_tasks(sharing, was_lost);
    arena_release(&sharing->arena, was_lost);
}
