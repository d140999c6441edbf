/* A streaming job on paper: a chain of operators whose true capacities are known, and the windows
 * that measuring it would give. It shares no arithmetic with src/analysis/scaling. */
#pragma once

#include "analysis/scaling/controller.h"

enum {
    PAPER_VERTICES = 6
};

typedef struct {
    uint32_t parallelism;
    double rate;         /* of one instance that runs alone; NaN for a source that tells none */
    double selectivity;  /* 0 counts as 1 */
    double exponent;     /* the capacity grows like p^exponent; 0 counts as 1 */
    double most_per_s;   /* what all instances together can do at most; 0: no bound */
    double hot_share;    /* of the records, that have one key */
    uint32_t key_groups; /* 0: its input is not keyed */
    double starving;     /* its instances can be busy for p^-starving of the time */
    bool is_forward;
    bool is_async; /* it looks idle until it is full */
    bool hides_callbacks;
} PaperOperator;

/* The first operator is the source, which reports its backlog. They are named "a", "b" and so on.
 */
typedef struct {
    size_t count;
    PaperOperator operators[PAPER_VERTICES];
    double arriving_per_s;
    bool has_counters; /* else its rates count as stated, and nothing restrains a shrink */
    double backlog, now_s;
    uint32_t run;
    Arena arena;
} PaperJob;

Topology paper_topology(Arena *arena, const PaperJob *job);
/* Of each instance, at that parallelism. */
double paper_rate(const PaperOperator *op, uint32_t parallelism);
/* The part of the records that the busiest instance gets. */
double paper_top_share(const PaperOperator *op, uint32_t parallelism);
/* That reach the operator. With the job's count for `op`, that leave the last. */
double paper_records_per_arrival(const PaperJob *job, size_t op);

/* Lets ten seconds pass. */
Window *paper_measure(PaperJob *job);
/* The part of its time that the operator's busiest instance needs for all that arrives. */
double paper_utilization(const PaperJob *job, size_t op, uint32_t parallelism);

/* Runs the controller for so many windows, and carries out what it decides. Returns the number of
 * steps; `last` receives the last decision. */
unsigned paper_autoscale(PaperJob *job, Controller *controller, unsigned windows, Decision *last);

/* A utilization of 0.7, and no delays. */
Rules paper_rules(void);
