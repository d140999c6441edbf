#include "io/stamp.h"

#include "base/digest.h"

#include <math.h>
#include <sys/stat.h>

/* HDFS lists an open file with the length and the time that it had a block ago. An object store
 * has no open files. */
static bool may_lag(const Source *folder, const char *path) {
    Slice name = slice_of(source_name(folder));
    return source_is_in_bucket(folder) && !slice_starts_with(name, "s3") &&
           !slice_starts_with(name, "gs:") && slice_ends_with(slice_of(path), ".inprogress");
}

uint64_t stamp_of_parts(const Source *folder, const uint32_t *parts, size_t count) {
    uint64_t stamp = NO_STAMP;
    for (size_t i = 0; i < count; i++) {
        size_t part = parts[i];
        const char *path = source_part_path(folder, part);
        double modified_s = source_part_modified_s(folder, part);
        if (isnan(modified_s) || may_lag(folder, path))
            return NO_STAMP;
        stamp = digest_number(digest_text(stamp, path), modified_s);
        stamp = digest_number(stamp, source_part_bytes(folder, part));
    }
    return stamp;
}

uint64_t stamp_of_file(const char *location) {
    struct stat status;
    if (stat(location, &status) != 0 || !S_ISREG(status.st_mode))
        return NO_STAMP;
    int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_mtime, status.st_ctime};
    return digest_bytes(NO_STAMP, facts, sizeof facts);
}
