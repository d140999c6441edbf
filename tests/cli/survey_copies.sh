#!/usr/bin/env bash
# One application counts once, in however many files it lies.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
# shellcheck source=tests/support/spark_log.sh
source tests/support/spark_log.sh
logs=$scratch/logs
mkdir -p "$logs/backup" "$logs/eventlog_v2_a"
spark_log name=nightly slots=4 tasks=2 pause_s=50 >"$logs/run"
spark_log name=nightly slots=4 tasks=2 start_s=1700090000 >"$logs/next"

cp "$logs/run" "$logs/run copy"
gzip --keep "$logs/run"
zip -qj "$logs/run.zip" "$logs/run"
head -n -1 "$logs/run" >"$logs/backup/run.inprogress"
head -n 5 "$logs/run" >"$logs/eventlog_v2_a/events_1_a"
expect_json '[.applications[].id] == ["next", "run"] and (.core_hours * 3600 | near(1000; 0.01))
    and .duplicates == 5' explain "$logs"
expect_text "2 applications held" explain "$logs"

# Attempts are applications of their own, even if a clock gave them one start.
rm -r "${logs:?}"/*
for attempt in 1 2; do
    spark_log name=nightly slots=2 tasks=2 | sed "s/\"App ID\"/\"App Attempt ID\":\"$attempt\",&/" >"$logs/$attempt"
done
expect_json '.counts.applications == 2' explain "$logs"

# Tasks whose events were dropped are no waste.
spark_log name=busy slots=8 tasks=8 | grep -v '"Task ID":[0-3],' >"$logs/3"
expect_json '.applications[] | select(.id == "3") | .wasted_core_hours == 0 and .whole == false' explain "$logs"
