/* The files that a folder or an archive holds. */
#pragma once

#include "base/array.h"
#include "io/stream.h"

typedef struct {
    size_t number;
    int64_t offset; /* of its header; 0: it is found by counting */
} ArchivePlace;

typedef struct {
    const char *path;
    uint64_t stored_bytes;
    ArchivePlace entry;
    double modified_s; /* since 1970, NaN in an archive, or if a store does not say */
    const char *fault; /* why a folder could not be listed, which then stands as a part; or NULL */
} Part;

typedef ARRAY(Part) Parts;

/* True for what file systems and archivers add: hidden files, checksums, macOS's resource forks. */
bool part_is_clutter(Slice path);

/* By path. Of two entries with one path, as `tar -u` leaves them, the later stays. */
void parts_sort(Parts *parts);
/* Appends the number of the part with that path, or else of those below it. "" is the top. */
void parts_find(Arena *arena, const Parts *parts, const char *path, IdArray *found);

/* Appends the regular files in and below a folder. */
bool folder_list(Arena *arena, const char *folder, Parts *parts, Error *error);

typedef struct Archive Archive;

/* Is this how a zip or tar file begins? */
bool archive_sniff(Slice head);
/* Appends the regular files in an archive. The caller keeps the descriptor, which must allow
 * seeking, open until archive_close. Errors give a cause but not the archive's name. */
Archive *archive_open(Arena *arena, int descriptor, Parts *parts, Error *error);
/* Another reader of the same descriptor, for another thread. NULL if memory runs out. */
Archive *archive_share(Arena *arena, const Archive *archive);
bool archive_open_entry(Archive *archive, ArchivePlace entry, Input *input, Error *error);
void archive_close(Archive *archive);
