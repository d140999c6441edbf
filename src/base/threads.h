#pragma once

#include "base/common.h"

#include <pthread.h>

typedef struct {
    void (*run)(void *context);
    void *context;
} Work;

/* It runs in the C locale. `work` must last until the thread is joined. */
bool thread_start(pthread_t *thread, Work *work);
/* For two pieces of work that share nothing that either changes. Returns when both are done. With
 * `at_once`, the second gets a thread if one can be had. */
void run_both(Work first, Work second, bool at_once);
/* Calls `run` for ranges that together are 0 to `count`, on up to that many threads. False if a
 * call was. */
bool run_shared(size_t count, unsigned threads,
                bool (*run)(void *context, size_t first, size_t end), void *context);
/* The cores that this process may run on, at least 1. */
unsigned machine_cores(void);
