/* The state of one simulation, which simulator.c sets up and simulator_events.c moves through time.
 */
#pragma once

#include "analysis/response_time/plan.h"
#include "base/heap.h"

/* Lets a whole number of blocks survive the rounding in a sum of fractions. */
#define SLACK_BLOCKS 1e-6

/* First in, first out, through the items' `next`. */
typedef struct {
    uint32_t head, tail;
} Queue;

#define EMPTY_QUEUE ((Queue){NO_ID, NO_ID})

/* A channel, or what a source reads. */
typedef struct {
    uint32_t from, to;
    uint32_t blocks, available, taken;
    uint32_t capacity;
    bool is_read_first;
    double share;  /* of its receiver's work, for each block */
    double output; /* of its receiver's output, for each block */
} TaskInput;

typedef struct {
    Queue ready_first, ready_main; /* inputs that have a block to take */
    uint32_t idle_copies;
    uint32_t blocks_left, first_blocks_left;
    uint32_t awaited, full_outputs;
    bool is_woken;
    double main_records;
    double progress, next_output; /* fractions of its output */
    double busy_s;
    bool has_started;
    double start_s, end_s;
} TaskState;

typedef enum {
    STEP_COMPUTE,
    STEP_WAIT,
    STEP_SEND,
    STEP_DONE
} BlockStep;

typedef struct {
    uint32_t input;
    BlockStep step;
    double due_s;   /* when its step would end, had it never queued */
    uint32_t event; /* its step's, if the history is kept */
} Block;

/* One step of one block. */
typedef struct {
    double end_s;
    uint32_t task;
    uint32_t cause; /* the event at whose end it started, or NO_ID */
    BlockStep step;
    bool is_crowded; /* others queued for its server */
} BlockEvent;

/* The cores of a machine, or a link. */
typedef struct {
    Queue queue;
    uint32_t size, free, present;
    bool is_touched;
    double busy_s;
} Server;

typedef struct {
    const Plan *plan;
    Arena arena;
    double block_records, blocks_per_copy; /* one of them is 0 */
    TaskInput *inputs;                     /* by channel, then by task for the sources */
    TaskState *tasks;
    Block *blocks;
    Server *servers; /* the pools, then the links */
    uint32_t *next_input, *next_task, *next_block, *next_server;
    Queue woken, touched, spare_blocks;
    Heap events;
    bool is_bounded, keeps_history;
    ARRAY(BlockEvent) history;
    uint32_t last_event; /* that has ended, or NO_ID */
    size_t tasks_left;
    double now_s, cpu_s, contended_cpu_s, task_weighted_cpu_s;
    double block_count;
    uint32_t deadlocked; /* see Simulation */
} Simulator;

static inline void enqueue(Queue *queue, uint32_t *next, uint32_t item) {
    next[item] = NO_ID;
    *(queue->head == NO_ID ? &queue->head : &next[queue->tail]) = item;
    queue->tail = item;
}

static inline uint32_t dequeue(Queue *queue, const uint32_t *next) {
    uint32_t item = queue->head;
    if (item != NO_ID)
        queue->head = next[item];
    return item;
}

/* The input with that id now has so many blocks in all. */
void simulator_offer(Simulator *sim, uint32_t id, uint32_t available);
/* Until every task has ended, or the arena is exhausted. */
void simulator_run(Simulator *sim);
