/* What kind of place a SOURCE names. */
#pragma once

#include "base/slice.h"

/* True for a URL, and for a place in a bucket. */
bool location_is_remote(const char *location);
/* The path of file:/logs or file:///logs, as spark.eventLog.dir has it; any other as it is. */
const char *location_without_file_scheme(const char *location);
/* If the path goes on past a regular file, the length of that file's path; else 0. */
size_t location_file_on_the_way(const char *path);
/* The name that it will have once it is no longer being written. */
Slice location_when_finished(const char *location);
