#include "analysis/learned/training.h"

#include "analysis/learned/adaptation.h"
#include "analysis/learned/trainer.h"
#include "base/names.h"
#include "base/rank.h"

enum {
    PATIENCE = 20, /* epochs without a gain */
    LEAST_PATIENT_STEPS = 200,
    ENOUGH_ERRORS = 20 /* to place a range's ends by */
};

/* The weights that are scored and kept are a running mean, which is steadier than the last step's.
 */
static const float averaging = 0.25F;
static const double fine_tuning_rate = 5e-4;
/* The 5% and 95% points of the loss's distribution. */
static const double theory_bound = 2.920;

typedef struct {
    Arena scratch;
    const Examples *examples;
    const TrainingOptions *options;
    Model *model;
    Blas blas;
    CellGraph *graphs;
    uint32_t *folds;
    float *answers; /* each example's, by the member that did not learn from it */
    Random random;
} Training;

static void shuffle(IdArray ids, Random *random) {
    for (size_t i = ids.count; i > 1; i--) {
        uint32_t other = random_below(random, (uint32_t)i), kept = ids.items[other];
        ids.items[other] = ids.items[i - 1];
        ids.items[i - 1] = kept;
    }
}

static bool deal_folds(Training *training, TrainingSummary *summary, Error *error) {
    Arena *scratch = &training->scratch;
    const Examples *examples = training->examples;
    Names queries = {0};
    IdArray folds = {0};
    for (size_t i = 0; i < examples->count; i++)
        training->folds[i] =
            names_intern(scratch, &queries, slice_of(examples->items[i].run->query));
    summary->queries = names_count(&queries);
    for (uint32_t i = 0; i < summary->queries; i++)
        ARRAY_PUSH(scratch, folds, i % MEMBER_COUNT);
    if (scratch->exhausted)
        return error_no_memory(error);
    if (!folds.count || (folds.count < MEMBER_COUNT && !training->options->start))
        return error_set(error, "training needs runs of at least %d different queries, and has %zu",
                         MEMBER_COUNT, folds.count);
    shuffle(folds, &training->random);
    for (size_t i = 0; i < examples->count; i++)
        training->folds[i] = folds.items[training->folds[i]];
    return true;
}

static void describe_examples(Training *training, Arena *arena) {
    Model *model = training->model;
    ModelFacts *facts = &model->facts;
    const Model *start = training->options->start;
    Numbers latencies = {0}, throughputs = {0};
    for (size_t i = 0; start && i < start->queries.count; i++)
        ARRAY_PUSH(arena, model->queries, start->queries.items[i]);
    for (size_t i = 0; i < training->examples->count; i++) {
        const Example *example = &training->examples->items[i];
        double extents[EXTENT_COUNT];
        query_extents(&example->query, &example->estimate, extents);
        for (QueryExtent extent = 0; extent < EXTENT_COUNT; extent++) {
            facts->least[extent] =
                facts->runs ? fmin(facts->least[extent], extents[extent]) : extents[extent];
            facts->most[extent] = fmax(facts->most[extent], extents[extent]);
        }
        facts->runs++;
        ARRAY_PUSH(arena, model->queries, query_hash(example->run->query));
        ARRAY_PUSH(&training->scratch, latencies, example->run->latency_s);
        ARRAY_PUSH(&training->scratch, throughputs, example->run->throughput_per_s);
    }
    facts->typical_latency_s = quantile_of(&latencies, 0.5);
    facts->typical_throughput_per_s = quantile_of(&throughputs, 0.5);
    if (model->queries.count)
        model_sort_queries(model);
}

static bool build_graphs(Training *training) {
    const Examples *examples = training->examples;
    Model *model = training->model;
    for (size_t i = 0; i < examples->count; i++)
        if (!cells_build(&training->scratch, &examples->items[i].query,
                         &examples->items[i].estimate, model->facts.is_flat != 0,
                         &training->graphs[i]))
            return false;
    if (!training->options->start)
        scaling_fit(training->graphs, examples->count, &model->scaling);
    for (size_t i = 0; i < examples->count; i++)
        cells_scale(&training->graphs[i], &model->scaling);
    return true;
}

static void tell_progress(const Training *training, uint32_t member, double share) {
    const TrainingOptions *options = training->options;
    if (options->progress)
        options->progress(options->progress_context, member + share, MEMBER_COUNT);
}

/* Leaves the best weights in `best`, and returns their epoch. */
static uint32_t descend(Training *training, Trainer *trainer, IdArray taught, IdArray own,
                        uint32_t member, float *best) {
    size_t count = network_weight_count(), size = count * sizeof(float);
    float *mean = ARENA_NEW(trainer->batch.arena, float, count);
    if (!mean)
        return 0;
    memcpy(trainer->weights, best, size);
    memcpy(mean, best, size);
    double least = trainer_score(trainer, best, own, NULL);
    uint32_t best_epoch = 0, best_step = 0;
    for (uint32_t epoch = 1;
         epoch <= training->options->most_epochs && !trainer->batch.arena->exhausted &&
         (epoch <= best_epoch + PATIENCE || trainer->steps < best_step + LEAST_PATIENT_STEPS);
         epoch++) {
        shuffle(taught, &training->random);
        trainer_epoch(trainer, taught);
        for (size_t i = 0; i < count; i++)
            mean[i] += averaging * (trainer->weights[i] - mean[i]);
        double loss = trainer_score(trainer, mean, own, NULL);
        if (loss < least) {
            least = loss;
            best_epoch = epoch;
            best_step = trainer->steps;
            memcpy(best, mean, size);
        }
        tell_progress(training, member, epoch / (epoch + 2.0 * PATIENCE));
    }
    return best_epoch;
}

static bool train_member(Training *training, uint32_t member, uint32_t *epochs) {
    Arena arena = {0};
    const Model *start = training->options->start;
    size_t count = network_weight_count();
    float *best = training->model->weights + member * count;
    IdArray taught = {0}, own = {0};
    for (uint32_t i = 0; i < training->examples->count; i++) {
        IdArray *list = training->folds[i] == member ? &own : &taught;
        ARRAY_PUSH(&arena, *list, i);
    }
    Trainer trainer;
    if (trainer_init(&arena, &trainer, training->blas, training->examples->items,
                     training->graphs)) {
        if (start) {
            memcpy(best, start->weights + member * count, count * sizeof *best);
            trainer.rate = fine_tuning_rate;
        } else {
            network_initialize(best, &training->random);
        }
        *epochs = descend(training, &trainer, taught, own, member, best);
        trainer_score(&trainer, best, own, training->answers);
    }
    bool trained = !arena.exhausted;
    arena_free(&arena);
    return trained;
}

/* From few different queries a network learns their quirks, and would do harm on others. So its
 * corrections count only as far as they helped on the folds that it had not seen. */
static void choose_trust(Training *training, double best[2]) {
    enum {
        LEVELS = 6
    };
    double least = INFINITY;
    for (int pair = 0; pair < LEVELS * LEVELS; pair++) {
        int capacity_level = pair / LEVELS, latency_level = pair % LEVELS;
        double trust[2] = {capacity_level / (LEVELS - 1.0), latency_level / (LEVELS - 1.0)},
               misfit = 0;
        for (size_t i = 0; i < training->examples->count; i++) {
            const Example *example = &training->examples->items[i];
            float answer[ANSWER_COUNT];
            memcpy(answer, training->answers + i * ANSWER_COUNT, sizeof answer);
            answer_trust(answer, trust);
            misfit +=
                distribution_misfit(distribution_of(&example->estimate, answer), &example->outcome);
        }
        if (misfit < least) {
            least = misfit;
            memcpy(best, trust, sizeof trust);
        }
    }
    for (size_t i = 0; i < training->examples->count; i++)
        answer_trust(training->answers + i * ANSWER_COUNT, best);
}

/* With too few errors to tell, a range is as wide as theory or the worst of them has it. */
static void place_bounds(Numbers *errors, double bounds[2]) {
    if (errors->count < ENOUGH_ERRORS) {
        bounds[0] = fmin(-theory_bound, quantile_of(errors, 0));
        bounds[1] = fmax(theory_bound, quantile_of(errors, 1));
        return;
    }
    bounds[0] = fmin(quantile_of(errors, 0.05), 0);
    bounds[1] = fmax(quantile_of(errors, 0.95), 0);
}

/* `answers` is NULL for the analytic model. */
static void calibrate(Training *training, const float *answers, ErrorBounds *bounds,
                      double *latency_error, double *throughput_error) {
    Arena *scratch = &training->scratch;
    Numbers latencies = {0}, capacities = {0}, latency_errors = {0}, throughput_errors = {0};
    for (size_t i = 0; i < training->examples->count; i++) {
        const Example *example = &training->examples->items[i];
        const RunOutcome *outcome = &example->outcome;
        Distribution distribution =
            distribution_of(&example->estimate, answers ? answers + i * ANSWER_COUNT : NULL);
        double error =
            outcome->log_latency - log(distribution_latency_s(distribution, outcome->horizon_s));
        ARRAY_PUSH(scratch, latencies, error / distribution.latency_scale);
        ARRAY_PUSH(scratch, latency_errors, exp(fabs(error)));
        if (!outcome->fell_behind)
            continue;
        ARRAY_PUSH(scratch, capacities,
                   (outcome->log_share - distribution.log_headroom) / distribution.capacity_scale);
        ARRAY_PUSH(scratch, throughput_errors,
                   exp(fabs(outcome->log_share - fmin(distribution.log_headroom, 0))));
    }
    place_bounds(&latencies, bounds->latency);
    place_bounds(&capacities, bounds->capacity);
    *latency_error = quantile_of(&latency_errors, 0.5);
    *throughput_error = quantile_of(&throughput_errors, 0.5);
}

static void widen_bounds(double bounds[2], const double other[2]) {
    bounds[0] = fmin(bounds[0], other[0]);
    bounds[1] = fmax(bounds[1], other[1]);
}

/* So few runs can show that a range is too narrow, but not that it is too wide. */
static void keep_wider(Training *training, const float *answers, ErrorBounds *bounds,
                       double *latency_error, double *throughput_error) {
    ErrorBounds seen;
    calibrate(training, answers, &seen, latency_error, throughput_error);
    widen_bounds(bounds->capacity, seen.capacity);
    widen_bounds(bounds->latency, seen.latency);
}

static bool adapt(Arena *arena, Training *training, TrainingSummary *summary) {
    Model *model = training->model;
    const Examples *examples = training->examples;
    model->weights = training->options->start->weights;
    if (!adapt_to_runs(&training->scratch, examples, model))
        return false;
    for (size_t i = 0; i < examples->count; i++)
        memcpy(training->answers + i * ANSWER_COUNT, examples->items[i].answer,
               sizeof examples->items[i].answer);
    /* Nor that the cluster is like those that it knows. */
    ModelFacts adapted = model->facts;
    describe_examples(training, arena);
    model->facts = adapted;
    keep_wider(training, training->answers, &model->facts.learned_bounds, &summary->latency_error,
               &summary->throughput_error);
    keep_wider(training, NULL, &model->facts.analytic_bounds, &summary->analytic_latency_error,
               &summary->analytic_throughput_error);
    summary->facts = model->facts;
    summary->is_adapted = true;
    return !training->scratch.exhausted && !arena->exhausted;
}

static bool train(Arena *arena, Training *training, TrainingSummary *summary, Error *error) {
    Model *model = training->model;
    size_t count = summary->runs = training->examples->count;
    training->graphs = ARENA_NEW(&training->scratch, CellGraph, count);
    training->folds = ARENA_NEW(&training->scratch, uint32_t, count);
    training->answers = ARENA_NEW(&training->scratch, float, count *ANSWER_COUNT);
    model->weights = ARENA_NEW(arena, float, MEMBER_COUNT *network_weight_count());
    if (!training->graphs || !training->folds || !training->answers || !model->weights)
        return error_no_memory(error);
    if (!deal_folds(training, summary, error))
        return false;
    if (training->options->start && summary->queries < LEAST_QUERIES_TO_TRAIN)
        return adapt(arena, training, summary) || error_no_memory(error);
    if (!blas_load(&training->blas, error))
        return false;
    fit_engine_costs(training->examples, &model->facts.costs);
    describe_examples(training, arena);
    if (!build_graphs(training))
        return error_no_memory(error);
    for (uint32_t member = 0; member < MEMBER_COUNT; member++)
        if (!train_member(training, member, &summary->epochs[member]))
            return error_no_memory(error);
    choose_trust(training, model->facts.trust);
    summary->facts = model->facts;
    calibrate(training, training->answers, &model->facts.learned_bounds, &summary->latency_error,
              &summary->throughput_error);
    calibrate(training, NULL, &model->facts.analytic_bounds, &summary->analytic_latency_error,
              &summary->analytic_throughput_error);
    return (!training->scratch.exhausted && !arena->exhausted) || error_no_memory(error);
}

bool train_model(Arena *arena, const Examples *examples, const TrainingOptions *options,
                 Model *model, TrainingSummary *summary, Error *error) {
    *model = (Model){
        .facts = {.is_flat = options->is_flat, .costs = usual_costs, .sees_only_loads = true}};
    if (options->start) {
        model->facts = options->start->facts;
        model->scaling = options->start->scaling;
    }
    double call_s = model->facts.costs.of[COST_CALL];
    Training training = {
        .examples = examples, .options = options, .model = model, .random = {options->seed}};
    bool trained = train(arena, &training, summary, error);
    summary->work_factor = model->facts.costs.of[COST_CALL] / call_s;
    arena_free(&training.scratch);
    return trained;
}
