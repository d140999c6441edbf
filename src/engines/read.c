#include "engines/read.h"

#include "base/pipeline.h"
#include "engines/live.h"
#include "engines/traces.h"
#include "formats/http_settings.h"
#include "io/listener.h"
#include "io/text.h"

enum {
    MAX_USEFUL_THREADS = 8, /* past this, reading the bytes is what limits */
    MIN_BYTES_FOR_THREADS = 64 << 10
};

/* Each engine's, and then those of no engine; NULL past the last. */
static const Format *format_at(size_t index) {
    static const Format *const others[] = {&recording_format, &ds2_format,     &measured_run_format,
                                           &trace_format,     &cluster_format, &flow_format};
    for (const Engine *const *engine = engines; *engine; engine++)
        for (const Format *const *format = (*engine)->formats; format && *format; format++)
            if (index-- == 0)
                return *format;
    return index < COUNT_OF(others) ? others[index] : NULL;
}

#define FOR_EACH_FORMAT(format, at) for (size_t at = 0; ((format) = format_at(at)); (at)++)

static const char *format_names(Arena *arena) {
    const char *names = "";
    const Format *format;
    FOR_EACH_FORMAT(format, i) {
        names = arena_printf(arena, "%s%s%s", names, i ? ", " : "", format->name);
    }
    return names;
}

static const Format *format_named(Arena *arena, const char *name, Error *error) {
    const Format *format;
    FOR_EACH_FORMAT(format, i) {
        if (strcmp(format->name, name) == 0)
            return format;
    }
    error_usage(error, "--format: \"%s\" is not one of %s", name, format_names(arena));
    return NULL;
}

static const Format *format_of(Slice head, bool is_alone) {
    const Format *format;
    for (Signs signs = 0; signs < SIGNS_COUNT; signs++) {
        FOR_EACH_FORMAT(format, i) {
            if (format->sniff && format->signs == signs && (is_alone || format->takes_many_parts) &&
                format->sniff(head))
                return format;
        }
    }
    return NULL;
}

const Format *format_of_folder(Slice head) {
    return format_of(head, false);
}

typedef struct {
    const Format *format;
    bool has_content, is_binary;
    const char *mistake;
} Sniffed;

/* What people bring in place of the file that they mean. */
static const char *likely_mistake(Slice bytes, Slice head) {
    static const char *const signs[][2] = {
        {"```", "begins with a Markdown fence (```); remove it"},
        {"//", "begins with a comment, which JSON cannot have"},
        {"<!DOCTYPE html", "is a web page, such as a login form or a file's preview"},
        {"<!doctype html", "is a web page, such as a login form or a file's preview"},
        {"<html", "is a web page, such as a login form or a file's preview"},
        {"{\\rtf", "is rich text; save it as plain text"},
        {"version https://git-lfs", "is a pointer of Git LFS; run git lfs pull"},
        {"SQLite format", "is a database; weir history reads the autoscaler's"},
        {"7z\u00BC", "is a 7-Zip archive; unpack it"},
        {"Rar!", "is a RAR archive; unpack it"},
    };
    if (bytes.length >= 4 &&
        (!memcmp(bytes.bytes, "\xFF\xFE\0\0", 4) || !memcmp(bytes.bytes, "\0\0\xFE\xFF", 4)))
        return "is in UTF-32; save it as UTF-8";
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (slice_starts_with(slice_trim(head), signs[i][0]))
            return signs[i][1];
    return NULL;
}

static bool sniff_part(Source *source, size_t part, Sniffed *sniffed, Error *error) {
    Arena scratch = {0};
    Slice bytes, head;
    bool read =
        source_part_head(source, part, &bytes, error) && text_decode(&scratch, bytes, &head, error);
    if (read && slice_trim(head).length) {
        sniffed->has_content = true;
        sniffed->is_binary = memchr(head.bytes, '\0', head.length) != NULL;
        sniffed->mistake = likely_mistake(bytes, head);
        sniffed->format = format_of(head, source_part_count(source) == 1);
    }
    arena_free(&scratch);
    return read;
}

/* JAX writes a trace beside each profile, and that lacks the dependencies. */
static const Format *format_by_part_name(Source *source) {
    const Format *format;
    FOR_EACH_FORMAT(format, i) {
        for (size_t part = 0; format->part_name && part < source_part_count(source); part++)
            if (strstr(source_part_path(source, part), format->part_name))
                return format;
    }
    return NULL;
}

static const Format *sniff_source(Arena *arena, Source *source, Error *error) {
    size_t parts = source_part_count(source);
    Sniffed sniffed = {.format = parts > 1 ? format_by_part_name(source) : NULL};
    for (size_t part = 0; part < parts && !sniffed.format; part++)
        if (!sniff_part(source, part, &sniffed, error))
            return NULL;
    if (sniffed.format)
        return sniffed.format;
    const char *name = source_name(source);
    if (!sniffed.has_content)
        error_set(error, "%s: is empty", name);
    else if (parts > 1)
        error_set(
            error,
            "%s: its %zu files hold no Spark event log, trace or DS2 rates; name the one to read",
            name, parts);
    else if (sniffed.mistake)
        error_set(error, "%s: %s", name, sniffed.mistake);
    else
        error_set(error, "%s: is %s in none of the formats that weir reads (%s)", name,
                  sniffed.is_binary ? "binary data" : "text", format_names(arena));
    return NULL;
}

static bool finish_job(Job *job, Error *error) {
    if (job->samples) {
        const char *name = job->samples->engine;
        const Engine *engine = name ? engine_named(name) : engine_of(job->vocabulary);
        if (!engine)
            return error_set(error, "%s: is of an engine that this weir does not know, \"%.60s\"",
                             job->source, name);
        samples_set_vocabulary(job->samples, engine->vocabulary);
    }
    return job_mask_secrets(job) || error_no_memory(error);
}

bool read_source(Source *source, const Format *format, ReadOptions options, Job *job,
                 Error *error) {
    job->source = arena_copy(&job->arena, slice_of(source_name(source)));
    job->format = format->name;
    if (!format->read)
        return error_usage(error, "%s: is not the URL of a running %s cluster", job->source,
                           format->name);
    if (!format->takes_many_parts && source_part_count(source) != 1)
        return error_set(error, "%s: holds %zu files, but the %s format is one file", job->source,
                         source_part_count(source), format->name);
    bool has_times = (options.from || options.to) && !format->picks_times;
    if (!format->picks_pieces && (options.query || options.job_group || has_times))
        return error_usage(
            error, "%s: --query, --job-group, --from and --to pick no piece of the %s format",
            job->source, format->name);
    if (!options.threads)
        options.threads = source_bytes(source) > 0 && source_bytes(source) < MIN_BYTES_FOR_THREADS
                              ? 1
                              : MIN(machine_cores(), MAX_USEFUL_THREADS);
    return format->read(source, &options, job, error) && finish_job(job, error);
}

static Source *open_source(const char *location, const ReadOptions *options, Error *error) {
    Arena scratch = {0};
    HttpSettings http = {0};
    Source *source = NULL;
    if (!http_is_url(location) || read_http_settings(&scratch, options, &http, error))
        source = source_open_with(
            location, &http,
            (SourceObserver){options->progress, options->progress_context, options->cancel}, error);
    arena_free(&scratch);
    return source;
}

void read_options_list_inputs(Arena *arena, const ReadOptions *options, Texts *inputs) {
    const char *const paths[] = {options->token_path,        options->credentials_path,
                                 options->ca_path,           options->certificate_path,
                                 options->key_path,          options->topology_path,
                                 options->source_rates_path, options->operator_rates_path};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i])
            ARRAY_PUSH(arena, *inputs, arena_copy(arena, slice_of(paths[i])));
    for (size_t i = 0; i < options->server_credentials.count; i++)
        ARRAY_PUSH(arena, *inputs,
                   arena_copy(arena, slice_of(options->server_credentials.items[i].value)));
}

/* May change the location to that of a file to download. */
static Probe ask_servers(const char **location, const ReadOptions *options, Job *job,
                         Error *error) {
    const char *given = *location;
    const Format *format;
    Probe probe = PROBE_OTHER;
    FOR_EACH_FORMAT(format, i) {
        if (format->locate && *location == given)
            *location = format->locate(&job->arena, given);
        if (format->read_server && *location == given && probe == PROBE_OTHER)
            probe = format->read_server(given, options, job, error);
    }
    return *location == given && probe == PROBE_OTHER ? read_live_job(given, options, job, error)
                                                      : probe;
}

bool read_job_unless(const char *location, const ReadOptions *options, FolderClaim *claim, Job *job,
                     Error *error) {
    ARRAY_PUSH(&job->arena, job->inputs, arena_copy(&job->arena, slice_of(location)));
    read_options_list_inputs(&job->arena, options, &job->inputs);
    const Format *format = NULL;
    if (options->format && !(format = format_named(&job->arena, options->format, error)))
        return false;
    Probe probe = ask_servers(&location, options, job, error);
    if (probe == PROBE_OTHER && is_tcp_url(location))
        return error_usage(error, "%s: only explain --follow and serve listen for workers",
                           location);
    if (probe != PROBE_OTHER)
        return probe == PROBE_READ && finish_job(job, error);
    Source *source = open_source(location, options, error);
    if (!source)
        return false;
    bool has_many = source_is_folder(source) || source_part_count(source) > 1;
    if (claim && has_many && (!format || format == claim->format) && claim->wants(source)) {
        claim->folder = source;
        return true;
    }
    if (!format)
        format = sniff_source(&job->arena, source, error);
    bool read = format && read_source(source, format, *options, job, error);
    source_close(source);
    return read;
}

bool read_job(const char *location, const ReadOptions *options, Job *job, Error *error) {
    return read_job_unless(location, options, NULL, job, error);
}
