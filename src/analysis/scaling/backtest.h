/* What a job would have used, and how far behind it would have been, if weir had sized it.
 *
 * A controller of its own decides on the recorded windows, but sees the backlog that its own sizes
 * would have left. That backlog is a fluid queue: the recorded load flows in, the capacity at those
 * sizes flows out, and each step stops the outflow for the time of a restart.
 */
#pragma once

#include "analysis/scaling/controller.h"
#include "model/entry.h"

/* Set the controller's rules, and zero the rest. */
typedef struct {
    Controller controller;
    BackTest result;
    double end_s;     /* of the last window */
    double backlog;   /* of all sources */
    double stopped_s; /* of a restart that is still to pass */
    IdArray seen;     /* the parallelism that the job last had */
    Arena arena;
} BackTester;

/* Each returns false if memory runs out. */
bool backtest_add_snapshot(BackTester *tester, const Snapshot *snapshot);
bool backtest_add_window(BackTester *tester, const Window *window);
void backtest_free(BackTester *tester);
