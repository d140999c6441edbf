#include "io/source.h"

#include "base/secrets.h"
#include "io/bucket.h"
#include "io/descriptor.h"
#include "io/http.h"
#include "io/location.h"
#include "io/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of the stored bytes that a source has read. */
typedef struct {
    SourceObserver observer;
    double done, total;
} ReadProgress;

struct Source {
    Arena arena;
    const char *name;
    Parts parts;
    ReadProgress progress;
    const char *folder;
    bool is_in_bucket;
    Archive *archive;
    int archive_descriptor; /* -1 if the archive is another source's */
    Archive *outer_archive; /* the one that this source is a single file of */
    Source *outer;          /* that archive's source, if nobody else closes it */
    /* The stream whose head was last shown. A pipe or a download could not be opened again. */
    Stream *waiting;
    size_t waiting_part;
};

/* An input that reports its progress. */
typedef struct {
    Input input;
    ReadProgress *progress;
} CountedInput;

static ptrdiff_t read_counted(void *context, void *buffer, size_t size, Error *error) {
    CountedInput *counted = context;
    ReadProgress *progress = counted->progress;
    if (!is_still_wanted(&progress->observer.cancel, error))
        return -1;
    ptrdiff_t count = counted->input.read(counted->input.context, buffer, size, error);
    progress->done += (double)MAX(count, 0);
    /* What was sniffed may be read again. */
    double done = progress->total > 0 ? MIN(progress->done, progress->total) : progress->done;
    if (count > 0 && progress->observer.progress)
        progress->observer.progress(progress->observer.context, done, progress->total);
    return count;
}

static void close_counted(void *context) {
    CountedInput *counted = context;
    counted->input.close(counted->input.context);
}

static Stream *open_counted(Source *source, Input input, const char *name, Error *error) {
    CountedInput *counted = ARENA_NEW(&source->arena, CountedInput, 1);
    if (!counted) {
        input.close(input.context);
        error_no_memory(error);
        return NULL;
    }
    *counted = (CountedInput){input, &source->progress};
    return stream_open((Input){counted, read_counted, close_counted}, name, error);
}

/* Takes the result of open() or dup(), with its errno. */
static Stream *open_descriptor(Source *source, int descriptor, const char *name, Error *error) {
    if (descriptor < 0) {
        error_system(error, name, errno);
        return NULL;
    }
    int *kept = ARENA_NEW(&source->arena, int, 1);
    if (!kept) {
        close(descriptor);
        error_no_memory(error);
        return NULL;
    }
    *kept = descriptor;
    return open_counted(source, descriptor_input(kept), name, error);
}

static Stream *open_download(Source *source, const char *url, const HttpSettings *http,
                             Error *error) {
    Input input;
    if (!http_download(url, http, &input, &source->progress.total, error))
        return NULL;
    return open_counted(source, input, source->name, error);
}

/* A regular file, or an object in a bucket. */
static Stream *open_file(Source *source, const char *name, const char *fault, Error *error) {
    Input input;
    if (fault) {
        error_set(error, "%s: %s", name, fault);
        return NULL;
    }
    if (!source->is_in_bucket)
        return open_descriptor(source, open(name, O_RDONLY | O_CLOEXEC), name, error);
    if (bucket_open(name, &input, error))
        return open_counted(source, input, name, error);
    error_prefix(error, "%s", name);
    return NULL;
}

static Stream *open_entry(Source *source, Archive *archive, ArchivePlace entry, const char *name,
                          Error *error) {
    Input input;
    if (archive_open_entry(archive, entry, &input, error))
        return open_counted(source, input, name, error);
    error_prefix(error, "%s", name);
    return NULL;
}

/* `file` is the path, if the source is a regular file. */
static bool list_archive(Source *source, const char *file, Error *error) {
    if (!file || stream_is_decoded(source->waiting)) {
        if ((source->archive_descriptor = spool_archive(source->waiting, error)) < 0)
            return false;
    } else if ((source->archive_descriptor = open(file, O_RDONLY | O_CLOEXEC)) < 0) {
        return error_system(error, source->name, errno);
    }
    stream_close(source->waiting);
    source->waiting = NULL;
    source->archive =
        archive_open(&source->arena, source->archive_descriptor, &source->parts, error);
    return source->archive || error_prefix(error, "%s", source->name);
}

static bool list_stream(Source *source, Stream *stream, const char *file, Error *error) {
    Slice head;
    source->waiting = stream;
    if (!stream || !stream_peek(stream, SOURCE_HEAD_BYTES, &head, error))
        return false;
    if (archive_sniff(head))
        return list_archive(source, file, error);
    const char *slash = strrchr(source->name, '/');
    ARRAY_PUSH(&source->arena, source->parts, (Part){.path = slash ? slash + 1 : source->name});
    return true;
}

static bool list_path(Source *source, const char *path, Error *error) {
    Slice name = slice_of(path);
    while (name.length > 1 && slice_ends_with(name, "/"))
        name.length--;
    source->name = arena_copy(&source->arena, name);
    struct stat status;
    if (source->arena.exhausted)
        return error_no_memory(error);
    if (stat(path, &status) != 0)
        return error_system(error, path, errno);
    if (S_ISDIR(status.st_mode)) {
        source->folder = source->name;
        return folder_list(&source->arena, source->folder, &source->parts, error);
    }
    bool is_regular = S_ISREG(status.st_mode);
    source->progress.total = is_regular ? (double)status.st_size : 0;
    Stream *stream = open_descriptor(source, open(path, O_RDONLY | O_CLOEXEC), source->name, error);
    return list_stream(source, stream, is_regular ? path : NULL, error);
}

static bool list_bucket(Source *source, const char *location, Error *error) {
    if (!bucket_refuse_keys(location, error))
        return false;
    source->is_in_bucket = true;
    source->name = arena_copy(&source->arena, slice_of(location));
    if (!bucket_list(&source->arena, source->name, &source->parts, &source->folder, error))
        return error_prefix(error, "%s", location);
    if (source->folder) {
        source->name = source->folder;
        return true;
    }
    source->progress.total = (double)source->parts.items[--source->parts.count].stored_bytes;
    return list_stream(source, open_file(source, source->name, NULL, error), NULL, error);
}

static bool list_location(Source *source, const char *location, const HttpSettings *http,
                          Error *error) {
    if (strcmp(location, "-") == 0) {
        source->name = "standard input";
        Stream *stream = open_descriptor(source, dup(STDIN_FILENO), source->name, error);
        return list_stream(source, stream, NULL, error);
    }
    if (!location_is_remote(location))
        return list_path(source, location, error);
    if (bucket_is_location(location))
        return list_bucket(source, location, error);
    source->name = url_public(&source->arena, location);
    if (!http_is_url(location))
        return error_set(error,
                         "%s: only URLs of HTTP, S3, Cloud Storage, DBFS and Hadoop's file systems "
                         "can be read; copy it to a file first",
                         source->name);
    return list_stream(source, open_download(source, location, http, error), NULL, error);
}

static Source *source_new(ReadProgress progress, Error *error) {
    Source *source = malloc(sizeof *source);
    if (!source) {
        error_no_memory(error);
        return NULL;
    }
    *source = (Source){.progress = progress, .archive_descriptor = -1};
    return source;
}

static Source *finish_listing(Source *source, bool listed, Error *error) {
    if (!listed || (source->arena.exhausted && !error_no_memory(error))) {
        source_close(source);
        return NULL;
    }
    if (source->parts.count && !source->waiting) {
        parts_sort(&source->parts);
        source->progress.done = source->progress.total = 0;
        for (size_t i = 0; i < source->parts.count; i++)
            source->progress.total += (double)source->parts.items[i].stored_bytes;
    }
    return source;
}

static Source *open_location(const char *location, const HttpSettings *http, ReadProgress progress,
                             Error *error) {
    Source *source = source_new(progress, error);
    return source ? finish_listing(source, list_location(source, location, http, error), error)
                  : NULL;
}

static bool list_within(Source *source, const Source *folder, const char *path,
                        const uint32_t *parts, size_t count, Error *error) {
    const char *name = arena_printf(&source->arena, "%s%s%s", folder->name, *path ? "/" : "", path);
    const Part *first = &folder->parts.items[parts[0]];
    source->name = name;
    source->is_in_bucket = folder->is_in_bucket;
    Archive *archive = folder->archive ? archive_share(&source->arena, folder->archive) : NULL;
    if (source->arena.exhausted)
        return error_no_memory(error);
    if (strcmp(first->path, path) == 0) {
        source->outer_archive = archive;
        Stream *stream = archive ? open_entry(source, archive, first->entry, name, error)
                                 : open_file(source, name, first->fault, error);
        return list_stream(source, stream, archive || source->is_in_bucket ? NULL : name, error);
    }
    source->folder = name;
    source->archive = archive;
    for (size_t i = 0; i < count; i++) {
        Part part = folder->parts.items[parts[i]];
        part.path =
            arena_copy(&source->arena, slice_of(part.path + strlen(path) + (*path != '\0')));
        ARRAY_PUSH(&source->arena, source->parts, part);
    }
    return true;
}

Source *source_open_within(const Source *folder, const char *path, const uint32_t *parts,
                           size_t count, Error *error) {
    Source *source =
        source_new((ReadProgress){.observer.cancel = folder->progress.observer.cancel}, error);
    return source ? finish_listing(source, list_within(source, folder, path, parts, count, error),
                                   error)
                  : NULL;
}

/* "logs.zip/app-1", where `outer_length` ends the archive's path. */
static Source *open_in_archive(const char *location, size_t outer_length, StopCheck cancel,
                               Error *error) {
    Arena scratch = {0};
    IdArray parts = {0};
    Slice inner = slice_of(location + outer_length + 1);
    slice_take_end(&inner, "/");
    const char *path = arena_copy(&scratch, inner);
    Source *source = NULL;
    Source *outer = open_location(arena_copy(&scratch, (Slice){location, outer_length}), NULL,
                                  (ReadProgress){.observer.cancel = cancel}, error);
    if (outer && outer->archive)
        parts_find(&scratch, &outer->parts, path, &parts);
    if (scratch.exhausted)
        error_no_memory(error);
    else if (parts.count)
        source = source_open_within(outer, path, parts.items, parts.count, error);
    else if (outer)
        error_system(error, location, outer->archive ? ENOENT : ENOTDIR);
    if (source)
        source->outer = outer;
    else
        source_close(outer);
    arena_free(&scratch);
    return source;
}

Source *source_open_with(const char *location, const HttpSettings *http, SourceObserver observer,
                         Error *error) {
    location = location_without_file_scheme(location);
    size_t outer_length = location_file_on_the_way(location);
    return outer_length
               ? open_in_archive(location, outer_length, observer.cancel, error)
               : open_location(location, http, (ReadProgress){.observer = observer}, error);
}

Source *source_open(const char *location, weir_progress *progress, void *progress_context,
                    Error *error) {
    return source_open_with(
        location, NULL, (SourceObserver){.progress = progress, .context = progress_context}, error);
}

void source_close(Source *source) {
    while (source) {
        Source *outer = source->outer;
        stream_close(source->waiting);
        archive_close(source->archive);
        archive_close(source->outer_archive);
        if (source->archive_descriptor >= 0)
            close(source->archive_descriptor);
        arena_free(&source->arena);
        free(source);
        source = outer;
    }
}

const char *source_name(const Source *source) {
    return source->name;
}

size_t source_part_count(const Source *source) {
    return source->parts.count;
}

const char *source_part_path(const Source *source, size_t part) {
    return source->parts.items[part].path;
}

bool source_is_folder(const Source *source) {
    return source->folder != NULL;
}

bool source_is_in_bucket(const Source *source) {
    return source->is_in_bucket;
}

double source_bytes(const Source *source) {
    return source->progress.total;
}

double source_part_bytes(const Source *source, size_t part) {
    return (double)source->parts.items[part].stored_bytes;
}

double source_part_modified_s(const Source *source, size_t part) {
    return source->parts.items[part].modified_s;
}

Stream *source_open_part(Source *source, size_t part, Error *error) {
    Stream *waiting = source->waiting;
    source->waiting = NULL;
    if (waiting && source->waiting_part == part)
        return waiting;
    stream_close(waiting);
    const Part *wanted = &source->parts.items[part];
    const char *name = arena_printf(&source->arena, "%s/%s", source->name, wanted->path);
    if (source->archive)
        return open_entry(source, source->archive, wanted->entry, name, error);
    if (source->folder)
        return open_file(source, name, wanted->fault, error);
    error_set(error, "%s: can be read only once", source->name);
    return NULL;
}

bool source_part_head(Source *source, size_t part, Slice *head, Error *error) {
    source->waiting = source_open_part(source, part, error);
    source->waiting_part = part;
    if (!source->waiting || !stream_peek(source->waiting, SOURCE_HEAD_BYTES, head, error))
        return false;
    head->length = MIN(head->length, SOURCE_HEAD_BYTES);
    return true;
}

const char *source_public_name(Arena *arena, const char *location) {
    return http_is_url(location)
               ? url_public(arena, location)
               : secrets_masked_if_any(arena, arena_copy(arena, slice_of(location)));
}
