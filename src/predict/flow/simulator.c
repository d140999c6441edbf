#include "predict/flow/simulator.h"

#include "base/heap.h"

enum {
    BLOCK_BUDGET = 40000, /* for the whole flow, when weir chooses the blocks */
    FEWEST_BLOCKS_PER_COPY = 4,
    MOST_BLOCKS_PER_COPY = 2048,
    MOST_BLOCKS = 20000000
};

/* Lets a whole number of blocks survive the rounding in a sum of fractions. */
static const double slack_blocks = 1e-6;

/* First in, first out, through the items' `next`. */
typedef struct {
    uint32_t head, tail;
} Queue;

static const Queue empty_queue = {NO_ID, NO_ID};

/* A channel, or what a source reads. */
typedef struct {
    uint32_t from, to;
    uint32_t blocks, available, taken;
    uint32_t capacity;
    bool is_read_first;
    double share;  /* of its receiver's work, for each block */
    double output; /* of its receiver's output, for each block */
} Input;

typedef struct {
    Queue ready_first, ready_main; /* inputs that have a block to take */
    uint32_t idle_copies;
    uint32_t blocks_left, first_blocks_left;
    uint32_t awaited, full_outputs;
    bool is_woken;
    double main_records;
    double progress, next_output; /* fractions of its output */
    double busy_s;
} Task;

typedef enum {
    STEP_COMPUTE,
    STEP_WAIT,
    STEP_SEND,
    STEP_DONE
} Step;

typedef struct {
    uint32_t input;
    Step step;
    double due_s; /* when its step would end, had it never queued */
} Block;

/* The cores of a machine, or a link. */
typedef struct {
    Queue queue;
    uint32_t free, present;
    bool is_touched;
    double busy_s;
} Server;

typedef struct {
    const Plan *plan;
    Arena arena;
    double block_records, blocks_per_copy; /* one of them is 0 */
    Input *inputs;                         /* by channel, then by task for the sources */
    Task *tasks;
    Block *blocks;
    Server *servers; /* the pools, then the links */
    uint32_t *next_input, *next_task, *next_block, *next_server;
    Queue woken, touched, spare_blocks;
    Heap events;
    bool is_bounded;
    size_t tasks_left;
    double now_s, cpu_s, contended_cpu_s, task_weighted_cpu_s;
    Simulation result;
} Simulator;

static void enqueue(Queue *queue, uint32_t *next, uint32_t item) {
    next[item] = NO_ID;
    *(queue->head == NO_ID ? &queue->head : &next[queue->tail]) = item;
    queue->tail = item;
}

static uint32_t dequeue(Queue *queue, const uint32_t *next) {
    uint32_t item = queue->head;
    if (item != NO_ID)
        queue->head = next[item];
    return item;
}

/* Doubles that are not negative sort as their bits do. */
typedef union {
    double seconds;
    int64_t key;
} EventTime;

static void schedule(Simulator *sim, uint32_t block, double at_s) {
    heap_push(&sim->arena, &sim->events, (EventTime){.seconds = at_s}.key, block);
}

static void wake(Simulator *sim, uint32_t task) {
    if (!sim->tasks[task].is_woken)
        enqueue(&sim->woken, sim->next_task, task);
    sim->tasks[task].is_woken = true;
}

static void touch(Simulator *sim, uint32_t server) {
    if (!sim->servers[server].is_touched)
        enqueue(&sim->touched, sim->next_server, server);
    sim->servers[server].is_touched = true;
}

static const PlanTask *task_of_block(const Simulator *sim, const Block *block) {
    return &sim->plan->tasks.items[sim->inputs[block->input].to];
}

static uint32_t server_of(const Simulator *sim, const Block *block) {
    const PlanTask *task = task_of_block(sim, block);
    return block->step == STEP_COMPUTE ? task->pool : (uint32_t)sim->plan->pools.count + task->link;
}

static bool is_full(const Simulator *sim, const Input *input) {
    return sim->is_bounded && input->available - input->taken >= input->capacity;
}

static Queue *ready_queue(Simulator *sim, const Input *input) {
    Task *task = &sim->tasks[input->to];
    return input->is_read_first ? &task->ready_first : &task->ready_main;
}

static void offer(Simulator *sim, uint32_t id, uint32_t available) {
    Input *input = &sim->inputs[id];
    if (available <= input->available)
        return;
    bool was_full = is_full(sim, input);
    if (input->available == input->taken)
        enqueue(ready_queue(sim, input), sim->next_input, id);
    input->available = available;
    if (!was_full && is_full(sim, input))
        sim->tasks[input->from].full_outputs++;
    wake(sim, input->to);
}

static void emit(Simulator *sim, uint32_t id) {
    const PlanTask *planned = &sim->plan->tasks.items[id];
    Task *task = &sim->tasks[id];
    bool has_ended = task->blocks_left == 0;
    task->next_output = INFINITY;
    for (uint32_t c = planned->first_channel; c < planned->end_channel; c++) {
        const Input *output = &sim->inputs[c];
        if (output->blocks) {
            double blocks =
                has_ended ? output->blocks : task->progress * output->blocks + slack_blocks;
            offer(sim, c, (uint32_t)MIN(blocks, output->blocks));
            double next = (output->available + 1 - slack_blocks) / output->blocks;
            task->next_output = MIN(task->next_output, next);
        } else if (has_ended) {
            sim->tasks[output->to].awaited--;
            wake(sim, output->to);
        }
    }
}

static void finish_block(Simulator *sim, uint32_t id) {
    const Input *input = &sim->inputs[sim->blocks[id].input];
    Task *task = &sim->tasks[input->to];
    enqueue(&sim->spare_blocks, sim->next_block, id);
    task->idle_copies++;
    task->blocks_left--;
    task->first_blocks_left -= input->is_read_first;
    task->progress += input->output;
    sim->tasks_left -= task->blocks_left == 0;
    bool streams = !sim->plan->tasks.items[input->to].blocking;
    if (task->blocks_left == 0 || (streams && task->progress >= task->next_output))
        emit(sim, input->to);
    wake(sim, input->to);
}

/* Starts the block's step, or the first one after it that takes any time. */
static void begin_step(Simulator *sim, uint32_t id) {
    Block *block = &sim->blocks[id];
    const Input *input = &sim->inputs[block->input];
    const PlanTask *task = task_of_block(sim, block);
    const double step_s[] = {task->cpu_s, task->wait_s, task->send_s};
    while (block->step != STEP_DONE && step_s[block->step] == 0)
        block->step++;
    if (block->step == STEP_DONE) {
        finish_block(sim, id);
    } else if (block->step == STEP_WAIT) {
        /* A thread that wakes up gets a core at once; it does not queue behind whole blocks. */
        double wait_s = task->wait_s * input->share;
        sim->tasks[input->to].busy_s += wait_s;
        schedule(sim, id, MAX(sim->now_s, block->due_s + wait_s));
    } else {
        uint32_t server = server_of(sim, block);
        enqueue(&sim->servers[server].queue, sim->next_block, id);
        sim->servers[server].present++;
        touch(sim, server);
    }
}

static void end_step(Simulator *sim, uint32_t id) {
    Block *block = &sim->blocks[id];
    if (block->step != STEP_WAIT) {
        uint32_t server = server_of(sim, block);
        sim->servers[server].free++;
        sim->servers[server].present--;
        touch(sim, server);
    }
    block->step++;
    begin_step(sim, id);
}

static void take_blocks(Simulator *sim, Task *task) {
    while (task->idle_copies && !task->awaited && !task->full_outputs) {
        Queue *ready = task->first_blocks_left ? &task->ready_first : &task->ready_main;
        uint32_t id = dequeue(ready, sim->next_input);
        if (id == NO_ID)
            return;
        Input *input = &sim->inputs[id];
        bool was_full = is_full(sim, input);
        if (++input->taken < input->available)
            enqueue(ready, sim->next_input, id);
        if (was_full && !is_full(sim, input) && --sim->tasks[input->from].full_outputs == 0)
            wake(sim, input->from);
        task->idle_copies--;
        uint32_t block = dequeue(&sim->spare_blocks, sim->next_block);
        sim->blocks[block] = (Block){id, STEP_COMPUTE, sim->now_s};
        begin_step(sim, block);
    }
}

static void serve(Simulator *sim, Server *server) {
    for (; server->free && server->queue.head != NO_ID; server->free--) {
        uint32_t id = dequeue(&server->queue, sim->next_block);
        Block *block = &sim->blocks[id];
        const Input *input = &sim->inputs[block->input];
        const PlanTask *task = task_of_block(sim, block);
        double duration_s = task->send_s * input->share;
        if (block->step == STEP_COMPUTE) {
            double cpu_s = task->cpu_s * input->share;
            duration_s = cpu_s * pool_alpha(&sim->plan->pools.items[task->pool], server->present);
            sim->cpu_s += cpu_s;
            sim->contended_cpu_s += duration_s;
            sim->task_weighted_cpu_s += cpu_s * server->present;
        }
        block->due_s += duration_s;
        server->busy_s += duration_s;
        sim->tasks[input->to].busy_s += duration_s;
        schedule(sim, id, sim->now_s + duration_s);
    }
}

/* All that is ready at one moment queues before any of it is served, so that alpha counts it. */
static void start_what_is_ready(Simulator *sim) {
    for (uint32_t id; (id = dequeue(&sim->woken, sim->next_task)) != NO_ID;) {
        sim->tasks[id].is_woken = false;
        take_blocks(sim, &sim->tasks[id]);
    }
    for (uint32_t id; (id = dequeue(&sim->touched, sim->next_server)) != NO_ID;) {
        sim->servers[id].is_touched = false;
        serve(sim, &sim->servers[id]);
    }
}

static void lift_buffer_bounds(Simulator *sim) {
    sim->is_bounded = false;
    for (uint32_t id = 0; id < sim->plan->tasks.count; id++) {
        if (sim->tasks[id].full_outputs && sim->result.deadlocked == NO_ID)
            sim->result.deadlocked = sim->plan->tasks.items[id].op;
        sim->tasks[id].full_outputs = 0;
        wake(sim, id);
    }
}

static void run_events(Simulator *sim) {
    while (!sim->arena.exhausted) {
        start_what_is_ready(sim);
        if (sim->events.count) {
            int64_t key = sim->events.items[0].key;
            sim->now_s = (EventTime){.key = key}.seconds;
            while (sim->events.count && sim->events.items[0].key == key)
                end_step(sim, heap_pop(&sim->events).id);
        } else if (sim->tasks_left && sim->is_bounded) {
            lift_buffer_bounds(sim);
        } else {
            return;
        }
    }
}

/* Sets up an input but for its shares, which hold its records until weigh_inputs. */
static void add_input(Simulator *sim, uint32_t id, uint32_t from, PlanChannel channel) {
    const PlanTask *receiver = &sim->plan->tasks.items[channel.to];
    Task *task = &sim->tasks[channel.to];
    Input *input = &sim->inputs[id];
    *input = (Input){.from = from, .to = channel.to, .capacity = UINT32_MAX};
    if (channel.kind == CHANNEL_WAIT) {
        task->awaited++;
        return;
    }
    double wanted = sim->block_records > 0
                        ? channel.records / sim->block_records
                        : fmin(sim->blocks_per_copy * receiver->copies, channel.records);
    input->blocks = (uint32_t)fmin(fmax(ceil(wanted - slack_blocks), 1), MOST_BLOCKS + 1);
    input->is_read_first = channel.kind == CHANNEL_READ_FIRST;
    input->share = channel.records / input->blocks;
    if (from != NO_ID && !sim->plan->tasks.items[from].blocking && input->share > 0) {
        /* Two blocks a copy always fit, or large blocks would stall what single records do not. */
        double buffers = MAX(receiver->copies, sim->plan->tasks.items[from].copies);
        double fitting = ceil(sim->plan->buffer_records * buffers / input->share);
        input->capacity = (uint32_t)fmin(fmax(fitting, 2.0 * receiver->copies), UINT32_MAX);
    }
    task->blocks_left += input->blocks;
    task->first_blocks_left += input->is_read_first ? input->blocks : 0;
    task->main_records += input->is_read_first ? 0 : channel.records;
    sim->result.blocks += input->blocks;
}

static void weigh_inputs(Simulator *sim, size_t count) {
    for (Input *input = sim->inputs; input < sim->inputs + count; input++) {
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
    sim->inputs = ARENA_NEW(&sim->arena, Input, input_count);
    sim->next_input = ARENA_NEW(&sim->arena, uint32_t, input_count);
    sim->tasks = ARENA_NEW(&sim->arena, Task, plan->tasks.count);
    sim->next_task = ARENA_NEW(&sim->arena, uint32_t, plan->tasks.count);
    if (!sim->inputs || !sim->next_input || !sim->tasks || !sim->next_task)
        return error_no_memory(error);
    for (uint32_t id = 0; id < plan->tasks.count; id++) {
        const PlanTask *task = &plan->tasks.items[id];
        uint32_t own_input = (uint32_t)plan->channels.count + id;
        sim->tasks[id].ready_first = sim->tasks[id].ready_main = empty_queue;
        if (task->is_source) {
            add_input(sim, own_input, NO_ID, (PlanChannel){id, CHANNEL_STREAM, task->records});
            offer(sim, own_input, sim->inputs[own_input].blocks);
        }
        sim->tasks[id].idle_copies = MIN(task->copies, sim->tasks[id].blocks_left);
        for (uint32_t c = task->first_channel; c < task->end_channel; c++)
            add_input(sim, c, id, plan->channels.items[c]);
    }
    weigh_inputs(sim, input_count);
    return sim->result.blocks <= MOST_BLOCKS ||
           error_set(error, "simulating it takes more blocks than the limit of %d; %s", MOST_BLOCKS,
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
    for (size_t id = 0; id < server_count; id++)
        sim->servers[id] = (Server){
            .queue = empty_queue, .free = id < plan->pools.count ? plan->pools.items[id].cores : 1};
    return true;
}

static Simulation summarize(const Simulator *sim) {
    const Plan *plan = sim->plan;
    Simulation result = sim->result;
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

static bool simulate_once(const Plan *plan, double block_records, double blocks_per_copy,
                          Simulation *simulation, Error *error) {
    Simulator sim = {.plan = plan,
                     .block_records = block_records,
                     .blocks_per_copy = blocks_per_copy,
                     .woken = empty_queue,
                     .touched = empty_queue,
                     .spare_blocks = empty_queue,
                     .is_bounded = plan->buffer_records > 0,
                     .tasks_left = plan->tasks.count,
                     .result.deadlocked = NO_ID};
    bool simulated = set_up_tasks(&sim, error) && set_up_servers(&sim, error);
    if (simulated) {
        run_events(&sim);
        simulated = !sim.arena.exhausted || error_no_memory(error);
        *simulation = summarize(&sim);
    }
    arena_free(&sim.arena);
    return simulated;
}

/* Blocks make a pipeline slower to fill than single records do, by a time in proportion to their
 * size. Two block sizes give that time, and so the result for blocks of one record. */
static bool simulate_records(const Plan *plan, Simulation *simulation, Error *error) {
    double readers = 0, most_records_per_copy = 0;
    for (size_t i = 0; i < plan->channels.count; i++)
        readers += plan->tasks.items[plan->channels.items[i].to].copies;
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const PlanTask *task = &plan->tasks.items[i];
        readers += task->is_source ? task->copies : 0;
        most_records_per_copy = fmax(most_records_per_copy, task->records / task->copies);
    }
    double blocks =
        CLAMP(2 * floor(BLOCK_BUDGET / readers / 2), FEWEST_BLOCKS_PER_COPY, MOST_BLOCKS_PER_COPY);
    if (!simulate_once(plan, 0, blocks, simulation, error))
        return false;
    if (most_records_per_copy <= blocks)
        return true;
    Simulation coarse;
    if (!simulate_once(plan, 0, blocks / 2, &coarse, error))
        return false;
    double filling_s = fmax(coarse.time_s - simulation->time_s, 0);
    simulation->time_s = fmax(simulation->time_s - filling_s * (1 - blocks / most_records_per_copy),
                              simulation->floor_s);
    return true;
}

bool simulate(const Plan *plan, double block_records, Simulation *simulation, Error *error) {
    return block_records > 0 ? simulate_once(plan, block_records, 0, simulation, error)
                             : simulate_records(plan, simulation, error);
}
