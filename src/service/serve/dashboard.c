#include "service/serve/dashboard.h"

#include "base/digest.h"

#include <math.h>
#include <stdlib.h>

static const char *const kind_names[] = {"job", "trace", "report", "folder"};
static const char *const state_names[] = {"waiting", "running", "ended", "failed"};

static void forget(Blob **blob) {
    blob_release(*blob);
    *blob = NULL;
}

void dashboard_start(Dashboard *dashboard) {
    *dashboard = (Dashboard){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void dashboard_free(Dashboard *dashboard) {
    while (dashboard->panels)
        dashboard_remove(dashboard, dashboard->panels);
    forget(&dashboard->list);
    forget(&dashboard->metrics);
    pthread_mutex_destroy(&dashboard->lock);
}

void dashboard_note_change(Dashboard *dashboard, Panel *panel) {
    forget(&dashboard->list);
    forget(&dashboard->metrics);
    forget(&panel->body);
}

void dashboard_unlock(Dashboard *dashboard, Panel *changed) {
    if (changed)
        dashboard_note_change(dashboard, changed);
    pthread_mutex_unlock(&dashboard->lock);
}

Panel *dashboard_add(Dashboard *dashboard, PanelKind kind, const char *name) {
    Panel *panel = calloc(1, sizeof *panel), **end = &dashboard->panels;
    if (!panel || !(panel->name = strdup(name))) {
        free(panel);
        return NULL;
    }
    panel->id = dashboard->next_id++;
    panel->kind = kind;
    panel->updated_s = NAN;
    while (*end)
        end = &(*end)->next;
    *end = panel;
    dashboard_note_change(dashboard, panel);
    return panel;
}

void dashboard_remove(Dashboard *dashboard, Panel *panel) {
    Panel **link = &dashboard->panels;
    while (*link != panel)
        link = &(*link)->next;
    *link = panel->next;
    dashboard_note_change(dashboard, panel);
    for (size_t i = 0; i < PANEL_METRIC_SETS; i++)
        arena_free(&panel->metrics[i].arena);
    ring_clear(&panel->windows);
    ring_clear(&panel->entries);
    free(panel->job_id);
    free(panel->edges);
    free(panel->rescales);
    free(panel->health);
    free(panel->error);
    free(panel->name);
    free(panel);
}

void panel_set_state(Panel *panel, PanelState state, const char *error) {
    free(panel->error);
    panel->error = error ? strdup(error) : NULL;
    panel->state = state;
    if (state != PANEL_RUNNING && panel->kind <= PANEL_TRACE) {
        panel_set_metrics(panel, MEASURED, (MetricSet){0});
        panel_set_metrics(panel, ADVISED, (MetricSet){0});
    }
}

void panel_set_name(Panel *panel, const char *name) {
    char *copy = strdup(name);
    if (copy) {
        free(panel->name);
        panel->name = copy;
    }
}

void panel_set_metrics(Panel *panel, PanelMetrics which, MetricSet set) {
    arena_free(&panel->metrics[which].arena);
    if (set.arena.exhausted)
        set.samples.count = 0;
    panel->metrics[which] = set;
}

void panel_count(Panel *panel, Metric metric, const char *labels, double amount) {
    MetricSet *set = &panel->metrics[COUNTED];
    for (size_t i = 0; i < set->samples.count; i++) {
        MetricSample *sample = &set->samples.items[i];
        if (sample->metric == metric && strcmp(sample->labels, labels) == 0) {
            sample->value += amount;
            return;
        }
    }
    metrics_add(set, metric, arena_copy(&set->arena, slice_of(labels)), amount);
}

char *served_object(JsonMembersWriter *write_members, const void *content) {
    Draft draft;
    if (!draft_open(&draft))
        return NULL;
    json_object(&(JsonWriter){.file = draft.file}, write_members, content);
    return draft_close(&draft);
}

static void write_list(JsonWriter *json, const void *content) {
    const Dashboard *dashboard = content;
    json_integer(json, "version", 1);
    json_open_array(json, "sources");
    for (const Panel *panel = dashboard->panels; panel; panel = panel->next) {
        char id[24];
        snprintf(id, sizeof id, "%" PRIu64, panel->id);
        json_open_object(json, NULL);
        json_string(json, "id", id);
        json_string(json, "key", digest_in_hex(panel->key).text);
        json_string(json, "job_id", panel->job_id);
        json_string(json, "kind", kind_names[panel->kind]);
        json_string(json, "name", panel->name);
        json_string(json, "state", state_names[panel->state]);
        json_string(json, "error", panel->error);
        json_boolean(json, "replay", panel->rescales != NULL);
        json_number(json, "period_s", panel->period_s > 0 ? panel->period_s : NAN);
        json_number(json, "updated_s", panel->updated_s);
        json_close_object(json);
    }
    json_close_array(json);
}

Blob *dashboard_list(Dashboard *dashboard) {
    if (!dashboard->list)
        dashboard->list = blob_adopt(served_object(write_list, dashboard));
    return blob_share(dashboard->list);
}

Blob *panel_body(Panel *panel) {
    Draft draft;
    if (panel->body || !draft_open(&draft))
        return blob_share(panel->body);
    if (panel->kind == PANEL_JOB) {
        fprintf(draft.file, "{\"applies\":%s,%s,\"entries\":", panel->applies ? "true" : "false",
                panel->edges ? panel->edges : "\"edges\":[]");
        ring_write(&panel->entries, draft.file);
        if (panel->rescales)
            fprintf(draft.file, ",%s", panel->rescales);
        if (panel->health)
            fprintf(draft.file, ",\"health\":%s", panel->health);
    }
    fputs(panel->kind == PANEL_JOB ? ",\"samples\":" : "{\"windows\":", draft.file);
    ring_write(&panel->windows, draft.file);
    putc('}', draft.file);
    panel->body = blob_adopt(draft_close(&draft));
    return blob_share(panel->body);
}

static void write_panel_metric(FILE *file, Metric metric, const Panel *panel, const char *labels) {
    MetricSample own[] = {{METRIC_UP, "", !panel->error}, {METRIC_UPDATED, "", panel->updated_s}};
    metric_write_samples(file, metric, labels,
                         &(MetricSet){.samples = {own, .count = isnan(panel->updated_s) ? 1 : 2}});
    for (size_t i = 0; i < PANEL_METRIC_SETS; i++)
        metric_write_samples(file, metric, labels, &panel->metrics[i]);
}

/* The format wants each metric's samples together. */
static bool write_metrics(const Dashboard *dashboard, FILE *file) {
    MetricSet build = {0};
    Arena *scratch = &build.arena;
    ARRAY(const char *) labels = {0};
    metrics_add(&build, METRIC_BUILD, "", 1);
    const char *version = metric_label(scratch, "version", weir_version());
    for (const Panel *panel = dashboard->panels; panel; panel = panel->next)
        ARRAY_PUSH(scratch, labels,
                   arena_printf(scratch, "source_id=\"%" PRIu64 "\"%s", panel->id,
                                metric_label(scratch, "source", panel->name)));
    bool has_memory = !scratch->exhausted;
    for (Metric metric = 0; has_memory && metric < METRIC_COUNT; metric++) {
        metric_write_head(file, metric);
        metric_write_samples(file, metric, version, &build);
        size_t i = 0;
        for (const Panel *panel = dashboard->panels; panel && i < labels.count; panel = panel->next)
            write_panel_metric(file, metric, panel, labels.items[i++]);
    }
    arena_free(scratch);
    return has_memory;
}

Blob *dashboard_metrics(Dashboard *dashboard) {
    Draft draft;
    if (dashboard->metrics || !draft_open(&draft))
        return blob_share(dashboard->metrics);
    bool written = write_metrics(dashboard, draft.file);
    dashboard->metrics = blob_adopt(draft_close(&draft));
    if (!written)
        forget(&dashboard->metrics);
    return blob_share(dashboard->metrics);
}
