/* One job's way from snapshots to decisions, and the telling of them: the part of the autoscaler
 * that is the same for a live job and for a recording. */
#pragma once

#include "analysis/scaling/controller.h"
#include "analysis/scaling/meter.h"
#include "analysis/scaling/options.h"
#include "store/history.h"

/* Where all jobs' entries go. */
typedef struct {
    History *history;    /* may be NULL */
    bool forgets_trials; /* those that the history holds */
    /* If set, a history that fails is told here, and the loop goes on without it. */
    void (*warn)(void *context, const char *message);
    /* `repeats`: it says what the job's last entry said. */
    bool (*write)(void *context, const Entry *entry, bool repeats, Error *error);
    void (*observe)(void *context, const Window *window); /* before deciding; may be NULL */
    /* All that is wrong with the job now, whether told already or not. May be NULL. */
    void (*observe_health)(void *context, const Snapshot *snapshot, const Findings *findings);
    void *context;
} DecisionLog;

/* Set the log and zero the rest. It must not move once it has rules. */
typedef struct {
    const DecisionLog *log;
    Rules rules;
    RateMeter meter;
    Controller controller;
    bool lacks_history; /* the last use of it failed */
    uint64_t last_told; /* a hash of the gist */
    FindingKinds found; /* those that were told, up to `found_s` */
    double found_s;
} Advisor;

bool advisor_set_rules(Advisor *advisor, const ScalingOptions *options, Error *error);
void advisor_free(Advisor *advisor);

/* Tells and keeps a remark, unless it repeats the last one. */
PRINTF_LIKE(5, 6)
bool advisor_remark(Advisor *advisor, const Snapshot *job, const char *action, Error *error,
                    const char *format, ...);

/* Sets `*window` to a new one in `arena`, or to NULL after telling why there is none. */
bool advisor_measure(Advisor *advisor, const Snapshot *snapshot, Arena *arena, Window **window,
                     Error *error);

/* Tells a decision to hold. One to rescale is left to the caller: to advisor_advise, or to
 * advisor_announce and then controller_applied. */
bool advisor_decide(Advisor *advisor, const Window *window, Arena *arena, Decision *decision,
                    Entry *entry, Error *error);
/* `decision` is NULL for advice that no window led to. */
bool advisor_advise(Advisor *advisor, const Decision *decision, Entry *entry, Error *error);
bool advisor_announce(Advisor *advisor, bool goes_back, Entry *entry, Error *error);

/* For a lesson that no window follows. The controller must know the snapshot's operators. */
bool advisor_keep_curves(Advisor *advisor, const Snapshot *snapshot, Error *error);

/* Gives the advice that the samples would have got, and for snapshots ends with a back-test. */
bool advisor_replay(Advisor *advisor, const Samples *samples, const char *source, Error *error);
