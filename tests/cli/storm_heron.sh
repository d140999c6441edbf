#!/usr/bin/env bash
# Storm's UI and Heron's Tracker, as a server with set answers, and their clients, as scripts that
# note their arguments. tests/extra/storm_heron.sh has the real engines.
# shellcheck source=tests/support/cli.sh disable=SC2016
source tests/support/cli.sh
export XDG_STATE_HOME=$scratch/state
answers=$scratch/answers
exec {server}< <(exec python3 tests/support/canned_server.py "$answers" 2>/dev/null)
server_pid=$!
trap 'kill $server_pid; rm -rf "$scratch"' EXIT
read -r -u "$server" url

# serve storm|heron [SED_SCRIPT]
serve() { sed -E "${2:-}" "tests/fuzz/seeds/servers/$1" >"$answers"; }

# run_until CONDITION ARGUMENT...: runs weir, for at most a minute.
run_until() {
    "$weir" "${@:2}" --duration 60s >"$scratch/out" 2>"$scratch/err" &
    until eval "$1" 2>/dev/null; do
        kill -0 $! 2>/dev/null || fail "weir ${*:2} ended before $1: $(<"$scratch/err")"
        sleep 0.2
    done
    kill $!
    wait $! || fail "weir ${*:2}: status $?: $(<"$scratch/err")"
}

# Storm. "lines" takes 20,000 of 40,000 a second. One costs "split" 50 us. Of the 2 tuples that it
# emits, 1.5 go to "count" and cost 40 us each.
no_lag='/=\/lag/,$ d'
serve storm
expect_json '.format == "storm" and [.operators[].parallelism] == [1, 1, 2]' show "$url/topology.html?id=words-1-1799999000"
expect_json '.findings[0].subject == "split" and .target_rate > 1.1 * 20000' \
    explain "$url"
serve storm "$no_lag"
expect_json '.target_basis == "held-back" and .confidence == "low" and .measured_s >= 200
    and (.operators[1].true_rate_per_instance | near(20000; 1)) and (.operators[2].need | near(1.2; 0.001))' size "$url"
expect_json '.command == "storm rebalance words -e count=1"' size "$url" --rate 10k/s
expect_json '.predictions[0].throughput | near(20000; 1)' predict "$url" --parallelism count=4
expect_status 3 size "$url" --rate 200k/s --json
json_holds '[.operators[].recommended] == [1, 6, 8] and (.operators[1].reason | test("its 6 tasks"))' "$scratch/out" ||
    fail "more executors than tasks"

# The lag grows, although no bolt is full.
serve storm 's/"0.050"/"0.020"/'
expect_json '.findings[0] | .subject == "lines" and (.advice | test("max.spout.pending"))' explain "$url"
serve storm "$no_lag"'; /"\[5-8\]"/ s/0.040/0.060/; /"\[1-4\]"/ s/0.040/0.020/; s/"0.050"/"0.020"/'
expect_json '.findings[0] | .kind == "straggler" and .subject == "count (2/2) on b:6701"' explain "$url"
# A shuffle follows the load. A near executor may take all, and a slow one is no busier than its peer.
shuffled="$no_lag"'; s/"fields"/"shuffle"/; s/"0.050"/"0.020"/'
serve storm "$shuffled"'; /"\[5-8\]"/ s/~15000/0/; /"\[1-4\]"/ s/~15000(.*)0.040/~30000\10.030/'
expect_json '.findings == []' explain "$url"
expect_json '.operators[2].recommended == 2' size "$url"
serve storm "$shuffled"'; /"\[5-8\]"/ s/~15000(.*)0.040/~6000\10.120/; /"\[1-4\]"/ s/~15000(.*)0.040/~24000\10.030/'
expect_json '.findings[0] | .kind == "straggler" and .subject == "count (2/2) on b:6701"' explain "$url"
# The spout rests while a full bolt drains its queue. That is no sign of a low load.
serve storm "$no_lag"'; /"\[9-9\]"/ s/~20000/~1000/'
expect_json '.findings[0].subject == "split"' explain "$url"
"$weir" size "$url" --json >"$scratch/out" || true
json_holds '.operators[2].recommended == 2' "$scratch/out" || fail "shrinks a topology that is held back"
serve storm "$no_lag"'; s/"0.0([0-9]+)"/"0,0\1"/g'
expect_json '.operators[1].true_rate_per_instance | near(20000; 1)' size "$url"
serve storm "$no_lag"'; s/"words"/"it'\''s; x"/'
expect_text "storm rebalance 'it'\\''s; x' -e count=1" size "$url" --rate 10k/s --patch
serve storm "$no_lag"'; s/rate":0.05/rate":0.000001/'
expect_status 3 size "$url" --rate 10k/s
grep -q '^weir cannot tell: Storm timed only' "$scratch/out" || fail "a few samples are believed"

serve storm 's/2\.8\.3/1.2.4/'
expect_error 1 "is Storm 1.2.4" explain "$url"
serve storm 's/"0.040"/"NaN"/'
expect_error 1 "component/count: executor [5-8] lacks an uptime, a count or a latency" explain "$url"
serve storm
expect_error 1 "nothing" explain "$url" --job nothing

serve storm
run_until 'awk "END { exit NR < 8 }" "$scratch/storm.jsonl"' record "$url" --interval 2s -o "$scratch/storm.jsonl"
expect_json '.predictions[0].operators | .[2].rate / .[0].rate | near(1.5; 0.001)' predict "$scratch/storm.jsonl"

mkdir "$scratch/bin"
cat >"$scratch/bin/storm" <<CLIENT
#!/bin/sh
if [ "\$1" = list ]; then cat "$scratch/list"; else printf '%s|' "\$@" >>"$scratch/ran"; fi
CLIENT
chmod +x "$scratch/bin/storm"
job=$url/api/v1/topology/words-1-1799999000
quick=(--interval 2s --warm-up 0 --activation 1 --rate 40k/s --steps 1)
expect_refusal() {
    expect_status 1 autoscale "$job" --apply "${quick[@]}" --duration 60s "${@:2}"
    grep -q -- "$1" "$scratch/err" || fail "no \"$1\" in $(cat "$scratch/err")"
    [[ ! -e $scratch/ran ]] || fail "rebalanced, and should have said \"$1\""
}
serve storm "$no_lag"
PATH=$scratch/bin:$PATH
echo "words ACTIVE 15 2 60 words-7-1700000000 ops" >"$scratch/list"
expect_refusal "give --allow-state-loss"
expect_refusal "on another cluster" --allow-state-loss
echo "words ACTIVE 15 2 60 words-1-1799999000 ops" >"$scratch/list"
run_until '[[ -s $scratch/ran ]]' autoscale "$job" --apply "${quick[@]}" --allow-state-loss
[[ $(<"$scratch/ran") == "rebalance|words|-e|split=3|-e|count=4|" ]] || fail "ran $(<"$scratch/ran")"

# Heron. 100 lines a second cost "split" 8 ms each, and their 200 words cost "count" 6 ms each.
sized='[.operators[1, 2].need] as [$split, $count] | ($split | near(0.8; 1e-6)) and ($count | near(1.2; 1e-6))
    and .command == "heron update local/ops/prod words --component-parallelism=split:2"'
serve heron
expect_json "$sized" size "$url"
serve heron '/^[[{]/ s/.*/{"status":"success","tracker_version":"0.17.8","result":&}/; s/stmgr_id/stmgrId/g'
expect_json "$sized" size "$url/topologies/logicalplan?cluster=local&environ=prod&topology=words"
# The second bucket got no report, and the third got two.
serve heron 's/(820":)"181"/\1"0"/g; s/(820":)"[68]e\+06"/\1"-nan"/g; s/(820":)"(6000|12000)"/\1"0"/g
    s/(880":)"12000"/\1"24000"/g; s/(880":)"6000"/\1"12000"/g'
expect_json "$sized" size "$url"
serve heron '/"spouts".*"outputs"/ s/.*/{"status":"failure","tracker_version":"0.17.8","message":"no plan"}/'
expect_error 1 "logicalplan: the Tracker failed: no plan" size "$url"

# Heron's files count a bolt's input twice, and the newest has no end yet.
files=$scratch/metrics.json
edit_files() { sed -E "$1" tests/fuzz/seeds/heron/files >"$files"; }
for edit in '' '$ s/]$//'; do
    edit_files "$edit"
    expect_json '.operators[1] | (.rate | near(100; 1e-6)) and (.need | near(0.8; 1e-6))' size "$files"
done
edit_files '4 s/"48000000000"/"-1"/'
expect_error 1 "record 4: __execute-time-ns/default is not a number" size "$files"
edit_files 's/000,/,/'
expect_error 1 'record 1: its "timestamp" is not in milliseconds' size "$files"
edit_files 's|/lines/default|/other/default|g'
expect_error 1 'has no metrics of "other", which feeds "split"' size "$files"
expect_json '.findings[0].subject == "count"' explain examples/heron/words.tar.zst
