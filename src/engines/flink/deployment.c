#include "engines/flink/deployment.h"

#include "base/units.h"
#include "engines/flink/memory.h"
#include "engines/flink/settings.h"

enum {
    ID_DIGITS = 32,
    ENTRY_BYTES = ID_DIGITS + sizeof ",:4294967295"
};

typedef struct {
    const char *overrides;  /* NULL: there is no patch */
    uint32_t task_managers; /* 0: not known */
    bool is_standalone;     /* the operator starts the TaskManagers; in native mode Flink does */
    bool upgrades_from_last_state; /* rather than from a savepoint */
    MemoryAdvice memory;
} OperatorPatch;

/* NULL unless all ids are Flink's. Every vertex is listed: the operator may derive the default
 * parallelism from the TaskManagers. */
static const char *overrides_text(Arena *arena, const Topology *topology,
                                  const uint32_t *parallelism) {
    char *text = ARENA_NEW(arena, char, topology->vertices.count *ENTRY_BYTES), *end = text;
    for (size_t v = 0; text && v < topology->vertices.count; v++) {
        const char *id = topology->vertices.items[v].id;
        if (strspn(id, "0123456789abcdef") != ID_DIGITS || id[ID_DIGITS])
            return NULL;
        end += snprintf(end, ENTRY_BYTES, "%s%s:%u", v ? "," : "", id, parallelism[v]);
    }
    return end > text ? text : NULL;
}

static uint32_t task_managers_for(uint32_t slots, uint32_t each) {
    return each ? slots / each + (slots % each != 0) : 0;
}

/* None of these texts needs escaping. */
static const char *json_text(Arena *arena, const char *text) {
    return text ? arena_printf(arena, "\"%s\"", text) : "null";
}

/* Members of an object in a patch, each after a line break or a comma. */
typedef struct {
    const char *yaml, *json;
} PatchMembers;

static PatchMembers memory_settings(Arena *arena, const MemoryAdvice *memory) {
    PatchMembers members = {"", ""};
    for (Slice rest = slice_of(memory->changes ? memory->conf : ""); rest.length;) {
        const char *key = arena_copy(arena, slice_take_until(&rest, ": "));
        const char *value = arena_copy(arena, slice_take_until(&rest, "\n"));
        members = (PatchMembers){arena_printf(arena, "%s\n    %s: %s", members.yaml, key, value),
                                 arena_printf(arena, "%s,\"%s\":\"%s\"", members.json, key, value)};
    }
    return members;
}

/* The operator takes the size of the process from the pod's memory. */
static PatchMembers task_manager_spec(Arena *arena, const OperatorPatch *patch) {
    PatchMembers spec = {"", ""};
    double mib = worker_memory_bytes(&patch->memory.memory) / (1 << 20);
    if (patch->is_standalone && patch->task_managers)
        spec = (PatchMembers){arena_printf(arena, "\n    replicas: %u", patch->task_managers),
                              arena_printf(arena, ",\"replicas\":%u", patch->task_managers)};
    if (patch->memory.changes && patch->memory.has_whole)
        spec = (PatchMembers){
            arena_printf(arena, "%s\n    resource:\n      memory: %.0fm", spec.yaml, mib),
            arena_printf(arena, "%s,\"resource\":{\"memory\":\"%.0fm\"}", spec.json, mib)};
    return !*spec.json
               ? spec
               : (PatchMembers){arena_printf(arena, "\n  taskManager:%s", spec.yaml),
                                arena_printf(arena, ",\"taskManager\":{%s}", spec.json + 1)};
}

/* Any patch may redeploy the job, and by default that drops its state, so each names an upgrade
 * mode. A change of the replicas always redeploys. */
static void write_patch(Arena *arena, const OperatorPatch *patch, Deployment *deployment) {
    const char *mode = patch->upgrades_from_last_state ? "last-state" : "savepoint", *json = "null";
    const char *count =
        patch->task_managers ? arena_printf(arena, "%u", patch->task_managers) : "null";
    if (patch->overrides) {
        PatchMembers memory = memory_settings(arena, &patch->memory);
        PatchMembers workers = task_manager_spec(arena, patch);
        deployment->patch = arena_printf(
            arena,
            "spec:\n  job:\n    upgradeMode: %s\n  flinkConfiguration:\n    " OVERRIDES_KEY
            ": \"%s\"%s%s",
            mode, patch->overrides, memory.yaml, workers.yaml);
        json = arena_printf(
            arena,
            "{\"spec\":{\"job\":{\"upgradeMode\":\"%s\"},\"flinkConfiguration\":{\"" OVERRIDES_KEY
            "\":\"%s\"%s}%s}}",
            mode, patch->overrides, memory.json, workers.json);
    }
    deployment->json = arena_printf(arena, "\"overrides\":%s,\"task_managers\":%s,\"patch\":%s",
                                    json_text(arena, patch->overrides), count, json);
}

/* 0 unless all TaskManagers can have the same number. */
static uint32_t slots_per_worker(const ClusterStatus *cluster) {
    double each = cluster->slots / cluster->workers;
    return each >= 1 && each <= UINT32_MAX && each == floor(each) ? (uint32_t)each : 0;
}

const char *flink_resize_patch(Arena *arena, const Snapshot *job, const uint32_t *parallelism,
                               bool is_standalone, Error *error) {
    const char *overrides = overrides_text(arena, &job->topology, parallelism);
    uint32_t replicas = task_managers_for(topology_slots(arena, &job->topology, parallelism),
                                          slots_per_worker(&job->cluster));
    if (overrides && (replicas || !is_standalone))
        return arena_printf(
            arena, "{\"spec\":{\"flinkConfiguration\":{\"" OVERRIDES_KEY "\":\"%s\"}%s}}",
            overrides,
            task_manager_spec(arena,
                              &(OperatorPatch){overrides, replicas, .is_standalone = is_standalone})
                .json);
    error_set(error, overrides ? "the TaskManagers do not all have the same number of slots"
                               : "the job's vertices have no ids");
    return NULL;
}

bool flink_ignores_overrides(const Snapshot *job) {
    return job->version && slice_starts_with(slice_of(job->version), "2.");
}

/* The operator refuses an upgrade mode that the job is not set up for. */
static void heed_settings(Arena *arena, const Samples *samples, OperatorPatch *patch,
                          Warnings *notes) {
    const JobSettings *settings = &samples->settings;
    const Snapshot *last = &ARRAY_LAST(samples->snapshots);
    bool takes_savepoints = job_setting(settings, SETTING_SAVEPOINTS);
    patch->is_standalone = job_setting(settings, SETTING_STANDALONE);
    patch->upgrades_from_last_state = !takes_savepoints && last->checkpoint_period_s > 0 &&
                                      job_setting(settings, SETTING_HIGH_AVAILABILITY);
    if (!takes_savepoints && !patch->upgrades_from_last_state)
        warnings_add(arena, notes,
                     "the operator takes the patch only if the job has folders for checkpoints and "
                     "savepoints, so that its state is kept");
    if (flink_has_autoscaler(settings))
        warnings_add(arena, notes,
                     "the operator's autoscaler would overwrite these overrides; set "
                     "job.autoscaler.enabled: false");
    else if (flink_may_hide_autoscaler(settings))
        warnings_add(arena, notes,
                     "Flink is not told the FlinkDeployment's job.autoscaler settings; if that "
                     "autoscaler is enabled, it overwrites these overrides");
    if (flink_ignores_overrides(last))
        warnings_add(arena, notes,
                     "Flink %s may ignore overrides when it starts a job (FLINK-38770); "
                     "weir autoscale --resource restores them after a deployment",
                     last->version);
}

Deployment flink_deploy(Arena *arena, const Samples *samples, const Sizing *sizing,
                        uint32_t worker_slots) {
    const Window *window = sizing->plan.window;
    uint32_t each = worker_slots ? worker_slots : slots_per_worker(&window->cluster);
    OperatorPatch patch = {overrides_text(arena, &window->topology, sizing->parallelism),
                           .task_managers = task_managers_for(sizing->slots, each)};
    patch.memory =
        flink_advise_memory(arena, window, sizing->parallelism, sizing->cache_bytes, worker_slots);
    Deployment deployment = {.memory = patch.memory.changes ? patch.memory.conf : NULL};
    if (patch.memory.doubt)
        warnings_add(arena, &deployment.notes, "%s", patch.memory.doubt);
    if (!samples || !patch.overrides)
        deployment.refusal = "--patch is for a Flink job, whose vertices have ids";
    else if (window->topology.is_guessed)
        deployment.refusal = "a patch must respect the job's forward edges and bounds, which "
                             "metrics do not tell; give --topology";
    if (window->topology.is_guessed || sizing->has_caveat)
        patch.overrides = NULL;
    if (samples && samples->snapshots.count)
        heed_settings(arena, samples, &patch, &deployment.notes);
    if (patch.is_standalone && !each)
        deployment.lack = "the patch lacks the number of TaskManagers; give --task-manager-slots";
    deployment.summary = arena_printf(
        arena,
        "It takes %u slot%s%s. Below is a patch for the Kubernetes operator; --patch prints it "
        "alone.",
        sizing->slots, plural(sizing->slots),
        patch.task_managers ? arena_printf(arena, ", which is %u TaskManager%s of %u",
                                           patch.task_managers, plural(patch.task_managers), each)
                            : " (--task-manager-slots gives the TaskManagers)");
    write_patch(arena, &patch, &deployment);
    return deployment;
}

/* Only a query that was read from a plan of the REST API has them. */
static const char *query_overrides(Arena *arena, const Query *query) {
    Topology chains = {0};
    IdArray parallelism = {0};
    for (const QueryOperator *op = query->operators; op < query->operators + query->count; op++) {
        if (op->logic.scales_with && op->logic.starts_chain) {
            ARRAY_PUSH(arena, chains.vertices, (Vertex){.id = op->logic.scales_with});
            ARRAY_PUSH(arena, parallelism, op->parallelism);
        }
    }
    return arena->exhausted ? NULL : overrides_text(arena, &chains, parallelism.items);
}

/* Whether the job's default can give every operator its parallelism. Where they differed before,
 * the code sets its own, and a default would not change those. */
static bool default_serves(const Query *query, const uint32_t *given) {
    bool is_uniform = true;
    for (uint32_t i = 0; i < query->count; i++) {
        const QueryOperator *op = &query->operators[i];
        if (op->logic.scales_with && strcmp(op->logic.scales_with, SCALES_WITH_ALL) == 0)
            return true;
        is_uniform &= op->parallelism == query->operators[0].parallelism && given[i] == given[0];
    }
    return is_uniform;
}

Deployment flink_deploy_query(Arena *arena, const Query *query, const uint32_t *given,
                              uint32_t worker_slots) {
    OperatorPatch patch = {query_overrides(arena, query),
                           .task_managers = task_managers_for(query_slots(query), worker_slots)};
    Deployment deployment = {0};
    if (patch.overrides)
        deployment.setting = arena_printf(arena, OVERRIDES_KEY ": %s", patch.overrides);
    else if (default_serves(query, given))
        deployment.setting = arena_printf(arena, "parallelism.default: %u", query_slots(query));
    if (!patch.overrides)
        deployment.refusal = "--patch is for a plan of the REST API, whose vertices have ids";
    deployment.summary = deployment.setting ? "In Flink's configuration:"
                                            : "With parallelism.default: 1, in the job's code:";
    for (uint32_t i = 0; !deployment.setting && i < query->count; i++)
        if (query->operators[i].parallelism > 1 || given[i] > 1)
            ARRAY_PUSH(arena, deployment.code,
                       arena_printf(arena, ".setParallelism(%u) // %s",
                                    query->operators[i].parallelism, query->operators[i].name));
    write_patch(arena, &patch, &deployment);
    deployment.json = arena_printf(arena, "\"flink_setting\":%s,%s",
                                   json_text(arena, deployment.setting), deployment.json);
    return deployment;
}
