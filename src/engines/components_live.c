#include "engines/components_live.h"

#include "base/clock.h"
#include "io/blob.h"
#include "io/json_writer.h"
#include "io/process.h"

#include <math.h>
#include <stdlib.h>

static const double READINGS_PER_REFRESH = 6, COMMAND_TIMEOUT_S = 1800;

const ComponentGraph *components_read(Connection *connection, const char *job_id, GraphReader *read,
                                      Error *error) {
    Rest *rest = rest_of(connection);
    JobMemory *memory = rest_memory(rest, job_id);
    ComponentGraph *earlier = memory ? memory->content : NULL;
    double now_s = clock_wall_s();
    if (earlier && earlier->outline.state == JOB_RUNNING && earlier->outline.is_whole &&
        fabs(now_s - memory->read_s) < earlier->outline.refresh_s / READINGS_PER_REFRESH) {
        earlier->outline.time_s = now_s;
        return earlier;
    }
    Arena arena = {0};
    ComponentGraph *graph = memory ? ARENA_NEW(&arena, ComponentGraph, 1) : NULL;
    if (!graph) {
        error_no_memory(error);
        return NULL;
    }
    graph->outline = snapshot_blank(now_s);
    graph->outline.job_id = memory->job_id;
    graph->outline.cluster_id = rest->cluster_id ? rest->cluster_id : connection->name;
    graph->outline.version = rest->version;
    if (!read(rest, job_id, earlier, &arena, graph, error) ||
        (arena.exhausted && !error_no_memory(error))) {
        arena_free(&arena);
        return NULL;
    }
    arena_free(&memory->arena);
    memory->arena = arena;
    memory->read_s = now_s;
    return memory->content = graph;
}

bool components_read_cluster(Connection *connection, ClusterStatus *cluster, Error *error) {
    (void)connection, (void)error;
    *cluster = snapshot_blank(0).cluster;
    return true;
}

bool components_read_settings(Connection *connection, const char *job_id, Arena *arena,
                              JobSettings *settings, Error *error) {
    (void)connection, (void)job_id, (void)arena, (void)settings, (void)error;
    return true;
}

bool components_read_failures(Connection *connection, const char *job_id, double after_ms,
                              unsigned most, JobFailures *failures, Error *error) {
    (void)job_id, (void)after_ms, (void)most, (void)failures;
    return error_set(error, "%s: does not tell of failures", connection->name);
}

Adoption components_adopt_settings(Arena *arena, const JobSettings *settings,
                                   const Topology *topology, bool is_autoscaling,
                                   ScalingOptions *options) {
    (void)arena, (void)settings, (void)topology, (void)is_autoscaling, (void)options;
    return (Adoption){0};
}

bool components_read_sizes(Connection *connection, const Snapshot *job, double *sizes) {
    (void)connection;
    for (size_t v = 0; v < job->topology.vertices.count; v++)
        sizes[v] = job->topology.vertices.items[v].parallelism;
    return job->is_whole;
}

static const Vertex *find_keyed(const Topology *topology) {
    for (size_t i = 0; i < topology->edges.count; i++)
        if (topology->edges.items[i].partitioning == PARTITIONING_HASH ||
            topology->edges.items[i].partitioning == PARTITIONING_SINGLE)
            return &topology->vertices.items[topology->edges.items[i].to];
    return NULL;
}

Clearance components_check(const Actuator *actuator, const Snapshot *job, RescaleCommand *command,
                           Error *error) {
    const Vertex *keyed = find_keyed(&job->topology);
    if (actuator->redeploys)
        return CLEARED;
    if (keyed && !actuator->may_lose_state) {
        error_set(error,
                  "\"%s\" takes its tuples by key, and a rescale loses what a bolt keeps in "
                  "memory; if all state is kept outside, give --allow-state-loss",
                  keyed->name);
        return REFUSED;
    }
    Arena scratch = {0};
    bool can_be_named =
        command(&scratch, job->job_id, job->job_name, &(Topology){0}, NULL, &(Texts){0}, error);
    arena_free(&scratch);
    return can_be_named ? CLEARED : REFUSED;
}

/* With 0 for each size that stays. NULL if all do, or memory runs out. */
static const uint32_t *changes_of(Arena *arena, const Topology *topology, const uint32_t *sizes) {
    uint32_t *changes = ARENA_NEW(arena, uint32_t, topology->vertices.count);
    bool has_any = false;
    for (size_t v = 0; changes && v < topology->vertices.count; v++) {
        changes[v] = sizes[v] == topology->vertices.items[v].parallelism ? 0 : sizes[v];
        has_any |= changes[v] != 0;
    }
    return has_any ? changes : NULL;
}

bool components_rescale(const Snapshot *job, const uint32_t *sizes, RescaleCommand *command,
                        Error *error) {
    Arena scratch = {0};
    Texts words = {0};
    const uint32_t *changes = changes_of(&scratch, &job->topology, sizes);
    bool ran =
        (changes || error_set(error, "a request cannot be withdrawn")) &&
        command(&scratch, job->job_id, job->job_name, &job->topology, changes, &words, error) &&
        ((ARRAY_PUSH(&scratch, words, NULL) && !scratch.exhausted) || error_no_memory(error)) &&
        process_run(words.items, NULL, COMMAND_TIMEOUT_S, error);
    arena_free(&scratch);
    return ran;
}

static void write_for_shell(FILE *file, const char *word) {
    bool is_plain = *word && !word[strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789"
                                                "ABCDEFGHIJKLMNOPQRSTUVWXYZ_-=:./")];
    fputs(is_plain ? "" : "'", file);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", file);
        else
            putc(*word, file);
    fputs(is_plain ? "" : "'", file);
}

static const char *keep_draft(Arena *arena, Draft *draft) {
    char *text = draft_close(draft);
    arena->exhausted |= !text;
    const char *kept = arena_copy(arena, slice_of(text ? text : ""));
    free(text);
    return kept;
}

Deployment components_deploy(Arena *arena, const Sizing *sizing, RescaleCommand *command) {
    const Window *window = sizing->plan.window;
    const uint32_t *changes = changes_of(arena, &window->topology, sizing->parallelism);
    Deployment deployment = {.summary = "To apply it:", .json = ""};
    Texts words = {0};
    Error trouble;
    Draft draft;
    if (changes && !command(arena, window->job_id, window->job_name, &window->topology, changes,
                            &words, &trouble)) {
        deployment.refusal = arena_copy(arena, slice_of(trouble.message));
    } else if (changes && draft_open(&draft)) {
        for (size_t i = 0; i < words.count; i++) {
            fputs(i ? " " : "", draft.file);
            write_for_shell(draft.file, words.items[i]);
        }
        deployment.patch = keep_draft(arena, &draft);
    }
    const Vertex *keyed = find_keyed(&window->topology);
    if (changes && keyed)
        warnings_add(arena, &deployment.notes,
                     "this loses any state that \"%s\" or another bolt keeps in memory",
                     keyed->name);
    if (draft_open(&draft)) {
        fputs("\"overrides\":null,\"task_managers\":null,\"patch\":null,", draft.file);
        json_string(&(JsonWriter){.file = draft.file}, "command", deployment.patch);
        deployment.json = keep_draft(arena, &draft);
    }
    return deployment;
}
