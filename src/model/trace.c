#include "model/trace.h"

#include "base/limits.h"

static const char *const type_names[ACTIVITY_TYPE_COUNT] = {
    [ACTIVITY_PROCESSING] = "processing",
    [ACTIVITY_SERIALIZATION] = "serialization",
    [ACTIVITY_DESERIALIZATION] = "deserialization",
    [ACTIVITY_BUFFER] = "buffer",
    [ACTIVITY_SCHEDULING] = "scheduling",
    [ACTIVITY_BARRIER] = "barrier",
    [ACTIVITY_IO] = "io",
    [ACTIVITY_GC] = "gc",
    [ACTIVITY_WAITING] = "waiting",
    [ACTIVITY_UNKNOWN] = "unknown",
    [ACTIVITY_DATA] = "data",
    [ACTIVITY_CONTROL] = "control",
};

const char *activity_type_name(ActivityType type) {
    return type_names[type];
}

ActivityType activity_type_named(Slice name) {
    ActivityType type = 0;
    while (type < ACTIVITY_TYPE_COUNT && !slice_is(name, type_names[type]))
        type++;
    return type;
}

static uint32_t intern_within(Arena *arena, Names *names, Slice name, uint32_t limit,
                              const char *what, Error *error) {
    uint32_t id = names_intern(arena, names, name);
    if (id < limit)
        return id;
    if (id == NO_ID)
        error_no_memory(error);
    else
        error_set(error, "more %s than the limit of %u", what, limit);
    return NO_ID;
}

uint32_t trace_add_lane(Arena *arena, Trace *trace, Slice worker_name, Error *error) {
    uint32_t worker =
        intern_within(arena, &trace->workers, worker_name, LIMIT_WORKERS, "workers", error);
    if (worker == NO_ID ||
        !(ARRAY_PUSH(arena, trace->lane_workers, worker) || error_no_memory(error)))
        return NO_ID;
    return (uint32_t)trace->lane_workers.count - 1;
}

uint32_t trace_operator(Arena *arena, Trace *trace, Slice name, Error *error) {
    return intern_within(arena, &trace->operators, name, LIMIT_OPERATORS, "operators", error);
}
