/* All that is served: one panel for each job, trace, report or folder.
 *
 * Whoever measures writes JSON first and takes the lock only to put it in. A client is sent a blob,
 * with the lock long released, and a blob is made anew only after a change. So clients, however
 * slow or many, cannot hold up the one who measures.
 */
#pragma once

#include "io/blob.h"
#include "io/json_writer.h"
#include "report/metrics.h"
#include "service/serve/ring.h"

#include <pthread.h>

typedef enum {
    PANEL_JOB,
    PANEL_TRACE,
    PANEL_REPORT,
    PANEL_FOLDER
} PanelKind;

typedef enum {
    PANEL_WAITING,
    PANEL_RUNNING,
    PANEL_ENDED,
    PANEL_FAILED
} PanelState;

typedef enum {
    MEASURED, /* from the last window or reading */
    ADVISED,
    COUNTED,
    PANEL_METRIC_SETS
} PanelMetrics;

typedef struct Panel {
    struct Panel *next;
    uint64_t id;  /* never used again */
    uint64_t key; /* of its source, in every run of weir; a cluster's jobs share one */
    PanelKind kind;
    PanelState state;
    char *name, *error; /* the error may be NULL */
    double updated_s;   /* since 1970; NaN before the first */
    double period_s;    /* after which the next update is due; 0: none will come */
    MetricSet metrics[PANEL_METRIC_SETS];
    /* Jobs and traces. */
    Ring windows, entries;
    char *job_id;
    char *edges, *rescales; /* each an object's member, or NULL; only a replay has the second */
    char *health;           /* an object, or NULL */
    bool applies;
    Blob *body; /* NULL after a change */
    /* Reports and folders. */
    struct CachedSource *cached;
} Panel;

/* The lock guards the panels and all that they hold. */
typedef struct {
    pthread_mutex_t lock;
    Panel *panels;
    uint64_t next_id;
    Blob *list, *metrics; /* NULL after a change */
} Dashboard;

void dashboard_start(Dashboard *dashboard);
void dashboard_free(Dashboard *dashboard);

static inline void dashboard_lock(Dashboard *dashboard) {
    pthread_mutex_lock(&dashboard->lock);
}

/* `changed` is the panel that was changed, or NULL. */
void dashboard_unlock(Dashboard *dashboard, Panel *changed);

/* The rest needs the lock. */

/* NULL if memory runs out. */
Panel *dashboard_add(Dashboard *dashboard, PanelKind kind, const char *name);
void dashboard_remove(Dashboard *dashboard, Panel *panel);
void dashboard_note_change(Dashboard *dashboard, Panel *panel);

/* `error` may be NULL. A job or trace that is not running has no present measurements. */
void panel_set_state(Panel *panel, PanelState state, const char *error);
void panel_set_name(Panel *panel, const char *name);
/* Takes over the set. */
void panel_set_metrics(Panel *panel, PanelMetrics which, MetricSet set);
/* Adds to a counter. The labels are copied. */
void panel_count(Panel *panel, Metric metric, const char *labels, double amount);

/* Each gives the caller a reference, or NULL if memory runs out. */
Blob *dashboard_list(Dashboard *dashboard);
Blob *dashboard_metrics(Dashboard *dashboard);
Blob *panel_body(Panel *panel);

/* These need no lock. */

/* The JSON of an object with these members; NULL if memory runs out. The
 * caller frees it. */
char *served_object(JsonMembersWriter *write_members, const void *content);
