/* The load that a job should be ready for, from the load that it has had. docs/methods/sizing.md
 * gives the rules. */
#pragma once

#include "model/load_log.h"

typedef enum {
    OUTLOOK_STEADY,
    OUTLOOK_SWING, /* it rose lately, and may again */
    OUTLOOK_TREND,
    OUTLOOK_CYCLE
} OutlookBasis;

/* Rates over all sources. Neither is below the present one. */
typedef struct {
    double soon_per_s;  /* known to come before a step that began later could end */
    double ahead_per_s; /* what a size should be good for, if it is not to be changed again soon */
    OutlookBasis basis; /* of that */
    double cycle_s;     /* the cycle that says so, if one does */
} Outlook;

/* Zero it, and set the slots of both logs. */
typedef struct {
    JobPast past;
    LoadLog recent;
    double last_per_s;
    int64_t forecast_slot; /* cycles are looked for once in each slot */
    Outlook forecast;
} Foresight;

/* The slot of the recent log, for a job that may shrink after that delay. */
double foresight_slot_s(double scale_down_delay_s);
/* Fills the recent log from the past. */
void foresight_recall(Foresight *foresight);

/* Notes the rate that arrives now. A spike that is in one window alone is not remembered. */
Outlook foresight_add(Foresight *foresight, double now_s, double per_s, double restart_s);
