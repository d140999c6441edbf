#include "cli/command.h"

static bool run(Invocation *invocation, weir_error *error) {
    if (!weir_options_set(invocation->options, "latest", NULL, error))
        return false;
    weir_job *job = terminal_open_job(invocation->sources[0], invocation->options, error);
    weir_prediction *prediction = job ? weir_predict(job, invocation->options, error) : NULL;
    PRINT_RESULT(prediction, prediction, written);
    weir_prediction_free(prediction);
    weir_job_free(job);
    return written;
}

const Command predict_command = {
    .name = "predict",
    .operands = "SOURCE",
    .summary = "Predict the run time with other cores or faster operators",
    .examples =
        "  weir predict app-20260301-0042.zstd --cores 16,32,64\n"
        "  weir predict s3://logs/app-20260301-0042 --executors 8,16 --data-scale 3 --price 0.40\n"
        "  weir predict app-20260301-0042.zstd --speedup 'Etl.scala:88=2'\n"
        "  weir predict examples/flows/orders.yaml --cores 2,4,8 --formulas\n"
        "  weir predict load.hpl --run sample.json --records 20M --parallelism lookup=4\n"
        "  weir predict http://localhost:8081 --rate 250k/s --parallelism enrich=12\n"
        "  weir predict logs/ orders.jsonl --cluster cluster.yaml --hosts 40 --lose rack-a@02:00\n",
    .run = run,
};
