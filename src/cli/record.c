#include "cli/command.h"
#include "cli/signals.h"

#include <string.h>

static bool run(Invocation *invocation, weir_error *error) {
    const char *path = invocation->output_path;
    if (!path)
        return wrong_usage(error, "record needs -o FILE, or -o - for standard output");
    stop_on_signal(invocation->options);
    return weir_record(invocation->sources[0], path, invocation->options, invocation->output,
                       strcmp(path, "-") == 0 ? NULL : stdout, error);
}

const Command record_command = {
    .name = "record",
    .operands = "URL",
    .summary = "Save a streaming job's metrics, to size it or try settings on later",
    .examples = "  weir record http://localhost:8081 --job orders --duration 24h -o orders.jsonl\n",
    .run = run,
};
