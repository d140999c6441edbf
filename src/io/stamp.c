#include "io/stamp.h"

#include "base/digest.h"
#include "io/bucket.h"
#include "io/location.h"

#include <math.h>
#include <sys/stat.h>

/* HDFS lists an open file with the length and the time that it had a block ago. An object store
 * has no open files. */
static bool may_lag(const char *location, const char *path) {
    Slice name = slice_of(location);
    return slice_ends_with(slice_of(path), ".inprogress") && bucket_is_location(location) &&
           !slice_starts_with(name, "s3") && !slice_starts_with(name, "gs:");
}

/* False if the listing does not show its changes. */
static bool add_part(uint64_t *stamp, const char *location, const char *path, double modified_s,
                     double bytes) {
    *stamp = digest_number(digest_number(digest_text(*stamp, path), modified_s), bytes);
    return !isnan(modified_s) && !may_lag(location, path);
}

uint64_t stamp_of_parts(const Source *folder, const uint32_t *parts, size_t count) {
    uint64_t stamp = NO_STAMP;
    for (const uint32_t *part = parts; part < parts + count; part++)
        if (!add_part(&stamp, source_name(folder), source_part_path(folder, *part),
                      source_part_modified_s(folder, *part), source_part_bytes(folder, *part)))
            return NO_STAMP;
    return stamp;
}

static uint64_t stamp_of_listing(const char *location) {
    Arena scratch = {0};
    Parts parts = {0};
    Error error;
    const char *prefix;
    uint64_t stamp = NO_STAMP;
    bool is_known = bucket_is_location(location)
                        ? bucket_refuse_keys(location, &error) &&
                              bucket_list(&scratch, location, &parts, &prefix, &error)
                        : folder_list(&scratch, location, &parts, &error) && !scratch.exhausted;
    if (is_known && parts.count)
        parts_sort(&parts);
    for (size_t i = 0; is_known && i < parts.count; i++)
        is_known = add_part(&stamp, location, parts.items[i].path, parts.items[i].modified_s,
                            (double)parts.items[i].stored_bytes);
    arena_free(&scratch);
    return is_known ? stamp : NO_STAMP;
}

uint64_t stamp_of_location(const char *location) {
    struct stat status;
    location = location_without_file_scheme(location);
    if (bucket_is_location(location))
        return stamp_of_listing(location);
    if (stat(location, &status) != 0)
        return NO_STAMP;
    int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_mtime, status.st_ctime};
    return S_ISDIR(status.st_mode)   ? stamp_of_listing(location)
           : S_ISREG(status.st_mode) ? digest_bytes(NO_STAMP, facts, sizeof facts)
                                     : NO_STAMP;
}
