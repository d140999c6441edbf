#include "io/libcurl.h"

Libcurl libcurl;

LATE_LOADER(extern, libcurl, LIBCURL_FILE, LIBCURL_FUNCTIONS)
