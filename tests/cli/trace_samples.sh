#!/usr/bin/env bash
# Traces that real tracers wrote.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
need_samples
traces=$samples/traces

for trace in "$traces"/*; do
    expect_json '[.summary, .windows[].summary] | all([.activity[].cp] | add | near(1; 1e-9))' \
        explain "$trace" --window 1s
done

expect_json '.counts.workers == 4 and .counts.activities == 67 and (.duration_s | near(0.015554; 0))
    and .summary.operator[0].name == "MatMul" and .warnings == []
    and ([.summary.activity[] | select(.name == "unknown") | .cp] | add // 0) == 0' \
    explain "$traces/tf1_cpu_step_1.json"
expect_json '.counts.activities == 335 and (.warnings[0] | contains("joins 5 steps"))' \
    explain "$traces/tf1_cpu_merged_5_runs.json"
expect_json '([.summary.worker[].name] | sort | .[1:]) == ["GPU 0/stream 20", "GPU 0/stream 7"]
    and (.warnings[0] | contains("CUDA starting up"))' explain "$traces/kineto_alexnet.json.gz"
# Bazel's own report gives the link step 120.329 s.
expect_json '(.summary.operator[1].cp * .duration_s | near(120.329; 0.01))
    and all(.summary.worker[]; .name != "Critical Path")
    and (.warnings[0] | contains("no dependencies"))' explain "$traces/bazel_with_queuing.json.gz"
