/* A command is one Command and one row in main.c. The library knows its flags. */
#pragma once

#include "cli/terminal.h"

/* A command line, parsed. --json, --dot, --flow, --csv and -o/--output are kept here; every other
 * flag goes to weir_options_set. */
typedef struct {
    const char **sources;
    size_t source_count;
    weir_options *options;
    weir_output output;
    const char *output_path;
    bool follows, has_price, has_cluster;
    bool misses_target; /* the command sets this, for the exit status 3 */
} Invocation;

typedef struct {
    const char *name;
    const char *operands; /* "SOURCE" takes exactly one; "[SOURCE...]" any number */
    const char *summary;
    const char *examples;
    bool (*run)(Invocation *invocation, weir_error *error);
} Command;

extern const Command show_command, explain_command, predict_command, size_command, serve_command,
    diff_command, calibrate_command, autoscale_command, record_command, history_command,
    report_command, model_collect_command, model_train_command, model_eval_command;

/* Parses the arguments after the command's name, and runs it or prints its help. Returns the exit
 * status. */
int command_run(const Command *command, int argc, char **argv);

/* Writes a weir_TYPE, which may be NULL after an error, and then its warnings. */
#define PRINT_RESULT(type, result, written)                                                        \
    bool written = (result) && weir_##type##_write(result, invocation->output, stdout, error);     \
    for (size_t i = 0; (written) && weir_##type##_warning(result, i); i++)                         \
    terminal_warn(weir_##type##_warning(result, i))
