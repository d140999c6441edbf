#!/usr/bin/env bash
# Joining flows with measured runs, and fitting costs and alpha to them.
# shellcheck source=tests/support/flows.sh
source tests/support/flows.sh

# write_run FILE CORES SECONDS "NAME CPU_S WAIT_S READ WRITTEN"...
write_run() {
    printf '%s\n' "${@:4}" | jq -Rn --argjson cores "$2" --argjson elapsed_s "$3" '
        {format: "weir-measured-runs", version: 1, runs: [{flow: "f", $cores, $elapsed_s, steps: [
            inputs | split(" ") | .[1:] |= map(tonumber)
            | {name: .[0], cpu_s: .[1], wait_s: .[2], read: .[3], written: .[4]}]}]}' >"$scratch/$1"
}

# "s" copies its rows to both readers, so it counts each twice. "find" reads 100 rows of a table.
write_flow 'name: s' 'name: keep, inputs: s' 'name: log, inputs: s' 'name: table' \
    'name: find, inputs: [keep, {from: table, read_first: true}]' -- 'name: f'
write_run sample 1 9 's 1 0 0 2000' 'keep 2 0 1000 200' 'log 0.5 2 500 500' 'log 0.5 2 500 500' \
    'table 0.1 0 0 100' 'find 3 0 300 200'
# The costs explain 7.1 s of the 9 s, and alpha the rest.
expect_case '.cores == 1 and (.response_time_s | near(9; 0.01)) and (.alpha | near(9 / 7.1; 0.01))' --run "$scratch/sample"
echo '{"format": "weir-calibration", "version": 1, "curves": [{"cores": 1, "points": [{"tasks": 1, "alpha": 1}]}]}' >"$scratch/plain"
sample=(--run "$scratch/sample" --calibration "$scratch/plain")
expect_case '([.operators[] | [.name, .records, .cpu_s, .wait_s]] | sort) ==
    [["find", 300, 3, 0], ["keep", 1000, 2, 0], ["log", 1000, 1, 4], ["s", 1000, 1, 0], ["table", 100, 0.1, 0]]' \
    "${sample[@]}"
expect_json '.replay_check | .recorded_s == 9 and (.replayed_s | near(7.1; 0.05))' predict "$flow" --run "$scratch/sample"
expect_case '.operators[] | select(.name == "find") | .records == 2100 and .cpu_s == 21' \
    "${sample[@]}" --records s=10k
expect_error 2 "several sources" predict "$flow" --run "$scratch/sample" --records 10k

# A log of the full run gives the rows, and the sample the costs.
for counts in 's 0 20000' 'keep 10000 5000' 'log 10000 10000' 'table 0 100' 'find 5100 5000'; do
    # shellcheck disable=SC2086 # Three words.
    printf '2026/03/01 02:00:00 - %s.0 - Finished processing (I=0, O=0, R=%s, W=%s, U=0, E=0)\n' $counts
done >"$scratch/log"
expect_case '.operators[] | select(.name == "find") | .records == 5100 and .cpu_s == 51' \
    --run "$scratch/log" "${sample[@]}"
expect_error 1 "no operator has a cost" predict "$flow" --run "$scratch/log"
expect_error 1 "give this one with --run" predict "$scratch/sample"
expect_error 2 "not a run log or measured runs" predict "$flow" --run "$flow"
write_run part 1 1 's 1 0 0 5'
expect_status 0 predict "$flow" --run "$scratch/part"
expect_warning 'the run lacks "keep"'
write_run other 1 1 'stranger 1 0 0 5'
expect_error 1 'none of its steps, such as "stranger"' predict "$flow" --run "$scratch/other"
jq '.runs[0].finished = false' "$scratch/sample" >"$scratch/failed"
expect_error 1 "holds no run that finished" predict "$flow" --run "$scratch/failed"

# On two cores the same rows take 1.2 times the CPU time, and 6.5 s where the costs explain 5 s.
write_flow 'name: s' 'name: a, inputs: s' -- 'name: f'
write_run one 1 11 's 5 0 0 1000000' 'a 5 0 1000000 1000000'
write_run two 2 6.5 's 6 0 0 1000000' 'a 6 0 1000000 1000000'
expect_json '(.curves[0].points[0].alpha | near(1.1; 0.001)) and (.curves[1].points[0].alpha | near(1.3; 0.001))
    and (.curves[1].cpu_inflation | near(1.2; 1e-9)) and all(.costs[].cost_s; near(5e-6; 1e-12))' \
    calibrate "$flow" "$scratch/one" "$scratch/two" -o "$scratch/fit"
expect_time 11 --calibration "$scratch/fit" --run "$scratch/two" --cores 1
expect_time 13 --calibration "$scratch/fit" --records 2M --cores 2
expect_error 1 "has no measured run" calibrate "$flow"
expect_error 1 "holds no run of a flow that was given" calibrate "$scratch/one"
expect_error 1 "is not a calibration" predict "$flow" --calibration "$flow"

# Two costs from times alone: x + y = 10 s and x + 3 y = 16 s.
write_flow 'name: s, records: 1M' 'name: a, inputs: s, class: x' 'name: b, inputs: a, class: y' -- \
    'measured: [{cores: 1, time: 10s}]'
cp "$flow" "$scratch/first.yaml"
expect_error 1 'do not decide the cost of "y"' calibrate "$flow"
write_flow 'name: s, records: 5' 'name: a, inputs: s, class: x, selectivity: 3' 'name: b, inputs: a, class: y' -- \
    'measured: [{cores: 1, time: 16s, records: 1M}]'
expect_json '(.costs[0].cost_s | near(7e-6; 1e-8)) and (.costs[1].cost_s | near(3e-6; 1e-8))' \
    calibrate "$scratch/first.yaml" "$flow"

write_flow 'name: s, records: 1k, cost: 1us, wait: 10ms' -- 'measured: [{cores: 1, time: 10.5s}]'
expect_json '.curves == []' calibrate "$flow"
expect_warning "mostly waited"

cat >"$scratch/bare.hpl" <<'XML'
<pipeline><info><name>f</name></info><order><hop><from>s</from><to>a</to><enabled>Y</enabled></hop>
<hop><from>a</from><to>off</to><enabled>N</enabled></hop></order>
<transform><name>a</name><type>Dummy</type></transform><transform><name>off</name><type>Dummy</type></transform>
<transform><name>s</name><type>Dummy</type></transform></pipeline>
XML
expect_error 1 "weir-measure -o run.json" predict "$scratch/bare.hpl" --records s=5
