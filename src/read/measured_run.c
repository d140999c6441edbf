#include "read/format.h"

const Format measured_run_format = {.name = "measured-run"};
