/* The engine's settings that analyses care about, by what they mean. A reader keeps only those of
 * their values that parse as a quantity or a switch, so a Run never holds a secret. */
#pragma once

#include "base/arena.h"

typedef enum {
    /* Of an application. */
    SETTING_EXECUTORS,
    SETTING_EXECUTOR_CORES,
    SETTING_MAX_CORES, /* of all executors */
    SETTING_TASK_CORES,
    SETTING_EXECUTOR_GPUS,
    SETTING_TASK_GPUS,
    SETTING_SPECULATION,
    SETTING_LOCALITY_WAIT,
    SETTING_NETWORK_TIMEOUT, /* after which a silent executor counts as lost */
    SETTING_DRIVER_CORES,
    SETTING_DRIVER_HEAP,
    SETTING_EXECUTOR_HEAP,
    SETTING_EXECUTOR_OVERHEAD, /* memory beside the heap */
    SETTING_OVERHEAD_FACTOR,   /* the same as a part of the heap, where that is not set */
    SETTING_MIN_OVERHEAD,
    SETTING_WORKING_MEMORY, /* the part of the heap that holds data */
    SETTING_USES_OFF_HEAP,
    SETTING_OFF_HEAP,      /* memory for data beside the heap */
    SETTING_HELPER_MEMORY, /* for the processes that an executor starts */
    SETTING_LOGS_PEAKS,    /* of memory */
    SETTING_PEAK_INTERVAL,
    SETTING_PROCESS_PEAKS,
    SETTING_DYNAMIC_ALLOCATION,
    SETTING_MIN_EXECUTORS,
    SETTING_MAX_EXECUTORS,
    SETTING_FIRST_EXECUTORS,
    SETTING_ALLOCATION_RATIO,
    SETTING_BACKLOG_TIMEOUT,
    SETTING_SUSTAINED_BACKLOG_TIMEOUT,
    SETTING_IDLE_TIMEOUT,
    SETTING_CACHED_IDLE_TIMEOUT,
    SETTING_SHUFFLE_SERVICE,
    SETTING_SHUFFLE_TRACKING,
    SETTING_SHUFFLE_TRACKING_TIMEOUT,
    SETTING_DECOMMISSION, /* an executor that is given notice takes no more tasks */
    SETTING_HAND_OVER,    /* and moves its data to the others */
    SETTING_HAND_OVER_SHUFFLES,
    /* A query may have its own. */
    SETTING_SHUFFLE_PARTITIONS,
    SETTING_ADAPTIVE,
    SETTING_MERGE_PARTITIONS,
    SETTING_PARTITIONS_BEFORE_MERGING,
    SETTING_PARTITION_TARGET_BYTES,
    SETTING_PARTITION_MIN_BYTES,
    SETTING_PARALLELISM_FIRST,
    SETTING_SPLIT_SKEW,
    SETTING_FORCE_SPLIT_SKEW,
    SETTING_SKEW_FACTOR,
    SETTING_SKEW_BYTES,
    SETTING_BROADCAST_BYTES,
    SETTING_ADAPTIVE_BROADCAST_BYTES,
    SETTING_SPLIT_BYTES, /* of files, for one task */
    SETTING_FILE_OPEN_BYTES,
    SETTING_PYTHON_BATCHES,
    SETTING_COUNT
} SettingId;

typedef enum {
    SET_BY_DEFAULT,
    SET_AT_START,
    SET_IN_SESSION /* by the application's code, which overrides what it is started with */
} SettingOrigin;

typedef enum {
    UNIT_NUMBER,
    UNIT_SWITCH, /* 0 or 1 */
    UNIT_BYTES,
    UNIT_SECONDS
} SettingUnit;

typedef struct {
    const char *key;  /* the engine's name for it */
    const char *text; /* as it was written; NULL if it is not set and has no fixed default */
    double value;     /* NaN where `text` is NULL */
    SettingUnit unit;
    SettingOrigin origin;
    bool is_lacking; /* in this version of the engine, or on this kind of cluster */
} Setting;

typedef struct {
    Setting of[SETTING_COUNT];
} Settings;

/* Any setting that was given, for comparing runs. */
typedef struct {
    const char *key;
    const char *text; /* NULL if it could be a secret */
    uint64_t hash;    /* of the value */
} Property;

static inline bool setting_is_on(const Settings *settings, SettingId id) {
    return settings->of[id].value > 0;
}

/* Two unknown values are the same. */
bool setting_has_value(const Setting *setting, double value);
bool settings_equal(const Settings *first, const Settings *second);
/* A whole value as it would be set: "64m", "true", "200". */
const char *setting_text(Arena *arena, const Setting *setting, double value);
