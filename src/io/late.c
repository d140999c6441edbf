#include "io/late.h"

#include <dlfcn.h>
#include <string.h>

bool late_bind(const char *file, const char *const *names, size_t count, void *functions) {
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL), *function = library;
    for (size_t i = 0; function && i < count; i++) {
        function = dlsym(library, names[i]);
        memcpy((char *)functions + i * sizeof function, &function, sizeof function);
    }
    return function != NULL;
}
