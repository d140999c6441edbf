#!/usr/bin/env bash
# A folder of many Spark applications gives one table.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
# shellcheck source=tests/support/spark_log.sh
source tests/support/spark_log.sh
fixtures=tests/fixtures/spark
logs=$scratch/logs
mkdir -p "$logs/last week"

# application FILE NAME START_S SLOTS TASKS PAUSE_S
application() { spark_log name="$2" start_s="$3" slots="$4" tasks="$5" pause_s="$6" >"$logs/$1"; }

application full "Nightly full" 1700000000 8 8 0
application wide "nightly wide" 1700100000 36 3 0
application "last week/notebook" notebook 1600000000 4 4 1800
application roomy roomy 1700200000 16 10 0

expect_json '[.applications[] | [.id, (.core_hours, .wasted_core_hours | . * 3600 | round), .cause.kind, .size.executors]] == [
        ["last week/notebook", 7600, 7200, "unused", 2], ["wide", 3600, 3300, "idle", 2],
        ["roomy", 1600, 600, "oversized", 5], ["full", 800, 0, null, 4]]
    and (.wasted_core_hours * 3600 | near(11100; 0.01)) and .wasted_cost == null
    and (.applications[1].size | .cores == 4 and .duration_s == 100 and (.core_hours * 3600 | near(400; 0.01)))' \
    explain "$logs"
expect_text "4 applications held 3.78 core-hours and wasted 3.08 (82%). Look first at notebook" explain "$logs/"
expect_text "would save 79% of their cost" explain "$logs/"
expect_status 0 explain examples/spark --match demo
! grep -q 'would save' "$scratch/out" || fail "a saving, though no application can shrink"
expect_json '.applications[0].wasted_cost | near(0.5; 1e-6)' explain "$logs" --price 0.50
expect_json '.applications[0].wasted_cost | near(1; 1e-6)' explain "$logs" --price 0.50/core-hour
expect_json '.counts.tasks == 4' explain "$(jq -r '.applications[0].source' "$scratch/out")"

expect_text "weir explain '$logs/last week/notebook'" explain "$logs"
cp "$logs/full" "$scratch/it's; x"
expect_text "weir explain '$scratch/it'\\''s; x'" explain "$scratch/it's; x" --match full

ids() { expect_json "[.applications[].id] == $1" explain "$logs" "${@:2}"; }
ids '["wide", "full"]' --match NIGHTLY
ids '["wide"]' --match 'night*e'
ids '["last week/notebook"]' --match 'last week'
ids '["last week/notebook", "wide", "roomy", "full"]' --match id-7
ids '["wide", "roomy"]' --since 1700100050
ids '["wide"]' --since 2023-11-15T12:00Z --match nightly
ids '[]' --since 7d
touch -d 2020-01-01 "$logs/wide"
ids '["roomy"]' --since 1700100050
mv "$logs/wide" "$logs/wide.inprogress"
ids '["wide.inprogress", "roomy"]' --since 1700100050
expect_text "No application matches; 4 were left out" explain "$logs" --match nothing
expect_json '.applications | length == 1' explain "$logs/full" --match full
expect_error 2 '--since: "lately" is not a time' explain "$logs" --since lately
expect_error 2 "--by is for one application" explain "$logs" --by query
expect_error 2 "exclude each other" explain "$logs" --csv --json
expect_error 2 "takes Spark logs" explain tests/fixtures/traces/tensorflow.json --csv
expect_error 1 "holds the logs of several jobs" predict "$logs"
expect_json '.hosts | length > 0' show "$logs"

# Every form of log is a row, and one that is bad stops nothing.
cp -r "$fixtures"/eventlog_v2_* "$fixtures/minimal.lz4" "$logs"
zip -qj "$logs/download.zip" "$fixtures/skew.zstd"
sed '5s/{/[/' "$logs/full" >"$logs/damaged"
touch "$logs/app-20260301120000-0001.inprogress"
echo "notes" >"$logs/README"
expect_json '.counts == {applications: 7, failed: 2, filtered: 0, other_files: 1}
    and (.failures[0].error | endswith("is empty")) and (.failures[1].error | contains("damaged:5:"))
    and (.applications[] | select(.id == "download.zip") | .cause.kind == "skew")' explain "$logs"
[ "$(grep -c 'warning: left out' "$scratch/err")" = 2 ] || fail "no warnings: $(cat "$scratch/err")"
mv "$scratch/out" "$scratch/first"
expect_status 0 explain "$logs" --json --threads 5
cmp "$scratch/first" "$scratch/out" || fail "the table depends on the threads"

# Nor does another user's rolling log. Root must first give up its right to read everything.
mkdir -m 0 "$logs/eventlog_v2_closed"
as_user=()
[ ! -r "$logs/eventlog_v2_closed" ] || as_user=(setpriv '--bounding-set=-dac_override,-dac_read_search')
if "${as_user[@]}" test ! -r "$logs/eventlog_v2_closed"; then
    "${as_user[@]}" "$weir" explain "$logs" --json 2>"$scratch/err" | json_holds '.counts.applications == 7
        and (.failures[2].error | test("eventlog_v2_closed.*ermission denied"))' ||
        fail "a closed folder: $(cat "$scratch/err")"
else
    echo "skipped: no folder can be closed to this user"
fi
rmdir "$logs/eventlog_v2_closed"

# An application that never ran a job wasted all that it held.
spark_log name=forgotten slots=4 tasks=4 pause_s=1800 | grep -Ev 'Job|Stage' >"$logs/forgotten"
expect_json '.applications[0] | .id == "forgotten" and .cores == 4 and .cause.kind == "unused"
    and .size == null and (.wasted_core_hours * 3600 | near(7600; 0.01))' explain "$logs"

# One application, in whatever number of files, is no table.
expect_json '.counts.tasks == 750' explain "$fixtures"/eventlog_v2_*
rm -r "${logs:?}"/*
application application_1700000000000_0001_1 first 1700000000 2 1 0
application application_1700000000000_0001_2 second 1700001000 2 2 0
expect_json '.application == "second"' explain "$logs"
ids '["application_1700000000000_0001_1", "application_1700000000000_0001_2"]' --match '*'
rm "$logs"/*
echo junk | tee "$logs/local-1700000000000" >"$logs/local-1700000000001"
expect_error 1 "no log could be read (of 2): $logs/local-1700000000000: is not a Spark" explain "$logs"

# Names stay text in a spreadsheet.
cell() {
    application named "$1" 1700000000 2 2 0
    expect_status 0 explain "$logs/named" --csv
    [[ $(tail -n +2 "$scratch/out") == "$2"',"named",2023-11-14 22:13:20,1,100,2,1,'* ]] ||
        fail "$1 in CSV: $(cat "$scratch/out")"
}
for name in '=1+1' '+x' '-x' '@SUM(A1)' ' =x' '＝x' 007 1e5 2026-03-01 'Mar 1' '3 pm' TRUE '50%'; do
    cell "$name" "\"'$name\""
done
cell 'etl 2026' '"etl 2026"'
cell 'a,"b"' '"a,""b"""'
cell $'a\n=b\e' '"a\x0a=b\x1b"'
