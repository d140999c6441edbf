/* How full the hosts were in a replay, from its leases. */
#include "analysis/cluster/outlook.h"

#include <math.h>

static void spread(double *steps, int64_t step_ns, int64_t start_ns, int64_t end_ns, double slots) {
    for (int64_t i = start_ns / step_ns; i < TIMELINE_STEPS && i * step_ns < end_ns; i++)
        steps[i] += slots *
                    (double)(MIN(end_ns - i * step_ns, step_ns) - MAX(start_ns - i * step_ns, 0)) /
                    (double)step_ns;
}

void slot_history_fill(const CaseOutcome *outcome, int64_t step_ns, SlotHistory *history) {
    const SharedOutcome *shared = &outcome->shared;
    for (size_t i = 0; i < shared->leases.count; i++) {
        const Lease *lease = &shared->leases.items[i];
        spread(history->held, step_ns, lease->start_ns, lease->end_ns, lease->request.slots);
    }
    for (size_t i = 0; i < shared->shortages.count; i++) {
        const Shortage *shortage = &shared->shortages.items[i];
        spread(history->lacking, step_ns, shortage->start_ns, shortage->end_ns, shortage->slots);
    }
    for (size_t i = 0; i < outcome->list.hosts.count; i++) {
        const ClusterHost *host = &outcome->list.hosts.items[i];
        spread(history->capacity, step_ns, 0, host->lost_ns, host->type->slots);
        spread(history->held, step_ns, 0, NEVER_NS, outcome->standing.held[i].slots);
    }
}

typedef struct {
    Allotment held;
    int64_t since_ns;
} HostTally;

/* A host is full when the smallest executor of the replay would not fit. */
static Allotment smallest_executor(const SharedOutcome *shared) {
    Allotment smallest = {INFINITY, INFINITY};
    for (size_t i = 0; i < shared->leases.count; i++) {
        const Lease *lease = &shared->leases.items[i];
        if (lease->executor != NO_ID)
            smallest = (Allotment){MIN(smallest.slots, lease->request.slots),
                                   MIN(smallest.bytes, lease->request.bytes)};
    }
    return smallest;
}

bool hosts_sum_up(const CaseOutcome *outcome, HostOutlook *hosts) {
    Arena scratch = {0};
    const SharedOutcome *shared = &outcome->shared;
    size_t count = 2 * shared->leases.count;
    HostTally *tallies = ARENA_NEW(&scratch, HostTally, outcome->list.hosts.count);
    Keyed *changes = ARENA_NEW(&scratch, Keyed, count);
    for (uint32_t i = 0; changes && i < count; i++)
        changes[i] = (Keyed){
            i % 2 ? shared->leases.items[i / 2].end_ns : shared->leases.items[i / 2].start_ns, i};
    bool is_sorted = tallies && changes && sort_keyed(&scratch, changes, count);
    for (size_t i = 0; i < outcome->list.hosts.count; i++) {
        const HostType *type = outcome->list.hosts.items[i].type;
        Allotment held = outcome->standing.held[i];
        hosts[i] = (HostOutlook){held.slots / type->slots, held.bytes / type->memory_bytes, 0};
    }
    Allotment smallest = smallest_executor(shared);
    for (size_t i = 0; is_sorted && i < count; i++) {
        const Lease *lease = &shared->leases.items[changes[i].id / 2];
        const HostType *type = outcome->list.hosts.items[lease->host].type;
        HostTally *tally = &tallies[lease->host];
        double passed_ns = (double)(changes[i].key - tally->since_ns),
               sign = changes[i].id % 2 ? -1 : 1;
        Allotment standing = outcome->standing.held[lease->host];
        Allotment room = {type->slots - standing.slots - tally->held.slots,
                          type->memory_bytes - standing.bytes - tally->held.bytes};
        hosts[lease->host].slots +=
            tally->held.slots / type->slots * passed_ns / (double)MAX(shared->end_ns, 1);
        hosts[lease->host].memory +=
            tally->held.bytes / type->memory_bytes * passed_ns / (double)MAX(shared->end_ns, 1);
        hosts[lease->host].slots_full_s += request_fits(smallest, room) ? 0 : passed_ns / 1e9;
        *tally = (HostTally){{tally->held.slots + sign * lease->request.slots,
                              tally->held.bytes + sign * lease->request.bytes},
                             changes[i].key};
    }
    arena_free(&scratch);
    return is_sorted;
}

int64_t quietest_start_ns(const ClusterCase *one, int64_t length_ns) {
    Arena scratch = {0};
    CaseOutcome outcome;
    SlotHistory history = {0};
    int64_t start_ns = -1;
    if (case_replay(&scratch, one, LEAN_LIKELY, &outcome)) {
        int64_t step_ns = outcome.shared.end_ns / TIMELINE_STEPS + 1;
        int64_t steps = MIN(length_ns / step_ns + 1, TIMELINE_STEPS);
        slot_history_fill(&outcome, step_ns, &history);
        double least = INFINITY;
        for (int64_t first = 0; first + steps <= TIMELINE_STEPS; first++) {
            double demand = 0;
            for (int64_t i = first; i < first + steps; i++)
                demand += history.held[i] + history.lacking[i] - history.capacity[i];
            start_ns = demand < least - 1e-6 ? first * step_ns : start_ns;
            least = MIN(least, demand);
        }
    }
    arena_free(&scratch);
    return start_ns;
}
