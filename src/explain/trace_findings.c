/* A trace cannot be replayed, so its findings have no gain, and rest on participation alone. */
#include "base/units.h"
#include "explain/findings.h"

#include <math.h>

static const double NOTABLE_OVERHEAD_CP = 0.15, DOMINANT_CP = 0.3;

static const struct {
    ActivityType type;
    const char *kind, *subject, *advice;
} overheads[] = {
    {ACTIVITY_GC, "gc", "garbage collection", "Give the workers more memory, or allocate less."},
    {ACTIVITY_SCHEDULING, "scheduling", "scheduling", "Hand out work in fewer, larger pieces."},
    {ACTIVITY_SERIALIZATION, "serialization", "serialization",
     "Use a cheaper serializer, or send less data."},
    {ACTIVITY_DESERIALIZATION, "serialization", "deserialization",
     "Use a cheaper serializer, or send less data."},
    {ACTIVITY_BUFFER, "shuffle", "buffer handling", "Send less data, or use larger buffers."},
    {ACTIVITY_DATA, "shuffle", "data in flight between workers",
     "Look at the summary by link; send less data, or put its ends closer."},
    {ACTIVITY_CONTROL, "scheduling", "control messages in flight",
     "Look at the summary by link, and at what delays its messages."},
    {ACTIVITY_BARRIER, "barrier", "barrier handling", "Synchronise or checkpoint less often."},
    {ACTIVITY_IO, "io", "input and output", "Overlap it with processing, or use faster storage."},
    {ACTIVITY_UNKNOWN, "unknown", "time that the trace does not account for",
     "Trace what the workers do, or wait for, between their events."},
};

static void add(Arena *arena, Explanation *explanation, Finding finding) {
    finding.gain_s = NAN;
    ARRAY_PUSH(arena, explanation->findings, finding);
}

static void find_overheads(Arena *arena, Explanation *explanation) {
    for (size_t i = 0; i < COUNT_OF(overheads); i++) {
        Row row = explanation_row(explanation, BY_ACTIVITY, overheads[i].type);
        if (row.cp < NOTABLE_OVERHEAD_CP)
            continue;
        add(arena, explanation,
            (Finding){.kind = overheads[i].kind,
                      .subject = overheads[i].subject,
                      .message = arena_printf(
                          arena, "%s of the critical path (%s) is %s.", percent_text(row.cp).text,
                          seconds_text(row.cp * explanation_duration_s(explanation)).text,
                          overheads[i].subject),
                      .advice = overheads[i].advice,
                      .cp = row.cp});
    }
}

static void find_operator(Arena *arena, Explanation *explanation) {
    RowList rows = summary_rows(explanation, &explanation->whole, BY_OPERATOR);
    if (rows.count < 2 || rows.items[0].cp < DOMINANT_CP || rows.items[0].cp < 2 * rows.items[1].cp)
        return;
    Row top = rows.items[0];
    const char *name = explanation_row_name(explanation, BY_OPERATOR, top.id);
    add(arena, explanation,
        (Finding){.kind = "operator",
                  .subject = name,
                  .message = arena_printf(
                      arena, "The run waits for %s: %s of the critical path, and %s of busy time.",
                      name, percent_text(top.cp).text, percent_text(top.share).text),
                  .advice = "Make it faster or, if its work can be split, run it on more workers.",
                  .cp = top.cp});
}

/* A worker is a straggler only among workers that share its work. */
static void find_straggler(Arena *arena, Explanation *explanation) {
    RowList workers = summary_rows(explanation, &explanation->whole, BY_WORKER);
    RowList operators = summary_rows(explanation, &explanation->whole, BY_OPERATOR);
    if (workers.count < 2 || !operators.count || operators.items[0].lanes < 2)
        return;
    Row top = workers.items[0];
    double next_share = 0;
    for (size_t i = 1; i < workers.count; i++)
        next_share = MAX(next_share, workers.items[i].share);
    if (top.cp < 0.5 || top.share < 1.25 * next_share)
        return;
    const char *name = explanation_row_name(explanation, BY_WORKER, top.id);
    add(arena, explanation,
        (Finding){.kind = "straggler",
                  .subject = name,
                  .message =
                      arena_printf(arena,
                                   "The run waits for worker %s: %s of the critical path. It "
                                   "has %s of busy time, and no other has more than %s.",
                                   name, percent_text(top.cp).text, percent_text(top.share).text,
                                   percent_text(next_share).text),
                  .advice = "See whether it gets more of the data, or runs on a slower machine.",
                  .cp = top.cp});
}

void find_in_trace(Arena *arena, Explanation *explanation) {
    find_overheads(arena, explanation);
    find_operator(arena, explanation);
    find_straggler(arena, explanation);
}
