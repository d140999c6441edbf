#!/usr/bin/env bash
# The files in tests/compat were written by weir 0.1 and its adapters. They must keep their meaning,
# so never change one: a new version of a format gets a new file.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
files=tests/compat
newer=$scratch/newer

# refuses_newer FILE TEXT ARGUMENT...: the arguments name $newer, which is the file as of version 2.
refuses_newer() {
    sed -E '0,/(version|weir_recording)("?: ?)1/s//\1\22/' "$files/$1" >"$newer"
    expect_error 1 "${@:2}"
}

# "price" waits 50 ms for 50 rates, and then takes 130 us for each of 36,000 orders.
expect_json '.predictions[0] | (.closed_form_s | near(4.73; 0.01)) and .total_cores == 6
    and [.operators[] | [.parallelism, .records]] == [[1, 1e5], [1, 50], [2, 1e5], [1, 36050], [1, 4000], [1, 36000]]' \
    predict $files/flow.yaml
refuses_newer flow.yaml 'newer:1:10: this weir reads version 1, not "2"' show "$newer"

expect_json '.operators[4] | .name == "large only" and .rows_read == 1e5 and .rows_written == 1000' \
    show $files/measured-runs.json
expect_json '.costs[5] | (.cost_s | near(53e-6; 1e-6)) and (.wait_s | near(0.01018; 1e-5))' \
    calibrate examples/hop/load.hpl $files/measured-runs.json
refuses_newer measured-runs.json 'reads version 1, not "2"' show "$newer"

calibrated=(predict examples/flows/measured.yaml --cores 4 --calibration)
expect_json '.predictions[0] | (.alpha | near(1.25; 0.001)) and (.response_time_s | near(62.5; 0.1))
    and (.low_s | near(55; 0.1))' "${calibrated[@]}" $files/calibration.json
refuses_newer calibration.json 'reads version 1, not "2"' "${calibrated[@]}" "$newer"

# 100 sentences a second; one costs split 33 ms, and each of its 2 words costs count 26 ms.
expect_json '(.target_rate | near(100; 1)) and [.operators[].recommended] == [1, 5, 8]
    and (.operators[1].true_rate_per_instance | near(30; 0.5))' size $files/recording.jsonl
refuses_newer recording.jsonl "is not a recording of version 1" size "$newer"

# With callbacks, which show that "enrich" makes asynchronous calls.
expect_json '.operators[1] | .recommended == 4 and (.reason | test("other threads"))' size $files/recording-signs.jsonl.zst

# With clusters and limits. A step of that job from 2 instances to 6 did not help.
zstd -qd $files/history-limits.db.zst -o "$scratch/limits.db"
expect_json 'any(.entries[]; .action == "rollback" and (.cluster | startswith("http://127.0.0.1")))' history "$scratch/limits.db"
expect_json '.predictions[0].throughput | near(30; 3)' \
    predict $files/recording-capped.jsonl.zst --parallelism convert=8 --history "$scratch/limits.db"

history=$scratch/history.db
zstd -qd $files/history.db.zst -o "$history"
expect_json '[.entries[].action] == ["wait", "advise", "hold"] and (.entries[1] | .job == "words"
    and .time_s == 1798211475.255 and [.operators[].recommended] == [1, 5, 8])' history "$history"
expect_json '.samples | length == 15 and (.[1] | .operator == "split" and (.busy | near(0.633; 0.001))
    and (.true_rate_per_instance | near(30.05; 0.01)))' history "$history" --samples
expect_status 0 autoscale examples/flink/wordcount.jsonl.zst --history "$history"
expect_json '.entries | length > 3 and .[1].time_s == 1798211475.255' history "$history"
sqlite3 "$history" 'PRAGMA user_version = 2'
expect_error 1 "is a history of version 2" history "$history"
expect_error 1 "is a history of version 2" autoscale $files/recording.jsonl --history "$history"

expect_json '.duration_s == 0.475483989 and .counts.workers == 2 and .counts.messages == 5
    and (.summary.operator[0] | .name == "Inspect" and (.cp | near(0.995; 0.001)))' explain $files/stream.json
expect_json '[.edges[].to] == ["Exchange", "Inspect", "Probe"]' show $files/stream.json
refuses_newer stream.json "has version 2" explain "$newer"
expect_error 1 "has version 2" explain "$newer" --follow

expect_json '.duration_s == 0.465 and (.summary.operator[0] | (.name | startswith("stage 0: read lines"))
    and (.cp | near(0.5183; 0.0001))) and .counts.workers == 2' explain $files/marked-trace.json
refuses_newer marked-trace.json "has version 2" explain "$newer"

expect_json '.runs_failed == 1 and [.predictions[] | [.measured_latency_s, .measured_throughput]]
    == [[0.402997, 11502.41], [0.101917, 10300]]' model eval $files/query-runs.jsonl --model $files/model.zst
refuses_newer query-runs.jsonl "reads runs of version 1 only" model eval "$newer"

# Its weights repeat a pattern, so that it compresses. If these answers move, so do those of users'
# models, and the model file needs a new version.
modelled=(predict "$files/query.yaml" --cores 2 --rate 1k --model)
expect_json '.predictions[0] | .method == "learned" and (.latency_s | near(0.1763; 0.002))
    and (.capacity | near(1309; 10))' "${modelled[@]}" $files/model.zst
expect_json '.predictions[0] | .method == "learned" and (.latency_s | near(0.1776; 0.002))
    and (.capacity | near(1307; 10))' "${modelled[@]}" $files/model-2.zst
{ printf 'weircost\3' && zstd -qdc $files/model.zst | tail -c +10; } >"$newer"
expect_error 1 "is a model of version 3" "${modelled[@]}" "$newer"
