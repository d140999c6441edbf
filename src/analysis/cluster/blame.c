/* Who delayed whom. An application's delay is its time less its time with the hosts to itself. The
 * time that it lacked executors goes to those who held slots then, by how many. The rest goes to
 * those who shared its hosts. */
#include "analysis/cluster/outlook.h"

#include <math.h>

enum {
    MAX_BLAMED = 100 /* applications, which each take a pass over the leases */
};

typedef struct {
    Arena scratch;
    const SharedOutcome *shared;
    size_t count;                 /* of applications */
    double *holders, *neighbours; /* by application: slots times time */
    Lease *stays;                 /* by host: from the victim's first lease there to its last */
} Inquiry;

static double overlap_s(const Lease *lease, int64_t start_ns, int64_t end_ns) {
    return seconds_of(MAX(MIN(lease->end_ns, end_ns) - MAX(lease->start_ns, start_ns), 0));
}

/* Returns the time that it lacked executors, each moment by the part that it lacked. */
static double weigh_others(Inquiry *inquiry, uint32_t victim) {
    const SharedOutcome *shared = inquiry->shared;
    ARRAY(Shortage) own = {0};
    double short_s = 0;
    for (size_t i = 0; i < shared->shortages.count; i++) {
        Shortage shortage = shared->shortages.items[i];
        if (shortage.submission == victim && ARRAY_PUSH(&inquiry->scratch, own, shortage))
            short_s += shortage.part * seconds_of(shortage.end_ns - shortage.start_ns);
    }
    const Lease *first = shared->leases.items, *end = first + shared->leases.count;
    for (const Lease *lease = first; lease < end; lease++) {
        Lease *stay = &inquiry->stays[lease->host];
        if (lease->submission != victim)
            continue;
        *stay = stay->submission == victim && stay->end_ns ? *stay : *lease;
        stay->end_ns = MAX(stay->end_ns, lease->end_ns);
    }
    for (const Lease *lease = first; lease < end; lease++) {
        const Lease *stay = &inquiry->stays[lease->host];
        if (lease->submission == victim)
            continue;
        if (stay->submission == victim)
            inquiry->neighbours[lease->submission] +=
                lease->request.slots * overlap_s(lease, stay->start_ns, stay->end_ns);
        if (!own.count || overlap_s(lease, own.items[0].start_ns, ARRAY_LAST(own).end_ns) == 0)
            continue;
        for (const Shortage *shortage = own.items; shortage < own.items + own.count; shortage++)
            inquiry->holders[lease->submission] +=
                lease->request.slots * shortage->part *
                overlap_s(lease, shortage->start_ns, shortage->end_ns);
    }
    arena_release(&inquiry->scratch, own.items);
    return short_s;
}

static void add_culprit(Culprit *culprits, Culprit culprit) {
    for (size_t i = 0; i < MAX_CULPRITS; i++) {
        Culprit other = culprits[i];
        if (culprit.delay_s > other.delay_s) {
            culprits[i] = culprit;
            culprit = other;
        }
    }
}

static void blame_one(Inquiry *inquiry, uint32_t victim, ApplicationOutlook *own) {
    double short_s = weigh_others(inquiry, victim), holders = 0, neighbours = 0;
    for (size_t i = 0; i < inquiry->count; i++) {
        holders += inquiry->holders[i];
        neighbours += inquiry->neighbours[i];
    }
    double delay_s = own->response_s - own->alone_s;
    short_s = holders == 0 ? 0 : neighbours == 0 ? delay_s : MIN(short_s, delay_s);
    for (uint32_t i = 0; i < inquiry->count; i++) {
        double part_s =
            (holders > 0 ? short_s * inquiry->holders[i] / holders : 0) +
            (neighbours > 0 ? (delay_s - short_s) * inquiry->neighbours[i] / neighbours : 0);
        add_culprit(own->culprits, (Culprit){i, part_s});
        inquiry->holders[i] = inquiry->neighbours[i] = 0;
    }
}

bool blame_delays(ClusterOutlook *outlook) {
    Inquiry inquiry = {.shared = &outlook->likely.shared,
                       .count = outlook->after->submissions.count};
    Arena *scratch = &inquiry.scratch;
    inquiry.holders = ARENA_NEW(scratch, double, inquiry.count);
    inquiry.neighbours = ARENA_NEW(scratch, double, inquiry.count);
    inquiry.stays = ARENA_NEW(scratch, Lease, outlook->likely.list.hosts.count);
    Keyed *delayed = ARENA_NEW(scratch, Keyed, inquiry.count);
    size_t count = 0;
    for (uint32_t i = 0; delayed && i < inquiry.count; i++) {
        const ApplicationOutlook *own = &outlook->applications[i];
        const SubmissionOutcome *outcome = &inquiry.shared->outcomes[i];
        /* What a lost host cost it is nobody's doing. */
        bool is_hit = outcome->lost_executors || outcome->redone_tasks || outcome->has_restarted;
        if (isfinite(own->response_s) && own->response_s > own->alone_s && !is_hit)
            delayed[count++] = (Keyed){llround((own->alone_s - own->response_s) * 1e3), i};
    }
    bool is_done = !scratch->exhausted && sort_keyed(scratch, delayed, count);
    for (size_t i = 0; is_done && i < MIN(count, MAX_BLAMED); i++)
        blame_one(&inquiry, delayed[i].id, &outlook->applications[delayed[i].id]);
    is_done &= !scratch->exhausted;
    arena_free(scratch);
    return is_done;
}
