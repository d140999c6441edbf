#!/usr/bin/env bash
# weir model collect on a real local Flink: its figures, a query that fails, carrying on, and a
# signal.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
folder=${WEIR_CACHE:-.cache}/queries
adapters/queries/build "$folder"
runs=$scratch/runs.jsonl

query() {
    printf 'name: %s\nbuffer_timeout: 20ms\noperators:\n' "$1"
    printf -- '- {name: s, kind: source, rate: 200/s}\n- {name: o, inputs: s, %s}\n' "$2"
    echo '- {name: k, kind: sink, inputs: o}'
}
# Two instances that wait 20 ms take 100 records a second, long before the source feels it.
query slow 'kind: map, wait: 20ms, parallelism: 2' >"$scratch/slow.yaml"
query silent 'kind: aggregate, window: 100000, keys: 1' >"$scratch/silent.yaml"
query windowed 'kind: aggregate, window: 500ms, keys: 2' >"$scratch/windowed.yaml"
# Figures come from the second half of a run, of which a stall must be a small part.
collect=(model collect -o "$runs" --jar "$folder/weir-queries.jar" --length 6s --warm-up 3s
    "$scratch"/{silent,slow,windowed}.yaml)

expect_json '.added == 3 and .failed == 1' "${collect[@]}"
json_holds '(.[0].error | test("no result")) and (.[1].throughput | . > 60 and . < 110) and .[1].latency_s > 0.8
    and .[2].throughput > 150 and (.[2].latency_s | . > 0.4 and . < 1)' -s "$runs" ||
    fail "unlikely figures: $(cat "$runs")"

head -c -30 "$runs" >"$scratch/cut" && mv "$scratch/cut" "$runs"
expect_json '.found == 2 and .added == 1' "${collect[@]}" --warm-up 0
expect_json '.runs == 2 and .runs_failed == 1 and .warnings == []' model eval "$runs"

# Event time, checkpoints, RocksDB and a hot key, as operators and in SQL. A window's oldest record
# is about as old as the window.
for sql in false true; do
    printf '%s\n' "sql: $sql" 'watermark_interval: 50ms' 'checkpoint_interval: 500ms' 'state_backend: rocksdb' |
        cat - <(query "$sql" 'kind: aggregate, window: 400ms, keys: 2, hottest_key: 50%') >"$scratch/$sql.yaml"
done
expect_json '.added == 2 and .failed == 0' model collect -o "$scratch/state.jsonl" --warm-up 0 \
    --jar "$folder/weir-queries.jar" --length 4s --task-managers 2 "$scratch"/{false,true}.yaml
json_holds 'all(.throughput > 150 and .latency_s > 0.35 and .latency_s < 2)' -s "$scratch/state.jsonl" ||
    fail "unlikely figures: $(cat "$scratch/state.jsonl")"

# A signal cancels the run that is under way, and nothing is recorded of it. The cluster ends with
# this script, when its input does.
coproc flink {
    exec java "@$folder/weir-queries-flink/jvm.options" \
        -cp "$folder/weir-queries.jar:$folder/weir-queries-flink/*" weir.queries.LocalCluster 1 2
}
read -r url <&"${flink[0]}"
await_state() {
    local deadline=$((SECONDS + 240))
    until curl -s "$url/jobs" | json_holds ".jobs[0].status == \"$1\""; do
        ((SECONDS < deadline)) || fail "the job is not $1"
        sleep 0.2
    done
}
"$weir" model collect -o "$scratch/none.jsonl" --jar "$folder/weir-queries.jar" --cluster "$url" \
    --length 1h --warm-up 0 "$scratch/windowed.yaml" >"$scratch/out" &
collector=$!
await_state RUNNING
kill -TERM $collector
await_state CANCELED
wait $collector || fail "a signal is taken for a failure"
[[ ! -s $scratch/none.jsonl ]] || fail "a stopped run is recorded: $(cat "$scratch/none.jsonl")"
