#include "model/finding.h"

static bool is_greater(Gain gain, Gain other) {
    return gain.unit == other.unit ? gain.amount > other.amount : gain.unit > other.unit;
}

void findings_add(Arena *arena, Findings *findings, Finding finding) {
    if (!ARRAY_PUSH(arena, *findings, finding))
        return;
    size_t at = findings->count - 1;
    for (; at > 0 && is_greater(finding.gain, findings->items[at - 1].gain); at--)
        findings->items[at] = findings->items[at - 1];
    findings->items[at] = finding;
}

/* Keys and values are weir's own, so they need no quoting. */
void remedy_propose(Arena *arena, const Run *run, Remedy *remedy, const Setting *setting,
                    double value) {
    if (setting->is_lacking)
        return;
    const char *proposed = isnan(value) ? NULL : setting_text(arena, setting, value);
    ARRAY_PUSH(arena, remedy->settings, (SettingAdvice){setting, proposed, value, NULL});
    if (proposed)
        remedy->conf =
            arena_printf(arena, "%s%s%s %s=%s", remedy->conf ? remedy->conf : "",
                         remedy->conf ? " " : "", run->setting_flag, setting->key, proposed);
}

void remedy_list(Arena *arena, const Run *run, Remedy *remedy, SettingId id, double value,
                 const char *reason) {
    size_t listed = remedy->settings.count;
    remedy_propose(arena, run, remedy, &run->settings.of[id], value);
    if (remedy->settings.count > listed)
        ARRAY_LAST(remedy->settings).reason = reason;
}

#define KIND_NAME(id, name) [id] = (name),

const char *finding_kind_name(FindingKind kind) {
    static const char *const names[] = {FINDING_KINDS(KIND_NAME)};
    return names[kind];
}
