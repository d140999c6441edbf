#include "read/format.h"

const Format hop_format = {.name = "hop"};
