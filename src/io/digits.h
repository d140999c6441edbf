/* ASCII digits, whatever the locale. */
#pragma once

#include "base/slice.h"

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

/* How many the text starts with. */
static inline size_t count_digits(Slice text) {
    size_t count = 0;
    while (count < text.length && is_digit(text.bytes[count]))
        count++;
    return count;
}
