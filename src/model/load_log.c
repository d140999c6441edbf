#include "model/load_log.h"

#include <math.h>

static const double LATEST_S = 1e12, HIGHEST_PER_S = 1e30;

void load_log_add(LoadLog *log, double time_s, double per_s) {
    if (!(time_s >= 0 && time_s < LATEST_S && per_s >= 0 && per_s < HIGHEST_PER_S))
        return;
    int64_t slot = (int64_t)(time_s / log->slot_s);
    for (int64_t at = MAX(log->latest, slot - LOAD_LOG_SLOTS) + 1; at <= slot; at++)
        log->peaks[at % LOAD_LOG_SLOTS] = 0;
    log->latest = MAX(log->latest, slot);
    if (log->latest - slot < LOAD_LOG_SLOTS)
        log->peaks[slot % LOAD_LOG_SLOTS] = fmaxf(log->peaks[slot % LOAD_LOG_SLOTS], (float)per_s);
}
