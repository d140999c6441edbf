#!/usr/bin/env bash
# The ways in which input reaches the program.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
trace=tests/fixtures/traces/tensorflow.json
is_whole='.counts.activities == 8'

expect_json "$is_whole" explain - <"$trace"
expect_json "$is_whole" explain <(gzip -c "$trace")
expect_json "$is_whole" explain "file://$PWD/$trace"
expect_json "$is_whole" explain "file:$PWD/$trace"
tar -czf "$scratch/trace.tgz" "$trace"
expect_json "$is_whole" explain "$scratch/trace.tgz"
TMPDIR=$scratch/none expect_error 1 "a temporary copy in $scratch/none: No such file" \
    explain "$scratch/trace.tgz"

gzip -c "$trace" >"$scratch/whole.gz"
head -c "$(($(wc -c <"$scratch/whole.gz") - 4))" "$scratch/whole.gz" >"$scratch/cut.gz"
expect_json "$is_whole"' and (.warnings[0] | contains("cut short"))' explain "$scratch/cut.gz"
echo "and more" >>"$scratch/whole.gz"
expect_error 1 "damaged gzip data" explain "$scratch/whole.gz"
expect_error 1 "standard input: is empty" explain - </dev/null

# The flow's password and its secret parameter reach no output.
for flag in --json --dot --flow; do
    expect_status 0 show tests/fixtures/etl/orders.ktr "$flag"
    if grep -q hunter2 "$scratch/out" "$scratch/err"; then
        fail "show $flag prints a secret"
    fi
done

expect_error 1 "input:2: the event is longer than the limit of 256 MiB" show - < <(
    printf '[\n{"ph": "X", "name": "'
    head -c $((257 << 20)) /dev/zero
)

# Loading these would take most of a small answer's time.
LD_DEBUG=files "$weir" explain tests/fixtures/spark/minimal >/dev/null 2>"$scratch/loaded"
expect_absent 'libcurl\|libmicrohttpd\|libarchive' "$scratch/loaded"
