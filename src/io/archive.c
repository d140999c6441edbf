/* Zip and tar through libarchive, which only goes forward. So the listing notes where each entry
 * begins, and an entry is read as the first of an archive that begins there. */
#include "io/parts.h"

#include "base/digits.h"
#include "io/late.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(F) \
    F(archive_, entry_filetype) F(archive_, entry_hardlink) F(archive_, entry_pathname) \
    F(archive_, entry_pathname_utf8) F(archive_, entry_size) F(, archive_errno) \
    F(archive_, error_string) F(archive_, filter_bytes) F(archive_, format) \
    F(archive_, read_data) F(archive_, read_data_skip) F(archive_, read_free) \
    F(archive_, read_header_position) F(archive_, read_new) F(archive_, read_next_header) \
    F(archive_, read_open2) F(archive_, read_set_format_option) \
    F(archive_, read_set_seek_callback) F(archive_, read_support_format_tar) \
    F(archive_, read_support_format_zip) F(archive_, read_support_format_zip_streamable) \
    F(archive_, set_error)
/* clang-format on */

static struct { LIBARCHIVE_FUNCTIONS(LATE_POINTER) } libarchive;

LATE_LOADER(static, libarchive, LIBARCHIVE_FILE, LIBARCHIVE_FUNCTIONS)

enum {
    READ_BYTES = 16 << 10,
    TAR_MAGIC_AT = 257,
    TAR_BLOCK_BYTES = 512,
    ZIP_HEADER_BYTES = 30, /* before the name and the extra field */
    ZIP_HEADER_REACH = 2048,
    ZIP_SIZES_FOLLOW = 8,
    ZIP_STORED = 0,
    ZIP_DEFLATED = 8,
    ZIP_SMALL_BYTES = 1 << 30,
    ZIP_END_BYTES = 22, /* before a comment */
    ZIP64_END_BYTES = 56,
    ZIP64_LOCATOR_BYTES = 20
};

struct Archive {
    int descriptor;
    off_t size, offset; /* its own, since other threads read the same descriptor */
    char buffer[READ_BYTES];
    struct archive *reader;
    bool is_tar, is_in_use;
};

bool archive_sniff(Slice head) {
    Slice tar_magic = slice_after(head, TAR_MAGIC_AT);
    return slice_starts_with(head, "PK\3\4") || slice_starts_with(head, "PK\5\6") ||
           (slice_starts_with(tar_magic, "ustar") && memchr(head.bytes, '\0', TAR_MAGIC_AT));
}

static bool fail(const Archive *archive, Error *error) {
    if (libarchive.archive_errno(archive->reader) == ENOMEM)
        return error_no_memory(error);
    const char *cause = libarchive.error_string(archive->reader);
    Slice trimmed = slice_trim(slice_of(cause ? cause : "it is cut short"));
    return error_set(error, "the archive cannot be read (%.*s)", (int)trimmed.length,
                     trimmed.bytes);
}

static la_ssize_t read_stored(struct archive *reader, void *context, const void **bytes) {
    Archive *archive = context;
    ssize_t count;
    do
        count = pread(archive->descriptor, archive->buffer, READ_BYTES, archive->offset);
    while (count < 0 && errno == EINTR);
    if (count < 0) {
        Error error;
        int cause = errno;
        error_system(&error, "reading", cause);
        libarchive.set_error(reader, cause, "%s", error.message);
    }
    archive->offset += MAX(count, 0);
    *bytes = archive->buffer;
    return count;
}

static la_int64_t seek_stored(struct archive *reader, void *context, la_int64_t step, int whence) {
    (void)reader;
    Archive *archive = context;
    off_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? archive->offset : archive->size;
    if (step < -from || step > archive->size - from)
        return ARCHIVE_FATAL;
    return archive->offset = from + step;
}

/* It stops at the end, so that libarchive notices an entry that is cut short. */
static la_int64_t skip_stored(struct archive *reader, void *context, la_int64_t step) {
    (void)reader;
    Archive *archive = context;
    step = CLAMP(archive->size - archive->offset, 0, step);
    archive->offset += step;
    return step;
}

/* Only from the very start is a zip read by its index. */
static bool start_at(Archive *archive, off_t offset, Error *error) {
    archive_close(archive);
    archive->offset = offset;
    if (!(archive->reader = libarchive.read_new()))
        return error_no_memory(error);
    if (!offset || archive->is_tar) {
        libarchive.read_support_format_tar(archive->reader);
        /* As `cat a.tar b.tar` leaves them. */
        libarchive.read_set_format_option(archive->reader, "tar", "read_concatenated_archives",
                                          "1");
    }
    if (!offset) {
        libarchive.read_support_format_zip(archive->reader);
        libarchive.read_set_seek_callback(archive->reader, seek_stored);
    } else if (!archive->is_tar) {
        libarchive.read_support_format_zip_streamable(archive->reader);
    }
    return libarchive.read_open2(archive->reader, archive, NULL, read_stored, skip_stored, NULL) ==
               ARCHIVE_OK ||
           fail(archive, error);
}

/* At the end, `entry` is NULL. A warning is about a name that the locale cannot spell. */
static bool next_entry(Archive *archive, struct archive_entry **entry, Error *error) {
    int result = libarchive.read_next_header(archive->reader, entry);
    if (result == ARCHIVE_EOF)
        *entry = NULL;
    return result == ARCHIVE_OK || result == ARCHIVE_WARN || result == ARCHIVE_EOF ||
           fail(archive, error);
}

/* Whether libarchive finds the end of a zip's entry without the index, where the sizes follow the
 * data. Java writes those of a large entry in a form that only the index explains. */
static bool stands_alone(const char *header, struct archive_entry *entry) {
    uint64_t method = little_endian(header + 8, 2);
    return !(header[6] & ZIP_SIZES_FOLLOW) || ((method == ZIP_STORED || method == ZIP_DEFLATED) &&
                                               libarchive.entry_size(entry) < ZIP_SMALL_BYTES);
}

/* Of the entry whose header was just read, or 0. Of a zip, libarchive tells only the data's. */
static off_t header_place(const Archive *archive, struct archive_entry *entry) {
    if (archive->is_tar)
        return libarchive.read_header_position(archive->reader);
    char before[ZIP_HEADER_REACH];
    off_t data = libarchive.filter_bytes(archive->reader, 0);
    off_t from = MAX(data - ZIP_HEADER_REACH, 0);
    ssize_t last =
        pread(archive->descriptor, before, (size_t)(data - from), from) - ZIP_HEADER_BYTES;
    for (ssize_t at = last; at >= 0; at--)
        if (memcmp(before + at, "PK\3\4", 4) == 0 &&
            little_endian(before + at + 26, 2) + little_endian(before + at + 28, 2) ==
                (uint64_t)(last - at))
            return stands_alone(before + at, entry) ? from + at : 0;
    return 0;
}

static void add_part(Arena *arena, struct archive_entry *entry, ArchivePlace place, Parts *parts) {
    const char *name = libarchive.entry_pathname(entry);
    if (!name)
        name = libarchive.entry_pathname_utf8(entry);
    Slice path = slice_of(name ? name : arena_printf(arena, "entry %zu", place.number + 1));
    while (slice_starts_with(path, "./"))
        path = slice_after(path, 2);
    if (libarchive.entry_filetype(entry) != AE_IFREG || libarchive.entry_hardlink(entry) ||
        part_is_clutter(path))
        return;
    ARRAY_PUSH(arena, *parts,
               (Part){.path = arena_copy(arena, path),
                      .stored_bytes = libarchive.entry_size(entry),
                      .entry = place,
                      .modified_s = NAN});
}

/* A tar has no index: only empty blocks after its last entry tell that none is missing. Another
 * tar may follow them, or junk. */
static bool tar_ends_at(const Archive *archive, off_t place) {
    static const char zeros[TAR_BLOCK_BYTES];
    char block[TAR_BLOCK_BYTES];
    for (off_t at = place;; at += TAR_BLOCK_BYTES) {
        ssize_t count = pread(archive->descriptor, block, sizeof block, at);
        if (count != sizeof block || memcmp(block, zeros, sizeof block) != 0)
            return at > place && count >= 0 && !archive_sniff((Slice){block, (size_t)count});
    }
}

/* A zip ends with an index, and a record that says where that is. Without them libarchive reads
 * what it finds, or takes the index of a zip within this one. */
static bool zip_has_end(Arena *arena, const Archive *archive) {
    off_t from = MAX(archive->size - ZIP_END_BYTES - UINT16_MAX, 0);
    char *tail = ARENA_NEW(arena, char, (size_t)(archive->size - from));
    ssize_t count =
        tail ? pread(archive->descriptor, tail, (size_t)(archive->size - from), from) : 0;
    bool has_end = false;
    for (ssize_t at = count - ZIP_END_BYTES; at >= 0 && !has_end; at--) {
        if (memcmp(tail + at, "PK\5\6", 4) != 0)
            continue;
        /* Zip64 has a record of its own, and a locator of that before this one. */
        ssize_t locator = at - ZIP64_LOCATOR_BYTES;
        has_end = locator >= 0 && memcmp(tail + locator, "PK\6\7", 4) == 0
                      ? little_endian(tail + locator + 8, 8) + ZIP64_END_BYTES ==
                            (uint64_t)(from + locator)
                      : little_endian(tail + at + 12, 4) + little_endian(tail + at + 16, 4) ==
                            (uint64_t)(from + at);
    }
    arena_release(arena, tail);
    return has_end;
}

static bool refuse_cut(Error *error) {
    return error_set(error, "the archive is cut short, so files may be missing");
}

static bool list_parts(Arena *arena, Archive *archive, Parts *parts, Error *error) {
    for (size_t number = 0;; number++) {
        struct archive_entry *entry = NULL;
        bool has_ended =
            archive->is_tar && tar_ends_at(archive, libarchive.filter_bytes(archive->reader, 0));
        if (!has_ended && !next_entry(archive, &entry, error))
            return false;
        if (!entry && archive->is_tar && !has_ended)
            return refuse_cut(error);
        if (!entry)
            return !arena->exhausted || error_no_memory(error);
        archive->is_tar =
            (libarchive.format(archive->reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
        add_part(arena, entry, (ArchivePlace){number, header_place(archive, entry)}, parts);
        if (archive->is_tar && libarchive.read_data_skip(archive->reader) != ARCHIVE_OK)
            return fail(archive, error);
    }
}

/* libarchive spells names in the thread's locale, and has none for what that cannot spell. */
static bool list_in_utf8(Arena *arena, Archive *archive, Parts *parts, Error *error) {
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), previous = uselocale(utf8);
    bool listed = start_at(archive, 0, error) && list_parts(arena, archive, parts, error);
    archive_close(archive);
    uselocale(previous);
    if (utf8)
        freelocale(utf8);
    return listed;
}

Archive *archive_open(Arena *arena, int descriptor, Parts *parts, Error *error) {
    struct stat status;
    if (!libarchive_load(error))
        return NULL;
    if (fstat(descriptor, &status) != 0) {
        error_system(error, "cannot be read", errno);
        return NULL;
    }
    Archive *archive = ARENA_NEW(arena, Archive, 1);
    if (!archive) {
        error_no_memory(error);
        return NULL;
    }
    archive->descriptor = descriptor;
    archive->size = status.st_size;
    char magic[4];
    if (pread(descriptor, magic, sizeof magic, 0) == sizeof magic &&
        memcmp(magic, "PK\3\4", sizeof magic) == 0 && !zip_has_end(arena, archive)) {
        arena->exhausted ? error_no_memory(error) : refuse_cut(error);
        return NULL;
    }
    return list_in_utf8(arena, archive, parts, error) ? archive : NULL;
}

Archive *archive_share(Arena *arena, const Archive *archive) {
    Archive *other = ARENA_NEW(arena, Archive, 1);
    if (other) {
        other->descriptor = archive->descriptor;
        other->size = archive->size;
        other->is_tar = archive->is_tar;
    }
    return other;
}

static ptrdiff_t read_entry(void *context, void *buffer, size_t size, Error *error) {
    const Archive *archive = context;
    ptrdiff_t count = libarchive.read_data(archive->reader, buffer, size);
    if (count >= 0)
        return count;
    fail(archive, error);
    return -1;
}

static void close_entry(void *context) {
    ((Archive *)context)->is_in_use = false;
}

bool archive_open_entry(Archive *archive, ArchivePlace entry, Input *input, Error *error) {
    if (archive->is_in_use)
        return error_set(error, "another part of the archive is still open");
    if (!start_at(archive, entry.offset, error))
        return false;
    for (size_t i = 0; i <= (entry.offset ? 0 : entry.number); i++) {
        struct archive_entry *header;
        if (!next_entry(archive, &header, error))
            return false;
        if (!header)
            return error_set(error, "the archive changed while it was read");
    }
    archive->is_in_use = true;
    *input = (Input){archive, read_entry, close_entry};
    return true;
}

void archive_close(Archive *archive) {
    if (archive && archive->reader) {
        libarchive.read_free(archive->reader);
        archive->reader = NULL;
    }
}
