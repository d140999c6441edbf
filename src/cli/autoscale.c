#include "weir/autoscale.h"
#include "cli/stream.h"
#include "cli/terminal.h"

static int run(const Invocation *invocation) {
    weir_error error;
    return weir_autoscale(invocation->sources[0], invocation->options, invocation->output, stdout,
                          stop_on_signal(), &error)
               ? WEIR_OK
               : terminal_fail(&error);
}

static const Flag flags[] = {
    {"apply", NULL, "rescale the job; without this, only advise"},
    {"exec", "COMMAND", "rescale by this command, which reads the decision as JSON"},
    {"interval", "TIME", "decide on windows of this length (default: 30s)"},
    {"warm-up", "TIME", "ignore this much after each restart (default: 30s)"},
    {"activation", "N", "act when N windows in a row ask for it (default: 2)"},
    {"utilization-min", "X", "shrink below this (default: 0.65 of --utilization)"},
    {"utilization-max", "X", "grow above this (default: 0.9 at --utilization 0.7)"},
    {"scale-down-delay", "TIME", "shrink only when it has been right for so long (default: 10min)"},
    {"scale-down-limit", "X", "take away at most this part of the instances in a step"},
    {"lag-threshold", "TIME", "never shrink while a source is further behind (default: 30s)"},
    {"restart-time", "TIME", "plan for the backlog of a restart this long (default: 1min)"},
    {"target-ratio", "X", "grow everything if the target is still X times the throughput"},
    {"quiet", "PERIOD", "never rescale in this period, such as 'Mon-Fri 09:00-17:00'; repeatable"},
    GOAL_FLAGS,
    {"allow-state-loss", NULL, "rescale a job that has no checkpoint"},
    {"allow-other-autoscaler", NULL, "rescale a job that Flink's own autoscaler controls"},
    {"history", "FILE", "keep the history here (default: ~/.local/state/weir/history.db)"},
    {"history-size", "SIZE", "and keep it below this size (default: 64MB)"},
    {"duration", "TIME", "stop after this time"},
    {"steps", "N", "stop after N rescales"},
    FLINK_FLAGS,
    DS2_FLAGS,
    {0},
};

const Command autoscale_command = {
    .name = "autoscale",
    .operands = "SOURCE",
    .summary = "Keep a Flink job at the right size, or try settings on a recording",
    .flags = flags,
    .examples = "  weir autoscale http://localhost:8081\n"
                "  weir autoscale http://localhost:8081 --job orders --apply --max 32\n"
                "  weir autoscale orders.jsonl --utilization 0.8 --scale-down-delay 30min\n",
    .run = run,
};
