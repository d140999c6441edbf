/* What happens to blocks: each is taken, computed, waited for, sent, and then emitted. */
#include "analysis/response_time/simulator_state.h"

/* Doubles that are not negative sort as their bits do. */
typedef union {
    double seconds;
    int64_t key;
} EventTime;

static void schedule(Simulator *sim, uint32_t block, double at_s, bool is_crowded) {
    Block *scheduled = &sim->blocks[block];
    scheduled->event = (uint32_t)sim->history.count;
    if (sim->keeps_history)
        ARRAY_PUSH(&sim->arena, sim->history,
                   (BlockEvent){at_s, sim->inputs[scheduled->input].to, sim->last_event,
                                scheduled->step, is_crowded});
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

static bool is_full(const Simulator *sim, const TaskInput *input) {
    return sim->is_bounded && input->available - input->taken >= input->capacity;
}

static Queue *ready_queue(Simulator *sim, const TaskInput *input) {
    TaskState *task = &sim->tasks[input->to];
    return input->is_read_first ? &task->ready_first : &task->ready_main;
}

void simulator_offer(Simulator *sim, uint32_t id, uint32_t available) {
    TaskInput *input = &sim->inputs[id];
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
    TaskState *task = &sim->tasks[id];
    bool has_ended = task->blocks_left == 0;
    task->next_output = INFINITY;
    for (uint32_t c = planned->first_channel; c < planned->end_channel; c++) {
        const TaskInput *output = &sim->inputs[c];
        if (output->blocks) {
            double blocks =
                has_ended ? output->blocks : task->progress * output->blocks + SLACK_BLOCKS;
            simulator_offer(sim, c, (uint32_t)MIN(blocks, output->blocks));
            double next = (output->available + 1 - SLACK_BLOCKS) / output->blocks;
            task->next_output = MIN(task->next_output, next);
        } else if (has_ended) {
            sim->tasks[output->to].awaited--;
            wake(sim, output->to);
        }
    }
}

static void finish_block(Simulator *sim, uint32_t id) {
    const TaskInput *input = &sim->inputs[sim->blocks[id].input];
    TaskState *task = &sim->tasks[input->to];
    enqueue(&sim->spare_blocks, sim->next_block, id);
    task->idle_copies++;
    task->blocks_left--;
    task->end_s = sim->now_s;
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
    const TaskInput *input = &sim->inputs[block->input];
    const PlanTask *task = task_of_block(sim, block);
    const double step_s[] = {task->cpu_s, task->wait_s, task->send_s};
    while (block->step < STEP_DONE && step_s[block->step] == 0)
        block->step++;
    if (block->step == STEP_DONE) {
        finish_block(sim, id);
    } else if (block->step == STEP_WAIT) {
        /* A thread that wakes up gets a core at once; it does not queue behind whole blocks. */
        double wait_s = task->wait_s * input->share;
        sim->tasks[input->to].busy_s += wait_s;
        schedule(sim, id, MAX(sim->now_s, block->due_s + wait_s), false);
    } else {
        uint32_t server = server_of(sim, block);
        enqueue(&sim->servers[server].queue, sim->next_block, id);
        sim->servers[server].present++;
        touch(sim, server);
    }
}

static void end_step(Simulator *sim, uint32_t id) {
    Block *block = &sim->blocks[id];
    sim->last_event = block->event;
    if (block->step != STEP_WAIT) {
        uint32_t server = server_of(sim, block);
        sim->servers[server].free++;
        sim->servers[server].present--;
        touch(sim, server);
    }
    block->step++;
    begin_step(sim, id);
}

static void take_blocks(Simulator *sim, TaskState *task) {
    while (task->idle_copies && !task->awaited && !task->full_outputs) {
        Queue *ready = task->first_blocks_left ? &task->ready_first : &task->ready_main;
        uint32_t id = dequeue(ready, sim->next_input);
        if (id == NO_ID)
            return;
        TaskInput *input = &sim->inputs[id];
        bool was_full = is_full(sim, input);
        if (++input->taken < input->available)
            enqueue(ready, sim->next_input, id);
        if (was_full && !is_full(sim, input) && --sim->tasks[input->from].full_outputs == 0)
            wake(sim, input->from);
        task->idle_copies--;
        task->start_s = task->has_started ? task->start_s : sim->now_s;
        task->has_started = true;
        uint32_t block = dequeue(&sim->spare_blocks, sim->next_block);
        sim->blocks[block] = (Block){id, STEP_COMPUTE, sim->now_s, NO_ID};
        begin_step(sim, block);
    }
}

static void serve(Simulator *sim, Server *server) {
    for (; server->free && server->queue.head != NO_ID; server->free--) {
        uint32_t id = dequeue(&server->queue, sim->next_block);
        Block *block = &sim->blocks[id];
        const TaskInput *input = &sim->inputs[block->input];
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
        schedule(sim, id, sim->now_s + duration_s, server->present > server->size);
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
        if (sim->tasks[id].full_outputs && sim->deadlocked == NO_ID)
            sim->deadlocked = sim->plan->tasks.items[id].op;
        sim->tasks[id].full_outputs = 0;
        wake(sim, id);
    }
}

void simulator_run(Simulator *sim) {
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
