#pragma once

#include "io/late.h"

#include <curl/curl.h>

/* clang-format off */
#define LIBCURL_FUNCTIONS(F) \
    F(curl_, easy_cleanup) F(curl_, easy_escape) F(curl_, easy_getinfo) F(curl_, easy_init) \
    F(curl_, easy_perform) F(curl_, easy_setopt) F(curl_, easy_strerror) F(curl_, free) \
    F(curl_, multi_add_handle) F(curl_, multi_cleanup) F(curl_, multi_info_read) \
    F(curl_, multi_init) F(curl_, multi_perform) F(curl_, multi_poll) \
    F(curl_, multi_remove_handle) F(curl_, multi_strerror) F(curl_, slist_append) \
    F(curl_, slist_free_all) F(curl_, url) F(curl_, url_cleanup) F(curl_, url_get) \
    F(curl_, url_set) F(curl_, easy_unescape)
/* clang-format on */

typedef struct {
    LIBCURL_FUNCTIONS(LATE_POINTER)
} Libcurl;

extern Libcurl libcurl;

bool libcurl_load(Error *error);
