#include "report/cluster/tables.h"

#include "base/listing.h"
#include "base/units.h"

enum {
    MAX_APPLICATION_ROWS = 20,
    MAX_HOST_ROWS = 10
};

static ShortText time_text(double seconds) {
    return isnan(seconds)   ? (ShortText){"-"}
           : isinf(seconds) ? (ShortText){"never"}
                            : seconds_text(seconds);
}

static ShortText part_text(double part) {
    return isnan(part) ? (ShortText){"-"} : percent_text(part);
}

const char *range_text(Arena *arena, const ApplicationOutlook *own) {
    return isinf(own->response_s)
               ? "never"
               : arena_printf(arena, "%s (%s to %s)", time_text(own->response_s).text,
                              time_text(own->low_s).text, time_text(own->high_s).text);
}

Keyed *rank_applications(Arena *arena, const ClusterOutlook *outlook,
                         double (*badness)(const ClusterOutlook *, size_t)) {
    size_t count = outlook->after->submissions.count;
    Keyed *order = ARENA_NEW(arena, Keyed, count);
    for (uint32_t i = 0; order && i < count; i++)
        order[i] = (Keyed){-llround(fmax(fmin(badness(outlook, i), 1e15), -1e15) * 1e3), i};
    return order && sort_keyed(arena, order, count) ? order : NULL;
}

static const char *remark_on(Arena *arena, const ClusterOutlook *outlook, uint32_t id) {
    const ApplicationOutlook *own = &outlook->applications[id];
    const SubmissionOutcome *outcome = &outlook->likely.shared.outcomes[id];
    if (misses_deadline(outlook, id, own->high_s))
        return misses_deadline(outlook, id, own->response_s) ? "misses its deadline"
                                                             : "may miss its deadline";
    if (outcome->has_restarted)
        return "starts again";
    if (outcome->redone_tasks)
        return arena_printf(arena, "redoes %u task%s", outcome->redone_tasks,
                            plural(outcome->redone_tasks));
    if (own->culprits[0].delay_s > 0 &&
        is_notable_delay(own->response_s - own->alone_s, own->alone_s))
        return arena_printf(arena, "held up by %s",
                            submission_name(outlook, own->culprits[0].submission));
    return "";
}

void write_applications(Page *page, const ClusterOutlook *outlook, const Keyed *order,
                        bool as_recorded) {
    size_t count = outlook->after->submissions.count;
    if (!count)
        return;
    PAGE_TABLE(page, "lrrrrrl", "application", "arrives", "recorded",
               as_recorded ? "replayed" : "predicted", as_recorded ? "alone" : NULL, "waits", "");
    for (size_t row = 0; row < MIN(count, MAX_APPLICATION_ROWS); row++) {
        uint32_t id = order[row].id;
        const ApplicationOutlook *own = &outlook->applications[id];
        double wait_s = outlook->likely.shared.outcomes[id].wait_s;
        page_cell(page, "%s", submission_name(outlook, id));
        page_cell(page, "+%s",
                  seconds_text(seconds_of(outlook->after->submissions.items[id].arrival_ns)).text);
        page_cell(page, "%s", time_text(own->recorded_s).text);
        page_cell(page, "%s",
                  as_recorded ? time_text(own->response_s).text : range_text(&page->scratch, own));
        if (as_recorded)
            page_cell(page, "%s", time_text(own->alone_s).text);
        page_cell(page, "%s",
                  time_text(wait_s > 0 && isfinite(own->response_s) ? wait_s : NAN).text);
        page_cell(page, "%s", remark_on(&page->scratch, outlook, id));
    }
    page_end_table(page);
    if (count > MAX_APPLICATION_ROWS)
        page_line(page, TONE_FAINT, "and %s more, which --json lists",
                  count_text((double)(count - MAX_APPLICATION_ROWS)).text);
}

void write_streams(Page *page, const ClusterOutlook *outlook) {
    const StreamJobs *jobs = &outlook->after->streams;
    if (!jobs->count)
        return;
    PAGE_TABLE(page, "lrrl", "streaming job", "rate", "can take", "limited by");
    for (size_t i = 0; i < jobs->count; i++) {
        const StreamOutlook *own = &outlook->streams[i];
        double rate = jobs->items[i].rate_per_s;
        page_cell(page, "%s", jobs->items[i].name);
        page_cell(page, "%s", per_second_text(rate).text);
        page_cell(page, "%s (%s to %s)", per_second_text(rate * own->likely).text,
                  per_second_text(rate * own->low).text, per_second_text(rate * own->high).text);
        page_cell(page, "%s", stream_limit_text(&page->scratch, outlook, i));
    }
    page_end_table(page);
}

void write_placements(Page *page, const ClusterOutlook *outlook) {
    Arena *scratch = &page->scratch;
    for (size_t i = 0; i < outlook->after->streams.count; i++) {
        const StreamJob *job = &outlook->after->streams.items[i];
        const StreamOutlook *own = &outlook->streams[i];
        if (!outlook->likely.placements[i].max_units)
            continue;
        page_blank_line(page);
        page_paragraph(page, TONE_PLAIN, "Place %s like this%s:", job->name,
                       own->by_default * STREAM_DOUBT < own->likely
                           ? arena_printf(scratch,
                                          ", since its engine's own choice may take only %s",
                                          per_second_text(job->rate_per_s * own->by_default).text)
                           : "");
        for (const StreamGroup *group = job->groups.items;
             group < job->groups.items + job->groups.count; group++) {
            HostCounts counts = group_hosts(scratch, &outlook->likely.placements[i], group);
            Listing hosts = {.most = MAX_HOST_ROWS};
            for (size_t k = 0; k < counts.count; k++)
                listing_add(
                    scratch, &hosts, "%u on %s", counts.items[k].id,
                    listed_host_name(scratch, &outlook->likely.list, (size_t)counts.items[k].key));
            page_item(page, TONE_PLAIN, "  ", "%s%s: %s",
                      !job->takes_slots       ? ""
                      : job->groups.count > 1 ? "slots of "
                                              : "slots",
                      job->takes_slots && job->groups.count == 1
                          ? ""
                          : brief_name(scratch, group->name, NAME_IN_SENTENCE_BYTES),
                      listing_text(scratch, hosts));
        }
    }
}

void write_fullest_hosts(Page *page, const ClusterOutlook *outlook) {
    const HostList *list = &outlook->likely.list;
    Keyed *order = ARENA_NEW(&page->scratch, Keyed, list->hosts.count);
    for (uint32_t i = 0; order && i < list->hosts.count; i++) {
        double cores = outlook->likely.shared.uses[host_resource(i, HOST_CORES)].used;
        double link = link_use(outlook, host_resource(i, HOST_IN)).used;
        order[i] =
            (Keyed){list->hosts.count > MAX_HOST_ROWS ? -llround(1e6 * MAX(cores, link)) : 0, i};
    }
    if (!order || !list->hosts.count || !sort_keyed(&page->scratch, order, list->hosts.count))
        return;
    bool has_links = cluster_has_links(list->cluster),
         has_applications = outlook->after->submissions.count > 0;
    PAGE_TABLE(page, "lrrrrrr", list->hosts.count > MAX_HOST_ROWS ? "busiest hosts" : "host",
               "cores busy", "slots held", has_applications ? "memory held" : NULL,
               has_applications ? "full for" : NULL, has_links ? "link busy" : NULL,
               has_links && has_applications ? "link full for" : NULL);
    for (size_t row = 0; row < MIN(list->hosts.count, MAX_HOST_ROWS); row++) {
        uint32_t id = order[row].id;
        const HostOutlook *own = &outlook->hosts[id];
        ResourceUse link = link_use(outlook, host_resource(id, HOST_IN));
        page_cell(page, "%s%s", listed_host_name(&page->scratch, list, id),
                  list->hosts.items[id].lost_ns == NEVER_NS ? "" : " (lost)");
        page_cell(page, "%s",
                  part_text(outlook->likely.shared.uses[host_resource(id, HOST_CORES)].used).text);
        page_cell(page, "%s", part_text(own->slots).text);
        if (has_applications) {
            page_cell(page, "%s", part_text(own->memory).text);
            page_cell(page, "%s", time_text(own->slots_full_s > 0 ? own->slots_full_s : NAN).text);
        }
        if (has_links)
            page_cell(
                page, "%s",
                part_text(isnan(list->hosts.items[id].type->link_bytes_per_s) ? NAN : link.used)
                    .text);
        if (has_links && has_applications)
            page_cell(page, "%s", time_text(link.full_s > 0 ? link.full_s : NAN).text);
    }
    page_end_table(page);
}
