#!/usr/bin/env bash
# explain --follow on growing files, folders, pipes and connections.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh

follower=
trap '[ -z "$follower" ] || kill "$follower" 2>/dev/null; rm -rf "$scratch"' EXIT

# events WORKER FROM TO [OFFSET]: two workers hand a token back and forth ten times a second. Of each
# round, worker 1 takes 20 ms and worker 2 takes 70, until they swap at round 30.
events() {
    awk -v me="$1" -v from="$2" -v to="$3" -v offset="${4:-0}" '
        function event(ph, cat, ts, more) {
            printf "{\"ph\":\"%s\",\"cat\":\"%s\",\"pid\":%d,\"tid\":1,\"ts\":%.0f%s},\n",
                ph, cat, me, (ts + offset) * 1000, more
        }
        BEGIN { for (round = from; round < to; round++) {
            first = round < 30 ? 20 : 70
            start = 100 * round + (me == 1 ? 0 : first + 5); took = me == 1 ? first : 90 - first
            if (start) event("f", "data", start, ",\"id\":" 2 * round + me - 1)
            event("X", "processing", start, ",\"name\":\"op" me "\",\"dur\":" took * 1000)
            if (round < 59 || me == 1) event("s", "data", start + took, ",\"id\":" 2 * round + me)
        } }'
}

start() {
    : >"$scratch/live" && : >"$scratch/notes"
    "$weir" explain --follow "$@" --json >"$scratch/live" 2>"$scratch/notes" &
    follower=$!
}

await() {
    for _ in {1..600}; do
        "$@" && return
        sleep 0.05
    done
    fail "waited in vain for $*: $(cat "$scratch/notes" "$scratch/live" | cut -c 1-300)"
}
has_windows() { (($(wc -l <"$scratch/live") >= $1)); }

finish() {
    wait "$follower" || fail "the follower failed: $(cat "$scratch/notes")"
    follower=
    keep_answer "$scratch/live" explain --follow --json
}

expect_live() {
    json_holds "$1" -s "$scratch/live" || fail "not $1 in $(cut -c 1-900 "$scratch/live")"
}

expect_windows_of() {
    local rounded='map({start_s, end_s, summary}) | (.. | numbers) |= (. * 1e6 | round)'
    diff <(jq -s "$rounded" "$scratch/live") \
        <("$weir" explain "$1" --window 1s --json 2>/dev/null | jq ".windows | $rounded") ||
        fail "following differs from reading $1"
}

listen() {
    start tcp://:0 "$@"
    await grep -q listening "$scratch/notes"
    port=$(sed -n 's|^weir: listening on tcp://127.0.0.1:||p' "$scratch/notes")
}

whole=$scratch/whole.json
{ echo '[' && events 1 0 60 && events 2 0 60 && echo ']'; } >"$whole"

# A file gives windows while it grows, and ends with its bracket.
: >"$scratch/growing.json"
start "$scratch/growing.json" --wait 1s
{ echo '[' && events 1 0 35 && events 2 0 35; } >"$scratch/half"
cat "$scratch/half" >>"$scratch/growing.json"
await has_windows 3
{ events 1 35 60 && events 2 35 60 && echo ']'; } >"$scratch/half"
cat "$scratch/half" >>"$scratch/growing.json"
finish
expect_windows_of "$whole"
expect_live 'map(.findings[0].subject) == ["op2", "op2", "op2", "op1", "op1", "op1"]'
expect_live 'all(.late == 0 and .dropped == 0 and .unmatched == 0 and .cannot_tell == null)'

# What is left of a trace with a damaged file cannot tell what holds it up.
mkdir "$scratch/damaged"
{ echo '[' && events 1 0 5 && echo '{}]'; } >"$scratch/damaged/a.json"
{ echo '[' && events 2 0 1 && echo '{"ph": X},' && events 2 1 5; } >"$scratch/damaged/b.json"
expect_text "s weir cannot tell: a damaged part of the trace is left out |" \
    explain --follow "$scratch/damaged" --wait 100ms --duration 1min

# So does a folder, whose files may come later. What is no trace is left out.
mkdir "$scratch/folder"
{ echo '[' && events 1 0 25; } >"$scratch/folder/a-000001.json"
{ echo '[' && events 2 0 25; } >"$scratch/folder/b-000001.json"
start "$scratch/folder" --wait 1s
await has_windows 2
echo 'notes' >"$scratch/folder/readme.txt"
mkdir "$scratch/more"
{ echo '[' && events 1 25 60; } >"$scratch/more/a-000002.json"
{ echo '[' && events 2 25 60; } >"$scratch/more/b-000002.json"
mv "$scratch/more" "$scratch/folder"
await has_windows 5
kill -TERM "$follower"
finish
expect_windows_of "$whole"
expect_live '.[-1].complete == false'
grep -q 'readme.txt: is not Trace Event JSON' "$scratch/notes" || fail "no word of readme.txt"

# A file that is renamed, even in the middle of an event, is read on and not again.
mkdir "$scratch/rotated"
{ echo '[' && events 1 0 25 && events 2 0 25 && printf '{"ph":'; } >"$scratch/rotated/log"
start "$scratch/rotated" --wait 1s
await has_windows 2
mv "$scratch/rotated/log" "$scratch/rotated/log.1"
{ echo '"i"},' && events 1 25 35 && events 2 25 35; } >"$scratch/half"
cat "$scratch/half" >>"$scratch/rotated/log.1"
{ echo '[' && events 1 35 60 && events 2 35 60 && echo ']'; } >"$scratch/half"
await has_windows 3
mv "$scratch/half" "$scratch/rotated/log"
await has_windows 5
echo ']' >>"$scratch/rotated/log.1"
finish
expect_windows_of "$whole"
expect_live 'all(.late == 0 and .dropped == 0)'

# A file that is written anew in place is read from its start, however long it has become.
{ echo '[' && events 1 0 25 && events 2 0 25; } >"$scratch/anew.json"
start "$scratch/anew.json" --wait 1s
await has_windows 2
{ echo '[' && events 1 25 60 && events 2 25 60 && echo ']'; } >"$scratch/half"
dd if="$scratch/half" of="$scratch/anew.json" bs=1M conv=notrunc status=none
finish
expect_windows_of "$whole"

# A pipe, and what is compressed or a profiler's.
"$weir" explain --follow - --json <"$whole" >"$scratch/live"
expect_windows_of "$whole"
gzip -k "$whole"
for file in "$whole.gz" tests/fixtures/traces/{pytorch,bazel}.json tests/fixtures/spark/chain.zstd; do
    "$weir" explain --follow "$file" --json >"$scratch/live" 2>/dev/null
    keep_answer "$scratch/live" explain --follow "$file" --json
    expect_windows_of "$file"
done
expect_text "0-1 s op2 70% | process 2/thread 1 70% | processing 90% | [operator] op2 1-2 s" \
    explain --follow "$whole"
expect_text "2-4 s op1 45%" explain --follow "$whole" --window 2s --by operator

# A stream may start with a sending. The time until another worker's first event is not unknown.
cat >"$scratch/stream.json" <<'END'
[{"ph":"M","name":"weir_stream","pid":1,"tid":0,"args":{"version":1}},
{"ph":"s","cat":"data","id":1,"pid":1,"tid":1,"ts":0},
{"ph":"X","cat":"io","name":"load","pid":1,"tid":3,"ts":400000,"dur":600000},
{"ph":"f","cat":"data","id":1,"pid":1,"tid":2,"ts":500000},
{"ph":"X","cat":"io","name":"save","pid":1,"tid":2,"ts":500000,"dur":500000}]
END
"$weir" explain --follow "$scratch/stream.json" --json >"$scratch/live"
expect_windows_of "$scratch/stream.json"
expect_live 'all(.[0].summary.activity[]; .name != "unknown")'

# Workers connect, one with a clock that is 40 s behind. A stranger and a damaged stream do no harm.
listen --wait 1s
events 1 0 60 >"$scratch/first" && events 2 0 60 -40000 >"$scratch/second"
printf 'GET / HTTP/1.0\r\n\r\n' >"/dev/tcp/127.0.0.1/$port"
printf '[{"ph":"X","ts":"soon"}]' >"/dev/tcp/127.0.0.1/$port"
cat "$scratch/first" >"/dev/tcp/127.0.0.1/$port"
cat "$scratch/second" >"/dev/tcp/127.0.0.1/$port"
await has_windows 6
expect_windows_of "$whole"
grep -q 'byte 1: the event.s "ts", soon, is not a number' "$scratch/notes" || fail "$(<"$scratch/notes")"
cat "$scratch/first" >"/dev/tcp/127.0.0.1/$port" # a rerun, whose times start again
await grep -q 'came too late for any window' "$scratch/notes"
expect_error 1 "cannot listen there" explain --follow "tcp://127.0.0.1:$port"
kill -TERM "$follower"
finish
expect_error 1 "only explain --follow" explain "tcp://127.0.0.1:$port"

# A worker that falls silent is passed over, and what it sends afterwards is late.
listen --wait 500ms
exec 3>"/dev/tcp/127.0.0.1/$port" 4>"/dev/tcp/127.0.0.1/$port"
events 2 0 5 >&4
events 1 0 45 >&3
await has_windows 4
expect_live '.[3] | .silent == ["process 2/thread 1"] and .complete == false and .late == 0'
expect_live '.[3].cannot_tell[0] | startswith("process 2/thread 1 is silent")'
# Both are made first, so that on a busy machine neither falls silent between them.
first=$(events 1 45 60) second=$(events 2 5 60)
echo "$second" >&4
echo "$first" >&3
printf '{"ph":"X","pid":1,"ti' >&3
exec 3>&- 4>&-
await has_windows 6
expect_live '.[5] | .late >= 35 and .dropped == 1 and .summary.operator[0].name == "op1"'
kill -TERM "$follower"
finish

# A Spark application: its log has no job at first, grows, and is renamed at the end.
zstd -qdc tests/fixtures/spark/iterative.zstd >"$scratch/spark"
lines=$(wc -l <"$scratch/spark")
head -n 3 "$scratch/spark" >"$scratch/app.inprogress"
start "$scratch/app.inprogress" --wait 1min
await grep -q 'holds no job yet; weir keeps trying' "$scratch/notes"
sed -n "4,$((lines * 3 / 4))p" "$scratch/spark" >>"$scratch/app.inprogress"
await has_windows 1
tail -n "+$((lines * 3 / 4 + 1))" "$scratch/spark" >>"$scratch/app.inprogress"
mv "$scratch/app.inprogress" "$scratch/app"
finish
expect_windows_of "$scratch/spark"

# A rolling log may start with less than a compressed block.
rolling=$scratch/eventlog_v2_app
mkdir "$rolling" && touch "$rolling/appstatus_app.inprogress"
head -c 300 tests/fixtures/spark/iterative.zstd >"$rolling/events_1_app.zstd"
start "$rolling" --wait 1min
await grep -q 'weir keeps trying' "$scratch/notes"
tail -c +301 tests/fixtures/spark/iterative.zstd >>"$rolling/events_1_app.zstd"
finish
expect_windows_of "$scratch/spark"

# On a terminal it draws a screen, where a name is still only text.
sed 's/op2/\\u001b]0;op2\\u0007/' "$whole" >"$scratch/hostile.json"
TERM=xterm script -qec "'$weir' explain --follow '$scratch/hostile.json'" /dev/null >"$scratch/screen"
grep -qF $'\e[H' "$scratch/screen" || fail "no screen: $(cat -v "$scratch/screen")"
! grep -qF $'\e]' "$scratch/screen" || fail "a name reached the terminal"

{ echo '[' && events 1 0 1 && echo '{"ph":"X","ts":1,"dur":-5},'; } >"$scratch/bad.json"
expect_error 1 "bad.json:4: the event ends before it starts" explain --follow "$scratch/bad.json"
expect_error 1 "No such file" explain --follow "$scratch/absent"
expect_error 1 "no windows to follow" explain --follow examples/flows/orders.yaml
expect_error 1 "standard input: is not Trace Event JSON" explain --follow - <"$scratch/spark"
expect_error 1 "ended with no activities" explain --follow - </dev/null
expect_error 2 "is not tcp://HOST:PORT" explain --follow tcp://localhost:70000
expect_error 2 "one event spans" explain --follow "$whole" --window 1ns
# An event with no end, from before the machine's clock was set.
echo '[{"ph":"B","pid":1,"tid":1,"ts":5},{"ph":"X","pid":1,"tid":2,"ts":1.8e15,"dur":9}]' >"$scratch/open"
expect_error 2 "one event spans" explain --follow "$scratch/open"
