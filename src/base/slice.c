#include "base/slice.h"

const char *slice_find(Slice slice, const char *needle) {
    size_t length = strlen(needle);
    while (slice.length >= length) {
        const char *first = memchr(slice.bytes, needle[0], slice.length - length + 1);
        if (!first || memcmp(first, needle, length) == 0)
            return first;
        slice = slice_after(slice, (size_t)(first - slice.bytes) + 1);
    }
    return NULL;
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

Slice slice_trim(Slice slice) {
    while (slice.length && is_space(slice.bytes[0]))
        slice = slice_after(slice, 1);
    while (slice.length && is_space(slice.bytes[slice.length - 1]))
        slice.length--;
    return slice;
}
