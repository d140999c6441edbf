#include "analysis/scaling/cadence.h"

#include "analysis/scaling/rates.h"

#include <math.h>

static const double MEMORY_S = 1800;
/* Of the work that a step's input accounts for. */
static const double QUIET = 0.35, FIRING = 1.2;
/* Less is chance: so many records, or this part of the instances' time in one step. */
static const double FEWEST_RECORDS = 20, LEAST_BUSY = 0.5;
/* What reached the sinks is asked for apart, so it may be of the next refresh. */
static const double SUNK_SKEW_STEPS = 1.5;
/* A burst's end is known only to a step. */
static const double SPACING_ERROR = 0.15, SPACING_ERROR_STEPS = 1.5;
/* A burst may be missed, and one may be late. */
static const double LOST_AFTER_PERIODS = 3;

enum {
    OUTPUT,
    BUSY_TIME,
    SIGNALS,
    REGULAR_SPACINGS = 2,
    MOST_SPACINGS = 16
};

typedef struct {
    double in, work; /* the counters */
    double least_excess;
} Signal;

static void read_signals(const Snapshot *snapshot, uint32_t v, const Counters *counters,
                         double step_s, Signal signals[SIGNALS]) {
    const Vertex *vertex = &snapshot->topology.vertices.items[v];
    Counters sum = {0};
    for (uint32_t i = 0; i < vertex->parallelism; i++) {
        sum.records_in += counters[i].records_in;
        sum.records_out += counters[i].records_out;
        sum.busy_s += known_or(counters[i].busy_s, 0);
    }
    double sunk = snapshot->strains ? snapshot->strains[v].sunk : 0;
    double skew = sunk > 0 ? SUNK_SKEW_STEPS * step_s * sunk / counters_age_s(counters) : 0;
    signals[OUTPUT] = (Signal){sum.records_in, sum.records_out + sunk, FEWEST_RECORDS + skew};
    signals[BUSY_TIME] =
        (Signal){sum.records_in, sum.busy_s, LEAST_BUSY * step_s * vertex->parallelism};
}

static void note_end(Pulse *pulse, double age_s, double step_s) {
    double spacing_s = age_s - pulse->ended_s;
    if (pulse->ended_s > 0) {
        bool agrees = fabs(spacing_s - pulse->spacing_s) <=
                      SPACING_ERROR * pulse->spacing_s + SPACING_ERROR_STEPS * step_s;
        pulse->spacings = agrees ? MIN(pulse->spacings + 1, MOST_SPACINGS) : 1;
        pulse->spacing_s += (spacing_s - pulse->spacing_s) / pulse->spacings;
    }
    pulse->ended_s = age_s;
}

static Beat follow(Pulse *pulse, Signal signal, double age_s, double step_s) {
    double in = signal.in - pulse->in, work = MAX(signal.work - pulse->work, 0);
    double kept = exp(-step_s / MEMORY_S);
    pulse->recent_in = kept * pulse->recent_in + in;
    pulse->recent_work = kept * pulse->recent_work + work;
    double usual = in > 0 ? in * pulse->recent_work / pulse->recent_in : 0;
    bool is_first = false;
    Beat beat = {0};
    if (in > 0 && work <= QUIET * usual) {
        beat.has_ended = pulse->is_firing && pulse->excess >= signal.least_excess;
        beat.least_selectivity = beat.has_ended && work > 0 ? pulse->top_ratio : 0;
        pulse->quiet_s = (pulse->is_quiet ? pulse->quiet_s : 0) + step_s;
        pulse->is_quiet = true;
        pulse->is_firing = false;
    } else if (work > FIRING * usual && !pulse->is_firing) {
        pulse->quiet_s = pulse->is_quiet ? pulse->quiet_s : 0;
        pulse->is_quiet = false;
        pulse->is_firing = is_first = true;
        pulse->excess = pulse->firing_s = 0;
    }
    pulse->excess += pulse->is_firing ? work - usual : 0;
    pulse->firing_s += step_s;
    pulse->top_ratio = fmax(kept * pulse->top_ratio, pulse->recent_work / pulse->recent_in);
    /* A filter that begins to pass records is no burst, and must not keep a window open. */
    bool was_strong = pulse->is_strong;
    pulse->is_strong = is_first || work > 2 * in;
    beat.is_under_way = pulse->is_firing && pulse->excess >= signal.least_excess &&
                        (pulse->is_strong || was_strong) && pulse->firing_s <= 2 * pulse->quiet_s;
    beat.is_draining = pulse->is_firing && pulse->quiet_s > 0 && work > 2 * in &&
                       pulse->excess >= signal.least_excess;
    if (beat.is_draining)
        beat.least_selectivity = pulse->top_ratio;
    if (beat.has_ended)
        note_end(pulse, age_s, step_s);
    return beat;
}

/* A window's stated slide needs no proof. */
static void judge_period(Pulse *pulse, double slide_s, double age_s, Beat *beat) {
    bool is_regular = pulse->spacings >= REGULAR_SPACINGS;
    double period_s = slide_s > 0 ? slide_s : pulse->spacing_s;
    bool is_late = age_s - pulse->ended_s > LOST_AFTER_PERIODS * period_s;
    if (is_late && is_regular && pulse->ended_s > 0)
        pulse->spacings = 0;
    if (is_late || !(is_regular || (slide_s > 0 && pulse->ended_s > 0)))
        return;
    beat->period_s = period_s;
    beat->is_locked = pulse->ended_s > 0;
}

static void begin_run(Pulse *pulse, Signal signal) {
    *pulse = (Pulse){.recent_in = pulse->recent_in + signal.in,
                     .recent_work = pulse->recent_work + signal.work,
                     .top_ratio = pulse->top_ratio,
                     .spacing_s = pulse->spacing_s,
                     .spacings = pulse->spacings};
}

static bool outranks(const Beat *beat, const Beat *other) {
    if (beat->period_s != other->period_s)
        return beat->period_s > other->period_s;
    return beat->period_s == 0 && !other->is_under_way &&
           (beat->is_under_way || beat->has_ended || beat->is_draining);
}

Beat cadence_add(Cadence *cadence, Arena *arena, const Snapshot *snapshot, bool continues) {
    size_t count = snapshot->topology.vertices.count;
    Beat slowest = {.vertex = NO_ID};
    if (cadence->pulses.count != SIGNALS * count) {
        continues = false;
        for (cadence->pulses.count = 0; cadence->pulses.count < SIGNALS * count;)
            if (!ARRAY_PUSH(arena, cadence->pulses, (Pulse){0}))
                return slowest;
    }
    const Counters *counters = snapshot->counters.items;
    double age_s = counters_mean_age_s(counters, snapshot->counters.count);
    double step_s = age_s - cadence->age_s;
    cadence->age_s = age_s;
    for (uint32_t v = 0; v < count;
         counters += snapshot->topology.vertices.items[v++].parallelism) {
        Signal signals[SIGNALS];
        read_signals(snapshot, v, counters, step_s, signals);
        for (int s = 0; s < SIGNALS; s++) {
            Pulse *pulse = &cadence->pulses.items[SIGNALS * v + s];
            Beat beat = {0};
            if (continues)
                beat = follow(pulse, signals[s], age_s, step_s);
            else
                begin_run(pulse, signals[s]);
            pulse->in = signals[s].in;
            pulse->work = signals[s].work;
            judge_period(pulse, snapshot->topology.vertices.items[v].period_s, age_s, &beat);
            beat.vertex = v;
            beat.least_selectivity = s == OUTPUT ? beat.least_selectivity : 0;
            /* Busy time also leaps when a service slows down, so it counts only if it is regular.
             */
            if ((s == OUTPUT || beat.period_s > 0) && outranks(&beat, &slowest))
                slowest = beat;
        }
    }
    return slowest;
}
