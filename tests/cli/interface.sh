#!/usr/bin/env bash
# Flags and JSON keys are frozen: each line of interface.txt must still hold. New ones may come.
# With --pin, adds the new ones to that file. The types of the keys are pinned by docs/schemas.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
export LC_ALL=C
pinned=tests/fixtures/interface.txt
fixtures=tests/fixtures flows=examples/flows
log=$fixtures/spark/skew.zstd recording=$fixtures/flink/hot.jsonl.zst trace=$fixtures/traces/bazel.json

flags() {
    local command
    "$weir" --help | sed -n 's/^  \([a-z][a-z ]*[a-z]\)  *[A-Z].*/\1/p' | while read -r command; do
        # shellcheck disable=SC2086 # A command's name may be two words.
        "$weir" $command --help | sed -nE "s/^  (-o, )?(--[a-z-]+).*/$command \2/p"
    done
}

# keys NAME ARGUMENT...: the path of each value in the output.
keys() {
    local status=0
    "$weir" "${@:2}" --json >"$scratch/out" 2>"$scratch/err" || status=$?
    ((status == 0 || status == 3)) || fail "weir ${*:2}: $(cat "$scratch/err")"
    keep_answer "$scratch/out" "${@:2}" --json
    jq -rn --arg name "$2 $1" '
        [inputs | paths | select(last | type == "string")
         | map(if type == "number" then "[]" else "." + . end) | add]
        | unique[] | "\($name) \(.)"' "$scratch/out"
}

all_keys() {
    keys spark show $log
    keys trace show $trace
    keys flow show $flows/orders.yaml
    keys spark explain $log --window 1s
    keys trace explain $trace
    keys profile explain $fixtures/traces/pytorch.json
    keys ranks explain examples/profiles/pytorch-ranks.tar.zst
    keys trace predict $trace --speedup processing=2
    keys stream explain $recording
    keys many explain $log --price 1
    keys follow explain $trace --follow --duration 1s
    keys spark predict $log --cores 2 --by query --price 1
    keys batch predict $flows/orders.yaml --cores 2 --formulas --reorder --records orders=2k --records customers=200
    keys rate predict $flows/clicks.yaml --cores 2
    keys stream predict $recording
    keys query predict $flows/fraud.yaml --cores 2
    keys spark size $log --deadline 1h --by query
    keys batch size $flows/orders.yaml --deadline 1h --records orders=2k --records customers=200
    keys rate size $flows/clicks.yaml
    keys stream size $recording --window 5s --task-manager-slots 2
    keys query size $flows/fraud.yaml --cores 2
    keys cluster show examples/cluster/cluster.yaml
    for question in explain predict size; do
        keys cluster $question examples/cluster/logs $flows/clicks.yaml --cluster examples/cluster/cluster.yaml
    done
    keys spark diff $fixtures/spark/healthy.zstd $log
    keys flow calibrate $flows/measured.yaml
    keys replay autoscale $recording --interval 10s --warm-up 0 --utilization 0.5 --history "$scratch/history"
    keys entries history "$scratch/history"
    keys samples history "$scratch/history" --samples
    keys runs model eval model/runs/unseen-hardware/town.jsonl
}

{ flags && all_keys; } >"$scratch/lines"
sort -u -o "$scratch/lines" "$scratch/lines"
[[ ${1:-} != --pin ]] || sort -u -o $pinned $pinned "$scratch/lines"
gone=$(comm -23 $pinned "$scratch/lines")
[[ -z $gone ]] || fail "these are gone: $gone"
