#include "cli/command.h"
#include "cli/signals.h"

static bool follow(const Invocation *invocation, weir_error *error) {
    stop_on_signal(invocation->options);
    return (!terminal_takes_a_screen() ||
            weir_options_set(invocation->options, "screen", NULL, error)) &&
           weir_follow(invocation->sources[0], invocation->options, invocation->output, stdout,
                       error);
}

static bool run(Invocation *invocation, weir_error *error) {
    if (invocation->follows)
        return follow(invocation, error);
    weir_job *job = NULL;
    weir_survey *survey;
    bool wants_table = invocation->output == WEIR_CSV || invocation->has_price;
    terminal_open(invocation->sources[0], invocation->options, wants_table ? NULL : &job, &survey,
                  error);
    weir_explanation *why = job ? weir_explain(job, invocation->options, error) : NULL;
    PRINT_RESULT(survey, survey, is_surveyed);
    PRINT_RESULT(explanation, why, is_explained);
    weir_survey_free(survey);
    weir_explanation_free(why);
    weir_job_free(job);
    return is_surveyed || is_explained;
}

const Command explain_command = {
    .name = "explain",
    .operands = "SOURCE",
    .summary = "Say why a run was slow: what lay on its critical path",
    .examples = "  weir explain http://localhost:8081 --job orders\n"
                "  weir explain app-20260301-0042.zstd\n"
                "  weir explain cluster-log/ --by query --from 14:00 --to 15:30\n"
                "  weir explain cluster-log/ --query 412\n"
                "  weir explain http://history.example:18080/history/app-20260301-0042/jobs/\n"
                "  weir explain s3://logs/spark-events/ --since 7d --match 'nightly-*'\n"
                "  weir explain trace.json.gz --window 100ms --by worker\n"
                "  weir explain nightly.hwf --run run.json\n"
                "  weir explain --follow tcp://127.0.0.1:9400\n"
                "  weir explain logs/ --cluster cluster.yaml\n",
    .run = run,
};
