#include "read/format.h"

const Format etl_status_format = {.name = "etl-status"};
