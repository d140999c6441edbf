#include "report/cluster/cluster_answer.h"

static void write_culprits(JsonWriter *json, const ClusterOutlook *outlook,
                           const ApplicationOutlook *own) {
    json_open_array(json, "delayed_by");
    for (const Culprit *one = own->culprits; one < own->culprits + MAX_CULPRITS && one->delay_s > 0;
         one++) {
        json_open_object(json, NULL);
        json_string(json, "id", outlook->after->submissions.items[one->submission].id);
        json_number(json, "delay_s", one->delay_s);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_executors(JsonWriter *json, Arena *scratch, const ClusterOutlook *outlook,
                            size_t index) {
    HostCounts counts = executor_hosts(scratch, outlook, index);
    json_open_array(json, "placement");
    for (size_t i = 0; i < counts.count; i++) {
        json_open_object(json, NULL);
        json_string(json, "host",
                    listed_host_name(scratch, &outlook->likely.list, (size_t)counts.items[i].key));
        json_integer(json, "executors", counts.items[i].id);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_application(JsonWriter *json, Arena *scratch, const ClusterOutlook *outlook,
                              size_t index) {
    const Submission *submission = &outlook->after->submissions.items[index];
    const ApplicationOutlook *own = &outlook->applications[index];
    const SubmissionOutcome *outcome = &outlook->likely.shared.outcomes[index];
    const Cluster *cluster = &outlook->after->cluster;
    json_open_object(json, NULL);
    json_string(json, "id", submission->id);
    json_string(json, "name", submission->application->run->name);
    json_string(json, "source", submission->application->source);
    json_string(json, "queue",
                submission->queue < cluster->queues.count
                    ? cluster->queues.items[submission->queue].name
                    : NULL);
    json_number(json, "arrival_s", seconds_of(submission->arrival_ns));
    json_number(json, "startup_s", seconds_of(run_startup_ns(submission->application->run)));
    json_number(json, "recorded_s", own->recorded_s);
    json_number(json, "replayed_s", own->before_s);
    json_number(json, "response_time_s", own->response_s);
    json_number(json, "low_s", own->low_s);
    json_number(json, "high_s", own->high_s);
    json_number(json, "wait_s", isfinite(own->response_s) ? outcome->wait_s : NAN);
    json_number(json, "alone_s", own->alone_s);
    json_number(json, "deadline_s", submission->deadline_s);
    json_boolean(json, "misses_deadline", misses_deadline(outlook, index, own->response_s));
    json_integer(json, "executors", outcome->peak_executors);
    json_integer(json, "lost_executors", outcome->lost_executors);
    json_integer(json, "redone_tasks", outcome->redone_tasks);
    json_boolean(json, "restarts", outcome->has_restarted);
    write_culprits(json, outlook, own);
    if (submission->is_new)
        write_executors(json, scratch, outlook, index);
    json_close_object(json);
}

static void write_placement(JsonWriter *json, Arena *scratch, const ClusterOutlook *outlook,
                            size_t index) {
    const StreamJob *job = &outlook->after->streams.items[index];
    json_open_array(json, "placement");
    for (const StreamGroup *group = job->groups.items;
         group < job->groups.items + job->groups.count; group++) {
        HostCounts counts = group_hosts(scratch, &outlook->likely.placements[index], group);
        for (size_t i = 0; i < counts.count; i++) {
            json_open_object(json, NULL);
            json_string(json, "group", group->name);
            json_string(
                json, "host",
                listed_host_name(scratch, &outlook->likely.list, (size_t)counts.items[i].key));
            json_integer(json, "instances", counts.items[i].id);
            json_close_object(json);
        }
    }
    json_close_array(json);
}

static void write_stream(JsonWriter *json, Arena *scratch, const ClusterOutlook *outlook,
                         size_t index) {
    const StreamJob *job = &outlook->after->streams.items[index];
    const StreamOutlook *own = &outlook->streams[index];
    json_open_object(json, NULL);
    json_string(json, "name", job->name);
    json_number(json, "rate", job->rate_per_s);
    json_number(json, "throughput", job->rate_per_s * MIN(own->likely, 1));
    json_number(json, "capacity", job->rate_per_s * own->likely);
    json_number(json, "capacity_low", job->rate_per_s * own->low);
    json_number(json, "capacity_high", job->rate_per_s * own->high);
    json_number(json, "capacity_by_default", job->rate_per_s * own->by_default);
    json_boolean(json, "sustains", own->likely >= 1);
    json_boolean(json, "surely_sustains", own->low >= 1);
    json_string(json, "bottleneck", stream_limit_text(scratch, outlook, index));
    write_placement(json, scratch, outlook, index);
    json_close_object(json);
}

static void write_link(JsonWriter *json, ResourceUse use, double bytes_per_s) {
    json_number(json, "link", isnan(bytes_per_s) ? NAN : use.used);
    json_number(json, "link_full_s", isnan(bytes_per_s) ? NAN : use.full_s);
}

static void write_hosts(JsonWriter *json, Arena *scratch, const ClusterOutlook *outlook) {
    const HostList *list = &outlook->likely.list;
    json_open_array(json, "hosts");
    for (uint32_t i = 0; i < list->hosts.count; i++) {
        const ClusterHost *host = &list->hosts.items[i];
        json_open_object(json, NULL);
        json_string(json, "name", listed_host_name(scratch, list, i));
        json_string(json, "rack", host->type->rack);
        json_number(json, "cpu", outlook->likely.shared.uses[host_resource(i, HOST_CORES)].used);
        json_number(json, "memory", outlook->hosts[i].memory);
        json_number(json, "slots", outlook->hosts[i].slots);
        json_number(json, "full_s", outlook->hosts[i].slots_full_s);
        write_link(json, link_use(outlook, host_resource(i, HOST_IN)),
                   host->type->link_bytes_per_s);
        json_number(json, "lost_s", host->lost_ns == NEVER_NS ? NAN : seconds_of(host->lost_ns));
        json_close_object(json);
    }
    json_close_array(json);
    json_open_array(json, "racks");
    for (uint32_t i = 0; i < names_count(&list->racks); i++) {
        json_open_object(json, NULL);
        json_string(json, "name", names_text(&list->racks, i));
        write_link(json, link_use(outlook, rack_resource(list, i, HOST_IN)),
                   list->uplinks_bytes_per_s.items[i]);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_steps(JsonWriter *json, const char *key, const double *steps) {
    json_open_array(json, key);
    for (size_t i = 0; i < TIMELINE_STEPS; i++)
        json_number(json, NULL, round(steps[i] * 100) / 100);
    json_close_array(json);
}

static void write_history(JsonWriter *json, const char *key, const SlotHistory *history) {
    json_open_object(json, key);
    write_steps(json, "held", history->held);
    write_steps(json, "lacking", history->lacking);
    write_steps(json, "capacity", history->capacity);
    json_close_object(json);
}

static void write_tenants(JsonWriter *json, Arena *scratch, const ClusterAnswer *answer) {
    json_number(json, "origin_s", answer->origin_s);
    json_open_array(json, "applications");
    for (size_t i = 0; i < answer->after.submissions.count; i++)
        write_application(json, scratch, &answer->outlook, i);
    json_close_array(json);
    json_open_array(json, "jobs");
    for (size_t i = 0; i < answer->after.streams.count; i++)
        write_stream(json, scratch, &answer->outlook, i);
    json_close_array(json);
}

void cluster_prediction_write_json(JsonWriter *json, const void *content) {
    const ClusterOutlook *outlook = &((const ClusterAnswer *)content)->outlook;
    Arena scratch = {0};
    write_tenants(json, &scratch, content);
    write_hosts(json, &scratch, outlook);
    json_open_object(json, "slots_over_time");
    json_number(json, "step_s", seconds_of(outlook->step_ns));
    write_history(json, "before", &outlook->history_before);
    write_history(json, "after", &outlook->history_after);
    json_close_object(json);
    arena_free(&scratch);
}

void cluster_explanation_write_json(JsonWriter *json, const void *content) {
    const ClusterOutlook *outlook = &((const ClusterAnswer *)content)->outlook;
    Arena scratch = {0};
    Blames blames = list_blames(&scratch, outlook);
    json_number(json, "duration_s", seconds_of(outlook->likely.shared.end_ns));
    json_open_array(json, "findings");
    for (const Blame *blame = blames.items; blame != blames.items + blames.count; blame++) {
        json_open_object(json, NULL);
        json_string(json, "kind", "neighbour");
        json_string(json, "subject", outlook->after->submissions.items[blame->culprit].id);
        json_string(json, "message", blame_text(&scratch, outlook, blame));
        json_number(json, "gain_s", blame->delay_s);
        json_close_object(json);
    }
    json_close_array(json);
    write_tenants(json, &scratch, content);
    write_hosts(json, &scratch, outlook);
    arena_free(&scratch);
}

void cluster_sizing_write_json(JsonWriter *json, const void *content) {
    const ClusterAnswer *answer = content;
    const Cluster *chosen = &answer->after.cluster;
    Arena scratch = {0};
    json_number(json, "cores", cluster_cores(chosen));
    json_number(json, "price", cluster_price_per_hour(&answer->given));
    json_number(json, "recommended_price", cluster_price_per_hour(chosen));
    json_open_array(json, "hosts");
    for (size_t i = 0; i < chosen->types.count; i++) {
        json_open_object(json, NULL);
        json_string(json, "name", chosen->types.items[i].name);
        json_integer(json, "count", answer->given.types.items[i].count);
        json_integer(json, "recommended", chosen->types.items[i].count);
        json_close_object(json);
    }
    json_close_array(json);
    write_tenants(json, &scratch, answer);
    arena_free(&scratch);
}
