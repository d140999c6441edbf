#include "app/option_values.h"

/* clang-format off */
const OptionGroup flow_options = {"A flow", (const Option[]){
    {"records", "[NAME=]N", FOR_EXPLAIN | FOR_WHAT_IF,
     "the records that the source, or source NAME, reads; repeatable", option_records, AT(records),
     EXPLAIN_FLOW | ON_FLOW | ON_SHARED},
    {"machines", "N|LIST", FOR_WHAT_IF,
     "partition over N machines, or CORES[@SPEED],... such as 8,4@0.5", option_machines,
     AT(machines), ON_FLOW | ON_QUERY},
    {"reorder", NULL, FOR_PREDICT, "find the quickest order of movable operators, and their copies",
     option_switch, AT(reorder), PREDICT_FLOW},
    {"movable", "NAME", FOR_PREDICT, "let --reorder move operator NAME; repeatable", option_texts,
     AT(movable), PREDICT_FLOW},
    {"max", "[NAME=]N", FOR_PREDICT,
     .help = "let --reorder propose at most N copies, or of NAME; repeatable"},
    {"formulas", NULL, FOR_PREDICT, "show the classic formulas beside the answer", option_switch,
     AT(formulas), PREDICT_FLOW},
    {"block", "N", FOR_PREDICT, "simulate in blocks of N records, not record by record",
     option_positive, AT(block_records), PREDICT_FLOW},
    {0}}};
/* clang-format on */
