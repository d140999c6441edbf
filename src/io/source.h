/* Where bytes come from: a file, a folder, standard input, a URL or a bucket, packed or not.
 *
 * A source has parts: one for a file, one for each file in a folder or an archive, sorted by name.
 * A path may lead into an archive, as in logs.zip/app-1.
 * A part's stream gives its bytes with any compression undone.
 */
#pragma once

#include "base/stop.h"
#include "io/stream.h"

typedef struct Source Source;
struct HttpSettings;

enum {
    SOURCE_HEAD_BYTES = 64 << 10
};

typedef struct {
    weir_progress *progress; /* or NULL; is told the stored bytes read so far, and their total */
    void *context;
    StopCheck cancel; /* once it is raised, each read fails */
} SourceObserver;

Source *source_open(const char *location, weir_progress *progress, void *progress_context,
                    Error *error);
/* The same, for a URL that takes credentials or certificates. `http` may be NULL. */
Source *source_open_with(const char *location, const struct HttpSettings *http,
                         SourceObserver observer, Error *error);
/* Some parts of a folder or an archive, which must stay open, as a source of their own. `path` is
 * that of the one part, or of a folder that holds them all. Several threads may do this at once. */
Source *source_open_within(const Source *folder, const char *path, const uint32_t *parts,
                           size_t count, Error *error);
void source_close(Source *source);

/* For messages. Never holds a URL's password or query. */
const char *source_name(const Source *source);
size_t source_part_count(const Source *source);
/* The path within the folder or archive; for a single file, its name. */
const char *source_part_path(const Source *source, size_t part);
/* True for a folder, and for a prefix in a bucket. */
bool source_is_folder(const Source *source);
/* True if each part takes a client's start, and a download. */
bool source_is_in_bucket(const Source *source);
/* As they are stored; 0 if that is not known. */
double source_bytes(const Source *source);
/* Of a folder's or an archive's part. The time is in seconds since 1970, or NaN. */
double source_part_bytes(const Source *source, size_t part);
double source_part_modified_s(const Source *source, size_t part);

/* The part's first SOURCE_HEAD_BYTES or fewer, valid until the next call on the source. The stream
 * that is opened afterwards still starts at the beginning. */
bool source_part_head(Source *source, size_t part, Slice *head, Error *error);
/* Each part can be opened once, in any order, one at a time. */
Stream *source_open_part(Source *source, size_t part, Error *error);

/* For messages and pages: without credentials. */
const char *source_public_name(Arena *arena, const char *location);
