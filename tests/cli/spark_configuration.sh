#!/usr/bin/env bash
# Memory by its peaks, and the whole configuration that `size` gives. The right values are worked out
# by hand from docs/methods/configuration.md.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
# shellcheck source=tests/support/spark_log.sh
source tests/support/spark_log.sh
log=$scratch/log

# write SETTINGS TASK [ARGUMENT...]: 24 tasks on 24 slots. TASK is jq that changes each one's event.
write() {
    spark_log name=nightly slots=24 tasks=24 "${@:3}" | jq -c "def gib: . * 1073741824 | floor;
        def peak(\$key; \$size): .\"Task Executor Metrics\"[\$key] = (\$size | gib);
        def metric(\$key; \$value): .\"Task Metrics\"[\$key] = \$value;
        if .\"Spark Properties\" then .\"Spark Properties\" += {\"spark.master\": \"yarn\", \"spark.executor.memory\": \"16g\"} + $1
        elif .\"Task Info\" then metric(\"Executor Run Time\"; 100000) | $2 else . end" >"$log"
}
advises() { expect_json "[.findings[] | select(.kind == \"memory\") | .conf] == [$1]" explain "$log"; }
light='peak("JVMHeapMemory"; 2)'
recorders='--conf spark.eventLog.logStageExecutorMetrics=true --conf spark.executor.metrics.pollingInterval=1s'
recorders+=' --conf spark.executor.processTreeMetrics.enabled=true'

# One and a half times the peak. The overhead, a tenth of the old heap, does not shrink with it.
write '{}' "$light"
advises '"--conf spark.executor.memory=3g --conf spark.executor.memoryOverhead=1639m"'
expect_text "no fault stands out" explain "$log"
expect_json '.executors == 12 and .executor_memory_bytes == 3221225472 and .response_time_s == 100
    and (.saving | near(1 - (2 + 4.6 / 9) / (2 + 17.6 / 9); 1e-6)) and (.cost / (1 - .saving) | near(12 * 100 / 3600; 1e-6))
    and all(.settings[]; .reason | length > 0)' size "$log" --price 1
conf=$(jq -r .conf "$scratch/out")
expect_status 0 size "$log"
[ "$(eval "echo $(grep -- '^  --conf' "$scratch/out")")" = "$conf" ] || fail "the block does not paste: $(<"$scratch/out")"
expect_json '.executor_memory_bytes == 17179869184' size "$log" --data-scale 2 --deadline 1h

# What forbids a smaller heap.
for pressure in 'peak("JVMHeapMemory"; 9)' 'metric("Disk Bytes Spilled"; 1)' 'metric("Peak Execution Memory"; 3 | gib)'; do
    write '{}' "$light | $pressure"
    advises ''
done
write '{}' 'peak("JVMHeapMemory"; 5) | metric("JVM GC Time"; 11000)'
expect_json '.executor_memory_bytes >= 17179869184' size "$log"
# A collector that is busy in an eighth of the heap is not short of memory.
write '{}' "$light"' | metric("JVM GC Time"; 11000)'
expect_json '.executor_memory_bytes == 6 * 1073741824' size "$log"
expect_text "-Xms4096m" explain "$log"
write '{}' .
advises "\"$recorders\""
write '{}' "$light"
sed -i 's/"Stage Name":"count"/&,"RDD Info":[{"RDD ID":0,"Name":"PythonRDD"}]/' "$log"
advises "\"$recorders\""

# With the processes' peaks, the overhead is sized too; and so is memory off the heap.
write '{"spark.executor.memoryOverhead": "8g"}' "$light"' | peak("ProcessTreeJVMRSSMemory"; 2.5) | peak("ProcessTreePythonRSSMemory"; 0.5)'
advises '"--conf spark.executor.memory=3g --conf spark.executor.memoryOverhead=1536m"'
write '{}' 'peak("JVMHeapMemory"; 15) | peak("ProcessTreeJVMRSSMemory"; 17)'
advises '"--conf spark.executor.memoryOverhead=3g"'
write '{"spark.memory.offHeap.enabled": "true", "spark.memory.offHeap.size": "8g"}' 'peak("JVMHeapMemory"; 12) | peak("OffHeapUnifiedMemory"; 1)'
advises '"--conf spark.memory.offHeap.size=1536m"'

# The driver's peaks come with the stages.
write '{"spark.driver.memory": "4g"}' 'peak("JVMHeapMemory"; 12)'
sed -i '$i {"Event":"SparkListenerStageExecutorMetrics","Executor ID":"driver","Executor Metrics":{"JVMHeapMemory":4200000000}}' "$log"
advises '"--conf spark.driver.memory=8g"'

# Half of the executors would do, and each of them then holds twice the cache.
write '{}' "$light"' | peak("OnHeapStorageMemory"; 1)' slots=48
expect_json '.executors == 12 and .executor_memory_bytes == 6 * 1073741824 and .high_s < 120' size "$log"
expect_json '[.findings[].kind] | index("memory") == length - 1' explain "$log"

# Executors that idle until the application ends are given back.
write '{}' 'peak("JVMHeapMemory"; 12)' pause_s=1800
expect_json '.findings[0] | .kind == "unused" and (.conf | contains("dynamicAllocation.enabled=true") and contains("maxExecutors=12"))' explain "$log"
expect_json '(.conf | contains("dynamicAllocation.enabled=true") and contains("initialExecutors=12"))
    and (.core_hours * 3600 / 24 | near(160; 2)) and .response_time_s == 100' size "$log"

# The cheapest type of host: 6 of the first cost 2.4 an hour, 3 of the second 2.1; no executor fits the third.
write '{}' "$light"
cat >"$scratch/hosts.yaml" <<END
hosts:
  - {name: lean, cores: 4, memory: 16GiB, price: 0.4}
  - {name: large, cores: 8, memory: 32GiB, price: 0.7}
  - {name: tiny, cores: 8, memory: 2GiB, price: 0.01}
END
expect_json '[.hosts[].recommended] == [0, 3, 0] and (.cost | near(2.1 / 36; 1e-6))' size "$log" --cluster "$scratch/hosts.yaml"
echo '  - {name: slow, cores: 8, speed: 0.5, memory: 32GiB, price: 0.2}' >>"$scratch/hosts.yaml"
expect_json '[.hosts[].recommended] == [0, 3, 0, 0]' size "$log" --cluster "$scratch/hosts.yaml"
expect_json '[.hosts[].recommended] == [0, 0, 0, 3]' size "$log" --cluster "$scratch/hosts.yaml" --deadline 5min

# A folder's row has what explain and size say of its log, and a job's runs stand together.
mkdir "$scratch/logs"
for run in "nightly-1 1700000000" "other 1700100000" "nightly-2 1700200000"; do
    write '{}' "$light" name="${run% *}" start_s="${run#* }"
    cp "$log" "$scratch/logs/${run% *}"
done
expect_json "[.applications[] | [.id, .job_runs]] == [[\"nightly-2\", 2], [\"nightly-1\", 2], [\"other\", 1]] and
    (.applications[0] | .size.conf == $("$weir" size "$log" --json | jq .conf) and .cause.kind == \"memory\")" explain "$scratch/logs"

# A cure's settings are part of the block.
expect_json '(.conf | contains("skewedPartitionThresholdInBytes=4m")) and .response_time_s < 16 and .high_s > 21' \
    size examples/spark/skewed-join.zstd

# diff names every setting that changed, but shows only values that cannot be secrets.
write '{"spark.io.compression.codec": "lz4", "spark.mine": "hunter2", "spark.my.password": "1234", "spark.app.id": "a"}' .
mv "$log" "$scratch/before"
write '{"spark.io.compression.codec": "zstd", "spark.mine": "hunter3", "spark.my.password": "5678", "spark.task.maxFailures": "8",
    "spark.executor.memory": "16384m"}' .
expect_json '[.circumstances[] | [.name, .before, .after]] == [["spark.io.compression.codec", "lz4", "zstd"],
    ["spark.mine", "(hidden)", "(changed)"], ["spark.my.password", "(hidden)", "(changed)"], ["spark.task.maxFailures", null, "8"]]' \
    diff "$scratch/before" "$log"
