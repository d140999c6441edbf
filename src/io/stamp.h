/* A stamp changes whenever the files that it is of do, so what has the same need not be read again.
 */
#pragma once

#include "io/source.h"

enum {
    NO_STAMP = 0 /* only reading them tells */
};

/* Of these parts of a folder. */
uint64_t stamp_of_parts(const Source *folder, const uint32_t *parts, size_t count);
/* Of a regular file, or of all that a folder or a bucket lists. Anything else has none. */
uint64_t stamp_of_location(const char *location);
