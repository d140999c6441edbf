#include "engines/flink/state.h"

#include <math.h>

const char flink_state_metrics_conf[] = "state.backend.rocksdb.metrics.block-cache-hit: true\n"
                                        "state.backend.rocksdb.metrics.block-cache-miss: true\n"
                                        "state.backend.rocksdb.metrics.block-cache-capacity: true\n"
                                        "state.backend.rocksdb.metrics.block-cache-usage: true\n"
                                        "state.latency-track.keyed-state-enabled: true";

#define HITS ".rocksdb_block_cache_hit"
#define MISSES ".rocksdb_block_cache_miss"
#define CAPACITY ".rocksdb_block-cache-capacity"
#define USAGE ".rocksdb_block-cache-usage"
#define LIVE_SIZE ".rocksdb_estimate-live-data-size"

/* Aggregating and reducing state read before they write. */
static bool is_read_latency(Slice name) {
    static const char *const reads[] = {"StateGet", "StateContains", "reducingStateAdd",
                                        "aggregatingStateAdd"};
    bool reads_state = false;
    for (size_t i = 0; slice_ends_with(name, "Latency_mean") && i < COUNT_OF(reads); i++)
        reads_state |= slice_find(name, reads[i]) != NULL;
    return reads_state;
}

bool flink_is_state_metric(Slice name) {
    return slice_ends_with(name, HITS) || slice_ends_with(name, MISSES) ||
           slice_ends_with(name, CAPACITY) || slice_ends_with(name, USAGE) ||
           slice_ends_with(name, LIVE_SIZE) || is_read_latency(name);
}

/* Each state of an operator reports the same cache. Nothing tells how often each is read, so only
 * the quickest is sure to be part of a record's cost. */
void flink_read_state(const Metrics *metrics, StateCounters *state) {
    double live_bytes = 0, read_s = NAN;
    for (size_t i = 0; i < metrics->values.count; i++) {
        const JsonNode *metric = metrics->values.items[i];
        Slice name = slice_of(node_text(metric, "id"));
        double sum = fmax(node_number(metric, "sum"), 0);
        state->is_in_store |= slice_find(name, ".rocksdb_") != NULL;
        if (slice_ends_with(name, HITS))
            state->hits += sum;
        else if (slice_ends_with(name, MISSES))
            state->misses += sum;
        else if (slice_ends_with(name, CAPACITY))
            state->cache_bytes = fmax(state->cache_bytes, sum);
        else if (slice_ends_with(name, USAGE))
            state->used_bytes = fmax(state->used_bytes, sum);
        else if (slice_ends_with(name, LIVE_SIZE))
            live_bytes += sum;
        else if (is_read_latency(name) && sum > 0)
            read_s = fmin(read_s, node_number(metric, "avg") / 1e9);
    }
    state->bytes = fmax(state->bytes, live_bytes);
    state->read_s = known_or(read_s, 0);
}
