#define _GNU_SOURCE /* NOLINT: the C library's switch for sched_getaffinity */
#include "base/pipeline.h"

#include <sched.h>
#include <unistd.h>

unsigned machine_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
#endif
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? (unsigned)cores : 1;
}
