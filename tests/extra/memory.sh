#!/usr/bin/env bash
# The limits that take long to reach, and running out of memory. Not for a sanitized build.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
file=$scratch/file
ulimit -v 4000000 -t 120

# endless TEXT MIB
endless() { { yes "$1" || true; } | head -c "$2M"; }

{ echo 'operators: [' && endless 1, 64; } >"$file"
expect_error 1 "more values than the limit of 20000000" show "$file"
(ulimit -v 1000000 && expect_error 1 "out of memory" show "$file")
{ echo '<pipeline>' && endless '<a/>' 100; } >"$file"
expect_error 1 "more elements than the limit of 20000000" show "$file"

endless "$(printf '%200s' '')" 16 | zstd -q >"$scratch/blank"
{ zstd -qc tests/fixtures/spark/minimal && for _ in {1..4096}; do echo "$scratch/blank"; done | xargs cat; } | zstd -q >"$file"
expect_error 1 "expands to more than the limit of 5000 times its size" show "$file"

awk 'BEGIN { print "["; for (i = 0; i <= 1e6; i++) printf "{\"ph\":\"X\",\"pid\":1,\"tid\":%d,\"ts\":0,\"dur\":1},\n", i }' >"$file"
expect_error 1 "more workers than the limit of 1000000" explain "$file"
expect_json '.counts.workers == 1e6' explain <(head -n -1 "$file")

head -n 12 model/runs/unseen-hardware/town.jsonl >"$file"
(ulimit -v 200000 && expect_error 1 "out of memory: OpenBLAS" model train "$file" -o "$scratch/model")

# Whichever allocation fails, the answer is the same or the error says why there is none.
build=$(dirname "$weir")
cmake --build "$build" --target failing_malloc >/dev/null
each_failure() {
    local at=0 status
    "$weir" "$@" >"$scratch/whole" 2>/dev/null
    while ((++at == 1)) || [[ -s $scratch/mark ]]; do
        status=0
        FAIL_AT=$at LD_PRELOAD=$build/tests/libfailing_malloc.so "$weir" "$@" >"$scratch/out" 2>"$scratch/err" 3>"$scratch/mark" ||
            status=$?
        if ((status == 0)); then cmp -s "$scratch"/{whole,out}; else [[ $status == 1 && $(<"$scratch/err") == *memory* ]]; fi ||
            fail "weir $*: with allocation $at failing, status $status: $(cat "$scratch/err")"
    done
    ((at > 10)) || fail "weir $*: no allocation was made to fail"
}
each_failure size tests/fixtures/spark/skew.zstd --deadline 20s --json --threads 1
each_failure explain tests/fixtures/spark/minimal --threads 1
each_failure show examples/flink/execution-plan.json
each_failure size tests/fixtures/flink/q5-archive.json
zstd -qdc examples/flink/wordcount.jsonl.zst | sed -n 1,3p >"$file"
each_failure show "$file"
each_failure show tests/fixtures/etl/orders.ktr --flow
