#!/usr/bin/env bash
# weir size, predict, autoscale and history on what real Flink gave. In the recording 100 sentences
# arrive each second; one costs split 33 ms, and each of its 2 words costs count 26 ms.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh

recording=examples/flink/wordcount.jsonl.zst
zstd -qdc $recording >"$scratch/plain"

expect_json '.format == "recording" and (.edges | length) == 2' show $recording
expect_json '(.target_rate | near(100; 1)) and .target_basis == "backlog"
    and [.operators[].recommended] == [1, 5, 8]
    and (.operators[1].true_rate_per_instance | near(1000 / 33; 2))
    and (.operators[2].true_rate_per_instance | near(1000 / 26; 2))' size $recording
expect_json '.measured_s | near(20; 3)' size $recording --window 20s
expect_text 'change "split" from 1 to 5' size $recording
expect_json '.predictions[0] | (.throughput | near(4000 / 52; 2)) and (.bottleneck | test("count"))' \
    predict $recording --parallelism split=5 --parallelism count=4
expect_json '.warnings[0] | test("the job can have only 24")' size $recording --rate 1k

jq -c 'if .operators then .operators[0].intake[1] = null else . end' "$scratch/plain" >"$scratch/blind"
expect_json '.target_basis == "back-pressure" and .confidence == "low"' size "$scratch/blind"

expect_status 0 autoscale $recording --json --history "$scratch/history"
json_holds 'map(select(.action == "advise")) | length == 1 and [.[0].operators[].recommended] == [1, 5, 8]' -s \
    "$scratch/out" || fail "not one advice in $(cat "$scratch/out")"
expect_text "advise: " history "$scratch/history"
expect_json '.samples | length == 3 and (.[1].in_rate | near(19; 1))' history "$scratch/history" --samples --last 3
expect_json '.entries == []' history "$scratch/history" --job other
expect_text "quiet period" autoscale $recording --quiet-period 00:00-24:00

# Neither zeros that are marked as partial nor frozen counters may lead to a decision.
for damage in '.whole = false' '.operators[2].instances = [[5, 5, 1, 1, 0]]'; do
    jq -c "if .operators then $damage else . end" "$scratch/plain" >"$scratch/damaged"
    expect_status 1 autoscale "$scratch/damaged" --json
    json_holds 'all(.action == "wait")' -s "$scratch/out" || fail "decided after $damage"
    expect_status 1 size "$scratch/damaged"
done

head -c -20 "$scratch/plain" >"$scratch/cut"
expect_json '.warnings[0] | test("the last line stops short")' size "$scratch/cut"
sed '3s/"parallelism":1/"parallelism":-1/' "$scratch/plain" >"$scratch/bad"
expect_error 1 'bad:3: operator "Source: sentences": "parallelism" is not a whole number' size "$scratch/bad"
sed '1s/1/2/' "$scratch/plain" >"$scratch/bad"
expect_error 1 "bad:1: is not a recording of version 1" size "$scratch/bad"

# Nexmark Q5 at 30/s: a bid costs 27 ms in each of 2 windows, and a tenth of that when they fire.
archive=tests/fixtures/flink/q5-archive.json
expect_json '(.target_rate | near(30; 2)) and (.operators[1].true_rate_per_instance | near(17; 1))' size $archive
head -c 3000 $archive >"$scratch/cut"
expect_error 1 "stops short" size "$scratch/cut"
expect_error 1 "takes a cluster's URL, a recording" autoscale $archive

# count costs more for each sentence than split, so it is the bottleneck, though both are fully busy.
expect_json '(.bottleneck | test("count")) and .summary.operator[0].name == .bottleneck
    and ([.summary.operator[].cp] | add | near(1; 1e-6)) and ([.summary.worker[].cp] | add | near(1; 1e-6))
    and (.operators[2].pressure | near(5.2; 0.2)) and .findings[0].subject == .bottleneck
    and .method == "counters"' explain $recording
expect_json '(.windows | length) >= 3 and all(.windows[]; .summary.operator[0].name | test("count"))' \
    explain $recording --window 30s
expect_text "This answer is coarse" explain $recording --by worker
expect_error 2 "nothing of links" explain $recording --by link
expect_json '.bottleneck == null and .findings == [] and .counts.workers == 4
    and (.summary.activity[] | select(.name == "processing").cp | near(30 / 17 / 3; 0.05))' explain $archive

# Half of 80 records a second have one key, and each costs 40 ms in one of four instances.
hot=tests/fixtures/flink/hot.jsonl.zst
expect_json '.findings[0] | .kind == "skew" and (.advice | test("hot key"))' explain $hot
expect_json '.summary.worker[0] | .cp > 0.7' explain $hot
# With even records, one instance that is busy longer for each is a straggler.
zstd -qdc $hot | jq -c 'if .operators then .operators[1].instances |= ((map(.[0]) | add / 4) as $even | map(.[0] = $even)) else . end' \
    >"$scratch/even"
expect_json '.findings[0].kind == "straggler" and .findings[0].subject == .summary.worker[0].name' explain "$scratch/even"

expect_json '.peak.windows >= 4 and [.operators[].recommended] == [1, 5, 8] and .task_managers == null' \
    size $recording --percentile 95 --window 20s
expect_json '.measured_s < 45' size $recording --from +1min --to +105s
expect_error 1 "has nothing in that range" size $recording --from +1h --to +2h
expect_json '.task_managers == 3 and (.patch.spec | .job.upgradeMode == "savepoint" and (has("taskManager") | not))' \
    size $recording --task-manager-slots 3
expect_error 2 "--percentile is for Prometheus or a recording" size $archive --percentile 95
expect_error 2 "--patch is for a measured stream" size examples/flows/orders.yaml --rate 10/s --patch

expect_error 2 "needs the URL of a running job" autoscale $recording --apply
expect_error 2 "needs --apply" autoscale $recording --exec true
expect_error 2 "needs --apply" autoscale $recording --resource flinkdeployment/orders
expect_error 2 "either --exec or --resource" autoscale $recording --apply --exec true --resource flinkdeployment/orders
expect_error 2 "is not a period" autoscale $recording --quiet-period weekends
expect_error 2 "record needs -o FILE" record $recording
expect_error 2 "is not the URL" record $recording -o "$scratch/none"
expect_error 1 "No such file" history "$scratch/none"
expect_error 1 "not a database" history "$scratch/plain"
sqlite3 "$scratch/foreign" 'CREATE TABLE kept (x)'
expect_error 1 "is not a history of weir's" autoscale $recording --history "$scratch/foreign"
