#include "base/listing.h"
#include "base/moment.h"
#include "base/units.h"
#include "report/cluster/tables.h"

enum {
    MAX_NAMED = 3,
    MAX_BLAMES = 5
};

/* A link that is full for less of the time is no limit worth naming. */
static const double NOTABLE_FULLNESS = 0.1;

static const char *counted(Arena *arena, size_t count, const char *noun) {
    return arena_printf(arena, "%s %s%s", count_text((double)count).text, noun, plural(count));
}

static ShortText moment_in(const ClusterAnswer *answer, int64_t time_ns) {
    return moment_text(answer->origin_s + seconds_of(time_ns));
}

/* "On 40 hosts, with a lost at 2026-03-01 02:00:00 UTC" */
static const char *setting_text_of(Arena *arena, const ClusterAnswer *answer) {
    Listing losses = {.most = MAX_NAMED};
    for (size_t i = 0; i < answer->after.losses.count; i++) {
        HostLoss loss = answer->after.losses.items[i];
        listing_add(arena, &losses, "%s lost%s%s", loss.name, loss.time_ns ? " at " : "",
                    loss.time_ns ? moment_in(answer, loss.time_ns).text : "");
    }
    return arena_printf(arena, "On %s%s%s",
                        counted(arena, cluster_host_count(&answer->after.cluster), "host"),
                        losses.count ? ", with " : "", listing_text(arena, losses));
}

/* Beside both its recorded time and the replay of that, so that the replay's error is not in it. */
static double slowdown_s(const ClusterOutlook *outlook, size_t index) {
    const ApplicationOutlook *own = &outlook->applications[index];
    double before_s =
        isfinite(own->before_s) ? MAX(own->recorded_s, own->before_s) : own->recorded_s;
    return isinf(own->response_s) ? INFINITY : own->response_s - known_or(before_s, own->alone_s);
}

static double urgency(const ClusterOutlook *outlook, size_t index) {
    const ApplicationOutlook *own = &outlook->applications[index];
    return slowdown_s(outlook, index) + 1e9 * misses_deadline(outlook, index, own->high_s) +
           1e9 * misses_deadline(outlook, index, own->response_s);
}

static double delay_s(const ClusterOutlook *outlook, size_t index) {
    return outlook->applications[index].response_s - outlook->applications[index].alone_s;
}

typedef struct {
    Listing never, late, at_risk, behind, may_fall_behind;
    size_t slower, deadlines;
    uint32_t worst; /* of the slower */
} Troubles;

static Troubles find_troubles(Arena *arena, const ClusterOutlook *outlook, const Keyed *order) {
    Listing few = {.most = MAX_NAMED};
    Troubles troubles = {few, few, few, few, few, .worst = NO_ID};
    for (size_t row = 0; row < outlook->after->submissions.count; row++) {
        uint32_t id = order[row].id;
        const ApplicationOutlook *own = &outlook->applications[id];
        Listing *listing = isinf(own->response_s)                          ? &troubles.never
                           : misses_deadline(outlook, id, own->response_s) ? &troubles.late
                           : misses_deadline(outlook, id, own->high_s)     ? &troubles.at_risk
                                                                           : NULL;
        if (listing)
            listing_add(arena, listing, "%s", submission_name(outlook, id));
        troubles.deadlines += !isnan(outlook->after->submissions.items[id].deadline_s);
        if (isinf(own->response_s) || !is_notable_delay(slowdown_s(outlook, id), own->recorded_s))
            continue;
        if (!troubles.slower++ || slowdown_s(outlook, id) > slowdown_s(outlook, troubles.worst))
            troubles.worst = id;
    }
    for (size_t i = 0; i < outlook->after->streams.count; i++)
        if (outlook->streams[i].low < 1)
            listing_add(arena,
                        outlook->streams[i].likely < 1 ? &troubles.behind
                                                       : &troubles.may_fall_behind,
                        "%s", outlook->after->streams.items[i].name);
    return troubles;
}

static void add_clause(Arena *arena, Texts *clauses, Listing who, const char *one,
                       const char *several) {
    if (who.count)
        ARRAY_PUSH(
            arena, *clauses,
            arena_printf(arena, "%s %s", listing_text(arena, who), who.count == 1 ? one : several));
}

static const char *verdict_text(Arena *arena, const ClusterOutlook *outlook,
                                const Troubles *troubles) {
    Texts clauses = {0};
    add_clause(arena, &clauses, troubles->never, "finds no host with room",
               "find no host with room");
    add_clause(arena, &clauses, troubles->behind, "falls behind", "fall behind");
    add_clause(arena, &clauses, troubles->late, "misses its deadline", "miss their deadlines");
    add_clause(arena, &clauses, troubles->may_fall_behind, "may fall behind", "may fall behind");
    add_clause(arena, &clauses, troubles->at_risk, "may miss its deadline",
               "may miss their deadlines");
    if (troubles->deadlines && !troubles->never.count && !troubles->late.count &&
        !troubles->at_risk.count)
        ARRAY_PUSH(arena, clauses, "every deadline is met");
    if (outlook->after->streams.count && !troubles->behind.count &&
        !troubles->may_fall_behind.count)
        ARRAY_PUSH(arena, clauses, "every streaming job keeps up");
    if (troubles->slower)
        ARRAY_PUSH(arena, clauses,
                   arena_printf(arena, "%s of %s take%s over 10%% longer",
                                count_text((double)troubles->slower).text,
                                counted(arena, outlook->after->submissions.count, "application"),
                                troubles->slower == 1 ? "s" : ""));
    else if (outlook->before->submissions.count && !troubles->never.count)
        ARRAY_PUSH(arena, clauses, "no application is likely to take over 10% longer than it did");
    const char *text = clauses.count ? clauses.items[0] : "all of it runs";
    for (size_t i = 1; i < clauses.count; i++)
        text = arena_printf(arena, "%s; %s", text, clauses.items[i]);
    return text;
}

static const char *links_text(Arena *arena, const ClusterOutlook *outlook) {
    const HostList *list = &outlook->likely.list;
    if (!cluster_has_links(list->cluster))
        return "No link's rate is given, so the network does not count.";
    ResourceUse busiest = {0};
    const char *name = NULL;
    for (uint32_t i = 0; i < list->hosts.count + names_count(&list->racks); i++) {
        uint32_t rack = i < list->hosts.count ? NO_ID : i - (uint32_t)list->hosts.count;
        ResourceUse use = link_use(outlook, rack == NO_ID ? host_resource(i, HOST_IN)
                                                          : rack_resource(list, rack, HOST_IN));
        if (use.used <= busiest.used)
            continue;
        busiest = use;
        name = rack == NO_ID
                   ? arena_printf(arena, "the link of %s", listed_host_name(arena, list, i))
                   : arena_printf(arena, "the uplink of rack %s", names_text(&list->racks, rack));
    }
    if (busiest.full_s > NOTABLE_FULLNESS * seconds_of(outlook->likely.shared.end_ns))
        return arena_printf(arena, "The network is a limit: %s is full for %s.", name,
                            seconds_text(busiest.full_s).text);
    return name ? arena_printf(arena, "The busiest link is %s, at %s.", name,
                               percent_text(busiest.used).text)
                : "Nothing crosses a link.";
}

static const char *waits_text(Arena *arena, const ClusterOutlook *outlook) {
    size_t count = 0;
    double longest_s = 0;
    for (size_t i = 0; i < outlook->after->submissions.count; i++) {
        double wait_s = isfinite(outlook->applications[i].response_s)
                            ? outlook->likely.shared.outcomes[i].wait_s
                            : 0;
        count += wait_s > 0;
        longest_s = MAX(longest_s, wait_s);
    }
    return count ? arena_printf(arena, "%s wait%s for a host with room, for up to %s. ",
                                counted(arena, count, "application"), count == 1 ? "s" : "",
                                seconds_text(longest_s).text)
                 : "";
}

static void write_additions(Page *page, const ClusterAnswer *answer) {
    const ClusterOutlook *outlook = &answer->outlook;
    Arena *scratch = &page->scratch;
    for (size_t i = 0, told = 0; told < MAX_NAMED && i < answer->after.submissions.count; i++) {
        const Submission *submission = &answer->after.submissions.items[i];
        if (!submission->is_new || isnan(answer->origin_s) ||
            isinf(outlook->applications[i].response_s))
            continue;
        HostCounts counts = executor_hosts(scratch, outlook, i);
        Listing hosts = {.most = MAX_NAMED};
        for (size_t k = 0; k < counts.count; k++)
            listing_add(
                scratch, &hosts, "%s",
                listed_host_name(scratch, &outlook->likely.list, (size_t)counts.items[k].key));
        page_paragraph(page, TONE_PLAIN, "Added at %s, %s takes %s, on %s.",
                       moment_in(answer, submission->arrival_ns).text, submission_name(outlook, i),
                       range_text(scratch, &outlook->applications[i]),
                       listing_text(scratch, hosts));
        told++;
    }
}

static void write_misfits(Page *page, const ClusterOutlook *outlook, const Keyed *order) {
    const Cluster *cluster = &outlook->after->cluster;
    for (size_t row = 0; row < MIN(outlook->after->submissions.count, MAX_NAMED); row++) {
        const Application *application =
            outlook->after->submissions.items[order[row].id].application;
        Allotment executor = executor_request(cluster, application);
        if (!application_fits(cluster, application))
            page_paragraph(
                page, TONE_PLAIN,
                "No host is large enough for %s, which needs %g core%s and %s in one place%s.",
                submission_name(outlook, order[row].id), executor.slots,
                plural((size_t)executor.slots), bytes_text(executor.bytes).text,
                application->driver.slots > 0 ? ", and room for its driver" : "");
    }
}

void cluster_prediction_write_text(Page *page, const void *content) {
    const ClusterAnswer *answer = content;
    const ClusterOutlook *outlook = &answer->outlook;
    Arena *scratch = &page->scratch;
    const Keyed *order = rank_applications(scratch, outlook, urgency);
    if (!order)
        return;
    Troubles troubles = find_troubles(scratch, outlook, order);
    page_paragraph(page, TONE_STRONG, "%s, %s.", setting_text_of(scratch, answer),
                   verdict_text(scratch, outlook, &troubles));
    write_misfits(page, outlook, order);
    if (troubles.slower)
        page_paragraph(page, TONE_PLAIN, "%s loses most: it takes %s instead of %s.",
                       submission_name(outlook, troubles.worst),
                       range_text(scratch, &outlook->applications[troubles.worst]),
                       seconds_text(outlook->applications[troubles.worst].recorded_s).text);
    write_additions(page, answer);
    page_paragraph(page, TONE_PLAIN, "%s%s", waits_text(scratch, outlook),
                   links_text(scratch, outlook));
    write_applications(page, outlook, order, false);
    write_streams(page, outlook);
    write_fullest_hosts(page, outlook);
}

void cluster_explanation_write_text(Page *page, const void *content) {
    const ClusterOutlook *outlook = &((const ClusterAnswer *)content)->outlook;
    Arena *scratch = &page->scratch;
    const Keyed *order = rank_applications(scratch, outlook, delay_s);
    Blames blames = list_blames(scratch, outlook);
    if (!order)
        return;
    write_misfits(page, outlook, order);
    if (!blames.count)
        page_paragraph(page, TONE_STRONG, "No application delayed another by more than 10%%.");
    for (size_t i = 0; i < MIN(blames.count, MAX_BLAMES); i++)
        page_paragraph(page, i ? TONE_PLAIN : TONE_STRONG, "%s",
                       blame_text(scratch, outlook, &blames.items[i]));
    page_paragraph(page, TONE_PLAIN, "%s%s", waits_text(scratch, outlook),
                   links_text(scratch, outlook));
    if (blames.count)
        page_paragraph(page, TONE_PLAIN,
                       "To try a cure, run weir predict with --scheduler fair or --hosts N.");
    write_applications(page, outlook, order, true);
    write_streams(page, outlook);
    write_fullest_hosts(page, outlook);
}

static const char *goal_text(Arena *arena, const ClusterAnswer *answer) {
    static const char *const survivals[] = {"", ", also with any one host lost",
                                            ", also with any one rack lost"};
    size_t deadlines = 0, count = answer->after.submissions.count;
    for (size_t i = 0; i < count; i++)
        deadlines += !isnan(answer->after.submissions.items[i].deadline_s);
    Listing goals = {0};
    if (deadlines)
        listing_add(arena, &goals, "every deadline");
    if (answer->after.streams.count)
        listing_add(arena, &goals, "every rate");
    if (deadlines < count)
        listing_add(arena, &goals, "each%s application within %s%s%s of its time",
                    deadlines ? " other" : "",
                    answer->goal.slowdown > 0 || answer->goal.slowdown_s == 0
                        ? percent_text(answer->goal.slowdown).text
                        : "",
                    answer->goal.slowdown > 0 && answer->goal.slowdown_s > 0 ? " or " : "",
                    answer->goal.slowdown_s > 0 ? seconds_text(answer->goal.slowdown_s).text : "");
    return arena_printf(arena, "%s%s", listing_text(arena, goals),
                        survivals[answer->goal.survival]);
}

static const char *cost_text(Arena *arena, const Cluster *cluster, bool is_priced) {
    const char *hosts = counted(arena, cluster_host_count(cluster), "host");
    return is_priced
               ? arena_printf(arena, "%s at %.2f an hour", hosts, cluster_price_per_hour(cluster))
               : arena_printf(arena, "%s with %g cores", hosts, cluster_cores(cluster));
}

static void write_size_verdict(Page *page, const ClusterAnswer *answer) {
    Arena *scratch = &page->scratch;
    const HostChoice *choice = &answer->choice;
    Listing beyond = {.most = MAX_NAMED};
    for (size_t i = 0; i < choice->unreachable.count; i++)
        listing_add(scratch, &beyond, "%s",
                    submission_name(&answer->outlook, choice->unreachable.items[i]));
    for (size_t i = 0; i < choice->unreachable_streams.count; i++)
        listing_add(scratch, &beyond, "%s",
                    answer->after.streams.items[choice->unreachable_streams.items[i]].name);
    if (beyond.count)
        page_paragraph(page, TONE_STRONG,
                       "No number of these hosts is sure to meet the target of %s: that takes "
                       "faster or larger hosts, or "
                       "more parallelism.",
                       listing_text(scratch, beyond));
    if (!choice->is_found) {
        page_paragraph(page, TONE_STRONG, "No choice of these hosts keeps %s.",
                       goal_text(scratch, answer));
        return;
    }
    page_paragraph(page, beyond.count ? TONE_PLAIN : TONE_STRONG, "%s %s, to keep %s.%s",
                   beyond.count       ? "For the rest, use"
                   : page->has_caveat ? "It would take"
                                      : "Use",
                   cost_text(scratch, &answer->after.cluster, choice->is_priced),
                   goal_text(scratch, answer),
                   cluster_host_count(&answer->given)
                       ? arena_printf(scratch, " There are now %s.",
                                      cost_text(scratch, &answer->given, choice->is_priced))
                       : "");
}

void cluster_sizing_write_text(Page *page, const void *content) {
    const ClusterAnswer *answer = content;
    const ClusterOutlook *outlook = &answer->outlook;
    const Keyed *order = rank_applications(&page->scratch, outlook, urgency);
    if (!order)
        return;
    write_size_verdict(page, answer);
    write_misfits(page, outlook, order);
    PAGE_TABLE(page, "lrrrr", "host", "cores", answer->choice.is_priced ? "price" : NULL, "now",
               "recommended");
    for (size_t i = 0; i < answer->given.types.count; i++) {
        const HostType *type = &answer->given.types.items[i];
        page_cell(page, "%s", type->name);
        page_cell(page, "%g", type->cores);
        if (answer->choice.is_priced)
            page_cell(page, isnan(type->price_per_hour) ? "-" : "%g", type->price_per_hour);
        page_cell(page, "%u", type->count);
        page_cell(page, "%u", answer->after.cluster.types.items[i].count);
    }
    page_end_table(page);
    write_applications(page, outlook, order, false);
    write_streams(page, outlook);
    write_placements(page, outlook);
}
