/* All that weir says of one workload on one cluster. */
#pragma once

#include "analysis/cluster/placement.h"

typedef struct {
    const char *name; /* of a host or a rack */
    int64_t time_ns;
} HostLoss;

typedef struct {
    Cluster cluster;
    ARRAY(HostLoss) losses;
    Submissions submissions;
    StreamJobs streams;
    double data_scale;
    bool places_streams; /* at their best, rather than as their engine would */
    unsigned threads;    /* for its replays */
} ClusterCase;

/* It refers to its case. */
typedef struct {
    HostList list;
    StandingLoad standing;
    Placement *placements;
    SharedOutcome shared;
} CaseOutcome;

/* The caller sets the case, and the last three members of the scenario. */
typedef struct {
    const ClusterCase *one;
    SharedScenario scenario;
    CaseOutcome outcome;
    Arena arena;
} CaseReplay;

/* These return false if memory runs out. The first replays side by side. */
bool cases_replay(Arena *arena, CaseReplay *replays, size_t count);
bool case_replay(Arena *arena, const ClusterCase *one, Lean lean, CaseOutcome *outcome);

/* By what part of their recorded times its replay misses them, at the median. NaN if it has no
 * application. */
double case_misfit(Arena *arena, const ClusterCase *one, const CaseOutcome *outcome);

/* A measured rate, or a flow's costs, may be off by this factor. */
#define STREAM_DOUBT 1.1

typedef struct {
    uint32_t submission;
    double delay_s;
} Culprit;

enum {
    MAX_CULPRITS = 3
};

typedef struct {
    double recorded_s,
        before_s; /* as it ran, and the replay of that; NaN if the question adds it */
    double response_s, low_s, high_s;
    double alone_s;                 /* with the hosts to itself */
    Culprit culprits[MAX_CULPRITS]; /* up to one with no delay; only for those delayed most */
} ApplicationOutlook;

/* Each is the most that it can take, over its target rate. */
typedef struct {
    double likely, low, high;
    double by_default; /* the least, where its engine places it */
} StreamOutlook;

typedef struct {
    double slots, memory,
        slots_full_s; /* the mean parts that are handed out; the time with no slot */
} HostOutlook;

enum {
    TIMELINE_STEPS = 200
};

/* Mean slots in each step. */
typedef struct {
    double held[TIMELINE_STEPS], lacking[TIMELINE_STEPS], capacity[TIMELINE_STEPS];
} SlotHistory;

typedef struct {
    const ClusterCase *before, *after;
    CaseOutcome recorded, likely;
    ApplicationOutlook *applications;
    StreamOutlook *streams;
    HostOutlook *hosts;
    int64_t step_ns;
    SlotHistory history_before, history_after;
} ClusterOutlook;

/* `before` is the run of things that was recorded. */
bool outlook_make(Arena *arena, const ClusterCase *before, const ClusterCase *after,
                  ClusterOutlook *outlook);
/* The range around a time: it also allows for how far the replay of the recording is off. */
double cautious_time_s(double replayed_s, double recorded_s, double before_s);

static inline double submission_recorded_s(const Submission *submission) {
    const Run *run = submission->application->run;
    return seconds_of(run->end_ns - run->start_ns);
}

/* What its deadline leaves for its jobs; NaN if it has none. */
static inline double submission_allowed_s(const Submission *submission) {
    return submission->deadline_s - seconds_of(run_startup_ns(submission->application->run));
}

/* usage.c */
void slot_history_fill(const CaseOutcome *outcome, int64_t step_ns, SlotHistory *history);
bool hosts_sum_up(const CaseOutcome *outcome, HostOutlook *hosts);
/* When to start something that long, so that it meets the least demand; -1 if memory runs out. */
int64_t quietest_start_ns(const ClusterCase *one, int64_t length_ns);

/* blame.c */
bool blame_delays(ClusterOutlook *outlook);
