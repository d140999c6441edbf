#include "app/use.h"

#include "base/arena.h"

static const struct {
    Uses uses;
    const char *name;
} places[] = {
    {READ_SPARK | ON_RUN | CALIBRATE_RUNS, "a Spark log"},
    {READ_RECORDING, "a recording"},
    {READ_CLUSTER | AUTOSCALE_LIVE, "a cluster's URL"},
    {READ_PROMETHEUS, "Prometheus"},
    {READ_URL, "a URL"},
    {READ_DS2, "DS2's files"},
    {EXPLAIN_TIMELINE, "a Spark log or a trace"},
    {PREDICT_TRACE | READ_TRACE, "a trace"},
    {PREDICT_FLOW | EXPLAIN_FLOW, "a flow"},
    {SIZE_FLOW, "a flow of a batch"},
    {SIZE_FLOW_BY_RATE, "a flow with a rate"},
    {EXPLAIN_STREAM | ON_STREAM, "a measured stream"},
    {ON_QUERY, "a query"},
    {FOLLOW_TIMELINE, "--follow on a log or a trace"},
    {FOLLOW_STREAM, "--follow on a cluster"},
    {EXPLAIN_SHARED | ON_SHARED, "a whole cluster"},
    {SURVEY, "many logs"},
    {AUTOSCALE_APPLY, "--apply"},
};

/* "a Spark log, a flow or a query" */
static const char *places_text(Arena *arena, Uses uses) {
    const char *text = "";
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (!(uses & places[i].uses))
            continue;
        uses &= ~places[i].uses;
        text = arena_printf(arena, "%s%s%s", text,
                            !*text ? ""
                            : uses ? ", "
                                   : " or ",
                            places[i].name);
    }
    return text;
}

bool usage_heeds(Usage usage, const char *option, Uses uses, Error *reason) {
    if (!(uses & usage.possible) || uses & usage.made)
        return true;
    Arena scratch = {0};
    /* Which method answers is not plain from the file, so the message tells. */
    const char *taken_for =
        places_text(&scratch, usage.made & usage.possible & (PREDICTING | SIZING));
    error_usage(reason, "%s: --%s is for %s%s%s", usage.source, option,
                places_text(&scratch, uses & usage.possible), *taken_for ? ", not for " : "",
                taken_for);
    arena_free(&scratch);
    return false;
}

/* One set of options may serve all three questions, so those of explain never stop the others. */
bool usage_depends_on(Usage usage, Uses uses) {
    return uses & usage.possible & (PREDICTING | SIZING) && !(uses & EXPLAINING_OVER_TIME);
}
