/* The page of a whole cluster: what is predicted, beside what was recorded. */
#include "app/methods.h"
#include "app/web/report.h"

bool report_write_cluster(JsonWriter *json, const Job *job, const Options *options, Error *error) {
    Answer *answer = answer_question(PREDICTING, job, options, error);
    if (!answer)
        return false;
    Page page = {.json = json};
    json_open_object(json, NULL);
    json_integer(json, "version", 1);
    json_string(json, "source", job->source);
    answer_write_member(json, "cluster", answer);
    json_open_object(json, "prose");
    json_open_array(json, "cluster");
    answer_write_text(&page, answer);
    json_close_array(json);
    json_close_object(json);
    json_close_object(json);
    bool has_memory = !page.scratch.exhausted;
    arena_free(&page.scratch);
    answer_free(answer);
    return has_memory || error_no_memory(error);
}
