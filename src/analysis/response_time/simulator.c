/* Cuts a plan into blocks, and sums up their simulation. */
#include "analysis/response_time/simulator.h"

#include "analysis/response_time/simulator_state.h"
#include "base/threads.h"

enum {
    BLOCK_BUDGET = 40000, /* for the whole flow, when weir chooses the blocks */
    MAX_BUDGETS = 8,
    FEWEST_BLOCKS_PER_COPY = 4,
    MAX_BLOCKS_PER_COPY = 2048,
    MAX_BLOCKS = 20000000,
    MIN_BLOCKS_FOR_THREAD = 10000
};

/* Sets up an input but for its shares, which hold its records until weigh_inputs. */
static void add_input(Simulator *sim, uint32_t id, uint32_t from, PlanChannel channel) {
    const PlanTask *receiver = &sim->plan->tasks.items[channel.to];
    TaskState *task = &sim->tasks[channel.to];
    TaskInput *input = &sim->inputs[id];
    *input = (TaskInput){.from = from, .to = channel.to, .capacity = UINT32_MAX};
    if (channel.kind == CHANNEL_WAIT) {
        task->awaited++;
        return;
    }
    double wanted = sim->block_records > 0
                        ? channel.records / sim->block_records
                        : fmin(sim->blocks_per_copy * receiver->copies, channel.records);
    input->blocks = (uint32_t)fmin(fmax(ceil(wanted - SLACK_BLOCKS), 1), MAX_BLOCKS + 1);
    input->is_read_first = channel.kind == CHANNEL_READ_FIRST;
    input->share = channel.records / input->blocks;
    if (from != NO_ID && !sim->plan->tasks.items[from].blocking && input->share > 0) {
        /* Two blocks a copy always fit, or large blocks would stall what single records do not. */
        double buffers = MAX(receiver->copies, sim->plan->tasks.items[from].copies);
        double fitting = ceil(receiver->buffer_records * buffers / input->share);
        input->capacity = (uint32_t)fmin(fmax(fitting, 2.0 * receiver->copies), UINT32_MAX);
    }
    task->blocks_left += input->blocks;
    task->first_blocks_left += input->is_read_first ? input->blocks : 0;
    task->main_records += input->is_read_first ? 0 : channel.records;
    sim->block_count += input->blocks;
}

static void weigh_inputs(Simulator *sim, size_t count) {
    for (TaskInput *input = sim->inputs; input < sim->inputs + count; input++) {
        double records = input->share;
        if (!(records > 0))
            continue;
        input->share = records / sim->plan->tasks.items[input->to].records;
        input->output = input->is_read_first ? 0 : records / sim->tasks[input->to].main_records;
    }
}

static bool set_up_tasks(Simulator *sim, Error *error) {
    const Plan *plan = sim->plan;
    size_t input_count = plan->channels.count + plan->tasks.count;
    sim->inputs = ARENA_NEW(&sim->arena, TaskInput, input_count);
    sim->next_input = ARENA_NEW(&sim->arena, uint32_t, input_count);
    sim->tasks = ARENA_NEW(&sim->arena, TaskState, plan->tasks.count);
    sim->next_task = ARENA_NEW(&sim->arena, uint32_t, plan->tasks.count);
    if (!sim->inputs || !sim->next_input || !sim->tasks || !sim->next_task)
        return error_no_memory(error);
    for (uint32_t id = 0; id < plan->tasks.count; id++) {
        const PlanTask *task = &plan->tasks.items[id];
        uint32_t own_input = (uint32_t)plan->channels.count + id;
        sim->tasks[id].ready_first = sim->tasks[id].ready_main = EMPTY_QUEUE;
        if (task->is_source) {
            add_input(sim, own_input, NO_ID, (PlanChannel){id, CHANNEL_STREAM, task->records});
            simulator_offer(sim, own_input, sim->inputs[own_input].blocks);
        }
        sim->tasks[id].idle_copies = MIN(task->copies, sim->tasks[id].blocks_left);
        for (uint32_t c = task->first_channel; c < task->end_channel; c++)
            add_input(sim, c, id, plan->channels.items[c]);
    }
    weigh_inputs(sim, input_count);
    return sim->block_count <= MAX_BLOCKS ||
           error_set(error, "simulating it takes more blocks than the limit of %d; %s", MAX_BLOCKS,
                     sim->block_records > 0 ? "give a larger --block" : "it has too many copies");
}

static bool set_up_servers(Simulator *sim, Error *error) {
    const Plan *plan = sim->plan;
    size_t server_count = plan->pools.count + plan->link_count;
    uint32_t copies = 0;
    for (size_t id = 0; id < plan->tasks.count; id++)
        copies += sim->tasks[id].idle_copies;
    sim->blocks = ARENA_NEW(&sim->arena, Block, copies);
    sim->next_block = ARENA_NEW(&sim->arena, uint32_t, copies);
    sim->servers = ARENA_NEW(&sim->arena, Server, server_count);
    sim->next_server = ARENA_NEW(&sim->arena, uint32_t, server_count);
    if (!sim->blocks || !sim->next_block || !sim->servers || !sim->next_server)
        return error_no_memory(error);
    for (uint32_t id = 0; id < copies; id++)
        enqueue(&sim->spare_blocks, sim->next_block, id);
    for (size_t id = 0; id < server_count; id++) {
        uint32_t size = id < plan->pools.count ? plan->pools.items[id].cores : 1;
        sim->servers[id] = (Server){.queue = EMPTY_QUEUE, .size = size, .free = size};
    }
    return true;
}

static Simulation summarize(const Simulator *sim) {
    const Plan *plan = sim->plan;
    Simulation result = {.blocks = sim->block_count, .deadlocked = sim->deadlocked};
    for (size_t id = 0; id < plan->tasks.count; id++)
        result.floor_s = fmax(result.floor_s, sim->tasks[id].busy_s / plan->tasks.items[id].copies);
    for (size_t id = 0; id < plan->pools.count + plan->link_count; id++)
        result.floor_s = fmax(result.floor_s, sim->servers[id].busy_s / sim->servers[id].free);
    result.floor_s += plan->start_s;
    result.time_s = plan->start_s + sim->now_s;
    result.alpha = sim->cpu_s > 0 ? sim->contended_cpu_s / sim->cpu_s : 1;
    result.concurrent_tasks = sim->cpu_s > 0 ? sim->task_weighted_cpu_s / sim->cpu_s : 0;
    return result;
}

static void trace_back(const Simulator *sim, TaskPath *paths) {
    const BlockEvent *events = sim->history.items;
    for (size_t id = 0; id < sim->plan->tasks.count; id++) {
        bool has_run = sim->plan->tasks.items[id].records > 0;
        paths[id].start_s = has_run ? sim->tasks[id].start_s : NAN;
        paths[id].end_s = has_run ? sim->tasks[id].end_s : NAN;
    }
    for (uint32_t at = sim->last_event; at < sim->history.count; at = events[at].cause) {
        const BlockEvent *event = &events[at];
        TaskPath *path = &paths[event->task];
        double length_s = event->end_s - (event->cause == NO_ID ? 0 : events[event->cause].end_s);
        *(event->step == STEP_COMPUTE ? &path->computing_s
          : event->step == STEP_WAIT  ? &path->waiting_s
                                      : &path->sending_s) += length_s;
        path->crowded_s += event->step == STEP_COMPUTE && event->is_crowded ? length_s : 0;
    }
}

/* `paths` may be NULL. */
static bool simulate_once(const Plan *plan, double block_records, double blocks_per_copy,
                          Simulation *simulation, TaskPath *paths, Error *error) {
    Simulator sim = {.plan = plan,
                     .block_records = block_records,
                     .blocks_per_copy = blocks_per_copy,
                     .woken = EMPTY_QUEUE,
                     .touched = EMPTY_QUEUE,
                     .spare_blocks = EMPTY_QUEUE,
                     .is_bounded = plan->has_bounded_buffers,
                     .keeps_history = paths != NULL,
                     .last_event = NO_ID,
                     .tasks_left = plan->tasks.count,
                     .deadlocked = NO_ID};
    bool simulated = set_up_tasks(&sim, error) && set_up_servers(&sim, error);
    if (simulated) {
        simulator_run(&sim);
        simulated = !sim.arena.exhausted || error_no_memory(error);
        *simulation = summarize(&sim);
    }
    if (simulated && paths)
        trace_back(&sim, paths);
    arena_free(&sim.arena);
    return simulated;
}

/* For each copy. A workflow holds many flows, with about two waits for each. */
static double affordable_blocks(const Plan *plan) {
    double readers = 0, waits = 0;
    for (size_t i = 0; i < plan->channels.count; i++) {
        readers += plan->tasks.items[plan->channels.items[i].to].copies;
        waits += plan->channels.items[i].kind == CHANNEL_WAIT;
    }
    for (size_t i = 0; i < plan->tasks.count; i++)
        readers += plan->tasks.items[i].is_source ? plan->tasks.items[i].copies : 0;
    double budget = BLOCK_BUDGET * CLAMP(waits / 16, 1, MAX_BUDGETS);
    return CLAMP(2 * floor(budget / readers / 2), FEWEST_BLOCKS_PER_COPY, MAX_BLOCKS_PER_COPY);
}

typedef struct {
    const Plan *plan;
    double blocks_per_copy;
    Simulation simulation;
    bool is_done;
    Error error;
} Trial;

static void make_trial(void *context) {
    Trial *trial = context;
    trial->is_done = simulate_once(trial->plan, 0, trial->blocks_per_copy, &trial->simulation, NULL,
                                   &trial->error);
}

/* Blocks make a pipeline slower to fill than single records do, by a time in proportion to their
 * size. Two block sizes give that time, and so the result for blocks of one record. */
static bool simulate_records(const Plan *plan, Simulation *simulation, Error *error) {
    double blocks = affordable_blocks(plan), max_records_per_copy = 0;
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const PlanTask *task = &plan->tasks.items[i];
        max_records_per_copy = fmax(max_records_per_copy, task->records / task->copies);
    }
    if (max_records_per_copy <= blocks)
        return simulate_once(plan, 0, blocks, simulation, NULL, error);
    Trial fine = {plan, .blocks_per_copy = blocks}, coarse = {plan, .blocks_per_copy = blocks / 2};
    run_both((Work){make_trial, &fine}, (Work){make_trial, &coarse},
             plan->has_two_threads && blocks * (double)plan->tasks.count >= MIN_BLOCKS_FOR_THREAD);
    if (!fine.is_done || !coarse.is_done) {
        *error = fine.is_done ? coarse.error : fine.error;
        return false;
    }
    *simulation = fine.simulation;
    double filling_s = fmax(coarse.simulation.time_s - simulation->time_s, 0);
    simulation->time_s = fmax(simulation->time_s - filling_s * (1 - blocks / max_records_per_copy),
                              simulation->floor_s);
    return true;
}

bool simulate_path(const Plan *plan, TaskPath *paths, Error *error) {
    return simulate_once(plan, 0, affordable_blocks(plan), &(Simulation){0}, paths, error);
}

bool simulate(const Plan *plan, double block_records, Simulation *simulation, Error *error) {
    return block_records > 0 ? simulate_once(plan, block_records, 0, simulation, NULL, error)
                             : simulate_records(plan, simulation, error);
}
