#include "read/format.h"

const Format etl_log_format = {.name = "etl-log"};
