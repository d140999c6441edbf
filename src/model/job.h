/* Everything that was read from one source. The arena owns all of it. */
#pragma once

#include "base/warnings.h"
#include "model/flow.h"
#include "model/trace.h"

typedef struct weir_job {
    Arena arena;
    const char *source; /* as messages should name it */
    const char *format;
    const struct Vocabulary *vocabulary; /* its engine's; NULL if it has none */
    Texts other_runs; /* the sources of the logs beside it that may be of the same job */
    Texts inputs;     /* what it was read from, as it was given; never to be shown */
    ARRAY(struct weir_job *)
    members; /* of a folder that is read whole, for its cluster; it owns them */
    Warnings warnings;
    bool is_from_server; /* an engine's own, which was asked for a snapshot */
    bool is_cut_off;     /* a trace that stops short of its end; a Run says so itself */
    /* A reader sets those that its format can give; the others stay NULL. */
    Flow *flow;
    Flow *plan;             /* an engine's plan, as a query: one operator for each of a chain's */
    Warnings plan_warnings; /* for an answer that rests on the plan */
    Trace *trace;
    struct Run *run;
    struct Samples *samples;
    struct Cluster *cluster; /* with its secrets masked by its reader; the job then has no other */
} Job;

/* Masks the secrets in every text that the reader kept. Two texts that differed still do. False if
 * memory runs out. */
bool job_mask_secrets(Job *job);
