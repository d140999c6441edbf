#include "support/traces.h"

const char *json_of(Arena *arena, const char *text) {
    char *json = (char *)arena_copy(arena, slice_of(text));
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json;
}

Job *open_trace(const char *text) {
    Arena arena = {0};
    Job *job = open_text(json_of(&arena, text));
    arena_free(&arena);
    assert_string_equal(job->format, "trace");
    return job;
}

static const char *worker_of(const Trace *trace, uint32_t lane) {
    return names_text(&trace->workers, trace->lane_workers.items[lane]);
}

const char *activities_text(Job *job) {
    const Trace *trace = job->trace;
    const char *text = "";
    for (size_t i = 0; i < trace->activities.count; i++) {
        const Activity *activity = &trace->activities.items[i];
        text =
            arena_printf(&job->arena, "%s%s%s %s %s %g-%g", text, i ? "; " : "",
                         worker_of(trace, activity->lane),
                         activity->op == NO_ID ? "-" : names_text(&trace->operators, activity->op),
                         activity_type_name(activity->type), (double)activity->start_ns / 1e3,
                         (double)activity->end_ns / 1e3);
    }
    return text;
}

const char *messages_text(Job *job) {
    const Trace *trace = job->trace;
    const char *text = "";
    for (size_t i = 0; i < trace->messages.count; i++) {
        const Message *message = &trace->messages.items[i];
        text = arena_printf(&job->arena, "%s%s%s %g > %s %g %s", text, i ? "; " : "",
                            worker_of(trace, message->from_lane), (double)message->send_ns / 1e3,
                            worker_of(trace, message->to_lane), (double)message->receive_ns / 1e3,
                            activity_type_name(message->type));
    }
    return text;
}
