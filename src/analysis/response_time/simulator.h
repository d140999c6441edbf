/* The block simulator: list scheduling of a flow's blocks of records onto cores.
 *
 * Each copy of a task holds one block at a time. Blocks take cores first come, first served, and
 * run alpha(n) times their cost, where n counts the blocks that are running or queued on that
 * machine. A block then waits, which needs no core, and is then sent, which needs its link.
 */
#pragma once

#include "analysis/response_time/plan.h"

typedef struct {
    double time_s;
    double floor_s;          /* the busiest copy, machine or link: no schedule is quicker */
    double alpha;            /* the mean over all computing */
    double concurrent_tasks; /* likewise */
    double blocks;
    uint32_t deadlocked; /* an operator that full buffers stopped for good, or NO_ID */
} Simulation;

/* One task in a simulation. All but its start and end are times on the critical path. */
typedef struct {
    double start_s, end_s;
    double computing_s, waiting_s, sending_s;
    double crowded_s; /* the part of its computing for which others lacked a core */
} TaskPath;

/* Follows the last block back through whatever let each one start: its input, room in its output,
 * or a core. `paths` is zeroed and has one for each task. Times count from the plan's start, and
 * include the blocks' filling of the pipelines. */
bool simulate_path(const Plan *plan, TaskPath *paths, Error *error);

/* With `block_records` 0, it gives the time when records flow one by one. After a deadlock it goes
 * on as if buffers had no bound. */
bool simulate(const Plan *plan, double block_records, Simulation *simulation, Error *error);
