#include "analysis/learned/trainer.h"

static const float mean_memory = 0.9F, square_memory = 0.99F;

bool trainer_init(Arena *arena, Trainer *trainer, Blas blas, const Example *examples,
                  const CellGraph *graphs) {
    size_t count = network_weight_count();
    *trainer = (Trainer){.examples = examples,
                         .graphs = graphs,
                         .batch = {.arena = arena, .blas = blas},
                         .weights = ARENA_NEW(arena, float, count),
                         .gradients = ARENA_NEW(arena, float, count),
                         .means = ARENA_NEW(arena, float, count),
                         .squares = ARENA_NEW(arena, float, count),
                         .rate = 2e-3,
                         .decay = 1};
    return !arena->exhausted;
}

/* Returns the sum of the losses, and leaves each answer's gradient in the batch. */
static double run_forward(Trainer *trainer, const float *weights, const uint32_t *chosen,
                          size_t count) {
    const CellGraph *graphs[BATCH_SIZE] = {0};
    for (size_t i = 0; i < count; i++)
        graphs[i] = &trainer->graphs[chosen[i]];
    if (!batch_arrange(&trainer->batch, graphs, count))
        return NAN;
    batch_forward(&trainer->batch, weights);
    double loss = 0;
    for (size_t i = 0; i < count; i++) {
        const Example *example = &trainer->examples[chosen[i]];
        float *gradient = batch_answer_gradient(&trainer->batch, i);
        loss += answer_loss(&example->estimate, batch_answer(&trainer->batch, i), &example->outcome,
                            gradient);
        for (int part = 0; part < ANSWER_COUNT; part++)
            gradient[part] /= (float)count;
    }
    return loss;
}

double trainer_gradient(Trainer *trainer, const uint32_t *chosen, size_t count) {
    double loss = run_forward(trainer, trainer->weights, chosen, count);
    memset(trainer->gradients, 0, network_weight_count() * sizeof(float));
    if (!isnan(loss))
        batch_backward(&trainer->batch, trainer->weights, trainer->gradients);
    return loss / (double)count;
}

static void take_step(Trainer *trainer) {
    float *restrict weights = trainer->weights, *restrict means = trainer->means,
                    *restrict squares = trainer->squares;
    const float *restrict gradients = trainer->gradients;
    trainer->steps++;
    float rate = (float)(trainer->rate * sqrt(1 - pow(square_memory, trainer->steps)) /
                         (1 - pow(mean_memory, trainer->steps)));
    float kept = (float)(1 - trainer->rate * trainer->decay);
    /* The tiny terms keep the moments of unused weights from becoming subnormal, which is slow. */
    for (size_t i = 0, count = network_weight_count(); i < count; i++) {
        means[i] = mean_memory * means[i] + (1 - mean_memory) * gradients[i] + 1e-20F;
        squares[i] =
            square_memory * squares[i] + (1 - square_memory) * gradients[i] * gradients[i] + 1e-16F;
        weights[i] = kept * weights[i] - rate * means[i] / sqrtf(squares[i]);
    }
}

double trainer_epoch(Trainer *trainer, IdArray chosen) {
    double loss = 0;
    for (size_t first = 0; first < chosen.count && !isnan(loss); first += BATCH_SIZE) {
        size_t count = MIN(chosen.count - first, BATCH_SIZE);
        loss += trainer_gradient(trainer, chosen.items + first, count) * (double)count;
        take_step(trainer);
    }
    return loss / (double)chosen.count;
}

double trainer_score(Trainer *trainer, const float *weights, IdArray chosen, float *answers) {
    double loss = 0;
    for (size_t first = 0; first < chosen.count; first += BATCH_SIZE) {
        size_t count = MIN(chosen.count - first, BATCH_SIZE);
        if (isnan(loss += run_forward(trainer, weights, chosen.items + first, count)))
            break;
        for (size_t i = 0; answers && i < count; i++)
            memcpy(answers + (size_t)chosen.items[first + i] * ANSWER_COUNT,
                   batch_answer(&trainer->batch, i), ANSWER_COUNT * sizeof *answers);
    }
    return loss / (double)chosen.count;
}
