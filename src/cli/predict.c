#include "cli/terminal.h"

static int run(const Invocation *invocation) {
    weir_error error;
    weir_job *job = terminal_open_job(invocation->sources[0], invocation->options, &error);
    weir_prediction *prediction = job ? weir_predict(job, invocation->options, &error) : NULL;
    bool written =
        prediction && weir_prediction_write(prediction, invocation->output, stdout, &error);
    for (size_t i = 0; written && weir_prediction_warning(prediction, i); i++)
        terminal_warn(weir_prediction_warning(prediction, i));
    weir_prediction_free(prediction);
    weir_job_free(job);
    return written ? WEIR_OK : terminal_fail(&error);
}

static const Flag flags[] = {
    {"cores", "N,N,...", "the numbers of cores (for Spark, of task slots) to predict for"},
    {"host-cores", "N", "Spark: the real cores of each host, which its slots then share"},
    {"speedup", "NAME=X", "make operators whose name contains NAME X times as fast; repeatable"},
    {"calibration", "FILE", "take contention from a file that weir calibrate wrote"},
    {0},
};

const Command predict_command = {
    .name = "predict",
    .operands = "SOURCE",
    .summary = "Predict the run time with other cores or faster operators",
    .flags = flags,
    .examples = "  weir predict app-20260301-0042.zstd --cores 16,32,64\n"
                "  weir predict app-20260301-0042.zstd --speedup 'Etl.scala:88=2'\n",
    .run = run,
};
