# shellcheck shell=bash
# shellcheck disable=SC2034 # The callers read them.
# Builds the Timely lab as $timely_lab, and names the planted cases.

timely_folder=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$timely_folder/../../build/cargo}
timely_lab=$CARGO_TARGET_DIR/release/weir-lab

# Status 1, saying so, without cargo.
timely_has_cargo() {
    command -v cargo >/dev/null || {
        echo "skipped: Timely needs Rust's cargo"
        return 1
    }
}

timely_build() {
    timely_has_cargo || return 1
    cargo build --quiet --release --locked --manifest-path "$timely_folder/Cargo.toml" || exit 1
}

# In each, Audit is the busiest operator, on six workers of its own that the job does not wait for.
# A case has a job, the finding that must come first, and a cure. The decoy halves the cost of Audit.
declare -A timely_jobs=(
    [operator]="-w 8 auditors=6 audit=200 enrich=140"
    [worker]="-w 10 auditors=6 audit=200 enrich=40 slow=2"
    [key]="-w 10 auditors=6 audit=200 count=140 hot=0.5"
    [paced]="-w 8 auditors=6 audit=200 enrich=140 rate=4000"
)
declare -A timely_causes=(
    [operator]="operator Enrich" [worker]="straggler worker 2" [key]="skew worker 1"
    [paced]="operator Enrich"
)
declare -A timely_cures=([operator]=enrich=70 [worker]=slow=-1 [key]=hot=0 [paced]=enrich=70)
timely_decoy=audit=100

# timely_run "ARGUMENTS" [ARGUMENT...]: prints the throughput and the latency.
timely_run() {
    local words
    read -ra words <<<"$1"
    "$timely_lab" "${words[@]}" "${@:2}"
}

# timely_listen WEIR FOLDER [FLAG...]: starts a weir that follows a free port into FOLDER/windows.
# Sets $address, and $listener to its process.
timely_listen() {
    : >"$2/listener"
    "$1" explain --follow tcp://127.0.0.1:0 --json "${@:3}" >"$2/windows" 2>"$2/listener" &
    listener=$!
    until address=$(grep -om1 'tcp://[0-9.:]*' "$2/listener"); do
        kill -0 "$listener" || return 1
        sleep 0.1
    done
}
