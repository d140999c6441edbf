#include "engines/spark/applications.h"

#include "base/names.h"
#include "engines/read.h"
#include "engines/spark/formats.h"
#include "engines/spark/parts.h"
#include "io/text.h"

#include <ctype.h>
#include <math.h>

enum {
    SNIFFED_BYTES = 4 << 10
};

/* app-20260301120000-0042, application_1772366400000_0042_1.lz4, local-1772366400000.inprogress */
static bool is_named_as_log(const char *name) {
    static const char *const starts[] = {"app-", "application_", "local-", "spark-application-",
                                         "spark-"};
    static const char *const ends[] = {".lz4", ".lzf", ".snappy", ".zstd", ".inprogress"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        Slice rest = slice_of(name);
        if (!slice_take(&rest, starts[i]))
            continue;
        size_t id_length = strspn(rest.bytes, "0123456789abcdef_-");
        rest = slice_after(rest, id_length);
        for (size_t k = 0; k < COUNT_OF(ends); k++)
            slice_take(&rest, ends[k]);
        return id_length >= strlen("1772366400000") && !rest.length;
    }
    return false;
}

bool spark_list_logs(Arena *arena, const Source *folder, LogEntries *entries) {
    Names paths = {0};
    const char *status = ""; /* the last such file, which sorts before its log's parts */
    for (uint32_t part = 0; part < source_part_count(folder); part++) {
        const char *path = source_part_path(folder, part);
        Slice log = slice_of(path);
        if (spark_is_status_file(path)) {
            status = path;
            continue;
        }
        if (spark_is_leftover(folder, part))
            continue;
        bool is_rolled = spark_rolling_folder(path, &log);
        uint32_t id = names_intern(arena, &paths, log);
        if (id == entries->count)
            ARRAY_PUSH(arena, *entries,
                       (LogEntry){.path = names_text(&paths, id),
                                  .modified_s = NAN,
                                  .is_named = is_rolled || is_named_as_log(spark_file_name(path))});
        if (id >= entries->count)
            return false;
        LogEntry *entry = &entries->items[id];
        ARRAY_PUSH(arena, entry->parts, part);
        entry->stored_bytes += source_part_bytes(folder, part);
        entry->modified_s = fmax(entry->modified_s, source_part_modified_s(folder, part));
        /* HDFS does not move the time of a file that is still open. */
        bool has_status = is_rolled && strncmp(status, log.bytes, log.length) == 0;
        if (slice_ends_with(slice_of(has_status ? status : path), ".inprogress"))
            entry->modified_s = INFINITY;
    }
    return !arena->exhausted;
}

static Source *open_entry(const Source *folder, const LogEntry *entry, Error *error) {
    return source_open_within(folder, entry->path, entry->parts.items, entry->parts.count, error);
}

/* The first of its parts that is in a format decides. `head` is that part's. */
static bool sniff_entry(Source *source, const Format **format, Slice *head, Error *error) {
    Arena scratch = {0};
    bool looked = true;
    *format = NULL;
    for (size_t part = 0; part < source_part_count(source) && looked && !*format; part++) {
        Slice text;
        looked = source_part_head(source, part, head, error) &&
                 text_decode(&scratch, (Slice){head->bytes, MIN(head->length, SNIFFED_BYTES)},
                             &text, error);
        *format = looked ? format_of_folder(text) : NULL;
    }
    arena_free(&scratch);
    return looked;
}

typedef struct {
    Slice first; /* the first application that was seen, without its attempt */
    bool has_second, has_unreadable;
} SeenLogs;

static void count_log(SeenLogs *seen, const LogEntry *entry) {
    Slice application = spark_without_attempt(slice_of(entry->path));
    if (!seen->first.bytes)
        seen->first = application;
    else if (!slice_equals(application, seen->first))
        seen->has_second = true;
}

/* False if the file shows that the folder is something else, such as a trace in segments. */
static bool look_into(const Source *folder, const LogEntry *entry, SeenLogs *seen) {
    Error unused;
    Slice head;
    const Format *format = NULL;
    Source *source = open_entry(folder, entry, &unused);
    seen->has_unreadable |= !source || !sniff_entry(source, &format, &head, &unused);
    source_close(source);
    if (format == &spark_format)
        count_log(seen, entry);
    return !format || seen->first.bytes;
}

static bool holds_logs(const Source *folder, bool is_one_enough) {
    Arena scratch = {0};
    LogEntries entries = {0};
    SeenLogs seen = {0};
    bool goes_on = spark_list_logs(&scratch, folder, &entries) && entries.count > !is_one_enough;
    for (size_t i = 0; goes_on && i < entries.count; i++)
        if (entries.items[i].is_named)
            count_log(&seen, &entries.items[i]);
    for (size_t i = 0; goes_on && i < entries.count && !seen.has_second; i++)
        if (!entries.items[i].is_named)
            goes_on = look_into(folder, &entries.items[i], &seen);
    arena_free(&scratch);
    return seen.has_second || (seen.first.bytes && seen.has_unreadable) ||
           (is_one_enough && seen.first.length);
}

bool spark_holds_many(const Source *folder) {
    return holds_logs(folder, false);
}

bool spark_holds_any(const Source *folder) {
    return holds_logs(folder, source_is_folder(folder));
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* With `is_loose`, as if the pattern began and ended with a star. */
static bool matches_pattern(const char *pattern, Slice text, bool is_loose) {
    const char *after_star = is_loose ? pattern : NULL;
    for (size_t at = 0, retry_at = 0;;) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry_at = at;
        } else if (!*pattern && (is_loose || at == text.length)) {
            return true;
        } else if (*pattern && at < text.length &&
                   (*pattern == '?' || same_letter(*pattern, text.bytes[at]))) {
            pattern++;
            at++;
        } else if (after_star && retry_at < text.length) {
            pattern = after_star;
            at = ++retry_at;
        } else {
            return false;
        }
    }
}

static bool matches(const char *pattern, Slice text) {
    return matches_pattern(pattern, text, !strpbrk(pattern, "*?"));
}

bool spark_matches(const char *pattern, const Run *run, const char *path) {
    return !pattern || matches(pattern, slice_of(run->name)) ||
           matches(pattern, slice_of(run->id)) || matches(pattern, slice_of(path));
}

/* False unless the head has the setting, whole and with nothing escaped in it. */
static bool differs_in_head(Slice head, const char *quoted_key, const char *pattern) {
    slice_take_until(&head, quoted_key);
    bool is_whole = slice_find(head, "\"");
    Slice value = slice_take_until(&head, "\"");
    return is_whole && !slice_find(value, "\\") && !matches(pattern, value);
}

/* Spares the download of a log whose first lines tell that it is not wanted. */
static bool is_ruled_out(Slice head, const char *pattern, const char *path) {
    return pattern && !matches(pattern, slice_of(path)) &&
           differs_in_head(head, "\"spark.app.name\":\"", pattern) &&
           differs_in_head(head, "\"spark.app.id\":\"", pattern);
}

static LogOutcome read_entry(Source *source, const LogEntry *entry, const char *pattern,
                             ReadOptions options, Job *job, Error *error) {
    Slice head = {0};
    const Format *format = NULL;
    bool is_rolled = source_is_folder(source);
    if ((!is_rolled || pattern) && !sniff_entry(source, &format, &head, error))
        return LOG_FAILED;
    if (!is_rolled && format != &spark_format) {
        error_set(error, "%s: is %s", source_name(source),
                  entry->stored_bytes > 0 ? "not a Spark event log" : "empty");
        return entry->is_named ? LOG_FAILED : LOG_IS_NONE;
    }
    if (is_ruled_out(head, pattern, entry->path))
        return LOG_DOES_NOT_MATCH;
    options.takes_jobless_run = true;
    if (!read_source(source, &spark_format, options, job, error))
        return LOG_FAILED;
    return spark_matches(pattern, job->run, entry->path) ? LOG_READ : LOG_DOES_NOT_MATCH;
}

LogOutcome spark_read_entry(const Source *folder, const LogEntry *entry, const char *pattern,
                            const ReadOptions *options, Job *job, Error *error) {
    Source *source = open_entry(folder, entry, error);
    LogOutcome outcome =
        source ? read_entry(source, entry, pattern, *options, job, error) : LOG_FAILED;
    source_close(source);
    return outcome;
}
