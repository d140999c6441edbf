# shellcheck shell=bash

# spark_log name=TEXT slots=N tasks=N [start_s=TIME] [startup_s=N] [pause_s=N] [cores=N] [heap=SIZE]:
# prints a log. On executors of two cores, or that many, one stage of 100 s tasks that all run at
# once; then a pause before the end.
spark_log() {
    local name slots tasks start_s=1700000000 startup_s=0 pause_s=0 cores=2 heap=
    local "$@"
    jq -nc --arg name "$name" --argjson at $((start_s * 1000)) --argjson slots "$slots" \
        --argjson cores "$cores" --arg heap "$heap" \
        --argjson tasks "$tasks" --argjson startup $((startup_s * 1000)) --argjson pause $((pause_s * 1000)) '
        def stage: {"Stage ID": 0, "Stage Attempt ID": 0, "Stage Name": "count", "Number of Tasks": $tasks,
            "Parent IDs": [], "Submission Time": $at};
        {Event: "SparkListenerEnvironmentUpdate", "Spark Properties": ({"spark.app.name": $name, "spark.app.id": "id-7"} +
            if $heap == "" then {} else {"spark.executor.memory": $heap} end)},
        {Event: "SparkListenerApplicationStart", "App Name": $name, "App ID": "id-7", Timestamp: ($at - $startup)},
        (range($slots / $cores) | {Event: "SparkListenerExecutorAdded", Timestamp: $at, "Executor ID": "\(.)",
            "Executor Info": {Host: "h\(.)", "Total Cores": $cores}}),
        {Event: "SparkListenerJobStart", "Job ID": 0, "Submission Time": $at, "Stage Infos": [stage], "Stage IDs": [0]},
        {Event: "SparkListenerStageSubmitted", "Stage Info": stage},
        (range($tasks) | {Event: "SparkListenerTaskEnd", "Stage ID": 0, "Stage Attempt ID": 0,
            "Task End Reason": {Reason: "Success"}, "Task Info": {"Task ID": ., Index: ., Attempt: 0,
            "Launch Time": $at, "Finish Time": ($at + 100000), "Executor ID": "\(. / $cores | floor)", Host: "h\(. / $cores | floor)"}}),
        {Event: "SparkListenerStageCompleted", "Stage Info": (stage + {"Completion Time": ($at + 100000)})},
        {Event: "SparkListenerJobEnd", "Job ID": 0, "Completion Time": ($at + 100000), "Job Result": {Result: "JobSucceeded"}},
        {Event: "SparkListenerApplicationEnd", Timestamp: ($at + 100000 + $pause)}'
}
