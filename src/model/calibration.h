/* How much tasks on one machine slow each other down. */
#pragma once

#include "base/common.h"

typedef struct {
    uint32_t cores; /* of the machine that was measured */
} Calibration;

/* The contention factor: how many times as long work takes while `concurrent_tasks` run, beyond
 * what sharing the cores explains. 1 if `calibration` is NULL. */
double calibration_alpha(const Calibration *calibration, double concurrent_tasks);
