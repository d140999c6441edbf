#!/usr/bin/env bash
# predict and size in executors, prices and deadlines that include start-up.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
# shellcheck source=tests/support/spark_log.sh
source tests/support/spark_log.sh
log=$scratch/log

# 16 tasks of 100 s on 8 executors of 2 cores, after 30 s of start-up and before 14 s of shut-down.
spark_log name=report slots=16 tasks=16 startup_s=30 pause_s=14 >"$log"

expect_json '[.predictions[] | [.executors, .executor_cores, .cores, .response_time_s, .total_s]] ==
    [[2, 4, 8, 200, 230], [4, 4, 16, 100, 130]]
    and (.predictions[1] | (.core_hours | near(0.64; 1e-9)) and (.cost | near(0.08; 1e-9)))
    and .predictions[0].executor_memory_bytes == 2147483648' \
    predict "$log" --executors 2,4 --executor-cores 4 --price 0.50
# shellcheck disable=SC2016 # A price as people write it.
expect_json '.predictions[0].cost | near(0.32; 1e-9)' predict "$log" --executors 8 --price '$0.50/core-hour'
expect_json '.predictions[0].cost == null' predict "$log" --executors 8
expect_text "On 8 executors of 2 cores, with 3 times the data, the run would take 5 min 00 s" \
    predict "$log" --data-scale 3x

# The whole range must be within the deadline.
expect_json '.cores == 8 and .executors == 4 and .total_s == 230 and .high_s <= 235' size "$log" --deadline 265s
expect_json '.cores == 16 and .hopeful_cores == 8' size "$log" --deadline 230s
expect_status 3 size "$log" --deadline 130s
grep -q "On 8 executors of 2 cores it would be in time more often than not" "$scratch/out" || fail "$(<"$scratch/out")"
expect_status 3 size "$log" --deadline 129s
expect_json '.cores == 9 and (.conf | startswith("--conf spark.executor.cores=3 --conf spark.executor.instances=3 --conf spark.executor.memory=1536m "))' \
    size "$log" --deadline 270s --executor-cores 3
sed '1s|"spark.app.id"|"spark.master":"spark://master:7077",&|' "$log" >"$scratch/standalone"
expect_json '.conf | startswith("--conf spark.executor.cores=2 --conf spark.cores.max=8 ")' \
    size "$scratch/standalone" --deadline 265s
expect_json '.executors == 8' size "$log" --deadline 440s --data-scale 3

# More data is partitioned by a query's own settings, wherever they were set.
grown_s() {
    zstd -dc tests/fixtures/spark-faults/merged-partitions.zstd |
        sed "s/\"$1\":{/&\"spark.sql.adaptive.coalescePartitions.enabled\":\"false\",/" >"$scratch/set"
    expect_status 0 predict "$scratch/set" --data-scale 20 --cores 8 --json
    jq '.predictions[0].response_time_s' "$scratch/out"
}
in_session=$(grown_s Properties)
[[ $in_session == "$(grown_s "Spark Properties")" && $in_session != "$(grown_s nowhere)" ]] ||
    fail "--data-scale ignores the session's settings"

# Only executors that are there count as core time: here one for 21.1 s, and two that work for 11.2
# and 10 s and then idle for 2 s.
expect_json '.predictions[0].core_hours * 3600 | near(46.3; 0.5)' predict tests/fixtures/spark/dynamic.zstd --cores 3
expect_json '.predictions[0] | .core_hours * 3600 / (2 * .total_s) | . > 0.5 and . < 0.9' \
    predict tests/fixtures/spark/lost-executor.zstd --cores 2
expect_json '.executor_start_s > 1 and (.conf | contains("maxExecutors=1 "))' \
    size tests/fixtures/spark/dynamic.zstd --deadline 1h

expect_error 2 '--price: "cheap" is not a price' predict "$log" --price cheap
expect_error 2 "--data-scale: the number must be above 0" predict "$log" --data-scale 0
expect_error 2 "add --executor-cores" predict tests/fixtures/spark/minimal --executors 2
expect_error 2 "--data-scale is for a Spark log, a flow or a whole cluster" predict examples/flink/wordcount.jsonl.zst --data-scale 3
