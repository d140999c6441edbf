#!/usr/bin/env bash
# Findings on watermarks, restarts, checkpoints, chains and state, on generated and real recordings.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
job=$scratch/job

# record STAGES CHANGE: the change is made to each snapshot. `age` is the time since the job began.
# A source with a backlog is blocked.
record() {
    jq -n "[$1]" | jq -cf tests/support/recording.jq | jq -c "def age: .operators[0].intake[2];
        def MiB: . * 1048576; if .operators then
        (.operators[0] | select(.intake[1] > 0).instances[0]) |= .[:3] + [0, .[3], 0] | ${2:-.} else . end" >"$job"
}

# finds KIND PATTERN [CONDITION]
finds() {
    expect_json "[.findings[] | select(.kind == \"$1\")] | length == 1
        and (.[0] | (.message | test(\"$2\")) and (${3:-true}))" explain "$job"
}

finds_nothing() { expect_json '.findings == []' explain "$job"; }

test_watermarks() {
    local dated='.operators[1].watermark_ms = 1000 * (.time_s - 3)'
    local emitted='.operators[0].emits_watermark = {lowest_ms: .operators[1].watermark_ms, highest_ms: (1000 * .time_s)}'
    local split='.operators[0].emits_watermark.splits = "orders-3"'
    record '{}' "$dated | $emitted"
    finds_nothing
    record '{}' ".operators[1].watermark_ms = 1000 * (.time_s - age) | $emitted | $split
        | .operators[1].state.bytes = (age | MiB)"
    finds watermark "stuck .* split orders-3 of Source: orders.* grows by 3.5 GiB an hour" '.conf | test("idle-timeout")'
    expect_text 'Event time stands still, so results are held back; look first at "Source: orders"' explain "$job"
    record '{}' ".operators[1].watermark_ms = 1000 * (.time_s - 600) | $emitted | $split"
    finds watermark "lags 10 min .*split orders-3" '.advice | test("Alignment")'
    record '{}' '.operators[1].watermark_ms = 1000 * (.time_s - 7200)'
    finds watermark "lags 2.* h.* behind the clock" '.advice | test("time zone")'
    # It replays the past, or waits behind the overload.
    record '{}' '.operators[1].watermark_ms = 1000 * (.time_s - 7200 + 5 * age)'
    finds_nothing
    record '{rate: 900}' '.operators[1].watermark_ms = 1000 * (.time_s - 7200)'
    expect_json '[.findings[].kind] == ["operator"]' explain "$job"
    # Only a job that uses event time needs any.
    record '{watermark: false, watermark_ms: -1}'
    finds_nothing
    record '{watermark: false, watermark_ms: -1}' '.operators[1].event_time = true | .operators[0].emits_watermark = {lowest_ms: -1, highest_ms: -1}'
    finds watermark "No watermark has reached work" '.advice | test("WatermarkStrategy")'
}

test_restarts() {
    local failed='.failed_s = .time_s - 2 | .failures = {count: 16, alike: 16, restarts: 29, first_s: (.time_s - 60),
        exception: "x.Refused: db://ann:hunter2@host", site: "x.Parse.map(Parse.java:9)", task: "work (1/8)"}'
    record '{seconds: 2}' "$failed | .state = \"unsettled\" | .whole = false | .operators[].instances = []"
    finds restarts "16 times .* 29 times.* x.Refused.* at x.Parse.map.* down now" '.advice | test("side output")'
    expect_absent hunter2 "$scratch/out"
    expect_error 1 "The root exception is x.Refused" size "$job"
    "$weir" autoscale "$job" --history "$scratch/restarts.db" >/dev/null 2>&1 || true
    expect_json '[.entries[] | select(.action == "finding").reason | test("x.Refused")] == [true]' history "$scratch/restarts.db"
    record '{}' "$failed | .failures.exception = \"java.lang.OutOfMemoryError: Metaspace\""
    finds restarts Metaspace '.advice | test("taskmanager.memory")'
}

test_checkpoints() {
    local expiring='.checkpoints = {completed: 1, failed: 13, failed_in_a_row: 13} | .checkpointing = {age_s: 300, timeout_s: 20}'
    record '{rate: 900}' "$expiring"
    finds checkpoint "13 of 14 .* 5 min.* old.* expire after 20.* wait for work" '.conf | test("unaligned") and test("debloat")'
    expect_text "unaligned.enabled: true, taskmanager.network" autoscale "$job"
    record '{rate: 900}' "$expiring | .checkpointing.unaligned = true"
    finds checkpoint "overtake" '.conf | test("unaligned") | not'
    record '{}' "$expiring"
    finds checkpoint "no operator is overloaded" '.conf | test("incremental")'
    record '{}' "$expiring | .checkpoints.own_fault = true | .checkpointing.failure = \"x.AccessDenied: bucket\""
    finds checkpoint "x.AccessDenied: bucket"
    record '{}' '.checkpoints = {completed: (age / 10 | floor), failed: 1} | .checkpointing = {age_s: 5}'
    finds_nothing
    local uncounted='.checkpoint_period_s = 5 | del(.checkpoints)'
    record '{seconds: 200}' "$uncounted | .checkpointing = {timeout_s: 600}"
    finds checkpoint "none has completed.* slow"
    record '{seconds: 200}' "$uncounted"
    finds_nothing
}

chain='[{name: "Join[4]", detail: "Join(where=[a = b])", depth: 0}, {name: "Calc[5]", detail: "Calc(select=[geo(ip)])", depth: 1}]'

test_the_operator_inside_a_chain() {
    record '{rate: 900}' ".operators[1].chain = $chain | .stacks = [{operator: 1, link: 0, doing: \"work\", count: 1},
        {operator: 1, link: 1, doing: \"work\", function: \"x.Geo.eval\", count: 19}]"
    finds operator "95% are in Calc.5., which calls x.Geo.eval. Calc.5. is Calc.select=.geo" '.advice | startswith("Make Calc[5] cheaper")'
    record '{rate: 900}' ".operators[1].chain = $chain | .stacks_lack = \"thread dumps were not allowed\""
    finds operator "Join.4. is Join.*Calc.5. is Calc.*not sampled: thread dumps were not allowed"
    record '{}' '.stacks = [{operator: 7, doing: "work", count: 1}]'
    expect_error 1 'a stack lacks its "operator"' explain "$job"
}

# It is busy in 6 of 10 samples at 60 records a second, so it takes 100 at most.
test_a_legacy_source_gets_a_cost() {
    record '{rate: 60}' ".operators[0] |= (.chain = $chain | .instances[0][2] = null)
        | .stacks = [{operator: 0, link: 1, doing: \"work\", count: 6}, {operator: 0, doing: \"idle\", count: 4}]"
    expect_json '.cannot_tell == null and .confidence != "high" and (.predictions[0].throughput | . > 92 and . < 100)' \
        predict "$job" --rate 200/s
    expect_status 3 size "$job" --rate 200/s
}

test_state() {
    local memory='.memory = ({task_heap: 384, engine_heap: 128, engine_off_heap: 128, network: 128, managed: 96,
        metaspace: 256, overhead: 192} | map_values(MiB) | .slots = 2)'
    local store='.operators[1].state = {in_store: true, bytes: (100 | MiB), cache_bytes: (40 | MiB), used_bytes: (40 | MiB),
        hits: (2000 * age), misses: (1000 * age), read_s: 0.0009}'
    local overloaded='{p: 1, rate: 4000, cost: 0.001}' sized=(size "$job" --catch-up 0)
    record "$overloaded" "$memory | $store"
    finds state "cache of 40.* MiB" '.conf | test("managed.size: 960m")'
    expect_json '(.operators[1] | .recommended == 1 and .without_cache == 6) and .confidence != "high"
        and (.memory_conf | test("managed.size: 960m") and test("task.heap.size: 384m") and test("process.size: 2208m"))
        and .patch.spec.taskManager.resource.memory == "2208m"' "${sized[@]}"
    expect_json '.operators[1].recommended == 6 and .memory_conf == null' "${sized[@]}" --ignore state
    # It keeps up as it is, or its time goes elsewhere, or its state is on the heap.
    record '{p: 1, rate: 500, cost: 0.001}' "$memory | $store"
    expect_json '.memory_conf == null and .findings == []' "${sized[@]}"
    for twin in "$store | .operators[1].state.read_s = 0.00002" '.operators[1].state = {bytes: 1e8, read_s: 0.0009}'; do
        record "$overloaded" "$memory | $twin"
        expect_json '.operators[1].recommended == 6 and .memory_conf == null and .findings == []' "${sized[@]}"
    done
    # A third of the samples are in the store. That may be chance if they are few.
    for case in "1 0" "100 1"; do
        record "$overloaded" "$memory | $store | .operators[1].state.read_s = 0.00002 | if age == 50 then .stacks =
            [{operator: 1, doing: \"state\", count: (7 * ${case% *})}, {operator: 1, doing: \"work\", count: (13 * ${case% *})}] else . end"
        expect_json "(.findings | length) == ${case#* }" "${sized[@]}"
    done
    record "$overloaded" "$memory | .operators[1].state = {in_store: true}"
    finds state "cannot tell whether" '.conf | test("block-cache-miss: true")'
    expect_json '.operators[1].recommended == 6 and .findings[0].kind == "state"' "${sized[@]}"
}

test_real_jobs() {
    local job real=tests/fixtures/flink/trouble
    job=$real-idle-split.jsonl.zst
    finds watermark "stuck .* split orders-3 of Source: orders. Its state is"
    expect_status 3 size "$job" --json
    json_holds '.operators[1].recommended == 4' "$scratch/out" || fail "the stuck operator shrank"
    job=$real-poison.jsonl.zst
    finds restarts "7 times .*NumberFormatException.*Parse.map.*in parse"
    job=$real-expiring.jsonl.zst
    finds checkpoint "7 of 8 .* wait for count" '.conf | test("unaligned")'
    job=$real-join.jsonl.zst
    finds operator "in Calc.6., which calls .*Spend.eval. Calc.6. is .*spend"
    expect_text 'weir cannot tell how busy "Source: orders' explain "$real-source-chain.jsonl.zst"
    for job in "$real"-{splits,checkpointing}.jsonl.zst; do finds_nothing; done
}

for test in ${1:-$(compgen -A function test_)}; do "$test"; done
