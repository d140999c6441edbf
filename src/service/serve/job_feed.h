/* Puts what one autoscaler sees and says on the dashboard: a panel for each job. One thread at a
 * time. When memory runs out an update is lost, and the autoscaler goes on. */
#pragma once

#include "service/serve/dashboard.h"

typedef struct {
    Panel *panel;         /* with no job's id, it stands for the cluster, until a job takes it */
    bool is_rescaling;    /* so it may come back under another id */
    bool ends_in_finding; /* which an entry that repeats the one before must not replace */
} JobPanel;

/* Set the first four members and zero the rest. */
typedef struct {
    Dashboard *dashboard;
    const char *name; /* of the cluster or recording, without credentials */
    uint64_t key;
    bool applies;
    Arena arena;
    ARRAY(JobPanel) jobs; /* the oldest first */
    bool has_had_jobs;
} JobFeed;

/* Shows a panel, for the first job to take. NULL if memory runs out. */
Panel *job_feed_open(JobFeed *feed);
void job_feed_observe(JobFeed *feed, const Window *window);
void job_feed_observe_health(JobFeed *feed, const Snapshot *snapshot, const Findings *findings);
void job_feed_tell(JobFeed *feed, const Entry *entry, bool repeats);
/* Before the first window: what comes is of the past, and from these. */
void job_feed_begin_replay(JobFeed *feed, const Samples *samples);
/* No more will come. `error` is NULL if that is no failure. The panels stay on the dashboard. */
void job_feed_end(JobFeed *feed, const char *error);
void job_feed_free(JobFeed *feed);
