#include "base/listing.h"
#include "base/sort.h"
#include "base/units.h"
#include "report/flow/flow_answers.h"

enum {
    MAX_OPERATOR_ROWS = 25,
    MAX_CHANGES_NAMED = 12
};

static const char *time_text(Page *page, double seconds) {
    return isfinite(seconds) ? arena_printf(&page->scratch, "%s", seconds_text(seconds).text)
                             : "unbounded";
}

static const char *range_text(Page *page, const Forecast *forecast) {
    return arena_printf(&page->scratch, "%s to %s", time_text(page, forecast->low_s),
                        time_text(page, forecast->high_s));
}

static const char *rate_text(Page *page, double per_s) {
    return isfinite(per_s) ? arena_printf(&page->scratch, "%s", per_second_text(per_s).text)
                           : "unbounded";
}

static const char *cores_text(Page *page, const Flow *flow, uint32_t cores) {
    return arena_printf(&page->scratch, "%u core%s%s", cores, plural(cores),
                        flow->machines.count > 1 ? " a machine" : "");
}

static const char *size_text(Page *page, const Flow *flow, const Forecast *forecast) {
    if (flow->machines.count == 1)
        return cores_text(page, flow, forecast->cores);
    return arena_printf(&page->scratch, "%zu machines with %.0f cores in all", flow->machines.count,
                        forecast->total_cores);
}

static const char *bottleneck_sentence(Page *page, const Flow *flow, const Bottleneck *bottleneck) {
    Arena *arena = &page->scratch;
    const char *name = flow->operators.items[bottleneck->op].name, *where = "";
    if (flow->machines.count > 1)
        where = arena_printf(arena, " on %s", flow->machines.items[bottleneck->machine].name);
    if (bottleneck->kind != BOTTLENECK_NONE &&
        flow->operators.items[bottleneck->op].traits.is_action)
        return arena_printf(arena, "The action \"%s\" takes longest.", name);
    switch (bottleneck->kind) {
    case BOTTLENECK_CORES:
        return arena_printf(arena, "The cores%s are the bottleneck, and \"%s\" uses most of them.",
                            where, name);
    case BOTTLENECK_COMPUTING:
        return arena_printf(arena, "The bottleneck is \"%s\"%s, which computes.", name, where);
    case BOTTLENECK_WAITING:
        return arena_printf(arena,
                            "The bottleneck is \"%s\"%s, which waits: it needs copies, not cores.",
                            name, where);
    case BOTTLENECK_NETWORK:
        return arena_printf(arena, "The bottleneck is sending the output of \"%s\"%s.", name,
                            where);
    default:
        return "Nothing takes any time.";
    }
}

static const char *bottleneck_cell(Page *page, const Flow *flow, const Bottleneck *bottleneck) {
    if (bottleneck->kind == BOTTLENECK_NONE || bottleneck->kind == BOTTLENECK_CORES)
        return bottleneck->kind == BOTTLENECK_NONE ? "" : "the cores";
    return arena_printf(&page->scratch, "%s%s", flow->operators.items[bottleneck->op].name,
                        bottleneck->kind == BOTTLENECK_NETWORK ? " (sending)" : "");
}

static void time_cell(Page *page, double seconds) {
    page_cell(page, "%s", seconds > 0 ? time_text(page, seconds) : "-");
}

static void write_load(Page *page, const Scenario *scenario, const Forecast *forecast,
                       const OperatorLoad *load) {
    const FlowOperator *op = &scenario->flow->operators.items[load->op];
    page_cell(page, "%s", op->name);
    page_cell(page, "%u", flow_copies(op));
    if (scenario->is_stream) {
        page_cell(page, "%s", rate_text(page, load->records));
        page_cell(page, "%s", percent_text(load->time_s).text);
        return;
    }
    page_cell(page, "%u", load->segment + 1);
    page_cell(page, "%s", count_text(load->records).text);
    time_cell(page, load->cpu_s);
    time_cell(page, load->wait_s);
    time_cell(page, load->send_s);
    page_cell(page, "%s",
              percent_text(forecast->time_s > 0 ? load->time_s / forecast->time_s : 0).text);
}

/* A small flow is listed in its own order, and of a large one only the busiest operators. */
static void write_loads(Page *page, const Scenario *scenario, const Forecast *forecast) {
    size_t count = forecast->loads.count;
    Keyed *rows = ARENA_NEW(&page->scratch, Keyed, count);
    for (uint32_t i = 0; rows && i < count; i++) {
        double busy_ns = fmin(forecast->loads.items[i].time_s * 1e9, 1e18);
        rows[i] = (Keyed){count > MAX_OPERATOR_ROWS ? -(int64_t)busy_ns : 0, i};
    }
    if (!rows || !sort_keyed(&page->scratch, rows, count))
        return;
    if (scenario->is_stream)
        PAGE_TABLE(page, "lrrr", "operator", "copies", "input", "load");
    else
        PAGE_TABLE(page, "lrrrrrrr", "operator", "copies", "segment", "records", "computes",
                   "waits", "sends", "busy");
    for (size_t i = 0; i < MIN(count, MAX_OPERATOR_ROWS); i++)
        write_load(page, scenario, forecast, &forecast->loads.items[rows[i].id]);
    page_end_table(page);
    if (count > MAX_OPERATOR_ROWS)
        page_paragraph(page, TONE_FAINT,
                       "These are the busiest of %zu operators; --json lists all.", count);
}

static void write_cases(Page *page, const FlowPrediction *prediction) {
    const Scenario *scenario = &prediction->scenario;
    bool is_stream = scenario->is_stream;
    PAGE_TABLE(page, "rrlrl", "cores", is_stream ? "latency" : "time", "range",
               is_stream ? "throughput" : "closed form", "bottleneck");
    for (size_t i = 0; i < prediction->cases.count; i++) {
        const Forecast *forecast = &prediction->cases.items[i].forecast;
        page_cell(page, "%.0f", forecast->cores ? forecast->cores : forecast->total_cores);
        page_cell(page, "%s", time_text(page, forecast->time_s));
        page_cell(page, "%s", isfinite(forecast->time_s) ? range_text(page, forecast) : "");
        page_cell(page, "%s",
                  is_stream ? rate_text(page, forecast->throughput_per_s)
                            : time_text(page, forecast->closed_form_s));
        page_cell(page, "%s", bottleneck_cell(page, scenario->flow, &forecast->bottleneck));
    }
    page_end_table(page);
}

static void write_formulas(Page *page, const FlowPrediction *prediction) {
    PAGE_TABLE(page, "rrrrrr", "cores", "weir", "sum", "critical path", "bottleneck",
               "one pipeline");
    for (size_t i = 0; i < prediction->cases.count; i++) {
        const Forecast *forecast = &prediction->cases.items[i].forecast;
        page_cell(page, "%.0f", forecast->cores ? forecast->cores : forecast->total_cores);
        time_cell(page, forecast->time_s);
        time_cell(page, forecast->formulas.sum_s);
        time_cell(page, forecast->formulas.critical_path_s);
        time_cell(page, forecast->formulas.bottleneck_s);
        time_cell(page, forecast->formulas.one_pipeline_s);
    }
    page_end_table(page);
}

/* `"clean" 2 → 4, "rank" 1 → 3`, or "". `original` maps the proposal's operators, if they moved. */
static const char *copy_changes(Page *page, const Flow *given, const Flow *proposed,
                                const uint32_t *original) {
    Listing changes = {.most = MAX_CHANGES_NAMED};
    for (size_t i = 0; i < proposed->operators.count; i++) {
        const FlowOperator *op = &proposed->operators.items[i];
        uint32_t before = flow_copies(&given->operators.items[original ? original[i] : i]);
        if (flow_copies(op) != before)
            listing_add(&page->scratch, &changes, "\"%s\" %u → %u", op->name, before,
                        flow_copies(op));
    }
    return listing_text(&page->scratch, changes);
}

static void write_stretch(Page *page, const Reordering *reordering, const IdArray *places) {
    Listing order = {.most = MAX_OPERATOR_ROWS};
    bool has_moved = false;
    for (size_t i = 0; i < places->count; i++) {
        has_moved |= reordering->original[places->items[i]] != places->items[i];
        listing_add(&page->scratch, &order, "\"%s\"",
                    reordering->flow.operators.items[places->items[i]].name);
    }
    if (has_moved)
        page_item(page, TONE_PLAIN, "  order:  ", "%s%s", order.text,
                  places->count > MAX_OPERATOR_ROWS ? ", … (--json lists all)" : "");
}

static void write_reordering(Page *page, const Flow *flow, const FlowCase *one) {
    const Reordering *reordering = &one->reordering;
    const char *size = size_text(page, flow, &one->forecast);
    if (!one->is_improved) {
        page_paragraph(page, TONE_STRONG, "On %s, no other order or number of copies %s quicker.",
                       size, reordering->is_exhaustive ? "is" : "that was tried is");
        return;
    }
    page_paragraph(page, TONE_STRONG,
                   "On %s, these changes bring the flow from %s down to %s (%s):", size,
                   time_text(page, one->forecast.time_s), time_text(page, one->reordered.time_s),
                   range_text(page, &one->reordered));
    for (size_t i = 0; i < reordering->stretches.count; i++)
        write_stretch(page, reordering, &reordering->stretches.items[i]);
    const char *changes = copy_changes(page, flow, &reordering->flow, reordering->original);
    if (*changes)
        page_item(page, TONE_PLAIN, "  copies: ", "%s", changes);
    if (!reordering->is_exhaustive)
        page_paragraph(page, TONE_FAINT,
                       "There are too many orders to try all, so a better one may exist.");
}

static const char *stream_sentence(Page *page, const Scenario *scenario, const Forecast *forecast) {
    const char *offered = rate_text(page, scenario_input(scenario));
    if (forecast->throughput_per_s < scenario_input(scenario))
        return arena_printf(&page->scratch, "%s behind: it handles %s of the %s that come",
                            isfinite(forecast->low_s) ? "may fall" : "falls",
                            rate_text(page, forecast->throughput_per_s), offered);
    const char *latency = "its latency has no bound";
    if (isfinite(forecast->time_s))
        latency = arena_printf(&page->scratch, "a record takes %s (%s)",
                               time_text(page, forecast->time_s), range_text(page, forecast));
    const char *verb = page->has_caveat || !forecast->surely_keeps_up ? "may keep" : "keeps";
    return arena_printf(&page->scratch, "%s up with %s (its capacity is %s), and %s", verb, offered,
                        rate_text(page, forecast->capacity_per_s), latency);
}

static void write_answer(Page *page, const FlowPrediction *prediction, const Forecast *forecast) {
    const Scenario *scenario = &prediction->scenario;
    const Flow *flow = scenario->flow;
    const char *outcome = scenario->is_stream ? stream_sentence(page, scenario, forecast)
                                              : arena_printf(&page->scratch, "takes %s (%s)",
                                                             time_text(page, forecast->time_s),
                                                             range_text(page, forecast));
    const char *origin = prediction->cores_origin;
    page_paragraph(page, prediction->shows_reordering ? TONE_PLAIN : TONE_STRONG,
                   "On %s%s%s%s, the %s %s.", size_text(page, flow, forecast), origin ? " (" : "",
                   origin ? origin : "", origin ? ")" : "", flow_noun(flow), outcome);
    const Knee *knee = &prediction->knee;
    const char *there = "";
    if (scenario->is_stream)
        there = arena_printf(&page->scratch, ", where it handles %s",
                             rate_text(page, knee->throughput_per_s));
    else if (!isnan(knee->time_s))
        there = arena_printf(&page->scratch, ", where it takes %s", time_text(page, knee->time_s));
    page_paragraph(page, TONE_PLAIN, "%s With these copies, more cores stop helping at %s%s.",
                   bottleneck_sentence(page, flow, &forecast->bottleneck),
                   cores_text(page, flow, knee->cores), there);
}

static void write_basis(Page *page, const Scenario *scenario, const Forecast *forecast) {
    page_blank_line(page);
    if (scenario->calibration)
        page_paragraph(page, TONE_FAINT, "The contention factor α is %.2f, from the calibration.",
                       forecast->alpha);
    else if (scenario->sample)
        page_paragraph(page, TONE_FAINT, "The contention factor α is %.2f, from the measured run.",
                       forecast->alpha * scenario->sample->pace);
    else
        page_paragraph(page, TONE_FAINT,
                       "The contention factor α is 1, as there is no calibration.");
}

void flow_prediction_write_text(Page *page, const void *content) {
    const FlowPrediction *prediction = content;
    const Scenario *scenario = &prediction->scenario;
    for (size_t i = 0; prediction->shows_reordering && i < prediction->cases.count; i++) {
        write_reordering(page, scenario->flow, &prediction->cases.items[i]);
        page_blank_line(page);
    }
    const Forecast *last = &ARRAY_LAST(prediction->cases).forecast;
    write_answer(page, prediction, last);
    write_cases(page, prediction);
    if (prediction->shows_formulas)
        write_formulas(page, prediction);
    write_loads(page, scenario, last);
    write_basis(page, scenario, last);
    const RunCheck *check = &prediction->check;
    if (check->cores && scenario->sample)
        page_paragraph(page, TONE_FAINT, "That run took %s on %u core%s.",
                       time_text(page, check->measured_s), check->cores, plural(check->cores));
    else if (check->cores)
        page_paragraph(page, TONE_FAINT,
                       "The measured run took %s on %u core%s; the model gives %s for it.",
                       time_text(page, check->measured_s), check->cores, plural(check->cores),
                       time_text(page, check->modelled_s));
}

void flow_sizing_write_text(Page *page, const void *content) {
    const FlowSizing *sizing = content;
    const Flow *flow = sizing->scenario.flow;
    const Forecast *forecast = &sizing->forecast;
    const char *changes = copy_changes(page, sizing->given, flow, NULL);
    const char *size = arena_printf(&page->scratch, "%s%s", cores_text(page, flow, forecast->cores),
                                    *changes ? " and more copies" : "");
    const char *deadline = time_text(page, sizing->deadline_s),
               *time = time_text(page, forecast->time_s);
    if (sizing->meets_deadline)
        page_paragraph(page, TONE_STRONG,
                       "To finish within %s, the %s needs %s%s. It then takes %s (%s).", deadline,
                       flow_noun(flow), page->has_caveat ? "at least " : "", size, time,
                       range_text(page, forecast));
    else
        page_paragraph(page, TONE_STRONG,
                       "The %s %s finish within %s. It comes closest with %s, at %s (%s).",
                       flow_noun(flow), forecast->low_s > sizing->deadline_s ? "cannot" : "may not",
                       deadline, size, time, range_text(page, forecast));
    if (*changes)
        page_item(page, TONE_PLAIN, "  copies: ", "%s", changes);
    const char *margin = "";
    if (sizing->meets_deadline && sizing->hopeful_cores && sizing->hopeful_cores < forecast->cores)
        margin = arena_printf(&page->scratch, " With %s, it is likely but not sure to be in time.",
                              cores_text(page, flow, sizing->hopeful_cores));
    page_paragraph(page, TONE_PLAIN, "%s%s", bottleneck_sentence(page, flow, &forecast->bottleneck),
                   margin);
    write_loads(page, &sizing->scenario, forecast);
    write_basis(page, &sizing->scenario, forecast);
}
