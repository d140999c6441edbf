#!/usr/bin/env bash
# No output replaces an input, by whatever name either is given.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
export XDG_STATE_HOME=$scratch/state
log=tests/fixtures/spark/idle.zstd flow=examples/flows/measured.yaml recording=examples/flink/wordcount.jsonl.zst
logs=$scratch/logs zip=$scratch/logs.zip file=$scratch/file runs=$scratch/runs.jsonl
mkdir -p "$logs/deep"
cp $log "$logs/app-1" && cp $log "$logs/deep/app-2" && cp $log "$scratch/linked" && cp $flow "$scratch/flow"
ln -s "$scratch/linked" "$logs/app-3"
ln -s "$logs/app-1" "$scratch/soft"
ln "$logs/app-1" "$scratch/hard"
zip -qj "$zip" "$logs/app-1"
head -n 12 model/runs/unseen-hardware/town.jsonl >"$runs"
chmod -R u+w "$scratch"

# keeps FILE ARGUMENT...: the last argument takes the file.
keeps() {
    cp "$1" "$scratch/before"
    expect_error 2 "${refusal:-is an input}" "${@:2}" "$1"
    cmp -s "$1" "$scratch/before" || fail "weir ${*:2} $1: changed it"
}

for writer in "report -o" "explain --trace-out" "calibrate -o"; do
    read -r command flag <<<"$writer"
    keeps "$zip" "$command" "$zip/app-1" "$flag"
    keeps "$zip" "$command" "file:$zip/app-1" "$flag"
    for name in "$logs/app-1" "$scratch/soft" "$scratch/hard"; do
        keeps "$name" "$command" "file://$logs/app-1" "$flag"
    done
    # shellcheck disable=SC2094 # That is the mistake.
    keeps "$scratch/linked" "$command" - "$flag" <"$scratch/linked"
    keeps "$logs/deep/app-2" "$command" "$logs/deep" "$flag"
done
for name in "$logs/deep/app-2" "$scratch/hard" "$scratch/linked"; do
    keeps "$name" report "$logs" -o
done

expect_status 0 calibrate $flow -o "$file"
for flag in run calibration model topology history source-rates operator-rates {token,credentials,ca,cert,key}-file; do
    keeps "$file" report $flow "--$flag" "$file" -o
done
keeps "$file" report $flow --token-file "https://flink.example=$file" -o
keeps "$file" explain $log --token-file "$file" --trace-out
expect_status 0 autoscale $recording --history "$file.db"
mkdir -p "$XDG_STATE_HOME/weir" && cp "$file.db" "$XDG_STATE_HOME/weir/history.db"
keeps "$XDG_STATE_HOME/weir/history.db" report $recording -o

keeps "$runs" model train "file://$runs" -o
expect_status 0 model train "$runs" --epochs 1 -o "$file"
keeps "$file" model train "$runs" --epochs 1 --from "$file" -o
keeps "$scratch/flow" model collect "$scratch/flow" -o

# It is refused before Flink is asked, so no cluster is needed.
zstd -qdc $recording >"$file"
refusal="exists already" keeps "$file" record not-a-url -o

# An earlier answer is no input, even in the folder that it is about.
for _ in 1 2; do
    expect_status 0 report "$logs" -o "$logs/index.html"
    expect_status 0 explain "$zip/app-1" --trace-out "$scratch/marked"
done
