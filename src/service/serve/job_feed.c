#include "service/serve/job_feed.h"

#include "report/stream/entries.h"
#include "report/web/rates.h"

#include <stdlib.h>

enum {
    MOST_ENDED_JOBS = 20
};

static bool is_over(const JobPanel *job) {
    return job->panel->job_id && job->panel->state >= PANEL_ENDED;
}

static JobPanel *add_panel(JobFeed *feed) {
    Panel *panel = ARRAY_RESERVE(&feed->arena, feed->jobs, feed->jobs.count + 1)
                       ? dashboard_add(feed->dashboard, PANEL_JOB, feed->name)
                       : NULL;
    if (!panel || !ARRAY_PUSH(&feed->arena, feed->jobs, (JobPanel){.panel = panel}))
        return NULL;
    panel->key = feed->key;
    panel->applies = feed->applies;
    return &ARRAY_LAST(feed->jobs);
}

Panel *job_feed_open(JobFeed *feed) {
    dashboard_lock(feed->dashboard);
    const JobPanel *job = add_panel(feed);
    dashboard_unlock(feed->dashboard, NULL);
    return job ? job->panel : NULL;
}

static JobPanel *find_job(JobFeed *feed, const char *id, const char *name) {
    JobPanel *taken = NULL;
    for (size_t i = 0; i < feed->jobs.count; i++) {
        JobPanel *job = &feed->jobs.items[i];
        if (job->panel->job_id && strcmp(job->panel->job_id, id) == 0)
            return job;
        /* A replay is of one job, under all the ids that it has had. */
        if (!job->panel->job_id || job->panel->rescales ||
            (job->is_rescaling && strcmp(job->panel->name, name) == 0))
            taken = job;
    }
    char *copy = taken || (taken = add_panel(feed)) ? strdup(id) : NULL;
    if (!copy)
        return NULL;
    free(taken->panel->job_id);
    taken->panel->job_id = copy;
    feed->has_had_jobs = true;
    panel_set_name(taken->panel, *name ? name : feed->name);
    return taken;
}

static void forget_old_jobs(JobFeed *feed) {
    size_t ended = 0, kept = 0;
    for (size_t i = 0; i < feed->jobs.count; i++)
        ended += is_over(&feed->jobs.items[i]);
    for (size_t i = 0; i < feed->jobs.count; i++) {
        JobPanel job = feed->jobs.items[i];
        if (is_over(&job) && ended-- > MOST_ENDED_JOBS) {
            dashboard_remove(feed->dashboard, job.panel);
        } else {
            feed->jobs.items[kept++] = job;
        }
    }
    feed->jobs.count = kept;
}

static char *edges_text(const Window *window) {
    Draft draft;
    if (!draft_open(&draft))
        return NULL;
    rates_write_edges(&(JsonWriter){.file = draft.file}, &window->topology);
    return draft_close(&draft);
}

void job_feed_observe(JobFeed *feed, const Window *window) {
    char *sample = served_object(rates_write_sample, window), *edges = edges_text(window);
    MetricSet metrics = metrics_of_window(window);
    dashboard_lock(feed->dashboard);
    const JobPanel *job = find_job(feed, window->job_id, window->job_name);
    Panel *panel = job ? job->panel : NULL;
    if (panel) {
        ring_push(&panel->windows, sample);
        free(panel->edges);
        panel->edges = edges;
        panel->updated_s = window->end_s;
        panel->period_s = panel->rescales ? 0 : window->span_s;
        panel_set_state(panel, PANEL_RUNNING, NULL);
        panel_set_metrics(panel, MEASURED, metrics);
    } else {
        free(sample);
        free(edges);
        arena_free(&metrics.arena);
    }
    dashboard_unlock(feed->dashboard, panel);
}

void job_feed_observe_health(JobFeed *feed, const Snapshot *snapshot, const Findings *findings) {
    char *health = served_object(rates_write_health, &(JobHealth){snapshot, findings});
    dashboard_lock(feed->dashboard);
    const JobPanel *job = find_job(feed, snapshot->job_id, snapshot->job_name);
    free(job ? job->panel->health : health);
    if (job)
        job->panel->health = health;
    dashboard_unlock(feed->dashboard, job ? job->panel : NULL);
}

/* What is said of the cluster holds for each of its jobs. */
static void set_all(JobFeed *feed, PanelState state, const char *error) {
    size_t present = 0;
    for (size_t i = 0; i < feed->jobs.count; i++)
        present += !is_over(&feed->jobs.items[i]);
    if (!present && state == PANEL_WAITING)
        add_panel(feed);
    for (size_t i = 0; i < feed->jobs.count; i++) {
        if (is_over(&feed->jobs.items[i]))
            continue;
        panel_set_state(feed->jobs.items[i].panel, state, error);
        dashboard_note_change(feed->dashboard, feed->jobs.items[i].panel);
    }
}

static bool is_action(const Entry *entry, const char *action) {
    return strcmp(entry->action, action) == 0;
}

static void count_action(Panel *panel, const Entry *entry) {
    /* Prometheus sees no increase in a counter that it first sees at 1. */
    static const char *const awaited[] = {"advise", "rescale", "rollback", "refused", "failed"};
    Arena scratch = {0};
    for (size_t i = 0; i < COUNT_OF(awaited); i++)
        panel_count(panel, METRIC_DECISIONS, metric_label(&scratch, "action", awaited[i]), 0);
    panel_count(panel, METRIC_DECISIONS, metric_label(&scratch, "action", entry->action), 1);
    arena_free(&scratch);
}

static void apply_entry(JobPanel *job, const Entry *entry) {
    Panel *panel = job->panel;
    job->ends_in_finding = is_action(entry, "finding");
    count_action(panel, entry);
    if (entry->operators.count)
        panel_set_metrics(panel, ADVISED, metrics_of_entry(entry));
    if (is_action(entry, "wait"))
        panel_set_state(panel, PANEL_WAITING, NULL);
    else if (!job->ends_in_finding)
        job->is_rescaling = is_action(entry, "rescale") || is_action(entry, "rollback");
    if (is_action(entry, "ended")) {
        bool has_failed = strstr(entry->reason, "failed") || strstr(entry->reason, "has not");
        panel_set_state(panel, has_failed ? PANEL_FAILED : PANEL_ENDED,
                        has_failed ? entry->reason : NULL);
    }
}

void job_feed_tell(JobFeed *feed, const Entry *entry, bool repeats) {
    bool is_of_cluster = !*entry->job_id && !entry->operators.count;
    char *text = served_object(entry_write_json, entry);
    dashboard_lock(feed->dashboard);
    JobPanel *job = is_of_cluster ? NULL : find_job(feed, entry->job_id, entry->job_name);
    if (is_of_cluster)
        set_all(feed, PANEL_WAITING, entry->reason);
    if (job) {
        if (repeats && text && !job->ends_in_finding)
            ring_drop_last(&job->panel->entries);
        ring_push(&job->panel->entries, text);
        apply_entry(job, entry);
        dashboard_note_change(feed->dashboard, job->panel);
        forget_old_jobs(feed);
    } else {
        free(text);
    }
    dashboard_unlock(feed->dashboard, NULL);
}

void job_feed_begin_replay(JobFeed *feed, const Samples *samples) {
    Draft draft;
    if (!feed->jobs.count || !draft_open(&draft))
        return;
    rates_write_rescales(&(JsonWriter){.file = draft.file}, samples);
    char *rescales = draft_close(&draft);
    Panel *panel = feed->jobs.items[0].panel;
    dashboard_lock(feed->dashboard);
    panel->rescales = rescales;
    dashboard_unlock(feed->dashboard, panel);
}

void job_feed_end(JobFeed *feed, const char *error) {
    dashboard_lock(feed->dashboard);
    set_all(feed, error ? PANEL_FAILED : PANEL_ENDED, error);
    dashboard_unlock(feed->dashboard, NULL);
}

void job_feed_free(JobFeed *feed) {
    arena_free(&feed->arena);
}
