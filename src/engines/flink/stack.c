/* A chain's operators call each other, so the hand-overs in a stack count how deep in the chain it
 * is. Where the chain branches, or the stack was cut short, the operator's class and the function
 * that it calls pick among those that could be meant. */
#include "engines/flink/stack.h"

#include "base/secrets.h"
#include "base/units.h"
#include "engines/flink/operator_text.h"

#include <ctype.h>

#define ANY(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool has_any(const char *frame, const char *const *words) {
    while (*words && !strstr(frame, *words))
        words++;
    return *words != NULL;
}

static bool some_frame_has(Texts frames, size_t count, const char *const *words) {
    for (size_t i = 0; i < count; i++)
        if (has_any(frames.items[i], words))
            return true;
    return false;
}

/* A class loader and a module may come first, as in "app//" or "java.base@17/". A lambda's name has
 * a slash of its own. */
static Slice without_loader(Slice frame) {
    const char *lambda = slice_find(frame, "$$Lambda");
    const char *slash = slice_find_last(lambda ? slice_between(frame.bytes, lambda) : frame, "/");
    return slash ? slice_after(frame, (size_t)(slash - frame.bytes) + 1) : frame;
}

Texts flink_frames(Arena *arena, Slice text) {
    Texts frames = {0};
    while (text.length) {
        Slice line = slice_take_until(&text, "\n");
        if (slice_take(&line, "\tat "))
            ARRAY_PUSH(arena, frames, arena_copy(arena, without_loader(slice_trim(line))));
        else if (frames.count && slice_find(line, "Caused by: "))
            break;
    }
    return frames;
}

static Slice method_of(const char *frame) {
    return (Slice){frame, strcspn(frame, "(:")};
}

bool flink_is_users_frame(const char *frame) {
    static const char *const others[] = {
        "org.apache.flink.", "java.", "javax.", "jdk.", "sun.", "scala.", "org.rocksdb."};
    Slice method = method_of(frame);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (slice_starts_with(method, others[i]))
            return false;
    /* A generated class has a number, and no package. */
    const char *dot = slice_find(method, ".");
    bool is_generated = dot && dot > frame && isdigit((unsigned char)dot[-1]) &&
                        slice_find(slice_between(frame, dot), "$");
    return dot && !is_generated && !slice_find(method, "$$Lambda");
}

static bool is_handover(const char *frame) {
    return has_any(frame, ANY("ChainingOutput.pushToOperator", "ChainingOutput.emitWatermark"));
}

/* `own` frames are the innermost operator's. */
static Doing doing_of(Texts frames, size_t own) {
    if (some_frame_has(frames, own, ANY("requestMemorySegmentBlocking")))
        return DOING_BLOCKED;
    if (some_frame_has(frames, own, ANY("TaskMailboxImpl.take")) &&
        !some_frame_has(frames, own, ANY("MailboxExecutorImpl.yield")))
        return DOING_IDLE;
    if (some_frame_has(frames, frames.count, ANY("SubtaskCheckpointCoordinatorImpl.")))
        return DOING_CHECKPOINT;
    if (some_frame_has(frames, own, ANY("org.rocksdb.", "org.forstdb.")))
        return DOING_STATE;
    if (some_frame_has(frames, own,
                       ANY("RecordWriterOutput.", "RecordDeserializer.", "Serializer.copy",
                           "StreamElementSerializer.")))
        return DOING_SERIALIZATION;
    /* A legacy source that waits in its own code has nothing to read. */
    bool waits = frames.count && has_any(frames.items[0], ANY(".sleep", ".park", ".wait", "Wait",
                                                              ".poll", "socketRead", ".accept"));
    return waits && some_frame_has(frames, own, ANY("LegacySourceFunctionThread")) ? DOING_IDLE
                                                                                   : DOING_WORK;
}

/* Whether the detail calls "geo(…)", and the function's class is something like GeoFunction. */
static bool is_called_in(const char *detail, const char *function) {
    const char *method = strrchr(function, '.'), *start = method;
    while (start > function && !strchr(".$", start[-1]))
        start--;
    ShortText name = lowercase_text(slice_between(start, method));
    for (const char *open = detail; (open = strchr(open, '(')); open++) {
        const char *word = open;
        while (word > detail && isalnum((unsigned char)word[-1]))
            word--;
        ShortText called = lowercase_text(slice_between(word, open));
        if (word > detail && strlen(called.text) >= 3 && strstr(name.text, called.text))
            return true;
    }
    return false;
}

static int likeness(const ChainedOperator *op, Texts frames, size_t own, const char *function) {
    /* A word of the class, and one of the operator's name. */
    static const char *const kinds[][2] = {{"Calc$", "Calc"},
                                           {"Correlate$", "Correlate"},
                                           {"LookupJoin", "LookupJoin"},
                                           {"JoinOperator", "Join"},
                                           {"Agg", "Aggregate"},
                                           {"WatermarkAssigner", "WatermarkAssigner"},
                                           {"SinkWriterOperator", "Writer"},
                                           {"StreamSink.", "Sink"},
                                           {"SinkOperator.", "Sink"},
                                           {"CommitterOperator", "Committer"}};
    int score = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strstr(op->name, kinds[i][1]))
            score += some_frame_has(frames, own, ANY(kinds[i][0])) ? 4 : -1;
    if (function && *op->detail)
        score += 2 * is_called_in(op->detail, function) + flink_text_calls_user_code(op->detail);
    return score;
}

static uint32_t find_operator(const Chain *chain, Texts frames, size_t own, const char *function) {
    uint32_t depth = 0, best = NO_ID;
    for (size_t i = own; i < frames.count; i++)
        depth += is_handover(frames.items[i]);
    /* Otherwise it is cut short, or began in a callback of some operator down the chain. */
    bool begins_at_head = some_frame_has(
        frames, frames.count,
        ANY("StreamTask.processInput", "LegacySourceFunctionThread", "InternalTimerServiceImpl."));
    int best_score = INT32_MIN;
    for (uint32_t i = 0; i < chain->count; i++) {
        const ChainedOperator *op = &chain->items[i];
        if (begins_at_head ? op->depth != depth : op->depth < depth)
            continue;
        int score = likeness(op, frames, own, function);
        best = score > best_score ? i : score == best_score ? NO_ID : best;
        best_score = MAX(best_score, score);
    }
    return best;
}

StackCount flink_read_stack(Arena *arena, const Chain *chain, Texts frames) {
    size_t own = 0;
    while (own < frames.count && !is_handover(frames.items[own]))
        own++;
    StackCount stack = {.op = NO_ID, .doing = doing_of(frames, own)};
    if (stack.doing >= DOING_SERIALIZATION)
        return stack;
    for (size_t i = own; !stack.function && i-- > 0;)
        if (flink_is_users_frame(frames.items[i]))
            stack.function = secrets_masked(arena, method_of(frames.items[i]));
    stack.op = find_operator(chain, frames, own, stack.function);
    return stack;
}
