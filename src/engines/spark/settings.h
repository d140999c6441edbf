/* The only Spark settings that weir keeps. */
#pragma once

#include "base/arena.h"
#include "model/settings.h"

/* ROW(id, key, syntax, Spark's default or NULL) */
#define SPARK_APPLICATION_SETTINGS(ROW)                                                            \
    ROW(SETTING_EXECUTORS, "spark.executor.instances", NUMBER, NULL)                               \
    ROW(SETTING_EXECUTOR_CORES, "spark.executor.cores", NUMBER, NULL)                              \
    ROW(SETTING_MAX_CORES, "spark.cores.max", NUMBER, NULL)                                        \
    ROW(SETTING_EXECUTOR_GPUS, "spark.executor.resource.gpu.amount", NUMBER, NULL)                 \
    ROW(SETTING_TASK_GPUS, "spark.task.resource.gpu.amount", NUMBER, NULL)                         \
    ROW(SETTING_SPECULATION, "spark.speculation", SWITCH, "false")                                 \
    ROW(SETTING_TASK_CORES, "spark.task.cpus", NUMBER, "1")                                        \
    ROW(SETTING_LOCALITY_WAIT, "spark.locality.wait", MILLISECONDS, "3s")                          \
    ROW(SETTING_NETWORK_TIMEOUT, "spark.network.timeout", SECONDS, "120s")                         \
    ROW(SETTING_DRIVER_CORES, "spark.driver.cores", NUMBER, "1")                                   \
    ROW(SETTING_DRIVER_HEAP, "spark.driver.memory", MEBIBYTES, "1g")                               \
    ROW(SETTING_EXECUTOR_HEAP, "spark.executor.memory", MEBIBYTES, "1g")                           \
    ROW(SETTING_EXECUTOR_OVERHEAD, "spark.executor.memoryOverhead", MEBIBYTES, NULL)               \
    ROW(SETTING_OVERHEAD_FACTOR, "spark.executor.memoryOverheadFactor", NUMBER, "0.1")             \
    ROW(SETTING_MIN_OVERHEAD, "spark.executor.minMemoryOverhead", MEBIBYTES, "384m")               \
    ROW(SETTING_WORKING_MEMORY, "spark.memory.fraction", NUMBER, "0.6")                            \
    ROW(SETTING_USES_OFF_HEAP, "spark.memory.offHeap.enabled", SWITCH, "false")                    \
    ROW(SETTING_OFF_HEAP, "spark.memory.offHeap.size", BYTES, "0")                                 \
    ROW(SETTING_HELPER_MEMORY, "spark.executor.pyspark.memory", MEBIBYTES, NULL)                   \
    ROW(SETTING_LOGS_PEAKS, "spark.eventLog.logStageExecutorMetrics", SWITCH, "false")             \
    ROW(SETTING_PEAK_INTERVAL, "spark.executor.metrics.pollingInterval", MILLISECONDS, "0")        \
    ROW(SETTING_PROCESS_PEAKS, "spark.executor.processTreeMetrics.enabled", SWITCH, "false")       \
    ROW(SETTING_DYNAMIC_ALLOCATION, "spark.dynamicAllocation.enabled", SWITCH, "false")            \
    ROW(SETTING_MIN_EXECUTORS, "spark.dynamicAllocation.minExecutors", NUMBER, "0")                \
    ROW(SETTING_MAX_EXECUTORS, "spark.dynamicAllocation.maxExecutors", NUMBER, NULL)               \
    ROW(SETTING_FIRST_EXECUTORS, "spark.dynamicAllocation.initialExecutors", NUMBER, NULL)         \
    ROW(SETTING_ALLOCATION_RATIO, "spark.dynamicAllocation.executorAllocationRatio", NUMBER, "1")  \
    ROW(SETTING_BACKLOG_TIMEOUT, "spark.dynamicAllocation.schedulerBacklogTimeout", SECONDS, "1s") \
    ROW(SETTING_SUSTAINED_BACKLOG_TIMEOUT,                                                         \
        "spark.dynamicAllocation.sustainedSchedulerBacklogTimeout", SECONDS, NULL)                 \
    ROW(SETTING_IDLE_TIMEOUT, "spark.dynamicAllocation.executorIdleTimeout", SECONDS, "60s")       \
    ROW(SETTING_CACHED_IDLE_TIMEOUT, "spark.dynamicAllocation.cachedExecutorIdleTimeout", SECONDS, \
        NULL)                                                                                      \
    ROW(SETTING_SHUFFLE_SERVICE, "spark.shuffle.service.enabled", SWITCH, "false")                 \
    ROW(SETTING_SHUFFLE_TRACKING, "spark.dynamicAllocation.shuffleTracking.enabled", SWITCH, NULL) \
    ROW(SETTING_SHUFFLE_TRACKING_TIMEOUT, "spark.dynamicAllocation.shuffleTracking.timeout",       \
        MILLISECONDS, NULL)                                                                        \
    ROW(SETTING_DECOMMISSION, "spark.decommission.enabled", SWITCH, "false")                       \
    ROW(SETTING_HAND_OVER, "spark.storage.decommission.enabled", SWITCH, "false")                  \
    ROW(SETTING_HAND_OVER_SHUFFLES, "spark.storage.decommission.shuffleBlocks.enabled", SWITCH,    \
        NULL)

#define SPARK_QUERY_SETTINGS(ROW)                                                                  \
    ROW(SETTING_SHUFFLE_PARTITIONS, "spark.sql.shuffle.partitions", NUMBER, "200")                 \
    ROW(SETTING_ADAPTIVE, "spark.sql.adaptive.enabled", SWITCH, NULL)                              \
    ROW(SETTING_MERGE_PARTITIONS, "spark.sql.adaptive.coalescePartitions.enabled", SWITCH, "true") \
    ROW(SETTING_PARTITIONS_BEFORE_MERGING,                                                         \
        "spark.sql.adaptive.coalescePartitions.initialPartitionNum", NUMBER, NULL)                 \
    ROW(SETTING_PARTITION_TARGET_BYTES, "spark.sql.adaptive.advisoryPartitionSizeInBytes", BYTES,  \
        "64m")                                                                                     \
    ROW(SETTING_PARTITION_MIN_BYTES, "spark.sql.adaptive.coalescePartitions.minPartitionSize",     \
        BYTES, "1m")                                                                               \
    ROW(SETTING_PARALLELISM_FIRST, "spark.sql.adaptive.coalescePartitions.parallelismFirst",       \
        SWITCH, "true")                                                                            \
    ROW(SETTING_SPLIT_SKEW, "spark.sql.adaptive.skewJoin.enabled", SWITCH, "true")                 \
    ROW(SETTING_FORCE_SPLIT_SKEW, "spark.sql.adaptive.forceOptimizeSkewedJoin", SWITCH, "false")   \
    ROW(SETTING_SKEW_FACTOR, "spark.sql.adaptive.skewJoin.skewedPartitionFactor", NUMBER, "5")     \
    ROW(SETTING_SKEW_BYTES, "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", BYTES,  \
        "256m")                                                                                    \
    ROW(SETTING_BROADCAST_BYTES, "spark.sql.autoBroadcastJoinThreshold", BYTES, "10m")             \
    ROW(SETTING_ADAPTIVE_BROADCAST_BYTES, "spark.sql.adaptive.autoBroadcastJoinThreshold", BYTES,  \
        NULL)                                                                                      \
    ROW(SETTING_SPLIT_BYTES, "spark.sql.files.maxPartitionBytes", BYTES, "128m")                   \
    ROW(SETTING_FILE_OPEN_BYTES, "spark.sql.files.openCostInBytes", BYTES, "4m")                   \
    ROW(SETTING_PYTHON_BATCHES, "spark.sql.execution.pythonUDF.arrow.enabled", SWITCH, "false")

void spark_default_settings(Settings *settings);
/* Takes account of what a release lacks, and of its defaults. 3.2 is 302. */
void spark_settings_of_release(int release, Settings *settings);
/* `texts` has one for each SettingId, empty where it is not set. One that does not parse leaves its
 * setting unknown. True if a value changed. */
bool spark_take_settings(Arena *arena, const Slice *texts, SettingOrigin origin,
                         Settings *settings);
