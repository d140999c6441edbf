#!/usr/bin/env bash
# Workflows and jobs: the files that they call, their order, and their runs.
# shellcheck disable=SC2016 # The variables in single quotes are Hop's and Kettle's.
# shellcheck source=tests/support/hop.sh
source tests/support/hop.sh

night=$scratch/night.hwf
measured=("$night" --run "$runs")
calls() { echo "<filename>$1</filename>"; }
expect_names() { expect_json "[.operators[].name] == $1" show "${2:-$night}"; }
expect_took() { expect_json ".predictions[0].response_time_s | near($1; 0.01 * $1)" predict "${@:2}"; }

mkdir "$scratch/flows" "$scratch/jobs"
write_pipeline flows/load "in TableInput" "ask DBLookup"
for path in '${Internal.Entry.Current.Folder}/../flows/load.hpl' '${PROJECT_HOME}/flows/load.hpl' \
    '..\flows\load.hpl' "file://$scratch/flows/load.hpl" 'C:\etl\flows\load.hpl'; do
    write_workflow jobs/a "Start SPECIAL" "run PIPELINE $(calls "$path")" -- "Start run"
    expect_names '["Start", "run", "run/in", "run/ask"]' "$scratch/jobs/a.hwf"
done
expect_warning "is taken to be"

cat >"$scratch/job.kjb" <<'XML'
<job><name>job</name><entries>
<entry><name>START</name><type>SPECIAL</type><start>Y</start></entry>
<entry><name>run</name><type>TRANS</type><filename>%%Internal.Job.Filename.Directory%%/t.ktr</filename></entry>
</entries><hops><hop><from>START</from><to>run</to><enabled>Y</enabled><unconditional>Y</unconditional></hop></hops></job>
XML
echo '<transformation><step><name>only</name><type>Dummy</type></step></transformation>' >"$scratch/t.ktr"
expect_names '["START", "run", "run/only"]' "$scratch/job.kjb"

echo '<pipeline><transform>' >"$scratch/broken.hpl"
for case in "|names no file" "gone.hpl|is not found" "night.hwf|calls itself" "broken.hpl|left unread"; do
    write_workflow night "Start SPECIAL" "run PIPELINE $(calls "${case%|*}")" -- "Start run"
    expect_names '["Start", "run"]'
    expect_warning "${case#*|}"
done
write_workflow night "Start SPECIAL" -- "Start nowhere"
expect_error 1 'night.hwf:1: a hop names "nowhere"' show "$night"
write_workflow night "Start SPECIAL <start>N</start>" --
expect_names '["Start"]'
write_workflow night "a SPECIAL <dummy>Y</dummy>" --
expect_error 1 "has no start" show "$night"

# write_night PARALLEL: after 10 s of SQL, two loads of 60 s and 20 s.
write_night() {
    write_workflow night "Start SPECIAL" "prepare SQL <connection>dwh</connection><parallel>$1</parallel>" \
        "long PIPELINE $(calls flows/load.hpl)" "short PIPELINE $(calls flows/load.hpl)" "stop ABORT" -- \
        "Start prepare" "prepare long" "prepare short" "long stop N"
}
# record_night SECONDS
record_night() {
    {
        flow_run load 4 60 "in 0 0 0 6000" "ask 0 60 6000 6000" | called_by 1 long
        flow_run load 4 20 "in 0 0 0 2000" "ask 0 20 2000 2000" | called_by 1 short
        workflow_run night 1 "$1" "Start 0" "prepare 10" "long 60" "short 20"
    } | save_runs
}

write_night N
expect_error 1 "the time of its actions is not known" explain "$night"
record_night 90
expect_took 90 "${measured[@]}"
# Rows grow, and a statement may.
expect_json '.predictions[0] | (.response_time_s | near(250; 1)) and .high_s >= 270' predict "${measured[@]}" --data-scale 3
expect_took 45 "${measured[@]}" --parallelism long/ask=4

# An action's time is measured, so what the costs leave unexplained is the steps'.
record_night 90
jq '.runs[0].steps[1].wait_s = 40' "$runs" >"$scratch/less.json"
expect_json '(.duration_s | near(90; 0.5)) and (.actions[1] | .end_s - .start_s | near(10; 0.01))' \
    explain "$night" --run "$scratch/less.json"

# Side by side, the short load is off the path, and limits the gain.
write_night Y
record_night 70
expect_json '(.actions | map({(.name): .}) | add
        | (.long.cp | near(6 / 7; 0.01)) and .short.cp < 0.01 and (.short.start_s | near(10; 0.1)))
    and (.findings[0] | .subject == "long/ask" and (.gain_s | near(40; 0.5)))' explain "${measured[@]}"
expect_plain predict "${measured[@]}"

workflow_run night 1 70 "Start 0" "prepare 10" "long 60" "short 20" | save_runs
expect_took 70 "${measured[@]}"
expect_caveat "only the whole time of" predict "${measured[@]}" --data-scale 2
workflow_run night 1 70 "Start 0" "prepare 10" "long 60" | save_runs
expect_status 0 predict "${measured[@]}"
expect_warning '"short"'
workflow_run other 1 5 "else 5" | save_runs
expect_error 1 "none of its steps" predict "${measured[@]}"

# A log gives the actions' times.
log=$scratch/night.log
cat >"$log" <<'LOG'
2024/05/07 23:50:00 - night - Start of workflow execution
2024/05/07 23:50:00 - night - Starting action [prepare]
2024/05/07 23:51:00 - night - Starting action [long]
2024/05/07 23:58:00 - ask.0 - Finished processing (I=0, O=0, R=6000, W=6000, U=0, E=0)
2024/05/08 00:01:00 - night - Finished action [long] (result=[true])
2024/05/08 00:01:00 - night - Starting action [short]
2024/05/08 00:03:00 - night - Finished action [short] (result=[true])
2024/05/08 00:03:00 - night - Finished action [prepare] (result=[true])
2024/05/08 00:03:00 - night - Workflow execution finished
LOG
write_night N
expect_json '(.duration_s | near(780; 0.1)) and .cores == null
    and (.findings[0] | .subject == "long" and (.gain_s | near(300; 0.1)))' explain "$night" --run "$log"
expect_plain explain "$night" --run "$log"
sed 's/\[prepare\] (result=.true/[prepare] (result=[false/' "$log" >"$scratch/failed.log"
expect_caveat "the logged run failed" predict "$night" --run "$scratch/failed.log"
sed 's/ night / day /; s/00:03:00/00:09:00/' "$log" | cat "$log" "$scratch/failed.log" - >"$scratch/all.log"
expect_took 780 "$night" --run "$scratch/all.log"
expect_warning "3 whole runs; number 1 is used"
head -n 6 "$log" >"$scratch/cut.log"
expect_error 1 "holds no workflow from" explain "$night" --run "$scratch/cut.log"
sed '3a 2024/05/07 23:51:00 - night - Launched action [long] in parallel.' "$log" >"$scratch/forked.log"
expect_error 1 "a log does not tell when those end" explain "$night" --run "$scratch/forked.log"
