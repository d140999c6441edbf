#include "cli/terminal.h"

const Command explain_command = {.name = "explain", .summary = ""};
