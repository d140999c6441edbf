#include "formats/recording_writer.h"

#include "formats/recording_health.h"

const char *const shipping_names[PARTITIONING_COUNT] = {NULL,        "forward", "spread", "keyed",
                                                        "broadcast", "custom",  "single"};

const char *recording_version_key(const char *engine) {
    return !engine || strcmp(engine, "Flink") == 0 ? "flink_version" : "engine_version";
}

static void write_numbers(JsonWriter *json, const char *key, const double *numbers, size_t count) {
    json_open_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_number(json, NULL, numbers[i]);
    json_close_array(json);
}

/* `counters` is NULL if they are not whole. */
static void write_operator(JsonWriter *json, const Snapshot *snapshot, size_t v,
                           const Counters *counters, bool with_chain) {
    const Vertex *vertex = &snapshot->topology.vertices.items[v];
    const FlowEdge *inputs = vertex_inputs(&snapshot->topology, vertex);
    json_open_object(json, NULL);
    json_string(json, "id", vertex->id);
    json_string(json, "name", vertex->name);
    json_integer(json, "parallelism", vertex->parallelism);
    json_integer(json, "max_parallelism", vertex->max_parallelism);
    json_integer(json, "partitions", vertex->partitions);
    json_integer(json, "slot_group", vertex->slot_group);
    json_number(json, "period_s", vertex->period_s);
    json_boolean(json, "finished", vertex->has_finished);
    if (vertex->places) {
        json_open_array(json, "places");
        for (uint32_t i = 0; i < vertex->parallelism; i++)
            json_string(json, NULL, vertex->places[i]);
        json_close_array(json);
    }
    json_open_array(json, "inputs");
    for (uint32_t i = 0; i < vertex->input_count; i++) {
        json_open_object(json, NULL);
        json_integer(json, "from", inputs[i].from);
        json_string(json, "shipping", shipping_names[inputs[i].partitioning]);
        if (snapshot->edge_shares)
            json_number(json, "share", snapshot->edge_shares[vertex->first_input + i]);
        json_close_object(json);
    }
    json_close_array(json);
    const Strain *strain = snapshot->strains ? &snapshot->strains[v] : NULL;
    if (strain && strain->errors + strain->throttle_s + strain->stall_s > 0) {
        json_number(json, "send_errors", strain->errors);
        json_number(json, "throttle_s", strain->throttle_s);
        json_number(json, "stall_s", strain->stall_s);
    }
    if (strain && strain->counts_callbacks)
        json_number(json, "callbacks_per_s", strain->callbacks_per_s);
    if (strain && strain->counts_sunk)
        json_number(json, "sunk", strain->sunk);
    if (strain && strain->watermark_ms != 0)
        json_integer(json, "watermark_ms", (int64_t)MIN(strain->watermark_ms, 9e18));
    recording_write_operator_health(json, snapshot, v, with_chain);
    const Intake *intake = &snapshot->intakes[v];
    if (vertex_is_source(vertex))
        write_numbers(json, "intake", (double[]){intake->records, intake->backlog, intake->age_s},
                      3);
    json_open_array(json, "instances");
    for (const Counters *one = counters; one && one < counters + vertex->parallelism; one++)
        write_numbers(json, NULL,
                      (double[]){one->records_in, one->records_out, one->busy_s, one->idle_s,
                                 one->blocked_s, one->bytes_out},
                      6);
    json_close_array(json);
    json_close_object(json);
}

static void write_snapshot(FILE *file, const Snapshot *snapshot, bool with_chains) {
    JsonWriter json = {.file = file};
    json_open_object(&json, NULL);
    json_number(&json, "time_s", snapshot->time_s);
    json_string(&json, "job_id", snapshot->job_id);
    json_string(&json, "job", snapshot->job_name);
    json_string(&json, "cluster", snapshot->cluster_id);
    json_string(&json, recording_version_key(snapshot->vocabulary->engine), snapshot->version);
    if (snapshot->sample_rate > 0)
        json_number(&json, "sample_rate", snapshot->sample_rate);
    if (snapshot->refresh_s > 0)
        json_number(&json, "refresh_s", snapshot->refresh_s);
    if (snapshot->counts_waits_twice)
        json_boolean(&json, "counts_waits_twice", true);
    if (snapshot->failed_s > 0)
        json_number(&json, "failed_s", snapshot->failed_s);
    json_string(&json, "state", job_state_names[snapshot->state]);
    json_boolean(&json, "whole", snapshot->is_whole);
    json_integer(&json, "run", snapshot->run);
    json_number(&json, "checkpoint_period_s", snapshot->checkpoint_period_s);
    json_number(&json, "slots", snapshot->cluster.slots);
    json_number(&json, "free_slots", snapshot->cluster.free_slots);
    json_number(&json, "cpu_s", snapshot->cluster.cpu_s);
    json_number(&json, "cores", snapshot->cluster.cores);
    json_number(&json, "workers", snapshot->cluster.workers);
    json_number(&json, "gc", snapshot->cluster.gc);
    json_open_object(&json, "checkpoints");
    json_number(&json, "completed", snapshot->checkpoints.completed);
    json_number(&json, "failed", snapshot->checkpoints.failed);
    json_number(&json, "failed_in_a_row", snapshot->checkpoints.failed_in_a_row);
    json_number(&json, "latest_s", snapshot->checkpoints.latest_s);
    json_boolean(&json, "own_fault", snapshot->checkpoints.is_own_fault);
    json_close_object(&json);
    recording_write_health(&json, snapshot);
    json_open_array(&json, "operators");
    size_t first = 0;
    for (size_t v = 0; v < snapshot->topology.vertices.count; v++) {
        write_operator(&json, snapshot, v,
                       snapshot->is_whole ? snapshot->counters.items + first : NULL, with_chains);
        first += snapshot->topology.vertices.items[v].parallelism;
    }
    json_close_array(&json);
    json_close_object(&json);
    putc('\n', file);
}

bool recording_write_snapshot(FILE *file, const void *snapshot, Error *error) {
    (void)error;
    write_snapshot(file, snapshot, true);
    return true;
}

bool recording_write_sequel(FILE *file, const void *snapshot, Error *error) {
    (void)error;
    write_snapshot(file, snapshot, false);
    return true;
}

bool recording_write_beginning(FILE *file, const void *context, Error *error) {
    const RecordingBeginning *beginning = context;
    JsonWriter json = {.file = file};
    json_open_object(&json, NULL);
    json_integer(&json, "weir_recording", 1);
    json_string(&json, "engine", beginning->snapshot->vocabulary->engine);
    json_open_object(&json, "settings");
    for (size_t i = 0; i < beginning->settings.count; i++) {
        const JobSetting *one = &beginning->settings.items[i];
        if (one->is_recorded && job_setting(&beginning->settings, one->key) == one->value)
            json_string(&json, one->key, one->value);
    }
    json_close_object(&json);
    json_close_object(&json);
    putc('\n', file);
    return recording_write_snapshot(file, beginning->snapshot, error);
}
