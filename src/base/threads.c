#define _GNU_SOURCE /* NOLINT: the C library's switch for sched_getaffinity */
#include "base/threads.h"

#include "base/c_locale.h"
#include "base/limits.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

static void *run_thread(void *argument) {
    const Work *work = argument;
    locale_t before = c_locale_enter();
    work->run(work->context);
    c_locale_leave(before);
    return NULL;
}

bool thread_start(pthread_t *thread, Work *work) {
    return pthread_create(thread, NULL, run_thread, work) == 0;
}

void run_both(Work first, Work second, bool at_once) {
    pthread_t thread;
    bool has_thread = at_once && thread_start(&thread, &second);
    first.run(first.context);
    if (has_thread)
        pthread_join(thread, NULL);
    else
        second.run(second.context);
}

enum {
    SHARES_EACH = 8 /* so that a thread with quick ones takes more */
};

typedef struct {
    size_t count, shares;
    bool (*run)(void *context, size_t first, size_t end);
    void *context;
    atomic_size_t next;
    atomic_bool has_failed;
} SharedWork;

static void take_shares(void *context) {
    SharedWork *work = context;
    for (size_t share; (share = work->next++) < work->shares;)
        if (!work->run(work->context, work->count * share / work->shares,
                       work->count * (share + 1) / work->shares))
            work->has_failed = true;
}

bool run_shared(size_t count, unsigned threads,
                bool (*run)(void *context, size_t first, size_t end), void *context) {
    size_t wanted = MIN(MIN(threads, LIMIT_THREADS), count), started = 0;
    if (wanted < 2)
        return run(context, 0, count);
    SharedWork shared = {count, MIN(count, wanted * SHARES_EACH), run, .context = context};
    Work work = {take_shares, &shared};
    pthread_t others[LIMIT_THREADS];
    while (started + 1 < wanted && thread_start(&others[started], &work))
        started++;
    take_shares(&shared);
    while (started)
        pthread_join(others[--started], NULL);
    return !shared.has_failed;
}

unsigned machine_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
#endif
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? (unsigned)cores : 1;
}
