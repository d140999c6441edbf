#!/usr/bin/env bash
# A full disk or a closed pipe gives an error, and leaves the earlier file and nothing else.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
log=tests/fixtures/spark/idle.zstd
flow=examples/flows/measured.yaml
recording=examples/flink/wordcount.jsonl.zst
runs=$scratch/runs.jsonl
head -n 12 model/runs/unseen-hardware/town.jsonl >"$runs"
mkdir "$scratch/disk"
file=$scratch/disk/file

# fails_with TEXT COMMAND...: with standard output as the caller has set it up.
fails_with() {
    local said status=0
    { said=$("${@:2}" 2>&1 >&3) || status=$?; } 3>&1
    [[ $status == 1 && $said == *"weir: "*"$1"* ]] || fail "${*:2}: status $status: $said"
}
within_kib() { (ulimit -f "$1" && exec "$weir" "${@:2}"); }

# keeps_the_file KIB ARGUMENT...: the last argument takes the file.
keeps_the_file() {
    echo earlier >"$file"
    fails_with "$file: File too large" within_kib "$@" "$file" >/dev/null
    [[ $(ls -A "$scratch/disk") == file && $(<"$file") == earlier ]] || fail "$*: $(ls -A "$scratch/disk")"
}
keeps_the_file 8 report $log -o
keeps_the_file 1 explain $log --trace-out
keeps_the_file 0 calibrate $flow -o
keeps_the_file 8 model train "$runs" --epochs 1 -o
fails_with "/dev/full: No space left" "$weir" report $log -o /dev/full

# What the history held when the disk filled can still be read.
history=$scratch/history.db
expect_status 0 autoscale $recording --history "$history"
fails_with "history.db: " within_kib 40 autoscale $recording --history "$history" >/dev/null
expect_json '[.entries[] | select(.action == "advise")] | length >= 1' history "$history"

while read -ra command; do
    fails_with "No space left" "$weir" "${command[@]}" >/dev/full
done <<COMMANDS
--version
show --help
show $flow --flow
show $flow --dot
explain $log
explain $log --csv
explain tests/fixtures/traces/tensorflow.json --follow
predict $log --json
size $recording
report $log -o -
diff $log $log
calibrate $flow
autoscale $recording
history $history
model eval $runs
COMMANDS

# The page is larger than a pipe holds. Like any filter, weir ends by SIGPIPE unless that is ignored.
into_closed_pipe() { env "$1" "$weir" report $log -o - | true; }
status=0
into_closed_pipe --default-signal=PIPE 2>"$scratch/err" || status=$?
[[ $status == 141 && ! -s $scratch/err ]] || fail "a closed pipe gave $status: $(cat "$scratch/err")"
fails_with "standard output: Broken pipe" into_closed_pipe --ignore-signal=PIPE

echo earlier >"$file"
"$weir" report $log -o /dev/stdout >>"$file"
[[ $(head -n 1 "$file") == earlier && $(wc -c <"$file") -gt 10000 ]] || fail "appending lost the file"

expect_error 2 "name a file" calibrate -o -
expect_error 1 "none/file: No such file" calibrate -o "$scratch/none/file"
expect_error 1 "disk: Is a directory" report $log -o "$scratch/disk"
