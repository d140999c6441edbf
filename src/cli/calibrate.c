#include "cli/terminal.h"

const Command calibrate_command = {.name = "calibrate", .summary = ""};
