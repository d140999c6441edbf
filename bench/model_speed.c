/* Times an epoch on a data set, and a prediction and a sizing of a query of 20 operators. Writes
 * the graphs and weights for model_speed.py, and prints the loss before training and the three
 * times. */
#include "analysis/learned/optimiser.h"
#include "analysis/learned/trainer.h"
#include "base/clock.h"
#include "engines/flink/vocabulary.h"
#include "formats/flow_file.h"
#include "formats/model_file.h"
#include "formats/query_runs.h"
#include "io/json_writer.h"

enum {
    ROUNDS = 5,
    PREDICTIONS = 200,
    OPERATORS = 20
};

static void write_cell(JsonWriter *json, const CellGraph *graph, const Cell *cell) {
    json_open_object(json, NULL);
    json_integer(json, "block", cell->block);
    json_integer(json, "stage", cell->stage);
    json_open_array(json, cell->block < BLOCK_GATHER ? "features" : "links");
    for (uint32_t i = cell->first; i < cell->first + cell->count; i++) {
        if (cell->block < BLOCK_GATHER) {
            json_number(json, NULL, graph->features.items[i]);
            continue;
        }
        json_open_array(json, NULL);
        json_integer(json, NULL, graph->links.items[i].cell);
        json_integer(json, NULL, graph->links.items[i].slot);
        json_number(json, NULL, graph->links.items[i].weight);
        json_close_array(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void write_problem(FILE *file, const Trainer *trainer, size_t count) {
    JsonWriter json = {.file = file};
    json_open_object(&json, NULL);
    json_open_array(&json, "inputs");
    for (NetworkBlock block = 0; block < BLOCK_COUNT; block++)
        json_integer(&json, NULL, block_inputs(block));
    json_close_array(&json);
    json_open_array(&json, "weights");
    for (size_t i = 0; i < network_weight_count(); i++)
        json_number(&json, NULL, trainer->weights[i]);
    json_close_array(&json);
    json_open_array(&json, "graphs");
    for (size_t i = 0; i < count; i++) {
        const Example *example = &trainer->examples[i];
        double facts[] = {example->estimate.utilization, example->estimate.latency_s,
                          example->outcome.log_share,    example->outcome.fell_behind,
                          example->outcome.log_latency,  example->outcome.horizon_s,
                          example->estimate.doubt};
        json_open_object(&json, NULL);
        json_open_array(&json, "facts");
        for (size_t f = 0; f < COUNT_OF(facts); f++)
            json_number(&json, NULL, facts[f]);
        json_close_array(&json);
        json_open_array(&json, "cells");
        for (size_t c = 0; c < trainer->graphs[i].cells.count; c++)
            write_cell(&json, &trainer->graphs[i], &trainer->graphs[i].cells.items[c]);
        json_close_array(&json);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_close_object(&json);
}

static bool time_epoch(Arena *arena, const Model *model, const char *data_set, FILE *problem,
                       Error *error) {
    QueryRuns runs = {0};
    Examples examples = {0};
    Blas blas = NULL;
    if (!read_query_runs(arena, data_set, &runs, &(Warnings){0}, error) ||
        !examples_of_runs(arena, &runs, &flink_vocabulary, &examples, error) ||
        !blas_load(&blas, error))
        return false;
    CellGraph *graphs = ARENA_NEW(arena, CellGraph, examples.count);
    IdArray all = {0};
    Trainer trainer;
    for (uint32_t i = 0; graphs && i < examples.count; i++) {
        Example *example = &examples.items[i];
        estimate_query(&example->query, &model->facts.costs, &example->estimate);
        if (cells_build(arena, &example->query, &example->estimate, false, &graphs[i]) &&
            ARRAY_PUSH(arena, all, i))
            cells_scale(&graphs[i], &model->scaling);
    }
    if (!trainer_init(arena, &trainer, blas, examples.items, graphs))
        return error_no_memory(error);
    memcpy(trainer.weights, model->weights, network_weight_count() * sizeof(float));
    write_problem(problem, &trainer, examples.count);
    double loss = trainer_score(&trainer, trainer.weights, all, NULL), least_s = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t start_ns = clock_now_ns();
        trainer_epoch(&trainer, all);
        least_s = fmin(least_s, seconds_of(clock_now_ns() - start_ns));
    }
    printf("%.6f %.3f ", loss, least_s * 1000);
    return true;
}

static const char *long_query(Arena *arena) {
    static const char *const kinds[] = {"map, wait: 400us", "filter, selectivity: 0.9",
                                        "map, cost: 10us", "aggregate, keys: 5000"};
    const char *text =
        "machines: [{name: m, cores: 2}]\noperators:\n- {name: o0, kind: source, rate: 10k/s}\n";
    for (int i = 1; i < OPERATORS; i++)
        text = arena_printf(arena, "%s- {name: o%d, inputs: o%d, kind: %s}\n", text, i, i - 1,
                            i + 1 < OPERATORS ? kinds[i % COUNT_OF(kinds)] : "sink");
    return text;
}

static bool time_use(Arena *arena, const Model *model, Error *error) {
    const Flow *flow = flow_file_parse(arena, "query", slice_of(long_query(arena)), error);
    Query query;
    if (!flow || !query_of_flow(arena, flow, &flink_vocabulary, &query, error))
        return false;
    uint32_t least[OPERATORS], most[OPERATORS];
    for (int i = 0; i < OPERATORS; i++) {
        least[i] = 1;
        most[i] = 16;
    }
    Predictor predictor = {.arena = arena, .model = model};
    QueryPrediction prediction;
    int64_t start_ns = clock_now_ns();
    bool is_sound = optimise_parallelism(
        &predictor, &query,
        &(Objective){.utilization = 1, .latency_weight = 1, .least = least, .most = most},
        &(Grade){0});
    int64_t sized_ns = clock_now_ns();
    for (int i = 0; i < PREDICTIONS; i++)
        is_sound &= predictor_ask(&predictor, &query, &prediction) && prediction.is_learned;
    printf("%.3f %.3f\n", seconds_of(clock_now_ns() - sized_ns) * 1000 / PREDICTIONS,
           seconds_of(sized_ns - start_ns));
    return is_sound || error_set(error, "the network was not asked");
}

int main(int argc, char **argv) {
    Arena arena = {0};
    Model model;
    Error error = {.message = "usage: bench_model_speed DATA PROBLEM.json"};
    FILE *problem = argc == 3 ? fopen(argv[2], "w") : NULL;
    bool timed = problem && model_load(&arena, NULL, &model, &error) &&
                 time_epoch(&arena, &model, argv[1], problem, &error) &&
                 time_use(&arena, &model, &error);
    if (!timed)
        fprintf(stderr, "%s\n", error.message);
    if (problem)
        fclose(problem);
    arena_free(&arena);
    return !timed;
}
