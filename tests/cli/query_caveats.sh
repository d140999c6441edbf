#!/usr/bin/env bash
# What is not known of a query widens its ranges, or leads the answer.
# shellcheck source=tests/support/caveats.sh
source tests/support/caveats.sh
fraud=examples/flows/fraud.yaml

# The user's code.
write_flow 'name: s, kind: source, rate: 1k/s' 'name: f, kind: map, inputs: s' 'name: out, kind: sink, inputs: f'
expect_caveat 'no cost is known for .f.;' predict "$flow" --cores 2
expect_caveat 'no cost is known for .f.;' size "$flow" --cores 2
sed -i 's/kind: map/&, cost: 0/' "$flow"
expect_text "sustains 1,000/s" predict "$flow" --cores 2
expect_plain size "$flow" --cores 2
plan=examples/flink/execution-plan.json
expect_caveat 'no cost is known for .Filter' predict $plan --rate 1k
expect_caveat 'no cost is known for .Filter' size tests/fixtures/flink/rest-plan.json --rate 1k
expect_error 1 "no patch" size tests/fixtures/flink/rest-plan.json --rate 1k --patch
"$weir" show $plan --flow >"$flow"
expect_caveat 'no cost is known for .Filter' predict "$flow" --rate 1k

# SQL's own operators and functions are the model's to know.
sql=tests/fixtures/flink/compiled-plan.json
edited() { jq "$1" $sql >"$scratch/plan.json" && echo "$scratch/plan.json"; }
expect_plain size $sql --rate 1k --cores 8
expect_plain predict "$(edited '.nodes[1].description = "Calc(select=[TO_TIMESTAMP(t) AS t, start(w) AS s])"')" --rate 1k
for change in '.description = "Calc(select=[item, geo(ip) AS place])"' \
    '.description = "LookupJoin(table=[db.items], lookup=[id=item])"' \
    '.projection = [{kind: "CALL", systemName: "GEO", operands: []}]'; do
    expect_caveat 'no cost is known' predict "$(edited ".nodes[1] |= ($change)")" --rate 1k
done
expect_caveat 'length of the window' predict "$(edited '.nodes[3].description = "WindowAggregate(groupBy=[item])"')" --rate 1k
jq '.plan.type = "BATCH"' tests/fixtures/flink/rest-plan.json >"$scratch/batch.json"
expect_caveat 'a batch job' predict "$scratch/batch.json" --rate 1k

# Of 1,000 records a second, the filter may let through any number, and the map takes 670.
write_flow 'name: s, kind: source, rate: 1k/s' 'name: keep, kind: filter, inputs: s' \
    'name: call, kind: map, inputs: keep, wait: 1.5ms'
expect_caveat 'the selectivity of .keep' predict "$flow" --cores 2
expect_caveat 'the selectivity of .keep' size "$flow" --cores 2
expect_json '(has("cannot_tell") | not) and .predictions[0].capacity_low < 700' predict "$flow" --cores 2 --rate 500

write_flow 'name: s, kind: source, rate: 3k/s' 'name: f, kind: map, inputs: s, cost: 1ms, parallelism: 8' -- \
    'machines: [{name: a, cores: 2, slots: 8}, {name: b, cores: 2, slots: 8}, {name: c, cores: 2, slots: 8}]'
expect_caveat 'spreads the slots' predict "$flow"
expect_caveat 'would not start' predict "$flow" --parallelism f=25

# Hardware that the model has not seen. Declared waits are the same on any.
expect_json '.predictions | .[0].high_s < 0.35 and .[1].high_s > 0.4' predict $fraud --cores 2,16 --parallelism score=6
expect_json '.operators[2].recommended == 5' size $fraud --cores 16
expect_json '.high_s <= 0.3' size $fraud --cores 16 --latency 300ms
expect_plain size $fraud --cores 16 --latency 1s
expect_json '.predictions[0] | .capacity_low < .capacity / 2' predict $fraud --cores 16 --speedup score=10000

# A size meets its latency at the high end of the range.
expect_json '.high_s <= 0.25' size $fraud --cores 2 --latency 250ms
