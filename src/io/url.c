#include "io/url.h"

#include "io/libcurl.h"

#include <strings.h>

/* A result of libcurl's that is absent gives "". */
static const char *adopt(Arena *arena, char *text) {
    const char *copy = arena_copy(arena, slice_of(text ? text : ""));
    libcurl.free(text);
    return copy;
}

static const char *part_of(Arena *arena, CURLU *parsed, CURLUPart part, unsigned flags) {
    char *text = NULL;
    arena->exhausted |= libcurl.url_get(parsed, part, &text, flags) == CURLUE_OUT_OF_MEMORY;
    return adopt(arena, text);
}

static CURLU *parse(Arena *arena, const char *text, unsigned flags) {
    if (!libcurl_load(&(Error){0}))
        return NULL;
    CURLU *parsed = libcurl.url();
    CURLUcode result =
        parsed ? libcurl.url_set(parsed, CURLUPART_URL, text, flags) : CURLUE_OUT_OF_MEMORY;
    if (result == CURLUE_OK)
        return parsed;
    arena->exhausted |= result == CURLUE_OUT_OF_MEMORY;
    libcurl.url_cleanup(parsed);
    return NULL;
}

static const char *take_part(Arena *arena, CURLU *parsed, CURLUPart part) {
    const char *text = part_of(arena, parsed, part, 0);
    libcurl.url_set(parsed, part, NULL, 0);
    return text;
}

Url url_parse(Arena *arena, const char *text) {
    CURLU *parsed = parse(arena, text, CURLU_ALLOW_SPACE | CURLU_PATH_AS_IS);
    if (!parsed)
        return (Url){text, "", "", ""};
    Url url = {.path = take_part(arena, parsed, CURLUPART_PATH),
               .query = take_part(arena, parsed, CURLUPART_QUERY),
               .fragment = take_part(arena, parsed, CURLUPART_FRAGMENT)};
    Slice origin = slice_of(part_of(arena, parsed, CURLUPART_URL, 0));
    slice_take_end(&origin, "/");
    url.origin = arena_copy(arena, origin);
    libcurl.url_cleanup(parsed);
    return url;
}

bool http_is_url(const char *location) {
    return strncasecmp(location, "http://", 7) == 0 || strncasecmp(location, "https://", 8) == 0;
}

bool url_same_server(const char *url, const char *other) {
    static const CURLUPart parts[] = {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT};
    if (!libcurl_load(&(Error){0}))
        return false;
    Arena scratch = {0};
    CURLU *first = parse(&scratch, url, 0), *second = parse(&scratch, other, 0);
    bool is_same = first && second;
    for (size_t i = 0; is_same && i < COUNT_OF(parts); i++) {
        const char *part = part_of(&scratch, first, parts[i], CURLU_DEFAULT_PORT);
        is_same =
            *part && strcasecmp(part, part_of(&scratch, second, parts[i], CURLU_DEFAULT_PORT)) == 0;
    }
    libcurl.url_cleanup(first);
    libcurl.url_cleanup(second);
    arena_free(&scratch);
    return is_same;
}

const char *url_server(Arena *arena, const char *url) {
    return url_public(arena, url_parse(arena, url).origin);
}

/* Not by the parser: a password must also be kept out of the message about a URL that it refuses.
 */
const char *url_public(Arena *arena, const char *url) {
    const char *scheme_end = strstr(url, "://");
    const char *host = scheme_end ? scheme_end + 3 : url;
    int scheme_length = (int)(host - url);
    size_t authority_length = strcspn(host, "/?#");
    const char *colon = host[0] == '[' ? NULL : memchr(host, ':', authority_length);
    bool has_port = colon && colon + 1 + strspn(colon + 1, "0123456789") == host + authority_length;
    /* A ":" that starts no port, with no "@" in sight, starts a password that holds a "/" or "?".
     */
    bool runs_on = colon && !has_port && !memchr(host, '@', authority_length);
    const char *end = host + (runs_on ? strlen(host) : authority_length);
    for (const char *at = host; at < end; at++)
        if (*at == '@')
            host = at + 1;
    return arena_printf(arena, "%.*s%.*s", scheme_length, url, (int)strcspn(host, "?#"), host);
}

const char *url_escaped(Arena *arena, const char *name) {
    if (!libcurl_load(&(Error){0}))
        return ""; /* the request will fail, and say why */
    char *text = libcurl.easy_escape(NULL, name, 0);
    arena->exhausted |= !text;
    return adopt(arena, text);
}

const char *url_unescaped(Arena *arena, Slice part) {
    char *text = libcurl.easy_unescape(NULL, arena_copy(arena, part), 0, NULL);
    arena->exhausted |= !text;
    return adopt(arena, text);
}

const char *url_argument(Arena *arena, Url url, const char *name) {
    for (Slice rest = slice_of(url.query); rest.length;) {
        Slice value = slice_take_until(&rest, "&");
        if (slice_is(slice_take_until(&value, "="), name) && value.length)
            return url_unescaped(arena, value);
    }
    return NULL;
}
