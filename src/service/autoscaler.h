/* What the autoscaler is given, and what it remembers while it runs. */
#pragma once

#include "engines/engine.h"
#include "service/advisor.h"
#include "service/control.h"
#include "service/pace.h"

typedef struct {
    const Engine *engine;     /* for its collector, and to adopt a job's own settings */
    const Actuator *actuator; /* NULL: it only advises */
    const Clock *clock;
    const ScalingOptions *options;
    NamedNumbers predicted; /* the parallelism of a new job's operators; may be empty */
    DecisionLog log;
    uint32_t most_steps; /* it ends when so many have taken effect; 0: no end */
    double duration_s;   /* 0: no end */
    const StopCheck *stop;
} Autoscaler;

/* A rescale that was asked for, and has not been seen yet. */
typedef struct {
    IdArray from, to; /* empty: there is none */
    IdArray undo;     /* the request that withdraws it */
    double asked_s, give_up_s;
    double more_slots;
} PendingStep;

typedef struct {
    Arena arena;
    const char *id, *name;
    double listed_s; /* when the cluster last listed it as alive */
    double start_s;  /* as it did then */
    Advisor advisor;
    PendingStep step;
    /* Until then, failures after that time of the cluster's speak against the last step, or if the
     * job has been put back, for it. */
    double probation_until_s, probation_from_ms;
    bool is_put_back;
    Control control;
    bool is_configured, is_refused, is_past_start;
    bool lacks_settings;      /* the last try to read its own failed */
    uint64_t settings_digest; /* of those that it was configured with */
    unsigned failures;        /* of steps, in a row */
    double retry_s;
    double restored_start_s; /* of the last deployment that was seen to have its resource's size */
    double restore_s;        /* when to look at that again */
} ManagedJob;

typedef struct {
    const Autoscaler *autoscaler;
    Connection *connection;
    Arena arena;
    ARRAY(ManagedJob *) jobs;
    Advisor general; /* for remarks about the cluster */
    ClusterStatus cluster;
    bool is_lone; /* at the start there was one job, so the operators that flags name are its */
    uint32_t steps;
    bool is_done;
} AutoscalerState;

static inline double autoscaler_now_s(const AutoscalerState *state) {
    return state->autoscaler->clock->wall_s(state->autoscaler->clock->context);
}

/* For a remark on the job that no snapshot led to. */
static inline Snapshot job_now(const AutoscalerState *state, const ManagedJob *job) {
    return (Snapshot){.time_s = autoscaler_now_s(state), .job_id = job->id, .job_name = job->name};
}

static inline bool autoscaler_redeploys(const AutoscalerState *state) {
    return state->autoscaler->actuator && state->autoscaler->actuator->redeploys;
}

/* Otherwise a new deployment may bring its own size. */
static inline bool others_rescale_by_deploying(const AutoscalerState *state) {
    return autoscaler_redeploys(state) && !state->autoscaler->actuator->resource;
}

/* Such a job may be gone for a while, and come back under another id and at any size. */
static inline bool job_is_being_redeployed(const AutoscalerState *state, const ManagedJob *job) {
    return autoscaler_redeploys(state) && job->step.to.count;
}
