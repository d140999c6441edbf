#!/usr/bin/env bash
# weir model train and eval on recorded runs, and what they say of damaged files.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
runs=$scratch/runs.jsonl
model=$scratch/m
head -n 20 model/runs/unseen-hardware/town.jsonl | jq -c 'select(.throughput)' >"$runs"
count=$(wc -l <"$runs")

expect_text "model train" model --help
expect_json ".runs + .held_out_runs == $count and .held_out_runs > 0" model train "$runs" --hold-out 30% --epochs 2 -o "$model"
held=$(jq .held_out_runs "$scratch/out")
expect_status 0 model train "$runs" --hold-out 30% --epochs 2 -o "$model.again"
cmp "$model" "$model.again" || fail "one seed gave two models"
expect_json ".runs == $held and (.predictions | length) == $held
    and ([.scores[] | select(.group == \"all\") | .method][1:] == [\"analytic\", \"constant\"])" model eval "$runs" --model "$model"
expect_json '.predictions[0].throughput > 0' predict examples/flows/fraud.yaml --model "$model"

# On a cluster where everything takes three times as long, enough runs mend the built-in model.
jq -c 'select(.throughput and .latency_s < 1) | .latency_s *= 3' model/runs/unseen-hardware/* >"$scratch/slow"
expect_json '.scores[0].latency.median > 2' model eval "$scratch/slow"
expect_json '.adapted == false' model train "$scratch/slow" --from shipped --hold-out 30% --epochs 60 -o "$model.tuned"
expect_json '.scores[0].latency.median < 1.6' model eval "$scratch/slow" --model "$model.tuned"

# Where every record is 2 s late, or the cores are a third as fast as stated, one run does.
jq -c 'select(.throughput) | .latency_s += 2' model/runs/unseen-hardware/town.jsonl >"$scratch/late"
expect_json '.scores[0].latency.median > 2' model eval "$scratch/late"
kept_up=$(jq -c 'select(.latency_s < 2.5)' "$scratch/late" | sed -n 1p)
expect_json '.adapted and .runs == 1' model train <(echo "$kept_up") --from shipped -o "$model.late"
expect_json '.scores[0].latency.median < 1.2' model eval "$scratch/late" --model "$model.late"
jq -c 'select(.busy_cores and (.flow | test("cost:|wait:") | not)) | .flow |= sub("speed: 0.125"; "speed: 0.375")
    | .busy_cores *= 3' model/runs/unseen-hardware/eighth.jsonl >"$scratch/weak"
expect_json '.work_factor | . > 2 and . < 5' model train <(head -n 5 "$scratch/weak") --from shipped -o "$model.weak"

# A history shows the engine's own cost, unless the operators' code hides it.
history=$scratch/history.db
expect_status 0 autoscale tests/fixtures/flink/hot.jsonl.zst --interval 10s --warm-up 0 --history "$history"
expect_error 1 "history.db: its operators are nearly idle, or busy with their own code" \
    model train --history "$history" --from shipped -o "$model.history"
factor_at() {
    sqlite3 "$history" "UPDATE samples SET in_rate = 1e6 * parallelism, out_rate = 0, busy = 0.5, true_rate = $1"
    "$weir" model train --history "$history" --from shipped -o "$model.history" --json | jq .work_factor
}
json_holds '.[0] / .[1] | near(2; 0.001)' <<<"[$(factor_at 4e6), $(factor_at 8e6)]" ||
    fail "the factor does not follow the true rate"
expect_error 2 "give it --from, and no data set" model train --history "$history" -o "$model.history"

# Markers pass a window without waiting. Summed, those of the window and of the sink both count.
markers() {
    jq -nc --arg kind "$1" '{format: "weir-query-run", version: 1, query: "q", latency_of: $kind, latency_s: 1,
        throughput: 1000, flow: "{machines: [{name: m, cores: 2}], operators: [{name: s, kind: source, rate: 1k/s},
        {name: w, kind: aggregate, inputs: s, window: 60s, keys: 100}, {name: k, inputs: w, chain: false}]}"}'
}
expect_json '.predictions[0].latency_s > 59' model eval <(markers results)
expect_json '.predictions[0].latency_s | near(0.1; 0.03)' model eval <(markers markers)
expect_json '.predictions[0].latency_s | near(0.15; 0.04)' model eval <(markers all-markers)
expect_error 1 '"latency_of" must be results, markers or all-markers' model eval <(markers sinks)

head -c -9 "$runs" >"$scratch/cut"
expect_json ".runs == $count - 1 and (.warnings[0] | test(\"cut:$count: the last line stops short\"))" model eval "$scratch/cut"
expect_json ".runs == $count" model eval <(cat "$runs" && printf '{"for')
expect_error 1 "No space left" model train "$runs" --epochs 1 -o /dev/full
expect_json '.warnings[0] | test("of 1 run is well above the rate")' model eval <(jq -c '.throughput *= 9' "$runs" | head -n 1)
refuse() {
    sed "2$1" "$runs" >"$scratch/bad"
    expect_error 1 "bad:2: $2" model eval "$scratch/bad"
}
refuse 's/"version":1/"version":2/' 'this weir reads runs of version 1 only'
refuse 's/"latency_s":/&-/' '"latency_s" must be a number'
refuse 's/kind: source/kind: sauce/' 'flow:4:'
refuse 's/}$//' 'is not one JSON object'
expect_error 1 "is not a run as weir model collect writes it" model train <(echo '{}') -o "$model"
expect_error 1 "at least 5 different queries" model train <(head -n 3 "$runs") -o "$model"
expect_error 2 "leaves no run" model train <(head -n 1 "$runs") --from shipped --hold-out 100% -o "$model"
expect_error 1 "holds no run" model eval <(echo)
head -c 5000 "$model" >"$scratch/short"
expect_error 1 "short: is damaged" predict examples/flows/fraud.yaml --model "$scratch/short"
expect_error 1 "is not a model" model eval "$runs" --model "$runs"

expect_error 2 "needs -o FILE" model collect
expect_error 2 '--shapes: "star" is not one of linear' model collect -o "$scratch/new" --shapes linear,star
expect_error 2 '--length: must be from' model collect -o "$scratch/new" --length 1ms
expect_error 1 'speed: ' model collect -o "$scratch/new" --hardware <(echo 'machines: [{name: a, cores: 1, speed: x}]')
expect_error 1 "the query job is not there" model collect -o "$scratch/new" --jar "$scratch/none.jar"
expect_error 1 "which the query job cannot run" model collect -o "$scratch/new" --cluster http://127.0.0.1:1 \
    examples/flows/fraud.yaml <(
        echo 'operators: [{name: s, kind: source, rate: 1/s}, {name: m, kind: map, inputs: s}]'
    )
