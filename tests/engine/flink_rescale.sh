#!/usr/bin/env bash
# Word count on real Flink starts with one instance of each operator, and needs 5 and 8. weir must
# size it, record it, and rescale it in place. The operators wait rather than compute, and the bounds
# are wide, so that a busy machine does not fail the test.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
# shellcheck source=lab/flink/common.sh
source lab/flink/common.sh
trap 'lab_stop; rm -rf "$scratch"' EXIT

lab_certificate
flink_start 2.2.0 24 "${quick_settings[@]}"
job=$(submit words checkpoint=2)
sized='[.operators[].recommended] | .[0] == 1 and (.[1] | near(6; 1)) and (.[2] | near(9; 2))'

"$weir" record "$job" --interval 5s --duration 16s -o "$scratch/words.jsonl" --json >"$scratch/recorded" &
recorder=$!
expect_json "(.target_rate | near(100; 10)) and .target_basis == \"backlog\" and ($sized)" \
    size "$flink_url/#/job/running/${job##*/}/overview"
wait $recorder
keep_answer "$scratch/recorded" record --json
[[ $(jq '.snapshots + 1' "$scratch/recorded") -eq $(wc -l <"$scratch/words.jsonl") ]] || fail "record miscounts"
expect_json "$sized" size "$scratch/words.jsonl"
head -1 "$scratch/words.jsonl" | json_holds '.settings["jobmanager.scheduler"] | ascii_downcase == "adaptive"' ||
    fail "the recording lacks the scheduler"

order fault fault=error share=0.2
SSL_CERT_FILE=$lab_folder/certificate.pem expect_json '.operators | length == 3' show "$secure_url"

echo "t0ken" >"$scratch/token"
order fault "authorization=Bearer t0ken"
secure=("$secure_url" --ca-file "$lab_folder/certificate.pem")
expect_error 1 "401" show "${secure[@]}"
expect_error 1 "certificate" show "$secure_url" --token-file "$scratch/token"
expect_status 2 autoscale "$job" --exclude splt --history "$scratch/history" --duration 30s
grep -q 'name contains "splt"' "$scratch/err" || fail "a wrong name: $(cat "$scratch/err")"

expect_status 0 autoscale "${secure[@]}" --token-file "$scratch/token" --apply --steps 1 --duration 5min \
    --interval 6s --warm-up 0 --activation 1 --history "$scratch/history"
expect_absent t0ken "$scratch"/{out,err,history}
expect_json "(.entries[] | select(.action == \"rescale\") | $sized) and .entries[-1].action == \"rescaled\"" \
    history "$scratch/history"
wait_for 120 holds words '.steps == 1 and .keeps_up' || fail "it does not keep up: $(truth words)"
echo "rescaled: $(truth words | jq -r .path)"

cancel "$job"
wait_for 120 job_is "${job##*/}" CANCELED
# Flink may give its old answer for a few seconds more.
says_it_has_ended() { [[ $("$weir" show "$flink_url" 2>&1) == *"the job has ended"* ]]; }
wait_for 60 says_it_has_ended || fail "no word that the job has ended"
