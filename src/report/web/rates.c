#include "report/web/rates.h"

#include "analysis/scaling/meter.h"
#include "analysis/scaling/options.h"
#include "analysis/scaling/watermark.h"
#include "report/finding.h"

#include <math.h>

enum {
    MOST_SAMPLES = 300
};

void rates_write_health(JsonWriter *json, const void *content) {
    const JobHealth *health = content;
    const Snapshot *snapshot = health->snapshot;
    json_number(json, "failures", snapshot->failures.count);
    json_number(json, "failed_s", positive_or(snapshot->failed_s, NAN));
    json_number(json, "checkpoints_completed", snapshot->checkpoints.completed);
    json_number(json, "checkpoints_failed", snapshot->checkpoints.failed);
    json_number(json, "checkpoint_age_s", positive_or(snapshot->checkpoints.age_s, NAN));
    if (health->findings)
        findings_write_json(json, health->findings, NULL);
}

void rates_write_sample(JsonWriter *json, const void *content) {
    const Window *window = content;
    json_number(json, "time_s", window->end_s);
    json_open_array(json, "operators");
    for (size_t v = 0; v < window->topology.vertices.count; v++) {
        const Vertex *vertex = &window->topology.vertices.items[v];
        const Rates *rates = &window->rates[v];
        json_open_object(json, NULL);
        json_string(json, "id", vertex->id);
        json_string(json, "name", vertex->name);
        json_integer(json, "parallelism", vertex->parallelism);
        json_number(json, "in_rate", rates->in_per_s);
        json_number(json, "out_rate", rates->out_per_s);
        json_number(json, "true_rate_per_instance", rates->true_rate);
        json_number(json, "busy", rates->busy);
        json_number(json, "blocked", rates->blocked);
        json_number(json, "backlog", rates->backlog);
        json_number(json, "backlog_growth", rates->backlog_growth_per_s);
        json_number(json, "watermark_lag_s", watermark_lag_s(window, (uint32_t)v));
        json_number(json, "state_bytes", positive_or(rates->state.end.bytes, NAN));
        json_close_object(json);
    }
    json_close_array(json);
}

void rates_write_edges(JsonWriter *json, const Topology *topology) {
    json_open_array(json, "edges");
    for (size_t i = 0; !topology->is_guessed && i < topology->edges.count; i++) {
        json_open_object(json, NULL);
        json_string(json, "from", topology->vertices.items[topology->edges.items[i].from].id);
        json_string(json, "to", topology->vertices.items[topology->edges.items[i].to].id);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_rescale(JsonWriter *json, double time_s, const Topology *before,
                          const Topology *after) {
    bool is_open = false;
    for (size_t v = 0; v < MIN(before->vertices.count, after->vertices.count); v++) {
        const Vertex *old = &before->vertices.items[v], *now = &after->vertices.items[v];
        if (old->parallelism == now->parallelism || strcmp(old->id, now->id) != 0)
            continue;
        if (!is_open) {
            json_open_object(json, NULL);
            json_number(json, "time_s", time_s);
            json_open_array(json, "operators");
            is_open = true;
        }
        json_open_object(json, NULL);
        json_string(json, "name", now->name);
        json_integer(json, "from", old->parallelism);
        json_integer(json, "to", now->parallelism);
        json_close_object(json);
    }
    if (is_open) {
        json_close_array(json);
        json_close_object(json);
    }
}

void rates_write_rescales(JsonWriter *json, const Samples *samples) {
    const Topology *before = &(Topology){0};
    json_open_array(json, "rescales");
    for (size_t i = 0; i < samples->snapshots.count; i++) {
        const Snapshot *snapshot = &samples->snapshots.items[i];
        /* While it restarts, a job may show sizes at which it never runs. */
        if (snapshot->state != JOB_RUNNING || !snapshot->topology.vertices.count)
            continue;
        write_rescale(json, snapshot->time_s, before, &snapshot->topology);
        before = &snapshot->topology;
    }
    for (size_t i = 1; i < samples->windows.count; i++) {
        const Window *window = &samples->windows.items[i];
        write_rescale(json, window->end_s, &window[-1].topology, &window->topology);
    }
    json_close_array(json);
}

bool rates_write_json(JsonWriter *json, const Samples *samples) {
    Arena scratch = {0};
    const Snapshot *snapshots = samples->snapshots.items;
    size_t count = samples->snapshots.count, stride = samples->windows.count / MOST_SAMPLES + 1;
    double span_s = count ? snapshots[count - 1].time_s - snapshots[0].time_s : 0;
    Windows windows = measure_each_window(&scratch, samples, MAX(span_s / MOST_SAMPLES, 1), 0);
    for (size_t i = 0; i < samples->windows.count; i += stride)
        ARRAY_PUSH(&scratch, windows, samples->windows.items[i]);
    json_open_object(json, "rates");
    json_open_array(json, "samples");
    for (size_t i = 0; i < windows.count; i++)
        json_object(json, rates_write_sample, &windows.items[i]);
    json_close_array(json);
    rates_write_edges(json, windows.count ? &ARRAY_LAST(windows).topology : &(Topology){0});
    rates_write_rescales(json, samples);
    if (count) {
        json_open_object(json, "health");
        rates_write_health(json, &(JobHealth){.snapshot = &snapshots[count - 1]});
        json_close_object(json);
    }
    json_close_object(json);
    bool has_memory = !scratch.exhausted;
    arena_free(&scratch);
    return has_memory;
}
