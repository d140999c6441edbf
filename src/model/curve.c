#include "model/curve.h"

#include <math.h>
#include <string.h>

static const double HOUR_S = 3600;
/* Pulls the fitted exponent towards 0 when the points are close, and their noise is all it sees. */
static const double RIDGE = 0.05;
/* Fewer instances than were ever seen are trusted to be at most about 10% faster each. If the curve
 * is wrong, the headroom then covers it. */
static const double MOST_LOG_GAIN = 0.1;

static void remove_point(Curve *curve, uint32_t at) {
    memmove(&curve->points[at], &curve->points[at + 1], (--curve->count - at) * sizeof(CurvePoint));
}

/* The first point of at least that parallelism, or the count. */
static uint32_t place_of(const Curve *curve, uint32_t parallelism) {
    uint32_t at = 0;
    while (at < curve->count && curve->points[at].parallelism < parallelism)
        at++;
    return at;
}

void curve_forget(Curve *curve, uint32_t parallelism) {
    uint32_t at = place_of(curve, parallelism);
    if (at < curve->count && curve->points[at].parallelism == parallelism)
        remove_point(curve, at);
}

static void make_room(Curve *curve, double now_s) {
    for (uint32_t at = curve->count; at-- > 0;)
        if (now_s - curve->points[at].seen_s > CURVE_MEMORY_S)
            remove_point(curve, at);
    if (curve->count < CURVE_POINTS)
        return;
    uint32_t oldest = 0;
    for (uint32_t at = 1; at < curve->count; at++)
        if (curve->points[at].seen_s < curve->points[oldest].seen_s)
            oldest = at;
    remove_point(curve, oldest);
}

void curve_learn(Curve *curve, uint32_t parallelism, double true_rate, double now_s) {
    CurvePoint point = {parallelism, log(parallelism), log(true_rate), now_s};
    if (curve->latest == parallelism) {
        double drift = point.log_rate - curve_log_rate(curve, parallelism);
        for (uint32_t at = 0; at < curve->count; at++)
            curve->points[at].log_rate += drift;
    }
    curve_forget(curve, parallelism);
    make_room(curve, now_s);
    uint32_t at = place_of(curve, parallelism);
    memmove(&curve->points[at + 1], &curve->points[at], (curve->count++ - at) * sizeof point);
    curve->points[at] = point;
    curve->latest = parallelism;
}

/* Least squares through the point at the end. */
static double slope_from(const Curve *curve, const CurvePoint *end) {
    double product = 0, square = RIDGE;
    for (uint32_t at = 0; at < curve->count; at++) {
        double distance = curve->points[at].log_parallelism - end->log_parallelism;
        product += distance * (curve->points[at].log_rate - end->log_rate);
        square += distance * distance;
    }
    return product / square;
}

double curve_log_rate(const Curve *curve, uint32_t parallelism) {
    if (curve->count < 2)
        return curve->count ? curve->points[0].log_rate : 0;
    uint32_t at = place_of(curve, parallelism);
    const CurvePoint *near = &curve->points[MIN(at, curve->count - 1)];
    if (near->parallelism == parallelism)
        return near->log_rate;
    double distance = log(parallelism) - near->log_parallelism;
    if (at > 0 && at < curve->count)
        return near->log_rate + distance * (near->log_rate - near[-1].log_rate) /
                                    (near->log_parallelism - near[-1].log_parallelism);
    double slope = slope_from(curve, near);
    return near->log_rate + fmin(CLAMP(slope, -STEEPEST_FALL, 0) * distance, MOST_LOG_GAIN);
}

void curve_set_ceiling(Curve *curve, Ceiling ceiling) {
    const Ceiling *last = &curve->ceiling;
    bool repeats = last->parallelism && ceiling.from_s - last->until_s < CURVE_MEMORY_S;
    double hold_s = repeats ? 4 * (last->until_s - last->from_s) : HOUR_S;
    if (ceiling.until_s == 0)
        ceiling.until_s = ceiling.from_s + MIN(hold_s, CURVE_MEMORY_S);
    curve->ceiling = ceiling;
}

void curve_forget_trials(Curve *curve) {
    curve->ceiling = (Ceiling){0};
    curve->floor = (Floor){0};
}
