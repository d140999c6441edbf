/* Libraries that are loaded at their first use. With what they load in turn, libcurl,
 * libmicrohttpd, libarchive and SQLite take longer to start than a small answer takes. */
#pragma once

#include "base/error.h"

#include <pthread.h>

/* Fills `functions`, a struct with a pointer for each name. The library stays loaded. */
bool late_bind(const char *file, const char *const *names, size_t count, void *functions);

/* FUNCTIONS(F) is a list of F(prefix, name). */
#define LATE_POINTER(prefix, name) __typeof__(prefix##name) *(name);
#define LATE_NAME(prefix, name) #prefix #name,

/* Defines LIBRARY_load, after whose success the struct `library` holds the functions. */
#define LATE_LOADER(linkage, library, file, FUNCTIONS)                                             \
    static bool library##_is_bound;                                                                \
    static void library##_bind(void) {                                                             \
        static const char *const names[] = {FUNCTIONS(LATE_NAME)};                                 \
        library##_is_bound = late_bind(file, names, COUNT_OF(names), &(library));                  \
    }                                                                                              \
    linkage bool library##_load(Error *error) {                                                    \
        static pthread_once_t once = PTHREAD_ONCE_INIT;                                            \
        pthread_once(&once, library##_bind);                                                       \
        return library##_is_bound ||                                                               \
               error_set(error, "this needs the library %s, which cannot be loaded", file);        \
    }
