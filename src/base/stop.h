/* How a caller ends what would otherwise run on. */
#pragma once

#include "base/error.h"

typedef struct {
    weir_stop *is_raised; /* NULL: never */
    void *context;
} StopCheck;

/* Accepts NULL. */
static inline bool stop_is_raised(const StopCheck *stop) {
    return stop && stop->is_raised && stop->is_raised(stop->context);
}

/* For work that has no result unless it is finished. */
static inline bool is_still_wanted(const StopCheck *cancel, Error *error) {
    return !stop_is_raised(cancel) || error_set(error, "cancelled");
}
