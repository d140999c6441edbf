#include "service/steps.h"

#include "analysis/scaling/first_size.h"
#include "base/units.h"

#include <math.h>

/* An engine may wait for a cooldown, for slots, and for up to three checkpoints. */
static const double STEP_TIMEOUT_S = 300, STEP_TIMEOUT_CHECKPOINTS = 3;
static const double LONGEST_BACK_OFF_S = 3600, PROBATION_S = 600;
/* A deployment that is older may have been given its size on purpose. */
static const double NEW_DEPLOYMENT_S = 1800, RESTORE_PAUSE_S = 10;

enum {
    FAILURES_THAT_UNDO_A_STEP = 3
};

static bool carry_out(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot,
                      const Entry *entry, const uint32_t *asked, Error *error) {
    const Actuator *actuator = state->autoscaler->actuator;
    control_expect(&job->control, &job->arena, asked, snapshot->topology.vertices.count,
                   autoscaler_now_s(state));
    if (actuator->redeploys)
        control_forget_sizes(&job->control);
    if (!actuator->rescale(actuator, state->connection, snapshot, asked, entry, error))
        return false;
    control_confirm(&job->control);
    return true;
}

/* With 0 for a vertex that is excluded. False if the sizes cannot be had for now. */
static bool read_sizes(AutoscalerState *state, const ManagedJob *job, const Snapshot *snapshot,
                       Arena *scratch, IdArray *sizes) {
    size_t count = snapshot->topology.vertices.count;
    double *asked = ARENA_NEW(scratch, double, count),
           *excluded =
               vertex_values(scratch, &job->advisor.rules.goal.excluded, &snapshot->topology);
    if (scratch->exhausted ||
        !state->autoscaler->actuator->read_sizes(state->connection, snapshot, asked))
        return false;
    for (size_t v = 0; v < count; v++)
        ARRAY_PUSH(scratch, *sizes,
                   excluded[v] == 0 && asked[v] >= 1 && asked[v] <= UINT32_MAX ? (uint32_t)asked[v]
                                                                               : 0);
    return !scratch->exhausted && sizes->count;
}

static bool read_failures(AutoscalerState *state, const ManagedJob *job, double after_ms,
                          unsigned most, JobFailures *failures) {
    return state->connection->collector->read_failures(state->connection, job->id, after_ms, most,
                                                       failures, &(Error){0});
}

/* Sets `*is_known` to whether it could look. */
static bool look_for_others(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot,
                            Arena *scratch, bool *is_known, Error *error) {
    IdArray sizes = {0};
    *is_known = job_is_being_redeployed(state, job);
    if (*is_known || !(*is_known = read_sizes(state, job, snapshot, scratch, &sizes)) ||
        !control_observe(&job->control, &job->arena, &sizes, snapshot->time_s))
        return !job->arena.exhausted || error_no_memory(error);
    step_let_go(job);
    return advisor_remark(&job->advisor, snapshot, "wait", error,
                          "someone else has rescaled the job, so weir undoes nothing, and only "
                          "advises for the next %s",
                          seconds_text(job->control.yields_until_s - snapshot->time_s).text);
}

static void begin_step(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot,
                       const uint32_t *to, const uint32_t *asked, double asked_s) {
    PendingStep *step = &job->step;
    const Topology *topology = &snapshot->topology;
    step->from.count = step->to.count = step->undo.count = 0;
    for (size_t v = 0; v < topology->vertices.count; v++) {
        ARRAY_PUSH(&job->arena, step->undo, asked[v] ? topology->vertices.items[v].parallelism : 0);
        ARRAY_PUSH(&job->arena, step->from, topology->vertices.items[v].parallelism);
        ARRAY_PUSH(&job->arena, step->to, to[v]);
    }
    step->asked_s = asked_s;
    step->give_up_s = autoscaler_now_s(state) + STEP_TIMEOUT_S +
                      STEP_TIMEOUT_CHECKPOINTS * snapshot->checkpoint_period_s;
    step->more_slots = fmax((double)topology_slots(&job->arena, topology, to) -
                                topology_slots(&job->arena, topology, NULL),
                            0);
    state->cluster.free_slots -= step->more_slots;
}

static bool back_off(const AutoscalerState *state, ManagedJob *job, const char *why, Error *error) {
    double pause_s = ldexp(job->advisor.rules.interval_s, (int)MIN(job->failures, 20));
    pause_s = MIN(pause_s, LONGEST_BACK_OFF_S);
    job->failures++;
    job->retry_s = autoscaler_now_s(state) + pause_s;
    Snapshot now = job_now(state, job);
    return advisor_remark(&job->advisor, &now, "failed", error, "%s; no new try for %s", why,
                          seconds_text(pause_s).text);
}

static bool may_step(const AutoscalerState *state, const ManagedJob *job, const Snapshot *snapshot,
                     Error *why_not) {
    const Actuator *actuator = state->autoscaler->actuator;
    History *history = state->autoscaler->log.history;
    if (job->lacks_settings)
        return error_set(why_not,
                         "the job's own settings cannot be read, and may forbid a rescale");
    if (history && !history_claim(history, job->id, job->start_s))
        return error_set(why_not, "another weir on this machine rescales the job");
    return actuator->check(actuator, state->connection, snapshot, why_not) == CLEARED;
}

bool step_take(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot,
               const Decision *decision, Entry *entry, Arena *scratch, Error *error) {
    const Actuator *actuator = state->autoscaler->actuator;
    if (!actuator || job->is_refused || control_yields(&job->control, snapshot->time_s))
        return advisor_advise(&job->advisor, decision, entry, error);
    double asked_s = autoscaler_now_s(state);
    if (asked_s < job->retry_s)
        return true;
    Error trouble;
    if (!may_step(state, job, snapshot, &trouble))
        return advisor_remark(&job->advisor, snapshot, "refused", error, "%s", trouble.message);
    uint32_t *asked = ARENA_NEW(scratch, uint32_t, snapshot->topology.vertices.count);
    if (!asked)
        return error_no_memory(error);
    for (size_t v = 0; v < snapshot->topology.vertices.count; v++)
        asked[v] = decision->plan.operators[v].why == WHY_EXCLUDED ? 0 : decision->to[v];
    JobFailures earlier;
    bool goes_back = verdict_rolls_back(decision->verdict), is_known;
    bool can_supervise = !goes_back && read_failures(state, job, 0, 1, &earlier);
    /* Two that began together decide at the same moment, so this look comes last. */
    if (!look_for_others(state, job, snapshot, scratch, &is_known, error))
        return false;
    if (!is_known || control_yields(&job->control, snapshot->time_s))
        return true;
    if (!advisor_announce(&job->advisor, goes_back, entry, error))
        return false;
    if (!carry_out(state, job, snapshot, entry, asked, &trouble))
        return back_off(state, job, trouble.message, error);
    job->restored_start_s = job->start_s;
    job->is_put_back = false;
    job->probation_from_ms = can_supervise ? earlier.latest_ms : 0;
    job->probation_until_s = can_supervise ? autoscaler_now_s(state) + PROBATION_S : 0;
    controller_applied(&job->advisor.controller, decision);
    begin_step(state, job, snapshot, decision->to, asked, asked_s);
    return (!job->arena.exhausted || error_no_memory(error)) &&
           (!goes_back || advisor_keep_curves(&job->advisor, snapshot, error));
}

/* Of a step that no window led to. */
static Entry unmeasured_entry(Arena *scratch, const Snapshot *snapshot, const uint32_t *to,
                              const char *reason, const char *each_reason) {
    Entry entry = {.time_s = snapshot->time_s,
                   .job_id = snapshot->job_id,
                   .job_name = snapshot->job_name,
                   .reason = reason,
                   .target_per_s = NAN};
    for (size_t v = 0; v < snapshot->topology.vertices.count; v++) {
        const Vertex *vertex = &snapshot->topology.vertices.items[v];
        ARRAY_PUSH(scratch, entry.operators,
                   (EntryOperator){vertex->id, vertex->name, vertex->parallelism, to[v], NAN, NAN,
                                   NAN, each_reason});
    }
    return entry;
}

static bool resize(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot, Entry *entry,
                   const uint32_t *to, const uint32_t *asked, Error *error) {
    Error trouble;
    if (!advisor_announce(&job->advisor, false, entry, error))
        return false;
    if (!carry_out(state, job, snapshot, entry, asked, &trouble))
        return back_off(state, job, trouble.message, error);
    begin_step(state, job, snapshot, to, asked, snapshot->time_s);
    return !job->arena.exhausted || error_no_memory(error);
}

static bool may_restore(const AutoscalerState *state, const ManagedJob *job,
                        const Snapshot *snapshot) {
    const Actuator *actuator = state->autoscaler->actuator;
    return actuator && actuator->read_ignored_sizes && !job->is_refused &&
           job->restored_start_s != job->start_s && snapshot->time_s >= job->restore_s &&
           snapshot->time_s - job->start_s < NEW_DEPLOYMENT_S && snapshot->state == JOB_RUNNING &&
           snapshot->is_whole && !control_yields(&job->control, snapshot->time_s) &&
           !quiet_covers(&job->advisor.rules.quiet, snapshot->time_s);
}

bool step_restore(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot, Arena *scratch,
                  Error *error) {
    if (!may_restore(state, job, snapshot))
        return true;
    const Actuator *actuator = state->autoscaler->actuator;
    const Topology *topology = &snapshot->topology;
    uint32_t *asked = ARENA_NEW(scratch, uint32_t, topology->vertices.count),
             *to = ARENA_NEW(scratch, uint32_t, topology->vertices.count);
    if (!asked || !to)
        return error_no_memory(error);
    bool is_first_look = job->restore_s <= job->start_s;
    job->restore_s = snapshot->time_s + RESTORE_PAUSE_S;
    if (!actuator->read_ignored_sizes(actuator, snapshot, asked))
        return true;
    for (size_t v = 0; v < topology->vertices.count; v++)
        to[v] = asked[v] ? asked[v] : topology->vertices.items[v].parallelism;
    Entry entry = unmeasured_entry(
        scratch, snapshot, to, "the job was deployed without the size that its resource asks for",
        "as in the resource");
    if (scratch->exhausted)
        return error_no_memory(error);
    Error trouble;
    bool has_size = topology_has_parallelism(topology, to, topology->vertices.count);
    if (!has_size && !may_step(state, job, snapshot, &trouble))
        return !is_first_look ||
               advisor_remark(&job->advisor, snapshot, "wait", error,
                              "the job cannot be given its resource's size yet: %s",
                              trouble.message);
    job->restored_start_s = job->start_s;
    return has_size || resize(state, job, snapshot, &entry, to, asked, error);
}

static bool is_new(const AutoscalerState *state, const ManagedJob *job, const Snapshot *snapshot,
                   Arena *scratch) {
    History *history = state->autoscaler->log.history;
    HistoryPage page = {0};
    return snapshot->time_s - job->start_s < NEW_DEPLOYMENT_S && !job->advisor.controller.count &&
           (!history || (history_read_samples(history, job->name, 1, scratch, &page, &(Error){0}) &&
                         !page.samples.count));
}

bool step_start(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot, Arena *scratch,
                Error *error) {
    const Autoscaler *autoscaler = state->autoscaler;
    const Topology *topology = &snapshot->topology;
    size_t count = topology->vertices.count;
    if (!autoscaler->predicted.count || job->is_past_start || job->step.to.count ||
        snapshot->state != JOB_RUNNING || !snapshot->is_whole || snapshot->is_batch)
        return true;
    uint32_t *to = first_size(scratch, &autoscaler->predicted, &job->advisor.rules.goal, topology);
    uint32_t *asked = ARENA_NEW(scratch, uint32_t, count);
    if (!to || !asked)
        return error_no_memory(error);
    job->is_past_start =
        !is_new(state, job, snapshot, scratch) || topology_has_parallelism(topology, to, count);
    if (job->is_past_start || quiet_covers(&job->advisor.rules.quiet, snapshot->time_s))
        return true;
    Entry entry = unmeasured_entry(scratch, snapshot, to, "a new job starts at its predicted size",
                                   "as the cost model predicts");
    double more_slots =
        (double)topology_slots(scratch, topology, to) - topology_slots(scratch, topology, NULL);
    if (scratch->exhausted)
        return error_no_memory(error);
    if (!autoscaler->actuator || job->is_refused || more_slots > snapshot->cluster.free_slots ||
        control_yields(&job->control, snapshot->time_s)) {
        job->is_past_start = true;
        return advisor_advise(&job->advisor, NULL, &entry, error);
    }
    Error trouble;
    if (!may_step(state, job, snapshot, &trouble))
        return advisor_remark(&job->advisor, snapshot, "wait", error,
                              "the job cannot be given its predicted size yet: %s",
                              trouble.message);
    job->is_past_start = true;
    for (size_t v = 0; v < count; v++)
        asked[v] = to[v] == topology->vertices.items[v].parallelism ? 0 : to[v];
    return resize(state, job, snapshot, &entry, to, asked, error);
}

void step_let_go(ManagedJob *job) {
    job->step.from.count = job->step.to.count = 0;
    job->probation_until_s = 0;
    controller_drop_trial(&job->advisor.controller);
}

/* A request that is never carried out would restart the job at some later time. */
static bool give_up(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot,
                    Error *error) {
    bool is_withdrawn = !autoscaler_redeploys(state) &&
                        carry_out(state, job, snapshot, NULL, job->step.undo.items, &(Error){0});
    step_let_go(job);
    return back_off(state, job,
                    is_withdrawn ? "the job was not rescaled in time, and the request is withdrawn"
                                 : "the job was not rescaled in time",
                    error);
}

bool step_follow(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot, Error *error) {
    PendingStep *step = &job->step;
    if (snapshot->state != JOB_RUNNING || !snapshot->is_whole)
        return true;
    if (topology_has_parallelism(&snapshot->topology, step->from.items, step->from.count)) {
        /* While the engine bides its time the job runs, so that is no part of the restart. */
        job->advisor.meter.running_s = snapshot->time_s;
        return snapshot->time_s < step->give_up_s || give_up(state, job, snapshot, error);
    }
    bool is_as_asked =
        topology_has_parallelism(&snapshot->topology, step->to.items, step->to.count);
    step->from.count = step->to.count = 0;
    job->failures = 0;
    state->is_done |= ++state->steps == state->autoscaler->most_steps;
    return advisor_remark(&job->advisor, snapshot, "rescaled", error, "running again after %s%s",
                          seconds_text(snapshot->time_s - step->asked_s).text,
                          is_as_asked ? "" : ", but not as asked; slots may be short");
}

static bool roll_back(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot,
                      const JobFailures *failures, Arena *scratch, Error *error) {
    Controller *controller = &job->advisor.controller;
    uint32_t *to = ARENA_NEW(scratch, uint32_t, controller->count),
             *asked = ARENA_NEW(scratch, uint32_t, controller->count);
    Entry entry = {.time_s = snapshot->time_s,
                   .job_id = job->id,
                   .job_name = job->name,
                   .reason = arena_printf(
                       scratch, "since the last step the job has failed %u times, last with %s",
                       failures->count, failures->latest_class),
                   .target_per_s = NAN};
    for (size_t v = 0; !scratch->exhausted && v < controller->count; v++) {
        const Vertex *vertex = &snapshot->topology.vertices.items[v];
        const VertexMemory *memory = &controller->memories[v];
        to[v] = memory->before;
        asked[v] = memory->asked == memory->before ? 0 : memory->before;
        ARRAY_PUSH(scratch, entry.operators,
                   (EntryOperator){vertex->id, vertex->name, memory->asked, memory->before, NAN,
                                   NAN, NAN, "as before the step"});
    }
    if (scratch->exhausted)
        return error_no_memory(error);
    Error trouble;
    if (!advisor_announce(&job->advisor, true, &entry, error))
        return false;
    if (!carry_out(state, job, snapshot, &entry, asked, &trouble))
        return back_off(state, job, trouble.message, error);
    job->is_put_back = true;
    job->probation_from_ms = failures->latest_ms;
    job->probation_until_s = snapshot->time_s + PROBATION_S;
    controller_crashed(controller, snapshot->time_s, snapshot->cluster.slots);
    begin_step(state, job, snapshot, to, asked, snapshot->time_s);
    for (size_t v = 0; v < job->step.from.count; v++) {
        job->step.from.items[v] = controller->memories[v].asked;
        job->step.undo.items[v] = asked[v] ? controller->memories[v].asked : 0;
    }
    return (!job->arena.exhausted || error_no_memory(error)) &&
           advisor_keep_curves(&job->advisor, snapshot, error);
}

static bool acquit(ManagedJob *job, const Snapshot *snapshot, Error *error) {
    job->probation_until_s = 0;
    controller_acquit(&job->advisor.controller);
    return advisor_keep_curves(&job->advisor, snapshot, error) &&
           advisor_remark(&job->advisor, snapshot, "wait", error,
                          "the job fails at its old size too, so the last step was not the cause");
}

static bool runs_as_before(const Controller *controller, const Snapshot *snapshot) {
    for (size_t v = 0; v < controller->count; v++)
        if (snapshot->topology.vertices.items[v].parallelism != controller->memories[v].before)
            return false;
    return true;
}

bool step_supervise(AutoscalerState *state, ManagedJob *job, const Snapshot *snapshot,
                    Arena *scratch, Error *error) {
    const Controller *controller = &job->advisor.controller;
    bool is_known;
    if (!state->autoscaler->actuator || job->is_refused || job_state_is_final(snapshot->state))
        return true;
    if (!look_for_others(state, job, snapshot, scratch, &is_known, error))
        return false;
    if (!control_yields(&job->control, snapshot->time_s))
        controller_drop_advice(&job->advisor.controller);
    JobFailures failures;
    if (job->probation_until_s == 0 ||
        (snapshot->time_s >= job->probation_until_s && !controller->is_on_trial) ||
        (!is_known && !autoscaler_redeploys(state)) || snapshot->time_s < job->retry_s ||
        !controller_knows(controller, &snapshot->topology) ||
        !read_failures(state, job, job->probation_from_ms, FAILURES_THAT_UNDO_A_STEP, &failures))
        return true;
    /* Until it is back, its failures are still the step's. */
    if (job->is_put_back && !runs_as_before(controller, snapshot))
        job->probation_from_ms = failures.latest_ms;
    else if (failures.count >= FAILURES_THAT_UNDO_A_STEP)
        return job->is_put_back ? acquit(job, snapshot, error)
                                : roll_back(state, job, snapshot, &failures, scratch, error);
    return true;
}
