/* One thing that is wrong with a job, whichever analysis found it and whichever engine ran it. */
#pragma once

#include "base/array.h"
#include "model/run.h"

#include <math.h>

/* The names are part of the JSON output's contract. */
#define FINDING_KINDS(ROW)                                                                         \
    ROW(FINDING_STRAGGLER, "straggler")                                                            \
    ROW(FINDING_SKEW, "skew")                                                                      \
    ROW(FINDING_OPERATOR, "operator")                                                              \
    ROW(FINDING_IDLE, "idle")                                                                      \
    ROW(FINDING_DRIVER, "driver")                                                                  \
    ROW(FINDING_SCHEDULING, "scheduling")                                                          \
    ROW(FINDING_GC, "gc")                                                                          \
    ROW(FINDING_SHUFFLE, "shuffle")                                                                \
    ROW(FINDING_SPILL, "spill")                                                                    \
    ROW(FINDING_SERIALIZATION, "serialization")                                                    \
    ROW(FINDING_BARRIER, "barrier")                                                                \
    ROW(FINDING_IO, "io")                                                                          \
    ROW(FINDING_UNKNOWN, "unknown")                                                                \
    ROW(FINDING_RETRY, "retry")                                                                    \
    ROW(FINDING_FAILURE, "failure")                                                                \
    ROW(FINDING_UNFINISHED, "unfinished")                                                          \
    ROW(FINDING_EXECUTOR_MEMORY, "executor_memory")                                                \
    ROW(FINDING_EXECUTOR_DISK, "executor_disk")                                                    \
    ROW(FINDING_PREEMPTION, "preemption")                                                          \
    ROW(FINDING_MISSED_BROADCAST, "missed_broadcast")                                              \
    ROW(FINDING_MULTIPLYING_JOIN, "multiplying_join")                                              \
    ROW(FINDING_DATABASE, "database")                                                              \
    ROW(FINDING_BLOCKING, "blocking")                                                              \
    ROW(FINDING_BUFFER, "buffer")                                                                  \
    ROW(FINDING_ORDER, "order")                                                                    \
    ROW(FINDING_CORES, "cores")                                                                    \
    ROW(FINDING_SMALL_FILES, "small_files")                                                        \
    ROW(FINDING_PYTHON_UDF, "python_udf")                                                          \
    ROW(FINDING_RECOMPUTE, "recompute")                                                            \
    ROW(FINDING_MEMORY, "memory")                                                                  \
    ROW(FINDING_OFF_CPU, "off_cpu")                                                                \
    ROW(FINDING_FULL_SCAN, "full_scan")                                                            \
    ROW(FINDING_CROSS_JOIN, "cross_join")                                                          \
    ROW(FINDING_LARGE_BROADCAST, "large_broadcast")                                                \
    ROW(FINDING_LARGE_PARTITIONS, "large_partitions")                                              \
    ROW(FINDING_UNUSED, "unused")                                                                  \
    ROW(FINDING_OVERSIZED, "oversized")                                                            \
    ROW(FINDING_WATERMARK, "watermark")                                                            \
    ROW(FINDING_RESTARTS, "restarts")                                                              \
    ROW(FINDING_STATE, "state")                                                                    \
    ROW(FINDING_THROTTLING, "throttling")                                                          \
    ROW(FINDING_SYNCHRONIZATION, "synchronization")                                                \
    ROW(FINDING_BLOCKING_COPY, "blocking_copy")                                                    \
    ROW(FINDING_LAUNCH_BOUND, "launch_bound")                                                      \
    ROW(FINDING_COMMUNICATION, "communication")                                                    \
    ROW(FINDING_CHECKPOINT, "checkpoint")

#define FINDING_KIND_ID(id, name) id,
typedef enum {
    FINDING_NONE,
    FINDING_KINDS(FINDING_KIND_ID)
} FindingKind;

/* A set, of a FINDING_BIT for each. */
typedef uint64_t FindingKinds;
#define FINDING_BIT(kind) ((FindingKinds)1 << (kind))

/* What lies behind a finding, where an analysis leaves the remedy to Vocabulary.advise. */
typedef enum {
    CAUSE_UNNAMED, /* whoever made the finding gave its remedy too */
    /* In a stream. */
    CAUSE_THROTTLED_SINK, /* what it writes to takes no more */
    CAUSE_CHECKPOINT_STALLS,
    CAUSE_GC_PAUSES,
    CAUSE_FAILING_CHECKPOINTS,
    CAUSE_STUCK_CALL,
    CAUSE_SLOW_INSTANCE,
    CAUSE_IDLE_INPUT, /* holds a watermark */
    CAUSE_NO_WATERMARKS,
    CAUSE_LATE_INPUT,
    CAUSE_LATE_WATERMARKS, /* of all inputs alike */
    CAUSE_FAILURE,
    CAUSE_REPEATED_FAILURE, /* in the user's code */
    CAUSE_OUT_OF_MEMORY,
    CAUSE_QUEUED_BARRIERS,
    CAUSE_SLOW_RECORDS, /* hold up even barriers that overtake them */
    CAUSE_SLOW_SNAPSHOTS,
    CAUSE_SMALL_CACHE,
    CAUSE_UNSEEN_CACHE,
    CAUSE_SLOW_STORE,
    /* In a run. */
    CAUSE_SLOW_HOST,
    CAUSE_SLOW_PARTITION,
    CAUSE_LARGE_INPUT, /* of a few tasks */
    CAUSE_TINY_TASKS,
    CAUSE_FEW_TASKS,
    CAUSE_LATE_EXECUTORS,
    CAUSE_SCHEDULING_DELAY,
    CAUSE_SPILL,
    CAUSE_FAILED_STAGE,
    CAUSE_UNFINISHED_TASK,
    CAUSE_UNUSED_CORES,
    CAUSE_OFF_CPU,
} FindingCause;

/* A gain in a later unit ranks above any in an earlier one. */
typedef enum {
    GAIN_CRITICAL_PART, /* a bound: the subject's part of the critical path, from 0 to 1 */
    GAIN_CORE_SECONDS,
    GAIN_SECONDS,   /* of the run's duration */
    GAIN_COMPLETION /* a job would reach its result; there is no amount */
} GainUnit;

typedef struct {
    double amount;
    GainUnit unit;
} Gain;

typedef struct {
    const Setting *present;
    const char *proposed; /* NULL: it can stay */
    double value;         /* of what is proposed */
    const char *reason;   /* a clause, or NULL */
} SettingAdvice;

typedef struct {
    const char *advice;
    ARRAY(SettingAdvice) settings;
    const char *conf; /* the proposed settings, to paste; NULL if there are none */
    double conf_part; /* of the gain, that they give alone; 0 if a person must judge them first */
} Remedy;

/* Lists the setting, and proposes the value unless it is NaN. One that the run's engine lacks is
 * left out. */
void remedy_propose(Arena *arena, const Run *run, Remedy *remedy, const Setting *setting,
                    double value);
/* The same for one of the application's settings, with a clause that says why. */
void remedy_list(Arena *arena, const Run *run, Remedy *remedy, SettingId id, double value,
                 const char *reason);

typedef struct {
    FindingKind kind;
    FindingCause cause;
    const char *subject;  /* completes "Look first at" */
    const char *evidence; /* what was seen, in whole sentences */
    Gain gain;            /* from the remedy */
    Remedy remedy;
    /* Where in a run it is worst. Each may be NULL or empty. */
    const Stage *stage;
    const PlanNode *node;
    Texts executors; /* by the engine's ids */
} Finding;

/* The greatest gain first. */
typedef ARRAY(Finding) Findings;

/* It goes after those with an equal gain, so add the more specific finding first. */
void findings_add(Arena *arena, Findings *findings, Finding finding);

/* NULL for FINDING_NONE. */
const char *finding_kind_name(FindingKind kind);

/* NaN for a gain in another unit. */
static inline double gain_seconds(Gain gain) {
    return gain.unit == GAIN_SECONDS ? gain.amount : NAN;
}
