#include "app/query/model.h"

#include "analysis/learned/adaptation.h"
#include "analysis/learned/evaluation.h"
#include "analysis/learned/training.h"
#include "base/units.h"
#include "engines/flink/vocabulary.h"
#include "formats/model_file.h"
#include "formats/query_runs.h"
#include "io/output_file.h"
#include "report/query/model.h"
#include "store/history.h"

enum {
    USUAL_EPOCHS = 300,
    MOST_HISTORY_SAMPLES = 20000
};

/* A sign of a wrong unit, or of a rate that is not the one that was offered. */
static void warn_of_excess(Answer *answer, const Examples *examples) {
    size_t count = 0;
    for (size_t i = 0; i < examples->count; i++)
        count +=
            examples->items[i].run->throughput_per_s > 1.2 * examples->items[i].query.rate_per_s;
    if (count)
        warnings_add(
            &answer->arena, &answer->warnings,
            "the throughput of %zu run%s is well above the rate of the flow's sources, and "
            "counts as that rate in training",
            count, plural(count));
}

/* Also counts the runs that failed, which give no example. */
static bool read_examples(Answer *answer, const char *const *data_sets, size_t count,
                          Examples *examples, size_t *failed, Error *error) {
    if (!count)
        return error_usage(error, "name a data set, as weir model collect writes it");
    for (size_t i = 0; i < count; i++) {
        QueryRuns runs = {0};
        size_t before = examples->count;
        if (!read_query_runs(&answer->arena, data_sets[i], &runs, &answer->warnings, error))
            return false;
        if (!examples_of_runs(&answer->arena, &runs, &flink_vocabulary, examples, error))
            return error_prefix(error, "%s", source_public_name(&answer->arena, data_sets[i]));
        *failed += runs.count - (examples->count - before);
    }
    warn_of_excess(answer, examples);
    return examples->count || error_set(error, "%s: holds no run with figures",
                                        source_public_name(&answer->arena, data_sets[0]));
}

/* By the query's hash, so that a query stays on its side whatever the seed and the other runs. */
static size_t hold_out(Examples *examples, double share) {
    size_t count = examples->count;
    examples->count = 0;
    for (size_t i = 0; i < count; i++)
        if (random_fraction(&(Random){query_hash(examples->items[i].run->query)}) >= share)
            examples->items[examples->count++] = examples->items[i];
    return count - examples->count;
}

static bool adapt(Arena *arena, const Options *options, Model *model, TrainingSummary *summary,
                  Error *error) {
    const char *path = options->stream.history_path;
    HistoryPage page = {0};
    History *history = history_open(path, 0, error);
    bool is_read =
        history && history_read_samples(history, NULL, MOST_HISTORY_SAMPLES, arena, &page, error);
    history_close(history);
    if (!is_read)
        return false;
    double before_s = model->facts.costs.of[COST_CALL];
    if (!adapt_to_history(&page, &flink_vocabulary, model, error))
        return error_prefix(error, "%s", path);
    summary->is_adapted = true;
    summary->facts = model->facts;
    summary->work_factor = model->facts.costs.of[COST_CALL] / before_s;
    summary->latency_error = summary->analytic_latency_error = NAN;
    summary->throughput_error = summary->analytic_throughput_error = NAN;
    return true;
}

static bool train(Answer *answer, const char *const *data_sets, size_t count, const char *path,
                  const Options *options, Error *error) {
    Arena *arena = &answer->arena;
    const char *start_path = options->read.from; /* here --from names a model */
    Model start = {0}, model;
    Examples examples = {0};
    size_t failed = 0;
    TrainingOptions training = {.start = start_path ? &start : NULL,
                                .is_flat = options->model.is_flat,
                                .seed = options->model.seed,
                                .most_epochs =
                                    options->model.epochs ? options->model.epochs : USUAL_EPOCHS,
                                .progress = options->read.progress,
                                .progress_context = options->read.progress_context};
    TrainingSummary *summary = ANSWER_CONTENT(answer, TrainingSummary, training);
    if (!summary)
        return error_no_memory(error);
    if (start_path && training.is_flat)
        return error_usage(error, "--from and --flat exclude each other");
    if (options->stream.history_path && (count || !start_path))
        return error_usage(error, "--history adapts a model: give it --from, and no data set");
    if (!output_file_check(path, error) || !output_file_check_inputs(path, &start_path, 1, error) ||
        !output_file_check_inputs(path, &options->stream.history_path, 1, error) ||
        (start_path && !model_load(arena, start_path, &start, error)))
        return false;
    summary->path = arena_copy(arena, slice_of(path));
    if (options->stream.history_path)
        return adapt(arena, options, &start, summary, error) && model_save(&start, path, error);
    if (!read_examples(answer, data_sets, count, &examples, &failed, error))
        return false;
    if (failed)
        warnings_add(arena, &answer->warnings, "left out %zu run%s that failed", failed,
                     plural(failed));
    summary->held_out_runs = hold_out(&examples, options->model.held_out);
    if (!examples.count)
        return error_usage(error, "--hold-out: leaves no run to learn from");
    if (!train_model(arena, &examples, &training, &model, summary, error))
        return false;
    if (summary->is_adapted && summary->latency_error > 3)
        warnings_add(
            arena, &answer->warnings,
            "the latencies are still off by a factor of %.1f, so the ranges are very wide; "
            "check the runs' units and costs",
            summary->latency_error);
    return model_save(&model, path, error);
}

Answer *model_train(const char *const *data_sets, size_t count, const char *path,
                    const Options *options, Error *error) {
    Answer *answer = answer_new(NULL, error);
    return answer_finish(answer, answer && train(answer, data_sets, count, path, options, error),
                         error);
}

static bool evaluate(Answer *answer, const char *const *data_sets, size_t count, const Texts *paths,
                     Error *error) {
    Arena *arena = &answer->arena;
    size_t model_count = MAX(paths->count, 1);
    Model *models = ARENA_NEW(arena, Model, model_count);
    const char **names = ARENA_NEW(arena, const char *, model_count);
    Evaluation *evaluation = ANSWER_CONTENT(answer, Evaluation, evaluation);
    Examples examples = {0};
    if (!models || !names || !evaluation)
        return error_no_memory(error);
    for (size_t i = 0; i < model_count; i++) {
        const char *path = paths->count ? paths->items[i] : SHIPPED_MODEL;
        names[i] = source_public_name(arena, path);
        if (!model_load(arena, path, &models[i], error))
            return false;
    }
    return read_examples(answer, data_sets, count, &examples, &evaluation->runs_failed, error) &&
           evaluate_models(arena, &examples, models, names, model_count, evaluation, error);
}

Answer *model_evaluate(const char *const *data_sets, size_t count, const Options *options,
                       Error *error) {
    Answer *answer = answer_new(NULL, error);
    return answer_finish(
        answer, answer && evaluate(answer, data_sets, count, &options->model.paths, error), error);
}
