#include "cli/command.h"

static bool run(Invocation *invocation, weir_error *error) {
    if (!weir_options_set(invocation->options, "hosts-of-many", NULL, error))
        return false;
    weir_job *job = terminal_open_job(invocation->sources[0], invocation->options, error);
    PRINT_RESULT(job, job, written);
    weir_job_free(job);
    return written;
}

const Command show_command = {
    .name = "show",
    .operands = "SOURCE",
    .summary = "Show what weir reads in a source: its operators and how they connect",
    .examples = "  weir show app-20260301-0042.zstd\n"
                "  weir show load.hpl --dot | dot -Tsvg > load.svg\n"
                "  weir show load.ktr --flow > load.yaml\n"
                "  kubectl get nodes,pods -A -o json | weir show - > cluster.yaml\n",
    .run = run,
};
