/* The state of one replay, which simulation.c moves through time and scheduler.c acts on. */
#pragma once

#include "analysis/replay/executor_pool.h"
#include "analysis/replay/replay.h"

typedef struct {
    uint32_t awaited, holders;
    uint32_t opened_by, last_stage; /* the nodes that it started, and as a job ended, after */
    int64_t start_ns, work_done_ns;
    /* Stages only. */
    uint32_t next_task, last_task, due_repeats, queued_tasks;
    int64_t first_launch_ns, last_launch_ns;
    bool has_launched, is_queued, is_held, has_ended;
} NodeState;

typedef struct {
    Heap stages; /* that have a task to launch, by rank */
    uint32_t running;
} Pool;

/* The room that a profile has in a scenario. */
typedef struct {
    uint32_t cores, slots;
} Room;

typedef struct {
    Room room;
    uint32_t running;
    uint64_t busy_cores; /* on its own executors, with the tasks of any profile */
} ProfileState;

typedef struct {
    Arena arena;
    const Replay *replay;
    ReplayScenario scenario;
    NodeState *nodes;
    uint32_t first_stage, first_gate, last_job;
    ProfileState *profiles;
    Pool *pools;
    Tournament neediest; /* of the pools that have a task to launch, by their running tasks */
    uint32_t *next_due;  /* by task: links a stage's due repeats; 0 until it has been due */
    Heap events;
    Tournament finishes; /* by slot, on the progress clock */
    uint32_t *slot_tasks, *slot_executors;
    uint32_t *slots; /* from index `running` on, the free ones */
    uint32_t slot_count, running, queued_tasks;
    ExecutorPool *executors; /* NULL unless allocation is replayed */
    int64_t now_ns, progress_ns, end_ns;
    double demand, hosts;
} ReplayState;

static inline bool has_waiting_pool(const ReplayState *sim) {
    return tournament_winner(&sim->neediest).key != TOURNAMENT_OUT;
}

/* Leaves it at the first job's submission. The caller checks its arena, and frees that. */
void replay_state_start(const Replay *replay, ReplayScenario scenario, ReplayState *sim);
/* One of the things that the node awaits has ended. */
void scheduler_open_gate(ReplayState *sim, uint32_t node, uint32_t by);
/* Takes an id from ReplayState.events. */
void scheduler_handle_event(ReplayState *sim, uint32_t event);
void scheduler_fill_slots(ReplayState *sim);
void scheduler_finish_task(ReplayState *sim, uint32_t slot);
