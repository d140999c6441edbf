#!/usr/bin/env bash
# The findings on other people's SQL logs, against a model's reading of their plans and metrics.
# shellcheck source=tests/support/cli.sh disable=SC2016
source tests/support/cli.sh
need_samples
logs=$samples/spark

# names LOG EXPECTED [FLAG...]: each finding that names a node or proposes a setting, and no other.
names() {
    expect_json "[.findings[] | select(.node and .kind != \"large_partitions\") | [.kind, .node.text, .ui.query, .conf]] == $2" \
        explain "$logs/$1" "${@:3}"
}

# TPC-DS query 72 joins sales to inventory on the item alone, and applies the dates six joins later.
# Its two shuffled joins have no side under 1.9 GiB, and its scans' many files average over 14 MiB.
names nds_q72_dataproc_2_2.zstd \
    '[["multiplying_join", "SortMergeJoin [cs_item_sk], [inv_item_sk], Inner", 24, null]]'
expect_json '.findings[0] | .ui.stage == 50
    and (.message | contains("5,241,443,564 out of 28,564,493 and 981,879,524"))' \
    explain "$logs/nds_q72_dataproc_2_2.zstd" --query query72

# Thirteen queries each write 5.2 GiB of CSV through repartition(1), in one task of about 166 s.
# Beside it each reads eight CSV files in eight tasks. Their left outer joins add no rows.
names databricks_rollover '[["idle", "Exchange RoundRobinPartitioning(1)", 8, null]]'
expect_json '.findings[1] | (.gain_s | near(13 * 166; 30)) and (.message | contains("12 more stages"))' \
    explain "$logs/databricks_rollover"
names databricks_rollover '[["idle", "Exchange RoundRobinPartitioning(1)", 6, null],
    ["idle", "Scan csv …/table_b", 6, null]]' --query 6
names databricks_rollover '[]' --query 19

# Ten rows of the broadcast side match each key. The second join puts out fewer than it takes in.
names emr_attempt_1_eventlog.zstd \
    '[["multiplying_join", "BroadcastHashJoin [col1], [join_col], Inner", 0, null]]'
names app-20200706201101-0003 '[["multiplying_join", "BroadcastHashJoin [i2], [i3], Inner", 0, null]]'

# Pivots of twelve rows through 200 partitions, on eight slots. The executors that it lost gave no reason.
names tasks_executors_fail_compressed_eventlog.zstd '[["scheduling",
    "Exchange hashpartitioning(Country, 200)", 0, "--conf spark.sql.shuffle.partitions=16"]]'

# A billion rows meet a billion, one to one and evenly.
names eventlog_v2_local-1623876083964 '[]'
# Its six executors were released, not lost. The rest run no SQL, or stop before their join.
for log in application_1628109047826_1317105 truncated_eventlog app-20161115172038-0000 \
    app-20170324182509-0000 local-1532512550423; do
    names $log '[]'
done
