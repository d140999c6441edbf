#include "report/query/query.h"

#include "base/listing.h"
#include "base/units.h"
#include "report/stream/stream.h"

static bool keeps_up(const QueryCase *one) {
    return one->prediction.capacity_per_s.value >= one->query.rate_per_s;
}

static const char *method_of(const QueryCase *one) {
    return one->query.is_measured       ? "true-rates"
           : one->prediction.is_learned ? "learned"
                                        : "analytic";
}

static const char *bottleneck_kind(const QueryCase *one) {
    const Estimate *estimate = &one->full.estimate;
    const QueryOperator *op = &one->query.operators[estimate->bottleneck];
    if (estimate->core_utilization >= estimate->utilization)
        return "cores";
    if (estimate->network_utilization >= estimate->utilization)
        return "network";
    if (op->measured)
        return "busy";
    return op->wait_s * op->in_per_s >
                   one->prediction.estimate.operators[estimate->bottleneck].cores
               ? "waiting"
               : "computing";
}

/* Its chain's busiest instance, with the network's correction. */
static double busy_share(const QueryCase *one, uint32_t op) {
    const Estimate *estimate = &one->prediction.estimate;
    return estimate->operators[op].utilization / estimate->utilization *
           exp(-one->prediction.distribution.log_headroom);
}

static const char *cluster_text(Arena *arena, const QueryCase *one) {
    const Query *query = &one->query;
    if (one->has_ample_cores)
        return "enough cores";
    size_t machines = query->machines.count;
    const char *cores = arena_printf(arena, "%s core%s", count_text(query->cores).text,
                                     plural((size_t)query->cores));
    return machines > 1 ? arena_printf(arena, "%zu machines with %s in all", machines, cores)
                        : cores;
}

/* A range of 90% promises no more digits. */
static ShortText rough_rate_text(double per_s) {
    double unit = pow(10, floor(log10(per_s)) - 2);
    return per_second_text(round(per_s / unit) * unit);
}

static const char *latency_text(Arena *arena, const QueryCase *one) {
    Bounded latency = one->ranges.latency_s;
    return arena_printf(arena, "%s (%s %s%s)", seconds_text(latency.value).text,
                        seconds_text(latency.low).text,
                        isfinite(latency.high) ? "to " : "or more: it may fall behind",
                        isfinite(latency.high) ? seconds_text(latency.high).text : "");
}

static const char *basis_text(const QueryCase *one) {
    if (one->query.is_measured)
        return "The capacity is from the job's measurements, and the latency from the analytic "
               "model.";
    if (!one->prediction.is_learned)
        return "The answer is the analytic model's, with wider ranges for runs unlike those that "
               "it has seen.";
    return one->prediction.extents_outside
               ? "The answer is the learned model's, with wider ranges for a cluster larger than "
                 "those that it has seen."
               : "The answer is the learned model's. Its ranges hold 9 runs in 10 on hardware like "
                 "that of its training, if the costs are as stated.";
}

/* The model knows what the engine costs, but not the systems that a query reads and writes. */
static const char *proviso_text(const Query *query) {
    for (const QueryOperator *op = query->operators; op < query->operators + query->count; op++)
        if ((!op->input_count || !op->has_readers) && op->guesses >> GUESS_COST & 1)
            return ", if its sources and sinks keep pace";
    return "";
}

static void write_limit(Page *page, const QueryCase *one) {
    Bounded capacity = one->ranges.capacity_per_s;
    const char *kind = bottleneck_kind(one),
               *name = one->query.operators[one->full.estimate.bottleneck].name;
    const char *limit =
        strcmp(kind, "cores") == 0
            ? arena_printf(&page->scratch, "the cores, of which \"%s\" takes most", name)
        : strcmp(kind, "network") == 0
            ? "the network"
            : arena_printf(&page->scratch, "\"%s\", which is %s", name, kind);
    const char *range =
        arena_printf(&page->scratch, " (%s to %s)", rough_rate_text(capacity.low).text,
                     rough_rate_text(capacity.high).text);
    page_paragraph(page, TONE_PLAIN, "Its capacity is %s%s, and the limit is %s. %s",
                   rough_rate_text(capacity.value).text,
                   capacity.high > 1.001 * capacity.low ? range : "", limit, basis_text(one));
}

/* `given` may be NULL. */
static void write_operators(Page *page, const QueryCase *one, const uint32_t *given) {
    PAGE_TABLE(page, "llrrrrrr", "operator", "kind", "input", given ? "was" : NULL, "parallelism",
               "chain", "busy", "adds");
    const Estimate *estimate = &one->prediction.estimate;
    for (uint32_t i = 0; i < one->query.count; i++) {
        const QueryOperator *op = &one->query.operators[i];
        const OperatorEstimate *own = &estimate->operators[i];
        double adds_s = (own->buffering_s + own->queueing_s + own->window_s) *
                        one->prediction.distribution.latency_s / estimate->latency_s;
        page_cell(page, "%s", op->name);
        page_cell(page, "%s", operator_kind_names[op->logic.kind]);
        page_cell(page, "%s", per_second_text(op->in_per_s).text);
        if (given)
            page_cell(page, "%u", given[i]);
        page_cell(page, "%u", op->parallelism);
        page_cell(page, "%u", own->chain + 1);
        page_cell(page, "%s", percent_text(busy_share(one, i)).text);
        page_cell(page, "%s", keeps_up(one) ? seconds_text(round(adds_s * 1e4) / 1e4).text : "-");
    }
    page_end_table(page);
}

void query_prediction_write_text(Page *page, const void *content) {
    const QueryCases *cases = content;
    for (const QueryCase *one = cases->items; one < cases->items + cases->count; one++) {
        const char *cluster = cluster_text(&page->scratch, one);
        ShortText rate = per_second_text(one->query.rate_per_s);
        if (one > cases->items)
            page_blank_line(page);
        if (keeps_up(one))
            page_paragraph(
                page, TONE_STRONG, "On %s, the query %s %s with a latency of %s%s.", cluster,
                page->has_caveat || isinf(one->ranges.latency_s.high) ? "may keep up with"
                                                                      : "sustains",
                rate.text, latency_text(&page->scratch, one), proviso_text(&one->query));
        else if (isfinite(one->ranges.latency_s.low))
            page_paragraph(page, TONE_STRONG, "On %s, the query probably falls behind %s.", cluster,
                           rate.text);
        else
            page_paragraph(page, TONE_STRONG,
                           "On %s, the query falls behind %s, so its latency grows without bound.",
                           cluster, rate.text);
        write_limit(page, one);
        write_operators(page, one, NULL);
    }
}

static void write_case_json(JsonWriter *json, const QueryCase *one, double if_ample) {
    const Query *query = &one->query;
    Bounded latency = one->ranges.latency_s, capacity = one->ranges.capacity_per_s;
    bool are_alike = true;
    for (size_t i = 1; i < query->machines.count; i++)
        are_alike &= query->machines.items[i].cores == query->machines.items[0].cores;
    double cores = one->has_ample_cores ? if_ample : query->cores;
    json_number(json, "cores",
                are_alike && !one->has_ample_cores ? query->machines.items[0].cores : cores);
    json_integer(json, "machines", (int64_t)query->machines.count);
    json_number(json, "total_cores", cores);
    json_number(json, "rate", query->rate_per_s);
    json_number(json, "response_time_s", NAN);
    json_number(json, "latency_s", latency.value);
    json_number(json, "low_s", latency.low);
    json_number(json, "high_s", latency.high);
    json_number(json, "throughput", fmin(capacity.value, query->rate_per_s));
    json_number(json, "capacity", capacity.value);
    json_number(json, "capacity_low", capacity.low);
    json_number(json, "capacity_high", capacity.high);
    json_string(json, "method", method_of(one));
    json_string(json, "bottleneck", query->operators[one->full.estimate.bottleneck].name);
    json_string(json, "bottleneck_kind", bottleneck_kind(one));
}

static void write_operators_json(JsonWriter *json, const QueryCase *one, const uint32_t *given) {
    json_open_array(json, "operators");
    for (uint32_t i = 0; i < one->query.count; i++) {
        const QueryOperator *op = &one->query.operators[i];
        const OperatorEstimate *own = &one->prediction.estimate.operators[i];
        json_open_object(json, NULL);
        json_string(json, "name", op->name);
        json_string(json, "kind", operator_kind_names[op->logic.kind]);
        json_integer(json, "parallelism", given ? given[i] : op->parallelism);
        if (given)
            json_integer(json, "recommended", op->parallelism);
        json_integer(json, "chain", own->chain + 1);
        json_number(json, "rate", op->in_per_s);
        json_number(json, "utilization", busy_share(one, i));
        json_number(json, "true_rate_per_instance",
                    op->measured
                        ? op->measured->true_rate
                        : op->in_per_s * own->imbalance / op->parallelism / own->own_utilization);
        json_close_object(json);
    }
    json_close_array(json);
}

void query_prediction_write_json(JsonWriter *json, const void *content) {
    const QueryCases *cases = content;
    json_open_array(json, "predictions");
    for (size_t i = 0; i < cases->count; i++) {
        json_open_object(json, NULL);
        write_case_json(json, &cases->items[i], NAN);
        write_operators_json(json, &cases->items[i], NULL);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_setting(Page *page, const Deployment *deployment) {
    page_blank_line(page);
    page_paragraph(page, TONE_PLAIN, "%s", deployment->summary);
    if (deployment->setting)
        page_line(page, TONE_PLAIN, "  %s", deployment->setting);
    for (size_t i = 0; i < deployment->code.count; i++)
        page_item(page, TONE_PLAIN, "  ", "%s", deployment->code.items[i]);
}

static void write_obstacle(Page *page, const QuerySizing *sizing) {
    const QueryCase *one = &sizing->chosen;
    const Estimate *estimate = &one->prediction.estimate;
    double load = objective_shared_load(&sizing->objective, &one->query, &one->prediction);
    const QueryOperator *op = &one->query.operators[estimate->bottleneck];
    if (load > 1 && estimate->core_utilization >= estimate->network_utilization)
        page_paragraph(page, TONE_PLAIN, "More parallelism won't help: it needs about %s cores.",
                       count_text(ceil(one->query.cores * load)).text);
    if (estimate->operators[estimate->bottleneck].utilization < estimate->utilization)
        return;
    if (op->logic.partitioning == PARTITIONING_HASH && op->logic.keys <= op->parallelism)
        page_paragraph(page, TONE_PLAIN, "\"%s\" has %.0f key%s, so further instances stay idle.",
                       op->name, op->logic.keys, plural((size_t)op->logic.keys));
    else if (op->logic.hottest_key * op->parallelism > 1)
        page_paragraph(page, TONE_PLAIN,
                       "The hottest key of \"%s\" has %s of its records, and one instance must "
                       "take all of those.",
                       op->name, percent_text(op->logic.hottest_key).text);
    else if (op->parallelism == sizing->objective.most[estimate->bottleneck])
        page_paragraph(page, TONE_PLAIN, "\"%s\" may have no more than %u instance%s.", op->name,
                       op->parallelism, plural(op->parallelism));
}

static void write_placement(Page *page, const QuerySizing *sizing) {
    const Query *query = &sizing->chosen.query;
    Listing names = {.most = query->machines.count};
    for (size_t i = query->machines.count; i--;)
        listing_add(&page->scratch, &names, "\"%s\"", query->machines.items[i].name);
    page_paragraph(page, TONE_STRONG,
                   "Give it %ss only on %s. The other machine%s would hold it back.",
                   query->vocabulary->worker, listing_text(&page->scratch, names),
                   plural(sizing->machines_left_out));
}

void query_sizing_write_text(Page *page, const void *content) {
    const QuerySizing *sizing = content;
    const QueryCase *one = &sizing->chosen;
    const Query *query = &one->query;
    Arena *scratch = &page->scratch;
    uint32_t instances = query_instances(query), slots = query_slots(query);
    const char *cluster = cluster_text(scratch, one);
    const char *size = arena_printf(scratch, "%u instance%s in %u slot%s", instances,
                                    plural(instances), slots, plural(slots));
    ShortText rate = per_second_text(query->rate_per_s);
    if (!objective_sustains_rate(&sizing->objective, query, &one->prediction))
        page_paragraph(page, TONE_STRONG, "On %s, no parallelism %s %s. The closest is %s.",
                       cluster, keeps_up(one) ? "has a margin to spare at" : "keeps up with",
                       rate.text, size);
    else if (!objective_is_met(&sizing->objective, query, &one->prediction))
        page_paragraph(
            page, TONE_STRONG,
            "On %s, no parallelism is sure to keep the latency within %s. The closest is %s, at "
            "%s. Shorter windows or a shorter buffer_timeout would lower it.",
            cluster, seconds_text(sizing->objective.latency_s).text, size,
            latency_text(scratch, one));
    else
        page_paragraph(page, TONE_STRONG,
                       page->has_caveat ? "On %s, %s may keep up with %s with a latency of %s%s."
                                        : "On %s, run %s to sustain %s with a latency of %s%s.",
                       cluster, size, rate.text, latency_text(scratch, one), proviso_text(query));
    if (sizing->machines_left_out)
        write_placement(page, sizing);
    write_limit(page, one);
    if (!objective_sustains_rate(&sizing->objective, query, &one->prediction))
        write_obstacle(page, sizing);
    write_operators(page, one, sizing->given);
    write_setting(page, &sizing->deployment);
}

void query_sizing_write_patch(Page *page, const void *content) {
    patch_write_text(page, &((const QuerySizing *)content)->deployment);
}

void query_sizing_write_json(JsonWriter *json, const void *content) {
    const QuerySizing *sizing = content;
    const QueryCase *one = &sizing->chosen;
    write_case_json(json, one, sizing->busy_cores);
    json_integer(json, "instances", query_instances(&one->query));
    json_integer(json, "slots", query_slots(&one->query));
    json_open_array(json, "machines_used");
    for (size_t i = one->query.machines.count; i-- && *one->query.machines.items[i].name;)
        json_string(json, NULL, one->query.machines.items[i].name);
    json_close_array(json);
    json_members(json, sizing->deployment.json);
    write_operators_json(json, one, sizing->given);
}
