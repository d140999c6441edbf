#include "engines/heron/heron.h"

static void advise(Arena *arena, const Run *run, Finding *finding) {
    (void)arena, (void)run;
    finding->remedy.advice =
        finding->cause == CAUSE_STUCK_CALL
            ? "Take a jstack of the instance from Heron's UI: it may be stuck in a call."
            : "Look at its container's host and garbage collector, or for keys whose tuples cost "
              "more.";
}

const Vocabulary heron_vocabulary = {
    .engine = "Heron",
    .worker = "container",
    .advise = advise,
    .stream = {.busy_time_needs = "a bolt",
               .hides_back_pressure = true,
               .coarseness = COMPONENTS_COARSENESS},
};

const Engine heron_engine = {
    .name = "Heron",
    .formats = (const Format *const[]){&heron_format, NULL},
    .vocabulary = &heron_vocabulary,
    .collector = &heron_collector,
    .actuator = &heron_actuator,
    .adopt_settings = components_adopt_settings,
    .deploy = heron_deploy,
};
