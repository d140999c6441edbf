/* The page of a whole cluster: what is predicted, beside what was recorded. */
#include "app/methods.h"
#include "app/web/report.h"

bool report_write_cluster(JsonWriter *json, const void *job, const Options *options, Error *error) {
    Answer *answer = answer_question(PREDICTING, job, options, error);
    json_open_object(json, NULL);
    json_integer(json, "version", 1);
    json_string(json, "source", ((const Job *)job)->source);
    bool written = answer && report_write_lone_answer(json, "cluster", answer, error);
    json_close_object(json);
    answer_free(answer);
    return written;
}
