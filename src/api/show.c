#include "report/show.h"
#include "api/answer.h"
#include "model/shape.h"
#include "report/flow_file.h"

static bool write_shown(const Shown *shown, weir_output output, FILE *file, Error *error) {
    if (output == WEIR_FLOW)
        return flow_file_write(file, shown->flow, error) && finish_writing(file, error);
    if (output == WEIR_DOT) {
        show_write_dot(file, shown->flow);
        return finish_writing(file, error);
    }
    Answer answer = {.warnings = shown->job->warnings,
                     .content = shown,
                     .write_text = show_write_text,
                     .write_json = show_write_json};
    return answer_write(&answer, output, file, error);
}

bool weir_job_write(const weir_job *job, weir_output output, FILE *file, weir_error *error) {
    error = ERROR_OR_SPARE(error);
    Arena scratch = {0};
    Flow shape = {0};
    bool written = job->run     ? run_shape(&scratch, job->run, &shape, error)
                   : job->trace ? trace_shape(&scratch, job->trace, &shape, error)
                                : true;
    Shown shown = {job, job->flow ? job->flow : &shape};
    written = written && write_shown(&shown, output, file, error);
    arena_free(&scratch);
    return written;
}
