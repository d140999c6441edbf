#!/usr/bin/env bash
# Measures flows on real Apache Hop as a user would, and predicts a larger run. What is timed here
# mostly waits, so a busy machine hardly moves it.
# shellcheck source=tests/support/flows.sh
source tests/support/flows.sh

lab/hop/run write "$scratch" >/dev/null
# At 1,200 rows the run takes 6 s, so a stall of 2 s is within the tolerance.
sed -i 's|>400<|>1200<|' "$scratch/waiting-1.hpl"
adapters/steps/weir-measure -o "$scratch/all.json" lab/hop/run time 1 1 "$scratch"/{waiting-1,lookup}.hpl >"$scratch/times"
real_s=$(awk '$1 == "waiting-1" && $2 == 1200 { print $4 }' "$scratch/times")

# The warm-up's runs have a tenth of the rows. A stall only adds time, so weir sees each flow's fastest.
jq '.runs |= (.[:-2] | group_by(.flow) | map(min_by(.elapsed_s)))' "$scratch/all.json" >"$scratch/sample.json"
flow=$scratch/waiting-1.hpl
expect_case ".bottleneck == \"call\" and .bottleneck_kind == \"waiting\"
    and (.response_time_s | near($real_s; 0.3 * $real_s))" --run "$scratch/sample.json" --records 1200

# A step that waits for other steps' rows is not waiting for the outside world.
flow=$scratch/lookup.hpl
expect_case '([.operators[].wait_s] | add) < 0.2 * ([.operators[].cpu_s] | add)' --run "$scratch/sample.json"
expect_case '.operators[] | select(.name == "lookup") | .records == 480000 and .cpu_s > 0' --run "$scratch/all.json"

# A workflow that calls a workflow, which forks.
workflow=$scratch/warehouse.hwf
WEIR_HOP_LOG=Basic adapters/steps/weir-measure -o "$scratch/night.json" lab/hop/run once 0.1 "$workflow" >"$scratch/night.log"
expect_json '(.steps | map({(.name): .}) | add
        | .["facts/parse"].records == 24000 and (.["dimensions/customers/find owner"] | .records == 60 and .wait_s > 0))
    and (.actions | map({(.name): .}) | add | .facts.start_s >= .dimensions.end_s - 1e-6
        and .summary.start_s >= .facts.end_s - 1e-6 and .facts.cp > 0
        and .["dimensions/products"].start_s < .["dimensions/customers"].end_s)
    and (any(.warnings[]; test("lacks|not in the flow")) | not)' explain "$workflow" --run "$scratch/night.json"
expect_json '.cores == null and (any(.warnings[]; test("lacks|not in the flow")) | not)' explain "$workflow" --run "$scratch/night.log"

if adapters/steps/weir-measure -o "$scratch/none.json" true 2>"$scratch/err"; then
    fail "measuring a command without steps succeeded"
fi
expect_warning "no Kettle or Hop step ran"
