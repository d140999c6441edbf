#include "base/error.h"
#include "cli/stream.h"
#include "cli/terminal.h"
#include "weir/autoscale.h"

static int run(const Invocation *invocation) {
    weir_error error;
    bool recorded = invocation->output_path
                        ? weir_record(invocation->sources[0], invocation->output_path,
                                      invocation->options, stop_on_signal(), &error)
                        : error_usage(&error, "record needs -o FILE, or -o - for standard output");
    return recorded ? WEIR_OK : terminal_fail(&error);
}

static const Flag flags[] = {
    {"output", "FILE", "where to write the recording"},
    {"duration", "TIME", "stop after this time, rather than at Ctrl-C or the job's end"},
    {"interval", "TIME", "sample often enough for windows of this length (default: 30s)"},
    FLINK_FLAGS,
    {0},
};

const Command record_command = {
    .name = "record",
    .operands = "SOURCE",
    .summary = "Save a running Flink job's metrics, to size it or try settings on later",
    .flags = flags,
    .examples = "  weir record http://localhost:8081 --job orders --duration 24h -o orders.jsonl\n",
    .run = run,
};
