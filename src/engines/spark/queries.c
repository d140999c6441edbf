/* SQL executions: their settings, their last plans, and what was counted at each node.
 *
 * A plan names the accumulators of its nodes. The end of a stage gives the totals of those that its
 * tasks updated, which also tells which nodes the stage ran. */
#include "engines/spark/log.h"
#include "engines/spark/plan_text.h"
#include "engines/spark/settings.h"

#include <math.h>

enum {
    HASH_JOINS_SPLIT_FROM = 302
};

uint32_t spark_execution(SparkLog *log, int64_t id) {
    uint32_t index = id_map_get(&log->executions_by_id, (uint64_t)id);
    if (index != NO_ID)
        return index;
    index = (uint32_t)log->executions.count;
    Execution execution = {.id = id,
                           .gaps = {NO_ID, NO_ID},
                           .description = NO_ID,
                           .tables = NO_ID,
                           .query = NO_ID,
                           .writer = NO_ID};
    bool stored = ARRAY_PUSH(&log->scratch, log->executions, execution) &&
                  id_map_put(&log->scratch, &log->executions_by_id, (uint64_t)id, index);
    return stored ? index : NO_ID;
}

static uint32_t accumulator_of(SparkLog *log, int64_t id) {
    uint32_t index = id_map_get(&log->accumulators_by_id, (uint64_t)id);
    if (index != NO_ID)
        return index;
    index = (uint32_t)log->accumulators.count;
    bool stored = ARRAY_PUSH(&log->scratch, log->accumulators,
                             (PlanAccumulator){.name = NO_ID, .op = NO_ID, .total = NAN}) &&
                  id_map_put(&log->scratch, &log->accumulators_by_id, (uint64_t)id, index);
    return stored ? index : NO_ID;
}

static uint32_t plan_text(SparkLog *log, const char *text) {
    return names_intern(&log->job->arena, &log->plan_texts, slice_of(text));
}

static void keep_plan(SparkLog *log, const SparkEvent *event, Execution *execution) {
    arena_release(&log->scratch, execution->nodes);
    execution->nodes = ARENA_NEW(&log->scratch, KeptNode, event->nodes.count);
    execution->node_count = execution->nodes ? (uint32_t)event->nodes.count : 0;
    for (uint32_t i = 0; i < execution->node_count; i++) {
        const PlanNode *node = &event->nodes.items[i].node;
        uint32_t name = plan_text(log, node->name);
        execution->nodes[i] =
            (KeptNode){.name = name,
                       .text = node->text == node->name ? name : plan_text(log, node->text),
                       .consumer = event->nodes.items[i].consumer,
                       .is_unpruned = event->nodes.items[i].is_unpruned,
                       .has_no_keys = node->has_no_keys,
                       .partitions = node->partitions,
                       .block = node->block,
                       .kind = node->kind,
                       .sizing = node->sizing,
                       .may_split = {node->may_split[0], node->may_split[1]}};
        for (SparkCount count = 0; count < COUNT_OTHER; count++)
            execution->nodes[i].accumulators[count] = NO_ID;
    }
    for (size_t i = 0; execution->nodes && i < event->metrics.count; i++) {
        const SparkPlanMetric *metric = &event->metrics.items[i];
        KeptNode *node = &execution->nodes[metric->node];
        uint32_t accumulator = accumulator_of(log, metric->accumulator);
        if (accumulator == NO_ID)
            return;
        log->accumulators.items[accumulator].name = node->kind == NODE_SHUFFLE ? NO_ID : node->name;
        log->accumulators.items[accumulator].order = metric->node;
        if (metric->count != COUNT_OTHER)
            node->accumulators[metric->count] = accumulator;
    }
}

bool spark_note_query(SparkLog *log, const SparkEvent *event, Error *error) {
    if (!spark_require(event->id, "executionId", error))
        return false;
    uint32_t index = spark_execution(log, event->id);
    if (index == NO_ID)
        return error_no_memory(error);
    Execution *execution = &log->executions.items[index];
    if (event->type == EVENT_QUERY_START) {
        execution->gaps.at_start = log->gaps;
        execution->tables = spark_tables_label(log, event);
        spark_note_properties(log, event);
    }
    log->run->is_adaptive |= event->type == EVENT_QUERY_REPLANNED;
    execution->is_adaptive |= event->is_adaptive || event->type == EVENT_QUERY_REPLANNED;
    if (event->is_final && !execution->next_job_at_final)
        execution->next_job_at_final = log->next_job_id;
    if (event->type == EVENT_QUERY_START && event->text.length) {
        execution->description = spark_brief_label(log, event->text);
        execution->is_asked_for = spark_describes_wanted_query(log, event->text);
    }
    keep_plan(log, event, execution);
    return true;
}

bool spark_end_query(SparkLog *log, const SparkEvent *event, Error *error) {
    (void)error;
    uint32_t index = id_map_get(&log->executions_by_id, (uint64_t)event->id);
    if (index != NO_ID)
        log->executions.items[index].gaps.at_end = log->gaps;
    return true;
}

bool spark_note_driver_counts(SparkLog *log, const SparkEvent *event, Error *error) {
    (void)error;
    for (size_t i = 0; i < event->totals.count; i++) {
        uint32_t accumulator = accumulator_of(log, event->totals.items[i].accumulator);
        if (accumulator != NO_ID)
            log->accumulators.items[accumulator].total = event->totals.items[i].value;
    }
    return true;
}

/* A node that several stages ran, to sample or to take a few rows, goes to the longest. */
void spark_note_stage_counts(SparkLog *log, const SparkStage *info, const Stage *stage) {
    float stage_ns = (float)(stage->end_ns - stage->submit_ns);
    for (size_t i = 0; i < info->totals.count && log->accumulators.count; i++) {
        uint32_t at =
            id_map_get(&log->accumulators_by_id, (uint64_t)info->totals.items[i].accumulator);
        if (at == NO_ID)
            continue;
        PlanAccumulator *accumulator = &log->accumulators.items[at];
        accumulator->total = fmax(accumulator->total, info->totals.items[i].value);
        if (accumulator->op == NO_ID || stage_ns > accumulator->stage_ns) {
            accumulator->op = stage->op;
            accumulator->stage_ns = stage_ns;
        }
    }
}

void spark_note_query_settings(SparkLog *log, const SparkEvent *job_start, Execution *execution) {
    if (execution->settings)
        return;
    execution->settings = &log->run->settings;
    if (!job_start->settings)
        return;
    Arena *arena = &log->job->arena;
    Settings own = log->run->settings;
    if (!spark_take_settings(arena, job_start->settings, SET_IN_SESSION, &own))
        return;
    if (!log->session_settings || !settings_equal(log->session_settings, &own)) {
        log->session_settings = ARENA_NEW(arena, Settings, 1);
        if (log->session_settings)
            *log->session_settings = own;
    }
    execution->settings = log->session_settings;
}

static double total_of(const SparkLog *log, const KeptNode *node, SparkCount count) {
    uint32_t accumulator = node->accumulators[count];
    return accumulator == NO_ID ? NAN : log->accumulators.items[accumulator].total;
}

static bool ends_stage(const KeptNode *node) {
    return node_ends_stage(&(PlanNode){.kind = node->kind});
}

/* Finds each node's operator. One that counts nothing goes with its input, or else its consumer.
 * False if no stage is left for this plan: a cached table's plan recurs in those that read it. */
static bool place_nodes(const SparkLog *log, const Execution *execution, uint32_t *ops) {
    const KeptNode *nodes = execution->nodes;
    bool is_placed = false;
    for (uint32_t i = 0; i < execution->node_count; i++) {
        /* Only the driver counts for a write, which may be all that its stage does. */
        ops[i] = nodes[i].kind == NODE_WRITE ? execution->writer : NO_ID;
        for (SparkCount count = 0; count < COUNT_OTHER && ops[i] == NO_ID; count++)
            if (nodes[i].accumulators[count] != NO_ID)
                ops[i] = log->accumulators.items[nodes[i].accumulators[count]].op;
    }
    for (uint32_t i = execution->node_count; i-- > 0;)
        if (nodes[i].consumer != NO_ID && ops[nodes[i].consumer] == NO_ID && !ends_stage(&nodes[i]))
            ops[nodes[i].consumer] = ops[i];
    for (uint32_t i = 0; i < execution->node_count; i++)
        if (ops[i] == NO_ID && nodes[i].consumer != NO_ID && !ends_stage(&nodes[i]))
            ops[i] = ops[nodes[i].consumer];
    for (uint32_t i = 0; i < execution->node_count; i++) {
        if (ops[i] != NO_ID && log->run->operators.items[ops[i]].nodes)
            ops[i] = NO_ID;
        is_placed |= ops[i] != NO_ID;
    }
    return is_placed;
}

/* Spark 2 does not say who chose the number of partitions, and a join may take it from buckets. */
static ShuffleSizing sizing_of(const KeptNode *node, const Settings *settings) {
    double configured = settings->of[SETTING_SHUFFLE_PARTITIONS].value;
    bool differs = node->partitions && !isnan(configured) && node->partitions != configured &&
                   node->partitions != settings->of[SETTING_PARTITIONS_BEFORE_MERGING].value;
    return node->sizing == SIZED_BY_SETTING && differs ? SIZED_BY_CODE : node->sizing;
}

/* Spark cuts a long list of keys short, and the number that follows it. */
static uint32_t partitions_of(const KeptNode *node, const Settings *settings) {
    if (node->partitions || node->kind != NODE_SHUFFLE || node->sizing != SIZED_BY_SETTING)
        return node->partitions;
    const Setting *first = &settings->of[SETTING_PARTITIONS_BEFORE_MERGING];
    double count = first->text ? first->value : settings->of[SETTING_SHUFFLE_PARTITIONS].value;
    return (uint32_t)fmin(fmax(count, 0), INT32_MAX);
}

static bool keeps_skew(const SparkLog *log, const KeptNode *node) {
    return log->release && log->release < HASH_JOINS_SPLIT_FROM &&
           node->kind == NODE_SHUFFLED_JOIN &&
           strstr(names_text(&log->plan_texts, node->name), "Hash");
}

static PlanNode node_of(const SparkLog *log, const KeptNode *kept, const Settings *settings) {
    return (PlanNode){
        .name = names_text(&log->plan_texts, kept->name),
        .text = names_text(&log->plan_texts, kept->text),
        .rows = total_of(log, kept, COUNT_ROWS),
        .bytes = total_of(log, kept, COUNT_BYTES),
        .files = total_of(log, kept, COUNT_FILES),
        .seconds = fmax(total_of(log, kept, COUNT_MS) / 1e3, total_of(log, kept, COUNT_NS) / 1e9) +
                   fmax(total_of(log, kept, COUNT_MORE_MS) / 1e3, 0),
        .folders = kept->is_unpruned ? total_of(log, kept, COUNT_FOLDERS) : NAN,
        .has_no_keys = kept->has_no_keys,
        .partitions = partitions_of(kept, settings),
        .block = kept->block,
        .kind = kept->kind,
        .sizing = sizing_of(kept, settings),
        .may_split = {kept->may_split[0], kept->may_split[1]},
        .keeps_skew = keeps_skew(log, kept)};
}

static bool keeps_every_row(const PlanNode *node) {
    return node_ends_stage(node) || node->kind == NODE_SORT || node->kind == NODE_WINDOW ||
           node->kind == NODE_COALESCE || node->kind == NODE_PYTHON_ROWS;
}

static void add_plan(SparkLog *log, const Execution *execution, const uint32_t *ops) {
    Run *run = log->run;
    PlanNode *nodes = ARENA_NEW(&log->job->arena, PlanNode, execution->node_count);
    if (!nodes)
        return;
    for (uint32_t i = 0; i < execution->node_count; i++) {
        const KeptNode *kept = &execution->nodes[i];
        nodes[i] = node_of(log, kept, execution->settings ? execution->settings : &run->settings);
        if (kept->consumer == NO_ID)
            continue;
        PlanNode *consumer = &nodes[kept->consumer];
        nodes[i].consumer = consumer;
        if (!consumer->inputs[1])
            consumer->inputs[consumer->inputs[0] != NULL] = &nodes[i];
    }
    for (uint32_t i = execution->node_count; i-- > 0;) {
        if (isnan(nodes[i].rows) && nodes[i].inputs[0] && keeps_every_row(&nodes[i]))
            nodes[i].rows = nodes[i].inputs[0]->rows;
        if (ops[i] != NO_ID) {
            nodes[i].next_in_stage = run->operators.items[ops[i]].nodes;
            run->operators.items[ops[i]].nodes = &nodes[i];
        }
    }
}

bool spark_add_plans(SparkLog *log) {
    FOR_STAGES (stage, log->run) {
        uint32_t index = log->job_records.items[stage->job].execution;
        if (stage->output_bytes && index != NO_ID)
            log->executions.items[index].writer = stage->op;
    }
    IdArray ops = {0};
    for (size_t i = 0; i < log->executions.count; i++) {
        const Execution *execution = &log->executions.items[i];
        if (ARRAY_RESERVE(&log->scratch, ops, execution->node_count) &&
            place_nodes(log, execution, ops.items))
            add_plan(log, execution, ops.items);
        arena_release(&log->scratch, execution->nodes);
    }
    for (size_t i = 0; i < log->run->jobs.count; i++) {
        uint32_t index = log->job_records.items[i].execution;
        RunJob *job = &log->run->jobs.items[i];
        job->is_adaptive = index != NO_ID && log->executions.items[index].is_adaptive;
    }
    return !log->scratch.exhausted && !log->job->arena.exhausted;
}
