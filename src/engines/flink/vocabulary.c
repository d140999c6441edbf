/* Flink's words and advice, and how its counters are to be read. */
#include "engines/flink/vocabulary.h"

#include "engines/flink/memory.h"
#include "engines/flink/state.h"

/* Callbacks that every task gets, that making watermarks adds, and that neither a connector's timer
 * nor back-pressure explains. */
static const double USUAL_CALLBACKS_PER_S = 1.8, WATERMARKS_PER_S = 5;
static const double SOME_CALLBACKS_PER_S = 3, MANY_CALLBACKS_PER_S = 12;

/* Each asynchronous call ends in a callback. So does each wait of a source, which is why a source's
 * chain must have about one for each record. */
static bool shows_async_calls(const Vertex *vertex, const Rates *rates) {
    double callbacks_per_s = rates->callbacks_per_s - USUAL_CALLBACKS_PER_S;
    double records_per_s = rates->in_per_s / vertex->parallelism;
    if (vertex_is_source(vertex))
        return strstr(vertex->name, " -> ") &&
               callbacks_per_s - WATERMARKS_PER_S > 0.8 * records_per_s;
    if (strstr(vertex->name, "Watermark"))
        callbacks_per_s -= WATERMARKS_PER_S;
    return callbacks_per_s > MIN(0.5 * records_per_s, rates->blocked > 0.05 ? MANY_CALLBACKS_PER_S
                                                                            : SOME_CALLBACKS_PER_S);
}

static const struct {
    const char *advice, *conf;
} remedies[] = {
    [CAUSE_THROTTLED_SINK] = {.advice = "Raise the quota or the capacity of what it writes to."},
    [CAUSE_CHECKPOINT_STALLS] =
        {.advice = "Raise execution.checkpointing.interval, or flush and snapshot less."},
    [CAUSE_GC_PAUSES] = {.advice = "Give the TaskManagers more heap, or keep less on it."},
    [CAUSE_FAILING_CHECKPOINTS] =
        {.advice = "See why in the job's Checkpoints page, and mend that first."},
    [CAUSE_STUCK_CALL] = {.advice =
                              "Take a thread dump of its TaskManager: it may be stuck in a call."},
    [CAUSE_SLOW_INSTANCE] =
        {.advice = "Look at its TaskManager's host, or for keys whose records cost more."},
    [CAUSE_IDLE_INPUT] =
        {.advice = "Let an input without records be passed over: add "
                   ".withIdleness(Duration.ofMinutes(1)) to the source's WatermarkStrategy. "
                   "Records that it brings later may then be late. In SQL:",
         .conf = "table.exec.source.idle-timeout: 1 min"},
    [CAUSE_NO_WATERMARKS] =
        {.advice =
             "Give the source a WatermarkStrategy, or its table a WATERMARK clause. "
             "If it has one, a split has never had a record: add .withIdleness(…), or in SQL:",
         .conf = "table.exec.source.idle-timeout: 1 min"},
    [CAUSE_LATE_INPUT] =
        {.advice = "Find why that input is behind. To keep the others from filling the state "
                   "meanwhile, give all sources .withWatermarkAlignment(…) in one group, or in "
                   "SQL the table option scan.watermark.alignment.group."},
    [CAUSE_LATE_WATERMARKS] =
        {.advice = "Unless the records really are that old, lower the out-of-orderness "
                   "that the watermarks allow, and check the timestamps' time zone."},
    [CAUSE_FAILURE] =
        {.advice =
             "Mend that exception first: each restart redoes all work since the last checkpoint."},
    [CAUSE_REPEATED_FAILURE] =
        {.advice = "Catch it there, and skip the record or send it to a side output. A "
                   "restart replays the same records, so if one of them is the cause, "
                   "no restart or rescale gets past it."},
    [CAUSE_OUT_OF_MEMORY] =
        {.advice = "Raise the part of taskmanager.memory that the exception names. If that "
                   "is the heap and state fills it, set state.backend.type: rocksdb."},
    [CAUSE_QUEUED_BARRIERS] =
        {.advice = "Let barriers overtake records, and keep fewer records in flight. "
                   "The overload itself remains to be cured.",
         .conf = "execution.checkpointing.unaligned.enabled: true\n"
                 "taskmanager.network.memory.buffer-debloat.enabled: true"},
    [CAUSE_SLOW_RECORDS] =
        {.advice = "Cure the overload, or look for a single record or timer that takes long. "
                   "Until then, keep fewer records in flight, and raise "
                   "execution.checkpointing.timeout.",
         .conf = "taskmanager.network.memory.buffer-debloat.enabled: true"},
    [CAUSE_SLOW_SNAPSHOTS] =
        {.advice =
             "Look at the storage's speed, and at sinks that flush. Raise "
             "execution.checkpointing.timeout, and with RocksDB upload only what has changed:",
         .conf = "state.backend.incremental: true"},
    [CAUSE_SMALL_CACHE] = {.advice = "Give the TaskManagers more managed memory before more "
                                     "instances. They must restart for it."},
    [CAUSE_UNSEEN_CACHE] = {.advice = "Submit the job with these settings, and ask again.",
                            .conf = flink_state_metrics_conf},
    [CAUSE_SLOW_STORE] =
        {.advice = "Read and write less state for each record, or keep it on a faster local disk "
                   "(state.backend.rocksdb.localdir)."},
};

static void advise(Arena *arena, const Run *run, Finding *finding) {
    (void)arena;
    (void)run;
    if (finding->cause >= COUNT_OF(remedies) || !remedies[finding->cause].advice)
        return;
    finding->remedy.advice = remedies[finding->cause].advice;
    if (remedies[finding->cause].conf)
        finding->remedy.conf = remedies[finding->cause].conf;
}

static const char *memory_conf(Arena *arena, const Window *window, const double *cache_bytes) {
    return flink_advise_memory(arena, window, NULL, cache_bytes, 0).conf;
}

const Vocabulary flink_vocabulary = {
    .engine = "Flink",
    .worker = "TaskManager",
    .advise = advise,
    .stream =
        {
            .default_job_name = "Flink Streaming Job",
            .broker = "Kafka",
            .busy_time_needs = "Flink 1.16 or later and a task that is not a legacy source",
            .waits_twice =
                "this Flink counts long waits twice (FLINK-35764, mended in 1.19.2 and 1.20.1)",
            .longest_unseen_wait_s = 5,
            .buffer_bytes = 32768,
            .shows_async_calls = shows_async_calls,
            /* Write buffers take up to 0.4 of RocksDB's, and indexes and filters some more. */
            .cache_data_share = 0.5,
            .memory_conf = memory_conf,
            .most_parallelism = 32768,
            .buffer_timeout_s = 0.1,
            .spread_setting = "taskmanager.load-balance.mode: SLOTS",
        },
};
