#!/usr/bin/env bash
# Each store's client is played by a script that answers in the client's own form, from a folder.
# These are the only programs on weir's PATH. tests/extra/s3.sh has the real aws.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
# shellcheck source=tests/support/serve.sh
source tests/support/serve.sh
store=$scratch/store
mkdir -p "$store/logs" "$store/logs-old" "$scratch/bin"
cp -r tests/fixtures/spark/{eventlog_v2_*,skew.zstd} "$store/logs"
# shellcheck disable=SC2016 # No shell may see this name.
cp tests/fixtures/spark/gc.zstd "$store/logs/"'it'\''s $(false) {a,b} é'
cp tests/fixtures/spark/idle.zstd "$store/logs-old"

cat >"$scratch/bin/aws" <<END
#!$BASH
PATH='$PATH'
cd '$store'
END
cat >>"$scratch/bin/aws" <<'END'
refuse() { printf '%s\n' "WARN an old library" "" "$1" >&2 && exit 1; }
below() { find ./* -type f -printf '%s %p\n' | sed 's| \./| |' | while read -r size key; do
    [[ $key != "$1"* ]] || printf -- "$2\n" "$size" "$key"; done; }
give() {
    [[ -z ${CUT:-} || $1 != *"$CUT" ]] || { head -c 2000 "$1" && refuse "connection reset"; }
    [[ -f $1 ]] || refuse "no such key"
    echo "$1" >>"${ASKED:-/dev/null}"
    exec cat "$1"
}
key=${*: -1}
case "${0##*/} $1 $2" in
"aws s3api list-objects-v2")
    [[ -z ${UNLISTED:-} ]] || refuse "An error occurred (AccessDenied)"
    echo "$4" >>"${ASKED:-/dev/null}"
    below "${4#--prefix=}" '{"size": %s, "key": "%s", "time": "2096-03-01T12:00:00+00:00"}' | jq -s 'select(length > 0) // null' ;;
"aws s3 cp") give "${3#s3://b/}" ;;
"gcloud storage ls")
    key=${key#gs://b/}
    below "${key%'**'}" '%10s  2096-03-01T12:00:00Z  gs://b/%s'
    echo "TOTAL: 5 objects, 1 bytes (1B)" ;;
"gcloud storage cat") give "${key#gs://b/}" ;;
"hdfs dfs -ls")
    [[ $key =~ ^[a-z]+://[^/]*/ ]] && root=${BASH_REMATCH[0]}
    for name in empty ${CLOSED:-}; do
        echo "drwxrwx---   - spark domain users          0 2001-03-01 12:00 ${root}logs/$name"
    done
    below "${key#"$root"}" "-rw-rw----+  3 spark domain users %10s 2096-03-01 12:00 $root%s"
    [[ -z ${CLOSED:-} ]] || refuse "$(printf 'ls: %s\n' \
        "Permission denied: user=ann, access=READ_EXECUTE, inode=\"/mounted/$CLOSED\":bob:users:drwx------" ${ALSO:+"$ALSO"})" ;;
"hdfs dfs -cat")
    [[ $key != *[^\\]"{"* ]] || refuse "a pattern"
    key=${key//\\/}
    give "${key#*://*/}" ;;
"databricks fs ls")
    [[ -d ${key#dbfs:/} ]] || refuse "Error: not a directory"
    [[ $key != */"${CLOSED:-?}" ]] || refuse "Error: Permission denied"
    find "${key#dbfs:/}" -mindepth 1 -maxdepth 1 -printf '["%f", "%y", %s]' |
        jq -s 'map({name: .[0], is_directory: (.[1] == "d"), size: .[2], last_modified: "2096-03-01T12:00:00.5Z"})' ;;
"databricks fs cat") give "${key#dbfs:/}" ;;
*) refuse "unknown command" ;;
esac
END
chmod +x "$scratch/bin/aws"
for client in gcloud hdfs databricks; do ln -s aws "$scratch/bin/$client"; done
printf '#!%s\nPATH=%q exec %q "$@"\n' "$BASH" "$scratch/bin" "$(realpath "$weir")" >"$scratch/weir"
chmod +x "$scratch/weir"
weir=$scratch/weir

table() {
    expect_status 0 explain "$@" --json
    jq -S 'del(.applications[].source)' "$scratch/out"
}
table "$store/logs" >"$scratch/wanted"
for root in s3://b gs://b hdfs://nn:8020 hdfs: hdfs:// viewfs://cluster abfss://logs@account.dfs.example dbfs:; do
    table "$root/logs" --since 2020-01-01 | cmp - "$scratch/wanted" || fail "$root: $(cat "$scratch/out" "$scratch/err")"
    expect_json '.findings[0].kind == "skew"' explain "$root/logs/skew.zstd"
done
table s3a://b/logs/ | cmp - "$scratch/wanted" || fail "s3a gives another table"
expect_json '.counts.tasks == 750' show s3://b/logs/eventlog_v2_local-1798179910242/
expect_json '.counts.applications == 4' explain s3://b
expect_json '[.applications[].source] == ["s3://b/logs/skew.zstd"]' explain s3://b/logs/sk --match '*'

expect_error 1 "s3://b/none: there is no such object" explain s3://b/none
expect_error 1 "for a pattern" explain 'gs://b/logs/*'
UNLISTED=1 expect_error 1 "s3://b/logs: aws failed: An error occurred (AccessDenied)" explain s3://b/logs
UNLISTED=1 expect_json '.findings[0].kind == "skew"' explain s3://b/logs/skew.zstd
CUT=skew.zstd expect_error 1 "skew.zstd: aws failed: connection reset" explain s3://b/logs/skew.zstd
CUT=skew.zstd expect_json '.counts.applications == 2 and .counts.failed == 1' explain s3://b/logs

# Another user's folder is named, and the rest is read. Any other failure may have hidden more.
mkdir "$store/logs/bob"
for root in hdfs://nn:8020 dbfs:; do
    CLOSED=bob expect_json '.counts.applications == 3 and .counts.failed == 1
        and any(.warnings[]; test("/logs/bob: .*Permission denied"))' explain $root/logs --since 2020-01-01
done
CLOSED=bob ALSO="Call From a to nn:8020 failed" expect_error 1 "to nn:8020 failed" explain hdfs://nn:8020/logs

# A followed log loses its suffix when its application ends.
zstd -qdc tests/fixtures/spark/iterative.zstd >"$scratch/ended"
head -n "$(($(wc -l <"$scratch/ended") * 3 / 4))" "$scratch/ended" >"$store/app.inprogress"
"$weir" explain --follow s3://b/app.inprogress --wait 1min --duration 1min --json | {
    read -r first && mv "$scratch/ended" "$store/app" && rm "$store/app.inprogress"
    echo "$first" && cat
} >"$scratch/followed" || fail "following ended with an error"
expect_json "(.windows | length) == $(wc -l <"$scratch/followed")" explain s3://b/app --window 1s

# Asked again, serve downloads only what changed: of a table, a rolling log and a single object.
rolling=(tests/fixtures/spark/eventlog_v2_*)
cp -r "${rolling[0]}" "$store/rolling"
ASKED=$scratch/asked start_server serve s3://b/logs/ s3://b/rolling s3://b/logs-old/idle.zstd --refresh 100ms
eventually serves sources '.sources | map(.state) == ["ended", "ended", "ended"]'
: >"$scratch/asked"
cp tests/fixtures/spark/driver.zstd "$scratch/new" && mv "$scratch/new" "$store/logs/skew.zstd"
eventually serves sources/0 'any(.fleet.applications[]; .id == "skew.zstd" and .cause.kind == "driver")'
has_listed_twice() { (($(grep -cx -e --prefix=rolling "$scratch/asked") > 1)); }
eventually has_listed_twice
[[ $(grep -v '^--prefix' "$scratch/asked" | sort -u) == logs/skew.zstd ]] || fail "$(sort -u "$scratch/asked")"
cp tests/fixtures/spark/gc.zstd "$scratch/new" && mv "$scratch/new" "$store/logs-old/idle.zstd"
eventually serves sources/2 '.explain.findings[0].kind == "gc"'
stop_server

rm "$scratch/bin/hdfs"
expect_error 1 "hdfs:///logs: reading this takes the program hdfs, which is not on the PATH" explain hdfs:///logs
