#!/usr/bin/env bash
# Flows and logs that Kettle and Hop wrote, also as Windows would save them.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
need_samples

# The operators and edges in each file.
declare -A sizes=(
    ["all-transforms.hpl"]="156, 0" ["block-until-steps-finish.ktr"]="6, 4"
    ["copies-repartitioning.hpl"]="4, 3" ["copies-stream-lookup-v4.ktr"]="16, 18"
    ["disabled-hop.ktr"]="7, 5" ["fact-reserva.ktr"]="8, 7" ["getting-started.ktr"]="8, 8"
    ["non-numeric-copies.hpl"]="7, 6" ["partitioned-clustered.ktr"]="6, 5"
    ["read-transactions.hpl"]="11, 11" ["switch-case-basic.hpl"]="7, 6"
    ["validator-error-hops.ktr"]="36, 40" ["validator-multicopy.hpl"]="7, 6"
    ["carte-transstatus.xml"]="1, 0" ["fact-reserva-pdi.log"]="8, 0" ["hop-airflow.log"]="5, 0"
    ["hop-run-switch-case.log"]="7, 0" ["hop-server.log"]="3, 0" ["kettle-fr.log"]="2, 0"
    ["pan-zh.log"]="2, 0"
)

for file in "$samples"/etl/*/*; do
    expect_json "[.operators, .edges | length] == [${sizes[${file##*/}]}]" show "$file"
    jq '[.operators, .edges]' "$scratch/out" >"$scratch/original"
    tr -d '\r' <"$file" | sed 's/$/\r/' | iconv -f UTF-8 -t UTF-16 >"$scratch/saved"
    expect_status 0 show "$scratch/saved" --json
    jq '[.operators, .edges]' "$scratch/out" | cmp - "$scratch/original" ||
        fail "$file is read otherwise as UTF-16"
done
