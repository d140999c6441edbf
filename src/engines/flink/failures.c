#include "engines/flink/failures.h"

#include "base/secrets.h"
#include "base/units.h"
#include "engines/flink/stack.h"

#include <math.h>

enum {
    LISTED = 16, /* as many as Flink keeps by default */
    LONGEST_TEXT = 240
};

static const JsonNode *entries_of(const JsonNode *answer) {
    return node_member(node_member(answer, "exceptionHistory"), "entries");
}

static const JsonNode *get_failures(FlinkRest *rest, Arena *arena, const char *job_id,
                                    unsigned most, Error *error) {
    return flink_get(rest, arena, error, "/jobs/%s/exceptions?maxExceptions=%u",
                     url_escaped(arena, job_id), most);
}

bool flink_count_failures(Connection *connection, const char *job_id, double after_ms,
                          unsigned most, JobFailures *failures, Error *error) {
    Arena scratch = {0};
    const JsonNode *answer = get_failures(flink_rest(connection), &scratch, job_id, most, error);
    *failures = (JobFailures){.latest_ms = after_ms};
    FOR_EACH_CHILD(entry, entries_of(answer)) {
        double time_ms = node_number(entry, "timestamp");
        failures->count += time_ms > after_ms;
        if (time_ms > failures->latest_ms) {
            failures->latest_ms = time_ms;
            snprintf(failures->latest_class, sizeof failures->latest_class, "%s",
                     node_text(entry, "exceptionName"));
        }
    }
    arena_free(&scratch);
    return answer != NULL;
}

/* Suppressed exceptions have causes too, but those are indented. */
static Slice root_of(const char *trace) {
    const char *last = slice_find_last(slice_of(trace), "\nCaused by: ");
    Slice root = slice_of(last ? last + strlen("\nCaused by: ") : trace);
    slice_take(&root, "org.apache.flink.util.SerializedThrowable: ");
    return root;
}

static const char *brief(Arena *arena, Slice text) {
    return brief_name(arena, secrets_masked(arena, slice_trim(text)), LONGEST_TEXT);
}

const char *flink_root_cause(Arena *arena, const char *trace) {
    Slice root = root_of(trace);
    return brief(arena, slice_take_until(&root, "\n"));
}

static const char *users_frame(Arena *scratch, Slice trace) {
    Texts frames = flink_frames(scratch, trace);
    for (size_t i = 0; i < frames.count; i++)
        if (flink_is_users_frame(frames.items[i]))
            return frames.items[i];
    return NULL;
}

static void describe(Arena *arena, const JsonNode *entry, Failures *failures) {
    Arena scratch = {0};
    const char *trace = node_text(entry, "stacktrace");
    const char *site = users_frame(&scratch, root_of(trace));
    site = site ? site : users_frame(&scratch, slice_of(trace));
    Slice attempt = slice_of(node_text(entry, "taskName"));
    Slice task = slice_take_until(&attempt, " - execution #");
    failures->exception =
        flink_root_cause(arena, *trace ? trace : node_text(entry, "exceptionName"));
    failures->site = site ? brief(arena, slice_of(site)) : NULL;
    failures->task = task.length ? brief(arena, task) : NULL;
    units_parse_count(attempt, &failures->restarts, &(Error){0});
    arena_free(&scratch);
}

static Slice class_of(const JsonNode *entry) {
    const char *root = root_of(node_text(entry, "stacktrace")).bytes;
    return (Slice){root, strcspn(root, ":\n")};
}

void flink_set_failures(Arena *arena, const JsonNode *answer, double now_ms, Snapshot *snapshot) {
    const JsonNode *latest = node_child(entries_of(answer), 0);
    Failures *failures = &snapshot->failures;
    *failures = (Failures){0};
    if (!(node_number(latest, "timestamp") > 0))
        return;
    double age_s = fmax(now_ms - node_number(latest, "timestamp"), 0) / 1000;
    snapshot->failed_s = snapshot->time_s - age_s;
    if (age_s > RECENT_FAILURE_S && snapshot->state == JOB_RUNNING)
        return;
    describe(arena, latest, failures);
    FOR_EACH_CHILD(entry, entries_of(answer)) {
        age_s = fmax(now_ms - node_number(entry, "timestamp"), 0) / 1000;
        if (failures->count > 0 && age_s > RECENT_FAILURE_S)
            break;
        failures->count++;
        failures->alike += slice_equals(class_of(entry), class_of(latest));
        failures->first_s = snapshot->time_s - age_s;
    }
}

/* Stack traces are long, so a healthy job is asked for only one. */
bool flink_read_failures(FlinkRest *rest, double now_ms, Arena *arena, Snapshot *snapshot,
                         Error *error) {
    Arena scratch = {0};
    const JsonNode *answer = get_failures(rest, &scratch, snapshot->job_id, 1, error);
    flink_set_failures(&scratch, answer, now_ms, snapshot);
    if (snapshot->failures.count > 0) {
        const JsonNode *counter =
            flink_get(rest, &scratch, &(Error){0}, "/jobs/%s/metrics?get=numRestarts",
                      url_escaped(&scratch, snapshot->job_id));
        double restarts = 0;
        units_parse_count(slice_of(node_text(node_child(counter, 0), "value")), &restarts,
                          &(Error){0});
        answer = get_failures(rest, &scratch, snapshot->job_id, LISTED, error);
        flink_set_failures(arena, answer, now_ms, snapshot);
        snapshot->failures.restarts = fmax(snapshot->failures.restarts, restarts);
    }
    arena_free(&scratch);
    return answer || rest->connection.withholds;
}
