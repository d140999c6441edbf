#!/usr/bin/env bash
# An archive is read as the folder that it was made of.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
export LC_ALL=C
fixtures=$PWD/tests/fixtures/spark
logs=$scratch/Größe
mkdir -p "$logs/eventlog_v2_app"
cp "$fixtures"/{skew,idle}.zstd "$logs"
zip -qj "$logs/download.zip" "$fixtures/gc.zstd"
head -n 10 "$fixtures/minimal" >"$logs/eventlog_v2_app/events_1_app"
tail -n +11 "$fixtures/minimal" >"$logs/eventlog_v2_app/events_2_app"
echo notes >"$logs/README"
(cd "$scratch" && LC_ALL=C.UTF-8 zip -qr logs.zip Größe)
LC_ALL=C.UTF-8 tar --format=pax -czf "$scratch/logs.tgz" -C "$scratch" Größe

rows='[.applications[] | [(.id | sub("Größe/"; "")), .duration_s, .cause.kind]]'
expect_json '.applications | length == 4' explain "$logs"
wanted=$(jq -c "$rows" "$scratch/out")
for archive in logs.zip logs.tgz; do
    expect_json "$rows == $wanted" explain "$scratch/$archive" --threads 3
done
expect_json "$rows == $wanted" explain - <"$scratch/logs.zip"

for inside in skew.zstd download.zip eventlog_v2_app/; do
    expect_status 0 show "$logs/$inside" --json
    expect_json ".counts == $(jq .counts "$scratch/out")" show "$scratch/logs.zip/Größe/$inside"
done
expect_json '[.reports[] | values] | length == 4' report "$scratch/logs.zip"
expect_error 1 "logs.zip/Größe/skew: No such file" show "$scratch/logs.zip/Größe/skew"
expect_error 1 "README/more: Not a directory" show "$logs/README/more"
expect_error 1 "holds the logs of several jobs" predict "$scratch/logs.zip"

# Of two entries with one name, tar itself keeps the later.
for name in old new; do
    echo "operators: [{name: $name}]" >"$scratch/flow.yaml"
    tar -rf "$scratch/updated.tar" -C "$scratch" flow.yaml
done
expect_json '[.operators[].name] == ["new"]' show "$scratch/updated.tar"

tar -cf "$scratch/logs.tar" -C "$fixtures" minimal
head -c 30000 "$scratch/logs.tar" >"$scratch/cut.tar"
expect_error 1 "cut.tar: the archive cannot be read (Truncated" show "$scratch/cut.tar"

# Wherever an archive is cut, it gives an error or all that it held.
cp "$fixtures/minimal.zstd" "$scratch/a" && cp "$fixtures/gc.zstd" "$scratch/b"
tar -cf "$scratch/two.tar" -C "$scratch" a b
tar --format=pax -cf "$scratch/two.pax" -C "$scratch" a b
zip -qj0 "$scratch/two.zip" "$scratch"/{a,b}
gives_all_or_an_error() {
    "$weir" explain "$scratch/cut" --price 1 --json >"$scratch/out" 2>"$scratch/err" || return "$(($? != 1))"
    json_holds '.applications | length == 2' "$scratch/out"
}
for archive in "$scratch"/two.{tar,pax,zip}; do
    ends=("$(grep -obaP 'PK\x03\x04' "$archive" | tail -n 1 | cut -d : -f 1 || true)")
    mapfile -t -O 1 ends < <(seq 512 512 "$(($(wc -c <"$scratch/a") + 4096))")
    for end in "${ends[@]}"; do
        head -c "${end:-700}" "$archive" >"$scratch/cut"
        gives_all_or_an_error || fail "$archive, cut at $end, gives a part in silence"
    done
done
between_entries=$((512 + ($(wc -c <"$scratch/a") + 511) / 512 * 512))
head -c $between_entries "$scratch/two.tar" | gzip >"$scratch/cut.tgz"
expect_error 1 "cut.tgz: the archive is cut short" explain "$scratch/cut.tgz"
expect_error 1 "the archive is cut short" explain - < <(gzip <"$scratch/two.tar" | head -c 5000)
zip -qj "$scratch/a.zip" "$scratch/a"
zip -qj0 "$scratch/nested.zip" "$scratch"/{a.zip,b}
expect_error 1 "the archive is cut short" explain - < <(head -c -1000 "$scratch/nested.zip")
zip -qj -fz "$scratch/zip64.zip" "$scratch"/{a,b}
expect_json '.applications | length == 2' explain "$scratch/zip64.zip"
{ tar -cf - -C "$scratch" a && tar -cf - -C "$scratch" b && seq 1000; } >"$scratch/joined.tar"
expect_json '.applications | length == 2' explain "$scratch/joined.tar"

zip -qj -P secret "$scratch/locked.zip" "$fixtures/minimal"
expect_error 1 "locked.zip/minimal: the archive cannot be read (Passphrase" show "$scratch/locked.zip"

# Many entries, written as a stream (sizes after the data), in another order than weir reads them.
python3 - "$fixtures/minimal" "$scratch/many.tar" >"$scratch/many.zip" <<'PYTHON'
import io, sys, tarfile, zipfile
log = open(sys.argv[1], "rb").read()
class Pipe:
    write, flush = sys.stdout.buffer.write, sys.stdout.buffer.flush
with zipfile.ZipFile(Pipe, "w") as packed, tarfile.open(sys.argv[2], "w") as tar:
    for at in range(3000, 0, -1):
        data = b"no PK\3\4" if at % 100 else log.replace(b'"App Name":"', b'"App Name":"%d ' % at)
        member = tarfile.TarInfo("long" * (at % 70) + str(at))
        member.size = len(data)
        tar.addfile(member, io.BytesIO(data))
        packed.writestr(member.name, data, 12 if at == 500 else at % 3 // 2 * 8)
PYTHON
for archive in "$scratch"/many.{tar,zip}; do
    expect_json '.counts == {applications: 30, failed: 0, filtered: 0, other_files: 2970} and
        all(.applications[]; (.id | sub("(long)*"; "")) == (.name | split(" ")[0]))' explain "$archive"
done
