/* It starts from the given mix, grown or shrunk as a whole, and from each type by itself. It then
 * takes hosts away type by type, and tries to exchange a host for others of another type. Each
 * step is a bisection over replays, so the result is sure to do, but not sure to be the cheapest.
 */
#include "analysis/cluster/host_search.h"

#include "base/limits.h"

#include <math.h>

enum {
    MAX_EXCHANGED_TYPES = 8,
    MAX_EXCHANGE_ROUNDS = 8,
    MAX_GROWTH = 4096
};

typedef struct {
    Arena *arena;
    ClusterCase trial;
    HostType *types;
    size_t type_count;
    HostGoal goal;
    bool is_priced;
    double *allowed_s;    /* by application, for its cautious replay */
    double *least_factor; /* by stream */
    uint32_t *best;
    double best_cost;
} HostSearch;

static double unit_cost(const HostSearch *search, size_t type) {
    const HostType *own = &search->types[type];
    /* Of free hosts too, fewer are better. */
    return search->is_priced ? known_or(own->price_per_hour, INFINITY) + 1e-9 : own->cores;
}

static double present_cost(const HostSearch *search) {
    double cost = 0;
    for (size_t i = 0; i < search->type_count; i++)
        cost += search->types[i].count ? search->types[i].count * unit_cost(search, i) : 0;
    return cost;
}

static bool meets_targets(HostSearch *search, const char *lost) {
    Arena scratch = {0};
    ClusterCase one = search->trial;
    CaseOutcome outcome;
    ARRAY_UNSHARE(&scratch, one.losses);
    if (lost)
        ARRAY_PUSH(&scratch, one.losses, (HostLoss){lost, 0});
    bool meets = !scratch.exhausted && case_replay(&scratch, &one, LEAN_CAUTIOUS, &outcome);
    search->arena->exhausted |= !meets;
    for (size_t i = 0; meets && i < one.submissions.count; i++)
        meets = outcome.shared.outcomes[i].response_s <= search->allowed_s[i];
    for (size_t i = 0; meets && i < one.streams.count; i++)
        meets = outcome.placements[i].factor >= search->least_factor[i];
    arena_free(&scratch);
    return meets;
}

static bool will_do(HostSearch *search) {
    if (cluster_host_count(&search->trial.cluster) > LIMIT_HOSTS)
        return false;
    Names racks = {0};
    for (size_t i = 0; search->goal.survival && i < search->type_count; i++) {
        const HostType *type = &search->types[i];
        if (!type->count)
            continue;
        bool by_rack = search->goal.survival == SURVIVE_RACK && type->rack;
        const char *lost = by_rack ? type->rack : host_name(search->arena, type, 0);
        size_t known = names_count(&racks);
        if (names_intern(search->arena, &racks, slice_of(lost)) == known &&
            !meets_targets(search, lost))
            return false;
    }
    return meets_targets(search, NULL);
}

static void set_counts(HostSearch *search, const uint32_t *counts, double factor) {
    for (size_t i = 0; i < search->type_count; i++)
        search->types[i].count =
            counts ? (uint32_t)MIN(ceil(counts[i] * factor - 1e-9), LIMIT_HOSTS) : 0;
}

static void keep_if_cheaper(HostSearch *search) {
    if (!(present_cost(search) < search->best_cost))
        return;
    search->best_cost = present_cost(search);
    for (size_t i = 0; i < search->type_count; i++)
        search->best[i] = search->types[i].count;
}

/* `enough` hosts of that type will do. Leaves the fewest that do. */
static void trim(HostSearch *search, size_t type, uint32_t enough) {
    for (uint32_t fewest = 0, step = 0; fewest < enough; step++) {
        /* Mostly not even one can go. */
        uint32_t count = search->types[type].count =
            step ? fewest + (enough - fewest) / 2 : enough - 1;
        if (will_do(search))
            enough = count;
        else
            fewest = count + 1;
    }
    search->types[type].count = enough;
    keep_if_cheaper(search);
}

/* Tries as many of that type as leave the whole cheaper than the best so far. */
static void top_up(HostSearch *search, size_t type, double most) {
    search->types[type].count = 0;
    double affordable =
        ceil((search->best_cost - present_cost(search)) / unit_cost(search, type) - 1e-6) - 1;
    if (!(affordable >= 1) || isinf(unit_cost(search, type)))
        return;
    uint32_t count = search->types[type].count = (uint32_t)MIN(affordable, most);
    if (will_do(search))
        trim(search, type, count);
}

static void try_the_mix(HostSearch *search, const uint32_t *counts, double most_factor) {
    double too_small = 0, enough = 1, hosts = 0;
    for (set_counts(search, counts, enough); !will_do(search);
         set_counts(search, counts, enough *= 2)) {
        if (enough >= most_factor)
            return;
        too_small = enough;
    }
    for (size_t i = 0; i < search->type_count; i++)
        hosts = MAX(hosts, counts[i]);
    while ((enough - too_small) * hosts > 1) {
        double middle = (too_small + enough) / 2;
        set_counts(search, counts, middle);
        *(will_do(search) ? &enough : &too_small) = middle;
    }
    set_counts(search, counts, enough);
    for (size_t i = 0; i < search->type_count; i++)
        trim(search, i, search->types[i].count);
}

/* One host fewer of the first type, or one more, and then as few of the second as will do. */
static void try_exchange(HostSearch *search, size_t first, size_t second, double most) {
    for (int change = -1; change <= 1 && first != second; change += 2) {
        set_counts(search, search->best, 1);
        if (change < 0 && !search->best[first])
            continue;
        search->types[first].count += (uint32_t)change;
        top_up(search, second, most);
    }
}

static void try_exchanges(HostSearch *search, double most) {
    double cost = INFINITY;
    for (int round = 0; round < MAX_EXCHANGE_ROUNDS && search->best_cost < cost; round++) {
        cost = search->best_cost;
        for (size_t first = 0; first < search->type_count; first++)
            for (size_t second = 0; second < search->type_count; second++)
                try_exchange(search, first, second, most);
    }
}

/* What it takes at the cautious end, before and with hosts to spare. */
typedef struct {
    CaseOutcome likely, cautious, ample;
} Yardsticks;

static void set_targets(HostSearch *search, const Yardsticks *sticks, HostChoice *choice) {
    const ClusterCase *one = &search->trial;
    for (uint32_t i = 0; i < one->submissions.count; i++) {
        const Submission *submission = &one->submissions.items[i];
        uint32_t id = submission->recorded;
        double least_s = sticks->ample.shared.outcomes[i].response_s,
               recorded_s = submission_recorded_s(submission);
        double before_s = id == NO_ID ? least_s : sticks->cautious.shared.outcomes[id].response_s;
        /* With more data, what counts is the time with hosts to spare. */
        before_s = isfinite(before_s) && one->data_scale == 1 ? MAX(before_s, recorded_s) : least_s;
        double allowed_s = submission_allowed_s(submission);
        if (isnan(allowed_s))
            allowed_s = before_s + MAX(before_s * search->goal.slowdown, search->goal.slowdown_s);
        else if (id != NO_ID)
            allowed_s -=
                cautious_time_s(0, recorded_s, sticks->likely.shared.outcomes[id].response_s);
        bool is_reachable = isfinite(least_s) && least_s <= allowed_s;
        search->allowed_s[i] = is_reachable ? allowed_s : least_s * (1 + search->goal.slowdown);
        if (!is_reachable)
            ARRAY_PUSH(search->arena, choice->unreachable, i);
    }
    for (uint32_t i = 0; i < one->streams.count; i++) {
        double most = sticks->ample.placements[i].factor;
        search->least_factor[i] = most >= STREAM_DOUBT ? STREAM_DOUBT : most / 1.02;
        if (most < STREAM_DOUBT)
            ARRAY_PUSH(search->arena, choice->unreachable_streams, i);
    }
}

/* Hosts enough to give each executor that could run at one time a host of its own. */
static double ample_hosts(const ClusterCase *one, const CaseOutcome *before) {
    double units = 2, executors = 0;
    for (size_t i = 0; i < one->streams.count; i++)
        units += one->streams.items[i].unit_count;
    for (size_t i = 0; i < one->submissions.count; i++) {
        const Application *application = one->submissions.items[i].application;
        executors += 1 + ceil(application->run->peak_cores / application->executor.slots);
    }
    double peak = 16.0 * (double)MAX(before->list.hosts.count, cluster_host_count(&one->cluster));
    return MIN(units + MIN(executors, peak), LIMIT_HOSTS / (double)one->cluster.types.count);
}

/* With hosts of several types to spare, the scheduler may still pick the worst. So each target goes
 * by the type that does best for it. */
static bool replay_amply(HostSearch *search, double hosts, Arena *scratch, CaseOutcome *best) {
    bool is_first = true;
    for (size_t type = 0; type < search->type_count; type++) {
        CaseOutcome outcome;
        if (isinf(unit_cost(search, type)))
            continue;
        set_counts(search, NULL, 0);
        search->types[type].count = (uint32_t)hosts;
        if (!case_replay(scratch, &search->trial, LEAN_CAUTIOUS, is_first ? best : &outcome))
            return false;
        for (size_t i = 0; !is_first && i < search->trial.submissions.count; i++)
            best->shared.outcomes[i].response_s =
                MIN(best->shared.outcomes[i].response_s, outcome.shared.outcomes[i].response_s);
        for (size_t i = 0; !is_first && i < search->trial.streams.count; i++)
            best->placements[i].factor =
                MAX(best->placements[i].factor, outcome.placements[i].factor);
        is_first = false;
    }
    return !is_first;
}

static void search_all(HostSearch *search, const uint32_t *given, uint32_t *ones, double most) {
    try_the_mix(search, given, MIN(most, MAX_GROWTH));
    for (size_t type = 0; type < search->type_count; type++) {
        set_counts(search, NULL, 0);
        top_up(search, type, most);
        ones[type] = !isinf(unit_cost(search, type));
    }
    if (isinf(search->best_cost))
        try_the_mix(search, ones, most);
    if (isfinite(search->best_cost) && search->type_count <= MAX_EXCHANGED_TYPES)
        try_exchanges(search, most);
}

bool host_search(Arena *arena, const ClusterCase *before, const ClusterCase *asked, HostGoal goal,
                 HostChoice *choice) {
    Arena scratch = {0};
    size_t count = asked->cluster.types.count;
    *choice = (HostChoice){.cluster = cluster_copy(arena, &asked->cluster)};
    HostSearch search = {arena,
                         *asked,
                         choice->cluster.types.items,
                         count,
                         goal,
                         .allowed_s = ARENA_NEW(&scratch, double, asked->submissions.count),
                         .least_factor = ARENA_NEW(&scratch, double, asked->streams.count),
                         .best = ARENA_NEW(&scratch, uint32_t, count),
                         .best_cost = INFINITY};
    uint32_t *given = ARENA_NEW(&scratch, uint32_t, count),
             *ones = ARENA_NEW(&scratch, uint32_t, count);
    search.trial.cluster = choice->cluster;
    Yardsticks sticks;
    bool is_done = !arena->exhausted && !scratch.exhausted &&
                   case_replay(&scratch, before, LEAN_LIKELY, &sticks.likely) &&
                   case_replay(&scratch, before, LEAN_CAUTIOUS, &sticks.cautious);
    for (size_t i = 0; is_done && i < count; i++) {
        given[i] = search.types[i].count;
        search.is_priced |= !isnan(search.types[i].price_per_hour);
    }
    choice->is_priced = search.is_priced &= !isnan(cluster_price_per_hour(&asked->cluster));
    double most = is_done ? ample_hosts(asked, &sticks.likely) : 0;
    if ((is_done = is_done && replay_amply(&search, most, &scratch, &sticks.ample))) {
        set_targets(&search, &sticks, choice);
        search_all(&search, given, ones, most);
        choice->is_found = isfinite(search.best_cost);
        set_counts(&search, choice->is_found ? search.best : given, 1);
    }
    arena_free(&scratch);
    return is_done && !arena->exhausted;
}
