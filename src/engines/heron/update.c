/* Changing the instances of a topology with `heron update`. The Tracker only reads. */
#include "engines/heron/heron.h"
#include "io/process.h"

/* What the command takes as a component's name. */
static bool is_plain(const char *name) {
    return *name && *name != '-' &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-")];
}

/* Metrics files do not tell which topology they are of. */
static bool write_command(Arena *arena, const char *job_id, const char *job_name,
                          const Topology *topology, const uint32_t *sizes, Texts *words,
                          Error *error) {
    (void)job_name;
    const char *parts[HERON_ID_PARTS];
    bool is_named = heron_split_id(arena, slice_of(job_id), parts);
    for (size_t i = 0; *job_id && i < HERON_ID_PARTS; i++)
        if (!is_named || *parts[i] == '-')
            return error_set(error, "heron update cannot name the topology %s", job_id);
    const char *const start[] = {"heron", "update",
                                 is_named
                                     ? arena_printf(arena, "%s/%s/%s", parts[HERON_CLUSTER],
                                                    parts[HERON_ROLE], parts[HERON_ENVIRONMENT])
                                     : "CLUSTER/ROLE/ENV",
                                 is_named ? parts[HERON_NAME] : "TOPOLOGY"};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        ARRAY_PUSH(arena, *words, start[i]);
    for (size_t v = 0; v < topology->vertices.count; v++) {
        const char *name = topology->vertices.items[v].id;
        if (sizes[v] && !is_plain(name))
            return error_set(error, "heron update cannot name \"%s\"; give --exclude", name);
        if (sizes[v])
            ARRAY_PUSH(arena, *words,
                       arena_printf(arena, "--component-parallelism=%s:%u", name, sizes[v]));
    }
    return true;
}

static Clearance check(const Actuator *actuator, Connection *connection, const Snapshot *job,
                       Error *error) {
    (void)connection;
    Clearance clearance = components_check(actuator, job, write_command, error);
    if (clearance != CLEARED || actuator->redeploys || process_is_installed("heron"))
        return clearance;
    error_set(error,
              "a rescale takes Heron's client; put heron on the PATH, or give --exec COMMAND");
    return REFUSED;
}

static bool rescale(const Actuator *actuator, Connection *connection, const Snapshot *job,
                    const uint32_t *sizes, const Entry *entry, Error *error) {
    (void)actuator, (void)connection, (void)entry;
    return components_rescale(job, sizes, write_command, error);
}

const Actuator heron_actuator = {
    .check = check, .read_sizes = components_read_sizes, .rescale = rescale};

Deployment heron_deploy(Arena *arena, const Samples *samples, const Sizing *sizing,
                        uint32_t worker_slots) {
    (void)samples, (void)worker_slots;
    return components_deploy(arena, sizing, write_command);
}
