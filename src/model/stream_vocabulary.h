/* The part of a Vocabulary for an engine that runs streams. Each member may be zero, unless the
 * engine's snapshots or queries call for it. */
#pragma once

#include "base/arena.h"

struct Vertex;
struct Rates;
struct Window;

typedef struct {
    const char *default_job_name; /* that every job without one gets */
    const char *broker;           /* that may throttle a sink */
    const char *busy_time_needs;  /* what it takes for operators to tell their busy time */
    const char *waits_twice;      /* a clause on the releases that count a wait twice */
    /* Set if every input is dealt to a fixed number of these, which the instances share. */
    const char *task_name;
    const char *raise_maximum; /* how to allow more instances than that */
    bool hides_back_pressure;  /* its counters take such a wait for one for input */
    bool shuffles_by_load;     /* a shuffle favours near instances, until they are full */
    const char *coarseness;    /* what its counters leave out, if its operators are no chains */
    const char *source_advice; /* for a source of unknown cost that falls behind by itself */
    /* A wait passes for busy time until it ends, or for this long. A blocked instance waits for one
     * buffer at a time. */
    double longest_unseen_wait_s, buffer_bytes;
    /* Whether its callbacks are more than the engine's own. */
    bool (*shows_async_calls)(const struct Vertex *vertex, const struct Rates *rates);
    double cache_data_share; /* the part of a store's cache that holds what is read; 0: all */
    /* The settings that give each vertex that cache over all its instances (0: as it has); NULL if
     * there is no telling. */
    const char *(*memory_conf)(Arena *arena, const struct Window *window,
                               const double *cache_bytes);
    /* For the cost model. */
    uint32_t most_parallelism;
    double buffer_timeout_s;    /* by default */
    const char *spread_setting; /* that deals slots evenly among the workers */
} StreamVocabulary;
