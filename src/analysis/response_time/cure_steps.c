#include "analysis/response_time/cure_steps.h"

#include "analysis/response_time/copies.h"
#include "base/listing.h"
#include "base/units.h"

enum {
    /* Nothing measured says that a database would take more. */
    MAX_GROWTH_OF_COPIES = 4,
    MAX_COUNTS_TRIED = 4
};

static double own_critical_s(const FlowTrials *trials, uint32_t op) {
    double time_s = critical_s(trials->path->paths[op]);
    return trial_is_worth_it(trials, time_s) ? time_s : 0;
}

static bool mostly_waits(const FlowTrials *trials, uint32_t op) {
    return trials->path->loads[op].wait_s > trials->path->loads[op].cpu_s;
}

static const char *work_text(FlowTrials *trials, uint32_t id) {
    const FlowOperator *op = &trials->flow.operators.items[id];
    const OperatorLoad *load = &trials->path->loads[id];
    if (op->traits.is_action)
        return arena_printf(trials->arena, "takes %s", seconds_text(load->wait_s).text);
    bool waits = mostly_waits(trials, id);
    double busy_s = waits ? load->wait_s : load->cpu_s;
    const char *verb = !waits                     ? "computes"
                       : op->traits.uses_database ? "waits for the database"
                                                  : "waits for a service, a file or a timer";
    if (load->records <= 1)
        return arena_printf(trials->arena, "%s for %s", verb, seconds_text(busy_s).text);
    return arena_printf(trials->arena, "%s for %s on each of %s rows, in %u %s", verb,
                        seconds_text(busy_s / load->records).text, count_text(load->records).text,
                        flow_copies(op), flow_copies(op) == 1 ? "copy" : "copies");
}

static const char *backlog_text(FlowTrials *trials, uint32_t op) {
    uint32_t edge = flow_only_main_input(&trials->flow, trials->scenario.graph, op);
    const FlowOperator *sender =
        edge == NO_ID ? NULL : &trials->flow.operators.items[trials->flow.edges.items[edge].from];
    if (!sender || sender->profile.blocked_part < 0.25)
        return "";
    return arena_printf(trials->arena,
                        " \"%s\", before it, found its buffer full for %s of the measured run.",
                        sender->name, percent_text(sender->profile.blocked_part).text);
}

static Finding describe(FlowTrials *trials, uint32_t id) {
    const FlowOperator *op = &trials->flow.operators.items[id];
    bool is_outside =
        mostly_waits(trials, id) && (op->traits.uses_database || !op->traits.is_action);
    double part = critical_s(trials->path->paths[id]) / trials->path->forecast.time_s;
    return (Finding){.kind = !is_outside                ? FINDING_OPERATOR
                             : op->traits.uses_database ? FINDING_DATABASE
                                                        : FINDING_IO,
                     .subject = op->name,
                     .evidence = arena_printf(
                         trials->arena, "\"%s\" %s. That is %s of the critical path.%s", op->name,
                         work_text(trials, id), percent_text(part).text, backlog_text(trials, id))};
}

static uint32_t most_copies(const FlowTrials *trials, uint32_t op) {
    uint32_t present = flow_copies(&trials->flow.operators.items[op]);
    uint32_t most = MAX_GROWTH_OF_COPIES * present;
    if (!mostly_waits(trials, op))
        most = (uint32_t)fmin(most, trials->path->forecast.total_cores);
    return MAX(MIN(most, copies_limit(&trials->scenario, op, most)), present);
}

/* The fewest that give nearly all of the gain. */
static uint32_t enough_copies(FlowTrials *trials, uint32_t id, double *gain_s) {
    FlowOperator *op = &trials->flow.operators.items[id], kept = *op;
    uint32_t present = flow_copies(op), most = most_copies(trials, id), enough = present;
    uint32_t stride = MAX((most - present) / MAX_COUNTS_TRIED, 1);
    double best_s = 0;
    *gain_s = 0;
    for (op->parallelism = most; op->parallelism > present;
         op->parallelism -= MIN(stride, op->parallelism)) {
        double found_s = trial_gain_s(trials, &trials->scenario);
        best_s = fmax(best_s, found_s);
        if (found_s > 0 && found_s >= 0.95 * best_s) {
            enough = op->parallelism;
            *gain_s = found_s;
        }
    }
    *op = kept;
    return enough;
}

static double gain_of_halving_s(FlowTrials *trials, uint32_t id) {
    FlowOperator *op = &trials->flow.operators.items[id], kept = *op;
    flow_speed_up(op, 2);
    double gain_s = trial_gain_s(trials, &trials->scenario);
    *op = kept;
    return gain_s;
}

static Remedy copies_remedy(FlowTrials *trials, uint32_t id, uint32_t copies) {
    Arena *arena = trials->arena;
    const FlowOperator *op = &trials->flow.operators.items[id];
    const char *condition = !mostly_waits(trials, id) ? ""
                            : op->traits.uses_database
                                ? ", if the database has room for as many queries at once"
                                : ", if what it waits for can serve them all at once";
    return (Remedy){
        .advice = arena_printf(
            arena, "Run it in %u copies%s. Its rows then leave in no fixed order.%s", copies,
            condition,
            op->traits.is_named_target
                ? " Put a dummy step before it, as a filter or a switch cannot send to copies."
                : ""),
        .conf = trials->vocabulary ? trials->vocabulary->copies_conf(arena, copies)
                                   : arena_printf(arena, "parallelism: %u", copies)};
}

static const char *halving_advice(FlowTrials *trials, uint32_t id) {
    const FlowOperator *op = &trials->flow.operators.items[id];
    const char *how = op->traits.uses_database && mostly_waits(trials, id)
                          ? ", with an index, a cache or larger batches"
                          : "";
    const char *why = op->traits.is_action ? ""
                      : copies_limit(&trials->scenario, id, UINT32_MAX) == flow_copies(op)
                          ? " Its rows cannot safely be split among more copies."
                          : " More copies would not do as much.";
    return arena_printf(trials->arena, "Make it twice as fast%s.%s", how, why);
}

static void cure_skew(FlowTrials *trials, uint32_t id) {
    FlowOperator *op = &trials->flow.operators.items[id];
    double top_share = op->profile.top_share;
    op->profile.top_share = 0;
    double gain_s = trial_gain_s(trials, &trials->scenario);
    op->profile.top_share = top_share;
    Finding finding = {FINDING_SKEW, .subject = op->name,
                       .remedy.advice = "Partition by a field whose values spread evenly."};
    finding.evidence =
        arena_printf(trials->arena, "One of the %u copies of \"%s\" gets %s of its rows.",
                     flow_copies(op), op->name, percent_text(top_share).text);
    trial_report(trials, finding, gain_s);
}

/* Returns the gain. */
static double cure_step(FlowTrials *trials, uint32_t id) {
    const FlowOperator *op = &trials->flow.operators.items[id];
    if (op->profile.top_share * flow_copies(op) > 1)
        cure_skew(trials, id);
    double copies_s = 0, halving_s = gain_of_halving_s(trials, id);
    uint32_t copies = enough_copies(trials, id, &copies_s);
    /* Copies are a setting, whereas nobody knows whether it can be made quicker. */
    bool takes_copies = trial_is_worth_it(trials, copies_s) && copies_s >= halving_s / 2;
    Finding finding = describe(trials, id);
    finding.remedy = takes_copies ? copies_remedy(trials, id, copies)
                                  : (Remedy){.advice = halving_advice(trials, id)};
    trial_report(trials, finding, takes_copies ? copies_s : halving_s);
    return takes_copies ? copies_s : halving_s;
}

/* Steps of about one speed hide each other: no change to one alone gains much. */
static void cure_together(FlowTrials *trials, uint32_t slowest, double alone_s) {
    const Flow *given = trials->path->scenario.flow;
    FlowOperator *operators = trials->flow.operators.items;
    for (uint32_t op = 0; op < given->operators.count; op++)
        operators[op].max_parallelism = most_copies(trials, op);
    trials->has_failed = trials->has_failed ||
                         !copies_for_least_time(&trials->scenario, &trials->flow, 1, trials->error);
    double gain_s = trial_gain_s(trials, &trials->scenario);
    Listing changes = {0};
    for (uint32_t op = 0; op < given->operators.count; op++) {
        if (flow_copies(&operators[op]) != flow_copies(&given->operators.items[op]))
            listing_add(&trials->scratch, &changes, "\"%s\" %u", operators[op].name,
                        flow_copies(&operators[op]));
        operators[op] = given->operators.items[op];
    }
    if (changes.count < 2 || gain_s < 2 * alone_s)
        return;
    Finding finding = describe(trials, slowest);
    finding.evidence =
        arena_printf(trials->arena, "%s Other steps are nearly as slow.", finding.evidence);
    finding.remedy.advice = arena_printf(trials->arena, "Give copies to all of them at once: %s.",
                                         listing_text(&trials->scratch, changes));
    trial_report(trials, finding, gain_s);
}

void cure_slow_steps(FlowTrials *trials) {
    IdArray slowest = trial_candidates(trials, own_critical_s);
    double first_s = 0, best_s = 0;
    for (size_t i = 0; i < slowest.count; i++) {
        best_s = fmax(best_s, cure_step(trials, slowest.items[i]));
        first_s = i ? first_s : best_s;
    }
    if (slowest.count && first_s < own_critical_s(trials, slowest.items[0]) / 3)
        cure_together(trials, slowest.items[0], best_s);
}
