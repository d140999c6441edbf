/* Predictions for a run: its replay on other numbers of cores, each with a range. */
#pragma once

#include "analysis/replay/consensus.h"
#include "analysis/replay/resize.h"
#include "base/warnings.h"

typedef struct Forecaster {
    Replay replay;
    Workload workload;
    ReplayCosts costs; /* with the speed-ups */
    bool has_speedups;
    HostModel host;               /* its executors may be of another size than the run's */
    const Allocation *allocation; /* NULL: executors arrive as they did in the run */
    bool sizes_whole_executors;
    uint32_t min_cores;        /* on fewer, a task or a barrier stage cannot start */
    const RunOperator *widest; /* which needs them; or NULL */
    double data_scale;
    /* Other runs of the job, with the same changes. Each one's data_scale leads to the same data.
     */
    ARRAY(struct Forecaster *) others;
    double recorded_s;   /* the run itself */
    double replayed_s;   /* its replay, unchanged and at its own size */
    double late_s;       /* lost to late executors, where their coming is not replayed; else 0 */
    double cpu_fraction; /* NaN if the log does not say */
    bool is_stream;      /* of several batches */
    bool has_parallel_stages; /* within one job, where their order is the scheduler's whim */
    /* Set by forecaster_find_limit. */
    double fastest_s;      /* on any number of cores */
    uint32_t enough_cores; /* the fewest that come within 5% of it */
    const char *limit;     /* what holds the run up then */
} Forecaster;

/* These return false if memory runs out. */

bool forecaster_start(Arena *arena, const Run *run, HostModel host, Forecaster *forecaster);
/* Makes every operator whose name contains `name` `factor` times as fast. Returns how many. */
size_t forecaster_speed_up(Forecaster *forecaster, const char *name, double factor);
/* The forecasts for the run's own cores, and for the fewest on which it would be no slower than it
 * was, at the cautious end too. Without changes those are at most its own. With them they are 0 if
 * no number will do. */
bool forecaster_shrink(const Forecaster *forecaster, RunForecast *own, RunForecast *fewer);
RunForecast forecaster_on(const Forecaster *forecaster, uint32_t cores);
/* After all changes, and before the functions below. */
bool forecaster_find_limit(Arena *arena, Forecaster *forecaster);
/* Fills forecasts whose cores are set. */
bool forecaster_predict(const Forecaster *forecaster, RunForecast *forecasts, size_t count,
                        unsigned threads);
/* The fewest cores whose whole range is within the deadline; failing that, enough_cores. */
bool forecaster_size(const Forecaster *forecaster, double deadline_s, RunForecast *forecast);
/* The fewest whose likeliest time is within it, or 0; NO_ID if memory runs out. */
uint32_t forecaster_hopeful_cores(const Forecaster *forecaster, double deadline_s);
/* Says what a replay cannot know about this run. */
void forecaster_warn(const Forecaster *forecaster, const RunForecast *forecasts, size_t count,
                     Arena *arena, Warnings *warnings);
