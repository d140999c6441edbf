/* The cheapest way to run a job again: its executors, their memory, and the settings that cure its
 * faults. docs/methods/configuration.md has the rules and their reasons. */
#pragma once

#include "analysis/causes/memory.h"
#include "analysis/replay/forecast.h"

/* So much memory costs as much as a core, where a cloud prices them apart. */
#define BYTES_PER_CORE (9 * 0x1p30)

typedef struct {
    RunForecast forecast;
    uint32_t executors, executor_cores; /* 0 where the driver runs the tasks */
    MemoryNeed need;
    /* In core-hours, with memory counted as cores. The second is with the run's own settings. */
    double cost, own_cost;
    double own_weight; /* what one of the run's cores costs, with its memory */
    bool meets_target;
    Remedy cures, allocation; /* the settings that it takes from findings, and for idle executors */
    Remedy block;             /* all of its settings, each with a reason */
} Configuration;

/* The jobs must end within `deadline_s`; with NaN they must be no slower than they were. With a
 * deadline the forecaster has found its limit. False if memory runs out. */
bool configuration_choose(Arena *arena, const Forecaster *forecaster, const Findings *findings,
                          double deadline_s, Configuration *configuration);

/* block.c */
void configuration_list_settings(Arena *arena, const Run *run, bool has_deadline,
                                 Configuration *configuration);

/* What a core costs with its part of the memory. */
static inline double core_weight(ExecutorMemory memory, uint32_t executor_cores) {
    return 1 + (executor_cores ? memory_bytes(memory) / BYTES_PER_CORE / executor_cores : 0);
}

static inline double configuration_saving(const Configuration *configuration) {
    return configuration->own_cost > 0 ? 1 - configuration->cost / configuration->own_cost : 0;
}
