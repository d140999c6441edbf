#include "read/format.h"

const Format kettle_format = {.name = "kettle"};
