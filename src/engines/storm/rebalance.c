/* Changing the executors of a topology, with Storm's own client.
 *
 * The REST API has a route to rebalance, and its manual shows a body with the new sizes. Since
 * Storm 2.0 the server does not read that body: it would restart the topology as it is.
 */
#include "engines/storm/storm.h"
#include "io/process.h"

#include <errno.h>
#include <stdlib.h>

static const double LIST_TIMEOUT_S = 120;

static bool write_command(Arena *arena, const char *job_id, const char *job_name,
                          const Topology *topology, const uint32_t *sizes, Texts *words,
                          Error *error) {
    (void)job_id;
    if (*job_name == '-')
        return error_set(error, "storm rebalance cannot name a topology that starts with -");
    const char *const start[] = {"storm", "rebalance", job_name};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        ARRAY_PUSH(arena, *words, start[i]);
    for (size_t v = 0; v < topology->vertices.count; v++) {
        const char *name = topology->vertices.items[v].id;
        if (!sizes[v])
            continue;
        if (*name == '-' || strchr(name, '='))
            return error_set(error, "storm rebalance cannot name \"%s\"; give --exclude", name);
        ARRAY_PUSH(arena, *words, "-e");
        ARRAY_PUSH(arena, *words, arena_printf(arena, "%s=%u", name, sizes[v]));
    }
    return true;
}

static bool has_word(FILE *file, const char *word) {
    char *line = NULL;
    size_t size = 0, length = strlen(word);
    bool has = false;
    rewind(file);
    while (!has && getline(&line, &size, file) > 0)
        for (const char *at = line; !has && (at = strstr(at, word)); at++)
            has = (at == line || at[-1] == ' ') && strchr(" \r\n", at[length]);
    free(line);
    return has;
}

/* The client goes by name, to whichever cluster its own storm.yaml names. */
static Clearance clear_client(const Snapshot *job, Error *error) {
    FILE *listing = tmpfile();
    if (!listing) {
        error_system(error, "cannot keep the output of storm list", errno);
        return NOT_CLEARED;
    }
    Clearance clearance = CLEARED;
    if (!process_is_installed("storm")) {
        error_set(error, "Storm's REST API cannot change executors, so that takes its client; put "
                         "storm on the PATH, or give --exec COMMAND");
        clearance = REFUSED;
    } else if (!process_run((const char *const[]){"storm", "list", NULL}, listing, LIST_TIMEOUT_S,
                            error)) {
        clearance = NOT_CLEARED;
    } else if (!*job->job_id || !has_word(listing, job->job_id)) {
        error_set(error,
                  "storm list does not show %s, so the client would rebalance on another "
                  "cluster; set nimbus.seeds in its storm.yaml",
                  job->job_id);
        clearance = REFUSED;
    }
    fclose(listing);
    return clearance;
}

static Clearance check(const Actuator *actuator, Connection *connection, const Snapshot *job,
                       Error *error) {
    (void)connection;
    Clearance clearance = components_check(actuator, job, write_command, error);
    return clearance == CLEARED && !actuator->redeploys ? clear_client(job, error) : clearance;
}

static bool rescale(const Actuator *actuator, Connection *connection, const Snapshot *job,
                    const uint32_t *sizes, const Entry *entry, Error *error) {
    (void)actuator, (void)connection, (void)entry;
    return components_rescale(job, sizes, write_command, error);
}

const Actuator storm_actuator = {
    .check = check, .read_sizes = components_read_sizes, .rescale = rescale};

Deployment storm_deploy(Arena *arena, const Samples *samples, const Sizing *sizing,
                        uint32_t worker_slots) {
    (void)samples, (void)worker_slots;
    Deployment deployment = components_deploy(arena, sizing, write_command);
    if (sizing->slots > sizing->present_slots)
        warnings_add(arena, &deployment.notes,
                     "new executors share the present workers' cores, whose load Storm does not "
                     "tell; if the bolts compute, that takes %u cores, so add workers with -n",
                     sizing->cores);
    return deployment;
}
