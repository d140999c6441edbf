/* The kinds of value that options take. */
#pragma once

#include "app/options.h"

#define AT(member) offsetof(Options, member)

/* Files that weir reads, and that no output may replace. */
OptionParser option_input, option_inputs;
OptionParser option_text, option_time, option_threads, option_cores, option_seed, option_core_list,
    option_named_number, option_switch, option_texts, option_positive, option_data_scale,
    option_price, option_rate, option_window, option_interval, option_bound, option_excluded,
    option_optional_time, option_ratio, option_history_size, option_alignment, option_thread_dumps,
    option_ignored, option_percentile, option_quiet, option_utilization, option_allowance,
    option_parallelism, option_records, option_machines;
