#!/usr/bin/env bash
# Tasks that take several cores, by a setting or by a resource profile.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
logs=tests/fixtures/spark-irregular
log=$scratch/log

# 16 tasks of 300 ms and 2 cores. Spark logs the executor's 8 cores before the setting.
wide=$logs/wide-tasks.8.zstd
expect_json '.counts.slots == 4' explain $wide
expect_json '.cores == 4' size $wide --deadline 5s
expect_json '.predictions[0].response_time_s | near(2.56; 0.1)' predict $wide --cores 4
expect_text "4 2.56 s 2.52 s to 2.61 s 0.50x 11.7 s" predict $wide --cores 4
expect_error 1 "fails on fewer than 2 cores" predict $wide --cores 1

# The same executors run 24 tasks of 1 core, 6 of 3 and 12 of 2, of 3 s each.
two=$logs/task-profiles.2.zstd three=$logs/task-profiles.3.zstd
expect_json '.findings == []' explain $two
expect_status 0 explain $three --json
expect_json ".predictions[0].response_time_s / $(jq .duration_s "$scratch/out") | near(1; 0.05)" \
    predict $two --executors 3
expect_json '.cores == 12 and (.conf | contains("instances=3 "))' size $two --deadline 25s
# Six cores hold two tasks of 3, where four hold one: 4 + 3 + 4 waves.
expect_json '.predictions[0].response_time_s | near(34; 1.5)' predict $two --executors 1 --executor-cores 6
expect_error 2 "take 3 cores each" predict $two --executor-cores 2
expect_json '.applications[0] | .wasted_core_hours / .core_hours < 0.1' explain $two --since 1970-01-02

# One executor of 2 cores runs 12 tasks of 8 s; then one of 4, asked for by a profile, runs 12 of 2 cores.
own=tests/fixtures/spark/executor-profile.zstd
expect_json '.findings == []' explain $own
expect_json '.predictions[0] | .low_s < 49 and .high_s > 60 and (.response_time_s | near(56; 2))' \
    predict $own --executors 2
expect_json '.predictions[0].core_hours * 3600 | near(396; 4)' predict $own --executors 1
expect_json '.conf | startswith("--conf spark.executor.cores=2 --conf spark.dynamicAllocation.maxExecutors=2 ")' \
    size $own --deadline 70s

# On 4 cores, a job of 2 tasks of 3 cores and a later one of 2 tasks of 1, 10 s each.
jq -nc 'def stage($id): {"Stage ID": $id, "Stage Name": "s\($id)", "Number of Tasks": 2, "Parent IDs": [],
        "Submission Time": 1000, "Resource Profile Id": (1 - $id)};
    {Event: "SparkListenerResourceProfileAdded", "Resource Profile Id": 1,
        "Task Resource Requests": {cpus: {Amount: 3}}},
    {Event: "SparkListenerExecutorAdded", Timestamp: 0, "Executor ID": "0", "Executor Info": {"Total Cores": 4}},
    ((0, 1) | {Event: "SparkListenerJobStart", "Job ID": ., "Submission Time": 1000, "Stage Infos": [stage(.)]},
        {Event: "SparkListenerStageSubmitted", "Stage Info": stage(.)}),
    (range(4) | (. / 2 | floor) as $wave | {Event: "SparkListenerTaskEnd", "Stage ID": (. % 2),
        "Task End Reason": {Reason: "Success"}, "Task Info": {"Task ID": ., Index: $wave, "Executor ID": "0",
        "Launch Time": (1000 + 10000 * $wave), "Finish Time": (11000 + 10000 * $wave)}}),
    ((0, 1) | {Event: "SparkListenerStageCompleted", "Stage Info": (stage(.) + {"Completion Time": 21000})},
        {Event: "SparkListenerJobEnd", "Job ID": ., "Completion Time": 21000}),
    {Event: "SparkListenerApplicationEnd", Timestamp: 21000}' >"$log"
expect_json '[.predictions[].response_time_s] == [20, 10]' predict "$log" --executors 1,2
expect_json '.predictions[0].response_time_s == 30' predict "$log" --executors 1 --executor-cores 3
