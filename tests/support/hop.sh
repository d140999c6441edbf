# shellcheck shell=bash
# Writes small files of Hop, and runs of them, into $scratch. On top of caveats.sh.
# shellcheck source=tests/support/caveats.sh
source tests/support/caveats.sh

# write_pipeline NAME "STEP TYPE [XML]"...: a chain.
write_pipeline() {
    local step name type settings previous='' hops='' steps=''
    for step in "${@:2}"; do
        read -r name type settings <<<"$step"
        steps+="<transform><name>$name</name><type>$type</type><copies>1</copies>$settings</transform>"
        hops+=${previous:+<hop><from>$previous</from><to>$name</to><enabled>Y</enabled></hop>}
        previous=$name
    done
    echo "<pipeline><info><name>${1##*/}</name></info><order>$hops</order>$steps</pipeline>" >"$scratch/$1.hpl"
}

# write_workflow NAME "ACTION TYPE [XML]"... -- "FROM TO [N]"...: a hop with N is taken on failure.
write_workflow() {
    local file=$scratch/$1.hwf xml="<workflow><name>${1##*/}</name><actions>" first second third
    for (( ; $# > 1; )); do
        shift
        [[ $1 != -- ]] || break
        read -r first second third <<<"$1"
        xml+="<action><name>$first</name><type>$second</type>$third</action>"
    done
    xml+="</actions><hops>"
    while shift && (($#)); do
        read -r first second third <<<"$1"
        xml+="<hop><from>$first</from><to>$second</to><enabled>Y</enabled><evaluation>${third:-Y}</evaluation></hop>"
    done
    echo "$xml</hops></workflow>" >"$file"
}

# flow_run NAME CORES SECONDS "STEP CPU_S WAIT_S READ WRITTEN"...: prints one run.
flow_run() {
    printf '%s\n' "${@:4}" | jq -Rn --arg flow "$1" --argjson cores "$2" --argjson elapsed_s "$3" '
        {$flow, $cores, $elapsed_s, steps: [inputs | split(" ") | .[1:] |= map(tonumber)
            | {name: .[0], cpu_s: .[1], wait_s: .[2], read: .[3], written: .[4]}]}'
}

# workflow_run NAME ID SECONDS "ACTION SECONDS"...: prints one run on 4 cores.
workflow_run() {
    printf '%s\n' "${@:4}" | jq -Rn --arg flow "$1" --argjson id "$2" --argjson elapsed_s "$3" '
        {$flow, $id, cores: 4, $elapsed_s, actions: [inputs | split(" ") | {name: .[0], elapsed_s: (.[1] | tonumber)}]}'
}

# called_by ID ACTION: marks the run on standard input.
called_by() { jq --argjson caller "$1" --arg action "$2" '. + {$caller, $action}'; }

# save_runs: puts the runs on standard input into $runs.
runs=$scratch/runs.json
save_runs() { jq -s '{format: "weir-measured-runs", version: 1, runs: .}' >"$runs"; }
