#!/usr/bin/env bash
# Traces whose events tie or cross in time.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh

# "b" begins as "a" ends, and is written first.
jq -nc '[["B", "b", 100], ["E", "b", 150], ["B", "a", 0], ["E", "a", 100]]
    | map({ph: .[0], name: .[1], ts: .[2], pid: 1, tid: 1})' >"$scratch/tie.json"
expect_json '.summary.operator | map([.name, (.cp * 3 | round)]) == [["a", 2], ["b", 1]]' \
    explain "$scratch/tie.json"

# One flow id serves two messages, and the receiver's clock is a microsecond behind.
jq -nc '[(100, 200) | {ph: "X", cat: "processing", name: "a", tid: 1, ts: (. - 100), dur: 100},
    {ph: "s", cat: "data", id: 7, tid: 1, ts: .}, {ph: "f", cat: "data", id: 7, tid: 2, ts: (. - 1)},
    {ph: "X", cat: "processing", name: "b", tid: 2, ts: (. - 1), dur: 11} | .pid = 1]' >"$scratch/skew.json"
expect_json '(.summary.operator[0] | .name == "a" and (.cp | near(199 / 210; 1e-9)))
    and (.warnings[0] | test("2 messages"))' explain "$scratch/skew.json"
