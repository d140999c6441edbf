/* What a streaming job's counters said: at one moment (a Snapshot), and as rates between two
 * moments (a Window). A quantity that is not known is NaN. */
#pragma once

#include "model/stacks.h"
#include "model/state_store.h"
#include "model/topology.h"
#include "model/vocabulary.h"

/* Of one instance, since it started. The three times add up to its age, which dates counters that
 * an engine hands out undated. */
typedef struct {
    double records_in, records_out;
    double busy_s;    /* NaN if the instance does not measure it, or has finished */
    double idle_s;    /* waiting for input */
    double blocked_s; /* waiting for room in its output: back-pressure */
    double bytes_out;
} Counters;

/* What a source takes from outside, over all its instances, read at one moment. */
typedef struct {
    double records;
    double backlog; /* records that wait outside */
    double age_s;   /* the mean of its instances */
} Intake;

typedef enum {
    JOB_UNSETTLED, /* starting, restarting or stopping */
    JOB_RUNNING,
    JOB_ENDED,
    JOB_FAILED,
    JOB_STATE_COUNT
} JobState;

extern const char *const job_state_names[JOB_STATE_COUNT];

static inline bool job_state_is_final(JobState state) {
    return state == JOB_ENDED || state == JOB_FAILED;
}

typedef struct {
    double slots, free_slots;
    double cpu_s;   /* that the workers have used so far, per core */
    double workers; /* processes that the slots are in */
    double gc;      /* the part of the last minute that the worst of them paused to collect */
    double cores;   /* that they see, together */
} ClusterStatus;

/* Of a vertex's instances and splits. 0: not known; -1: none yet. */
typedef struct {
    double lowest_ms, highest_ms;
    const char *splits; /* those of a source that hold the lowest back, in a sentence; or NULL */
} EmittedWatermark;

/* Signs that a vertex's busy time is not just the cost of its records. 0 where there is none. */
typedef struct {
    double errors;     /* records that its sinks have failed to send so far */
    double throttle_s; /* by which a broker now delays each of its requests */
    double stall_s;    /* for which the latest checkpoint stopped an instance */
    bool counts_callbacks, counts_sunk;
    double callbacks_per_s; /* that other threads and timers hand to an instance */
    double sunk;            /* records that have reached its sinks so far */
    double watermark_ms;    /* the lowest at its inputs, or a source's highest; -1: none yet */
    EmittedWatermark emitted;
    StateCounters state;
} Strain;

/* 0 where nothing is known. */
typedef struct {
    double completed, failed;
    double latest_s;        /* that the latest to complete took */
    bool is_own_fault;      /* the latest to fail did not merely run out of time */
    double failed_in_a_row; /* at least so many, since the latest to complete */
    double age_s;           /* of that one */
    double timeout_s;
    bool is_unaligned;   /* their barriers overtake records */
    const char *failure; /* why the latest to fail did; or NULL */
} Checkpoints;

enum {
    RECENT_FAILURE_S = 3600
};

/* Those of a job that are recent, or the last one if it is down. Zeroed if there is none. */
typedef struct {
    double count, first_s; /* the engine may remember only the latest few */
    double alike;          /* with the same class of root exception as the latest */
    double restarts;       /* since the job began; may include rescales */
    /* Of the latest. Each may be NULL. */
    const char *exception; /* the innermost cause, with its message */
    const char *site;      /* in the user's code */
    const char *task;
} Failures;

typedef struct {
    double time_s; /* when it was asked for, since 1970 */
    const char *job_id, *job_name;
    const char *cluster_id; /* tells jobs of one name apart; NULL: not known */
    const char *version;    /* of the engine, or NULL */
    const Vocabulary *vocabulary;
    double sample_rate; /* the part of the records that are counted and timed; 0: all */
    double refresh_s;   /* how often its counters change; 0: as its collector says */
    bool counts_waits_twice;
    double failed_s; /* when the job last failed; 0: not lately, or not known */
    JobState state;
    bool is_batch;
    bool shares_workers; /* as in a Window */
    bool is_whole;       /* every instance gave all its counters; if not, they mean nothing */
    uint32_t run;        /* changes whenever an instance restarts */
    double checkpoint_period_s; /* 0: it takes none */
    ClusterStatus cluster;
    Topology topology;
    ARRAY(Counters) counters; /* vertex by vertex, one for each instance */
    double *edge_shares;      /* as in a Window, where the engine counts them; else NaN or NULL */
    Intake *intakes;          /* one for each vertex */
    Strain *strains;          /* likewise; may be NULL */
    Checkpoints checkpoints;
    Failures failures;
    WorkerMemory memory;
    StackCounts stacks;      /* sampled just after it was taken */
    const char *stacks_lack; /* why some that were wanted are not there; or NULL */
} Snapshot;

typedef struct {
    double busy, records_per_s;
} InstanceRates;

typedef enum {
    WATERMARK_UNKNOWN,
    WATERMARK_NONE, /* has come yet, although records have */
    WATERMARK_MOVES,
    WATERMARK_STUCK
} WatermarkState;

/* Of one vertex. A source's input is what it takes from outside. */
typedef struct Rates {
    double in_per_s, out_per_s;
    double true_rate;       /* records in for each busy second of an instance; may be infinite */
    double selectivity;     /* records out per record in */
    double busy, blocked;   /* parts of the time, as means over the instances that had records */
    double peak_busy;       /* of the busiest instance */
    double top_share;       /* of the records, for the instance that had most */
    uint32_t active;        /* instances that had records */
    double bytes_out_per_s; /* 0: none, or not known */
    bool is_pooled;         /* records go where there is room, so all count as equally busy */
    double backlog, backlog_growth_per_s; /* sources: at the end, and on the way there */
    double unblocked_per_s;               /* sources: what they would take without back-pressure */
    double stated_per_s;                  /* sources: a rate that the input itself prescribes */
    double sustained_per_s;         /* by the instance that had most; NaN unless counters tell */
    double least_rate;              /* the true rate is no lower, even if it is not known; or 0 */
    const InstanceRates *instances; /* NULL if they were not measured one by one */
    /* From its Strain and the workers'. 0 where there is no sign. */
    double errors_per_s, throttle_s;
    double stalled, gc;     /* parts of the time */
    double callbacks_per_s; /* NaN: not known */
    bool is_silent;         /* it took records, and none came out */
    WatermarkState watermark;
    double burst_period_s; /* between the bursts of its work; 0: none were seen; NaN: only one */
    double watermark_ms;   /* at the end */
    double watermark_pace; /* seconds of event time in each second */
    EmittedWatermark emitted;
    StateRates state;
    double stack_samples; /* on which its busy time rests, if it tells none itself; or 0 */
} Rates;

typedef struct Window {
    const char *job_id, *job_name, *cluster_id; /* these five are as in a Snapshot */
    const Vocabulary *vocabulary;
    bool counts_waits_twice;
    double failed_s;
    uint32_t run;
    double end_s, span_s; /* the span is NaN if the rates were stated, not measured */
    double sample_rate;   /* as in a Snapshot */
    double period_s;      /* the longest between window firings or checkpoints; 0: none */
    double restart_s;     /* for which the last rescale stopped the job; 0: none was seen */
    bool shares_workers;  /* every worker runs every operator, as in Timely */
    ClusterStatus cluster;
    double cpu_load;         /* the part of their cores that the workers used */
    Checkpoints checkpoints; /* the counts are those within the window */
    Topology topology;
    Rates *rates;        /* one for each vertex */
    double *edge_shares; /* of the producer's output, for each link */
    /* As at its end. */
    double age_s; /* of the youngest instance */
    double checkpoint_period_s;
    Checkpoints checkpoint_totals;
    Failures failures;
    WorkerMemory memory;
    StackCounts stacks; /* stacks_apply sets these two */
    const char *stacks_lack;
} Window;

/* One of the settings that a job runs with. */
typedef struct {
    const char *key, *value;
    bool is_recorded; /* it tells how the job is hosted, and can hold no secret */
} JobSetting;

typedef ARRAY(JobSetting) JobSettings;

/* What a reader found. It fills either the snapshots or the windows. */
typedef struct Samples {
    ARRAY(Snapshot) snapshots;
    ARRAY(Window) windows;
    const char *engine;   /* its name; NULL if the source does not tell */
    bool are_totals;      /* one snapshot, which covers the job's last run from its start */
    bool is_past;         /* an engine kept them, so a live job need not be watched */
    const char *live_url; /* where more snapshots can be had, or NULL; may hold a password */
    double step_s;        /* between snapshots that a monitoring system kept; else 0 */
    JobSettings settings; /* those that bear on scaling and deploying it */
} Samples;

/* The last value of that key, or NULL. */
const char *job_setting(const JobSettings *settings, const char *key);
/* False for the name that the engine gives to every job without one. */
bool job_name_is_its_own(const Vocabulary *vocabulary, const char *name);
void samples_set_vocabulary(Samples *samples, const Vocabulary *vocabulary);

/* A snapshot without a job, of which nothing is known. */
Snapshot snapshot_blank(double time_s);
/* The age of its youngest instance. */
double snapshot_youngest_s(const Snapshot *snapshot);
/* Gives each vertex an intake and a strain of which nothing is known. False if memory runs out. */
bool snapshot_add_intakes(Arena *arena, Snapshot *snapshot);

/* Makes a window in which nothing is known, and each link gets all that its producer emits. False
 * if memory runs out. */
bool window_init(Arena *arena, Window *window, const Topology *topology);

/* With the remedy that the window's engine has for its cause, if it has one. */
void window_add_finding(Arena *arena, const Window *window, Finding finding, Findings *findings);

static inline double counters_age_s(const Counters *counters) {
    return counters->busy_s + counters->idle_s + counters->blocked_s;
}

/* For an engine that counts and times only some records. */
static inline double samples_of(const Window *window, uint32_t vertex) {
    return window->rates[vertex].in_per_s * window->span_s * window->sample_rate;
}
