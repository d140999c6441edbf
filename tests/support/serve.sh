# shellcheck shell=bash
# For tests of weir's server, after cli.sh. A test that sets its own trap calls stop_server in it.
# shellcheck disable=SC2154 # cli.sh sets weir and scratch.
# shellcheck source=lab/prometheus.sh
source lab/prometheus.sh
server_pid=
trap 'stop_server; rm -rf "$scratch"' EXIT

# eventually COMMAND...: tries for two minutes.
eventually() {
    local deadline=$((SECONDS + 120))
    until "$@"; do
        ((SECONDS < deadline)) || fail "never: $*: $(head -c 1500 "$scratch"/{why,body,server.err} 2>/dev/null)"
        sleep 0.1
    done
}

# start_server ARGUMENT...: runs weir on a free port, and sets url.
start_server() {
    : >"$scratch/server.err"
    "$weir" "$@" --listen 0 >"$scratch/server.out" 2>"$scratch/server.err" &
    server_pid=$!
    eventually grep -q '^weir: serving at' "$scratch/server.err"
    url=$(sed -n 's|^weir: serving at \([^ ]*\)/.*|\1|p' "$scratch/server.err")
}

stop_server() {
    local pid=$server_pid
    server_pid=
    [[ -z $pid ]] || { kill "$pid" && wait "$pid"; } || fail "the server: $(cat "$scratch/server.err")"
}

# status_is STATUS PATH [CURL_ARGUMENT...]: leaves the reply in $scratch/body.
status_is() {
    [[ $(curl -s --noproxy '*' --max-time 60 -o "$scratch/body" -w '%{http_code}' "${@:3}" "$url$2") == "$1" ]]
}

expect_reply() { status_is "$@" || fail "$*: $(head -c 500 "$scratch/body")"; }

# serves PATH JQ_CONDITION
serves() { status_is 200 "/api/v1/$1" && json_holds "$2" "$scratch/body" 2>"$scratch/why"; }

logs_read() { expect_reply 200 /metrics && sed -n 's/^weir_folder_logs_read_total.* //p' "$scratch/body"; }

# Leaves the metrics in $scratch/body.
check_metrics() {
    expect_reply 200 /metrics
    grep -q '^weir_' "$scratch/body" || fail "no metrics in: $(head -c 500 "$scratch/body")"
    [[ -z $(sed 's/ [^ ]*$//' "$scratch/body" | sort | uniq -d) ]] || fail "a series comes twice"
    if prometheus_provide; then
        promtool check metrics <"$scratch/body" || fail "promtool refuses the metrics"
    else
        echo "promtool could not be had, so it has not checked the metrics"
    fi
}
