#!/usr/bin/env bash
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
# shellcheck source=tests/support/serve.sh
source tests/support/serve.sh
unset WEIR_LISTEN_TOKEN

log=tests/fixtures/spark/straggler.zstd
start_server serve "$log" "$scratch/missing" examples/flows/orders.yaml
eventually serves sources '.sources | map([.kind, .state]) == [["report", "ended"], ["report", "failed"], ["report", "ended"]]'
expect_status 0 report "$log" --json
expect_reply 200 /api/v1/sources/0
cmp "$scratch/body" "$scratch/out"
expect_reply 500 /api/v1/sources/1
grep -q "missing: No such file" "$scratch/body" "$scratch/server.err"
expect_reply 200 /
grep -qi '<!doctype html>' "$scratch/body"
expect_reply 200 /healthz --head
expect_reply 200 /healthz -H Host:
expect_reply 400 /metrics -H Host:
for path in / /healthz /metrics /api/v1/sources; do
    expect_reply 403 "$path" -H 'Host: evil.example'
    expect_reply 405 "$path" --data x
done
for path in /../../etc/passwd /api/v1/sources{/,x,/3,/0x,/-1,/18446744073709551616,/0/applications/0}; do
    expect_reply 404 "$path" --path-as-is
done
check_metrics
expect_error 1 "Address already in use" serve "$log" --listen "${url##*:}"
stop_server

mkdir "$scratch/logs"
cp tests/fixtures/spark/{healthy,driver}.zstd "$scratch/logs"
start_server serve "$scratch/logs" --refresh 1s --price 0.1/core
expect_status 0 explain "$scratch/logs" --price 0.1/core --json
eventually serves sources/0 ".fleet == $(<"$scratch/out")"
eventually serves sources/0/applications/1 '.source | endswith("/healthy.zstd")'
cp tests/fixtures/spark/idle.zstd "$scratch/logs/i dle&.zstd"
eventually serves sources/0 '.fleet.applications | map(.id) == ["i dle&.zstd", "driver.zstd", "healthy.zstd"]'
eventually serves 'sources/0/applications/1?id=i%20dle%26.zstd' '.explain.findings[0].kind == "idle"'
expect_reply 404 /api/v1/sources/0/applications/3
expect_reply 404 '/api/v1/sources/0/applications/0?id=../missing'
check_metrics
grep -q '^weir_folder_applications{.*} 3$' "$scratch/body" || fail "no folder in $(cat "$scratch/body")"

# Asked again, it reads only the logs that changed, and the table is that of a fresh reading.
before=$(logs_read)
cp tests/fixtures/spark/skew.zstd "$scratch/new" && mv "$scratch/new" "$scratch/logs/driver.zstd"
rm "$scratch/logs/healthy.zstd"
expect_status 0 explain "$scratch/logs" --price 0.1/core --json
eventually serves sources/0 ".fleet == $(<"$scratch/out")"
read -r first second < <(jq -r '.fleet.applications | sort_by(.id) | map(.key) | join(" ")' "$scratch/body")
[[ $(logs_read) == $((before + 1)) ]] || fail "$(logs_read) logs were read, after $before"

# Questions get the commands' own answers.
expect_status 0 predict "$scratch/logs/driver.zstd" --executors 2,3 --executor-cores 2 --price 2 --json
eventually serves "sources/0/what-if?application=$first&executors=2,3&executor-cores=2&price=2" ".predict == $(<"$scratch/out")"
expect_status 0 diff "$scratch"/logs/* --json
eventually serves "sources/0/diff?before=$first&application=$second" ".diff == $(<"$scratch/out")"
eventually status_is 400 "/api/v1/sources/0/what-if?application=$first&cores=many"
eventually status_is 500 "/api/v1/sources/0/report?application=$first&query=99"
for path in report what-if?application=0 "diff?application=$first" "diff?application=$first&before-source=7"; do
    expect_reply 404 "/api/v1/sources/0/$path"
done
tag=$(curl -sI --noproxy '*' "$url/api/v1/sources/0" | sed -n 's/^ETag: \(.*\)\r/\1/p')
expect_reply 304 /api/v1/sources/0 -H "If-None-Match: $tag"
expect_reply 200 /api/v1/sources/0 -H 'If-None-Match: "other"'
stop_server

# A folder of one log is a folder, but not that of a rolling log's parts. A pipe is read only once.
mkdir "$scratch/one"
cp "$log" "$scratch/one/app.inprogress"
start_server serve "$scratch/one" tests/fixtures/spark/eventlog_v2_* <(cat "$log")
eventually serves sources '.sources | map([.kind, .state]) == [["folder", "ended"], ["report", "ended"], ["report", "ended"]]'
mv "$scratch/one/app"{.inprogress,}
eventually serves sources/0/applications/0 '.source | endswith("/one/app")'
eventually status_is 400 /api/v1/sources/2/what-if
stop_server

expect_status 1 serve "$scratch/missing" --listen 0
expect_error 2 "at least one SOURCE" serve
expect_error 2 "is not PORT or HOST:PORT" serve "$log" --listen localhost
expect_error 2 "needs a token" serve "$log" --listen 0.0.0.0:0 --duration 1ms
echo short >"$scratch/token"
expect_error 2 "at least 16" serve "$log" --listen 0 --listen-token-file "$scratch/token"

token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
printf '\xef\xbb\xbf%s\r\n' "$token" >"$scratch/token"
for way in file environment; do
    if [[ $way == file ]]; then
        start_server serve "$log" --listen-token-file "$scratch/token" --allow-host weir.example
    else
        WEIR_LISTEN_TOKEN=$token start_server serve "$log" --allow-host weir.example
    fi
    for path in /metrics /api/v1/sources; do
        expect_reply 401 "$path"
        expect_reply 401 "$path" -H "Authorization: Bearer x$token"
        expect_reply 200 "$path" -H "Authorization: Bearer $token" -H 'Host: weir.example:80'
    done
    expect_reply 200 /healthz
    stop_server
    ! grep -q "$token" "$scratch"/server.* || fail "the token was printed"
done

# A replay of real Flink, with names that try to break out of each format.
hostile='</script><b>\"} 1\n\u001b[2J\\ jdbc:db://me:hunter2@db?password=hunter2'
zstd -dcq examples/flink/wordcount.jsonl.zst |
    jq -c "walk(if . == \"split\" then \"$hostile\" else . end)" >"$scratch/words.jsonl"
start_server autoscale "$scratch/words.jsonl" --interval 5s --warm-up 0 --activation 1 --json
eventually serves sources/0 '(.samples | length > 1) and (.edges | length == 2) and .applies == false
    and any(.entries[]; .action == "advise" and (.operators[1] | .recommended > 3
        and (.name | startswith("</script><b>\"} 1\n\u001b[2J\\ jdbc"))))'
cp "$scratch/body" "$scratch/all"
check_metrics
grep -qF 'operator="</script><b>\"} 1\\x0a\\x1b[2J\\ jdbc' "$scratch/body" || fail "the label: $(cat "$scratch/body")"
! grep -q $'hunter2\|\e' "$scratch/body" "$scratch/all" || fail "a password or an escape was served"
stop_server

# Workers that send their trace, beside a URL at which this server itself has nothing.
start_server serve "$log"
first_pid=$server_pid first_url=$url
trap 'kill "$first_pid"; stop_server; rm -rf "$scratch"' EXIT
start_server serve tcp://:0 "http://me:hunter2@${first_url#http://}/log?sig=hunter2" --window 100ms
eventually grep -q 'listening on' "$scratch/server.err"
port=$(sed -n 's/^weir: listening on .*://p' "$scratch/server.err")
printf '%s\n' '[' '{"ph":"M","name":"weir_stream","pid":1,"tid":0,"args":{"version":1}},' \
    '{"ph":"X","cat":"io","name":"<i>load","pid":1,"tid":1,"ts":0,"dur":1000000},' \
    '{"ph":"M","name":"weir_progress","pid":1,"tid":0,"ts":1000000,"args":{"dropped":3,"done":true}},' \
    >"/dev/tcp/127.0.0.1/$port"
eventually serves sources/0 '.windows | length == 10 and all(.summary.operator[0] | .name == "<i>load" and .cp == 1)'
eventually serves sources '.sources[1] | .state == "waiting" and (.error // "" | contains("404"))'
cp "$scratch/body" "$scratch/all"
check_metrics
grep -q '^weir_trace_dropped_events_total.* 3$' "$scratch/body" || fail "the losses: $(cat "$scratch/body")"
! grep -q hunter2 "$scratch"/{body,all,server.err} || fail "a URL's credentials came out"
