#!/usr/bin/env bash
# weir predict and size on queries that never ran. In the example 2,000 records a second each wait
# 2 ms, which keeps four instances busy.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
fraud=examples/flows/fraud.yaml
flow=$scratch/flow.yaml
warns() { echo "any(.warnings[]; test(\"$1\"))"; }

expect_json '.predictions[0] | .method == "learned" and .throughput == 5000 and .bottleneck == "score"
    and (.capacity | near(7500; 1000)) and .capacity_low < .capacity and .capacity < .capacity_high
    and .latency_s > 0.1 and .latency_s < 0.4 and .low_s < .latency_s and .latency_s < .high_s' \
    predict $fraud --cores 2 --parallelism score=6
expect_json '.predictions[0] | (.throughput | near(2500; 300)) and .latency_s == null
    and .bottleneck_kind == "waiting"' predict $fraud --cores 2 --parallelism score=2
expect_text "falls behind 5,000/s" predict $fraud --cores 2
expect_json "[.predictions[].method] == [\"learned\", \"learned\"] and $(warns 'cores: 64 .it saw at most 3')" \
    predict $fraud --cores 2,64 --parallelism score=6
expect_json ".predictions[0].total_cores == 24 and $(warns 'spread evenly over the TaskManagers')" \
    predict $fraud --machines 3 --cores 8

# The capacity does not depend on the rate that it is asked at, though the load is not in step with it.
sed 's/wait: 2ms/cost: 2us/' $fraud >"$flow"
expect_status 0 predict "$flow" --cores 4 --rate 100 --json
capacity=$(jq '.predictions[0].capacity' "$scratch/out")
expect_json ".predictions[0].capacity / $capacity | near(1; 0.05)" predict "$flow" --cores 4 --rate "$capacity"

expect_json '[.operators[].recommended] == [1, 1, 5, 1, 1] and .meets_target and .slots == 5' size $fraud --cores 2
expect_json '.operators[2].recommended | . >= 8 and . <= 10' size $fraud --cores 2 --utilization 50%
expect_json '.operators[4].recommended == 3' size $fraud --cores 2 --min alerts=3
expect_text '.setParallelism(5) // score' size $fraud --cores 2
expect_status 0 size $fraud --cores 2 --json
cp "$scratch/out" "$scratch/fewest"
expect_json ".latency_s < $(jq .latency_s "$scratch/fewest") and .instances > 9" size $fraud --cores 2 --objective latency
expect_json ".capacity > 2 * $(jq .capacity "$scratch/fewest")" size $fraud --cores 2 --objective throughput
expect_json ".capacity > $(jq .capacity "$scratch/fewest")" size $fraud --cores 2 --objective latency=0.7
expect_json '.latency_s <= 0.5' size $fraud --cores 2 --latency 500ms
expect_status 3 size $fraud --cores 2 --latency 10ms
expect_status 3 size $fraud --cores 2 --slots 3
grep -q '"score" may have no more than 3 instances' "$scratch/out" || fail "the bound is not named"
cat $fraud - >"$flow" <<<'machines: [{name: m, cores: 2, slots: 4}]'
expect_json "$(warns 'needs 6 slots and the machines have 4')" predict "$flow" --parallelism score=6
sed 's/wait:/cost:/' $fraud >"$flow"
expect_status 3 size "$flow" --cores 2
grep -q "More parallelism won't help" "$scratch/out" || fail "full cores are not named: $(cat "$scratch/out")"
expect_json '.cores > 4' size "$flow"

# Flink may put any operator on the weak machine, or behind the thin link, so those are left out.
hosts() {
    printf '%s\n' 'operators:' '- {name: s, kind: source, rate: 20k/s, record_size: 400B}' \
        '- {name: m, kind: map, inputs: s, cost: 110us}' '- {name: k, inputs: m, kind: sink}' \
        "machines: [{name: a, cores: 2}, {name: b, cores: 2}, {name: c, cores: 2, $1}]" >"$flow"
}
hosts 'speed: 1'
expect_json '.machines_used | length == 3' size "$flow"
for weak in 'speed: 0.1' 'link: 1Mbit/s'; do
    hosts "$weak"
    expect_json '(.machines_used | sort) == ["a", "b"] and .meets_target' size "$flow"
done
expect_text 'Give it TaskManagers only on' size "$flow"
hosts 'speed: 0.2' && sed -i 's/c, cores: 2/c, cores: 64/' "$flow"
expect_json '(.machines_used | sort) == ["a", "b"]' size "$flow"
hosts 'link: 1Mbit/s'
echo 'placement: [a, c, c, c]' >>"$flow"
expect_json '.predictions[0].bottleneck_kind == "network"' predict "$flow" --parallelism m=4
expect_error 1 "its placement lists 4 slots, and it needs 5" predict "$flow" --parallelism m=5
sed -i 's/c, c, c/a, b, b/' "$flow"
expect_json '.predictions[0].throughput == 20000' predict "$flow" --parallelism m=4

# Neither a machine without a slot nor its delay counts, and each takes no more slots than it has.
hosts 'delay: 500ms' && echo 'placement: [a, a, b, b]' >>"$flow"
expect_json '.predictions[0].latency_s < 0.1' predict "$flow" --parallelism m=4
hosts 'slots: 1' && sed -i 's/cores: 2}/cores: 8, slots: 8}/g' "$flow"
expect_json '.predictions[0].throughput == 90000' predict "$flow" --parallelism m=17 --rate 90k
echo 'placement: [c, c]' >>"$flow"
expect_error 1 'gives "c" more than its 1 slots' predict "$flow"

# A hot key holds back one instance, unless SQL sums it before the shuffle. A long window is no doubt.
printf '%s\n' 'operators:' '- {name: s, kind: source, rate: 20M/s}' '- {name: k, inputs: a, kind: sink}' \
    '- {name: a, kind: aggregate, inputs: s, window: 600s, keys: 5000, hottest_key: 60%}' >"$flow"
expect_status 3 size "$flow" --cores 128
grep -q 'The hottest key of "a"' "$scratch/out" || fail "the hot key is not named: $(cat "$scratch/out")"
echo 'sql: true' >>"$flow"
expect_json '.low_s > 590 and .high_s < 610' size "$flow" --cores 128

# A plan tells no costs or selectivities, so its size is often only the least that could do.
expect_unsure_size() {
    expect_status 3 size "${@:2}" --json
    json_holds "$1" "$scratch/out" || fail "weir size ${*:2}: not $1 in $(cat "$scratch/out")"
}

plan=examples/flink/execution-plan.json
expect_json "[.predictions[0].operators[] | [.kind, .parallelism, .rate]]
    == [[\"source\", 2, 8000], [\"filter\", 2, 8000], [\"aggregate\", 4, 4000], [\"sink\", 1, 500]]
    and (.predictions[0].latency_s | near(10; 0.5)) and $(warns 'assumed a selectivity of 50% for .Filter')
    and $(warns 'time window: 10')" predict $plan --rate 8k --cores 2
expect_json "$(warns 'assumed a rate')" predict $plan
expect_text 'kind: aggregate, partitioning: hash, user_code: true, window: 10s, slide: 2s' show $plan --flow
expect_json '.operators | length == 4' show <(printf -- '--- Execution Plan ---\n%s\n------\nNo description.\n' "$(<$plan)")
expect_error 2 "has no rate" size $plan
# Its code sets each operator's parallelism, which a default would not change.
expect_status 3 size $plan --rate 10 --cores 2
grep -qF '.setParallelism(1) // Filter' "$scratch/out" || fail "no setting for Filter: $(cat "$scratch/out")"

plan=tests/fixtures/flink/compiled-plan.json
expect_text 'kind: aggregate, partitioning: hash, window: 60s, slide: 10s, fields: 2' show $plan --flow
expect_unsure_size '[.operators[].recommended] | .[3:] == [1, 1] and (.[:3] | unique | length == 1 and .[0] > 1)' \
    $plan --rate 2M --cores 64
"$weir" show $plan --flow >"$flow"
expect_unsure_size '[.operators[].recommended] | .[3:] == [1, 1] and .[0] > 1' "$flow" --rate 2M --cores 64
expect_json '[.predictions[0].operators[].parallelism] == [8, 8, 8, 1, 1]' predict $plan --parallelism Calc=8
expect_json '.flink_setting == "parallelism.default: 3" and [.operators[].recommended] == [3, 3, 3, 1, 1]' \
    size $plan --rate 10 --cores 64 --min Calc=3

plan=tests/fixtures/flink/rest-plan.json
expect_json '[.predictions[0].operators[].kind] | sort == ["filter", "join", "map", "map", "sink", "sink", "source", "source"]' \
    predict $plan --rate 10k
expect_unsure_size '.flink_setting | test("overrides: ([abc]{32}:[0-9]+,?){3}$")' $plan --rate 10k
jq '.plan.nodes[].description = "Calc(select=[a])"' $plan >"$scratch/sql.json"
expect_text "flinkConfiguration:" size "$scratch/sql.json" --rate 10k --patch
sed 's/Source: payments/Source: Socket Stream/' $plan >"$scratch/single.json"
expect_unsure_size '[.operators[] | select(.rate == 5000 and .parallelism == 1) | .recommended] == [1, 1]' \
    "$scratch/single.json" --rate 10k --cores 64 --objective throughput

refuse() {
    printf 'operators:\n- {name: s, kind: source, rate: 9/s}\n- {name: o, inputs: s, %s}\n' "$1" >"$flow"
    expect_error 1 "$2" predict "$flow"
}
refuse 'kind: fliter' 'flow.yaml:3:30: kind: must be source, filter, map, aggregate, join or sink'
refuse 'kind: join' 'a join has two inputs, not 1'
refuse 'kind: map, window: 1s' 'window: needs kind: aggregate'
refuse 'kind: aggregate, window: 1s, slide: 5' 'must both be times'
refuse 'kind: aggregate, window: 0.5' 'a whole number of records'
refuse 'kind: map, selectivity: 1e200' 'above the limit of 1e12'
refuse 'kind: map, parallelism: 40000' "above Flink's limit of 32768"
refuse 'kind: aggregate, hottest_key: 120%' 'hottest_key: is a share of the records'
refuse 'kind: map, hottest_key: 20%' 'hottest_key: needs partitioning: hash'
refuse 'kind: map, blocking: true' 'blocks until its input ends'
expect_error 2 '--objective: "speed" is not' size $fraud --objective speed
expect_error 2 'not for a query' size $fraud --deadline 1s
expect_error 2 'is not a query' size tests/fixtures/spark/minimal --latency 1s

[[ -d $samples ]] || exit 0
jq '.vertices[].maxParallelism = 3' "$samples"/flink/rest-job-details-autoscaler.json >"$scratch/job.json"
expect_unsure_size '.slots == 3' "$scratch/job.json" --rate 10k --cores 64 --objective throughput
for plan in "$samples"/flink/*.json; do
    expect_json 'has("cannot_tell") or .predictions[0].throughput > 0' predict "$plan" --rate 10k
done
