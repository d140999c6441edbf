#include "service/autoscale.h"

#include "service/steps.h"

#include <stdlib.h>
#include <xxhash.h>

static const double CLOCK_SKEW_S = 60;

/* Takes over the job's own settings, and tells at once what would keep it from being rescaled. */
static bool configure(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot,
                      const JobSettings *settings, Error *error) {
    const Autoscaler *autoscaler = state->autoscaler;
    const Actuator *actuator = autoscaler->actuator;
    ScalingOptions options = *autoscaler->options;
    Adoption adoption = autoscaler->engine->adopt_settings(&job->arena, settings,
                                                           &snapshot->topology, true, &options);
    if (job->arena.exhausted)
        return error_no_memory(error);
    if (!advisor_set_rules(&job->advisor, &options, error) ||
        (adoption.remark &&
         !advisor_remark(&job->advisor, snapshot, "wait", error, "%s", adoption.remark)) ||
        (state->is_lone && !goal_check(&state->general.rules.goal, &snapshot->topology, error)))
        return false;
    job->is_configured = true;
    state->is_lone = false;
    Error trouble;
    error_set(&trouble, "%s", adoption.refusal ? adoption.refusal : "it is a batch job");
    job->is_refused =
        snapshot->is_batch ||
        (actuator && (adoption.refusal ||
                      actuator->check(actuator, state->connection, snapshot, &trouble) == REFUSED));
    if (job->is_refused && state->connection->job_id)
        return error_set(error, "%s/jobs/%s: %s", state->connection->name, job->id,
                         trouble.message);
    return !job->is_refused ||
           advisor_remark(&job->advisor, snapshot, "refused", error, "%s", trouble.message);
}

static uint64_t digest_of(const JobSettings *settings) {
    uint64_t digest = 0;
    for (size_t i = 0; i < settings->count; i++) {
        const JobSetting *setting = &settings->items[i];
        digest += XXH3_64bits_withSeed(setting->value, strlen(setting->value),
                                       XXH3_64bits(setting->key, strlen(setting->key)));
    }
    return digest;
}

/* They are read before each decision: a proxy may hide them for a while, and a new deployment can
 * keep the job's id. Advice can do without them. */
static bool heed_settings(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot,
                          Arena *scratch, Error *error) {
    const Collector *collector = state->connection->collector;
    const Actuator *actuator = state->autoscaler->actuator;
    JobSettings settings = {0};
    Error trouble;
    job->lacks_settings =
        !collector->read_settings(state->connection, job->id, scratch, &settings, &trouble) ||
        (actuator && actuator->add_settings &&
         !actuator->add_settings(actuator, scratch, &settings, &trouble));
    if (job->is_configured && (job->lacks_settings || digest_of(&settings) == job->settings_digest))
        return true;
    if (job->lacks_settings) {
        if (!advisor_remark(&job->advisor, snapshot, "wait", error,
                            "the job's own settings were not read: %s", trouble.message))
            return false;
        if (!state->connection->withholds)
            return true;
    }
    job->settings_digest = digest_of(&settings);
    return configure(state, job, snapshot, &settings, error);
}

static bool manage(AutoscalerState *state, ManagedJob *job, Arena *scratch, Error *error) {
    Snapshot snapshot;
    Error trouble;
    if (!state->connection->collector->snapshot(state->connection, job->id, scratch, &snapshot,
                                                &trouble)) {
        Snapshot now = job_now(state, job);
        return advisor_remark(&job->advisor, &now, "wait", error, "%s", trouble.message);
    }
    snapshot.cluster = cluster_with(state->cluster, &snapshot);
    if (snapshot.cluster.free_slots < 0)
        snapshot.cluster.free_slots = 0;
    bool is_running = snapshot.state == JOB_RUNNING && snapshot.topology.vertices.count;
    if ((!job->is_configured && is_running &&
         !heed_settings(state, job, &snapshot, scratch, error)) ||
        !step_supervise(state, job, &snapshot, scratch, error))
        return false;
    if (!job->is_configured && is_running)
        return true;
    if (!step_restore(state, job, &snapshot, scratch, error) ||
        !step_start(state, job, &snapshot, scratch, error))
        return false;
    if (job->step.to.count)
        return step_follow(state, job, &snapshot, error);
    Window *window = NULL;
    if (snapshot.is_batch || !advisor_measure(&job->advisor, &snapshot, scratch, &window, error))
        return snapshot.is_batch;
    Decision decision;
    Entry entry;
    return !window || (heed_settings(state, job, &snapshot, scratch, error) &&
                       advisor_decide(&job->advisor, window, scratch, &decision, &entry, error) &&
                       (!verdict_acts(decision.verdict) ||
                        step_take(state, job, &snapshot, &decision, &entry, scratch, error)));
}

static ManagedJob *find_managed(const AutoscalerState *state, const char *id) {
    for (size_t i = 0; i < state->jobs.count; i++)
        if (strcmp(state->jobs.items[i]->id, id) == 0)
            return state->jobs.items[i];
    return NULL;
}

static const ListedJob *find_listed(const ListedJobs *listed, const char *id) {
    for (size_t i = 0; i < listed->count; i++)
        if (strcmp(listed->items[i].id, id) == 0)
            return &listed->items[i];
    return NULL;
}

static bool is_wanted(const AutoscalerState *state, const ListedJob *job) {
    return !job_state_is_final(job->state) && connection_picks(state->connection, job);
}

static void drop(AutoscalerState *state, size_t index) {
    ManagedJob *job = state->jobs.items[index];
    advisor_free(&job->advisor);
    arena_free(&job->arena);
    free(job);
    state->jobs.items[index] = state->jobs.items[--state->jobs.count];
}

/* A deployment, or the user's command, submits the job anew under another id. Only a lone job of
 * its name that began since is taken for it. */
static const ListedJob *find_successor(const AutoscalerState *state, const ManagedJob *job,
                                       const ListedJobs *listed) {
    const ListedJob *successor = NULL;
    if (!job_name_is_its_own(state->autoscaler->engine->vocabulary, job->name) &&
        !job_is_being_redeployed(state, job))
        return NULL;
    for (size_t i = 0; i < listed->count; i++) {
        const ListedJob *other = &listed->items[i];
        if (job_state_is_final(other->state) || strcmp(other->name, job->name) != 0 ||
            other->start_s < job->listed_s - CLOCK_SKEW_S || find_managed(state, other->id))
            continue;
        if (successor)
            return NULL;
        successor = other;
    }
    return successor;
}

/* What was learned stays. A step in place went with the old job. */
static bool follow_successor(AutoscalerState *state, ManagedJob *job, const ListedJob *successor,
                             Error *error) {
    const char *old_id = job->id;
    job->id = arena_copy(&job->arena, slice_of(successor->id));
    job->listed_s = autoscaler_now_s(state);
    if (state->connection->job_id)
        state->connection->job_id = job->id;
    if (job_is_being_redeployed(state, job))
        return true;
    if (!others_rescale_by_deploying(state))
        control_forget_sizes(&job->control);
    step_let_go(job);
    job->is_configured = false;
    Snapshot now = job_now(state, job);
    return advisor_remark(&job->advisor, &now, "wait", error,
                          "following the job from %s to its new id, %s", old_id, job->id);
}

/* Sets `*is_gone` if the job is no longer to be watched. */
static bool track(AutoscalerState *state, ManagedJob *job, const ListedJobs *listed, bool *is_gone,
                  Error *error) {
    const ListedJob *found = find_listed(listed, job->id);
    Snapshot now = job_now(state, job);
    if (found && !job_state_is_final(found->state)) {
        if (found->start_s > job->start_s && !others_rescale_by_deploying(state))
            control_forget_sizes(&job->control);
        job->start_s = found->start_s;
        job->listed_s = now.time_s;
        return true;
    }
    const ListedJob *successor = find_successor(state, job, listed);
    if (successor)
        return follow_successor(state, job, successor, error);
    if (job_is_being_redeployed(state, job) && now.time_s < job->step.give_up_s)
        return true;
    /* After a restart, a cluster takes a while to recover its jobs. */
    if (!found && state->connection->job_id)
        return true;
    *is_gone = true;
    state->is_done |= state->connection->job_id != NULL;
    bool is_lost = others_rescale_by_deploying(state) && (job->failures || job->step.to.count);
    bool has_failed = is_lost || (found && found->state == JOB_FAILED);
    const char *how = is_lost      ? "ended, and the command has not started it again"
                      : has_failed ? "failed"
                      : found      ? "ended"
                                   : "left the cluster";
    return advisor_remark(&job->advisor, &now, "ended", error, "the job has %s", how) &&
           (!has_failed || !state->is_done ||
            error_set(error, "%s/jobs/%s: the job has %s", state->connection->name, job->id, how));
}

static bool add_job(AutoscalerState *state, const ListedJob *listed, Error *error) {
    const Autoscaler *autoscaler = state->autoscaler;
    ManagedJob *job = calloc(1, sizeof *job);
    if (!job || !ARRAY_PUSH(&state->arena, state->jobs, job)) {
        free(job);
        return error_no_memory(error);
    }
    job->id = arena_copy(&job->arena, slice_of(listed->id));
    job->name = arena_copy(&job->arena, slice_of(listed->name));
    job->advisor.log = &autoscaler->log;
    job->start_s = listed->start_s;
    Snapshot now = job_now(state, job);
    job->listed_s = now.time_s;
    return advisor_set_rules(&job->advisor, autoscaler->options, error) &&
           advisor_remark(&job->advisor, &now, "wait", error, "measuring, to %s",
                          autoscaler->actuator ? "rescale" : "advise");
}

static bool update_jobs(AutoscalerState *state, const ListedJobs *listed, Error *error) {
    for (size_t i = state->jobs.count; i-- > 0;) {
        bool is_gone = false;
        if (!track(state, state->jobs.items[i], listed, &is_gone, error))
            return false;
        if (is_gone)
            drop(state, i);
    }
    for (size_t i = 0; !state->is_done && i < listed->count; i++) {
        const ListedJob *found = &listed->items[i];
        if (is_wanted(state, found) && !find_managed(state, found->id) &&
            !add_job(state, found, error))
            return false;
    }
    return true;
}

static bool run_round(AutoscalerState *state, Error *error) {
    Arena scratch = {0};
    Connection *connection = state->connection;
    ListedJobs listed = {0};
    Error trouble;
    Snapshot now = snapshot_blank(autoscaler_now_s(state));
    bool answered = connection->collector->list_jobs(connection, &scratch, &listed, &trouble) &&
                    connection->collector->read_cluster(connection, &state->cluster, &trouble);
    bool went = answered
                    ? update_jobs(state, &listed, error)
                    : advisor_remark(&state->general, &now, "wait", error, "%s", trouble.message);
    arena_free(&scratch);
    if (!answered || !went || state->is_done)
        return went;
    if (!state->jobs.count)
        return advisor_remark(&state->general, &now, "wait", error, "no job is running");
    state->general.last_told = 0;
    for (size_t i = 0; i < state->jobs.count; i++)
        if (state->jobs.items[i]->step.to.count)
            state->cluster.free_slots -= state->jobs.items[i]->step.more_slots;
    for (size_t i = 0; went && !state->is_done && i < state->jobs.count; i++) {
        went = manage(state, state->jobs.items[i], &scratch, error);
        arena_free(&scratch);
    }
    return went;
}

static bool start(AutoscalerState *state, Arena *scratch, Error *error) {
    Connection *connection = state->connection;
    const char *wanted = connection_wanted(connection);
    ListedJobs listed = {0};
    if (!connection->collector->list_jobs(connection, scratch, &listed, error))
        return false;
    if (wanted && find_listed(&listed, wanted))
        connection->job_id = wanted;
    size_t picked = 0;
    for (size_t i = 0; i < listed.count; i++)
        picked += is_wanted(state, &listed.items[i]);
    state->is_lone = picked == 1;
    connection->is_polled = true;
    return picked || !wanted ||
           error_set(error, "%s: runs no job \"%s\"", connection->name, wanted);
}

bool autoscale_live(const Autoscaler *autoscaler, const char *url, const ReadOptions *options,
                    Error *error) {
    const Collector *collector = autoscaler->engine->collector;
    AutoscalerState state = {.autoscaler = autoscaler, .general.log = &autoscaler->log};
    if (!advisor_set_rules(&state.general, autoscaler->options, error) ||
        !(state.connection = collector->open(url, options, NULL, error)))
        return false;
    bool ran = start(&state, &state.arena, error);
    Pace pace = pace_start(autoscaler->clock, state.general.rules.interval_s,
                           autoscaler->duration_s, autoscaler->stop);
    while (ran && (ran = run_round(&state, error)) && !state.is_done && pace_wait(&pace))
        continue;
    while (state.jobs.count)
        drop(&state, 0);
    arena_free(&state.arena);
    collector->close(state.connection);
    return ran;
}
