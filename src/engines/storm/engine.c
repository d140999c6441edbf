#include "engines/storm/storm.h"

#include "model/samples.h"

/* The collector counts a tuple that is acked after `execute` has returned as a callback. */
static bool shows_async_calls(const Vertex *vertex, const Rates *rates) {
    (void)vertex;
    return rates->callbacks_per_s > 0;
}

static void advise(Arena *arena, const Run *run, Finding *finding) {
    (void)arena, (void)run;
    finding->remedy.advice =
        finding->cause == CAUSE_STUCK_CALL
            ? "Take a jstack of its worker from Storm's UI: it may be stuck in a call."
            : "Look at its worker's host and garbage collector, or for keys whose tuples cost "
              "more.";
}

const Vocabulary storm_vocabulary = {
    .engine = "Storm",
    .worker = "worker",
    .advise = advise,
    .stream = {.busy_time_needs = "a bolt",
               .hides_back_pressure = true,
               .shuffles_by_load = true,
               .coarseness = COMPONENTS_COARSENESS,
               .source_advice = "Raise topology.max.spout.pending if it is set, or else run more "
                                "executors of the spout.",
               .task_name = "tasks",
               .raise_maximum = "submit the topology again with a higher setNumTasks",
               .shows_async_calls = shows_async_calls},
};

const Engine storm_engine = {
    .name = "Storm",
    .formats = (const Format *const[]){&(const Format){.name = "storm"}, NULL},
    .vocabulary = &storm_vocabulary,
    .collector = &storm_collector,
    .actuator = &storm_actuator,
    .adopt_settings = components_adopt_settings,
    .deploy = storm_deploy,
};
