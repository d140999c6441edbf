#include "base/units.h"
#include "report/cluster/cluster_answer.h"

#include <stdlib.h>

const char *stream_limit_text(Arena *arena, const ClusterOutlook *outlook, size_t stream) {
    static const char *const parts[HOST_RESOURCES] = {"the cores of", "the link into",
                                                      "the link out of"};
    const Placement *placement = &outlook->likely.placements[stream];
    const HostList *list = &outlook->likely.list;
    uint32_t resource = placement->resource, first_rack = rack_resource(list, 0, HOST_IN);
    if (!placement->max_units)
        return "too few slots";
    if (placement->op != NO_ID)
        return arena_printf(
            arena, "the parallelism of %s",
            brief_name(arena,
                       outlook->after->streams.items[stream].operators.items[placement->op].name,
                       NAME_IN_SENTENCE_BYTES));
    if (resource == NO_ID)
        return "nothing that is known";
    if (resource >= first_rack)
        return arena_printf(arena, "the uplink of rack %s",
                            names_text(&list->racks, (resource - first_rack) / 2));
    return arena_printf(arena, "%s %s", parts[resource % HOST_RESOURCES],
                        listed_host_name(arena, list, resource / HOST_RESOURCES));
}

ResourceUse link_use(const ClusterOutlook *outlook, uint32_t way_in) {
    const ResourceUse *ways = &outlook->likely.shared.uses[way_in];
    return (ResourceUse){MAX(ways[0].used, ways[1].used), MAX(ways[0].full_s, ways[1].full_s)};
}

static void count_host(Arena *arena, HostCounts *counts, IdMap *places, uint32_t host) {
    uint32_t place = id_map_get(places, host);
    if (place < counts->count)
        counts->items[place].id++;
    else if (ARRAY_PUSH(arena, *counts, (Keyed){host, 1}))
        id_map_put(arena, places, host, (uint32_t)counts->count - 1);
}

HostCounts group_hosts(Arena *arena, const Placement *placement, const StreamGroup *group) {
    HostCounts counts = {0};
    IdMap places = {0};
    for (uint32_t i = 0; i < placed_units(placement, group->units); i++)
        count_host(arena, &counts, &places, placement->hosts[group->first_unit + i]);
    sort_keyed(arena, counts.items, counts.count);
    return counts;
}

HostCounts executor_hosts(Arena *arena, const ClusterOutlook *outlook, size_t index) {
    const SharedOutcome *shared = &outlook->likely.shared;
    const Submission *submission = &outlook->after->submissions.items[index];
    HostCounts counts = {0};
    IdMap places = {0};
    size_t first = 0, end = submission->is_new ? shared->leases.count : 0;
    for (size_t last = end; first < last;) {
        size_t middle = (first + last) / 2;
        if (shared->leases.items[middle].start_ns < submission->arrival_ns)
            first = middle + 1;
        else
            last = middle;
    }
    for (uint32_t left = shared->outcomes[index].peak_executors; left && first < end; first++) {
        const Lease *lease = &shared->leases.items[first];
        if (lease->submission == index && lease->executor != NO_ID) {
            count_host(arena, &counts, &places, lease->host);
            left--;
        }
    }
    sort_keyed(arena, counts.items, counts.count);
    return counts;
}

static int compare_blames(const void *first, const void *second) {
    const Blame *a = first, *b = second;
    return a->delay_s != b->delay_s ? COMPARE(b->delay_s, a->delay_s)
                                    : COMPARE(a->culprit, b->culprit);
}

Blames list_blames(Arena *arena, const ClusterOutlook *outlook) {
    Blames blames = {0};
    IdMap places = {0};
    for (uint32_t victim = 0; victim < outlook->after->submissions.count; victim++) {
        const ApplicationOutlook *own = &outlook->applications[victim];
        if (!is_notable_delay(own->response_s - own->alone_s, own->alone_s))
            continue;
        for (const Culprit *one = own->culprits;
             one < own->culprits + MAX_CULPRITS && one->delay_s > 0; one++) {
            if (id_map_get(&places, one->submission) == NO_ID &&
                !(ARRAY_PUSH(arena, blames, (Blame){.culprit = one->submission}) &&
                  id_map_put(arena, &places, one->submission, (uint32_t)blames.count - 1)))
                return blames;
            Blame *blame = &blames.items[id_map_get(&places, one->submission)];
            blame->victim = one->delay_s > blame->victim_s ? victim : blame->victim;
            blame->victim_s = MAX(blame->victim_s, one->delay_s);
            blame->delay_s += one->delay_s;
            blame->victims++;
        }
    }
    if (blames.count)
        qsort(blames.items, blames.count, sizeof(Blame), compare_blames);
    return blames;
}

const char *submission_name(const ClusterOutlook *outlook, size_t index) {
    const Submission *submission = &outlook->after->submissions.items[index];
    return *submission->application->run->name ? submission->application->run->name
                                               : submission->id;
}

const char *blame_text(Arena *arena, const ClusterOutlook *outlook, const Blame *blame) {
    const char *others = blame->victims == 1
                             ? ""
                             : arena_printf(arena, ", and %u other%s by %s in all",
                                            blame->victims - 1, plural(blame->victims - 1),
                                            seconds_text(blame->delay_s - blame->victim_s).text);
    return arena_printf(
        arena, "%s (%s) delayed %s by %s%s.", submission_name(outlook, blame->culprit),
        outlook->after->submissions.items[blame->culprit].id,
        submission_name(outlook, blame->victim), seconds_text(blame->victim_s).text, others);
}
