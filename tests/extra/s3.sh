#!/usr/bin/env bash
# The real aws client against a real S3 server on loopback: `rclone serve s3`, of rclone 1.65 or later.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
# shellcheck source=tests/support/serve.sh
source tests/support/serve.sh
if ! aws=$(command -v aws) || ! rclone serve s3 --help 2>/dev/null | grep -e --auth-key >/dev/null; then
    echo "skipped: this needs aws, and rclone 1.65 or later"
    exit 77
fi
mkdir -p "$scratch/server/bucket" "$scratch/logs/2026 03" "$scratch/bin"
rclone serve s3 "$scratch/server" --config "" --addr 127.0.0.1:0 --auth-key dummy,secret \
    --dir-cache-time 0 2>"$scratch/server.log" &
server=$!
trap 'stop_server; kill "$server"; wait "$server" || true; rm -rf "$scratch"' EXIT
for ((tries = 0; tries < 300; tries++)); do
    url=$(grep -om 1 'http://127.0.0.1:[0-9]*' "$scratch/server.log") && break
    sleep 0.1
done
[[ -n $url ]] || fail "the server did not start: $(cat "$scratch/server.log")"

# Clients before 2.13 take an endpoint only as a flag.
printf '#!%s\nexec %q --endpoint-url %q "$@"\n' "$BASH" "$aws" "$url" >"$scratch/bin/aws"
chmod +x "$scratch/bin/aws"
unset AWS_PROFILE AWS_DEFAULT_PROFILE AWS_SESSION_TOKEN
export PATH=$scratch/bin:$PATH AWS_EC2_METADATA_DISABLED=true AWS_DEFAULT_REGION=us-east-1 \
    AWS_ACCESS_KEY_ID=dummy AWS_SECRET_ACCESS_KEY=secret AWS_CONFIG_FILE=/dev/null \
    AWS_SHARED_CREDENTIALS_FILE=/dev/null no_proxy=127.0.0.1 NO_PROXY=127.0.0.1

cp -r tests/fixtures/spark/{eventlog_v2_*,minimal.lz4,dynamic.zstd} "$scratch/logs"
cp -r tests/fixtures/spark/eventlog_v2_* "$scratch/logs/2026 03"
cp tests/fixtures/spark/gc.zstd "$scratch/logs/2026 03/a+b; é&c"
zstd -qdc tests/fixtures/spark/tiny.zstd >"$scratch/logs/plain"
sed '5s/{/[/' tests/fixtures/spark/minimal >"$scratch/logs/damaged"
aws s3 cp --quiet --recursive "$scratch/logs" s3://bucket/events

expect_json '.counts.applications == 6 and .counts.failed == 1' explain "$scratch/logs"
wanted=$(<"$scratch/out")
expect_status 0 explain s3://bucket/events --json
[[ $(<"$scratch/out") == "${wanted//"$scratch/logs"/s3://bucket/events}" ]] ||
    fail "the prefix gives another table than the folder: $(cat "$scratch/out")"
expect_json '.findings[0].kind == "gc"' explain "s3://bucket/events/2026 03/a+b; é&c"

start_server serve s3://bucket/events --refresh 1s
eventually serves sources/0 '.fleet.counts.applications == 6'
before=$(logs_read)
aws s3 cp --quiet tests/fixtures/spark/skew.zstd s3://bucket/events/new
eventually serves sources/0 '.fleet.counts.applications == 7'
[[ $(logs_read) == $((before + 1)) ]] || fail "$(logs_read) logs were read, after $before"
stop_server

expect_error 1 "there is no such object" explain s3://bucket/none/
expect_error 1 "NoSuchBucket" explain s3://other/
AWS_SECRET_ACCESS_KEY=wrong expect_error 1 "SignatureDoesNotMatch" explain s3://bucket/events/
AWS_ACCESS_KEY_ID='' AWS_SECRET_ACCESS_KEY='' expect_error 1 "credentials" explain s3://bucket/events/
