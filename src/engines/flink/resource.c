#include "engines/flink/resource.h"

#include "base/secrets.h"
#include "engines/flink/actuator.h"
#include "engines/flink/deployment.h"
#include "engines/flink/settings.h"
#include "io/process.h"

#include <stdlib.h>
#include <strings.h>

enum {
    MOST_KEY_PARTS = 8
};

typedef ARRAY(JsonNode) JsonNodes;

typedef struct {
    const JsonNode *root, *spec, *status;
    JsonNode configuration; /* an object of texts, with whole keys */
} Resource;

/* Returns KIND/NAME. */
static const char *without_namespace(const char *name) {
    const char *slash = strchr(name, '/');
    return slash && strchr(slash + 1, '/') ? slash + 1 : name;
}

static bool is_well_named(const char *name) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyz0123456789-.";
    const char *kind = without_namespace(name), *slash = strchr(kind, '/');
    size_t length = slash ? (size_t)(slash - kind) + 1 : 0;
    return slash && slash[1] && !slash[1 + strspn(slash + 1, allowed)] &&
           (kind == name || (kind > name + 1 && name[strspn(name, allowed)] == '/')) &&
           (strncasecmp(kind, "flinkdeployment/", length) == 0 ||
            strncasecmp(kind, "flinksessionjob/", length) == 0);
}

/* Without a patch, it gets the resource. There is no --request-timeout: in a pod, that flag keeps
 * kubectl from using the service account. */
static bool kubectl(Arena *arena, const char *name, const char *patch, bool is_dry, Slice *output,
                    Error *error) {
    const char *own = without_namespace(name);
    const char *arguments[9] = {"kubectl", patch ? "patch" : "get", own, "--output=json"};
    size_t count = 4;
    if (own > name)
        arguments[count++] = arena_printf(arena, "--namespace=%.*s", (int)(own - name - 1), name);
    if (patch) {
        arguments[count++] = "--type=merge";
        arguments[count++] = arena_printf(arena, "--patch=%s", patch);
    }
    if (is_dry)
        arguments[count++] = "--dry-run=server";
    if (arena->exhausted)
        return error_no_memory(error);
    Error cause;
    return process_read_all(arena, arguments, output, NULL, &cause) ||
           error_set(error, "%s: %s", name, cause.message);
}

static const char *scalar_text(Arena *arena, const JsonNode *node) {
    return node->kind == NODE_STRING    ? node->text
           : node->kind == NODE_NUMBER  ? arena_printf(arena, "%.15g", node->number)
           : node->kind == NODE_BOOLEAN ? (node->number != 0 ? "true" : "false")
                                        : "";
}

/* Newer operators also take nested keys, and lists. */
/* NOLINTNEXTLINE(misc-no-recursion): to MOST_KEY_PARTS */
static void flatten(Arena *arena, const JsonNode *object, const char *prefix, int parts,
                    JsonNodes *flat) {
    if (!object || object->kind != NODE_OBJECT || parts == MOST_KEY_PARTS)
        return;
    FOR_EACH_CHILD(member, object) {
        const char *key = arena_printf(arena, "%s%s%s", prefix, parts ? "." : "", member->key);
        const char *text = scalar_text(arena, member);
        FOR_EACH_CHILD(item, member->kind == NODE_ARRAY ? member : NULL)
        text = arena_printf(arena, "%s%s%s", text, *text ? ";" : "", scalar_text(arena, item));
        if (member->kind == NODE_OBJECT)
            flatten(arena, member, key, parts + 1, flat);
        else
            ARRAY_PUSH(arena, *flat, (JsonNode){NODE_STRING, .key = key, .text = text});
    }
}

static bool read_resource(Arena *arena, const char *name, Resource *resource, Error *error) {
    Slice text;
    *resource = (Resource){0};
    if (!kubectl(arena, name, NULL, false, &text, error))
        return false;
    resource->root = json_tree_parse(arena, text);
    resource->spec = node_member(resource->root, "spec");
    resource->status = node_member(resource->root, "status");
    JsonNodes flat = {0};
    flatten(arena, node_member(resource->spec, "flinkConfiguration"), "", 0, &flat);
    resource->configuration = (JsonNode){NODE_OBJECT, (uint32_t)flat.count, .children = flat.items};
    if (arena->exhausted)
        return error_no_memory(error);
    return node_member(resource->spec, "job") ||
           error_set(error, "%s has no job; for a session cluster, name the FlinkSessionJob", name);
}

/* The list is "ID:N,ID:N", or a map in YAML. 0 if it lacks the vertex. */
static uint32_t declared_size(const Resource *resource, const Vertex *vertex) {
    const char *overrides = "";
    FOR_EACH_CHILD(setting, &resource->configuration)
    overrides = strcmp(setting->key, OVERRIDES_KEY) == 0 ? setting->text : overrides;
    const char *at = strstr(overrides, vertex->id);
    if (!at)
        return 0;
    at += strlen(vertex->id);
    unsigned long size = strtoul(at + strspn(at, "'\": "), NULL, 10);
    return size <= UINT32_MAX ? (uint32_t)size : 0;
}

/* Its status lags behind a new deployment, so only another name is final. */
static Clearance clear_identity(Arena *scratch, const char *name, const Resource *resource,
                                const Snapshot *job, Error *error) {
    const JsonNode *seen = node_member(resource->status, "jobStatus");
    const char *seen_name = secrets_masked(scratch, slice_of(node_text(seen, "jobName")));
    if (strcmp(node_text(seen, "jobId"), job->job_id) == 0)
        return CLEARED;
    bool is_another = *seen_name && strcmp(seen_name, job->job_name) != 0 &&
                      strcmp(node_text(seen, "state"), "RUNNING") == 0;
    error_set(error, is_another ? "%s runs another job" : "%s does not show this job's id yet",
              name);
    return is_another ? REFUSED : NOT_CLEARED;
}

static Clearance clear_resource(const Actuator *actuator, const Resource *resource,
                                const JobSettings *settings, Error *error) {
    const char *name = actuator->resource, *mode = job_setting(settings, "scheduler-mode");
    const JsonNode *job = node_member(resource->spec, "job");
    const char *upgrade = node_text(job, "upgradeMode");
    const char *state = node_text(node_member(resource->status, "reconciliationStatus"), "state");
    /* The operator's own defaults may turn it on, and nothing shows those. */
    if (!actuator->may_compete &&
        (flink_has_autoscaler(settings) || !job_setting(settings, "job.autoscaler.enabled"))) {
        error_set(error,
                  "the operator's autoscaler may control the job; set job.autoscaler.enabled: "
                  "\"false\" in %s, or give --allow-other-autoscaler",
                  name);
    } else if (!actuator->may_lose_state && (!*upgrade || strcmp(upgrade, "stateless") == 0)) {
        error_set(error,
                  "the operator may redeploy the job without its state; set job.upgradeMode in %s "
                  "to savepoint or last-state, or give --allow-state-loss",
                  name);
    } else if (mode && strcasecmp(mode, "reactive") == 0) {
        error_set(error, "in reactive mode a job takes all slots, whatever %s says", name);
    } else if (strcmp(state, "DEPLOYED") != 0 ||
               strcmp(node_text(job, "state"), "suspended") == 0 ||
               node_number(resource->status, "observedGeneration") <
                   node_number(node_member(resource->root, "metadata"), "generation")) {
        error_set(error, "the operator has not yet carried out the last change of %s", name);
        return NOT_CLEARED;
    } else {
        return CLEARED;
    }
    return REFUSED;
}

static Clearance clear_job(const Actuator *actuator, Connection *connection, const Snapshot *job,
                           Error *error) {
    Clearance in_place = flink_scales_in_place(connection, job, error);
    if (in_place == REFUSED && flink_ignores_overrides(job))
        error_set(error,
                  "Flink %s ignores the overrides when it starts a job, so it can be rescaled only "
                  "in place; set jobmanager.scheduler: adaptive",
                  job->version);
    if (in_place == NOT_CLEARED || (in_place == REFUSED && flink_ignores_overrides(job)))
        return in_place;
    Actuator direct = {.redeploys = in_place == REFUSED,
                       .may_lose_state = actuator->may_lose_state,
                       .may_compete = true};
    return flink_actuator.check(&direct, connection, job, error);
}

static Clearance check(const Actuator *actuator, Connection *connection, const Snapshot *job,
                       Error *error) {
    Arena scratch = {0};
    Resource resource;
    JobSettings settings = {0};
    Clearance clearance = NOT_CLEARED;
    if (flink_read_settings(connection, job->job_id, &scratch, &settings, error) &&
        read_resource(&scratch, actuator->resource, &resource, error))
        clearance = clear_identity(&scratch, actuator->resource, &resource, job, error);
    if (clearance == CLEARED) {
        flink_keep_settings(&scratch, &resource.configuration, &settings);
        clearance = clear_resource(actuator, &resource, &settings, error);
    }
    arena_free(&scratch);
    return clearance == CLEARED ? clear_job(actuator, connection, job, error) : clearance;
}

static bool add_settings(const Actuator *actuator, Arena *arena, JobSettings *settings,
                         Error *error) {
    Resource resource;
    if (!read_resource(arena, actuator->resource, &resource, error))
        return false;
    flink_keep_settings(arena, &resource.configuration, settings);
    return !arena->exhausted || error_no_memory(error);
}

static bool read_ignored_sizes(const Actuator *actuator, const Snapshot *job, uint32_t *sizes) {
    if (!flink_ignores_overrides(job))
        return true;
    Arena scratch = {0};
    Resource resource;
    bool is_read = read_resource(&scratch, actuator->resource, &resource, &(Error){0});
    for (size_t v = 0; is_read && v < job->topology.vertices.count; v++)
        sizes[v] = declared_size(&resource, &job->topology.vertices.items[v]);
    arena_free(&scratch);
    return is_read;
}

/* Sets `*is_news` to whether the resource asked for other sizes. If not, it is left as it is. */
static bool declare(Arena *arena, const char *name, const Snapshot *job, const uint32_t *sizes,
                    bool *is_news, Error *error) {
    const Topology *topology = &job->topology;
    uint32_t *all = ARENA_NEW(arena, uint32_t, topology->vertices.count);
    Resource resource;
    if (!all)
        return error_no_memory(error);
    if (!read_resource(arena, name, &resource, error))
        return false;
    for (size_t v = 0; v < topology->vertices.count; v++) {
        uint32_t declared = declared_size(&resource, &topology->vertices.items[v]);
        all[v] = sizes[v]   ? sizes[v]
                 : declared ? declared
                            : topology->vertices.items[v].parallelism;
        *is_news |= sizes[v] && sizes[v] != declared;
    }
    if (!*is_news)
        return true;
    bool is_standalone = strcmp(node_text(resource.spec, "mode"), "standalone") == 0;
    const char *patch = flink_resize_patch(arena, job, all, is_standalone, error);
    return patch && kubectl(arena, name, patch, false, &(Slice){0}, error);
}

/* The operator acts only on a change. So weir itself gives a job what its resource has already. */
static bool rescale(const Actuator *actuator, Connection *connection, const Snapshot *job,
                    const uint32_t *sizes, const Entry *entry, Error *error) {
    Arena scratch = {0};
    bool is_news = false;
    bool is_declared = declare(&scratch, actuator->resource, job, sizes, &is_news, error);
    arena_free(&scratch);
    return is_declared &&
           (is_news || flink_actuator.rescale(actuator, connection, job, sizes, entry, error));
}

bool flink_use_resource(Actuator *actuator, const char *name, Error *error) {
    if (!is_well_named(name))
        return error_usage(error,
                           "--resource takes [NAMESPACE/]flinkdeployment/NAME or "
                           "[NAMESPACE/]flinksessionjob/NAME, not \"%s\"",
                           name);
    actuator->check = check;
    actuator->rescale = rescale;
    actuator->add_settings = add_settings;
    actuator->read_ignored_sizes = read_ignored_sizes;
    actuator->redeploys = true;
    actuator->resource = name;
    /* A lack of rights should not show only when the job is overloaded. */
    Arena scratch = {0};
    bool may_patch = read_resource(&scratch, name, &(Resource){0}, error) &&
                     kubectl(&scratch, name, "{}", true, &(Slice){0}, error);
    arena_free(&scratch);
    return may_patch;
}
