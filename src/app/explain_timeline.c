#include "analysis/causes/explain.h"
#include "app/explain.h"
#include "app/methods.h"
#include "report/explain/explanation.h"

bool explain_timeline(const Job *job, const Options *options, Answer *answer, Error *error) {
    Grouping shown;
    int64_t window_ns;
    if (!explain_begin(job, options, &shown, &window_ns, error))
        return false;
    if (!explain_job(&answer->arena, job, window_ns, options_threads(options), &answer->explanation,
                     &answer->warnings, error))
        return error_prefix(error, "%s", job->source);
    answer->explanation.shown = shown;
    answer->content = &answer->explanation;
    answer->write_text = explanation_write_text;
    answer->write_json = explanation_write_json;
    return true;
}
