#include "analysis/response_time/cures.h"
#include "app/explain.h"
#include "app/flow/flow_setup.h"
#include "app/methods.h"

bool explain_flow(const Job *job, const Options *options, Answer *answer, Error *error) {
    if (!explain_begin(job, options, &(Grouping){0}, &(int64_t){0}, error))
        return false;
    /* A report passes on its questions for predict too, and those are not what happened. */
    Options as_run = {.run_paths = options->run_paths,
                      .records = options->records,
                      .data_scale = options->data_scale};
    const FlowSetup *setup = flow_set_up(answer, job, &as_run, error);
    if (!setup)
        return false;
    if (setup->scenario.is_stream)
        return error_set(
            error, "%s: has a rate, and explain takes a batch; predict names a stream's bottleneck",
            job->source);
    FlowExplanation *why = ANSWER_CONTENT(answer, FlowExplanation, flow_explanation);
    if (!why)
        return error_no_memory(error);
    *why = (FlowExplanation){.explanation = &answer->explanation, .check = setup->check};
    double gc_part = setup->check.cores ? setup->check.gc_s / setup->check.measured_s : 0;
    if (!flow_path_find(&answer->arena, &setup->scenario, &why->path, error) ||
        !flow_find_cures(&answer->arena, &why->path, job->vocabulary, gc_part,
                         &answer->explanation.findings, error))
        return error_prefix(error, "%s", job->source);
    flow_path_summarise(&answer->arena, &why->path, &answer->explanation);
    flow_warn_about(answer, &setup->scenario, &why->path.forecast);
    return true;
}
