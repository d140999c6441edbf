/* The highest rate that arrived at a job in each slot of time, as far back as there is room. */
#pragma once

#include "base/common.h"

enum {
    LOAD_LOG_SLOT_S = 300,
    LOAD_LOG_SLOTS = 8 * 24 * 3600 / LOAD_LOG_SLOT_S
};

/* Set `slot_s` and zero the rest. */
typedef struct {
    double slot_s;
    int64_t latest;              /* slots since 1970 */
    float peaks[LOAD_LOG_SLOTS]; /* a ring; 0: nothing was measured, or nothing came */
} LoadLog;

/* What a job has shown as a whole. */
typedef struct {
    LoadLog days;     /* in slots of LOAD_LOG_SLOT_S */
    double restart_s; /* for which its last rescale stopped it; 0: not known */
} JobPast;

void load_log_add(LoadLog *log, double time_s, double per_s);

/* The peak so many slots before the latest, or 0. */
static inline double load_log_before(const LoadLog *log, int64_t slots) {
    return slots >= 0 && slots < LOAD_LOG_SLOTS && slots <= log->latest
               ? log->peaks[(log->latest - slots) % LOAD_LOG_SLOTS]
               : 0;
}
