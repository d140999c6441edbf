#!/usr/bin/env bash
# Runs that failed, logs that lack events, barriers and GPUs.
# shellcheck source=tests/support/caveats.sh disable=SC2016
source tests/support/caveats.sh
# shellcheck source=tests/support/spark_log.sh
source tests/support/spark_log.sh
logs=tests/fixtures/spark-irregular
log=$scratch/log

# Its 6 tasks start together or not at all.
expect_json '.cores == 6' size $logs/barrier.8.zstd --deadline 1h
expect_json '[.predictions[].cores] == [6, 12] and any(.warnings[]; contains("fewer than 6"))' \
    predict $logs/barrier.8.zstd --cores 5,6,12
expect_error 1 "stage 1 (train) is a barrier stage" predict $logs/barrier.8.zstd --cores 4

expect_json '.findings[0] | .kind == "failure" and .ui.stage == 1 and .gain_s == null
    and (.message | contains("IllegalArgumentException") and (contains("bad row") | not))' \
    explain $logs/failing.4.zstd
expect_json 'any(.warnings[]; contains("1 job failed"))' predict $logs/failing.4.zstd
expect_caveat "ended with a job that failed" size $logs/failing.4.zstd --deadline 1h
expect_caveat "after: it ends with a job that failed" diff $logs/{barrier.8,failing.4}.zstd
expect_json '.warnings == []' size $logs/failing.4.zstd --deadline 1h --query prepare --host-cores 64
expect_json '.applications[0].size == null' explain $logs/failing.4.zstd --since 1970-01-02

# The job that a finished query left behind is no failure of the run.
expect_json '.counts.failed_jobs == 1 and all(.warnings[]; contains("failed") | not)' \
    explain $logs/empty-join.4.zstd
expect_json '.meets_target' size $logs/empty-join.4.zstd --deadline 1h

# Served in order, these jobs would take over a tenth longer.
expect_status 0 explain $logs/sharing-pool.8.zstd --json
expect_json "(.replay_check.error | near(0; 0.03))
    and (.predictions[0].response_time_s / $(jq .duration_s "$scratch/out") | near(1; 0.07))" \
    predict $logs/sharing-pool.4.zstd --cores 8

# Dropped events leave slots that only look idle.
zstd -dc tests/fixtures/spark/healthy.zstd | grep -vE '"Task ID":(5|6|9|10|13),' >"$log"
expect_json '.findings == [] and (.warnings[0] | contains("lacks at least 5 tasks"))' explain "$log"
expect_caveat "lacks at least 5 tasks" size "$log" --deadline 1h
expect_error 1 "lacks tasks" diff tests/fixtures/spark/healthy.zstd "$log" --fail-over 10%

# without_jobs FIRST LAST: as when a part of a rolling log is gone, or has been compacted.
without_jobs() {
    zstd -dc tests/fixtures/spark/iterative.zstd |
        sed "/JobStart\",\"Job ID\":$1,/,/JobEnd\",\"Job ID\":$2,/d" >"$log"
}
without_jobs 1 1
expect_json '.idle_s > 0.2 and all(.findings[]; .kind != "driver")' explain "$log"
expect_caveat "tasks that ran" size "$log" --deadline 1h
without_jobs 0 0
expect_json '.startup_s == null' explain "$log"
expect_caveat "tasks that ran" size "$log" --deadline 1h
expect_json '.meets_target' size "$log" --deadline 1h --from +0s

# A job that queued until it was cancelled is no time in which the cores went unused.
spark_log name=queued slots=2 tasks=2 | jq -c '
    if .Event == "SparkListenerJobStart" then
        (."Job ID" = 1 | ."Stage Infos"[0]."Stage ID" = 1
            | ., {Event: "SparkListenerStageSubmitted", "Stage Info": ."Stage Infos"[0]}), .
    elif .Event == "SparkListenerStageCompleted" then
        ., (."Stage Info" += {"Stage ID": 1, "Failure Reason": "cancelled"})
    elif .Event == "SparkListenerJobEnd" then ., (."Job ID" = 1 | ."Job Result".Result = "JobFailed")
    else . end' >"$log"
expect_json '.applications[0].cause == null' explain "$log" --since 1970-01-02

# set_at_start [KEY VALUE]...: 4 tasks of 100 s, one on each of 4 executors of 2 cores.
set_at_start() {
    spark_log name=score slots=8 tasks=8 | jq -c --args '
        if ."Spark Properties" then ."Spark Properties" += ([$ARGS.positional | _nwise(2) | {(.[0]): .[1]}] | add)
        elif ."Stage Info" then ."Stage Info"."Number of Tasks" = 4
        else select((."Task Info".Index // 0) % 2 == 0) end' "$@" >"$log"
}
set_at_start spark.executor.resource.gpu.amount 1 spark.task.resource.gpu.amount 1
expect_json '[.predictions[] | [.executor_cores, .response_time_s]] == [[2, 400], [2, 200]]' \
    predict "$log" --executors 1,2
set_at_start spark.executor.resource.gpu.amount 1 spark.task.resource.gpu.amount 0.5
expect_json '.predictions[0].response_time_s == 200' predict "$log" --executors 1

set_at_start spark.master spark://master:7077 spark.databricks.clusterUsageTags.sparkVersion 13.3
expect_json '.executors == 1 and .conf == null' size "$log" --deadline 1h
expect_text "On Databricks, set that through the number of workers" size "$log" --deadline 1h
set_at_start spark.master spark://master:7077 spark.dynamicAllocation.enabled true spark.cores.max 2
expect_json '.conf | contains("maxExecutors=2 --conf spark.cores.max=4")' size "$log" --deadline 150s

expect_json 'any(.warnings[]; contains("stream"))' predict tests/fixtures/spark/streaming.zstd

# Advice names only what would act there.
expect_json '.findings[0].conf | contains("spark.driver.memory=")' explain tests/fixtures/spark/gc.zstd
expect_json '.findings[0].advice | contains("speculation") | not' explain tests/fixtures/spark/straggler.zstd
