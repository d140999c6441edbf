# From two answers to /jobs/ID, the body of a request to rescale, or nothing.

def rates:
    . as [$before, $after]
    | [range($after.vertices | length) as $at
        | $after.vertices[$at] as $vertex
        | def grew($key): $vertex.metrics[$key] - $before.vertices[$at].metrics[$key];
        ([grew("accumulated-busy-time", "accumulated-idle-time", "accumulated-backpressured-time")]
            | add) as $ms
        | $vertex + {
            inputs: [$after.plan.nodes[] | select(.id == $vertex.id) | .inputs[]?.id],
            in: grew("read-records"), out: grew("write-records"),
            busy_s: (grew("accumulated-busy-time") / 1000),
            busy: (grew("accumulated-busy-time") / $ms),
            blocked: (grew("accumulated-backpressured-time") / $ms), to: $vertex.parallelism}];

# As published: it is told the sources' rates, and acts if an operator grows, or shrinks by two.
def ds2:
    ($rates | split(" ") | map(split("=") | {key: "Source: \(.[0])", value: (.[1] | tonumber)})
        | from_entries) as $stated
    | reduce .[] as $vertex ([];
        . as $done
        | ([$done[] | select(.id | IN($vertex.inputs[])).emits] | add) as $load
        | . + [$vertex + if $load == null then {emits: $stated[$vertex.name]} else {
            emits: ($load * $vertex.out / $vertex.in),
            to: ([$load * $vertex.busy_s / $vertex.in / 0.7 | ceil, 1] | max)} end])
    | select(any(.to > .parallelism or .to <= .parallelism - 2));

# After Dhalion: one operator a step. Under back-pressure the last saturated one grows by the part of
# the time that the sources are blocked; else the idlest loses a quarter, if it is below the band.
def threshold:
    (map(select(.inputs == []).blocked) | max) as $blocked
    | map(select(.inputs != [])) as $operators
    | ($operators | map(select(.busy > 0.9)) | last) as $saturated
    | ($operators | map(select(.parallelism > 1)) | min_by(.busy)) as $idlest
    | if $saturated and $blocked > 0.05 then
        map(if .id == $saturated.id then .to = (.parallelism * (1 + $blocked) | ceil) else . end)
    elif $idlest and $idlest.busy < 0.455 then
        map(if .id == $idlest.id then .to = (.parallelism * 0.75 | floor) else . end)
    else empty end;

rates
| if $policy == "ds2" then ds2 else threshold end
| map({key: .id, value: {parallelism: {lowerBound: 1, upperBound: .to}}})
| from_entries
