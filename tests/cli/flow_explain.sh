#!/usr/bin/env bash
# Why a flow is slow. Each gain is worked out by hand.
# shellcheck source=tests/support/hop.sh
source tests/support/hop.sh

# expect_first KIND SUBJECT GAIN_S ARGUMENT...
expect_first() {
    expect_json ".findings[0] | .kind == \"$1\" and .subject == \"$2\" and (.gain_s | near($3; 0.03 * $3))" \
        explain "${@:4}"
}

on_cores() { echo "machines: [{name: m, cores: $1}]"; }

# In four copies, 100 s become the 27 s of the next slowest step.
write_flow 'name: s, records: 1M, cost: 1us' 'name: slow, inputs: s, cost: 100us' \
    'name: next, inputs: slow, cost: 27us' -- "$(on_cores 8)"
expect_first operator slow 73 "$flow"
expect_json '(.duration_s | near(100; 0.1)) and .findings[0].conf == "parallelism: 4"
    and (.summary.operator[0] | .name == "slow" and .cp > 0.99 and (.share | near(100 / 128; 0.001)))
    and ([.summary.operator[].cp] | add | near(1; 1e-6))' explain "$flow"
expect_first operator slow 146 "$flow" --data-scale 2

write_flow 'name: s, records: 1M' 'name: a, inputs: s, cost: 40us' 'name: b, inputs: a, cost: 40us' \
    'name: c, inputs: b, cost: 40us' 'name: d, inputs: c, cost: 40us' -- "$(on_cores 2)"
expect_first cores "the cores" 40 "$flow"

# No change to one of two equal steps gains anything.
write_flow 'name: s, records: 10k' 'name: a, inputs: s, wait: 10ms' 'name: b, inputs: a, wait: 10ms' -- "$(on_cores 2)"
expect_json '.findings[0] | (.gain_s | near(75; 1)) and (.advice | test("\"a\" 4.*\"b\" 4"))' explain "$flow"

write_flow 'name: s, records: 10k, wait: 5ms' 'name: hold, inputs: s, cost: 0, blocking: true' \
    'name: b, inputs: hold, wait: 4ms' -- "$(on_cores 2)"
expect_first blocking hold 40 "$flow"

# "find" takes nothing for 50 s, in which "s" could have done all its work.
write_flow 'name: s, records: 100k, cost: 500us' 'name: table, records: 50, wait: 1s' \
    'name: find, inputs: [s, {from: table, read_first: true}], cost: 1us' -- 'buffer: 1000' "$(on_cores 2)"
expect_first buffer find 49.5 "$flow"
expect_json '.findings[0].conf == "buffer: 100000"' explain "$flow"

write_flow 'name: s, rate: 5/s, cost: 1ms'
expect_error 1 "explain takes a batch" explain "$flow"

# From here on, the costs are measured.
load=$scratch/load.hpl
measured=("$load" --run "$runs")
write_pipeline load "in TableInput" "ask DBLookup <connection>dwh</connection>" "out Dummy"
flow_run load 4 100 "in 0 0 0 10000" "ask 0 100 10000 10000" "out 0 0 10000 10000" | save_runs
expect_first database ask 75 "${measured[@]}"
expect_text 'The run took 100 s on 4 cores. Look first at "ask".' explain "${measured[@]}"
expect_text '<copies>4</copies>' explain "${measured[@]}"
expect_json '.explain.findings[0].subject == "ask" and .curve != null' report "${measured[@]}"
expect_error 1 "weir-measure -o run.json" explain "$load"

# Copies would mix up the rows that a later step needs in order.
write_pipeline load "in TableInput" "ask DBLookup <connection>dwh</connection>" "out Unique"
expect_first database ask 50 "${measured[@]}"
expect_json '.findings[0] | (has("conf") | not) and (.advice | test("cannot safely be split"))' explain "${measured[@]}"

# A filter may pass only the steps that do not touch the field that it tests.
filter="keep FilterRows <compare><condition><leftvalue>day</leftvalue></condition></compare>"
flow_run load 4 100 "in 0 0 0 10000" "ask 0 100 10000 10000" "keep 0 0 10000 1000" "out 0 0 1000 1000" | save_runs
write_pipeline load "in TableInput" "ask DBLookup <value><rename>owner</rename></value>" "$filter" "out Dummy"
expect_first order keep 90 "${measured[@]}"
for step in "ask DBLookup <value><rename>Day</rename></value>" "ask TableOutput"; do
    write_pipeline load "in TableInput" "$step" "$filter" "out Dummy"
    expect_json '.findings[0].subject == "ask" and all(.findings[]; .kind != "order")' explain "${measured[@]}"
done

# With no calibration, the run gives alpha: 12 s for 10 s of work.
write_pipeline load "in TableInput" "work Calculator"
flow_run load 1 12 "in 0 0 0 100000" "work 10 0 100000 100000" | save_runs
expect_json '.predictions[0] | (.response_time_s | near(120; 0.5)) and (.alpha | near(1.2; 0.01))' \
    predict "${measured[@]}" --data-scale 10
# Warm-up is paid once.
flow_run load 1 14 "in 0 0 0 100000" "work 10 0 100000 100000" | jq '.compile_s = 5' | save_runs
expect_json '.predictions[0].response_time_s | . > 103 and . < 118' predict "${measured[@]}" --data-scale 10
flow_run load 1 40 "in 0 0 0 100000" "work 10 0 100000 100000" | save_runs
expect_caveat "times as long as its steps' work explains" predict "${measured[@]}" --data-scale 10
