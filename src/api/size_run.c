#include "api/methods.h"

bool size_run(const Job *job, const Options *options, weir_sizing *sizing, Error *error) {
    (void)options, (void)sizing;
    return error_set(error, "%s: cannot be sized", job->source);
}
