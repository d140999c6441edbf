/* What the controller goes by, what it remembers, and what it decides. */
#pragma once

#include "analysis/scaling/foresight.h"
#include "analysis/scaling/plan.h"
#include "analysis/scaling/quiet.h"

typedef struct {
    Goal goal;
    double interval_s, warm_up_s; /* as in a RateMeter */
    uint32_t activation;          /* windows in a row that must ask for a change */
    double scale_down_delay_s;    /* and for how long, if it is downwards */
    double scale_down_limit;      /* the part of its instances that a step may take; 1: any */
    double lag_threshold_s;       /* nothing shrinks while a source is further behind */
    double target_ratio;          /* DS2's; 0: off */
    QuietPeriods quiet;
    bool knows_restart; /* the goal's time for one was stated, so none is measured */
} Rules;

typedef enum {
    /* Nothing should be done. */
    VERDICT_IN_BAND,
    VERDICT_LIMITED, /* the culprit is out of the band, and parallelism cannot or may not fix it */
    VERDICT_CONFIRMING,
    VERDICT_DELAYED,
    VERDICT_BRIEF,        /* the overload has lasted for far less than a restart would */
    VERDICT_NOT_WORTH_IT, /* a shrink has not yet been right for long enough to pay for itself */
    VERDICT_CATCHING_UP,
    VERDICT_SHORT_WINDOW,
    VERDICT_NO_CHECKPOINT,
    VERDICT_QUIET,
    VERDICT_NO_SLOTS,
    VERDICT_ADVICE_STANDS,
    VERDICT_RESTRAINED, /* the culprit looks too large, but may not be */
    VERDICT_FORESEEN,   /* it is too large for now, but not for the load to come */
    /* From here on, the job should be rescaled. */
    VERDICT_TOO_BUSY,
    VERDICT_BACKLOG,
    VERDICT_PEAK_AHEAD,
    VERDICT_TOO_IDLE,
    VERDICT_OUT_OF_BOUNDS,
    VERDICT_SETTLING, /* the last step missed */
    VERDICT_TARGET_RATIO,
    /* From here on, back to where it was. */
    VERDICT_NO_GAIN,
    VERDICT_WORSE
} Verdict;

typedef struct {
    ScalePlan plan;
    Verdict verdict;
    uint32_t culprit; /* the vertex that it is about, or NO_ID */
    uint32_t advised; /* the culprit's parallelism by the advice that stands, or 0 */
    uint32_t *to;     /* each vertex's parallelism afterwards */
    Outlook outlook;
    double restart_s; /* stated or measured; else 0 */
} Decision;

/* What is remembered of one vertex. */
typedef struct {
    const char *id;
    uint32_t advised;                 /* 0: no advice stands */
    uint32_t high_streak, low_streak; /* windows in a row that asked for more, or fewer */
    double high_since_s, low_since_s;
    uint32_t low_peak;    /* the most that those windows recommended */
    uint32_t parallelism; /* in the last window */
    Capacity capacity;
    uint32_t shrunk_from; /* the size before its latest steps down; or 0 */
    double shrunk_s;
    /* At the step that is on trial. */
    uint32_t before, asked;
    double capacity_before, capacity_promised;
    double lost_before; /* to head-of-line blocking, as weir guessed; NaN if it was measured */
} VertexMemory;

/* Set `rules` and zero the rest. */
typedef struct {
    const Rules *rules;
    bool keeps_advice; /* whatever becomes of the job; it may be set too */
    Foresight foresight;
    Arena arena;
    size_t count;
    VertexMemory *memories;
    Curve *curves;
    uint32_t run;
    double last_end_s, stepped_s;
    double last_target_per_s;
    bool is_settling;     /* since a step, no window has confirmed it */
    bool is_on_trial;     /* and it may yet be rolled back */
    uint32_t bad_windows; /* in a row, that spoke against it */
} Controller;

static inline bool verdict_acts(Verdict verdict) {
    return verdict >= VERDICT_TOO_BUSY;
}

static inline bool verdict_rolls_back(Verdict verdict) {
    return verdict >= VERDICT_NO_GAIN;
}
