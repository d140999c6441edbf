#include "engines/flink/actuator.h"

#include "engines/flink/checkpoints.h"
#include "engines/flink/settings.h"
#include "io/blob.h"

#include <stdlib.h>
#include <strings.h>

static Clearance refuse(Error *error, const char *why) {
    error_set(error, "%s", why);
    return REFUSED;
}

static Clearance clear_configuration(FlinkRest *rest, Arena *scratch, const char *id,
                                     const Actuator *actuator, Error *error) {
    JobSettings settings = {0};
    if (!flink_read_settings(&rest->connection, id, scratch, &settings, error))
        return NOT_CLEARED;
    const char *mode = job_setting(&settings, "scheduler-mode");
    if (!actuator->may_compete && flink_has_autoscaler(&settings))
        return refuse(error, "Flink's own autoscaler controls the job; set job.autoscaler.enabled: "
                             "false, or give --allow-other-autoscaler");
    if (!actuator->may_compete && flink_may_hide_autoscaler(&settings))
        return refuse(error,
                      "the Kubernetes operator runs the job, and does not tell Flink whether "
                      "its own autoscaler does too; give --resource flinkdeployment/NAME, or "
                      "--allow-other-autoscaler if job.autoscaler.enabled is off there");
    if (!actuator->redeploys && mode && strcasecmp(mode, "reactive") == 0)
        return refuse(error,
                      "in reactive mode a job takes all slots, and cannot be given a "
                      "parallelism; replace scheduler-mode by jobmanager.scheduler: adaptive");
    return CLEARED;
}

/* What the scheduler was last told, by anyone. It is NULL unless the result is CLEARED; REFUSED
 * means that the job has no such scheduler. */
static Clearance read_requirements(FlinkRest *rest, Arena *arena, const char *job_id,
                                   const JsonNode **requirements, Error *error) {
    Slice answer = {"", 0};
    HttpRequest request = {.url = arena_printf(arena, "/jobs/%s/resource-requirements", job_id)};
    bool is_answered = flink_send(rest, arena, request, &answer, error);
    *requirements = is_answered ? json_tree_parse(arena, answer) : NULL;
    if (*requirements)
        return CLEARED;
    if (is_answered)
        error_set(error, "%s%s: the answer is not JSON, or was cut off", rest->connection.name,
                  request.url);
    else if (slice_find(answer, "does not support changing the parallelism") ||
             slice_find(answer, "Not found: /"))
        return refuse(error, "the job cannot be rescaled in place; run it on Flink 1.18 or later "
                             "with jobmanager.scheduler: adaptive, or give --exec COMMAND");
    return NOT_CLEARED;
}

Clearance flink_scales_in_place(Connection *connection, const Snapshot *job, Error *error) {
    Arena scratch = {0};
    Clearance clearance = read_requirements(flink_rest(connection), &scratch, job->job_id,
                                            &(const JsonNode *){0}, error);
    arena_free(&scratch);
    return clearance;
}

static Clearance clear_state(FlinkRest *rest, Arena *scratch, const Snapshot *job, Error *error) {
    if (job->checkpoint_period_s == 0)
        return refuse(error, "the job takes no checkpoints, so a rescale would lose its state; set "
                             "execution.checkpointing.interval, or give --allow-state-loss");
    const JsonNode *answer = flink_get(rest, scratch, error, "/jobs/%s/checkpoints", job->job_id);
    if (flink_can_restore(answer))
        return CLEARED;
    if (answer)
        error_set(error, "no checkpoint has completed yet, so a rescale would lose the job's "
                         "state; if they fail, weir explain says why and what to set; or see "
                         "--allow-state-loss");
    return NOT_CLEARED;
}

/* It may be the first half of someone's stop and restart. */
static Clearance clear_savepoints(FlinkRest *rest, Arena *scratch, const char *id, Error *error) {
    const JsonNode *answer = flink_get(rest, scratch, error, "/jobs/%s/checkpoints", id);
    FOR_EACH_CHILD(listed, node_member(answer, "history")) {
        if (node_is_true(listed, "is_savepoint") &&
            strcmp(node_text(listed, "status"), "IN_PROGRESS") == 0) {
            error_set(error, "someone is taking a savepoint");
            return NOT_CLEARED;
        }
    }
    return answer || rest->connection.withholds ? CLEARED : NOT_CLEARED;
}

static Clearance check(const Actuator *actuator, Connection *connection, const Snapshot *job,
                       Error *error) {
    FlinkRest *rest = flink_rest(connection);
    Arena scratch = {0};
    Clearance clearance = CLEARED;
    if (job->is_batch)
        clearance = refuse(error, "it is a batch job");
    if (clearance == CLEARED && !actuator->redeploys)
        clearance = flink_scales_in_place(connection, job, error);
    if (clearance == CLEARED)
        clearance = clear_configuration(rest, &scratch, job->job_id, actuator, error);
    if (clearance == CLEARED && !actuator->redeploys && !actuator->may_lose_state)
        clearance = clear_state(rest, &scratch, job, error);
    if (clearance == CLEARED)
        clearance = clear_savepoints(rest, &scratch, job->job_id, error);
    arena_free(&scratch);
    return clearance;
}

static double bound_of(const JsonNode *requirements, const char *vertex_id, const char *bound) {
    return node_number(node_member(node_member(requirements, vertex_id), "parallelism"), bound);
}

/* Without that scheduler, a job has what was asked for. */
static bool read_sizes(Connection *connection, const Snapshot *job, double *sizes) {
    Arena scratch = {0};
    const JsonNode *requirements;
    Clearance clearance = read_requirements(flink_rest(connection), &scratch, job->job_id,
                                            &requirements, &(Error){0});
    for (size_t v = 0; v < job->topology.vertices.count; v++) {
        const Vertex *vertex = &job->topology.vertices.items[v];
        sizes[v] =
            requirements ? bound_of(requirements, vertex->id, "upperBound") : vertex->parallelism;
    }
    arena_free(&scratch);
    return clearance == CLEARED || (clearance == REFUSED && job->is_whole);
}

/* Flink wants every vertex. A lower bound is never raised: the job would fail if slots are short.
 */
static bool write_requirements(FILE *file, const JsonNode *present, const Topology *topology,
                               const uint32_t *parallelism, Error *error) {
    for (size_t v = 0; v < topology->vertices.count; v++) {
        const char *id = topology->vertices.items[v].id;
        double lower = bound_of(present, id, "lowerBound"),
               upper = bound_of(present, id, "upperBound");
        if (isnan(lower + upper) || id[strspn(id, "0123456789abcdef")])
            return error_set(error, "Flink lists no resource requirements for \"%s\"",
                             topology->vertices.items[v].name);
        upper = parallelism[v] ? parallelism[v] : upper;
        fprintf(file, "%c\"%s\":{\"parallelism\":{\"lowerBound\":%.0f,\"upperBound\":%.0f}}",
                v ? ',' : '{', id, parallelism[v] ? MIN(lower, upper) : lower, upper);
    }
    return putc('}', file) != EOF || error_no_memory(error);
}

static bool rescale(const Actuator *actuator, Connection *connection, const Snapshot *job,
                    const uint32_t *parallelism, const Entry *entry, Error *error) {
    (void)actuator;
    (void)entry;
    FlinkRest *rest = flink_rest(connection);
    Arena scratch = {0};
    Draft draft;
    if (!draft_open(&draft))
        return error_no_memory(error);
    const char *path = arena_printf(&scratch, "/jobs/%s/resource-requirements", job->job_id);
    const JsonNode *present;
    bool sent = read_requirements(rest, &scratch, job->job_id, &present, error) == CLEARED &&
                write_requirements(draft.file, present, &job->topology, parallelism, error);
    char *body = draft_close(&draft);
    sent = sent && (body || error_no_memory(error)) &&
           flink_send(rest, &scratch, (HttpRequest){"PUT", path, slice_of(body), NULL}, &(Slice){0},
                      error);
    free(body);
    arena_free(&scratch);
    return sent;
}

const Actuator flink_actuator = {.check = check, .read_sizes = read_sizes, .rescale = rescale};
