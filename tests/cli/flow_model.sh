#!/usr/bin/env bash
# The response-time model on flows that are worked out by hand. With a million records, a cost of
# 1us is a second.
# shellcheck source=tests/support/flows.sh
source tests/support/flows.sh
source='name: s, records: 1M'

# Equation 2: the dearest task. Equation 3: the sum over the cores, unless one task outweighs it.
write_flow "$source" 'name: a, inputs: s, cost: 4us' 'name: b, inputs: a, cost: 6us' \
    'name: c, inputs: b, cost: 5us'
expect_time 6 --cores 4
expect_case '.bottleneck == "b" and .bottleneck_kind == "computing" and .alpha == 1' --cores 4
expect_warning "α is 1"
expect_time 7.5 --cores 2
expect_case '.bottleneck_kind == "cores" and (.throughput | near(1e6 / 7.5; 200))' --cores 2
expect_time 15 --cores 1
expect_json '.useful_cores == 3 and [.predictions[].cores] == [1, 8]' predict "$flow" --cores 1,8
expect_case '(.low_s | near(5.7; 0.01)) and (.high_s | near(9; 0.01))' --cores 4
expect_time 5 --cores 4 --speedup b=2
expect_time 5 --cores 4 --parallelism b=2
expect_time 12 --cores 4 --records 2M
expect_text 'On 4 cores, the flow takes 6.00 s (5.70 s to 9.00 s). The bottleneck is "b"' \
    predict "$flow" --cores 4

# Alpha by the tasks that run at once: 1.2 for three, half-way between the points.
cat >"$scratch/alpha.json" <<'JSON'
{"format": "weir-calibration", "version": 1, "spread": 0.1, "curves": [
  {"cores": 4, "points": [{"tasks": 2, "alpha": 1}, {"tasks": 4, "alpha": 1.4}]}]}
JSON
write_flow "$source" 'name: a, inputs: s, cost: 5us' 'name: b, inputs: a, cost: 5us' \
    'name: c, inputs: b, cost: 5us'
expect_case '[.response_time_s, .closed_form_s] | all(near(6; 0.02))' --calibration "$scratch/alpha.json"
expect_case '.cores == 4 and (.high_s | near(6.6; 0.02))' --calibration "$scratch/alpha.json"
expect_case '.formulas.one_pipeline_s | near(9; 1e-9)' --calibration "$scratch/alpha.json" --cores 2 --formulas
expect_warning "another number of cores"

# The classic formulas: 1 + 2 + 7 + 4 + 3; s, b, d; b; max(7, 17 / 2).
write_flow "$source, cost: 1us" 'name: a, inputs: s, cost: 2us' 'name: b, inputs: s, cost: 7us' \
    'name: c, inputs: a, cost: 4us' 'name: d, inputs: [b, c], cost: 1.5us'
expect_case '.formulas == {sum_s: 17, critical_path_s: 11, bottleneck_s: 7, one_pipeline_s: 8.5}' \
    --cores 2 --formulas

# Segments follow each other: max(2, 3) + max(4, 1). Selectivity shrinks what comes after.
write_flow "$source" 'name: a, inputs: s, cost: 2us' 'name: sort, inputs: a, cost: 3us, blocking: true' \
    'name: b, inputs: sort, cost: 4us, selectivity: 10%' 'name: c, inputs: b, cost: 10us'
expect_time 7 --cores 2
expect_case '[.operators[].segment] == [1, 1, 1, 2, 2] and .operators[4].records == 1e5' --cores 2

# Blocks on two cores, with alpha 1.25 from three tasks on. Each of a, b and c takes two blocks of
# 1 s. a1 runs alone until 1. Then b1, c1 and a2 are ready: b1 and c1 run until 2.25. Then a2 alone
# until 3.25, and b2 and c2 until 4.25.
cat >"$scratch/step.json" <<'JSON'
{"format": "weir-calibration", "version": 1, "curves": [
  {"cores": 2, "points": [{"tasks": 2, "alpha": 1}, {"tasks": 3, "alpha": 1.25}]}]}
JSON
write_flow 'name: a, records: 200, cost: 10ms' 'name: b, inputs: a, cost: 10ms' 'name: c, inputs: a, cost: 10ms'
expect_case '.response_time_s | near(4.25; 1e-9)' --block 100 --calibration "$scratch/step.json"

# Few records fill a pipeline one by one: 1 + 3 + 2 for the first, and 3 for each of four more.
write_flow 'name: s, records: 5, cost: 1s' 'name: a, inputs: s, cost: 3s' 'name: b, inputs: a, cost: 2s'
expect_case '.response_time_s == 18 and .closed_form_s == 15' --cores 3

# Waiting needs copies, not cores; and it hides behind the others' computing.
write_flow "$source" 'name: call, inputs: s, cost: 1us, wait: 39us' 'name: work, inputs: call, cost: 8us'
expect_time 40 --cores 1
expect_case '.bottleneck == "call" and .bottleneck_kind == "waiting"' --cores 1
expect_time 10 --cores 1 --parallelism call=4
expect_time 9 --cores 1 --parallelism call=20

# Copying sends every record to each reader, distributing deals them out.
write_flow "$source, distribute: true" 'name: a, inputs: [{from: s, share: 20%}], cost: 1us' \
    'name: b, inputs: s, cost: 1us' 'name: c, inputs: s, cost: 1us' 'name: d, inputs: [{from: s, errors: true}]'
expect_case '[.operators[].records] == [1e6, 2e5, 4e5, 4e5, 0]' --cores 1

# A lookup reads its table for 5 s. Meanwhile "a" runs ahead, unless the buffer holds it back.
lookup=("$source" 'name: a, inputs: s, cost: 4us' 'name: table, records: 1k, cost: 5ms'
    'name: find, inputs: [a, {from: table, read_first: true}], cost: 1us')
write_flow "${lookup[@]}"
expect_time 6 --cores 4
write_flow "${lookup[@]}" -- 'buffer: 100'
expect_case '[.response_time_s, .closed_form_s] | all(near(9; 0.02))' --cores 4

write_flow "$source, cost: 1us" 'name: table, inputs: s' \
    'name: find, inputs: [s, {from: table, read_first: true}], cost: 1us' -- 'buffer: 100'
expect_case '.response_time_s | near(2; 0.01)' --cores 4
expect_warning 'deadlock: "s" fills a buffer'

write_flow "$source, cost: 3us" 'name: later, records: 1M, cost: 2us, waits_for: s'
expect_time 5 --cores 2

# Communication. "s" computes for 4 s and sends for 3 + 2 s, "t" computes for 1 s and sends for 4 s.
talk=("$source, cost: 4us" 'name: t, records: 1M, cost: 1us' 'name: a, inputs: [{from: s, transfer: 3us}]'
    'name: b, inputs: [{from: s, transfer: 2us}]' 'name: c, inputs: [{from: t, transfer: 4us}]')
write_flow "${talk[@]}" -- 'sending: inline'
expect_time 9 --cores 4
write_flow "${talk[@]}" -- 'sending: per-sender'
expect_time 5 --cores 4
expect_case '.bottleneck == "s" and .bottleneck_kind == "network"' --cores 4
write_flow "${talk[@]/2us/4us}" -- 'sending: per-edge'
expect_case '.response_time_s | near(3 + 4 + 4; 0.02)' --cores 4

# Placed operators: only the edge between machines costs, 1M * 500 B at 125 MB/s = 4 s after 1 s.
write_flow "$source, record_size: 500B, machine: x" 'name: a, inputs: s, cost: 1us, record_size: 500B, machine: x' \
    'name: b, inputs: a, cost: 2us, machine: y' -- 'network: 1Gbit/s' \
    'machines: [{name: x, cores: 1}, {name: y, cores: 1, speed: 0.5}]'
expect_time 5

# Partitions: the slowest machine decides, counted from its first input.
work=("$source" 'name: a, inputs: s, cost: 24us, parallelism: 4')
write_flow "${work[@]}"
expect_time 4 --machines 3 --cores 2
expect_time 8 --machines 4,2,4@0.25
expect_case '.bottleneck_machine == "machine 3" and .total_cores == 10' --machines 4,2,4@0.25
write_flow "${work[@]}" -- 'machines: [{name: x, cores: 4, share: 3}, {name: y, cores: 2, share: 1, start: 2s}]'
expect_time 5
# Each of four machines sends three quarters of its 250,000 records.
write_flow "$source, record_size: 1kB" 'name: a, inputs: [{from: s, shuffle: true}], cost: 1us' -- 'network: 100MB/s'
expect_time 1.875 --machines 4 --cores 2

# A stream. One server at half load queues for half its service time, as in an M/D/1 queue.
write_flow 'name: s, rate: 5/s' 'name: a, inputs: s, cost: 100ms'
expect_case '.response_time_s == null and .throughput == 5 and .capacity == 10 and (.latency_s | near(0.15; 1e-9))' --cores 2
expect_case '.latency_s == null and (.throughput | near(10; 1e-9))' --cores 8 --rate 40/s
expect_case '.throughput | near(20; 1e-9)' --cores 2 --rate 40/s --parallelism a=8
expect_json '.useful_cores == 5' predict "$flow" --cores 2 --rate 40/s --parallelism a=8
expect_error 2 "--reorder is for a batch" predict "$flow" --reorder
