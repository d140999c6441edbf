/* Where bytes come from: a file, a folder, standard input or a URL, packed or not.
 *
 * A source has parts: one for a file, one for each file in a folder or an archive, sorted by name.
 * A part's stream gives its bytes with any compression undone.
 */
#pragma once

#include "base/error.h"
#include "base/slice.h"

typedef struct Source Source;
typedef struct Stream Stream;

enum {
    SOURCE_HEAD_BYTES = 64 << 10
};

/* `progress` may be NULL. It is told the stored (packed) bytes read so far, and their total. */
Source *source_open(const char *location, weir_progress *progress, void *progress_context,
                    Error *error);
void source_close(Source *source);

/* For messages. Never holds a URL's password or query. */
const char *source_name(const Source *source);
size_t source_part_count(const Source *source);
/* The path within the folder or archive; for a single file, its name. */
const char *source_part_path(const Source *source, size_t part);

/* The part's first SOURCE_HEAD_BYTES or fewer, valid until the next call on the source. The stream
 * that is opened afterwards still starts at the beginning. */
bool source_part_head(Source *source, size_t part, Slice *head, Error *error);
/* Each part can be opened once, in any order, one at a time. */
Stream *source_open_part(Source *source, size_t part, Error *error);

/* Fills `buffer`, unless the stream ends first. Returns the count, or -1. */
ptrdiff_t stream_read(Stream *stream, void *buffer, size_t size, Error *error);
/* For messages: "logs.zip/events_1". */
const char *stream_name(const Stream *stream);
/* At the end: true if compressed data stopped in mid-air, as that of a running job does. */
bool stream_was_cut_off(const Stream *stream);
void stream_close(Stream *stream);
