/* Turns snapshots into windows of true rates, and lets no stale, partial or reset counter through.
 *
 * An engine may answer with what an earlier request fetched, undated. So a snapshot counts only
 * once every instance's age has been seen to move, and time is taken from those ages, never from a
 * clock.
 */
#pragma once

#include "analysis/scaling/cadence.h"

/* A slide or checkpoint interval that is longer than this is not waited for. */
enum {
    LONGEST_PERIOD_S = 15 * 60
};

typedef enum {
    METER_MEASURING,
    METER_READY, /* a window is complete */
    METER_NOT_RUNNING,
    METER_PARTIAL,
    METER_STALE,
    METER_WARMING_UP,
    METER_NO_BUSY_TIME
} MeterState;

/* A copy of a snapshot's numbers. */
typedef struct {
    ARRAY(Counters) counters; /* empty: there is none */
    ARRAY(Intake) intakes;
    ARRAY(Strain) strains;
    Checkpoints checkpoints;
    double cpu_s;
} CounterReading;

/* Set the first five members and zero the rest. */
typedef struct {
    double interval_s; /* the least span of a window; rounded up to whole periods */
    double warm_up_s;  /* the least age of an instance at a window's start */
    double step_s;     /* as in Samples */
    bool is_prompt;    /* a window does not wait for a period that is longer than the interval */
    uint32_t hurried_windows; /* so many are short, once a backlog begins to grow */
    Arena arena;
    CounterReading start, latest;
    Cadence cadence;
    Beat beat;
    CounterReading burst_end; /* the last */
    bool starts_at_burst_end;
    bool is_surging;             /* in the last step, the job was full and fell behind */
    bool is_calm;                /* it was not so at the end of the last window */
    uint32_t short_windows;      /* that are still to come */
    double stopped_s, restart_s; /* when the run before a rescale was last seen, and the pause */
    double running_s;            /* may be set: the job ran then, but was not measured */
    uint32_t run;
    size_t instances;
    bool waits_for_next;    /* snapshot, in which a stale source will have caught up */
    double seen_s, moved_s; /* when the counters were last whole, and last new */
    double restarted_s;     /* when it last saw the job restart at the same size; or 0 */
} RateMeter;

/* On METER_READY `window` is filled, in `arena`, and refers to the snapshot's topology. If memory
 * runs out, `arena` is marked. */
MeterState meter_add(RateMeter *meter, const Snapshot *snapshot, Arena *arena, Window *window);
void meter_free(RateMeter *meter);

typedef ARRAY(Window) Windows;

/* All the windows that a meter with these settings makes of the snapshots. If memory runs out,
 * `arena` is marked. */
Windows measure_each_window(Arena *arena, const Samples *samples, double interval_s,
                            double warm_up_s);

/* What a job's samples say as a whole, and in parts that show how steady that is. */
typedef struct {
    Window whole;
    Windows parts;
    Windows bursts; /* the same in parts of at most a minute, if it was measured by counters */
} Measurement;

/* Measures the last stretch without a restart, over whole periods, and at most `span_s` of it (0:
 * all). The caller adds the place to an error. */
bool measure_samples(Arena *arena, const Samples *samples, double span_s, Measurement *measurement,
                     Error *error);
