#!/usr/bin/env bash
# Logs that real Spark wrote for lab/spark, in every wrapping.
# shellcheck source=tests/support/cli.sh disable=SC2016
source tests/support/cli.sh
logs=tests/fixtures/spark
plain=$logs/minimal

expect_status 0 explain $plain --json
whole=$(jq -c '[.duration_s, .counts, .summary]' "$scratch/out")
is_whole="[.duration_s, .counts, .summary] == $whole"
gzip -c $plain >"$scratch/run.log"
(cd $logs && zip -q "$scratch/download.zip" minimal.lz4)
{ printf '\xef\xbb\xbf' && sed 's/$/\r/' $plain; } >"$scratch/windows"
iconv -f UTF-8 -t UTF-16 $plain >"$scratch/utf16"
for log in $plain.{lz4,lzf,snappy,zstd} "$scratch"/{run.log,download.zip,windows,utf16}; do
    expect_json "$is_whole and .warnings == []" explain "$log"
done
expect_json "$is_whole" explain - <$plain.snappy
expect_json "$is_whole" explain $plain --threads 5

# Rolling logs go by number, not by name; Databricks' undated part comes last.
mkdir "$scratch"/{rolling,databricks,attempts,two}
split -n l/11 --numeric-suffixes=1 $plain "$scratch/part"
for n in {1..11}; do cp "$scratch/part$(printf %02d "$n")" "$scratch/rolling/events_${n}_app"; done
touch "$scratch/rolling/appstatus_app"
expect_json "$is_whole and .warnings == []" explain "$scratch/rolling"
cp $plain "$scratch/rolling/events_11_app.compact.inprogress"
expect_json "$is_whole and .warnings == []" explain "$scratch/rolling"
rm "$scratch/rolling/events_10_app"
expect_json 'any(.warnings[]; test("part 10 .* missing"))' explain "$scratch/rolling"
head -n 10 $plain | gzip >"$scratch/databricks/eventlog-2026-01-01--10-00.gz"
tail -n +11 $plain >"$scratch/databricks/eventlog"
expect_json "$is_whole" explain "$scratch/databricks"
cp $logs/gc.zstd "$scratch/attempts/application_17_0004_9.zstd"
cp $plain "$scratch/attempts/application_17_0004_10"
expect_json "$is_whole"' and (.warnings[0] | test("attempt 10"))' explain "$scratch/attempts"
mkdir "$scratch/synced"
cp $plain "$scratch/synced/app-20260301120000-0042"
head -n 20 $plain >"$scratch/synced/app-20260301120000-0042.inprogress"
expect_json "$is_whole and .warnings == []" explain "$scratch/synced"
mkdir -p "$scratch/kept/application_logs"
cp $plain "$scratch/kept/application_logs/application_17_0004"
cp $logs/gc.zstd "$scratch/kept/application_logs/application_17_0005"
expect_json '.hosts | length > 0' show "$scratch/kept"
cp $plain $logs/gc.zstd "$scratch/two"
expect_json '.hosts | length > 0' show "$scratch/two"

head -c $(($(wc -c <$plain) * 3 / 4)) $plain >"$scratch/running"
expect_json '.counts.tasks > 0 and any(.warnings[]; test("cut off"))' explain "$scratch/running"

head -n "$(grep -n -m 1 TaskEnd $plain | cut -d : -f 1)" $plain >"$scratch/begun"
expect_status 3 size "$scratch/begun" --deadline 1h

for log in "$logs"/*.zstd; do
    tasks=$(zstd -dc "$log" | jq -n '[inputs | select(.Event == "SparkListenerTaskEnd")
        | .["Task Info"]["Task ID"]] | unique | length')
    expect_json ".counts.tasks == $tasks"'
        and all(.summary, .windows[].summary; [.activity[].cp] | add | near(1; 1e-9))
        and ([.findings[].gain_s] | . == (sort | reverse))' explain "$log" --window 200ms
    expect_json '.replay_check.error | near(0; 0.05)' predict "$log"
done
for kind in straggler skew driver gc shuffle spill retry idle; do
    expect_json "[.findings[].kind] == [\"$kind\"]" explain $logs/$kind.zstd
done
# Its twin, whose rows are narrow, ran 4.96 s faster.
expect_json '.findings[0].gain_s | near(4.96; 0.7)' explain $logs/shuffle.zstd
expect_json '.findings[0] | .kind == "scheduling" and (.subject | test("tiny"))' explain $logs/tiny.zstd
expect_json '(.findings[0].subject | test("chain")) and (.summary.operator
    | (.[0].name | test("chain")) and (max_by(.share) | .cp == 0))' explain $logs/chain.zstd
expect_json '.findings == []' explain $logs/healthy.zstd
expect_json '.findings == [] and .idle_s > 1' explain $logs/streaming.zstd
expect_json 'any(.findings[]; .subject == "the wait for executors")' explain $logs/dynamic.zstd
expect_json '.findings[0].kind == "retry" and .counts.failed_stage_attempts == 1' \
    explain $logs/lost-executor.zstd
expect_json '.counts.skipped_stages > 0 and (.edges | length > 0)
    and any(.operators[]; .name | test("HashAggregate"))' show $logs/adaptive.zstd

expect_json '[.predictions[] | .cores] == [2, 8] and all(.predictions[];
    .low_s < .response_time_s and .response_time_s < .high_s)' predict $logs/healthy.zstd --cores 2,8
expect_json '.predictions[0] | .executors == 3 and .cores == 3' \
    predict $logs/lost-executor.zstd --executors 3
expect_json '.predictions | .[0].bottleneck == "the number of slots" and (.[1].bottleneck | test("chain"))' \
    predict $logs/chain.zstd --cores 2,64
expect_json '.meets_target and .high_s <= 5' size $logs/healthy.zstd --deadline 5s
expect_status 3 size $logs/straggler.zstd --deadline 1s
expect_error 2 "no stage's name contains" predict $plain --speedup nothing=2
expect_error 2 "--rate is for a flow, a measured stream, a query or a whole cluster" predict $plain --rate 5/s
expect_json '.meets_target and .deadline_s == null and .cores == 2' size $plain

# A name is shown, never obeyed.
jq -c 'if .["Stage Info"] then .["Stage Info"]["Stage Name"] = "\u001b[2J\"<b>&amp;\\n" else . end' \
    $plain >"$scratch/names"
for command in explain show "show --dot" "show --json" "show --flow"; do
    # shellcheck disable=SC2086 # The flag is a word of its own.
    expect_status 0 $command "$scratch/names"
    grep -qF '[2J' "$scratch/out" || fail "$command does not show the name"
    ! grep -q $'\e' "$scratch/out" || fail "$command printed an escape character"
done
