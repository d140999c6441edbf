/* URLs, through libcurl's parser. */
#pragma once

#include "base/arena.h"

/* Each part is as it was written, and "" if it is absent. */
typedef struct {
    const char *origin; /* scheme, login, host and port */
    const char *path, *query, *fragment;
} Url;

/* What is no URL is all origin, so that the request for it says what is wrong. */
Url url_parse(Arena *arena, const char *text);

bool http_is_url(const char *location);
/* True for two URLs with one scheme, host and port. */
bool url_same_server(const char *url, const char *other);
/* Its scheme, host and port. */
const char *url_server(Arena *arena, const char *url);
/* The URL without its user, password, query and fragment. */
const char *url_public(Arena *arena, const char *url);
/* The name as one part of a URL. */
const char *url_escaped(Arena *arena, const char *name);
const char *url_unescaped(Arena *arena, Slice part);
/* The value of that name in the query, unescaped; NULL if there is none, or it is empty. */
const char *url_argument(Arena *arena, Url url, const char *name);
