/* Inside the library an Error is never NULL. Each function here returns false, so that a caller
 * can `return error_set(...)`. */
#pragma once

#include "base/common.h"
#include "weir/weir.h"

typedef weir_error Error;

/* Say "file:place: cause". Control characters in the message are spelled out. */
PRINTF_LIKE(2, 3) bool error_set(Error *error, const char *format, ...);
PRINTF_LIKE(2, 3) bool error_usage(Error *error, const char *format, ...);
/* Puts "prefix: " before the message that is there. */
PRINTF_LIKE(2, 3) bool error_prefix(Error *error, const char *format, ...);
/* "subject: No such file or directory" */
bool error_system(Error *error, const char *subject, int errno_value);

static inline bool error_no_memory(Error *error) {
    error_set(error, "out of memory");
    return false;
}
