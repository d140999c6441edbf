/* A cluster of paper jobs behind a Collector, an Actuator and a Clock, so that the autoscaler's own
 * loop runs on it. Time passes only while the loop sleeps, and at once.
 *
 *     SimulatedCluster cluster = {.slots = 20};
 *     SimulatedJob *job = simulated_submit(&cluster, "words", flow);
 *     SIMULATE_AT(&cluster, 600, job->flow.arriving_per_s, 200);
 *     Autoscaler autoscaler = simulated_autoscaler(&cluster, &options, log);
 *     autoscaler.duration_s = 3600;
 *     simulated_autoscale(&cluster, &autoscaler, NULL, &error);
 *
 * Times are seconds since the cluster began. */
#pragma once

#include "base/random.h"
#include "service/autoscale.h"
#include "support/stream.h"

enum {
    SIMULATED_JOBS = 4,
    SIMULATED_EPOCH_S = 1700000000, /* the wall clock's time 0 */
    SIMULATED_COOLDOWN_S = 30,      /* for which a job runs on after a request */
    SIMULATED_RESTART_S = 10,
    SIMULATED_CRASH_S = 20 /* after each start, for a job that crashes */
};

/* A test may set all but the last group, at any time. */
typedef struct {
    const char *id, *name;
    PaperJob flow;
    JobState state; /* it is shown as unsettled while it restarts */
    bool is_listed, is_batch;
    double submitted_s;
    uint32_t requested[PAPER_VERTICES]; /* it follows these, as far as the slots allow */
    double restart_s;
    double period_s; /* the second operator keeps its records, and emits them this often; or 0 */
    double noise;    /* the part by which a record's cost varies from moment to moment */
    /* Faults. It crashes while an operator past the source has more or fewer instances. */
    uint32_t crashes_above, crashes_below;
    bool ignores_requests, rejects_requests;
    Clearance clearance;
    Clearance gives_settings; /* REFUSED: it never will */
    JobSetting setting;       /* "max" is adopted; one of any other key forbids rescales */
    /* What has happened. */
    unsigned requests, rescales;
    ARRAY(double) failures_s;
    double slot_seconds, worst_backlog;
    double started_s,
        differs_s;       /* when this run began, and for how long it has not been as requested */
    double held, firing; /* arrivals that the second operator keeps, and that it is emitting */
    double taken;        /* by the source, in this run */
    Counters counters[PAPER_VERTICES][2]; /* of the busiest instance, and of each other one */
} SimulatedJob;

typedef struct {
    double time_s;
    void *target;
    const void *value;
    size_t size;
} SimulatedEvent;

/* Set the slots and zero the rest. Free the arena. */
typedef struct {
    uint32_t slots;
    bool is_unreachable;
    double least_sleep_s;        /* a loop that is woken late runs faster */
    void (*tick)(void *context); /* before each sleep; may be NULL */
    void *context;
    Random random;
    Arena arena;
    int64_t now_ns;
    Clock clock;
    SimulatedJob jobs[SIMULATED_JOBS];
    size_t job_count;
    ARRAY(SimulatedEvent) events; /* by time */
    size_t past_events;
} SimulatedCluster;

extern const Engine simulated_engine;

/* The jobs' ids are "0", "1" and so on. */
SimulatedJob *simulated_submit(SimulatedCluster *cluster, const char *name, PaperJob flow);

/* Makes an assignment at that time. */
#define SIMULATE_AT(cluster, time_s, target, ...)                                                  \
    simulated_schedule(                                                                            \
        cluster,                                                                                   \
        (SimulatedEvent){time_s, &(target), (__typeof__(target)[]){__VA_ARGS__}, sizeof(target)})
/* Copies the value. */
void simulated_schedule(SimulatedCluster *cluster, SimulatedEvent event);

/* One that rescales in place, and has no end. */
Autoscaler simulated_autoscaler(SimulatedCluster *cluster, const ScalingOptions *options,
                                DecisionLog log);
/* autoscale_live. `job` is as --job, or NULL. */
bool simulated_autoscale(SimulatedCluster *cluster, const Autoscaler *autoscaler, const char *job,
                         Error *error);
