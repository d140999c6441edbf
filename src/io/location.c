#include "io/location.h"

#include "io/bucket.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

bool location_is_remote(const char *location) {
    return bucket_is_location(location) || (strstr(location, "://") && access(location, F_OK) != 0);
}

const char *location_without_file_scheme(const char *location) {
    Slice text = slice_of(location);
    if (slice_starts_with(text, "file:///"))
        return location + strlen("file://");
    bool is_path = slice_starts_with(text, "file:/") && !slice_starts_with(text, "file://");
    return is_path ? location + strlen("file:") : location;
}

size_t location_file_on_the_way(const char *path) {
    char start[PATH_MAX];
    struct stat status;
    if (stat(path, &status) == 0 || errno != ENOTDIR || strlen(path) >= sizeof start)
        return 0;
    memcpy(start, path, strlen(path) + 1);
    for (char *slash; (slash = strrchr(start, '/'));) {
        *slash = '\0';
        if (stat(start, &status) == 0)
            return S_ISREG(status.st_mode) ? (size_t)(slash - start) : 0;
    }
    return 0;
}

Slice location_when_finished(const char *location) {
    Slice name = slice_of(location);
    slice_take_end(&name, ".inprogress");
    return name;
}
