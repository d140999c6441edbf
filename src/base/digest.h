/* Tells data apart in 64 bits. It is the same in every run, and no defence against forgery. */
#pragma once

#include "base/arena.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

/* Each adds to a digest, which starts as 0. */
static inline uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t length) {
    return XXH3_64bits_withSeed(bytes, length, digest);
}

/* NULL differs from every text. */
static inline uint64_t digest_text(uint64_t digest, const char *text) {
    return digest_bytes(digest, text ? text : "", text ? strlen(text) + 1 : 0);
}

static inline uint64_t digest_number(uint64_t digest, double number) {
    return digest_bytes(digest, &number, sizeof number);
}

typedef struct {
    char text[17];
} DigestText;

static inline DigestText digest_in_hex(uint64_t digest) {
    DigestText out;
    snprintf(out.text, sizeof out.text, "%016" PRIx64, digest);
    return out;
}
