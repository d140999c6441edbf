#include "formats/model_upgrade.h"

/* Version 2 added to the end of each of these lists. */
enum {
    FIRST_COSTS = 19,
    FIRST_EXTENTS = 15,
    FIRST_OPERATOR_FEATURES = 34,
    FIRST_WORKER_FEATURES = 11,
    FIRST_QUERY_FEATURES = 8,
    FIRST_FLAT_FEATURES =
        2 * FIRST_OPERATOR_FEATURES + KIND_COUNT + FIRST_WORKER_FEATURES + FIRST_QUERY_FEATURES,
    /* Of a block, after those that its inputs have. */
    OTHER_WEIGHTS = HIDDEN_WIDTH + HIDDEN_WIDTH * STATE_WIDTH + STATE_WIDTH
};

static uint32_t first_inputs(NetworkBlock block) {
    return block < BLOCK_WORKER    ? FIRST_OPERATOR_FEATURES
           : block == BLOCK_WORKER ? FIRST_WORKER_FEATURES
           : block == BLOCK_QUERY  ? FIRST_QUERY_FEATURES
           : block == BLOCK_FLAT   ? FIRST_FLAT_FEATURES
                                   : block_inputs(block);
}

/* The flat block's inputs are several lists, one after another. */
static size_t todays_input(NetworkBlock block, size_t input) {
    size_t added = OPERATOR_FEATURES - FIRST_OPERATOR_FEATURES;
    if (block != BLOCK_FLAT)
        return input;
    return input + MIN(input / FIRST_OPERATOR_FEATURES, 2) * added +
           (input >= FIRST_FLAT_FEATURES - FIRST_QUERY_FEATURES
                ? WORKER_FEATURES - FIRST_WORKER_FEATURES
                : 0);
}

void first_model_sizes(size_t sizes[3]) {
    sizes[0] = (4 + FIRST_COSTS + 2 * FIRST_EXTENTS + 2) * sizeof(double) + 2 * sizeof(ErrorBounds);
    sizes[1] = sizeof(float) * 2 * ENCODER_COUNT * FIRST_FLAT_FEATURES;
    sizes[2] = 0;
    for (NetworkBlock block = 0; block < BLOCK_COUNT; block++)
        sizes[2] +=
            sizeof(float) * MEMBER_COUNT * (first_inputs(block) * HIDDEN_WIDTH + OTHER_WEIGHTS);
}

static void take(const char **bytes, void *into, size_t size) {
    memcpy(into, *bytes, size);
    *bytes += size;
}

static void take_facts(const char **bytes, ModelFacts *facts) {
    take(bytes, facts, offsetof(ModelFacts, costs));
    take(bytes, facts->costs.of, FIRST_COSTS * sizeof(double));
    take(bytes, facts->least, FIRST_EXTENTS * sizeof(double));
    take(bytes, facts->most, FIRST_EXTENTS * sizeof(double));
    take(bytes, facts->trust, sizeof facts->trust);
    take(bytes, &facts->learned_bounds, sizeof facts->learned_bounds);
    take(bytes, &facts->analytic_bounds, sizeof facts->analytic_bounds);
    /* What every query pays is in its own costs already. */
    for (int cost = FIRST_OPTIONAL_COST; cost < COST_COUNT; cost++)
        facts->costs.of[cost] = usual_costs.of[cost];
}

static void take_scales(const char **bytes, float scales[ENCODER_COUNT][FLAT_FEATURES]) {
    for (NetworkBlock block = 0; block < (NetworkBlock)ENCODER_COUNT; block++)
        for (size_t input = 0; input < FIRST_FLAT_FEATURES; input++)
            take(bytes, &scales[block][todays_input(block, input)], sizeof(float));
}

void first_model_upgrade(const char *parts, Model *model) {
    take_facts(&parts, &model->facts);
    take_scales(&parts, model->scaling.mean);
    take_scales(&parts, model->scaling.factor);
    float *weights = model->weights;
    for (int at = 0; at < MEMBER_COUNT * BLOCK_COUNT; at++) {
        NetworkBlock block = (NetworkBlock)(at % BLOCK_COUNT);
        for (size_t input = 0; input < first_inputs(block); input++)
            take(&parts, weights + todays_input(block, input) * HIDDEN_WIDTH,
                 HIDDEN_WIDTH * sizeof *weights);
        weights += (size_t)block_inputs(block) * HIDDEN_WIDTH;
        take(&parts, weights, OTHER_WEIGHTS * sizeof *weights);
        weights += OTHER_WEIGHTS;
    }
}
