#include "engines/flink/checkpoints.h"

#include "engines/flink/failures.h"

#include <math.h>

static const double CLOCK_SKEW_S = 60, OVERDUE_PERIODS = 2;

/* A restart or a rescale also aborts the checkpoint that is under way, which says nothing of the
 * next. */
static bool is_real_failure(const JsonNode *checkpoint) {
    static const char *const causes[] = {
        "expired",    "Asynchronous task checkpoint", "Checkpoint was declined.",
        "IO-problem", "Failure to finalize",          "Trigger checkpoint failure"};
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (strstr(node_text(checkpoint, "failure_message"), causes[i]))
            return !node_is_true(checkpoint, "is_savepoint");
    return false;
}

/* Counts the listed failures after that checkpoint, and returns the latest or NULL. */
static const JsonNode *count_failures(const JsonNode *answer, double after_id, double *count) {
    const JsonNode *latest = node_member(node_member(answer, "latest"), "failed");
    if (!is_real_failure(latest) || node_number(latest, "id") <= after_id)
        latest = NULL;
    FOR_EACH_CHILD(listed, node_member(answer, "history")) {
        if (!is_real_failure(listed) || node_number(listed, "id") <= after_id)
            continue;
        ++*count;
        if (!latest || node_number(listed, "id") > node_number(latest, "id"))
            latest = listed;
    }
    *count = MAX(*count, latest != NULL);
    return latest;
}

/* One that could not even be started is counted, but not listed. It shows only as a long time in
 * which the job ran, and none completed or is under way. */
static bool is_overdue(const JsonNode *counts, const JsonNode *completed,
                       const Snapshot *snapshot) {
    double quiet_s = snapshot->time_s - node_number(completed, "latest_ack_timestamp") / 1000;
    quiet_s = fmin(quiet_s - CLOCK_SKEW_S, snapshot_youngest_s(snapshot));
    return node_number(counts, "failed") > 0 && node_number(counts, "in_progress") == 0 &&
           quiet_s > OVERDUE_PERIODS * snapshot->checkpoint_period_s;
}

void flink_set_checkpoint_settings(const JsonNode *answer, Snapshot *snapshot) {
    const char *backend = node_text(answer, "state_backend");
    bool has_store = strstr(backend, "RocksDB") || strstr(backend, "ForSt");
    snapshot->checkpoints.timeout_s = fmax(node_number(answer, "timeout"), 0) / 1000;
    snapshot->checkpoints.is_unaligned = node_is_true(answer, "unaligned_checkpoints");
    for (size_t i = 0; i < snapshot->topology.edges.count; i++) {
        const FlowEdge *link = &snapshot->topology.edges.items[i];
        snapshot->strains[link->to].state.is_in_store |=
            has_store && link->partitioning == PARTITIONING_HASH;
    }
}

Checkpoints flink_checkpoints(Arena *arena, const JsonNode *answer, const Snapshot *snapshot) {
    const JsonNode *counts = node_member(answer, "counts"), *latest = node_member(answer, "latest");
    const JsonNode *completed = node_member(latest, "completed");
    Checkpoints checkpoints = {
        .completed = fmax(node_number(counts, "completed"), 0),
        .failed = fmax(node_number(counts, "failed"), 0),
        .latest_s = fmax(node_number(completed, "end_to_end_duration"), 0) / 1000,
        .age_s = fmax(snapshot->time_s - node_number(completed, "latest_ack_timestamp") / 1000, 0),
        .timeout_s = snapshot->checkpoints.timeout_s,
        .is_unaligned = snapshot->checkpoints.is_unaligned};
    const JsonNode *failure =
        count_failures(answer, node_number(completed, "id"), &checkpoints.failed_in_a_row);
    if (!failure && is_overdue(counts, completed, snapshot))
        checkpoints.failed_in_a_row = 1;
    else if (!failure)
        failure = count_failures(answer, 0, &(double){0});
    if (failure)
        checkpoints.failure = flink_root_cause(arena, node_text(failure, "failure_message"));
    checkpoints.is_own_fault = answer && !strstr(node_text(failure, "failure_message"), "expired");
    return checkpoints;
}

/* The count of those completed would not do: it includes savepoints, from which a running job does
 * not recover. */
bool flink_can_restore(const JsonNode *answer) {
    const JsonNode *latest = node_member(answer, "latest");
    return !isnan(node_number(node_member(latest, "completed"), "id")) ||
           !isnan(node_number(node_member(latest, "restored"), "id"));
}
