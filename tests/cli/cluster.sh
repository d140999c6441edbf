#!/usr/bin/env bash
# explain, predict and size for a whole cluster, on logs whose answers can be worked out by hand.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
# shellcheck source=tests/support/serve.sh
source tests/support/serve.sh
source tests/support/spark_log.sh
logs=$scratch/logs hosts=$scratch/hosts.yaml
mkdir "$logs"

# cluster KEYS [LINE...]: hosts of type w, with two cores unless KEYS says otherwise.
cluster() {
    local cores=', cores: 2'
    [[ $1 != *cores:* ]] || cores=
    printf '%s\n' "${@:2}" hosts: "  - {name: w, $1$cores}" >"$hosts"
}
# Each application's time, in order of arrival.
expect_times() { expect_json "[.applications[].response_time_s | if . then round else . end] == $1" predict "${@:2}" --cluster "$hosts"; }

# Each has two executors of two cores, and four tasks of 100 s. They arrive 10 s apart.
for at in 0 1 2; do spark_log name="app$at" slots=4 tasks=4 start_s=$((1700000000 + 10 * at)) >"$logs/app-$at"; done

cluster 'count: 6'
expect_times '[100, 100, 100]' "$logs"
expect_text 'no application is likely to take over 10% longer' predict "$logs" --cluster "$hosts"
expect_times '[100, 190, 280]' "$logs" --hosts 2
expect_json '[.applications[].wait_s] == [0, 90, 180] and all(.hosts[]; .slots == 1 and .full_s == 300)' \
    predict "$logs" --cluster "$hosts" --hosts 2
expect_times '[100, 100, 180]' "$logs" --hosts w=4
expect_times '[200, 200, 200]' "$logs" --data-scale 2
cluster 'count: 6, speed: 0.5'
expect_times '[200, 200, 200]' "$logs"
cp "$hosts" "$scratch/slow.yaml"
cluster 'count: 6, speed: 2'
expect_times '[25, 25, 25]' "$logs" --recorded-on "$scratch/slow.yaml"

# An executor needs its heap of 1 GiB and 384 MiB more.
cluster 'count: 2, cores: 8, memory: 1408MiB'
expect_times '[100, 190, 280]' "$logs"
cluster 'count: 2, cores: 8, memory: 1407MiB'
expect_times '[null, null, null]' "$logs"
expect_text 'No host is large enough for app0, which needs 2 cores and 1.4 GiB' predict "$logs" --cluster "$hosts"
cluster 'count: 2, cores: 8, memory: 3GiB' 'memory_step: 1GiB'
expect_times '[100, 190, 280]' "$logs"

# Two tasks are lost half way, and start again on the spare host.
cluster 'count: 3, rack: a'
expect_times '[150]' "$logs/app-0" --lose w-1@+50s
expect_json '.applications[0] | .redone_tasks == 2 and .lost_executors == 1 and .high_s > 270' \
    predict "$logs/app-0" --cluster "$hosts" --lose w-1@+50s
expect_times '[200]' "$logs/app-0" --lose w-1 --lose w-2
expect_times '[null]' "$logs/app-0" --lose a@+50s
expect_error 2 'no host or rack is named "w-4"; did you mean' predict "$logs" --cluster "$hosts" --lose w-4
expect_error 2 '--lose: ' predict "$logs" --cluster "$hosts" --lose w-1@soon

# A queue that may use half of the hosts runs each of its applications on one executor.
cluster 'count: 2' 'queues: [{name: a, capacity: 50%, max: 50%}, {name: b, capacity: 50%}]' \
    'applications: [{match: app2, queue: b, deadline: 150s}, {match: "app*", queue: a}]'
expect_times '[200, 390, 200]' "$logs"
expect_text 'app2 misses its deadline' predict "$logs" --cluster "$hosts"
# Under fair sharing the two that wait get one of the freed hosts each.
cluster 'count: 2' 'scheduler: fair'
expect_times '[100, 290, 280]' "$logs"

cluster 'count: 2'
expect_json '(.applications | length) == 6' predict "$logs" --cluster "$hosts" --load 2
expect_times '[100, 150]' "$logs/app-0" --add "$logs/app-1@+50s"
expect_json '.findings[0].gain_s | near(170; 1)' explain "$logs" --cluster "$hosts"
expect_text 'app0 (id-7) delayed app1 by 90.0 s, and 1 other by 80.0 s' explain "$logs" --cluster "$hosts"

cluster 'count: 9, price: 1'
recommends() { expect_json "[.hosts[].recommended] == $1 and .meets_target" size "$logs" --cluster "$hosts" "${@:2}"; }
recommends '[6]'
recommends '[7]' --survive host
recommends '[2]' --deadline 6min
recommends '[4]' --slowdown 100s
expect_status 3 size "$logs" --cluster "$hosts" --deadline 100s
echo '  - {name: big, count: 0, cores: 10, price: 3}' >>"$hosts"
recommends '[1, 1]'
cluster 'count: 9, rack: a'
expect_status 3 size "$logs" --cluster "$hosts" --survive rack
echo '  - {name: v, count: 0, cores: 2, rack: b}' >>"$hosts"
recommends '[6, 6]' --survive rack

# 1,000 records of 10 kB a second go from a to b. No host has the cores for both.
cat >"$scratch/stream.yaml" <<FLOW
operators:
  - {name: a, rate: 1000/s, cost: 0.8ms, record_size: 10kB}
  - {name: b, inputs: [a], cost: 0.8ms}
FLOW
cluster 'count: 2, cores: 1, link: 10Mbit'
echo '  - {name: fast, count: 2, cores: 1, link: 1Gbit}' >>"$hosts"
expect_json '.jobs[0] | .sustains and (.capacity | near(1250; 1)) and all(.placement[]; .host | startswith("fast"))' \
    predict "$scratch/stream.yaml" --cluster "$hosts"
expect_json '.jobs[0] | (.sustains | not) and (.throughput | near(625; 1))' predict "$scratch/stream.yaml" --cluster "$hosts" --lose fast-1
expect_json '[.hosts[].recommended] == [0, 3]' size "$scratch/stream.yaml" --cluster "$hosts" --survive host

# Real logs: their own times come back, and a slower link costs the one that shuffles.
example=(examples/cluster/logs --cluster examples/cluster/cluster.yaml)
expect_json 'all(.applications[]; .response_time_s / .recorded_s | near(1; 0.1))' predict "${example[@]}"
expect_json '.applications[0] | .name == "sort-records" and .response_time_s > 1.25 * .recorded_s' predict "${example[@]}" --link 12Mbit
expect_json '.applications[2].response_time_s > .applications[2].recorded_s * 1.3' predict examples/cluster/logs --hosts 2
expect_json '.applications | map(.name) | index("orders") != null' predict "${example[@]}" examples/flows/orders.yaml

# With too few slots, a Flink job's fate rests on its scheduler.
zstd -dc examples/flink/wordcount.jsonl.zst >"$scratch/unset.jsonl"
cluster 'count: 1'
wide=(--cluster "$hosts" --parallelism split=4)
expect_json '.cannot_tell | tostring | test("whether its scheduler")' predict "$scratch/unset.jsonl" "${wide[@]}"
for scheduler in Adaptive Default; do
    sed "1s/}/,\"settings\":{\"restart-strategy.type\":\"own\",\"jobmanager.scheduler\":\"$scheduler\"}}/" \
        "$scratch/unset.jsonl" >"$scratch/set.jsonl"
    expect_json "(.cannot_tell | tostring | test(\"scheduler\") | not)
        and (.jobs[0].capacity > 0) == (\"$scheduler\" == \"Adaptive\")" predict "$scratch/set.jsonl" "${wide[@]}"
done

# What a real Kubernetes printed. Two of its seven nodes take no pods, and others' pods take room.
nodes=tests/fixtures/cluster/kubernetes.json.zst
expect_json '[.hosts[] | [.cores, .slots]] == [[15.89, 15.89], [15.89, 14.947], [15.89, 14.341], [8, 6.427], [8, 6.522]]' show $nodes
expect_status 0 show $nodes
cp "$scratch/out" "$scratch/shown.yaml"
for file in $nodes "$scratch/shown.yaml"; do
    expect_json '(.hosts | length) == 5 and all(.applications[]; .wait_s == 0)' predict "$logs" --cluster "$file"
done

# What YARN 3.4.2 answered in tests/extra/cluster_yarn.py.
for scheduler in capacity fair; do
    expect_json '.scheduler == "'$scheduler'"
        and ([.hosts[] | [.cores, .memory_bytes / 1073741824, .rack]] | sort) == [[8, 16, "a"], [16, 48, "b"]]
        and (.queues[] | select(.name == "etl.nightly").capacity | near(0.6; 0.01))' \
        show tests/fixtures/cluster/yarn-$scheduler.json.zst
done

expect_error 2 'describes hosts' predict examples/cluster/cluster.yaml
expect_error 2 'not the trace format' predict tests/fixtures/traces/bazel.json --cluster "$hosts"
expect_error 2 '--cores is for' predict "${example[@]}" --cores 4
expect_error 2 'takes one SOURCE' predict "$logs" "$logs"

# A server replays all its sources together, and again when the hosts change.
cluster 'count: 6'
start_server serve "$logs/app-0" "$logs/app-1" --cluster "$hosts" --refresh 100ms
times='.cluster.applications | map(.response_time_s | round)'
eventually serves sources/0 "$times == [100, 100]"
eventually serves 'sources/0/what-if?hosts=2' "$times == [100, 190]"
eventually status_is 400 '/api/v1/sources/0/what-if?lose=w-7'
cluster 'count: 6, speed: 2'
eventually serves sources/0 "$times == [50, 50]"
stop_server
expect_json "$times == [50, 50, 50]" report "$logs" --cluster "$hosts"

# A token that names no server goes to only one, however the others are given.
start_server serve "$logs/app-0"
for other in "https${url#http}" "--add=https${url#http}"; do
    expect_error 2 'say which server it is for' predict "$url" "$other" --cluster "$hosts" --token-file "$hosts"
done
stop_server
