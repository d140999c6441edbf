/* weir: measure how much tasks slow each other down. The conventions are those of weir.h. */
#ifndef WEIR_CALIBRATION_H
#define WEIR_CALIBRATION_H

#include "weir/weir.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_calibration weir_calibration;

/* Fits alpha and costs to the jobs: flows with their measured runs, or Spark logs. With no jobs it
 * measures this machine, which keeps every core busy for about 15 seconds. */
weir_calibration *weir_calibrate(weir_job *const *jobs, size_t job_count,
                                 const weir_options *options, weir_error *error);
const char *weir_calibration_warning(const weir_calibration *calibration, size_t index);
bool weir_calibration_write(const weir_calibration *calibration, weir_output output, FILE *file,
                            weir_error *error);
/* Writes the file that the option "calibration" takes. It appears whole or not at all. */
bool weir_calibration_save(const weir_calibration *calibration, const char *path,
                           weir_error *error);
void weir_calibration_free(weir_calibration *calibration);

#ifdef __cplusplus
}
#endif

#endif
