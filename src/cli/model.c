#include "cli/command.h"
#include "cli/signals.h"

#include <unistd.h>

/* A campaign takes hours and often writes to a log, which gets a line now and then. */
static void show_runs(void *context, double done, double total) {
    (void)context;
    if (isatty(STDERR_FILENO))
        fprintf(stderr, done < total ? "\r\x1b[Krun %.0f of %.0f" : "\r\x1b[K", done + 1, total);
    else if (done > 0 && (long)done % 50 == 0)
        fprintf(stderr, "weir: %.0f of %.0f runs are done\n", done, total);
}

static void show_training(void *context, double done, double total) {
    (void)context;
    fprintf(stderr, done < total ? "\r\x1b[Ktraining: %3.0f%%" : "\r\x1b[K", 100 * done / total);
}

static bool run_collect(Invocation *invocation, weir_error *error) {
    if (!invocation->output_path)
        return wrong_usage(error, "model collect needs -o FILE, the data set to add to");
    weir_job **jobs = terminal_open_jobs(invocation->sources, invocation->source_count,
                                         invocation->options, error);
    weir_options_on_progress(invocation->options, show_runs, NULL);
    stop_on_signal(invocation->options);
    bool collected =
        jobs && weir_model_collect(jobs, invocation->source_count, invocation->output_path,
                                   invocation->options, invocation->output, stdout, error);
    terminal_free_jobs(jobs);
    return collected;
}

static bool run_train(Invocation *invocation, weir_error *error) {
    if (!invocation->output_path)
        return wrong_usage(error, "model train needs -o FILE, where the model is saved");
    weir_options_on_progress(invocation->options, isatty(STDERR_FILENO) ? show_training : NULL,
                             NULL);
    return weir_model_train(invocation->sources, invocation->source_count, invocation->output_path,
                            invocation->options, invocation->output, stdout, error);
}

static bool run_eval(Invocation *invocation, weir_error *error) {
    return weir_model_evaluate(invocation->sources, invocation->source_count, invocation->options,
                               invocation->output, stdout, error);
}

const Command model_collect_command = {
    .name = "model collect",
    .operands = "[SOURCE...]",
    .summary = "Run generated or given queries on Flink, and add them to a data set",
    .examples =
        "  weir model collect -o runs.jsonl --queries 100 --cores 4 --task-managers 2\n"
        "  weir model collect -o runs.jsonl --cluster http://localhost:8081 --length 30s\n"
        "  weir model collect examples/flows/fraud.yaml -o runs.jsonl --parallelism score=8\n",
    .run = run_collect,
};

const Command model_train_command = {
    .name = "model train",
    .operands = "[DATA...]",
    .summary = "Train a cost model of streaming queries on data sets of runs",
    .examples = "  weir model train runs.jsonl --hold-out 20% -o mine.model\n"
                "  weir model train runs.jsonl --from shipped -o mine.model\n"
                "  weir model train --history history.db --from shipped -o mine.model\n",
    .run = run_train,
};

const Command model_eval_command = {
    .name = "model eval",
    .operands = "DATA...",
    .summary = "Score a cost model on the runs of queries that it was not trained on",
    .examples = "  weir model eval model/runs/training\n"
                "  weir model eval runs.jsonl --model mine.model --model shipped\n",
    .run = run_eval,
};
