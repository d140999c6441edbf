#!/usr/bin/env bash
# weir autoscale --apply must do no harm to jobs on real Flink. They all run at once, on a cluster
# that looks like one of the Kubernetes operator's. Each test waits for what weir says, not for a time.
# Usage: [FLINK_VERSION=1.20.1] tests/engine/flink_safety.sh [TEST]
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
# shellcheck source=lab/flink/common.sh
source lab/flink/common.sh
trap 'kill "${tests[@]}" 2>/dev/null || true; lab_stop; rm -rf "$all_scratch"' EXIT
all_scratch=$scratch tests=()
eager=(--apply --json --allow-other-autoscaler --interval 6s --warm-up 6s --activation 1 --scale-down-delay 0 --duration 6min)

# autoscale LOG URL [FLAG...]: in the background, until `stop`.
autoscale() {
    "$weir" autoscale "${@:2}" "${eager[@]}" >"$scratch/$1" 2>"$scratch/$1.err" &
    autoscalers+=($!)
}
stop() {
    kill "${autoscalers[@]}" 2>/dev/null || true
    wait "${autoscalers[@]}" || fail "autoscale failed: $(cat "$scratch"/*.err)"
}

# await LOG CONDITION: of the lines so far. `count` and `says` help.
# shellcheck disable=SC2016 # They are jq's.
words='def count($action): map(select(.action == $action)) | length; def says($text): any(.reason | test($text));'
await() { wait_for 240 json_holds "$words $2" -s "$scratch/$1" || fail "$1: never $2: $(cut -c 1-400 "$scratch/$1")"; }
said() { json_holds "$words $2" -s "$scratch/$1" || fail "$1: not $2: $(cut -c 1-400 "$scratch/$1")"; }

# keeps REASON URL: an operator looks idle, and is left as it is for that reason.
keeps() {
    autoscale log "$2"
    await log 'count("hold") >= 3 or count("rescale") > 0'
    stop
    said log "count(\"rescale\") == 0 and says(\"looks too large.*$1\")"
}

test_asynchronous_calls() { keeps "other threads" "$(submit async query=async enrich=4 rate=100)"; }

test_a_stuck_watermark() { keeps "watermark" "$(submit stuck query=totals parallelism=4 rate=40 stuck=0)"; }

test_a_job_that_emits_nothing() { keeps "emitted none" "$(submit silent query=q2 parallelism=4 rate=40 cost=0.05 passes=0)"; }

has_failed() { http "$1/exceptions" | json_holds '.exceptionHistory.entries != []'; }

test_a_job_that_restarts() {
    local job
    job=$(submit failing query=q1 parallelism=4 rate=10)
    order poison name=failing
    wait_for 120 has_failed "$job"
    order poison name=failing on=0
    keeps "restarted" "$job"
}

# The healthy twin of those above, behind a standby JobManager that sends every request on.
test_an_idle_job_shrinks_by_halves() {
    autoscale log "$desk_url/proxy/jobs/$(basename "$(submit idle query=q1 parallelism=4 rate=40 cost=0.05)")"
    await log 'any(.action == "rescale" and .operators[1].recommended == 1) and .[-1].action != "rescale" or count("failed") > 0'
    stop
    said log 'map(select(.action == "rescale").operators[1].recommended) | .[0] >= 2 and .[-1] == 1'
    said log 'count("failed") == 0'
}

# Each wants one size, a single step away, so a third step would be a fight.
test_one_of_two_autoscalers_gives_way() {
    local job
    job=$(submit disputed query=q1 parallelism=3 rate=10)
    XDG_STATE_HOME=$scratch/here autoscale fewer "$job" --min 2 --max 2
    XDG_STATE_HOME=$scratch/there autoscale more "$job" --min 4 --max 4
    both() { cat "$scratch"/{fewer,more} | json_holds "$words $1" -s; }
    wait_for 240 both 'count("advise") > 0 and count("hold") >= 6 or count("rescale") > 2' || fail "neither advises"
    stop
    both 'count("rescale") <= 2 and says("someone else")' || fail "they fight: $(cut -c 1-400 "$scratch"/{fewer,more})"
}

# A command takes long, and changes nothing that the other could see until it is done.
test_one_of_two_commands_runs() {
    local job
    job=$(submit commanded query=q1 rate=30)
    autoscale first "$job" --exec "sleep 5"
    autoscale second "$job" --exec "sleep 5"
    both() { cat "$scratch"/{first,second} | json_holds "$words $1" -s; }
    wait_for 240 both 'count("rescale") == 2 or count("rescale") == 1 and says("another weir")' || fail "no step"
    stop
    both 'count("rescale") == 1' || fail "both ran their command"
}

test_a_rollback_is_remembered() {
    local job
    job=$(submit capped query=q1 parallelism=2 rate=60 cost=0.01 trouble=cap by=30)
    autoscale log "$job" --max 8 --catch-up 0
    await log 'count("rollback") == 1 and count("rescaled") == 2'
    expect_status 3 size "$job" --window 6s --json
    json_holds '.operators[1] | .recommended == 2 and .why == "no-gain"' "$scratch/out" || fail "size: $(<"$scratch/out")"
    stop
    said log 'count("rescale") == 1'
}

# Neither the history nor the output can be written.
test_a_full_disk() {
    local job
    job=$(submit full query=q1 rate=30)
    (ulimit -f 0 && exec "$weir" autoscale "$job" "${eager[@]}" --steps 1 2>&1 >/dev/full) | cat >"$scratch/err" ||
        fail "it ended: $(<"$scratch/err")"
    wait_for 60 holds full '.steps == 1' || fail "it was not rescaled"
    grep -q "going on without the history" "$scratch/err" || fail "no word of it in $(<"$scratch/err")"
}

is_throttled() { json_holds '.operators[1].why == "throttling"' <("$weir" size "$1" --window 6s --json); }

# The names of its sinks' metrics do not fit in one request.
test_many_sinks() {
    local job
    job=$(submit sinks query=q1 rate=60 cost=0.01 sinks=60 trouble=refuse by=30)
    wait_for 90 is_throttled "$job" || fail "the throttling is not seen"
}

test_the_operator() {
    local job
    job=$(submit operated query=q1 rate=30)
    expect_status 1 autoscale "$job" --apply --duration 20s
    grep -q "the Kubernetes operator runs the job" "$scratch/err" || fail "no refusal in $(<"$scratch/err")"
    for name in orders pod/orders flinkdeployment/ /flinkdeployment/a a/b/flinkdeployment/c "flinkdeployment/a b"; do
        expect_error 2 "flinksessionjob/NAME, not" autoscale "$job" --apply --resource "$name"
    done
    expect_json '.patch.spec | .job.upgradeMode == "savepoint" and (has("taskManager") | not)' size "$job" --window 6s
}

test_a_secret_in_the_jobs_name() {
    local name="load jdbc:postgresql://db/x?user=a&password=hunter2"
    submit "$name" query=q1 rate=5 >/dev/null
    autoscale log "$flink_url" --job "$name"
    expect_status 0 record "$flink_url" --job "$name" --duration 2s -o "$scratch/recording"
    await log 'count("hold") > 0'
    stop
    expect_absent hunter2 "$scratch"/{log,recording,weir/history.db}
}

flink_start "${FLINK_VERSION:-2.2.0}" 48 "${quick_settings[@]}" execution.checkpointing.savepoint-dir="file://$scratch" \
    kubernetes.jobmanager.annotations=flinkdeployment.flink.apache.org/generation:1
order fault fault=standby
for test in ${1:-$(compgen -A function test_)}; do
    mkdir "$all_scratch/$test"
    (
        trap 'kill "${autoscalers[@]}" 2>/dev/null || true' EXIT
        scratch=$all_scratch/$test autoscalers=()
        export XDG_STATE_HOME=$scratch
        "$test"
        echo "$test: $SECONDS s"
    ) &
    tests+=($!)
done
for test in "${tests[@]}"; do wait "$test"; done
