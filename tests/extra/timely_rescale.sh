#!/usr/bin/env bash
# A real Timely job under weir: who may rescale it, and a weir that dies while state moves.
source tests/support/cli.sh
source lab/timely/common.sh
timely_build || exit 77
WEIR_SEEDS=${WEIR_SEEDS:-200} cargo test --quiet --locked --features disk --test moves \
    --manifest-path adapters/timely/Cargo.toml | tail -n 1

# await COMMAND...
await() {
    for _ in {1..300}; do
        "$@" && return
        sleep 0.1
    done
    fail "never true: $*"
}

status() { curl --silent --header "Authorization: Bearer open-sesame" "http${url#tcp}/status"; }
has_status() { status | json_holds "$1" 2>/dev/null; }
answers() { [[ $(curl --silent --output /dev/null --write-out '%{http_code}' "${@:2}") == "$1" ]]; }

# start_job "ARGUMENTS": sets $url and $job.
start_job() {
    # shellcheck disable=SC2086 # They are separate words.
    "$timely_lab" $1 listen=tcp://127.0.0.1:0 >"$scratch/result" 2>"$scratch/said" &
    job=$!
    await grep -q listening "$scratch/said"
    url=$(grep -o 'tcp://.*' "$scratch/said")
}
trap 'kill "${job:-}" "${autoscaler:-}" 2>/dev/null || true; rm -rf "$scratch"' EXIT

timely_run "query=words rounds=3 listen=tcp://0.0.0.0:0" >/dev/null 2>"$scratch/said"
grep -q "without a token, only loopback" "$scratch/said" || fail "$(<"$scratch/said")"

start_job "-w 2 query=words rate=1000 seconds=3"
answers 403 --header "Host: example.org" "http${url#tcp}/status" || fail "it answers to any name"
answers 404 --request POST "http${url#tcp}/active/1" || fail "it takes a form's request"
answers 400 --request PUT "http${url#tcp}/active/3" || fail "it takes more workers than it has"
wait "$job"

# One worker has 120% of what it can take. Bin by bin, a move takes many seconds.
counting="query=words rate=2400 round=12 ahead=4"
start_job "-w 4 $counting active=1 cost=500 bins=1024 batch=1 seconds=35 token=open-sesame"
expect_error 1 "401" show "$url"
answers 401 --request PUT "http${url#tcp}/active/2" || fail "it needs no token"
echo open-sesame >"$scratch/token"
quick=(--token-file "$scratch/token" --history "$scratch/history" --interval 2s --warm-up 0 --max 2)
expect_text "Count: 1 to 2" autoscale "$url" "${quick[@]}" --duration 8s
has_status '.asked == 1' || fail "advice has changed the job"

"$weir" autoscale "$url" "${quick[@]}" --apply >"$scratch/decisions" &
autoscaler=$!
await has_status '.is_rescaling and .moved_bytes > 0'
kill -KILL "$autoscaler"
has_status '.active == 1' || fail "the move was over before weir died"
await has_status '.active == 2 and (.is_rescaling | not) and .workers[1].events > 0'
wait "$job"
timely_run "$counting rate=0 seconds=inf" "rounds=$(jq .fed "$scratch/result")" >"$scratch/alone"
[[ $(jq .digest "$scratch/result") == "$(jq .digest "$scratch/alone")" ]] || fail "the results differ"
expect_json 'any(.entries[]; .action == "rescale")' history --history "$scratch/history"
