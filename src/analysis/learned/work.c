#include "analysis/learned/work.h"

enum {
    SQL_OWN_FIELDS = 4 /* what a row costs beside its fields */
};

static const double cached_entries = 2000;

const char *const engine_cost_names[COST_COUNT] = {
    "source_s",       "call_s",        "chain_field_s",      "ship_s",          "ship_field_s",
    "ship_byte_s",    "buffer_s",      "remote_buffer_s",    "remote_byte_s",   "wake_s",
    "state_s",        "window_s",      "firing_s",           "result_s",        "other_share",
    "time_slice_s",   "buffer_share",  "burst_share",        "least_latency_s", "field_s",
    "byte_s",         "state_field_s", "state_miss_s",       "kept_byte_s",     "idle_cores",
    "link_share",     "timestamp_s",   "watermark_share",    "disk_state_s",    "disk_byte_s",
    "disk_firing_s",  "checkpoint_s",  "checkpoint_entry_s", "sql_share",       "sql_field_s",
    "sql_state_share"};

const EngineCosts usual_costs = {{
    [COST_SOURCE] = 0.1e-6,       [COST_CALL] = 0.1e-6,         [COST_CHAIN_FIELD] = 0.002e-6,
    [COST_SHIP] = 0.15e-6,        [COST_SHIP_FIELD] = 0.005e-6, [COST_SHIP_BYTE] = 0.002e-6,
    [COST_BUFFER] = 20e-6,        [COST_REMOTE_BUFFER] = 20e-6, [COST_REMOTE_BYTE] = 0.001e-6,
    [COST_WAKE] = 20e-6,          [COST_STATE] = 0.2e-6,        [COST_WINDOW] = 0.1e-6,
    [COST_FIRING] = 1e-6,         [COST_RESULT] = 0.1e-6,       [COST_OTHER_SHARE] = 0.1,
    [COST_TIME_SLICE] = 0.3e-3,   [COST_BUFFER_SHARE] = 1,      [COST_BURST_SHARE] = 0.35,
    [COST_LEAST_LATENCY] = 3e-3,  [COST_FIELD] = 0.002e-6,      [COST_BYTE] = 0.0005e-6,
    [COST_STATE_FIELD] = 0.02e-6, [COST_STATE_MISS] = 0.3e-6,   [COST_KEPT_BYTE] = 0.001e-6,
    [COST_IDLE_CORES] = 0.005,    [COST_LINK_SHARE] = 0.1,      [COST_TIMESTAMP] = 0.25e-6,
    [COST_WATERMARK_SHARE] = 0.7, [COST_DISK_STATE] = 4e-6,     [COST_DISK_BYTE] = 0.005e-6,
    [COST_DISK_FIRING] = 10e-6,   [COST_CHECKPOINT] = 1e-3,     [COST_CHECKPOINT_ENTRY] = 1.5e-6,
    [COST_SQL_SHARE] = 2,         [COST_SQL_FIELD] = 0.06e-6,   [COST_SQL_STATE_SHARE] = 1,
}};

double records_taken_per_s(const QueryOperator *op) {
    return op->in_per_s * (op->logic.partitioning == PARTITIONING_BROADCAST ? op->parallelism : 1);
}

/* The time windows of single keys that fire in a second. */
static double firings_per_s(const QueryOperator *op) {
    const FlowLogic *logic = &op->logic;
    return has_time_window(op) ? keys_among(logic, op->in_per_s * logic->window) / logic->slide : 0;
}

double text_bytes(double record_bytes, double fields) {
    return fmax(record_bytes - fields * BYTES_PER_FIELD, 0);
}

static double width_cost_s(const double *cost, double record_bytes, double fields) {
    return fields * cost[COST_FIELD] + text_bytes(record_bytes, fields) * cost[COST_BYTE];
}

/* What state on disk adds to each access, or 0. */
static double disk_cost_s(const Query *query, const double *cost, const QueryOperator *op) {
    return query->settings.has_state_on_disk
               ? cost[COST_DISK_STATE] + op->bytes_in * cost[COST_DISK_BYTE]
               : 0;
}

double firing_cores(const Query *query, const double *cost, const QueryOperator *op) {
    double firing_s =
        cost[COST_FIRING] + query->settings.has_state_on_disk * cost[COST_DISK_FIRING];
    return op->logic.window > 0 ? firings_per_s(op) * firing_s + op->out_per_s * cost[COST_RESULT]
                                : 0;
}

bool is_summed_early(const Query *query, const QueryOperator *op) {
    return query->is_sql && op->logic.kind == KIND_AGGREGATE && has_time_window(op);
}

double early_sums_per_s(const Query *query, const QueryOperator *op) {
    double senders = query->operators[op->inputs[0].from].parallelism, slide = op->logic.slide;
    return senders * keys_among(&op->logic, op->in_per_s * slide / senders) / slide;
}

double state_cores(const Query *query, const double *cost, const QueryOperator *op,
                   double entries) {
    if (op->logic.kind != KIND_AGGREGATE && op->logic.kind != KIND_JOIN)
        return 0;
    double overlap = window_overlap(op), each_s = cost[COST_STATE];
    double access_s = disk_cost_s(query, cost, op) +
                      (op->logic.kind == KIND_AGGREGATE) * op->fields_in * cost[COST_STATE_FIELD];
    double miss_s = cost[COST_STATE_MISS] * log10(1 + entries / op->parallelism / cached_entries);
    access_s += miss_s;
    if ((op->logic.kind == KIND_JOIN || op->logic.counts_records) &&
        !query->settings.has_state_on_disk)
        each_s += cost[COST_KEPT_BYTE] * (op->bytes_in + RECORD_HEADER_BYTES);
    double accesses_per_s = records_taken_per_s(op) * fmax(overlap, 1);
    if (is_summed_early(query, op)) {
        accesses_per_s = early_sums_per_s(query, op) + firings_per_s(op) * overlap;
        each_s = 0;
    } else if (op->logic.counts_records) {
        each_s += cost[COST_STATE] * sqrt(overlap);
    }
    double cores = records_taken_per_s(op) * each_s +
                   accesses_per_s * (access_s + has_time_window(op) * cost[COST_WINDOW]) +
                   firing_cores(query, cost, op) + firings_per_s(op) * miss_s;
    return cores * (query->is_sql ? cost[COST_SQL_STATE_SHARE] : 1);
}

double state_entries(const QueryOperator *op) {
    const FlowLogic *logic = &op->logic;
    if (!has_time_window(op))
        return logic->kind == KIND_AGGREGATE
                   ? logic->keys * (logic->slide < logic->window ? logic->window : 1)
                   : 0;
    double records = op->in_per_s * logic->window / 2;
    return window_overlap(op) * (logic->kind == KIND_JOIN ? records : keys_among(logic, records));
}

double record_cost_s(const Query *query, const double *cost, const QueryOperator *op) {
    OperatorKind kind = op->logic.kind;
    double each_s = cost[op->input_count ? COST_CALL : COST_SOURCE];
    if (kind == KIND_FILTER || kind == KIND_MAP)
        each_s += width_cost_s(cost, op->bytes_in, op->fields_in);
    if (kind != KIND_FILTER && kind != KIND_SINK && op->in_per_s > 0)
        each_s +=
            width_cost_s(cost, op->record_bytes, op->logic.fields) * op->out_per_s / op->in_per_s;
    if (kind == KIND_SOURCE && query->settings.watermark_interval_s > 0)
        each_s += cost[COST_TIMESTAMP];
    if (!query->is_sql)
        return each_s;
    return kind == KIND_SOURCE || kind == KIND_SINK
               ? each_s + (op->logic.fields + SQL_OWN_FIELDS) * cost[COST_SQL_FIELD]
               : each_s * (kind == KIND_FILTER ? 1 : cost[COST_SQL_SHARE]);
}
