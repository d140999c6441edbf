/* How streams are made. Readers need only source.h. */
#pragma once

#include "io/codec.h"
#include "io/source.h"

/* Stored bytes. `read` gives at least one byte, 0 at the end, or -1 with a cause but no name. */
typedef struct {
    void *context;
    ptrdiff_t (*read)(void *context, void *buffer, size_t size, Error *error);
    void (*close)(void *context);
} Input;

/* Counts the stored bytes that a source has read. */
typedef struct {
    weir_progress *callback;
    void *context;
    double done, total;
} Progress;

static inline void progress_add(Progress *progress, ptrdiff_t bytes) {
    if (bytes <= 0)
        return;
    progress->done += (double)bytes;
    /* What was sniffed may be read again. */
    double done = progress->total > 0 ? MIN(progress->done, progress->total) : progress->done;
    if (progress->callback)
        progress->callback(progress->context, done, progress->total);
}

/* Undoes whatever compression the content shows. `name` must outlive the stream. Closes the input
 * if it fails. */
Stream *stream_open(Input input, const char *name, Error *error);
/* A stream of what `codec` makes of `packed`, which it owns, also if it fails. */
Stream *stream_decode(Stream *packed, const Codec *codec, Error *error);
bool stream_is_decoded(const Stream *stream);

/* Shows the next `size` bytes or more, fewer only at the end, until the next call on the stream. */
bool stream_peek(Stream *stream, size_t size, Slice *bytes, Error *error);
/* Passes over bytes that stream_peek has shown. */
void stream_skip(Stream *stream, size_t size);
