#include "engines/timely/vocabulary.h"

static void advise(Arena *arena, const Run *run, Finding *finding) {
    (void)arena;
    (void)run;
    if (finding->cause == CAUSE_SLOW_INSTANCE)
        finding->remedy.advice = "Look at that worker's host, or at work that only it does, such "
                                 "as reading the input. A trace names the operator.";
}

const Vocabulary timely_vocabulary = {
    .engine = "Timely",
    .worker = "worker",
    .advise = advise,
    .stream.busy_time_needs = "a program that leaves the \"timely\" log to the adapter",
};
