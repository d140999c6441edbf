/* Finds which reader each document of a source is for. */
#include "formats/cluster/cluster_file.h"

#include "formats/cluster/readers.h"
#include "formats/format.h"
#include "io/text.h"

/* curl prints the answers to several URLs with nothing between them. */
static Slice take_document(Slice *text) {
    size_t depth = 0, end = text->length;
    bool is_quoted = false;
    for (size_t at = 0; text->bytes[0] == '{' && at < end; at++) {
        char byte = text->bytes[at];
        at += is_quoted && byte == '\\';
        is_quoted ^= byte == '"';
        depth += !is_quoted && byte == '{';
        if (!is_quoted && byte == '}' && !--depth &&
            slice_starts_with(slice_trim(slice_after(*text, at + 1)), "{"))
            end = at + 1;
    }
    Slice document = {text->bytes, end};
    *text = slice_trim(slice_after(*text, end));
    return document;
}

static bool read_document(ClusterReader *reader, Slice text, bool is_alone) {
    Document *document = &reader->document;
    if (!document_parse(document, text))
        return false;
    const YamlNode *root = document->root;
    if (member_at(root, "apiVersion") && is_alone)
        return read_kubernetes_nodes(reader);
    if (member_at(root, "nodes") && !member_at(root, "hosts"))
        return read_yarn_nodes(reader);
    if (member_at(root, "scheduler schedulerInfo"))
        return read_yarn_scheduler(reader);
    return is_alone ? read_own_cluster(document, reader->cluster)
                    : error_set(document->error,
                                "%s: holds several documents, which only YARN's answers for its "
                                "nodes and its scheduler may be",
                                document->name);
}

static bool read_part(ClusterReader *reader, Source *source, size_t part) {
    Document *document = &reader->document;
    bool is_alone = source_part_count(source) == 1;
    document->name = is_alone ? source_name(source)
                              : arena_printf(&document->scratch, "%s/%s", source_name(source),
                                             source_part_path(source, part));
    Slice text;
    if (!text_read(&document->scratch, source, part, &text, document->error))
        return false;
    do {
        Slice one = take_document(&text);
        is_alone &= !text.length;
        if (!read_document(reader, one, is_alone))
            return false;
    } while (text.length);
    return true;
}

static bool read_parts(Arena *arena, Source *source, Cluster *cluster, Warnings *warnings,
                       Error *error) {
    *cluster = (Cluster){0};
    ClusterReader reader = {{.arena = arena, .error = error}, cluster, .warnings = warnings};
    bool read = true;
    for (size_t part = 0; read && part < source_part_count(source); part++)
        read = read_part(&reader, source, part);
    if (arena->exhausted || reader.document.scratch.exhausted)
        read = error_no_memory(error);
    arena_free(&reader.document.scratch);
    return read &&
           (cluster->types.count ||
            error_set(error,
                      "%s: names no host that takes work; of YARN, give the answers of both "
                      "/ws/v1/cluster/nodes and /ws/v1/cluster/scheduler",
                      source_name(source)));
}

bool read_cluster_with_warnings(Arena *arena, const char *path, Cluster *cluster,
                                Warnings *warnings, Error *error) {
    Source *source = source_open(path, NULL, NULL, error);
    bool read = source && read_parts(arena, source, cluster, warnings, error);
    source_close(source);
    return read;
}

bool read_cluster_file(Arena *arena, const char *path, Cluster *cluster, Error *error) {
    return read_cluster_with_warnings(arena, path, cluster, &(Warnings){0}, error);
}

static bool has_key(Slice head, const char *key) {
    for (const char *at; (at = slice_find(head, key));) {
        head = slice_after(head, (size_t)(at - head.bytes) + strlen(key));
        Slice rest = head;
        slice_take(&rest, "\"");
        if (slice_starts_with(slice_trim(rest), ":"))
            return true;
    }
    return false;
}

static bool sniff(Slice head) {
    return (has_key(head, "apiVersion") && has_key(head, "allocatable")) ||
           has_key(head, "nodeHTTPAddress") || has_key(head, "schedulerInfo") ||
           (has_key(head, "hosts") && has_key(head, "cores") && !has_key(head, "operators"));
}

static bool read_cluster(Source *source, const ReadOptions *options, Job *job, Error *error) {
    (void)options;
    job->cluster = ARENA_NEW(&job->arena, Cluster, 1);
    return job->cluster ? read_parts(&job->arena, source, job->cluster, &job->warnings, error)
                        : error_no_memory(error);
}

const Format cluster_format = {.name = "cluster",
                               .sniff = sniff,
                               .signs = SIGNS_LOOSE,
                               .read = read_cluster,
                               .takes_many_parts = true};
