#include "cli/command.h"

static bool run(Invocation *invocation, weir_error *error) {
    if (!weir_options_set(invocation->options, "latest", NULL, error))
        return false;
    weir_job *job = terminal_open_job(invocation->sources[0], invocation->options, error);
    weir_sizing *sizing = job ? weir_size(job, invocation->options, error) : NULL;
    PRINT_RESULT(sizing, sizing, written);
    invocation->misses_target = !weir_sizing_meets_target(sizing);
    weir_sizing_free(sizing);
    weir_job_free(job);
    return written;
}

const Command size_command = {
    .name = "size",
    .operands = "SOURCE",
    .summary =
        "Find the fewest cores that meet a deadline, or the parallelism that sustains a rate",
    .examples =
        "  weir size app-20260301-0042.zstd\n"
        "  weir size app-20260301-0042.zstd --deadline 20min\n"
        "  weir size examples/flows/orders.yaml --deadline 2min\n"
        "  weir size examples/flows/fraud.yaml --rate 8k/s --cores 2 --latency 500ms\n"
        "  weir size http://localhost:8081 --job orders --rate 250k/s\n"
        "  weir size http://prometheus:9090 --job orders --from -7d --percentile 99 --patch\n"
        "  weir size logs/ --cluster cluster.yaml --slowdown 20% --survive host\n",
    .run = run,
};
