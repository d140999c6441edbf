#!/usr/bin/env bash
# On logs from real clusters, the first finding is what a model-labelled reading of each puts first.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
need_samples
logs=$samples/../field/spark

first() { expect_json ".duration_s as \$all | .findings[0] | .kind == \"$2\" and $3" explain "$logs/$1"; }

first emr.zip recompute '(.message | test("149 GiB.*stage 3 .*stage 5 "))'
expect_json 'any(.findings[]; (.subject | test("schema")) and (.gain_s | near(210; 5)))' explain "$logs"/emr.zip
# Its author's cached rewrite ran 22% faster.
# shellcheck disable=SC2016 # It is jq's.
first flights-plain-8.07x.zstd recompute '(.gain_s / $all | near(0.22; 0.05))'
first taxi-rereads-shuffle.zstd recompute '(.message | test("^10 stages each read the shuffle"))'
first skewed-join-plain.zstd skew '(.message | test("garbage collection"))'
first application_1472176676028_407508_1.gz idle '(.message | test("40 tasks on 200 slots"))'
first taxi-gc.zstd gc '(.conf | test("memory="))'
# An executor came 2.86 s late, and the rewrite keeps what it computes.
expect_json 'all(.findings[]; .gain_s == null)' explain "$logs"/reviews-run-3.zstd
expect_json '[.findings[].kind] == ["memory"]' explain "$logs"/flights-cached-8.07x.zstd
expect_json 'all(.operators[]; .before_s > 0 and .after_s > 0 or .stages == [])' diff "$logs"/reviews-run-[12].zstd
expect_json '[.findings[].kind] == ["multiplying_join", "memory"]
    and (.findings[1] | .conf == "--conf spark.executor.memory=27g" and (.message | contains("16.8 GiB of 40.0 GiB")))' \
    explain "$samples"/spark/nds_q72_dataproc_2_2.zstd
expect_json '(.findings[0] | .kind == "unused" and (.message | contains("52 min 39 s in pauses")))
    and ([.summary.query[].name | capture("^query [0-9]+: (?<tables>.*) [(]import").tables] | length > 12 and length == (unique | length))' \
    explain "$samples"/spark/databricks_rollover
