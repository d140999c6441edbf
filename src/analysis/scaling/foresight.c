#include "analysis/scaling/foresight.h"

#include <math.h>

/* A lesser rise fits into the band. */
static const double RISE = 1.2;
/* Two stretches of time are alike if their loads differ by less than this factor. */
static const double ALIKE = 1.25;

enum {
    HOUR = 3600 / LOAD_LOG_SLOT_S,
    DAY = 24 * HOUR,
    /* In slots. An hourly swing has come again within the first. */
    SWING_MEMORY = HOUR + 1,
    TREND_REACH = 3,
    LATENESS = 3
};

double foresight_slot_s(double scale_down_delay_s) {
    return CLAMP(scale_down_delay_s / 2, 0.1, LOAD_LOG_SLOT_S);
}

void foresight_recall(Foresight *foresight) {
    const LoadLog *days = &foresight->past.days;
    for (int64_t back = SWING_MEMORY; back >= 0; back--)
        load_log_add(&foresight->recent, (double)(days->latest - back) * days->slot_s,
                     load_log_before(days, back));
}

/* The highest load that the job has risen to, from a lower one that it had lately. */
static double swing_peak(const LoadLog *log) {
    double lowest = INFINITY, peak = 0;
    for (int64_t back = SWING_MEMORY; back >= 0; back--) {
        double per_s = load_log_before(log, back);
        if (per_s >= RISE * lowest)
            peak = MAX(peak, per_s);
        if (per_s > 0)
            lowest = MIN(lowest, per_s);
    }
    return peak;
}

/* The least of the last rises, so that a single leap is no trend. */
static double trend_peak(const LoadLog *log, double per_s) {
    double rise = INFINITY;
    for (int64_t back = 1; back < TREND_REACH; back++) {
        double earlier = load_log_before(log, back + 1);
        rise = MIN(rise, earlier > 0 ? load_log_before(log, back) - earlier : 0);
    }
    return per_s >= load_log_before(log, 1) ? per_s + TREND_REACH * rise : 0;
}

/* Whether the hour up to `back` slots ago was like the last one, and ended about as low. A peak may
 * be a little late. */
static bool is_alike(const LoadLog *log, int64_t back, double per_s) {
    double apart = 0, sum = 0, lowest = INFINITY;
    for (int64_t at = 1; at <= HOUR; at++) {
        double now = load_log_before(log, at), then = load_log_before(log, back + at);
        if (then > 0 && at <= LATENESS)
            lowest = MIN(lowest, then);
        if (now > 0 && then > 0) {
            apart += fabs(now - then);
            sum += MIN(now, then);
        }
    }
    return apart < (ALIKE - 1) * sum && lowest < ALIKE * per_s;
}

/* The load that came within `reach` slots of this point of the cycle, in at least two of the
 * earlier cycles that had been like this one. A single peak is no pattern. */
static double cycle_peak(const LoadLog *log, int64_t cycle, int cycles, int64_t reach,
                         double per_s) {
    double highest = 0, second = 0;
    for (int64_t back = cycle; back <= cycles * cycle; back += cycle) {
        double peak = 0;
        for (int64_t at = 0; at <= MIN(reach, cycle - 1); at++)
            peak = fmax(peak, load_log_before(log, back - at));
        if (peak > second && is_alike(log, back, per_s)) {
            second = MIN(peak, highest);
            highest = MAX(peak, highest);
        }
    }
    return second;
}

static Outlook forecast(const LoadLog *log, double per_s, double restart_s) {
    static const int cycles[] = {DAY, HOUR, 2 * HOUR, 3 * HOUR, 4 * HOUR, 6 * HOUR, 12 * HOUR};
    /* The slot in which the peak begins must lie a whole restart and a confirmation ahead. */
    int64_t lead = 2 + (int64_t)MIN(restart_s / LOAD_LOG_SLOT_S, HOUR);
    Outlook outlook = {.basis = OUTLOOK_CYCLE};
    for (size_t i = 0; i < COUNT_OF(cycles); i++) {
        int count = cycles[i] == DAY ? 7 : 2;
        double ahead_per_s = cycle_peak(log, cycles[i], count, lead + HOUR, per_s);
        if (ahead_per_s > outlook.ahead_per_s) {
            outlook.ahead_per_s = ahead_per_s;
            outlook.cycle_s = cycles[i] * log->slot_s;
        }
        outlook.soon_per_s =
            fmax(outlook.soon_per_s, cycle_peak(log, cycles[i], count, lead, per_s));
    }
    return outlook;
}

static void consider(Outlook *outlook, double per_s, OutlookBasis basis) {
    if (per_s > outlook->ahead_per_s) {
        outlook->ahead_per_s = per_s;
        outlook->basis = basis;
    }
}

Outlook foresight_add(Foresight *foresight, double now_s, double per_s, double restart_s) {
    LoadLog *days = &foresight->past.days;
    double lasting_per_s = MIN(per_s, foresight->last_per_s);
    foresight->last_per_s = per_s;
    load_log_add(days, now_s, lasting_per_s);
    load_log_add(&foresight->recent, now_s, lasting_per_s);
    if (foresight->forecast_slot != days->latest)
        foresight->forecast = forecast(days, per_s, restart_s);
    foresight->forecast_slot = days->latest;
    Outlook outlook = foresight->forecast;
    outlook.soon_per_s = MAX(outlook.soon_per_s, per_s);
    consider(&outlook, per_s, OUTLOOK_STEADY);
    consider(&outlook, swing_peak(&foresight->recent), OUTLOOK_SWING);
    consider(&outlook, trend_peak(&foresight->recent, per_s), OUTLOOK_TREND);
    return outlook;
}
