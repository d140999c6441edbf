#include "report/metrics.h"

#include "base/utf8.h"
#include "io/json_writer.h"

#include <math.h>

enum {
    LONGEST_LABEL = 400,
    MOST_ROWS = 50 /* of each grouping: every label that is ever used costs Prometheus a series */
};

static const struct {
    const char *name, *help;
} metrics[METRIC_COUNT] = {
    [METRIC_BUILD] = {"build_info", "The version of weir."},
    [METRIC_UP] = {"source_up", "0 while the source has an error, else 1."},
    [METRIC_UPDATED] = {"source_updated_timestamp_seconds",
                        "When the source was last measured or read."},
    [METRIC_DECISIONS] = {"job_decisions_total",
                          "What the autoscaler has decided or reported, by action."},
    [METRIC_TARGET_RATE] = {"job_target_records_per_second",
                            "The rate that the job should sustain."},
    [METRIC_PARALLELISM] = {"operator_parallelism", "The operator's instances."},
    [METRIC_RECOMMENDED] = {"operator_recommended_parallelism",
                            "The instances that it should have."},
    [METRIC_IN_RATE] = {"operator_input_records_per_second", "Records that it took in."},
    [METRIC_OUT_RATE] = {"operator_output_records_per_second", "Records that it emitted."},
    [METRIC_TRUE_RATE] = {"operator_true_records_per_second",
                          "What one instance takes in when it is always busy."},
    [METRIC_BUSY] = {"operator_busy_ratio", "The part of its time that an instance was busy."},
    [METRIC_BLOCKED] = {"operator_backpressure_ratio",
                        "The part of its time that an instance was back-pressured."},
    [METRIC_BACKLOG] = {"operator_backlog_records", "Records that wait outside a source."},
    [METRIC_PARTICIPATION] = {"trace_critical_participation_ratio",
                              "The part of the last window's critical path."},
    [METRIC_SHARE] = {"trace_busy_share_ratio", "The part of the last window's busy time."},
    [METRIC_WINDOWS] = {"trace_windows_total", "Windows that were explained."},
    [METRIC_LATE] = {"trace_late_events_total", "Events that came after their window."},
    [METRIC_DROPPED] = {"trace_dropped_events_total", "Events that were lost on the way."},
    [METRIC_APPLICATIONS] = {"folder_applications", "Applications in the folder."},
    [METRIC_CORE_TIME] = {"folder_core_seconds", "The core time that they held."},
    [METRIC_WASTED_CORE_TIME] = {"folder_wasted_core_seconds", "The core time that they wasted."},
    [METRIC_LOGS_READ] = {"folder_logs_read_total", "Logs that were read for its table."},
};

/* Once controls are spelled out, the quoting is that of JSON. */
const char *metric_label(Arena *arena, const char *key, const char *text) {
    char printable[LONGEST_LABEL], quoted[2 * sizeof printable + 2] = "\"";
    size_t length = utf8_copy_printable(printable, sizeof printable - sizeof "…", slice_of(text));
    if (length + 8 >= sizeof printable - sizeof "…")
        memcpy(printable + length, "…", sizeof "…");
    length = 1;
    for (const char *at = printable; *at; quoted[length++] = *at++)
        if (*at == '"' || *at == '\\')
            quoted[length++] = '\\';
    quoted[length] = '"';
    return arena_printf(arena, ",%s=%s", key, quoted);
}

void metrics_add(MetricSet *set, Metric metric, const char *labels, double value) {
    if (isfinite(value))
        ARRAY_PUSH(&set->arena, set->samples, (MetricSample){metric, labels, value});
}

/* Two names may look the same as labels, and a series must not come twice. NULL for the second. */
static const char *new_labels(MetricSet *set, Names *seen, const char *first, const char *second) {
    size_t count = names_count(seen);
    const char *labels = arena_printf(&set->arena, "%s%s", first, second);
    return names_intern(&set->arena, seen, slice_of(labels)) == count ? labels : NULL;
}

static const char *operator_labels(MetricSet *set, Names *seen, const char *name, const char *id) {
    return new_labels(set, seen, metric_label(&set->arena, "operator", name),
                      metric_label(&set->arena, "operator_id", id));
}

MetricSet metrics_of_window(const Window *window) {
    MetricSet set = {0};
    Names seen = {0};
    for (size_t v = 0; v < window->topology.vertices.count; v++) {
        const Vertex *vertex = &window->topology.vertices.items[v];
        const Rates *rates = &window->rates[v];
        const char *labels = operator_labels(&set, &seen, vertex->name, vertex->id);
        if (!labels)
            continue;
        metrics_add(&set, METRIC_PARALLELISM, labels, vertex->parallelism);
        metrics_add(&set, METRIC_IN_RATE, labels, rates->in_per_s);
        metrics_add(&set, METRIC_OUT_RATE, labels, rates->out_per_s);
        metrics_add(&set, METRIC_TRUE_RATE, labels, rates->true_rate);
        metrics_add(&set, METRIC_BUSY, labels, rates->busy);
        metrics_add(&set, METRIC_BLOCKED, labels, rates->blocked);
        metrics_add(&set, METRIC_BACKLOG, labels, rates->backlog);
    }
    return set;
}

MetricSet metrics_of_entry(const Entry *entry) {
    MetricSet set = {0};
    Names seen = {0};
    metrics_add(&set, METRIC_TARGET_RATE, "", entry->target_per_s);
    for (size_t i = 0; i < entry->operators.count; i++) {
        const EntryOperator *op = &entry->operators.items[i];
        const char *labels = operator_labels(&set, &seen, op->name, op->id);
        if (labels)
            metrics_add(&set, METRIC_RECOMMENDED, labels, op->to);
    }
    return set;
}

MetricSet metrics_of_explanation(const Explanation *explanation) {
    MetricSet set = {0};
    Names seen = {0};
    for (Grouping grouping = 0; grouping <= BY_OPERATOR; grouping++) {
        RowList rows = summary_rows(explanation, &explanation->whole, grouping);
        const char *by = metric_label(&set.arena, "by", grouping_name(grouping));
        for (size_t i = 0; i < MIN(rows.count, MOST_ROWS); i++) {
            const char *name = explanation_row_name(explanation, grouping, rows.items[i].id);
            const char *labels =
                new_labels(&set, &seen, by, metric_label(&set.arena, "name", name));
            if (!labels)
                continue;
            metrics_add(&set, METRIC_PARTICIPATION, labels, rows.items[i].cp);
            metrics_add(&set, METRIC_SHARE, labels, rows.items[i].share);
        }
    }
    return set;
}

void metric_write_head(FILE *file, Metric metric) {
    const char *name = metrics[metric].name;
    fprintf(file, "# HELP weir_%s %s\n# TYPE weir_%s %s\n", name, metrics[metric].help, name,
            slice_ends_with(slice_of(name), "_total") ? "counter" : "gauge");
}

void metric_write_samples(FILE *file, Metric metric, const char *labels, const MetricSet *set) {
    for (size_t i = 0; i < set->samples.count; i++) {
        const MetricSample *sample = &set->samples.items[i];
        if (sample->metric != metric)
            continue;
        fprintf(file, "weir_%s{%s%s} ", metrics[metric].name, labels + (*labels == ','),
                sample->labels);
        json_number(&(JsonWriter){.file = file}, NULL, sample->value);
        putc('\n', file);
    }
}
