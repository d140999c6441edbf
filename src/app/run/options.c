#include "app/option_values.h"

/* clang-format off */
const OptionGroup run_options = {"A Spark log", (const Option[]){
    {"executors", "N,N,...", FOR_PREDICT | FOR_REPORT,
     "the numbers of executors; under dynamic allocation, the most", option_core_list,
     AT(executors), PREDICT_RUN},
    {"executor-cores", "N", FOR_WHAT_IF, "the cores of each executor (default: as in the run)",
     option_cores, AT(executor_cores), ON_RUN},
    {"data-scale", "X", FOR_EXPLAIN | FOR_WHAT_IF, "what if the input were X times as large",
     option_data_scale, AT(data_scale), EXPLAIN_FLOW | ON_RUN | ON_SHARED | ON_FLOW},
    {"price", "P[/core]", FOR_WHAT_IF | FOR_EXPLAIN | FOR_SERVE,
     "what an executor, or a core, costs for an hour", option_price, AT(price), ON_RUN | SURVEY},
    {"host-cores", "N", FOR_WHAT_IF | FOR_CALIBRATE,
     "the real cores of each host, which its slots then share", option_cores, AT(host_cores),
     ON_RUN | CALIBRATE_RUNS},
    {"by", "query", FOR_PREDICT | FOR_SIZE,
     .help = "also answer for each of the longest queries by itself"},
    {"query", "IDS|TEXT", FOR_QUESTIONS | FOR_DIFF,
     "only these SQL queries, such as 12,14, or those described so", option_text, AT(read.query),
     READ_SPARK},
    {"job-group", "NAME", FOR_QUESTIONS | FOR_DIFF, "only the jobs of this group", option_text,
     AT(read.job_group), READ_SPARK},
    {0}}};

const OptionGroup survey_options = {"Many Spark logs", (const Option[]){
    {"since", "WHEN", FOR_EXPLAIN | FOR_WHAT_IF | FOR_SERVE,
     "those that ran since then, such as 7d or 2026-03-01", option_text, AT(since), SURVEY},
    {"match", "TEXT", FOR_EXPLAIN | FOR_WHAT_IF | FOR_SERVE,
     "those with TEXT in their name, id or path; * and ? are wild", option_text, AT(match), SURVEY},
    {"latest", NULL, 0, "open the latest of a job's logs, and keep the others for predictions",
     option_switch, AT(takes_latest), 0},
    {"csv", NULL, FOR_EXPLAIN, .help = "print the table for a spreadsheet"},
    {0}}};
/* clang-format on */
