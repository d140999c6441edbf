#include "analysis/learned/cells.h"

/* Past this, further workers are like the first ones, and would only cost time. */
enum {
    MOST_WORKER_CELLS = 16
};

static const float farthest_deviation = 6;

typedef struct {
    Arena *arena;
    const Query *query;
    const Estimate *estimate;
    CellGraph *graph;
    uint32_t workers;
} CellBuilder;

uint32_t block_inputs(NetworkBlock block) {
    switch (block) {
    case BLOCK_WORKER:
        return WORKER_FEATURES;
    case BLOCK_QUERY:
        return QUERY_FEATURES;
    case BLOCK_FLAT:
        return FLAT_FEATURES;
    case BLOCK_READ:
        return READ_SLOTS * STATE_WIDTH;
    default:
        return block < BLOCK_WORKER ? OPERATOR_FEATURES : 2 * STATE_WIDTH;
    }
}

static void add_encoder(CellBuilder *builder, NetworkBlock block, const float *features) {
    CellGraph *graph = builder->graph;
    uint32_t count = block_inputs(block);
    ARRAY_PUSH(builder->arena, graph->cells,
               (Cell){block, block, (uint32_t)graph->features.count, count});
    if (!ARRAY_RESERVE(builder->arena, graph->features, graph->features.count + count))
        return;
    memcpy(graph->features.items + graph->features.count, features, count * sizeof *features);
    graph->features.count += count;
}

static void add_link(CellBuilder *builder, uint32_t slot, uint32_t cell, double weight) {
    CellGraph *graph = builder->graph;
    if (weight > 0 && graph->cells.count &&
        ARRAY_PUSH(builder->arena, graph->links, (CellLink){cell, slot, (float)weight}))
        ARRAY_LAST(graph->cells).count++;
}

/* Its first slot is the cell whose state it brings up to date. */
static void add_update(CellBuilder *builder, NetworkBlock block, uint32_t stage, uint32_t own) {
    CellGraph *graph = builder->graph;
    ARRAY_PUSH(builder->arena, graph->cells, (Cell){block, stage, (uint32_t)graph->links.count, 0});
    if (own != NO_ID)
        add_link(builder, 0, own, 1);
}

static void encode_nodes(CellBuilder *builder) {
    const Query *query = builder->query;
    float features[FLAT_FEATURES];
    for (uint32_t i = 0; i < query->count; i++) {
        operator_features(query, builder->estimate, i, features);
        add_encoder(builder, BLOCK_OPERATOR + query->operators[i].logic.kind - KIND_SOURCE,
                    features);
    }
    const FlowMachine *machine = query->machines.items;
    for (uint32_t worker = 0, end = machine->task_managers; worker < builder->workers; worker++) {
        if (worker == end)
            end += (++machine)->task_managers;
        worker_features(query, builder->estimate, machine, worker, features);
        add_encoder(builder, BLOCK_WORKER, features);
    }
}

static double share_in(const CellBuilder *builder, uint32_t op, uint32_t worker) {
    uint32_t parallelism = builder->query->operators[op].parallelism;
    uint32_t slots = builder->estimate->slots;
    return (double)query_instances_in(builder->query, slots, parallelism, worker, worker + 1) /
           MAX(query_instances_in(builder->query, slots, parallelism, 0, builder->workers), 1);
}

/* Means, not the paper's sums, so that a query with more operators than any in training looks
 * familiar. An operator counts by the cores that it takes. Returns the first placed operator. */
static uint32_t pass_over_hardware(CellBuilder *builder) {
    uint32_t count = builder->query->count, workers = builder->workers;
    uint32_t gathered = count + workers, linked = gathered + workers;
    for (uint32_t worker = 0; worker < workers; worker++) {
        add_update(builder, BLOCK_GATHER, BLOCK_GATHER, count + worker);
        for (uint32_t i = 0; i < count; i++)
            add_link(builder, 1, i,
                     share_in(builder, i, worker) * builder->estimate->operators[i].cores /
                         builder->estimate->task_cores);
    }
    for (uint32_t worker = 0; worker < workers; worker++) {
        add_update(builder, BLOCK_LINK, BLOCK_LINK, gathered + worker);
        for (uint32_t other = 0; other < workers; other++)
            add_link(builder, 1, gathered + other, other == worker ? 0 : 1.0 / (workers - 1));
    }
    for (uint32_t i = 0; i < count; i++) {
        add_update(builder, BLOCK_PLACE, BLOCK_PLACE, i);
        for (uint32_t worker = 0; worker < workers; worker++)
            add_link(builder, 1, linked + worker, share_in(builder, i, worker));
    }
    return linked + workers;
}

static void pass_down_the_flow(CellBuilder *builder, uint32_t placed) {
    const Query *query = builder->query;
    for (uint32_t i = 0; i < query->count; i++) {
        const QueryOperator *op = &query->operators[i];
        add_update(builder, BLOCK_FLOW, BLOCK_COUNT + op->depth, placed + i);
        for (uint32_t input = 0; input < op->input_count; input++)
            add_link(builder, 1, placed + query->count + op->inputs[input].from,
                     1.0 / op->input_count);
    }
}

static double readout_weight(const CellBuilder *builder, uint32_t slot, uint32_t op) {
    const OperatorEstimate *own = &builder->estimate->operators[op];
    if (slot == 0)
        return !builder->query->operators[op].has_readers;
    double load = own->own_utilization / builder->estimate->utilization;
    return slot == 1 ? load * load : own->buffering_s + own->queueing_s + own->window_s;
}

static void read_out(CellBuilder *builder, uint32_t flowed) {
    uint32_t count = builder->query->count;
    float features[QUERY_FEATURES];
    query_features(builder->query, builder->estimate, features);
    add_encoder(builder, BLOCK_QUERY, features);
    add_update(builder, BLOCK_READ, BLOCK_READ + BLOCK_COUNT + MOST_QUERY_OPERATORS, NO_ID);
    for (uint32_t slot = 0; slot + 1 < READ_SLOTS; slot++) {
        double total = 0;
        for (uint32_t i = 0; i < count; i++)
            total += readout_weight(builder, slot, i);
        for (uint32_t i = 0; i < count; i++)
            add_link(builder, slot, flowed + i, readout_weight(builder, slot, i) / total);
    }
    add_link(builder, READ_SLOTS - 1, flowed + count, 1);
}

bool cells_build(Arena *arena, const Query *query, const Estimate *estimate, bool is_flat,
                 CellGraph *graph) {
    CellBuilder builder = {arena, query, estimate, graph,
                           MIN(query_workers_reached(query), MOST_WORKER_CELLS)};
    graph->cells.count = graph->links.count = graph->features.count = 0;
    if (is_flat) {
        float features[FLAT_FEATURES];
        flat_features(query, estimate, features);
        add_encoder(&builder, BLOCK_FLAT, features);
        add_update(&builder, BLOCK_READ, BLOCK_READ, 0);
    } else {
        encode_nodes(&builder);
        uint32_t placed = pass_over_hardware(&builder);
        pass_down_the_flow(&builder, placed);
        read_out(&builder, placed + query->count);
    }
    return !arena->exhausted;
}

static bool is_count(int block, int feature) {
    if (block == BLOCK_FLAT) {
        int worker = feature - 2 * OPERATOR_FEATURES - KIND_COUNT;
        block = worker < 0 ? BLOCK_OPERATOR : worker < WORKER_FEATURES ? BLOCK_WORKER : BLOCK_QUERY;
        feature = feature < 2 * OPERATOR_FEATURES ? feature % OPERATOR_FEATURES
                  : worker < 0                    ? OPERATOR_FEATURES
                                                  : worker % WORKER_FEATURES;
    }
    int counts = block < BLOCK_WORKER    ? OPERATOR_COUNTS
                 : block == BLOCK_WORKER ? WORKER_COUNTS
                                         : QUERY_COUNTS;
    return feature < 16 && counts >> feature & 1;
}

void scaling_fit(const CellGraph *graphs, size_t count, Scaling *scaling) {
    struct {
        double count, sum, squares;
    } moments[ENCODER_COUNT][FLAT_FEATURES] = {0};
    for (const CellGraph *graph = graphs; graph < graphs + count; graph++) {
        for (const Cell *cell = graph->cells.items; cell < graph->cells.items + graph->cells.count;
             cell++) {
            for (uint32_t f = 0; cell->block < BLOCK_GATHER && f < cell->count; f++) {
                double value = graph->features.items[cell->first + f];
                moments[cell->block][f].count++;
                moments[cell->block][f].sum += value;
                moments[cell->block][f].squares += value * value;
            }
        }
    }
    for (int block = 0; block < ENCODER_COUNT; block++) {
        for (int f = 0; f < FLAT_FEATURES; f++) {
            double seen = fmax(moments[block][f].count, 1), mean = moments[block][f].sum / seen;
            double variance = moments[block][f].squares / seen - mean * mean;
            scaling->mean[block][f] = (float)mean;
            scaling->factor[block][f] =
                variance > 1e-8 && !is_count(block, f) ? (float)(1 / sqrt(variance + 0.01)) : 0;
        }
    }
}

void cells_scale(CellGraph *graph, const Scaling *scaling) {
    for (const Cell *cell = graph->cells.items; cell < graph->cells.items + graph->cells.count;
         cell++) {
        for (uint32_t f = 0; cell->block < BLOCK_GATHER && f < cell->count; f++) {
            float *value = &graph->features.items[cell->first + f];
            float scaled =
                (*value - scaling->mean[cell->block][f]) * scaling->factor[cell->block][f];
            *value = CLAMP(scaled, -farthest_deviation, farthest_deviation);
        }
    }
}
