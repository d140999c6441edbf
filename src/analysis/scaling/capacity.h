/* How many records a second an operator can take at any parallelism p:
 *
 *     capacity(p) = rate(p) / share(p)
 *     share(p)    = serial + (1 - serial) * skew * ceil(units / p) / units
 *
 * rate(p) is the true rate of one instance, along the learned curve. share(p) is the part of the
 * load that the busiest instance gets: units are key groups or partitions, which cannot be split,
 * and serial is what one instance gets however many there are, from a hot key or a broadcast.
 * With no curve, units or skew this is DS2's p * rate.
 */
#pragma once

#include "model/curve.h"
#include "model/samples.h"

/* An instance that is busy for this part of the time has none to spare. */
#define SATURATED 0.9

typedef enum {
    ALIGN_BALANCED, /* the fewest instances for the busiest one's number of units */
    ALIGN_EVEN,     /* a divisor of the number of units */
    ALIGN_OFF       /* as if units could be split */
} Alignment;

typedef struct {
    double true_rate; /* at the measured parallelism; NaN: the capacity is not known */
    const Curve *curve;
    uint32_t measured;        /* that parallelism */
    double measured_log_rate; /* the curve's value there */
    uint32_t units;           /* 0: the load splits freely */
    double skew;
    double hot_share, broadcast_share;
    double lost_time; /* the part that head-of-line blocking takes; `true_rate` allows for it */
    double starving;  /* for the same cause, rate(p) falls like p^-starving */
    bool is_blocking; /* this very window shows that */
    /* From trials that failed, or 0. Above the ceiling, all instances together take no more than
     * `ceiling_per_s`. Below the floor, each takes no more than `floor_rate`, or if that is 0 the
     * job fails. */
    uint32_t ceiling, floor;
    double ceiling_per_s, floor_rate;
} Capacity;

/* `units` are those of the vertex; `curve` may be NULL. */
Capacity capacity_measure(const Window *window, uint32_t vertex, uint32_t units, bool can_be_hot,
                          const Curve *curve);

double capacity_rate(const Capacity *capacity, uint32_t parallelism);
/* The part of the load that the busiest instance gets. */
double capacity_share(const Capacity *capacity, uint32_t parallelism);
double capacity_at(const Capacity *capacity, uint32_t parallelism);

/* The least parallelism with that capacity, trials aside, or 0 if none up to `most` has it. */
uint32_t capacity_solve(const Capacity *capacity, double load_per_s, uint32_t most);

/* The least divisor of the units from `parallelism` to `most`; if there is none, `parallelism`. */
uint32_t capacity_next_divisor(const Capacity *capacity, uint32_t parallelism, uint32_t most);
/* The least parallelism whose busiest instance has as many units as at this one. */
uint32_t capacity_trim(const Capacity *capacity, uint32_t parallelism);
