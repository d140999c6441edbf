#include "cli/command.h"
#include "cli/signals.h"

static bool run(Invocation *invocation, weir_error *error) {
    stop_on_signal(invocation->options);
    return weir_autoscale(invocation->sources[0], invocation->options, invocation->output, stdout,
                          error);
}

const Command autoscale_command = {
    .name = "autoscale",
    .operands = "SOURCE",
    .summary = "Keep a streaming job at the right size, or try settings on a recording",
    .examples = "  weir autoscale http://localhost:8081\n"
                "  weir autoscale http://localhost:8081 --job orders --apply --max 32\n"
                "  weir autoscale tcp://localhost:7700 --apply --interval 5s\n"
                "  weir autoscale orders.jsonl --utilization 0.8 --scale-down-delay 30min\n"
                "  weir autoscale http://prometheus:9090 --job orders --from -2d\n",
    .run = run,
};
