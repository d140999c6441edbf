/* What a replay cannot know. */
#include "analysis/replay/forecast.h"
#include "base/units.h"

#include <math.h>

static void warn_of_changes(const Forecaster *forecaster, Arena *arena, Warnings *warnings) {
    const Run *run = forecaster->replay.run;
    if (run->has_dynamic_allocation && run_executor_cores(run) && !forecaster->allocation &&
        !run->is_mixed)
        warnings_add(arena, warnings,
                     "the rules of dynamic allocation do not explain when this run's executors "
                     "came: the cores here are the most at one time, and the replay has them "
                     "arrive as they did in the run. The ranges allow for other arrivals");
}

void forecaster_warn(const Forecaster *forecaster, const RunForecast *forecasts, size_t count,
                     Arena *arena, Warnings *warnings) {
    const Run *run = forecaster->replay.run;
    bool resizes = false;
    for (size_t i = 0; i < count; i++)
        resizes |= forecasts[i].cores != run->peak_cores;
    if (fabs(forecaster->replayed_s - forecaster->recorded_s) > 0.05 * forecaster->recorded_s)
        warnings_add(arena, warnings,
                     "the replay misses the run itself by more than 5%%: the scheduler did "
                     "something that it does not model, and the ranges are that much wider");
    /* The reader's caveats are about the log; these are about a run that the log shows in full. */
    if (run->open_jobs && !run->is_cut_off)
        warnings_add_caveat(arena, warnings,
                            "the application was stopped with at least %s tasks to go, and the log "
                            "does not show how much work was left",
                            count_text((double)MAX(run->tasks_to_come, 1)).text);
    else if (run->stopped_ns)
        warnings_add_caveat(arena, warnings,
                            "the run ended with a job that failed or was cancelled, and the log "
                            "does not show how much work was left");
    if (forecaster->is_stream)
        warnings_add(
            arena, warnings,
            "the times are for all of a stream's batches in the log, and the ranges allow for its "
            "rows coming no sooner than they did; --from and --to pick one batch");
    if (run->idle_ns)
        warnings_add(arena, warnings, "the times include %s in which no job was running",
                     seconds_text(seconds_of(run->idle_ns)).text);
    if (!resizes && forecaster->data_scale == 1 &&
        forecaster->host.executor_cores == run_executor_cores(run))
        return;
    warn_of_changes(forecaster, arena, warnings);
    if (!forecaster->replay.host.cores && names_count(&run->hosts) == 1 &&
        !(forecaster->cpu_fraction < 0.2))
        warnings_add(
            arena, warnings,
            "the tasks compute on one host, whose cores the log does not tell; each slot "
            "is taken to have a core to itself. Give --host-cores or --calibration if not");
}
