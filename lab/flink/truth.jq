# Questions to a job's own log (Truth.java): an array with an entry for each second.

def backlog: .arrived - .taken;

# The entries at which a parallelism began that then held for three seconds, the first included.
# While a job restarts, some operators have their new parallelism before others.
def stages:
    . as $log
    | [range(length - 2) | select($log[.].parallelism | length > 0)
        | select($log[.].parallelism == $log[. + 2].parallelism) | $log[.]]
    | (last.parallelism | length) as $operators
    | reduce (.[] | select(.parallelism | length == $operators)) as $entry ([];
        if length > 0 and last.parallelism == $entry.parallelism then . else . + [$entry] end);

def steps: stages | length - 1;

def since($time_s): map(select(.time_s >= $time_s));

def last_seconds($seconds): since(last.time_s - $seconds);

# Records taken for each that arrived.
def pace: (last.taken - first.taken) / (last.arrived - first.arrived);

def keeps_up: last_seconds(8) | pace >= 0.97;

def caught_up: last | backlog <= 2 * .rate;

# A job's operators share slots, so it takes as many as its widest.
def slot_seconds: map([.parallelism[]] | max // 0) | add;

# For each stage, its entries but for the first seconds, in which the job restarts.
def settled_stages:
    . as $log
    | stages as $stages
    | [range($stages | length) as $at
        | $log | since($stages[$at].time_s + 3)
        | map(select(.time_s < ($stages[$at + 1].time_s // infinite) - 3))];

# When the first stage began from which on the job took records as fast as they came; else null.
def time_to_rate_s:
    stages as $stages
    | (settled_stages | map(length > 3 and pace < 0.95) | rindex(true) // -1) as $last_slow
    | if $last_slow < 0 then 0 else $stages[$last_slow + 1].time_s end;

# Whether an operator was ever outside the range between its first and its last parallelism.
def strays:
    stages | map(.parallelism) as $all
    | any($all[] | to_entries[]; .key as $name
        | [$all[0][$name], $all[-1][$name]] as $ends | .value < ($ends | min) or .value > ($ends | max));

def path_text: stages | map([.parallelism[] | tostring] | join("/")) | join(" > ");
