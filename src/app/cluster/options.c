#include "app/option_values.h"

#include "base/limits.h"
#include "base/units.h"

#include <math.h>

static bool option_host_count(Arena *arena, Slice value, void *target, Error *error) {
    const char *equals = strrchr(value.bytes, '=');
    NamedNumber count = {equals ? arena_copy(arena, slice_between(value.bytes, equals)) : NULL, 0};
    if (!units_parse_count(equals ? slice_of(equals + 1) : value, &count.value, error))
        return false;
    if (count.value != floor(count.value) || count.value > LIMIT_HOSTS)
        return error_set(error, "\"%s\" is no whole number of hosts up to %d", value.bytes,
                         LIMIT_HOSTS);
    return ARRAY_PUSH(arena, *(NamedNumbers *)target, count) || error_no_memory(error);
}

static bool option_link(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    slice_take_end(&value, "/s");
    return units_parse_bytes(value, target, error) &&
           (*(double *)target >= 1e4 ||
            error_set(error, "give the rate with its unit, as in 10Gbit"));
}

static bool option_load(Arena *arena, Slice value, void *target, Error *error) {
    return option_positive(arena, value, target, error) &&
           (*(double *)target <= 100 || error_set(error, "must be at most 100"));
}

#define FOR_SHARED (FOR_WHAT_IF | FOR_SERVE)

/* clang-format off */
const OptionGroup cluster_options = {"A cluster", (const Option[]){
    {"cluster", "FILE", FOR_SHARED | FOR_EXPLAIN,
     "the hosts that the logs, and any further SOURCEs, share", option_input, AT(cluster.path),
     SIZE_RUN | EXPLAIN_SHARED | ON_SHARED},
    {"with", "SOURCE", 0, "one more source that runs on the cluster; repeatable", option_inputs,
     AT(cluster.sources), EXPLAIN_SHARED | ON_SHARED},
    {"recorded-on", "FILE", FOR_SHARED, "the hosts that the logs ran on, if they were others",
     option_input, AT(cluster.recorded_path), SIZE_RUN | ON_SHARED},
    {"hosts", "[TYPE=]N", FOR_SHARED & ~FOR_SIZE, "what if there were N hosts, or N of a type; repeatable",
     option_host_count, AT(cluster.counts), PREDICT_SHARED},
    {"link", "RATE", FOR_SHARED, "what if each host's link had this rate, such as 10Gbit",
     option_link, AT(cluster.link_bytes_per_s), ON_SHARED},
    {"lose", "NAME[@TIME]", FOR_SHARED, "what if this host or rack were lost; repeatable",
     option_texts, AT(cluster.losses), ON_SHARED},
    {"load", "X", FOR_SHARED, "what if there were X times the applications and the rates",
     option_load, AT(cluster.load), ON_SHARED},
    {"add", "SOURCE[@TIME]", FOR_SHARED,
     "one more job, by default at the quietest time; repeatable", option_inputs,
     AT(cluster.additions), ON_SHARED},
    {"scheduler", "NAME", FOR_SHARED, "what if the scheduler were fifo, fair or capacity",
     option_text, AT(cluster.scheduler), ON_SHARED},
    {"slowdown", "LIMIT", FOR_SIZE,
     "what an application with no deadline may lose (default: 10%)", option_allowance,
     AT(cluster.slowdown), SIZE_SHARED},
    {"survive", "host|rack", FOR_SIZE, "keep the targets with any one host, or rack, lost",
     option_text, AT(cluster.survival), SIZE_SHARED},
    {"as-cluster", NULL, FOR_SHOW, "print the hosts of a log as a cluster file", option_switch,
     AT(cluster.shows_hosts), 0},
    {"hosts-of-many", NULL, 0, "the same, but only for a folder of several logs", option_switch,
     AT(cluster.shows_hosts_of_many), 0},
    {0}}};
/* clang-format on */
