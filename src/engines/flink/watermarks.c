#include "engines/flink/watermarks.h"

#include "base/listing.h"
#include "base/secrets.h"
#include "engines/flink/memo.h"

#include <math.h>

#define SPLIT ".watermark.currentWatermark"
#define OFFSET ".currentOffset"

/* A watermark that is closer to the others or to the clock needs no culprit. */
static const double NOTABLE_LAG_S = 5;
/* By default Flink refreshes its metrics every 10 s. */
static const double STANDSTILL_S = 5;
static const double ROUNDING_MS = 1000;

enum {
    MOST_NAMED = 3
};

bool flink_is_emitted_watermark(Slice name) {
    return slice_ends_with(name, ".currentOutputWatermark") || slice_ends_with(name, SPLIT);
}

/* The least long stands for none, and the greatest for a finished input. */
static double model_ms(double ms) {
    return isnan(ms) ? 0 : ms < -9e18 ? -1 : MAX(ms, 1);
}

/* From Flink 2.1 on. A split that is marked idle has a lower one, and holds nothing back. */
static void name_splits(Arena *scratch, const Metrics *metrics, const EmittedWatermark *emitted,
                        Listing *names) {
    for (size_t i = 0; i < metrics->values.count; i++) {
        Slice name = slice_of(node_text(metrics->values.items[i], "id"));
        double ms = model_ms(node_number(metrics->values.items[i], "min"));
        slice_take_until(&name, ".split.");
        if (slice_take_end(&name, SPLIT) && fabs(ms - emitted->lowest_ms) <= ROUNDING_MS &&
            emitted->highest_ms - ms > 1000 * NOTABLE_LAG_S)
            listing_add(scratch, names, "%.*s", (int)name.length, name.bytes);
    }
}

static bool is_offset(Slice name) {
    return slice_find(name, ".KafkaSourceReader.topic.") && slice_ends_with(name, OFFSET);
}

static double note_progress(FlinkRest *rest, const char *key, double offset, double now_s) {
    FlinkMemo *memo = flink_memo(rest);
    uint32_t i = memo ? names_intern(&rest->arena, &memo->partitions, slice_of(key)) : NO_ID;
    if (memo && i == memo->progress.count)
        ARRAY_PUSH(&rest->arena, memo->progress, (PartitionProgress){offset, now_s});
    if (!memo || i >= memo->progress.count)
        return now_s;
    if (memo->progress.items[i].offset != offset)
        memo->progress.items[i] = (PartitionProgress){offset, now_s};
    return memo->progress.items[i].moved_s;
}

/* Those of Kafka's whose offsets have stood still while others moved. */
static void name_partitions(FlinkRest *rest, Arena *scratch, const char *path, double now_s,
                            Listing *names) {
    Metrics offsets = {0};
    flink_read_metrics(rest, scratch, path, is_offset, &offsets, &(Error){0});
    double *moved_s = ARENA_NEW(scratch, double, offsets.values.count), latest_s = 0;
    for (size_t i = 0; moved_s && i < offsets.values.count; i++) {
        const JsonNode *metric = offsets.values.items[i];
        moved_s[i] =
            note_progress(rest, arena_printf(scratch, "%s%s", path, node_text(metric, "id")),
                          node_number(metric, "max"), now_s);
        latest_s = MAX(latest_s, moved_s[i]);
    }
    for (size_t i = 0; moved_s && i < offsets.values.count; i++) {
        Slice partition = slice_of(node_text(offsets.values.items[i], "id"));
        slice_take_until(&partition, ".topic.");
        slice_take_end(&partition, OFFSET);
        Slice topic = slice_take_until(&partition, ".partition.");
        if (latest_s - moved_s[i] >= STANDSTILL_S)
            listing_add(scratch, names, "%.*s-%.*s", (int)topic.length, topic.bytes,
                        (int)partition.length, partition.bytes);
    }
}

/* An operator before the one that makes the watermarks has none, so the chain's is the highest. */
void flink_read_watermarks(FlinkRest *rest, const char *path, const Metrics *metrics, double now_s,
                           bool has_windows, Arena *arena, EmittedWatermark *emitted) {
    double lowest_ms = NAN, highest_ms = NAN;
    bool has_splits = false, is_source = false;
    for (size_t i = 0; i < metrics->values.count; i++) {
        const JsonNode *metric = metrics->values.items[i];
        Slice name = slice_of(node_text(metric, "id"));
        if (!flink_is_emitted_watermark(name))
            continue;
        has_splits |= slice_ends_with(name, SPLIT);
        is_source |= slice_starts_with(name, "Source_");
        if (!slice_ends_with(name, SPLIT))
            lowest_ms = fmax(lowest_ms, node_number(metric, "min"));
        if (node_number(metric, "max") < 9e18)
            highest_ms = fmax(highest_ms, node_number(metric, "max"));
    }
    *emitted = (EmittedWatermark){model_ms(lowest_ms), model_ms(highest_ms), NULL};
    if (!is_source || emitted->lowest_ms == 0 ||
        fmax(1000 * now_s, emitted->highest_ms) - emitted->lowest_ms < 1000 * NOTABLE_LAG_S)
        return;
    Arena scratch = {0};
    Listing names = {.most = MOST_NAMED};
    bool has_offsets = false;
    FOR_EACH_CHILD(metric, metrics->names) {
        has_offsets |= is_offset(slice_of(node_text(metric, "id")));
    }
    if (has_splits)
        name_splits(&scratch, metrics, emitted, &names);
    if (has_offsets && !names.count && (emitted->highest_ms > 0 || has_windows))
        name_partitions(rest, &scratch, path, now_s, &names);
    if (names.count)
        emitted->splits = secrets_masked(arena, slice_of(listing_text(&scratch, names)));
    arena_free(&scratch);
}
