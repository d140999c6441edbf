#include "read/format.h"

const Format spark_format = {.name = "spark"};
