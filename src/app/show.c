#include "report/show.h"
#include "app/measured_query.h"
#include "app/methods.h"
#include "model/shape.h"
#include "report/cluster/cluster_file.h"
#include "report/flow/flow_file.h"

/* A workflow's hops carry no rows, but they are what joins its actions. */
static bool workflow_shape(Arena *arena, const Flow *workflow, Flow *shape, Error *error) {
    bool added = flow_copy(arena, workflow, shape) || error_no_memory(error);
    for (size_t i = 0; added && i < workflow->hops.count; i++) {
        FlowOrder hop = workflow->hops.items[i];
        added = flow_add_edge(arena, shape, hop.first, hop.then, error);
    }
    return added;
}

Answer *show_job(const Job *job, Error *error) {
    Answer *answer = answer_new(job, error);
    if (answer && job->cluster) {
        answer->content = job->cluster;
        answer->write_text = cluster_file_write_text;
        answer->write_json = cluster_show_write_json;
        return answer_finish(answer, true, error);
    }
    Shown *shown = answer ? ANSWER_CONTENT(answer, Shown, show) : NULL;
    Flow *shape = shown ? ARENA_NEW(&answer->arena, Flow, 1) : NULL;
    if (!shape)
        return answer_finish(answer, false, error);
    /* It tells what the source holds, which nothing that is missing can overturn. */
    warnings_demote_caveats(&answer->warnings);
    bool is_workflow = job->flow && job->flow->actions.count;
    *shown = (Shown){job, job->flow && !is_workflow ? job->flow : shape};
    bool shaped = job->run      ? run_shape(&answer->arena, job->run, shape, error)
                  : job->trace  ? trace_shape(&answer->arena, job->trace, shape, error)
                  : is_workflow ? workflow_shape(&answer->arena, job->flow, shape, error)
                                : true;
    return answer_finish(answer, shaped, error);
}

/* As computing, the busy time is at its most cautious. */
static bool write_measured_flow(const Job *job, FILE *file, Error *error) {
    Answer *answer = answer_new(job, error);
    if (!answer)
        return false;
    Flow flow;
    bool is_made = predict_stream(job, &(Options){0}, answer, error) &&
                   measured_flow(&answer->arena, job->plan, answer->content, &flow, error);
    for (size_t i = 0; is_made && i < flow.operators.count; i++) {
        flow.operators.items[i].cost_s = flow.operators.items[i].wait_s;
        flow.operators.items[i].wait_s = NAN;
    }
    if (is_made)
        fputs("# Each cost is a chain's measured busy time. Write wait: for what needs no core.\n",
              file);
    for (size_t i = 0; is_made && i < answer->warnings.count; i++)
        fprintf(file, "# Warning: %s.\n", answer->warnings.items[i].message);
    bool written = is_made && flow_file_write(file, &flow, error);
    answer_free(answer);
    return written;
}

static bool write_flow(const Shown *shown, FILE *file, Error *error) {
    const Job *job = shown->job;
    if (job->plan && job->samples && job->samples->are_totals && job_is_measured(job, &(Error){0}))
        return write_measured_flow(job, file, error);
    return flow_file_write(file,
                           job->plan   ? job->plan
                           : job->flow ? job->flow
                                       : shown->flow,
                           error);
}

bool show_write(const Answer *answer, weir_output output, FILE *file, Error *error) {
    const Shown *shown = answer->content;
    if (answer->write_text == cluster_file_write_text)
        return answer_write(answer, output, file, error);
    if (output == WEIR_FLOW)
        return write_flow(shown, file, error) && finish_writing(file, error);
    if (output == WEIR_DOT) {
        show_write_dot(file, shown->flow);
        return finish_writing(file, error);
    }
    return answer_write(answer, output, file, error);
}
