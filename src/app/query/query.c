#include "report/query/query.h"
#include "analysis/learned/placement.h"
#include "app/flow/flow_changes.h"
#include "app/measured_query.h"
#include "app/methods.h"
#include "app/query/query_setup.h"
#include "base/limits.h"
#include "base/pipeline.h"
#include "base/units.h"
#include "engines/flink/deployment.h"
#include "engines/flink/vocabulary.h"
#include "formats/model_file.h"

enum {
    LEAST_SEARCHED_PARALLELISM = 16,
    MOST_CORE_ROUNDS = 6
};

static const double assumed_rate_per_s = 10000;

typedef struct {
    Answer *answer;
    const Job *job;
    const Options *options;
    Flow flow;
    const Sizing *measured; /* what the flow was made of, or NULL */
    bool knows_cores;
    Model model;
    Predictor predictor;
    Error *error;
} QueryContext;

static bool has_rate(const Flow *flow) {
    for (size_t i = 0; i < flow->operators.count; i++)
        if (!isnan(flow->operators.items[i].rate_per_s))
            return true;
    return false;
}

static bool has_counters(const Samples *samples) {
    const Snapshot *snapshot = &ARRAY_LAST(samples->snapshots);
    bool has_any = snapshot->is_batch;
    for (size_t i = 0; i < snapshot->counters.count; i++)
        has_any |= snapshot->counters.items[i].records_in > 0 ||
                   snapshot->counters.items[i].records_out > 0;
    return has_any;
}

static bool take_stated_flow(QueryContext *context, bool may_assume_rate) {
    const Job *job = context->job;
    Arena *arena = &context->answer->arena;
    Warnings *warnings = &context->answer->warnings;
    Options options = *context->options;
    Error reason;
    if (job->plan && job->samples && has_counters(job->samples) && !job_is_measured(job, &reason))
        warnings_add_caveat(arena, warnings, "only the plan is used, and no measurement: it %s",
                            reason.message);
    if (job->plan && !options.scaling.rates.count && may_assume_rate) {
        options.rate_per_s = assumed_rate_per_s;
        warnings_add(arena, warnings, "assumed a rate of %s; see --rate",
                     per_second_text(assumed_rate_per_s).text);
    }
    return query_flow_of_job(arena, job, &options, &context->flow, context->error) &&
           (has_rate(&context->flow) ||
            error_usage(context->error, "%s: has no rate; give --rate", job->source));
}

/* The query starts from the measured answer, whose warnings it keeps. */
static bool take_measured_flow(QueryContext *context, bool is_size) {
    Answer *answer = context->answer;
    Job job = *context->job;
    Options options = *context->options;
    Error *error = context->error;
    if (is_size && options.parallelisms.count)
        return error_usage(error,
                           "%s: --parallelism is for predict; a measured job is sized from its own",
                           job.source);
    if (!measured_question(answer, &job, &options, error) ||
        !(is_size ? size_stream(&job, &options, answer, error)
                  : predict_stream(&job, &options, answer, error)))
        return false;
    context->measured = answer->content;
    return measured_flow(&answer->arena, job.plan, context->measured, &context->flow, error) &&
           (!options.machines.count ||
            flow_set_machines(&answer->arena, &context->flow, &options, error));
}

static bool set_up(QueryContext *context, bool is_size) {
    const Options *options = context->options;
    const Texts *models = &options->model.paths;
    Arena *arena = &context->answer->arena;
    Flow *flow = &context->flow;
    if (models->count > 1)
        return error_usage(context->error, "--model: give one");
    if (!(context->job->samples && context->job->plan && job_is_measured(context->job, &(Error){0})
              ? take_measured_flow(context, is_size)
              : take_stated_flow(context, !is_size)))
        return false;
    if (is_size) /* it is one of the things to choose */
        flow->placement.count = 0;
    warnings_copy(arena, &context->answer->warnings, &context->job->plan_warnings);
    if (!flow->machines.count &&
        !ARRAY_PUSH(arena, flow->machines, (FlowMachine){.name = "", .speed = 1}))
        return error_no_memory(context->error);
    context->knows_cores = flow->machines.items[0].cores || options->cores.count;
    context->predictor = (Predictor){.arena = arena, .model = &context->model};
    return model_load(arena, models->count ? models->items[0] : NULL, &context->model,
                      context->error);
}

/* A measured job has cores of its own, which have nothing to do with this machine's. */
static uint32_t assumed_cores(const QueryContext *context) {
    double instances = 0;
    for (size_t i = 0; i < context->flow.operators.count; i++)
        instances += flow_copies(&context->flow.operators.items[i]);
    return context->measured ? (uint32_t)fmin(2 * instances + 1, LIMIT_CORES) : machine_cores();
}

static void add_measurements(const QueryContext *context, Query *query) {
    query->is_measured = true;
    for (QueryOperator *op = query->operators; op < query->operators + query->count; op++) {
        if (!(op->wait_s > 0))
            continue;
        op->measured = &context->measured->plan.operators[op->id].capacity;
        op->guesses |= (uint32_t)context->knows_cores << GUESS_WAITING;
    }
}

/* Case `index` of --cores. */
static bool make_query(QueryContext *context, size_t index, Query *query) {
    const IdArray *cores = &context->options->cores;
    Answer *answer = context->answer;
    for (size_t i = 0; i < context->flow.machines.count; i++) {
        uint32_t *own = &context->flow.machines.items[i].cores;
        *own = cores->count ? cores->items[index] : *own ? *own : assumed_cores(context);
    }
    if (!query_of_flow(&answer->arena, &context->flow, &flink_vocabulary, query, context->error))
        return error_prefix(context->error, "%s", context->job->source);
    if (!index)
        query_list_assumptions(&answer->arena, &context->flow, query, &answer->warnings);
    if (context->measured)
        add_measurements(context, query);
    return true;
}

/* The case keeps the predictor's estimate. */
static bool ask(QueryContext *context, double utilization, QueryCase *one) {
    Arena *arena = &context->answer->arena;
    if (!predictor_ask(&context->predictor, &one->query, &one->prediction) ||
        !find_ranges(arena, &context->model, &context->flow, &one->query, &one->prediction,
                     &one->full, one->query.rate_per_s / utilization, &one->ranges))
        return error_no_memory(context->error);
    context->predictor.operators.items = NULL;
    context->predictor.operators.capacity = 0;
    one->has_ample_cores = context->measured && !context->knows_cores;
    if (one->ranges.open_guess)
        warnings_add_caveat(arena, &context->answer->warnings,
                            "on %s core%s, the answer depends on %s",
                            count_text(one->query.cores).text, plural((size_t)one->query.cores),
                            one->ranges.open_guess);
    double extents[EXTENT_COUNT];
    const char *outside = "";
    query_extents(&one->query, &one->prediction.estimate, extents);
    for (QueryExtent extent = 0; extent < EXTENT_COUNT; extent++)
        if (one->prediction.extents_outside >> extent & 1)
            outside = arena_printf(
                arena, "%s%s%s", outside, *outside ? "; " : "",
                extent_text(arena, &context->model, &one->query, extent, extents[extent]));
    if (*outside && !context->measured)
        warnings_add(arena, &context->answer->warnings,
                     "this is outside the range that the model was trained on, so the answer %s "
                     "wider ranges: %s",
                     one->prediction.is_learned ? "has" : "is the analytic one, with", outside);
    return true;
}

bool predict_query(const Job *job, const Options *options, Answer *answer, Error *error) {
    QueryContext context = {.answer = answer, .job = job, .options = options, .error = error};
    QueryCases *cases = ARENA_NEW(&answer->arena, QueryCases, 1);
    if (!cases)
        return error_no_memory(error);
    if (!set_up(&context, false))
        return false;
    if (!context.knows_cores && !context.measured)
        warnings_add(
            &answer->arena, &answer->warnings,
            "assumed %u core%s on each machine, as on this one; see --cores and --machines",
            machine_cores(), plural(machine_cores()));
    answer->cases.count = 0;
    for (size_t i = 0; i < MAX(options->cores.count, 1); i++) {
        QueryCase one;
        if (!make_query(&context, i, &one.query) || !ask(&context, 1, &one))
            return false;
        if (!i && query_slots(&one.query) > machines_slots(&one.query.machines))
            warnings_add_caveat(
                &answer->arena, &answer->warnings,
                "the query needs %u slots and the machines have %.0f, so Flink would not "
                "start it",
                query_slots(&one.query), machines_slots(&one.query.machines));
        ARRAY_PUSH(&answer->arena, *cases, one);
        ARRAY_PUSH(&answer->arena, answer->cases, (TimeRange){NAN, NAN, NAN});
    }
    answer->content = cases;
    answer->write_text = query_prediction_write_text;
    answer->write_json = query_prediction_write_json;
    return true;
}

/* "latency=0.7" weighs the latency with 0.7 and the throughput with the rest. */
static bool read_objective(const char *text, double *latency_weight, Error *error) {
    *latency_weight = NAN;
    if (!text || strcmp(text, "instances") == 0)
        return true;
    Slice name = {text, strcspn(text, "=")};
    double weight = slice_is(name, "mix") ? 0.5 : 1;
    bool is_known =
        slice_is(name, "latency") || slice_is(name, "throughput") || strcmp(text, "mix") == 0;
    if (!is_known ||
        (text[name.length] &&
         !units_parse_count(slice_of(text + name.length + 1), &weight, error)) ||
        weight > 1)
        return error_usage(error,
                           "--objective: \"%s\" is not instances, latency, throughput, mix, or a "
                           "weight such as latency=0.7",
                           text);
    *latency_weight = slice_is(name, "throughput") ? 1 - weight : weight;
    return true;
}

/* Where nothing else bounds it, a search for speed stops at the cores, unless the rate needs more.
 */
static double most_parallelism(const Options *options, const Query *query,
                               const Objective *objective) {
    double slots =
        options->scaling.slots ? options->scaling.slots : machines_slots(&query->machines);
    double needed = 0;
    for (const QueryOperator *op = query->operators; op < query->operators + query->count; op++)
        needed = fmax(needed, op->in_per_s * (op->cost_s + op->wait_s));
    if (isinf(slots) && !isnan(objective->latency_weight))
        slots = fmax(fmax(query->cores, LEAST_SEARCHED_PARALLELISM),
                     ceil(2 * needed / objective->utilization));
    return fmin(slots, query->vocabulary->stream.most_parallelism);
}

/* Operators that the engine sizes together are each held to the bounds of all. */
static void share_bounds(const Query *query, uint32_t *least, uint32_t *most) {
    for (uint32_t i = 0; i < query->count; i++) {
        const char *tie = query->operators[i].logic.scales_with;
        for (uint32_t other = 0; tie && other < query->count; other++) {
            const char *others = query->operators[other].logic.scales_with;
            if (others && strcmp(tie, others) == 0) {
                least[i] = MAX(least[i], least[other]);
                most[i] = MIN(most[i], most[other]);
            }
        }
        least[i] = MIN(least[i], most[i]);
    }
}

/* --min, --max and --exclude pick operators as they pick a running job's. */
static bool choose_bounds(QueryContext *context, const Query *query, Objective *objective) {
    Arena *arena = &context->answer->arena;
    const ScalingOptions *scaling = &context->options->scaling;
    uint32_t count = query->count, *bounds = ARENA_NEW(arena, uint32_t, 2 * (size_t)count);
    double *least = ARENA_NEW(arena, double, 3 * (size_t)count),
           ceiling = most_parallelism(context->options, query, objective);
    Topology named = {0};
    if (!bounds || !least || !ARRAY_RESERVE(arena, named.vertices, count))
        return error_no_memory(context->error);
    double *most = least + count, *excluded = most + count;
    for (uint32_t i = 0; i < count; i++) {
        const QueryOperator *op = &query->operators[i];
        named.vertices.items[named.vertices.count++] = (Vertex){.id = op->name, .name = op->name};
        most[i] = ceiling;
    }
    Goal goal = {.least = scaling->least, .most = scaling->most, .excluded = scaling->excluded};
    if (!goal_check(&goal, &named, context->error))
        return false;
    apply_to_vertices(&scaling->least, &named, least);
    apply_to_vertices(&scaling->most, &named, most);
    apply_to_vertices(&scaling->excluded, &named, excluded);
    for (uint32_t i = 0; i < count; i++) {
        const QueryOperator *op = &query->operators[i];
        double limit =
            fmin(fmin(most[i], ceiling), op->max_parallelism ? op->max_parallelism : INFINITY);
        bounds[count + i] = excluded[i] ? op->parallelism : (uint32_t)limit;
        bounds[i] = excluded[i] ? op->parallelism : (uint32_t)CLAMP(least[i], 1, limit);
    }
    share_bounds(query, bounds, bounds + count);
    objective->least = bounds;
    objective->most = bounds + count;
    return true;
}

/* The measured answer keeps its margin and its limits. Only an objective of speed adds to it. */
static bool optimise_measured(QueryContext *context, Query *query, Objective *objective) {
    Arena *arena = &context->answer->arena;
    const ScalePlan *plan = &context->measured->plan;
    uint32_t *least = ARENA_NEW(arena, uint32_t, 3 * (size_t)query->count);
    if (!least)
        return error_no_memory(context->error);
    uint32_t *most = least + query->count, *chosen = most + query->count;
    bool wants_speed = objective->latency_s > 0 || !isnan(objective->latency_weight);
    uint32_t ceiling = (uint32_t)most_parallelism(context->options, query, objective);
    for (uint32_t i = 0; i < query->count; i++) {
        const Planned *op = &plan->operators[query->operators[i].id];
        bool may_grow = wants_speed && query->operators[i].measured && op->why < WHY_HELD_UP;
        least[i] = query->operators[i].parallelism;
        most[i] = may_grow ? MAX(least[i], MIN(op->most, ceiling)) : least[i];
    }
    *objective = (Objective){objective->latency_s, 1, objective->latency_weight, least, most};
    if (!optimise_parallelism(&context->predictor, query, objective, &(Grade){0}))
        return error_no_memory(context->error);
    for (uint32_t i = 0; i < query->count; i++)
        chosen[query->operators[i].id] = query->operators[i].parallelism;
    if (!context->options->scaling.may_reorder)
        plan_tie_forward_links(arena, plan, chosen);
    for (uint32_t i = 0; i < query->count; i++)
        query->operators[i].parallelism = chosen[query->operators[i].id];
    return true;
}

/* Where no cores are given it starts from this machine's, and adds those that the rate needs. */
static bool optimise(QueryContext *context, Query *query, const Objective *objective) {
    if (context->knows_cores)
        return optimise_placement(&context->predictor, query, objective) ||
               error_no_memory(context->error);
    for (int round = 0;; round++) {
        QueryPrediction prediction;
        if (!optimise_parallelism(&context->predictor, query, objective, &(Grade){0}) ||
            !predictor_ask(&context->predictor, query, &prediction))
            return error_no_memory(context->error);
        double load = objective_shared_load(objective, query, &prediction);
        if (load <= 1 ||
            prediction.estimate.network_utilization > prediction.estimate.core_utilization ||
            round == MOST_CORE_ROUNDS)
            break;
        uint32_t cores = (uint32_t)fmin(ceil(query->machines.items[0].cores * load), LIMIT_CORES);
        for (size_t i = 0; i < query->machines.count; i++)
            query->machines.items[i].cores = cores;
        query->cores = (double)cores * (double)query->machines.count;
    }
    warnings_add(&context->answer->arena, &context->answer->warnings,
                 "assumed %u core%s on each machine: this one's, or more where the rate needs "
                 "them; see --cores and --machines",
                 query->machines.items[0].cores, plural(query->machines.items[0].cores));
    return true;
}

static uint32_t *present_parallelism(const QueryContext *context, const Query *query) {
    uint32_t *present = ARENA_NEW(&context->answer->arena, uint32_t, query->count);
    const Topology *measured = context->measured ? &context->measured->plan.window->topology : NULL;
    for (uint32_t i = 0; present && i < query->count; i++)
        present[i] = measured ? measured->vertices.items[query->operators[i].id].parallelism
                              : query->operators[i].parallelism;
    return present;
}

/* The search knows only the model's own error. */
static void check_latency(Answer *answer, const QuerySizing *sizing) {
    const QueryCase *one = &sizing->chosen;
    double high_s = one->ranges.latency_s.high;
    if (!(sizing->objective.latency_s > 0) || high_s <= sizing->objective.latency_s ||
        isinf(high_s) || !objective_is_met(&sizing->objective, &one->query, &one->prediction))
        return;
    warnings_add_caveat(&answer->arena, &answer->warnings,
                        "the latency may reach %s, by the keys, selectivities and sizes that had "
                        "to be assumed",
                        seconds_text(high_s).text);
}

bool size_query(const Job *job, const Options *options, Answer *answer, Error *error) {
    QueryContext context = {.answer = answer, .job = job, .options = options, .error = error};
    QuerySizing *report = ARENA_NEW(&answer->arena, QuerySizing, 1);
    if (!report)
        return error_no_memory(error);
    Query *query = &report->chosen.query;
    Objective *objective = &report->objective;
    *objective = (Objective){
        .latency_s = options->model.latency_s,
        .utilization = options->scaling.utilization > 0 ? options->scaling.utilization : 1};
    if (options->cores.count > 1)
        return error_usage(error, "--cores: size takes one number");
    if (!read_objective(options->model.objective, &objective->latency_weight, error) ||
        !set_up(&context, true) || !make_query(&context, 0, query))
        return false;
    if (!(report->given = present_parallelism(&context, query)))
        return error_no_memory(error);
    if (!(context.measured ? optimise_measured(&context, query, objective)
                           : choose_bounds(&context, query, objective) &&
                                 optimise(&context, query, objective)) ||
        !ask(&context, objective->utilization, &report->chosen))
        return false;
    check_latency(answer, report);
    report->machines_left_out = context.flow.machines.count - query->machines.count;
    report->deployment =
        flink_deploy_query(&answer->arena, query, report->given, options->stream.worker_slots);
    if (options->stream.prints_patch && report->deployment.refusal)
        return error_usage(error, "%s: %s", job->source, report->deployment.refusal);
    answer->meets_target = objective_is_met(objective, query, &report->chosen.prediction);
    if (report->chosen.has_ample_cores)
        report->busy_cores = context.measured->cores;
    else
        answer->cores = (unsigned)fmin(query->cores, UINT32_MAX);
    answer->content = report;
    answer->write_text =
        options->stream.prints_patch ? query_sizing_write_patch : query_sizing_write_text;
    answer->write_json = query_sizing_write_json;
    return true;
}
