#include "report/stream/stream.h"

#include "analysis/scaling/caveats.h"
#include "analysis/scaling/reasons.h"
#include "analysis/scaling/sizing.h"
#include "base/listing.h"
#include "base/units.h"
#include "report/finding.h"

#include <math.h>

enum {
    MOST_CHANGES_NAMED = 3
};

static const char *const confidence_names[] = {NULL, "low", "medium", "high"};

static const Vertex *vertex_at(const Sizing *sizing, size_t v) {
    return &sizing->plan.window->topology.vertices.items[v];
}

static uint32_t vertex_count(const Sizing *sizing) {
    return (uint32_t)sizing->plan.window->topology.vertices.count;
}

static double most_per_s(const Sizing *sizing) {
    if (sizing_meets_target(sizing) && !knows_headroom(sizing))
        return NAN;
    return sizing->plan.target_per_s * sizing->headroom.factor;
}

static double throughput_per_s(const Sizing *sizing) {
    if (sizing->has_caveat)
        return NAN;
    return sizing_meets_target(sizing) ? sizing->plan.target_per_s : most_per_s(sizing);
}

static const char *bottleneck_name(const Sizing *sizing) {
    uint32_t v = sizing->headroom.bottleneck;
    return v == NO_ID ? NULL : vertex_at(sizing, v)->name;
}

static ShortText busy_text(const Sizing *sizing, uint32_t v, uint32_t parallelism) {
    double busy = plan_utilization(&sizing->plan, v, parallelism);
    return isfinite(busy) ? percent_text(busy) : (ShortText){"-"};
}

static const char *changes_text(Arena *scratch, const Sizing *sizing) {
    Listing changes = {.most = MOST_CHANGES_NAMED};
    for (uint32_t v = 0; v < vertex_count(sizing); v++)
        if (sizing->parallelism[v] != vertex_at(sizing, v)->parallelism)
            listing_add(scratch, &changes, "\"%s\" from %u to %u", vertex_at(sizing, v)->name,
                        vertex_at(sizing, v)->parallelism, sizing->parallelism[v]);
    if (changes.count > changes.most)
        return arena_printf(scratch, "change %s, and %zu more", changes.text,
                            changes.count - changes.most);
    return changes.count ? arena_printf(scratch, "change %s", changes.text) : "change nothing";
}

static const char *with_cache_text(Arena *scratch, const Sizing *sizing, const char *changes) {
    Listing caches = {.most = MOST_CHANGES_NAMED};
    for (uint32_t v = 0; sizing->cache_bytes && v < vertex_count(sizing); v++)
        if (sizing->cache_bytes[v] > 0)
            listing_add(scratch, &caches, "\"%s\" from %s to %s", vertex_at(sizing, v)->name,
                        bytes_text(sizing->plan.window->rates[v].state.end.cache_bytes).text,
                        bytes_text(sizing->cache_bytes[v]).text);
    if (!caches.count)
        return changes;
    return arena_printf(scratch, "raise the cache of %s, and %s%s", listing_text(scratch, caches),
                        changes, strcmp(changes, "change nothing") == 0 ? " else" : "");
}

static bool misses_utilization(const Sizing *sizing) {
    uint32_t v = sizing->headroom.bottleneck;
    return v != NO_ID && why_is_limit(sizing->plan.operators[v].why) &&
           sizing->headroom.factor * sizing->utilization * PLAN_TOLERANCE < 1;
}

/* The answer holds for the rate that it names, which may not be the one that the job must take. */
static void write_guess(Page *page, const Sizing *sizing) {
    if (sizing->plan.arrival >= ARRIVAL_SATURATED)
        page_paragraph(
            page, TONE_STRONG,
            "weir cannot tell how much arrives, since a source is held up and reports no "
            "backlog; %s is a guess, so give --rate if you know it.",
            per_second_text(sizing->plan.target_per_s).text);
}

static void write_headline(Page *page, const Sizing *sizing) {
    ShortText target = per_second_text(sizing->plan.target_per_s);
    ShortText utilization = percent_text(sizing->utilization);
    const char *advice =
        sizing->plan.window->shares_workers
            ? arena_printf(&page->scratch, "run %u worker%s", sizing->cores, plural(sizing->cores))
            : changes_text(&page->scratch, sizing);
    advice = with_cache_text(&page->scratch, sizing, advice);
    if (sizing->has_caveat && sizing_meets_target(sizing))
        page_paragraph(page, TONE_PLAIN, "For %s, by the costs that are known alone: %s.",
                       target.text, advice);
    else if (!sizing_meets_target(sizing))
        page_paragraph(
            page, TONE_STRONG, "%s is out of reach, and %s is the most. For \"%s\", %s.",
            target.text, per_second_text(most_per_s(sizing)).text, bottleneck_name(sizing),
            reason_of_operator(&page->scratch, &sizing->plan, sizing->headroom.bottleneck));
    else if (misses_utilization(sizing))
        page_paragraph(
            page, TONE_STRONG, "To sustain %s, %s; utilization is then %s, not %s. For \"%s\", %s.",
            target.text, advice, percent_text(1 / sizing->headroom.factor).text, utilization.text,
            bottleneck_name(sizing),
            reason_of_operator(&page->scratch, &sizing->plan, sizing->headroom.bottleneck));
    else
        page_paragraph(page, TONE_STRONG, "To sustain %s at %s utilization, %s.", target.text,
                       utilization.text, advice);
}

static void write_peak(Page *page, const Peak *peak) {
    const char *rank = peak->percentile < 1
                           ? arena_printf(&page->scratch, "percentile %g", 100 * peak->percentile)
                           : "the peak";
    page_paragraph(
        page, TONE_PLAIN,
        "That is %s of %s window%s of %s from %s to %s; it came in the one that ended at %s.", rank,
        count_text((double)peak->window_count).text, plural(peak->window_count),
        seconds_text(peak->measured_s / (double)peak->window_count).text,
        moment_text(peak->period.start_s).text, moment_text(peak->period.end_s).text,
        moment_text(peak->arrivals->end_s).text);
}

static void write_basis(Page *page, const Sizing *sizing) {
    const Window *window = sizing->plan.window;
    const char *looked = "";
    double span_s = sizing->peak.percentile > 0 ? sizing->peak.measured_s : window->span_s;
    if (sizing->peak.percentile > 0)
        write_peak(page, &sizing->peak);
    if (sizing->confidence != CONFIDENCE_NONE)
        looked = arena_printf(&page->scratch, " Measured over %s; confidence is %s%s%s.",
                              isnan(window->span_s) ? "one epoch" : seconds_text(span_s).text,
                              confidence_names[sizing->confidence], sizing->doubt ? ": " : "",
                              sizing->doubt ? sizing->doubt : "");
    page_paragraph(page, TONE_PLAIN, "The rate is %s.%s", arrival_text(sizing->plan.arrival),
                   looked);
}

static void write_table(Page *page, const Sizing *sizing, const char *heading) {
    PAGE_TABLE(page, "lrrrrrr", "operator", "load", "each can take", "now", "busy", heading,
               "busy");
    for (uint32_t v = 0; v < vertex_count(sizing); v++) {
        const Vertex *vertex = vertex_at(sizing, v);
        const Planned *op = &sizing->plan.operators[v];
        page_cell(page, "%s", vertex->name);
        page_cell(page, "%s", per_second_text(op->load_per_s).text);
        page_cell(page, "%s", per_second_text(op->capacity.true_rate).text);
        page_cell(page, "%u", vertex->parallelism);
        page_cell(page, "%s", busy_text(sizing, v, vertex->parallelism).text);
        page_cell(page, "%u", sizing->parallelism[v]);
        page_cell(page, "%s", busy_text(sizing, v, sizing->parallelism[v]).text);
    }
    page_end_table(page);
}

void patch_write_text(Page *page, const Deployment *deployment) {
    conf_write_text(page, "", deployment->patch);
}

void stream_sizing_write_patch(Page *page, const void *content) {
    patch_write_text(page, &((const Sizing *)content)->deployment);
}

static void write_deployment(Page *page, const Sizing *sizing) {
    const Deployment *deployment = &sizing->deployment;
    if (!deployment->patch || (!deployment->memory &&
                               topology_has_parallelism(&sizing->plan.window->topology,
                                                        sizing->parallelism, vertex_count(sizing))))
        return;
    page_blank_line(page);
    page_paragraph(page, TONE_PLAIN, "%s", deployment->summary);
    for (size_t i = 0; i < deployment->notes.count; i++)
        page_item(page, TONE_PLAIN, "Note: ", "%s.", deployment->notes.items[i].message);
    page_blank_line(page);
    patch_write_text(page, deployment);
}

static void write_memory(Page *page, const Sizing *sizing) {
    findings_write_text(page, &sizing->findings, NULL, NAN);
    if (sizing->cache_bytes) {
        page_blank_line(page);
        page_paragraph(
            page, TONE_PLAIN,
            "Without more cache the job would take up to %u slot%s, not %u (see --ignore state).",
            sizing->slots_without_cache, plural(sizing->slots_without_cache), sizing->slots);
    }
    if (!sizing->deployment.memory)
        return;
    page_blank_line(page);
    page_paragraph(page, TONE_PLAIN,
                   "Give each %s this memory:", sizing->plan.window->vocabulary->worker);
    page_blank_line(page);
    conf_write_text(page, "", sizing->deployment.memory);
}

void stream_sizing_write_text(Page *page, const void *content) {
    const Sizing *sizing = content;
    write_guess(page, sizing);
    write_headline(page, sizing);
    write_basis(page, sizing);
    write_table(page, sizing, "needed");
    page_blank_line(page);
    for (uint32_t v = 0; v < vertex_count(sizing); v++)
        page_item(page, TONE_PLAIN, "- ", "%s: %s.", vertex_at(sizing, v)->name,
                  reason_of_operator(&page->scratch, &sizing->plan, v));
    write_memory(page, sizing);
    write_deployment(page, sizing);
}

void stream_prediction_write_text(Page *page, const void *content) {
    const Sizing *sizing = content;
    ShortText target = per_second_text(sizing->plan.target_per_s),
              most = per_second_text(most_per_s(sizing));
    write_guess(page, sizing);
    if (sizing->has_caveat)
        page_paragraph(page, TONE_PLAIN, "Of %s, the costs that are known would allow %s.",
                       target.text, sizing_meets_target(sizing) ? "all" : most.text);
    else if (!sizing_meets_target(sizing))
        page_paragraph(page, TONE_STRONG, "It sustains only %s of %s; the bottleneck is \"%s\".",
                       most.text, target.text, bottleneck_name(sizing));
    else if (bottleneck_name(sizing) && knows_headroom(sizing))
        page_paragraph(page, TONE_STRONG, "It sustains %s; at %s \"%s\" would be the bottleneck.",
                       target.text, most.text, bottleneck_name(sizing));
    else
        page_paragraph(page, TONE_STRONG, "It sustains %s.", target.text);
    write_basis(page, sizing);
    write_table(page, sizing, "asked");
}

static void write_basis_json(JsonWriter *json, const Sizing *sizing) {
    json_number(json, "target_rate", sizing->plan.target_per_s);
    json_string(json, "target_basis", arrival_name(sizing->plan.arrival));
    json_number(json, "measured_s", sizing->plan.window->span_s);
    json_string(json, "confidence", confidence_names[sizing->confidence]);
    json_string(json, "doubt", sizing->doubt);
    const Peak *peak = &sizing->peak;
    if (peak->percentile == 0)
        return;
    json_open_object(json, "peak");
    json_number(json, "percentile", 100 * peak->percentile);
    json_number(json, "time_s", peak->arrivals->end_s);
    json_number(json, "from_s", peak->period.start_s);
    json_number(json, "to_s", peak->period.end_s);
    json_integer(json, "windows", (int64_t)peak->window_count);
    json_number(json, "measured_s", peak->measured_s);
    json_close_object(json);
}

static void write_throughput_json(JsonWriter *json, const Sizing *sizing) {
    json_integer(json, "slots", sizing->slots);
    json_number(json, "throughput", throughput_per_s(sizing));
    json_number(json, "capacity", most_per_s(sizing));
    json_string(json, "bottleneck", bottleneck_name(sizing));
}

/* Leaves the object open. */
static void write_operator_json(JsonWriter *json, const Sizing *sizing, uint32_t v,
                                uint32_t parallelism) {
    const Planned *op = &sizing->plan.operators[v];
    json_open_object(json, NULL);
    json_string(json, "id", vertex_at(sizing, v)->id);
    json_string(json, "name", vertex_at(sizing, v)->name);
    json_integer(json, "parallelism", parallelism);
    json_number(json, "rate", op->load_per_s);
    json_number(json, "true_rate_per_instance", op->capacity.true_rate);
    json_number(json, "utilization", plan_utilization(&sizing->plan, v, parallelism));
}

static void write_parts_json(JsonWriter *json, const Sizing *sizing, uint32_t v) {
    json_open_array(json, "windows");
    for (size_t i = 0; i < sizing->parts.count; i++) {
        const ScalePlan *part = &sizing->parts.items[i];
        json_open_object(json, NULL);
        json_number(json, "need", part->operators[v].need);
        json_integer(json, "recommended", part->operators[v].recommended);
        json_close_object(json);
    }
    json_close_array(json);
}

void stream_sizing_write_json(JsonWriter *json, const void *content) {
    const Sizing *sizing = content;
    json_integer(json, "cores", sizing->cores);
    json_number(json, "utilization", sizing->utilization);
    write_basis_json(json, sizing);
    write_throughput_json(json, sizing);
    json_open_array(json, "operators");
    for (uint32_t v = 0; v < vertex_count(sizing); v++) {
        const Planned *op = &sizing->plan.operators[v];
        Arena scratch = {0};
        write_operator_json(json, sizing, v, vertex_at(sizing, v)->parallelism);
        json_number(json, "need", op->need);
        json_integer(json, "recommended", op->recommended);
        json_integer(json, "hopeful", why_restrains(op->why) ? op->hopeful : op->recommended);
        json_string(json, "why", why_name(op));
        json_string(json, "reason", reason_of_operator(&scratch, &sizing->plan, v));
        if (sizing->cache_bytes && sizing->cache_bytes[v] > 0) {
            json_number(json, "cache_bytes", sizing->cache_bytes[v]);
            json_integer(json, "without_cache", sizing->without_cache[v]);
        }
        if (sizing->peak.percentile > 0)
            json_number(json, "peak_time_s", sizing->peak.operators[v].load->end_s);
        write_parts_json(json, sizing, v);
        json_close_object(json);
        arena_free(&scratch);
    }
    json_close_array(json);
    findings_write_json(json, &sizing->findings, NULL);
    json_string(json, "memory_conf", sizing->deployment.memory);
    json_members(json, sizing->deployment.json);
}

void stream_prediction_write_json(JsonWriter *json, const void *content) {
    static const char *const unknown[] = {"cores", "response_time_s", "low_s", "high_s",
                                          "latency_s"};
    const Sizing *sizing = content;
    write_basis_json(json, sizing);
    json_open_array(json, "predictions");
    json_open_object(json, NULL);
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        json_number(json, unknown[i], NAN);
    json_string(json, "method", "true-rates");
    write_throughput_json(json, sizing);
    json_open_array(json, "operators");
    for (uint32_t v = 0; v < vertex_count(sizing); v++) {
        write_operator_json(json, sizing, v, sizing->parallelism[v]);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
    json_close_array(json);
}
