#!/usr/bin/env bash
# weir report, short of opening the page: its data, its secrets and its errors.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
fixtures=tests/fixtures

# holds_answer COMMAND SOURCE [FLAG...]: the report holds exactly what that command prints.
holds_answer() {
    expect_status 0 "$@" --json
    mv "$scratch/out" "$scratch/answer"
    expect_status 0 report "${@:2}" --json
    json_holds ".$1 == \$answer[0]" --slurpfile answer "$scratch/answer" "$scratch/out" ||
        fail "the report of $2 differs from weir $1"
}

holds_answer explain $fixtures/spark/retry.zstd
holds_answer predict $fixtures/spark/retry.zstd --cores 2,8
holds_answer size $fixtures/spark/retry.zstd --deadline 1min
holds_answer explain $fixtures/traces/pytorch.json
holds_answer show $fixtures/etl/orders.ktr
holds_answer predict $fixtures/etl/visits.hpl --run $fixtures/etl/visits-run.json
holds_answer size examples/flows/clicks.yaml --rate 80/s
holds_answer size examples/flink/wordcount.jsonl.zst
holds_answer show $fixtures/flink/q5-archive.json

# The timeline's critical path is as long as the run, and a window's rows add up, cut down or not.
for source in $fixtures/spark/{concurrent,iterative,lost-executor}.zstd $fixtures/traces/tensorflow.json; do
    # shellcheck disable=SC2016 # The variables are jq's.
    expect_json '.explain.duration_s as $whole | .timeline as {$path, $tick_s}
        | ([range(0; $path | length; 5) | $path[. + 1] * $path[. + 4]] | add * $tick_s / 1e6
            | near($whole; $whole / 1000))
        and all(.windows[].summary.activity | map(.cp) | add; near(1; 1e-6))' report "$source"
done
jq -n '[range(30) | {ph: "X", name: "step \(.)", pid: 1, tid: 1, ts: (. * . + .), dur: (2 * . + 2)}]' >"$scratch/trace"
expect_json '[.windows[0].summary.operator[].name] == [(range(29; 17; -1) | "step \(.)"), null]
    and (.windows[0].summary.operator | map(.cp) | add | near(1; 1e-9))' report "$scratch/trace" --window 1h

jq -n '["w 10", "w 9", "v", "w 100", "w 1a", "w"] | map({ph: "X", name: "x", pid: 1, tid: ., ts: 0, dur: 1})' >"$scratch/trace"
expect_json '.timeline | [.workers[.rows[range(0; 12; 2)]]] == ["v", "w", "w 1a", "w 9", "w 10", "w 100"]' report "$scratch/trace"
expect_json '.curve.predictions | all(.cost > 0)' report $fixtures/spark/dynamic.zstd --price 2
# A job with many runs leaves room for the others' reports.
mkdir "$scratch/nights"
for name in long-{1..26} brief; do
    sed "s/\"App Name\":\"minimal\"/\"App Name\":\"$name\"/" $fixtures/spark/minimal >"$scratch/nights/$name"
done
expect_json '[.reports[].show.application] == [.fleet.applications[:24][].name, null, null, "brief"]
    and [.fleet.applications[].job_rank] == [(range(26) | 1), 2]' report "$scratch/nights"

# Every part of a log that may hold a secret gets one.
jq -c 'if .Event == "SparkListenerEnvironmentUpdate" then
        (.["JVM Information", "Spark Properties", "Hadoop Properties", "System Properties", "Classpath Entries"]
            += {"spark.executorEnv.HOME": "hunter2", "spark.hadoop.fs.s3a.secret.key": "hunter2"})
    elif .Properties then
        .Properties += {"my.setting": "hunter2", "spark.job.description": "load jdbc:x://db?password=hunter2"}
    else . end' $fixtures/spark/minimal | sed 's|read lines|read s3a://ann:hunter2@bucket|g' >"$scratch/log"
expect_status 0 report "$scratch/log" -o "$scratch/log.html"
grep -qF 'read s3a://*@bucket' "$scratch/log.html" || fail "the stage's name is not in the report"
if grep -q hunter2 "$scratch/log.html"; then fail "a secret of the log is in the report"; fi
expect_status 0 report $fixtures/etl/visits.hpl -o -
if grep -q not-for-reports "$scratch/out"; then fail "a step's password is in the report"; fi

expect_error 2 "report needs -o FILE.html" report "$scratch/log"
expect_error 2 "is an input, which the output would replace" report "$scratch/log" -o "$scratch/./log"
expect_error 2 "at most 2000 windows" report "$scratch/log" --window 1us -o "$scratch/log.html"
expect_error 1 "the cost of its steps is not known" report $fixtures/etl/visits.hpl --deadline 1min -o "$scratch/log.html"
expect_error 1 "No such file" report "$scratch/log" -o "$scratch/none/log.html"
grep -q bucket "$scratch/log.html" || fail "a failure spoiled the earlier report"
