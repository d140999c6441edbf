#include "engines/engine.h"
#include "engines/timely/collector.h"
#include "engines/timely/counters.h"
#include "engines/timely/vocabulary.h"

/* The job runs on while its state moves, so a step builds up no backlog. */
static Adoption adopt_settings(Arena *arena, const JobSettings *settings, const Topology *topology,
                               bool is_autoscaling, ScalingOptions *options) {
    (void)arena, (void)settings, (void)topology, (void)is_autoscaling;
    options->restart = (OptionalTime){true, time_or(options->restart, 0)};
    return (Adoption){0};
}

static Deployment deploy(Arena *arena, const Samples *samples, const Sizing *sizing,
                         uint32_t worker_slots) {
    (void)arena, (void)samples, (void)sizing, (void)worker_slots;
    return (Deployment){.refusal = "--patch is for a Flink job; weir autoscale --apply sets a "
                                   "Timely job's active workers",
                        .json = "\"overrides\":null,\"task_managers\":null,\"patch\":null"};
}

const Engine timely_engine = {
    .name = "Timely",
    .complete_trace = trace_count_records,
    .vocabulary = &timely_vocabulary,
    .collector = &timely_collector,
    .actuator = &timely_actuator,
    .adopt_settings = adopt_settings,
    .deploy = deploy,
};
