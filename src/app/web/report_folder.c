/* The table of many applications, with the reports of those that rank first. */
#include "app/job.h"
#include "app/web/report.h"
#include "report/run/survey.h"

enum {
    MOST_REPORTS = 25
};

static bool write_row(JsonWriter *json, const char *source, const Options *options,
                      TimelineRoom room, Error *error) {
    Job *job = job_open(source, options, error);
    /* A running application's log may have been renamed since the table was made. */
    if (!job)
        json_string(json, NULL, NULL);
    bool written = !job || report_write_job(json, job, options, room, error);
    job_free(job);
    return written;
}

static bool write_folder(JsonWriter *json, const void *survey, const Options *options,
                         Error *error) {
    const Survey *table = ((const Answer *)survey)->content;
    size_t count = MIN(table->rows.count, MOST_REPORTS), jobs = 0;
    for (size_t i = 0; i < table->rows.count; i += table->rows.items[i].job.runs)
        jobs++;
    json_open_object(json, NULL);
    json_integer(json, "version", 1);
    if (!report_write_lone_answer(json, "fleet", survey, error))
        return false;
    json_open_array(json, "reports");
    /* Each job's latest run comes before any job's others. */
    size_t spare = count - MIN(jobs, count);
    for (size_t i = 0, next_job = 0, left = count; left; i++) {
        if (i == next_job) {
            next_job += table->rows.items[i].job.runs;
        } else if (spare) {
            spare--;
        } else {
            json_string(json, NULL, NULL);
            continue;
        }
        left--;
        TimelineRoom room = {REPORT_ROOM.steps / count, REPORT_ROOM.steps_and_blocks / count,
                             REPORT_ROOM.tasks / count};
        if (!write_row(json, table->rows.items[i].source, options, room, error))
            return false;
    }
    json_close_array(json);
    json_close_object(json);
    return true;
}

bool report_write_table(JsonWriter *json, const void *survey, const Options *options,
                        Error *error) {
    (void)options;
    json_open_object(json, NULL);
    bool written = report_write_lone_answer(json, "fleet", survey, error);
    json_close_object(json);
    return written;
}

bool report_survey(const Answer *survey, const Options *options, weir_output output, FILE *file,
                   Error *error) {
    return options_check_aloud(options, (Usage){"many logs", PREDICTING | SIZING, ON_RUN}, error) &&
           report_deliver(write_folder, survey, options, output, file, error);
}
