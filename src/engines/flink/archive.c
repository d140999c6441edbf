/* A history server's archive, which holds the REST API's last answers about a job as strings, or
 * one saved answer to /jobs/ID or /jobs/ID/plan. */
#include "engines/collector.h"
#include "engines/flink/answers.h"
#include "engines/flink/failures.h"
#include "engines/flink/formats.h"
#include "engines/flink/plan.h"
#include "formats/format.h"
#include "io/json_fault.h"
#include "io/text.h"

static bool sniff(Slice head) {
    head = slice_trim(head);
    return slice_starts_with(head, "{") &&
           ((slice_find(head, "\"archive\"") && slice_find(head, "\"/jobs/")) ||
            (slice_find(head, "\"jid\"") &&
             (slice_find(head, "\"vertices\"") || slice_find(head, "\"nodes\""))));
}

typedef struct {
    Arena scratch;
    Names paths;
    ARRAY(const char *) answers; /* one for each path */
    const char *job_path;
} JobArchive;

static void index_archive(JobArchive *archive, const JsonNode *entries) {
    FOR_EACH_CHILD(entry, entries) {
        Slice path = slice_of(node_text(entry, "path"));
        if (names_intern(&archive->scratch, &archive->paths, path) == archive->answers.count)
            ARRAY_PUSH(&archive->scratch, archive->answers, node_text(entry, "json"));
        if (slice_starts_with(path, "/jobs/") && !slice_is(path, "/jobs/overview") &&
            !slice_find(slice_after(path, strlen("/jobs/")), "/"))
            archive->job_path = path.bytes;
    }
}

static const JsonNode *answer_to(JobArchive *archive, const char *path, const char *id) {
    if (!archive->job_path || archive->scratch.exhausted)
        return NULL;
    const char *whole = arena_printf(&archive->scratch, "%s%s%s", archive->job_path, path, id);
    uint32_t at = names_find(&archive->paths, slice_of(whole));
    return at == NO_ID ? NULL
                       : json_tree_parse(&archive->scratch, slice_of(archive->answers.items[at]));
}

static bool read_text(JobArchive *archive, Slice text, Job *job, Error *error) {
    const JsonNode *details = json_tree_parse(&archive->scratch, text);
    if (!details)
        return json_refuse(job->source, text, text, error);
    if (node_member(details, "archive")) {
        index_archive(archive, node_member(details, "archive"));
        if (!(details = answer_to(archive, "", "")))
            return error_set(error, "%s: the archive has no readable entry /jobs/ID", job->source);
    }
    Snapshot snapshot = snapshot_blank(node_number(details, "now") / 1000);
    if (!flink_read_details(&job->arena, details, &snapshot, error))
        return error_prefix(error, "%s", job->source);
    flink_set_failures(&job->arena, answer_to(archive, "/exceptions", ""), 1000 * snapshot.time_s,
                       &snapshot);
    snapshot.checkpoint_period_s =
        flink_checkpoint_period_s(answer_to(archive, "/checkpoints/config", ""));
    for (size_t v = 0; v < snapshot.topology.vertices.count; v++) {
        const Vertex *vertex = &snapshot.topology.vertices.items[v];
        const JsonNode *subtasks = answer_to(archive, "/vertices/", vertex->id);
        if (subtasks)
            flink_read_subtasks(&job->arena, subtasks, vertex, &snapshot);
        else
            flink_read_sums(&job->arena, details, vertex, &snapshot);
    }
    /* Where the plan is of no use, the measurements may still be. */
    flink_read_rest_plan(node_member(details, "plan"), &snapshot.topology, job, &(Error){0});
    return (!archive->scratch.exhausted || error_no_memory(error)) &&
           job_fill_from_snapshot(job, &snapshot, true, error);
}

static bool read_archive(Source *source, const ReadOptions *options, Job *job, Error *error) {
    (void)options;
    JobArchive archive = {0};
    Slice text;
    bool read = text_read(&archive.scratch, source, 0, &text, error) &&
                read_text(&archive, text, job, error);
    if (archive.scratch.exhausted)
        read = error_no_memory(error);
    arena_free(&archive.scratch);
    return read;
}

const Format flink_format = {.name = "flink", .sniff = sniff, .read = read_archive};
