#include "service/serve/sources_api.h"

#include "base/digest.h"

#include <stdlib.h>

static const char JSON_TYPE[] = "application/json";

static void write_error(JsonWriter *json, const void *message) {
    json_string(json, "error", message);
}

Reply reply_error(unsigned status, const char *message) {
    return (Reply){status, JSON_TYPE, .body = blob_adopt(served_object(write_error, message))};
}

/* A client that has this body already is told so. */
static Reply give(const ServerRequest *request, Blob *body) {
    const char *held = request_header(request, "If-None-Match");
    bool is_held = body && held && strstr(held, body->tag);
    return (Reply){is_held ? 304 : 200, JSON_TYPE, body, "ETag", body ? body->tag : NULL};
}

static Reply give_answer(ReportCache *cache, const ServerRequest *request,
                         const Question *question) {
    Error failure;
    Blob *body = report_cache_take(cache, question, &failure);
    if (body)
        return give(request, body);
    if (failure.status)
        return reply_error(failure.status == WEIR_USAGE && question->kind ? 400 : 500,
                           failure.message);
    Reply reply = reply_error(202, "it is being read; ask again");
    reply.header = "Retry-After";
    reply.header_value = "1";
    return reply;
}

/* A source that is read rather than watched also goes by its key. */
static Panel *find_panel(const Dashboard *dashboard, Slice name) {
    for (Panel *panel = dashboard->panels; panel; panel = panel->next) {
        char id[24];
        snprintf(id, sizeof id, "%" PRIu64, panel->id);
        if (slice_is(name, id) || (panel->cached && slice_is(name, digest_in_hex(panel->key).text)))
            return panel;
    }
    return NULL;
}

static const char *argument(const ServerRequest *request, const char *name) {
    const char *value = request_argument(request, name);
    return value && *value ? value : NULL;
}

/* False if the path is none of a question's. */
static bool parse_question(const Dashboard *dashboard, const ServerRequest *request,
                           const char *path, Question *question) {
    static const char *const paths[ASK_KIND_COUNT] = {"", "/report", "/what-if", "/diff"};
    Slice row = slice_of(path);
    Subject *subject = &question->subject;
    if (slice_take(&row, "/applications/") && row.length &&
        strspn(row.bytes, "0123456789") == row.length) {
        const char *key = report_cache_row_key(subject->panel, request_argument(request, "id"),
                                               strtoull(row.bytes, NULL, 10));
        question->kind = ASK_REPORT;
        subject->application = key ? key : "";
        return true;
    }
    while (strcmp(path, paths[question->kind]) != 0)
        if (++question->kind == ASK_KIND_COUNT)
            return false;
    if (question->kind == ASK_SOURCE)
        return true;
    subject->application = argument(request, "application");
    for (size_t i = 0; i < QUESTION_FLAG_COUNT; i++)
        question->flags[i] = argument(request, question_flags[i]);
    const char *other = argument(request, "before-source");
    if (question->kind == ASK_DIFF)
        question->before =
            (Subject){other ? find_panel(dashboard, slice_of(other)) : subject->panel,
                      argument(request, "before")};
    return true;
}

static Reply give_question(ReportCache *cache, const ServerRequest *request,
                           const Question *question) {
    const Subject subjects[] = {question->subject, question->before};
    size_t count = question->kind == ASK_DIFF ? 2 : question->kind != ASK_SOURCE;
    for (const Subject *subject = subjects; subject < subjects + count; subject++) {
        if (!subject->panel || !subject->panel->cached)
            return reply_error(404, "there is no such source to compare with");
        /* The source's own reply says that it is being read, or why it cannot be. */
        if (subject->panel->state != PANEL_ENDED)
            return give_answer(cache, request, &(Question){.subject.panel = subject->panel});
        if (!report_cache_has(*subject))
            return reply_error(404, "there is no such application");
    }
    return give_answer(cache, request, question);
}

Reply sources_api_reply(Dashboard *dashboard, ReportCache *cache, const ServerRequest *request,
                        const char *path) {
    if (!*path)
        return give(request, dashboard_list(dashboard));
    Slice name = {path + 1, strcspn(path + 1, "/")};
    Panel *panel = *path == '/' ? find_panel(dashboard, name) : NULL;
    if (!panel)
        return reply_error(404, "there is no such source");
    path = name.bytes + name.length;
    if (!panel->cached && !*path)
        return give(request, panel_body(panel));
    Question question = {.subject.panel = panel};
    return panel->cached && parse_question(dashboard, request, path, &question)
               ? give_question(cache, request, &question)
               : reply_error(404, "there is nothing at this path");
}
