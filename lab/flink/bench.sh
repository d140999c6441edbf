# shellcheck shell=bash
# What bench/flink_*.sh share. Each part is a function run_PART that leaves its logs in $results,
# and a function score_PART that prints its rows from them.

# shellcheck source=bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../bench/common.sh"
# shellcheck source=lab/flink/common.sh
source "$root/lab/flink/common.sh"
results=$cache/flink/results
mkdir -p "$results"
trap lab_stop EXIT

# Short windows, so that a step takes 20 s rather than minutes.
windows=(--interval 10s --warm-up 5s --activation 1 --scale-down-delay 0)

# autoscale NAME URL [FLAG...]: keeps what weir prints, and its exit status, as NAME.weir.
autoscale() {
    local status=0
    "$weir" autoscale "$2" --apply --json --history "$lab_folder/$1.db" "${windows[@]}" "${@:3}" \
        >"$results/$1.weir" 2>"$results/$1.err" || status=$?
    echo "{\"status\": $status}" >>"$results/$1.weir"
}

# retire NAME URL: keeps the job's own log as NAME.truth, and ends the job.
retire() {
    order truth name="$1" >"$results/$1.truth"
    cancel "$2" 2>/dev/null || true
    order forget name="$1"
}

# kept NAME JQ_FILTER and said NAME JQ_FILTER: ask those two logs. True is 1 and false 0.
as_number='if type == "boolean" then (if . then 1 else 0 end) else . end'
kept() { jq -rs -L "$flink_lab" "include \"truth\"; ($2) | $as_number" "$results/$1.truth"; }
said() {
    jq -rs "def count(\$action): map(select(.action == \$action)) | length;
        def says(\$text): any(.reason // \"\" | test(\$text)); ($2) | $as_number" "$results/$1.weir"
}

# together COMMAND...: runs it in the background, a moment after the last; `settle` waits for all.
workers=()
together() {
    "$@" &
    workers+=($!)
    sleep 2
}
settle() {
    local worker status=0
    for worker in "${workers[@]}"; do wait "$worker" || status=1; done
    workers=()
    return $status
}

# choose_parts ALL ARGUMENT...: sets `parts`, and `runs` unless the first argument is "score".
# shellcheck disable=SC2034 # The caller reads `runs`.
choose_parts() {
    local all=$1 part
    shift
    runs=true
    [[ ${1:-} != score ]] || { runs=false && shift; }
    read -ra parts <<<"${*:-$all}"
    for part in "${parts[@]}"; do
        [[ " $all " == *" $part "* ]] || { echo "the parts are: $all" >&2 && exit 2; }
    done
    require_weir
}

score_parts() {
    local part
    for part in "${parts[@]}"; do "score_$part"; done
    finish
}
