#include "base/secrets.h"

#include "base/secret_scan.h"

#include <ctype.h>
#include <stdlib.h>

/* -1 unless the text starts with two hexadecimal digits. */
static int hex_byte(const char *text) {
    if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
        return -1;
    return (int)strtol((char[]){text[0], text[1], '\0'}, NULL, 16);
}

/* Takes a character off the text, without the escapes of URLs, JSON and XML, however many layers of
 * them there are. */
static char take_unescaped(const char **text) {
    static const char *const entities[][2] = {
        {"&quot;", "\""}, {"&apos;", "'"}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}};
    const char *at = (*text)++, *next = at + 1;
    while (*at == '%' && hex_byte(next) == '%' && hex_byte(next + 2) > 0)
        next += 2;
    while (*at == '\\' && *next == '\\')
        *text = ++next;
    next += *at == '\\' && strncmp(next, "u00", 3) == 0 ? 3 : 0;
    if ((*at == '%' || (*at == '\\' && next[-1] == '0')) && hex_byte(next) > 0) {
        *text = next + 2;
        return (char)hex_byte(next);
    }
    if (*at == '\\' && **text && strchr("\"'/:=nt", **text)) {
        char escaped = *(*text)++;
        return (char)(isalpha((unsigned char)escaped) ? ' ' : escaped);
    }
    for (size_t i = 0; *at == '&' && i < COUNT_OF(entities); i++) {
        if (starts(at, entities[i][0])) {
            *text = at + strlen(entities[i][0]);
            return *entities[i][1];
        }
    }
    return *at;
}

static int compare_starts(const void *first, const void *second) {
    return COMPARE(((const Slice *)first)->bytes, ((const Slice *)second)->bytes);
}

/* The secrets are parts of the text, and may overlap. */
static const char *replace(Arena *scratch, const char *text, Secrets secrets) {
    char *masked = secrets.count ? ARENA_NEW(scratch, char, strlen(text) + 1) : NULL, *end = masked;
    if (!masked)
        return text;
    qsort(secrets.items, secrets.count, sizeof *secrets.items, compare_starts);
    for (size_t i = 0; i < secrets.count; i++) {
        Slice secret = secrets.items[i];
        if (!i || secret.bytes > text) {
            memcpy(end, text, (size_t)(secret.bytes - text));
            end += secret.bytes - text;
            *end++ = '*';
        }
        text = MAX(text, secret.bytes + secret.length);
    }
    memcpy(end, text, strlen(text) + 1);
    return masked;
}

static const char *mask_escaped(Arena *scratch, const char *text) {
    char *plain = ARENA_NEW(scratch, char, strlen(text) + 1);
    if (!plain)
        return text;
    size_t length = 0;
    for (const char *at = text; *at;)
        plain[length++] = take_unescaped(&at);
    Secrets secrets = secrets_find(scratch, plain);
    const char **origins = secrets.count ? ARENA_NEW(scratch, const char *, length + 1) : NULL;
    if (!origins)
        return text;
    origins[0] = text;
    for (size_t i = 1; i <= length; i++) {
        origins[i] = origins[i - 1];
        take_unescaped(&origins[i]);
    }
    for (Slice *secret = secrets.items; secret < secrets.items + secrets.count; secret++) {
        const char *const *origin = origins + (secret->bytes - plain);
        *secret = (Slice){*origin, (size_t)(origin[secret->length] - *origin)};
    }
    return replace(scratch, text, secrets);
}

const char *secrets_masked_if_any(Arena *arena, const char *text) {
    Arena scratch = {0};
    /* An escape may also be part of a secret, so the text is read both ways. */
    const char *masked = strpbrk(text, "%\\&") ? mask_escaped(&scratch, text) : text;
    masked = replace(&scratch, masked, secrets_find(&scratch, masked));
    arena->exhausted |= scratch.exhausted;
    masked = scratch.exhausted           ? ""
             : strcmp(masked, text) == 0 ? text
                                         : arena_copy(arena, slice_of(masked));
    arena_free(&scratch);
    return masked;
}

void secrets_blur_numbers(char *text, size_t length) {
    for (size_t at = 0; at < length; at++) {
        size_t start = at;
        while (at < length && is_digit(text[at]))
            at++;
        /* A digit matters in an escape, and in names such as ya29 and 7z. */
        if (at - start > 1 && !(start && (is_letter(text[start - 1]) || text[start - 1] == '%')))
            memset(text + start, '1', at - start);
    }
}

const char *secrets_masked(Arena *arena, Slice text) {
    return secrets_masked_if_any(arena, arena_copy(arena, text));
}
