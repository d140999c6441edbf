#!/usr/bin/env bash
# weir size on files of DS2's formats that we write, and on flow files.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh

recommends() { echo "[.operators[].recommended] == $1"; }

# chain SOURCES SOURCE-RATE OP1-IN OP1-OUT OP2-IN: writes the folder $scratch/chain.
chain() {
    local source
    rm -rf "$scratch/chain" && mkdir "$scratch/chain"
    for ((source = 1; source <= $1; source++)); do
        echo "s$source,Source $source,1,a,Op1,1" >>"$scratch/chain/topology.csv"
        echo "s$source,1,1,0,0,$2,0,$2" >>"$scratch/chain/rates.log"
    done
    echo "a,Op1,1,b,Op2,1" >>"$scratch/chain/topology.csv"
    printf '%s\n' "a,1,1,0,$3,$4,$3,$4" "b,1,1,0,$5,0,$5,0" >>"$scratch/chain/rates.log"
}

# The cases of DS2's own unit tests.
while read -r sources rate op1_in op1_out op2_in answer; do
    chain "$sources" "$rate" "$op1_in" "$op1_out" "$op2_in"
    expect_json "[.operators[-2:][].recommended] == $answer" size "$scratch/chain" --utilization 1
done <<'CASES'
1 100 50 400 100 [2,8]
2 100 50 400 100 [4,16]
1 200 40 700 99 [5,36]
2 200 40 700 99 [10,71]
1 200 10 700 201 [20,70]
2 200 10 700 201 [40,140]
CASES

chain 2 100 50 400 100
expect_json '[.operators[].rate] == [300, 100, 400, 3200]' size "$scratch/chain" --rate 'Source 1=300/s'
expect_json '[.operators[].rate] == [500, 500, 1000, 8000]' size "$scratch/chain" --rate 1k
expect_json '.predictions[0] | .throughput == 100 and .bottleneck == "Op1"' \
    predict "$scratch/chain" --parallelism Op1=2 --parallelism Op2=10
expect_status 3 size "$scratch/chain" --max 8
grep -q "200/s is out of reach, and 100/s is the most" "$scratch/out" || fail "$(cat "$scratch/out")"
expect_error 2 'no source'\''s name contains "Op1"' size "$scratch/chain" --rate Op1=5
expect_error 2 '--min 4 is above --max 2' size "$scratch/chain" --min 4 --max Op=2
expect_error 2 'must lie in the band' autoscale "$scratch/chain" --utilization-max 0.5
expect_error 2 '--deadline is for a Spark log, a flow of a batch or a whole cluster, not for a measured stream' size "$scratch/chain" --deadline 1s
expect_error 2 'give --topology FILE' size "$scratch/chain/rates.log"
cp -r "$scratch/chain" "$scratch/late"
sed -i -E '1s/^(([^,]*,){3})[^,]*/\11e30/' "$scratch/late/rates.log"
expect_error 1 'rates.log:1: the time 1e+30 is too large' autoscale "$scratch/late"
expect_error 1 'holds no rates' size "$scratch/chain/topology.csv"

# The paper's example: the source is held back to 10/s of its 40/s.
printf '%s\n' src,src,1,o1,o1,1 o1,o1,1,o2,o2,1 >"$scratch/topology"
printf '%s\n' src,1,1,0,0,40,0,10 o1,1,1,0,10,100,10,100 o2,1,1,0,200,0,100,0 >"$scratch/rates"
paper=("$scratch/rates" --topology "$scratch/topology" --utilization 1)
expect_json "$(recommends '[1,4,2]') and .target_basis == \"back-pressure\"" size "${paper[@]}"
echo src,80 >"$scratch/sources"
expect_json "$(recommends '[1,8,4]')" size "${paper[@]}" --source-rates "$scratch/sources"
echo src,-1 >"$scratch/sources"
expect_json "$(recommends '[1,1,1]')" size "${paper[@]}" --source-rates "$scratch/sources"
echo "# source,rate" >"$scratch/sources"
expect_error 1 "sources: holds no rates" size "${paper[@]}" --source-rates "$scratch/sources"
echo o2,50 >"$scratch/caps"
expect_json "$(recommends '[1,4,8]')" size "${paper[@]}" --operator-rates "$scratch/caps"

# The second of four lines of o1 is lost. The later ones must stay in their epochs.
for epoch in 1 2 3 4; do
    echo "src,1,1,${epoch}0000000000,0,${epoch}00,0,${epoch}00"
    ((epoch == 2)) || echo "o1,1,1,7${epoch}0000000000,${epoch}00,1,1,1"
    echo "o2,1,1,${epoch}0000000000,200,0,1,0"
done >"$scratch/rates"
expect_json '[.operators[1].windows[].need] == [1,1,1] and (.warnings[0] | test("left out 1 epoch"))' \
    size "${paper[@]}"

while IFS='|' read -r line message; do
    printf '%s\n' src,1,1,0,0,40,0,10 "$line" >"$scratch/rates"
    expect_error 1 "rates:2: $message" size "${paper[@]}"
done <<'CASES'
o1,1,1,0,10,100,10|has 7 comma-separated fields, not 8
o1,1,1,0,ten,100,10,100|a rate, "ten", is not a number
o1,1,1,0,-1,100,10,100|a rate, "-1", is not a number
o9,1,1,0,10,100,10,100|"o9" is not in the topology
o1,1,2,0,10,100,10,100|"o1" has the parallelism 2 here, but 1 in
CASES
echo o2,o2,1,o1,o1,1 >>"$scratch/topology"
expect_error 1 '"o1" is on a cycle' show "$scratch/topology"

# Timely's workers run every operator, so their number is the sum of the needs: 1.25 + 2.5.
for worker in 0 1; do
    for op in 1:Input 2:Map 3:Count; do
        echo "replayed raw: 0 (1, TimelySetup { index: $worker }, Operates(OperatesEvent {" \
            "id: 1${op%:*}, addr: [$worker, 0, ${op%:*}], name: \"${op#*:}\" }))"
    done
    for from in 1 2; do
        echo "replayed raw: 0 (1, TimelySetup { index: $worker }, Channels(ChannelsEvent {" \
            "id: $from, scope_addr: [$worker, 0], source: ($from, 0), target: ($((from + 1)), 0) }))"
    done
    printf "replayed converted: 5 (Rates(Op($worker, %s)), (%s))\n" 11 "0, 5e2, 0, 5e2" \
        12 "800.0, 1600.0, 500.0, 1000.0" 13 "800.0, NaN, 800.0, 0"
done >"$scratch/timely"
expect_json '.cores == 4 and [.operators[].need] == [null, 1.25, 2.5]' size "$scratch/timely" --utilization 1
expect_text "run 4 workers" size "$scratch/timely" --utilization 1

cat >"$scratch/flow.yaml" <<'FLOW'
operators:
  - {name: rank, inputs: [enrich], cost: 5ms, parallelism: 2}
  - {name: events, rate: 40/s}
  - {name: enrich, inputs: [events], cost: 100ms, selectivity: 10}
FLOW
expect_json "$(recommends '[1,4,2]') and .cores == 6" size "$scratch/flow.yaml" --utilization 1
expect_json "$(recommends '[1,12,6]')" size "$scratch/flow.yaml" --rate 80/s

# As a spreadsheet saves them.
chain 1 1000 500 500 250
sed -i 's/Op1/"Window(5, ""s""), Sum"/' "$scratch/chain/topology.csv"
expect_json '.operators[1].name | startswith("Window(5, ") and endswith(", Sum")' size "$scratch/chain"
echo 's1;70.000' >"$scratch/rates.csv"
expect_error 1 "rates.csv:1: has semicolons between its fields" size "$scratch/chain" --source-rates "$scratch/rates.csv"
