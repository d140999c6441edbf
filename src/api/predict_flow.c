#include "api/methods.h"

bool predict_flow(const Job *job, const Options *options, weir_prediction *prediction,
                  Error *error) {
    (void)options, (void)prediction;
    return error_set(error, "%s: cannot be predicted", job->source);
}
