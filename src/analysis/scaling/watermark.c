#include "analysis/scaling/watermark.h"

#include "analysis/scaling/capacity.h"
#include "analysis/scaling/evidence.h"
#include "base/listing.h"
#include "base/units.h"

#include <math.h>

/* A watermark that stands is stuck once it is so far behind another, or else behind the clock:
 * timestamps may be rounded to the minute. One that moves lags from these distances on. */
static const double STUCK_BEHIND_OTHERS_S = 10, STUCK_BEHIND_CLOCK_S = 120;
static const double LAG_BEHIND_OTHERS_S = 120, LAG_BEHIND_CLOCK_S = 900;
/* Earlier times are no dates. A watermark that gains on the clock is replaying the past. */
static const double EARLIEST_DATE_MS = 1e12, CATCHING_UP = 1.2;

enum {
    MOST_NAMED = 3
};

typedef struct {
    uint32_t holder;  /* the vertex in which its own watermark is made, or held */
    double lowest_ms; /* that the holder emits */
    double ahead_ms;  /* the highest of all that feed it */
    bool is_queued;   /* an overload on the way keeps it back */
} Origin;

typedef struct {
    Arena *arena;
    const Window *window;
    const Vertex *vertices;
    Origin *origins; /* of each vertex's input */
} Tracer;

/* What a vertex passes on. */
static Origin emitted_by(const Tracer *tracer, uint32_t v) {
    const Rates *rates = &tracer->window->rates[v];
    Origin origin = tracer->origins[v];
    bool makes_its_own = vertex_is_source(&tracer->vertices[v]) || origin.holder == NO_ID ||
                         (rates->emitted.highest_ms > 0 && origin.ahead_ms <= 0);
    if (makes_its_own)
        return (Origin){v, rates->emitted.lowest_ms, rates->emitted.highest_ms,
                        rates->backlog > 10 * rates->in_per_s || rates->blocked > 0.5};
    origin.is_queued |= rates->peak_busy >= SATURATED;
    return origin;
}

static Origin origin_of(const Tracer *tracer, const Vertex *vertex) {
    const FlowEdge *inputs = vertex_inputs(&tracer->window->topology, vertex);
    Origin lowest = {.holder = NO_ID};
    double ahead_ms = 0;
    for (uint32_t i = 0; i < vertex->input_count; i++) {
        Origin one = emitted_by(tracer, inputs[i].from);
        if (tracer->vertices[inputs[i].from].has_finished || one.lowest_ms == 0)
            continue;
        ahead_ms = MAX(ahead_ms, one.ahead_ms);
        if (lowest.holder == NO_ID || one.lowest_ms < lowest.lowest_ms)
            lowest = one;
    }
    lowest.ahead_ms = ahead_ms;
    return lowest;
}

/* NULL if all of it is alike. */
static const char *part_of_holder(const Tracer *tracer, uint32_t v) {
    const Rates *rates = &tracer->window->rates[v];
    if (rates->emitted.splits)
        return arena_printf(tracer->arena, "split %s", rates->emitted.splits);
    Listing idle = {.most = MOST_NAMED};
    for (uint32_t i = 0; rates->instances && i < tracer->vertices[v].parallelism; i++)
        if (rates->instances[i].records_per_s == 0 && rates->in_per_s > 0)
            listing_add(tracer->arena, &idle, "%u/%u", i + 1, tracer->vertices[v].parallelism);
    if (idle.count)
        return arena_printf(tracer->arena, "instance%s %s, with no records,", plural(idle.count),
                            listing_text(tracer->arena, idle));
    return rates->emitted.highest_ms - rates->emitted.lowest_ms > 1000 * STUCK_BEHIND_OTHERS_S
               ? "one of the instances"
               : NULL;
}

static const char *holder_text(const Tracer *tracer, uint32_t v) {
    if (v == NO_ID)
        return "";
    const char *part = part_of_holder(tracer, v), *name = tracer->vertices[v].name;
    if (part)
        return arena_printf(tracer->arena, " It is held by %s of %s.", part, name);
    return arena_printf(tracer->arena, " It is held by %s, which %s.", name,
                        tracer->window->rates[v].in_per_s == 0 ? "has no records"
                        : tracer->window->rates[v].emitted.highest_ms < 0
                            ? "has records but has emitted no watermark"
                            : "does have records");
}

static const char *state_text(Arena *arena, const StateRates *state) {
    if (!(state->growth_bytes_per_s > 0))
        return "";
    return arena_printf(arena, " Its state is %s, and grows by %s an hour.",
                        bytes_text(state->end.bytes).text,
                        bytes_text(3600 * state->growth_bytes_per_s).text);
}

static const char *distance_text(Arena *arena, double others_s, double clock_s) {
    if (others_s >= STUCK_BEHIND_OTHERS_S)
        return arena_printf(arena, " %s behind the newest upstream", seconds_text(others_s).text);
    return clock_s > 0 ? arena_printf(arena, " %s behind the clock", seconds_text(clock_s).text)
                       : "";
}

static FindingCause cause_of(const Tracer *tracer, uint32_t holder, bool stands, bool is_uneven) {
    const Rates *rates = holder == NO_ID ? NULL : &tracer->window->rates[holder];
    if (!stands)
        return is_uneven ? CAUSE_LATE_INPUT : CAUSE_LATE_WATERMARKS;
    return !rates || rates->in_per_s == 0 || part_of_holder(tracer, holder) ? CAUSE_IDLE_INPUT
           : rates->emitted.highest_ms < 0                                  ? CAUSE_NO_WATERMARKS
                                                                            : CAUSE_IDLE_INPUT;
}

double watermark_lag_s(const Window *window, uint32_t v) {
    double ms = window->rates[v].watermark_ms;
    return ms > EARLIEST_DATE_MS ? window->end_s - ms / 1000 : NAN;
}

/* Its kind is FINDING_NONE if all is well. */
static Finding examine(const Tracer *tracer, uint32_t v) {
    const Rates *rates = &tracer->window->rates[v];
    const Origin *origin = &tracer->origins[v];
    double ms = rates->watermark_ms;
    /* The two are read a moment apart. */
    double others_s = ms > 0 ? (origin->ahead_ms - MAX(ms, origin->lowest_ms)) / 1000 : 0;
    double clock_s = watermark_lag_s(tracer->window, v);
    bool is_queued = origin->is_queued || rates->peak_busy >= SATURATED;
    bool has_none = rates->watermark == WATERMARK_NONE &&
                    (origin->ahead_ms > 0 || tracer->vertices[v].needs_watermarks);
    bool is_stuck =
        rates->watermark == WATERMARK_STUCK &&
        (others_s >= STUCK_BEHIND_OTHERS_S || (!is_queued && !(clock_s < STUCK_BEHIND_CLOCK_S)));
    bool is_uneven = others_s >= LAG_BEHIND_OTHERS_S;
    bool lags = rates->watermark == WATERMARK_MOVES && rates->in_per_s > 0 &&
                (is_uneven || (clock_s >= LAG_BEHIND_CLOCK_S && !is_queued &&
                               rates->watermark_pace < CATCHING_UP));
    if (!has_none && !is_stuck && !lags)
        return (Finding){0};
    Arena *arena = tracer->arena;
    const char *name = tracer->vertices[v].name,
               *distance = distance_text(arena, others_s, clock_s);
    const char *symptom = has_none ? arena_printf(arena, "No watermark has reached %s", name)
                                   : arena_printf(arena, "The watermark of %s %s%s", name,
                                                  is_stuck ? "is stuck" : "lags", distance);
    return (Finding){.kind = FINDING_WATERMARK,
                     .cause = cause_of(tracer, origin->holder, !lags, is_uneven),
                     .subject =
                         origin->holder == NO_ID ? name : tracer->vertices[origin->holder].name,
                     .evidence = arena_printf(arena, "%s, so its windows and timers %s.%s%s",
                                              symptom, lags ? "fire late" : "do not fire",
                                              holder_text(tracer, origin->holder),
                                              state_text(arena, &rates->state)),
                     .gain = {0, lags ? GAIN_CRITICAL_PART : GAIN_COMPLETION}};
}

void watermark_findings(Arena *arena, const Window *window, Findings *findings) {
    size_t count = window->topology.vertices.count;
    Tracer tracer = {arena, window, window->topology.vertices.items,
                     ARENA_NEW(arena, Origin, count)};
    bool *is_told = ARENA_NEW(arena, bool, count + 1);
    for (uint32_t v = 0; !arena->exhausted && v < count; v++) {
        tracer.origins[v] = origin_of(&tracer, &tracer.vertices[v]);
        bool *told = &is_told[MIN(tracer.origins[v].holder, count)];
        if (*told || vertex_is_source(&tracer.vertices[v]) ||
            !may_have_timers(&window->topology, &tracer.vertices[v]))
            continue;
        Finding finding = examine(&tracer, v);
        if ((*told = finding.kind != FINDING_NONE))
            window_add_finding(arena, window, finding, findings);
    }
}
